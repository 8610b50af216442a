"""Whose each row is. Start reading at `set_people`."""

from collections.abc import Sequence

import numpy as np

from auditbox.data.cells import Cells
from auditbox.data.formats.reading import Part
from auditbox.data.linked.groups import NOBODY, Groups, Pairs
from auditbox.data.linked.keys import distinct_rows, find, on_one_dictionary, paired, rows_with
from auditbox.data.linked.model import Link, LinkedTable
from auditbox.data.model import MISSING, Codes, Flags
from auditbox.data.reconcile.status import first_status
from auditbox.errors import Problems
from auditbox.evidence.base import because

_SHARING_PEOPLE = 5
"""A lookup table's rows are each used by this many people on average. With fewer it may describe them, as a table of
households does."""
_USED = 0.8
"""If fewer of a table's rows than this are referred to, it may be a catalogue, however few people share each."""
_NAMELESS = 0.01
"""More real rows than this that lost their person could put enough people on both sides of a cut to change a result."""


def set_people(tables: Sequence[LinkedTable], problems: Problems) -> None:
    """Fills in each table's kind and people. `tables` has parents before their children."""
    owners = _Owners(tables, problems)
    while True:
        # 1. A row is its person's, or else belongs with the row that it refers to.
        for table in tables:
            is_open = table.kind == "unlinked" and table not in owners.seen
            if is_open and (table.is_alone or table.person or _to_people(table)):
                owners.hand_down(table)
        # 2. A table that people's rows refer to is theirs too, as accounts are; or is a lookup, as drugs are.
        above = [link.parent for table in tables if table.kind == "people" for link in table.links]
        if not (parent := next((t for t in above if t.kind == "unlinked" and t not in owners.seen), None)):
            break
        owners.hand_up(parent)
    # 3. People whose rows are linked become one group, unless the link would join too many.
    for link in (link for table in tables if table.kind == "people" for link in _to_people(table)):
        owners.join(link)
    owners.finish()


def _to_people(table: LinkedTable) -> list[Link]:
    return [link for link in table.links if link.parent.kind == "people"]


def people_at(link: Link, part: Part, *, across_the_cut: bool = False) -> Codes:
    """The person of the row that each row refers to. A person's own key may lead into the other real file."""
    parent, found = link.parent, np.full(link.child.files[part].table.rows, NOBODY, np.int32)
    if part in link.rows:
        found = np.where(link.rows[part] >= 0, parent.people[part][link.rows[part]], found)
    if across_the_cut and part != "release" and parent.key == parent.person:
        wanted, held = link.child.key_cells(link.columns), parent.key_cells(parent.key)
        for other in held.keys() - {part, "release"} if part in wanted else ():
            rows = rows_with(wanted[part], held[other])
            found = np.where((found == NOBODY) & (rows >= 0), parent.people[other][rows], found)
    return found


