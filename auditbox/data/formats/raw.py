"""A file's cells, before any of them has been given a meaning."""

import datetime
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count, islice
from pathlib import Path

import numpy as np

from auditbox.data.cells import EXACT_INTEGERS, LARGEST_NUMBER, Cells
from auditbox.data.formats import limits
from auditbox.data.model import Codes, Flags
from auditbox.evidence.plan import FilePlan


@dataclass(frozen=True)
class Origin:
    """What a reader knows about its file besides the path."""

    name: str
    """For messages: "The release out.csv"."""
    section: str
    """For messages: where the plan holds this file's settings."""
    settings: FilePlan
    scratch: Path | None

    def setting(self, example: str) -> str:
        return f"set {example} under [files.{self.section}] in the plan"


@dataclass(frozen=True, eq=False)
class RawColumn:
    header: str
    cells: Cells
    value_labels: Mapping[float, str] = field(default_factory=dict)
    """What SPSS or Stata shows in place of each number."""
    dated: bool = False
    """The numbers were written as dates, and are days since 1970."""


@dataclass(frozen=True, eq=False)
class RawTable:
    origin: Origin
    format: str
    columns: tuple[RawColumn, ...]
    notes: tuple[str, ...] = ()
    delimiter: str | None = None
    kept: Flags | None = None
    """Which of the file's rows these are, when it has empty ones."""

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells.codes) if self.columns else 0


def text_cells(words: Sequence[str], codes: Codes) -> Cells:
    return Cells.of(np.empty(0), list(map(str.strip, words)), codes)


def cells_of_values(values: Sequence[object], codes: Codes) -> Cells:
    """From distinct Python values of any type, with code 1 for the first."""
    plain = [_plain(value) for value in values]
    words = [value if isinstance(value, str) else "" for value in plain]
    parsed = np.array([math.nan if isinstance(value, str) else value for value in plain], float)
    return Cells(np.empty(0), words, codes).rewritten(parsed=parsed)


def _plain(value: object) -> str | float:
    """A number where a float holds it, and otherwise text."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    match value:
        case str():
            return value.replace("\0", " ").strip()
        case None:
            return ""
        case bool():
            return str(value)
        case float():
            return str(value) if abs(value) >= LARGEST_NUMBER else value
        case int() | Decimal():
            return str(value) if abs(float(Decimal(value))) >= EXACT_INTEGERS else float(value)
        case bytes():
            return _plain(value.decode("utf-8", "backslashreplace"))
        case datetime.timedelta():
            return value / datetime.timedelta(days=1)
        case list() | dict():
            return json.dumps(value, sort_keys=True, ensure_ascii=False, default=str)
    return _plain(str(value))


def code_rows(rows: Iterable[Sequence[object]], name: str) -> list[tuple[list[object], Codes]]:
    """The distinct values of each column of equally long rows, and each row's code among them."""
    seen: list[defaultdict[object, int]] = []
    parts: list[list[Codes]] = []
    rows, total = iter(rows), 0
    while batch := list(islice(rows, 512)):
        if not seen:
            seen = [defaultdict(count(1).__next__) for _ in batch[0]]
            parts = [[] for _ in seen]
        total += len(batch)
        limits.check_shape(name, total, len(seen))
        for values, known, codes in zip(zip(*batch, strict=True), seen, parts, strict=True):
            codes.append(np.fromiter(map(known.__getitem__, values), np.int32, len(batch)))
    return [(list(known), np.concatenate(codes)) for known, codes in zip(seen, parts, strict=True)]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
