"""The person view: everyone with all their rows in all tables, and no sign of who is a member."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from auditbox.data.model import Aligned, Codes, Rows, Study
from auditbox.experiment.people import tokens
from auditbox.experiment.people.histories import History, history_of, mixed, sides
from auditbox.experiment.people.profiles import Profiles, profiles_of
from auditbox.experiment.result import Exposure, Result
from auditbox.experiment.setup import Experiment, plant_leak
from auditbox.experiment.view import Step, shared
from auditbox.kernels.tokens import MOST_HOLDERS, NEAREST, Likeness, Tokens, likeness, postings

DETAILED_COLUMNS = 8
"""How many of a table's columns, the most informative, get a bag of their own."""

SETTINGS = {
    "history_reach": tokens.REACH,
    "history_longest_run": tokens.LONGEST_RUN,
    "history_token_holders": MOST_HOLDERS,
    "history_nearest_people": NEAREST,
    "history_detailed_columns": DETAILED_COLUMNS,
}

Kind = Literal[
    "events", "runs", "rough_runs", "blurred_runs", "order", "timing", "blurred_timing", "column", "join", "whole"
]


@dataclass(frozen=True, eq=False)
class Bag:
    """One way to describe everyone by tokens."""

    kind: Kind
    tables: tuple[int, ...]
    columns: tuple[int, ...]
    """The columns of the profiles that it rests on."""
    tokens: Callable[[Sequence[History]], Iterable[Tokens]]


@dataclass(frozen=True, eq=False)
class People:
    """Real people are numbered as in `experiment`. The release's follow, in a seeded order, each distinct one once."""

    profiles: Profiles
    histories: tuple[History, ...]
    everyone: int
    released: int
    """How many people the release has, repeats included."""
    keys: Codes
    """Each person's key, in one sorted dictionary for all files, or -1."""
    tables: tuple[Experiment, ...]
    """Each table's rows."""
    bare: tuple[Aligned, ...] = ()
    results: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def experiment(self) -> Experiment:
        """One row for each person: see `Profiles`."""
        return self.profiles.experiment

    @property
    def real(self) -> int:
        return self.experiment.view.people

    @property
    def targets(self) -> Rows:
        return self.experiment.view.targets

    @property
    def planted(self) -> "People":
        return _planted(self)

    @property
    def bags(self) -> tuple[Bag, ...]:
        return _bags(self)

    def steps(self) -> list[Step]:
        return [partial(alike, self, bag) for bag in self.bags]

    def located(self, result: Result) -> Result:
        """No file has the profiles' rows, so each exposed member is given by their first row in any table."""
        exposures = []
        for exposure in result.exposures:
            left = self.experiment.table.train.person[exposure.rows]
            for table in (history.table for history in self.histories):
                numbers, firsts = np.unique(table.train.person, return_index=True)
                exposures.append(Exposure(exposure.reason, firsts[np.isin(numbers, left)], table.name))
                left = np.setdiff1d(left, numbers)
        return replace(result, exposures=tuple(exposures))


def people_of(study: Study, experiments: Sequence[Experiment]) -> People | None:
    """None where the rows are the people already, in the real files or in the release.

    `experiments` are those of the study's tables.
    """
    tables, plan, seed = (*study.tables, *study.bare), experiments[0].plan, experiments[0].view.seed
    if len(tables) == 1:
        view, release = experiments[0].view, tables[0].release
        if view.people == len(view.owners) or np.bincount(release.person).max() < 2:
            return None
    owners, numbers, members, everyone = _owners(tables)
    histories = [history_of(table, owner) for table, owner in zip(tables, owners, strict=True)]
    # As with rows, writing every person twice must not blunt the attacks.
    whole = mixed(seed, *(history.whole(everyone) for history in histories))
    released = len(numbers) + np.unique(whole[len(numbers) :], return_index=True)[1]
    profiles = profiles_of(histories, whole, numbers, members, released, seed, plan)
    order = np.r_[profiles.experiment.file_rows, released]
    renumbered, keys = np.full((2, everyone), -1, np.int32)
    renumbered[order] = np.arange(len(order))
    for table, owner in zip(tables, owners, strict=True):
        own = np.concatenate([np.full(side.rows, -1) if side.keys is None else side.keys for side in sides(table)])
        keys[owner[own >= 0]] = own[own >= 0]
    histories = [history.renumbered(renumbered) for history in histories]
    return People(
        profiles, tuple(histories), len(order), everyone - len(numbers), keys[order], tuple(experiments), study.bare
    )


def _owners(tables: Sequence[Aligned]) -> tuple[list[Codes], Codes, int, int]:
    """Each table's rows' people, counted through members, holdout and release; the study's numbers of the real ones;
    and how many are members, and how many there are in all."""
    by_side = list(zip(*map(sides, tables), strict=True))
    numbers = [np.unique(np.concatenate([each.person for each in side])) for side in by_side]
    starts = np.cumsum([0, *map(len, numbers)])
    owners = [
        np.concatenate([starts[s] + np.searchsorted(numbers[s], each.person) for s, each in enumerate(sides(table))])
        for table in tables
    ]
    return [own.astype(np.int32) for own in owners], np.concatenate(numbers[:-1]), len(numbers[0]), int(starts[-1])


