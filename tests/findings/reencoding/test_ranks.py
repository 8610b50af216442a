import numpy as np
import pandas as pd
import pytest

from auditbox.controls.encoders import rescale, rotate
from auditbox.controls.frames import shuffled
from tests.findings.reencoding.audits import HOLDOUT, NUMBERS, TRAIN, audit

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("holdout", [HOLDOUT, None])
def test_rescaled_columns_give_rank_identical_rows(holdout):
    assert audit(rescale(TRAIN, 1), holdout=holdout).tripped["ranks"].observed > 570


def test_ranks_tell_members_from_the_holdout():
    found = audit(rescale(TRAIN, 2))
    assert found.best.decoder == "ranks"
    assert found.best.auc.estimate > 0.99


@pytest.mark.parametrize("turned", [["age"], ["height_cm", "weight_kg", "hba1c"], ["age", *NUMBERS[2:]]])
def test_columns_that_were_turned_round_are_turned_back(turned):
    release = rescale(TRAIN, 3)
    release[turned] = 2 * release[turned].mean() - release[turned]
    assert audit(release).tripped["ranks"].observed > 550  # a few have a near-copy in the other columns


def test_categories_alone_are_matched_by_how_common_they_are():
    def people(seed):
        random, shares = np.random.default_rng(seed), np.arange(1, 7) ** 1.5
        return pd.DataFrame({f"q{c}": random.choice(list("abcdef"), 900, p=shares / shares.sum()) for c in range(16)})

    train = people(1)
    release = shuffled(train, RANDOM).replace(dict(zip("abcdef", "defabc", strict=True)))
    assert audit(release, train, people(2)).best.auc.estimate > 0.95


def test_a_rotation_is_found_even_when_the_rows_are_shuffled():
    found = audit(shuffled(rotate(TRAIN, 1), RANDOM))
    assert set(found.tripped) == {"affine"}
    assert found.tripped["affine"].observed > 570


def test_a_copy_in_other_units_is_a_re_encoding_only_if_the_other_columns_do_not_give_it_away():
    def converted(columns):
        return shuffled(TRAIN.assign(**{name: TRAIN[name] * 2.5 + 100 for name in columns}), RANDOM)

    measured = [name for name in NUMBERS if name != "admitted"]
    every = audit(*(table[[*measured, "sex"]] for table in (converted(measured), TRAIN, HOLDOUT)))
    assert every.advantage.corrected_low > 0.8
    assert "ranks" in every.tripped
    one = audit(converted(["weight_kg"]))
    assert one.advantage.corrected_low < 0
    assert not one.tripped
