"""Where the table lies in a file that was laid out for people: its header, and the rows that are not records."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from auditbox.data.cells import Cells, fold
from auditbox.data.formats import limits
from auditbox.data.formats.raw import Origin, RawTable, counted
from auditbox.data.model import MISSING
from auditbox.errors import InputError

SAMPLE_ROWS = 200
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
    used = sorted({place for row in rows for place, cell in enumerate(row[:width]) if cell})
    filled = [0 if _is_comment(row, width) else sum(map(bool, row)) for row in rows]
    title_cells = max(2, len(used) // 2)
    for index, row in enumerate(rows):
        # Only the first column, an index, may lack a name.
        complete = filled[index] and all(place < len(row) and row[place] for place in used[1:])
        if complete and not _is_data(row, rows[index + 1 :]):
            return index
        if complete or filled[index] > title_cells:
            break
    halfway = (i for i, cells in enumerate(filled) if 2 * cells > len(used))
    index = next(chain(halfway, (i for i, row in enumerate(rows) if any(row))))
    if _is_data(rows[index], rows[index + 1 :]):
        raise InputError(
            f"{origin.name} has no row of column names that can be recognised; "
            f"add one, or {origin.setting('header_row')}."
        )
    return index


def _is_comment(row: Sequence[str], width: int) -> bool:
    return bool(row) and row[0].startswith("#") and len(row) != width


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row holds values, which must never be taken for names and printed."""
    cells = {place: cell for place, cell in enumerate(row) if cell}
    numbers = [cell for cell in cells.values() if _NUMERIC.fullmatch(cell)]
    others = [other for other in below if other != row]
    recurring = sum(
        any(place < len(other) and other[place] == cell for other in others)
        for place, cell in cells.items()
        if cell not in numbers
    )
    # Years, dates and positions are names that look like numbers.
    periods = all(re.fullmatch(r"(19|20)\d\d(-\d\d){0,2}", number) for number in numbers)
    positions = numbers in ([str(n + start) for n in range(len(numbers))] for start in (0, 1))
    if (periods or positions) and len(set(numbers)) > 1:
        numbers = []
    return 2 * len(numbers) >= len(cells) or recurring + len(numbers) > max(1, len(cells) // 4)


def header_notes(index: int) -> tuple[str, ...]:
    return (f"{counted(index, 'row')} above the header skipped",) if index else ()


def tidied(table: RawTable) -> RawTable:
    """Without empty rows and nameless empty columns. Refuses rows that are plainly not records."""
    name, notes = table.origin.name, list(table.notes)
    limits.check_shape(name, table.rows, len(table.columns))
    columns = [column for column in table.columns if column.header.strip() or column.cells.distinct]
    if len(columns) < len(table.columns):
        notes.append(f"{counted(len(table.columns) - len(columns), 'empty column')} with no name skipped")
    kept = np.zeros(table.rows, bool)
    for place, column in enumerate(columns, 1):
        kept |= column.cells.codes != MISSING
        if max(map(len, [column.header, *column.cells.words])) > limits.CELL_CHARACTERS:
            raise limits.cell_too_long(f"{name}, column {place},")
    if not kept.any():
        raise InputError(f"{name} has no rows of data.")
    if not kept.all():
        notes.append(f"{counted(int((~kept).sum()), 'empty row')} skipped")
        columns = [replace(column, cells=replace(column.cells, codes=column.cells.codes[kept])) for column in columns]
    table = replace(table, columns=tuple(columns), notes=tuple(notes), kept=kept)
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
    values = [cells.at(row) for row in range(1, min(len(cells.codes), 20))]
    return any(value is not None for value in values) and not any(map(_is_word, values))
