"""How much more often descriptions from the release single out a member than they would anyone else."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from auditbox.data.model import Codes, Flags, Floats
from auditbox.evidence.base import because
from auditbox.evidence.measurements import Measure
from auditbox.experiment.attacks import Trial
from auditbox.experiment.distributions import frequencies
from auditbox.experiment.drivers import strongest
from auditbox.experiment.result import Exposure, Result
from auditbox.experiment.setup import Experiment
from auditbox.experiment.trials import count_successes, measure_trial, on_the_exposed
from auditbox.experiment.view import View
from auditbox.findings.singling_out.attack import Matches, attack
from auditbox.findings.singling_out.excess import excess_of, matches_in
from auditbox.stats.intervals import difference, rate, residual

_EXPOSES = because("exposed.singled_out")


def most_matched(experiment: Experiment) -> int:
    """People are in a seeded order, so a predicate that fills this many places has surely matched three members."""
    return math.ceil(min(1024, 14 / float(experiment.is_member.mean())))


def assess(experiment: Experiment) -> Result:
    return assess_matches(experiment, attack(experiment.view, most_matched(experiment)))


def assess_matches(experiment: Experiment, found: list[Matches]) -> Result:
    view, found = experiment.view, [replace(each, standing=experiment.standing(each.standing)) for each in found]
    people = (singled_out(experiment, each.people)[view.owners[view.targets]] for each in found)
    trials = [
        Trial("singling_out", each.attack, flags, np.zeros_like(flags), (), standing=each.standing, exposes=_EXPOSES)
        for each, flags in zip(found, people, strict=True)
    ]
    exposed = on_the_exposed(experiment, (trial for trial in trials if trial.standing == "judged"))
    tried = Counter(trial.standing for trial in trials + exposed)
    measures = {each.attack: _measure(experiment, each, tried[each.standing]) for each in found}
    groups = (measure_trial(experiment, trial, tried["tripwire"]) for trial in exposed)
    named = (m.model_copy(update={"drivers": measures[m.attack].drivers, "baseline": None}) for m in groups if m)
    working = (singled_out(experiment, each.people) for each in found if measures[each.attack].corrected_low > 0)
    rows = (experiment.training_rows(np.flatnonzero(flags[view.owners])) for flags in working)
    exposures = tuple(Exposure(_EXPOSES, some) for some in rows)
    # Whom a description of several people singles out depends on who is a member, and an exact count must not.
    alone = [
        replace(trial, success=_fitted_alone(view, each.people)) for trial, each in zip(trials, found, strict=True)
    ]
    counted = count_successes(experiment, alone + on_the_exposed(experiment, alone))
    counts = tuple(each.model_copy(update={"drivers": measures[each.test].drivers}) for each in counted.counts)
    return Result(measures=(*measures.values(), *named), counts=counts, exposures=exposures + counted.exposures)


def singled_out(experiment: Experiment, people: Codes) -> Flags:
    """For every real person, whether some predicate singles them out, or would have had they been a member."""
    predicate, person = matches_in(people)
    member = experiment.is_member[person]
    flags = np.zeros(experiment.view.people, np.bool_)
    flags[person[np.bincount(predicate[member], minlength=len(people))[predicate] == member]] = True
    return flags


def _fitted_alone(view: View, people: Codes) -> Flags:
    """For each target, whether some predicate fits them and no other real person."""
    predicate, person = matches_in(people)
    flags = np.zeros(view.people, np.bool_)
    flags[person[np.bincount(predicate)[predicate] == 1]] = True
    return flags[view.owners[view.targets]]


def _measure(experiment: Experiment, found: Matches, tried: int) -> Measure:
    is_member = experiment.is_member
    n, m = int(is_member.sum()), int((~is_member).sum())
    excess = excess_of(is_member, found.people)
    predicate, person = matches_in(found.baseline)
    blind = np.bincount(predicate[is_member[person]], minlength=len(found.baseline)) == 1
    baseline = rate(float(blind.mean()), len(blind))
    risk = excess.estimate if m else residual(excess.estimate, baseline)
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
        members=min(1.0, float(excess.weights @ excess.hits)),
        control=min(1.0, float(excess.weights @ excess.control)) if m else None,
        baseline=baseline.value,
        member_people=n,
        holdout_people=m,
        attempts=len(found.people),
        value=interval.model_validate({"low": interval.low, **scaled}),
        corrected_low=risk.corrected_low(found.standing, tried),
        excess=(difference(share, rate(float(people[~is_member].mean()), m)) if m else share).interval(),
        drivers=_drivers(experiment.view, found, excess.weights * (excess.hits - excess.control)),
    )


def _drivers(view: View, found: Matches, excess: Floats) -> tuple[str, ...]:
    """Each predicate's excess is shared among its conditions by how much each narrows the real people."""
    if found.predicates is None:
        return found.drivers
    carrying = np.flatnonzero(excess)
    some = found.predicates[excess != 0]
    under = np.cumsum(np.concatenate([[0], *(frequencies(view, c) for c in view.every_column)]))
    columns, lows, highs = (each[:, : some.lengths.max(initial=1)] for each in (some.columns, some.lows, some.highs))
    start = np.cumsum([0, *(column.size for column in view.columns)])[columns]
    narrowing = -np.log(np.clip(under[start + highs + 1] - under[start + lows], 1e-9, 0.999))
    narrowing *= np.arange(columns.shape[1]) < some.lengths[:, None]
    shares = narrowing * (excess[carrying] / narrowing.sum(axis=1))[:, None]
    return strongest(view, np.bincount(columns.ravel(), shares.ravel(), len(view.columns)).astype(float))
