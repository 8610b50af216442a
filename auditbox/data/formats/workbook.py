"""Spreadsheets."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum

from auditbox.data.cells import number_text
from auditbox.data.formats import layout, limits
from auditbox.data.formats.raw import Origin, RawColumn, RawTable, cells_of_values, code_rows, counted
from auditbox.errors import InputError

_SHEET_CELLS = 100_000_000
"""A sheet is read as one dense block, out to its farthest cell."""


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[object]]
    header_index: int
    other_sheets: int


def read_workbook(path: Path, origin: Origin) -> RawTable:
    sheet = open_sheet(path, origin)
    coded = code_rows(sheet.rows[sheet.header_index + 1 :], origin.name)
    headers = map(_text, sheet.rows[sheet.header_index])
    columns = tuple(map(RawColumn, headers, (cells_of_values(values, codes) for values, codes in coded)))
    others = [f"{counted(sheet.other_sheets, 'other sheet')} not read"] if sheet.other_sheets else []
    notes = (f"sheet {sheet.name!r}", *others, *layout.header_notes(sheet.header_index))
    return RawTable(origin, "spreadsheet", columns, notes)


def open_sheet(path: Path, origin: Origin) -> Sheet:
    """The sheet that the plan names, or the only one that holds a table."""
    _check_size(path, origin)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        wanted = origin.settings.sheet
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False)
            for name in names
            if wanted is None or name.strip().casefold() == wanted.strip().casefold()
        }
        filled = [name for name, sheet in sheets.items() if sheet.height] or list(sheets)[:1]
        chosen = [name for name in filled if sheets[name].height > 2 and sheets[name].width > 1] or filled
        if len(chosen) != 1:
            raise InputError(f"{origin.name} has the sheets {', '.join(map(repr, names))}; {origin.setting('sheet')}.")
        rows: list[list[object]] = [list(row) for row in sheets[chosen[0]].to_python(skip_empty_area=False)]
    sample = rows[: layout.SAMPLE_ROWS + (origin.settings.header_row or 0)]
    index = layout.find_header([list(map(_text, row)) for row in sample], origin)
    return Sheet(chosen[0], rows, index, len(names) - 1)


def _text(value: object) -> str:
    return number_text(value) if isinstance(value, float) else str(value).strip()


def _check_size(path: Path, origin: Origin) -> None:
    size = path.stat().st_size
    limits.check_unpacked(origin.name, size, size)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        limits.check_unpacked(origin.name, sum(member.file_size for member in archive.infolist()), size)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                xml = archive.read(name)
                letters = max(set(re.findall(rb' r="([A-Z]{2,3})\d', xml)), key=lambda c: (len(c), c), default=b"Z")
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                rows = max(map(int, re.findall(rb'row r="(\d+)', xml)), default=0)
                if rows * columns > _SHEET_CELLS:
                    raise InputError(
                        f"{origin.name} has a sheet that spans more than the limit of {_SHEET_CELLS:,} cells; "
                        "delete any stray cells far from the table, or save it as CSV."
                    )
