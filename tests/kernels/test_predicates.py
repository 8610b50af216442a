import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditbox.kernels.predicates import Predicates, build_bitmaps, isolate, outwards, owners_matched

shapes = {
    "seed": st.integers(0, 2**32),
    "rows": st.sampled_from([1, 17, 1024, 2500]),
    "columns": st.sampled_from([1, 3, 9]),
    "size": st.sampled_from([1, 2, 7, 100_000]),
}


def case(seed, rows, columns, size):
    random = np.random.default_rng(seed)
    codes = random.integers(size, size=(columns, rows), dtype=np.int32)
    own = random.integers(rows, size=40, dtype=np.int32)
    order = random.random((40, columns)).argsort(axis=1).astype(np.int32)
    values, side = codes[order, own[:, None]], random.integers(3, size=order.shape)
    lengths = random.integers(1, columns + 1, size=40, dtype=np.int32)
    predicates = Predicates(order, np.where(side == 0, 0, values), np.where(side == 1, size - 1, values), lengths)
    holds = (predicates.lows[..., None] <= codes[order]) & (codes[order] <= predicates.highs[..., None])
    return build_bitmaps(codes, [size] * columns), predicates, own, np.logical_and.accumulate(holds, axis=1)


@given(**shapes)
def test_owners_matched_agree_with_numpy(seed, rows, columns, size):
    bitmaps, predicates, _, holds = case(seed, rows, columns, size)
    owners = np.arange(rows, dtype=np.int32) // 3
    for p, found in enumerate(owners_matched(bitmaps, predicates, owners, 5)):
        assert list(found[found >= 0]) == list(np.unique(owners[holds[p, predicates.lengths[p] - 1]])[:5])


@given(**shapes)
def test_isolating_takes_the_fewest_conditions_that_fit_one_row(seed, rows, columns, size):
    bitmaps, predicates, own, holds = case(seed, rows, columns, size)
    needed = np.maximum((holds.sum(axis=2) > 1).sum(axis=1) + 1, predicates.lengths)
    isolated = isolate(bitmaps, predicates, own)
    assert np.array_equal(isolated.lengths, needed[needed <= columns])
    assert np.array_equal(isolated.lows, predicates.lows[needed <= columns])


def test_a_range_leads_away_from_the_median_unless_the_cell_is_missing_the_median_or_a_label():
    codes = np.array([[0, 2, 3, 4], [4, 1, 3, 0]], np.int32)
    columns, rows = np.tile(np.array([0, 1], np.int32), (4, 1)), np.arange(4, dtype=np.int32)[:, None]
    lows, highs = np.empty((2, 4, 2), np.int32)
    outwards(codes, np.array([3.0, 3.0]), np.array([9, 0], np.int32), columns, rows, lows, highs)
    assert (lows.T.tolist(), highs.T.tolist()) == ([[0, 1, 3, 4], [4, 1, 3, 0]], [[0, 2, 3, 9], [4, 1, 3, 0]])
