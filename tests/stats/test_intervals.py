import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from auditbox.stats.intervals import binomial_tail, difference, exact_bounds, fisher_tail, rate, residual


def test_wilson_gives_newcombes_example():
    assert rate(81 / 263, 263).bounds(0.025) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_the_difference_gives_newcombes_example():
    assert difference(rate(56 / 70, 70), rate(48 / 80, 80)).bounds(0.025) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_no_successes_leave_room_above_zero():
    assert residual(rate(0, 40), rate(0, 40)).interval().high == pytest.approx(0.088, abs=0.001)


def test_a_control_that_never_fails_rules_nothing_out():
    interval = residual(rate(1, 4000), rate(1, 4000)).interval()
    assert (interval.low, interval.high) == (-1, 1)


@pytest.mark.parametrize(("members", "control"), [(0.01, 0.01), (0.5, 0.5), (0.6, 0.2), (0.97, 0.95), (0.99, 0.5)])
def test_the_residual_interval_covers_the_truth(members, control):
    random, truth = np.random.default_rng(0), (members - control) / (1 - control)
    draws = zip(random.binomial(2000, members, 1000), random.binomial(200, control, 1000), strict=True)
    intervals = [residual(rate(a / 2000, 2000), rate(b / 200, 200)).interval() for a, b in draws]
    assert 0.93 <= np.mean([interval.low <= truth <= interval.high for interval in intervals]) <= 0.99


def test_trying_more_lowers_the_judged_end_and_a_tripwire_lowers_it_further():
    risk = residual(rate(0.5, 500), rate(0.3, 500))
    lows = [risk.corrected_low(*how) for how in (("judged", 1), ("judged", 15), ("tripwire", 15))]
    assert lows[0] == pytest.approx(risk.interval().low)
    assert lows[0] > lows[1] > lows[2]


@given(st.integers(0, 60), st.integers(1, 5000), st.integers(0, 60), st.integers(1, 5000))
def test_the_exact_tests_agree_with_scipy(a, rest_a, b, rest_b):
    fisher = stats.fisher_exact([[a, rest_a], [b, rest_b]], alternative="greater").pvalue
    ours = fisher_tail(a, a + rest_a, b, b + rest_b)
    assert ours == pytest.approx(fisher, rel=1e-6) or (ours == 1 and fisher > 0.4)
    assert binomial_tail(a, a + b + 1, 0.3) == pytest.approx(stats.binom.sf(a - 1, a + b + 1, 0.3))
    assert exact_bounds(a, a + rest_a, 0.025) == pytest.approx(stats.binomtest(a, a + rest_a).proportion_ci(), abs=1e-9)
