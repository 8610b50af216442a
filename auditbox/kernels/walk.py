"""The order in which queries read an index's leaves.

Each query first reads its nearest few, which often settles it. The unsettled queries then go through the remaining
leaves together, so that each leaf is fetched from memory once for all who want it.
"""

from typing import Any, NamedTuple

import numpy as np

from auditbox.kernels.boxes import bounds, in_use
from auditbox.kernels.index import Index
from auditbox.kernels.lanes import (
    FAR,
    LANES,
    Masks,
    Numbers,
    Points,
    aligned,
    at_most,
    load,
    lowest_bit,
    minus,
    plus,
    splat,
    store,
)
from auditbox.kernels.leaves import Candidates, apart, gap, keep_nearest, unequal
from auditbox.kernels.runtime import inlined, long, tight

_FIRST_LEAVES = 24
_MANY_NUMBERS = 16
"""From this many on, it pays to see first whether the categories alone rule a leaf out."""
_SETTLED = -1


class Queries(NamedTuple):
    """A row or an entry for each query, as `neighbours.nearest` describes them. One row of weights can serve all."""

    values: Points
    weights: Points
    owners: Numbers
    enough: Numbers
    alike: bool


class _Room(NamedTuple):
    """What a walk works in. A slot is a query's place in its turn."""

    limits: Candidates
    """For each slot: no row that is farther than this can be wanted."""
    to_groups: Points
    """Shape (slots, groups): the least distance to each."""
    unread: Masks
    """Shape (slots, groups): the leaves that the query has yet to deal with."""
    listed: Candidates
    """The groups that one query has opened, or the slots that want one group."""
    to_leaves: Points
    """The least distance to each leaf of each opened group."""
    askers: Numbers
    """For each leaf of one group: how many slots want it, and then those slots."""
    parts: Points
    """Lanes for each column, and one more."""


def walk(index: Index, row_owners: Numbers, queries: Queries, turn: Numbers, k: int, found: Candidates) -> None:
    """Fill `found` for the queries in `turn`: the `k` nearest, and in any further places those without each column."""
    slots, groups = len(turn), index.of_groups.sets
    room = _Room(
        np.empty(slots, np.int64),
        aligned(slots, len(index.of_groups.held) * LANES),
        np.empty((slots, groups), np.int64),
        np.empty(max(slots, groups), np.int64),
        aligned(groups, LANES),
        np.empty((LANES, slots + 1), np.int32),
        aligned(len(index.caps) + 1, LANES),
    )
    _walk(index, row_owners, queries, turn, k, room, found)


@inlined
def _limit(best: Candidates, k: int, widest: int) -> Any:
    """`widest` is what leaving out a column can save."""
    limit = best[k - 1] >> 32
    for c in range(k, len(best)):
        limit = max(limit, (best[c] >> 32) + widest)
    return min(limit, FAR - 1)


@inlined
def _promising(total: Any, parts: Points, best: Candidates, k: int) -> Any:
    """The leaves that may hold a wanted row, whole or with a column left out."""
    promising = at_most(total, splat(best[k - 1] >> 32))
    for c in range(k, len(best)):
        promising |= at_most(minus(total, load(parts, (c - k) * LANES)), splat(best[c] >> 32))
    return promising


@inlined
def _keep_each(
    total: Any,
    leaf: Points,
    rows: Numbers,
    query: Points,
    caps: Points,
    weights: Points,
    spare: Points,
    best: Candidates,
) -> None:
    for c in range(len(best)):
        rest = minus(total, gap(leaf, leaf, c * LANES, query[c], caps[c], weights[c]))
        close = at_most(rest, splat(best[c] >> 32))
        if close:
            store(spare, 0, rest)
        while close:
            lane = np.uint64(lowest_bit(close))
            close &= close - 1
            if rows[lane] >= 0:
                best[c] = min(best[c], np.int64(spare[lane]) << 32 | rows[lane])


