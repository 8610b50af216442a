"""Which column is the person, and which columns hold other tables' keys: as the plan says, or as the files show."""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from auditbox.data.cells import stacked
from auditbox.data.linked.keys import share_found
from auditbox.data.linked.model import LinkedTable
from auditbox.data.linked.sources import bare, column_in, named
from auditbox.data.roles import header_words
from auditbox.errors import InputError
from auditbox.evidence.plan import Plan

_DISTINCT = 0.9
"""A column can be a key though a few rows repeat one, as they do in real extracts."""
_FOUND_BY_NAME, _FOUND_BY_CONTENT = 0.5, 0.95
"""The share of a column's rows that a key must hold, where their names agree and where they do not."""
_SHARING_PEOPLE = 5
"""A lookup table's rows are each used by this many people on average. With fewer it may describe them, as a table of
households does."""
_KEY = re.compile(r"(id|key|code|no|nr|num|number|ref|uuid)$")
_PEOPLE = re.compile(r"patient|person|people|subject|participant|customer|client|user|member|guest|employee|student")

Link = tuple[LinkedTable, str, LinkedTable, str]
"""A table and its column, and the table and key that the column refers to."""


def set_schema(tables: Sequence[LinkedTable], plan: Plan) -> list[LinkedTable]:
    """Fills in each table's person, key and links, and gives the tables with parents before their children."""
    _declare(tables, plan)
    possible = [link for link in _by_name(tables) if _is_open(link, plan)]
    _set_person(tables, possible, plan)
    _follow(tables, possible)
    _follow(tables, [link for link in _by_content(tables) if _is_open(link, plan)])
    return _parents_first(tables)


def is_key(table: LinkedTable, header: str) -> bool:
    cells = table.cells(header)
    return cells.distinct >= _DISTINCT * table.rows and not (cells.numbers % 1).any()


def _declare(tables: Sequence[LinkedTable], plan: Plan) -> None:
    def header(table: LinkedTable, name: str) -> str:
        if found := table.header(name):
            return found
        raise InputError(f"The table {table.shown!r} has no column {name!r}; correct [tables] in the plan.")

    for name, stated in plan.tables.items():
        table = named(name, tables)
        table.key = stated.key and header(table, stated.key)
        table.kind = "lookup" if stated.lookup else "unlinked"
        table.links = {
            header(table, column): named(other, tables).name for column, other in (stated.links or {}).items()
        }
        if stated.time:
            header(table, stated.time)
    for table in tables:
        for column, name in table.links.items():
            parent = named(name, tables)
            parent.key = parent.key or parent.header(column)
            if parent.key is None:
                raise InputError(
                    f"{table.column(column)!r} refers to {parent.shown!r}; give that table a key in the plan."
                )
    _parents_first(tables)


def _is_open(link: Link, plan: Plan) -> bool:
    """The plan's links for a table are all of them, even when it lists none."""
    child, _, parent, key = link
    return plan.table(child.name).links is None and parent.key in (None, key)


def _refers(column: str, parent: LinkedTable, key: str) -> bool:
    """Whether `patient_id` is named after `patients.id`."""
    name, stem = bare(parent.name), bare(column).removesuffix(bare(key))
    return stem != bare(column) and name in (stem, f"{stem}s", f"{stem}es", f"{stem[:-1]}ies")


def _by_name(tables: Sequence[LinkedTable]) -> Iterator[Link]:
    for parent in tables:
        for place, key in enumerate(parent.headers):
            if place and key != parent.key and not _KEY.search(header_words(key)):
                continue
            for child in tables:
                for column in child.headers if child is not parent and child.first == parent.first else ():
                    # Many tables call their own key "id", and their counters overlap.
                    alike = bare(column) == bare(key) and not (bare(key) == "id" and is_key(child, column))
                    if (
                        (alike or _refers(column, parent, key))
                        and is_key(parent, key)
                        and share_found(child.cells(column), parent.cells(key)) >= _FOUND_BY_NAME
                    ):
                        yield child, column, parent, key


def _by_content(tables: Sequence[LinkedTable]) -> Iterator[Link]:
    """For tables that names left unlinked. Only words count, since any two counters overlap."""
    for parent in tables:
        for child in tables:
            if child is parent or child.first != parent.first or "unlinked" not in (child.kind, parent.kind):
                continue
            for key in (key for key in parent.headers if parent.cells(key).words and is_key(parent, key)):
                for column in (column for column in child.headers if child.cells(column).words):
                    if share_found(child.cells(column), parent.cells(key)) >= _FOUND_BY_CONTENT:
                        yield child, column, parent, key


