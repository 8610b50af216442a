"""Copies: unique people whose row, nearly their row, or whose own value turns up in the release.

Each kind also says how often that would happen by chance, judging by the real rows alone. That gives the power that a
small holdout lacks, and it is the only control when the holdout is absent or in doubt.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from auditbox.data.model import MISSING, Codes, Flags, Rows
from auditbox.experiment.space import frequencies, real_neighbours, release_neighbours
from auditbox.experiment.view import View, shared, whole_keys
from auditbox.findings.membership.likelihood import agreements
from auditbox.kernels.tally import Keys, row_keys

SPARSE_SHARE = 0.02
"""Rows are sparse when at most this share has a twin."""
NEAR_FACTORS = (4, 32)

_BLURRED_SLACK = 2.0
_SLACK = {True: 1.5, False: 3.0}
"""A sound generator may favour the modes, and so meet real rows more often than a real sample would: by how much
that is allowed for, where rows are sparse and where they are not."""


@dataclass(frozen=True)
class Chance:
    """Events among the real rows that are as likely as hits by chance, up to a known factor."""

    name: str
    events: float
    odds: float
    """The hits to expect for each event."""
    most_odds: float
    """The same with allowance for the generator: what a test must beat."""


@dataclass(frozen=True, eq=False)
class Echo:
    """One way in which the release may repeat people."""

    test: str
    examined: Rows
    hits: Rows
    """Real rows, like `examined`."""
    chances: tuple[Chance, ...]
    """Hits are beyond chance only if they are beyond all of these. With none, only a holdout can tell."""
    sparse: bool
    columns: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class _Sighting:
    """For each real row, in some of the columns."""

    unique: Flags
    paired: Flags
    hit: Flags

    @property
    def sparse(self) -> bool:
        return bool(self.unique.mean() >= 1 - SPARSE_SHARE)


def _sight(view: View, real: Keys, release: Keys) -> _Sighting:
    people, released = view.tally(real, release)
    return _Sighting(people == 1, people == 2, (people == 1) & (released > 0))


@shared
def _whole(view: View) -> _Sighting:
    return _sight(view, *whole_keys(view))


@shared
def _without_each(view: View) -> list[_Sighting]:
    real, release = whole_keys(view)
    return [
        _sight(view, real - row_keys(view.real, (c,)), release - row_keys(view.release, (c,)))
        for c in (view.every_column if len(view.columns) > 1 else ())
    ]


def _twins(view: View, unique: int, pairs: float, rows: int, *, sparse: bool) -> Chance:
    """Good (1953): a value seen once recurs with a mean probability of 2 * pairs / (unique * rows) in each new row."""
    # Where real rows seldom repeat, a release that repeats its rows many times has not drawn them afresh.
    draws = min(view.released, 2 * view.release.shape[1]) if _whole(view).sparse else view.released
    reach = 2 * draws / rows

    def odds(factor: float) -> float:
        mean = factor * pairs / max(unique, 1)
        return factor * (-math.expm1(-mean) / mean if mean else 1.0)

    return Chance("twins among real people", pairs, odds(reach), odds(reach * _SLACK[sparse]))


def _echo(view: View, test: str, seen: _Sighting, *, sparse: bool) -> Echo:
    unique, pairs, removed = int(seen.unique.sum()), seen.paired.sum() / 2, removed_twins(view)
    if removed and test == "exact":
        pairs, sparse = removed, False
    twins = _twins(view, unique, pairs, len(view.owners), sparse=sparse)
    chances = (twins,) if not removed or test == "exact" else ()
    return Echo(test, np.flatnonzero(seen.unique), np.flatnonzero(seen.hit), chances, sparse)


@shared
def removed_twins(view: View) -> float:
    """At most how many pairs of twins were removed from the real rows; 0 when there is no sign of that.

    The sign is that no row has a twin, although, whichever column is left out, enough have one that ten would have
    agreed in that column too. Such near-twins are commoner than true twins would have been, and so bound them.
    """
    if not _whole(view).unique.all() or len(view.columns) < 2:
        return 0.0
    few, least = view.targets[:2000], 1.0
    real, none = whole_keys(view)[0], np.empty(0, np.uint64)
    for c in view.every_column:
        twinned = view.tally(real - row_keys(view.real, (c,)), none, few).people > 1
        share, shares = twinned.sum() / (len(few) + 1), frequencies(view, c)
        if share * len(view.owners) * (shares @ shares) < 10:
            return 0.0
        least = min(least, share)
    return -math.log1p(-least) * len(view.owners) / 2


def exact(view: View) -> Iterator[Echo]:
    """Over all real rows, not only the targets."""
    yield _echo(view, "exact", _whole(view), sparse=_whole(view).sparse)


def all_but_one_column(view: View) -> Iterator[Echo]:
    """Any one column may differ; and, apart, any one without which rows are still sparse."""
    every = _without_each(view)
    sparse = [seen for seen in every if seen.sparse]
    for some in [every, sparse] if len(sparse) < len(every) else [every]:
        if some:
            unique, paired, hit = (np.zeros(len(view.owners), np.bool_) for _ in range(3))
            for seen in some:
                unique, paired, hit = unique | seen.unique, paired | seen.paired, hit | seen.hit
            yield _echo(view, "all_but_one_column", _Sighting(unique, paired, hit), sparse=len(some) == len(sparse))


def near(view: View) -> Iterator[Echo]:
    """Targets many times closer to the release than to anyone else."""
    # Ranks among the real rows would not do: they put released values nearer than real ones can be.
    for scale in ("range", "spread"):
        released, real = (search(view, scale).distances[:, 0] for search in (release_neighbours, real_neighbours))
        for factor in NEAR_FACTORS:
            yield _mirrored(view, "near", real > 0, factor * released < real, factor * real < released, _SLACK[True])


def blurred(view: View) -> Iterator[Echo]:
    """Targets with whom a release row agrees far more surprisingly than any other real row does."""
    released, real = agreements(view)
    for lead in (released.surprise[:, 0] - real.surprise[:, 0], released.capped[:, 0] - real.capped[:, 0]):
        for margin in np.quantile(np.abs(lead), (0.8, 0.95)):
            yield _mirrored(view, "blurred", np.isfinite(lead), lead > margin, lead < -margin, _BLURRED_SLACK)


def _mirrored(view: View, test: str, examined: Flags, hits: Flags, mirror: Flags, slack: float) -> Echo:
    """`mirror` is the same event with the release and the other real people changing places.

    At equal sizes the two are as likely, by symmetry. At a ratio of sizes r their odds lie between r and r squared.
    That does not hold where natural duplicates are common.
    """
    # A person's rows may be so alike that they count as one, while the release's need not be.
    ratio = view.release.shape[1] / view.people
    # A close pair of real people is counted from both ends, so it is one event with twice the odds.
    odds = 2 * max(ratio, ratio**2)
    sparse = _whole(view).sparse and bool(examined.mean() >= 1 - SPARSE_SHARE) and not removed_twins(view)
    chance = Chance("how near real people are to each other", mirror.sum() / 2, odds, odds * slack)
    return Echo(test, view.targets[examined], view.targets[hits], (chance,) if sparse else (), sparse)


def rare_values(view: View) -> Iterator[Echo]:
    """Values that one real person holds, against Good's estimate and against values like them that nobody holds."""
    for c, column in enumerate(view.columns):
        holders = _holders(view, c)
        alone = holders == 1
        alone[MISSING] = False
        released = np.bincount(view.release[c], minlength=column.size) > 0
        unheld = _unheld(column.values, holders, alone, released) if alone.sum() >= 5 else None
        if unheld:
            twins = _twins(view, int(alone.sum()), int((holders == 2).sum()), int(holders.sum()), sparse=True)
            rows = np.flatnonzero(alone[view.real[c]])
            yield Echo("rare_values", rows, rows[released[view.real[c, rows]]], (twins, unheld), False, (c,))


