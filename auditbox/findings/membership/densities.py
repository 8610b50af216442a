"""Membership scores for a leak that is spread thinly over many fitted parameters, so that no row is close to anyone.

Each is the log of a person's density under a model of the release, less that under the same model of all real rows
(the idea of DOMIAS). A generator that fitted much the same model has picked up its members' sampling noise.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from auditbox.data.model import MISSING, Codes, Floats, Rows
from auditbox.experiment import lean
from auditbox.experiment.attacks import Score
from auditbox.experiment.distributions import by_information, few_bins, frequencies, normal_scores
from auditbox.experiment.view import View, shared

HISTOGRAM_BINS = 20
"""The usual default of generators that fit histograms."""
NORMAL_COLUMNS = 256
NETWORK_COLUMNS = 64
"""How many columns, the most informative, each model takes. So many parameters show a leak if all of them would."""
_BINS = 10
_NEIGHBOURS = 3
"""A column's parents are taken from the columns that it depends on most. More only added noise."""
_SAMPLE = 4000
_RIDGE = 0.01
"""Keeps columns that are nearly functions of each other from deciding the score."""
_ROWS_AT_ONCE = 8192


@shared
def scores(view: View) -> list[Score]:
    found = {"histogram_ratio": _histograms(view), "normal_ratio": _normal(view), **dict(_networks(view))}
    found |= {f"lean_{name}": values[view.targets] for name, values in lean.row_scores(view).items()}
    return [Score(name, values) for name, values in found.items()]


def _histograms(view: View) -> Floats:
    """Independent columns: labels as they are, and numbers in equal bins."""
    total = np.zeros(len(view.targets))
    for c in view.every_column:
        bins = _histogram_bins(view, c)
        real = bins.take(view.real[c])
        counts = np.bincount(real, minlength=bins.max() + 1)
        released = np.bincount(bins.take(view.release[c]), view.repeats, len(counts)).astype(np.float64)
        total += _log_ratios(counts[None, None], released[None, None], 0.3)[0].take(real.take(view.targets))
    return total


def _histogram_bins(view: View, c: int) -> Rows:
    """Each code's. A generator's bins end at its members' extremes: the real values just beyond the release's."""
    values, own = view.columns[c].values, 1 + np.flatnonzero(frequencies(view, c)[1:])
    held = view.release[c][view.release[c] != MISSING]
    if values is None or len(own) <= HISTOGRAM_BINS or not len(held):
        return np.arange(view.columns[c].size)
    low, high = own.take([np.searchsorted(own, held.min(), "right") - 1, np.searchsorted(own, held.max())], mode="clip")
    bins = np.searchsorted(np.linspace(values[low], values[high], HISTOGRAM_BINS + 1)[1:-1], values, "right")
    bins[:low] = bins[high + 1 :] = HISTOGRAM_BINS
    bins[MISSING] = HISTOGRAM_BINS + 1
    return bins


def _normal(view: View) -> Floats:
    """A multivariate normal on normal scores: a Gaussian copula, and all that it keeps of means and spreads."""
    normal = {c: normal_scores(view, c).astype(np.float32) for c in by_information(view)[:NORMAL_COLUMNS]}

    def parts(codes: Codes) -> Iterator[Floats]:
        """With a row of ones, whose products are the means."""
        for start in range(0, codes.shape[1], _ROWS_AT_ONCE):
            some = codes[:, start : start + _ROWS_AT_ONCE]
            yield np.array([np.ones(some.shape[1], np.float32), *(own.take(some[c]) for c, own in normal.items())])

    def precision(codes: Codes) -> Floats:
        moments = np.sum([(some @ some.T).astype(np.float64) for some in parts(codes)], axis=0) / codes.shape[1]
        return np.asarray(np.linalg.inv(moments + np.diag([0, *[_RIDGE] * len(normal)])))

    gap = (precision(view.real) - precision(np.repeat(view.release, view.repeats, axis=1))).astype(np.float32) / 2
    return np.concatenate([((gap @ some) * some).sum(axis=0) for some in parts(view.real[:, view.targets])])


