"""The result for a reader with no statistics. The report's first pages and the terminal both say this."""

from collections.abc import Iterator
from typing import NamedTuple

from auditbox.evidence.base import Interval
from auditbox.evidence.judgement import Assessment, Finding
from auditbox.evidence.measurements import TRIPWIRE_P, Count, Measure
from auditbox.words.findings import GROUPS, title, titles
from auditbox.words.lists import listed, quoted
from auditbox.words.numbers import figure, many, people, per, rounded_up
from auditbox.words.repair import steps_done

_GAPS = ("untested_tables", "untested_columns", "sequences", "training_sample")
"""The notices that say what was not tested."""


class AsPeople(NamedTuple):
    """A finding's deciding figure."""

    amount: str
    """Such as "about 30 in 100 members"."""
    bounds: str
    """Its range and its limit."""
    drawn: tuple[Interval, float] | None
    """The same to draw, where a picture would agree with the outcome."""


def as_people(finding: Finding) -> AsPeople | None:
    if finding.count:
        return _counted(finding, finding.count)
    if finding.risk is None or finding.limit is None or finding.why.code == "found.epsilon":
        return None
    measure = next(iter((*finding.exceeded, *finding.unsettled)), finding.worst)
    if measure is None:
        return _share(finding.risk, finding.limit, "members")
    limit = float(finding.why.args.get("limit", finding.limit))  # type: ignore[arg-type]
    if finding.outcome == "within_limit" and measure.excess and measure.value.high > limit:
        return AsPeople(_share(measure.excess, limit, "members").amount, "passes as a small excess", None)
    return _share(measure.value, limit, whom(measure))


def whom(measure: Measure) -> str:
    """What a measure is a share of. Descriptions are not people."""
    if measure.attempts:
        return "descriptions"
    among = GROUPS.get(measure.group, "members").replace("the most unusual tenth of people", "unusual members")
    return among + " found confidently" * measure.quantity.startswith("tpr")


def _share(risk: Interval, limit: float, of: str) -> AsPeople:
    base = 1000 if 0 < limit < 0.01 else 100
    estimate, low, high = per(base, risk, limit)
    # An estimate that cannot be told from zero would reassure more than was shown, so its upper end leads.
    amount, rest = f"about {estimate}", f"range {low}–{high}"
    if low == "0":
        amount, rest = f"up to {high}", f"estimate {estimate}"
    return AsPeople(f"{amount} in {base:,} {of}", f"{rest}, limit {limit * base:g}", (risk, limit))


def _counted(finding: Finding, count: Count) -> AsPeople:
    risk, limit = finding.risk, finding.limit
    bounds = "" if limit is None else f"limit {round(limit * count.people, 1):,g}"
    exceeds = finding.outcome == "exceeds"
    agrees = risk is not None and limit is not None and (risk.estimate > limit if exceeds else risk.high <= limit)
    beyond = f"{count.observed - count.expected:,.0f}" if count.p_value < TRIPWIRE_P else "none found"
    return AsPeople(
        f"{beyond} {'of' if count.p_value < TRIPWIRE_P else 'among'} {many(count.people, 'member')}",
        bounds,
        (risk, limit) if agrees and risk and limit is not None else None,
    )


def why(assessment: Assessment) -> Iterator[str]:
    """What lies behind the verdict."""
    if assessment.verdict == "within_limits":
        yield "Even allowing for chance, no risk is over its limit, and the attacks caught leaks planted for them."
    for cause in assessment.causes:
        yield cause.text
        if len(cause.explains) > 1:
            yield f"This one leak explains {len(cause.explains)} findings."
    if assessment.verdict != "inconclusive":
        return
    if assessment.regime == "naive":
        yield "Without a holdout, a leak cannot be told from what is true of everybody."
    elif assessment.regime == "synthetic_only":
        yield "Without the real data, no attack can be marked right or wrong."
    else:
        yield from _unsettled(assessment)
    yield from (n.text for n in assessment.notices if n.blocks)


def _unsettled(assessment: Assessment) -> Iterator[str]:
    unsettled = {name: f for name, f in assessment.findings.items() if f.outcome in ("inconclusive", "not_tested")}
    bounds = {
        name: f.risk_under for name, f in unsettled.items() if f.risk_under and (f.limit or 0) < f.risk_under < 0.99
    }
    if bounds:
        under = [f"{rounded_up(bound)} for {title(name).lower()}" for name, bound in bounds.items()]
        yield f"Chance leaves too much doubt. On a scale of 0 to 1, the risk is under {listed(under, None)}."
    others = {name: finding.reason for name, finding in unsettled.items() if name not in bounds}
    for reason in dict.fromkeys(others.values()):
        yield f"{titles(name for name in others if others[name] == reason).capitalize()}: {reason}"


def usefulness(assessment: Assessment) -> str | None:
    found = assessment.usefulness
    if found is None:
        return None
    real = figure(found.real_sample_accuracy)
    said = f"Accuracy {figure(found.accuracy)}, where a real sample of this size scores {real}."
    if found.little_better_than_shuffled:
        return f"{said} It is little better than shuffled columns: how they relate is lost."
    for model in found.models[:1]:
        said += (
            f" A model of {quoted([model.column])} scores {model.release:.2f}, against {model.real:.2f} from real data."
        )
    return said


def repaired(assessment: Assessment) -> str | None:
    repair = assessment.circumstances.repair
    return f"auditbox repaired this release: it {steps_done(repair.steps)}." if repair else None


def rehearsed(assessment: Assessment) -> str | None:
    rehearsal = assessment.measurements.rehearsal
    if rehearsal is None:
        return None
    tied = all(tie.holds for tie in rehearsal.ties)
    return (
        f"The procedure was measured, not this file: {many(rehearsal.rounds, 'round')} on halves of "
        f"{people(rehearsal.people)}. The file was searched for copies, and "
        + (
            "is no closer to real people, and no larger, than the rounds' releases."
            if tied
            else "does not match the rounds."
        )
    )


def not_tested(assessment: Assessment) -> Iterator[str]:
    """Everything that the result does not cover, the particular before the general."""
    findings, measurements = dict(assessment.findings.items()), assessment.measurements
    if missing := [name for name, finding in findings.items() if finding.outcome == "not_tested"]:
        yield "Every risk." if len(missing) == len(findings) else f"{titles(missing).capitalize()}."
    yield from (notice.text for notice in assessment.notices if notice.topic in _GAPS)
    if excluded := [c for c in measurements.intake.columns if c.in_release and c.role == "excluded" and not c.tested]:
        named = (quoted([column.name]) + (f" ({column.reason})" if column.reason else "") for column in excluded)
        yield f"Excluded by the plan: {listed(named, 4)}."
    passed = {name: finding for name, finding in findings.items() if finding.outcome == "within_limit"}
    if partly := [name for name, finding in passed.items() if finding.views_left_out]:
        yield f"{titles(partly).capitalize()} in parts of the data where the attacks proved too weak."
    others = "further releases" if measurements.intake.also_released else "other releases"
    yield f"Access to the generator, {others}, outside data and future attacks."
    if unproven := sum(len(finding.unproven_attacks) for finding in passed.values()):
        yield f"{many(unproven, 'further attack')} ran without being shown to work on this data."
