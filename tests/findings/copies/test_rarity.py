"""A few people among many chance matches."""

import numpy as np
import pandas as pd
import pytest


def people(seed, rows=4000):
    """Most give the commonest answers, so that a third have a twin."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(np.minimum(random.geometric(0.62, size=(rows, 8)), 9)).add_prefix("q").map("a{}".format)


TRAIN, HOLDOUT, OTHERS = map(people, (1, 2, 3))
OUTLIERS = TRAIN.loc[
    TRAIN.apply(lambda column: np.log(column.map(column.value_counts()))).sum(axis=1).nsmallest(35).index
]


@pytest.fixture
def copies(audit):
    return lambda release, train=TRAIN, holdout=HOLDOUT: audit(train, holdout, release, only="copies").findings.copies


@pytest.mark.parametrize("holdout", [HOLDOUT, HOLDOUT[:300], None], ids=["holdout", "small holdout", "none"])
def test_a_few_outliers_are_not_buried_under_commonplace_matches(copies, holdout):
    copied = 16 if holdout is HOLDOUT else 35
    found = copies(pd.concat([OTHERS, OUTLIERS[:copied]]), holdout=holdout)
    assert found.tripped[0].observed in range(copied, copied + 5)
    assert not copies(OTHERS, holdout=holdout).tripped


def test_people_entered_twice_are_people_too(copies):
    train = pd.concat([TRAIN, OUTLIERS[:20]])
    assert "exact" in {count.test for count in copies(pd.concat([OTHERS, OUTLIERS[:20]]), train).tripped}
    assert not copies(OTHERS, train).tripped


def test_a_slight_excess_on_commonplace_rows_is_not_copying(copies):
    common = TRAIN[(TRAIN != "a1").sum(axis=1) <= 3]
    assert not copies(pd.concat([OTHERS, common[::8]])).tripped


@pytest.mark.parametrize("holdout", [True, False])
def test_a_holdout_does_not_hide_values_that_one_person_holds(copies, holdout):
    codes = [np.char.add("C", np.random.default_rng(seed).zipf(1.7, 4000).astype(str)) for seed in range(3)]
    train, control, sound = (part.assign(code=own) for part, own in zip((TRAIN, HOLDOUT, OTHERS), codes, strict=True))
    control = control if holdout else None
    found = copies(sound.assign(code=codes[0][::-1]), train, control)
    assert [count.drivers for count in found.tripped if count.test == "rare_values"] == [("code",)]
    assert not copies(sound, train, control).tripped


def test_rows_with_a_few_answers_redrawn_are_copies(copies):
    random = np.random.default_rng(0)
    train, holdout, sound = (pd.DataFrame(random.integers(4, size=(3000, 24))).map("a{}".format) for _ in range(3))
    changed = train[:40].mask(random.random((40, 24)).argsort(axis=1) < 3, "a0")
    assert "redrawn" in {count.test for count in copies(pd.concat([sound, changed]), train, holdout).tripped}
    assert not copies(sound, train, holdout).tripped


@pytest.mark.parametrize("noise", [0.02, 0.1])
def test_blurred_copies_give_a_late_holdout_away_where_twins_are_common(audit, hospital, noise):
    real = pd.concat([hospital.train, hospital.train[:1].loc[[0] * 200]]).sample(frac=1, random_state=0)
    numbers = real.select_dtypes("number")
    release = real.assign(
        **numbers + np.random.default_rng(0).normal(size=numbers.shape) * numbers.std().to_numpy() * noise
    )
    assert audit(real[1000:], real[:1000], release, only="copies").holdout.provenance == "contradicted"


def test_two_columns_that_say_the_same_are_no_sign_of_copies(audit):
    def table(seed):
        random = np.random.default_rng(seed)
        gross = random.lognormal(10, 0.5, 3000).round(2)
        return pd.DataFrame({"age": random.integers(18, 90, 3000), "gross": gross, "net": (gross * 0.8).round(2)})

    result = audit(table(1), table(2), table(3), only="copies")
    assert (result.holdout.provenance, result.findings.copies.outcome) == ("declared", "within_limit")
