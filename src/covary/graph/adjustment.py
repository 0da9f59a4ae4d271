"""Sets of variables that close every biasing path and leave the causal ones alone.

Such a set is a separator of exposure and outcome in an undirected graph: the moral graph of their
ancestors, once the first arrow of each causal path is gone. Separators are listed from one another, so
the work grows with the number of sets found and never with the number of subsets or paths.
"""

from collections.abc import Collection, Iterator
from itertools import combinations, islice

import networkx as nx

from covary.graph.diagram import Network, Question, with_ancestors

MAX_SETS = 1_000

Neighbours = dict[str, set[str]]
Names = tuple[str, ...]


def minimal_sets(question: Question, given: Collection[str] = ()) -> tuple[list[Names], bool]:
    """The minimal sets to adjust for besides `given`, shortest first, and whether those are all of them."""
    graph = _separation_graph(question, given, measured(question))
    if graph is None:
        return [], True
    found = list(islice(_separators(graph, question.exposure, question.outcome), MAX_SETS + 1))
    complete = len(found) <= MAX_SETS
    if not complete:
        found.append(_smallest_separator(graph, question.exposure, question.outcome))
    sets = {tuple(sorted(names)) for names in found}
    return sorted(sets, key=lambda names: (len(names), names))[:MAX_SETS], complete


def smallest_set(
    question: Question, given: Collection[str], among: Collection[str], perhaps: Collection[str] = ()
) -> Names | None:
    """The fewest variables from `among` that suffice besides `given`, whichever of `perhaps` join them."""
    graph = _separation_graph(question, given, among, perhaps)
    if graph is None:
        return None
    return tuple(sorted(_smallest_separator(graph, question.exposure, question.outcome)))


def measured(question: Question) -> set[str]:
    return set(question.diagram.variables) - question.diagram.unmeasured


def _separation_graph(
    question: Question, given: Collection[str], among: Collection[str], perhaps: Collection[str] = ()
) -> Neighbours | None:
    """The graph on the exposure, the outcome and the variables to choose from. None if no choice will do."""
    if question.forbidden & set(given):
        return None
    ends = {question.exposure, question.outcome}
    first_arrows = [(question.exposure, node) for node in (*question.mediators, question.outcome)]
    back_door: Network = question.diagram.network.copy()
    back_door.remove_edges_from(first_arrows)
    relevant = with_ancestors(back_door, {*ends, *given, *perhaps})
    moral = nx.moral_graph(back_door.subgraph(relevant))
    moral.remove_nodes_from(given)
    kept = (set(among) - question.forbidden | ends) & set(moral)
    graph = {node: set(moral[node]) & kept for node in kept}
    # What cannot be adjusted for passes every path on, so its neighbours are as good as adjacent.
    for passable in nx.connected_components(moral.subgraph(set(moral) - kept)):
        for one, other in combinations(nx.node_boundary(moral, passable), 2):
            graph[one].add(other)
            graph[other].add(one)
    return None if question.outcome in graph[question.exposure] else graph


def _separators(graph: Neighbours, source: str, target: str) -> Iterator[frozenset[str]]:
    """Start from the minimal separator nearest the source, and push each member towards the target."""
    queue = [_border(graph, target, graph[source])]
    seen = set(queue)
    yield queue[0]
    for separator in queue:
        for node in sorted(separator - graph[target]):
            pushed = _border(graph, target, graph[node] | separator)
            if pushed not in seen:
                seen.add(pushed)
                queue.append(pushed)
                yield pushed


def _border(graph: Neighbours, start: str, wall: set[str]) -> frozenset[str]:
    """The part of the wall that can be reached from the start without crossing it."""
    reached, frontier = {start}, {start}
    while frontier:
        beyond = set().union(*(graph[node] for node in frontier)) - reached
        reached |= beyond
        frontier = beyond - wall
    return frozenset(reached & wall)


def _smallest_separator(graph: Neighbours, source: str, target: str) -> frozenset[str]:
    """A minimum cut, with each variable as a pipe of capacity one."""
    pipes: nx.DiGraph[tuple[str, str]] = nx.DiGraph()
    pipes.add_edges_from((((node, "in"), (node, "out")) for node in graph), capacity=1)
    pipes.add_edges_from(((node, "out"), (other, "in")) for node in graph for other in graph[node])
    _, (near, far) = nx.minimum_cut(pipes, (source, "out"), (target, "in"))
    return frozenset(node for node in graph if (node, "in") in near and (node, "out") in far)
