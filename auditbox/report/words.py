"""The report's names for what the evidence holds."""

from auditbox.evidence.base import FindingName, Outcome, Verdict
from auditbox.evidence.judgement import Finding
from auditbox.evidence.sealed import Evidence
from auditbox.report.text import printable
from auditbox.words import PHRASES, phrase

REPORT_TITLE = "Synthetic data privacy audit"
UNSTATED = "not stated"

VERDICTS: dict[Verdict, str] = {"within_limits": "Within limits", "exceeds": "Exceeds", "inconclusive": "Inconclusive"}
OUTCOMES: dict[Outcome, str] = {
    "within_limit": "Within limit",
    "exceeds": "Exceeds",
    "inconclusive": "Inconclusive",
    "not_tested": "Not tested",
    "not_applicable": "Not applicable",
}


def spelt(key: str) -> str:
    return key.replace("_", " ")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def about(kind: str, name: FindingName) -> str:
    """A finding's "question" or "method", if it gives one."""
    return phrase(f"{kind}.{name}") if f"{kind}.{name}" in PHRASES else ""


def release_name(evidence: Evidence) -> str:
    return evidence.declared.release or "Unnamed release"


def policy_name(evidence: Evidence) -> str:
    return f"{printable(evidence.policy.id, 80)}, version {printable(evidence.policy.version, 30)}"


def in_order(evidence: Evidence) -> list[tuple[FindingName, Finding]]:
    """The findings as the report gives them: membership first where the plan says that it is itself sensitive."""
    leads = evidence.declared.membership_is_sensitive
    return sorted(evidence.findings.items(), key=lambda item: not (leads and item[0] == "membership"))
