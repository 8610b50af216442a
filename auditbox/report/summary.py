"""Pages one and two, which stand alone for a reader with no statistics."""

from reportlab.platypus import Flowable, PageBreak

from auditbox.evidence.sealed import Evidence
from auditbox.report import page_one, page_two
from auditbox.report.layout import Bookmark, OnePage, words_in
from auditbox.report.room import ROOMS

MOST_WORDS = 800
"""What a busy reader gets through in a few minutes."""

_IN_THE_MARGINS = 50
"""At most, in the two pages' headers and footers."""


def story(evidence: Evidence) -> list[Flowable]:
    """As full as the words allow. Whatever has to be shortened stands whole in the annex."""
    for room in ROOMS:
        first, second = page_one.story(evidence, room), page_two.story(evidence, room)
        if words_in([*first, *second]) + _IN_THE_MARGINS <= MOST_WORDS:
            break
    return [
        *(Bookmark("The result", 0, keep_with_next=False), OnePage(first), PageBreak()),
        *(Bookmark("For the DPIA", 0, keep_with_next=False), OnePage(second), PageBreak()),
    ]
