"""From the measures and counts of one finding to its outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from auditbox.evidence.base import NO_HOLDOUT, REGIME_LABELS, FindingName, Interval, Outcome
from auditbox.evidence.declaration import Declaration
from auditbox.evidence.descriptive import Descriptive
from auditbox.evidence.judgement import Finding, Findings, MembershipFinding, ReencodingFinding
from auditbox.evidence.measurements import Count, Measure, Measurements, Quantity
from auditbox.judging import words
from auditbox.judging.limits import limit_of, people_allowed, stand, trips
from auditbox.judging.model import Policy
from auditbox.judging.power import holdout_to_settle

GET_A_HOLDOUT = "Cut a holdout with “auditbox split” before generation, generate again, and run with it."
_MORE_PEOPLE = "More real people on both sides would settle it; a larger holdout alone would not."
_NO_POWER = "The attack did not exceed even on a full copy of the members, so a low result here would mean nothing."
_COPIES_FIRST = "A copy is the simplest encoding, so deal with the copies first. If this finding still exceeds:"
_NO_POWER_SETTLE = "Audit more people or more detailed columns, or assess the table by other means."


@dataclass(frozen=True)
class Case:
    measurements: Measurements
    declared: Declaration
    policy: Policy

    @property
    def naive(self) -> bool:
        return self.measurements.regime == "naive"

    @property
    def holdout_set_aside(self) -> bool:
        return any(check.contradicts for check in self.measurements.holdout_checks)

    def measures(self, name: FindingName) -> list[Measure]:
        return [measure for measure in self.measurements.measures if measure.finding == name]

    def counts(self, name: FindingName) -> list[Count]:
        return [count for count in self.measurements.counts if count.finding == name]

    def tripped(self, name: FindingName) -> tuple[Count, ...]:
        """Those that give away the most people come first."""
        found = (count for count in self.counts(name) if trips(count, self.policy, self.declared.training_fraction))
        return tuple(sorted(found, key=lambda count: count.expected - count.observed))

    def fired(self, name: FindingName) -> bool:
        """Whether the planted leak would have failed this finding."""
        planted = self.measurements.planted
        return planted is not None and (
            any(stand(measure, self.policy) == "exceeds" for measure in planted.measures if measure.finding == name)
            or any(trips(count, self.policy, 1) for count in planted.counts if count.finding == name)
        )


def find_all(case: Case) -> Findings:
    finders: dict[FindingName, Callable[[Case], Finding]] = {
        "singling_out": _singling_out,
        "linkability": lambda case: _between_columns(case, "linkability"),
        "inference": lambda case: _between_columns(case, "inference"),
        "membership": _membership,
        "copies": _copies,
        "reencoding": _reencoding,
        "identity": _identity,
    }
    return Findings.model_validate({name: dict(_untested(case, name) or find(case)) for name, find in finders.items()})


def _untested(case: Case, name: FindingName) -> Finding | None:
    if case.measurements.regime == "synthetic_only":
        return Finding(
            outcome="not_tested",
            label="not tested — no real data provided",
            reason="Nothing can be measured from the release alone.",
            settle="Run again with the training file and a holdout.",
        )
    if case.measurements.only is not None and name not in case.measurements.only:
        reason = "Only some of the findings were asked for."
        return Finding(outcome="not_tested", label="not tested — not asked for", reason=reason, settle="Run them all.")
    return None


def _on_scale(interval: Interval) -> Interval:
    """A negative risk means only that chance favoured the holdout."""
    return Interval(**{end: max(0.0, value) for end, value in interval})


def _finding(name: FindingName, outcome: Outcome, label: str, reason: str, **fields: Any) -> Finding:
    remedy = words.remedy(name, fields.get("drivers", ())) if outcome in ("exceeds", "inconclusive") else None
    return Finding(outcome=outcome, label=label, reason=reason, remedy=remedy, **fields)


def _not_applicable(reason: str) -> Finding:
    return Finding(outcome="not_applicable", label="not applicable", reason=reason)


def _from_counts(case: Case, name: FindingName, label: str, **fields: Any) -> Finding:
    tripped = case.tripped(name)
    drivers = tuple(dict.fromkeys(column for count in tripped for column in count.drivers))
    return _finding(name, "exceeds", label, words.counted(tripped[0]), tripped=tripped, drivers=drivers, **fields)


def _from_measures(case: Case, name: FindingName) -> Finding:
    """The worst of several: any that exceeds decides, and passing needs every judged one within."""
    policy, label, fired = case.policy, REGIME_LABELS[case.measurements.regime], case.fired(name)
    standings = [(measure, stand(measure, policy)) for measure in case.measures(name)]
    over, unsure, within, small = (
        [measure for measure, standing in standings if standing == wanted]
        for wanted in ("exceeds", "inconclusive", "within_limit", "small_excess")
    )
    if not (over or unsure or within or small):
        reason = "There were too few people, or too few rows in the release, to attack."
        return Finding(outcome="not_tested", label="not tested — too few people", reason=reason, settle=_MORE_PEOPLE)
    over.sort(key=lambda measure: (measure.standing != "judged", measure.group != "everyone", -measure.value.estimate))
    ranked = over + [m for some in (unsure, within, small) for m in sorted(some, key=lambda m: -m.value.high)]
    decisive = ranked[0]
    worst = next(measure for measure in ranked if not measure.quantity.startswith("tpr"))
    drivers = worst.drivers
    if name == "inference":
        drivers = tuple(dict.fromkeys(measure.columns[0] for measure in over or unsure or ranked[:1]))
    shown: dict[str, Any] = {"drivers": drivers, "planted_leak_fired": fired}
    number = {"risk": _on_scale(worst.value), "limit": limit_of(worst, policy), "worst": worst}
    subject, limit = words.subject(decisive), f"the limit of {words.figure(limit_of(decisive, policy))}"
    if over and not case.naive:
        reason = f"{subject} is over {limit}, even allowing for chance."
        return _finding(name, "exceeds", label, reason, exceeded=over, **shown, **number)
    if case.naive and (over or unsure):
        reason = f"{subject} may be over {limit}. Without a holdout, leakage cannot be told from a faithful model."
        return _finding(name, "inconclusive", label, reason, settle=GET_A_HOLDOUT, **shown, **number)
    if unsure:
        sizes = [holdout_to_settle(measure, case.measurements, policy) for measure in unsure]
        needed = None if None in sizes else max(filter(None, sizes))
        settle = f"A holdout of about {needed:,} people would likely settle it." if needed else _MORE_PEOPLE
        reason = f"{subject} could lie on either side of {limit}."
        return _finding(name, "inconclusive", label, reason, settle=settle, holdout_needed=needed, **shown, **number)
    if not fired:
        return _finding(name, "inconclusive", label, _NO_POWER, settle=_NO_POWER_SETTLE, **shown)
    reason = "Every judged measure is within its limit, and the same attacks exceed on a planted copy."
    return _finding(name, "within_limit", label, reason, **shown, **number)


def _singling_out(case: Case) -> Finding:
    if case.measurements.unique_people == 0 and not any(measure.members for measure in case.measures("singling_out")):
        return _not_applicable("Nobody is unique in these columns, so no description can single anyone out.")
    return _from_measures(case, "singling_out")


def _between_columns(case: Case, name: FindingName) -> Finding:
    if case.measurements.attacked_columns < 2:
        return _not_applicable("It takes two columns, and only one was attacked.")
    return _from_measures(case, name)


def _needing_a_holdout(case: Case, name: FindingName) -> Finding:
    if not case.naive:
        return _from_measures(case, name)
    label = "not tested — the holdout was contradicted" if case.holdout_set_aside else NO_HOLDOUT
    reason = "This test is the contrast between members and other people, so it has no form without a usable holdout."
    return Finding(outcome="not_tested", label=label, reason=reason, settle=GET_A_HOLDOUT)


def _membership(case: Case) -> MembershipFinding:
    fields, details = dict(_needing_a_holdout(case, "membership")), case.measurements.membership
    if details is None:
        return MembershipFinding(**fields)
    epsilon = case.declared.generator.epsilon
    if epsilon is not None and details.epsilon_low > epsilon:
        reason = f"The attack shows that epsilon is at least {details.epsilon_low:.2f}; {epsilon:g} was declared."
        remedy = "Ask the generator's proponent why the guarantee fails. " + words.remedy(
            "membership", fields["drivers"]
        )
        fields |= {"outcome": "exceeds", "reason": reason, "remedy": remedy, "settle": None, "holdout_needed": None}
    everyone: dict[Quantity, Interval] = {
        m.quantity: m.value for m in case.measures("membership") if m.group == "everyone"
    }
    return MembershipFinding(
        **fields,
        auc=details.auc,
        tpr_at_1pct_fpr=everyone.get("tpr_at_1pct_fpr"),
        tpr_at_0_1pct_fpr=everyone.get("tpr_at_0_1pct_fpr"),
    )


def _reencoding(case: Case) -> ReencodingFinding:
    found, details = _needing_a_holdout(case, "reencoding"), case.measurements.reencoding
    decoder = details.decoder if details else None
    if tripped := case.tripped("reencoding"):
        if found.outcome == "exceeds":
            found = found.model_copy(update={"tripped": tripped})
        else:
            found, decoder = _from_counts(case, "reencoding", "decoded without a control group"), tripped[0].test
    if found.outcome == "exceeds" and case.tripped("copies"):
        found = found.model_copy(update={"remedy": f"{_COPIES_FIRST} {found.remedy}"})
    return ReencodingFinding(**dict(found), auc=details.auc if details else None, decoder=decoder)


def _copies(case: Case) -> Finding:
    label = "copies beyond chance, with no holdout" if case.naive else "copies beyond chance, holdout-adjusted"
    fired, tripped = case.fired("copies"), case.tripped("copies")
    shown = next(iter(tripped or case.counts("copies")), None)
    number: dict[str, Any] = {}
    if shown and shown.share:
        allowed = people_allowed(shown, case.policy, case.declared.training_fraction)
        number = {"risk": _on_scale(shown.share), "limit": allowed / shown.people}
    if tripped:
        return _from_counts(case, "copies", label, planted_leak_fired=fired, **number)
    if not fired or shown is None:
        nobody = "Nobody is unique in these columns, so a copied row cannot be told from a chance one."
        reason = nobody if case.measurements.unique_people == 0 else _NO_POWER
        settle = GET_A_HOLDOUT if case.naive and case.measurements.unique_people else _NO_POWER_SETTLE
        return _finding("copies", "inconclusive", label, reason, settle=settle, planted_leak_fired=fired)
    reason = f"No test finds copies that are both beyond chance and over the limit. {words.counted(shown)}"
    return _finding("copies", "within_limit", label, reason, planted_leak_fired=True, **number)


def _identity(case: Case) -> Finding:
    if case.tripped("identity"):
        return _from_counts(case, "identity", "identifiers beyond chance")
    examined = any(count.people for count in case.counts("identity"))
    clear = " No identifier or free text reappears beyond chance." if examined else ""
    synthesis, rule = case.declared.generator.synthesis, case.policy.match_rates
    if synthesis != "partial":
        kind = "is declared fully synthetic" if synthesis else "is not declared partially synthetic"
        return _not_applicable(f"The release {kind}: match rates need rows that each stand for a real person.{clear}")
    described = case.measurements.descriptive or Descriptive()
    rates = described.match_rates
    if rates is None:
        return Finding(
            outcome="not_tested",
            label="not tested — no match rates",
            reason=described.no_match_rates or "The match rates of this partially synthetic release were not measured.",
            settle="Keep the training file's row order or a shared identifier, and declare the quasi-identifiers.",
        )
    reason = f"The expected match rate is {rates.expected_match_rate:.1%} and the true one {rates.true_match_rate:.1%}"
    if rule is None:
        return _not_applicable(f"{reason}. The policy sets no limit on them, so they are not judged.{clear}")
    pairs = ((rates.expected_match_rate, rule.expected_match_rate), (rates.true_match_rate, rule.true_match_rate))
    rate, limit = max(((r, most) for r, most in pairs if most is not None), key=lambda pair: pair[0] - pair[1])
    # Every member is counted, so there is no sampling error.
    fields = {"risk": Interval(estimate=rate, low=rate, high=rate), "limit": limit, "drivers": rates.columns}
    if rate > limit:
        return _finding("identity", "exceeds", "match rate", f"{reason}, over the limit of {limit:g}.", **fields)
    return _finding("identity", "within_limit", "match rate", f"{reason}, within the limit.{clear}", **fields)
