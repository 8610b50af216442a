"""Real people and release rows with every candidate column binned at several resolutions."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from auditbox.data.model import MISSING, Floats, Rows
from auditbox.experiment.search.columns import Candidate
from auditbox.experiment.setup import Experiment
from auditbox.kernels import cells
from auditbox.kernels.tally import row_keys

EXACT = 65_521
"""The finest resolution. A column with more values than this folds them onto each other."""
RESOLUTIONS = (4, 16, 128, 1024, EXACT)
_BY_RANK = RESOLUTIONS[:3]
"""Two samples' ranks agree no more finely than this."""
MOST_CELLS = 60_000_000
"""Rows times lenses. A larger table is searched on a sample of its rows, and the block is then attacked on all."""
_ROWS_A_GROUP = 10
"""Starting on a group takes as long as counting so many rows."""


class Lens(NamedTuple):
    """One candidate column at one resolution."""

    column: int
    resolution: int


Lenses = tuple[int, ...]
"""A set of columns, as places in `Grid.lenses`, ascending."""


@dataclass(frozen=True, eq=False)
class Grid:
    lenses: list[Lens]
    bins: cells.Bins
    """Shape (lenses, rows): one row of each real person, and then the release's."""
    sizes: cells.Wide
    kinds: cells.Wide
    member_share: float
    per_person: float
    """Release rows for each real person."""

    def split(self, base: Lenses, further: Sequence[int] | Rows) -> cells.Sums:
        """The sums of `base` with each of `further` in turn."""
        groups = row_keys(self.bins, base)
        return cells.split_cells(groups, self.kinds, self.bins, self.sizes, np.array(further, np.intp))

    def of_column(self, column: int) -> range:
        return range(bisect_left(self.lenses, (column, 0)), bisect_left(self.lenses, (column + 1, 0)))

    def at(self, column: int, resolution: int) -> int:
        """The column's next finer lens where it has none at that resolution, or else its finest."""
        own = self.of_column(column)
        return next((place for place in own if self.lenses[place].resolution >= resolution), own[-1])

    def effort(self, lens: int) -> int:
        """What it costs to split its groups further, in rows. A row that is alone in its bin costs nothing."""
        counts = np.bincount(self.bins[lens])
        return int((counts[counts > 1] + _ROWS_A_GROUP).sum())

    def agreement(self, lens: int) -> float:
        """The chance that two rows fall in one bin."""
        shares: Floats = np.bincount(self.bins[lens]) / self.bins.shape[1]
        return float(shares @ shares)


def lay_out(experiment: Experiment, candidates: Sequence[Candidate], most_rows: int) -> Grid:
    lenses = [Lens(c, resolution) for c, each in enumerate(candidates) for resolution in _resolutions(each)]
    real, released = _sample(experiment, min(most_rows, MOST_CELLS // len(lenses), cells.MOST_ROWS))
    bins = np.empty((len(lenses), len(real) + len(released)), np.uint16)
    for place, (c, resolution) in enumerate(lenses):
        if not place or lenses[place - 1].column != c:
            own, size = candidates[c].codes, candidates[c].column.size
            codes = np.concatenate([np.concatenate(own[1:])[experiment.file_rows[real]], own[0][released]])
            counts = np.bincount(codes[: len(real)], minlength=size)
            counts[MISSING] = 0
            ranks = (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)
        of_code = np.arange(size) % EXACT if resolution == EXACT else np.minimum(ranks * resolution + 1, resolution)
        of_code[MISSING] = 0
        of_code.astype(np.uint16).take(codes, out=bins[place], mode="clip")
    member = experiment.member_rows[real]
    kinds = np.r_[np.where(member, cells.MEMBER, cells.HOLDOUT), np.full(len(released), cells.RELEASED)]
    sizes = bins.max(axis=1).astype(np.int64) + 1
    return Grid(lenses, bins, sizes, kinds, float(member.mean()), len(released) / len(real))


def _resolutions(candidate: Candidate) -> Sequence[int]:
    if candidate.by_rank:
        return _BY_RANK
    ordered, size = candidate.column.values is not None, candidate.column.size
    return [each for each in RESOLUTIONS if each == EXACT or (ordered and size > 2 * each)]


def _sample(experiment: Experiment, most: int) -> tuple[Rows, Rows]:
    """One row of each person, so that rows are independent; and release rows chosen by content, not by their order."""
    real, release = np.flatnonzero(np.diff(experiment.view.owners, prepend=-1)), experiment.table.release
    if len(real) + release.rows <= most:
        return real, np.arange(release.rows)
    real = real[: max(most // 2, most - release.rows)]
    keys = row_keys(release.codes, range(len(release.codes)))
    return real, np.argsort(keys)[: most - len(real)]
