import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from auditbox.stats import roc
from auditbox.stats.ensemble import cross_fit


def scores(seed, shift, members=2000, holdout=500):
    random = np.random.default_rng(seed)
    member = random.permutation(members + holdout) < members
    return random.normal(size=len(member)) + shift * member, member


def test_the_auc_counts_ties_half():
    values, member = scores(0, 1)
    assert roc.auc_value(values.round(), member) == pytest.approx(roc_auc_score(member, values.round()))


@pytest.mark.parametrize("shift", [0, 1.5])
@pytest.mark.parametrize("holdout", [100, 2000])
def test_the_intervals_cover_the_truth(shift, holdout):
    draws = [scores(seed, shift, holdout=holdout) for seed in range(600)]
    for estimate, truth in (
        (roc.auc, norm.cdf(shift / 2**0.5)),
        (lambda values, member: roc.tpr_at(values, member, 0.01), norm.sf(norm.isf(0.01) - shift)),
    ):
        intervals = [estimate(*draw).interval() for draw in draws]
        assert np.mean([interval.low <= truth <= interval.high for interval in intervals]) >= 0.92


def test_a_holdout_too_small_for_a_rate_cannot_bring_it_within_the_limit():
    assert roc.tpr_at(*scores(0, 0, holdout=40), 0.01).interval().high > 0.1


def test_the_bound_on_epsilon_stays_under_a_true_guarantee_and_near_it():
    random = np.random.default_rng(0)
    member = random.random(40_000) < 0.5
    assert 0.8 < roc.epsilon_low(member + random.laplace(size=len(member)), member, 0) <= 1
    assert roc.epsilon_low(*scores(0, 0), 0) == 0


def test_the_ensemble_learns_nothing_from_many_features_of_noise():
    member = scores(0, 0, 300, 300)[1]
    noise = (np.random.default_rng(seed).normal(size=(400, 600)).astype(np.float32) for seed in range(1, 21))
    assert np.mean([roc.auc_value(cross_fit(x, member).scores, member) for x in noise]) == pytest.approx(0.5, abs=0.02)


def test_the_ensemble_uses_a_score_in_either_direction():
    values, member = scores(0, -2)
    features = np.r_[[values], np.random.default_rng(1).normal(size=(30, len(member)))].astype(np.float32)
    fitted = cross_fit(features, member)
    assert roc.auc_value(fitted.scores, member) > 0.9
    assert fitted.separations.argmin() == 0
