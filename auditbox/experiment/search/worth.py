"""What the cells of a column set say about membership, from the sums of `kernels.cells`.

Each function takes the sums of many sets, and gives a figure for each on the scale of a standard normal deviate.
"""

import math

import numpy as np
from scipy.special import xlogy

from auditbox.data.model import Floats
from auditbox.kernels.cells import CELLS, GAP, HIT, MEMBERS, MEMBERS_HIT, MEMBERS_X, PEOPLE, PEOPLE_X, PEOPLE_XX, Sums
from auditbox.stats.chance import MODES_FAVOURED

_LEAST_VARIANCE = 0.05
"""Keeps a class of cells with one stray release row from outweighing all the others."""


def contrast(sums: Sums, member_share: float) -> Floats:
    """The z of members against the holdout, when each person scores their cell's release rows.

    A person is compared only with those whose cells hold as many real people, so rarity alone scores nothing. Each
    class of cells is weighted by the inverse of its variance, which is best if a member adds one row to their cell.
    """
    people = np.maximum(sums[..., PEOPLE], 1)
    mean = sums[..., PEOPLE_X] / people
    squares = np.maximum(sums[..., PEOPLE_XX] - people * mean**2, 0)
    weights = 1 / (squares / people + _LEAST_VARIANCE)
    weights[..., 0] = 1  # the large cells' scores carry their own weights
    lead = (weights * (sums[..., MEMBERS_X] - sums[..., MEMBERS] * mean)).sum(axis=-1)
    variance = (weights**2 * squares).sum(axis=-1) * member_share * (1 - member_share)
    return np.asarray(lead / np.sqrt(variance + 1e-9))


def contrast_nats(z: float, member_share: float) -> float:
    """-log of a bound on the chance of such a contrast, whatever the scores (Kearns and Saul, 1998)."""
    p = member_share
    proxy = 0.25 if abs(p - 0.5) < 1e-6 else (1 - 2 * p) / (2 * math.log((1 - p) / p))
    return max(z, 0) ** 2 / 2 * p * (1 - p) / proxy


def lone_hits(sums: Sums, member_share: float, per_person: float) -> Floats:
    """How far the release meets members who are alone in their cell, beyond chance. Its square over two is in nats.

    A few people hardly move the contrast, and a holdout of a few thousand cannot show that they are too many. So twins
    among the real people count as chance events too (Good, 1953), as long as the holdout's own hits bear them out.
    """
    hits, twins = sums[..., 1, MEMBERS_HIT], sums[..., 2, CELLS]
    others, odds = sums[..., 1, HIT] - hits, 2 * per_person * MODES_FAVOURED
    borne_out = others <= (twins + 1) * odds * (1 - member_share)
    share = np.where(borne_out, odds * member_share / (1 + odds), member_share)
    events = others + twins * borne_out
    total = np.maximum(hits + events, 1)
    nats = xlogy(hits, hits / (total * share)) + xlogy(events, events / (total * (1 - share)))  # Chernoff's bound
    return np.asarray(np.sqrt(2 * np.maximum(nats, 0)) * (hits > total * share))


def too_close(sums: Sums) -> Floats:
    """How much closer the release's table is to the members' than a sample's (Wilson and Hilferty, 1931).

    Two yes/no columns that were passed through have too few cells for a contrast, but their table is the members' own.
    """
    freedom = np.maximum(sums[..., 0, CELLS] - 1, 1)
    spread = 2 / (9 * freedom)
    return np.asarray((1 - spread - np.cbrt(sums[..., 0, GAP] / freedom)) / np.sqrt(spread) * (sums[..., 0, CELLS] > 1))
