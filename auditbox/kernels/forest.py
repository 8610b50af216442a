"""One extremely randomised tree (Geurts, Ernst and Wehenkel, 2006), grown in full so that it can memorise.

The rows that are asked about go down the tree as it grows. No tree is stored, and no branch grown that none takes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import Numbers
from auditbox.kernels.runtime import inlined, kernel, long

Axes = NDArray[np.float32]
Floats = NDArray[np.float64]
Places = NDArray[np.uint32]
"""Unsigned indices spare numba's check for negative ones."""

_JUDGED_ROWS = 96
"""A cut is drawn and judged on this many of a node's rows."""


def guesses_of(
    trained: Axes,
    asked: Axes,
    labels: Numbers,
    outputs: Numbers,
    values: Floats,
    weights: Floats,
    tries: int,
    seed: int,
) -> Numbers:
    """For each asked row, the label with the most weight in its leaf. Both tables have shape (columns, rows).

    A trained row gives its value to one of the outputs, and 0 to the others. Each node takes the best of `tries` random
    cuts, by the outputs' weighted squared error.
    """
    found = np.empty(asked.shape[1], np.int32)
    _grow(trained, asked, labels, outputs, values, weights, tries, seed, found)
    return found


@inlined
def _partition(axis: Axes, cut: float, rows: Places, start: int, stop: int) -> Any:
    middle = np.uint64(start)
    for at in range(np.uint64(start), np.uint64(stop)):
        row = rows[at]
        rows[at], rows[middle] = rows[middle], row
        middle += np.uint64(axis[row] <= cut)
    return np.int64(middle)


@inlined
def _gain(
    axis: Axes, cut: float, rows: Places, outputs: Numbers, values: Floats, weights: Floats, sums: Floats
) -> float:
    for output in range(sums.shape[1]):
        sums[0, output] = sums[1, output] = 0.0
    lower = upper = 0.0
    for row in rows:
        side, weight = axis[row] > cut, weights[row]
        sums[np.uint64(side), np.uint32(outputs[row])] += weight * values[row]
        lower, upper = lower + weight * (not side), upper + weight * side
    below = above = 0.0
    for output in range(sums.shape[1]):
        below, above = below + sums[0, output] ** 2, above + sums[1, output] ** 2
    return float(below / lower + above / upper)


@inlined
def _span(axis: Axes, rows: Places) -> tuple[float, float]:
    low = high = axis[rows[0]]
    for row in rows:
        low, high = min(low, axis[row]), max(high, axis[row])
    return np.float64(low), np.float64(high)


@inlined
def _commonest(rows: Places, labels: Numbers, weights: Floats, votes: Floats) -> int:
    best = labels[rows[0]]
    for row in rows:
        votes[labels[row]] += weights[row]
        best = labels[row] if votes[labels[row]] > votes[best] else best
    for row in rows:
        votes[labels[row]] = 0
    return int(best)


@long
@kernel
def _grow(
    trained: Axes,
    asked: Axes,
    labels: Numbers,
    outputs: Numbers,
    values: Floats,
    weights: Floats,
    tries: int,
    seed: int,
    found: Numbers,
) -> None:
    np.random.seed(seed)  # noqa: NPY002 (numba keeps a generator for each thread)
    own, others = np.arange(trained.shape[1]).astype(np.uint32), np.arange(asked.shape[1]).astype(np.uint32)
    columns, sums, votes = np.arange(len(trained)), np.zeros((2, outputs.max() + 1)), np.zeros(labels.max() + 1)
    nodes = [(0, len(own), 0, len(others))]
    while nodes:
        start, stop, first, last = nodes.pop()
        rows, column, cut = own[start:stop], -1, 0.0
        if last == first:
            continue
        if _are_mixed(rows, labels):
            column, cut = _best_cut(trained, rows[:_JUDGED_ROWS], columns, outputs, values, weights, tries, sums)
            if column < 0:
                column, cut = _best_cut(trained, rows, columns, outputs, values, weights, tries, sums)
        if column < 0:
            guess = _commonest(rows, labels, weights, votes)
            for row in others[first:last]:
                found[row] = guess
        else:
            middle = _partition(trained[column], cut, own, start, stop)
            centre = _partition(asked[column], cut, others, first, last)
            nodes.append((start, middle, first, centre))
            nodes.append((middle, stop, centre, last))


@inlined
def _are_mixed(rows: Places, labels: Numbers) -> bool:
    at = 1
    while at < len(rows) and labels[rows[at]] == labels[rows[0]]:
        at += 1
    return at < len(rows)


@inlined
def _best_cut(
    trained: Axes,
    rows: Places,
    columns: NDArray[np.intp],
    outputs: Numbers,
    values: Floats,
    weights: Floats,
    tries: int,
    sums: Floats,
) -> tuple[int, float]:
    """The column is -1 when the rows are equal in all. Any cut parts two rows as well as any other."""
    best, column, cut, left = -1.0, -1, 0.0, tries if len(rows) > 2 else 1
    for place in range(len(columns)):
        drawn = place + int(np.random.random() * (len(columns) - place))  # noqa: NPY002
        columns[place], columns[drawn] = columns[drawn], columns[place]
        low, high = _span(trained[columns[place]], rows)
        if low < high:
            at = low + np.random.random() * (high - low) * (1 - 1e-9)  # noqa: NPY002
            gain = _gain(trained[columns[place]], at, rows, outputs, values, weights, sums)
            if gain > best:
                best, column, cut = gain, columns[place], at
            left -= 1
            if not left:
                break
    return column, cut
