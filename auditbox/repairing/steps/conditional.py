"""One variable, drawn from those before it: by regressions for their main effects, and by trees for the rest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr

from auditbox.data.model import Codes, Flags, Floats, Rows
from auditbox.kernels import trees
from auditbox.repairing.steps.coarsen import Coarse
from auditbox.repairing.steps.selection import centred, selected
from auditbox.repairing.steps.variables import Features, Variable, spaced

_MOST_ROWS = 20_000
"""Models are fitted on no more. What that costs in precision, the balancing of the rows makes up."""
_LEAST_CASES = 5
_PRIOR = 0.1
"""The precision of a weak prior on each logistic coefficient, which keeps it finite where a class is all but fixed."""
_NEWTON_STEPS = 20
_SCORES = np.linspace(-3, 3, 13)
"""The normal scores at which a distribution is kept."""
_TREE_FEATURES = 12
_TREE_OUTCOMES = 6
_TREE_STEPS = 8
"""In a standard deviation of a feature. A tree can cut between any two of them."""
_BEST_CUT = 12
"""What the best of a few hundred cuts gains by chance, as a chi-square, beyond two for each outcome."""


@dataclass(frozen=True)
class Detail:
    """How much of the release a model takes in."""

    least_z: float
    """An effect is kept if it is so many standard errors from nothing."""
    leaf: int | None
    """The fewest rows in a leaf of a tree. None for main effects alone."""


class Tree:
    """Groups of rows in which the regressions are wrong in the same way."""

    def __init__(self, x: Features, errors: Floats, leaf: int | None) -> None:
        self._scale = _TREE_STEPS / np.maximum(x.std(axis=1, keepdims=True), 1e-6)
        self._lowest = np.rint(x.mean(axis=1, keepdims=True) * self._scale) - trees.STEPS // 2
        self._nodes = None
        if leaf and len(x) and x.shape[1] >= 2 * leaf:
            y = np.ascontiguousarray((errors / np.maximum(errors.std(axis=1, keepdims=True), 1e-3)).T, np.float32)
            self._nodes = trees.grown(self._stepped(x), y, leaf, float(_BEST_CUT + 2 * len(errors)))
        self.size = 1 if self._nodes is None else len(self._nodes)
        self.cuts = self.size // 2

    def leaves(self, x: Features) -> Codes:
        return np.zeros(x.shape[1], np.int32) if self._nodes is None else trees.leaves_of(self._nodes, self._stepped(x))

    def _stepped(self, x: Features) -> trees.Steps:
        steps = np.clip(np.rint(x * self._scale) - self._lowest, 0, trees.STEPS - 1)
        return np.ascontiguousarray(steps.astype(np.uint8).T)


class Classes:
    """The commonest class or not; if not, the next or not; and so on. Each question is a logistic regression."""

    def __init__(self, classes: Rows, totals: Rows, x: Features, detail: Detail) -> None:
        """Classes are numbered from the commonest, and `totals` counts them among all rows."""
        self._intercepts = logit(totals / np.cumsum(totals[::-1])[::-1])[:-1]
        self._weights = np.zeros((len(totals) - 1, len(x)), np.float32)
        order = np.argsort(classes, kind="stable")
        left, starts = (
            np.vstack([np.ones(len(classes), np.float32), x.take(order, axis=1)]),
            np.cumsum(np.bincount(classes, minlength=len(totals))),
        )
        gram = np.zeros((len(left), len(left)))
        for k in reversed(range(len(totals))):
            start = starts[k - 1] if k else 0
            own = left[:, start : starts[k]]
            gram += own @ own.T
            if min(own.shape[1], len(classes) - starts[k]) >= _LEAST_CASES:
                self._fit(k, left[:, start:], own.shape[1], gram, detail.least_z)
        self._ratios = np.ones((len(totals), 1))
        chances, held = self._chances(x), classes == np.arange(len(totals))[:, None]
        self._tree = Tree(self._for_tree(x), (held - chances)[: min(_TREE_OUTCOMES, len(totals) - 1)], detail.leaf)
        if self._tree.cuts:
            leaves = self._tree.leaves(self._for_tree(x))
            seen, expected = (
                np.array([np.bincount(leaves, own, self._tree.size) for own in each]) for each in (held, chances)
            )
            self._ratios = (seen + 1) / (expected + 1)
        self.parameters = len(self._weights) + np.count_nonzero(self._weights) + self._tree.cuts * len(self._weights)

    def draw(self, x: Features, random: np.random.Generator) -> Rows:
        below = np.cumsum(self._chances(x) * self._ratios[:, self._tree.leaves(self._for_tree(x))], axis=0)
        return np.asarray((below[:-1] < random.random(x.shape[1]) * below[-1]).sum(axis=0))

    def _fit(self, k: int, x: Features, cases: int, gram: Floats, least_z: float) -> None:
        """The first row of `x` is all ones, and its first columns are the cases."""
        rows, y = x.shape[1], np.arange(x.shape[1]) < cases
        sums = x[1:, :cases].sum(axis=1, dtype=np.float64) - gram[0, 1:] * cases / rows
        chosen = selected(centred(gram), sums, cases * (1 - cases / rows), rows, least_z)
        if not len(chosen):
            return
        places, weights = np.r_[0, chosen + 1], np.r_[logit(cases / rows), np.zeros(len(chosen))]
        for check in (True, False):
            weights, errors = _logistic(x[places], y, weights)
            # One rare label beside another can look sure by least squares, and be one person.
            sure = (np.abs(weights) >= least_z * errors * 0.8) | (places == 0)
            if not check or sure.all():
                break
            places, weights = places[sure], weights[sure]
        self._intercepts[k], self._weights[k, places[1:] - 1] = weights[0], weights[1:]

    def _chances(self, x: Features) -> Floats:
        stops = np.vstack([expit(self._weights @ x + self._intercepts[:, None]), np.ones(x.shape[1])])
        left = np.ones(x.shape[1])
        for own in stops:
            own[:], left = own * left, left * (1 - own)
        return stops

    def _for_tree(self, x: Features) -> Features:
        strongest = np.argsort(-np.abs(self._weights[:_TREE_OUTCOMES]).sum(axis=0), kind="stable")[:_TREE_FEATURES]
        return np.vstack([self._weights[:2] @ x, x[strongest]])


def _logistic(x: Features, y: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """Weights and their standard errors, by Newton's method with its steps held to a safe length."""
    prior = np.r_[1e-6, np.full(len(x) - 1, _PRIOR)]
    for _ in range(_NEWTON_STEPS):
        chances = expit(weights.astype(np.float32) @ x)
        inverse = np.linalg.inv((x * (chances * (1 - chances) + 1e-6)) @ x.T + np.diag(prior))
        step, errors = inverse @ (x @ (y - chances) - prior * weights), np.sqrt(np.abs(np.diag(inverse)))
        weights = weights + step / max(1, np.abs(step).max() / 2)
        if (np.abs(step) < 0.2 * errors).all():
            break
    return weights, errors


