"""Membership scores from whether, and how often, the release holds a person's values, pairs and triples of values."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from auditbox.experiment.attacks import Score
from auditbox.experiment.space import by_information, coarse, detailed
from auditbox.experiment.view import View
from auditbox.kernels.tally import Tally

PAIRS = 150
TRIPLES = 80
FIVES = 60
BINS = 12

_HOLDERS, _TIMES = 24, 48


def exact_values(view: View) -> Iterator[Score]:
    each = np.array([_evidence(view, view.tally_columns((c,), view.targets)) for c in view.every_column])
    yield from _totals("value", each.sum(axis=0), dict(enumerate(each)))
    for name, size, most in (("pair", 2, PAIRS), ("triple", 3, TRIPLES), ("five", 5, FIVES)):
        yield from _summed(view, name, _combinations(view, size, most), view)


def binned_values(view: View) -> Iterator[Score]:
    """Numbers in bins, for generators that blur or bin them."""
    real, release = np.empty(view.real.shape, np.int32), np.empty(view.release.shape, np.int32)
    for c in view.every_column:
        bins = coarse(view, c, BINS)
        real[c], release[c] = bins[view.real[c]], bins[view.release[c]]
    combinations = _combinations(view, min(5, len(view.columns)), FIVES)
    yield from _summed(view, "binned", combinations, replace(view, real=real, release=release))


def _combinations(view: View, size: int, most: int) -> list[tuple[int, ...]]:
    """All sets of `size` columns if there are few; else a sample in which every column takes its turn."""
    ordered = by_information(view)
    every = list(itertools.islice(itertools.combinations(ordered, size), most + 1))
    if len(every) <= most:
        return every
    random = view.random(f"combinations of {size}")
    chosen: dict[tuple[int, ...], None] = {}
    while len(chosen) < most:
        shuffled = random.permutation(ordered).tolist()
        chosen |= {tuple(sorted(shuffled[at : at + size])): None for at in range(0, len(ordered) - size + 1, size)}
    return list(chosen)


def _summed(view: View, name: str, combinations: list[tuple[int, ...]], counted: View) -> Iterator[Score]:
    """The evidence of all combinations, and of those that hold each column."""
    total = np.zeros((2, len(view.targets)), np.float32)
    sums = {c: total.copy() for c in detailed(view)}
    for columns in combinations:
        evidence = _evidence(view, counted.tally_columns(columns, view.targets))
        total += evidence
        for c in sums.keys() & columns:
            sums[c] += evidence
    if combinations:
        yield from _totals(name, total, sums)


def _totals(name: str, total: NDArray[np.float32], by_column: dict[int, NDArray[np.float32]]) -> Iterator[Score]:
    for place, kind in enumerate(("held", "count")):
        yield Score(f"{name}_{kind}", total[place])
        for c, evidence in by_column.items():
            yield Score(f"{name}_{kind}_by_column", evidence[place], (c,))


def _evidence(view: View, counted: Tally) -> NDArray[np.float32]:
    """Two approximate log-likelihood ratios for one more member among the holders of each target's combination.

    Both compare the target with others whose combination has as many real holders, so rarity alone scores nothing.
    """
    rows_each = max(1, view.released // (2 * len(view.owners)))
    cell = np.minimum(counted.people, _HOLDERS) * _TIMES + np.minimum(-(-counted.release // rows_each), _TIMES - 1)
    seen = np.bincount(cell, minlength=(_HOLDERS + 1) * _TIMES).reshape(-1, _TIMES)
    targets = seen.sum(axis=1, keepdims=True)
    shares = seen / np.maximum(targets, 1)
    times = np.arange(_TIMES)
    present = (targets - seen[:, :1] + 0.5) / (targets + 1)
    held = np.where(times > 0, np.log1p(0.25 * (1 - present) / present), np.log(0.75))
    mean = (shares * times).sum(axis=1, keepdims=True)
    variance = (shares * (times - mean) ** 2).sum(axis=1, keepdims=True) + 0.25
    often = np.clip((times - mean) / np.sqrt(variance), -3, 3) / np.sqrt(variance)
    tables = np.stack([held, often])
    tables -= (tables * shares).sum(axis=2, keepdims=True)
    tables[:, _HOLDERS] = 0
    return np.asarray(tables.reshape(2, -1).astype(np.float32).take(cell, axis=1))
