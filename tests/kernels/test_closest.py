import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditbox.kernels import closest
from auditbox.kernels.index import build_index


def twin(metric, points, queries):
    if metric == closest.COSINE:
        points, queries = points[:-1] / points[-1], queries[:, :-1] / queries[:, -1:]
        return 1 - queries @ points
    return (np.minimum(np.abs(queries[:, :, None] - points), 1) ** 2).sum(axis=1)


@pytest.mark.parametrize("metric", [closest.EUCLIDEAN, closest.COSINE])
@given(st.sampled_from([2, 63, 65, 700, 9000]), st.integers(1, 5), st.sampled_from([3, 1000]), st.integers(0, 99))
def test_the_closest_rows_are_those_of_a_full_comparison(metric, rows, columns, levels, seed):
    random = np.random.default_rng(seed)
    grid = random.integers(1, levels + 1, (columns, rows + 20)).astype(np.uint16)
    values, weights = grid / levels, np.ones(columns)
    if metric == closest.COSINE:
        values, weights = np.vstack([values, np.linalg.norm(values, axis=0)]), np.r_[weights, 0]
    points, queries = values[:, :rows], values[:, rows:].T.copy()
    leaves = build_index(grid[:, :rows], np.full(columns, levels, np.uint16), np.ones(columns, np.uint16)).rows
    best = np.full((20, 2), np.inf)
    closest.improve(metric, points, leaves, queries, weights, best)
    expected = twin(metric, points, queries)
    np.testing.assert_allclose(best, np.sort(expected)[:, :2], atol=1e-12)
