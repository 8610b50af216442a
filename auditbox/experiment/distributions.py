"""How each column's values are distributed among the real rows."""

import numpy as np
from scipy.special import ndtri

from auditbox.data.model import MISSING, Codes, Floats
from auditbox.experiment.view import View, of_the_real_rows

DETAILED_COLUMNS = 32
"""How many columns, the most informative, get membership scores of their own beyond their values'."""


@of_the_real_rows
def frequencies(view: View, column: int) -> Floats:
    """The share of real rows that hold each code."""
    return np.bincount(view.real[column], minlength=view.columns[column].size) / len(view.owners)


def is_constant(view: View, column: int) -> bool:
    return bool(frequencies(view, column)[view.real[column, 0]] == 1)


@of_the_real_rows
def surprisals(view: View, column: int) -> Floats:
    """-log of each code's real frequency: what matching it tells. A code that nobody holds counts as held once."""
    return -np.log(np.maximum(frequencies(view, column), 1 / len(view.owners)))


@of_the_real_rows
def by_information(view: View) -> tuple[int, ...]:
    """The columns, from the greatest entropy to the least."""
    return tuple(sorted(view.every_column, key=lambda c: -round(float(frequencies(view, c) @ surprisals(view, c)), 9)))


def detailed(view: View) -> tuple[int, ...]:
    return by_information(view)[:DETAILED_COLUMNS]


@of_the_real_rows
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
    return np.asarray(np.fmax(np.minimum(ranks(view, column) * bins + 1, bins), 0), np.int32)


def few_bins(view: View, column: int, bins: int) -> Codes:
    """Each code's bin, from 0 to `bins`. The rarer labels share the last."""
    if view.columns[column].values is not None:
        return coarse(view, column, bins)
    place = np.argsort(np.argsort(-frequencies(view, column), kind="stable"))
    return np.minimum(place, bins).astype(np.int32)


@of_the_real_rows
def normal_scores(view: View, column: int) -> Floats:
    """Each code's real rank as a normal deviate, and 0 for missing. Labels rank in their sorted order."""
    return np.asarray(np.nan_to_num(ndtri(np.clip(ranks(view, column), 0.001, 0.999))))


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


@of_the_real_rows
def standard_scores(view: View, column: int) -> Floats:
    """Each code of a numeric column in real standard deviations from the real mean, up to 100. NaN for missing."""
    places, shares = range_shares(view, column), frequencies(view, column)[1:]
    shares = shares / (shares.sum() or 1)
    places -= shares @ places[1:]
    return np.clip(places / (np.sqrt(shares @ places[1:] ** 2) or 1), -100, 100)
