"""Ruleset 1: one measure, or one count, against its limit."""

from typing import Any

Json = dict[str, Any]

_BEYOND_CHANCE = 0.001


class Case:
    def __init__(self, measurements: Json, declared: Json, rules: Json) -> None:
        self.measurements, self.generator, self.rules = measurements, declared["generator"], rules
        self.regime: str = measurements["regime"]
        self.training_fraction: float = declared["training_fraction"]

    def measures(self, finding: str) -> list[Json]:
        return [measure for measure in self.measurements["measures"] if measure["finding"] == finding]

    def counts(self, finding: str) -> list[Json]:
        return [count for count in self.measurements["counts"] if count["finding"] == finding]

    def limit(self, measure: Json) -> float:
        low_fpr = measure["quantity"].startswith("tpr")
        return float(self.rules[f"membership_{measure['quantity']}" if low_fpr else measure["finding"]]["limit"])

    def stand(self, measure: Json) -> str:
        """Within when the upper end is; over when the corrected lower end is. An inference may pass by its excess."""
        limit, small = self.limit(measure), self.rules["inference_excess"]["limit"]
        excess = measure["excess"] if measure["finding"] == "inference" else None
        if measure["corrected_low"] > limit and (excess is None or excess["low"] > small):
            return "exceeds"
        if measure["standing"] == "tripwire":
            return "silent"
        if measure["value"]["high"] <= limit:
            return "within_limit"
        return "small_excess" if excess and excess["high"] <= small else "inconclusive"

    def people_allowed(self, count: Json, training_fraction: float) -> float:
        if count["finding"] == "identity":
            return 0
        rule, scales = self.rules["copies"], {"people": training_fraction, "share": count["people"]}
        return float(min(rule[key] * scale for key, scale in scales.items() if key in rule))

    def trips(self, count: Json, training_fraction: float) -> bool:
        over = count["observed"] - count["expected"] > self.people_allowed(count, training_fraction)
        return bool(count["p_value"] < _BEYOND_CHANCE and over)

    def tripped(self, finding: str) -> list[Json]:
        """Those that give away the most people come first."""
        found = (count for count in self.counts(finding) if self.trips(count, self.training_fraction))
        return sorted(found, key=lambda count: count["expected"] - count["observed"])

    def fired(self, finding: str) -> bool:
        """Whether the planted leak would have failed this finding."""
        planted = self.measurements["planted"]
        return planted is not None and (
            any(self.stand(measure) == "exceeds" for measure in planted["measures"] if measure["finding"] == finding)
            or any(self.trips(count, 1) for count in planted["counts"] if count["finding"] == finding)
        )
