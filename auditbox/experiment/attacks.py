"""What attacks return. Arrays have one entry for each of the view's targets, and columns are given by number."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from auditbox.data.model import Codes, Flags, Floats
from auditbox.evidence.base import FindingName, Reason
from auditbox.evidence.measurements import Group, Standing


@dataclass(frozen=True, eq=False)
class Trial:
    """An attack that succeeds or fails on each target."""

    finding: FindingName
    attack: str
    success: Flags
    baseline: Flags
    """Whether a blind attempt succeeds."""
    columns: tuple[int, ...]
    other_columns: tuple[int, ...] = ()
    standing: Standing = "judged"
    group: Group = "everyone"
    among: Flags | None = None
    """The targets in the group, when it is not everyone."""
    witnesses: Codes | None = None
    """The release row behind each success, from which the driver columns are found."""
    foreseen: Floats | None = None
    """How likely a success is, judging by the real rows alone. It narrows the interval."""
    commonest: float | None = None
    """The best rate of success of one guess for everyone."""
    exposes: Reason | None = None
    """What the annex says of those on whom it succeeds, if that is worth saying."""


@dataclass(frozen=True, eq=False)
class Score:
    """A finite number for each target; higher suggests a member.

    It describes the person's relation to the release, never their own values, or a skewed holdout would read as a leak.
    """

    name: str
    values: NDArray[Any]
    columns: tuple[int, ...] = ()
