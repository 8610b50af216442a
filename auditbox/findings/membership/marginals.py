"""Membership scores from whether, and how often, the release holds a person's values, pairs and triples of values."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from auditbox.experiment.attacks import Score
from auditbox.experiment.distributions import by_information, detailed
from auditbox.experiment.view import View
from auditbox.kernels.evidence import evidence

PAIRS = 150
TRIPLES = 80
FIVES = 60


def exact_values(view: View) -> Iterator[Score]:
    each = np.array([_evidence(view, (c,)) for c in view.every_column])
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
        found = _evidence(view, columns)
        total += found
        for c in sums.keys() & columns:
            sums[c] += found
    if combinations:
        yield from _totals(name, total, sums)


def _totals(name: str, total: NDArray[np.float32], by_column: dict[int, NDArray[np.float32]]) -> Iterator[Score]:
    for place, kind in enumerate(("held", "count")):
        yield Score(f"{name}_{kind}", total[place])
        for c, own in by_column.items():
            yield Score(f"{name}_{kind}_by_column", own[place], (c,))


def _evidence(view: View, columns: tuple[int, ...]) -> NDArray[np.float32]:
    rows_each = max(1, view.released // (2 * len(view.owners)))
    return evidence(*view.tally_columns(columns, view.targets), rows_each)
