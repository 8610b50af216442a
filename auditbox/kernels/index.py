"""Rows in leaves of up to 64 similar ones, and leaves in groups of 64, so that a search can skip most of both."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.boxes import Boxes, enclosing
from auditbox.kernels.lanes import FAR, LANES, Numbers, Points, aligned
from auditbox.kernels.partition import by_row, grouped
from auditbox.kernels.runtime import tight


class Index(NamedTuple):
    """Rows under the distance: sum over columns of `weight * min(|a - b|, cap)`.

    A number has its whole scale as cap and a weight of 1; a category has a cap of 1 and the scale as weight.
    A number's values are compared round a circle of 65,536, so they must leave a gap in it of at least its cap.
    """

    order: NDArray[np.intp]
    """The columns as everything below holds them: the categories first."""
    caps: Points
    weights: Points
    leaves: Points
    """Shape (leaves, columns, lanes)."""
    rows: Numbers
    """Shape (leaves, lanes): the row in each lane, or -1."""
    first: Numbers
    """Each leaf's lowest row."""
    of_leaves: Boxes
    of_groups: Boxes


def build_index(points: Points, caps: Points, weights: Points) -> Index:
    """Index `points`, of shape (columns, rows)."""
    if int(caps.astype(np.int64) @ weights) >= FAR:
        raise OverflowError("the distances of this metric do not fit 16 bits")
    by_kind = np.argsort(caps > 1, kind="stable")
    caps, weights, table = caps[by_kind], weights[by_kind], by_row(points, by_kind)
    order, ends = grouped(table, caps, weights)
    leaves = aligned(len(ends), len(caps), LANES)
    rows, first = np.empty((len(ends), LANES), np.int32), np.empty(len(ends), np.int32)
    _fill(table, order, ends, leaves, rows, first)
    return Index(by_kind, caps, weights, leaves, rows, first, *enclosing(leaves, int(np.count_nonzero(caps <= 1))))


@tight
def _fill(table: Points, order: Numbers, ends: Numbers, leaves: Points, rows: Numbers, first: Numbers) -> None:
    """Spare lanes repeat a row's values, so that they widen no box."""
    start = 0
    for leaf in range(len(ends)):
        own = rows[leaf]
        first[leaf] = order[start]
        for lane in range(LANES):
            own[lane] = order[np.uint64(min(start + lane, ends[leaf] - 1))]
            first[leaf] = min(first[leaf], own[lane])
        for c in range(table.shape[1]):
            for lane in range(LANES):
                leaves[leaf, c, lane] = table[np.uint32(own[lane]), c]
        for lane in range(ends[leaf] - start, LANES):
            own[lane] = -1
        start = ends[leaf]