def _holders(view: View, column: int) -> Rows:
    """How many people hold each code."""
    codes: Codes = view.real[column]
    size = view.columns[column].size
    if view.people < len(codes):
        codes = (np.unique(view.owners.astype(np.int64) * size + codes) % size).astype(np.int32)
    return np.bincount(codes, minlength=size)


def _unheld(values: np.ndarray | None, holders: Rows, alone: Flags, released: Flags) -> Chance | None:
    """How often the release holds values that nobody does: for numbers, those one step from a lone value."""
    name = "values that nobody holds"
    if values is None:
        return Chance(name, int((released & (holders == 0))[1:].sum()), 1.0, _SLACK[True])
    held = values[1:][holders[1:] > 0]
    with np.errstate(over="ignore", invalid="ignore"):
        step = np.diff(held).min()
        beside = np.r_[values[alone] - step, values[alone] + step]

        def among(sorted_values: np.ndarray) -> Flags:
            first, last = (np.searchsorted(sorted_values, beside + side * step / 8) for side in (-1, 1))
            return np.asarray(first < last)

        free = ~among(held)
        hits = among(values[1:][released[1:]]) & free
    if free.sum() < alone.sum() / 10:
        return None  # a column with no gaps, such as a counter: any plausible value is somebody's
    odds = alone.sum() / free.sum()
    return Chance(name, int(hits.sum()), odds, odds * _SLACK[True])
