"""Rows as points on 16-bit scales, and the neighbour searches that attacks share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from auditbox.data.model import Codes, Floats, Rows
from auditbox.experiment.distributions import range_shares, ranks, standard_scores
from auditbox.experiment.view import Step, View, shared
from auditbox.kernels.index import Index, build_index
from auditbox.kernels.lanes import FAR, Points
from auditbox.kernels.neighbours import Neighbours, nearest, nearest_also_without_each, reranked
from auditbox.kernels.sweep import nearest_by_each
from auditbox.threads import in_threads

Scale = Literal["range", "blend", "spread", "exact"]
"""How numbers are compared: as shares of the real range (Gower); half by that and half by rank; in standard
deviations, up to one; or for equality."""

_WIDE = 24
"""From this many columns on, one pass over all rows is quicker than an index for each set of them."""
NEIGHBOURS = 8
CANDIDATES = 12
"""How many neighbours the attacks get, and how many the shared searches find."""


@dataclass(frozen=True, eq=False)
class Space:
    """Each column adds 0 to `full` to a distance. Two missing values are equal, and one missing is `full`."""

    full: int
    caps: Points
    weights: Points
    places: tuple[Points, ...]
    """For each column, the position of each code."""
    targets: Points
    """Shape (columns, targets), like `real` and `release`."""
    real: Points
    release: Points

    def index(self, points: Points, columns: tuple[int, ...]) -> Index:
        chosen = list(columns)
        return build_index(points if len(chosen) == len(points) else points[chosen], *self.metric(columns))

    def metric(self, columns: tuple[int, ...]) -> tuple[Points, Points]:
        return self.caps[list(columns)], self.weights[list(columns)]

    def search(self, columns: tuple[int, ...], k: int) -> Neighbours:
        """Each target's nearest release rows, knowing only `columns`."""
        columns = tuple(sorted(columns))
        return nearest(self.index(self.release, columns), self.targets[list(columns)], k)

    def search_each(self, sets: Sequence[tuple[int, ...]], k: int) -> list[Neighbours]:
        if len(set().union(*sets)) < _WIDE:
            return in_threads(lambda columns: self.search(columns, k), sets)
        return nearest_by_each(self.release, self.targets, self.caps, self.weights, sets, k)


