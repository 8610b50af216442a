"""How closely points lie on the least-squares polynomials, of every degree, through their group's nodes."""

import numpy as np

from auditbox.data.model import Floats, Rows
from auditbox.kernels.runtime import kernel

DEGREES = 20
EXACT = 1e-6
"""A smaller miss counts as this."""


def closeness(nodes: Floats, node_starts: Rows, points: Floats, point_starts: Rows) -> Floats:
    """For each point, the greatest over degrees of the sum over columns of -log(miss), with a miss capped at 1.

    `nodes` and `points` have shape (1 + columns, rows): the abscissa, then the ordinates, with NaN for missing. Group g
    has the rows from `starts[g]` to `starts[g + 1]`. An ordinate that a node of the group also has is left out: it
    needs no curve to explain it.
    """
    most = int(np.diff(node_starts).max(initial=0) + np.diff(point_starts).max(initial=0))
    misses = np.ones((DEGREES, points.shape[1]))
    work = np.empty((DEGREES, most)), np.empty(most), np.empty(most), np.empty(most, np.intp)
    _misses(np.ascontiguousarray(nodes), node_starts, np.ascontiguousarray(points), point_starts, *work, misses)
    best: Floats = -np.log(misses.min(axis=0))
    return best


@kernel
def _misses(
    nodes: Floats,
    node_starts: Rows,
    points: Floats,
    point_starts: Rows,
    basis: Floats,
    t: Floats,
    rest: Floats,
    whose: Rows,
    misses: Floats,
) -> None:
    """The basis is made orthogonal on the nodes a degree at a time, which stays stable where powers of t do not
    (Brubeck, Nakatsukasa and Trefethen, "Vandermonde with Arnoldi", 2021). The points follow the nodes in each array.
    """
    for g in range(len(node_starts) - 1):
        for c in range(1, len(nodes)):
            m = 0
            for i in range(node_starts[g], node_starts[g + 1]):
                t[m], rest[m] = nodes[0, i], nodes[c, i]
                m += t[m] + rest[m] == t[m] + rest[m]
            n = m
            for i in range(point_starts[g], point_starts[g + 1]):
                t[n], rest[n], whose[n] = points[0, i], points[c, i], i
                novel = t[n] + rest[n] == t[n] + rest[n]
                for j in range(m):
                    novel &= rest[j] != rest[n]
                n += novel
            exhausted = m == 0
            for d in range(DEGREES if n > m > 0 else 0):
                if not exhausted:
                    for i in range(n):
                        basis[d, i] = t[i] * basis[d - 1, i] if d else 1.0
                    for earlier in range(d):
                        overlap = 0.0
                        for i in range(m):
                            overlap += basis[d, i] * basis[earlier, i]
                        for i in range(n):
                            basis[d, i] -= overlap * basis[earlier, i]
                    square, along = 0.0, 0.0
                    for i in range(m):
                        square += basis[d, i] * basis[d, i]
                        along += basis[d, i] * rest[i]
                    exhausted = d >= m or square < 1e-18
                    scale = 1 / np.sqrt(square)
                    for i in range(0 if exhausted else n):
                        basis[d, i] *= scale
                        rest[i] -= along * scale * basis[d, i]
                for i in range(m, n):
                    miss = abs(rest[i])
                    misses[d, whose[i]] *= max(miss, EXACT) if miss < 1 else 1.0