@long
@tight
def _walk(
    index: Index, row_owners: Numbers, queries: Queries, turn: Numbers, k: int, room: _Room, found: Candidates
) -> None:
    leaves, caps, of_leaves, of_groups = index.leaves, index.caps, index.of_leaves, index.of_groups
    limits, to_groups, unread, listed, to_leaves, askers, parts = room
    categories, each = len(of_leaves.slots) - 1, found.shape[1] > k

    def weights_of(q: Any) -> Any:
        return queries.weights[min(q, np.uint32(len(queries.weights) - 1))]

    widest, alike = 0, queries.alike
    for c in range(len(caps)):
        widest = max(widest, np.int64(caps[c]) * index.weights[c])

    def is_worth_reading(q: Any, bound: Any, leaf: int) -> Any:
        return each | ((bound << 32 | index.first[np.uint64(leaf)]) < found[q, np.uint64(k - 1)])

    def read(q: Any, limit: int, leaf: int) -> Any:
        """Gives the query's new limit."""
        query, weights, best, offset = queries.values[q], weights_of(q), found[q], leaf * len(caps) * LANES
        total = unequal(leaves, offset, query, weights, alike, 0, categories)
        if len(caps) - categories >= _MANY_NUMBERS and not at_most(total, splat(limit)):
            return limit
        total = plus(total, apart(leaves, offset, query, caps, weights, alike, categories, len(caps)))
        if not at_most(total, splat(limit)):
            return limit
        if each:
            _keep_each(total, leaves[leaf], index.rows[leaf], query, caps, weights, parts[-1], best[k:])
        keep_nearest(total, index.rows[leaf], row_owners, queries.owners[q], best[:k])
        return _limit(best, k, widest) if best[k - 1] >> 32 >= queries.enough[q] else _SETTLED

    # 1. Each query alone, in widening rings, so that the far leaves will meet a tight limit.
    for slot in range(len(turn)):
        q = np.uint32(turn[slot])
        query, weights = queries.values[q], weights_of(q)
        for block in range(len(of_groups.held)):
            store(to_groups[slot], block * LANES, bounds(of_groups, block, query, caps, weights, parts, False))
        for group in range(of_groups.sets):
            unread[slot, group] = in_use(of_leaves, group)
        limit, reach, reached, opened, budget = FAR - 1, 0, -1, 0, _FIRST_LEAVES + of_groups.sets // 16
        while budget > 0 and reached < limit:
            for block in range(len(of_groups.held)):
                total = load(to_groups[slot], block * LANES)
                ring = at_most(total, splat(reach)) & in_use(of_groups, block)
                ring &= ~at_most(total, splat(reached)) if reached >= 0 else -1
                while ring:
                    listed[opened] = group = block * LANES + lowest_bit(ring)
                    store(to_leaves, opened * LANES, bounds(of_leaves, group, query, caps, weights, parts, False))
                    ring, opened = ring & ring - 1, opened + 1
            for place in range(opened):
                group = listed[place]
                ring = at_most(load(to_leaves, place * LANES), splat(reach)) & unread[slot, group]
                while ring and budget > 0:
                    lane = lowest_bit(ring)
                    ring &= ring - 1
                    unread[slot, group] ^= 1 << lane
                    bound = np.int64(to_leaves[place, lane])
                    if bound <= limit and is_worth_reading(q, bound, group * LANES + lane):
                        limit, budget = read(q, limit, group * LANES + lane), budget - 1
            reached, reach = reach, min(limit, max(2 * reach, min(limit // 3, 256) + 1))
        limits[slot] = _SETTLED if budget else limit

    # 2. All together, a group at a time. The lists are made without branches, which would be hard to predict.
    for group in range(of_groups.sets):
        near = 0
        for slot in range(len(turn)):
            listed[np.uint64(near)] = slot
            near += to_groups[slot, group] <= limits[slot]
        for lane in range(LANES):
            askers[lane, 0] = 0
        for place in range(near):
            slot = listed[place]
            q = np.uint32(turn[slot])
            total = bounds(of_leaves, group, queries.values[q], caps, weights_of(q), parts, each)
            wanted = at_most(total, splat(limits[slot])) & unread[slot, group]
            if each and wanted:
                wanted &= _promising(total, parts, found[q], k)
            store(to_leaves, 0, total)
            while wanted:
                lane = lowest_bit(wanted)
                wanted &= wanted - 1
                own = askers[np.uint64(lane)]
                own[np.uint32(own[0] + 1)] = slot
                own[0] += is_worth_reading(q, np.int64(to_leaves[0, np.uint64(lane)]), group * LANES + lane)
        for lane in range(LANES):
            for place in range(askers[lane, 0]):
                at = np.uint32(askers[lane, place + 1])
                if limits[at] != _SETTLED:
                    limits[at] = read(np.uint32(turn[at]), limits[at], group * LANES + lane)
