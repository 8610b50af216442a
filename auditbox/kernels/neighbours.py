"""Exact nearest neighbours in an `Index`. Distances are integers, and ties go to the lower row."""

import numpy as np

from auditbox.kernels.index import Index
from auditbox.kernels.lanes import LANES, Numbers, Points
from auditbox.kernels.leaves import NONE, Candidates, Neighbours, are_alike, neighbours_of
from auditbox.kernels.partition import by_row, grouped
from auditbox.kernels.runtime import long, tight
from auditbox.kernels.tally import numbered, row_keys
from auditbox.kernels.walk import Queries, walk
from auditbox.threads import in_slices

__all__ = ["Neighbours", "nearest", "nearest_also_without_each", "reranked"]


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
    every, found = np.arange(len(points)), np.empty(rows.shape, np.int64)
    _measure_again(by_row(points, every), by_row(queries, every), caps, weights, np.ascontiguousarray(rows), found)
    found.sort()
    return neighbours_of(found)


@long
@tight
def _measure_again(
    points: Points, queries: Points, caps: Points, weights: Points, rows: Numbers, found: Candidates
) -> None:
    """Each step is cut back to 16 bits, so that many columns go into one instruction."""
    for q in range(len(rows)):
        query = queries[q]
        for place in range(rows.shape[1]):
            row, total = rows[q, place], np.uint16(0)
            point = points[max(row, 0)]
            for c in range(len(query)):
                gap = np.uint16(max(query[c], point[c]) - min(query[c], point[c]))
                total = np.uint16(total + np.uint16(min(gap, caps[c]) * weights[c]))
            found[q, place] = NONE if row < 0 else np.int64(total) << 32 | row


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
    if weights is None and owners is None and enough is None:
        # In a few coarse columns most queries are repeats.
        _, distinct, numbers = numbered(row_keys(queries, range(len(queries))))
        if len(distinct) < 0.9 * len(numbers):
            some = np.empty(len(distinct), np.intp)
            some[numbers] = np.arange(len(numbers))
            found = _find(index, queries.take(some[1:], axis=1), k, None, None, None, without_each=without_each)
            return found.take(numbers - 1, axis=0)
    values, count = by_row(queries, index.order), queries.shape[1]
    scales = index.weights[None] if weights is None else by_row(weights, index.order)
    row_owners, query_owners = owners or (np.empty(0, np.int32), np.full(count, -1, np.int32))
    limits = np.zeros(count, np.int32) if enough is None else enough.astype(np.int32)
    asked = Queries(values, scales, query_owners, limits, weights is None and are_alike(index.caps, index.weights))
    found = np.full((count, k + len(queries) * without_each), NONE)
    # Similar queries want the same leaves, so in turn they find them in the cache.
    few = len(index.leaves) <= LANES
    turn = np.arange(count, dtype=np.int32) if few else grouped(values, index.caps, index.weights)[0]
    in_slices(lambda part: walk(index, row_owners, asked, turn[part], k, found), count)
    return found
