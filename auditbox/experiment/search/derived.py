"""Derived views: what an ordinary mask leaves unchanged in a family of columns, for real people and released rows."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np

from auditbox.data.model import Floats
from auditbox.experiment.distributions import by_information, ranks
from auditbox.experiment.search.families import MANY_VALUES, Family, form, like_labels, like_numbers, variety
from auditbox.experiment.search.groups import Group, searched_rows
from auditbox.experiment.view import View

MOST_FEATURES = 32
"""Of one view. So many name a person even through much noise."""
SINGLE_COLUMNS = 6
"""How many columns, those with most values, are views on their own in every group. The others are in their tails."""
FINE_VALUES = 300
"""A column with fewer, in effect, cannot name anyone on its own, even in a small group."""
_SERIES, _LONG = 5, 8
"""From so many columns a family has a shape to compare; and from so many it is long."""
_STRETCH = 12
"""So many columns name a person through a little noise, and leave room for other views."""
_NAMING_DIGITS = 8
"""Chance seldom repeats so many digits among a few thousand people."""
_MAGNIFIED = 200 * math.pi
"""How much finer a vernier is. It is irrational, so that round values do not all fall on one mark."""
_OF_RARE_MASKS = ("levelled", "lagged", "running_totals")
"""These views come last, so that a cap on the work leaves them out before any other."""
_SAMPLE = 1000
_YEAR = 365

Change = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Derived:
    kind: str
    """A code, for which `words` has a phrase under "derived."."""
    columns: tuple[int, ...]
    make: Callable[[], Floats]
    """Gives shape (features, rows): a row for each attacked person and then the release's. NaN is missing."""
    features: int
    labels: int = 0
    """How many of the features, the first, are equal or not and have no order."""
    within: Callable[[Group], bool] = lambda group: True
    """The groups in which it is searched, everyone being one of them."""
    levelled: bool = False
    """Whether a group's people, and its released rows, are each measured against their own mean and spread."""


def derived_views(view: View) -> list[Derived]:
    """Families with most to tell come first."""
    narrow, wide = like_numbers(view)
    found = [(family, _of_like_numbers(view, _as_a_series(view, family))) for family in narrow]
    found += [(family, _of_measurements(view, family)) for family in wide]
    found += [(family, _of_like_labels(view, family)) for family in like_labels(view)]
    found.sort(key=lambda each: -_information(view, each[0]))
    told = [each for family, views in found if _information(view, family) > math.log(FINE_VALUES) for each in views]
    told.sort(key=lambda each: each.kind in _OF_RARE_MASKS)
    return [whole_row(view), *_of_all_measurements(view, [*narrow, *wide]), *_of_single_columns(view), *told]