class Ranks:
    """A regression of a number's normal score, with an error drawn from the row's leaf."""

    def __init__(self, scores: Floats, x: Features, detail: Detail) -> None:
        mean, scores = x.mean(axis=1, keepdims=True), scores - scores.mean()
        gram, sums = ((x - mean) @ (x - mean).T).astype(np.float64), (x - mean) @ scores
        chosen = selected(gram, sums, float(scores @ scores), len(scores), detail.least_z)
        self._weights = np.zeros(len(x), np.float32)
        self._weights[chosen] = np.linalg.solve(gram[np.ix_(chosen, chosen)], sums[chosen])
        errors = scores - self._weights @ (x - mean)
        self._tree = Tree(self._for_tree(x), np.array([errors, np.abs(errors)]), detail.leaf)
        self._errors, leaves = (
            np.tile(_SCORES * errors.std(), (self._tree.size, 1)),
            self._tree.leaves(self._for_tree(x)),
        )
        if detail.leaf:
            self._errors[np.bincount(leaves, minlength=self._tree.size) > 0] = _quantiles(errors, leaves)
        again = np.arange(_MOST_ROWS) % len(scores)
        latent = np.sort(self._latent((self._weights @ x)[again], leaves[again], np.random.default_rng(0)))
        self._spread = latent[spaced(_MOST_ROWS, 201)]
        self.parameters = len(chosen) + 3 * self._tree.cuts

    def draw(self, x: Features, random: np.random.Generator) -> Floats:
        """Each row's share of the release's rows that lie below it."""
        latent = self._latent(self._weights @ x, self._tree.leaves(self._for_tree(x)), random)
        return np.interp(latent, self._spread, np.linspace(0, 1, len(self._spread)))

    def _latent(self, fitted: Features, leaves: Codes, random: np.random.Generator) -> Floats:
        score = random.standard_normal(len(fitted)).clip(_SCORES[0], _SCORES[-1])
        place = (score - _SCORES[0]) / (_SCORES[1] - _SCORES[0])
        below = np.minimum(place.astype(np.intp), len(_SCORES) - 2)
        low, high = self._errors[leaves, below], self._errors[leaves, below + 1]
        return np.asarray(fitted + low + (high - low) * (place - below) + 1e-3 * (place - 6))

    def _for_tree(self, x: Features) -> Features:
        return np.vstack([self._weights @ x, x[np.argsort(-np.abs(self._weights), kind="stable")[:_TREE_FEATURES]]])


