import pytest

import covary
from covary.document.blocks import Figure

TEXT = "age -> {x y}; x -> sleep -> y; {x y} -> admission"


def test_json_and_report():
    result = covary.dag(TEXT, exposure="x", outcome="y", adjust_for="admission")
    found = result.to_dict()
    assert found["adjustment_sets"] == [["age"]]
    assert {"variable": "sleep", "role": "mediator", "measured": True} in found["roles"]
    assert sorted(found["judgement"]["open_paths"]) == ["x -> admission <- y", "x <- age -> y"]
    message = found["judgement"]["message"]
    assert "opens the path x → admission ← y" in message
    assert "misses the confounder age" in message
    assert "To estimate the total effect of x on y, adjust for age." in repr(result)
    (figure,) = (block for block in result.document.blocks if isinstance(block, Figure))
    assert len(figure.charts()[0].arrows) == 6


def test_no_set_differs_from_the_empty_set():
    hidden = covary.dag(TEXT, exposure="x", outcome="y", unmeasured=["age"])
    assert hidden.adjustment_sets == []
    assert "age (unmeasured)" in hidden.document.blocks[0].text
    assert covary.dag("x -> y", exposure="x", outcome="y").adjustment_sets == [[]]


def test_a_file_with_its_own_marks(tmp_path):
    path = tmp_path / "model.txt"
    path.write_text("dag {\nx [exposure]\ny [outcome]\nc [adjusted]\nc -> x\nc -> y\nx -> y\n}", "utf-8-sig")
    assert covary.dag(path).judgement["valid"]
    assert covary.dag(str(path)).adjustment_sets == [["c"]]


@pytest.mark.parametrize(
    ("graph", "options", "words"),
    [
        ("missing.txt", {}, "not a file"),
        (TEXT, {"exposure": None}, "--exposure"),
        (TEXT, {"exposure": "y"}, "both"),
        (TEXT, {"adjust_for": ["agee"]}, "Did you mean 'age'"),
        (TEXT, {"adjust_for": ["y"]}, "is the outcome"),
        (TEXT, {"adjust_for": ["age"], "unmeasured": ["age"]}, "unmeasured"),
    ],
)
def test_refusals(graph, options, words):
    with pytest.raises(covary.CovaryError, match=words):
        covary.dag(graph, **{"exposure": "x", "outcome": "y"} | options)
