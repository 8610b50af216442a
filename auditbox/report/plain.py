"""Measures and counts in plain words."""

from auditbox.evidence.judgement import Finding
from auditbox.evidence.measurements import Count, Measure
from auditbox.report.numbers import names, with_short_names
from auditbox.report.words import capital, spelt
from auditbox.words.findings import GROUPS, attack_name, view_name
from auditbox.words.numbers import figure, out_of

QUANTITIES = {
    "advantage": "advantage",
    "tpr_at_1pct_fpr": "found at 1% false alarms",
    "tpr_at_0_1pct_fpr": "found at 0.1% false alarms",
}


def measure_title(measure: Measure) -> str:
    parts = [] if measure.finding == "membership" and measure.attack == "ensemble" else [attack_name(measure.attack)]
    if measure.finding == "inference":
        parts.append(names(measure.columns))
    if measure.quantity != "risk":
        parts.append(QUANTITIES[measure.quantity])
    if measure.group != "everyone":
        parts.append(spelt(measure.group))
    return capital(", ".join(parts))


def where(made: Measure | Count) -> str:
    """Empty for the rows of the only table."""
    view = with_short_names(view_name(made.view))
    rounds = ["In the rounds"] if isinstance(made, Count) and made.rounds else []
    return "; ".join([*rounds, *([f"In {view}"] if view else [])])


def measure_sentence(measure: Measure) -> str:
    """What an attack achieved on members, beside the holdout or, where there is none, beside chance."""
    compared = measure.baseline if measure.control is None else measure.control
    ours, theirs = out_of(measure.members, compared or 0)
    members, others = f"{ours} people who were in the training data", f"{theirs} who were not"
    if measure.finding == "singling_out" and measure.attempts:
        success = f"of the descriptions tried, {ours} fitted exactly one person who was in the training data"
        control = f", and {theirs} would have done the same for people who were not"
    elif measure.finding == "singling_out":
        success, control = f"a description singled out {members}", f", and would have for {others}"
    elif measure.finding == "linkability":
        success, control = f"the attacker joined the two parts for {members}", f", and {others}"
    elif measure.finding == "inference":
        success, control = f"the guess of {names(measure.columns)} was right for {members}", f", and {others}"
    elif measure.quantity == "risk":
        success, control = f"the attack succeeded for {members}", f", and {others}"
    else:
        success, control = f"the attacker picked out {members}", f", and wrongly picked out {others}"
    if measure.control is None:
        control = "" if compared is None else f"; chance alone gives {theirs}"
    if measure.quantity.startswith("tpr"):
        success = f"when set to make few mistakes, {success}"
    among = "" if measure.group == "everyone" else f"among {GROUPS[measure.group]}, "
    sentence = capital(", ".join(filter(None, (where(measure), f"{among}{success}{control}."))))
    if measure.finding == "reencoding" and measure.baseline is not None:
        sentence += f" Plain closeness explains {figure(measure.baseline)} of that difference, which is not counted."
    if measure.finding == "linkability" and measure.other_columns:
        sentence += f" One part held {names(measure.columns, 70)}; the other {names(measure.other_columns, 70)}."
    return sentence


def explained(finding: Finding) -> str:
    """The policy's reason, with the figure behind it where the interval alone suggests that the limit is exceeded."""
    worst, limit = finding.worst, finding.limit
    if (
        finding.outcome == "exceeds"
        or worst is None
        or limit is None
        or not worst.corrected_low <= limit < worst.value.low
    ):
        return finding.reason
    low = figure(worst.corrected_low, limit)
    return f"{finding.reason} Allowing for the number of attacks tried, the lower end is {low}."