def _networks(view: View) -> Iterator[tuple[str, Floats]]:
    """Bayesian networks with one parent and with two. The generator's order of columns is unknown, so every column is
    scored given each choice of parents among its nearest neighbours in the release."""
    bins, size = (
        {c: few_bins(view, c, _BINS).astype(np.uint16) for c in by_information(view)[:NETWORK_COLUMNS]},
        _BINS + 1,
    )
    real, release = (np.array([own.take(codes[c]) for c, own in bins.items()]) for codes in (view.real, view.release))
    neighbours, repeats = _neighbours(release[:, :_SAMPLE], size), view.repeats.astype(np.float64)
    asked = real.take(view.targets, axis=1)
    for parents in (1, 2):
        total, cells = np.zeros(len(view.targets)), size ** (parents + 1)
        sets = [(*some, c) for c, near in enumerate(neighbours.tolist()) for some in combinations(near, parents)]
        if sets:
            held = np.array([np.bincount(_cells(real, each, size), minlength=cells) for each in sets])
            released = np.array([np.bincount(_cells(release, each, size), repeats, cells) for each in sets], np.float64)
            ratios = _log_ratios(held.reshape(len(sets), -1, size), released.reshape(len(sets), -1, size))
            for each, ratio in zip(sets, ratios, strict=True):
                total += ratio.take(_cells(asked, each, size))
        yield f"network_ratio_{parents}", total


def _neighbours(binned: np.ndarray, size: int) -> np.ndarray:
    """For each column, the others with which it has the largest chi-square."""
    columns, rows = binned.shape
    flags = (binned[:, None] == np.arange(size, dtype=np.uint16)[:, None]).reshape(-1, rows)
    held = np.flatnonzero(flags.any(axis=1))
    centred = flags[held].astype(np.float32)
    shares = centred.mean(axis=1, keepdims=True)
    centred = (centred - shares) / np.sqrt(shares)
    starts = np.searchsorted(held, np.arange(columns) * size)
    squares = np.add.reduceat(np.add.reduceat((centred @ centred.T) ** 2, starts, axis=0), starts, axis=1)
    np.fill_diagonal(squares, -1)
    return np.argsort(-squares, axis=1, kind="stable")[:, : min(_NEIGHBOURS, columns - 1)]


def _cells(binned: np.ndarray, columns: tuple[int, ...], size: int) -> np.ndarray:
    """Each row's cell. The last column, the child, varies fastest."""
    cells = binned[columns[0]]
    for c in columns[1:]:
        cells = cells * size + binned[c]
    return np.asarray(cells)


def _log_ratios(real: np.ndarray, released: Floats, smoothing: float = 1) -> Floats:
    """From counts of shape (tables, parents' cells, bins), for each table and cell: the log of its released rows over
    the number that the real rows lead one to expect, given the parents. Both get `smoothing` rows more.

    A table that the release misses by more than sampling explains was not fitted by the generator, and counts less.
    """
    tables, parents, bins = real.shape
    cells = np.flatnonzero(real > 0)  # nobody is in any other
    parent, table, held, rows = cells // bins, cells // (parents * bins), real.take(cells), released.take(cells)
    given = np.bincount(parent, held).take(parent)
    ratio = (released.reshape(-1, bins) @ np.ones(bins)).take(parent) / given
    expected = held * ratio
    counted = expected > 1
    squares = np.bincount(table, counted * (rows - expected) ** 2 / np.maximum(expected * (1 + ratio), 1))
    misfit = np.maximum(squares / np.maximum(np.bincount(table, counted * (1 - held / given)), 1), 1)
    logs = np.zeros((tables, parents * bins))
    logs.put(cells, np.log((rows + smoothing) / (expected + smoothing)) / misfit.take(table) ** 2)
    return logs
