"""Many scores into one, cross-fitted: nobody is scored by a model that saw their label.

Two models are averaged. Ridge discriminant analysis gathers many weak scores. Logistic regression on a few, chosen
stepwise, is sharper where one score is strong or people are few.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from auditbox.data.model import Flags, Floats, Rows
from auditbox.stats.roc import FOLDS, best_threshold, folds

Matrix = NDArray[np.float32]

MOST_FEATURES = 256

_STRONGEST, _STEPS, _STEP_Z = 12, 24, 3.0
# Penalties, in people's worth of evidence.
_DISCRIMINANT_RIDGE, _LOGISTIC_RIDGE = 1000.0, 30.0


@dataclass(frozen=True, eq=False)
class Ensemble:
    scores: Floats
    """Each person's log-odds of being a member, roughly, at even prior odds."""
    called: Flags
    """Whether that is over the threshold that did best in the other folds."""
    separations: Floats
    """How far apart members and holdout lie on each feature alone, in standard errors."""


def cross_fit(features: Matrix, member: Flags) -> Ensemble:
    """`features` has shape (features, people), and is standardised in place."""
    features -= features.mean(axis=1, keepdims=True)
    features /= np.maximum(np.sqrt(np.einsum("ij,ij->i", features, features) / len(member)), 1e-6)[:, None]
    fold = folds(member)
    weights = np.array([_balanced(member, fold != k) for k in range(FOLDS)], np.float32)
    gaps = (np.where(member, weights, -weights) @ features.T).astype(np.float64)
    screened = np.argsort(-np.abs(gaps), axis=1, kind="stable")[:, :MOST_FEATURES]
    # Correlations need no labels, so all the folds share them.
    used = np.unique(screened)
    x = features if len(used) == len(features) else features[used]
    correlations = (x @ x.T).astype(np.float64) / len(member)
    scores, called = np.zeros(len(member)), np.zeros(len(member), np.bool_)
    places, people = np.searchsorted(used, screened), FOLDS / float(np.vdot(weights, weights))
    every = _discriminants(correlations, gaps[:, used], places, people)
    for k, (chosen, slopes) in enumerate(zip(places, every, strict=True)):
        few, held = _stepwise(correlations, chosen, gaps[k, screened[k]], people), fold == k
        slopes[few] += _logistic(x[few], member, weights[k], people)
        fitted = ((slopes / 2).astype(np.float32) @ x).astype(np.float64)
        scores[held] = fitted[held]
        called[held] = fitted[held] > best_threshold(fitted[~held], member[~held])
    return Ensemble(scores, called, 2 * gaps.mean(axis=0) / np.sqrt(1 / member.sum() + 1 / (~member).sum()))


def _balanced(member: Flags, fitted_on: Flags) -> Floats:
    """Weights under which members and holdout count a half each, and the other fold not at all."""
    members, others = (int((side & fitted_on).sum()) for side in (member, ~member))
    return np.asarray(fitted_on * np.where(member, 0.5 / members, 0.5 / others))


def _discriminants(correlations: Floats, gaps: Floats, chosen: Rows, people: float) -> Floats:
    """Each fold's slopes on its `chosen` features. Folds that chose the same share one factorisation."""
    slopes, sets = np.zeros(gaps.shape), np.sort(chosen, axis=1)
    for own in {each.tobytes(): each for each in sets}.values():
        among, cells = correlations[own].take(own, axis=1), np.ix_((sets == own).all(axis=1), own)
        among[np.diag_indices(len(own))] += _DISCRIMINANT_RIDGE / people
        slopes[cells] = np.linalg.solve(among, gaps[cells].T).T
    return np.asarray(2 * slopes / np.maximum(1 - (gaps * slopes).sum(axis=1, keepdims=True), 0.05))


def _stepwise(correlations: Floats, chosen: Rows, gap: Floats, people: float) -> Rows:
    """The strongest of the `chosen` features, which come first, and those that add most to the ones already taken."""
    left, spare, unexplained = gap.copy(), np.diag(correlations)[chosen] + 0.02, 1.0
    taken: list[int] = []
    directions = np.zeros((_STEPS, len(gap)))
    for step in range(min(_STEPS, len(gap))):
        gains = left**2 / np.maximum(spare, 0.02)
        gains[taken] = 0
        best = int(gains.argmax())
        if gains[best] * people < _STEP_Z**2 * unexplained:
            break
        own = correlations[chosen[best], chosen]
        direction = directions[step] = (own - directions[:, best] @ directions) / np.sqrt(spare[best])
        left -= direction * left[best] / np.sqrt(spare[best])
        spare -= direction**2
        unexplained = max(unexplained - gains[best], 0.05)
        taken.append(best)
    return chosen[sorted({*taken, *range(min(_STRONGEST, len(gap)))})]


def _logistic(x: Matrix, member: Flags, weights: Matrix, people: float) -> Floats:
    """Ridge logistic regression by Newton's method. The intercept is fitted and left out."""
    x = np.concatenate([x, np.ones((1, len(member)), np.float32)])
    penalty = np.array([_LOGISTIC_RIDGE] * (len(x) - 1) + [1e-3]) / people
    slopes = np.zeros(len(x))
    for _ in range(6):
        chance = 1 / (1 + np.exp(-np.clip(slopes.astype(np.float32) @ x, -30, 30)))
        rooted = x * np.sqrt(weights * chance * (1 - chance))
        step = np.linalg.solve(
            rooted @ rooted.T + np.diag(penalty), x @ (weights * (member - chance)) - penalty * slopes
        )
        slopes += step
        if np.abs(step).max() < 0.01:
            break
    return slopes[:-1]