@shared
def _planted(people: People) -> People:
    """The same people against a release of every member, each moved in time by an offset of their own."""
    experiment, real = plant_leak(people.experiment), people.real
    members = np.flatnonzero(experiment.is_member)
    copy_of = (real + np.cumsum(experiment.is_member) - 1).astype(np.int32)
    offsets = experiment.view.random("planted shift").integers(-50, 51, real + len(members))
    offsets[:real] = 0

    def with_copies(history: History) -> History:
        own = np.flatnonzero(history.owner < real)
        copied = own[experiment.is_member[history.owner[own]]]
        both = history.rows(np.r_[own, copied], np.r_[history.owner[own], copy_of[history.owner[copied]]])
        return both if both.time is None else replace(both, time=both.time + offsets[both.owner])

    keys = np.r_[people.keys[:real], people.keys[members]]
    histories = tuple(map(with_copies, people.histories))
    profiles = replace(people.profiles, experiment=experiment)
    return People(profiles, histories, len(keys), len(members), keys, (), people.bare)


@shared
def _bags(people: People) -> tuple[Bag, ...]:
    found = [bag for t in range(len(people.histories)) for bag in _bags_of(people, t)]
    if len(people.histories) > 1:
        every = tuple(range(len(people.histories)))
        found.append(Bag("whole", every, people.experiment.view.every_column, partial(_whole, every)))
    return tuple(found)


def _bags_of(people: People, t: int) -> Iterator[Bag]:
    history, profiles = people.histories[t], people.profiles
    content, timed = profiles.columns(t, history.content), history.time is not None
    timing = (profiles.timing[t],) if t in profiles.timing else ()

    def bag(kind: Kind, columns: tuple[int, ...], make: Callable[[History], Iterable[Tokens]]) -> Bag:
        return Bag(kind, (t,), columns, lambda histories: make(histories[t]))

    # A plain copy needs none of the bags that are there to see through changes.
    thorough = not people.experiment.planted
    if content and (thorough or not history.has_runs):
        yield bag("events", content + timing, tokens.events)
    if history.has_runs:
        yield Bag("whole", (t,), content + timing + (profiles.counts[t],), partial(_whole, (t,)))
        if timed:
            yield bag("timing", timing, tokens.timing)
        if timed and thorough:
            yield bag("blurred_timing", timing, tokens.blurred_timing)
        if timed and content and thorough:
            yield bag("blurred_runs", content + timing, tokens.blurred_runs)
        if content:
            yield bag("runs", content + timing, tokens.runs)
        if content and thorough:
            yield bag("rough_runs", content + timing, tokens.rough_runs)
        if content and (thorough or not timed):
            yield bag("order", content, tokens.order)
        if len(content) > 1 and (thorough or not timed):
            for place, c in enumerate(content[:DETAILED_COLUMNS]):
                yield bag("column", (c,), partial(tokens.column, place=place))
    above = next((p for p, other in enumerate(people.histories) if other.table.name == history.table.parent), 0)
    if above != t and content and people.histories[above].content and thorough:
        columns = content + profiles.columns(above, people.histories[above].content)
        yield Bag("join", (t, above), columns, lambda histories: _join(histories[t], histories[above]))


def _whole(tables: tuple[int, ...], histories: Sequence[History]) -> Iterator[Tokens]:
    everyone = 1 + max(int(history.owner[-1]) for history in histories)
    keys = [histories[t].whole(everyone) for t in tables]
    holders = np.flatnonzero(np.any(keys, axis=0)).astype(np.int32)
    yield mixed(*keys)[holders], holders


def _join(child: History, parent: History) -> Iterator[Tokens]:
    """A row goes with the row that its link names, and without such a link with its person's first."""
    rows = np.minimum(np.searchsorted(parent.owner, child.owner), len(parent.owner) - 1)
    if parent.has_runs and child.table.parent == parent.table.name:
        starts = np.cumsum([0, *(side.rows for side in sides(parent.table))])
        named = [
            np.full(side.rows, -1) if side.parents is None else np.where(side.parents < 0, -1, start + side.parents)
            for side, start in zip(sides(child.table), starts, strict=False)
        ]
        places = np.full(starts[-1] + 1, -1)
        places[parent.source] = np.arange(len(parent.source))
        rows = places[np.concatenate(named)[child.source]]
    return tokens.join(child, parent, np.where(parent.owner[rows] == child.owner, rows, -1))


@shared
def alike(people: People, bag: Bag) -> Likeness:
    return likeness(postings(bag.tokens(people.histories), people.real, people.everyone))
