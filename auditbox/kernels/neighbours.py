"""Exact nearest neighbours in an `Index`. Distances are integers, and ties go to the lower row.

Each query first visits its nearest few leaves, which often settles it. The unsettled queries of a batch then sweep
the remaining leaves together, so that each is fetched from memory once for all of them.
"""

from typing import Any

import numpy as np

from auditbox.kernels.index import FAR, Index, Numbers, Points, grouped
from auditbox.kernels.lanes import LANES, aligned, at_most, load, lowest_bit, minus, plus, splat, store
from auditbox.kernels.leaves import (
    CACHED_COLUMNS,
    NONE,
    Candidates,
    Neighbours,
    apart,
    gap,
    keep_nearest,
    neighbours_of,
    unequal,
)
from auditbox.kernels.runtime import in_slices, inlined, tight

__all__ = ["Neighbours", "nearest", "nearest_also_without_each", "reranked"]

_BATCH = 64
_FIRST_LEAVES = 12


def nearest(
    index: Index,
    queries: Points,
    k: int,
    *,
    weights: Points | None = None,
    owners: tuple[Numbers, Numbers] | None = None,
    enough: Numbers | None = None,
) -> Neighbours:
    """The `k` nearest rows to each query, nearest first. `queries` has shape (columns, queries).

    `weights`, of the same shape, replaces the index's weights query by query. `owners` gives an owner for each
    indexed row and for each query; a query then never finds its owner's rows. A query's search ends as soon as
    its `k` rows are nearer than its distance in `enough`, so under that they need not be the nearest.
    """
    return neighbours_of(_find(index, queries, k, weights, owners, enough, without_each=False))


def nearest_also_without_each(index: Index, queries: Points, k: int) -> tuple[Neighbours, Neighbours]:
    """The `k` nearest rows; and for each column, the nearest when that column is left out. It all takes one pass."""
    best = _find(index, queries, k, None, None, None, without_each=True)
    return neighbours_of(best[:, :k]), neighbours_of(best[:, k + np.argsort(index.order)])


def reranked(points: Points, queries: Points, caps: Points, weights: Points, rows: Numbers) -> Neighbours:
    """Each query's own `rows` of `points`, which has shape (columns, rows), nearest first under another metric."""
    total = np.zeros(rows.shape, np.int64)
    _add_distances(points, queries, caps, weights, np.maximum(rows, 0), total)
    return neighbours_of(np.sort(np.where(rows < 0, NONE, total << 32 | rows), axis=1))


@tight
def _add_distances(
    points: Points, queries: Points, caps: Points, weights: Points, rows: Numbers, total: Candidates
) -> None:
    for c in range(len(points)):
        column, cap, weight = points[c], np.int64(caps[c]), np.int64(weights[c])
        for q in range(len(rows)):
            own = np.int64(queries[c, q])
            for place in range(rows.shape[1]):
                total[q, place] += min(abs(own - np.int64(column[np.uint32(rows[q, place])])), cap) * weight


def _find(
    index: Index,
    queries: Points,
    k: int,
    weights: Points | None,
    owners: tuple[Numbers, Numbers] | None,
    enough: Numbers | None,
    *,
    without_each: bool,
) -> Candidates:
    # Similar queries want the same leaves, so in turn they find them in the cache.
    turn = grouped(np.ascontiguousarray(queries[index.order]), index.caps, index.weights)[0]
    by_row = np.ascontiguousarray(queries[index.order].T[turn])
    scales = (
        np.tile(index.weights, (len(turn), 1))
        if weights is None
        else np.ascontiguousarray(weights[index.order].T[turn])
    )
    row_owners, query_owners = owners or (np.empty(0, np.int32), np.full(len(turn), -1, np.int32))
    query_owners, enough = (
        query_owners[turn],
        np.zeros(len(turn), np.int32) if enough is None else enough[turn].astype(np.int32),
    )
    categories = int((index.caps <= 1).sum())
    widest = max(1, int((index.caps * index.weights).max())) * without_each
    shape = (k, widest, categories, bool((scales[:, categories:] == 1).all()))
    best = np.full((len(by_row), k + len(queries) * without_each), NONE)

    def search(part: slice) -> None:
        tree = (index.leaves, index.rows, index.lows, index.highs, index.first, index.caps, row_owners)
        bounds = aligned(_BATCH, len(index.lows) * LANES)
        scratch = (bounds, aligned(len(queries) + 1, LANES), np.empty((2, _BATCH), np.int64))
        _search(*tree, by_row[part], scales[part], query_owners[part], enough[part], *shape, *scratch, best[part])

    in_slices(search, len(by_row))
    found = np.empty_like(best)
    found[turn] = best
    return found


