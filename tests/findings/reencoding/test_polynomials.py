import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

from auditbox.controls.encoders import Polynomials, encode
from auditbox.controls.frames import rounded_like
from tests.findings.reencoding.audits import HOLDOUT, TRAIN, audit

MEASURED = ["weight_kg", "height_cm", "age", "systolic_bp", "cholesterol", "stay_days"]


def with_wards(size):
    random = np.random.default_rng(size)
    return [
        t[MEASURED].assign(ward=[f"W{w}" for w in random.integers(600 // size, size=600)]) for t in (TRAIN, HOLDOUT)
    ]


@pytest.mark.parametrize(
    ("size", "points", "reference"), [(4, 2, "weight_kg"), (4, 1, "height_cm"), (8, 2, "weight_kg")]
)
def test_the_grouping_and_the_reference_are_found(size, points, reference):
    train, holdout = with_wards(size)
    found = audit(encode(train, Polynomials(reference, "ward"), 1, points=points), train, holdout)
    assert found.best.decoder == "polynomials"
    assert found.best.columns[:2] == ("ward", reference)
    assert found.best.auc.estimate > 0.9  # points that tie on the reference lose their group's curve


def test_rounded_points_still_give_the_curve():
    train, holdout = with_wards(4)
    release = rounded_like(encode(train, Polynomials("weight_kg", "ward"), 1, points=3), train)
    assert audit(release, train, holdout).best.decoder_aucs["polynomials"] > 0.85


def test_it_fails_a_release_with_no_holdout():
    train, _ = with_wards(5)
    release = encode(train, Polynomials("weight_kg", "ward"), 1, points=2)
    assert audit(release, train, None).tripped["polynomials"].observed > 480  # the rest have near-copies


def test_curves_of_an_unknown_family_show_in_the_segments():
    columns, random = ["weight_kg", "height_cm", "age", "systolic_bp", "stay_days"], np.random.default_rng(1)
    train, holdout = TRAIN[columns].head(200), HOLDOUT[columns].head(200)
    spline = CubicSpline(np.arange(200), train.to_numpy(float))
    places = np.arange(0, 199, 1 / 6) + 1 / 12 + random.uniform(-0.02, 0.02, 199 * 6)
    found = audit(pd.DataFrame(spline(places), columns=columns), train, holdout)
    assert found.best.decoder_aucs["segments"] > 0.9
    assert found.advantage.members - found.advantage.control > 0.7
