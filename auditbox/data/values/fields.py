"""Which columns of the files are the same column, and what the plan says of each."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from auditbox.data.cells import Cells, skeleton
from auditbox.data.formats.reading import Part
from auditbox.data.guard import stand_ins
from auditbox.data.model import CodedColumn, Codes, Column, Floats, Kind, Ranges
from auditbox.data.values.spelling import File, Reading
from auditbox.errors import InputError, Problem, plan_line
from auditbox.evidence.base import Reason, because
from auditbox.evidence.intake import Status
from auditbox.evidence.plan import ColumnPlan, Plan, Role, name_key

_INDEX_HEADER = re.compile(r"|unnamed: 0|__index_level_0__|\.\.\.1")


@dataclass(frozen=True, eq=False)
class Coded:
    column: Column
    codes: dict[Part, Codes]
    labels: Sequence[str] | Floats
    """What codes 1 and up stand for."""

    def apart(self) -> CodedColumn:
        return CodedColumn(self.column, self.codes["train"], self.codes["release"], self.codes.get("holdout"))


@dataclass(eq=False)
class Field:
    """One column across the files. Each step of loading fills in more of it."""

    header: str
    readings: dict[Part, Reading]
    plan: ColumnPlan = field(default_factory=ColumnPlan)
    name: str = ""
    """As the evidence prints it."""
    table: str = ""
    """What the evidence calls its table, if that is one of several."""
    people: Mapping[Part, Codes] = field(default_factory=dict)
    """Whose each row is."""
    stand_in: str | None = None
    """What to print for a header that may be somebody's value."""
    kind: Kind = "category"
    cells: dict[Part, Cells] = field(default_factory=dict)
    role: Role = "other"
    notes: list[Reason] = field(default_factory=list)
    doubts: list[InputError] = field(default_factory=list)
    """Raised only if the column is compared."""
    status: Status = "untested"
    originals: dict[Part, Cells] = field(default_factory=dict)
    """The real files' cells from before they were changed to meet the release's, if they were."""
    unpaired: InputError | None = None
    """The refusal that stands unless a decoder pairs the release's labels with the real ones."""
    refusals: list[InputError] = field(default_factory=list)
    """Why it cannot be compared. The first is raised, unless the column is excluded or shown to be made up."""
    finest: Cells | None = None
    """The middles of the release's ranges, if these had to be widened."""
    ranges: Ranges | None = None
    mapped_back: bool = False
    renamed: bool = False
    """It was paired with the release's column by its contents."""
    whole: "Field | None" = None
    """The column that this one was taken from, if it is no column of the files."""
    is_split: bool = False
    """The release's cells hold several numbers, which are attacked in its place."""
    coded: tuple[dict[Part, Cells], Coded] | None = None
    """The cells that were last coded, and the result."""

    @property
    def said(self) -> str:
        """As messages name it."""
        return self.stand_in or self.header

    @property
    def real(self) -> list[Cells]:
        return [cells for part, cells in self.cells.items() if part != "release"]

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def first(self) -> Cells:
        """The training file's cells, if it has the column."""
        return next(iter(self.cells.values()))

    @property
    def rows(self) -> int:
        """In all the files."""
        return sum(len(cells.codes) for cells in self.cells.values())

    @property
    def is_index(self) -> bool:
        return bool(_INDEX_HEADER.fullmatch(name_key(next(iter(self.readings.values())).raw.header)))

    @property
    def said_in_full(self) -> str:
        """After its table's name, if that is one of several."""
        return ".".join(filter(None, (self.table, self.said)))

    def rewrite_real(self, change: Callable[[Cells], Cells]) -> None:
        """Changes the training file and the holdout alike, and keeps what they held."""
        real: dict[Part, Cells] = {part: cells for part, cells in self.cells.items() if part != "release"}
        self.originals = self.originals or real
        self.cells = self.cells | {part: change(cells) for part, cells in real.items()}

    def note(self, code: str, /, **args: Any) -> None:
        if (note := because(code, **args)) not in self.notes:
            self.notes.append(note)

    def refusal(self, part: Part, cause: str, *settings: tuple[str, object]) -> InputError:
        """Any one of the `settings` settles it. Each is the column's in the plan, or else its file's."""
        origin = self.readings[part].file.table.origin
        name = self.said_in_full
        key = () if self.stand_in else ("columns", name)
        fixes = (
            plan_line(
                (*key, setting) if setting in ColumnPlan.model_fields else ("files", origin.section, setting), value
            )
            + f"\n{plan_line((*key, 'reason'), '...')}" * (value == "excluded")
            for setting, value in (settings if key else ())
        )
        text = f"{origin.name}: the column {name!r} {cause}."
        return InputError(Problem(text, self.table or None, self.said, key, tuple(fixes), origin.section))