def _set_person(tables: Sequence[LinkedTable], possible: Sequence[Link], plan: Plan) -> None:
    own = [table for table in tables if table.kind != "lookup" and table.first == tables[0].first]
    declared = [(t, c, p := named(name, tables), p.key or "") for t in tables for c, name in t.links.items()]
    links = [link for link in (*declared, *possible) if link[2] in own]
    if plan.person is None:
        root = _root(links)
        holders = {root[0]: root[1]} if root else {}
    else:
        holders = {table: header for table in own if (header := column_in(plan.person, table))}
        links = [link for link in links if holders.get(link[2]) == link[3]]
        # Where `stays.patient_id` refers to `patients.id` and `stays.ward_id` to `wards.id`, one `id` is the person.
        apart = {table for link in links if bare(link[1]) != bare(link[3]) for table in (link[0], link[2])}
        if apart and (root := _root(links)):
            holders = {t: h for t, h in holders.items() if t is root[0] or not (t in apart and is_key(t, h))}
    for child, column, parent, key in links:
        if holders.get(parent) == key and child in own:
            holders.setdefault(child, column)
    for table, header in holders.items():
        table.person, table.kind = header, "people"
    roots = [t for t, header in holders.items() if t.key == header or (t.key is None and is_key(t, header))]
    most = max((table.cells(header).distinct for table, header in holders.items()), default=0)
    referred = {link[2] for link in declared}
    if (top := max(roots, key=lambda table: (table in referred, table.rows), default=None)) and 2 * top.rows > most:
        top.key = top.person
        for table, header in holders.items():
            if table is not top and not _reaches(top, table, tables):
                table.links = {header: top.name} | table.links


def _root(links: Sequence[Link]) -> tuple[LinkedTable, str] | None:
    """Of the tables that others refer to: one named like people, else the largest that refers to none itself."""
    children = {child for child, *_ in links}

    def rank(link: Link) -> tuple[bool, bool, int]:
        _, _, parent, key = link
        return bool(_PEOPLE.search(bare(parent.name + key))), parent not in children, parent.rows

    return max(links, key=rank)[2:] if links else None


def _follow(tables: Sequence[LinkedTable], possible: Sequence[Link]) -> None:
    """Spreads outwards from the people: down to the tables that refer to theirs, and then up to lookup tables."""

    def take(child: LinkedTable, column: str, parent: LinkedTable, key: str) -> None:
        free = column not in (*child.links, child.person) and parent.key in (None, key)
        if free and not _reaches(parent, child, tables):
            child.links[column], parent.key = parent.name, key

    for _ in tables:
        for link in possible:
            if link[2].kind == "people" and link[0].kind != "lookup":
                take(*link)
        for table in tables:
            if table.kind == "unlinked" and any(named(name, tables).kind == "people" for name in table.links.values()):
                table.kind = "people"
    for link in possible:
        if link[2].kind != "people":
            take(*link)
    for table in reversed(_parents_first(tables)):
        for column, name in table.links.items():
            parent = named(name, tables)
            if parent.kind == "unlinked" and (table.kind == "lookup" or _is_shared(table, column)):
                parent.kind = "lookup"


def _is_shared(table: LinkedTable, column: str) -> bool:
    """The training tables and the holdout count together, as they did when they were cut."""
    if table.kind != "people":
        return False
    keys, owners = (table.typed(header).cells for header in (column, table.person or next(iter(table.links))))
    parts = [part for part in keys if part in owners and (part != "release" or table.first == "release")]
    pairs = ((keys[part].codes.astype(np.int64) << 32 | owners[part].codes)[keys[part].codes > 0] for part in parts)
    return sum(len(np.unique(own)) for own in pairs) >= _SHARING_PEOPLE * stacked([keys[p] for p in parts]).distinct


def _reaches(table: LinkedTable, other: LinkedTable, tables: Sequence[LinkedTable]) -> bool:
    seen, waiting = set(), [table]
    while waiting:
        seen.add(last := waiting.pop())
        waiting += {named(name, tables) for name in last.links.values()} - seen
    return other in seen


def _parents_first(tables: Sequence[LinkedTable]) -> list[LinkedTable]:
    graph = {table: [named(name, tables) for name in table.links.values()] for table in tables}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        cycle = " -> ".join(table.shown for table in reversed(error.args[1]))
        raise InputError(
            f"The links form a cycle ({cycle}), so no row's person can be found; remove one of them from the plan."
        ) from None
