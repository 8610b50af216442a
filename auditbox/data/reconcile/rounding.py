"""Number and date columns whose release is coarser than the real files but still written as numbers.

A postcode's first digits, ages as 25, 35 and 45, or birthdays as the first of the month would match no real value.
The real values are coarsened likewise, but only where that gives them the release's distribution.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from auditbox.data.cells import Cells
from auditbox.data.formats.raw import counted
from auditbox.data.model import Floats
from auditbox.data.values.fields import Field

Rounding = Callable[[Floats], Floats]

_MISFIT = 0.03
"""The largest gap between the two distribution functions, beyond what sampling explains."""


def apply_rounding(field: Field) -> None:
    train, release = field.first, field.cells["release"]
    if min(len(train.numbers), len(release.numbers)) < 2 or _share_among(train, release.numbers) > 0.6:
        return
    found = [
        *_leading_digits(train, release),
        *_grids(train, release),
        *(_periods(release) if field.kind == "date" else ()),
    ]
    fits = [
        (_misfit(train.rewritten(numbers=rounding(train.numbers)), release), place)
        for place, (_, rounding) in enumerate(found)
    ]
    # The two-sample Kolmogorov-Smirnov bound at about 1%.
    if fits and min(fits)[0] <= _MISFIT + 1.63 * (1 / train.filled + 1 / release.filled) ** 0.5:
        how, rounding = found[min(fits)[1]]
        field.rewrite_real(lambda cells: cells.rewritten(numbers=rounding(cells.numbers)))
        field.note(f"{how} in the release; the real values were treated likewise")


def _share_among(cells: Cells, numbers: Floats) -> float:
    return float(cells.number_counts[np.isin(cells.numbers, numbers)].sum() / cells.filled)


def _misfit(one: Cells, other: Cells) -> float:
    points = np.union1d(one.numbers, other.numbers)
    below = [
        np.insert(np.cumsum(cells.number_counts), 0, 0)[np.searchsorted(cells.numbers, points, "right")] / cells.filled
        for cells in (one, other)
    ]
    return float(np.abs(below[0] - below[1]).max())


def _leading_digits(train: Cells, release: Cells) -> Iterator[tuple[str, Rounding]]:
    if not 0 < release.numbers[-1] < train.numbers[-1] / 5 or (train.numbers % 1).any() or (release.numbers % 1).any():
        return
    digits = round(np.log10(train.numbers[-1] / release.numbers[-1]))
    yield f"cut by {counted(digits, 'digit')}", lambda values: values // 10.0**digits


def _grids(train: Cells, release: Cells) -> Iterator[tuple[str, Rounding]]:
    """Evenly spaced values, much wider apart than the real ones, and the ways of moving a value to one of them."""
    points = release.numbers
    if len(points) < 3 or 2 * len(points) > release.filled or np.abs(points).max() > 1e15:
        return
    step = float(f"{np.diff(points).min():.9g}")
    if step < 1e-9:
        return
    start = points[0] % step

    def places(values: Floats) -> Floats:
        return np.asarray(np.round((values - start) / step, 6))

    def onto_grid(whole: Rounding) -> Rounding:
        def rounded(values: Floats) -> Floats:
            wanted, known = whole(places(values)), places(points)
            nearest = np.searchsorted(known, wanted).clip(max=len(points) - 1)
            return np.asarray(np.where(known[nearest] == wanted, points[nearest], start + step * wanted))

        return rounded

    on_grid = train.number_counts[places(train.numbers) % 1 == 0].sum()
    if not (places(points) % 1).any() and on_grid < 0.6 * train.filled:
        for whole in (np.round, np.floor, np.ceil, lambda x: np.floor(x + 0.5), lambda x: np.ceil(x - 0.5)):
            yield "rounded", onto_grid(whole)


def _periods(release: Cells) -> Iterator[tuple[str, Rounding]]:
    """Dates that all fall on one day of their year or month."""
    for unit, name in (("Y", "year"), ("M", "month")):
        offsets = release.numbers - _period_starts(release.numbers, unit)
        if len(offsets) > 3 and np.ptp(offsets) == 0:
            yield f"reduced to the {name}", partial(_period_starts, unit=unit, offset=offsets[0])


def _period_starts(days: Floats, unit: str, offset: float = 0) -> Floats:
    starts: Floats = np.floor(days).astype("datetime64[D]").astype(f"datetime64[{unit}]").astype("M8[D]").astype(float)
    return starts + offset
