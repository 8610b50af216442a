"""Stata."""

import datetime
from pathlib import Path
from typing import Any

from auditbox.data.formats.interface import Format, Parts
from auditbox.data.formats.raw import RawTable
from auditbox.data.formats.readstat import Calendar, Program, letters

_CALENDAR = Calendar(
    datetime.datetime(1960, 1, 1),
    dates=r"%t?d|%tdD_m_Y|%tdCCYY-NN-DD",
    date_ticks=1,
    moments=r"%t[cC]",
    times=r"%tcHH:MM(:SS)?",
    ticks=86_400_000,
)
_PLAIN_MISSING = {"int8": 101, "int16": 32_741, "int32": 2_147_483_621}
"""How each type of integer stores `.`, which `.a` to `.z` follow. Some programs show these numbers."""


def _stored(meta: Any, column: str) -> list[tuple[float, float]]:
    first = _PLAIN_MISSING.get(meta.readstat_variable_types[column])
    codes = [first + 1 + ord(tag) - ord("a") for tag in letters(meta, column)] if first else []
    return [(code, code) for code in codes]


_STATA = Program("stata", "read_dta", _CALENDAR, _stored)


def write(path: Path, table: RawTable, parts: Parts) -> None:
    import pyreadstat

    frame, meta = _STATA.open(path, table.origin)
    for target, part in parts.items():
        rows, described = _STATA.selected(frame, meta, part)
        del described["missing_ranges"]
        described["missing_user_values"] = {name: tags for name in rows.columns if (tags := letters(meta, name))}
        pyreadstat.write_dta(rows, target, **described)


FORMAT = Format("stata", (".dta",), rb"<stata_dta>", _STATA.read, write)
