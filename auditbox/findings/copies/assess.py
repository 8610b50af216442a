"""Whether the release repeats members beyond chance, and whether it repeats the holdout too."""

import bisect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from auditbox.data.model import Flags, Rows
from auditbox.evidence.base import because
from auditbox.evidence.measurements import COUNTED, TRIPWIRE_P, Count, HoldoutCheck
from auditbox.experiment.drivers import strongest
from auditbox.experiment.result import Exposure, Result, together
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import release_neighbours, surprisals
from auditbox.experiment.view import View, shared
from auditbox.findings.copies import attack as copies
from auditbox.findings.copies.attack import Chance, Echo
from auditbox.stats.intervals import binomial_tail, difference, fisher_tail, rate

SEEN_P = 0.0002
"""For each kind of copy; the five together call at most one honest holdout in a thousand contradicted."""

_UNSEEN = HoldoutCheck(
    check="seen_by_generator",
    contradicts=False,
    detail="The release repeats the holdout's rows and values no more than chance explains. "
    "A generator that blurs what it saw can pass this check.",
)
_CANNOT_TELL = HoldoutCheck(
    check="seen_by_generator",
    contradicts=False,
    tested=False,
    detail="In this table even a full copy of the holdout could not be told from chance.",
)


@dataclass(frozen=True)
class _Side:
    people: int
    hits: int


@dataclass(frozen=True)
class _Test:
    """One way to tell hits from chance."""

    echo: Echo
    against: str
    rate: float
    """The share of people whom chance would hit."""
    control: float
    """How many people's worth of evidence that rests on."""
    p_value: Callable[[int], float]


@shared
def assess(experiment: Experiment) -> Result:
    kinds = (copies.exact, copies.all_but_one_column, copies.near, copies.blurred, copies.rare_values)
    wanted = kinds[:1] if experiment.planted else kinds
    found = together(_read(experiment, list(kind(experiment.view))) for kind in wanted)
    if found.checks or not experiment.has_holdout:
        return found
    return replace(found, checks=(_UNSEEN if _would_see_a_full_copy(experiment) else _CANNOT_TELL,))


def _would_see_a_full_copy(experiment: Experiment) -> bool:
    echo = next(copies.exact(experiment.view))
    members, holdout = _sides(experiment, echo)
    return bool(holdout.people) and _beyond(echo.chances, holdout, members, pooled=False)(holdout.people) < SEEN_P


def unique_members(experiment: Experiment) -> int:
    return _sides(experiment, next(copies.exact(experiment.view)))[0].people


def _people(view: View, rows: Rows) -> Flags:
    flags = np.zeros(view.people, np.bool_)
    flags[view.owners[rows]] = True
    return flags


def _sides(experiment: Experiment, echo: Echo) -> tuple[_Side, _Side]:
    examined, hit = _people(experiment.view, echo.examined), _people(experiment.view, echo.hits)
    members, holdout = (
        _Side(int((examined & side).sum()), int((hit & side).sum()))
        for side in (experiment.is_member, ~experiment.is_member)
    )
    return members, holdout


def _read(experiment: Experiment, echoes: list[Echo]) -> Result:
    """The strongest of several variants of one test, corrected for their number."""
    sides = {echo: _sides(experiment, echo) for echo in echoes}
    tests = [test for echo in echoes for test in _member_tests(echo, *sides[echo], experiment.has_holdout)]
    checks = _seen(experiment.view, sides) if experiment.has_holdout else ()
    if not tests:
        return Result(checks=checks)
    best = min(tests, key=lambda test: test.p_value(sides[test.echo][0].hits))
    members, holdout = sides[best.echo]
    count = Count(
        finding="copies",
        test=best.echo.test,
        people=members.people,
        observed=members.hits,
        expected=best.rate * members.people,
        share=difference(rate(members.hits / members.people, members.people), rate(best.rate, best.control)).interval(),
        against=best.against,
        p_value=min(1.0, best.p_value(members.hits) * len(tests)),
        holdout_people=holdout.people if experiment.has_holdout else None,
        holdout_observed=holdout.hits if experiment.has_holdout else None,
        detectable=_detectable(tests, members.people) if best.echo.test == "exact" else None,
        drivers=_drivers(experiment, best.echo),
    )
    # Exact copies are always listed. Of the wider variants of a test, most hits are chance.
    listed = (
        e for e in echoes if e.test == "exact" or (e.sparse and e.test != "blurred" and count.p_value < TRIPWIRE_P)
    )
    exposures = tuple(Exposure(because(f"exposed.{e.test}"), experiment.training_rows(e.hits)) for e in listed)
    return Result(counts=(count,), checks=checks, exposures=exposures)


