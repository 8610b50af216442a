"""The findings in the terms of the law and the guidance."""

from collections.abc import Iterator
from typing import NamedTuple

from reportlab.platypus import Flowable

from auditbox.evidence.base import FindingName
from auditbox.evidence.judgement import Finding
from auditbox.evidence.sealed import Evidence
from auditbox.report.layout import Cell, facts, table, topic
from auditbox.report.text import CAPTION, CELL, NOTE, Strong, para
from auditbox.report.words import OUTCOMES
from auditbox.words.findings import title


class Criterion(NamedTuple):
    name: str
    meaning: str
    guidelines: str
    findings: tuple[FindingName, ...]


CRITERIA = (
    Criterion(
        "Singling out",
        "Isolating records that identify an individual.",
        "No Record Isolation",
        ("singling_out", "copies", "identity"),
    ),
    Criterion(
        "Linkability",
        "Linking two or more records about the same person or group.",
        "No Linkage",
        ("linkability", "reencoding", "identity"),
    ),
    Criterion(
        "Inference",
        "Deducing a value, with significant probability, from other values.",
        "No Inference",
        ("inference", "membership", "reencoding"),
    ),
)


def story(evidence: Evidence) -> Iterator[Flowable]:
    yield from topic("The three criteria")
    yield para(
        "The Article 29 Working Party's Opinion 05/2014 on Anonymisation Techniques (WP216) names three risks. The "
        "findings are evidence relevant to each. They do not decide any of them: that takes the context, the other "
        "measures in place and legal judgement."
    )
    header = ("Opinion 05/2014", "EDPB Guidelines 02/2026 (consultation version)", "Evidence relevant to it")
    yield table(header, [_criterion(evidence, criterion) for criterion in CRITERIA], (0.32, 0.24, 0.44))
    yield para(
        "The Guidelines' names come from a consultation version and may change. Which finding goes under which "
        "criterion is this report's arrangement, not the regulators'.",
        style=CAPTION,
    )
    yield from topic("GDPR Article 35(7)")
    yield facts(_article(evidence), 0.32)


def _criterion(evidence: Evidence, criterion: Criterion) -> list[Cell]:
    findings = dict(evidence.findings.items())
    results: list[Flowable] = [
        para(
            f"{title(name)}: ",
            Strong(OUTCOMES[findings[name].outcome].lower()),
            _bound(evidence, findings[name]),
            style=CELL,
        )
        for name in criterion.findings
    ]
    return [
        [para(Strong(criterion.name), style=CELL), para(criterion.meaning, style=NOTE)],
        criterion.guidelines,
        results,
    ]


def _bound(evidence: Evidence, finding: Finding) -> str:
    return f" ({finding.label})" if evidence.regime == "naive" and finding.risk else ""


def _article(evidence: Evidence) -> Iterator[tuple[str, Cell]]:
    if evidence.regime == "synthetic_only":
        risks = "Nothing yet: no risk was measured. The assessment needs an audit with the training data and a holdout."
    else:
        risks = (
            "The findings are evidence of how likely the release is to expose the people behind it. How severe that "
            "would be for them, and how likely the recipient is to try, are for the DPIA to assess. The figures do not "
            "allow for contracts or access controls, so they are not the risk that remains after safeguards."
        )
    yield "(c) The assessment of the risks to the rights and freedoms of data subjects", risks
    yield (
        "(d) The measures envisaged to address the risks",
        "Synthesis is one such measure, and this report records how it was tested, against which limits and when to "
        "test it again. Any remedy on page one is a further measure to consider.",
    )
