"""From the measures and counts of one finding to its outcome.

Any view can fail a finding. To be within its limit, a finding needs a view in which its attacks caught their planted
leak, and every judged measure must be within its limit, except in the views where they missed it. A view without
planted leaks, such as a block, reruns attacks that another view has put to the test, and is never left out.
"""

from collections.abc import Callable
from typing import Any

from auditbox.evidence.base import FindingName, Interval, Reason, because
from auditbox.evidence.judgement import Finding, Findings
from auditbox.evidence.measurements import Count, Measure
from auditbox.judging.ruleset3.attackers import epsilon_shown
from auditbox.judging.ruleset3.case import Case
from auditbox.judging.ruleset3.limits import SLIGHT_RISK, limit_of, most_gained, people_allowed, people_exposed, rule_on
from auditbox.judging.ruleset3.outside import found_outside
from auditbox.judging.ruleset3.policy import Limit


def find_all(case: Case) -> Findings:
    """Those with rules of their own, then any other that has a limit or was measured."""
    measured: tuple[Measure | Count, ...] = (*case.measurements.measures, *case.measurements.counts)
    names = dict.fromkeys((*_OWN_RULES, *case.policy.further_findings, *(each.finding for each in measured)))
    return Findings.model_validate({name: _find(case, name) for name in names})


def _find(case: Case, name: FindingName) -> Finding:
    if case.measurements.regime == "synthetic_only":
        return _not_tested("no_real_data")
    if case.measurements.only is not None and name not in case.measurements.only:
        return _not_tested("not_asked_for")
    found = _OWN_RULES.get(name, _general)(case, name)
    if found.outcome in ("within_limit", "not_applicable") and (over := case.over_the_limit(name)):
        doubt = {"outcome": "inconclusive", "why": because("found.count_unsure"), "drivers": over[0].drivers}
        found = _amended(found, count=over[0], **doubt, **({} if found.worst else _share(case, over[0])))
    return _amended(found, **_claims(case, name)) if found.outcome not in ("not_tested", "not_applicable") else found


def _general(case: Case, name: FindingName) -> Finding:
    measures, counts, tripped = case.measures(name), case.counts(name), case.tripped(name)
    # Counts are tripwires. They can settle only a finding that has no limit on a risk.
    if counts and not measures and not isinstance(case.policy.rule(name), Limit):
        return _from_counts(case, name)
    found = _from_measures(case, name)
    if not tripped:
        return found
    if found.outcome == "exceeds":
        return _amended(found, tripped=tripped)
    # The risk is an average, and stays on record beside the count that overrules it.
    average = {"risk": found.risk, "limit": found.limit, "worst": found.worst}
    return _amended(_tripped(tripped), planted_leak_fired=found.planted_leak_fired, **average)


def _from_measures(case: Case, name: FindingName) -> Finding:
    """The worst of several: any that exceeds decides, and passing needs every judged one within."""
    policy, measures = case.policy, case.measures(name)
    if any(limit_of(measure, policy) is None for measure in measures):
        return _not_tested("no_limit")
    ruled = [(measure, rule_on(measure, policy)) for measure in measures]
    over = [measure for measure, outcome in ruled if outcome == "exceeds"]
    judged = [measure for measure in measures if measure.standing == "judged"]
    if not (over or judged):
        return _not_tested("too_few_people")
    proven = {each.view for each in case.caught(name) if isinstance(each, Measure)} & {m.view for m in judged}
    unproven = case.planted_views - proven if proven else set()
    required = [(m, outcome) for m, outcome in ruled if m.standing == "judged" and m.view not in unproven]
    unsure, within, small = (
        sorted((m for m, outcome in required if outcome == wanted), key=lambda m: -m.value.high)
        for wanted in ("inconclusive", "within_limit", "small_excess")
    )
    over = _gravest_first(over)
    ranked = [*over, *unsure, *within, *small]
    decisive, risks = ranked[0], [measure for measure in ranked if not _at_few_false_alarms(measure)]
    worst = (risks or ranked)[0]
    drivers = decisive.drivers or worst.drivers
    if name == "inference":
        drivers = tuple(dict.fromkeys(measure.columns[0] for measure in over or unsure or ranked[:1]))
    shown: dict[str, Any] = {"drivers": drivers, "planted_leak_fired": bool(proven)}
    number: dict[str, Any] = {"risk": _on_scale(worst.value), "limit": limit_of(worst, policy), "worst": worst}

    def why(code: str) -> Reason:
        return because(f"found.{code}", limit=limit_of(decisive, policy) or 0.0)

    if over and not case.naive:
        return Finding(outcome="exceeds", why=why("over"), exceeded=tuple(over), **shown, **number)
    if over or unsure:
        # An attack that missed its planted leak puts no bound on anything.
        bounds = [max(0.0, m.value.high) for m in risks if proven and rule_on(m, policy) != "small_excess"]
        open_: dict[str, Any] = {"unsettled": (*over, *unsure), "risk_under": max(bounds, default=None)}
        return Finding(outcome="inconclusive", why=why("naive" if case.naive else "unsure"), **shown, **number, **open_)
    if not proven:
        return Finding(outcome="inconclusive", why=because("found.no_power"), **shown)
    return Finding(outcome="within_limit", why=because("found.within"), **shown, **number)


