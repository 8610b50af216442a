"""A table's numbers and dates as one array, and back."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from auditbox.data.model import Floats

_EPOCH, _DAY = pd.Timestamp("1970-01-01"), pd.Timedelta(days=1)
_MOST_DAYS = 100_000
_MOST_DECIMALS = 6


def numeric_columns(table: pd.DataFrame) -> list[str]:
    """The columns of numbers and dates. Booleans are categories."""
    return [name for name in table.columns if table[name].dtype.kind in "iufM"]


def numbers(table: pd.DataFrame, columns: Sequence[str]) -> Floats:
    """Shape (rows, columns), with dates in days and NaN for missing."""
    series = [(table[name] - _EPOCH) / _DAY if table[name].dtype.kind == "M" else table[name] for name in columns]
    values = np.array([one.to_numpy(np.float64, na_value=np.nan) for one in series], np.float64)
    return values.reshape(len(columns), len(table)).T


def with_numbers(table: pd.DataFrame, columns: Sequence[str], values: Floats) -> pd.DataFrame:
    """A copy of `table` with `values` in `columns`. Dates fall on whole days, or are missing if centuries away."""
    changed = table.reset_index(drop=True)
    for name, column in zip(columns, values.T, strict=True):
        days = np.where(np.abs(column) < _MOST_DAYS, np.rint(column), np.nan)
        changed[name] = pd.to_datetime(days, unit="D") if table[name].dtype.kind == "M" else column
    return changed


def rounded_like(release: pd.DataFrame, real: pd.DataFrame) -> pd.DataFrame:
    """The release with as many decimals in each column as the real table has."""
    rounded = release.copy()
    for name in real.columns:
        if real[name].dtype.kind in "iu":
            rounded[name] = release[name].round().astype("Int64" if release[name].isna().any() else np.int64)
        elif real[name].dtype.kind == "f":
            held = real[name].dropna()
            decimals = next((d for d in range(_MOST_DECIMALS) if held.round(d).equals(held)), _MOST_DECIMALS)
            rounded[name] = release[name].round(decimals)
    return rounded


def shuffled(table: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return table.iloc[random.permutation(len(table))].reset_index(drop=True)
