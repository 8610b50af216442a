"""What `repair` did to a release, and what that cost. The ledger holds it, so it names no column."""

from typing import Literal

from auditbox.evidence.base import Figure, Model, Verdict
from auditbox.evidence.measurements import Lean

StepKind = Literal["identifiers", "grid", "pool", "redraw", "redeal", "fewer_rows", "drop"]


class Step(Model):
    kind: StepKind
    columns: int = 0
    """How many columns it changed."""
    size: int | None = None
    """The steps of the grid; the fewest rows that a label, or a leaf, must have; or the percentage of rows kept."""


class Standing(Model):
    """A release before or after its repair."""

    verdict: Verdict
    advantage: Figure | None
    """Of the membership attack."""
    accuracy: Figure
    real_sample_accuracy: Figure


class Repair(Model):
    steps: tuple[Step, ...]
    before: Standing
    after: Standing
    recipes_tried: int
    lean: Lean | None
    """The original's. A repair wipes out part of the lean, so the audit of the repaired file takes this one."""
