"""Ruleset 1, by which auditbox 0.1.0 decided. Frozen: every bundle of that version is checked against it.

It reads `evidence.json` and `policy.toml` as they were stored, and imports nothing from the rest of auditbox. The
decision has the shape of `evidence.json`, less the sentences and the advice.
"""

import hashlib
import math
import tomllib
from collections.abc import Iterator

from auditbox.judging.ruleset1.case import Case, Json
from auditbox.judging.ruleset1.findings import findings_of
from auditbox.judging.ruleset1.notices import notices_of, provenance_of

_LIMITS = {
    "singling_out": "Singling out",
    "linkability": "Linkability",
    "inference": "Inference",
    "inference_excess": "Inference: excess that always passes",
    "membership": "Membership: advantage",
    "membership_tpr_at_1pct_fpr": "Membership: TPR at 1% FPR",
    "membership_tpr_at_0_1pct_fpr": "Membership: TPR at 0.1% FPR",
    "reencoding": "Re-encoding: advantage",
}
_NINE_IN_TEN = 1.28
"""The normal distribution's 90th percentile."""


def decision(evidence: Json, policy: bytes) -> Json:
    rules = tomllib.loads(policy.decode("utf-8-sig"))
    case = Case(evidence["measurements"], evidence["declared"], rules)
    findings, provenance = findings_of(case), provenance_of(case, evidence["holdout"]["claimed"])
    notices = list(notices_of(case, provenance, evidence["sandbox"]["layers"]))
    return {
        "verdict": _verdict({finding["outcome"] for finding in findings.values()}, notices),
        "regime": case.regime,
        "holdout": {"provenance": provenance},
        "findings": findings,
        "notices": notices,
        "smallest_leak_caught": _smallest_leak(case),
        "policy": {
            "id": rules["id"],
            "version": str(rules["version"]),
            "sha256": hashlib.sha256(policy).hexdigest(),
            "description": rules["description"],
            "review_months": int(float(rules["review_months"])),
            "rules": [
                {"name": name, "limit": limit, "reason": rules[key]["reason"]} for key, name, limit in _printed(rules)
            ],
        },
    }


def _verdict(outcomes: set[str], notices: list[Json]) -> str:
    """Without a holdout membership is never tested, so only the residual regime can pass."""
    if "exceeds" in outcomes:
        return "exceeds"
    if outcomes & {"inconclusive", "not_tested"} or any(notice["blocks"] for notice in notices):
        return "inconclusive"
    return "within_limits"


def _smallest_leak(case: Case) -> float | None:
    """The share of members whose exact copies would be both beyond chance and over the limit, nine times in ten."""
    exact = next((count for count in case.counts("copies") if count["test"] == "exact"), None)
    if exact is None or exact["detectable"] is None or not case.fired("copies"):
        return None
    allowed = case.people_allowed(exact, case.training_fraction) + _NINE_IN_TEN * math.sqrt(exact["expected"])
    return float(min(1.0, max(exact["detectable"], math.floor(allowed) + 1) / exact["people"]))


def _printed(rules: Json) -> Iterator[tuple[str, str, str]]:
    """Each rule's key, with its name and its limit as the report printed them."""
    for key, name in _LIMITS.items():
        limit = rules[key]["limit"]
        yield key, name, f"{limit:.2f}" if round(limit, 2) == limit else f"{limit:g}"
    copies, generator = rules["copies"], rules["generator"]
    share = [f"{copies['share'] * 100:g}%"] if "share" in copies else []
    people = [f"{copies['people']:,} people"] if "people" in copies else []
    yield "copies", "Copies beyond chance", " or ".join(share + people)
    yield "holdout", "Least holdout provenance", rules["holdout"]["least_provenance"]
    epsilon = float(generator["most_epsilon"])
    yield "generator", "Unproven generator", f"{generator['unproven']}, unless epsilon ≤ {epsilon:g}"
    if rates := rules.get("match_rates"):
        limits = {kind: rates.get(f"{kind}_match_rate") for kind in ("expected", "true")}
        yield "match_rates", "Match rates", ", ".join(f"{k} {v:g}" for k, v in limits.items() if v is not None)
    if "sandbox" in rules:
        yield "sandbox", "Sandbox layers", ", ".join(rules["sandbox"]["layers"])
