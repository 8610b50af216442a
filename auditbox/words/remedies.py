"""The cause of a leak, what to do about it, and what would settle an open result."""

from collections.abc import Iterable

from auditbox.evidence.base import FindingName
from auditbox.evidence.intake import ColumnRead
from auditbox.evidence.measurements import Count
from auditbox.words import PHRASES as EVERY_PHRASE
from auditbox.words import Phrase, phrase
from auditbox.words.findings import counted
from auditbox.words.lists import listed, quoted

_GET_A_HOLDOUT = (
    "Cut a holdout with “auditbox split” and generate again. If the release must stay as it is, measure its generator "
    "with “auditbox rehearse”."
)
_MORE_DETAIL = "Audit more people or more detailed columns, or assess the table by other means."

PHRASES: dict[str, Phrase] = {
    "cause.copies": "The release copies real people.",
    "remedy.copies": "Make the generator stop reproducing records (regularise it, or stop it earlier), and generate "
    "again. Deleting the copies is no remedy: the gaps give members away.",
    "cause.identifiers": "Real identifiers or texts are in the release.",
    "remedy.identifiers": "Remove {named} from the release, or fill in values that owe nothing to the real ones. "
    "Hashing or reformatting is not enough.",
    "cause.block": "Real values of {named} pass through together, exactly or nearly.",
    "remedy.block": "Have the generator synthesise {named} too. Shifting, rescaling or a little noise hides nothing.",
    "cause.rare_values": "The generator reuses rare real values.",
    "remedy.rare_values": "Use a generator that draws no real values{or_coarsen}, and generate again.",
    "cause.histories": "Real people's histories are in the release, though perhaps moved or thinned.",
    "remedy.histories": "Generate each history afresh. Moving it in time, dropping events or changing ids does not "
    "hide it.",
    "cause.reencoding": "Real people are in the release in disguise.",
    "remedy.reencoding": "Treat the release as personal data. Ask the generator's proponent how it derives {named}, "
    "and use a generator that does not map real rows to released ones.",
    "cause.overfitting": "The generator follows individual people too closely, most of all in {named}.",
    "remedy.overfitting": "Regularise the generator or tighten its privacy budget{or_coarsen}, and generate again.",
    "cause.earlier_releases": "The release gives members away together with those that the recipient already has.",
    "remedy.earlier_releases": "Do not give this recipient a further release of these people from this generator.",
    "cause.guarantee": "The release gives away more than its declared differential privacy allows.",
    "remedy.guarantee": "Ask the generator's proponent why the guarantee fails.",
    "cause.match_rates": "Too many released records can be matched to their people by {named}.",
    "remedy.match_rates": "Synthesise more of {named}{or_coarsen}, and generate again.",
    "next.repair": "Or let “auditbox repair” look for the gentlest change that brings this file within limits.",
    "next.decide": "Weigh this with the other safeguards, record the decision with “auditbox sign”, and hand over only "
    "the audited data.",
    "settle.no_real_data": "Run again with the training file and a holdout.",
    "settle.not_asked_for": "Run them all.",
    "settle.no_holdout": _GET_A_HOLDOUT,
    "settle.holdout_contradicted": _GET_A_HOLDOUT,
    "settle.naive": _GET_A_HOLDOUT,
    "settle.no_power": _MORE_DETAIL,
    "settle.nobody_unique": _MORE_DETAIL,
    "settle.no_limit": "Give the policy a limit for this finding.",
    "settle.no_match_rates": "Keep the training file's row order or a shared identifier, and declare the "
    "quasi-identifiers.",
    "settle.too_few_people": "These are too few people for one holdout. “auditbox rehearse” measures the generator "
    "over many rounds instead.",
    "settle.at_the_limit": "The risk lies too near its limit for more testing to be likely to settle it. Try a release "
    "that keeps less detail.",
    "settle.larger_holdout": "A holdout of about {people:,} people would likely settle it, or use “auditbox rehearse”.",
    "settle.more_rounds": "A rehearsal of about {rounds:,} rounds would likely settle it.",
}

_COARSEN = {
    "number": "round or band {}",
    "date": "coarsen {} to months or years",
    "category": "merge the rare labels of {}",
    "text": "remove {}",
}
"""By the column's type. A yes or a no cannot be made coarser."""

_FEWEST_TO_COARSEN = 10
_MOST_NAMED = 3


def has_own_words(finding: FindingName) -> bool:
    """Whether a further finding names its own cause."""
    return f"cause.{finding}" in EVERY_PHRASE and f"cause.{finding}" not in PHRASES


def cause(kind: str, columns: tuple[str, ...], count: Count | None) -> str:
    shown = columns if kind == "block" else columns[:_MOST_NAMED]
    sentence = phrase(f"cause.{kind}", named=quoted(shown) or "its most detailed columns")
    return f"{sentence} {counted(count, 'those columns' if kind == 'block' else None)}" if count else sentence


def remedy(kind: str, columns: tuple[str, ...], read: Iterable[ColumnRead]) -> str:
    steps = _coarsening(columns, {column.name: column for column in read})
    return phrase(
        f"remedy.{kind}",
        named=quoted(columns) or "the most detailed columns",
        or_coarsen=f", or first {steps}" if steps else "",
    )


def _coarsening(columns: tuple[str, ...], read: dict[str, ColumnRead]) -> str:
    known = (read[name] for name in columns if name in read and read[name].type in _COARSEN)
    detailed = [c for c in known if c.distinct is None or c.distinct >= _FEWEST_TO_COARSEN]
    by_type: dict[str, list[str]] = {}
    for column in detailed[:_MOST_NAMED]:
        by_type.setdefault(column.type, []).append(column.name)
    return listed(_COARSEN[kind].format(quoted(names)) for kind, names in by_type.items())
