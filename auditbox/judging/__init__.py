"""Policies, and the pure function from measurements to a verdict."""

from auditbox.judging.judge import judge
from auditbox.judging.model import BUILT_IN, DEFAULT, Policy, load_policy, parse_policy
from auditbox.judging.power import holdout_needed

__all__ = ["BUILT_IN", "DEFAULT", "Policy", "holdout_needed", "judge", "load_policy", "parse_policy"]
