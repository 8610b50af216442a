"""The record of how one table's files were read, and of what became of each column."""

from collections.abc import Mapping, Sequence

import numpy as np

from auditbox.data.formats.reading import Part
from auditbox.data.model import MISSING, Codes
from auditbox.data.reconcile.status import tells_nothing
from auditbox.data.roles import has_undeclared_repeats
from auditbox.data.values.fields import Field, person_field
from auditbox.data.values.spelling import File
from auditbox.evidence.intake import ColumnRead, FileRead, Intake

_TESTED = ("attacked", "searched", "made_up", "derived", "constant")


def intake_of(files: Mapping[Part, File], fields: Sequence[Field], people: Mapping[Part, Codes]) -> Intake:
    """`people` is empty when the release is alone."""
    person = person_field(fields) if people else None
    counted = {part for part in people if part != "release" or (person and person.status != "not_released")}
    read = {part: file_read(file, people[part] if part in counted else None) for part, file in files.items()}
    return Intake(
        release=read["release"],
        train=read.get("train"),
        holdout=read.get("holdout"),
        columns=tuple(_column_read(field, alone=not people) for field in fields if _is_listed(field)),
        person_column=person.name if person else None,
        undeclared_repeats=() if person else tuple(field.name for field in fields if has_undeclared_repeats(field)),
    )


def _is_listed(field: Field) -> bool:
    """A column of the files; or a real column that was paired with one of the numbers in a released cell."""
    return field.whole is None or (field.renamed and "train" not in field.whole.cells)


def file_read(file: File, people: Codes | None = None) -> FileRead:
    name = file.table.origin.settings.name
    return FileRead(
        format=file.table.format,
        rows=file.table.rows,
        columns=len(file.table.columns),
        people=None if people is None else int(np.count_nonzero(np.bincount(people))),
        notes=(*file.table.notes, *([f"the table {name!r}"] if name else [])),
    )


def _column_read(field: Field, alone: bool) -> ColumnRead:
    notes = [] if field.status in ("attacked", "searched", "made_up", "derived") else [_why_not_attacked(field, alone)]
    if field.role == "person" and (nameless := sum(int(cells.counts[MISSING]) for cells in field.real)):
        notes.append(f"{nameless:,} of the real rows name nobody, and each counts as a person")
    return ColumnRead(
        name=field.name,
        type="text" if field.role == "free-text" else field.kind,
        role=field.role,
        role_inferred=field.plan.role is None,
        in_release=field.status != "not_released",
        tested=field.status in _TESTED and not alone,
        notes=(*notes, *field.notes),
        constant=tells_nothing(field) and (bool(field.real) or not field.first.filled),
        status=field.status,
        distinct=min(100, field.originals.get("train", field.first).distinct) if field.real else None,
        reason=field.plan.reason if field.role == "excluded" else None,
    )


def _why_not_attacked(field: Field, alone: bool) -> str:
    if field.role == "excluded":
        return f"excluded by the plan: {field.plan.reason}"
    if alone:
        return "no real file was given"
    if field.status == "not_released":
        return "empty or blanked out in the release" if "release" in field.cells else "not in the release"
    if field.status == "constant":
        return "one value or none, so it tells nothing about anyone"
    if field.renamed or field.is_split:
        return "not matched with a real column"
    return "constant in the real files, but not in the release" if field.real else "not in the training file"
