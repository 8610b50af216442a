"""What one analysis of an experiment yields."""

from collections.abc import Iterable
from dataclasses import dataclass

from auditbox.evidence.descriptive import Descriptive
from auditbox.evidence.measurements import Count, HoldoutCheck, Measure, Membership, Reencoding


@dataclass(frozen=True)
class Result:
    measures: tuple[Measure, ...] = ()
    counts: tuple[Count, ...] = ()
    checks: tuple[HoldoutCheck, ...] = ()
    membership: Membership | None = None
    reencoding: Reencoding | None = None
    descriptive: Descriptive | None = None


def together(parts: Iterable[Result]) -> Result:
    whole = Result()
    for part in parts:
        whole = Result(
            whole.measures + part.measures,
            whole.counts + part.counts,
            whole.checks + part.checks,
            whole.membership or part.membership,
            whole.reencoding or part.reencoding,
            whole.descriptive or part.descriptive,
        )
    return whole
