import numpy as np
import pandas as pd
import pytest

from auditbox.findings.singling_out.excess import excess_of


@pytest.mark.parametrize("members", [200, 300])
def test_over_random_cuts_the_excess_is_unbiased_and_its_interval_as_wide_as_its_spread(members):
    random = np.random.default_rng(0)
    people = np.array([random.permutation(400)[:4] for _ in range(500)], np.int32)
    people[np.arange(4) >= random.integers(5, size=(500, 1))] = -1
    found = [excess_of(random.permutation(400) < members, people).estimate for _ in range(1000)]
    values = np.array([each.value for each in found])
    assert abs(values.mean()) < 3 * values.std() / 1000**0.5
    assert 0.94 <= np.mean([each.interval().low <= 0 <= each.interval().high for each in found]) <= 0.985


def test_one_outlier_whom_most_predicates_fit_does_not_carry_the_estimate():
    people = np.r_[np.zeros(500), np.arange(1, 501)].astype(np.int32)[:, None]
    assert excess_of(np.arange(1000) % 2 == 0, people).weights[:500].sum() < 0.01


def test_a_table_of_a_few_numbers_can_be_within_the_limit(audit):
    def table(seed):
        random = np.random.default_rng(seed)
        return pd.DataFrame({"pay": random.lognormal(size=3000), "age": random.integers(18, 90, 3000)})

    assert audit(table(1), table(2), table(3), only="singling_out").findings.singling_out.outcome == "within_limit"
    assert audit(table(1), table(2), table(1), only="singling_out").findings.singling_out.risk.estimate > 0.9


def test_a_sampled_training_file_is_allowed_for_before_passing(audit, hospital):
    tables = hospital.train.head(300), hospital.holdout, hospital.train
    assumed_whole, declared = (
        audit(*tables, plan={"training_fraction": fraction}, only="singling_out").measurements.measures[0].value
        for fraction in (1, 0.1)
    )
    assert assumed_whole.high < 0.1
    assert declared.high == pytest.approx(10 * assumed_whole.high)
    assert declared.low == assumed_whole.low
