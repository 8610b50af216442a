"""Each finding in plain words, with its drivers, its remedy and the measures behind it."""

from collections.abc import Callable, Iterator, Sequence

from reportlab.platypus import CondPageBreak, Flowable, KeepTogether

from auditbox.evidence.base import FindingName
from auditbox.evidence.judgement import Finding, Notice
from auditbox.evidence.measurements import Count, Measure
from auditbox.evidence.sealed import Evidence
from auditbox.report.charts import InferenceChart, roc_charts
from auditbox.report.descriptive import match_rates
from auditbox.report.layout import EVERY_CELL, Bookmark, Cell, facts, grid, panel, side_by_side, table
from auditbox.report.marks import Badge
from auditbox.report.numbers import names, with_short_names
from auditbox.report.plain import explained, measure_sentence, measure_title, where
from auditbox.report.text import BLUE, CAPTION, CELL, LEAD, NOTE, Strong, para
from auditbox.report.words import about, capital, in_order
from auditbox.words import named
from auditbox.words.findings import attack_name, title, titles, view_name
from auditbox.words.lists import listed
from auditbox.words.numbers import expected, figure, limit_figure, many, percent, with_span

COLUMNS_DRAWN = 20
MEASURES_SHOWN = 7
COUNTS_SHOWN = 8
NOTICES: dict[str, FindingName] = {
    "predictable": "inference",
    "small_excess": "inference",
    "secret_not_applicable": "inference",
    "filtered": "membership",
    "nobody_unique": "singling_out",
}
"""The notices that belong with one finding."""


def story(evidence: Evidence) -> Iterator[Flowable]:
    if evidence.regime == "synthetic_only":
        yield para(
            Strong("Not tested. "), *dict.fromkeys(f"{f.reason} {f.settle or ''} " for _, f in in_order(evidence))
        )
        return
    yield para(
        "Each finding gives its worst measure, never an average, on a scale of 0 to 1 with a 95% interval. A judged "
        "measure is within its limit when the whole interval is, and exceeds when its strict lower end is over the "
        "limit. A tripwire can only fail a release. A negative figure means that the attack did worse on members than "
        "on others, which chance alone can cause. The glossary is at the end."
    )
    for cause in evidence.causes:
        yield panel(
            para(Strong("Cause. "), with_short_names(cause.text), f" This fails {titles(cause.explains)}."),
            para(Strong("Remedy. "), with_short_names(cause.remedy)),
        )
    yield from _blocks(evidence)
    for name, finding in in_order(evidence):
        yield CondPageBreak(110 if finding.risk else 70)
        yield Bookmark(title(name), 1)
        yield _heading(name, finding)
        yield from _in_words(finding, name, [n for n in evidence.notices if NOTICES.get(n.topic) == name])
        if name in DETAILS:
            yield from DETAILS[name](evidence)
        yield from _measures(finding, [m for m in evidence.measurements.measures if m.finding == name])
        yield from _counts(finding, [c for c in evidence.measurements.counts if c.finding == name])


def _blocks(evidence: Evidence) -> Iterator[Flowable]:
    made: tuple[Measure | Count, ...] = (*evidence.measurements.measures, *evidence.measurements.counts)
    failed = {m.view for _, finding in evidence.findings.items() for m in finding.exceeded}
    failed |= {count.view for _, finding in evidence.findings.items() for count in finding.tripped}
    for view in dict.fromkeys(each.view for each in made if each.view.kind == "block"):
        yield para(
            Strong("The block found. "),
            f"A search for columns that tell members from others together picked {names(view.columns, 300)}. Each "
            f"finding attacked them apart, and {'a limit' if view in failed else 'no limit'} is exceeded there.",
        )


def _heading(name: FindingName, finding: Finding) -> Flowable:
    heading = para(Strong(f"{title(name)}. "), about("question", name), style=LEAD)
    return grid(
        [[heading, Badge(finding.outcome)]],
        (417, 78),
        ("VALIGN", *EVERY_CELL, "BOTTOM"),
        ("TOPPADDING", *EVERY_CELL, 10),
        ("BOTTOMPADDING", *EVERY_CELL, 4),
        ("LINEBELOW", *EVERY_CELL, 0.9, BLUE),
    )


def _in_words(finding: Finding, name: FindingName, notices: list[Notice]) -> Iterator[Flowable]:
    if finding.outcome not in ("not_tested", "not_applicable"):
        yield para(about("method", name), style=CAPTION)
    if deciding := dict.fromkeys(measure for measure in (finding.worst, *finding.exceeded[:1]) if measure):
        yield para(" ".join(map(measure_sentence, deciding)))
    rows: list[tuple[str, Cell]] = []
    if finding.risk:
        limit = "" if finding.limit is None else f"; limit {limit_figure(finding.limit)}"
        rows.append(
            ("Risk", para(Strong(with_span(finding.risk, finding.limit)), f", {finding.label}{limit}", style=CELL))
        )
    said = {
        "Why this outcome": explained(finding),
        "Driver columns": names(finding.drivers, 240),
        "Left out": capital(listed((view_name(view) or "the rows" for view in finding.views_left_out), 8))
        + ": the attacks missed their planted leak there." * bool(finding.views_left_out),
        "What would settle it": finding.settle,
    }
    sentences = [*said.items(), *(("Notice", notice.text) for notice in notices)]
    yield facts([*rows, *((label, with_short_names(text)) for label, text in sentences if text)], 0.19)


