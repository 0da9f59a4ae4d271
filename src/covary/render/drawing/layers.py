"""A layered layout of a graph, after Sugiyama: columns, an order in each that few links cross, and heights.

Nodes are numbered from 0. A link that skips columns gets a stand-in node in each, which keeps a lane free.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from statistics import fmean

Link = tuple[int, int]


@dataclass(frozen=True)
class Layers:
    columns: Sequence[Sequence[int]]  # each from top to bottom
    column_of: Sequence[int]
    chains: Sequence[Sequence[int]]  # for each link, its ends and stand-ins from left to right


def layered(count: int, links: Sequence[Link], one_way: Sequence[bool]) -> Layers:
    column_of = _ranks(count, [link for link, directed in zip(links, one_way, strict=True) if directed])
    chains = []
    for link in links:
        first, last = sorted(link, key=lambda node: column_of[node])
        between = range(column_of[first] + 1, column_of[last])
        chains.append([first, *range(len(column_of), len(column_of) + len(between)), last])
        column_of += between
    columns: list[list[int]] = [[] for _ in range(max(column_of, default=0) + 1)]
    for node, column in enumerate(column_of):
        columns[column].append(node)
    steps = [(a, b) for chain in chains for a, b in pairwise(chain) if column_of[a] != column_of[b]]
    return Layers(_untangled(columns, steps, column_of), column_of, chains)


def _ranks(count: int, links: Sequence[Link]) -> list[int]:
    """Each node's column. A link that closes a loop is left to point backwards."""
    waiting, order = list(range(count)), []
    while waiting:
        blocked = {b for a, b in links if a != b and a not in order}
        order.append(next((node for node in waiting if node not in blocked), waiting[0]))
        waiting.remove(order[-1])
    forward = [(a, b) for a, b in links if order.index(a) < order.index(b)]
    rank = [0] * count
    for node in order:
        rank[node] = max((rank[a] + 1 for a, b in forward if b == node), default=0)
    for node in reversed(order):
        children = [rank[b] for a, b in forward if a == node]
        if len(children) > sum(b == node for _, b in forward):
            rank[node] = min(children) - 1  # shortens more links than it lengthens
    used = sorted(set(rank))
    return [used.index(value) for value in rank]


def _untangled(columns: list[list[int]], steps: Sequence[Link], column_of: Sequence[int]) -> list[list[int]]:
    """The order with the fewest crossings that sorting by neighbours' mean place finds from a few starts."""
    before: dict[int, list[int]] = defaultdict(list)
    after: dict[int, list[int]] = defaultdict(list)
    by_gap: dict[int, list[Link]] = defaultdict(list)
    for a, b in steps:
        after[a].append(b)
        before[b].append(a)
        by_gap[column_of[a]].append((a, b))

    def places() -> dict[int, int]:
        return {node: i for column in columns for i, node in enumerate(column)}

    def crossings() -> int:
        at = places()
        pairs = (pair for gap in by_gap.values() for pair in combinations(gap, 2))
        return sum((at[a] - at[c]) * (at[b] - at[d]) < 0 for (a, b), (c, d) in pairs)

    best, fewest = [list(column) for column in columns], crossings()
    shuffler = random.Random(0)
    for sweep in range(6 * min(20, max(1, 1000 // max(1, len(steps))))):
        if not fewest:
            break
        if sweep and sweep % 6 == 0:
            for column in columns:
                shuffler.shuffle(column)
        place = places()
        neighbours = after if sweep % 2 else before
        for column in reversed(columns) if sweep % 2 else columns:
            column.sort(key=lambda node: fmean([place[other] for other in neighbours[node] or [node]]))
            place.update({node: i for i, node in enumerate(column)})
        if (found := crossings()) < fewest:
            best, fewest = [list(column) for column in columns], found
    return best


def heights(layers: Layers, apart: Callable[[int, int], float]) -> Mapping[int, float]:
    """Each node's centre: near its neighbours', and `apart` from the next in its column."""
    pulls: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for chain in layers.chains:
        for a, b in pairwise(chain):
            if layers.column_of[a] != layers.column_of[b]:
                weight = 1 if len(chain) == 2 else 6  # long links stay level: a mediator makes a triangle
                pulls[a].append((b, weight))
                pulls[b].append((a, weight))
    y = dict.fromkeys(range(len(layers.column_of)), 0.0)
    for _ in range(40):
        for column in layers.columns:
            offsets = list(accumulate((apart(a, b) for a, b in pairwise(column)), initial=0.0))
            weights = [sum(weight for _, weight in pulls[node]) + 1e-3 for node in column]
            wanted = [
                sum(weight * y[other] for other, weight in pulls[node]) / total - offset
                for node, total, offset in zip(column, weights, offsets, strict=False)
            ]
            for node, level, offset in zip(column, _rising(wanted, weights), offsets, strict=False):
                y[node] = level + offset
    return y


def _rising(values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """The nearest sequence that never falls. (SciPy's takes longer to import than the picture to draw.)"""
    pools: list[tuple[float, float, int]] = []
    for value, weight in zip(values, weights, strict=True):
        count = 1
        while pools and pools[-1][0] > value:
            mean, mass, members = pools.pop()
            value, weight, count = (
                (mean * mass + value * weight) / (mass + weight),
                mass + weight,
                count + members,
            )
        pools.append((value, weight, count))
    return [mean for mean, _, members in pools for _ in range(members)]
