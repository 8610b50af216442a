"""The release as the steps see it: tables whose rows each hang from a row of a table above."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from auditbox.data import linked
from auditbox.data.formats.raw import RawColumn
from auditbox.data.formats.reading import Part
from auditbox.data.loading import typed_fields
from auditbox.data.model import Rows, Study
from auditbox.data.values.spelling import File
from auditbox.evidence.plan import Plan, Role
from auditbox.repairing.columns import Column, Kind


@dataclass(eq=False)
class Level:
    """A table; or, above tables with a person column, the people themselves."""

    people: Rows
    """Whose each row is."""
    name: str | None = None
    """The table's, in the release."""
    columns: list[Column] = field(default_factory=list)
    parent: "Level | None" = None
    parents: Rows = field(default_factory=lambda: np.empty(0, np.intp))
    """Each row's row in the parent."""
    time: Column | None = None
    keys: "dict[Column, tuple[Level, Rows]]" = field(default_factory=dict)
    """For each key column, the level whose rows it names, and each row's row there or -1."""
    keyed_by_person: bool = False

    @cached_property
    def counts(self) -> Rows:
        """How many rows hang from each of the parent's."""
        assert self.parent
        return np.bincount(self.parents, minlength=len(self.parent.people))

    @cached_property
    def starts(self) -> Rows:
        """Where each parent's rows start in `order`."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def order(self) -> Rows:
        """The rows by parent, and then by time or else as the file has them."""
        return np.lexsort((self.time.numbers, self.parents) if self.time else (self.parents,))


def levels_of(files: Mapping[Part, Mapping[str, File]], study: Study, plan: Plan) -> list[Level]:
    """Parents come first. A lookup table describes nobody, so it is left out, and stays as it is.

    From the study come only the roles of the columns, and whose rows the release's are.
    """
    if all(len(tables) == 1 for tables in files.values()):
        ((name, file),) = files["release"].items()
        people = np.unique(study.tables[0].release.person, return_inverse=True)[1]
        level = _level(name, file, people, study, plan)
        if not (keys := [column for column in level.columns if column.kind == "key"]):
            return [level]
        level.parent, level.parents = Level(np.arange(people.max() + 1)), people
        level.keys = dict.fromkeys(keys, (level.parent, people))
        return [level.parent, level]
    tables = [table for table in linked.link(files, plan) if table.kind == "people" and "release" in table.files]
    everyone = np.unique(np.concatenate([table.people["release"] for table in tables]))
    root, levels = Level(np.arange(len(everyone))), dict[str, Level]()
    for table in tables:
        levels[table.name] = _linked_level(
            table, np.searchsorted(everyone, table.people["release"]), root, levels, study
        )
    return [root, *levels.values()]


def _linked_level(table: linked.LinkedTable, people: Rows, root: Level, above: dict[str, Level], study: Study) -> Level:
    def raw(header: str | None) -> RawColumn | None:
        reading = table.fields[header].readings.get("release") if header else None
        return reading.raw if reading else None

    links = {
        raw(header): (above[to], table.parents[header]["release"])
        for header, to in table.links.items()
        if to in above and "release" in table.parents.get(header, {})
    }
    keys = {raw(table.key), raw(table.person), *links}
    level = _level(table.names["release"], table.files["release"], people, study, table.plan, table.shown, keys)
    # It hangs from the deepest table in which every one of its rows has a parent.
    whole = [link for parent in above.values() for link in links.values() if link[0] is parent and link[1].min() >= 0]
    level.parent, level.parents = whole[-1] if whole else (root, people)
    level.keyed_by_person = table.key == table.person
    named = {raw(table.key): (level, np.arange(len(people))), **links, raw(table.person): (root, people)}
    level.keys = {column: named[column.raw] for column in level.columns if column.raw in named}
    return level


def _level(
    name: str,
    file: File,
    people: Rows,
    study: Study,
    plan: Plan,
    shown: str | None = None,
    keys: Collection[RawColumn | None] = (),
) -> Level:
    roles: dict[str, Role] = {column.name: column.role for column in study.intake.columns}
    audited = {each.raw: each.name for table in (*study.tables, *study.bare) for each in table.released}
    columns = []
    for each in typed_fields({"release": file}, plan, check_plan=False, table=shown):
        reading = each.readings["release"]
        each.name = audited.get(reading.raw, each.name)
        role = roles.get(each.name, each.role)
        kind: Kind = role if role == "identifier" or role == "free-text" else "values"
        columns.append(
            Column.of(each, file.readings.index(reading), "key" if role == "person" or reading.raw in keys else kind)
        )
    times = {table.time for table in study.tables}
    time = next((column for column in columns if column.name in times and np.isfinite(column.numbers).any()), None)
    return Level(people, name, columns, time=time)
