"""What the attacker counts in each release: the rows in each cell of many small tables, and the columns' moments.

A *statistic* is a sum over a release's rows, such as the number with one age and one postcode. Each real person would
add a known amount to it if the generator copied them. Nothing here knows who was a member.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from auditbox.data.model import Codes, Floats, Rows
from auditbox.kernels.tally import row_keys
from auditbox.rehearsal.shadows.tables import RoundsTable, by_place

RANK_BINS, WIDTH_BINS, COARSE_BINS = (10, 40, 160), (10, 20, 32), 6
"""Generators bin numbers by rank or by width, at scales that the attacker does not know."""
TAIL_VALUES = 5
"""Beyond the fifth highest value, one of the higher ones is a member in nearly every round and hides the rest."""
MOST_PAIRS, MOST_TRIPLES, MOMENT_COLUMNS = 600, 200, 40
"""All the pairs of 35 columns. In a wider table those that go together most are taken, as generators take them."""
COUNTED_ROWS = 20_000_000
"""The most rows, real and released, that are counted in all the pairs together, and likewise in triples and moments."""
_RARITIES = (("lone_", 1, 1, 0.25), ("rare_", 2, 4, 0.5))
"""Cells that one person, or a few, have to themselves are families apart: some generators keep them all, and some none.
That such a cell is there at all says most, so its count is taken to a power under one."""
_PARENTS = 4
"""A column's triples are with any two of the columns that it goes with most."""


@dataclass(frozen=True, eq=False)
class Statistics:
    """A family of statistics, in groups that a generator is likely to follow equally well."""

    name: str
    shares: Any
    """Shape (people, statistics), sparse or dense: what each person adds to each."""
    released: Floats
    """Shape (statistics, rounds)."""
    group: Rows
    """Each statistic's group."""
    columns: Sequence[tuple[str, ...]]
    """Each group's columns."""
    steepest: float = np.inf
    """The greatest slope that is believed."""
    counts: bool = True
    """Whether they count rows, so that their variance goes with their mean."""


Crossing = tuple[tuple[int, ...], Sequence[Codes]]
"""Some columns, and for each of them the bin of every code."""
Families = Iterator[Statistics]
"""A few that are counted together, when they are first asked for."""


