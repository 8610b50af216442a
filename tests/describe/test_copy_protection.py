import pandas as pd
import pytest

from auditbox.describe.copy_protection import copy_protection


def rows(*words):
    return pd.DataFrame([tuple(word) for word in words], columns=["first", "second"])


def test_unique_rows_and_weights_are_counted_as_defined(staged):
    train, release, holdout = rows("ax", "ax", "bx", "cy", "dz"), rows("ax", "bx", "cy", "cy"), rows("ax", "dz", "ey")
    whole = copy_protection(staged(train, release, holdout)[0])[0]
    assert (whole.change, whole.linking_columns) == ("all", 2)
    assert whole.members.model_dump() == pytest.approx(
        {
            "matched": 4 / 5,
            "unique_rows": 3,
            "unique_matched": 2 / 3,
            "unique_to_unique": 1 / 3,
            "inverse_frequency": 3 / 4,
            "inverse_frequency_squared": 2.5 / 3.5,
        }
    )
    assert (whole.holdout.unique_rows, whole.holdout.unique_matched) == (1, 0)
    assert whole.holdout.inverse_frequency == pytest.approx((1 / 3) / (1 / 3 + 1 / 2 + 1))
    assert (whole.holdout_as_release.matched, whole.holdout_as_release.unique_matched) == pytest.approx((3 / 5, 1 / 3))


def test_dropping_the_one_changed_column_uncovers_a_copy(people, staged):
    train = people(400, 1, missing=0)
    entries = copy_protection(staged(train, train.assign(age=train.age + 1), people(400, 2, missing=0))[0])
    dropped = [entry for entry in entries if entry.change == "dropped"]
    assert entries[0].members.matched == 0
    assert (dropped[0].column, dropped[0].members.unique_to_unique, dropped[0].holdout.matched) == ("age", 1, 0)
    assert all(entry.members.matched == pytest.approx(entry.holdout.matched, abs=0.1) for entry in dropped[1:])


def test_columns_are_added_from_the_quasi_identifiers_on(people, staged):
    experiment = staged(people(400, 1), people(400, 2), columns={"sex": {"role": "quasi-identifier"}})[0]
    added = [entry for entry in copy_protection(experiment) if entry.change == "added"]
    assert [(entry.column, entry.linking_columns) for entry in added] == [("sex", 1), ("pay", 2), ("age", 3)]
    assert added[0].members.matched == 1 > added[1].members.matched >= added[2].members.matched
    assert added[0].members.unique_matched is None
