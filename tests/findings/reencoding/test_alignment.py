import numpy as np
import pandas as pd
import pytest

from auditbox.controls.copula import gaussian_copula
from auditbox.controls.encoders import rotate
from auditbox.controls.frames import numbers, shuffled, with_numbers
from auditbox.controls.hospital import patients
from auditbox.evidence.plan import Plan
from tests.findings.reencoding.audits import HOLDOUT, NUMBERS, TRAIN, UNRELATED, audit

RANDOM = np.random.default_rng(0)
VALUES = numbers(TRAIN, NUMBERS)
NOISY = with_numbers(TRAIN, NUMBERS, VALUES + RANDOM.normal(0, 0.5 * np.nanstd(VALUES, axis=0), VALUES.shape))


@pytest.mark.parametrize("release", [rotate(TRAIN, 1), rotate(NOISY, 1)], ids=["rotated", "blurred and rotated"])
def test_a_change_that_keeps_the_row_order_fails(release):
    count = audit(release, holdout=None).tripped["row_order"]
    assert count.observed > 400
    assert set(count.drivers) <= set(NUMBERS)


def test_blurred_rows_in_their_order_are_left_to_the_copy_tests_unless_the_synthesis_is_partial():
    assert not audit(NOISY, holdout=None).tripped
    assert audit(NOISY, holdout=None, plan=Plan(generator={"synthesis": "partial"})).tripped["row_order"].observed > 400


def test_long_files_are_sampled_in_runs():
    train = patients(5000, 1).sort_values(["district", "age"], ignore_index=True)
    assert audit(rotate(train, 1), train, None).tripped["row_order"].observed > 1900
    assert not audit(patients(5000, 2).sort_values(["district", "age"]), train, None).tripped


def test_a_real_identifier_aligns_shuffled_rows():
    ids = [f"P{number:06}" for number in RANDOM.permutation(900_000)[:600]]
    found = audit(shuffled(rotate(NOISY, 1).assign(patient_id=ids), RANDOM), TRAIN.assign(patient_id=ids), None)
    assert "row_order" not in found.tripped
    assert found.tripped["identifier"].drivers[0] == "patient_id"


@pytest.mark.parametrize("order", [["age"], ["admitted"], ["sex", "district", "diagnosis", "weight_kg"]])
def test_files_that_are_sorted_alike_do_not_fail(order):
    assert not audit(*(table.sort_values(order) for table in (UNRELATED, TRAIN, HOLDOUT))).tripped


@pytest.mark.parametrize("drawn", [["cholesterol"], ["cholesterol", "hba1c", "stay_days", "diagnosis"]])
def test_kept_columns_alone_do_not_fail_partially_synthetic_data(drawn):
    assert not audit(TRAIN.assign(**gaussian_copula(TRAIN, 600, 1)[drawn])).tripped


def test_a_column_drawn_from_a_good_model_of_the_kept_ones_does_not_fail():
    def with_bmi():
        return TRAIN.assign(bmi=TRAIN.weight_kg / (TRAIN.height_cm / 100) ** 2 + RANDOM.normal(0, 1, 600))

    assert not audit(with_bmi(), with_bmi(), None).tripped


def test_a_disguised_column_among_kept_ones_fails():
    count = audit(TRAIN.assign(cholesterol=np.sqrt(20 - TRAIN.cholesterol)), holdout=None).tripped["row_order"]
    assert count.drivers == ("cholesterol",)


def test_a_holdout_that_follows_the_training_rows_is_contradicted():
    assert audit(rotate(pd.concat([TRAIN, HOLDOUT], ignore_index=True), 1)).holdout_seen
    assert not audit(rotate(pd.concat([TRAIN, UNRELATED], ignore_index=True), 1)).holdout_seen
