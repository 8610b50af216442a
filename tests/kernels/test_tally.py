import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditbox.kernels.tally import row_keys, tally


@given(seed=st.integers(0, 2**32), rows=st.sampled_from([1, 50, 1500]), size=st.sampled_from([1, 3, 40]))
def test_tally_agrees_with_numpy(seed, rows, size):
    random = np.random.default_rng(seed)
    real, release = (random.integers(size, size=(3, n), dtype=np.int32) for n in (rows, 200))
    owners, repeats = np.arange(rows, dtype=np.int32) // 2, random.integers(1, 4, size=200, dtype=np.int32)
    keys = row_keys(real, (0, 2))
    counted = tally(keys[::3].copy(), keys, owners, row_keys(release, (0, 2)), repeats)
    for place, row in enumerate(real.T[::3]):
        assert counted.people[place] == len(set(owners[(row == real.T)[:, ::2].all(axis=1)]))
        assert counted.release[place] == repeats[(row == release.T)[:, ::2].all(axis=1)].sum()


def test_a_column_can_be_taken_out_of_a_key():
    codes = np.arange(12, dtype=np.int32).reshape(3, 4)
    assert np.array_equal(row_keys(codes, (0, 1, 2)) - row_keys(codes, (1,)), row_keys(codes, (0, 2)))
