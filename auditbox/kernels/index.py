"""Rows grouped into leaves of up to 64 similar ones, each with a bounding box, so that a search can skip most."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import LANES, aligned
from auditbox.kernels.runtime import tight

Points = NDArray[np.uint16]
Numbers = NDArray[np.int32]

FAR = 65535
"""No distance is this large: a metric's caps times its weights must sum to less."""

_SAMPLE = 48
_PACKED = 4 * LANES
"""Up to this many rows are split at a whole number of leaves: full leaves save more than tight boxes do."""


@dataclass(frozen=True, eq=False)
class Index:
    """Rows under the distance: sum over columns of `weight * min(|a - b|, cap)`.

    A number has its whole scale as cap and a weight of 1; a category has a cap of 1 and the scale as weight.
    """

    order: NDArray[np.intp]
    """The columns as everything below holds them: the categories first."""
    caps: Points
    weights: Points
    leaves: Points
    """Shape (leaves, columns, lanes)."""
    rows: Numbers
    """Shape (leaves, lanes): the row in each lane, or -1."""
    lows: Points
    """Shape (groups of leaves, columns, lanes): each leaf's least value."""
    highs: Points
    first: Numbers
    """Each leaf's lowest row."""


def build_index(points: Points, caps: Points, weights: Points) -> Index:
    """Index `points`, of shape (columns, rows)."""
    if int(caps.astype(np.int64) @ weights) >= FAR:
        raise OverflowError("the distances of this metric do not fit 16 bits")
    by_kind = np.argsort(caps > 1, kind="stable")
    points, caps, weights = np.ascontiguousarray(points[by_kind]), caps[by_kind], weights[by_kind]
    columns = len(points)
    order, ends, size = grouped(points, caps, weights)
    lows = aligned(-(-size // LANES), columns, LANES)
    leaves = aligned(size, columns, LANES)
    rows = np.full((size, LANES), -1, np.int32)
    index = Index(by_kind, caps, weights, leaves, rows, lows, aligned(*lows.shape), np.empty(size, np.int32))
    _fill(points, order, ends, leaves, rows, lows, index.highs, index.first)
    return index


def grouped(points: Points, caps: Points, weights: Points) -> tuple[Numbers, Numbers, int]:
    """The rows with similar ones together; where each leaf of them ends; and how many leaves there are."""
    count = points.shape[1]
    order, ends = np.arange(count, dtype=np.int32), np.empty(count, np.int32)
    size = _partition(points, caps, weights, order, np.empty_like(order), np.empty(count + 2, np.int32), ends)
    return order, ends, size


@tight
def _partition(
    points: Points, caps: Points, weights: Points, order: Numbers, spare: Numbers, stack: Numbers, ends: Numbers
) -> int:
    """Reorder rows by splitting, again and again, at the mean of the column that separates them most."""
    count = len(order)
    start, depth, leaves, leaf_start = 0, 0, 0, 0
    stack[0] = count
    while depth >= 0 and count:
        stop = stack[depth]
        if stop - start <= LANES:
            # Small neighbours share a leaf.
            if stop - leaf_start > LANES:
                ends[leaves] = leaf_start = start
                leaves += 1
            start, depth = stop, depth - 1
            continue
        stride = (stop - start) // _SAMPLE
        column, pivot, best = -1, 0, 0.0
        for c in range(len(points)):
            total, low_total, low_count = 0, 0, 0
            for i in range(_SAMPLE):
                total += points[c, order[start + i * stride]]
            mean = total // _SAMPLE
            for i in range(_SAMPLE):
                value = points[c, order[start + i * stride]]
                low_count += value <= mean
                low_total += value * (value <= mean)
            if low_count < _SAMPLE:
                apart = (total - low_total) / (_SAMPLE - low_count) - low_total / low_count
                gain = low_count * (_SAMPLE - low_count) * min(apart, float(caps[c])) * weights[c]
                if gain > best:
                    column, pivot, best = c, mean, gain
        middle = start + (stop - start + LANES) // (2 * LANES) * LANES
        if column >= 0:
            middle, moved = start, 0
            for i in range(start, stop):
                row = order[i]
                low = points[column, row] <= pivot
                order[middle] = spare[moved] = row
                middle += low
                moved += 1 - low
            for i in range(moved):
                order[middle + i] = spare[i]
            if stop - start <= _PACKED:
                whole = max(1, (middle - start + LANES // 2) // LANES)
                middle = start + min(whole, (stop - start - 1) // LANES) * LANES
        depth += 1
        stack[depth] = middle
    if count:
        ends[leaves] = count
        leaves += 1
    return leaves


@tight
def _fill(
    points: Points,
    order: Numbers,
    ends: Numbers,
    leaves: Points,
    rows: Numbers,
    lows: Points,
    highs: Points,
    first: Numbers,
) -> None:
    for c in range(len(points)):
        start = 0
        for leaf in range(len(leaves)):
            low, high = FAR, 0
            for lane in range(ends[leaf] - start):
                value = points[c, order[start + lane]]
                leaves[leaf, c, lane] = value
                low, high = min(low, value), max(high, value)
            lows[leaf // LANES, c, leaf % LANES] = low
            highs[leaf // LANES, c, leaf % LANES] = high
            start = ends[leaf]
    start = 0
    for leaf in range(len(leaves)):
        first[leaf] = order[start]
        for lane in range(ends[leaf] - start):
            rows[leaf, lane] = order[start + lane]
            first[leaf] = min(first[leaf], order[start + lane])
        start = ends[leaf]
