"""Evidence to PDF. The report reads the evidence and nothing else, and the same evidence gives the same bytes."""

from auditbox.evidence.sealed import Evidence
from auditbox.report import (
    assumptions,
    checking,
    descriptive,
    dpia,
    findings,
    glossary,
    inputs,
    rehearsal,
    summary,
    trust,
    usefulness,
)
from auditbox.report.document import build
from auditbox.report.layout import Section, annex
from auditbox.report.text import load_fonts

__all__ = ["render"]

SECTIONS = [
    Section("The findings", findings.story),
    Section("Whether the test can be trusted", trust.story),
    Section("The rehearsal", rehearsal.story),
    Section("Usefulness", usefulness.story),
    Section("The repair", usefulness.of_the_repair),
    Section("Further measures", descriptive.story),
    Section("What was assumed and declared", assumptions.story),
    Section("In the terms of the guidance", dpia.story),
    Section("What was read", inputs.story),
    Section("How to check this report", checking.story),
    Section("Glossary", glossary.story),
]
"""The technical annex, in order."""


def render(evidence: Evidence) -> bytes:
    """The A4 report on `evidence`: two pages that stand alone, and the annex."""
    load_fonts()
    return build(evidence, [*summary.story(evidence), *annex(SECTIONS, evidence)])
