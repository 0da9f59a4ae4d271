"""Open paths between the exposure and the outcome that are not causal, and so bias the estimate."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice, pairwise

import networkx as nx

from covary.graph.diagram import Question, with_ancestors

MAX_PATHS = 5
_WALKS_TRIED = 30

# A node, whether an arrowhead led into it, and whether every step so far went with the arrows.
_State = tuple[str, bool, bool]


@dataclass(frozen=True)
class Path:
    variables: tuple[str, ...]
    arrows: tuple[str, ...]  # "->", "<-" or "<->", between each variable and the next

    @property
    def colliders(self) -> list[str]:
        turns = zip(self.variables[1:], pairwise(self.arrows), strict=False)
        return [name for name, (before, after) in turns if before.endswith(">") and after.startswith("<")]

    def __str__(self) -> str:
        steps = (f"{arrow} {name}" for arrow, name in zip(self.arrows, self.variables[1:], strict=True))
        return " ".join([self.variables[0], *steps])


def biasing_paths(question: Question, given: Collection[str]) -> tuple[Path, ...]:
    """The shortest few that are open when `given` is held fixed."""
    walks = _open_walks(question, set(given))
    start, goal = (question.exposure, False, True), ("", False, False)
    walks.add_node(start)
    walks.add_edges_from(((question.outcome, head, False), goal) for head in (False, True))
    if not nx.has_path(walks, start, goal):
        return ()
    shortest = islice(nx.shortest_simple_paths(walks, start, goal), _WALKS_TRIED)
    simple = (walk[:-1] for walk in shortest if len({node for node, *_ in walk}) == len(walk))
    return tuple(_as_path(walk, question.diagram.variables) for walk in islice(simple, MAX_PATHS))


def _open_walks(question: Question, given: set[str]) -> "nx.DiGraph[_State]":
    network = question.diagram.network
    open_colliders = with_ancestors(network, given)
    walks: nx.DiGraph[_State] = nx.DiGraph()
    for node in network:
        if node == question.outcome:
            continue
        is_start = node == question.exposure
        for head, causal in [(False, True)] if is_start else [(True, True), (True, False), (False, False)]:
            state = (node, head, causal)
            if node not in given:
                walks.add_edges_from((state, (child, True, causal)) for child in network.succ[node])
            if node in open_colliders if head else node not in given:
                walks.add_edges_from((state, (parent, False, False)) for parent in network.pred[node])
    return walks


def _as_path(walk: list[_State], variables: Collection[str]) -> Path:
    arrows = [
        "<->" if before not in variables else "->" if head else "<-"
        for (before, *_), (node, head, _) in pairwise(walk)
        if node in variables
    ]
    return Path(tuple(node for node, *_ in walk if node in variables), tuple(arrows))
