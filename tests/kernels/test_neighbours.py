import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from auditbox.kernels.index import build_index
from auditbox.kernels.lanes import FAR
from auditbox.kernels.neighbours import nearest, nearest_also_without_each, reranked
from auditbox.kernels.sweep import nearest_by_each

shapes = {
    "seed": st.integers(0, 2**32),
    "rows": st.sampled_from([1, 3, 64, 65, 700, 6000]),
    "columns": st.sampled_from([1, 2, 5, 40]),
    "variety": st.sampled_from([1, 2, 9, 3000]),
}


def case(seed, rows, columns, variety):
    random = np.random.default_rng(seed)
    points, queries = (random.integers(variety, size=(columns, n)).astype(np.uint16) for n in (rows, 30))
    numeric, full = random.random(columns) < 0.5, (FAR - 1) // columns
    caps, weights = np.where(numeric, full, 1).astype(np.uint16), np.where(numeric, 1, full).astype(np.uint16)
    return random, points, queries, caps, weights


def column_distances(points, queries, caps, weights):
    apart = np.abs(queries[:, :, None].astype(int) - points[:, None, :])
    return np.minimum(apart, caps[:, None, None]) * weights.reshape(len(caps), -1, 1)


def assert_nearest(found, distances, k):
    padded = np.c_[distances, np.full((len(distances), k), FAR)]
    rows = np.argsort(padded, axis=1, kind="stable")[:, :k]
    expected = np.take_along_axis(padded, rows, axis=1)
    assert np.array_equal(found.distances, expected)
    assert np.array_equal(found.rows, np.where(expected == FAR, -1, rows))


@given(**shapes, k=st.sampled_from([1, 10]))
@example(seed=0, rows=300_000, columns=3, variety=3000, k=10)  # more than one block of groups
def test_nearest_agrees_with_numpy(seed, rows, columns, variety, k):
    _, points, queries, caps, weights = case(seed, rows, columns, variety)
    found = nearest(build_index(points, caps, weights), queries, k)
    assert_nearest(found, column_distances(points, queries, caps, weights).sum(axis=0), k)


@given(**shapes)
def test_a_query_has_its_own_weights_and_never_finds_its_owner(seed, rows, columns, variety):
    random, points, queries, caps, weights = case(seed, rows, columns, variety)
    own = random.integers(weights[:, None].astype(int) + 1, size=queries.shape).astype(np.uint16)
    owners = tuple(random.integers(3, size=n).astype(np.int32) for n in (rows, 30))
    found = nearest(build_index(points, caps, weights), queries, 3, weights=own, owners=owners)
    distances = column_distances(points, queries, caps, own).sum(axis=0)
    assert_nearest(found, np.where(owners[1][:, None] == owners[0], FAR, distances), 3)


@given(**shapes)
def test_leaving_out_each_column_agrees_with_numpy(seed, rows, columns, variety):
    _, points, queries, caps, weights = case(seed, rows, columns, variety)
    parts = column_distances(points, queries, caps, weights)
    rest = parts.sum(axis=0) - parts
    found = nearest_also_without_each(build_index(points, caps, weights), queries, 1)[1]
    assert np.array_equal(found.rows, rest.argmin(axis=2).T)
    assert np.array_equal(found.distances, rest.min(axis=2).T)


def test_a_metric_that_could_overflow_is_refused():
    with pytest.raises(OverflowError):
        build_index(np.zeros((2, 5), np.uint16), np.full(2, 40_000, np.uint16), np.ones(2, np.uint16))


@given(**shapes)
def test_one_pass_gives_the_nearest_as_well(seed, rows, columns, variety):
    _, points, queries, caps, weights = case(seed, rows, columns, variety)
    found = nearest_also_without_each(build_index(points, caps, weights), queries, 12)[0]
    assert_nearest(found, column_distances(points, queries, caps, weights).sum(axis=0), 12)


@given(**shapes)
def test_a_sweep_agrees_with_numpy_on_each_set_of_columns(seed, rows, columns, variety):
    random, points, queries, caps, weights = case(seed, rows, columns, variety)
    sets = [random.permutation(columns)[: random.integers(columns) + 1] for _ in range(5)]
    parts = column_distances(points, queries, caps, weights)
    for found, own in zip(nearest_by_each(points, queries, caps, weights, sets, 4), sets, strict=True):
        assert_nearest(found, parts[own].sum(axis=0), 4)


@given(**shapes)
def test_reranking_every_row_is_an_exact_search(seed, rows, columns, variety):
    _, points, queries, caps, weights = case(seed, rows, columns, variety)
    every = np.tile(np.arange(-1, rows, dtype=np.int32), (30, 1))
    found = reranked(points, queries, caps, weights, every)
    assert_nearest(found, column_distances(points, queries, caps, weights).sum(axis=0), rows + 1)


@given(**shapes)
def test_a_search_that_ends_early_is_exact_above_what_is_enough(seed, rows, columns, variety):
    _, points, queries, caps, weights = case(seed, rows, columns, variety)
    distances = column_distances(points, queries, caps, weights).sum(axis=0)
    found = nearest(build_index(points, caps, weights), queries, 1, enough=distances[:, 0]).distances[:, 0]
    assert np.array_equal(
        np.maximum(found + 1, distances[:, 0]), np.maximum(distances.min(axis=1) + 1, distances[:, 0])
    )


def test_values_at_both_ends_of_the_scale_are_a_whole_cap_apart():
    cap, points = np.array([8191], np.uint16), np.array([[0, FAR - 8190]], np.uint16)
    found = nearest(build_index(points, cap, np.ones(1, np.uint16)), points, 2)
    assert found.distances.tolist() == [[0, 8191]] * 2
