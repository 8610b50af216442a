import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditbox.experiment.people.histories import mixed
from auditbox.kernels.tokens import MOST_HOLDERS, NEAREST, likeness, postings


def compare(holds, real):
    people, tokens = np.nonzero(holds)
    twice = [(mixed(tokens), people.astype(np.int32))] * 2
    return likeness(postings(twice, real, len(holds)))


@given(st.integers(0, 10**6), st.integers(5, 20), st.integers(5, 20))
def test_likeness_is_the_weighted_cosine(seed, real, released):
    holds = np.random.default_rng(seed).random((real + released, 60)) < 0.1
    weights = np.log(len(holds) / np.maximum(holds.sum(axis=0), 1))
    own = np.sqrt(np.maximum(holds @ weights, 1e-6))
    cosines = (holds * weights) @ holds.T / np.outer(own, own) * ~np.eye(len(holds), dtype=bool)
    found = compare(holds, real)
    for got, side in ((found.real_cosine, slice(real)), (found.release_cosine, slice(real, None))):
        np.testing.assert_allclose(got[:real], -np.sort(-cosines[:real, side])[:, :NEAREST], atol=1e-5)


def test_a_token_that_many_real_people_hold_is_dropped():
    found = compare(np.ones((MOST_HOLDERS + 5, 1), bool), MOST_HOLDERS + 1)
    assert (found.release == -1).all()


def test_copying_someone_very_often_does_not_hide_them():
    holds = np.eye(10, dtype=bool)[[*range(10), *[3] * 1000]]
    assert np.flatnonzero(compare(holds, 10).release_cosine[:10, 0] > 0.99).tolist() == [3]