def _gravest_first(over: list[Measure]) -> list[Measure]:
    """Risks for everyone, from the largest. A judged one leads unless a tripwire is clearly above it."""
    ranked = sorted(over, key=lambda m: (_at_few_false_alarms(m), m.group != "everyone", -m.value.estimate))
    alike = (m for m in ranked if (m.quantity, m.group) == (ranked[0].quantity, ranked[0].group))
    leader = next((m for m in alike if m.standing == "judged" and m.value.high >= ranked[0].value.estimate), None)
    return sorted(ranked, key=lambda measure: measure is not leader)


def _from_counts(case: Case, name: FindingName) -> Finding:
    tripped, views = case.tripped(name), {each.view for each in case.caught(name)}
    proven = [count for count in case.counts(name) if count.view in views and count.people]
    if tripped:
        return _amended(_tripped(tripped), planted_leak_fired=bool(proven), **_share(case, tripped[0]))
    if not proven:
        code = "nobody_unique" if name == "copies" and case.measurements.unique_people == 0 else "no_power"
        return Finding(outcome="inconclusive", why=because(f"found.{code}"), planted_leak_fired=False)
    shown, why = proven[0], because("found.not_counted")
    return Finding(outcome="within_limit", why=why, count=shown, planted_leak_fired=True, **_share(case, shown))


def _tripped(tripped: tuple[Count, ...]) -> Finding:
    drivers = tuple(dict.fromkeys(column for count in tripped for column in count.drivers))
    return Finding(outcome="exceeds", why=because("found.counted"), count=tripped[0], tripped=tripped, drivers=drivers)


def _share(case: Case, count: Count) -> dict[str, Any]:
    if count.share is None or not count.people:
        return {}
    allowed = people_allowed(count, case.policy, case.declared.training_fraction)
    share = count.share if people_exposed(count) else Interval(estimate=0, low=0, high=count.share.high)
    return {"risk": _on_scale(share), "limit": allowed / count.people}


def _claims(case: Case, name: FindingName) -> dict[str, Any]:
    run: list[Measure | Count] = [*case.measures(name), *case.counts(name)]
    caught = case.caught(name)
    attacks, proven, views = dict.fromkeys(map(_attack, run)), set(map(_attack, caught)), {c.view for c in caught}
    left_out = (each.view for each in run if views and each.view in case.planted_views - views)
    return {
        "attacks": tuple(attack for attack in attacks if attack in proven),
        "unproven_attacks": tuple(attack for attack in attacks if attack not in proven),
        "views_left_out": tuple(dict.fromkeys(left_out)),
    }


def _singling_out(case: Case, name: FindingName) -> Finding:
    succeeded = case.tripped(name) or any(measure.members for measure in case.measures(name))
    if case.measurements.unique_people == 0 and not succeeded:
        return _not_applicable("nobody_unique")
    return _general(case, name)


def _between_columns(case: Case, name: FindingName) -> Finding:
    if case.measurements.attacked_columns < 2 and not case.measures(name):
        return _not_applicable("one_column")
    found = _general(case, name)
    # Every measure is then within its limit, and what a copy of every member would have given was measured too.
    # An attack that never succeeds on the copy shows nothing about the columns.
    copy = [each for each in case.planted(name) if isinstance(each, Measure) and each.members]
    most = max(map(most_gained, copy), default=1.0)
    if found.why.code == "found.no_power" and case.controlled and most < SLIGHT_RISK:
        return _not_applicable("copy_gains_little", most=max(0.0, most))
    return found


