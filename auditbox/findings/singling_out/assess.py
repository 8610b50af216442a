"""The excess of predicates that single out a member, at any holdout size.

A predicate would have singled out a holdout person, had they been a member, if it matches them and no member. With N
members and m holdout people the excess is the mean over predicates of

    1(one member matches) - (N / m) * (holdout people who match) * 1(no member matches)
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from auditbox.data.model import Codes, Flags, Floats
from auditbox.evidence.base import because
from auditbox.evidence.measurements import Measure
from auditbox.experiment.attacks import Trial
from auditbox.experiment.drivers import strongest
from auditbox.experiment.result import Exposure, Result
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import frequencies
from auditbox.experiment.trials import measure_trial, on_the_exposed
from auditbox.experiment.view import View, shared
from auditbox.findings.singling_out import attack as singling_out
from auditbox.findings.singling_out.attack import Matches
from auditbox.stats.intervals import FEW_PEOPLE, Estimate, difference, normal_quantile, rate, residual

_attack = shared(singling_out.attack)


def matches(experiment: Experiment) -> list[Matches]:
    # People are in a seeded order, so a predicate that fills this many places has surely matched three members.
    return _attack(experiment.view, math.ceil(min(1024, 14 / experiment.is_member.mean())))


def assess(experiment: Experiment) -> Result:
    return assess_matches(experiment, matches(experiment))


def assess_matches(experiment: Experiment, found: list[Matches]) -> Result:
    view, found = experiment.view, [replace(each, standing=experiment.standing(each.standing)) for each in found]
    people = (singled_out(experiment, each.people)[view.owners[view.targets]] for each in found)
    trials = [
        Trial("singling_out", each.attack, flags, np.zeros_like(flags), (), standing=each.standing)
        for each, flags in zip(found, people, strict=True)
    ]
    exposed = on_the_exposed(experiment, (trial for trial in trials if trial.standing == "judged"))
    tried = Counter(trial.standing for trial in trials + exposed)
    measures = {each.attack: _measure(experiment, each, tried[each.standing]) for each in found}
    groups = (measure_trial(experiment, trial, tried["tripwire"]) for trial in exposed)
    named = (m.model_copy(update={"drivers": measures[m.attack].drivers, "baseline": None}) for m in groups if m)
    working = (singled_out(experiment, each.people) for each in found if measures[each.attack].corrected_low > 0)
    rows = (experiment.training_rows(np.flatnonzero(flags[view.owners])) for flags in working)
    exposures = tuple(Exposure(because("exposed.singled_out"), some) for some in rows)
    return Result(measures=(*measures.values(), *named), exposures=exposures)


def _split(experiment: Experiment, people: Codes) -> tuple[Flags, Flags]:
    """Which of the matched people are members, and which are in the holdout."""
    member = np.r_[experiment.is_member, False][people]
    return member, (people >= 0) & ~member


def singled_out(experiment: Experiment, people: Codes) -> Flags:
    """For every real person, whether some predicate singles them out, or would have had they been a member."""
    member, other = _split(experiment, people)
    members = member.sum(axis=1, keepdims=True)
    flags = np.zeros(experiment.view.people, np.bool_)
    flags[people[(member & (members == 1)) | (other & (members == 0))]] = True
    return flags


def _measure(experiment: Experiment, found: Matches, tried: int) -> Measure:
    is_member = experiment.is_member
    n, m = int(is_member.sum()), int((~is_member).sum())
    hits, control, excess = _excess(experiment, found.people)
    blind = _split(experiment, found.baseline)[0].sum(axis=1) == 1
    baseline = rate(float(blind.mean()), len(blind))
    risk = excess if m else residual(excess, baseline)
    people = singled_out(experiment, found.people)
    share = rate(float(people[is_member].mean()), n)
    interval, fraction = risk.interval(), experiment.plan.training_fraction
    # Members missing from a sampled training file hide their share of the excess. That is allowed for before
    # passing, but an assumption fails no release, so the lower end stays as measured.
    scaled = {end: min(1.0, max(value, value / fraction)) for end, value in interval if end != "low"}
    return Measure(
        finding="singling_out",
        attack=found.attack,
        standing=found.standing,
        members=float(hits.mean()),
        control=min(1.0, float(control.mean())) if m else None,
        baseline=baseline.value,
        member_people=n,
        holdout_people=m,
        attempts=len(hits),
        value=interval.model_validate({"low": interval.low, **scaled}),
        corrected_low=risk.corrected_low(found.standing, tried),
        excess=(difference(share, rate(float(people[~is_member].mean()), m)) if m else share).interval(),
        drivers=_drivers(experiment.view, found, hits - control),
    )


def _excess(experiment: Experiment, people: Codes) -> tuple[Flags, Floats, Estimate]:
    """Each predicate's success and control, and the mean excess.

    The variance is the delete-one jackknife's over people, because one member can spoil another's predicate. The
    interval is a Poisson score interval in units of one person's predicates, so it holds when few or none match.
    """
    is_member, count = experiment.is_member, len(people)
    n, m = int(is_member.sum()), int((~is_member).sum())
    member, other = _split(experiment, people)
    members, others = member.sum(axis=1), other.sum(axis=1)

    def by_person(side: Flags, matched: int, weights: np.ndarray | None = None) -> Floats:
        predicates = np.flatnonzero(members == matched)
        which, place = np.nonzero(side[predicates])
        chosen = predicates[which]
        return np.bincount(people[chosen, place], None if weights is None else weights[chosen], len(is_member)).astype(
            float
        )

    won, would_win = by_person(member, 1)[is_member], by_person(other, 0)[~is_member]
    ratio = n / m if m else 0.0
    without_member = by_person(member, 2)[is_member] - won - ratio * by_person(member, 1, others)[is_member]
    variance = (n * without_member.var() + (ratio**2 * m * m / max(m - 1, 1) * would_win.var() if m else 0)) / count**2
    together = np.r_[won, would_win]
    step = max(1.0, together @ together / max(together.sum(), 1)) / count
    hits, control = members == 1, ratio * others * (members == 0)
    value = max(-1.0, float(hits.mean() - control.mean()))

    def bounds(tail: float) -> tuple[float, float]:
        if min(n, m or n) < FEW_PEOPLE:
            return -1.0 if m else 0.0, 1.0  # too few to leave one out
        z2 = normal_quantile(tail) ** 2
        # With no holdout, the members' own count is all that can fall.
        down, up = (z2 * s / 2 + math.sqrt(z2 * variance + (z2 * s / 2) ** 2) for s in (step * (ratio or 1), step))
        return max(-1.0 if m else 0.0, value - down), min(1.0, value + up)

    return hits, control, Estimate(value, bounds)


def _drivers(view: View, found: Matches, excess: Floats) -> tuple[str, ...]:
    """Each predicate's excess is shared among its conditions by how much each narrows the real people."""
    if found.predicates is None:
        return found.drivers
    carrying = np.flatnonzero(excess)
    some = found.predicates[excess != 0]
    under = np.cumsum(np.concatenate([[0], *(frequencies(view, c) for c in view.every_column)]))
    start = np.cumsum([0, *(column.size for column in view.columns)])[some.columns]
    narrowing = -np.log(np.clip(under[start + some.highs + 1] - under[start + some.lows], 1e-9, 0.999))
    narrowing *= np.arange(some.columns.shape[1]) < some.lengths[:, None]
    shares = narrowing * (excess[carrying] / narrowing.sum(axis=1))[:, None]
    return strongest(view, np.bincount(some.columns.ravel(), shares.ravel(), len(view.columns)).astype(float))
