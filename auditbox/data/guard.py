"""The last guard before sealing: no name that would be printed comes from the data.

It looks at whole tables, in any format, however their headers were found. A header that is a record is refused. A
single name that is somebody's value is given a stand-in, so that an ordinary table is never refused for one name.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from auditbox.data.cells import Cells, number_text
from auditbox.data.formats import likeness
from auditbox.data.formats.layout import no_header
from auditbox.data.formats.likeness import Beneath, Sign
from auditbox.data.formats.raw import RawColumn, RawTable
from auditbox.data.model import MISSING, Flags
from auditbox.evidence.plan import name_key

_FEW_ROWS = 5
_MANY_VALUES = 100
"""A label of so few rows, or a value of a column with so many, may point to a person. A common label does not."""
_SHORTEST = 3
"""Fewer letters than this, or fewer digits than two more, name nobody."""
_SAMPLE = 40
_YES, _NO = {"1", "1.0", "true", "t", "yes", "y", "x"}, {"0", "0.0", "false", "f", "no", "n"}
_PROPER_NAME = re.compile(r"[A-Z][^\W\dA-Z_]+[.,]? [A-Z]|\d{5}")
_SEPARATOR = re.compile(r"[_.=:\[\s-]")


def stand_ins(tables: Iterable[RawTable]) -> dict[str, str]:
    """What to print for each column whose name must not be, by the name's key."""
    tables = list(tables)
    hidden = set(_one_persons_labels(tables))
    for table in tables:
        names = [column.header.strip() for column in table.columns]
        signs = list(likeness.signs(names, map(_beneath, names, table.columns)))
        if likeness.is_record(names, signs):
            if table.origin.settings.header_row is None:
                raise no_header(table.origin)
            hidden.update(map(name_key, names))
        values = (name for name, sign in zip(names, signs, strict=True) if sign is Sign.VALUE)
        hidden.update(map(name_key, filter(_may_be_a_code, values)))
    headers = dict.fromkeys(column.header.strip() for table in tables for column in table.columns)
    hidden.update(map(name_key, _values_among(list(headers), tables)))
    keys = dict.fromkeys(map(name_key, headers))
    return {key: f"(column {place})" for place, key in enumerate(keys, 1) if key and key in hidden}


def is_a_value(name: str, tables: Iterable[RawTable]) -> bool:
    """For the name of a linked table. One that is written like a person's, a clinic's or a record's counts too."""
    return bool(_PROPER_NAME.search(name) or _values_among([name.strip()], list(tables)))


def _may_be_a_code(name: str) -> bool:
    return len(name) >= _SHORTEST and bool(re.search(r"[\d@]", name)) and not likeness.YEAR.fullmatch(name)


def _beneath(name: str, column: RawColumn) -> Beneath:
    cells = column.cells
    step = max(1, cells.distinct // _SAMPLE)
    numbers = ["2000-01-01" if column.dated else number_text(number) for number in cells.numbers[::step].tolist()]
    once = int(np.count_nonzero(cells.counts[1:] == 1))
    return Beneath([*numbers, *cells.words[::step]], cells.filled, once, bool(_rows_with(name, cells)))


def _rows_with(text: str, cells: Cells) -> int:
    place = bisect_left(cells.words, text)
    if place < len(cells.words) and cells.words[place] == text:
        return int(cells.word_counts[place])
    return int(cells.number_counts[cells.numbers == float(text)].sum()) if text.isdecimal() else 0


def _values_among(names: Sequence[str], tables: Sequence[RawTable]) -> set[str]:
    """The names that are, or that end in, an e-mail address or a value that few people have."""
    found = {name for name in names if likeness.EMAIL.search(name)}
    wanted: dict[str, list[str]] = {}
    for name in names:
        for spelling in _spellings(name):
            wanted.setdefault(spelling, []).append(name)
    numbered = [spelling for spelling in wanted if spelling.isdecimal()]
    for cells in (column.cells for table in tables for column in table.columns):
        looked_up = wanted if len(wanted) < len(cells.words) else wanted.keys() & cells.words
        for spelling in {*looked_up, *numbered}:
            rows = _rows_with(spelling, cells)
            if rows and (rows < _FEW_ROWS or (cells.distinct > _MANY_VALUES and rows < cells.filled / 100)):
                found.update(wanted[spelling])
    return found


def _spellings(name: str) -> Iterator[str]:
    """As a cell may have it: whole, or without the prefix that a pivot adds.

    A lone word counts only whole and as written, since a column of prices is not named after a Mr Price.
    """
    for start in (0, *(separator.end() for separator in _SEPARATOR.finditer(name))):
        text = name[start:]
        if len(text) < _SHORTEST + 2 * (text.isdecimal() or start > 0) or (start and text.isalpha()):
            continue
        yield text
        if not text.isalpha():
            spaced = text.replace("_", " ")
            yield from (spaced, spaced.title(), spaced.upper(), spaced.lower(), text.upper())


def _one_persons_labels(tables: Sequence[RawTable]) -> Iterator[str]:
    """The keys of the one-hot columns that at most one real person has. The release counts for its own columns only."""
    real: Counter[str] = Counter()
    made_up: Counter[str] = Counter()
    seen_in_real = {name_key(c.header) for t in tables if t.origin.section != "synthetic" for c in t.columns}
    rare: set[str] = set()
    for table in tables:
        holders = made_up if table.origin.section == "synthetic" else real
        person = next((c.cells for c in table.columns if name_key(c.header) == table.origin.person), None)
        marks = [_marked_codes(column.cells) for column in table.columns]
        for column, marked in zip(table.columns, marks, strict=True):
            holders[name_key(column.header)] += _people(column.cells, marked, person)
        if table.rows >= likeness.ENOUGH_ROWS:
            rare.update(_in_families(table, [marked is not None for marked in marks]))
    yield from (key for key in rare if (real if key in seen_in_real else made_up)[key] <= 1)


def _marked_codes(cells: Cells) -> Flags | None:
    """Which codes mean "yes", if the column is one of ticks."""
    if not 0 < cells.distinct <= 2:
        return None
    values = [value.casefold() for value in (*map(number_text, cells.numbers.tolist()), *cells.words)]
    return np.array([False, *(value in _YES for value in values)]) if set(values) <= _YES | _NO else None


def _people(cells: Cells, marked: Flags | None, person: Cells | None) -> int:
    """How many have the column's tick or, in another column, any value. Two stands for more."""
    rows = cells.filled if marked is None else int(cells.counts[marked].sum())
    if rows < 2 or person is None or marked is None:
        return rows
    whose = person.codes[marked[cells.codes]]
    return 1 if whose[0] != MISSING and (whose == whose[0]).all() else 2


def _in_families(table: RawTable, ticks: Sequence[bool]) -> Iterator[str]:
    """Columns of ticks that share a prefix, or that stand three or more in a row. A lone flag names no label."""
    keys = [name_key(column.header) for column in table.columns]
    prefixes = [_SEPARATOR.split(key)[0] for key in keys]
    shared = Counter(prefix for prefix, tick in zip(prefixes, ticks, strict=True) if tick)
    for tick, group in groupby(range(len(keys)), key=ticks.__getitem__):
        run = list(group)
        yield from (keys[place] for place in run if tick and (len(run) > 2 or shared[prefixes[place]] > 1))
