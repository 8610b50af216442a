"""One page for a piece of advice or a decision: who said what about which release, and what the audit had found."""

import textwrap
from io import BytesIO

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Frame, Spacer

from auditbox.evidence.sealed import Review
from auditbox.evidence.versions import Synopsis
from auditbox.report.layout import MARGIN, WIDTH, OnePage, facts, panel, table
from auditbox.report.numbers import day, in_utc, moment
from auditbox.report.text import (
    AMBER,
    BLUE,
    CELL,
    GREEN,
    LABEL,
    LEAD,
    LONGEST_PASSAGE,
    NOTE,
    RED,
    REGULAR,
    TITLE,
    TOPIC,
    Code,
    Strong,
    load_fonts,
    para,
    printable,
)
from auditbox.report.words import OUTCOMES, REPORT_TITLE, UNSTATED, VERDICTS
from auditbox.words.findings import title
from auditbox.words.numbers import limit_figure, with_span

_LONGEST_COMMENT = 4000
"""Characters: what one page holds at a size that can be read."""


def render_review(review: Review, evidence: Synopsis) -> bytes:
    load_fonts()
    out = BytesIO()
    canvas = Canvas(out, A4, invariant=1, initialFontName=REGULAR, lang="en-GB")  # type: ignore[arg-type]
    canvas.setDateFormatter(lambda *_: f"D:{in_utc(review.created):%Y%m%d%H%M%S}Z")
    canvas.setTitle(_heading(review, evidence))
    canvas.setAuthor(printable(review.signer.identity, 120))
    canvas.setSubject(REPORT_TITLE)
    canvas.setCreator("auditbox")
    canvas.setKeywords(review.stamp())
    page = OnePage([*_said(review, evidence), *_found(evidence), *_checking(review, evidence)])
    Frame(MARGIN, MARGIN, WIDTH, A4[1] - 2 * MARGIN, 0, 0, 0, 0).addFromList([page], canvas)
    canvas.save()
    return out.getvalue()


def _heading(review: Review, evidence: Synopsis) -> str:
    if review.decision is None:
        return "Advice on a release"
    if review.is_against(evidence.verdict):
        return "Release approved against the result"
    return "Release approved" if review.decision == "approve" else "Release rejected"


def _said(review: Review, evidence: Synopsis) -> list[Flowable]:
    colours = {None: BLUE, "reject": RED, "approve": AMBER if review.is_against(evidence.verdict) else GREEN}
    declared = evidence.declared
    return [
        para(f"{REPORT_TITLE}: {review.kind} on record", style=LABEL),
        para(_heading(review, evidence), style=ParagraphStyle("heading", TITLE, textColor=colours[review.decision])),
        Spacer(0, 6),
        facts(
            [
                ("Release", declared.release or "not named; see the bundle's id below"),
                ("Purpose", declared.purpose or UNSTATED),
                ("Recipient", declared.recipient or UNSTATED),
                ("Decided by" if review.decision else "Advice from", review.signer.identity),
                ("On", moment(review.created)),
            ],
            0.2,
        ),
        para("Reason" if review.decision else "Advice", style=TOPIC),
        panel(*_comment(review.comment)),
    ]


def _comment(comment: str) -> list[Flowable]:
    """Its own paragraphs, as long as they are few enough for the page."""
    lines = comment[:_LONGEST_COMMENT].splitlines()
    passages = lines if len(lines) <= 20 else [" ".join(lines)]
    # A character that the font lacks is printed as eight, and a passage that is too long would lose its middle.
    printed = (printable(passage, 10 * _LONGEST_COMMENT) for passage in passages)
    shown: list[Flowable] = [para(part) for passage in printed for part in textwrap.wrap(passage, LONGEST_PASSAGE)]
    if len(comment) > _LONGEST_COMMENT:
        shown.append(para("The rest does not fit this page. The whole text is in review.json.", style=NOTE))
    return shown or [para("None was given.")]


def _found(evidence: Synopsis) -> list[Flowable]:
    rows = [
        [
            title(name),
            Strong(OUTCOMES[finding.outcome]) if finding.outcome != "within_limit" else OUTCOMES[finding.outcome],
            with_span(finding.risk, finding.limit) if finding.risk else "",
            "" if finding.limit is None else limit_figure(finding.limit),
            finding.label,
        ]
        for name, finding in evidence.findings.items()
    ]
    return [
        para("What the audit found", style=TOPIC),
        para(Strong(f"{VERDICTS[evidence.verdict]}. "), evidence.summary, style=LEAD),
        Spacer(0, 6),
        table(("Finding", "Outcome", "Risk (95% interval)", "Limit", "Kind of number"), rows, (3, 3, 5, 2, 7)),
        para("The bundle's report.pdf says what these results rest on, and what was not tested.", style=NOTE),
    ]


def _checking(review: Review, evidence: Synopsis) -> list[Flowable]:
    return [
        para("The record", style=TOPIC),
        facts(
            [
                (
                    "Audited by",
                    f"{evidence.signer.identity}, {moment(evidence.created)}, attempt {evidence.attempt.number}",
                ),
                ("Policy", f"{evidence.policy.id}, version {evidence.policy.version}"),
                ("Holdout", evidence.holdout.provenance),
                ("To be reviewed by", day(evidence.review_by)),
                ("Bundle id", para(Code(review.bundle), style=CELL)),
                ("Signed with the key", para(Code(review.signer.fingerprint), style=CELL)),
            ],
            0.2,
        ),
        para(
            "This page is signed in review.pdf.sig. “auditbox verify” on the bundle checks it, and lists every review, "
            f"any later one too. {evidence.statement}",
            style=NOTE,
        ),
    ]
