"""Whether one test's hits are beyond chance among members, and whether they are among the holdout too."""

import bisect
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from auditbox.data.model import Rows
from auditbox.evidence.base import because
from auditbox.evidence.measurements import Count, HoldoutCheck
from auditbox.experiment.distributions import surprisals
from auditbox.experiment.drivers import MOST_DRIVERS, strongest
from auditbox.experiment.result import Exposure, Result
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import release_neighbours
from auditbox.findings.copies.repeats import Repeats
from auditbox.stats.chance import LEAK_P, SEEN_P, Control, beyond_chance, like_events, other_people
from auditbox.stats.intervals import Estimate, difference, rate

TELLING_ODDS = 3.0
"""Hits are copies only where members' odds of one are this many times chance's: then three in four of those who are
hit are members, out of equal numbers. A faithful generator has a slighter excess, which membership weighs."""
_BORNE_OUT = 0.05
_BUDGET_SHARED = 3
"""What could be detected allows for an audit with this many times the usual number of counts."""


@dataclass(frozen=True)
class _Side:
    people: int
    hits: int


@dataclass(frozen=True)
class _Test:
    """One way to tell one variant's hits on members from chance."""

    repeats: Repeats
    members: _Side
    holdout: _Side
    controls: tuple[Control, ...]
    weight: float
    """How many people's worth of evidence the controls rest on."""

    @property
    def control(self) -> Control:
        return max(self.controls, key=lambda control: control.expected)

    @property
    def expected(self) -> float:
        return min(self.members.people, self.control.expected)

    def p_value(self, hits: int, tried: int) -> float:
        people, expected = self.members.people, self.expected
        telling = hits * (people - expected) >= TELLING_ODDS * expected * (people - hits)
        return beyond_chance(hits, self.controls, tried).p_value if telling else 1.0


def count_repeats(experiment: Experiment, variants: Sequence[Repeats]) -> Result:
    """The variant that gives the most members away, corrected for their number; or if none does, the first."""
    sides = {repeats: _sides(experiment, repeats) for repeats in variants}
    member_share = float(experiment.is_member.mean())
    tests = [test for repeats in variants for test in _tests(repeats, *sides[repeats], member_share)]
    checks = tuple(_seen(experiment, sides)) if experiment.has_holdout else ()
    if not tests:
        return Result(checks=checks)
    p_values = [test.p_value(test.members.hits, len(tests)) for test in tests]
    tripped = [test for test, p_value in zip(tests, p_values, strict=True) if p_value < LEAK_P]
    shown = max(tripped, key=lambda test: test.members.hits - test.expected, default=tests[0])
    name, people = shown.repeats.test, max(test.members.people for test in tests)
    count = Count(
        finding="copies",
        test=name,
        people=people,
        observed=shown.members.hits,
        expected=shown.expected,
        share=_share(shown, people).interval(),
        against=shown.control.name,
        p_value=min(p_values),
        holdout_people=max(test.holdout.people for test in tests) if experiment.has_holdout else None,
        holdout_observed=shown.holdout.hits if experiment.has_holdout else None,
        detectable=_detectable(tests, people) if name == "exact" else None,
        drivers=_drivers(experiment, shown.repeats),
    )
    listed = [test.repeats for test in tripped if test.repeats.sparse] or [test.repeats for test in tripped]
    listed += variants[:1] if name == "exact" and not experiment.is_narrow else []  # whether by chance or not
    listed = [] if experiment.planted else listed
    exposures = tuple(Exposure(because(f"exposed.{name}"), experiment.training_rows(each.hits)) for each in listed)
    return Result(counts=(count,), checks=checks, exposures=exposures)


def would_see_a_full_copy(experiment: Experiment, variants: Sequence[Repeats]) -> bool:
    """Whether the check of the holdout would fire if all of it were hit."""
    sides = ((each, *_sides(experiment, each)) for each in variants if each.chances and each.holders == 1)
    return any(
        holdout.people and _holdout_p(each, _Side(holdout.people, holdout.people), members) * len(variants) < SEEN_P
        for each, members, holdout in sides
    )


def _sides(experiment: Experiment, repeats: Repeats) -> tuple[_Side, _Side]:
    def people(rows: Rows) -> tuple[int, int]:
        met = np.zeros(len(experiment.is_member), np.bool_)
        met[experiment.view.owners[rows]] = True
        members = int(np.count_nonzero(met & experiment.is_member))
        return members // repeats.holders, (int(np.count_nonzero(met)) - members) // repeats.holders

    members, holdout = map(_Side, people(repeats.examined), people(repeats.hits))
    return members, holdout


