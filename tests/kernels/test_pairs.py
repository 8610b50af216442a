import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditbox.kernels.pairs import compare_labels, compare_numbers, first_in_common


@given(st.integers(0, 99), st.integers(1, 10), st.sampled_from([10, 30, 300]))
def test_the_first_row_in_common_is_that_of_comparing_ever_longer_lists(seed, k, rows):
    random = np.random.default_rng(seed)
    first, second = (np.array([random.permutation(rows)[:k] for _ in range(50)], np.int32) for _ in range(2))
    for one, other, *found in zip(first, second, *first_in_common(first, second), strict=True):
        shared = ((depth, set(one[:depth]) & set(other[:depth])) for depth in range(1, k + 1))
        assert tuple(found) == next(((depth, max(both)) for depth, both in shared if both), (k + 1, -1))


@given(st.integers(0, 99), st.sampled_from([1, 3, 50]))
def test_labels_and_numbers_are_compared_as_numpy_does(seed, size):
    random = np.random.default_rng(seed)
    own, column = (random.integers(size, size=count, dtype=np.int32) for count in (20, 70))
    rows, of_code = random.integers(70, size=(20, 5), dtype=np.int32), 2 * random.random((size, 3), np.float32)
    ours, theirs = of_code[own, None], of_code[column[rows]]
    told, squares = np.ones((2, 20, 5), np.float32)

    compare_labels(own, column, rows, of_code[:, 0].copy(), 0.25, told, squares)
    same = own[:, None] == column[rows]
    np.testing.assert_allclose([told, squares], [ours[..., 0] * same, 1 - 0.25 * ~same])

    before, apart = squares.copy(), np.abs(ours - theirs)
    compare_numbers(own, column, rows, of_code, told, squares)
    np.testing.assert_allclose(told, np.minimum(2 * apart[..., 1] + theirs[..., 0], 1), atol=1e-6)
    np.testing.assert_allclose(squares, before - np.minimum(apart[..., 2] ** 2, 1), atol=1e-6)