def _needing_a_holdout(case: Case, name: FindingName) -> Finding:
    if case.controlled:
        return _general(case, name)
    if tripped := case.tripped(name):
        return _tripped(tripped)
    return _not_tested("holdout_contradicted" if case.holdout_set_aside else "no_holdout")


def _membership(case: Case, name: FindingName) -> Finding:
    found, details = _needing_a_holdout(case, name), case.measurements.membership
    epsilon = case.declared.generator.epsilon
    if epsilon is not None and epsilon_shown(case) > epsilon:
        why = because("found.epsilon", shown=epsilon_shown(case), declared=epsilon)
        found = _amended(found, outcome="exceeds", why=why, unsettled=(), risk_under=None)
    if details is None:
        return found
    everyone = sorted((m for m in case.measures(name) if m.group == "everyone"), key=lambda m: m.value.estimate)
    highest = {measure.quantity: measure.value for measure in everyone if _at_few_false_alarms(measure)}
    return _amended(found, auc=details.auc, **highest)


def _reencoding(case: Case, name: FindingName) -> Finding:
    found, details = _needing_a_holdout(case, name), case.measurements.reencoding
    decoder = found.count.test if found.count else details.decoder if details else None
    return _amended(found, auc=details.auc if details else None, decoder=decoder)


def _identity(case: Case, name: FindingName) -> Finding:
    """Identifiers and text, and for partially synthetic data the match rates too. The gravest result is shown."""
    examined = any(count.people for count in case.counts(name)) or bool(case.measures(name))
    parts = [_match_rates(case), *found_outside(case)] + ([_general(case, name)] if examined else [])
    gravity = ("exceeds", "inconclusive", "not_tested", "within_limit", "not_applicable")
    return min(parts, key=lambda part: (gravity.index(part.outcome), not part.tripped))


def _match_rates(case: Case) -> Finding:
    if case.declared.generator.synthesis != "partial":
        return _not_applicable("no_identifiers")
    if (repair := case.circumstances.repair) and repair.every_column_redrawn:
        return _not_applicable("redrawn")
    described, rule = case.measurements.descriptive, case.policy.match_rates
    rates = described.match_rates if described else None
    if rates is None:
        return _not_tested("no_match_rates")
    figures = {"expected": rates.expected_match_rate, "true": rates.true_match_rate}
    if rule is None:
        return _not_applicable("match_rates_not_limited", **figures)
    pairs = ((rates.expected_match_rate, rule.expected_match_rate), (rates.true_match_rate, rule.true_match_rate))
    rate, limit = max(((r, most) for r, most in pairs if most is not None), key=lambda pair: pair[0] - pair[1])
    return Finding(
        outcome="exceeds" if rate > limit else "within_limit",
        why=because("found.match_rates", limit=limit, **figures),
        risk=Interval(estimate=rate, low=rate, high=rate),  # every member is counted, so there is no sampling error
        limit=limit,
        drivers=rates.columns,
    )


_OWN_RULES: dict[FindingName, Callable[[Case, FindingName], Finding]] = {
    "singling_out": _singling_out,
    "linkability": _between_columns,
    "inference": _between_columns,
    "membership": _membership,
    "copies": lambda case, name: _general(case, name) if case.counts(name) else _from_counts(case, name),
    "reencoding": _reencoding,
    "identity": _identity,
}


def _at_few_false_alarms(measure: Measure) -> bool:
    return measure.quantity.startswith("tpr")


def _attack(made: Measure | Count) -> str:
    return made.attack if isinstance(made, Measure) else made.test


def _on_scale(interval: Interval) -> Interval:
    """A negative risk means only that chance favoured the holdout."""
    return Interval(**{end: max(0.0, value) for end, value in interval})


def _amended(finding: Finding, **fields: Any) -> Finding:
    return Finding(**dict(finding) | fields)


def _not_tested(code: str) -> Finding:
    return Finding(outcome="not_tested", why=because(f"untested.{code}"))


def _not_applicable(code: str, **args: float) -> Finding:
    return Finding(outcome="not_applicable", why=because(f"inapplicable.{code}", **args))
