"""A rehearsal, from studies to measurements. Start reading at `measure`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditbox import engine
from auditbox.analyses import ANALYSES
from auditbox.annex import write_annex
from auditbox.data.model import Study
from auditbox.evidence.base import because
from auditbox.evidence.measurements import SUGGESTIVE_P, Count, Measurements
from auditbox.evidence.plan import Plan
from auditbox.evidence.rehearsal import Rehearsal, Tie
from auditbox.experiment.result import Ranking, Result
from auditbox.experiment.view import random_for
from auditbox.experiment.views import RealSides
from auditbox.kernels.runtime import free_ended_audits, one_blas_thread
from auditbox.rehearsal import details, shadows, ties
from auditbox.rehearsal.delivered import copies_beyond_the_rounds, with_the_surer
from auditbox.rehearsal.epsilon import bound_epsilon, cells_released, could_have_shown
from auditbox.rehearsal.pooling import pool_counts, pool_measures
from auditbox.rehearsal.rounds import Rehearsed
from auditbox.tasks import Progress, Task, part_of, run_tasks
from auditbox.threads import in_threads

_MOST_ATTACKED = 0.9
"""A person's scores can be centred on their own rounds only if about everyone is attacked in every round."""
_FARTHEST = 4.0
"""Standard deviations. A few extreme scores would otherwise decide what weight their kind gets."""


def measure(
    rehearsed: Rehearsed,
    plan: Plan,
    *,
    seed: int,
    progress: Progress = lambda stage, done: None,
    annex: Path | None = None,
) -> Measurements:
    """Measure the procedure in the rounds, and the delivered release as far as its holdout, or having none, allows."""
    rounds, share = len(rehearsed.rounds), 2 / (len(rehearsed.rounds) + 4)
    # 1. The delivered release is audited as usual.
    delivered = engine.measure(rehearsed.real, plan, seed=seed, progress=part_of(progress, 0, share))
    free_ended_audits()
    measured, exposures = delivered.measurements, delivered.found.exposures
    # 2. Each round is an audit with a true holdout.
    audited: list[_Round] = []
    rows = sum(table.train.rows + table.release.rows for table in rehearsed.real.tables)
    for first in range(0, rounds, 2):  # a pair at a time, since one audit of this size leaves cores idle
        progress(f"Round {first + 1} of {rounds}", share + (1 - 2 * share) * first / rounds)
        with one_blas_thread():  # or the audit that ends first would lift the other's limit
            audit = partial(_audit_round, rehearsed.rounds, plan, seed, rehearsed.real_sides)
            audited += in_threads(audit, (first, first + 1), rows, even=True)
        free_ended_audits()
    each, rankings, scored = map(list, zip(*audited, strict=True))
    # 3. Rounds that gave their other half away are no control.
    checks, alone = details.checks(each), "holdout" not in rehearsed.files
    refuted = tuple(
        Tie(check="unseen", holds=False, detail=because("rehearsal.no_control")) for c in checks[:1] if c.contradicts
    )
    if refuted and alone:
        measured = measured.model_copy(update={"holdout_checks": checks})
    else:
        # 4. The delivered release is compared with the rounds'. Without a holdout, they stand in for one.
        own, joined = ties.score_release(rehearsed.real.without_holdout(), plan, seed), rehearsed.joined
        compared = Task("Comparing", partial(ties.of_the_release, own, scored, joined, seed))
        unseen = Task("Comparing", lambda: refuted or (ties.unseen(rehearsed.rounds, seed),))
        repeated = Task("Comparing", lambda: copies_beyond_the_rounds(joined, rehearsed.members) if alone else Result())
        with one_blas_thread():
            run_tasks([compared, unseen, repeated], part_of(progress, 1 - share, 1 - share / 2))
        tied, closeness, copied = compared.result[0] + unseen.result, compared.result[1], repeated.result
        summary = Rehearsal(rounds=rounds, people=own.members, ties=tied, closeness=closeness)
        measured = measured.model_copy(update={"rehearsal": summary, "settings": measured.settings | ties.SETTINGS})
        if alone:
            measured, exposures = _pooled(measured, each, copied.counts), exposures + copied.exposures
        elif not refuted:
            measured = _with_the_rounds_leaks(measured, each)
        # 5. The rounds are each other's shadow models.
        if rounds >= shadows.FEWEST_ROUNDS and measured.regime != "naive" and not refuted:
            progress("Shadow models", 1 - share / 2)
            places = range(1 + len(rehearsed.earlier), 1 + len(rehearsed.earlier) + rounds)
            found = shadows.of_rounds(rehearsed.joined, places, rehearsed.members, _scores(rehearsed, rankings))
            # Beside a holdout, no planted leak of the rounds may stand in for one that its own attacks missed.
            found = found if alone else replace(found, planted=())
            measured, exposures = found.added_to(measured), exposures + found.exposures
    # 6. Any further rounds test the declared epsilon.
    if rehearsed.made_up:
        tested = bound_epsilon(rehearsed.made_up, plan.generator.delta or 0.0)
        if not could_have_shown(rehearsed.further_cells, cells_released(rehearsed.rounds)):
            tested = tested.model_copy(update={"reach": 0.0})
        measured = measured.model_copy(update={"epsilon_test": tested})
    if annex:
        write_annex(annex, delivered.study, replace(delivered.found, exposures=exposures), plan)
    return measured


