import numpy as np
import pandas as pd
import pytest

from auditbox.controls.encoders import Parabolas, encode
from auditbox.controls.frames import rounded_like
from tests.findings.reencoding.audits import HOLDOUT, TRAIN, UNRELATED, audit


def slid(reference, train=TRAIN, **options):
    return encode(train, Parabolas.around(train, reference), seed=1, **options)


@pytest.mark.parametrize("reference", ["age", "admitted", "weight_kg", "systolic_bp"])
@pytest.mark.parametrize("rounded", [False, True])
def test_the_reference_column_is_found_and_named(reference, rounded):
    release = slid(reference, censor=0.5)
    found = audit(rounded_like(release, TRAIN) if rounded else release)
    assert (found.best.decoder, found.advantage.drivers[0]) == ("parabolas", reference)
    assert found.best.auc.estimate > 0.98
    assert found.advantage.members - found.advantage.control > 0.9
    assert found.advantage.corrected_low > 0.3
    assert not found.holdout_seen


def test_it_fails_a_release_with_no_holdout():
    count = audit(rounded_like(slid("height_cm"), TRAIN), holdout=None).tripped["parabolas"]
    assert count.observed - count.expected > 450
    assert count.drivers[0] == "height_cm"


@pytest.mark.parametrize("seed", range(3))
def test_anchors_that_no_guess_hits_are_fitted(seed):
    tight = Parabolas.around(TRAIN, "age")
    below, above = np.random.default_rng(seed).uniform(0, 0.4, (2, len(tight.low))) * (tight.high - tight.low)
    found = audit(encode(TRAIN, Parabolas("age", tight.low - below, tight.high + above), seed, censor=0.3))
    assert found.tripped["parabolas"].observed > 550


def test_swapped_labels_and_columns_left_alone_are_set_aside():
    kept = TRAIN.assign(stay_days=TRAIN.stay_days.astype(str))
    release = slid("age", kept).astype({"stay_days": int})
    names = sorted(set(TRAIN.district))
    release["district"] = release.district.map(dict(zip(names, np.roll(names, 1), strict=True)))
    found = audit(release)
    assert found.best.auc.estimate > 0.98
    assert not {"district", "stay_days"} & set(found.best.columns)


def test_several_points_for_each_person_are_no_cover():
    assert audit(slid("age", points=4)).best.auc.estimate > 0.98


def test_a_few_encoded_people_among_sound_rows_trip_it():
    found = audit(pd.concat([slid("age").head(90), UNRELATED]))
    assert 80 <= found.tripped["parabolas"].observed <= 90


def test_two_numbers_and_some_categories_are_enough():
    columns = ["weight_kg", "height_cm", "district", "diagnosis"]
    assert audit(slid("weight_kg", TRAIN[columns]), TRAIN[columns], HOLDOUT[columns]).best.auc.estimate > 0.95


def test_a_holdout_that_was_encoded_too_is_contradicted():
    found = audit(slid("age", pd.concat([TRAIN, HOLDOUT], ignore_index=True)))
    assert found.advantage.value.low < 0.05
    assert found.holdout_seen
    assert "parabolas" in found.tripped
