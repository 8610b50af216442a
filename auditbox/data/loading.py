"""The steps from files to `Aligned`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from auditbox.data import identifiers as echoes
from auditbox.data.cells import Cells
from auditbox.data.fingerprint import fingerprint
from auditbox.data.formats import reading as formats
from auditbox.data.formats.reading import Part, Source
from auditbox.data.model import MISSING, Aligned, Codes, Study, Table
from auditbox.data.reconcile import recoding
from auditbox.data.reconcile.ranges import settle_numbers
from auditbox.data.roles import has_undeclared_repeats, set_role
from auditbox.data.values.coding import Coded, code, code_people, in_content_order
from auditbox.data.values.fields import Field, align
from auditbox.data.values.spelling import File
from auditbox.data.values.typed import set_values
from auditbox.errors import InputError
from auditbox.evidence.intake import ColumnRead, FileRead, Intake
from auditbox.evidence.plan import Plan

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 3
_COMPARED_ROLES = ("other", "quasi-identifier", "sensitive")


def load(
    *,
    synthetic: Source,
    train: "Source | None" = None,
    holdout: "Source | None" = None,
    plan: Plan,
    scratch: Path | None = None,
) -> Study:
    """Reads the files, which may be of any mix of formats. Temporary files go in `scratch`."""
    if train is None and holdout is not None:
        raise InputError("A holdout is of no use without the training file; give both.")
    files = read_files({"train": train, "holdout": holdout, "release": synthetic}, plan, scratch)
    fields = typed_fields(files, plan, check_plan=train is not None)
    fingerprints: dict[str, str] = dict(zip(files, _each(partial(fingerprint, fields), files), strict=True))
    if train is None:
        return Study((), _intake(files, fields, set(), {}), fingerprints)
    if fingerprints["train"] == fingerprints.get("holdout"):
        raise InputError(
            f"{files['holdout'].table.origin.name} holds the same rows as the training file, so one file was given "
            "twice; the holdout must be real people whom the generator never saw."
        )
    compared = [field for field in fields if _is_compared(field)]
    _check_columns(files, fields, compared)
    unordered, refusals = _on_one_footing(compared)
    columns = in_content_order(unordered)
    searched = echoes.identifiers(fields)
    people = code_people(person_field(fields), {p: file.table.rows for p, file in files.items() if p != "release"})
    people["release"] = np.arange(files["release"].table.rows, dtype=np.int32)
    coded = {part: Table(np.stack([column.codes.pop(part) for column in columns]), people[part]) for part in files}
    tables = Aligned(
        columns=tuple(column.column for column in columns),
        train=coded["train"],
        release=coded["release"],
        holdout=coded.get("holdout"),
        identifiers=tuple(identifier for _, identifier in searched),
        unpaired={columns.index(column): refusal for column, refusal in refusals.items()},
    )
    return Study(
        (tables,), _intake(files, fields, {*compared, *(field for field, _ in searched)}, people), fingerprints
    )


def read_files(sources: Mapping[Part, "Source | None"], plan: Plan, scratch: Path | None) -> dict[Part, File]:
    def read(part: Part) -> File:
        return File(formats.read(given[part], formats.origin_of(given[part], part, plan, scratch)))

    given = {part: source for part, source in sources.items() if source is not None}
    return dict(zip(given, _each(read, given), strict=True))


def _each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """DuckDB and numpy let go of the interpreter, so files and columns overlap. The first item's error wins."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, items))


def typed_fields(files: Mapping[Part, File], plan: Plan, *, check_plan: bool) -> list[Field]:
    """The columns of all files, each with its type, its values and its role."""
    fields = align(files, plan, check_plan=check_plan)
    for field in fields:
        set_values(field, (*plan.missing, *field.plan.missing))
        set_role(field)
    return fields


def person_field(fields: Sequence[Field]) -> Field | None:
    return next((field for field in fields if field.role == "person"), None)


def _is_constant(columns: Sequence[Cells]) -> bool:
    return all(np.count_nonzero(cells.counts) == 1 for cells in columns) and len({c.at(0) for c in columns}) == 1


def _tells_nothing(field: Field) -> bool:
    release = [cells for part, cells in field.cells.items() if part == "release"]
    return all(_is_constant(columns) for columns in (field.real, release) if columns)


