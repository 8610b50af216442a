"""How closely points lie on the least-squares polynomials, of every degree, through their group's nodes."""

import numpy as np

from auditbox.data.model import Floats, Rows
from auditbox.kernels.runtime import inlined, long, tight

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
    misses, room = np.ones((DEGREES, points.shape[1])), np.empty((DEGREES + 2, most))
    _misses(np.ascontiguousarray(nodes), node_starts, np.ascontiguousarray(points), point_starts, room, misses)
    best: Floats = -np.log(misses.min(axis=0))
    return best


@long
@tight
def _misses(nodes: Floats, node_starts: Rows, points: Floats, point_starts: Rows, room: Floats, misses: Floats) -> None:
    """The points follow the nodes in each array. Columns in which no node is missing come first, and share a basis."""
    basis, t, rest = room[:DEGREES], room[DEGREES], room[DEGREES + 1]
    for g in range(len(node_starts) - 1):
        first, count, degrees = point_starts[g], point_starts[g + 1] - point_starts[g], -1
        for turn in range(2 * (len(nodes) - 1) if count else 0):
            c, m, complete = 1 + turn % (len(nodes) - 1), 0, True
            for i in range(node_starts[g], node_starts[g + 1]):
                t[m], rest[m] = nodes[0, i], nodes[c, i]
                complete &= np.isnan(t[m]) or not np.isnan(rest[m])
                m += not np.isnan(t[m] + rest[m])
            if m == 0 or complete != (turn < len(nodes) - 1):
                continue
            n, wanted = m + count, False
            for i in range(count):
                t[m + i], value = points[0, first + i], points[c, first + i]
                novel = not np.isnan(t[m + i] + value)
                for j in range(m):
                    novel &= rest[j] != value
                rest[m + i], wanted = value if novel else np.nan, wanted or novel
            if wanted and (degrees < 0 or not complete):
                degrees = _orthogonal(t[:n], m, basis)
            for d in range(DEGREES if wanted else 0):
                if d < degrees:
                    _take_away(basis[d], m, rest[:n])
                own, left = misses[d, first : first + count], rest[m:n]
                for i in range(count):
                    own[i] *= max(abs(left[i]), EXACT) if abs(left[i]) < 1 else 1.0


@tight
def _orthogonal(t: Floats, m: int, basis: Floats) -> int:
    """Make polynomials in `t` that are orthonormal on its first `m` entries, and say how many there are.

    A degree at a time stays stable where powers do not (Brubeck, Nakatsukasa and Trefethen, "Vandermonde with Arnoldi",
    2021).
    """
    for d in range(min(m, DEGREES)):
        own = basis[d, : len(t)]
        for i in range(len(t)):
            own[i] = t[i] * basis[d - 1, i] if d else 1.0
        for earlier in range(d):
            _take_away(basis[earlier], m, own)
        square = _dot(own, own, m)
        if square < 1e-18:
            return d
        scale = 1 / np.sqrt(square)
        for i in range(len(t)):
            own[i] *= scale
    return min(m, DEGREES)


@inlined
def _take_away(direction: Floats, m: int, values: Floats) -> None:
    along = _dot(direction, values, m)
    for i in range(len(values)):
        values[i] -= along * direction[i]


@inlined
def _dot(first: Floats, second: Floats, m: int) -> float:
    """Four sums run side by side, in an order that no processor changes."""
    a = b = c = d = 0.0
    for i in range(m // 4):
        a, b = a + first[4 * i] * second[4 * i], b + first[4 * i + 1] * second[4 * i + 1]
        c, d = c + first[4 * i + 2] * second[4 * i + 2], d + first[4 * i + 3] * second[4 * i + 3]
    for i in range(m // 4 * 4, m):
        a += first[np.uint64(i)] * second[np.uint64(i)]
    return (a + b) + (c + d)
