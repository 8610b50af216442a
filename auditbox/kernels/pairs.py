"""Comparing each target with its own few rows, which a search has found."""

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import Numbers
from auditbox.kernels.runtime import tight

Floats32 = NDArray[np.float32]


def first_in_common(first: Numbers, second: Numbers) -> tuple[Numbers, Numbers]:
    """For each target, the fewest leading rows of both its lists that share one, and that row: the higher, of two.

    Where they share none, one more than a list's length, and -1.
    """
    depths, witnesses = np.empty((2, len(first)), np.int32)
    _first_in_common(np.ascontiguousarray(first.T), np.ascontiguousarray(second.T), depths, witnesses)
    return depths, witnesses


@tight
def _first_in_common(first: Numbers, second: Numbers, depths: Numbers, witnesses: Numbers) -> None:
    """The lists stand in columns, so that many targets are compared at once."""
    for target in range(len(depths)):
        depths[target], witnesses[target] = len(first) + 1, -1
    for depth in range(len(first)):
        for turn in range(2 * depth + 1):
            one, other = first[min(turn, depth)], second[min(2 * depth - turn, depth)]
            for target in range(len(depths)):
                if one[target] == other[target] and depths[target] > depth:
                    depths[target], witnesses[target] = depth + 1, max(witnesses[target], one[target])


@tight
def compare_labels(
    own: Numbers, column: Numbers, rows: Numbers, weights: Floats32, miss: float, told: Floats32, squares: Floats32
) -> None:
    """`told` gets the weight of a label that the row repeats, or else 0, and then `squares` loses `miss`."""
    for target in range(len(rows)):
        code, weight = own[target], weights[own[target]]
        for place in range(rows.shape[1]):
            same = np.float32(column[np.uint32(rows[target, place])] == code)
            told[target, place] = weight * same
            squares[target, place] -= np.float32(miss) * (np.float32(1) - same)


@tight
def compare_numbers(
    own: Numbers, column: Numbers, rows: Numbers, of_code: Floats32, within: Floats32, squares: Floats32
) -> None:
    """`of_code` has each code's share, its mid-rank and its place.

    `within` gets the share that is at least as close in rank as the row is. `squares` loses the square of the gap
    between the places. Both are at most 1.
    """
    for target in range(len(rows)):
        middle, at = of_code[own[target], 1], of_code[own[target], 2]
        for place in range(rows.shape[1]):
            code = np.uint32(column[np.uint32(rows[target, place])])
            apart, gap = abs(middle - of_code[code, 1]), at - of_code[code, 2]
            within[target, place] = min(apart + (apart + of_code[code, 0]), np.float32(1))
            squares[target, place] -= min(gap * gap, np.float32(1))
