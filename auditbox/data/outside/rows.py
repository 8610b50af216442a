"""Lines of a text that hold one real row's values together, though none of them is an identifier."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from auditbox.data.formats.raw import RawColumn
from auditbox.data.model import Flags, Floats, Rows
from auditbox.data.outside.text import Key, Text
from auditbox.data.outside.values import Released
from auditbox.data.values.fields import Field

_SPARE_BITS = 7
"""Were the columns independent, some row would fit a line this well by chance once in 2^7 lines."""
_EXPLAINED = 2 / 3
"""The row must account for this share of the line's bits. A line with many numbers fits some row in part by chance."""
_FIRST_LINES = 100
"""Lines are tried from those with the most bits. After so many, a line needs a bit more each time that they double."""
_MOST_CELLS = 1_000_000_000
"""Once so many are compared, the text's other lines are left, and it does not count as searched."""

Line = dict[RawColumn, dict[int, Key]]
"""The values that a line holds, by their column and code."""


class RealRows(NamedTuple):
    found: int
    """The lines that hold a real row, or enough of one to single it out."""
    tried: int
    whole: bool
    """Whether every line was tried."""


def real_rows(text: Text, fields: Sequence[Field], released: Released) -> RealRows:
    """A line that a row of the release fits as well is only a sample of the release, and does not count."""
    found, tried, matcher = set[int](), set[int](), _Matcher()
    own = cache(lambda: [_lines(text, table.columns) for table in released.tables])
    for part in ("train", "holdout"):
        columns = [field.readings[part].raw for field in fields if part in field.readings]
        lines = {number: line for number, line in _lines(text, columns).items() if len(line) > 1}
        bits = {number: _bits(line) for number, line in lines.items()}
        for rank, number in enumerate(sorted(lines, key=lambda number: -bits[number].sum()), 1):
            if matcher.compared > _MOST_CELLS:
                return RealRows(len(found), len(tried), whole=False)
            tried.add(number)
            spare = _SPARE_BITS + math.log2(max(1, rank / _FIRST_LINES))
            if keys := matcher.best_row(lines[number], bits[number], spare, len(columns)):
                found.update([number] * (not any(matcher.has_row(each.get(number, {}), keys) for each in own())))
    return RealRows(len(found), len(tried), whole=True)


def _lines(text: Text, columns: Sequence[RawColumn]) -> dict[int, Line]:
    lines: dict[int, Line] = {}
    for column in columns:
        for code, key in text.held(column).items():
            for number in text.lines_with(key):
                lines.setdefault(number, {}).setdefault(column, {})[code] = key
    return lines


def _bits(line: Line) -> Floats:
    """How surprising it is that a row has one of the line's values. A line that lists all labels surprises nobody."""
    shares = [sum(c.cells.counts[code] for code in codes) / len(c.cells.codes) for c, codes in line.items()]
    return np.asarray(-np.log2(shares))


class _Holders:
    """The rows that hold each of a column's values."""

    def __init__(self, column: RawColumn) -> None:
        self._rows, self._starts = np.argsort(column.cells.codes), np.append(0, np.cumsum(column.cells.counts))

    def of(self, code: int) -> Rows:
        return self._rows[self._starts[code] : self._starts[code + 1]]


class _Matcher:
    """A row that fits a line well has one of its rarest values, so only those rows are compared with it."""

    def __init__(self) -> None:
        self.compared, self._holders = 0, cache(_Holders)

    def best_row(self, line: Line, bits: Floats, spare: float, width: int) -> int:
        """In how many columns the row that fits best does so, if that is no chance."""
        needed = math.log2(len(next(iter(line)).cells.codes)) + spare
        if bits.sum() < needed and len(line) < width:
            return 0
        needed, rarest = max(needed, _EXPLAINED * bits.sum()), np.argsort(-bits)
        rows, fits = self._fits(line, rarest[: 1 + np.count_nonzero(bits.sum() - np.cumsum(bits[rarest]) >= needed)])
        best = int(np.argmax(bits @ fits))
        keys = {codes[code] for c, codes in line.items() if (code := int(c.cells.codes[rows[best]])) in codes}
        words = sum(any(map(str.isalpha, "".join(key))) for key in keys)
        singled_out = bits @ fits[:, best] >= needed and (len(keys) >= 4 or words >= 2)
        return int(fits[:, best].sum()) if singled_out or (fits[:, best].sum() == width and len(keys) >= 3) else 0

    def has_row(self, line: Line, columns: int) -> bool:
        """Whether a row fits the line in so many columns."""
        if len(line) < columns:
            return False
        fits = self._fits(line, np.argsort(-_bits(line))[: len(line) - columns + 1])[1]
        return bool(fits.sum(axis=0).max() >= columns)

    def _fits(self, line: Line, places: Rows) -> tuple[Rows, Flags]:
        """The rows that fit in any of the line's columns at those `places`; and for each column, which of them fit."""
        columns = list(line)
        holders = [self._holders(columns[place]).of(code) for place in places for code in line[columns[place]]]
        rows = np.unique(np.concatenate(holders))
        self.compared += len(rows) * len(line)
        return rows, np.array([np.isin(column.cells.codes.take(rows), list(codes)) for column, codes in line.items()])
