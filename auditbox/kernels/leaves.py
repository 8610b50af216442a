"""The distances from a query to a leaf's 64 rows, and keeping the nearest. Distances are integers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import (
    FAR,
    LANES,
    Numbers,
    Points,
    aligned,
    at_most,
    both,
    differs,
    distance,
    least,
    load,
    lowest_bit,
    minus,
    plus,
    smallest,
    splat,
    times,
)
from auditbox.kernels.runtime import inlined

# A candidate is one integer, its distance above its row, so that one comparison also settles ties.
Candidates = NDArray[np.int64]
NONE = FAR << 32 | 0xFFFFFFFF

ONE = np.uint64(1)
"""Unsigned indices spare numba's check for negative ones."""
CACHED_COLUMNS = 256
"""How many columns of leaves stay in the first-level cache together."""


class Neighbours(NamedTuple):
    """A row for each query. Where the index has too few rows, the distance is `FAR` and the row is -1."""

    distances: Numbers
    rows: Numbers

    def of(self, queries: NDArray[np.intp]) -> "Neighbours":
        return Neighbours(self.distances[queries], self.rows[queries])


def neighbours_of(best: Candidates) -> Neighbours:
    distances = np.right_shift(best, 32, out=np.empty(best.shape, np.int32), casting="unsafe")
    return Neighbours(distances, best.astype(np.int32))


def in_leaves(points: Points) -> Points:
    """From shape (columns, rows) to (leaves, columns, lanes), in the order given. Spare lanes hold 0."""
    spare = -points.shape[1] % LANES
    leaves = aligned((points.shape[1] + spare) // LANES, len(points), LANES)
    leaves[:] = np.pad(points, ((0, 0), (0, spare))).reshape(len(points), len(leaves), LANES).transpose(1, 0, 2)
    return leaves


@inlined
def gap(lows: Points, highs: Points, offset: int, value: int, cap: int, weight: int) -> Any:
    """One column's distance from a value to 64 ranges. A row is a range with equal ends."""
    at = splat(value)
    outside = plus(minus(load(lows, offset), at), minus(at, load(highs, offset)))
    return times(least(outside, splat(cap)), splat(weight))


def are_alike(caps: Points, weights: Points) -> bool:
    """Whether all categories have one weight, and all numbers one cap and one weight. Each then takes a load less."""
    return len({(cap > 1) for cap in caps.tolist()}) == len({*zip(caps.tolist(), weights.tolist(), strict=True)})


@inlined
def unequal(leaves: Points, offset: int, query: Points, weights: Points, alike: bool, start: int, stop: int) -> Any:
    """The distance over some categories, for the leaf at `offset`. Two sums run side by side."""
    even = odd = splat(0)
    c, last = np.uint64(start), np.uint64(stop)
    if alike and c < last:
        weight = splat(weights[c])
        while c + ONE < last:
            even = plus(even, both(_differing(leaves, offset, query, c), weight))
            odd = plus(odd, both(_differing(leaves, offset, query, c + ONE), weight))
            c += ONE + ONE
    while c + ONE < last:
        even = plus(even, both(_differing(leaves, offset, query, c), splat(weights[c])))
        odd = plus(odd, both(_differing(leaves, offset, query, c + ONE), splat(weights[c + ONE])))
        c += ONE + ONE
    return plus(even, plus(odd, both(_differing(leaves, offset, query, c), splat(weights[c]))) if c < last else odd)


@inlined
def _differing(leaves: Points, offset: int, query: Points, c: Any) -> Any:
    return differs(load(leaves, offset + np.int64(c) * LANES), splat(query[c]))


@inlined
def apart(
    leaves: Points, offset: int, query: Points, caps: Points, weights: Points, alike: bool, start: int, stop: int
) -> Any:
    """The same over some numbers."""
    total, first, last = splat(0), np.uint64(start), np.uint64(stop)
    if alike and first < last:
        cap = splat(caps[first])
        for c in range(first, last):
            total = plus(total, least(_away(leaves, offset, query, c), cap))
        return times(total, splat(weights[first]))
    for c in range(first, last):
        total = plus(total, times(least(_away(leaves, offset, query, c), splat(caps[c])), splat(weights[c])))
    return total


@inlined
def _away(leaves: Points, offset: int, query: Points, c: Any) -> Any:
    return distance(load(leaves, offset + np.int64(c) * LANES), splat(query[c]))


@inlined
def keep_nearest(total: Any, rows: Numbers, row_owners: Numbers, owner: int, best: Candidates) -> None:
    """Nearest lanes first, so that no row is kept only to be pushed out by another of the same leaf."""
    left = total
    for _ in range(LANES):
        nearest = smallest(left)
        if nearest > best[-1] >> 32 or nearest == FAR:
            break
        tied = at_most(left, splat(nearest))
        left = plus(left, minus(splat(FAR - nearest), differs(left, splat(nearest))))  # those lanes become FAR
        while tied:
            row = rows[np.uint64(lowest_bit(tied))]
            tied &= tied - 1
            if row >= 0 and nearest << 32 | row < best[-1] and (owner < 0 or row_owners[row] != owner):
                _insert(best, nearest << 32 | row)


@inlined
def _insert(best: Candidates, candidate: int) -> None:
    pushed = candidate
    for place in range(len(best)):
        held = best[place]
        best[place] = min(held, pushed)
        pushed = max(held, pushed)
