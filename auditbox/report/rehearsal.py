"""The rounds of a rehearsal, and what ties the real release to them."""

from collections.abc import Iterator

from reportlab.platypus import Flowable

from auditbox.evidence.sealed import Evidence
from auditbox.report.layout import Cell, table
from auditbox.report.numbers import quoted, with_short_names
from auditbox.report.text import CAPTION, Strong, para
from auditbox.report.words import capital, spelt
from auditbox.words import say
from auditbox.words.numbers import figure, many, people, percent

SCORES_SHOWN = 10


def story(evidence: Evidence) -> Iterator[Flowable]:
    rehearsal = evidence.measurements.rehearsal
    if rehearsal is None:
        return
    yield para(
        "The release was trained on everyone, so it has no holdout. Instead, its generator was trained afresh in "
        f"{many(rehearsal.rounds, 'round')}. Each pair of rounds halved the {people(rehearsal.people)} at random and "
        "swapped the halves, so that everyone was a member as often as not. The risks are pooled over the rounds. ",
        Strong("They describe the procedure, trained on half the people."),
        " They speak for the real release only because it passes the tests that need no holdout, and is tied to the "
        "rounds as follows.",
    )
    ties: list[list[Cell]] = [
        [capital(spelt(tie.check)), "Holds" if tie.holds else Strong("Fails"), with_short_names(say(tie.detail))]
        for tie in rehearsal.ties
    ]
    yield table(("Tie", "Result", "What was found"), ties, (16, 12, 72))
    scores: list[list[Cell]] = [
        [
            capital(spelt(each.score)) + (f" of {quoted(each.table)}" if each.table else ""),
            figure(each.shift),
            percent(each.closest),
            f"{each.p_value:.2g}",
        ]
        for each in sorted(rehearsal.closeness, key=lambda each: each.p_value)[:SCORES_SHOWN]
    ]
    if scores:
        yield table(("Score of closeness", "Shift", "Among the closest", "p-value"), scores, (46, 18, 18, 18))
        yield para(
            "The shift is in standard deviations of the rounds' scores, and higher is closer to the real people. Of a "
            "release like the rounds', 1% is among the closest.",
            style=CAPTION,
        )
