"""Category columns whose labels the release spells, shortens, pools or replaces.

Left alone, such a column would make every real row look distant. The real labels are rewritten as the release's,
in the training file and the holdout alike, or the column is left to the decoders with a refusal.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from auditbox.data.cells import Cells, skeleton, stacked
from auditbox.data.model import MISSING
from auditbox.data.reconcile import pairing
from auditbox.data.reconcile.pairing import Context
from auditbox.data.values.fields import Field
from auditbox.data.values.typed import label_value
from auditbox.errors import InputError

_POOLS = frozenset({"other", "others", "rare", "othercategory", "suppressed"})
_TOLERATED = 0.05
"""The share of rows that may carry labels which the other side lacks, beyond what sampling explains."""
_MISFIT = 0.15
"""How far, in total variation, the frequencies of paired labels may differ, beyond what sampling explains."""
_BY_CHANCE = 0.001
_NEARLY_ALL = 0.8
"""The most of a release's rows under new labels that a long tail of real ones explains, before `_TOLERATED`."""


class Mismatch:
    """The labels that only the release has, and those that only the real files have."""

    def __init__(self, field: Field) -> None:
        self.real = _tally(field.real)
        self.release = _tally([field.cells["release"]])
        self.real_rows, self.release_rows = max(1, self.real.total()), max(1, self.release.total())
        self.new = {word: count / self.release_rows for word, count in self.release.items() if word not in self.real}
        self.lost = {word: count / self.real_rows for word, count in self.real.items() if word not in self.release}
        self.excess_new = min(_beyond_sampling(self.release, self.real), sum(self.new.values()) - _usually_new(field))
        shares = (count / self.real_rows for count in self.real.values())
        self.excess_lost = sum(self.lost.values()) - sum(p * (1 - p) ** self.release_rows for p in shares)

    @property
    def noticeable(self) -> bool:
        return bool(self.lost) and self.excess_new * self.release_rows >= 5

    @property
    def serious(self) -> bool:
        new = sum(self.new.values())
        # In a mostly empty column, a few rows with a rare label are a large share, and may all fall in the release.
        chance = (self.release_rows / (self.release_rows + self.real_rows)) ** (new * self.release_rows)
        return min(self.excess_new, self.excess_lost) > _TOLERATED and (chance < _BY_CHANCE**2 or new > _NEARLY_ALL)

    def explained_by(self, labels: Mapping[str, str]) -> bool:
        shares: Counter[str] = Counter()
        for real, released in labels.items():
            shares[released] += self.real[real]
        gaps = sum(abs(shares[word] / self.real_rows - share) for word, share in self.new.items()) / 2
        rows = min(self.real_rows, self.release_rows)
        noise = sum((share / rows) ** 0.5 for share in self.new.values())
        covered = sum(self.lost[word] for word in labels) >= 0.8 * self.excess_lost
        return bool(labels) and covered and gaps <= _MISFIT * sum(self.new.values()) + noise


def _beyond_sampling(sample: Counter[str], other: Counter[str]) -> float:
    """The share of a sample's rows with labels that the other lacks, less the most that sampling explains."""
    rows, other_rows = max(1, sample.total()), max(1, other.total())
    # Good-Turing: a fresh sample has about this share of rows with labels that were never seen.
    unseen = sum(count == 1 for count in other.values())
    # Both samples add error to that: the other to the estimate, and this one to its own share.
    error: float = ((unseen + 1) / other_rows * (1 / other_rows + 1 / rows)) ** 0.5
    return sum(count / rows for word, count in sample.items() if word not in other) - unseen / other_rows - 3 * error


