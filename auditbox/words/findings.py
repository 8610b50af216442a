"""What the findings, and their attacks and tests, are called.

A further finding gives `finding.NAME`, `question.NAME` and `method.NAME`, and may give `cause.NAME` and `remedy.NAME`.
"""

from collections.abc import Iterable

from auditbox.evidence.base import FindingName
from auditbox.evidence.measurements import Count, Group, Measure, Quantity, ViewName
from auditbox.words import PHRASES as EVERY_PHRASE
from auditbox.words import named
from auditbox.words.lists import listed, quoted

PHRASES = {
    "finding.reencoding": "Re-encoding",
    "question.singling_out": "Can one real person be isolated?",
    "question.linkability": "Can a person's records be joined?",
    "question.inference": "Can a hidden value be guessed?",
    "question.membership": "Can one tell who was in the data?",
    "question.copies": "Are real people copied?",
    "question.reencoding": "Are real people there in disguise?",
    "question.identity": "Do real identifiers or texts reappear?",
    "method.singling_out": "The attacker turns release rows into descriptions, and succeeds when one fits exactly one "
    "real person.",
    "method.linkability": "The attacker holds two parts of a person's record, and uses the release as a bridge between "
    "them.",
    "method.inference": "The attacker knows some of a person's values, and uses the release to guess another.",
    "method.membership": "The attacker holds a person's record, and decides whether it was in the training data. The "
    "risk is the advantage: the share of members picked out, less the share of others picked out wrongly.",
    "method.copies": "Release rows are compared with real people. The risk is the share of those examined who are "
    "copied beyond chance. Averages can hide a few badly exposed people, so these counts are read apart.",
    "method.reencoding": "A release can be far from every real row and still encode each of them. Decoders look for "
    "such a disguise, and the risk is what the best one gains, over plain closeness, at telling members from others.",
    "method.identity": "Identifiers and free text in the release are compared with the real ones. For partially "
    "synthetic data, records are also matched to the people they came from.",
    "attack.adaptive": "Adaptive descriptions",
    "attack.whole_row": "Whole-row descriptions",
    "attack.one_column": "One-column descriptions",
    "attack.three_columns": "Three-column descriptions",
    "attack.nearest_rows": "Nearest release rows",
    "attack.quasi_identifiers": "Nearest on quasi-identifiers",
    "attack.model": "Trained model",
    "attack.model_from_quasi_identifiers": "Model on quasi-identifiers",
    "attack.ensemble": "Combined scores",
    "attack.ranks": "Rescaled columns",
    "attack.affine": "Rotated or mixed columns",
    "attack.parabolas": "People moved along curves",
    "attack.polynomials": "One curve through a group",
    "attack.segments": "People between release rows",
    "attack.row_order": "Rows kept in order",
    "test.exact": "Exact copies",
    "test.all_but_one_column": "Copies in all but one column",
    "test.near": "Near-copies",
    "test.blurred": "Blurred copies",
    "test.redrawn": "Copies with a few answers changed",
    "test.rare_values": "Values that one person alone holds",
    "test.identifier": "Real identifiers",
    "test.free_text": "Real free text",
    "counted.exact": "are copied exactly",
    "counted.all_but_one_column": "are copied in all but one column",
    "counted.near": "have a near-copy in the release",
    "counted.blurred": "resemble a release row far more than they resemble anyone real",
    "counted.redrawn": "are copied with a few answers changed",
    "counted.rare_values": "have a value that is theirs alone repeated in the release",
    "counted.identifier": "have their identifier in the release",
    "counted.free_text": "have their text in the release",
}

QUANTITIES: dict[Quantity, str] = {
    "risk": "risk",
    "advantage": "attacker's advantage",
    "tpr_at_1pct_fpr": "share of members found at 1% false alarms",
    "tpr_at_0_1pct_fpr": "share of members found at 0.1% false alarms",
}

GROUPS: dict[Group, str] = {
    "rare_values": "people with a rare value",
    "outliers": "the most unusual tenth of people",
    "small_groups": "people in small groups",
}


def title(finding: FindingName) -> str:
    return named("finding", finding)


def titles(findings: Iterable[FindingName]) -> str:
    return listed((title(name).lower() for name in findings), None)


def attack_name(attack: str) -> str:
    """Of a measure's attack or a count's test. A decoder is both."""
    return named("test" if f"test.{attack}" in EVERY_PHRASE else "attack", attack)


def view_name(view: ViewName) -> str:
    """Follows "in". It is empty for the plain case: the rows of the only table."""
    name = {
        "rows": f"the rows of {quoted([view.table])}" if view.table else "",
        "block": f"the block of {quoted(view.columns)}",
        "quasi_identifiers": "the quasi-identifiers" + (f" of {quoted([view.table])}" if view.table else ""),
        "people": "people's whole histories",
    }[view.kind]
    return f"{name or 'the rows'} together with the earlier releases" if view.with_earlier_releases else name


def subject(measure: Measure) -> str:
    """Such as: The risk for “income” among people with a rare value."""
    secret = f" for {quoted(measure.columns)}" if measure.finding == "inference" else ""
    among = f" among {GROUPS[measure.group]}" if measure.group in GROUPS else ""
    view = view_name(measure.view)
    return f"The {QUANTITIES[measure.quantity]}{secret}{among}{f', in {view},' if view else ''}"


def counted(count: Count, place: str | None = None) -> str:
    """`place` follows "in", where the view or the columns have been named already."""
    fallback = "can be decoded from the release" if count.finding == "reencoding" else "are given away"
    what = EVERY_PHRASE.get(f"counted.{count.test}") or f"{fallback} ({attack_name(count.test).lower()})"
    if count.drivers and (count.finding == "identity" or count.test in ("rare_values", "in_place")):
        place = place or quoted(count.drivers)
    elif count.view != ViewName(kind="people"):  # those tests speak of histories themselves
        place = place or view_name(count.view)
    found = f"{count.observed:,} of {count.people:,} members examined {what}{f', in {place}' if place else ''}"
    chance = "fewer than 1" if count.expected < 1 else f"about {count.expected:,.0f}"
    return f"{'In the rounds, ' if count.rounds else ''}{found}; chance explains {chance}."
