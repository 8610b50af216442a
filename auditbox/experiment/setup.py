"""Setting up the one experiment: pool members and holdout, hide who is who, and keep the answer."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditbox.data.model import Aligned, Codes, Flags, Floats, Rows, Table
from auditbox.errors import InputError
from auditbox.evidence.measurements import Standing, ViewName
from auditbox.evidence.plan import Plan, name_key
from auditbox.experiment.view import View, random_for, shared
from auditbox.kernels.tally import row_keys

TARGET_PEOPLE = 25_000
TARGET_ROWS = 32_000
"""Caps for each side. Both sides' rows together must fit the 16-bit labels of `experiment.space`."""
PREDICATES = 25_000
PLANTED_PEOPLE = 500
REPLANTED_PEOPLE = 4_000
"""In coarse columns even a copy gives little away, and it takes more people to see how little."""
PLANTED_PREDICATES = 1_000

SETTINGS = {
    "target_people_per_side": TARGET_PEOPLE,
    "target_rows_per_side": TARGET_ROWS,
    "predicates": PREDICATES,
    "planted_targets_per_side": PLANTED_PEOPLE,
    "replanted_targets_per_side": REPLANTED_PEOPLE,
    "planted_predicates": PLANTED_PREDICATES,
}


@dataclass(frozen=True, eq=False)
class Experiment:
    view: View
    is_member: Flags
    """For every real person."""
    file_rows: Rows
    """Each real row's place in the training file followed by the holdout."""
    table: Aligned
    """What the view was made from. Its identifiers and row order serve the tests that need no control group."""
    plan: Plan = field(default_factory=Plan)
    name: ViewName = field(default_factory=ViewName)
    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a column that the search made, the columns of the files that it was made from."""
    minor: bool = False
    """Whether it is a linked table that few of the people have rows in. Their own view carries the pass for them."""
    planted: bool = False
    """Whether the release is the planted-leak control, for which only the judged measures are wanted."""

    results: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def has_holdout(self) -> bool:
        return not self.is_member.all()

    @property
    def is_narrow(self) -> bool:
        """Whether the view is of a few columns. The whole row carries a pass, so this can only fail a release."""
        return bool(self.name.columns)

    def standing(self, own: Standing = "judged") -> Standing:
        return "tripwire" if self.is_narrow or self.minor else own

    @cached_property
    def member_rows(self) -> Flags:
        """For each real row, whether it is a member's."""
        return self.is_member[self.view.owners]

    @cached_property
    def _starts(self) -> Rows:
        return np.flatnonzero(np.diff(self.view.owners[self.view.targets], prepend=-1))

    @cached_property
    def attacked(self) -> Codes:
        """The people who are targets."""
        return self.view.owners[self.view.targets[self._starts]]

    @cached_property
    def member(self) -> Flags:
        """For each attacked person, whether they are a member."""
        return self.is_member[self.attacked]

    @cached_property
    def person_numbers(self) -> Codes:
        """For every real person, the number that the study gives them in all its tables."""
        sides = filter(None, (self.table.train, self.table.holdout))
        firsts = self.file_rows[np.flatnonzero(np.diff(self.view.owners, prepend=-1))]
        return np.concatenate([side.person for side in sides])[firsts]

    @cached_property
    def attacked_numbers(self) -> Codes:
        """The same for each attacked person."""
        return self.person_numbers[self.attacked]

    def training_rows(self, rows: Rows) -> Rows:
        """The places in the training file of those of the view's real `rows` that are members'."""
        return self.file_rows[rows[self.member_rows[rows]]]

    @cached_property
    def contrast(self) -> Floats:
        """For every real person, the weight that turns a sum over targets into members' mean less the holdout's."""
        return np.where(self.is_member, 1 / self.member.sum(), -1 / max(1, (~self.member).sum()))

    def in_any_row(self, flags: Flags) -> Flags:
        """For each attacked person, whether any of their target rows is flagged."""
        return flags if len(self._starts) == len(flags) else np.logical_or.reduceat(flags, self._starts)

    def per_person(self, values: NDArray[Any], among: Flags | None = None) -> Floats:
        """Each attacked person's mean over their target rows, along the last axis. NaN for one with none `among`."""
        if len(self._starts) == values.shape[-1]:
            return values.astype(np.float64) if among is None else np.where(among, values, np.nan)
        counted = np.ones(values.shape[-1]) if among is None else among.astype(np.float64)
        with np.errstate(invalid="ignore"):
            return np.add.reduceat(values * counted, self._starts, axis=-1) / np.add.reduceat(counted, self._starts)