def _usually_new(field: Field) -> float:
    """The most that other real people's rows would have of labels that the real files lack.

    A person repeats their own rare labels, so rows show fewer than there are. Each real person is therefore set against
    all the others; or, where rows repeat but nothing says whose they are, the holdout against the training file.
    """
    cells, train = stacked(field.real), field.first
    people = np.concatenate([field.people.get(p, np.empty(0, np.int32)) for p in field.cells if p != "release"])
    if len(people) == len(cells.codes) and np.bincount(people).max() > 1:
        last = np.zeros(cells.distinct + 1, np.int32)
        last[cells.codes] = people
        new = np.bincount(cells.codes[people != last[cells.codes]], minlength=len(last)) == 0
        rows, owners = cells.filled, people[new[cells.codes] & (cells.codes != MISSING)]
    else:
        ours, theirs = np.split(cells.codes, [len(train.codes)])
        rows, owners = cells.filled - train.filled, theirs[~np.isin(theirs, ours) & (theirs != MISSING)]
        if len(owners) * train.filled <= 2 * rows * np.count_nonzero(train.counts[1:] == 1):
            return 0.0  # no more than single rows explain
    shares = np.bincount(owners) / max(1, rows)
    error = (shares @ shares * (1 + rows / max(1, field.cells["release"].filled))) ** 0.5
    return min(_NEARLY_ALL, float(shares.sum() + 3 * error))


def _tally(columns: Sequence[Cells]) -> Counter[str]:
    tally: Counter[str] = Counter()
    for cells in columns:
        tally.update(dict(zip(cells.words, cells.word_counts.tolist(), strict=True)))
    return tally


def settle_spellings(field: Field) -> None:
    """Applies the plan's recoding and pairs labels that differ in punctuation alone."""
    if field.plan.recode:
        _rewrite(field, {str(label_value(field, a)): str(label_value(field, b)) for a, b in field.plan.recode.items()})
        field.note("column.recoded_by_plan")
    known = set(field.first.words)
    for part, cells in list(field.cells.items())[1:] if field.plan.type != "code" else ():
        if respelt := _respellings(set(cells.words), known):
            field.cells[part] = cells.relabelled(respelt)
            field.note("column.respelt", n=len(respelt), part=part)
        known.update(field.cells[part].words if part == "holdout" else ())
    if "holdout" in field.cells and set(field.first.words).isdisjoint(field.cells["holdout"].words):
        field.note("column.holdout_labels")


def is_settled(field: Field) -> bool:
    """Whether the release has only real labels, and each about where it should be."""
    known = set().union(*(cells.words for cells in field.real))
    return known.issuperset(field.cells["release"].words) and not _may_be_permuted(field)


def _may_be_permuted(field: Field) -> bool:
    """Whether the release has the real frequencies, but on the wrong labels."""
    real, release = _tally([field.first]), _tally([field.cells["release"]])
    ours, theirs = (np.array([tally[word] for word in real]) / max(1, tally.total()) for tally in (real, release))
    return bool(np.abs(ours - theirs).sum() / 2 > _MISFIT > np.abs(np.sort(ours) - np.sort(theirs)).sum())


def _undo_permutation(field: Field, context: Context) -> None:
    for how, real_rows, release_rows in pairing.partners(field, context):
        votes = pairing.by_votes(field.first, field.cells["release"], real_rows, release_rows)
        if len(set(votes.values())) == len(votes) and any(real != new for real, new in votes.items()):
            _rewrite(field, votes)
            field.note("column.swapped", how=how)
            return


def _respellings(words: set[str], known: set[str]) -> dict[str, str]:
    new = [word for word in words - known if any(map(str.isalpha, word))]
    if not new or len(new) > 10_000:
        return {}
    by_skeleton: dict[str, list[str]] = {}
    for word in known:
        by_skeleton.setdefault(skeleton(word), []).append(word)
    claims = Counter(map(skeleton, new))
    pairs = ((word, by_skeleton.get(skeleton(word), [])) for word in new if claims[skeleton(word)] == 1)
    return {word: found[0] for word, found in pairs if len(found) == 1 and found[0] not in words}


