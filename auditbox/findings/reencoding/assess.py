"""Re-encoding: whether any decoder tells members from the holdout, and whether it finds people with no holdout."""

from collections.abc import Iterator

import numpy as np

from auditbox.data.model import Flags, Floats, Rows
from auditbox.evidence.measurements import Measure, Quantity, Reencoding, Standing
from auditbox.experiment.attacks import Score
from auditbox.experiment.drivers import MOST_DRIVERS
from auditbox.experiment.result import Result
from auditbox.experiment.setup import Experiment
from auditbox.experiment.space import release_neighbours
from auditbox.findings.membership import closeness
from auditbox.findings.reencoding.decoders import affine, alignment, parabolas, polynomials, ranks, sheets, undoings
from auditbox.findings.reencoding.tripwires import FIRST_LOOK, best_parabolas
from auditbox.kernels import curves
from auditbox.stats import roc
from auditbox.stats.intervals import Estimate, difference

SETTINGS: dict[str, int] = {
    "decoder_reference_columns": sheets.REFERENCE_COLUMNS,
    "decoder_number_columns": sheets.NUMBER_COLUMNS,
    "decoder_category_columns": sheets.LABEL_COLUMNS,
    "decoder_screen_matches": sheets.SCREEN_MATCHES,
    "decoder_screen_columns": parabolas.SCREEN_COLUMNS,
    "decoder_groupings": polynomials.GROUPINGS,
    "decoder_group_rows": polynomials.GROUP_ROWS,
    "decoder_pairing_trials": polynomials.PAIRING_TRIALS,
    "decoder_highest_degree": curves.DEGREES - 1,
    "decoder_affine_cells": affine.MOST_CELLS,
    "decoder_aligned_pairs": alignment.ALIGNED_PAIRS,
    "decoder_first_look_people": FIRST_LOOK,
}


def assess(experiment: Experiment) -> Result:
    """Each decoder settles its own columns and anchors without labels; the choice among decoders is cross-fitted."""
    member = experiment.member
    if min(member.sum(), (~member).sum()) < roc.FOLDS:
        return Result()
    found = list(_scores(experiment))
    if not found:
        return Result()
    scores = [score for score, _ in found]
    values = np.array([roc.midranks(experiment.per_person(score.values)) for score in scores])
    chosen, called = _cross_fit(values, member)
    best = scores[np.bincount(chosen).argmax()]
    true, false = roc.rates(called, member, roc.REFIT)
    judged = _measure(experiment, best, "advantage", difference(true, false), (true.value, false.value), "judged", 1)
    if experiment.planted:
        return Result(measures=(judged,))
    # A release that encodes only a few people leaves the average alone, and shows at the top of one decoder's list.
    tprs = [roc.tpr_at(one, member, 0.001) for one in values]
    top = max(range(len(scores)), key=lambda d: tprs[d].corrected_low("tripwire", len(scores)))
    rates = tprs[top].value, 0.001
    tripwire = _measure(experiment, scores[top], "tpr_at_0_1pct_fpr", tprs[top], rates, "tripwire", len(scores))
    details = Reencoding(
        auc=roc.auc(values[chosen, np.arange(len(member))], member, roc.REFIT).interval(),
        decoder=best.name,
        columns=judged.columns,
        candidates=sum(tried for _, tried in found),
        decoder_aucs={score.name: roc.auc_value(one, member) for score, one in zip(scores, values, strict=True)},
    )
    return Result(measures=(judged, tripwire), reencoding=details)


def _scores(experiment: Experiment) -> Iterator[tuple[Score, int]]:
    """Each decoder that applies to these columns, with the number of candidates that it tried."""
    view = experiment.view
    if experiment.planted:
        # A plain copy is its own ranks, so there is nothing to search for.
        if plain := next(ranks.candidates(view, np.arange(len(view.owners))), None):
            yield undoings.score(view, plain), 1
        return
    for found in (ranks.search_pooled(view), best_parabolas(experiment)):
        if found:
            yield undoings.score(view, found[0]), found[1]
    if fitted := polynomials.search(view):
        yield polynomials.score(view, fitted[0]), fitted[1]
    for score in closeness.segments(view):
        if score.name == "segment_distance":
            # That score is relative to the nearest row; a curve is near in itself too.
            nearest = np.log1p(release_neighbours(view, "range").distances[:, 0])
            yield Score("segments", score.values - nearest, sheets.varied(view)[0][: sheets.NUMBER_COLUMNS]), 1


def _cross_fit(values: Floats, member: Flags) -> tuple[Rows, Flags]:
    """For each person, the decoder that did best in the other folds, and whether its threshold calls them a member."""
    fold = roc.folds(member)
    chosen, called = np.zeros(len(member), np.intp), np.zeros(len(member), np.bool_)
    for k in range(roc.FOLDS):
        rest, labels = values[:, fold != k], member[fold != k]
        thresholds = np.array([roc.best_threshold(one, labels) for one in rest])
        above = rest > thresholds[:, None]
        best = np.argmax(above[:, labels].mean(axis=1) - above[:, ~labels].mean(axis=1))
        chosen[fold == k], called[fold == k] = best, values[best, fold == k] > thresholds[best]
    return chosen, called


def _measure(
    experiment: Experiment,
    score: Score,
    quantity: Quantity,
    estimate: Estimate,
    rates: tuple[float, float],
    standing: Standing,
    tried: int,
) -> Measure:
    columns = experiment.view.names(score.columns)
    return Measure(
        finding="reencoding",
        attack=score.name,
        quantity=quantity,
        standing=standing,
        columns=columns,
        members=rates[0],
        control=rates[1],
        member_people=int(experiment.member.sum()),
        holdout_people=int((~experiment.member).sum()),
        value=estimate.interval(),
        corrected_low=estimate.corrected_low(standing, tried),
        drivers=columns[:MOST_DRIVERS],
    )
