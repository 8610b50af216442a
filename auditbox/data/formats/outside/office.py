"""Workbooks: Office Open XML (ECMA-376) and OpenDocument (ODF 1.3). `excel_records` has the two binary formats."""

import html
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse

from auditbox.data.formats import workbook
from auditbox.data.formats.outside import excel_records
from auditbox.data.formats.outside.archives import around_members
from auditbox.data.formats.outside.binary import strings
from auditbox.data.formats.outside.shown import beyond_the_value
from auditbox.data.formats.raw import Extra, RawTable, line_of
from auditbox.evidence.outside import Place

_MEMBERS: dict[Place, str] = {
    "unused_labels": r"xl/sharedStrings\.(xml|bin)",
    "properties": r"docProps/\w+\.xml|customXml/\w+\.xml|meta\.xml|docMetadata/LabelInfo\.xml|xl/persons/\w+\.xml",
    "comments": r"content\.xml|xl/((comments|threadedComments|drawings)/\w+|comments\w*)\.(xml|bin)|xl/.*\.vml"
    r"|xl/worksheets/sheet\w*\.(xml|bin)",
    "definitions": r"xl/(workbook|connections|tables/\w+|queryTables/\w+)\.(xml|bin)",
    "settings": r"\[Content_Types\]\.xml|(.*/)?_rels/.*\.rels|xl/(styles|calcChain|metadata|theme/\w+)\.(xml|bin)"
    r"|xl/featurePropertyBag/\w+\.xml|xl/worksheets/binaryIndex\d*\.bin"
    r"|META-INF/manifest\.xml|manifest\.rdf|(settings|styles)\.xml|Configurations2/.*\.xml",
}
"""The members of the zip that hold only text and layout, by the place under which their text is reported. Any other
member, such as a chart or a pivot cache, keeps the release from passing."""
_SMALL = r"mimetype|xl/printerSettings/\w+\.bin|docProps/thumbnail\.\w+|Thumbnails/thumbnail\.png"
"""A printer's settings, and the picture of the first cells that a program draws anew each time that it saves."""
_SMALL_BYTES = 2**17

_PLAIN_CELL = re.compile(
    rb'<c(?: [rst]="\w+")*(?: ?/>|>(?:<v>[^<]*</v>|<v ?/>|<is><t(?: xml:space="preserve")?>[^<]*</t></is>)?</c>)'
    rb'|<table:table-cell(?: office:((?:date-|time-|boolean-)?value="[^"]*)"'
    rb'| (?:office:(?:value-type|currency)|calcext:value-type|table:style-name|table:number-\w+-\w+)="[^"]*")*'
    rb"(?:/>|>(?:<text:p>([^<]*)</text:p>|<text:p/>)?</table:table-cell>)"
)
"""A cell with nothing but the value that is read. In OpenDocument, also with the text that is shown for it."""
_PARAGRAPHS = {"si", "is", "text", "p", "h"}
"""Elements whose text may be cut into differently formatted runs, which are joined before the search."""
_COPIES = {"tracked-changes", "dde-link", "data-pilot-table", "binary-data", "inputCells", "sparklineGroup"}
"""Elements that keep copies of cells, present or past. The values are not laid out as rows, so cannot be searched."""
_TYPED_BY_HAND = ("string-value", "prompt", "error", "descr", "Target")
_NUMBER = re.compile(r"[-\d.E]{0,6}|-?\d*\.\d+\w{0,3}|\$?[A-Z]{1,3}\$?\d{1,5}(:\$?[A-Z]{1,3}\$?\d+)?|\d+:\d+")
"""An attribute that is a size, a count or a range of cells."""
_REFERENCE = re.compile(r'("[^"]*")|\$?\b[A-Z]{1,3}\$?\d+\b')


