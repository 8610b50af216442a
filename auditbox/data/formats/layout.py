"""Where the table lies in a file that was laid out for people: its header, and the rows that are not records."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat, zip_longest

import numpy as np

from auditbox.data.cells import Cells, fold
from auditbox.data.formats import likeness, limits
from auditbox.data.formats.likeness import Beneath, Sign
from auditbox.data.formats.raw import Origin, RawTable
from auditbox.data.model import MISSING
from auditbox.errors import InputError
from auditbox.evidence.base import Reason, because

SAMPLE_ROWS = 200
TITLE_CELLS = 3
_NOTE_ROWS = 30
"""How far below what seems the header another is looked for."""
_NOT_A_NAME = re.compile(r"[\W\d]")
"""Such as `<5`, which is unlike the numbers beneath it all the same."""
_NUMERIC = re.compile(r"[-+]?\d[\d.,:/ -]*")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt|razem|totaal|totale")


def usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, float]:
    """The commonest number of fields in the rows that hold anything, and the share of them that have it."""
    widths = Counter(len(row) for row in rows if any(row))
    width = max(widths, key=lambda fields: (widths[fields], fields), default=0)
    return width, widths[width] / max(1, widths.total())


def find_header(rows: Sequence[Sequence[str]], origin: Origin) -> int:
    """The index of the row of column names among a file's first rows, which are stripped text."""
    if not any(map(any, rows)):
        raise InputError(f"{origin.name} is empty.")
    if (stated := origin.settings.header_row) is not None:
        if stated > len(rows) or not any(rows[stated - 1]):
            raise InputError(f"{origin.name} has no column names in row {stated}, which the plan gives as header_row.")
        return stated - 1
    width, _ = usual_width(rows)
    used = [place for place in range(width) if any(place < len(row) and row[place] for row in rows)]
    filled = [0 if _is_note(row, width) else len(row) - row.count("") for row in rows]

    def is_complete(index: int) -> bool:
        """Only the first column, an index, may lack a name."""
        return bool(filled[index]) and all(place < len(rows[index]) and rows[index][place] for place in used[1:])

    title_cells = max(2, len(used) // 2)
    first_full = next((i for i in range(len(rows)) if is_complete(i) or filled[i] > title_cells), None)
    halfway = (i for i, cells in enumerate(filled) if 2 * cells > len(used))
    index = next(chain(halfway, (i for i, row in enumerate(rows) if any(row))))
    if first_full is not None and is_complete(first_full) and not _is_record(rows, first_full):
        index = first_full
    elif _is_record(rows, index) or _is_title(rows, index):
        raise no_header(origin)
    for later in range(index + 1, min(len(rows), index + _NOTE_ROWS)):
        if is_complete(later) and _is_names(rows, later, first=not any(filled[index + 1 : later])):
            if any(rows[later - 1]) and filled[later - 1]:
                raise InputError(
                    f"{origin.name} has a second header row: rows {index + 1} and {later + 1} both look like column "
                    f"names. Remove the rows that are notes or units, or {origin.setting('header_row')}."
                )
            index = later  # units never stand apart from their names
    return index


def no_header(origin: Origin) -> InputError:
    return InputError(
        f"{origin.name} has no row of column names that can be recognised, and a person's values must not be printed "
        f"as names; add one, or {origin.setting('header_row')}."
    )


def _is_note(row: Sequence[str], width: int) -> bool:
    """A comment, or a caption and what it captions: "Extract for:", then a name."""
    cells = list(filter(None, row))
    if not cells or (row[0].startswith("#") and len(row) != width):
        return True
    return len(cells) == 2 and cells[0].endswith(":") and not cells[1].endswith(":")


def _is_title(rows: Sequence[Sequence[str]], index: int) -> bool:
    """A few cells at the left, above rows that all reach further."""
    reach = [max(place for place, cell in enumerate(row, 1) if cell) for row in rows[index:] if any(row)]
    return (
        sum(map(bool, rows[index])) <= TITLE_CELLS
        and len(reach) > 2
        and min(reach[1:]) > reach[0]
        and rows[index][-1] == ""
    )


def _beneath(rows: Sequence[Sequence[str]], index: int) -> Iterator[Beneath]:
    below = [row for row in rows[index + 1 :] if row != rows[index]]
    return map(Beneath.of, rows[index], chain(zip_longest(*below, fillvalue=""), repeat(())))


def _is_record(rows: Sequence[Sequence[str]], index: int) -> bool:
    return likeness.is_record(rows[index], likeness.signs(rows[index], _beneath(rows, index)))


def _is_names(rows: Sequence[Sequence[str]], index: int, *, first: bool) -> bool:
    """Whether a row below the header is unlike the rest. In the `first` one, a word above numbers is enough."""
    cells, odd = list(filter(None, rows[index])), []
    if len(rows) - index < 3 or len(set(cells)) < len(cells) or rows[index] in rows[:index]:
        return False
    for place, sign in enumerate(likeness.signs(rows[index], _beneath(rows, index))):
        if sign is Sign.VALUE:
            return False
        if sign is Sign.NAME and not _NOT_A_NAME.match(rows[index][place]):
            odd.append(place)
    if len(odd) != 1 or not first:
        return len(odd) > 1
    column = [row[odd[0]] for row in rows[index + 1 :] if odd[0] < len(row) and row[odd[0]]]
    return len(column) >= likeness.ENOUGH_ROWS and all(map(_NUMERIC.fullmatch, column))


def header_notes(index: int) -> tuple[Reason, ...]:
    return (because("file.rows_above", n=index),) if index else ()


def tidied(table: RawTable) -> RawTable:
    """Without empty rows and nameless empty columns. Refuses rows that are plainly not records."""
    name, notes = table.origin.name, list(table.notes)
    limits.check_shape(name, table.rows, len(table.columns))
    places = [place for place, column in enumerate(table.columns) if column.header.strip() or column.cells.distinct]
    columns = [table.columns[place] for place in places]
    if len(columns) < len(table.columns):
        notes.append(because("file.empty_columns", n=len(table.columns) - len(columns)))
    kept = np.zeros(table.rows, bool)
    for place, column in enumerate(columns, 1):
        kept |= column.cells.codes != MISSING
        if max(map(len, [column.header, *column.cells.words])) > limits.CELL_CHARACTERS:
            raise limits.cell_too_long(f"{name}, column {place},")
    if not kept.any() and not table.origin.may_be_empty:
        raise InputError(f"{name} has no rows of data.")
    if not kept.all():
        notes.append(because("file.empty_rows", n=int((~kept).sum())))
        columns = [replace(column, cells=replace(column.cells, codes=column.cells.codes[kept])) for column in columns]
    table = replace(table, columns=tuple(columns), notes=tuple(notes), kept=kept, places=tuple(places))
    _refuse_other_rows(table)
    return table


def _refuse_other_rows(table: RawTable) -> None:
    name, columns = table.origin.name, [column.cells for column in table.columns]
    if len(columns) < 2 or table.rows < 3:
        return
    if all(column.header.strip() in column.cells.words for column in table.columns if column.header.strip()):
        raise InputError(f"{name} repeats its header among the rows, as joined files do; remove the repeats.")
    first, *rest = (cells.at(-1) for cells in columns)
    is_total = isinstance(first, str) and _TOTAL.fullmatch(fold(first))
    if is_total and _held_once(columns[0], -1) and not any(map(_is_word, rest)):
        raise InputError(f"{name} ends with a row of totals, which is not a person; remove that row.")
    numeric = [cells for cells in columns if _numeric_below_first_row(cells)]
    units = [cells for cells in numeric if _is_word(cells.at(0)) and _held_once(cells, 0)]
    if len(units) > 1 and all(cells in units or cells.at(0) is None for cells in numeric):
        raise InputError(
            f"{name} has a second header row, of units or labels, above its numbers; remove it, "
            f"or {table.origin.setting('header_row')} if it holds the names."
        )


def _is_word(value: float | str | None) -> bool:
    return isinstance(value, str) and not _NUMERIC.fullmatch(value)


def _held_once(cells: Cells, row: int) -> bool:
    return bool(cells.counts[cells.codes[row]] == 1)


def _numeric_below_first_row(cells: Cells) -> bool:
    codes = set(cells.codes[1:20].tolist()) - {MISSING}
    words = (cells.words[code - 1 - len(cells.numbers)] for code in codes if code > len(cells.numbers))
    return bool(codes) and all(map(_NUMERIC.fullmatch, words))