class _Owners:
    def __init__(self, tables: Sequence[LinkedTable], problems: Problems) -> None:
        self.tables, self.problems, self.seen = tables, problems, set[LinkedTable]()
        held = [(table, part, cells) for table in tables for part, cells in self._person_cells(table).items()]
        numbers = on_one_dictionary([cells for _, _, cells in held]) if held else []
        self.own = {(table, part): codes - 1 for (table, part, _), codes in zip(held, numbers, strict=True)}
        self.named = max((int(codes.max()) for codes in numbers), default=0)
        by_part = {part: [own for (_, p), own in self.own.items() if p == part] for _, part in self.own}
        self.groups = Groups(self.named, by_part)
        self._orphans: dict[tuple[Link, Part], Codes] = {}
        self._check_that_people_meet()

    def _person_cells(self, table: LinkedTable) -> dict[Part, list[Cells]]:
        """A release that has blanked a column of the key out names nobody."""
        found = table.key_cells(table.person)
        for part in (part for part in table.files if table.person and part not in (*found, "release")):
            self._lacks(table, part, table.person)
        withheld = any(first_status(table.typed(header)) == "not_released" for header in table.person)
        return {part: cells for part, cells in found.items() if part != "release" or not withheld}

    def _lacks(self, table: LinkedTable, part: Part, key: tuple[str, ...]) -> None:
        text = f"{table.origin(part)} lacks the column {table.column(*key)!r}; both real files must be cut from one."
        self.problems.append(table.problem(text, column=key))

    def _check_that_people_meet(self) -> None:
        """Keys that are written differently in two tables would put one person on both sides of a cut."""
        everyone: dict[LinkedTable, Codes] = {}
        for (table, part), own in self.own.items():
            if part != "release":  # a sparse table may have rows in only one of the real files
                everyone[table] = np.union1d(everyone.get(table, own[:0]), own[own != NOBODY])
        tables_with = np.bincount(np.concatenate([np.empty(0, np.int32), *everyone.values()]))
        for table, own in everyone.items():
            if len(everyone) > 1 and len(own) and tables_with[own].max() < 2:
                text = (
                    f"No value of {table.column(*table.person)!r} is in the person column of another table; write the "
                    "keys in the same way in all tables, or name the person as table.column and give the links in the "
                    "plan."
                )
                self.problems.append(table.problem(text, column=table.person))

    def hand_down(self, table: LinkedTable) -> None:
        links = _to_people(table)
        for part, file in table.files.items():
            people = self.own.get((table, part), np.full(file.table.rows, NOBODY, np.int32)).copy()
            for link in (link for link in links if part in link.rows):
                self._read_repeats_within_people(link, part, people)
                np.copyto(people, people_at(link, part), where=people == NOBODY)
            unfound = people == NOBODY
            for link in links if unfound.any() else ():
                np.copyto(people, self._people_of_orphans(link, part), where=people == NOBODY)
            blank = people == NOBODY
            if part != "release" and table.keys:
                self._check_unfound(table, part, links, unfound & ~blank, blank)
            table.people[part] = self._with_new_numbers(table, part, people)
        table.kind = "people"

    def _with_new_numbers(self, table: LinkedTable, part: Part, people: Codes) -> Codes:
        """Each row that is nobody's counts as a person. Those that repeat a key are one."""
        blank = np.flatnonzero(people == NOBODY)
        people[blank] = self.groups.new(len(blank))
        if len(blank) and table.keys:
            table.note("linked.nameless", rows=len(blank), part=part)
        if key := table.key_cells(table.key).get(part) if len(blank) else None:
            first = rows_with(key, key)[blank]
            people[blank] = np.where(first >= 0, people[first], people[blank])
        return people

    def _read_repeats_within_people(self, link: Link, part: Part, people: Codes) -> None:
        """A key that several people use, such as a visit's number, is read within the row's own person."""
        parent, owners = link.parent, link.parent.people[part]
        held = parent.key_cells(parent.key)[part]
        if distinct_rows(held) == len(owners):
            return
        wanted, keys = on_one_dictionary([link.child.key_cells(link.columns)[part], held])
        if repeats := np.count_nonzero(keys) - distinct_rows(held):
            parent.note("linked.repeated_keys", rows=int(repeats), part=part, column=parent.column(*parent.key))
        shared = np.isin(wanted, keys[(keys != MISSING) & (owners != owners[find(keys, keys)])]) & link.applies(part)
        if (shared & (people == NOBODY)).any():
            text = (
                f"{parent.origin(part)}: the same value of the key {parent.column(*parent.key)!r} belongs to different "
                f"people, so {link.child.column(*link.columns)!r} does not say whose a row is; make the key unique, "
                f"name the columns that complete it, or add the person column to {link.child.shown!r}."
            )
            self.problems.append(parent.problem(text, *parent.line("key", [*parent.key, "..."]), column=parent.key))
        known = shared & (people != NOBODY)
        link.rows[part][known] = find(paired(wanted[known], people[known]), paired(keys, owners.clip(0)))

    def _people_of_orphans(self, link: Link, part: Part) -> Codes:
        """Rows of any table that refer to one missing row are one person's: the one whom those rows name, if any."""
        if (link, part) not in self._orphans:
            links = [x for table in self.tables for x in table.links if x.parent is link.parent]
            cells = {x: found for x in links if (found := x.child.key_cells(x.columns).get(part))}
            if link not in cells:
                return np.full(link.child.files[part].table.rows, NOBODY, np.int32)
            keys = dict(zip(cells, on_one_dictionary(list(cells.values())), strict=True))
            whose = self.groups.new(1 + max(int(codes.max()) for codes in keys.values()))
            named = [paired(c, own + 1) for x, c in keys.items() if (own := self.own.get((x.child, part))) is not None]
            pairs = np.unique(np.concatenate([np.empty(0, np.int64), *named]))
            key, person = np.divmod(pairs[pairs & 0xFFFFFFFF > 0], 2**32)
            agreed = np.bincount(key)[key] == 1
            whose[key[agreed]] = person[agreed] - 1
            self._orphans |= {(x, part): np.where(x.applies(part), whose[codes], NOBODY) for x, codes in keys.items()}
        return self._orphans[link, part]

    def _check_unfound(self, table: LinkedTable, part: Part, links: list[Link], orphans: Flags, blank: Flags) -> None:
        key = table.person or links[0].columns
        for link in table.links:
            orphans = orphans & (link.rows[part] < 0) if part in link.rows else orphans
        if 2 * orphans.sum() > len(orphans):
            text = (
                f"{table.origin(part)}: most values of {table.column(*links[0].columns)!r} are not in "
                f"{links[0].parent.shown!r}, so their people cannot be found; check that both tables are whole, or "
                "give the link in the plan, with every table that it may lead to."
            )
            fixes = table.line("links", {", ".join(links[0].columns): [links[0].parent.name, "..."]})
            self.problems.append(table.problem(text, *fixes, column=links[0].columns))
        cells, field = table.key_cells(key).get(part), table.fields[key[-1]]
        if (
            not cells
            or any(table.fields[h].plan.optional for h in key)
            or blank.sum() <= max(2, _NAMELESS * len(blank))
        ):
            return
        # A spreadsheet names each person once, above their rows. Among guests' orders, customers come again and again.
        (codes,) = on_one_dictionary([cells])
        filled = codes[codes != MISSING]
        if codes[0] != MISSING and 2 * len(np.unique(filled)) > len(filled) + np.count_nonzero(np.diff(filled)):
            cause = (
                f"is empty in {blank.sum():,} of {len(blank):,} rows, which may belong to the people above them; "
                "fill it in, or say that those rows are nobody's"
            )
            self.problems += field.refusal(part, cause, ("optional", True)).problems

    def hand_up(self, table: LinkedTable) -> None:
        """Its rows become those of the people who refer to them, if few share each."""
        self.seen.add(table)
        every = [x for child in self.tables if child.kind == "people" for x in child.links if x.parent is table]
        must, largest = table.stated.lookup is False, 0
        for links in (*([link] for link in every if len(every) > 1), every):
            sharing, used = _use_of(table, links)
            if (sharing < _SHARING_PEOPLE and used >= _USED) or (must and links is every):
                table.people = {part: _referring_people(table, part, links) for part in table.files}
                pairs = list(map(_ends, links))
                if not (largest := self.groups.would_swallow(pairs)):
                    table.kind = "people"
                    for part, people in table.people.items():
                        self._with_new_numbers(table, part, people)
                    for each in pairs:
                        self.groups.join(each)
                    return
        table.people = {}
        if sharing >= _SHARING_PEOPLE and not must:
            table.kind = "lookup"
        elif largest:
            table.note("linked.joins_everyone", table=table.shown, people=largest)
        else:
            table.note("linked.little_used", table=table.shown)

    def join(self, link: Link) -> None:
        child, parent = link.child, link.parent
        rivals = [other for other in child.links if other.columns == link.columns]
        ends = _ends(link)
        if not self.groups.would_swallow([_ends(link, across_the_cut=True)]):
            self.groups.join(ends)
        elif len(rivals) > 1 and not child.person and child.first != "release":
            text = (
                f"Many values of {child.column(*link.columns)!r} are keys of more than one of "
                f"{', '.join(repr(x.parent.shown) for x in rivals)}, and of different people. Add a column to "
                f"{child.shown!r} that names each row's table, or its person; or say which table is meant."
            )
            fixes = (line for x in rivals for line in child.line("links", {", ".join(x.columns): x.parent.name}))
            self.problems.append(child.problem(text, *fixes, column=link.columns))
        else:
            link.is_relation = True
            child.note("linked.relation", column=child.column(*link.columns), table=parent.shown)

    def finish(self) -> None:
        numbers = {released: self.groups.numbers(released) for released in (False, True)}
        personal = [table for table in self.tables if table.kind == "people"]
        for table in personal:
            table.named_people = self.named
            table.people = {part: numbers[part == "release"][own] for part, own in table.people.items()}
            for link in table.links:
                self._note_link(link)
        if top := next((table for table in personal if table.person), None):
            for part in {"real" if part != "release" else part: None for part in top.files}:
                people, groups = self.groups.joined(part == "release")
                top.notes += [because("linked.groups", part=part, people=people, groups=groups)] * bool(groups)

    def _note_link(self, link: Link) -> None:
        child, column = link.child, link.child.column(*link.columns)
        rivals = [other for other in child.links if other.columns == link.columns]
        for part in child.files if link is rivals[0] else ():
            if part not in child.key_cells(link.columns):
                if part != "release":
                    self._lacks(child, part, link.columns)
                elif link.parent.kind == "people":
                    child.note("linked.link_not_released", column=column)
            elif part in link.rows and not link.is_relation:
                found = np.any([x.rows[part] >= 0 for x in rivals if part in x.rows], axis=0)
                if lost := int((np.any([x.applies(part) for x in rivals], axis=0) & ~found).sum()):
                    child.note("linked.orphans", rows=lost, part=part, column=column, table=link.parent.shown)


