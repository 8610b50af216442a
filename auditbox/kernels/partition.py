"""Putting similar rows together, in leaves of up to 64."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import LANES, Numbers, Points
from auditbox.kernels.runtime import tight

_SAMPLE = 48
_PACKED = 4 * LANES
"""Up to this many rows are split at a whole number of leaves: full leaves save more than tight boxes do."""


def by_row(points: Points, columns: NDArray[np.intp]) -> Points:
    """Shape (rows, columns), in which fetching a row from anywhere costs one cache line, not one for each column."""
    table = np.empty((points.shape[1], len(columns)), np.uint16)
    _transpose(np.ascontiguousarray(points), columns, table)
    return table


@tight
def _transpose(points: Points, columns: NDArray[np.intp], table: Points) -> None:
    for start in range(0, len(table), LANES):
        for place in range(np.uint64(len(columns))):
            column = points[columns[place]]
            for row in range(np.uint64(start), np.uint64(min(start + LANES, len(table)))):
                table[row, place] = column[row]


def grouped(table: Points, caps: Points, weights: Points) -> tuple[Numbers, Numbers]:
    """The rows of a table `by_row` with similar ones together, and where each leaf of them ends.

    They are split, again and again, at the mean of the column that separates them most.
    """
    count = len(table)
    order, spare = np.arange(count, dtype=np.int32), np.empty(count, np.int32)
    ends = np.empty(2 * count // LANES + 2, np.int32)  # any two leaves in a row hold more than one could
    stack, sample = np.empty(count + 2, np.int32), np.empty(_SAMPLE, np.int32)
    return order, ends[: _group(table, caps, weights, order, ends, spare, stack, sample)]


@tight
def _group(
    table: Points,
    caps: Points,
    weights: Points,
    order: Numbers,
    ends: Numbers,
    spare: Numbers,
    stack: Numbers,
    sample: Numbers,
) -> int:
    count, start, depth, leaves, leaf_start = len(table), 0, 0, 0, 0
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
        column, pivot = _best_cut(table, order[start:stop], caps, weights, sample)
        middle = start + (stop - start + LANES) // (2 * LANES) * LANES
        if column >= 0:
            middle = start + _cut(table, column, pivot, order[start:stop], spare)
            if stop - start <= _PACKED:
                whole = max(1, (middle - start + LANES // 2) // LANES)
                middle = start + min(whole, (stop - start - 1) // LANES) * LANES
        depth += 1
        stack[depth] = middle
    ends[leaves] = count
    return leaves + (count > 0)


@tight
def _best_cut(table: Points, rows: Numbers, caps: Points, weights: Points, sample: Numbers) -> tuple[int, int]:
    """A column and its mean in a sample of the rows; or column -1, if they are all alike."""
    column, pivot, best, stride = -1, 0, 0, len(rows) // _SAMPLE
    for c in range(len(caps)):
        total, low_total, low_count = 0, 0, 0
        for i in range(_SAMPLE):
            sample[i] = table[np.uint32(rows[np.uint64(i * stride)]), c]
            total += sample[i]
        mean = total // _SAMPLE
        for i in range(_SAMPLE):
            low_count += sample[i] <= mean
            low_total += sample[i] * (sample[i] <= mean)
        # The distance between the two sides' means, times both their sizes.
        apart = low_count * total - _SAMPLE * low_total
        gain = min(apart, low_count * (_SAMPLE - low_count) * caps[c]) * weights[c]
        if gain > best and caps[c] <= 1:
            gain = gain * (1 + _repeated(sample)) // (1 + _SAMPLE)
        if gain > best:
            column, pivot, best = c, mean, gain
    return column, pivot


@tight
def _repeated(labels: Numbers) -> int:
    """How many have an equal among the others. A leaf lacks a label that few rows share, however it was cut."""
    repeated: Any = 0
    for i in range(_SAMPLE):
        equals = np.int32(0)
        for j in range(_SAMPLE):
            equals = np.int32(equals + (labels[i] == labels[j]))
        repeated += equals > 1
    return int(repeated)


@tight
def _cut(table: Points, column: int, pivot: int, rows: Numbers, spare: Numbers) -> int:
    """Put the rows that are at most the pivot first, and say how many they are."""
    kept = moved = 0
    for i in range(len(rows)):
        row = rows[i]
        low = table[np.uint32(row), np.uint32(column)] <= pivot
        rows[np.uint64(kept)] = spare[np.uint64(moved)] = row
        kept += low
        moved += 1 - low
    for i in range(moved):
        rows[np.uint64(kept + i)] = spare[i]
    return kept
