"""Membership scores from whether, and how often, the release holds a person's values, pairs and triples of values."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from auditbox.experiment.attacks import Score
from auditbox.experiment.space import by_information, detailed
from auditbox.experiment.view import View
from auditbox.kernels.tally import Tally

PAIRS = 150
TRIPLES = 80
FIVES = 60

_HOLDERS, _TIMES = 24, 48


def exact_values(view: View) -> Iterator[Score]:
    each = np.array([_evidence(view, view.tally_columns((c,), view.targets)) for c in view.every_column])
    yield from _totals("value", each.sum(axis=0), dict(enumerate(each)))
    for name, size, most in (("pair", 2, PAIRS), ("triple", 3, TRIPLES), ("five", 5, FIVES)):
        yield from _summed(view, name, _combinations(view, size, most))


def _combinations(view: View, size: int, most: int) -> list[tuple[int, ...]]:
    """Sets of the most informative columns, which are the likeliest to be one person's alone.

    Their sum gathers a leak that is spread thinly over the whole row. One in a few columns is for the search to find.
    """
    ordered = by_information(view)
    enough = next((n for n in range(size, len(ordered)) if math.comb(n, size) >= 4 * most), len(ordered))
    places = sorted(itertools.combinations(range(enough), size), key=sum)
    return [tuple(ordered[place] for place in some) for some in places[:: max(1, len(places) // most)][:most]]


def _summed(view: View, name: str, combinations: list[tuple[int, ...]]) -> Iterator[Score]:
    """The evidence of all combinations, and of those that hold each column."""
    total = np.zeros((2, len(view.targets)), np.float32)
    sums = {c: total.copy() for c in detailed(view)}
    for columns in combinations:
        evidence = _evidence(view, view.tally_columns(columns, view.targets))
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
    The first supposes that a member's combination is released one time in four, on top of the share `present` that is
    there anyway. The second supposes that a member adds to its count: the count's residual over its variance.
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