@inlined
def _parts(lows: Points, highs: Points, block: int, query: Points, caps: Points, weights: Points, parts: Points) -> Any:
    """The distances to a block of ranges, keeping each column's share in `parts`."""
    total = splat(0)
    for c in range(len(query)):
        part = gap(lows, highs, (block * len(query) + c) * LANES, query[c], caps[c], weights[c])
        store(parts, c * LANES, part)
        total = plus(total, part)
    return total


@inlined
def _limit(best: Candidates, k: int, widest: int) -> Any:
    """No row whose whole distance is over this can be wanted. `widest` is what leaving out a column can save."""
    limit = best[k - 1] >> 32
    for c in range(k, len(best)):
        limit = max(limit, (best[c] >> 32) + widest)
    return min(limit, FAR - 1)


@inlined
def _keep_each(total: Any, rows: Numbers, parts: Points, best: Candidates) -> None:
    for c in range(len(best)):
        rest = minus(total, load(parts, c * LANES))
        close = at_most(rest, splat(best[c] >> 32))
        if close:
            store(parts, len(best) * LANES, rest)
        while close:
            lane = lowest_bit(close)
            close &= close - 1
            if rows[lane] >= 0:
                best[c] = min(best[c], np.int64(parts[-1, lane]) << 32 | rows[lane])


@tight
def _search(
    leaves: Points,
    rows: Numbers,
    lows: Points,
    highs: Points,
    first: Numbers,
    caps: Points,
    row_owners: Numbers,
    queries: Points,
    scales: Points,
    owners: Numbers,
    enough: Numbers,
    k: int,
    widest: int,
    categories: int,
    plain: bool,
    bounds: Points,
    parts: Points,
    state: Candidates,
    found: Candidates,
) -> None:
    """`bounds` holds the least distance from each query of the batch to each leaf, or `FAR` once it is visited."""
    limits, wanted = state[0], state[1]
    span = min(LANES, max(1, CACHED_COLUMNS // len(caps)))

    def visit(q: int, slot: int, leaf: int) -> int:
        """Returns whether the leaf had to be read."""
        bound, bounds[slot, leaf] = np.int64(bounds[slot, leaf]), FAR
        if bound > limits[slot] or (not widest and (bound << 32 | first[leaf]) > found[q, k - 1]):
            return 0
        offset = leaf * len(caps) * LANES
        total = unequal(leaves, offset, queries[q], scales[q], 0, categories)
        total = plus(total, apart(leaves, offset, queries[q], caps, scales[q], plain, categories, len(caps)))
        if at_most(total, splat(limits[slot])):
            if widest:
                _parts(leaves, leaves, leaf, queries[q], caps, scales[q], parts)
                _keep_each(total, rows[leaf], parts, found[q, k:])
            keep_nearest(total, rows[leaf], row_owners, owners[q], found[q, :k])
            limits[slot] = _limit(found[q], k, widest) * (found[q, k - 1] >> 32 >= enough[q])
        return 1

    for start in range(0, len(queries), _BATCH):
        slots = min(_BATCH, len(queries) - start)
        for group in range(len(lows)):
            for slot in range(slots):
                total = _parts(lows, highs, group, queries[start + slot], caps, scales[start + slot], parts)
                store(bounds, slot * bounds.shape[1] + group * LANES, total)
        for slot in range(slots):
            for unused in range(len(leaves), bounds.shape[1]):
                bounds[slot, unused] = FAR
            # Near leaves go first, in widening rings, so that the far ones meet a tight limit.
            limits[slot], reach, budget = FAR - 1, 0, _FIRST_LEAVES + len(lows) // 4
            while budget > 0:
                for group in range(len(lows)):
                    ring = at_most(load(bounds, slot * bounds.shape[1] + group * LANES), splat(reach))
                    while ring and budget > 0:
                        budget -= visit(start + slot, slot, group * LANES + lowest_bit(ring))
                        ring &= ring - 1
                if reach >= limits[slot]:
                    break
                reach = min(limits[slot], max(2 * reach, min(limits[slot] // 3, 256) + 1))
        for group in range(len(lows)):
            for slot in range(slots):
                q = start + slot
                wanted[slot] = at_most(load(bounds, slot * bounds.shape[1] + group * LANES), splat(limits[slot]))
                if widest and wanted[slot]:
                    total, promising = _parts(lows, highs, group, queries[q], caps, scales[q], parts), 0
                    promising |= at_most(total, splat(found[q, k - 1] >> 32))
                    for c in range(len(caps)):
                        promising |= at_most(minus(total, load(parts, c * LANES)), splat(found[q, k + c] >> 32))
                    wanted[slot] &= promising
            for stop in range(span, LANES + span, span):
                for slot in range(slots):
                    while wanted[slot] and lowest_bit(wanted[slot]) < stop:
                        visit(start + slot, slot, group * LANES + lowest_bit(wanted[slot]))
                        wanted[slot] &= wanted[slot] - 1