def families(table: RoundsTable) -> Iterator[Families]:
    every = range(len(table.columns))
    measured = [c for c in every if table.is_measured(c)]
    coarse = [table.bins(c, COARSE_BINS) for c in every]
    room = max(len(every), COUNTED_ROWS // table.codes.shape[1])
    yield from plain_families(table)
    for count in RANK_BINS:
        yield _counted(table, f"ranks_{count}", [((c,), [table.bins(c, count)]) for c in measured])
    for count in WIDTH_BINS:
        yield _counted(table, f"widths_{count}", [((c,), [_by_width(table, c, count)]) for c in measured])
    yield _counted(table, "tails", [((c,), [_tails(table, c)]) for c in measured])
    for name, chosen in (("pairs", _pairs(table)[:room]), ("triples", _triples(table)[:room])):
        yield _counted(table, name, [(some, [coarse[c] for c in some]) for some in chosen])
    yield _moments(table, min(MOMENT_COLUMNS, int((2 * room) ** 0.5)))


def plain_families(table: RoundsTable) -> Iterator[Families]:
    """Exact values and whole rows, which is all that it takes against a copy."""
    every = tuple(range(len(table.columns)))
    for name, measured in (("labels", False), ("values", True)):
        yield _counted(table, name, [((c,), [table.labels(c)]) for c in every if table.is_measured(c) == measured])
    if len(every) > 1:
        yield _of_cells(table, "rows", [(every, numbered(row_keys(table.codes, every), table.real))])


def cells_of(table: RoundsTable, columns: Sequence[int], bins: Sequence[Codes]) -> Codes:
    """Each row's cell, numbered among those that real rows are in. Rows in any other cell share the last number."""
    key, size = np.zeros(table.codes.shape[1], np.int64), 1
    for c, own in zip(columns, bins, strict=True):
        width = int(own.max()) + 1
        key, size = key * width + own.take(table.codes[c]), size * width
    return numbered(key, table.real) if size > 8 * len(key) else _among_the_real(key, size, table.real)


def numbered(keys: NDArray[Any], real: int) -> Codes:
    """Each key's place among the distinct ones of the first `real` rows, or their number if it is none of those."""
    distinct, places = np.unique(keys, return_inverse=True)
    return _among_the_real(places, len(distinct), real)


def _among_the_real(cells: Rows, size: int, real: int) -> Codes:
    known = np.bincount(cells[:real], minlength=size) > 0
    return np.where(known, np.cumsum(known) - 1, known.sum()).astype(np.int32).take(cells)


def _counted(table: RoundsTable, name: str, crossings: Sequence[Crossing]) -> Families:
    return _of_cells(table, name, ((columns, cells_of(table, columns, bins)) for columns, bins in crossings))


def _of_cells(table: RoundsTable, name: str, found: Iterable[tuple[tuple[int, ...], Codes]]) -> Families:
    cells, released, names, start = [], [], [], 0
    for columns, cell in found:
        size = int(cell[: table.real].max()) + 1
        counts = np.bincount(cell[table.real :] * table.rounds + table.made_in, minlength=(size + 1) * table.rounds)
        cells.append(cell[: table.real] + start)
        released.append(counts.reshape(-1, table.rounds)[:size])
        names.append(tuple(table.columns[c].name for c in columns))
        start += size
    if not names:
        return
    places = np.tile(table.owners, len(cells)), np.concatenate(cells)
    shares = sparse.csc_array((np.ones(len(places[0]), np.float32), places), (table.people, start))
    group, counts = np.repeat(np.arange(len(names)), [len(each) for each in released]), np.concatenate(released)
    holders = np.diff(shares.indptr)
    for prefix, least, most, power in _RARITIES:
        if (rare := (holders >= least) & (holders <= most)).any():
            yield Statistics(prefix + name, shares[:, rare] ** power, counts[rare] ** power, group[rare], names)
    if (common := holders > most).any():
        yield Statistics(name, shares[:, common], counts[common] * table.scale, group[common], names, table.steepest)


def _by_width(table: RoundsTable, c: int, count: int) -> Codes:
    values = table.columns[c].values
    assert values is not None
    low, high = values[1:][table.held[c][1:] > 0][[0, -1]] / 2  # halved, so that the widest range does not overflow
    with np.errstate(over="ignore"):
        return by_place(np.clip((values / 2 - low) / (high - low), 0, 1), count)


def _tails(table: RoundsTable, c: int) -> Codes:
    """A bin for each of the most extreme real values, reaching in to the next: generators take them as bounds."""
    held = 1 + np.flatnonzero(table.held[c][1:])
    edges = np.r_[1, held[1 : TAIL_VALUES + 1], held[-TAIL_VALUES - 1 : -1] + 1]
    return np.searchsorted(edges, np.arange(table.columns[c].size), "right").astype(np.int32)


def _pairs(table: RoundsTable) -> list[tuple[int, ...]]:
    first, second = np.triu_indices(len(table.columns), 1)
    order = np.argsort(-table.related[first, second], kind="stable")[:MOST_PAIRS]
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def _triples(table: RoundsTable) -> list[tuple[int, ...]]:
    nearest = np.argsort(-table.related, axis=1, kind="stable")[:, : min(_PARENTS, len(table.columns) - 1)].tolist()
    found = {tuple(sorted((c, *two))) for c, others in enumerate(nearest) for two in combinations(others, 2)}
    return sorted(found, key=lambda some: (-sum(table.related[two] for two in combinations(some, 2)), some))[
        :MOST_TRIPLES
    ]


def _moments(table: RoundsTable, most: int) -> Families:
    """Means and cross-products of normal scores, which is what a copula keeps.

    Each column is first freed of the earlier ones, so that the products are nearly independent of each other.
    """
    columns = np.argsort(-table.related.max(axis=1), kind="stable")[:most]
    scores = np.array([table.normal_scores[c][table.codes[c]] for c in columns])
    among = scores[:, : table.real] @ scores[:, : table.real].T / table.real
    scores = np.linalg.inv(np.linalg.cholesky(among + 0.01 * np.eye(len(columns)))) @ scores
    scores = np.r_[scores, np.ones((1, scores.shape[1]))].astype(np.float32)
    first, second = (places[:-1] for places in np.triu_indices(len(scores)))
    products = scores[first, : table.real] * scores[second, : table.real]
    whose = sparse.csr_array(
        (np.ones(table.real, np.float32), (table.owners, np.arange(table.real))), (table.people, table.real)
    )
    usual, released = products.mean(axis=1), np.empty((len(first), table.rounds))
    for number in range(table.rounds):
        own = scores[:, table.real :].compress(table.made_in == number, axis=1).astype(np.float64)
        released[:, number] = ((own @ own.T)[first, second] - own.shape[1] * usual) * table.scale[number]
    names = [table.columns[c].name for c in columns]
    group = np.where(second == len(names), first, second)
    shares = whose @ (products - usual[:, None]).T
    yield Statistics("moments", shares, released, group, [(name,) for name in names], table.steepest, counts=False)
