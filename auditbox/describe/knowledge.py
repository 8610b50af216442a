"""Risk as the attacker knows more: the nearest-neighbour attacks again, on ever more of the columns."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from auditbox.data.model import Codes, Floats
from auditbox.describe.samples import first_targets, learning_order, narrowed
from auditbox.evidence.base import Interval
from auditbox.evidence.descriptive import Knowledge, KnowledgeStep, Rates
from auditbox.evidence.measurements import Measure
from auditbox.experiment.attacks import Trial
from auditbox.experiment.distributions import is_constant
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import neighbours_without_each, release_neighbours, space
from auditbox.experiment.trials import measure_trial
from auditbox.experiment.view import View, shared
from auditbox.findings.inference import attack as inference
from auditbox.findings.linkability import attack as linkability
from auditbox.kernels.lanes import Numbers
from auditbox.kernels.neighbours import Neighbours, nearest, nearest_also_without_each
from auditbox.stats import roc
from auditbox.threads import in_threads

_MEASURED_SECRETS = 4
SAMPLE_ROWS = 2_000
"""For each side."""


def knowledge(experiment: Experiment) -> Knowledge:
    """The steps double, and stop also at the declared quasi-identifiers and at every column."""
    order = learning_order(experiment.view)
    sample = narrowed(experiment, first_targets(experiment, SAMPLE_ROWS))
    declared = sum(column.quasi_identifier for column in sample.view.columns)
    sizes = sorted({*(1 << power for power in range(len(order).bit_length())), declared or 1, len(order)})
    return Knowledge(
        order=sample.view.names(order),
        member_people=int(sample.member.sum()),
        holdout_people=int((~sample.member).sum()),
        steps=tuple(in_threads(lambda size: _step(sample, order[:size]), sizes)),
    )


def _step(sample: Experiment, known: tuple[int, ...]) -> KnowledgeStep:
    view, columns = sample.view, tuple(sorted(known))
    secrets = [c for c in view.every_column if view.columns[c].sensitive] or view.every_column
    found, without = _searched(view, columns, len(columns) > 1 and not set(secrets).isdisjoint(columns))
    guesses = dict(_guesses(view, secrets, columns, found.rows[:, 0], without))
    trials = (inference.on_everyone(view, "nearest_row", c, guesses[c]) for c in _likeliest(sample, guesses))
    guess = _worst(sample, list(filter(None, trials)), len(guesses))
    first = tuple(c for place, c in enumerate(known) if place % 4 in (0, 3))
    second = tuple(c for place, c in enumerate(known) if place % 4 in (1, 2))
    link = _worst(sample, [linkability.link(view, (first, second))] if second else [], 1)
    return KnowledgeStep(
        known=len(known),
        inference=_rates(guess) if guess else None,
        secret=guess.columns[0] if guess else None,
        linkability=_rates(link) if link else None,
        membership_auc=_membership(sample, columns, found.distances[:, 0]) if sample.has_holdout else None,
    )


def _searched(view: View, known: tuple[int, ...], without_each: bool) -> tuple[Neighbours, Numbers | None]:
    """Each target's nearest release row in the known columns; and, if asked, with each of them left out in turn."""
    if known == view.every_column:
        return release_neighbours(view, "blend"), neighbours_without_each(view).rows if without_each else None
    points = space(view, "blend")
    index, queries = points.index(points.release, known), points.targets[list(known)]
    if not without_each:
        return nearest(index, queries, 1), None
    found, without = nearest_also_without_each(index, queries, 1)
    return found, without.rows


def _guesses(
    view: View, secrets: Sequence[int], known: tuple[int, ...], closest: Numbers, without: Numbers | None
) -> Iterator[tuple[int, Codes]]:
    """Each secret from the known columns other than itself."""
    places = {c: place for place, c in enumerate(known)}
    for secret in secrets:
        rows = closest if secret not in places else None if without is None else without[:, places[secret]]
        if rows is not None and not is_constant(view, secret):
            yield secret, view.release[secret].take(rows)


def _membership(sample: Experiment, known: tuple[int, ...], distances: Numbers) -> Interval:
    """The better of two scores: distance alone overlooks a rare value that is copied into another row."""
    repeated = np.sum([_repeated(sample.view, c) for c in known], axis=0)
    aucs = [roc.auc(sample.per_person(scores), sample.member) for scores in (-distances, repeated)]
    best = max(aucs, key=lambda auc: auc.value)
    return Interval(estimate=best.value, low=best.corrected_low("judged", len(aucs)), high=best.interval().high)


@shared
def _repeated(view: View, column: int) -> Floats:
    """Plus or minus, as the release holds each target's value or not, and the less the more people share it."""
    people, released = view.tally_columns((column,), view.targets)
    return np.where(released > 0, 1.0, -1.0) / people / people


def _likeliest(sample: Experiment, guesses: Mapping[int, Codes]) -> list[int]:
    """The few secrets that are worth measuring, by a rough lower end of their risk."""
    view, member = sample.view, sample.member_rows[sample.view.targets]
    members = int(member.sum())

    def rough_low(secret: int) -> float:
        success = inference.guessed(view, secret, guesses[secret])
        won, others = np.count_nonzero(success & member), len(member) - members
        control = (np.count_nonzero(success) - won) / others if others else inference.baseline(view, secret).mean()
        error = math.sqrt(2 * control * (1 - control) / members)
        return float(won / members - control - 3 * error) / max(1 - float(control), 1e-9)

    return sorted(guesses, key=lambda secret: -rough_low(secret))[:_MEASURED_SECRETS]


def _worst(sample: Experiment, trials: list[Trial], tried: int) -> Measure | None:
    """By the lower end, since the estimate for a secret that anyone can guess is mostly noise."""
    measures = (measure_trial(sample, replace(trial, witnesses=None), tried) for trial in trials)  # no drivers are told
    return max(filter(None, measures), key=lambda measure: measure.corrected_low, default=None)


def _rates(measure: Measure) -> Rates:
    assert measure.baseline is not None
    risk = Interval(estimate=measure.value.estimate, low=measure.corrected_low, high=measure.value.high)
    return Rates(members=measure.members, control=measure.control, baseline=measure.baseline, risk=risk)
