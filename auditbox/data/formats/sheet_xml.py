"""What the spreadsheet reader does not tell: how much memory a sheet would take, and the merged cells of an ODS."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from auditbox.data.formats import limits
from auditbox.data.formats.raw import Origin
from auditbox.errors import InputError

Range = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of its first cell, and of its last."""

_SHEET_CELLS = 100_000_000
"""A sheet is read as one dense block, out to the farthest cell that has a value."""
_SPARSE_CELLS = 20_000_000
"""A block past this size, about 1 GB, must have a byte of XML for each cell. A real cell takes some thirty."""
_ROW = re.compile(rb'row r="(\d+)')
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')
_FILLED = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>/]*>\s*<(?!/)')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def check_size(path: Path, origin: Origin) -> None:
    size = path.stat().st_size
    limits.check_unpacked(origin.name, size, size)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        limits.check_unpacked(origin.name, sum(member.file_size for member in archive.infolist()), size)
        for member in archive.infolist():
            if member.filename.startswith("xl/worksheets/") and member.filename.endswith(".xml"):
                limit = min(_SHEET_CELLS, max(_SPARSE_CELLS, member.file_size))
                if _outer_span(archive, member) > limit and _filled_span(archive, member) > limit:
                    raise InputError(
                        f"{origin.name} has a sheet that spans more than the limit of {limit:,} cells; "
                        "delete any stray cells far from the table, or save it as CSV."
                    )


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """They overlap by more than a cell's tag."""
    with archive.open(member) as file:
        piece = b""
        while following := file.read(2**22):
            yield (piece := piece[-256:] + following)


def _outer_span(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    """A quick bound, which counts empty cells that are only formatted."""
    rows, columns = 0, 26
    for piece in _pieces(archive, member):
        rows = max([rows, *map(int, _ROW.findall(piece))])
        columns = max([columns, *map(_column_number, set(_FAR_COLUMN.findall(piece)))])
    return rows * columns


def _filled_span(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    rows = columns = 0
    for piece in _pieces(archive, member):
        if cells := _FILLED.findall(piece):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def is_ods(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def merged_in_ods(path: Path, sheet: str) -> list[Range]:
    from xml.etree.ElementTree import iterparse

    ranges: list[Range] = []
    with zipfile.ZipFile(path) as archive:
        member = archive.getinfo("content.xml")
        if not any(b"number-rows-spanned" in piece for piece in _pieces(archive, member)):
            return ranges
        row = 0
        with archive.open(member) as file:
            for _, element in iterparse(file):
                if element.tag == f"{_TABLE}table-row":
                    column = 0
                    for cell in element:
                        if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                            ranges.append(((row, column), (row + height - 1, column)))
                        column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
                    element.clear()
                elif element.tag == f"{_TABLE}table":
                    if element.get(f"{_TABLE}name") == sheet:
                        break
                    ranges, row = [], 0
    return ranges
