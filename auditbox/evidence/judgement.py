"""What a policy makes of the measurements."""

from collections.abc import Iterator
from typing import Literal

from auditbox.evidence.base import Figure, FindingName, Interval, Model, Outcome, Provenance, Regime, Verdict
from auditbox.evidence.declaration import Declaration
from auditbox.evidence.measurements import Count, Measure, Measurements
from auditbox.evidence.repair import Repair


class Circumstances(Model):
    """What is known of a run apart from its data and its plan. Each default is the one that helps a release least."""

    claimed: Provenance = "none"
    """What the operator showed for the holdout, or for the rounds of a rehearsal, before the checks."""
    before_generation: bool = False
    """`split` recorded the operator's explicit word that no generator had seen the table."""
    release_after_receipt: bool = False
    """The release's file is not older than that receipt. For a repaired release, the original's file."""
    rounds_run_here: bool = False
    """auditbox itself ran the generator for every round of the rehearsal, giving it that round's people alone."""
    sandbox_layers: tuple[str, ...] | None = None
    """None for an unsealed measurement."""
    repair: Repair | None = None
    """How auditbox made this release from another. Its lean then stands in for the release's own."""


class Finding(Model):
    outcome: Outcome
    label: str
    """The regime's wording, to print beside the number; or why there is no number."""
    risk: Interval | None = None
    """The worst measure with its own interval, on a scale of 0 to 1. Membership and re-encoding give the advantage;
    copies give the share of unique people copied beyond chance."""
    limit: Figure | None = None
    """The limit on `risk`."""
    worst: Measure | None = None
    """The measure behind `risk`."""
    drivers: tuple[str, ...] = ()
    reason: str
    """Why this outcome, in a sentence or two."""
    exceeded: tuple[Measure, ...] = ()
    tripped: tuple[Count, ...] = ()
    planted_leak_fired: bool | None = None
    settle: str | None = None
    """For an inconclusive or untested finding, what would settle it."""
    holdout_needed: int | None = None
    """The number of holdout people likely to settle it, where more would."""
    remedy: str | None = None


class MembershipFinding(Finding):
    auc: Interval | None = None
    tpr_at_1pct_fpr: Interval | None = None
    tpr_at_0_1pct_fpr: Interval | None = None


class ReencodingFinding(Finding):
    auc: Interval | None = None
    decoder: str | None = None


class Findings(Model):
    singling_out: Finding
    linkability: Finding
    inference: Finding
    membership: MembershipFinding
    copies: Finding
    reencoding: ReencodingFinding
    identity: Finding

    def items(self) -> Iterator[tuple[FindingName, Finding]]:
        return iter(self)  # type: ignore[arg-type]


class Holdout(Model):
    provenance: Provenance
    claimed: Provenance
    """What the operator showed, before the checks."""
    rests_on: str
    """What the provenance rests on, or why the holdout was set aside, in words."""


class Notice(Model):
    """Something that the reader must know. One that blocks keeps the verdict from being within limits."""

    topic: Literal[
        "holdout",
        "sandbox",
        "generator",
        "filtered",
        "predictable",
        "small_excess",
        "secret_not_applicable",
        "untested_columns",
        "sequences",
        "repeats",
        "training_sample",
        "nobody_unique",
    ]
    text: str
    blocks: bool = False
    columns: tuple[str, ...] = ()


class Rule(Model):
    """One rule of the policy as the report prints it."""

    name: str
    limit: str
    reason: str


class PolicyUsed(Model):
    id: str
    version: str
    sha256: str
    description: str
    review_months: int
    rules: tuple[Rule, ...]


class Assessment(Model):
    """Measurements with their judgement: what `auditbox.measure` returns, and the core of `evidence.json`."""

    verdict: Verdict
    summary: str
    """The result in a sentence."""
    regime: Regime
    holdout: Holdout
    findings: Findings
    notices: tuple[Notice, ...]
    smallest_leak_caught: Figure | None
    """The smallest share of members whose copies this audit would have caught nine times in ten."""
    policy: PolicyUsed
    declared: Declaration
    measurements: Measurements
