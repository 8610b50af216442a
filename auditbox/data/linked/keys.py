"""Comparing the keys of different tables, which may have been saved in different ways."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auditbox.data.cells import Cells, stacked
from auditbox.data.model import MISSING, Codes, Rows

_WHOLE = re.compile(r"-?[0-9]{1,15}(\.0+)?")


def on_one_dictionary(columns: Sequence[Cells]) -> list[Codes]:
    """Each column's codes, equal where the keys are. If one table holds numbers, another's "017" is its 17."""
    if any(len(column.numbers) for column in columns):
        columns = [
            column.rewritten(parsed=np.array([float(w) if _WHOLE.fullmatch(w) else np.nan for w in column.words]))
            for column in columns
        ]
    return np.split(stacked(columns).codes, np.cumsum([len(column.codes) for column in columns])[:-1])


def find(wanted: np.ndarray, keys: np.ndarray) -> Rows:
    """For each wanted key the first row that has it, or -1."""
    distinct, first = np.unique(keys, return_index=True)
    places = np.minimum(np.searchsorted(distinct, wanted), len(distinct) - 1)
    return np.where((distinct[places] == wanted) & (wanted != MISSING), first[places], -1)


def share_found(column: Cells, key: Cells) -> float:
    """The share of the column's filled rows whose value the key has."""
    once = [replace(cells, codes=np.arange(cells.distinct + 1, dtype=np.int32)) for cells in (column, key)]
    return int(column.counts[find(*on_one_dictionary(once)) >= 0].sum()) / max(1, column.filled)
