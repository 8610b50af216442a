import numpy as np
import pytest

from auditbox.data.model import Aligned, Column, Table
from auditbox.experiment.setup import set_up
from auditbox.findings.singling_out.assess import _excess


def test_the_variance_is_the_delete_one_jackknifes():
    random = np.random.default_rng(0)
    train, holdout = (Table(np.ones((1, n), np.int32), np.arange(n, dtype=np.int32)) for n in (300, 100))
    experiment = set_up(Aligned((Column("a", 2),), train, train, holdout), 0)
    people = np.array([random.permutation(400)[:4] for _ in range(500)], np.int32)
    people[np.arange(4) >= random.integers(5, size=(500, 1))] = -1

    def excess(without):
        member, other = (np.r_[side & (np.arange(400) != without), False] for side in sides)
        members, others = member[people].sum(axis=1), other[people].sum(axis=1)
        return np.mean((members == 1) - member.sum() / other.sum() * others * (members == 0))

    sides = experiment.is_member, ~experiment.is_member
    variance = sum((side.sum() - 1) * np.var([excess(i) for i in np.flatnonzero(side)]) for side in sides)
    estimate = _excess(experiment, people)[2]
    assert estimate.value == pytest.approx(excess(-1))
    # Near the centre the interval's width is the standard error's alone.
    assert (estimate.bounds(0.499)[1] - estimate.value) / 0.0025066 == pytest.approx(variance**0.5, rel=0.01)


def test_a_sampled_training_file_is_allowed_for_before_passing(audit, hospital):
    tables = hospital.train.head(300), hospital.holdout, hospital.train
    assumed_whole, declared = (
        audit(*tables, plan={"training_fraction": fraction}, only="singling_out").measurements.measures[0].value
        for fraction in (1, 0.1)
    )
    assert assumed_whole.high < 0.1
    assert declared.high == pytest.approx(10 * assumed_whole.high)
    assert declared.low == assumed_whole.low