def _member_tests(echo: Echo, members: _Side, holdout: _Side, has_holdout: bool) -> Iterable[_Test]:
    if not members.people:
        return
    if not has_holdout:
        if echo.chances:
            yield _against_chance(echo, members, holdout)
        return
    if echo.test in ("blurred", "rare_values"):
        return  # with a holdout, the membership attack weighs these against its limit
    if holdout.people:
        fisher = partial(fisher_tail, people=members.people, other_count=holdout.hits, other_people=holdout.people)
        yield _Test(echo, "the holdout", holdout.hits / holdout.people, holdout.people, fisher)
    # The real rows are a second control only while the holdout bears them out.
    if echo.sparse and echo.chances and _beyond(echo.chances, holdout, members, pooled=False)(holdout.hits) > 0.05:
        yield _against_chance(echo, members, holdout)


def _against_chance(echo: Echo, members: _Side, holdout: _Side) -> _Test:
    chance = max(echo.chances, key=lambda chance: chance.events * chance.odds)
    control = holdout.people + (members.people + holdout.people) / chance.odds
    against = chance.name + (" and the holdout" if holdout.people else "")
    p_value = _beyond(echo.chances, members, holdout, pooled=True)
    return _Test(echo, against, min(1.0, (chance.events + holdout.hits) / control), control, p_value)


def _beyond(chances: tuple[Chance, ...], side: _Side, other: _Side, *, pooled: bool) -> Callable[[int], float]:
    """The exact test of two Poisson counts with known odds: hits on one side, against the chance events.

    When `pooled`, the other side's hits count as chance events too.
    """
    share = side.people / (side.people + other.people)

    def p_value(hits: int, chance: Chance) -> float:
        own, rest = chance.most_odds * share, 1 + pooled * chance.most_odds * (1 - share)
        return binomial_tail(hits, hits + chance.events + pooled * other.hits, own / (own + rest))

    return lambda hits: max(p_value(hits, chance) for chance in chances)


def _detectable(tests: list[_Test], people: int) -> int | None:
    """The fewest copies that trip a test even when chance hits fall to their lowest tenth."""

    def caught(copied: int) -> bool:
        for test in tests:
            by_chance = test.rate * (people - copied)
            hits = copied + max(0, int(by_chance - 1.28 * math.sqrt(by_chance)))
            if test.p_value(hits) * len(tests) < TRIPWIRE_P:
                return True
        return False

    fewest = bisect.bisect_left(range(people + 1), True, key=caught)
    return fewest if fewest <= people else None


def _seen(view: View, sides: dict[Echo, tuple[_Side, _Side]]) -> tuple[HoldoutCheck, ...]:
    """If the generator saw the holdout, every contrast with members is empty; so this test has no control group."""
    p_values = {
        echo: _beyond(echo.chances, holdout, members, pooled=False)(holdout.hits)
        for echo, (members, holdout) in sides.items()
        if echo.chances and holdout.people
    }
    echo = min(p_values, key=p_values.__getitem__, default=None)
    if echo is None or p_values[echo] * len(p_values) >= SEEN_P:
        return ()
    holdout, columns = sides[echo][1], view.names(echo.columns)
    detail = (
        f"{holdout.hits:,} of {holdout.people:,} holdout people {COUNTED[echo.test]}, far more than chance explains"
    )
    return (HoldoutCheck(check="seen_by_generator", contradicts=True, detail=f"{detail}.", columns=columns),)


def _drivers(experiment: Experiment, echo: Echo) -> tuple[str, ...]:
    """The columns whose repeated values tell most about the members who were hit."""
    view = experiment.view
    rows = echo.hits[experiment.is_member[view.owners[echo.hits]]][:5000]
    if echo.columns or not len(rows):
        return view.names(echo.columns)
    repeated = np.ones((len(view.columns), len(rows)), np.bool_)
    if echo.test in ("near", "blurred"):
        nearest = release_neighbours(view, "range").rows[np.searchsorted(view.targets, rows), 0]
        repeated = view.real[:, rows] == view.release[:, nearest]
    return strongest(view, [surprisals(view, c)[view.real[c, rows]] @ repeated[c] for c in view.every_column])
