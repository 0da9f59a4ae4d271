import json
from itertools import combinations, pairwise
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covary.graph.adjustment import MAX_SETS, minimal_sets
from covary.graph.diagram import CausalDiagram, ask
from covary.graph.judge import judge, required_variables
from covary.graph.parse import parse_diagram
from covary.graph.roles import Role, find_roles

M_BIAS = "a -> x; a -> m; b -> m; b -> y; x -> y"


def question(text):
    return ask(parse_diagram(text), "x", "y")


def subsets(names):
    return [set(some) for size in range(len(names) + 1) for some in combinations(sorted(names), size)]


@st.composite
def questions(draw):
    random = draw(st.randoms(use_true_random=True))
    names = random.sample("abcdexy", 7)
    arrows = tuple(pair for pair in combinations(names, 2) if random.random() < 0.4)
    return ask(CausalDiagram(tuple(names), arrows), *sorted("xy", key=names.index))


def test_agrees_with_dagitty():
    for line in (Path(__file__).parent / "r/dagitty.jsonl").read_text().splitlines():
        case = json.loads(line)
        asked = ask(parse_diagram(case["graph"]), case["exposure"], case["outcome"])
        assert sorted(map(list, minimal_sets(asked)[0])) == sorted(case["sets"]), line
        for proposal in case["proposals"]:
            assert judge(asked, proposal["set"]).valid == proposal["valid"], line


@given(questions())
def test_minimal_sets_are_the_valid_sets_with_no_valid_subset(asked):
    valid = [names for names in subsets("abcd") if judge(asked, names, ["e"]).valid]
    minimal = {tuple(sorted(names)) for names in valid if not any(other < names for other in valid)}
    assert set(minimal_sets(asked, ["e"])[0]) == minimal


@given(questions(), st.sets(st.sampled_from("abcd")), st.sets(st.just("e")))
def test_the_set_that_would_do_does(asked, adjusted, selected):
    judged = judge(asked, adjusted, selected)
    assert judge(asked, judged.would_do, () if judged.needs_all_rows else selected).valid
    for path in judged.open_paths:
        assert len(set(path.variables)) == len(path.variables)
        assert set(path.variables) & (adjusted | selected) <= set(path.colliders)


@given(questions())
def test_selection_cannot_spoil_a_valid_set(asked):
    for candidates in [names for names in subsets("abcde") if judge(asked, names).valid][-3:]:
        required = set(required_variables(asked, candidates))
        assert all(judge(asked, required | rest).valid for rest in subsets(candidates - required))


@given(questions())
def test_confounders_are_the_variables_on_open_back_door_paths(asked):
    network, on_paths = asked.diagram.network, set()
    for path in nx.all_simple_paths(network.to_undirected(), asked.exposure, asked.outcome):
        forward = [network.has_edge(*step) for step in pairwise(path)]
        if not forward[0] and forward == sorted(forward):
            on_paths |= set(path[1:-1])
    found = {name for name, role in find_roles(asked).items() if role is Role.CONFOUNDER}
    assert found == on_paths - asked.mediators


def test_every_role():
    roles = find_roles(
        question(
            "g -> c -> {x y p}; i -> x -> m -> y <- r; {x y} -> k -> k2; y -> d; m -> n; x -> e; lone;"
            "i -> w <- r; w -> w2"
        )
    )
    assert {name: role.value for name, role in roles.items()} == {
        "x": "exposure",
        "y": "outcome",
        "c": "confounder",
        "m": "mediator",
        "k": "collider",
        "w": "collider",
        "g": "cause of confounder",
        "p": "effect of confounder",
        "i": "cause of exposure",
        "r": "cause of outcome",
        "k2": "effect of outcome",
        "d": "effect of outcome",
        "n": "effect of mediator",
        "e": "effect of exposure",
        "w2": "effect of collider",
        "lone": "other",
    }


@pytest.mark.parametrize(
    ("text", "adjusted", "path"),
    [
        (M_BIAS, ["m"], "x <- a -> m <- b -> y"),
        ("x -> m -> y; m <-> y", ["m"], "x -> m <-> y"),
        ("x -> y; c -> {x y}", [], "x <- c -> y"),
    ],
)
def test_names_the_open_path(text, adjusted, path):
    assert [str(one) for one in judge(question(text), adjusted).open_paths] == [path]


def test_judges_a_formula_with_its_selection():
    asked = question("age -> {x y}; x -> m -> y; {x y} -> admitted")
    judged = judge(asked, ["X", "M", "height"], ["admitted"])
    assert (judged.mediators, judged.colliders, judged.missed) == (("m",), ("admitted",), ("age",))
    assert (judged.unknown, judged.would_do, judged.needs_all_rows) == (("height",), ("age",), True)
    assert not judge(asked, ["age"], ["y"]).valid
    assert judge(asked, [], ["age", "x"]).valid


def test_selection_keeps_what_closes_a_path_that_another_candidate_opens():
    assert required_variables(question(M_BIAS), ["X", "m", "a"]) == ("X", "a")


def test_absent_columns_are_unmeasured():
    diagram = parse_diagram("u -> {a y}; a -> x -> y").measuring(["X", "Y", "A"])
    assert minimal_sets(ask(diagram, "X", "Y")) == ([("a",)], True)


def test_a_trillion_sets_are_cut_short_but_keep_a_smallest():
    chains = "; ".join(f"x <- {{a{i} b{i}}} <- c{i} -> y" for i in range(40))
    sets, complete = minimal_sets(question(f"x -> y; {chains}"))
    assert (len(sets), complete, len(sets[0])) == (MAX_SETS, False, 40)