def align(files: Mapping[Part, File], plan: Plan, table: str = "") -> list[Field]:
    """The columns of all files, matched by name, in the order of the first file that has each.

    The name of a linked `table` goes before that of each.
    """
    hidden = stand_ins(file.table for file in files.values())
    renamed = {name_key(c.release_name): name_key(name) for name, c in plan.columns.items() if c.release_name}
    fields: dict[str, Field] = {}
    for part, file in files.items():
        readings = _keyed(file)
        if part == "release":
            readings = _renamed(readings, renamed, file)
        for key, known in _paired(readings, fields).items():
            reading = readings[key]
            header = reading.raw.header.strip() or key or "(index)"
            column = fields.setdefault(known, Field(header, {}, table=table))
            column.readings[part] = reading
            column.stand_in = column.stand_in or hidden.get(name_key(header))
    _apply(plan, list(fields.values()))
    return list(fields.values())


def _keyed(file: File) -> dict[str, Reading]:
    readings: dict[str, Reading] = {}
    for place, reading in enumerate(file.readings, 1):
        key = name_key(reading.raw.header)
        if _INDEX_HEADER.fullmatch(key) and (key or place == 1) and "" not in readings:
            key = ""
        elif not key:
            key = f"(unnamed column {place})"
        if key in readings:
            first = file.readings.index(readings[key]) + 1
            raise InputError(f"{file.table.origin.name} has the same name for columns {first} and {place}; rename one.")
        readings[key] = reading
    return readings


def _renamed(readings: dict[str, Reading], renamed: Mapping[str, str], file: File) -> dict[str, Reading]:
    result = {renamed.get(key, key): reading for key, reading in readings.items()}
    if len(result) < len(readings):
        raise InputError(
            f"{file.table.origin.name} has a column under both its real name and its new one; correct release_name in "
            "the plan."
        )
    return result


def _paired(keys: Collection[str], known: Collection[str]) -> dict[str, str]:
    """Each key's known key: itself, or the only one that differs from it in punctuation alone."""
    spare = [key for key in known if key not in keys]
    ours, theirs = Counter(skeleton(key) for key in keys if key not in known), Counter(map(skeleton, spare))
    loose = {bones: key for key in spare if (bones := skeleton(key)) and ours[bones] == theirs[bones] == 1}
    return {key: key if key in known else loose.get(skeleton(key), key) for key in keys}


def _apply(plan: Plan, fields: Sequence[Field]) -> None:
    spelt = {name_key(name): name for name in (*(name for side in plan.linkage or () for name in side), *plan.columns)}
    for column in fields:
        name = spelt.get(name_key(column.header), column.header)
        column.plan = plan.columns.get(name, column.plan)
        column.name = ".".join(filter(None, (column.table, column.plan.alias or column.stand_in or name)))
    for name, uses in Counter(column.name for column in fields).items():
        if uses > 1:
            raise InputError(f"Two columns would both be shown as {name!r}; give each its own alias in the plan.")
