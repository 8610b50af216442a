"""Tables of counts of the training file against the release's, and against what other real people would give."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import erf

from auditbox.data.model import Floats, Rows
from auditbox.data.values.coding import scrambled
from auditbox.describe.usefulness.bins import CELLS, Binned, Bins
from auditbox.evidence.usefulness import Accuracy


@dataclass(frozen=True, eq=False)
class Scores:
    """One figure for each table of counts."""

    release: Floats
    """The accuracy, like the next two."""
    real_sample: Floats
    shuffled: Floats
    s_pmse: Floats
    real_sample_s_pmse: Floats
    dependence: Floats
    """The sum of squares of how far the real cells are from independence, less the part that is sampling noise."""
    dependence_kept: Floats
    """The sum of the products of those departures with the release's. In a real sample it equals `dependence`."""
    kept_variance: Floats

    @staticmethod
    def joined(parts: "list[Scores]") -> "Scores":
        return Scores(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Scores)))

    def accuracy(self) -> Accuracy:
        return Accuracy(release=self.release.mean(), real_sample=self.real_sample.mean())


def compare(bins: Binned, pairs: Rows | None = None) -> Scores:
    """Each column's table, or the table of each of the `pairs` of columns."""
    real, release = _counts(bins.train, pairs), _counts(bins.release, pairs)
    n, m = bins.train.shape[1], bins.release.shape[1]
    p, q = real / n, release / m
    clustering = _design_effect(bins, pairs, real)
    noise = clustering * (1 / n + 1 / m)
    # The root of a count is too low on average, and adding a quarter mends that. A normal error cannot be used for a
    # cell that a sample would mostly leave empty: there the mean error is twice the cell's share.
    share = np.where(real > 0, (real + 0.25) / n, 0)
    by_chance = np.minimum(np.sqrt(2 / np.pi * share * (1 - p) * noise), 2 * share)
    apart, spread = _independent(p), _independent(p, binomial=True)
    departure = p - apart
    # The release's own noise in each cell, and the training file's in the margins.
    shuffled = _mean_size(departure, clustering * (apart * (1 - apart) / m + (apart * (1 - apart) - spread) / n))
    return Scores(
        release=1 - _total(np.abs(p - q)) / 2,
        real_sample=1 - _total(by_chance) / 2,
        shuffled=1 - np.maximum(_total(np.minimum(shuffled, p + apart)), _total(by_chance)) / 2,
        s_pmse=_s_pmse(real, release),
        real_sample_s_pmse=clustering[:, 0, 0] * (1 + m / n),
        dependence=_total(departure**2 - clustering * spread / n),
        dependence_kept=_total(departure * (q - _independent(q))),
        kept_variance=_total(departure**2 * spread * noise),
    )


def _counts(bins: Bins, pairs: Rows | None) -> Floats:
    """Shape (tables, CELLS, CELLS), or (tables, CELLS, 1) for single columns."""
    if pairs is None:
        return np.array([np.bincount(column, minlength=CELLS) for column in bins], np.float64)[..., None]
    scaled, plain = list(bins * np.uint8(CELLS)), list(bins)
    counts = [np.bincount(scaled[first] + plain[second], minlength=CELLS**2) for first, second in pairs.tolist()]
    return np.array(counts, np.float64).reshape(-1, CELLS, CELLS)


def _total(cells: Floats) -> Floats:
    return np.asarray(cells.sum(axis=(1, 2)))


def _independent(shares: Floats, *, binomial: bool = False) -> Floats:
    """The product of the margins; or of their binomial variances, which is a departure's variance for one row."""
    rows, columns = shares.sum(axis=2, keepdims=True), shares.sum(axis=1, keepdims=True)
    return np.asarray(np.abs(rows * (1 - rows) * columns * (1 - columns)) if binomial else rows * columns)


def _mean_size(mean: Floats, variance: Floats) -> Floats:
    """The mean of the absolute value of a normal variable."""
    sizes, varies = np.abs(mean), variance > 1e-30  # most cells are of a bin that a column does not use
    own, scale = mean[varies], np.sqrt(2 * variance[varies])
    sizes[varies] = scale / np.sqrt(np.pi) * np.exp(-((own / scale) ** 2)) + own * erf(own / scale)
    return sizes


def _chi_square_per_cell(first: Floats, second: Floats) -> Floats:
    """Pearson's statistic of two samples over its degrees of freedom: about 1 for samples of one population."""
    n, m, both = first[0].sum(), second[0].sum(), first + second
    freedom = np.maximum(np.count_nonzero(both, axis=(1, 2)) - 1, 1)
    return np.asarray(_total((first * m - second * n) ** 2 / np.maximum(both, 1)) / (n * m * freedom))


def _s_pmse(real: Floats, release: Floats) -> Floats:
    """The pMSE of the saturated model of a table over its expectation for a correct generator, which holds the real
    counts fixed (Snoke and others, 2018; Raab, Nowok and Dibben, 2021)."""
    return np.asarray(_chi_square_per_cell(real, release) * (1 + release[0].sum() / real[0].sum()))


def _design_effect(bins: Binned, pairs: Rows | None, real: Floats) -> Floats:
    """How many times noisier each table is because one person's rows are alike, from two halves of the people."""
    half = scrambled(bins.people.astype(np.uint64)) % 2 == 0 if np.bincount(bins.people).max() > 1 else None
    if half is None or half.all() or not half.any():
        return np.ones((len(real), 1, 1))
    some = _counts(bins.train.compress(half, axis=1), pairs)
    return np.maximum(_chi_square_per_cell(some, real - some), 1)[:, None, None]