def set_up(tables: Aligned, seed: int, plan: Plan | None = None, *, with_earlier_releases: bool = False) -> Experiment:
    """The same rows give the same experiment, in whatever order the files hold them."""
    plan = plan or Plan()
    linkage = _linkage(tables, plan)
    sides = [tables.train] if tables.holdout is None else [tables.train, tables.holdout]
    owners = [_people_by_content(side) for side in sides]
    sizes = [int(own.max()) + 1 for own in owners]
    shuffled = random_for(seed, "people").permutation(sum(sizes)).astype(np.int32)
    is_member = np.zeros(sum(sizes), np.bool_)
    is_member[shuffled[: sizes[0]]] = True
    owner = shuffled[np.concatenate([own + sizes[0] * side for side, own in enumerate(owners)])]
    codes = np.concatenate([side.codes for side in sides], axis=1)
    if len(owner) == len(is_member):
        order = np.argsort(owner)
    else:
        order = np.lexsort((row_keys(codes, range(len(codes))), owner))
    owner = owner[order]
    targets = _draw_targets(owner, is_member, TARGET_PEOPLE, seed)
    release, repeats = _distinct_rows(tables.release.codes, seed)
    view = View(tables.columns, codes.take(order, axis=1), owner, targets, release, repeats, seed, PREDICATES, linkage)
    return Experiment(
        view, is_member, order, tables, plan, ViewName(table=tables.name, with_earlier_releases=with_earlier_releases)
    )


def narrowed(experiment: Experiment, table: Aligned, name: ViewName) -> Experiment:
    """The same people and targets, in the columns of another `table` of the same rows."""
    view, sides = experiment.view, filter(None, (table.train, table.holdout))
    real = np.concatenate([side.codes for side in sides], axis=1).take(experiment.file_rows, axis=1)
    release, repeats = _distinct_rows(table.release.codes, view.seed)
    view = replace(view, columns=table.columns, real=real, release=release, repeats=repeats)
    view = replace(view, linkage=None, real_side=None)
    return replace(experiment, view=view, table=table, name=name)


@shared
def plant_leak(experiment: Experiment, people: int = PLANTED_PEOPLE) -> Experiment:
    """The same people against a release that copies every member, with at most so many `people` a side attacked."""
    view = experiment.view
    release, repeats = _distinct_rows(view.real.compress(experiment.member_rows, axis=1), view.seed)
    targets = _draw_targets(view.owners, experiment.is_member, people, view.seed)
    planted = view.derived(targets=targets, release=release, repeats=repeats, attempts=PLANTED_PREDICATES, linkage=None)
    return replace(experiment, view=planted, plan=Plan(), planted=True)


def _linkage(tables: Aligned, plan: Plan) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    if plan.linkage is None:
        return None
    shown = plan.shown if tables.name is None else plan.shown_linked
    numbers = {name_key(column.name): c for c, column in enumerate(tables.columns)}
    for name in plan.linkage[0] + plan.linkage[1]:
        if name_key(shown(name)) not in numbers:
            if tables.name is not None:
                return None  # across linked tables, it is the person's view that links
            raise InputError(f"The plan's linkage names {name!r}, which is not among the columns that can be attacked.")
    first, second = (tuple(sorted({numbers[name_key(shown(name))] for name in side})) for side in plan.linkage)
    return first, second


def _people_by_content(table: Table) -> Rows:
    """Each row's person, numbered by what their rows hold. People who tie are alike in everything."""
    _, person = np.unique(table.person, return_inverse=True)
    keys = np.zeros(int(person.max()) + 1, np.uint64)
    np.add.at(keys, person, row_keys(table.codes, range(len(table.codes))))
    place = np.empty(len(keys), np.intp)
    place[np.argsort(keys)] = np.arange(len(keys))
    return place[person]


def _draw_targets(owners: Codes, is_member: Flags, most: int, seed: int) -> Rows:
    """Up to `most` people of each side, with the same limit on rows per person on both, to keep them alike.

    They are not the first of each side. The larger side's would then all come early, and ties fall in that order.
    """
    drawn, place = random_for(seed, "targets").permutation(len(is_member)), np.empty(len(is_member), np.intp)
    place[drawn] = np.where(is_member[drawn], np.cumsum(is_member[drawn]), np.cumsum(~is_member[drawn]))
    rows = np.flatnonzero((place <= most)[owners])
    if len(owners) == len(is_member):
        return rows
    people = owners[rows]
    turn = np.empty(len(rows), np.intp)
    turn[np.lexsort((random_for(seed, "rows").random(len(rows)), people))] = np.arange(len(rows))
    turn -= np.searchsorted(people, people)
    room = TARGET_ROWS * most // TARGET_PEOPLE
    sides = (turn[is_member[people]], turn[~is_member[people]])
    limit = min((np.partition(side, room)[room] for side in sides if len(side) > room), default=len(rows))
    return rows[turn < limit]


def _distinct_rows(codes: Codes, seed: int) -> tuple[Codes, Codes]:
    """Each row once, where its first copy would fall in a shuffle, so that ties favour frequent rows."""
    keys = row_keys(codes, range(len(codes)))
    order = np.argsort(keys)
    starts = np.flatnonzero(np.r_[True, np.diff(keys[order]) != 0])
    repeats = np.diff(starts, append=len(keys)).astype(np.int32)
    shuffled = np.argsort(random_for(seed, "release").exponential(size=len(starts)) / repeats)
    return codes.take(order[starts[shuffled]], axis=1), repeats[shuffled]
