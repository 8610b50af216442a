"""Risk as the attacker knows more: the nearest-neighbour attacks again, on ever more of the columns."""

from collections.abc import Iterator

import numpy as np

from auditbox.data.model import Floats
from auditbox.describe.samples import first_targets, learning_order, narrowed
from auditbox.evidence.base import Interval
from auditbox.evidence.descriptive import Knowledge, KnowledgeStep, Rates
from auditbox.evidence.measurements import Measure
from auditbox.experiment.attacks import Trial
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import space
from auditbox.experiment.trials import measure_trial
from auditbox.experiment.view import View, shared
from auditbox.findings.inference import attack as inference
from auditbox.findings.linkability import attack as linkability
from auditbox.kernels.index import Index, Numbers
from auditbox.kernels.neighbours import nearest, nearest_without_each
from auditbox.kernels.runtime import in_threads
from auditbox.stats import roc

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
    points = space(view, "blend")
    index = points.index(points.release, columns)
    distances, rows = nearest(index, points.targets[list(columns)], 1)
    guess = _worst(sample, list(_guesses(view, index, columns, rows[:, 0])))
    first = tuple(c for place, c in enumerate(known) if place % 4 in (0, 3))
    second = tuple(c for c in known if c not in first)
    link = _worst(sample, [linkability.link(view, (first, second))] if second else [])
    return KnowledgeStep(
        known=len(known),
        inference=_rates(guess) if guess else None,
        secret=guess.columns[0] if guess else None,
        linkability=_rates(link) if link else None,
        membership_auc=_membership(sample, columns, distances[:, 0]) if sample.has_holdout else None,
    )


def _guesses(view: View, index: Index, known: tuple[int, ...], closest: Numbers) -> Iterator[Trial]:
    """Each secret from the known columns other than itself. With none declared, every column is a secret."""
    secrets = [c for c in view.every_column if view.columns[c].sensitive] or view.every_column
    rows = {secret: closest for secret in secrets if secret not in known}
    if len(known) > 1 and len(rows) < len(secrets):
        without = nearest_without_each(index, space(view, "blend").targets[list(known)]).rows
        rows |= {secret: without[:, place] for place, secret in enumerate(known) if secret in secrets}
    for secret in sorted(rows):
        yield from inference.trials(view, "nearest_row", secret, view.release[secret, rows[secret]])[:1]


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


def _worst(sample: Experiment, trials: list[Trial]) -> Measure | None:
    """By the lower end, since the estimate for a secret that anyone can guess is mostly noise."""
    measures = (measure_trial(sample, trial, len(trials)) for trial in trials)
    return max(filter(None, measures), key=lambda measure: measure.corrected_low, default=None)


def _rates(measure: Measure) -> Rates:
    assert measure.baseline is not None
    risk = Interval(estimate=measure.value.estimate, low=measure.corrected_low, high=measure.value.high)
    return Rates(members=measure.members, control=measure.control, baseline=measure.baseline, risk=risk)
