import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditbox.kernels.evidence import HOLDERS, TIMES, evidence


def in_numpy(people, released, rows_each):
    found, times = np.zeros((2, len(people))), np.minimum(-(-released // rows_each), TIMES - 1)
    for holders in range(HOLDERS):
        if len(own := times[people == holders]):
            present, deviation = ((own > 0).sum() + 0.5) / (len(own) + 1), np.sqrt(own.var() + 0.25)
            held = np.where(own > 0, np.log1p(0.25 * (1 - present) / present), np.log(0.75))
            often = np.clip((own - own.mean()) / deviation, -3, 3) / deviation
            found[:, people == holders] = held - held.mean(), often - often.mean()
    return found


@given(st.integers(0, 99), st.sampled_from([1, 40, 900]), st.sampled_from([0.3, 3, 30]), st.integers(1, 3))
def test_the_evidence_is_numpys(seed, targets, mean, rows_each):
    random = np.random.default_rng(seed)
    people, released = (random.geometric(1 / (1 + mean), targets).astype(np.int32) - low for low in (0, 1))
    np.testing.assert_allclose(evidence(people, released, rows_each), in_numpy(people, released, rows_each), atol=1e-6)
