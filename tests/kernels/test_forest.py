import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditbox.kernels.forest import leaves_of


def grown(trained, asked, labels, seed=0):
    ones = np.ones(len(labels))
    axes = (np.ascontiguousarray(each, np.float32) for each in (trained, asked))
    return leaves_of(*axes, labels.astype(np.int32), ones, ones, 3, np.random.default_rng(seed))


@given(st.integers(0, 99), st.integers(1, 300), st.integers(1, 5))
def test_a_trained_row_finds_its_own_leaf_which_is_pure_unless_its_rows_are_equal(seed, rows, columns):
    random = np.random.default_rng(seed)
    points, labels = random.integers(4, size=(columns, rows)), random.integers(3, size=rows)
    own, asked = grown(points, points, labels, seed)
    assert np.array_equal(own, asked)
    for leaf in np.unique(own):
        assert len(set(labels[own == leaf])) == 1 or np.unique(points[:, own == leaf], axis=1).shape[1] == 1


def test_a_tree_learns_a_rule_among_columns_of_noise():
    trained, asked = np.random.default_rng(0).random((2, 6, 4000))
    labels, truth = ((each[0] > 0.3) & (each[1] < 0.6) for each in (trained, asked))
    own, found = grown(trained, asked, labels)
    assert np.mean((np.bincount(own, labels)[found] > 0) == truth) > 0.95
