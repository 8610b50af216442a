"""The plain nearest-neighbour membership test, as the Urban Institute's syntheval defines it."""

import numpy as np

from auditbox.data.model import Flags
from auditbox.describe.gower import published_gower
from auditbox.describe.metrics import exact_rows
from auditbox.describe.samples import first_targets, narrowed
from auditbox.evidence.descriptive import Confusion, NeighbourTest
from auditbox.experiment.setup import Experiment
from auditbox.stats import roc

QUANTILES = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75)


def neighbour_test(experiment: Experiment) -> NeighbourTest | None:
    """One more threshold calls as many people members as there are. A person's distance is their rows' mean."""
    if not experiment.has_holdout:
        return None
    places = first_targets(experiment, exact_rows(experiment.view))
    sample = narrowed(experiment, places)
    distances = sample.per_person(published_gower(experiment.view, places))
    share = float(sample.member.mean())
    quantiles = sorted({*QUANTILES, round(share, 6)})
    return NeighbourTest(
        auc=roc.auc(-distances, sample.member).interval(),
        chance_precision=share,
        thresholds=tuple(
            _confusion(distances <= cut, sample.member, at)
            for at, cut in zip(quantiles, np.quantile(distances, quantiles), strict=True)
        ),
    )


def _confusion(called: Flags, member: Flags, quantile: float) -> Confusion:
    true_negatives, false_negatives, false_positives, true_positives = np.bincount(2 * called + member, minlength=4)
    return Confusion(
        quantile=quantile,
        true_positives=true_positives,
        false_positives=false_positives,
        false_negatives=false_negatives,
        true_negatives=true_negatives,
        precision=true_positives / called.sum(),
        recall=true_positives / member.sum(),
    )
