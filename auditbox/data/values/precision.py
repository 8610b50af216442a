"""One dictionary for numbers that the files hold at different precisions."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from auditbox.data.cells import Cells, rows_in
from auditbox.data.model import Codes, Floats

_LAST_DIGITS = 1.2e-14
"""The relative error of a number kept to fifteen digits, as spreadsheets and R keep it."""
_DECIDING = 20_000


def shared_numbers(columns: Sequence[Cells]) -> tuple[Floats, list[Codes]]:
    """The sorted values, and each column's rows among them. Merged values take the earliest file's form."""
    numbers = [_as_typed(column.numbers) for column in columns]
    every = np.concatenate(numbers)
    order = np.argsort(every, kind="stable")
    ranked = every[order]
    keys = _common_precision(numbers)(ranked)
    gaps = np.diff(keys)
    whole = keys == np.floor(keys)
    apart = (gaps > _LAST_DIGITS * np.abs(keys[1:])) | ((gaps > 0) & whole[1:] & whole[:-1])
    starts = np.concatenate([[True], apart])[: len(every)]
    places = np.empty(len(every), np.int32)
    places[order] = np.cumsum(starts)
    values = every[np.minimum.reduceat(order, np.flatnonzero(starts))]
    return values, rows_in(places, list(map(len, numbers)), columns)


def single(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32).astype(np.float64)
    return np.where(np.isfinite(rounded), rounded, values)


def _shortest_single(values: Floats) -> Floats:
    return values.astype(np.float32).astype("S16").astype(np.float64)


def _as_typed(numbers: Floats) -> Floats:
    """80.9 for the 80.90000152587891 that a 32-bit float makes of it."""
    inexact = numbers % 2**-8 != 0
    if not inexact.any() or not np.array_equal(single(numbers), numbers) or np.abs(numbers).max() > 1e38:
        return numbers
    return np.where(numbers % 1 != 0, _shortest_single(numbers), numbers)


def _common_precision(numbers: list[Floats]) -> Callable[[Floats], Floats]:
    """The rounding that one file has been through, if putting them all through it makes more of their values meet."""

    def meetings(rounding: Callable[[Floats], Floats]) -> int:
        # The largest values lose most to rounding, so in a long column they alone decide.
        least = max(
            (np.partition(np.abs(part), -_DECIDING)[-_DECIDING] for part in numbers if len(part) > _DECIDING), default=0
        )
        rounded = [np.unique(rounding(part[np.abs(part) >= least])) for part in numbers]
        return sum(map(len, rounded)) - len(np.unique(np.concatenate(rounded)))

    limits = [dict(_limits_of(part)) for part in numbers]
    # One that all files have been through changes nothing.
    uneven = {name: way for own in limits for name, way in own.items() if not all(name in other for other in limits)}
    roundings = list(uneven.values())
    return max([_unchanged, *roundings], key=meetings) if roundings else _unchanged


def _unchanged(values: Floats) -> Floats:
    return values


def _limits_of(numbers: Floats) -> Iterator[tuple[str, Callable[[Floats], Floats]]]:
    sample = numbers[:: max(1, len(numbers) // 200)]
    sample = sample[np.abs(sample) < 1e38]
    whole = sample % 1 == 0
    long = (float(f"{value:.6g}") != value for value in sample[~whole | (np.abs(sample) > 2**24)].tolist())
    # A few values tell against nearly every column, and writing numbers out is slow.
    parts = ((whole[some], sample[some]) for some in (slice(None, None, 25), slice(None)))
    if any(long) and all(np.array_equal(np.where(flags, single(x), _shortest_single(x)), x) for flags, x in parts):
        yield "32 bits", single
    decimals = next((d for d in range(13) if np.array_equal(np.round(sample, d), sample)), 0)
    if decimals >= 6:
        yield f"{decimals} decimals", lambda values: values.round(decimals)
