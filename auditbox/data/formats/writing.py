"""Some of a file's rows, written in the file's own format with their values untouched."""

import gzip
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from auditbox.data.formats import delimited, jsonlines
from auditbox.data.formats.raw import Origin
from auditbox.data.formats.text import Text, read_text
from auditbox.data.model import Flags

Row = TypeVar("Row")
Parts = Mapping[Path, Flags]
"""For each file to write, which of the source's rows it gets."""

_WRITTEN_AS = {"spreadsheet": ".xlsx", "sas": ".xpt"}
"""Only the vendors' own programs write xls and sas7bdat."""


def suffix_for(source: Path, kind: str) -> str:
    suffixes = source.suffixes
    return _WRITTEN_AS.get(kind) or "".join(suffixes[-2:] if source.suffix.lower() == ".gz" else suffixes[-1:])


def write_parts(source: Path, kind: str, origin: Origin, parts: Parts) -> None:
    if kind == "delimited text":
        _write_delimited(read_text(source, origin), origin, parts)
    elif kind == "json lines":
        _write_json(read_text(source, origin), origin, parts)
    elif kind == "spreadsheet":
        _write_workbook(source, origin, parts)
    elif kind in ("parquet", "duckdb"):
        _write_database(source, kind, origin, parts)
    else:
        _write_statistical(source, kind, origin, parts)


def _chosen(rows: list[Row], chosen: Flags) -> list[Row]:
    return [row for row, wanted in zip(rows, chosen.tolist(), strict=True) if wanted]


def _write_text(path: Path, like: Text, pieces: Iterable[str]) -> None:
    encoding = "utf-8-sig" if like.encoding == "utf-8" and like.data.startswith(b"\xef\xbb\xbf") else like.encoding
    data = "".join(pieces).encode(encoding)
    path.write_bytes(gzip.compress(data, compresslevel=6, mtime=0) if like.gzipped else data)


def _write_delimited(text: Text, origin: Origin, parts: Parts) -> None:
    dialect = delimited.find_dialect(text, origin)
    top = list(islice(text.lines(newline=""), dialect.header_lines))
    body = delimited.body(text.lines(newline=""), dialect, origin)
    rows = [written for fields, written in body if "".join(fields).strip()]
    for path, chosen in parts.items():
        _write_text(path, text, [*top, *_chosen(rows, chosen)])


def _write_json(text: Text, origin: Origin, parts: Parts) -> None:
    rows = [written for _, written in jsonlines.objects(text, origin)]
    for path, chosen in parts.items():
        lines = _chosen(rows, chosen)
        _write_text(path, text, ["[\n", ",\n".join(lines), "\n]\n"] if jsonlines.is_array(text) else lines)


def _write_workbook(source: Path, origin: Origin, parts: Parts) -> None:
    from openpyxl import Workbook

    from auditbox.data.formats.workbook import open_sheet

    sheet = open_sheet(source, origin)
    top, rows = sheet.rows[: sheet.header_index + 1], sheet.rows[sheet.header_index + 1 :]
    for path, chosen in parts.items():
        book = Workbook(write_only=True)
        page = book.create_sheet(sheet.name)
        for row in (*top, *_chosen(rows, chosen)):
            page.append([_sheet_cell(page, value) for value in row])
        book.save(path)


def _sheet_cell(page: object, value: object) -> object:
    from openpyxl.cell import WriteOnlyCell

    if value == "":
        return None
    if not isinstance(value, str | float):
        return value
    # Left to itself, openpyxl makes a formula of text that starts with "=", and drops a number's last digit.
    cell = WriteOnlyCell(page, value if isinstance(value, str) else repr(value))  # type: ignore[arg-type]
    cell.data_type = "s" if isinstance(value, str) else "n"
    return cell


def _write_database(source: Path, kind: str, origin: Origin, parts: Parts) -> None:
    from auditbox.data.formats.database import opened, quoted
    from auditbox.data.formats.scanning import literal

    with opened(origin, source, writable=next(iter(parts)).parent) as db:
        schema, table = map(quoted, db.attach(source) if kind == "duckdb" else ("", ""))
        relation = f"source.{schema}.{table}" if kind == "duckdb" else db.parquet(source)
        marks = db.folder / "marks.csv"
        for path, chosen in parts.items():
            marks.write_bytes(np.where(chosen, b"1\n", b"0\n").tobytes())
            db.sql.execute(
                "CREATE OR REPLACE TABLE marks AS "
                f"FROM read_csv({db.pattern(marks)}, columns = {{mark: 'BOOLEAN'}}, auto_detect = false, "
                "header = false, hive_partitioning = false)"
            )
            rows = f"SELECT whole.* FROM {relation} AS whole POSITIONAL JOIN marks WHERE marks.mark"
            if kind == "parquet":
                db.sql.execute(f"COPY ({rows}) TO {literal(path.absolute())} (FORMAT parquet)")
            else:
                db.sql.execute(
                    f"ATTACH {literal(path.absolute())} AS part (TYPE duckdb); "
                    f"CREATE SCHEMA IF NOT EXISTS part.{schema}; CREATE TABLE part.{schema}.{table} AS {rows}; "
                    "DETACH part"
                )


def _write_statistical(source: Path, kind: str, origin: Origin, parts: Parts) -> None:
    import pyreadstat

    from auditbox.data.formats.frames import open_statistical

    codes = {"user_missing": True} if kind == "spss" else {}
    # Dates stay as the program's own numbers, under their own display formats.
    frame, meta = open_statistical(source, kind, origin, disable_datetime_conversion=True, **codes)
    formats = {name: form for name, form in meta.original_variable_types.items() if form and form != "NULL"}
    titles = {name: title for name, title in meta.column_names_to_labels.items() if title}
    shared = {"column_labels": titles, "variable_format": formats}
    for path, chosen in parts.items():
        if kind == "spss":
            labels, missing = meta.variable_value_labels, meta.missing_ranges
            pyreadstat.write_sav(frame[chosen], path, variable_value_labels=labels, missing_ranges=missing, **shared)
        elif kind == "stata":
            pyreadstat.write_dta(frame[chosen], path, variable_value_labels=meta.variable_value_labels, **shared)
        else:
            pyreadstat.write_xport(frame[chosen], path, table_name=meta.table_name, **shared)
