import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import auditbox
from auditbox.describe.neighbour_test import neighbour_test


def test_a_missing_pair_is_left_out_and_ranges_span_all_files(people, staged):
    train, holdout = people(300, 1), people(200, 2)
    release = pd.concat([train[:60], people(200, 3)]).dropna(subset="pay")
    release.iloc[-1, 0] = 400
    real, everything = pd.concat([train, holdout]), pd.concat([train, holdout, release])
    total = compared = 0
    for name in real:
        own, other = real[name].to_numpy()[:, None], release[name].to_numpy()
        both = pd.notna(own) & pd.notna(other)
        numeric = name in ("age", "pay")
        gap = np.abs(own - other) / (everything[name].max() - everything[name].min()) if numeric else own != other
        total, compared = total + np.where(both, gap, 0), compared + both
    closest = np.where(compared > 0, total / np.maximum(compared, 1), 1).min(axis=1)
    member = np.arange(500) < 300

    found = neighbour_test(staged(train, release, holdout)[0])
    assert found.auc.estimate == pytest.approx(roc_auc_score(member, -closest), abs=2e-4)
    assert found.chance_precision == 0.6
    assert 0.6 in [threshold.quantile for threshold in found.thresholds]
    called, at = closest <= np.median(closest), found.at_median
    assert (at.true_positives, at.false_positives) == (called[member].sum(), called[~member].sum())
    assert (at.false_negatives, at.true_negatives) == ((~called)[member].sum(), (~called)[~member].sum())
    assert (at.precision, at.recall) == pytest.approx((member[called].mean(), called[member].mean()))


@pytest.mark.parametrize(("release", "auc", "right"), [("lower-risk", 0.517971, 512), ("higher-risk", 0.5256895, 511)])
def test_the_published_figures_are_reproduced(corpus, release, auc, right):
    files = {"train": "train", "holdout": "holdout", "synthetic": release}
    assessment = auditbox.measure(**{part: corpus / "acs" / f"{name}.csv.gz" for part, name in files.items()})
    found = assessment.measurements.descriptive.neighbour_test
    assert found.auc.estimate == auc
    assert found.at_median.precision == found.at_median.recall == right / 1000
    assert found.at_median.true_positives == found.at_median.true_negatives == right
