"""The A4 document around the sections: running header, footer and page numbers."""

from functools import partial
from hashlib import md5
from io import BytesIO
from typing import Any

from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, PageTemplate

from auditbox.evidence.sealed import Evidence
from auditbox.report.layout import MARGIN, WIDTH
from auditbox.report.marks import pen, write
from auditbox.report.numbers import in_utc
from auditbox.report.room import shortened
from auditbox.report.text import REGULAR, RULE, fitted, printable
from auditbox.report.words import REPORT_TITLE, VERDICTS, release_name

TOP, BOTTOM = 52.0, 50.0
HEIGHT = A4[1] - TOP - BOTTOM


class _Pages(Canvas):
    """Each page's number is a form that is filled in last, when the number of pages is known."""

    def __init__(self, evidence: Evidence, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        # reportlab would take the date, and the seed of the file's id, from the environment.
        self.setDateFormatter(lambda *_: f"D:{in_utc(evidence.created):%Y%m%d%H%M%S}Z")
        self._doc.signature = md5(evidence.ledger.head.encode(), usedforsecurity=False)  # type: ignore[attr-defined]

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"number{page}")
            write(self, MARGIN + WIDTH, BOTTOM - 22, f"Page {page} of {pages}", align=1)
            self.endForm()
        self.showOutline()
        super().save()


def _decorate(evidence: Evidence, canvas: Canvas, document: BaseDocTemplate) -> None:
    """Every page carries the verdict and the statement, because pages get copied one at a time."""
    canvas.saveState()
    if document.page > 1:
        write(canvas, MARGIN, A4[1] - TOP + 18, fitted(shortened(release_name(evidence), 10), 0.6 * WIDTH, 6.8))
        result = f"Result: {VERDICTS[evidence.verdict].lower()} · attempt {evidence.attempt.number}"
        write(canvas, MARGIN + WIDTH, A4[1] - TOP + 18, result, align=1)
    pen(canvas, RULE, 0.4)
    canvas.line(MARGIN, BOTTOM - 11, MARGIN + WIDTH, BOTTOM - 11)
    write(canvas, MARGIN, BOTTOM - 22, fitted(evidence.statement, 0.8 * WIDTH, 6.8))
    canvas.doForm(f"number{document.page}")
    canvas.restoreState()


def build(evidence: Evidence, story: list[Flowable]) -> bytes:
    rl_config.useA85 = 0  # ASCII85 is slow in Python, and only makes the file larger
    out = BytesIO()
    frame = Frame(MARGIN, BOTTOM, WIDTH, HEIGHT, leftPadding=0, rightPadding=0, topPadding=0, bottomPadding=0)
    document = BaseDocTemplate(
        out,
        pagesize=A4,
        pageTemplates=[PageTemplate("page", [frame], onPageEnd=partial(_decorate, evidence))],
        title=f"{REPORT_TITLE}: {printable(release_name(evidence), 120)}",
        author=printable(evidence.signer.identity, 120),
        subject=printable(evidence.statement),
        creator=printable(f"auditbox {evidence.engine.version}"),
        keywords=[evidence.stamp()],
        lang="en-GB",
        displayDocTitle=True,
        initialFontName=REGULAR,
        invariant=1,
    )
    document.build(story, canvasmaker=partial(_Pages, evidence))
    return out.getvalue()
