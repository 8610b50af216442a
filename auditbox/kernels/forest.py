"""One extremely randomised tree (Geurts, Ernst and Wehenkel, 2006), grown in full so that it can memorise.

The rows that are asked about go down the tree as it grows. No tree is stored, and no branch grown that none takes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import Numbers
from auditbox.kernels.runtime import inlined, long, tight

Axes = NDArray[np.float32]
Floats = NDArray[np.float64]
Places = NDArray[np.uint32]
"""Unsigned indices spare numba's check for negative ones."""

_JUDGED_ROWS = 96
"""A cut is drawn and judged on this many of a node's rows."""


class _Room(NamedTuple):
    """What growing a tree works in."""

    trained: Places
    asked: Places
    columns: Places
    sums: Floats
    votes: Floats
    waiting: NDArray[np.int64]
    """A stack of nodes: where their trained rows start and stop, and likewise their asked ones."""
    state: NDArray[np.uint64]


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
    found, rows = np.empty(asked.shape[1], np.int32), trained.shape[1]
    room = _Room(
        np.arange(rows, dtype=np.uint32),
        np.arange(asked.shape[1], dtype=np.uint32),
        np.arange(len(trained), dtype=np.uint32),
        np.zeros((2, outputs.max() + 1)),
        np.zeros(labels.max() + 1),
        np.empty((rows + 1, 4), np.int64),
        np.random.SeedSequence(seed).generate_state(2).view(np.uint64),
    )
    _grow(trained, asked, labels, outputs, values, weights, tries, room, found)
    return found


@inlined
def _uniform(state: NDArray[np.uint64]) -> float:
    """The high bits of Knuth's MMIX generator. numba's own makes every audit import part of its compiler."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(np.int64(state[0] >> np.uint64(11)) * 2.0**-53)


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
        below, above = below + sums[0, output] * sums[0, output], above + sums[1, output] * sums[1, output]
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
@tight
def _grow(
    trained: Axes,
    asked: Axes,
    labels: Numbers,
    outputs: Numbers,
    values: Floats,
    weights: Floats,
    tries: int,
    room: _Room,
    found: Numbers,
) -> None:
    own, others, waiting = room.trained, room.asked, room.waiting
    nodes = _push(waiting, 0, (0, len(own), 0, len(others)))
    while nodes:
        nodes -= 1
        start, stop, first, last = waiting[nodes, 0], waiting[nodes, 1], waiting[nodes, 2], waiting[nodes, 3]
        rows, column, cut = own[start:stop], -1, 0.0
        if last == first:
            continue
        if _are_mixed(rows, labels):
            column, cut = _best_cut(trained, rows[:_JUDGED_ROWS], outputs, values, weights, tries, room)
            if column < 0:
                column, cut = _best_cut(trained, rows, outputs, values, weights, tries, room)
        if column < 0:
            guess = _commonest(rows, labels, weights, room.votes)
            for row in others[first:last]:
                found[row] = guess
        else:
            middle = _partition(trained[column], cut, own, start, stop)
            centre = _partition(asked[column], cut, others, first, last)
            nodes = _push(waiting, nodes, (start, middle, first, centre))
            nodes = _push(waiting, nodes, (middle, stop, centre, last))


@inlined
def _push(waiting: NDArray[np.int64], nodes: int, node: tuple[int, int, int, int]) -> int:
    waiting[nodes, 0], waiting[nodes, 1], waiting[nodes, 2], waiting[nodes, 3] = node
    return nodes + 1


@inlined
def _are_mixed(rows: Places, labels: Numbers) -> bool:
    at = 1
    while at < len(rows) and labels[rows[at]] == labels[rows[0]]:
        at += 1
    return at < len(rows)


@inlined
def _best_cut(
    trained: Axes, rows: Places, outputs: Numbers, values: Floats, weights: Floats, tries: int, room: _Room
) -> tuple[int, float]:
    """The column is -1 when the rows are equal in all. Any cut parts two rows as well as any other."""
    best, column, cut, left, columns = -1.0, -1, 0.0, tries if len(rows) > 2 else 1, room.columns
    for place in range(len(columns)):
        drawn = place + int(_uniform(room.state) * (len(columns) - place))
        columns[place], columns[drawn] = columns[drawn], columns[place]
        low, high = _span(trained[columns[place]], rows)
        if low < high:
            at = low + _uniform(room.state) * (high - low) * (1 - 1e-9)
            gain = _gain(trained[columns[place]], at, rows, outputs, values, weights, room.sums)
            if gain > best:
                best, column, cut = gain, int(columns[place]), at
            left -= 1
            if not left:
                break
    return column, cut
