import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from auditbox.describe import describe, metrics
from auditbox.describe.closeness import LEVELS

METRICS = ["gower", "euclidean", "cosine", "hamming"]


def twin(metric, asked, searched, real, everything):
    """Every distance, from the definitions."""
    both, n = pd.concat([asked, searched.drop_duplicates()]), len(asked)
    ranged = (real if metric == "gower" else everything)[["age", "pay"]]
    shares = (both[["age", "pay"]] - ranged.min()) / (ranged.max() - ranged.min())
    labels = both[["town", "sex"]].fillna("none")
    if metric == "cosine":
        vectors = np.hstack([shares.fillna(0), shares.isna(), pd.get_dummies(labels)]).astype(float)
        return cdist(vectors[:n], vectors[n:], "cosine")
    points = np.hstack([shares.fillna(9), labels.apply(lambda column: pd.factorize(column)[0])])
    gaps = np.minimum(np.abs(points[:n, None] - points[n:]), 1)
    return {"gower": gaps.mean(2), "hamming": (gaps > 0).mean(2), "euclidean": np.sqrt((gaps**2).sum(2))}[metric]


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_follows_its_definition(metric, people, staged, monkeypatch):
    monkeypatch.setattr(metrics, "_CHUNK_CELLS", 600)
    train, release, holdout = people(300, 1), people(400, 2), people(150, 3)
    real = pd.concat([train, holdout])
    experiment, _, _ = staged(train, release, holdout, distance=metric)
    found = describe(experiment, ["distances"]).distances
    sides = {"members": (train, release), "holdout": (holdout, release), "holdout_as_release": (train, holdout)}
    for name, pair in sides.items():
        first, second = np.sort(twin(metric, *pair, real, pd.concat([real, release])))[:, :2].T
        assert getattr(found.closest, name).quantiles == pytest.approx(np.quantile(first, LEVELS), rel=1e-5, abs=1e-12)
        assert getattr(found.ratio, name).mean == pytest.approx((first / second).mean(), rel=1e-5)
        assert sum(getattr(found.closest, name).histogram) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("metric", METRICS)
def test_a_copy_is_at_no_distance_even_when_written_twice(metric, people, staged):
    train = people(300, 1, missing=0)
    experiment, _, _ = staged(train, pd.concat([train, train]), people(300, 2, missing=0), distance=metric)
    found = describe(experiment, ["distances"]).distances
    assert found.closest.members.mean == found.ratio.members.mean == 0
    assert found.closest.holdout.quantiles[0] > 0
    assert found.members_under_holdout_5pct == 1


def test_a_change_too_small_for_sixteen_bits_is_not_a_copy(people, staged):
    train = people(300, 1, missing=0)
    experiment, _, _ = staged(train, train.assign(pay=train.pay + 0.01))
    assert 0 < describe(experiment, ["distances"]).distances.closest.members.quantiles[0] < 1e-6


def test_chance_puts_a_twentieth_of_members_in_the_low_tail_even_when_all_distances_tie(people, staged):
    experiment, _, _ = staged(*(people(500, seed, missing=0)[["town", "sex"]] for seed in range(3)))
    assert describe(experiment, ["distances"]).distances.members_under_holdout_5pct == pytest.approx(0.05)
