"""DataFrames, and the SPSS, Stata and SAS files that are read as such."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from auditbox.data.cells import EXACT_INTEGERS, Cells
from auditbox.data.formats import limits
from auditbox.data.formats.raw import Origin, RawColumn, RawTable, cells_of_values
from auditbox.errors import InputError

_READERS = {"spss": "read_sav", "stata": "read_dta", "sas": "read_sas7bdat", "sas transport": "read_xport"}
_TRANSPORT_RECORD = 80


def read_frame(frame: object, origin: Origin) -> RawTable:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{origin.name} must be a path or a pandas DataFrame, not a {type(frame).__name__}.")
    limits.check_shape(origin.name, *frame.shape)
    # A named index is a column that pandas has set aside; an unnamed one only numbers the rows.
    named = [(level, name) for level, name in enumerate(frame.index.names) if name is not None and name not in frame]
    series = [*((name, frame.index.get_level_values(level).to_series()) for level, name in named), *frame.items()]
    return RawTable(origin, "dataframe", tuple(RawColumn(str(name), _cells(values)) for name, values in series))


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


def open_statistical(path: Path, kind: str, origin: Origin, **options: bool) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    if kind == "sas transport" and path.stat().st_size % _TRANSPORT_RECORD:
        raise InputError(f"{origin.name} ends in the middle of a record, so it was cut short; export it again.")
    read = getattr(pyreadstat, _READERS[kind])
    _, shape = read(str(path), metadataonly=True, encoding=origin.settings.encoding)
    limits.check_shape(origin.name, shape.number_rows or 0, shape.number_columns)
    frame, meta = read(str(path), encoding=origin.settings.encoding, **options)
    return frame, meta


def read_statistical(path: Path, origin: Origin, *, kind: str) -> RawTable:
    frame, meta = open_statistical(path, kind, origin)
    columns = read_frame(frame, origin).columns
    labelled = tuple(_with_labels(column, meta.variable_value_labels.get(column.header, {})) for column in columns)
    return RawTable(origin, kind, labelled)


def _with_labels(column: RawColumn, labels: Mapping[object, str]) -> RawColumn:
    numbered = {float(value): label for value, label in labels.items() if isinstance(value, int | float)}
    return replace(column, value_labels=numbered)