def one_number(kind: str, columns: Family, make: Callable[[], Floats]) -> Derived:
    """A view of one number that a mask keeps all but exactly. A second feature tells apart values that are too close
    for the first, as a vernier does."""

    def magnified() -> Floats:
        values = make()
        known = np.sort(values[:_SAMPLE][~np.isnan(values[:_SAMPLE])])
        spread = known[9 * len(known) // 10] - known[len(known) // 10] if len(known) else 0
        return np.array([values, _remainder(values, (spread or 1) / _MAGNIFIED)])

    return Derived(kind, columns, magnified, 2)


def fine_columns(view: View) -> list[int]:
    """The numbers that could name someone on their own, the most informative first."""
    return [c for c in by_information(view) if view.columns[c].values is not None and variety(view, c) >= FINE_VALUES]


def codes_of(view: View, column: int) -> np.ndarray:
    return np.concatenate([view.real[column].take(searched_rows(view)), view.release[column]])


def values_of(view: View, family: Family, *, logs: bool = False) -> Floats:
    rows = []
    for c in family:
        values = view.columns[c].values
        assert values is not None
        rows.append((_logarithms(values) if logs else values).take(codes_of(view, c)))
    return np.array(rows)


def _information(view: View, family: Family) -> float:
    return sum(math.log(max(variety(view, c), 1)) for c in family[:MOST_FEATURES])


def _as_a_series(view: View, family: Family) -> Family:
    """By the numbers in their names, if those differ; and else as in the file."""
    numbers = {c: tuple(map(int, re.findall(r"[0-9]{1,9}", view.columns[c].name))) for c in family}
    by_name = len(set(numbers.values())) == len(family)
    return tuple(sorted(family, key=lambda c: numbers[c] if by_name else (view.columns[c].place,)))


def _view(kind: str, family: Family, make: Callable[[], Floats], features: int | None = None) -> Derived:
    """With at most `MOST_FEATURES`, evenly spaced."""
    count = features or len(family)
    kept = np.linspace(0, count - 1, min(count, MOST_FEATURES)).astype(np.intp)
    return Derived(kind, family, make if count == len(kept) else lambda: make()[kept], len(kept))


def _natural(view: View, family: Family) -> Floats:
    """Skewed columns as logarithms, since their noise is mostly in proportion."""
    return np.concatenate([values_of(view, (c,), logs=form(view, c).skewed) for c in family])


def whole_row(view: View) -> Derived:
    columns = by_information(view)[:MOST_FEATURES]
    labels = tuple(c for c in columns if view.columns[c].values is None)
    numbers = tuple(c for c in columns if c not in labels)

    def whole() -> Floats:
        every = [*(codes_of(view, c) for c in labels), *(ranks(view, c)[codes_of(view, c)] for c in numbers)]
        return np.array(every, np.float64)

    return Derived("row", columns, whole, len(columns), len(labels), within=_is_part)


def _is_part(group: Group) -> bool:
    """Among everyone, other attacks compare whole rows and single values."""
    return group.kind != "everyone"


def _of_all_measurements(view: View, families: Sequence[Family]) -> Iterator[Derived]:
    numbers = (c for c in view.every_column if view.columns[c].values is not None)
    measured = tuple(c for c in numbers if variety(view, c) >= MANY_VALUES)
    if 1 < len(measured) < len(view.columns) and measured not in families:
        yield _view("values", measured, partial(_natural, view, measured))


def _of_single_columns(view: View) -> Iterator[Derived]:
    for rank, c in enumerate(fine_columns(view)):
        within = _is_part if rank < SINGLE_COLUMNS else partial(_is_defined_by, c)
        yield Derived("values", (c,), partial(_natural, view, (c,)), 1, within=within)
        yield from _remainders(view, (c,)) if rank < SINGLE_COLUMNS else ()


def _is_defined_by(column: int, group: Group) -> bool:
    return group.column == column


def _levelled(view: View, family: Family) -> Derived:
    """What is left when each column is shifted or scaled for a whole group. Each group's rows are copied for it."""

    def is_small(group: Group) -> bool:
        return _is_part(group) and len(group.rows) <= 4 * len(group.people)

    some = family[:_STRETCH]
    return Derived("levelled", some, partial(_natural, view, some), len(some), within=is_small, levelled=True)


def _of_measurements(view: View, family: Family) -> Iterator[Derived]:
    yield _view("values", family, partial(_natural, view, family))
    if len(family) >= _SERIES:
        yield _levelled(view, family)
    if len(positive := tuple(c for c in family if form(view, c).positive)) > 1:
        yield _contrasts("ratios", positive, partial(values_of, view, positive, logs=True))
    step = min(form(view, c).step for c in family)
    if len(finest := tuple(c for c in family if form(view, c).step == step)) > 1:
        yield from _remainders(view, finest)
        yield from _summaries(view, finest)


def _of_like_numbers(view: View, family: Family) -> Iterator[Derived]:
    size, plain = len(family), partial(values_of, view, family)
    measured = min(variety(view, c) for c in family) >= MANY_VALUES
    positive = measured and all(form(view, c).positive for c in family)
    logs = positive and 2 * sum(form(view, c).skewed for c in family) > size
    natural = partial(plain, logs=logs)

    def compared(columns: Family, real: Change, released: Change = np.asarray) -> Floats:
        """For a mask that leaves nothing as it was: it is done to the real series, or undone in the released one."""
        own, theirs = np.split(values_of(view, columns), [len(searched_rows(view))], axis=1)
        values = np.hstack([real(own), released(theirs)])
        return _logarithms(values) if logs else values

    yield _view("values", family, natural)
    # In a long series the shape has lost little, and stands for both.
    if size < _LONG or not logs:
        yield _contrasts("differences", family, plain)
    if positive and (size < _LONG or logs):
        yield _contrasts("ratios", family, partial(plain, logs=True))
    yield from _remainders(view, family)
    yield from _summaries(view, family)
    yield _view("sorted", family, lambda: _level_and(lambda rest: np.sort(rest, axis=0)[1:], natural()))
    if size >= (3 if measured else _SERIES):
        yield _view("shape", family, lambda: _shape(plain()))
    if size >= _SERIES:
        yield _view("smoothed", family, partial(compared, family, _smoothed))
        yield _view("bends", family, lambda: _centred(np.diff(natural(), axis=0)), size - 1)
        yield _view("spectrum", family, lambda: _level_and(_spectrum, natural()), size // 2 + 1)
    if size >= _SERIES and measured:
        some, earlier, later = family[: _STRETCH + 1], itemgetter(slice(-1)), itemgetter(slice(1, None))
        yield _levelled(view, family)
        yield _view("lagged", some, partial(compared, some, earlier, later), len(some) - 1)
        yield _view("lagged", some, partial(compared, some, later, earlier), len(some) - 1)
        yield _view("running_totals", some, partial(compared, some, later, partial(np.diff, axis=0)), len(some) - 1)


def _contrasts(kind: str, family: Family, make: Callable[[], Floats]) -> Derived:
    """What a shift for each person leaves. One column that was not shifted with the rest spoils only some features."""
    if len(family) >= _SERIES:
        return _view(kind, family, lambda: _centred(make()))
    if len(family) == 2:
        return one_number(kind, family, lambda: np.diff(make(), axis=0)[0])
    first, second = np.triu_indices(len(family), 1)
    return _view(kind, family, lambda: (values := make())[second] - values[first], len(first))


def _summaries(view: View, family: Family) -> Iterator[Derived]:
    """What is left when a person's values are dealt out anew within their own total, or between their own extremes."""
    if max(form(view, c).spread / form(view, c).step for c in family) < FINE_VALUES:
        return
    plain = partial(values_of, view, family)
    yield one_number("total", family, lambda: np.nansum(plain(), axis=0))
    yield one_number("highest", family, lambda: np.fmax.reduce(plain()))
    if len(family) > 2:
        yield one_number("span", family, lambda: np.fmax.reduce(values := plain()) - np.fmin.reduce(values))


def _remainders(view: View, family: Family) -> Iterator[Derived]:
    """What adding whole hours, days, years, units or thousands leaves. It matches exactly, so a few columns do."""
    some, step, spread = family[:_LONG], form(view, family[0]).step, min(form(view, c).spread for c in family)

    def remainder(kind: str, steps: float) -> Iterator[Derived]:
        if steps ** len(some) >= FINE_VALUES:
            left = partial(_remainder, divisor=round(steps))
            yield Derived(kind, family, lambda: left(np.rint(values_of(view, some) / step)), len(some))

    if view.columns[family[0]].dated:
        yield from remainder("time_of_day", 1 / step)
        if len(some) > 1:
            yield from remainder("minutes", 1 / step / 24)
        if spread > _YEAR:
            yield Derived("day_of_year", family, lambda: _day_of_year(values_of(view, some)), len(some))
        return
    # The fewest digits that would name a person, short of those that follow the value's size.
    digits = min(math.ceil(_NAMING_DIGITS / len(some)), math.floor(math.log10(spread / step / 3)))
    if digits > 0 and step * 10**digits != 1:
        yield from remainder("last_digits", 10**digits)
    if step * 10**digits >= 1:
        yield from remainder("fraction", 1 / step)


def _of_like_labels(view: View, family: Family) -> Iterator[Derived]:
    some = family[:MOST_FEATURES]

    def as_a_set() -> Floats:
        """Each label stands for a random point, so sets with most labels in common have sums that are close."""
        every, places = np.unique([label for c in family for label in view.columns[c].labels], return_inverse=True)
        points = view.random("sets of labels").normal(size=(len(every), MOST_FEATURES)).astype(np.float32)
        points[every == ""] = 0
        own = np.split(places, np.cumsum([view.columns[c].size for c in family[:-1]]))
        return np.asarray(sum(points[place[codes_of(view, c)]] for c, place in zip(family, own, strict=True))).T

    yield Derived("values", some, lambda: np.array([codes_of(view, c) for c in some], float), len(some), len(some))
    if max(variety(view, c) for c in family) >= MANY_VALUES / 2:
        yield Derived("set", family, as_a_set, MOST_FEATURES)


def _logarithms(values: Floats) -> Floats:
    """That of a value that is not positive is missing."""
    return np.asarray(np.log(np.where(values > 0, values, np.nan)))


def _remainder(values: Floats, divisor: float) -> Floats:
    """Ten times quicker than `%`."""
    return np.asarray(values - np.floor(values / divisor) * divisor)


def _smoothed(values: Floats) -> Floats:
    padded = np.concatenate([values[:1], values, values[-1:]])
    return np.asarray((padded[:-2] + padded[1:-1] + padded[2:]) / 3)


def _mean(values: Floats) -> Floats:
    """Of each row's values that are not missing."""
    known = ~np.isnan(values)
    return np.asarray(np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1))


def _centred(values: Floats) -> Floats:
    """Less the mean of each row's middle values, which a stray column cannot drag far."""
    return values - _mean(np.sort(values, axis=0)[1:-1])


def _level_and(describe: Change, values: Floats) -> Floats:
    """The level would else weigh on every feature; as one of them, it may even have been changed."""
    level = _mean(values)
    return np.vstack([level, describe(values - level)])


def _shape(values: Floats) -> Floats:
    centred = values - _mean(values)
    return np.asarray(centred / np.maximum(_mean(np.abs(centred)), 1e-30))


def _spectrum(values: Floats) -> Floats:
    """The size of each wave in a series, which neither rolling nor reversing it changes."""
    return np.abs(np.fft.rfft(np.nan_to_num(values), axis=0)[1:])


def _day_of_year(days: Floats) -> Floats:
    """Counted in months of 31 days, so that a leap year makes no difference."""
    dates = np.clip(np.nan_to_num(days), -1e6, 1e6).astype(np.int64).astype("M8[D]")
    months = dates.astype("M8[M]")
    return np.where(np.isnan(days), np.nan, months.astype(np.int64) % 12 * 31 + (dates - months).astype(np.int64))
