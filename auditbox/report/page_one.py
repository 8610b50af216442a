"""Page one: the result, why, what to do next, each risk as people, and what was not tested."""

from collections.abc import Iterator

from reportlab.platypus import Flowable, Spacer, Table

from auditbox.evidence.base import Outcome, Verdict
from auditbox.evidence.judgement import Finding
from auditbox.evidence.sealed import Evidence
from auditbox.report.layout import EVERY_CELL, Cell, Command, facts, grid, padding, table
from auditbox.report.marks import COLOURS, TINTS, Badge, Blank, Gauge
from auditbox.report.numbers import day, in_utc
from auditbox.report.room import Room
from auditbox.report.text import CAPTION, CELL, LEAD, NOTE, PLAIN, QUOTE, RULE, SUBTITLE, TITLE, TOPIC, Strong, para
from auditbox.report.words import REPORT_TITLE, UNSTATED, VERDICTS, about, capital, in_order, policy_name, release_name
from auditbox.words import brief, say
from auditbox.words.findings import title
from auditbox.words.numbers import many

LOOKS_LIKE: dict[Verdict, Outcome] = {
    "within_limits": "within_limit",
    "exceeds": "exceeds",
    "inconclusive": "inconclusive",
}
MEANING: dict[Verdict, str] = {
    "within_limits": "This holds for the attacks that were run; it does not rule out others.",
    "exceeds": "",
    "inconclusive": "Inconclusive is not a pass.",
}
_ROWS = (("TOPPADDING", *EVERY_CELL, 4), ("BOTTOMPADDING", *EVERY_CELL, 5))


def story(evidence: Evidence, room: Room) -> list[Flowable]:
    made = f"{day(in_utc(evidence.created))} · run by {room.typed(evidence.signer.identity)}"
    return [
        para(REPORT_TITLE, style=TITLE),
        para(f"{made} · auditbox {evidence.engine.version}", style=SUBTITLE),
        facts(_release(evidence, room), 0.14, *padding(0, 2.2)),
        Spacer(0, 9),
        _verdict(evidence),
        _why_and_next(evidence, room),
        Spacer(0, 6),
        _risks(evidence, room),
        *_key(evidence),
        Spacer(0, 2),
        facts(((label, para(text, style=PLAIN)) for label, text in _standing(evidence, room) if text), 0.14, *_ROWS),
    ]


def _release(evidence: Evidence, room: Room) -> Iterator[tuple[str, Cell]]:
    declared, intake = evidence.declared, evidence.measurements.intake
    tables = [each for each in intake.tables if "release" in each.rows]
    shape = many(len(tables), "linked table") if tables else many(intake.release.columns, "column")
    size = f" · {many(intake.release.rows, 'row')}, {shape}"
    if sha256 := evidence.inputs.release.sha256:
        size += f" · SHA-256 {sha256[:16]}"
    yield "Release", para(Strong(room.typed(release_name(evidence))), size, style=CELL)
    yield "Recipient", room.typed(declared.recipient or UNSTATED)
    yield "Purpose", room.typed(declared.purpose or UNSTATED)
    yield "Policy", room.typed(f"{policy_name(evidence)}. {evidence.policy.description * room.asides}")


def _verdict(evidence: Evidence) -> Table:
    outcome = LOOKS_LIKE[evidence.verdict]
    sentence: list[Flowable] = [para(Strong(say(evidence.why)), style=LEAD)]
    if meaning := MEANING[evidence.verdict]:
        sentence.append(para(meaning, style=CELL))
    return grid(
        [[Badge(outcome, VERDICTS[evidence.verdict], scale=1.7), sentence]],
        (0.3, 0.7),
        *padding(11, 11),
        ("LEFTPADDING", (1, 0), (1, 0), 2),
        ("VALIGN", *EVERY_CELL, "MIDDLE"),
        ("BACKGROUND", *EVERY_CELL, TINTS[outcome]),
        ("LINEABOVE", *EVERY_CELL, 2, COLOURS[outcome]),
    )


def _why_and_next(evidence: Evidence, room: Room) -> Table:
    why: list[Flowable] = [para("Why", style=TOPIC), para(room.said(" ".join(brief.why(evidence))), style=QUOTE)]
    steps: list[Flowable] = [
        para("What to do next", style=TOPIC),
        para(room.said(" ".join(evidence.next_steps)), style=QUOTE),
    ]
    return grid([[why, steps]], (0.47, 0.53), ("RIGHTPADDING", (0, 0), (0, 0), 18), ("TOPPADDING", *EVERY_CELL, 7))


def _risks(evidence: Evidence, room: Room) -> Table:
    rows: list[list[Cell]] = []
    commands: list[Command] = [
        ("VALIGN", (0, 1), (-1, -1), "MIDDLE"),
        ("TOPPADDING", (0, 1), (-1, -1), 5.5),
        ("BOTTOMPADDING", (0, 1), (-1, -1), 6),
        ("LINEBELOW", (0, 0), (-1, 0), 0.8, RULE),
    ]
    for name, finding in in_order(evidence):
        named: list[Flowable] = [para(Strong(title(name)), style=PLAIN)]
        named += [para(about("question", name), style=NOTE)] * room.asides
        figures, gauge = _shown(finding, room)
        rows.append([named, figures, gauge or "", Badge(finding.outcome)])
        if gauge is None:
            commands.append(("SPAN", (1, len(rows)), (2, len(rows))))
    drawn = any(row[2] for row in rows)
    header = ("Risk", "Who is exposed", "Range and limit" * drawn, "Outcome")
    return table(header, rows, (136, 191, 90, 78), *commands)


def _shown(finding: Finding, room: Room) -> tuple[Cell, Gauge | None]:
    """A figure with its gauge, or why there is none."""
    if finding.outcome == "not_tested":
        return Blank(finding.label), None
    counted = brief.as_people(finding)
    if counted is None:
        return para(room.said(finding.reason), style=NOTE), None
    figures: list[Flowable] = [
        para(Strong(capital(counted.amount)), style=PLAIN),
        para("; ".join(filter(None, (finding.label, counted.bounds))), style=NOTE),
    ]
    return figures, Gauge(*counted.drawn, finding.outcome) if counted.drawn else None


def _key(evidence: Evidence) -> Iterator[Flowable]:
    if evidence.regime == "synthetic_only":
        return
    beyond = (
        "chance. With no holdout of other people to compare, they overstate the leak"
        if evidence.regime == "naive"
        else "what the same attack achieves on the holdout: similar people whom it never saw"
    )
    sensitive = " Being in this data is itself sensitive." * evidence.declared.membership_is_sensitive
    yield para(
        f"Members are the people whom the generator was trained on. Figures count success beyond {beyond}. Ranges and "
        f"“up to” allow for chance.{sensitive}",
        style=CAPTION,
    )


def _standing(evidence: Evidence, room: Room) -> Iterator[tuple[str, str]]:
    holdout = evidence.holdout
    yield "Usefulness", room.said(brief.usefulness(evidence) or "")
    yield "Repaired", room.said(brief.repaired(evidence) or "")
    yield "Rehearsed", room.said(brief.rehearsed(evidence) or "")
    yield "Holdout", room.said(f"{capital(holdout.provenance)}. {holdout.rests_on}".removeprefix("None. "))
    yield "Not tested", " ".join(map(room.said, brief.not_tested(evidence)))
