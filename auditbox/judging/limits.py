"""One measure, or one count, against its limit."""

from typing import Literal

from auditbox.evidence.measurements import TRIPWIRE_P, Count, Measure
from auditbox.judging.model import Limit, Policy

Ruling = Literal["within_limit", "small_excess", "inconclusive", "exceeds", "silent"]
"""`small_excess` is an inference that passes by its excess alone; `silent` is a tripwire that did not trip."""


def limit_of(measure: Measure, policy: Policy) -> float:
    low_fpr = measure.quantity.startswith("tpr")
    rule: Limit = getattr(policy, f"membership_{measure.quantity}" if low_fpr else measure.finding)
    return rule.limit


def stand(measure: Measure, policy: Policy) -> Ruling:
    """Within when the upper end is; over when the corrected lower end is; else inconclusive."""
    limit = limit_of(measure, policy)
    excess = measure.excess if measure.finding == "inference" else None
    if measure.corrected_low > limit and (excess is None or excess.low > policy.inference_excess.limit):
        return "exceeds"
    if measure.standing == "tripwire":
        return "silent"
    if measure.value.high <= limit:
        return "within_limit"
    return "small_excess" if excess and excess.high <= policy.inference_excess.limit else "inconclusive"


def people_allowed(count: Count, policy: Policy, training_fraction: float) -> float:
    """How many people beyond chance a count may find. A direct identifier names its owner, so for those it is none."""
    if count.finding == "identity":
        return 0
    rule = policy.copies
    # A sampled training file shows only its share of the people who were copied.
    limits = [] if rule.people is None else [rule.people * training_fraction]
    return min(limits if rule.share is None else [*limits, rule.share * count.people])


def trips(count: Count, policy: Policy, training_fraction: float) -> bool:
    allowed = people_allowed(count, policy, training_fraction)
    return count.p_value < TRIPWIRE_P and count.observed - count.expected > allowed
