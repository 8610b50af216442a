"""What the evidence says of linked tables: each source as a whole, each table, and every table's columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from auditbox.data.formats.reading import Part
from auditbox.data.linked.model import LinkedTable
from auditbox.data.linked.sources import named
from auditbox.data.model import Study
from auditbox.evidence.intake import FileRead, Intake
from auditbox.evidence.linked import Link, TableRead, TableStatus
from auditbox.evidence.plan import Plan


def intake_of(
    tables: Sequence[LinkedTable], studies: Mapping[str, Study], earlier: Sequence[Sequence[LinkedTable]], plan: Plan
) -> Intake:
    parts = {part for table in tables for part in table.files}
    return Intake(
        release=_source(tables, "release"),
        train=_source(tables, "train") if "train" in parts else None,
        holdout=_source(tables, "holdout") if "holdout" in parts else None,
        also_released=tuple(_source(theirs, "release") for theirs in earlier),
        columns=tuple(column for study in studies.values() for column in study.intake.columns),
        person_column=next((table.column(table.person) for table in tables if table.person), None),
        tables=tuple(_table(table, tables, studies.get(table.name), plan) for table in tables),
    )


def _source(tables: Sequence[LinkedTable], part: Part) -> FileRead:
    raw = {table.shown: table.files[part].table for table in tables if part in table.files}
    people = [table.people[part] for table in tables if part in table.people]
    return FileRead(
        format=", ".join(dict.fromkeys(table.format for table in raw.values())),
        rows=sum(table.rows for table in raw.values()),
        columns=sum(len(table.columns) for table in raw.values()),
        people=len(np.unique(np.concatenate(people))) if people else None,
        notes=tuple(f"{name}: {note}" for name, table in raw.items() for note in table.notes),
    )


def _table(table: LinkedTable, tables: Sequence[LinkedTable], study: Study | None, plan: Plan) -> TableRead:
    stated = {table.header(column) for column in plan.table(table.name).links or ()}
    attacked = study.tables[0] if study and study.tables else None
    status: TableStatus = "attacked" if attacked else "untested"
    if "release" not in table.files:
        status = "not_released"
    elif table.kind == "lookup":
        status = "lookup"
    return TableRead(
        name=table.shown,
        status=status,
        rows={part: file.table.rows for part, file in table.files.items()},
        key=table.key and table.column(table.key),
        links=tuple(
            Link(column=table.column(column), table=named(name, tables).shown, inferred=column not in stated)
            for column, name in table.links.items()
        ),
        time=attacked.time if attacked else None,
        notes=tuple(table.notes),
    )
