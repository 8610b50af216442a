"""The sentences of a judgement."""

from auditbox.evidence.base import FindingName
from auditbox.evidence.measurements import COUNTED, Count, Group, Measure, Quantity
from auditbox.words.lists import quoted

NAMES: dict[FindingName, str] = {
    "singling_out": "singling out",
    "linkability": "linkability",
    "inference": "inference",
    "membership": "membership",
    "copies": "copies",
    "reencoding": "re-encoding",
    "identity": "identity",
}

_QUANTITIES: dict[Quantity, str] = {
    "risk": "risk",
    "advantage": "attacker's advantage",
    "tpr_at_1pct_fpr": "share of members found at 1% false alarms",
    "tpr_at_0_1pct_fpr": "share of members found at 0.1% false alarms",
}

_GROUPS: dict[Group, str] = {
    "everyone": "",
    "rare_values": " among people with a rare value",
    "outliers": " among the most outlying tenth of people",
    "small_groups": " among people in small groups",
}

_REMEDIES: dict[FindingName, str] = {
    "singling_out": "Coarsen {columns} before generation (bands, rounding, merged categories), and generate again.",
    "linkability": "Coarsen or drop {columns}, so that the release no longer joins them exactly, and generate again.",
    "inference": "Regularise the generator or tighten its privacy budget; coarsen or drop {columns}; generate again.",
    "membership": "Round or band {columns} before generation, or use a generator that draws no real values, "
    "and generate again.",
    "copies": "Make the generator stop reproducing rows (regularise it, or stop earlier), coarsen {columns}, and "
    "generate again. Deleting the copies is no remedy: the gaps give members away.",
    "reencoding": "Treat the release as personal data. Ask the generator's proponent how it derives {columns}, and "
    "use a generator that does not map real rows to released ones.",
    "identity": "Remove {columns} from the release, or replace the values with ones unrelated to the real data.",
}


def figure(limit: float) -> str:
    """A limit as the policy's author would write it: 0.10, or 0.005."""
    return f"{limit:.2f}" if round(limit, 2) == limit else f"{limit:g}"


def subject(measure: Measure) -> str:
    """Such as: The risk for “income” among people with a rare value."""
    secret = f" for {quoted(measure.columns)}" if measure.finding == "inference" else ""
    return f"The {_QUANTITIES[measure.quantity]}{secret}{_GROUPS[measure.group]}"


def counted(count: Count) -> str:
    what = COUNTED.get(count.test, f"can be decoded from the release ({count.test.replace('_', ' ')})")
    where = f", in {quoted(count.drivers)}" if count.finding == "identity" or count.test == "rare_values" else ""
    chance = "fewer than 1" if count.expected < 1 else f"about {count.expected:,.0f}"
    return f"{count.observed:,} of {count.people:,} members examined {what}{where}; chance explains {chance}."


def remedy(finding: FindingName, drivers: tuple[str, ...]) -> str:
    return _REMEDIES[finding].format(columns=quoted(drivers[:3]) or "the columns with the most distinct values")
