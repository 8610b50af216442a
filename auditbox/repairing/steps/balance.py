"""Choosing, from more people than are needed, those who together have the release's effects.

A regression that is drawn from keeps its effects only roughly: rows are rounded and checked, and drawing adds noise. So
people are swapped in and out until the chosen ones have the release's means and cross-products, and solve the equations
of each declared analysis at the release's own coefficients.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from auditbox.data.model import Flags, Floats, Rows
from auditbox.evidence.repair import Recipe
from auditbox.repairing.steps.redraw import Redraw
from auditbox.repairing.steps.selection import selected, sparse_correlations
from auditbox.repairing.steps.variables import Features

MOST_MOMENTS = 400
"""The cost grows with their square. Past so many, the weakest are left to the regressions."""

_LEAST_TOGETHER = 5
"""Two labels that chance would bring together in fewer rows have a cross-product that is a few people's own."""
_AS_A_MEAN = 1.2
"""A mean is worth as much as an effect with a correlation of 0.2."""
_ROWS_FOR_EACH = 15
"""Where not every moment is matched, there is room for one effect for so many rows."""
_RIDGE = 0.05
"""Moments that all but repeat each other are not told apart more finely than this share of their variance."""
_REACH = 2
"""Choosing a third of the people cannot move a mean by half a standard deviation without distorting all else."""
_ANALYSIS_WEIGHT = 5
"""A standard error of a declared coefficient counts as so many of a moment."""
_CHUNK_CELLS = 12_000_000
_BLOCK = 128
_PASSES = 10


