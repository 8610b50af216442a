"""Every copy test on one view."""

from dataclasses import replace

import numpy as np

from auditbox.evidence.measurements import HoldoutCheck
from auditbox.experiment.result import Result, together
from auditbox.experiment.setup import Experiment
from auditbox.experiment.view import shared
from auditbox.findings.copies import close, equal, lone_values
from auditbox.findings.copies.counting import count_repeats, would_see_a_full_copy
from auditbox.findings.copies.repeats import whole_rows

TESTS = (equal.exact, equal.all_but_one_column, close.near, close.blurred, close.redrawn, lone_values.rare_values)
_IN_A_BLOCK = (equal.exact, close.near)
"""The search has already left out the columns that differ."""

_UNSEEN = HoldoutCheck(
    check="seen_by_generator",
    contradicts=False,
    detail="The release repeats the holdout's rows and values no more than chance explains. "
    "A generator that blurs what it saw can pass this check.",
)
_CANNOT_TELL = HoldoutCheck(
    check="seen_by_generator",
    contradicts=False,
    tested=False,
    detail="In this table even a full copy of the holdout could not be told from chance.",
)


@shared
def assess(experiment: Experiment) -> Result:
    tests = _IN_A_BLOCK if experiment.is_narrow else TESTS
    found = together(count_repeats(experiment, list(test(experiment.view))) for test in tests)
    if found.checks or not experiment.has_holdout:
        return found
    sees = would_see_a_full_copy(experiment, list(equal.exact(experiment.view)))
    return replace(found, checks=(_UNSEEN if sees else _CANNOT_TELL,))


def unique_members(experiment: Experiment) -> int:
    view = experiment.view
    return int(np.count_nonzero(np.bincount(view.owners[(whole_rows(view).people == 1) & experiment.member_rows])))
