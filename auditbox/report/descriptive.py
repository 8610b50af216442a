"""The published measures that describe a release and that no policy judges."""

from collections.abc import Iterator

from reportlab.platypus import Flowable, KeepTogether

from auditbox.evidence.base import REGIME_LABELS, Interval
from auditbox.evidence.descriptive import Comparison, CopyProtection, Distances, Knowledge, MatchRates, NeighbourTest
from auditbox.evidence.sealed import Evidence
from auditbox.report.charts import Axis, Line, as_percent, even_axis, line_chart, steps
from auditbox.report.layout import Cell, facts, side_by_side
from auditbox.report.numbers import names, quoted
from auditbox.report.text import AMBER, BLUE, CAPTION, MUTED, para
from auditbox.report.words import capital
from auditbox.words.numbers import expected, figure, many, people, percent, with_span


def story(evidence: Evidence) -> Iterator[Flowable]:
    found = evidence.measurements.descriptive
    if found is None:
        return
    yield para("These describe the release. They are not judged, and a good figure here is no pass.")
    if attacked := [each.name for each in evidence.measurements.intake.tables if each.status == "attacked"]:
        yield para(f"They cover the rows of {quoted(attacked[0])} only.")
    if found.distances:
        yield _distances(found.distances)
    if found.knowledge and found.knowledge.steps:
        yield _knowledge(found.knowledge, REGIME_LABELS[evidence.regime])
    rows: list[tuple[str, Cell]] = []
    if found.neighbour_test:
        rows.append(("Nearest-neighbour test", _neighbour_test(found.neighbour_test)))
    if found.copy_protection:
        rows.append(("Copy protection", " ".join(_copy_protection(found.copy_protection))))
    if found.no_match_rates:
        rows.append(("Match rates", found.no_match_rates))
    if rows:
        yield facts(rows, 0.19)


def match_rates(rates: MatchRates) -> str:
    false = "none, as no match was unique" if rates.false_match_rate is None else percent(rates.false_match_rate)
    return (
        f"Matching on {names(rates.columns)}, an attacker would expect to find {expected(rates.expected_matches)} of "
        f"{many(rates.records, 'record')}. Expected match rate: {percent(rates.expected_match_rate)}. "
        f"True match rate: {percent(rates.true_match_rate)}. False match rate: {false}."
    )


def _distances(distances: Distances) -> Flowable:
    charts = [
        _histogram("Distance to the closest release row", f"{capital(distances.metric)} distance", distances.closest)
    ]
    if distances.ratio:
        charts.append(_histogram("Closest over second closest", "Ratio of the two distances", distances.ratio))
    if distances.closest.holdout is None:
        caption = "There is no holdout to compare with, so these distances say little. A peak at zero suggests copies."
    else:
        caption = "Where members lie left of the holdout, the release is nearer to the people whom the generator saw."
    if distances.members_under_holdout_5pct is not None:
        share = percent(distances.members_under_holdout_5pct)
        caption += f" {share} of members are nearer than the holdout's nearest 5%; chance gives 5%."
    caption += " The last step takes in everything beyond it."
    return KeepTogether([side_by_side(charts), para(caption, style=CAPTION)])


def _histogram(title: str, across: str, comparison: Comparison) -> Flowable:
    lines = [Line("Members", steps(comparison.edges, comparison.members.histogram))]
    if comparison.holdout:
        lines.append(Line("Holdout", steps(comparison.edges, comparison.holdout.histogram), AMBER, (3, 1.5)))
    return line_chart(title, even_axis(across, comparison.edges[-1]), _up("Share of rows", lines, True), lines)


def _up(title: str, lines: list[Line], shares: bool = False) -> Axis:
    top = max((y for line in lines for _, y in (*line.points, *line.highs)), default=0)
    return even_axis(title, top, as_percent) if shares else even_axis(title, max(top, 0.1))


def _knowledge(knowledge: Knowledge, label: str) -> Flowable:
    known = knowledge.steps
    series = (
        _series("Inference", [(s.known, s.inference.risk) for s in known if s.inference]),
        _series("Linkability", [(s.known, s.linkability.risk) for s in known if s.linkability], dashed=True),
    )
    across = even_axis("Columns that the attacker knows", max(5, known[-1].known))
    risks = [line for line in series if line.points]
    charts = [line_chart("Risk as the attacker knows more", across, _up("Risk", risks), risks)]
    membership = _series("Nearest neighbour", [(s.known, s.membership_auc) for s in known if s.membership_auc])
    if membership.points:
        guessing = Line("Guessing", [(0, 0.5), (across.ticks[-1][0], 0.5)], MUTED, (2, 2))
        charts.append(
            line_chart("Membership as the attacker knows more", across, even_axis("AUC", 1), [membership, guessing])
        )
    caption = (
        f"{capital(label)}, with 95% intervals, from the simplest attacks on {people(knowledge.member_people)} in the "
        f"training data. The columns become known in this order: {names(knowledge.order, 110)}."
    )
    return KeepTogether([side_by_side(charts), para(caption, style=CAPTION)])


def _series(label: str, values: list[tuple[int, Interval]], dashed: bool = False) -> Line:
    return Line(
        label,
        [(x, value.estimate) for x, value in values],
        AMBER if dashed else BLUE,
        (3, 1.5) if dashed else (),
        lows=[(x, value.low) for x, value in values],
        highs=[(x, value.high) for x, value in values],
    )


def _neighbour_test(test: NeighbourTest) -> str:
    median = test.at_median
    return (
        f"As published, with distances scaled over all three files: AUC {with_span(test.auc)}. Calling the nearer half "
        f"members gives precision {figure(median.precision)} (chance gives {figure(test.chance_precision)}) and recall "
        f"{figure(median.recall)}: {median.true_positives:,} members found and {median.false_negatives:,} missed; "
        f"{median.false_positives:,} others wrongly named and {median.true_negatives:,} rightly not."
    )


def _copy_protection(linkings: tuple[CopyProtection, ...]) -> Iterator[str]:
    whole = linkings[0]
    yield f"Matching on every column, the release holds {_both(whole, 'matched')} of the training rows."
    if whole.members.unique_matched is not None:
        yield f"Among unique rows: {_both(whole, 'unique_matched')}."
    yield f"Weighted by rarity: {_both(whole, 'inverse_frequency')};"
    yield f"by its square: {_both(whole, 'inverse_frequency_squared')}."
    most = max((each for each in linkings if each.change != "added"), key=lambda each: each.members.matched)
    if most.column:
        yield f"Leaving out {quoted(most.column)} raises it most, to {_both(most, 'matched')}."


def _both(linking: CopyProtection, rate: str) -> str:
    theirs = getattr(linking.holdout, rate, None)
    return percent(getattr(linking.members, rate)) + ("" if theirs is None else f" (holdout {percent(theirs)})")
