"""Counting people and release rows in the cells of many column sets that differ in one column.

The rows are grouped once by what the sets share. Each further column then splits the groups through a small table that
stays in cache, with no hashing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import Numbers
from auditbox.kernels.runtime import inlined, long, tight
from auditbox.kernels.tally import Keys, numbered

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

_ABREAST = 4
"""Columns that are counted in one pass, so that an addition need not wait for the one before it."""
_SORTED = 255
"""Groups of more rows count as equally large."""


class _Groups(NamedTuple):
    """The rows of the groups that a column could split: those with a real person and another row."""

    rows: NDArray[np.uint32]
    kinds: Wide
    ends: Wide
    alone: int
    """The sum of the kinds of the people who have a group to themselves."""


def split_cells(groups: Keys, kinds: Wide, bins: Bins, sizes: Wide, columns: NDArray[np.intp]) -> Sums:
    """The sums for each of `columns`, of shape (columns, classes, sums), when it splits the rows' `groups` further."""
    arranged, everyone = _arranged(groups, kinds), int(kinds.sum())
    members, released = everyone >> _BITS & MOST_ROWS, everyone >> 2 * _BITS
    ratios = released / (len(kinds) - released), released / members
    means = np.arange(CLASSES + 1) * ratios[0]
    caps = (means + 3 * np.sqrt(means * (1 + ratios[0])) + 1).astype(np.int64)
    sums = np.empty((GAP + 1, CLASSES + 1, len(columns)))  # numpy is slow to work on many short rows
    _split(
        *(arranged, bins, sizes, np.append(columns, columns[-1:].repeat(_ABREAST)).astype(np.uint64), *ratios, caps),
        np.zeros((_ABREAST, sizes[columns].max(initial=0)), np.int64),
        np.empty((_ABREAST, len(arranged.rows) + 1), np.int64),
        np.zeros(_ABREAST, np.int64),
        np.zeros((CLASSES + 2, CLASSES + 2, caps[-1] + 1), np.int32),
        np.zeros((CLASSES + 1, GAP + 1)),
        sums,
    )
    return sums.T


def _arranged(groups: Keys, kinds: Wide) -> _Groups:
    _, distinct, numbers = numbered(groups)
    sizes, places, ends = np.zeros((3, len(distinct)), np.int64)
    rows, own = np.empty(len(kinds) + 1, np.uint32), np.empty(len(kinds) + 1, np.int64)
    count, kept, alone = _arrange(numbers, kinds, sizes, places, np.zeros(_SORTED + 2, np.int64), ends, rows, own)
    return _Groups(rows[1 : kept + 1], own[1 : kept + 1], ends[:count], alone)


@tight
def _arrange(
    groups: Numbers,
    kinds: Wide,
    sizes: Wide,
    places: Wide,
    turns: Wide,
    ends: Wide,
    rows: NDArray[np.uint32],
    own: Wide,
) -> tuple[int, int, int]:
    """A counting sort of the groups by size, so that the processor foresees where each of the small ones ends.

    `rows` and `own` are filled from place 1: the rows that are not wanted all go to place 0.
    """
    kept, alone = 0, 0
    for row in range(len(kinds)):
        sizes[np.uint32(groups[row])] += kinds[row]
    for group in range(len(sizes)):
        total = sizes[group]
        people, released = (total & MOST_ROWS) + (total >> _BITS & MOST_ROWS), total >> 2 * _BITS
        alone += total * ((people == 1) & (released == 0))
        sizes[group] = (people + released) * ((people > 0) & (people + released > 1))
        turns[min(sizes[group], _SORTED) + 1] += sizes[group] > 0
    for smaller in range(_SORTED + 1):
        turns[smaller + 1] += turns[smaller]
    for group in range(len(sizes)):
        if sizes[group]:
            size = min(sizes[group], _SORTED)
            ends[turns[size]], turns[size] = group, turns[size] + 1
    for turn in range(turns[-1]):
        places[ends[turn]] = kept + 1
        kept += sizes[ends[turn]]
        ends[turn] = kept
    for row in range(len(kinds)):
        at = places[np.uint32(groups[row])]
        rows[np.uint64(at)], own[np.uint64(at)], places[np.uint32(groups[row])] = row, kinds[row], at + (at > 0)
    return turns[-1], kept, alone


