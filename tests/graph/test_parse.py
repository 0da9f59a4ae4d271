import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covary import CovaryError
from covary.graph.parse import parse_diagram

TRIANGLE = {("z", "x"), ("z", "y"), ("x", "y")}


@pytest.mark.parametrize(
    "text",
    [
        "z -> x; z -> y; x -> y",
        "z->x\r\nz->y # why\r\nx->y;",
        "z -> x, z -> y, x -> y",
        "z -> x, y; x -> y",
        "z + x -> y; z -> x",
        "y <- z -> x -> y",
        "z → x → y ← z",
        "z --> {x y}; x ->\n y",
        "dag { z -> x z -> y x -> y }",
        "dag{z->{x y} x->y}",
        "g <- dagitty('dag {\n z -> x\n z -> y\n x -> y\n}')",
    ],
)
def test_ways_of_writing_one_diagram(text):
    assert set(parse_diagram(text).arrows) == TRIANGLE


def test_dagitty_export():
    diagram = parse_diagram(
        """dag {
        bb="-3,-0.5,2,1.2"
        "Blood pressure, mean" [exposure,pos="-2.200,1.597"]
        Age [adjusted,pos="0.1,0.2"]
        U [latent,pos="1,1"]
        Ward [selected]
        stroke.ever [outcome,pos="1.400,1.621"]
        "Blood pressure, mean" -> stroke.ever [pos="0.4,0.3"]
        Age <-> U
        }"""
    )
    assert diagram.arrows == (("Blood pressure, mean", "stroke.ever"),)
    assert diagram.two_way == (("Age", "U"),)
    assert (diagram.exposures, diagram.outcomes) == (("Blood pressure, mean",), ("stroke.ever",))
    assert (diagram.adjusted, diagram.selected, diagram.unmeasured) == (("Age",), ("Ward",), {"U"})


def test_names_as_people_type_them():
    diagram = parse_diagram(
        "salt intake -> mean blood pressure -> {IL-6, Größe Kind}; `a (b)` [latent] -> IL-6"
    )
    assert diagram.variables == ("salt intake", "mean blood pressure", "IL-6", "Größe Kind", "a (b)")
    assert diagram.unmeasured == {"a (b)"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a -> b; b -> c; c -> a", "cycle: a -> b -> c -> a"),
        ("a -> a", "cycle"),
        ("", "empty"),
        ("a ->", "points at nothing"),
        ("a -> ; b -> c", "unexpected ';'"),
        ("a -- b", "unexpected '-'"),
        ("a -> {b c", "never closed"),
        ("dag { a -> b", "closing"),
        ("pdag { a -> b }", "direction"),
        ("Age -> x; age -> y", "both 'Age' and 'age'"),
        ("z -> x z -> y", "one name or two"),
        ("a -> b, c -> d", "comma"),
        ("u [latnet] -> x", "latnet"),
        ("a" * 201 + " -> b", "unexpected 'aaa"),
        ("{" * 400_000, "unexpected"),
        ("; ".join(f"v{i} -> y" for i in range(400)), "limit is 300"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(text, words):
    with pytest.raises(CovaryError, match=words):
        parse_diagram(text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'ab{}[];,"\n +=', "->", "<-", "<->", "dag {", "[u]", "c "]), max_size=14))
def test_any_text_is_read_or_refused(pieces):
    try:
        diagram = parse_diagram("".join(pieces))
    except CovaryError as error:
        assert "diagram" in str(error)
    else:
        assert {name for arrow in diagram.arrows for name in arrow} <= set(diagram.variables)


def test_an_accent_may_be_stored_apart_from_its_letter():
    diagram = parse_diagram("diabe\u0300te -> y; diabète -> z")
    assert diagram.variables == ("diabète", "y", "z")
    assert diagram.find("Diabe\u0300te") == "diabète"