def full_scale(columns: int) -> int:
    """The largest distance of one column at which the sum over all still fits."""
    return min(8191, (FAR - 1) // columns)


def on_scale(shares: Floats, full: int) -> Points:
    """Positions for numbers given as shares of their range, which may overshoot it; NaN is missing."""
    places = np.minimum(np.maximum(shares, -1), 2)
    places += 1
    np.rint(np.multiply(places, full, out=places), out=places)
    return np.asarray(np.fmin(places, 5 * full, out=places).astype(np.uint16))


@shared
def space(view: View, scale: Scale) -> Space:
    if inherited := _among_origins_targets(view):
        origin, places = inherited
        points = space(origin, scale)
        release = points.release if view.release is origin.release else _placed(points.places, view.release)
        return replace(points, targets=points.targets.take(places, axis=1), release=release)
    full = full_scale(len(view.columns))
    steps = min(full, 256) if scale == "spread" else full
    ordered = np.array([column.values is not None and scale != "exact" for column in view.columns])

    def places_of(c: int) -> Points:
        if not ordered[c]:
            return _labels(view, c)
        if scale == "spread":
            return np.nan_to_num((standard_scores(view, c) + 100) * steps, nan=202 * steps).astype(np.uint16)
        shares = range_shares(view, c)
        return on_scale(shares if scale == "range" else (shares + ranks(view, c)) / 2, full)

    each = tuple(map(places_of, view.every_column))
    real, caps = _placed(each, view.real), np.where(ordered, steps, 1).astype(np.uint16)
    weights = np.where(ordered, full // steps, full * 0.7 if scale == "spread" else full).astype(np.uint16)
    return Space(full, caps, weights, each, real.take(view.targets, axis=1), real, _placed(each, view.release))


def _placed(places: Sequence[Points], codes: Codes) -> Points:
    points = np.empty(codes.shape, np.uint16)
    for own, column, row in zip(places, codes, points, strict=True):
        own.take(column, out=row, mode="clip")
    return points


@shared
def _among_origins_targets(view: View) -> tuple[View, Rows] | None:
    """The view that this one was derived from, if that has all its targets; and their places there."""
    if view.origin is None:
        return None
    places = np.searchsorted(view.origin.targets, view.targets)
    return (view.origin, places) if (view.origin.targets.take(places, mode="clip") == view.targets).all() else None


@shared
def _labels(view: View, column: int) -> Points:
    return labels_of(view.real[column].take(view.targets), view.columns[column].size)


def labels_of(asked: Codes, size: int) -> Points:
    """A label for each code that is asked about, and 0 for all others: equality stays exact for any dictionary."""
    held = np.zeros(size, np.bool_)
    held[asked] = True
    return (np.cumsum(held) * held).astype(np.uint16)


def release_neighbours(view: View, scale: Scale) -> Neighbours:
    """Each target's nearest release rows. On a scale other than the blend, the nearest of the blend's candidates."""
    return _nearest_in(view, scale, True)


def real_neighbours(view: View, scale: Scale) -> Neighbours:
    """The same among the real rows of other people."""
    return _nearest_in(view, scale, False)


def neighbours_without_each(view: View) -> Neighbours:
    """Each target's nearest release row with each column left out in turn."""
    return _release_search(view)[1]


def candidates(view: View, *, released: bool) -> Codes:
    """All the rows that the search on the blend found for each target."""
    return (_release_search(view)[0] if released else _real_search(view)).rows


def nearest_others(view: View, queries: Points, k: int, enough: Codes | None = None) -> Neighbours:
    """The real rows nearest on the blend to a query for each target, leaving out that target's own."""
    return nearest(_real_index(view), queries, k, owners=(view.owners, view.owners[view.targets]), enough=enough)


def shared_searches(view: View) -> list[Step]:
    """The searches that several attacks use."""
    return [partial(_release_search, view), partial(_real_search, view)]


@shared
def _release_search(view: View) -> tuple[Neighbours, Neighbours]:
    if (inherited := _among_origins_targets(view)) and view.release is inherited[0].release:
        whole, without_each = _release_search(inherited[0])
        return whole.of(inherited[1]), without_each.of(inherited[1])
    points = space(view, "blend")
    return nearest_also_without_each(points.index(points.release, view.every_column), points.targets, CANDIDATES)


@shared
def _real_search(view: View) -> Neighbours:
    if inherited := _among_origins_targets(view):
        return _real_search(inherited[0]).of(inherited[1])
    points = space(view, "blend")
    if view.real_side is None or len(view.targets) < len(view.owners):
        return nearest_others(view, points.targets, CANDIDATES)

    def search(rows: Rows, k: int) -> Neighbours:
        return nearest(_real_index(view), points.real.take(rows, axis=1), k, owners=(view.owners, view.owners[rows]))

    by_name = np.argsort(view.names(view.every_column))
    return view.real_side.nearest_others(points.real[by_name], points.caps[by_name], view.owners, CANDIDATES, search)


@shared
def _real_index(view: View) -> Index:
    points = space(view, "blend")
    return points.index(points.real, view.every_column)


@shared
def _nearest_in(view: View, scale: Scale, released: bool) -> Neighbours:
    """A row that is near on one scale is near on all, so one search serves them. Both tables are treated alike."""
    if not released and (inherited := _among_origins_targets(view)):
        return _nearest_in(inherited[0], scale, released).of(inherited[1])
    found, points = _release_search(view)[0] if released else _real_search(view), space(view, scale)
    if scale != "blend":
        table = points.release if released else points.real
        found = reranked(table, points.targets, points.caps, points.weights, found.rows)
    return Neighbours(found.distances[:, :NEIGHBOURS], found.rows[:, :NEIGHBOURS])
