"""Families of like columns, found by their contents: twelve monthly bills, six readings, ten diagnosis codes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from auditbox.data.model import MISSING, Flags, Floats
from auditbox.experiment.distributions import frequencies, ranks
from auditbox.experiment.view import View, of_the_real_rows

SECOND = 1 / 86_400
"""In days, as dates are held."""
MANY_VALUES = 20
"""A number with fewer, in effect, is an answer on a scale or a count, and not a measurement."""
_RELATED = 0.2
"""A rank correlation that is many standard errors from 0 in `_SAMPLE` rows."""
_SAMPLE = 2000
_STEPS = 10.0 ** -np.arange(8)

Family = tuple[int, ...]


class Form(NamedTuple):
    """What the real values of a numeric column look like."""

    step: float
    """The unit of the last digit: for a date, a day or a second."""
    middle: float
    spread: float
    """From the lowest tenth to the highest."""
    positive: bool
    """Whether hardly any value is negative, so that logarithms make sense."""
    skewed: bool


@of_the_real_rows
def form(view: View, column: int) -> Form:
    """Of the values other than the commonest, if that is one such as 0 that most rows hold."""
    values, shares = view.columns[column].values, frequencies(view, column)[1:]
    assert values is not None
    if shares.sum() > shares.max(initial=0) > shares.sum() / 2 and len(shares) > MANY_VALUES:
        shares = np.where(shares < shares.max(), shares, 0)
    if not shares.any():
        return Form(1, 0, 1, False, False)
    under = np.cumsum(shares)
    some = values[1:][np.searchsorted(under, (np.arange(50) + 0.5) / 50 * under[-1])]
    low, middle, high = some[[4, 25, 45]].tolist()
    steps = np.array([1, SECOND]) if view.columns[column].dated else _STEPS
    units = some / steps[:, None]
    step = steps[np.argmax(np.r_[(np.abs(units - np.rint(units)) < 0.01)[:-1].mean(axis=1) > 0.9, True])]
    positive = bool(some[0] >= 0 and low > 0 and not view.columns[column].dated)
    return Form(float(step), middle, max(high - low, step), positive, positive and high - middle > 1.3 * (middle - low))


@of_the_real_rows
def variety(view: View, column: int) -> float:
    """How many values a column has, in effect: one over the chance that two filled rows agree. At most their number."""
    shares = frequencies(view, column)[1:]
    return float(shares.sum() ** 2 / max(shares @ shares, 1e-30))


def like_numbers(view: View) -> tuple[list[Family], list[Family]]:
    """The families that could be one quantity measured several times; and wider ones, of measurements that go together.

    Like columns are written to the same digit, and have much the same spread and middle. All dates are alike. Where
    some like columns are correlated, one that is correlated with none of them only happens to look like them.
    """
    numeric = [c for c in view.every_column if view.columns[c].values is not None]
    if len(numeric) < 2:
        return [], []
    step, middle, spread = np.array([form(view, c)[:3] for c in numeric]).T
    dated = np.array([view.columns[c].dated for c in numeric])
    wider = np.maximum(spread[:, None], spread)
    near = (wider < 2 * np.minimum(spread[:, None], spread)) & (np.abs(middle[:, None] - middle) < wider / 2)
    alike = (step[:, None] == step) & np.where(dated[:, None] | dated, dated[:, None] & dated, near)
    related = np.abs(_rank_correlations(view, numeric)) > _RELATED
    np.fill_diagonal(related, False)
    alone = ~(alike & related).any(axis=1) | dated
    alike &= related | (alone[:, None] & alone)
    measured = np.array([variety(view, c) >= MANY_VALUES for c in numeric]) & ~dated
    narrow = list(_connected(numeric, alike))
    wide = _connected(numeric, (alike | related) & measured[:, None] & measured)
    return narrow, [family for family in wide if family not in narrow]


def like_labels(view: View) -> list[Family]:
    """Columns of categories in each of which most filled rows hold a label that the other has too."""
    columns = [c for c in view.every_column if view.columns[c].labels]
    numbers: dict[str, int] = {}
    commonest = [np.argsort(-frequencies(view, c)[1:], kind="stable")[:256] + 1 for c in columns]
    places = [
        [numbers.setdefault(view.columns[c].labels[code], len(numbers)) for code in codes.tolist()]
        for c, codes in zip(columns, commonest, strict=True)
    ]
    shares = np.zeros((len(columns), len(numbers)), np.float32)
    for own, c, codes, place in zip(shares, columns, commonest, places, strict=True):
        own[place] = frequencies(view, c)[codes] / max(frequencies(view, c)[codes].sum(), 1e-9)
    shared = shares @ (shares > 0).T.astype(np.float32) > 0.5
    return list(_connected(columns, shared & shared.T))


def _rank_correlations(view: View, columns: Sequence[int]) -> Floats:
    centred = np.array([ranks(view, c)[view.real[c, :_SAMPLE]] - 0.5 for c in columns], np.float32)
    centred[view.real[list(columns), :_SAMPLE] == MISSING] = 0
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    return np.asarray(centred @ centred.T, np.float64)


def _connected(columns: Sequence[int], linked: Flags) -> Iterator[Family]:
    left = np.ones(len(columns), np.bool_)
    for start in np.flatnonzero(linked.any(axis=1)):
        before, new = left.copy(), (np.arange(len(columns)) == start) & left
        while new.any():
            left &= ~new
            new = linked[new].any(axis=0) & left
        if len(family := np.flatnonzero(before & ~left)) > 1:
            yield tuple(columns[place] for place in family.tolist())
