"""The data that is to be cut, and whose each row is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from auditbox.data import guard, linked
from auditbox.data.fingerprint import fingerprint
from auditbox.data.formats.reading import Source
from auditbox.data.formats.writing import Selection
from auditbox.data.loading import typed_fields
from auditbox.data.model import MISSING, Codes, Flags
from auditbox.data.roles import may_name_people
from auditbox.data.values.coding import code_people
from auditbox.data.values.fields import Field, check_names, person_field
from auditbox.data.values.spelling import File
from auditbox.evidence.plan import Plan
from auditbox.words import say


@dataclass(frozen=True, eq=False)
class Everyone:
    files: Mapping[str, File]
    """One table, or linked ones by name."""
    whose: Mapping[str, Codes]
    """Each row's person, from 0. A lookup table is nobody's, and is left out."""
    fields: Sequence[tuple[Field, Codes]]
    """The columns by which people can be known again, each with its rows' people."""
    fingerprint: str
    notes: tuple[str, ...] = ()
    """For the operator: rows whose person is in doubt."""

    @property
    def people(self) -> int:
        return 1 + max(int(whose.max()) for whose in self.whose.values())

    @property
    def is_linked(self) -> bool:
        return len(self.files) > 1

    @property
    def by_person(self) -> bool:
        return self.is_linked or any(field.role == "person" for field, _ in self.fields)

    def rows_of(self, chosen: Flags) -> dict[str, Selection]:
        """The rows of the `chosen` people in each table, and every lookup table whole."""
        return {
            name: Selection(chosen[self.whose[name]] if name in self.whose else np.ones(file.table.rows, np.bool_))
            for name, file in self.files.items()
        }


def read_everyone(real: Source, plan: Plan, scratch: Path | None = None) -> Everyone:
    files = linked.read_source(real, "real", plan, scratch)
    return _linked(files, plan) if len(files) > 1 else _single(files, plan)


def _single(files: Mapping[str, File], plan: Plan) -> Everyone:
    ((name, file),) = files.items()
    guard.stand_ins([file.table])
    fields = typed_fields({"real": file}, plan, check_plan=False)
    check_names([name for name, column in plan.columns.items() if column.role == "person"], fields)
    person = person_field(fields)
    repeated = [field for field in fields if field.plan.role is None and may_name_people(field)]
    if person is None and repeated:
        raise repeated[0].refusal(
            "real",
            "looks like an identifier and repeats, so a cut by rows would put one person on both sides; "
            "name the person column with --person, or give this one a role in the plan",
        )
    whose = code_people(person, {"real": file.table.rows})["real"]
    nameless = int(person.first.counts[MISSING]) if person else 0
    notes = (f"{nameless:,} rows name no person, and each counts as a person of its own.",) if nameless else ()
    return Everyone(files, {name: whose}, [(field, whose) for field in fields], fingerprint(fields, "real"), notes)


def _linked(files: Mapping[str, File], plan: Plan) -> Everyone:
    tables = linked.link({"real": files}, plan)
    linked.require_linked(tables)
    personal = [table for table in tables if table.kind == "people"]
    numbers = np.unique(np.concatenate([table.people["real"] for table in personal]))
    whose = {t.names["real"]: np.searchsorted(numbers, t.people["real"]).astype(np.int32) for t in personal}
    named = [(table.typed(table.person), whose[table.names["real"]]) for table in personal if table.person]
    for table in personal:
        if table.person and not table.links:
            code_people(table.typed(table.person), {"real": table.rows})  # refuses one in which many rows name nobody
    notes = tuple(f"{table.shown}: {say(note)}" for table in personal for note in table.notes)
    return Everyone(files, whose, named, linked.fingerprints(tables)["real"], notes)
