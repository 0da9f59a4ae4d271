"""Fewer marks that give the same picture. Places are in points, and nothing extreme is dropped."""

from collections.abc import Sequence

import numpy as np

from covary.numeric.arrays import Floats, Integers, Mask
from covary.render.drawing.canvas import Box

CELL = 1.0
FINE = 0.25


def occupied_cells(x: Floats, y: Floats, box: Box) -> tuple[Floats, Floats, Integers]:
    """One real point from each small cell that has any, with how many the cell holds."""
    inside = (x >= box.left - 1) & (x <= box.right + 1) & (y >= box.top - 1) & (y <= box.bottom + 1)
    if not inside.all():
        x, y = x[inside], y[inside]
    cells = (x / CELL).astype(np.intp) * int(box.bottom / CELL + 3) + (y / CELL).astype(np.intp)
    counts = np.bincount(cells)
    member = np.empty(len(counts), dtype=np.intp)
    member[cells] = np.arange(len(cells))
    chosen = member[counts > 0]
    return x[chosen], y[chosen], counts[counts > 0]


def visible_vertices(coordinates: Sequence[Floats]) -> Mask:
    """The ends of a line, and each vertex that has moved visibly from the one before."""
    kept = np.zeros(len(coordinates[0]), dtype=bool)
    kept[:1] = kept[-1:] = True
    for values in coordinates:
        cells = np.floor(values / FINE)
        kept[1:] |= cells[1:] != cells[:-1]
    return kept


def tallest_bars(x: Floats, y: Floats, ground: float) -> tuple[Floats, Floats]:
    """In each thin strip, the bar that reaches furthest up and the one that reaches furthest down."""
    usable = np.isfinite(x) & np.isfinite(y)
    strips, strip = np.unique(np.round(x[usable] / FINE), return_inverse=True)
    ends = np.full((2, len(strips)), ground, dtype=float)
    np.minimum.at(ends[0], strip, y[usable])
    np.maximum.at(ends[1], strip, y[usable])
    drawn = ends != ground
    return np.broadcast_to(strips * FINE, ends.shape)[drawn], ends[drawn]