def _quantiles(values: Floats, groups: Codes) -> Floats:
    """At each of the `_SCORES`, in each group that has any values."""
    order, sizes = np.argsort(values), np.bincount(groups)
    ordered, sizes = values[order[np.argsort(groups[order].astype(np.uint16), kind="stable")]], sizes[sizes > 0]
    places = (np.cumsum(sizes) - sizes)[:, None] + np.outer(sizes - 1, ndtr(_SCORES))
    return np.asarray(np.interp(places, np.arange(len(ordered)), ordered))


class Conditional:
    """First the class: missing, a label, a value that many hold, or the rest of a scale. Then the place within it."""

    def __init__(
        self, target: Variable, coarse: Coarse, rows: Rows, features: Callable[[Rows], Features], detail: Detail
    ) -> None:
        """It learns from the release's `rows`."""
        values, self._coarse = coarse.values[rows], coarse
        own = target.kinds(values)
        kinds, classes, totals = np.unique(own, return_inverse=True, return_counts=True)
        rank = np.argsort(np.argsort(-totals, kind="stable"))
        classes, self._totals = rank[classes], np.sort(totals)[::-1]
        self._donors, self._starts = rows[np.lexsort((values, classes))], np.cumsum(self._totals) - self._totals
        self._within, self._step_rows = coarse.places(self._donors)
        some = spaced(len(rows), _MOST_ROWS)
        self._classes = Classes(classes[some], self._totals, features(rows[some]), detail) if len(kinds) > 1 else None
        self._scale, self._ranks = rank[-1], None
        on_scale = np.flatnonzero(own == Variable.ON_THE_SCALE)
        if len(on_scale) and np.ptp(values[on_scale]):
            on_scale = on_scale[spaced(len(on_scale), _MOST_ROWS)]
            scores = Variable(values[on_scale], numeric=True)
            self._ranks = Ranks(scores.scores(scores.values), features(rows[on_scale]), detail)
        self.parameters = sum(each.parameters for each in (self._classes, self._ranks) if each)

    def draw(self, x: Features, random: np.random.Generator, towards: float = 0) -> Floats:
        """`towards`, from -1 to 1, moves a number so far to the lower or the upper end of its scale."""
        classes = self._classes.draw(x, random) if self._classes else np.zeros(x.shape[1], np.intp)
        shares, scaled = random.random(len(classes)), classes == self._scale
        if self._ranks and scaled.any():
            own = x if scaled.all() else x.compress(scaled, axis=1)
            shares[scaled] = self._ranks.draw(own, random) * (1 - abs(towards)) + max(towards, 0)
        beyond, whole = np.modf(np.minimum(shares, 1 - 1e-9) * self._totals[classes])
        places = self._starts[classes] + whole.astype(np.intp)
        within = (self._within[places] + beyond) / self._step_rows[places]
        return self._coarse.draw(self._donors[places], within, random)
