"""How close each of a release's people is to the real ones.

Every release, a round's or the real one, is scored against everyone. A released row is then as close whether it came
from a small release or a large one, and from a generator that saw half of the people or all of them.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from auditbox.data.model import Aligned, Codes, Column, Floats, Rows, Study, Table
from auditbox.evidence.plan import Plan
from auditbox.experiment.distributions import detailed, frequencies, ranks, surprisals
from auditbox.experiment.people.setup import people_of
from auditbox.experiment.people.view import alike
from auditbox.experiment.search import columns
from auditbox.experiment.search.blocks import find_blocks
from auditbox.experiment.setup import set_up
from auditbox.experiment.space import space
from auditbox.experiment.view import View, random_for
from auditbox.kernels.neighbours import nearest

MOST_ROWS = 5_000
"""Of each release. That finds a shift of a tenth of a standard deviation, and 1 row in 100 that is a copy."""
_SEARCHED_ROUNDS = 4
"""How many rounds' releases are searched beside the real one: together twice its size."""
_NEIGHBOURS = 5
_FLOOR = 0.002
"""Of one column's range. It keeps a distance of zero from outweighing everything else."""


def scores(columns: tuple[Column, ...], real: Table, releases: Sequence[Table], seed: int) -> list[dict[str, Floats]]:
    """For each release, each score of each of its people that was drawn. Higher is closer."""
    view, released_people = _view(columns, real, releases, seed)
    points = space(view, "blend")
    found = nearest(points.index(points.real, view.every_column), points.release, min(_NEIGHBOURS, len(view.owners)))
    logs = np.log(found.distances + points.full * _FLOOR)
    sources = np.stack([_nearest_in(view, c) for c in detailed(view)], axis=1)
    candidates = np.c_[found.rows, sources]
    agreement = np.zeros(candidates.shape, np.float32)
    for c in view.every_column:
        agreement += _agreement(view, c, candidates)
    by_row = {
        "distance": -logs[:, 0],
        "gap": logs.mean(axis=1) - logs[:, 0],
        "agreement": agreement.max(axis=1),
        "sources": agreement[:, -sources.shape[1] :].mean(axis=1),
    }
    starts = np.cumsum([0, *map(len, released_people)])
    return [
        {name: np.bincount(own, values[start : start + len(own)]) / np.bincount(own) for name, values in by_row.items()}
        for start, own in zip(starts, released_people, strict=False)
    ]


def of_rows(joined: Aligned, rounds: int, seed: int) -> Iterator[tuple[str, Floats, list[Floats]]]:
    """Each score of the real release's rows, and of each round's that has the table."""
    own, *theirs = _apart(joined, [0, *np.cumsum([0, *joined.releases])[-rounds - 1 :]])
    if theirs := [each for each in theirs if each.rows]:
        real, *others = scores(joined.columns, joined.train, [own, *theirs], seed)
        yield from ((name, real[name], [each[name] for each in others]) for name in real)


def _apart(joined: Aligned, starts: Sequence[int]) -> list[Table]:
    codes, person = joined.release.codes, joined.release.person
    return [Table(np.ascontiguousarray(codes[:, start:end]), person[start:end]) for start, end in pairwise(starts)]


def of_histories(study: Study, plan: Plan, seed: int) -> dict[str, Floats]:
    """Where people have several rows: how like a real history each released one is, in each bag of tokens."""
    whole = people_of(study, [set_up(table, seed, plan) for table in study.tables])
    if whole is None:
        return {}
    people = whole.view
    found: dict[str, Floats] = {}
    for bag in people.bags:
        tables = ", ".join(people.histories[t].name or "history" for t in bag.tables)
        column = people.profiles.names(bag.columns) if bag.kind == "column" else ()
        name, cosines = (
            " ".join((tables, bag.kind, *column)),
            alike(people, bag).real_cosine[people.real :].astype(float),
        )
        found |= {name: cosines[:, 0], f"{name} gap": cosines[:, 0] - cosines[:, 1]}
    return found