class Moments:
    """The means and cross-products of one table's features, and what each should be."""

    def __init__(self, redraw: Redraw, recipe: Recipe, most: int, random: np.random.Generator) -> None:
        self._variables = variables = redraw.structure.variables
        # A recipe with trees keeps more than main effects, and so curvature too.
        self._counts = [
            len(own) if recipe.leaf else each.main_features
            for each, own in zip(variables, redraw.structure.places, strict=True)
        ]
        x = self._features(
            [redraw.coarse[c].values if c in redraw.coarse else each.values for c, each in enumerate(variables)]
        )
        owner, rows = np.repeat(np.arange(len(variables)), self._counts), x.shape[1]
        self._means, self._scales = x.mean(axis=1, keepdims=True), np.maximum(x.std(axis=1, keepdims=True), 1e-3)
        shares = np.where(((x == 0) | (x == 1)).all(axis=1), self._means[:, 0], 1)
        x = (x - self._means) / self._scales
        correlations = (x @ x.T).astype(np.float64) / rows
        effects = _clear_effects(correlations, owner, rows, recipe.least_z)
        # A first feature that is always 1 makes the means products too.
        wanted = np.pad(sparse_correlations(correlations, effects), (1, 0))
        drawn = np.array([not variables[c].given for c in owner], np.bool_)
        usable = (
            (drawn[:, None] | drawn) & (owner[:, None] != owner) & (np.outer(shares, shares) * rows >= _LEAST_TOGETHER)
        )
        # The strongest effects come first, then the means and variances, then the weak effects and the absent ones.
        worth = np.pad(np.triu(usable * (np.abs(correlations) + effects + 1e-9)), (1, 0))
        if recipe.every_moment:
            np.fill_diagonal(worth[1:, 1:], _AS_A_MEAN * (drawn & (shares == 1)))
        else:
            needed = max(1, rows * recipe.percent // 100)
            wanted[0, 1:] = x[:, random.integers(rows, size=needed)].mean(axis=1)
            if np.count_nonzero(worth > 1) > rows // _ROWS_FOR_EACH:
                # The absent effects follow from all the others, and so would give away those that are not matched.
                worth[worth <= max(1, np.sort(worth, axis=None)[-1 - needed // _ROWS_FOR_EACH])] = 0
        worth[0, 1:] = _AS_A_MEAN * drawn
        best = np.argsort(-worth, axis=None, kind="stable")[: min(most, np.count_nonzero(worth))]
        self._pairs, self._wanted = np.unravel_index(best, worth.shape), wanted.ravel()[best].astype(np.float32)

    def errors(self, values: Floats) -> Features:
        """How far each row's products are from what their means should be."""
        x = np.vstack([np.ones(values.shape[1], np.float32), (self._features(values) - self._means) / self._scales])
        errors = np.empty((len(self._wanted), values.shape[1]), np.float32)
        for own, first, second, wanted in zip(errors, *self._pairs, self._wanted, strict=True):
            np.subtract(x[first] * x[second], wanted, out=own)
        return errors

    def _features(self, values: Floats | Sequence[Floats]) -> Features:
        wanted = zip(self._variables, values, self._counts, strict=True)
        return np.vstack([each.features(own)[:count] for each, own, count in wanted])


def _clear_effects(correlations: Floats, owner: Rows, rows: int, least_z: float) -> Flags:
    """The pairs of features of which a regression of one keeps the other, and those of one variable."""
    linked: Flags = owner[:, None] == owner
    for c, own in enumerate(correlations):
        others = np.flatnonzero(owner != owner[c])
        chosen = others[selected(correlations[np.ix_(others, others)], own[others], own[c], rows, least_z)]
        linked[c, chosen] = linked[chosen, c] = True
    np.fill_diagonal(linked, False)
    return linked


@dataclass(frozen=True, eq=False)
class Pool:
    """The drawn rows of one table."""

    moments: Moments
    values: Floats
    people: Rows
    """Whose each row is, in rising order."""
    rows_each: float
    """In the release. It is matched too, or people with few rows would be chosen for having few errors."""


def rebalanced(pools: Sequence[Pool], slots: Rows, chosen: Flags, pulls: Floats, random: np.random.Generator) -> Flags:
    """One person from each slot, starting with those who are `chosen`. A person in slot -1 is never taken.

    `pulls` has a row for each declared coefficient: by how many standard errors each person moves it.
    """
    chosen, whitening, left = chosen.copy(), None, None
    for start, end in _chunks(slots, sum(len(pool.people) for pool in pools)):
        errors = np.vstack([part for pool in pools for part in _by_person(pool, start, end)])
        whitening = _whitening(errors.compress(slots[start:end] >= 0, axis=1)) if whitening is None else whitening
        own = pulls[:, start:end] * _ANALYSIS_WEIGHT * np.sqrt(chosen.sum())
        points = errors.T @ whitening
        points = np.hstack([points, own.T], dtype=np.float32) if len(own) else points
        left = points[chosen[start:end]].sum(axis=0) + (0 if left is None else left)
        _swap(points, slots[start:end], chosen[start:end], left, random)
    return chosen


def _chunks(slots: Rows, rows: int) -> Iterator[tuple[int, int]]:
    """Runs of whole slots, each balanced in turn, so that memory is bounded and time is linear."""
    count = min(-(-rows * MOST_MOMENTS // _CHUNK_CELLS), slots.max() + 1)
    firsts = np.arange(1, count) * (slots.max() + 1) // count
    return pairwise([0, *np.searchsorted(np.maximum.accumulate(slots), firsts).tolist(), len(slots)])


def _by_person(pool: Pool, start: int, end: int) -> tuple[Features, Features]:
    """The errors of each person's moments, and of their number of rows."""
    rows = slice(*np.searchsorted(pool.people, [start, end]))
    errors = pool.moments.errors(pool.values[:, rows])
    counts = np.bincount(pool.people[rows] - start, minlength=end - start)
    if (counts != 1).any():
        each_row, errors = errors, np.zeros((len(errors), len(counts)), np.float32)
        errors[:, counts > 0] = np.add.reduceat(each_row, (np.cumsum(counts) - counts)[counts > 0], axis=1)
    return errors, (counts - pool.rows_each).astype(np.float32)


def _whitening(errors: Features) -> Features:
    """Makes the moments uncorrelated, with a variance of 1. Those that are out of reach are left out."""
    covariance = (errors @ errors.T).astype(np.float64) / errors.shape[1] - np.outer(
        errors.mean(axis=1), errors.mean(axis=1)
    )
    spreads = np.sqrt(np.diag(covariance).clip(0))
    scales = np.divide(
        1, spreads, out=np.zeros(len(spreads)), where=spreads > _REACH * np.abs(errors.mean(axis=1)) + 1e-3
    )
    lower = np.linalg.cholesky(covariance * np.outer(scales, scales) + _RIDGE * np.eye(len(scales)))
    return np.asarray(scales[:, None] * np.linalg.inv(lower).T, np.float32)


def _swap(points: Features, slots: Rows, chosen: Flags, left: Features, random: np.random.Generator) -> None:
    """Makes each swap that brings `left`, the sum of the chosen points, nearer to zero. Changes it and `chosen`."""
    for _ in range(_PASSES):
        waiting = random.permutation(np.flatnonzero(~chosen & (slots >= 0)))
        waiting = random.permutation(waiting[np.unique(slots[waiting], return_index=True)[1]])
        seated = np.flatnonzero(chosen)
        seated, swaps = seated[np.searchsorted(slots[seated], slots[waiting])], 0
        for start in range(0, len(waiting), _BLOCK):
            new, old = waiting[start : start + _BLOCK], seated[start : start + _BLOCK]
            moves = points[new] - points[old]
            sizes = np.einsum("ij,ij->i", moves, moves) + 1e-6
            while (gains := (2 * (moves @ left) + sizes) / np.sqrt(sizes))[best := gains.argmin()] < 0:
                left += moves[best]
                chosen[new[best]], chosen[old[best]], moves[best], swaps = True, False, 0, swaps + 1
        if not swaps:
            return
