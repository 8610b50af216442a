"""pandas DataFrames."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from auditbox.data.cells import EXACT_INTEGERS, Cells
from auditbox.data.formats import limits
from auditbox.data.formats.interface import Replacement, Selection, value_text
from auditbox.data.formats.raw import Extra, Origin, RawColumn, RawTable, cells_of_values
from auditbox.data.formats.scanning import PLAIN_NUMBER
from auditbox.errors import InputError
from auditbox.evidence.plan import name_key


def read_frame(frame: object, origin: Origin) -> RawTable:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{origin.name} must be a path or a pandas DataFrame, not a {type(frame).__name__}.")
    limits.check_shape(origin.name, *frame.shape)
    series, columns = _series(frame), list[RawColumn]()
    for name, values in series:
        columns.append(RawColumn(str(name), _cells(values)))
        origin.progress(len(columns) / len(series))
    return RawTable(origin, "dataframe", tuple(columns), source=frame, extras=tuple(_extras(frame, series)))


def _extras(frame: pd.DataFrame, series: list[tuple[Any, "pd.Series[Any]"]]) -> Iterator[Extra]:
    """What would be saved with the frame: categories that no row has, its `attrs`, and an index that is no column."""
    for _, values in series:
        if isinstance(values.dtype, pd.CategoricalDtype):
            unused = values.cat.categories.delete(np.unique(values.cat.codes[values.cat.codes >= 0]))
            yield Extra("unused_labels", list(map(str, unused)))
    yield Extra("properties", [f"{key}\t{value}" for key, value in frame.attrs.items()])
    for level, name in enumerate(frame.index.names):
        keys = frame.index.get_level_values(level)
        if (name is None or name in frame) and keys.dtype.kind == "O":
            yield Extra("names", list(map(str, keys.unique())))
        elif name is not None and name in frame:  # the column may have been replaced since it was made the index
            yield Extra("names", list(map(str, keys[~keys.isin(frame[[name]].iloc[:, 0])].unique())))
        elif name is None and keys.dtype.kind in "Mm":  # the search cannot tell real dates from others
            yield Extra("names", None)


def _series(frame: pd.DataFrame) -> list[tuple[Any, "pd.Series[Any]"]]:
    """A named index is a column that pandas has set aside; an unnamed one only numbers the rows."""
    named = [(level, name) for level, name in enumerate(frame.index.names) if name is not None and name not in frame]
    return [*((name, frame.index.get_level_values(level).to_series()) for level, name in named), *frame.items()]


def _cells(series: "pd.Series[Any]") -> Cells:
    if series.dtype.kind in "fiu":
        numbers = series.to_numpy(float, na_value=np.nan)
        if not (np.abs(numbers) >= EXACT_INTEGERS).any():
            return Cells.of_numbers(numbers)
    try:
        codes, values = pd.factorize(series)
    except TypeError:  # lists and dictionaries cannot be hashed
        return cells_of_values(series.where(series.notna(), None).tolist(), np.arange(len(series), dtype=np.int32) + 1)
    return cells_of_values(values.tolist(), (codes + 1).astype(np.int32))


def frame_of(table: RawTable) -> pd.DataFrame:
    """A file's cells. Text stays text, unless it is plain numbers all the way down."""
    columns = {}
    for place, column in enumerate(table.columns):
        cells = column.cells
        values = [
            *(pd.to_datetime(cells.numbers, unit="D").round("ms") if column.dated else cells.numbers),
            *cells.words,
        ]
        as_text = column.dated or name_key(column.header) in table.origin.as_text
        if not as_text and all(map(PLAIN_NUMBER.fullmatch, cells.words)):
            numbers = np.array([np.nan, *values], float)[cells.codes]
            whole = (numbers == np.floor(numbers)).all() and np.abs(numbers).max() < EXACT_INTEGERS
            columns[place] = pd.Series(numbers, dtype="int64" if whole else float)
        else:
            columns[place] = pd.Series([None, *values]).take(cells.codes).reset_index(drop=True)
    return pd.DataFrame(columns).set_axis([column.header for column in table.columns], axis=1)


def selected(frame: pd.DataFrame, part: Selection) -> pd.DataFrame:
    """A named index stays the index. An unnamed one, which may tell where each row came from, starts afresh."""
    series = _series(frame)
    places = part.places(len(series))
    result = pd.DataFrame({place: _taken(series[place][1], part.column(place)) for place in places})
    for place in result.select_dtypes("category"):
        result[place] = result[place].cat.remove_unused_categories()
    result = result.set_axis([series[place][0] for place in places], axis=1)
    index = [series[place][0] for place in places if place < len(series) - frame.shape[1]]
    return result.set_index(index) if index else result


def _taken(series: "pd.Series[Any]", wanted: Replacement) -> "pd.Series[Any]":
    pool = _extended(series, list(wanted.values)) if len(wanted.values) else series
    return pool.take(wanted.take).reset_index(drop=True)


def _extended(series: "pd.Series[Any]", values: list[Any]) -> "pd.Series[Any]":
    """With new values at the end, in the column's own type if that can hold them."""
    given = [value for value in values if value_text(value)]
    new, kind, held = pd.Series(values, dtype=object), series.dtype, pd.api.types.infer_dtype(series)
    if isinstance(kind, pd.CategoricalDtype):
        series = series.cat.add_categories([value for value in dict.fromkeys(given) if value not in kind.categories])
        new = new.astype(series.dtype)
    elif kind.kind in "fium" and all(
        isinstance(each, float) or PLAIN_NUMBER.fullmatch(value_text(each)) for each in given
    ):
        new = _in_type(pd.Series([float(value_text(value) or "nan") for value in values]), kind)
    elif held in ("datetime64", "datetime", "date"):
        moments = pd.to_datetime(new, utc=True, format="mixed", errors="coerce")
        if moments.count() == len(given):
            moments = moments.dt.tz_convert(getattr(kind, "tz", None))
            new = moments.dt.date if held == "date" else moments.astype(kind)
    elif isinstance(kind, pd.StringDtype):
        new = pd.Series([value_text(value) or None for value in values], dtype=kind)
    return pd.concat([series, new], ignore_index=True)


def _in_type(numbers: "pd.Series[float]", kind: Any) -> "pd.Series[Any]":
    """Durations come as days. Integers widen where they must."""
    if kind.kind == "m":
        return pd.to_timedelta(numbers, unit="D").astype(kind)
    if kind.kind == "f":
        return numbers.astype(kind)
    nullable, known = hasattr(kind, "na_value"), numbers.dropna()
    if (known % 1).any() or (len(known) < len(numbers) and not nullable):
        return numbers
    bounds = np.iinfo(getattr(kind, "numpy_dtype", kind))
    return numbers.astype(kind if known.between(bounds.min, bounds.max).all() else "Int64" if nullable else "int64")