def _is_withheld(field: Field) -> bool:
    """The release has the column, but empty, or blanked out with one label that no real row has."""
    release = field.cells.get("release")
    if release is None or not field.real or _tells_nothing(field) or not _is_constant([release]):
        return False
    if not release.distinct:
        return True
    return not any(np.isin(release.numbers, c.numbers).any() or set(release.words) & set(c.words) for c in field.real)


def _is_compared(field: Field) -> bool:
    shared = "train" in field.cells and "release" in field.cells
    return shared and field.role in _COMPARED_ROLES and not _is_constant(field.real) and not _is_withheld(field)


def _check_columns(files: Mapping[Part, File], fields: Sequence[Field], compared: Sequence[Field]) -> None:
    if not compared:
        shared = any("train" in field.cells and "release" in field.cells for field in fields)
        cause = (
            " that can be compared: each shared one is an identifier, free text, excluded, constant or empty."
            if shared
            else "; check that they are the right files, or give release_name for each column in the plan."
        )
        raise InputError(f"{files['release'].table.origin.name} and the training file have no column in common{cause}")
    person = [field for field in fields if field.role == "person"]
    for part, file in files.items():
        lacking = [repr(field.header) for field in (*compared, *person) if part not in field.cells]
        if lacking and part != "release":
            raise InputError(
                f"{file.table.origin.name} lacks the column{'s' * (len(lacking) > 1)} {', '.join(lacking)}; "
                "the training file and the holdout must be cut from one table."
            )


def _on_one_footing(fields: Sequence[Field]) -> tuple[list[Coded], dict[Coded, InputError]]:
    """The columns, and the refusal for each one whose labels could not be paired."""
    settled: list[Field] = []
    unsettled: list[Field] = []
    for field in fields:
        if field.doubts:
            raise field.doubts[0]
        if field.kind in ("number", "date"):
            settle_numbers(field)
        if field.kind in ("number", "date") or recoding.settle_spellings(field):
            settled.append(field)
        else:
            unsettled.append(field)
    context = _each(code, settled)
    refusals = [recoding.settle_labels(field, context) for field in unsettled]
    recoded = list(map(code, unsettled))
    return [*context, *recoded], {column: why for column, why in zip(recoded, refusals, strict=True) if why}


def _intake(
    files: Mapping[Part, File], fields: Sequence[Field], tested: set[Field], people: Mapping[Part, Codes]
) -> Intake:
    person = person_field(fields) if people else None
    read = {
        part: FileRead(
            format=file.table.format,
            rows=file.table.rows,
            columns=len(file.table.columns),
            people=int(np.count_nonzero(np.bincount(people[part]))) if people and part != "release" else None,
            notes=file.table.notes,
        )
        for part, file in files.items()
    }
    return Intake(
        release=read["release"],
        train=read.get("train"),
        holdout=read.get("holdout"),
        columns=tuple(_column_read(field, field in tested, alone=not people) for field in fields),
        person_column=person.name if person else None,
        undeclared_repeats=() if person else tuple(field.name for field in fields if has_undeclared_repeats(field)),
    )


def _column_read(field: Field, tested: bool, alone: bool) -> ColumnRead:
    in_release = "release" in field.cells and not _is_withheld(field)
    constant = _tells_nothing(field) and (bool(field.real) or not field.first.filled)
    notes = [] if tested else [_why_untested(field, constant, alone)]
    if field.role == "person" and (nameless := sum(int(cells.counts[MISSING]) for cells in field.real)):
        notes.append(f"{nameless:,} of the real rows name nobody, and each counts as a person")
    return ColumnRead(
        name=field.name,
        type="text" if field.role == "free-text" else field.kind,
        role=field.role,
        role_inferred=field.plan.role is None,
        in_release=in_release,
        tested=tested or (constant and in_release and not alone),
        notes=(*notes, *field.notes),
        constant=constant,
    )


def _why_untested(field: Field, constant: bool, alone: bool) -> str:
    if field.role == "excluded":
        return f"excluded by the plan: {field.plan.reason}"
    if alone:
        return "no real file was given"
    if "release" not in field.cells:
        return "not in the release"
    if _is_withheld(field):
        return "empty or blanked out in the release"
    if constant:
        return "one value or none, so it tells nothing about anyone"
    if "train" not in field.cells:
        return "not in the training file"
    return "constant in the real files, but not in the release"