@long
@tight
def _split(
    groups: _Groups,
    bins: Bins,
    sizes: Wide,
    columns: NDArray[np.uint64],
    per_person: float,
    per_member: float,
    caps: Wide,
    counts: Wide,
    cells: Wide,
    found: Wide,
    small: Numbers,
    own: Sums,
    sums: Sums,
) -> None:
    for place in range(sums.shape[2]):
        j = place % _ABREAST
        if j == 0:
            _count(groups.rows, groups.ends, groups.kinds, bins, sizes, columns[place:], counts, cells, found)
        small[1, 0, 0], small[1, 1, 0] = groups.alone & MOST_ROWS, groups.alone >> _BITS
        _summarise(cells[j, : found[j]], per_person, per_member, caps, small, own)
        found[j] = 0
        for kind in range(CLASSES + 1):
            for field in range(GAP + 1):
                sums[field, kind, place], own[kind, field] = own[kind, field], 0


@tight
def _count(
    order: NDArray[np.uint32],
    ends: Wide,
    kinds: Wide,
    bins: Bins,
    sizes: Wide,
    columns: NDArray[np.uint64],
    counts: Wide,
    cells: Wide,
    found: Wide,
) -> None:
    """Fill `cells` with those that hold a real person. Unsigned indices spare numba's check for negative ones."""
    start, (one, two, three, four) = 0, (bins[columns[0]], bins[columns[1]], bins[columns[2]], bins[columns[3]])
    for end in ends:
        for at in range(np.uint64(start), np.uint64(end)):
            row, kind = order[at], kinds[at]
            counts[0, one[row]] += kind
            counts[1, two[row]] += kind
            counts[2, three[row]] += kind
            counts[3, four[row]] += kind
        for j in range(_ABREAST):
            column, size, own, out, filled = bins[columns[j]], sizes[columns[j]], counts[j], cells[j], found[j]
            # Whichever is shorter: every bin, or the group's rows again.
            for at in range(min(size, end - start)):
                code = np.uint16(at) if size < end - start else column[order[np.uint64(start + at)]]
                cell = own[code]
                out[np.uint64(filled)], own[code] = cell, 0
                filled += cell & (RELEASED - 1) != 0
            found[j] = filled
        start = end


@tight
def _summarise(cells: Wide, per_person: float, per_member: float, caps: Wide, small: Numbers, sums: Sums) -> None:
    """`small` counts the cells by their people, members and release rows. It is left clear where it is read."""
    large, most, sizes = 0, small.shape[2] - 1, 1 << 1
    for cell in cells:
        members, released = cell >> _BITS & MOST_ROWS, cell >> 2 * _BITS
        people = min(members + (cell & MOST_ROWS), CLASSES + 1)
        small[np.uint64(people), np.uint64(min(members, people)), np.uint64(min(released, most))] += 1
        cells[np.uint64(large)] = cell
        large += people > CLASSES
        sizes |= 1 << people
    for cell in cells[:large]:
        members, released = cell >> _BITS & MOST_ROWS, cell >> 2 * _BITS
        people = members + (cell & MOST_ROWS)
        error = np.sqrt(people * per_person * (1 + per_person))
        x = min(3.0, max(-3.0, (released - people * per_person) / error)) / error
        _add(sums, 0, people, members, 1, x, x * x, x > 0)
        gap = released - members * per_member
        sums[0, GAP] += gap * gap / (per_member * max(1, released + members))
    for size in range(1, CLASSES + 1):
        cap = caps[size]
        for inside in range(size + 1 if sizes >> size & 1 else 0):
            count, total, squares, missed = 0, 0, 0, small[size, inside, 0]
            for rows in range(np.uint64(most + 1)):
                held, x = small[size, inside, rows], min(np.int64(rows), cap)
                count, total, squares = count + held, total + held * x, squares + held * x * x
                small[size, inside, rows] = 0
            if count:
                _add(sums, size, size, inside, count, float(total), float(squares), count - missed)


@inlined
def _add(sums: Sums, kind: int, people: int, members: int, cells: int, x: float, squares: float, hit: int) -> None:
    """Some `cells` that hold as many people and members, with the sums of their x and of its square."""
    sums[kind, CELLS] += cells
    sums[kind, PEOPLE] += cells * people
    sums[kind, MEMBERS] += cells * members
    sums[kind, MEMBERS_X] += members * x
    sums[kind, PEOPLE_X] += people * x
    sums[kind, PEOPLE_XX] += people * squares
    sums[kind, HIT] += hit
    sums[kind, MEMBERS_HIT] += members * hit
