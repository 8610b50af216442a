"""Any source to a `RawTable`. A reader is imported only when its format is met."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from auditbox.data.formats.delimited import read_delimited
from auditbox.data.formats.jsonlines import read_json_lines
from auditbox.data.formats.layout import tidied
from auditbox.data.formats.raw import Origin, RawTable
from auditbox.errors import AuditboxError, InputError
from auditbox.evidence.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
Part = Literal["train", "holdout", "release", "real"]

_TITLES = {"train": "The training file", "holdout": "The holdout", "release": "The release", "real": "The file"}
_SECTIONS = {"train": "train", "holdout": "holdout", "release": "synthetic", "real": "train"}
_SUFFIXES = {
    "parquet": (".parquet", ".pq"),
    "duckdb": (".duckdb", ".ddb", ".db"),
    "spreadsheet": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "json lines": (".jsonl", ".ndjson", ".json", ".jsonl.gz", ".ndjson.gz", ".json.gz"),
    "spss": (".sav", ".zsav"),
    "stata": (".dta",),
    "sas": (".sas7bdat",),
    "sas transport": (".xpt",),
}
_SIGNATURES = {
    "parquet": rb"PAR1\x15",
    "duckdb": rb".{8}DUCK..\0\0",
    "spreadsheet": rb"PK\x03\x04",
    "json lines": rb'\{"',
    "spss": rb"\$FL[23]@",
    "stata": rb"<stata_dta>",
    "sas transport": rb"HEADER RECORD\*\*\*",
}


def origin_of(source: Source, part: Part, plan: Plan, scratch: Path | None) -> Origin:
    name = f"{_TITLES[part]} {Path(source).name}" if isinstance(source, str | os.PathLike) else f"The {part} table"
    return Origin(name, _SECTIONS[part], getattr(plan.files, _SECTIONS[part]), scratch)


def format_of(path: Path) -> str:
    """By its first bytes, so that a renamed file is still read, and failing that by its name."""
    with path.open("rb") as file:
        start = file.read(32)
    by_content = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, start, re.DOTALL))
    by_name = (kind for kind, suffixes in _SUFFIXES.items() if path.name.lower().endswith(suffixes))
    return next(by_content, None) or next(by_name, "delimited text")


def read(source: Source, origin: Origin) -> RawTable:
    if not isinstance(source, str | os.PathLike):
        from auditbox.data.formats.frames import read_frame

        return tidied(read_frame(source, origin))
    path = Path(source)
    with _explained(origin, "table"):
        if not path.is_file():
            raise InputError(f"{origin.name} {'is not a file' if path.exists() else 'does not exist'}.")
        if not path.stat().st_size:
            raise InputError(f"{origin.name} is empty.")
        kind = format_of(path)
    with _explained(origin, kind):
        table = _read_file(path, kind, origin)
    return tidied(table)


def _read_file(path: Path, kind: str, origin: Origin) -> RawTable:
    if kind == "delimited text":
        return read_delimited(path, origin)
    if kind == "json lines":
        return read_json_lines(path, origin)
    if kind == "spreadsheet":
        from auditbox.data.formats.workbook import read_workbook

        return read_workbook(path, origin)
    if kind in ("parquet", "duckdb"):
        from auditbox.data.formats.database import read_duckdb, read_parquet

        return read_parquet(path, origin) if kind == "parquet" else read_duckdb(path, origin)
    from auditbox.data.formats.frames import read_statistical

    return read_statistical(path, origin, kind=kind)


@contextmanager
def _explained(origin: Origin, kind: str) -> Iterator[None]:
    """The parsers' own messages quote cells, so none of them is passed on."""
    try:
        yield
    except (AuditboxError, MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"{origin.name} cannot be read: {os.strerror(error.errno)}.") from None
        raise InputError(
            f"{origin.name} cannot be read as {kind} data: it is damaged, cut short, locked or in another format "
            f"({type(error).__name__}); export it again."
        ) from None
