"""A column as the steps see it: one float for each row."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from auditbox.data.cells import DAY_MILLISECONDS
from auditbox.data.model import Flags, Floats, Rows
from auditbox.repairing.steps.recipes import LEAST_PEOPLE

Features = NDArray[np.float32]
"""What regressions take of variables: a row for each feature."""

FEW_VALUES = 20
"""Numbers with no more values than this may be codes, between which there is nothing."""
CLASSES = 32
"""The most that `Variable.classes` gives, with 0 for missing values."""
LEAST_ROWS = 30
"""Fewer rows than this show no relation between columns."""

_QUANTILES = 16
_SCORES = 64
_HEAP = 0.15
"""A value that so large a share of the rows hold, such as a count of 0, is a kind of its own, apart from the scale."""
_SKEWED = 0.97
"""A number that goes less closely than this with its normal score is a feature too."""
_UNEVEN = 5
"""A chi-square of so many times its degrees of freedom shows that times keep to some weekdays or hours."""
_CLASS_ROWS = 60
"""A sparse column gets fewer classes, with about so many rows each. Smaller ones show only noise."""


@dataclass(frozen=True)
class Precision:
    """Every value is `offset` and a multiple of `step`, in units of 1 / `scale`. A step of 0 means any float."""

    scale: int = 1
    step: int = 0
    offset: int = 0
    monthly: bool = False
    """Every value is the first day of a month."""

    @staticmethod
    def of(values: Floats, *, dated: bool = False) -> "Precision":
        if dated and len(values) > 1 and np.array_equal(_month_of(values), values):
            return Precision(step=28, monthly=True)
        # A duration is a plain number of days, and so can be in seconds too.
        for scale in (1, 86_400, DAY_MILLISECONDS) if dated else (*(10**power for power in range(10)), 86_400):
            scaled = values * scale
            whole = np.rint(scaled)
            # Single precision leaves an error in the eighth digit.
            slack = (
                0.01 / (DAY_MILLISECONDS / scale)
                if dated
                else np.minimum(np.abs(scaled) * 2e-7 + 1e-9 * np.abs(scaled).max(initial=0), 0.01)
            )
            if len(values) and np.abs(whole).max() < 2**53 and (np.abs(scaled - whole) <= slack).all():
                step = int(np.gcd.reduce((whole - whole[0]).astype(np.int64))) or 1
                return Precision(scale, step, int(whole[0]) % step)
        return Precision()

    @property
    def unit(self) -> float:
        return self.step / self.scale

    def rounded(self, values: Floats) -> Floats:
        if self.monthly:
            return _month_of(values + 15)
        if not self.step:
            return values
        steps = np.rint((values * self.scale - self.offset) / self.step)
        return np.asarray((steps * self.step + self.offset) / self.scale)


def _month_of(days: Floats) -> Floats:
    """The first day of each day's month."""
    months = np.floor(np.nan_to_num(days)).astype("datetime64[D]").astype("datetime64[M]")
    return np.where(np.isnan(days), np.nan, months.astype("datetime64[D]").astype(np.float64))


