"""One extremely randomised tree (Geurts, Ernst and Wehenkel, 2006), grown in full so that it can memorise.

The rows that are asked about go down the tree as it grows. No tree is stored, and no branch grown that none takes.
"""

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.index import Numbers
from auditbox.kernels.runtime import inlined, kernel

Axes = NDArray[np.float32]
Floats = NDArray[np.float64]


def leaves_of(
    trained: Axes,
    asked: Axes,
    outputs: Numbers,
    values: Floats,
    weights: Floats,
    tries: int,
    random: np.random.Generator,
) -> tuple[Numbers, Numbers]:
    """The leaf of each trained row and of each asked one. Both have shape (columns, rows).

    A row gives its value to one of the outputs, and 0 to the others. Each node takes the best of `tries` random cuts,
    by the outputs' weighted squared error.
    """
    found = np.empty(trained.shape[1], np.int32), np.empty(asked.shape[1], np.int32)
    _grow(trained, asked, outputs, values, weights, tries, int(random.integers(1 << 31)), *found)
    return found


@inlined
def _partition(axis: Axes, cut: float, rows: Numbers, start: int, stop: int) -> int:
    middle = start
    for at in range(start, stop):
        row = rows[at]
        rows[at], rows[middle] = rows[middle], row
        middle += axis[row] <= cut
    return middle


@inlined
def _gain(
    axis: Axes, cut: float, rows: Numbers, outputs: Numbers, values: Floats, weights: Floats, sums: Floats
) -> float:
    sums[:] = 0
    for row in rows:
        side = np.int64(axis[row] > cut)
        sums[side, outputs[row]] += weights[row] * values[row]
        sums[side, -1] += weights[row]
    gain = 0.0
    for part in range(2):
        for output in range(sums.shape[1] - 1):
            gain += sums[part, output] ** 2 / sums[part, -1]
    return gain


@kernel
def _grow(
    trained: Axes,
    asked: Axes,
    outputs: Numbers,
    values: Floats,
    weights: Floats,
    tries: int,
    seed: int,
    own_leaves: Numbers,
    asked_leaves: Numbers,
) -> None:
    np.random.seed(seed)  # noqa: NPY002 (numba keeps a generator for each thread)
    own, others = np.arange(trained.shape[1]).astype(np.int32), np.arange(asked.shape[1]).astype(np.int32)
    columns, sums = np.arange(len(trained)), np.zeros((2, outputs.max() + 2))
    nodes, leaves = [(0, len(own), 0, len(others))], 0
    while nodes:
        start, stop, first, last = nodes.pop()
        rows, mixed = own[start:stop], False
        for row in rows:
            if outputs[row] != outputs[rows[0]] or values[row] != values[rows[0]]:
                mixed = True
                break
        best, column, cut, tried = -1.0, -1, 0.0, 0
        for place in range(len(columns) if mixed and last > first else 0):
            drawn = place + int(np.random.random() * (len(columns) - place))  # noqa: NPY002
            columns[place], columns[drawn] = columns[drawn], columns[place]
            axis = trained[columns[place]]
            low = high = axis[rows[0]]
            for row in rows:
                low, high = min(low, axis[row]), max(high, axis[row])
            if low < high:
                at = low + np.random.random() * (np.float64(high) - low) * (1 - 1e-9)  # noqa: NPY002
                gain = _gain(axis, at, rows, outputs, values, weights, sums)
                if gain > best:
                    best, column, cut = gain, columns[place], at
                tried += 1
                if tried == tries:
                    break
        if column < 0:
            for row in rows:
                own_leaves[row] = leaves
            for row in others[first:last]:
                asked_leaves[row] = leaves
            leaves += 1
        else:
            middle, centre = (
                _partition(trained[column], cut, own, start, stop),
                _partition(asked[column], cut, others, first, last),
            )
            nodes.append((start, middle, first, centre))
            nodes.append((middle, stop, centre, last))
