import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditbox.kernels import cells


def in_numpy(groups, kinds, column):
    cell = np.unique(np.c_[groups, column], axis=0, return_inverse=True)[1]
    holdout, members, released = (
        np.bincount(cell, kinds == kind) for kind in (cells.HOLDOUT, cells.MEMBER, cells.RELEASED)
    )
    people, per_member = holdout + members, released.sum() / members.sum()
    mean = people * released.sum() / people.sum()
    error, large = np.sqrt(np.maximum(mean, 1e-9) * (1 + released.sum() / people.sum())), people > cells.CLASSES
    x = np.where(
        large, np.clip((released - mean) / error, -3, 3) / error, np.minimum(released, np.floor(mean + 3 * error + 1))
    )
    gap = large * (released - members * per_member) ** 2 / (per_member * np.maximum(1, released + members))
    terms = (people > 0, people, members, members * x, people * x, people * x * x, x > 0, members * (x > 0), gap)
    kind = np.where(large, 0, people).astype(int)
    return np.stack([np.bincount(kind, term * (people > 0), cells.CLASSES + 1) for term in terms], axis=1)


@given(st.integers(0, 99), st.integers(10, 600), st.integers(1, 40), st.integers(1, 300))
def test_the_sums_are_numpys(seed, rows, groups, size):
    random = np.random.default_rng(seed)
    every = [cells.HOLDOUT, cells.MEMBER, cells.RELEASED]
    kinds, keys = np.r_[every, random.choice(every, rows - 3)], random.integers(groups, size=rows).astype(np.uint64)
    bins = np.stack([random.integers(3, size=rows), random.integers(size, size=rows)]).astype(np.uint16)
    found = cells.split_cells(keys, kinds, bins, np.array([3, size]), np.array([1, 0]))
    assert np.allclose(found, [in_numpy(keys, kinds, bins[c]) for c in (1, 0)])