@dataclass(frozen=True, eq=False)
class Variable:
    values: Floats
    """Numbers, days since 1970, or labels numbered in their sorted order. NaN is missing."""
    numeric: bool = False
    dated: bool = False
    given: bool = False
    """It is known when a row is drawn, and is not drawn itself."""
    people: Rows | None = None
    """Whose each row is, where a person can have several."""
    public: bool = False
    """Anyone may know that each of its values exists, so none is rare."""
    summary: bool = False
    """It sums up other rows, to help draw this one. It obeys no relation."""
    name: str = ""
    """Its column's."""

    ON_THE_SCALE: ClassVar[int] = CLASSES

    @property
    def is_on_a_scale(self) -> bool:
        """It has many values; or several, none of which is common, as in a column that is nearly all blank."""
        distinct = len(self.tally[0])
        return self.numeric and (distinct > FEW_VALUES or (distinct >= LEAST_PEOPLE > self.holders.max(initial=0)))

    @cached_property
    def tally(self) -> tuple[Floats, Rows]:
        """The distinct values, and how many rows hold each."""
        return np.unique(self.values[~np.isnan(self.values)], return_counts=True)

    @cached_property
    def places(self) -> Rows:
        """Each row's among the distinct values. A missing one comes last."""
        return np.unique(self.values, return_inverse=True)[1]

    @cached_property
    def holders(self) -> Rows:
        """How many people hold each of the distinct values."""
        distinct, counts = self.tally
        if self.people is None or not len(distinct) or np.bincount(self.people).max() == 1:
            return counts
        pairs = np.unique(self.places * (self.people.max() + 1) + self.people)
        return np.bincount(pairs // (self.people.max() + 1))[: len(distinct)]

    @cached_property
    def precision(self) -> Precision:
        return Precision.of(self.tally[0], dated=self.dated)

    @cached_property
    def _edges(self) -> Floats:
        """Where each class starts. A value that fills a class has it to itself."""
        distinct, counts = self.tally
        if len(distinct) < CLASSES:
            return distinct
        own = np.sort(np.argsort(-counts, kind="stable")[: CLASSES - 2 - _QUANTILES])
        own = own[counts[own] * 4 * _QUANTILES > counts.sum()] if self.numeric else own
        rest = np.where(np.isin(np.arange(len(counts)), own), 0, counts)
        below, quantiles = np.cumsum(rest) - rest, np.clip(rest.sum() // _CLASS_ROWS, 4, _QUANTILES)
        starts = np.searchsorted(below, np.arange(quantiles) * rest.sum() / quantiles)
        starts = np.unique(np.r_[starts, own, own + 1])
        starts = starts[starts < len(distinct)]
        widest = np.argsort(-np.add.reduceat(counts, starts), kind="stable")[: CLASSES - 1]
        return np.asarray(distinct[starts[np.sort(widest)]])

    def classes(self, values: Floats) -> Rows:
        """Runs of neighbouring values: few enough for a table to count."""
        # With so few edges, comparing with each is quicker than a search. A missing value reaches none.
        reached = values >= np.append(-np.inf, self._edges[1:])[:, None]
        return np.asarray(reached.view(np.uint8).sum(axis=0, dtype=np.uint8), np.intp)

    def kinds(self, values: Floats) -> Rows:
        """Like `classes`, but all of a scale is one, apart from its heaps."""
        if not self.is_on_a_scale:
            return self.classes(values)
        heaps = self.tally[0][self.tally[1] >= _HEAP * self.tally[1].sum()]
        kinds = np.where(np.isnan(values), 0, self.ON_THE_SCALE)
        for kind, heap in enumerate(heaps, 1):
            kinds[values == heap] = kind
        return kinds

    def scores(self, values: Floats) -> Floats:
        """The value of a standard normal variable at the same rank; 0 for a missing one."""
        return np.nan_to_num(np.interp(values, *self._score_table)) * ~np.isnan(values)

    def features(self, values: Floats) -> Features:
        """Its `main_features`, and then what lets a regression follow a number's effect where that is curved."""
        kinds = self.kinds(values)
        features = [kinds == each for each in self._common_kinds]
        if self.numeric and len(self.tally[0]) > 2:
            features.insert(0, scores := self.scores(values))
            if self.is_on_a_scale and not self.summary:
                features += [(scores**2 - 1) * (kinds > 0) / 2, *([self._plain(values)] if self._is_skewed else [])]
        return np.array(features, np.float32).reshape(len(features), len(values))

    @property
    def main_features(self) -> int:
        """How many features come first: a number's normal score, and whether the value is of each common kind."""
        return len(self._common_kinds) + (self.numeric and len(self.tally[0]) > 2)

    def in_rhythm(self, days: Floats) -> Floats:
        """Evenly spread times, moved within their week so that each weekday and hour has the release's share."""
        if self._rhythm is None:
            return days
        half, edges = min(self.precision.unit, 1) / 2, np.r_[0, np.cumsum(self._rhythm)]
        weeks, part = np.divmod(days + half, 7)
        return np.asarray(7 * (weeks + np.interp(part / 7 * edges[-1], edges, np.linspace(0, 1, len(edges)))) - half)

    def is_out_of_range(self, values: Floats) -> Flags:
        """Beyond the release's values, between those of a few, in a gap of a scale, or at a time that never occurs."""
        held = self.tally[0]
        if not self.is_on_a_scale:
            return ~np.isnan(values) & ~np.isin(values.round(9), held.round(9))
        above = np.searchsorted(held, values).clip(0, len(held) - 1)
        outside = (values < held[0]) | (values > held[-1]) | (self.after_a_gap[above] & (values < held[above]))
        if self._rhythm is not None:
            slot = np.nan_to_num(values % 7 * len(self._rhythm) / 7 + 1e-7).astype(np.intp) % len(self._rhythm)
            outside |= ~np.isnan(values) & (self._rhythm[slot] == 0)
        return np.asarray(outside)

    @cached_property
    def after_a_gap(self) -> Flags:
        """For each distinct value, whether the space below it is thrice as wide as the ten values on either side."""
        held = self.tally[0]
        place = np.arange(1, len(held))
        sides = held[np.minimum(place + 10, len(held) - 1)] - held[1:], held[:-1] - held[np.maximum(place - 11, 0)]
        return np.append(False, (np.diff(held) > 3 * np.maximum(*sides)) & (place > 5) & (place < len(held) - 5))

    @cached_property
    def _rhythm(self) -> Floats | None:
        """The share of each day, or hour, of the week; None if they are alike, or the times span too few weeks."""
        held, counts = self.tally
        if not (self.dated and self.is_on_a_scale) or self.precision.unit > 1:
            return None

        def shares(slots: Floats, count: int, days: int) -> Floats:
            seen = np.bincount((slots + 1e-7).astype(np.intp) % count, counts, count)
            uneven = np.ptp(held) > 10 * days and ((seen - seen.mean()) ** 2).mean() > _UNEVEN * seen.mean()
            return seen / seen.mean() if uneven else np.ones(count)

        week = shares(held % 7, 7, days=7)
        if self.precision.unit < 1:
            week = np.outer(week, shares(held % 1 * 24, 24, days=1)).ravel()
        return week if np.ptp(week) else None

    @cached_property
    def _common_kinds(self) -> Rows:
        """All but the commonest, which is the baseline, and those with too few people to show an effect."""
        kinds = Variable(self.kinds(self.values).astype(float), people=self.people)
        held, counts = kinds.tally
        return np.asarray(held[(kinds.holders >= LEAST_ROWS / 2) & (held != held[counts.argmax()])], np.intp)

    @cached_property
    def _score_table(self) -> tuple[Floats, Floats]:
        held, counts = self.tally
        scores = ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
        some = np.unique(np.searchsorted(scores[:-1], np.linspace(-3, 3, _SCORES)))
        return held[some], scores[some]

    def _plain(self, values: Floats) -> Floats:
        """The number itself, without its outliers, on about the scale of a normal score."""
        held = self._score_table[0]
        return np.asarray(np.nan_to_num((np.clip(values, held[0], held[-1]) - held.mean()) / held.std()))

    @cached_property
    def _is_skewed(self) -> bool:
        values = self.values[~np.isnan(self.values)]
        return len(self._score_table[0]) > 2 and np.corrcoef(self._plain(values), self.scores(values))[0, 1] < _SKEWED


def spaced(count: int, most: int) -> Rows:
    """Up to `most` of `count` rows, from first to last."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)
