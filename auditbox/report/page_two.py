"""Page two: what an attacker would need, what the result rests on, and a paragraph to paste into the DPIA."""

from collections.abc import Iterator

from reportlab.platypus import Flowable, Spacer

from auditbox.evidence.base import REGIME_LABELS, FindingName, Outcome
from auditbox.evidence.judgement import Carrier, Finding
from auditbox.evidence.measurements import Measure
from auditbox.evidence.sealed import Evidence
from auditbox.report.layout import EVERY_CELL, Cell, facts, panel, table
from auditbox.report.numbers import day, in_utc, names
from auditbox.report.room import Room
from auditbox.report.text import BODY, CAPTION, HEADING, NOTE, PLAIN, QUOTE, Strong, para
from auditbox.report.trust import earlier_attempts
from auditbox.report.words import VERDICTS, capital, in_order, policy_name
from auditbox.words import brief
from auditbox.words.findings import title, titles
from auditbox.words.numbers import many, people, per, percent_up

COMPARED: tuple[FindingName, ...] = ("membership", "singling_out", "inference")
JUDGED: dict[Outcome, str] = {
    "exceeds": "Over the limit",
    "inconclusive": "Unsettled",
    "within_limit": "Within the limit",
}
NOTED = ("generator", "predictable", "filtered", "default_rules")
"""The notices that belong here even when they do not block a pass."""
UNSEEN: dict[Carrier, str] = {
    "lean": "with measured evidence that the generator never saw it",
    "rounds_run_here": "and auditbox ran each round itself",
    "operators_word": "and unseen on the operator's word",
    "artificial": "and the generator is declared artificial",
    "private": "and the generator is declared differentially private",
}
_ROWS = (("TOPPADDING", *EVERY_CELL, 4), ("BOTTOMPADDING", *EVERY_CELL, 5))


def story(evidence: Evidence, room: Room) -> list[Flowable]:
    grounds = ((label, para(room.said(text), style=PLAIN)) for label, text in _grounds(evidence) if text)
    return [
        *_means(evidence),
        para("What the result rests on", style=HEADING),
        facts(grounds, 0.14, *_ROWS),
        para("A paragraph to paste into the DPIA", style=HEADING),
        panel(para(*(f"{room.said(sentence)} " for sentence in _paragraph(evidence, room)), style=QUOTE)),
        Spacer(0, 6),
        para(Strong("Whether the release may leave is for the controller to decide."), style=BODY),
    ]


def _means(evidence: Evidence) -> Iterator[Flowable]:
    if evidence.regime == "synthetic_only":
        return
    yield para("What an attacker would need", style=HEADING)
    recital = "GDPR Recital 26 asks about all the “means reasonably likely to be used”."
    known = [column.name for column in evidence.measurements.intake.columns if column.role == "quasi-identifier"]
    if not known:
        yield para(
            f"{recital} Page one assumes an attacker who may know a person's whole record. The plan declares no "
            "quasi-identifiers, the columns that others could easily know, so lesser means were not measured apart."
        )
        return
    yield para(
        f"{recital} Others could easily know a person's quasi-identifiers, but "
        "seldom their whole record. The limits apply to both attackers."
    )
    easy: list[Flowable] = [para(Strong("Only the quasi-identifiers"), style=PLAIN), para(names(known, 70), style=NOTE)]
    rows: list[list[Cell]] = [
        [easy, *(_strongest(evidence, name, quasi=True) for name in COMPARED)],
        [para(Strong("The whole record"), style=PLAIN), *(_strongest(evidence, n, quasi=False) for n in COMPARED)],
    ]
    yield table(("The attacker knows", *map(title, COMPARED)), rows, (40, 20, 20, 20), *_ROWS)
    label = capital(REGIME_LABELS[evidence.regime])
    yield para(f"{label}, in 100 members or, for singling out, descriptions; with ranges.", style=CAPTION)


def _strongest(evidence: Evidence, name: FindingName, *, quasi: bool) -> Cell:
    """Where every attacked column is a quasi-identifier, the two attackers are one."""
    finding, columns = evidence.findings[name], evidence.measurements.intake.columns
    only_quasi = all(column.role == "quasi-identifier" for column in columns if column.status == "attacked")
    deciding = (*finding.exceeded, *finding.unsettled)
    measures = [
        measure
        for measure in evidence.measurements.measures
        if (measure.finding, measure.group) == (name, "everyone")
        and measure.quantity in ("risk", "advantage")
        and (measure.standing == "judged" or (quasi and not only_quasi) or measure in deciding)
        and (measure in deciding or _is_claimed(measure, finding))
        and (only_quasi or not quasi or _from_quasi_identifiers(measure))
    ]
    if not quasi and finding.worst in measures:
        measures = [finding.worst]  # as on page one
    if not measures or finding.limit is None:
        return para("not measured", style=NOTE)
    # As on page one: the surest leak, or else the judged measure that leaves most doubt.
    surest = max(measures, key=lambda measure: measure.value.low)
    judged = [measure for measure in measures if measure.standing == "judged" and surest not in deciding]
    estimate, low, high = per(100, max(judged, key=lambda m: m.value.high, default=surest).value, finding.limit)
    return para(Strong(estimate), f" ({low}–{high})", style=PLAIN)


