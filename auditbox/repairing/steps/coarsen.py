"""Forgetting rare values. One that few of the release's people hold may be a real person's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditbox.data.model import Flags, Floats, Rows
from auditbox.kernels.tally import row_keys
from auditbox.repairing.steps.variables import Variable

GRID_STEPS = 50

_STEP = 3
"""Between the fewest steps and the most, each has so many times the rows of a common value."""
_RATES = np.linspace(-20, 20, 200)
_GULF = 0.1
"""No step of a grid reaches across common values that hold this share of the rows."""


@dataclass(frozen=True, eq=False)
class Coarse:
    """A variable with its rare values forgotten. Each row keeps a common value, or only the step that it lies in."""

    values: Floats
    step: Rows
    """-1 for a row that keeps its value."""
    low: Floats
    high: Floats
    rate: Floats
    """Within a step the density falls by exp(-rate), which keeps the step's mean and nothing else of it."""
    variable: Variable
    labels: Floats | None = None
    """For labels, the one step lies along this list."""

    @property
    def changes(self) -> bool:
        return bool((self.step >= 0).any()) or not np.array_equal(self.values, self.variable.values, equal_nan=True)

    @property
    def parameters(self) -> int:
        """How many figures of the release it keeps, beyond the share of each of the variable's kinds."""
        own = self.values[self.step < 0]
        return 2 * len(self.low) + len(np.unique(own)) - len(np.unique(self.variable.kinds(own)))

    def places(self, rows: Rows) -> tuple[Rows, Rows]:
        """For rows in the order of their values: how many of them come before each in its step, and how many it has."""
        steps = self.step[rows] + 1
        sizes, within = np.bincount(steps), np.empty(len(rows), np.intp)
        within[np.argsort(steps, kind="stable")] = np.arange(len(rows))
        return within - (np.cumsum(sizes) - sizes)[steps], sizes[steps]

    def draw(self, donors: Rows, within: Floats, random: np.random.Generator) -> Floats:
        """Each donor's value; or a new one, with that share of the donor's step below it."""
        values, fresh = self.values[donors], np.flatnonzero(self.step[donors] >= 0)
        if self.labels is not None:
            values[fresh] = random.choice(self.labels, len(fresh))
            return values
        step, precision = self.step[donors[fresh]], self.variable.precision
        low, high, half = self.low[step], self.high[step], 0.499 * precision.unit
        rate = self.rate[step]
        drawn = low - half + (high - low + 2 * half) * np.log1p(within[fresh] * np.expm1(-rate)) / -rate
        values[fresh] = precision.rounded(self.variable.in_rhythm(drawn))
        return values


def on_a_grid(variable: Variable, least: int, common: int, fewest: int) -> Coarse:
    """Values that under `common` people hold fall into steps of at least `least` rows each.

    The ends are drawn in, so that no step starts or stops at one outlier's value.
    """
    distinct, counts = variable.tally
    rare, below = variable.holders < common, np.cumsum(counts)
    ends = np.searchsorted(below, [min(least // 2, below[-1] // 4), below[-1] - min(least // 2, below[-1] // 4)])
    passed = np.cumsum(counts * ~rare)[rare]
    gaps = np.cumsum(variable.after_a_gap)[rare]
    runs = np.cumsum((np.diff(passed, prepend=0) > _GULF * below[-1]) | (np.diff(gaps, prepend=0) > 0))
    rows = int(counts[rare].sum())
    size = max(least, rows // GRID_STEPS, min(_STEP * common, rows // fewest))
    steps = np.full(len(distinct), -1)
    for run in np.unique(runs):
        places = np.flatnonzero(rare)[runs == run]
        if counts[places].sum() >= least:
            steps[places] = steps.max() + 1 + _cut(counts[places], size)
    inside, count = steps >= 0, steps.max(initial=-1) + 1
    clipped = np.clip(distinct, *distinct[ends])
    kept = np.where(inside, clipped, clipped[_nearest(distinct, ~rare | inside)])
    kept[~rare] = distinct[~rare]
    step, values, weights = steps[inside], kept[inside], counts[inside]
    low, high = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(low, step, values)
    np.maximum.at(high, step, values)
    mean = np.bincount(step, values * weights, count) / np.bincount(step, weights, count)
    unit = variable.precision.unit
    share = np.divide(mean - low + unit / 2, high - low + unit, out=np.full(count, 0.5), where=high > low)
    steps = np.where(rare, steps[_nearest(distinct, ~rare | inside)], -1)
    return Coarse(
        _each_row(variable, kept, np.nan),
        _each_row(variable, steps, -1),
        low,
        high,
        np.interp(-share, 1 / np.expm1(_RATES) - 1 / _RATES, _RATES) + 1e-6,
        variable,
    )


def pooled(variable: Variable, least: int, fixed: Sequence[Floats]) -> Coarse:
    """Without the values that under `least` people hold. A rare number becomes the nearest common one. The rows of
    rare labels are shared among the others in proportion, within the same `fixed` values where that can be: so a
    village's people go to the towns of its region. A rare way of writing a blank becomes the usual one."""
    distinct, none = variable.tally[0], np.empty(0)
    common, step = variable.holders >= least, np.full(len(variable.values), -1)
    if variable.numeric:
        # With no common value, a column is blanked. A number of rows is no column, and cannot be.
        kept = distinct[_nearest(distinct, common)] if common.any() or not variable.name else distinct * np.nan
        return Coarse(_each_row(variable, kept, np.nan), step, none, none, none, variable)
    values, rare = variable.values.copy(), _each_row(variable, ~common, False)
    if variable.public and not fixed:
        return Coarse(values, step + rare, np.zeros(1), none, none, variable, distinct[~common])
    rare &= not variable.public
    donors, values[rare & (values < 0)] = ~rare & (values >= 0), np.nan
    rare &= values >= 0
    codes = np.array([np.unique(each, return_inverse=True)[1] for each in fixed], np.int32).reshape(-1, len(values))
    for depth in reversed(range(len(fixed) + 1)):
        if not rare.any():
            break
        groups = row_keys(codes, range(depth))
        for group in np.intersect1d(groups[rare], groups[donors]):
            own, held = np.flatnonzero(rare & (groups == group)), np.sort(values[donors & (groups == group)])
            shares = (np.random.default_rng(0).permutation(len(own)) + 0.5) / len(own)
            values[own], rare[own] = held[(shares * len(held)).astype(np.intp)], False
    values[rare] = np.nan
    return Coarse(values, step, none, none, none, variable)


def _each_row(variable: Variable, of_distinct: NDArray[Any], missing: float) -> NDArray[Any]:
    return np.asarray(np.r_[of_distinct, missing][variable.places])


def _cut(counts: Rows, size: int) -> Rows:
    """Runs of about equal weight, and at least `size` where there is that much, numbered from 0."""
    runs = (np.cumsum(counts) - counts) * max(1, counts.sum() // size) // max(1, counts.sum())
    return np.unique(runs, return_inverse=True)[1]


def _nearest(places: Floats, stays: Flags) -> Rows:
    """For each place the nearest that stays, or itself if none does."""
    kept = np.flatnonzero(stays)
    if not len(kept):
        return np.arange(len(places))
    return np.asarray(kept[np.searchsorted(places[kept][:-1] / 2 + places[kept][1:] / 2, places)])