def _tests(repeats: Repeats, members: _Side, holdout: _Side, member_share: float) -> Iterator[_Test]:
    """A holdout adds a test, and adds its hits to the events of the other: it takes none away unless it refutes it."""
    if not members.people:
        return
    if holdout.people:
        control = other_people("holdout", members.people, holdout.hits, holdout.people)
        yield _Test(repeats, members, holdout, (control,), holdout.people)
    if repeats.chances and (not holdout.people or _holdout_p(repeats, holdout, members) > _BORNE_OUT):
        weight = holdout.people + (members.people + holdout.people) / max(chance.odds for chance in repeats.chances)
        share = members.people / (members.people + holdout.people)
        # Natural twins fall on both sides. That the holdout has no people entered twice is no loss of control.
        share = min(share, member_share) if repeats.holders > 1 else share
        yield _Test(repeats, members, holdout, _controls(repeats, share, holdout), weight)


def _controls(repeats: Repeats, share: float, other: _Side | None = None) -> tuple[Control, ...]:
    """One side's `share` of what the real rows explain. The `other` side's hits, if given, are chance events too."""
    pooled, events = other is not None, other.hits if other else 0

    def part(odds: float) -> float:
        return odds * share / (1 + pooled * odds * (1 - share))

    also = "_and_holdout" if other and other.people else ""
    return tuple(
        like_events(c.name + also, c.events + events, part(c.odds), part(c.most_odds)) for c in repeats.chances
    )


def _holdout_p(repeats: Repeats, holdout: _Side, members: _Side) -> float:
    return beyond_chance(holdout.hits, _controls(repeats, holdout.people / (holdout.people + members.people))).p_value


def _share(test: _Test, people: int) -> Estimate:
    """The hits beyond chance, as a share of all the `people` whom any variant examined."""
    own = test.members.people
    among = difference(rate(test.members.hits / own, own), rate(test.expected / own, test.weight))
    return among.scaled(own / people)


def _detectable(tests: list[_Test], people: int) -> int | None:
    """The fewest copies, of members at random, that trip a test even when chance hits fall to their lowest tenth."""

    def caught(copied: int) -> bool:
        for test in tests:
            own = copied * test.members.people // people
            by_chance = test.expected * (1 - copied / people)
            if (
                test.p_value(own + max(0, int(by_chance - 1.28 * math.sqrt(by_chance))), len(tests) * _BUDGET_SHARED)
                < LEAK_P
            ):
                return True
        return False

    fewest = bisect.bisect_left(range(people + 1), True, key=caught)
    return fewest if fewest <= people else None


def _seen(experiment: Experiment, sides: dict[Repeats, tuple[_Side, _Side]]) -> Iterator[HoldoutCheck]:
    """If the generator saw the holdout, every contrast with members is empty; so this test has no control group."""
    p_values = {
        repeats: _holdout_p(repeats, holdout, members)
        for repeats, (members, holdout) in sides.items()
        if repeats.chances and holdout.people and repeats.holders == 1  # a shared row may be there for a member
    }
    worst = min(p_values, key=p_values.__getitem__, default=None)
    if worst is not None and p_values[worst] * len(p_values) < SEEN_P:
        holdout, columns = sides[worst][1], experiment.view.names(worst.columns)
        detail = because("check.repeated", test=worst.test, hits=holdout.hits, people=holdout.people)
        yield HoldoutCheck(check="seen_by_generator", contradicts=True, detail=detail, columns=columns)


def _drivers(experiment: Experiment, repeats: Repeats) -> tuple[str, ...]:
    """The columns whose repeated values tell most about the members who were hit."""
    view = experiment.view
    rows = repeats.hits[experiment.member_rows[repeats.hits]][:5000]
    if repeats.columns or not len(rows):
        return view.names(repeats.columns[:MOST_DRIVERS])
    repeated = np.ones((len(view.columns), len(rows)), np.bool_)
    if repeats.test in ("near", "blurred", "redrawn"):
        nearest = release_neighbours(view, "range").rows[np.searchsorted(view.targets, rows), 0]
        repeated = view.real[:, rows] == view.release[:, nearest]
    return strongest(view, [surprisals(view, c)[view.real[c, rows]] @ repeated[c] for c in view.every_column])