def _ends(link: Link, *, across_the_cut: bool = False) -> Pairs:
    return {
        part: (own, people_at(link, part, across_the_cut=across_the_cut)) for part, own in link.child.people.items()
    }


def _use_of(table: LinkedTable, links: Sequence[Link]) -> tuple[float, float]:
    """How many people share each row that is referred to, on average, and the share of rows that are.

    The training tables and the holdout count together, as they did when they were cut.
    """
    keys = {p: cells for p, cells in table.key_cells(table.key).items() if p != "release" or p == table.first}
    codes = dict(zip(keys, on_one_dictionary(list(keys.values())), strict=True))
    pairs = [
        paired(codes[part][rows[rows >= 0]], link.child.people[part][rows >= 0])
        for link in links
        for part, rows in link.rows.items()
        if part in codes
    ]
    ordered = np.sort(np.concatenate([np.empty(0, np.int64), *pairs]))
    distinct, used = (int(np.count_nonzero(np.diff(each, prepend=-1))) for each in (ordered, ordered >> 32))
    return distinct / max(1, used), used / max(1, *(int(each.max()) for each in codes.values()))


def _referring_people(table: LinkedTable, part: Part, links: Sequence[Link]) -> Codes:
    """For each row, one of the people who refer to it."""
    people = np.full(table.files[part].table.rows, np.iinfo(np.int32).max, np.int32)
    for link in (link for link in links if part in link.rows):
        found = link.rows[part] >= 0
        np.minimum.at(people, link.rows[part][found], link.child.people[part][found])
    return np.where(people == np.iinfo(np.int32).max, NOBODY, people)
