"""The re-encoding tripwires: people whom a decoder finds exactly. They need no holdout, and so can also test one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from auditbox.data.model import MISSING, Aligned, Flags, Rows, Table
from auditbox.evidence.measurements import Count, HoldoutCheck
from auditbox.experiment.drivers import MOST_DRIVERS
from auditbox.experiment.result import Result
from auditbox.experiment.setup import Experiment
from auditbox.experiment.view import shared
from auditbox.findings.reencoding.decoders import affine, alignment, anchors, parabolas, polynomials, ranks, sightings
from auditbox.findings.reencoding.decoders.sheets import one_row_each
from auditbox.findings.reencoding.decoders.sightings import Control, Sighting
from auditbox.findings.reencoding.decoders.undoings import Undoing
from auditbox.stats.intervals import binomial_tail

FIRST_LOOK = 1_500
"""People on each side. If they hint at a leak, every target is examined."""
SLACK = 3.0
"""A sound generator favours the modes, so it may meet people this many times more often than real people do."""
SEEN_P = 0.0001

_TESTS = 7
"""Ranks and axes, each on members and on everyone; parabolas; polynomials; and alignment."""

Sight = Callable[[Rows], Iterable[Sighting]]


@dataclass(frozen=True)
class _Decoding:
    name: str
    columns: tuple[int, ...]
    tried: int
    sight: Sight


@dataclass(frozen=True)
class _Tally:
    """One decoder on one side."""

    decoder: str
    columns: tuple[str, ...]
    people: int
    hits: int
    expected: float
    against: str
    p_value: float
    """Corrected for every candidate, level and look."""


@shared
def tripwires(experiment: Experiment) -> Result:
    """For each decoder, its strongest count among members; and whether the holdout decodes too."""
    members: list[_Tally] = []
    holdout: list[_Tally] = []
    for decoding in _decodings(experiment):
        found = _look(experiment, decoding, FIRST_LOOK)
        hint = any(tally.hits > 2 * tally.expected + 1 for side in found for tally in side)
        if hint and max(experiment.member.sum(), (~experiment.member).sum()) > FIRST_LOOK:
            found = _look(experiment, decoding, len(experiment.member))
        members += found[0]
        holdout += found[1]
    members += _aligned(experiment, experiment.table, holdout=False)
    holdout += _aligned(experiment, experiment.table, holdout=True)
    counts = []
    for decoder in dict.fromkeys(tally.decoder for tally in members):
        best, seen = (_strongest(t for t in side if t.decoder == decoder) for side in (members, holdout))
        assert best is not None
        counts.append(_count(best, seen))
    seen = _strongest(holdout)
    return Result(counts=tuple(counts), checks=(_check(seen),) if seen else ())


def best_parabolas(experiment: Experiment) -> tuple[Undoing, int] | None:
    """The training range is the one thing that a decoder learns about members; a data dictionary would publish it."""
    view = experiment.view
    return parabolas.search(view, anchors.value_ranges(view, view.real, experiment.member_rows))


def _decodings(experiment: Experiment) -> Iterator[_Decoding]:
    """Ranks and axes are exact only for the very rows that were encoded: the members, or the holdout as well."""
    view = experiment.view
    everyone, members = np.arange(len(view.owners)), np.flatnonzero(experiment.member_rows)
    searched = [ranks.search_pooled(view), best_parabolas(experiment), affine.search(view, everyone)]
    if experiment.has_holdout:
        searched += [ranks.search(view, members), affine.search(view, members)]
    for undoing, tried in filter(None, searched):
        yield _Decoding(undoing.decoder, undoing.columns, tried, partial(sightings.undone, view, undoing))
    if fitted := polynomials.search(view):
        yield _Decoding(polynomials.NAME, fitted[0].columns, fitted[1], partial(sightings.on_curves, view, fitted[0]))


def _look(experiment: Experiment, decoding: _Decoding, most: int) -> tuple[list[_Tally], list[_Tally]]:
    sides = [experiment.attacked[side][:most] for side in (experiment.member, ~experiment.member)]
    found = list(decoding.sight(one_row_each(experiment.view)[np.concatenate(sides)]))
    names, tried = experiment.view.names(decoding.columns), 2 * decoding.tried * len(found)
    members, holdout = (
        [_tally(decoding.name, names, tried, one.hits[part], one.controls) for one in found if len(one.hits[part])]
        for part in (slice(len(sides[0])), slice(len(sides[0]), None))
    )
    return members, holdout


def _aligned(experiment: Experiment, tables: Aligned, *, holdout: bool) -> Iterator[_Tally]:
    real = tables.holdout if holdout else tables.train
    if real is None:
        return
    for decoder, through, pairs in _partners(tables, real, holdout=holdout):
        _, first = np.unique(real.person[pairs[0]], return_index=True)
        first.sort()
        found = alignment.decode(experiment.view, real.codes, tables.release.codes, (pairs[0][first], pairs[1][first]))
        if found:
            names = through + experiment.view.names(found.recovered)
            yield _tally(decoder, names, 1 + len(tables.identifiers), found.sighting.hits, found.sighting.controls)


def _partners(
    tables: Aligned, real: Table, *, holdout: bool
) -> Iterator[tuple[str, tuple[str, ...], tuple[Rows, Rows]]]:
    """Rows in the same place, where a holdout follows the training rows; and rows with the same identifier."""
    start = tables.train.rows if holdout else 0
    rows = np.arange(max(0, min(real.rows, tables.release.rows - start)))
    yield "row_order", (), (rows, rows + start)
    for identifier in tables.identifiers:
        keys = identifier.holdout if holdout else identifier.train
        if keys is not None and not identifier.free_text:
            held, released = alignment.occurrences(keys), alignment.occurrences(identifier.release)
            _, own, partner = np.intersect1d(held, released, assume_unique=True, return_indices=True)
            known = keys[own] != MISSING
            yield "identifier", (identifier.column.name,), (own[known], partner[known])


def _tally(decoder: str, columns: tuple[str, ...], tried: int, hits: Flags, controls: tuple[Control, ...]) -> _Tally:
    """The exact test of two Poisson counts with known odds, against the control that explains most.

    Chance events come in pairs of people, so both counts are halved.
    """
    count, tallies = int(hits.sum()), []
    for control in controls:
        odds = control.reach * len(hits) / control.trials
        p_value = binomial_tail(count / 2, (count + control.events) / 2, SLACK * odds / (1 + SLACK * odds))
        expected = min(len(hits), control.events * odds)
        tallies.append(
            _Tally(decoder, columns, len(hits), count, expected, control.name, min(1.0, p_value * tried * _TESTS))
        )
    return replace(max(tallies, key=lambda tally: tally.expected), p_value=max(tally.p_value for tally in tallies))


def _strongest(tallies: Iterable[_Tally]) -> _Tally | None:
    return min(tallies, key=lambda tally: (tally.p_value, tally.expected - tally.hits), default=None)


def _count(members: _Tally, holdout: _Tally | None) -> Count:
    return Count(
        finding="reencoding",
        test=members.decoder,
        people=members.people,
        observed=members.hits,
        expected=members.expected,
        against=members.against,
        p_value=members.p_value,
        holdout_people=holdout.people if holdout else None,
        holdout_observed=holdout.hits if holdout else None,
        drivers=members.columns[:MOST_DRIVERS] if members.hits else (),
    )


def _check(holdout: _Tally) -> HoldoutCheck:
    contradicts = holdout.p_value < SEEN_P
    detail = f"{holdout.hits:,} of {holdout.people:,} holdout people can be decoded from the release, " + (
        "far more than chance explains: the generator saw them." if contradicts else "which chance explains."
    )
    columns = holdout.columns[:MOST_DRIVERS] if contradicts else ()
    return HoldoutCheck(check="seen_by_generator", contradicts=contradicts, detail=detail, columns=columns)
