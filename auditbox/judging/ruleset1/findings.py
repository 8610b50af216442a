"""Ruleset 1: the outcome and the numbers of each finding."""

from collections.abc import Callable
from typing import Any

from auditbox.judging.ruleset1.case import Case, Json

_RATES = ("tpr_at_1pct_fpr", "tpr_at_0_1pct_fpr")


def findings_of(case: Case) -> dict[str, Json]:
    finders: dict[str, Callable[[Case], Json]] = {
        "singling_out": _singling_out,
        "linkability": lambda case: _between_columns(case, "linkability"),
        "inference": lambda case: _between_columns(case, "inference"),
        "membership": _membership,
        "copies": _copies,
        "reencoding": _reencoding,
        "identity": _identity,
    }
    own = {"membership": ("auc", *_RATES), "reencoding": ("auc", "decoder")}
    only = case.measurements["only"]
    asked = () if case.regime == "synthetic_only" else finders if only is None else only
    return {
        name: dict.fromkeys(own.get(name, ())) | (find(case) if name in asked else _finding("not_tested"))
        for name, find in finders.items()
    }


def _finding(outcome: str, **fields: Any) -> Json:
    blank: Json = {"risk": None, "limit": None, "worst": None, "planted_leak_fired": None}
    return {"outcome": outcome, "drivers": [], "exceeded": [], "tripped": []} | blank | fields


def _on_scale(interval: Json) -> Json:
    return {end: max(0.0, value) for end, value in interval.items()}


def _from_counts(tripped: list[Json], **fields: Any) -> Json:
    drivers = list(dict.fromkeys(column for count in tripped for column in count["drivers"]))
    return _finding("exceeds", tripped=tripped, drivers=drivers, **fields)


def _from_measures(case: Case, name: str) -> Json:
    """The worst of several: any that exceeds decides, and passing needs every judged one within."""
    over, unsure, within, small = (
        [measure for measure in case.measures(name) if case.stand(measure) == wanted]
        for wanted in ("exceeds", "inconclusive", "within_limit", "small_excess")
    )
    over.sort(key=lambda m: (m["standing"] != "judged", m["group"] != "everyone", -m["value"]["estimate"]))
    ranked = over + [m for some in (unsure, within, small) for m in sorted(some, key=lambda m: -m["value"]["high"])]
    if not ranked:
        return _finding("not_tested")
    worst = next(measure for measure in ranked if measure["quantity"] not in _RATES)
    drivers = worst["drivers"]
    if name == "inference":
        drivers = list(dict.fromkeys(measure["columns"][0] for measure in over or unsure or ranked[:1]))
    shown = {"drivers": drivers, "planted_leak_fired": case.fired(name)}
    number = {"risk": _on_scale(worst["value"]), "limit": case.limit(worst), "worst": worst}
    if over and case.regime != "naive":
        return _finding("exceeds", exceeded=over, **shown, **number)
    if over or unsure:
        return _finding("inconclusive", **shown, **number)
    return _finding("within_limit", **shown, **number) if case.fired(name) else _finding("inconclusive", **shown)


def _singling_out(case: Case) -> Json:
    if case.measurements["unique_people"] == 0 and not any(m["members"] for m in case.measures("singling_out")):
        return _finding("not_applicable")
    return _from_measures(case, "singling_out")


def _between_columns(case: Case, name: str) -> Json:
    return _finding("not_applicable") if case.measurements["attacked_columns"] < 2 else _from_measures(case, name)


def _needing_a_holdout(case: Case, name: str) -> Json:
    return _finding("not_tested") if case.regime == "naive" else _from_measures(case, name)


def _membership(case: Case) -> Json:
    found, details = _needing_a_holdout(case, "membership"), case.measurements["membership"]
    if details is None:
        return found
    epsilon = case.generator["epsilon"]
    if epsilon is not None and details["epsilon_low"] > epsilon:
        found["outcome"] = "exceeds"
    everyone = {m["quantity"]: m["value"] for m in case.measures("membership") if m["group"] == "everyone"}
    return found | {"auc": details["auc"]} | {rate: everyone.get(rate) for rate in _RATES}


def _reencoding(case: Case) -> Json:
    found, details = _needing_a_holdout(case, "reencoding"), case.measurements["reencoding"]
    named = {"auc": details["auc"], "decoder": details["decoder"]} if details else {}
    tripped = case.tripped("reencoding")
    if tripped and found["outcome"] != "exceeds":
        return _from_counts(tripped) | named | {"decoder": tripped[0]["test"]}
    return found | named | {"tripped": tripped}


def _copies(case: Case) -> Json:
    fired, tripped = case.fired("copies"), case.tripped("copies")
    shown = next(iter(tripped or case.counts("copies")), None)
    number = {}
    if shown and shown["share"]:
        allowed = case.people_allowed(shown, case.training_fraction)
        number = {"risk": _on_scale(shown["share"]), "limit": allowed / shown["people"]}
    if tripped:
        return _from_counts(tripped, planted_leak_fired=fired, **number)
    if not fired or shown is None:
        return _finding("inconclusive", planted_leak_fired=fired)
    return _finding("within_limit", planted_leak_fired=True, **number)


def _identity(case: Case) -> Json:
    if tripped := case.tripped("identity"):
        return _from_counts(tripped)
    if case.generator["synthesis"] != "partial":
        return _finding("not_applicable")
    rates = (case.measurements["descriptive"] or {}).get("match_rates")
    if rates is None:
        return _finding("not_tested")
    rule = case.rules.get("match_rates")
    if rule is None:
        return _finding("not_applicable")
    pairs = ((rates[key], rule[key]) for key in ("expected_match_rate", "true_match_rate") if key in rule)
    rate, limit = max(pairs, key=lambda pair: pair[0] - pair[1])
    risk = dict.fromkeys(("estimate", "low", "high"), rate)
    return _finding("exceeds" if rate > limit else "within_limit", risk=risk, limit=limit, drivers=rates["columns"])
