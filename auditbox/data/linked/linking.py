"""From the files of linked tables to each table's keys, links and people."""

from collections.abc import Iterable, Sequence

from auditbox.data.linked.model import LinkedTable
from auditbox.data.linked.people import set_people
from auditbox.data.linked.schema import set_schema
from auditbox.data.linked.sources import Files, check_columns, matched, named
from auditbox.errors import InputError
from auditbox.evidence.base import because
from auditbox.evidence.plan import ColumnPlan, Plan, Role
from auditbox.words import say


def link(files: Files, plan: Plan) -> tuple[LinkedTable, ...]:
    """Parents come before their children."""
    tables = matched(files, plan)
    real = [part for part in files if part != "release"]
    if real:
        check_columns(tables, plan)
    else:
        plan = plan.among(table.name for table in tables)
    tables = set_schema(tables, plan)
    if any(table.person for table in tables):
        _check_both_sides(tables, len(real))
        set_people(tables)
    elif real:
        raise InputError(
            "Nothing says whose the rows of these tables are. Name the person column with --person; or, to use one "
            "table alone, give its file, or set sheet or table under [files.train] and the like in the plan."
        )
    for table in tables:
        _set_roles(table, tables)
        if table.kind == "lookup" and len(table.fields) > len(table.headers):
            table.kind = "unlinked"
            table.notes.append(because("linked.wider_lookup", table=table.shown))
        elif table.kind == "unlinked" and real:
            table.notes.append(because(_why_unlinked(table, tables), table=table.shown))
    return tuple(tables)


def require_linked(tables: Iterable[LinkedTable]) -> None:
    """A cut by person must know whose every row is, or that it is nobody's."""
    for table in tables:
        if table.kind == "unlinked":
            raise InputError(say(table.notes[-1]))


def _check_both_sides(tables: Sequence[LinkedTable], real_sources: int) -> None:
    for table in tables:
        real = [part for part in table.files if part != "release"]
        if real and len(real) < real_sources and (table.kind == "people" or real == ["holdout"]):
            lacking = "holdout lacks" if real == ["train"] else "training tables lack"
            raise InputError(f"The {lacking} the table {table.shown!r}; both must be cut from the same tables.")


def _set_roles(table: LinkedTable, tables: Sequence[LinkedTable]) -> None:
    """Keys name rows, and are searched for. A link to a lookup table describes its row, and is attacked."""
    roles: dict[str, Role] = {table.key: "identifier"} if table.key else {}
    roles |= {
        column: "identifier" if named(to, tables).kind == "people" else "other" for column, to in table.links.items()
    }
    columns = dict(table.plan.columns)
    for header, role in roles.items():
        stated = columns.get(table.plan.entry(header), ColumnPlan())
        columns[table.plan.entry(header)] = stated.model_copy(update={"role": stated.role or role})
    if table.person:
        entry = table.plan.entry(table.person)
        columns[entry] = columns.get(entry, ColumnPlan()).model_copy(update={"role": "person"})
    table.plan = table.plan.model_copy(update={"columns": columns})


def _why_unlinked(table: LinkedTable, tables: Sequence[LinkedTable]) -> str:
    if table.first == "release":
        return "linked.only_released"
    return "linked.few_people" if any(table.name in other.links.values() for other in tables) else "linked.no_link"
