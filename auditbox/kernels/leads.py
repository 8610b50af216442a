"""Within each of many groups, how far each query's nearest row is, and how far its fifth nearest."""

from typing import Any, NamedTuple

import numpy as np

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
    largest,
    least,
    load,
    minus,
    plus,
    splat,
    store,
    unless,
)
from auditbox.kernels.leaves import CACHED_COLUMNS
from auditbox.kernels.runtime import inlined, long, tight

RIVAL = 5
"""Which neighbour shows how near chance comes. A nearer one would be noisier, and a farther one less local."""
_ABREAST = 4
"""Leaves that are compared together. Most views have so few columns that one leaf is less work than starting on it."""


class Lists(NamedTuple):
    """Group `g` is `items[starts[g] : starts[g + 1]]`."""

    items: Numbers
    starts: Numbers


def nearest_and_rival(
    queries: Points, points: Points, labels: int, cap: int, asking: Lists, among: Lists
) -> tuple[Points, Points]:
    """Two distances for each of `asking.items`, to the `points` of its own group. Both arrays are (rows, columns).

    The first `labels` columns add `cap` where they differ, and the others their difference up to `cap`. A group's rows
    are dealt into 64 lanes in turn, and each lane offers only its nearest, so a rival can be a little too far.
    """
    columns, most = queries.shape[1], int(np.diff(asking.starts).max(initial=0))
    leaves = aligned(max(1, CACHED_COLUMNS // (columns * _ABREAST)), columns, _ABREAST * LANES)
    found = np.empty((2, len(asking.items)), np.uint16)
    _search(queries, points, labels, cap, *asking, *among, leaves, aligned(most, LANES), found)
    return found[0], found[1]


@long
@tight
def _search(
    queries: Points,
    points: Points,
    labels: int,
    cap: int,
    asking: Numbers,
    asking_starts: Numbers,
    among: Numbers,
    among_starts: Numbers,
    leaves: Points,
    lanes: Points,
    found: Points,
) -> None:
    (parts, columns, width), far = leaves.shape, splat(FAR)
    for group in range(len(asking_starts) - 1):
        first, start, stop = asking_starts[group], among_starts[group], among_starts[group + 1]
        count = asking_starts[group + 1] - first
        for q in range(count):
            store(lanes, q * LANES, far)
        # A few leaves at a time, which stay in the cache for all the queries.
        for at in range(start, stop, parts * width):
            used, abreast = min(parts, (stop - at + width - 1) // width), stop - at > LANES
            for row in range(used * width if abreast else LANES):
                # Past the group's end a lane repeats its first row, which changes nothing.
                point = points[np.uint32(among[at + row if at + row < stop else min(start + row % LANES, stop - 1)])]
                for c in range(columns):
                    leaves[np.uint64(row // (_ABREAST * LANES)), c, np.uint64(row % (_ABREAST * LANES))] = point[c]
            for q in range(count):
                query, best = queries[np.uint32(asking[first + q])], load(lanes, q * LANES)
                for part in range(used):
                    best = least(best, _nearest(leaves, part * columns * width, query, labels, splat(cap), abreast))
                store(lanes, q * LANES, best)
        empty = -1 << stop - start if stop - start < LANES else 0
        for q in range(count):
            store(lanes, q * LANES, unless(empty, minus(far, load(lanes, q * LANES))))
        # A rank at a time for all queries: one query's ranks would each wait for the one before.
        for rank in range(RIVAL):
            for q in range(count):
                closeness = load(lanes, q * LANES)
                most = largest(closeness)
                closest, found[min(rank, 1), np.uint64(first + q)] = at_most(splat(most), closeness), FAR - most
                store(lanes, q * LANES, unless(closest & -closest, closeness))


@inlined
def _nearest(leaves: Points, offset: int, query: Points, labels: int, cap: Any, abreast: bool) -> Any:
    """Each lane's least distance in the four leaves at `offset`, or else in the first of them."""
    one = two = three = four = splat(0)
    for c in range(len(query)):
        value, at, is_label = splat(query[c]), offset + c * _ABREAST * LANES, c < labels
        one = plus(one, _apart(load(leaves, at), value, cap, is_label))
        if abreast:
            two = plus(two, _apart(load(leaves, at + LANES), value, cap, is_label))
            three = plus(three, _apart(load(leaves, at + 2 * LANES), value, cap, is_label))
            four = plus(four, _apart(load(leaves, at + 3 * LANES), value, cap, is_label))
    return least(least(one, two), least(three, four)) if abreast else one


@inlined
def _apart(lanes: Any, value: Any, cap: Any, is_label: bool) -> Any:
    return both(differs(lanes, value), cap) if is_label else least(distance(lanes, value), cap)
