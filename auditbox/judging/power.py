"""How large a holdout settles a finding. Variances go as 1/members + 1/holdout, which gives every formula here."""

import math

from auditbox.evidence.measurements import Measure, Measurements
from auditbox.judging.limits import limit_of
from auditbox.judging.model import Policy

_Z = 1.96
_Z_ONE = _Z + 1.28
"""Standard errors between the truth and the limit at which one interval clears it nine times in ten."""
_Z_MANY = _Z + 2.0
"""The same for the worst of several columns."""
_REFIT = 2


def holdout_needed(policy: Policy, people: int) -> int | None:
    """How many of `people` to hold out for a leak-free release to be within limits about nine times in ten.

    None when not even half of them would do.
    """
    allowed = min(
        (min(policy.membership.limit, policy.reencoding.limit) / _Z_ONE) ** 2 / (_REFIT / 4),
        (min(policy.singling_out.limit, policy.linkability.limit) / _Z_ONE) ** 2 / 0.5,
        _allowed_at_low_fpr(policy.membership_tpr_at_1pct_fpr.limit, 0.01),
        _allowed_for_inference(policy),
    )
    if allowed * people <= 4:
        return None
    return _round_up(people * (1 - math.sqrt(1 - 4 / (allowed * people))) / 2)


def holdout_to_settle(measure: Measure, measurements: Measurements, policy: Policy) -> int | None:
    """The holdout at which an inconclusive measure would likely clear its limit one way or the other.

    None when the members are too few for any holdout to do.
    """
    n, m = measure.member_people, measure.holdout_people
    if not m:
        return None
    limit, value = limit_of(measure, policy), measure.value
    if measure.quantity == "tpr_at_1pct_fpr":
        allowed = _allowed_at_low_fpr(limit, value.estimate if value.low > 0.01 else 0.01)
    else:
        routes = [(value, limit)]
        if measure.finding == "inference" and measure.excess:
            routes.append((measure.excess, policy.inference_excess.limit))
        allowed = 0.0
        for interval, bound in routes:
            # An estimate that cannot be told from zero is taken for zero.
            gap = abs(bound - (interval.estimate if interval.low > 0 else 0.0))
            error = max((interval.high - interval.low) / (2 * _Z), 1e-9)
            allowed = max(allowed, (gap / (_Z_ONE * error)) ** 2 * (1 / n + 1 / m))
    if allowed <= 1 / n:
        return None
    whole = measurements.holdout_targets
    return _round_up(max(whole / m / (allowed - 1 / n), 1.5 * whole))


def _allowed_at_low_fpr(limit: float, truth: float) -> float:
    """On the square-root scale a rare count has the same variance whatever its mean."""
    return (2 * (math.sqrt(limit) - math.sqrt(truth)) / _Z_ONE) ** 2 / _REFIT


def _allowed_for_inference(policy: Policy) -> float:
    """The hardest secret is the one for which neither the ratio nor the excess is the easier rule."""
    ratio, excess = policy.inference.limit, policy.inference_excess.limit
    failure = min(0.5, max(0.01, excess / ratio)) if ratio else 0.5
    return (max(excess, ratio * failure) / _Z_MANY) ** 2 / (failure * (1 - failure))


def _round_up(people: float) -> int:
    unit = 10 ** max(0, len(str(int(people))) - 2)
    return int(math.ceil(people / unit) * unit)