def in_workbook(path: Path, tables: Sequence[RawTable]) -> Iterator[Extra]:
    shown: set[str] = set()
    with workbook.opened(path, tables[0].origin) as (book, names):
        read = {workbook.chosen(book, names, table.origin) for table in tables}
        yield Extra("names", book.sheet_names)
        for name in names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            shown.update(cell for row in rows for cell in row if isinstance(cell, str))
            if name not in read:
                yield Extra("other_sheets", list(map(line_of, rows)))
    shown = {_squeezed(line) for text in shown for line in (text, *text.splitlines())}
    for extra in _in_members(path) if zipfile.is_zipfile(path) else excel_records.in_xls(path):
        is_text = extra.text and extra.place in ("comments", "unused_labels")
        yield Extra(extra.place, [t for t in extra.text or () if _squeezed(t) not in shown]) if is_text else extra


def _squeezed(text: str) -> str:
    return "".join(text.replace("_x000D_", "").split())


def _in_members(path: Path) -> Iterator[Extra]:
    with zipfile.ZipFile(path) as archive:
        yield from around_members(path, archive)
        listed = b"".join(archive.read(name) for name in archive.namelist() if "_rels/workbook." in name)
        sheets = b"".join(archive.read(name) for name in archive.namelist() if name == "xl/workbook.xml")
        if sheets and len(re.findall(rb"<(?:\w+:)?sheet ", sheets)) < len(re.findall(rb'/worksheet"', listed)):
            yield Extra("other_sheets", None)
        for member in (member for member in archive.infolist() if member.file_size):
            name = member.filename
            place = next((place for place, names in _MEMBERS.items() if re.fullmatch(names, name)), None)
            if name.startswith("xl/worksheets/sheet") and name.removeprefix("xl/").encode() not in listed:
                yield Extra("other_sheets", None)  # one that the workbook no longer lists
            elif place and name.endswith(".bin"):
                yield from excel_records.in_xlsb(archive.read(member))
            elif place:
                yield from _in_xml(archive.read(member), place)
            elif re.fullmatch(_SMALL, name) and member.file_size <= _SMALL_BYTES:
                yield Extra("settings", strings(archive.read(member)))
            else:
                yield Extra("attachments", None)


def _in_xml(data: bytes, place: Place) -> Iterator[Extra]:
    cells = ((value.decode(), html.unescape(text.decode())) for value, text in set(_PLAIN_CELL.findall(data)))
    yield Extra(place, sorted({beyond_the_value(text, value) for value, text in cells} - {""}))
    found: dict[Place, list[str]] = {"settings": [], "formulas": [], "comments": []}
    text = found.setdefault(place, [])
    events = list(iterparse(io.BytesIO(_PLAIN_CELL.sub(b"", data)), ("start", "comment", "pi", "start-ns")))
    found["settings"] += (node[1] for event, node in events if event == "start-ns")
    inside: set[object] = set()
    for event, node in (each for each in events if each[0] != "start-ns"):
        tag = node.tag.rpartition("}")[2] if event == "start" else ""
        for key, value in node.items():
            if key.endswith("}formula"):
                found["formulas"].append(_REFERENCE.sub(r"\1", value))
            elif place == "properties" or key.endswith(_TYPED_BY_HAND) or tag in ("filter", "customFilter"):
                found["properties" if place == "properties" else "comments"].append(value)
            elif not _NUMBER.fullmatch(value):
                found["settings"].append(value)
        if tag in _COPIES and (len(node) or tag == "inputCells"):
            yield Extra("attachments", None)
        if node in inside or tag == "v":  # `v` is the value of a cell that has a formula
            continue
        if tag in _PARAGRAPHS:
            inside.update(node.iter())
            text.append("".join(_runs(node)))
        elif tag == "f":
            found["formulas"].append(_REFERENCE.sub(r"\1", node.text or ""))
        else:
            text += (node.text or "").splitlines()
        text += (node.tail or "").splitlines()
    found["formulas"] = list(dict.fromkeys(found["formulas"]))
    for where, lines in found.items():
        yield Extra(where, [line for line in lines if line.strip()])


def _runs(node: Element) -> Iterator[str]:
    """With a space for each element that is one, or that is set apart from the text, as a reading aid is."""
    yield node.text or ""
    for child in node:
        if child.tag.rpartition("}")[2] in ("s", "tab", "line-break", "br", "rPh"):
            yield " "
        yield from filter(None, [*_runs(child), child.tail])
