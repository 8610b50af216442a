"""Rows as points on 16-bit scales, and the neighbour searches that attacks share."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from auditbox.data.model import MISSING, Codes, Floats
from auditbox.experiment.view import Step, View, shared
from auditbox.kernels.index import FAR, Index, Points, build_index
from auditbox.kernels.neighbours import Neighbours, nearest, nearest_without_each

Scale = Literal["range", "blend", "spread", "exact"]
"""How numbers are compared: as shares of the real range (Gower); half by that and half by rank; in standard
deviations, up to one; or for equality."""

DETAILED_COLUMNS = 32
"""How many columns, the most informative, get membership scores of their own beyond their values'."""

NEIGHBOURS = 8
"""How many neighbours the shared searches find."""


@dataclass(frozen=True, eq=False)
class Space:
    """Each column adds 0 to `full` to a distance. Two missing values are equal, and one missing is `full`."""

    full: int
    caps: Points
    weights: Points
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


def full_scale(columns: int) -> int:
    """The largest distance of one column at which the sum over all still fits."""
    return min(8191, (FAR - 1) // columns)


def on_scale(shares: Floats, full: int) -> Points:
    """Positions for numbers given as shares of their range, which may overshoot it; NaN is missing."""
    return np.where(np.isnan(shares), 5 * full, np.rint((np.clip(shares, -1, 2) + 1) * full)).astype(np.uint16)


@shared
def frequencies(view: View, column: int) -> Floats:
    """The share of real rows that hold each code."""
    return np.bincount(view.real[column], minlength=view.columns[column].size) / len(view.owners)


@shared
def surprisals(view: View, column: int) -> Floats:
    """-log of each code's real frequency: what matching it tells. A code that nobody holds counts as held once."""
    return -np.log(np.maximum(frequencies(view, column), 1 / len(view.owners)))


@shared
def by_information(view: View) -> tuple[int, ...]:
    """The columns, from the greatest entropy to the least."""
    return tuple(sorted(view.every_column, key=lambda c: -round(float(frequencies(view, c) @ surprisals(view, c)), 9)))


def detailed(view: View) -> tuple[int, ...]:
    return by_information(view)[:DETAILED_COLUMNS]


@shared
def ranks(view: View, column: int) -> Floats:
    """Each code's mid-rank, from 0 to 1, among the real values of a numeric column. NaN for missing."""
    shares = frequencies(view, column).copy()
    shares[MISSING] = 0
    middle: Floats = (np.cumsum(shares) - shares / 2) / (shares.sum() or 1)
    middle[MISSING] = np.nan
    return middle


def coarse(view: View, column: int, bins: int) -> Codes:
    """Each code's bin: equal shares of the real rows for numbers, and the code itself for categories."""
    if view.columns[column].values is None:
        return np.arange(view.columns[column].size, dtype=np.int32)
    return np.nan_to_num(np.minimum(ranks(view, column) * bins + 1, bins)).astype(np.int32)


def range_shares(view: View, column: int) -> Floats:
    """Each code's place between the least and the greatest real value of a numeric column. NaN for missing."""
    values = view.columns[column].values
    assert values is not None
    # Halved, so that the range of the largest floats does not overflow.
    halves = values / 2
    held = halves[1:][frequencies(view, column)[1:] > 0]
    low, high = (held[0], held[-1]) if len(held) else (0.0, 1.0)
    with np.errstate(over="ignore"):
        return np.clip((halves - low) / (high - low or 1), -1, 2)


@shared
def standard_scores(view: View, column: int) -> Floats:
    """Each code of a numeric column in real standard deviations from the real mean, up to 100. NaN for missing."""
    places, shares = range_shares(view, column), frequencies(view, column)[1:]
    shares = shares / (shares.sum() or 1)
    places -= shares @ places[1:]
    return np.clip(places / (np.sqrt(shares @ places[1:] ** 2) or 1), -100, 100)


@shared
def space(view: View, scale: Scale) -> Space:
    full = full_scale(len(view.columns))
    steps = min(full, 256) if scale == "spread" else full
    ordered = np.array([column.values is not None and scale != "exact" for column in view.columns])
    real, release = np.empty(view.real.shape, np.uint16), np.empty(view.release.shape, np.uint16)
    for c in view.every_column:
        if not ordered[c]:
            places = _labels(view, c)
        elif scale == "range":
            places = on_scale(range_shares(view, c), full)
        elif scale == "spread":
            places = np.nan_to_num((standard_scores(view, c) + 100) * steps, nan=FAR).astype(np.uint16)
        else:
            places = on_scale((range_shares(view, c) + ranks(view, c)) / 2, full)
        places.take(view.real[c], out=real[c], mode="clip")
        places.take(view.release[c], out=release[c], mode="clip")
    caps = np.where(ordered, steps, 1).astype(np.uint16)
    weights = np.where(ordered, full // steps, full * 0.7 if scale == "spread" else full).astype(np.uint16)
    return Space(full, caps, weights, real[:, view.targets], real, release)


def _labels(view: View, column: int) -> Points:
    """A label for each code that a target holds, and 0 for all others: equality stays exact for any dictionary."""
    held = np.zeros(view.columns[column].size, np.bool_)
    held[view.real[column, view.targets]] = True
    return (np.cumsum(held) * held).astype(np.uint16)


@shared
def release_neighbours(view: View, scale: Scale) -> Neighbours:
    """Each target's nearest release rows."""
    return space(view, scale).search(view.every_column, NEIGHBOURS)


@shared
def real_neighbours(view: View, scale: Scale) -> Neighbours:
    """Each target's nearest real rows of other people."""
    return nearest_others(view, scale, space(view, scale).targets, NEIGHBOURS)


def nearest_others(view: View, scale: Scale, queries: Points, k: int, weights: Points | None = None) -> Neighbours:
    """The real rows nearest to a query for each target, leaving out that target's own."""
    owners = (view.owners, view.owners[view.targets])
    return nearest(_real_index(view, scale), queries, k, weights=weights, owners=owners)


@shared
def _real_index(view: View, scale: Scale) -> Index:
    points = space(view, scale)
    return points.index(points.real, view.every_column)


@shared
def neighbours_without_each(view: View) -> Neighbours:
    """Each target's nearest release row with each column left out in turn."""
    points = space(view, "blend")
    return nearest_without_each(points.index(points.release, view.every_column), points.targets)


def shared_searches(view: View) -> list[Step]:
    """The searches that several attacks use."""
    searches = (release_neighbours, real_neighbours)
    return [
        *(partial(search, view, scale) for search in searches for scale in ("range", "blend", "spread")),
        partial(neighbours_without_each, view),
    ]