class _Round(NamedTuple):
    measurements: Measurements
    ranking: Ranking | None
    release: ties.ReleaseScores


def _audit_round(studies: Sequence[Study], plan: Plan, seed: int, real_sides: RealSides, number: int) -> _Round:
    """Only the first has leaks planted, since all have the same people and columns."""
    own_seed, findings = int(random_for(seed, f"round {number}").integers(2**62)), [a.finding for a in ANALYSES]
    outcome = engine.measure(
        studies[number], plan, seed=own_seed, only=findings, plant=not number, keep_holdout=True, real_sides=real_sides
    )
    return _Round(outcome.measurements, outcome.found.ranking, ties.score_release(studies[number], plan, own_seed))


def _pooled(alone: Measurements, rounds: Sequence[Measurements], copied: Sequence[Count]) -> Measurements:
    """The rounds' measures in the place of those that had no control. The delivered release keeps its counts."""
    first = rounds[0]
    planted = alone.planted and first.planted
    if alone.planted and planted:
        planted = planted.model_copy(update={"counts": alone.planted.counts + planted.counts})
    pooled = {
        "regime": "rehearsed",
        "member_targets": first.member_targets,
        "holdout_targets": first.holdout_targets,
        "holdout_checks": details.checks(rounds),
        "lean": details.lean(rounds),
        "measures": pool_measures([each.measures for each in rounds]),
        "counts": with_the_surer(alone.counts, copied) + pool_counts([each.counts for each in rounds]),
        **details.of_the_findings(rounds),
        "planted": planted,
    }
    return alone.model_copy(update=pooled)


def _with_the_rounds_leaks(measured: Measurements, rounds: Sequence[Measurements]) -> Measurements:
    """Beside a holdout, what the rounds show beyond chance can fail the release. Passing it is the holdout's part."""
    measures = tuple(
        each.model_copy(update={"standing": "tripwire"})
        for each in pool_measures([own.measures for own in rounds])
        if each.corrected_low > ((each.control or 0) if each.quantity.startswith("tpr") else 0)
    )
    counts = tuple(each for each in pool_counts([own.counts for own in rounds]) if each.p_value < SUGGESTIVE_P)
    return measured.model_copy(update={"measures": measured.measures + measures, "counts": measured.counts + counts})


def _scores(rehearsed: Rehearsed, rankings: Sequence[Ranking | None]) -> dict[str, NDArray[np.float32]]:
    """The scores of the attack on each single release, standardised, with shape (people, rounds)."""
    rounds, people = rehearsed.members.shape
    scores: dict[str, NDArray[np.float32]] = defaultdict(lambda: np.zeros((people + 1, rounds), np.float32))
    for number, ranking in enumerate(rankings):
        if ranking and len(ranking.people) >= _MOST_ATTACKED * people:
            own = rehearsed.numbers(number)[ranking.people]
            for name, values in ranking.features.items():
                standard = (values - values.mean()) / max(values.std(), 1e-6)
                scores[name][own, number] = standard.clip(-_FARTHEST, _FARTHEST)
    return {name: values[:people] for name, values in scores.items()}