def settle_labels(field: Field, context: Context) -> InputError | None:
    """The refusal, if the labels cannot be paired. `context` holds the columns that are comparable already."""
    if _may_be_permuted(field):
        _undo_permutation(field, context)
    mismatch = Mismatch(field)
    pools = [word for word in mismatch.new if skeleton(word) in _POOLS]
    if mismatch.noticeable:
        for how, labels in _explanations(field, mismatch, context):
            if mismatch.explained_by(labels):
                _rewrite(field, labels)
                field.note("column.recoded", n=len(labels), how=how)
                return None
    if len(pools) == 1 and _is_pool(pools[0], field, mismatch, context):
        _rewrite(field, dict.fromkeys(mismatch.lost, pools[0]))
        field.note("column.pooled", n=len(mismatch.lost))
    elif mismatch.serious:
        return field.refusal(
            "release",
            f"has labels that the real files lack in {sum(mismatch.new.values()):.0%} of its rows, and they cannot be "
            "matched to the real ones, so it is recoded, generalised or in another encoding; give recode for it in "
            'the plan, or role = "identifier" if its values are made up, or role = "excluded"',
            ("role", "identifier"),
            ("role", "excluded"),
        )
    elif mismatch.excess_new > 0.01:
        field.note("column.new_labels", share=sum(mismatch.new.values()))
    return None


def _is_pool(word: str, field: Field, mismatch: Mismatch, context: Context) -> bool:
    """Whether a new label such as "other" stands for the lost ones, and is not just too rare for the real files."""
    if not mismatch.lost or (len(mismatch.new) > 1 and mismatch.serious):
        return False
    if mismatch.serious or not word[0].isalnum():  # a program's mark, such as _RARE_
        return True
    # Were all files samples of one table, each row with a given label would fall in the release with this chance.
    share = mismatch.release_rows / (mismatch.release_rows + mismatch.real_rows)
    rarest_kept = min((count for label, count in mismatch.real.items() if label not in mismatch.lost), default=np.inf)
    rarer = sum(count for count in mismatch.real.values() if count < rarest_kept)
    if share ** mismatch.release[word] * (1 - share) ** rarer < _BY_CHANCE:
        return True
    return any(word in labels.values() for _, labels in _by_partners(field, mismatch, context))


def _by_partners(field: Field, mismatch: Mismatch, context: Context) -> Iterator[tuple[str, dict[str, str]]]:
    for how, real_rows, release_rows in pairing.partners(field, context):
        votes = pairing.by_votes(field.first, field.cells["release"], real_rows, release_rows)
        yield how, {real: new for real, new in votes.items() if real in mismatch.lost and new in mismatch.new}


def _explanations(field: Field, mismatch: Mismatch, context: Context) -> Iterator[tuple[str, dict[str, str]]]:
    yield from _by_partners(field, mismatch, context)
    yield "prefix", _by_prefix(mismatch)
    # Frequencies will pair any rare labels, so the real ones must be gone for some other reason than sampling.
    if not mismatch.serious and _beyond_sampling(mismatch.real, mismatch.release) <= 0:
        return
    if len(mismatch.new) == 1:
        yield "one_group", dict.fromkeys(mismatch.lost, next(iter(mismatch.new)))
    yield "profile", pairing.by_profile(field, mismatch.lost, mismatch.new, context)


def coarsenings(mismatch: Mismatch) -> Iterator[dict[str, str]]:
    """The ways of making the new labels from the lost ones that the labels themselves show."""
    yield _by_prefix(mismatch)
    yield from (dict.fromkeys(mismatch.lost, word) for word in mismatch.new if skeleton(word) in _POOLS)


def _by_prefix(mismatch: Mismatch) -> dict[str, str]:
    stems = {word.rstrip("*x#_.- "): word for word in mismatch.new} | {word: word for word in mismatch.new}
    lengths = sorted({len(stem) for stem in stems if stem}, reverse=True)
    labels = {}
    for word in mismatch.lost:
        starts = (word.partition(" ")[0], *(word[:length] for length in lengths))
        if stem := next((start for start in starts if start in stems), None):
            labels[word] = stems[stem]
    return labels


def _rewrite(field: Field, labels: Mapping[str, str]) -> None:
    field.rewrite_real(lambda cells: cells.relabelled(labels))
