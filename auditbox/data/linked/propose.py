"""A plan for linked tables: the one for a single table, with each table's key, links and time column."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from auditbox.data import propose
from auditbox.data.formats.raw import counted
from auditbox.data.formats.reading import Part, Source
from auditbox.data.linked.linking import link
from auditbox.data.linked.model import LinkedTable
from auditbox.data.linked.sources import are_linked, column_in, read_source
from auditbox.data.loading import typed_fields
from auditbox.data.propose import comment, section, setting
from auditbox.evidence.plan import ColumnPlan, Plan
from auditbox.words import say

_TABLES = """\
# The tables. Each setting below is a guess from names and contents, or comes from SDV's metadata: please check it.
#   key     the column that tells the table's rows apart
#   links   from a column to the table whose key it holds
#   time    the column that orders a person's rows, or false if there is none
#   lookup  true if the rows belong to nobody, as in a list of drugs. Such a table is not attacked
"""


def propose_plan(*, train: Source, synthetic: "Source | None", plan: Plan, scratch: Path | None = None) -> str:
    """For one table or several. Whatever `plan` already says is kept."""
    sources: dict[Part, Source] = {"train": train} if synthetic is None else {"train": train, "release": synthetic}
    if not are_linked(sources, plan, scratch):
        return propose.propose_plan(train=train, synthetic=synthetic, plan=plan, scratch=scratch)
    tables = link({part: read_source(source, part, plan, scratch) for part, source in sources.items()}, plan)
    lines = [*propose.heading(plan, {}), *_person(tables, plan), _TABLES]
    for table in tables:
        lines += _table(table, plan)
        if table.kind == "people":
            fields = typed_fields(table.files, table.plan, check_plan=False, table=table.shown)
            others = [field for field in fields if field.header != table.person]
            lines += propose.column_lines(others, plan, "release" in table.files, table.name)
    return propose.as_text(lines)


def _person(tables: Sequence[LinkedTable], plan: Plan) -> Iterator[str]:
    """With whatever else the plan says of the person's columns, which get no section under their tables."""
    top = next(table for table in tables if table.person)
    person = plan.person or f"{top.name}.{top.person}"
    if plan.person is None and all(table.header(top.person or "") == table.person for table in tables):
        person = plan.entry(top.person or "")
    entries = {
        name: column
        for name, column in plan.columns.items()
        if any(column_in(name, table) == table.person for table in tables if table.person)
    }
    entries[person] = entries.get(person, ColumnPlan()).model_copy(update={"role": "person"})
    yield comment("Whose the rows are. Everything that links to one value of this column is one person.")
    for name, column in entries.items():
        yield section("columns", name)
        yield from (*(setting(key, value) for key, value in column.model_dump(exclude_defaults=True).items()), "")


def _table(table: LinkedTable, plan: Plan) -> Iterator[str]:
    yield section("tables", table.name)
    rows = ", ".join(f"{counted(file.table.rows, 'row')} in {part}" for part, file in table.files.items())
    yield comment(f"{rows}.")
    yield from (comment(say(note)) for note in table.notes)
    if table.first == "release":
        return
    guessed = {"key": table.key, "links": table.links, "time": table.time, "lookup": table.kind == "lookup"}
    stated = plan.table(table.name).model_dump(exclude_defaults=True) | {k: v for k, v in guessed.items() if v}
    yield from (*(setting(key, value) for key, value in stated.items()), "")
