"""Ten bins for each column, cut on the training file, as Platzer and Reutterer (2021) cut them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from auditbox.data.model import MISSING, CodedColumn, Codes, Floats, Rows

BINS = 10
CELLS = BINS + 2
"""With one for missing values, and one for all other labels. A pair of them still fits a byte."""

_LEAST_ROWS = 5
"""A rarer label gets no bin of its own."""
_FINEST = 1_000
"""The most quantiles that are tried in search of ten different ones."""

Bins = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Binned:
    """Shape (columns, rows)."""

    train: Bins
    release: Bins
    people: Codes
    """Whose each training row is."""

    def beside(self, other: "Binned") -> "Binned":
        return replace(
            self, train=np.vstack([self.train, other.train]), release=np.vstack([self.release, other.release])
        )


def binned(columns: list[CodedColumn], people: Codes) -> Binned:
    train, release = [], []
    for each in columns:
        counts = np.bincount(each.train, minlength=each.column.size)
        bins = label_bins(counts) if each.column.values is None else number_bins(counts)
        train.append(bins.take(each.train))
        release.append(bins.take(each.release))
    return Binned(np.stack(train), np.stack(release), people)


def binned_numbers(train: Floats, release: Floats, people: Codes) -> Binned:
    values, codes = np.unique(np.r_[train, release], return_inverse=True)
    bins = number_bins(np.bincount(codes[: len(train)] + 1, minlength=len(values) + 1))[codes + 1]
    return Binned(bins[None, : len(train)], bins[None, len(train) :], people)


def label_bins(counts: Rows) -> Bins:
    """Each code's bin: one for each of the commonest labels."""
    bins = np.full(len(counts), CELLS - 1, np.uint8)
    commonest = np.argsort(-counts, kind="stable")[:BINS]
    commonest = commonest[counts[commonest] >= _LEAST_ROWS]
    bins[commonest] = np.arange(1, len(commonest) + 1)
    bins[MISSING] = 0
    return bins


def number_bins(counts: Rows) -> Bins:
    """Each code's bin: deciles, or finer quantiles where one value fills several. The end bins are open."""
    edges = np.flatnonzero(counts[1:]) + 1
    if len(edges) > BINS:
        below, points = np.cumsum(counts[1:]), BINS + 1
        while True:
            edges = below.searchsorted(np.linspace(0, below[-1] - 1, points).astype(int), "right")
            if np.count_nonzero(edges[1:] != edges[:-1]) >= BINS or points >= _FINEST:
                break
            points += 1 + points // 40
        edges = np.unique(edges)[:-1][: CELLS - 1] + 1
    bins = np.searchsorted(edges[1:], np.arange(len(counts)), "right").astype(np.uint8) + 1
    bins[MISSING] = 0
    return bins
