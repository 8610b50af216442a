"""A file's cells, before any of them has been given a meaning."""

import datetime
import json
import math
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, cast

import numpy as np

from auditbox.data.cells import EXACT_INTEGERS, LARGEST_NUMBER, Cells, fold_all
from auditbox.data.formats import limits
from auditbox.data.model import Codes, Flags, Floats
from auditbox.errors import InputError
from auditbox.evidence.base import Reason
from auditbox.evidence.outside import Place
from auditbox.evidence.plan import FilePlan, name_key

if TYPE_CHECKING:
    import pandas as pd


Progress: TypeAlias = Callable[[float], None]
"""Takes the share of a file that has been read. It may be called from any thread."""


def unwatched(done: float) -> None:
    """The progress that nobody is shown."""


def scratch_or_default(scratch: Path | None) -> Path:
    """Left to itself, Python passes over a `TMPDIR` that is missing, and so puts data on another disk."""
    folder = Path(scratch or os.environ.get("TMPDIR") or tempfile.gettempdir()).absolute()
    if not folder.is_dir():
        raise InputError("The folder for temporary files does not exist; create or mount it, or correct TMPDIR.")
    return folder


@dataclass(frozen=True)
class Origin:
    """What a reader knows about its file besides the path."""

    name: str
    """For messages: "The release out.csv"."""
    section: str
    """For messages: where the plan holds this file's settings."""
    settings: FilePlan
    scratch: Path | None
    progress: Progress = unwatched
    as_text: frozenset[str] = frozenset()
    """The name keys of the columns whose text must be kept as written, since `250.10` is not the code `250.1`."""
    person: str | None = None
    """The name key of the person column."""
    may_be_empty: bool = False
    """It is one of several linked tables, and so may have a header and no rows."""

    def private_folder(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(dir=scratch_or_default(self.scratch))

    def setting(self, example: str) -> str:
        return f"set {example} under [files.{self.section}] in the plan"

    def choice(self, names: Sequence[str], kind: Literal["sheet", "table"]) -> str:
        """The one that the plan names, or the only one. No message gives a name, which may be a person's."""
        wanted = getattr(self.settings, kind)
        if wanted in names:
            return str(wanted)
        fitting = [name for name in names if wanted is None or name_key(name) == name_key(wanted)]
        if len(fitting) == 1:
            return fitting[0]
        if not names:
            raise InputError(f"{self.name} holds no {kind}.")
        cause = f"{counted(len(names), kind)} with data" if wanted is None else f"no {kind} of the name in the plan"
        raise InputError(f"{self.name} has {cause}; {self.setting(kind)} to the name of the one to read.")


@dataclass(frozen=True)
class Declared:
    """The values that an SPSS, Stata or SAS file declares to mean "no value". A release may still hold them."""

    ranges: tuple[tuple[float, float], ...] = ()
    words: frozenset[str] = frozenset()
    """Folded: the codes as programs write them, and their labels."""

    def __bool__(self) -> bool:
        return bool(self.ranges or self.words)

    def covers(self, numbers: Floats) -> Flags:
        covered = np.zeros(len(numbers), bool)
        for low, high in self.ranges:
            covered |= (numbers >= low) & (numbers <= high)
        return covered

    def blanked(self, cells: Cells) -> Cells:
        """The same object, if it holds none of them."""
        covered = self.covers(cells.numbers)
        listed = [word in self.words for word in fold_all(cells.words)] if self.words else []
        if not covered.any() and not any(listed):
            return cells
        words = ["" if gone else word for word, gone in zip(cells.words, listed, strict=True)] if listed else None
        return cells.rewritten(numbers=np.where(covered, np.nan, cells.numbers), words=words)


@dataclass(frozen=True, eq=False)
class RawColumn:
    header: str
    cells: Cells
    value_labels: Mapping[float, str] = field(default_factory=dict)
    """What SPSS or Stata shows in place of each number."""
    dated: bool = False
    """The numbers were written as dates, and are days since 1970."""
    declared: Declared = Declared()
    """These are already missing in `cells`."""


@dataclass(frozen=True)
class Extra:
    """Something that a source holds outside the cells that were read."""

    place: Place
    text: Sequence[str] | None
    """Its lines, labels or other pieces. None if it is not text that can be searched."""


def line_of(row: Iterable[object]) -> str:
    return "\t".join(str(cell) for cell in row if cell is not None and cell != "")


@dataclass(frozen=True, eq=False)
class RawTable:
    origin: Origin
    format: str
    columns: tuple[RawColumn, ...]
    notes: tuple[Reason, ...] = ()
    delimiter: str | None = None
    kept: Flags | None = None
    """Which of the source's rows these are: all but the empty ones."""
    places: tuple[int, ...] = ()
    """Which of the source's columns these are: all but those with neither a name nor a value."""
    source: "Path | pd.DataFrame | None" = None
    folder: Path | None = None
    """The folder that was given, if it was found in one."""
    extras: tuple[Extra, ...] = ()
    """What the reader met beside the cells. `formats.outside` finds the rest."""
    withheld: frozenset[Place] = frozenset()
    """Writers keep the column titles, the labels in use, the table's name and its types, unless these are at fault."""

    def written_name(self, name: str) -> str:
        """A name that the plan gives is kept, since the plan must find the table in what is written."""
        is_stated = self.origin.settings.sheet or self.origin.settings.table
        return "data" if "names" in self.withheld and not is_stated else name

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells.codes) if self.columns else 0


def text_cells(words: Sequence[str], codes: Codes) -> Cells:
    return Cells.of(np.empty(0), list(map(str.strip, words)), codes)


def cells_of_values(values: Sequence[object], codes: Codes) -> Cells:
    """From distinct Python values of any type, with code 1 for the first."""
    if set(map(type, values)) <= {str, type(None)}:
        texts = [value or "" for value in cast("Sequence[str | None]", values)]
        return text_cells([text.replace("\0", " ") for text in texts] if "\0" in "".join(texts) else texts, codes)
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


def columns_of(
    headers: Sequence[str], rows: Iterable[Sequence[object]], origin: Origin, expected: int = 0
) -> tuple[RawColumn, ...]:
    """From equally long rows of Python values, of which about `expected` will come."""
    seen: list[defaultdict[object, int]] = [defaultdict(count(1).__next__) for _ in headers]
    parts: list[list[Codes]] = [[np.empty(0, np.int32)] for _ in headers]
    rows, total = iter(rows), 0
    while batch := list(islice(rows, 512)):
        total += len(batch)
        limits.check_shape(origin.name, total, len(headers))
        for values, known, codes in zip(zip(*batch, strict=True), seen, parts, strict=True):
            codes.append(np.fromiter(map(known.__getitem__, values), np.int32, len(batch)))
        if total < expected and total % 2**14 == 0:
            origin.progress(total / expected)
    return tuple(
        RawColumn(header, cells_of_values(list(known), np.concatenate(codes)))
        for header, known, codes in zip(headers, seen, parts, strict=True)
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
