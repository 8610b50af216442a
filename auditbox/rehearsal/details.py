"""What stands beside the rounds' measures, pooled: the checks of their halves, the lean, and the curves."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist, fmean, median_low

import numpy as np

from auditbox.evidence.base import Interval
from auditbox.evidence.measurements import HoldoutCheck, Lean, Measurements, Membership, Reencoding
from auditbox.rehearsal.pooling import mean_interval
from auditbox.stats.intervals import binomial_tail

_ALARMS = 0.002
"""How often one kind of check contradicts an honest holdout, at most."""
_ALARMS_IN_ALL = 0.005


def checks(rounds: Sequence[Measurements]) -> tuple[HoldoutCheck, ...]:
    """Each kind of check contradicts the rehearsal when it does so in more pairs of rounds than chance explains."""
    by_kind: dict[str, list[tuple[int, HoldoutCheck]]] = defaultdict(list)
    for number, measured in enumerate(rounds):
        for check in measured.holdout_checks:
            by_kind[check.check].append((number // 2, check))
    pooled = []
    for made in by_kind.values():
        pairs = {pair for pair, check in made if check.contradicts}
        contradicts = binomial_tail(len(pairs), len(rounds) // 2, 2 * _ALARMS) < _ALARMS_IN_ALL
        alike = [check for _, check in made if check.contradicts == contradicts]
        pooled += sorted(alike, key=lambda check: not check.tested)[:1]
    return tuple(sorted(pooled, key=lambda check: not check.contradicts))


def lean(rounds: Sequence[Measurements]) -> Lean | None:
    """Stouffer's sum. What a pair's two releases share cancels in it, which can only make it vary less."""
    scores = [measured.lean.z for measured in rounds if measured.lean]
    if not scores:
        return None
    z = sum(scores) / math.sqrt(len(rounds))
    return Lean(z=z, p_value=NormalDist().cdf(-z))


def membership(rounds: Sequence[Measurements]) -> Membership | None:
    found = {number: measured.membership for number, measured in enumerate(rounds) if measured.membership}
    if not found:
        return None
    each = list(found.values())
    false = [rate for rate, _ in each[0].roc[1:]]
    true = np.mean(
        [np.interp(false, curve[1:, 0], curve[1:, 1]) for curve in (np.array(one.roc) for one in each)], axis=0
    )
    pooled = {
        "auc": _auc({number: one.auc for number, one in found.items()}),
        "roc": ((0.0, 0.0), *zip(false, true.tolist(), strict=True)),
        "score_aucs": _means([one.score_aucs for one in each]),
        # Each round's bound may be wrong once in 1,000, so the highest of many would be wrong too often.
        "epsilon_low": median_low(one.epsilon_low for one in each),
        "filtered": 2 * sum(one.filtered for one in each) >= len(each),
    }
    return Membership(**dict(each[0]) | pooled)


def reencoding(rounds: Sequence[Measurements]) -> Reencoding | None:
    found = {number: measured.reencoding for number, measured in enumerate(rounds) if measured.reencoding}
    if not found:
        return None
    pooled = {
        "auc": _auc({number: one.auc for number, one in found.items()}),
        "decoder_aucs": _means([one.decoder_aucs for one in found.values()]),
    }
    return Reencoding(**dict(max(found.values(), key=lambda one: one.auc.estimate)) | pooled)


def _auc(rounds: dict[int, Interval]) -> Interval | None:
    return mean_interval(rounds, step=0)


def _means(rounds: Sequence[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for each in rounds for name in each)
    return {name: fmean(each[name] for each in rounds if name in each) for name in names}
