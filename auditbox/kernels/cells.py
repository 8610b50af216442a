"""Counting people and release rows in the cells of many column sets that differ in one column.

The rows are grouped once by what the sets share. Each further column then splits the groups through a small table that
stays in cache, with no hashing.
"""

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.runtime import inlined, kernel

Bins = NDArray[np.uint16]
Sums = NDArray[np.float64]
Wide = NDArray[np.int64]

_BITS = 21
MOST_ROWS = (1 << _BITS) - 1
HOLDOUT, MEMBER, RELEASED = 1, 1 << _BITS, 1 << 2 * _BITS
"""What each kind of row adds to a cell, so that one addition keeps all three counts."""

CLASSES = 8
"""Cells with up to this many real people are summed by that number. Class 0 takes all the larger ones."""
CELLS, PEOPLE, MEMBERS, MEMBERS_X, PEOPLE_X, PEOPLE_XX, HIT, MEMBERS_HIT, GAP = range(9)
"""The sums of each class. In a small cell x is its count of release rows, capped; in a large one, that count's residual
in standard errors, clipped and divided by the standard error again. A cell is hit if it has a release row. `GAP` is
Pearson's chi-square between the members and the release, kept for the large cells."""


def split_cells(groups: NDArray[np.uint64], kinds: Wide, bins: Bins, sizes: Wide, columns: NDArray[np.intp]) -> Sums:
    """The sums for each of `columns`, of shape (columns, classes, sums), when it splits the rows' `groups` further."""
    order = np.argsort(groups)
    ends = np.r_[np.flatnonzero(np.diff(groups[order])) + 1, len(order)]
    members, released = (np.count_nonzero(kinds == kind) for kind in (MEMBER, RELEASED))
    sums = np.zeros((len(columns), CLASSES + 1, GAP + 1))
    ratios = released / (len(kinds) - released), released / members
    _split(order.astype(np.int32), ends, kinds[order], bins, sizes, columns, *ratios, sums)
    return sums


@kernel
def _split(
    order: NDArray[np.int32],
    ends: Wide,
    kinds: Wide,
    bins: Bins,
    sizes: Wide,
    columns: NDArray[np.intp],
    per_person: float,
    per_member: float,
    sums: Sums,
) -> None:
    counts, own = np.zeros(1 << 16, np.int64), np.empty(len(order), np.uint16)
    cells = np.empty(len(order) + 1, np.int64)
    for place in range(len(columns)):
        found = _count(order, ends, kinds, bins[columns[place]], sizes[columns[place]], counts, own, cells)
        _summarise(cells[:found], per_person, per_member, sums[place])


@kernel
def _count(
    order: NDArray[np.int32], ends: Wide, kinds: Wide, column: Bins, size: int, counts: Wide, own: Bins, cells: Wide
) -> int:
    """Fill `cells` with those that hold a real person. Unsigned indices spare numba's check for negative ones."""
    start = found = 0
    for end in ends:
        for row in range(np.uint64(start), np.uint64(end)):
            own[row] = column[np.uint32(order[row])]
            counts[own[row]] += kinds[row]
        # Whichever is shorter: every bin, or the group's rows again.
        for at in range(min(size, end - start)):
            code = np.uint16(at) if size < end - start else own[np.uint64(start + at)]
            cell = counts[code]
            cells[np.uint64(found)], counts[code] = cell, 0
            found += cell & (RELEASED - 1) != 0
        start = end
    return found


@kernel
def _summarise(cells: Wide, per_person: float, per_member: float, sums: Sums) -> None:
    means = np.arange(CLASSES + 1) * per_person
    caps = (means + 3 * np.sqrt(means * (1 + per_person)) + 1).astype(np.int64)
    small = np.zeros((CLASSES + 1, CLASSES + 1, caps[-1] + 1), np.int32)
    for cell in cells:
        members, released = cell >> _BITS & MOST_ROWS, cell >> 2 * _BITS
        people = members + (cell & MOST_ROWS)
        if people <= CLASSES:
            small[np.uint64(people), np.uint64(members), np.uint64(min(released, caps[np.uint64(people)]))] += 1
        else:
            error = np.sqrt(people * per_person * (1 + per_person))
            _add(sums, 0, 1, people, members, min(3.0, max(-3.0, (released - people * per_person) / error)) / error)
            sums[0, GAP] += (released - members * per_member) ** 2 / (per_member * max(1, released + members))
    for size in range(1, CLASSES + 1):
        for inside in range(size + 1):
            for rows in range(caps[size] + 1):
                _add(sums, size, small[size, inside, rows], size, inside, float(rows))


@inlined
def _add(sums: Sums, kind: int, cells: int, people: int, members: int, x: float) -> None:
    sums[kind, CELLS] += cells
    sums[kind, PEOPLE] += cells * people
    sums[kind, MEMBERS] += cells * members
    sums[kind, MEMBERS_X] += cells * members * x
    sums[kind, PEOPLE_X] += cells * people * x
    sums[kind, PEOPLE_XX] += cells * people * x * x
    sums[kind, HIT] += cells * (x > 0)
    sums[kind, MEMBERS_HIT] += cells * members * (x > 0)
