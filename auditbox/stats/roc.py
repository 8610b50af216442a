"""How well one score per person tells members from the holdout.

`refit` is the factor by which a cross-fitted score's variance exceeds a fixed one's; people count for that much less.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrc, ndtri

from auditbox.data.model import Flags, Floats, Rows
from auditbox.stats.intervals import Estimate, exact_bounds, normal_quantile, rate, wilson

FOLDS = 5
REFIT = 2.0
"""Each pair of people meets twice in cross-fitting, once in each role, which at most doubles the variance."""


def folds(member: Flags) -> Rows:
    """Each person's fold, with members and holdout spread evenly. People come in a seeded order already."""
    return np.where(member, np.cumsum(member), np.cumsum(~member)) % FOLDS


def midranks(scores: NDArray[Any]) -> Floats:
    """Ranks from 0.5, with ties sharing their mean."""
    _, place, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[place]


def auc_value(scores: NDArray[Any], member: Flags) -> float:
    """The chance that a member outscores a holdout person, ties counting half."""
    members, others = np.sort(scores.compress(member)), np.sort(scores.compress(~member))
    ends = np.flatnonzero(np.append(others[1:] != others[:-1], True))  # many scores have few values
    values, counts = others[ends], ends - np.append(-1, ends[:-1])
    under = members.searchsorted(values)
    tied = np.flatnonzero(members.take(under, mode="clip") == values)
    beating = 2 * under @ counts + (members.searchsorted(values[tied], "right") - under[tied]) @ counts[tied]
    return float((2 * len(members) * len(others) - beating) / (2 * len(members) * len(others)))


def auc(scores: NDArray[Any], member: Flags, refit: float = 1.0) -> Estimate:
    """The AUC, with a score interval on Hanley and McNeil's variance as symmetrised by Newcombe (2006)."""
    value, n, m = auc_value(scores, member), member.sum() / refit, (~member).sum() / refit

    def end(limit: float, z: float) -> float:
        near = value
        for _ in range(40):
            at = (near + limit) / 2
            variance = at * (1 - at) * (1 + ((n + m) / 2 - 1) * ((1 - at) / (2 - at) + at / (1 + at))) / (n * m)
            near, limit = (at, limit) if (at - value) ** 2 <= z * z * variance else (near, at)
        return near

    return Estimate(value, lambda tail: (end(0.0, normal_quantile(tail)), end(1.0, normal_quantile(tail))))


def best_threshold(scores: Floats, member: Flags) -> float:
    """The score above which the true less the false positive rate is greatest (Youden, 1950)."""
    order = np.argsort(scores)
    ordered, members = scores[order], np.cumsum(member[order])
    gain = (np.arange(1, len(order) + 1) - members) / (~member).sum() - members / member.sum()
    cuts = np.flatnonzero(np.diff(ordered) > 0)
    if not len(cuts):
        return float(ordered[-1])
    cut = cuts[np.argmax(gain[cuts])]
    return float((ordered[cut] + ordered[cut + 1]) / 2)


def rates(called: Flags, member: Flags, refit: float = 1.0) -> tuple[Estimate, Estimate]:
    """The true and the false positive rate of calling these people members."""
    true, false = (rate(float(called[side].mean()), side.sum() / refit) for side in (member, ~member))
    return true, false


def members_above(scores: Floats, member: Flags) -> Rows:
    """How many members rank above the first, second, ... holdout person, and last all of them.

    Ties fall in the people's seeded order.
    """
    # A stable sort of floats takes several times as long as these two.
    keys = np.unique(-scores, return_inverse=True)[1] * len(scores) + np.arange(len(scores))
    ranked = member[np.sort(keys) % len(scores)]
    return np.append(np.cumsum(ranked)[~ranked], member.sum())


def tpr_at(scores: Floats, member: Flags, fpr: float, refit: float = 1.0) -> Estimate:
    """The true positive rate at a false positive rate, allowing for the threshold being read off the holdout.

    The interval is a profile over thresholds: one that passes k holdout people uses up as much of the confidence as
    k is surprising at `fpr`, and the rest goes to the members' own sampling error. Where the holdout is too small to
    place the threshold at all, an attacker can still call a random share of the members above everyone in it.
    """
    above, n = np.r_[0, members_above(scores, member)], int(member.sum())
    m = len(above) - 2
    value = float(np.interp(fpr * (m + 1), np.arange(m + 2), above)) / n
    k = np.arange(min(m, math.ceil(3 * fpr * m + 30 * refit)) + 1)
    surprise = ndtri(np.minimum(0.5, np.minimum(bdtr(k, m, fpr), bdtrc(k - 1, m, fpr)))) ** 2 / refit

    def bounds(tail: float) -> tuple[float, float]:
        spare = normal_quantile(tail) ** 2 - surprise
        fits = k[spare >= 0]
        low = min(wilson(above[i] / n, n / refit, spare[i])[0] for i in fits)
        high = max(wilson(above[i + 1] / n, n / refit, spare[i])[1] for i in fits)
        if fits[0] == 0:
            called = min(1.0, fpr / exact_bounds(0, m / refit, tail / 2)[1])
            low = called * rate(above[1] / n, n / refit).bounds(tail / 2)[0]
        return low, high

    return Estimate(value, bounds)


def curve(scores: Floats, member: Flags) -> tuple[tuple[float, float], ...]:
    """The ROC curve, at false positive rates that are dense near zero."""
    above = members_above(scores, member)
    m = len(above) - 1
    steps = np.unique(np.rint(np.r_[0, np.geomspace(1, m, 24), np.linspace(0, m, 21)]).astype(np.intp))
    return ((0.0, 0.0), *((k / m, above[k] / above[-1]) for k in steps))


def epsilon_low(
    scores: Floats,
    member: Flags,
    delta: float,
    refit: float = 1.0,
) -> float:
    """A 99.9% lower bound on epsilon, from TPR <= exp(epsilon) * FPR + delta (Kairouz, Oh and Viswanath, 2015).

    Exact bounds on both rates, corrected for the thresholds tried, for calling members and for calling non-members.
    """
    best, shares = 0.0, (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5)
    tail = 0.001 / (4 * len(shares))
    for above in (members_above(scores, member), members_above(-scores, ~member)):
        n, m = above[-1], len(above) - 1
        for k in {int(share * m) for share in shares}:
            true = exact_bounds(above[k] / refit, n / refit, tail)[0] - delta
            if true > 0:
                best = max(best, math.log(true / exact_bounds(k / refit, m / refit, tail)[1]))
    return best
