"""The excess of predicates that single out a member, at any holdout size.

A predicate would have singled out a holdout person, had they been a member, if it matches them and no member. With N
members and m holdout people the excess is the weighted mean over predicates of

    1(one member matches) - (N / m) * (holdout people who match) * 1(no member matches)
"""

import math
from dataclasses import dataclass

import numpy as np

from auditbox.data.model import Codes, Flags, Floats, Rows
from auditbox.stats.intervals import FEW_PEOPLE, Estimate, normal_quantile

MOST_LOAD = 2.0
"""The predicates that fit one person weigh at most this many times a member's fair share of all."""


@dataclass(frozen=True, eq=False)
class Excess:
    weights: Floats
    """Of each predicate. They sum to 1."""
    hits: Flags
    control: Floats
    estimate: Estimate


def matches_in(people: Codes) -> tuple[Rows, Codes]:
    """The predicate and the person of each match."""
    places = np.flatnonzero(people >= 0)
    return places // people.shape[1], people.take(places)


def excess_of(is_member: Flags, people: Codes) -> Excess:
    """`people` has, for each predicate, those whom it matches, padded with -1.

    The variance is the delete-one jackknife's over people, because one member can spoil another's predicate. The
    interval is a Poisson score interval in units of one person's predicates, so it holds when few or none match.
    """
    n, m = int(is_member.sum()), int((~is_member).sum())
    ratio = n / m if m else 0.0
    predicate, person = matches_in(people)
    member = is_member[person]
    members, matched = (np.bincount(some, minlength=len(people)) for some in (predicate[member], predicate))
    weights = _weights(predicate, person, matched, n, m)
    hits, control = members == 1, ratio * matched * (members == 0)
    value = max(-1.0, float(weights @ (hits - control)))

    def by_person(values: Floats) -> Floats:
        return np.bincount(person, values, len(is_member)).astype(np.float64)

    # What each predicate's excess gains when one of its members, or one of its holdout people, is deleted.
    less_member = weights * ((members == 2) - hits * (1 + ratio * (matched - 1)))
    less_other = weights * ratio * (members == 0)
    changes = by_person(np.where(member, less_member[predicate], less_other[predicate]))
    variance = n * changes[is_member].var() + (m * m / max(m - 1, 1) * changes[~is_member].var() if m else 0)
    if m:
        own = members * less_member**2 + (matched - members) * less_other**2
        variance = max(variance / 3, variance - own @ _counted_again(matched, n / (n + m)))
    won = by_person(weights[predicate] * np.where(member, hits[predicate], members[predicate] == 0))
    step = max(float(weights.max()), float(won @ won) / max(float(won.sum()), 1e-12))

    def bounds(tail: float) -> tuple[float, float]:
        if min(n, m or n) < FEW_PEOPLE:
            return -1.0 if m else 0.0, 1.0  # too few to leave one out
        z2 = normal_quantile(tail) ** 2
        # With no holdout, the members' own count is all that can fall.
        down, up = (z2 * s / 2 + math.sqrt(z2 * variance + (z2 * s / 2) ** 2) for s in (step * (ratio or 1), step))
        return max(-1.0 if m else 0.0, value - down), min(1.0, value + up)

    return Excess(weights, hits, control, Estimate(value, bounds))


def _weights(predicate: Rows, person: Codes, matched: Rows, members: int, holdout: int) -> Floats:
    """In a table of a few numbers most predicates fit the same outliers, and no holdout could average that out.

    A person's load is the number of predicates that would single them out as a member, on average over who else is
    one. So the weights do not depend on who is, and the excess of a sound release is still zero.
    """
    alone = (holdout / (members + holdout)) ** (matched[predicate] - 1)
    load = np.bincount(person, alone)[person] / (MOST_LOAD * max(1, len(matched) / members))
    heaviest = np.ones(len(matched))
    np.maximum.at(heaviest, predicate, load * (alone > 1e-3))
    return np.asarray(1 / heaviest / (1 / heaviest).sum())


def _counted_again(matched: Rows, p: float) -> Floats:
    """The surplus share of a predicate's part in the jackknife, when each person is a member by chance `p`.

    The jackknife counts what several people bring about together once for each of them (Efron and Stein, 1981).
    """
    k, odds = np.maximum(matched, 1), p / (1 - p)
    # Both are divided by the chance that none is a member.
    true = k * odds + (k * odds) ** 2
    jackknife = k * odds * (1 + odds * (k - 1)) ** 2 + k * (k - 1) * odds**2 + k * odds**2
    return np.asarray(1 - true / jackknife)