def _is_claimed(measure: Measure, finding: Finding) -> bool:
    return measure.attack in finding.attacks and measure.view not in finding.views_left_out


def _from_quasi_identifiers(measure: Measure) -> bool:
    if measure.finding == "inference":
        return "quasi_identifiers" in measure.attack
    return measure.view.kind == "quasi_identifiers"


def _grounds(evidence: Evidence) -> Iterator[tuple[str, str]]:
    measurements = evidence.measurements
    if evidence.regime != "synthetic_only":
        others = f" and {people(measurements.holdout_targets)} held out" if evidence.regime != "naive" else ""
        each = ", in each round" * (evidence.regime == "rehearsed")
        caught = evidence.smallest_leak_caught
        smallest = f" Copies of {percent_up(caught)} of members would likely show." if caught else ""
        yield "Attacks", f"On {many(measurements.member_targets, 'member')}{others}{each}.{smallest}"
    told = " ".join([*brief.why(evidence), *brief.not_tested(evidence)])
    noted = (n.text for n in evidence.notices if (n.blocks or n.topic in NOTED) and n.text not in told)
    yield "Take note", " ".join(noted)
    yield "Attempt", f"Attempt {evidence.attempt.number}. {earlier_attempts(evidence)}"
    yield "Review by", f"{day(evidence.review_by)}, or sooner if the data or its use changes."


def _paragraph(evidence: Evidence, room: Room) -> Iterator[str]:
    declared, holdout = evidence.declared, evidence.holdout
    release = f"“{room.typed(declared.release)}”" if declared.release else "this synthetic data"
    yield (
        f"On {day(in_utc(evidence.created))} auditbox {evidence.engine.version} tested {release} under the policy "
        f"{room.typed(policy_name(evidence))} (attempt {evidence.attempt.number})."
    )
    yield f"The result was “{VERDICTS[evidence.verdict].lower()}”."
    yield from (cause.text.partition(". ")[0].rstrip(".") + "." for cause in evidence.causes)
    yield from (n.text for n in evidence.notices if n.blocks and n.topic not in ("untested_columns", "untested_tables"))
    for outcome, lead in JUDGED.items():
        if found := [name for name, finding in in_order(evidence) if finding.outcome == outcome]:
            yield f"{lead}: {titles(found)}."
    yield from _figure(evidence, room)
    if evidence.circumstances.repair:
        yield "auditbox repaired the release first."
    if evidence.regime == "rehearsed":
        yield "The generating procedure was measured by rehearsal, not the file itself."
    held_out = "Each round's holdout" if evidence.regime == "rehearsed" else "The holdout"
    unseen = f", {UNSEEN[holdout.carried_by]}" if holdout.carried_by else ""
    yield "There was no holdout." if holdout.provenance == "none" else f"{held_out} was {holdout.provenance}{unseen}."
    if any(notice.why.code == "notice.unproven_generator" and not notice.blocks for notice in evidence.notices):
        yield "The burden of proof that nobody is disguised lies with the generator's proponent."
    first, *others = brief.not_tested(evidence)
    yield f"Not tested: {first[0].lower()}{first[1:]}"
    yield from others
    yield (
        "This is evidence on the three risks of the Article 29 Working Party's Opinion 05/2014, not a legal "
        f"determination. Review is due by {day(evidence.review_by)}."
    )


def _figure(evidence: Evidence, room: Room) -> Iterator[str]:
    """The one figure that stands highest against its limit."""
    label = REGIME_LABELS[evidence.regime]
    shown = {name: brief.as_people(f) for name, f in in_order(evidence) if f.label == label and room.asides}
    heights = {name: s.drawn[0].high / (s.drawn[1] or 1e-3) for name, s in shown.items() if s and s.drawn}
    if heights and (highest := shown[name := max(heights, key=heights.__getitem__)]):
        yield f"The highest figure ({label}) was for {title(name).lower()}: {highest.amount} ({highest.bounds})."
