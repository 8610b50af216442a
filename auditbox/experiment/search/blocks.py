"""Which blocks of columns leak.

All pairs are scored, and the best are grown a column at a time. A block counts as found only if its evidence pays for
the choice among every block of its size that could have been tried. That holds however the search went, so it can use
all the people, where searching on one half and measuring on the other would have half of them for each.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from auditbox.data.model import Flags, Floats, Rows
from auditbox.experiment.counting import LEAK_P
from auditbox.experiment.search import worth
from auditbox.experiment.search.columns import Candidate
from auditbox.experiment.search.grid import EXACT, Grid, Lenses, lay_out
from auditbox.experiment.setup import Experiment
from auditbox.kernels.cells import Sums
from auditbox.threads import in_threads

PAIRED_RESOLUTIONS = (16, 128, EXACT)
PAIRED_ROWS = 1_000_000_000
"""Pairs times rows. Past it the rows are sampled, down to `LEAST_ROWS`."""
LEAST_ROWS = 10_000
BEAM = 4
MOST_COLUMNS = 32
NAMED_COLUMNS = 12
"""A block takes in columns that leak with it, but add nothing to the attack, up to this many."""
_BASES = 8
"""Lenses whose pairs are valued together. The sums of all pairs of a thousand columns would take a gigabyte."""
_POWER_STEPS = 40
_LEAST_RISE = 0.5
"""Less than this in z is not worth another step."""

Worth = Callable[[Sums], Floats]
Nats = Callable[[float], float]
Scored = tuple[float, Lenses]


def find_blocks(experiment: Experiment, candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The block that best tells members from the holdout; and, if it is another, one that gives a few members away."""
    grid = lay_out(experiment, candidates, max(LEAST_ROWS, PAIRED_ROWS // len(candidates) ** 2))
    if not 0 < grid.member_share < 1:
        return []
    contrast = partial(worth.contrast, member_share=grid.member_share)
    lone_hits = partial(worth.lone_hits, member_share=grid.member_share, per_person=grid.per_person)
    pairs, paired = _pairs(grid, len(candidates), (contrast, lone_hits, worth.too_close))
    own = [c for c, each in enumerate(candidates) if not each.made]

    def search(way: tuple[Worth, Nats]) -> Lenses:
        value, nats = way
        values = paired[value]
        leading = np.flatnonzero(values >= np.partition(values, -min(BEAM, len(values)))[-BEAM:][0])
        best = leading[np.argsort(-values[leading], kind="stable")[:BEAM]]
        seeds = [(float(values[place]), tuple(np.unique(pairs[place]).tolist())) for place in best]
        if value is contrast:
            seeds += [_clique(grid, pairs, links, value) for links in (values, paired[worth.too_close])]
        grown = (_tuned(grid, each, value) for each in _grown(grid, seeds, value))
        paid = [(z, block) for z, block in grown if nats(z) > _price(grid, len(block))]
        return _completed(grid, max(paid), value, own) if paid else ()

    ways: list[tuple[Worth, Nats]] = [
        (contrast, partial(worth.contrast_nats, member_share=grid.member_share)),
        (lone_hits, lambda z: z * z / 2),
    ]
    broad, narrow = ({grid.lenses[lens].column for lens in block} for block in in_threads(search, ways))
    found = [broad] if 2 * len(narrow - broad) < len(narrow) else [broad, narrow]
    return [[candidates[c] for c in sorted(block)] for block in found if block]


def _price(grid: Grid, size: int) -> float:
    """In nats: the false-alarm budget, shared between the two ways, among the sizes, and among the blocks of a size."""
    return math.log(2 * size * (size + 1) * math.comb(len(grid.lenses), size) / LEAK_P)


def _pairs(grid: Grid, columns: int, ways: Sequence[Worth]) -> tuple[Rows, dict[Worth, Floats]]:
    """Each lens alone, which stands twice, and each pair of columns at each of a few resolutions; and their worth."""
    wanted, effort = dict[int, Flags](), cache(grid.effort)
    for resolution in PAIRED_RESOLUTIONS:
        # The cheaper of two is their base.
        lenses = np.array(sorted((grid.at(c, resolution) for c in range(columns)), key=effort))
        for c, lens in enumerate(lenses[:-1].tolist()):
            wanted.setdefault(lens, np.zeros(len(grid.lenses), np.bool_))[lenses[c + 1 :]] = True
    further: dict[Lenses, Rows] = {(): np.arange(len(grid.lenses))}
    further |= {(lens,): np.flatnonzero(later) for lens, later in wanted.items()}

    def valued(bases: Sequence[Lenses]) -> Floats:
        sums = np.concatenate([grid.split(base, further[base]) for base in bases])
        return np.array([value(sums) for value in ways])

    bases = list(further)
    batches = [bases[at : at + _BASES] for at in range(0, len(bases), _BASES)]
    values = np.hstack(in_threads(valued, batches, grid.bins.shape[1] * sum(map(len, further.values()))))
    firsts = np.concatenate([np.full_like(own, base[0]) if base else own for base, own in further.items()])
    return np.stack([firsts, np.concatenate(list(further.values()))], axis=1), dict(zip(ways, values, strict=True))


def _clique(grid: Grid, pairs: Rows, values: Floats, value: Worth) -> Scored:
    """The best first few of the columns, in the order of the pairs' leading eigenvector.

    Many columns that each leak a little stand out together when no pair of them does.
    """
    links = np.zeros((grid.lenses[-1].column + 1,) * 2)
    ends = np.array([lens.column for lens in grid.lenses], np.int32).take(pairs.T)
    np.maximum.at(links.ravel(), ends[0] * len(links) + ends[1], values - np.median(values))
    np.fill_diagonal(links, 0)
    weights = _leading_vector((links + links.T) ** 2).round(9)
    ordered = [grid.at(int(c), PAIRED_RESOLUTIONS[0]) for c in np.argsort(-weights, kind="stable")[:MOST_COLUMNS]]
    sizes = sorted({min(size, len(ordered)) for size in (3, 4, 6, 9, 14, 22, MOST_COLUMNS)})
    return max(_scored(grid, tuple(sorted(ordered[:size])), value) for size in sizes)


def _leading_vector(matrix: Floats) -> Floats:
    """By power iteration, since a full decomposition grows with the cube of the columns. No entry is negative."""
    vector = np.ones(len(matrix))
    for _ in range(_POWER_STEPS):
        product = matrix @ vector
        vector = product / max(product.max(), 1e-30) + vector / 2  # keeping some damps a swing between two columns
    return vector


def _scored(grid: Grid, block: Lenses, value: Worth) -> Scored:
    return float(value(grid.split(block[:-1], block[-1:]))[0]), block


def _with_one_more(grid: Grid, block: Lenses, value: Worth, further: Sequence[int] | None = None) -> list[Scored]:
    taken = {grid.lenses[lens].column for lens in block}
    further = further or [place for place, lens in enumerate(grid.lenses) if lens.column not in taken]
    values = value(grid.split(block, further)).tolist()
    return [(z, tuple(sorted((*block, lens)))) for z, lens in zip(values, further, strict=True)]


def _grown(grid: Grid, seeds: list[Scored], value: Worth) -> set[Scored]:
    """A beam search. Gives the strongest block, and the one that is strongest for its size."""
    beam, seen = sorted(set(seeds), reverse=True), {block: z for z, block in seeds}
    while beam:
        larger = {
            block: z
            for before, base in beam
            if len(base) < MOST_COLUMNS
            for z, block in _with_one_more(grid, base, value)
            if z > before + _LEAST_RISE and block not in seen
        }
        beam = sorted(((z, block) for block, z in larger.items()), reverse=True)[:BEAM]
        if beam and beam[0][0] ** 2 / 2 > 4 * _price(grid, len(beam[0][1])):
            beam = beam[:1]  # far beyond chance: the other paths lead to the same columns
        seen |= {block: z for z, block in beam}
    every = [(z, block) for block, z in seen.items()]
    return {max(every), max(every, key=lambda each: max(each[0], 0) ** 2 / 2 - _price(grid, len(each[1])))}


def _tuned(grid: Grid, start: Scored, value: Worth) -> Scored:
    """Each column in turn is dropped, or seen at another resolution, where that is better."""
    best = start
    for lens in start[1] if start[0] ** 2 > _price(grid, len(start[1])) else ():
        rest = tuple(other for other in best[1] if other != lens)
        changed = _with_one_more(grid, rest, value, grid.of_column(grid.lenses[lens].column))
        best = max([best, *changed, *([_scored(grid, rest, value)] if rest else [])])
    return best


def _completed(grid: Grid, start: Scored, value: Worth, own: list[int]) -> Lenses:
    """With the files' `own` columns that are repeated along with the block: adding one loses next to no hits.

    A column that owed nothing to the person would lose as many as two rows differ in it.
    """
    z, block = start
    columns = [c for c in own if c not in {grid.lenses[lens].column for lens in block}]
    further = [grid.at(c, PAIRED_RESOLUTIONS[0]) for c in columns]
    differ = np.array([1 - grid.agreement(lens) for lens in further])
    along = np.flatnonzero(value(grid.split(block, further)) >= z * (1 - differ / 10))
    if len(along) == len(further):
        return ()  # the whole row, which is attacked anyway
    varied = along[np.argsort(-differ[along], kind="stable")]
    return (*block, *(further[place] for place in varied[: max(0, NAMED_COLUMNS - len(block))]))
