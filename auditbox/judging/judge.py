"""The verdict: a pure function of the measurements, the declarations and the policy."""

import math

from auditbox.evidence.base import Provenance, Verdict
from auditbox.evidence.declaration import Declaration
from auditbox.evidence.judgement import Assessment, Findings, Notice
from auditbox.evidence.measurements import Measurements
from auditbox.judging.findings import Case, find_all
from auditbox.judging.limits import people_allowed
from auditbox.judging.model import Policy
from auditbox.judging.notices import holdout_of, notices
from auditbox.judging.words import NAMES
from auditbox.words.lists import listed


def judge(
    measurements: Measurements,
    declared: Declaration,
    claimed: Provenance,
    policy: Policy,
    sandbox_layers: tuple[str, ...] | None = None,
) -> Assessment:
    """`claimed` is the provenance that the operator showed. `sandbox_layers` is None for an unsealed measurement."""
    case = Case(measurements, declared, policy)
    findings, holdout = find_all(case), holdout_of(case, claimed)
    noted = tuple(notices(case, holdout, sandbox_layers))
    verdict, summary = _verdict(case, findings, noted)
    return Assessment(
        verdict=verdict,
        summary=summary,
        regime=measurements.regime,
        holdout=holdout,
        findings=findings,
        notices=noted,
        smallest_leak_caught=_smallest_leak(case),
        policy=policy.used(),
        declared=declared,
        measurements=measurements,
    )


def _verdict(case: Case, findings: Findings, noted: tuple[Notice, ...]) -> tuple[Verdict, str]:
    over = [NAMES[name] for name, finding in findings.items() if finding.outcome == "exceeds"]
    unsettled = [NAMES[name] for name, finding in findings.items() if finding.outcome in ("inconclusive", "not_tested")]
    blocks = [notice for notice in noted if notice.blocks]
    if over:
        return "exceeds", f"The release exceeds the policy's limits on {listed(over, 7)}."
    if case.measurements.regime == "synthetic_only":
        return "inconclusive", "Nothing was measured, because no real data was provided."
    if case.naive:
        lack = "the holdout was contradicted" if case.holdout_set_aside else "no holdout was provided"
        return "inconclusive", f"The audit cannot show that the release is within limits, because {lack}."
    if unsettled:
        return (
            "inconclusive",
            f"No limit is shown to be exceeded, but the audit could not settle {listed(unsettled, 7)}.",
        )
    if blocks:
        return "inconclusive", f"The measured risks are within limits, but that is not enough. {blocks[0].text}"
    return "within_limits", "Every risk that the policy judges was measured, and is within its limit."


def _smallest_leak(case: Case) -> float | None:
    """Exact copies are caught once they are both beyond chance and over the limit."""
    exact = next((count for count in case.counts("copies") if count.test == "exact"), None)
    if exact is None or exact.detectable is None or not case.fired("copies"):
        return None
    # The excess is estimated, so the copies must clear the limit by the wobble of the chance matches.
    allowed = people_allowed(exact, case.policy, case.declared.training_fraction) + 1.28 * math.sqrt(exact.expected)
    return min(1.0, max(exact.detectable, math.floor(allowed) + 1) / exact.people)
