"""Why a release exceeds. One leak fails several findings, so they are traced to one cause, with one remedy."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from auditbox.evidence.base import FindingName
from auditbox.evidence.judgement import Assessment, Cause, Finding
from auditbox.evidence.measurements import Count, Measure
from auditbox.words import remedies

_EXPLAINS = 0.5
"""A suspect is the cause when it reaches at least this share of the members whom the strongest attack reaches."""

_STANDS_OUT = 1.5
"""A view holds the leak when its membership attack does this much better than the attack on whole rows."""


class Suspect(NamedTuple):
    kind: str
    reach: float
    """The share of members whom it gives away, beyond chance."""
    columns: tuple[str, ...] = ()
    counted: Count | None = None


def causes_of(assessment: Assessment) -> tuple[Cause, ...]:
    """Identifiers are tested apart from the other columns, so they can be a cause beside another."""
    over = {name: finding for name, finding in assessment.findings.items() if finding.outcome == "exceeds"}
    identity = over.pop("identity", None)
    main = _main_suspect(assessment, over) if over else None
    found: list[tuple[Suspect, tuple[FindingName, ...]]] = [(main, tuple(over))] if main else []
    if identity:
        own = _counted("identifiers", identity.tripped) or Suspect("match_rates", 0, identity.drivers)
        if main and main.kind in ("copies", "histories") and main.reach >= _EXPLAINS * own.reach:
            found = [(main, (*over, "identity"))]
        else:
            found.insert(0, (own._replace(columns=identity.drivers), ("identity",)))
    read = assessment.measurements.intake.columns
    return tuple(
        Cause(
            kind=suspect.kind,
            columns=suspect.columns,
            explains=explains,
            text=remedies.cause(suspect.kind, suspect.columns, suspect.counted),
            remedy=remedies.remedy(suspect.kind, suspect.columns, read),
        )
        for suspect, explains in found
    )


def _main_suspect(assessment: Assessment, over: dict[FindingName, Finding]) -> Suspect:
    failed: list[Measure | Count] = [measure for found in over.values() for measure in found.exceeded]
    failed += [count for found in over.values() for count in found.tripped]
    if not failed:
        return Suspect("guarantee", 0)
    drivers = next((found.drivers for found in (over.get("membership"), *over.values()) if found and found.drivers), ())
    if all(each.view.with_earlier_releases for each in failed):
        return Suspect("earlier_releases", 0, drivers)
    if own := [name for name in over if remedies.has_own_words(name)]:
        return Suspect(own[0], 0, over[own[0]].drivers, over[own[0]].count)
    failed = [each for each in failed if not each.view.with_earlier_releases]
    suspects = list(_suspects(assessment, failed))
    advantages = [measure.value.estimate for measure in _advantages(failed, "membership")]
    strongest = max([0.0, *advantages, *(suspect.reach for suspect in suspects)])
    enough = (suspect for suspect in suspects if suspect.reach >= _EXPLAINS * strongest)
    return next(enough, Suspect("overfitting", strongest, drivers))


def _suspects(assessment: Assessment, failed: list[Measure | Count]) -> Iterator[Suspect]:
    """Whole copies first, since they look like each of the others too."""
    counts = [each for each in failed if isinstance(each, Count)]
    copies = [count for count in counts if count.finding == "copies" and count.test != "rare_values"]
    # Any generator that overfits leaves some blurred copies. They are the cause only when most people have one.
    copies = [count for count in copies if count.test != "blurred" or count.observed > _EXPLAINS * count.people]
    whole = [count for count in copies if count.view.kind == "rows" and count.test != "in_place"]
    histories = [count for count in copies if count.view.kind == "people"]
    decoded = _advantages(failed, "reencoding")
    yield from filter(None, [_counted("copies", whole), _counted("histories", histories)])
    rare = _counted("rare_values", (count for count in counts if count.test == "rare_values"))
    parts = [
        *_views_that_stand_out(assessment, failed),
        _counted("block", (c for c in copies if c not in whole + histories)),
    ]
    parts = [part for part in parts if part and not (rare and len(part.columns) == 1 and part.kind == "block")]
    disguises = [Suspect("reencoding", measure.value.estimate, measure.drivers) for measure in decoded]
    others = [*parts, rare, _counted("reencoding", counts, "reencoding"), *disguises]
    # A block that is passed through repeats its rare values too, so the others must reach clearly further than it.
    yield from sorted(filter(None, others), key=lambda suspect: -suspect.reach * (1 if suspect in parts else 0.9))


def _views_that_stand_out(assessment: Assessment, failed: list[Measure | Count]) -> Iterator[Suspect]:
    on_rows = (m for m in _advantages(assessment.measurements.measures, "membership") if m.view.kind == "rows")
    floor = _STANDS_OUT * max((measure.value.estimate for measure in on_rows), default=0)
    for each in _advantages(failed, "membership"):
        if each.view.kind != "rows" and each.value.estimate > floor:
            kind = "histories" if each.view.kind == "people" else "block"
            yield Suspect(kind, each.value.estimate, each.view.columns or each.drivers)


def _counted(kind: str, counts: Iterable[Count], finding: FindingName | None = None) -> Suspect | None:
    """The count that reaches furthest. Of those that tie, the first, since a test comes before its looser forms."""
    reach = {c: (c.observed - c.expected) / c.people for c in counts if finding in (None, c.finding) and c.people}
    count = next((c for c in reach if reach[c] >= 0.9 * max(reach.values())), None)
    return Suspect(kind, reach[count], count.view.columns or count.drivers, count) if count else None


def _advantages(made: Iterable[Measure | Count], finding: FindingName) -> list[Measure]:
    wanted = (finding, "advantage", "everyone")
    return [each for each in made if isinstance(each, Measure) and (each.finding, each.quantity, each.group) == wanted]