def _measures(finding: Finding, measures: list[Measure]) -> Iterator[Flowable]:
    """The worst in each view and of each kind of attack, and first those that decide the outcome."""
    exceeded = set(finding.exceeded)
    ranked = sorted(
        measures,
        key=lambda m: (
            m != finding.worst,
            m not in exceeded,
            m.standing != "judged",
            m.group != "everyone",
            m.quantity.startswith("tpr"),
            -m.corrected_low,
        ),
    )
    views: dict[object, Measure] = {}
    kinds: dict[object, Measure] = {}
    for measure in ranked:
        views.setdefault(measure.view, measure)
        kinds.setdefault((measure.attack, measure.quantity, measure.group), measure)
    shown = sorted(list(dict.fromkeys([*views.values(), *kinds.values()]))[:MEASURES_SHOWN], key=measures.index)
    if not shown:
        return
    rows: list[list[Cell]] = [
        [
            _with_view(measure_title(measure), measure),
            *("—" if rate is None else percent(rate) for rate in (measure.members, measure.control, measure.baseline)),
            with_span(measure.value),
            figure(measure.corrected_low),
            Strong("exceeds") if measure in exceeded else measure.standing,
        ]
        for measure in shown
    ]
    label = capital(finding.label) if shown[0].quantity == "risk" else "Measured against the holdout"
    header = (_title("attacks", shown, measures), "Members", "Holdout", "Chance", label, "Strict lower end", "Standing")
    yield KeepTogether(table(header, rows, (173, 44, 40, 38, 114, 43, 43)))


def _counts(finding: Finding, counts: list[Count]) -> Iterator[Flowable]:
    shown = sorted(counts, key=lambda count: (count not in finding.tripped, count.view != counts[0].view))[
        :COUNTS_SHOWN
    ]
    if not shown:
        return
    rows: list[list[Cell]] = [
        [
            _with_view(
                attack_name(count.test) + f": {names(count.drivers, 60)}" * (count.finding == "identity"), count
            ),
            f"{count.observed:,} of {count.people:,}",
            expected(count.expected),
            para(named("against", count.against), style=NOTE),
            Strong("exceeds") if count in finding.tripped else "tripwire",
        ]
        for count in shown
    ]
    yield KeepTogether(
        table(
            (_title("counts", shown, counts), "Members", "By chance", "Chance is taken from", "Standing"),
            rows,
            (173, 75, 60, 144, 43),
        )
    )


def _with_view(name: str, made: Measure | Count) -> list[Flowable]:
    return [para(name, style=CELL), *(para(view, style=NOTE) for view in [where(made)] if view)]


def _title(what: str, shown: Sequence[Measure | Count], every: Sequence[Measure | Count]) -> str:
    """Names the finding, because a table can land on the page after its heading."""
    some = "" if len(shown) == len(every) else f" ({len(shown)} of the {len(every):,} in evidence.json)"
    return f"{title(shown[0].finding)}: {what}{some}"


def _inference(evidence: Evidence) -> Iterator[Flowable]:
    finding = evidence.findings.inference
    everyone = [m for m in evidence.measurements.measures if m.finding == "inference" and m.group == "everyone"]
    everyone = [m for m in everyone if m.view.kind in ("rows", "people") and m.view not in finding.views_left_out]
    worst: dict[tuple[str, ...], Measure] = {}
    for measure in sorted(everyone, key=lambda m: (m.standing != "judged", m != finding.worst, -m.value.estimate)):
        worst.setdefault(measure.columns, measure)
    drawn = list(worst.values())[:COLUMNS_DRAWN]
    if not drawn or finding.risk is None:
        return
    caption = "Each column in turn is the secret, with its strongest attack. The risk is in the gap between the dots."
    if any(measure.standing != "judged" for measure in drawn):
        caption += " * Not declared sensitive, so only a tripwire."
    if len(worst) > len(drawn):
        caption += f" {many(len(worst) - len(drawn), 'more column')} can be found in evidence.json."
    yield KeepTogether([InferenceChart(drawn, finding.limit, finding.label), para(caption, style=CAPTION)])


def _membership(evidence: Evidence) -> Iterator[Flowable]:
    membership = evidence.measurements.membership
    if membership is None:
        return
    caption = (
        "The further the curve rises above the dashed line, the better the attack. The area under it (AUC) is "
        f"{with_span(membership.auc)}, where guessing gives 0.5 and certainty 1."
    )
    if membership.epsilon_low > 0:
        caption += f" The attack rules out differential privacy with an epsilon under {figure(membership.epsilon_low)}."
    yield KeepTogether([side_by_side(roc_charts(membership.roc)), para(caption, style=CAPTION)])


def _identity(evidence: Evidence) -> Iterator[Flowable]:
    descriptive = evidence.measurements.descriptive
    if descriptive and descriptive.match_rates:
        yield para(match_rates(descriptive.match_rates))


def _reencoding(evidence: Evidence) -> Iterator[Flowable]:
    found = evidence.measurements.reencoding
    if found is not None:
        using = f", using {names(found.columns, 90)}" if found.columns else ""
        decoder = attack_name(found.decoder).lower()
        yield para(
            f"Best of {many(found.candidates, 'candidate')}: the decoder for {decoder}{using}, with AUC "
            f"{with_span(found.auc)}, where guessing gives 0.5; plain copies raise it too. No set of decoders can "
            "prove that there is no disguise.",
            style=CAPTION,
        )


DETAILS: dict[FindingName, Callable[[Evidence], Iterator[Flowable]]] = {
    "inference": _inference,
    "membership": _membership,
    "reencoding": _reencoding,
    "identity": _identity,
}