def of_blocks(joined: Aligned, rounds: int, seed: int) -> Iterator[tuple[str, Floats, Floats]]:
    """The same scores within any few columns in which the real release is the closer: for it, and for the rounds'.

    `joined` has the real release's rows and then the `rounds`'. The search for leaking blocks runs with the roles
    changed: the real release stands for the members, the rounds' for the holdout, and the people for the release.
    """
    starts = np.cumsum([0, *joined.releases])[-rounds - 1 :][: _SEARCHED_ROUNDS + 1]
    own, theirs = _apart(joined, [0, starts[0], starts[-1]])
    if not theirs.rows:
        return
    changed = Aligned(joined.columns, train=own, holdout=theirs, release=joined.train)
    for block in find_blocks(set_up(changed, seed), columns.candidates(changed)):
        narrow, names = columns.table_of(block, changed), ", ".join(each.column.name for each in block)
        assert narrow.holdout
        real, others = scores(narrow.columns, narrow.release, [narrow.train, narrow.holdout], seed)
        yield from ((f"{name} in {names}", real[name], others[name]) for name in real)


def to_the_other_half(table: Aligned, seed: int) -> Iterator[tuple[Floats, Floats]]:
    """How close a round's release is to the people whom it never saw, beside how close its members are to them.

    Only the scores of being close to one person count: a generator that favours common rows is near everyone.
    """
    assert table.holdout
    released, real = scores(table.columns, table.holdout, [table.release, table.train], seed)
    return ((released[name], real[name]) for name in ("gap", "agreement"))


def _view(columns: tuple[Column, ...], real: Table, releases: Sequence[Table], seed: int) -> tuple[View, list[Rows]]:
    """The real people in a seeded order, against some people of each release; and whose each of those rows is."""
    random, people = random_for(seed, "closeness"), np.unique(real.person, return_inverse=True)[1]
    owners = random.permutation(people.max() + 1).astype(np.int32)[people]
    order, codes, whose = np.argsort(owners, kind="stable"), [], []
    for release in releases:
        own = release.person - release.person.min()
        turn = random.permutation(own.max() + 1)[own]
        drawn = np.argsort(turn, kind="stable")[:MOST_ROWS]
        codes.append(release.codes.take(drawn, axis=1))
        whose.append(np.unique(turn[drawn], return_inverse=True)[1])
    rows, released = real.codes.take(order, axis=1), np.concatenate(codes, axis=1)
    once = np.ones(released.shape[1], np.int32)
    return View(columns, rows, owners[order], np.arange(len(order)), released, once, seed, 0), whose


def _nearest_in(view: View, column: int) -> Rows:
    """For each released row, a real row with the nearest value in one column: its source, if that was borrowed."""
    order = np.argsort(view.real[column], kind="stable")
    held, wanted = view.real[column, order], view.release[column]
    counts = np.bincount(held, minlength=view.columns[column].size)
    among = view.random(f"source {column}").random(len(wanted)) * counts[wanted]
    place = (np.cumsum(counts) - counts)[wanted] + among.astype(np.intp)
    below, place = np.maximum(place - 1, 0), np.minimum(place, len(held) - 1)
    if (values := view.columns[column].values) is not None:
        place = np.where(
            np.abs(values[held[below]] - values[wanted]) < np.abs(values[held[place]] - values[wanted]), below, place
        )
    return np.asarray(order[place])


def _agreement(view: View, column: int, candidates: Rows) -> Floats:
    """-log of the share of real rows that agree as well in one column: Fellegi and Sunter's (1969) weight."""
    own: Codes = view.release[column, :, None]
    theirs = view.real[column].take(candidates)
    if view.columns[column].values is None:
        return np.asarray(surprisals(view, column)[own] * (own == theirs))
    place, shares = np.nan_to_num(ranks(view, column), nan=-1).astype(np.float32), frequencies(view, column)
    within = 2 * np.abs(place[own] - place.take(theirs)) + shares.astype(np.float32).take(theirs)
    return np.asarray(-np.log(np.minimum(within, 1)))
