"""Which columns name a person instead of describing one, where the plan does not say.

A role follows from contents alone, so that no verdict depends on what a column is called, or in which language.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from auditbox.data.cells import Cells, skeleton, spread
from auditbox.data.formats.reading import Part
from auditbox.data.model import MISSING, Codes, Floats
from auditbox.data.names import PERSON_KEY, header_words
from auditbox.data.values.fields import Field
from auditbox.evidence.plan import Role

FEW = 20
"""Fewer distinct values than this look unique by chance."""

_KEY_FORM = re.compile(r"[^@\s]{1,64}@[^@\s]{1,255}\.\w+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32,}")
_SERIAL = re.compile(r"(\D{0,20})([0-9]{1,15})")
_LONG_CODE = 8
"""Letters and digits. Postcodes and diagnosis codes have fewer."""
_EXAMINED_ROWS = 50_000
_GROUPS_ROWS = "role.groups_rows"
"""A school's would too, so the column is still attacked, and only the plan can say which it is."""


def set_roles(fields: Sequence[Field]) -> None:
    has_person = any(field.plan.role == "person" for field in fields)

    @cache
    def examined(part: Part) -> Codes:
        return np.array([field.cells[part].codes[:_EXAMINED_ROWS] for field in fields if part in field.cells])

    for field in fields:
        if field.plan.role is not None:
            field.role = field.plan.role
        elif field.plan.type is None and (found := inferred(field)):
            field.role = found[0]
            field.note(found[1])
        elif field.plan.type is None and not has_person and _groups_rows(field, examined):
            field.note(_GROUPS_ROWS)


def inferred(field: Field) -> tuple[Role, str] | None:
    """The role, and the code of the reason."""
    cells = field.first
    if cells.distinct < 2 or not _may_be_keys(field):
        return None
    if field.is_index and cells.distinct / cells.filled > (0.3 if cells.distinct >= FEW else 0.999):
        return "identifier", "role.index"
    if field.kind == "category" and (found := _from_text(cells)):
        return found
    if cells.distinct < FEW:
        return None
    if field.kind == "number" and (reason := _from_numbers(field)):
        return "identifier", reason
    if len(field.real) > 1 and _repeat_only_within(*field.real) and not are_words(cells):
        return "identifier", "role.repeats_within"
    return None


def _repeat_only_within(train: Cells, holdout: Cells) -> bool:
    """Numbers that both files hold do not count as repeats: an amount that is mostly 0 is no identifier."""
    if 2 * train.distinct > train.filled or _shared(train, holdout) >= 0.02 * min(train.distinct, holdout.distinct):
        return False
    in_both = train.number_counts[np.isin(train.numbers, holdout.numbers)]
    return bool(2 * (train.distinct - len(in_both)) <= train.filled - in_both.sum())


def _may_be_keys(field: Field) -> bool:
    """Labels or whole numbers. Past 18 digits a number is a measurement: a key so long is read as a word."""
    numbers = field.first.numbers
    return field.kind in ("number", "category") and not (numbers % 1).any() and np.abs(numbers).max(initial=0) < 1e18


def are_words(cells: Cells) -> bool:
    """Whether most values are a few words with no digit, like names: something that strangers share."""
    sample = spread(cells.words)
    return 2 * sum(word.count(" ") < 4 and not re.search(r"[\d@]", word) for word in sample) > len(sample) > 0


def _from_text(cells: Cells) -> tuple[Role, str] | None:
    unique = cells.distinct / cells.filled
    if has_key_form(cells):
        return "identifier", "role.key_form"
    once = int((cells.word_counts == 1).sum())
    length = np.mean([word.count(" ") + 1 for word in spread(cells.words)])
    if length >= 4 and once >= FEW // 2 and (unique > 0.5 or once > 0.8 * cells.distinct):
        return "free-text", "role.sentences"
    if cells.distinct >= FEW and unique > 0.9:
        return "identifier", "role.unique"
    if cells.distinct >= 5 * FEW and unique > 0.4 and are_words(cells):
        return "identifier", "role.names"
    return None


def _from_numbers(field: Field) -> str | None:
    cells, release = field.first, field.cells.get("release")
    numbers, rows = cells.numbers, int(cells.number_counts.sum())
    if len(numbers) < FEW or rows < 0.95 * cells.filled:
        return None
    if _repeats_too_seldom(numbers, rows):
        return "role.counter" if is_counter(cells) else "role.unique_numbers"
    unique = len(numbers) > 0.9 * rows
    long = np.quantile(numbers, 0.15) >= 1e6 or (unique and numbers[0] >= 1e5)
    if long and 50 * len(numbers) >= rows and _look_drawn(numbers):
        return "role.drawn"
    if unique and release is not None and release is not cells:
        if release.distinct >= FEW and is_counter(release, slack=1):
            return "role.released_counter"
        if numbers[0] >= 1e5 and len(release.words) > max(FEW, len(release.numbers)):
            return "role.released_codes"
    return None


def is_counter(cells: Cells, slack: int = 4) -> bool:
    """Whole numbers that never repeat and fill at least one place in `slack` of their range."""
    numbers = cells.numbers
    return len(numbers) == cells.filled > 1 and bool(np.ptp(numbers) < slack * len(numbers)) and not (numbers % 1).any()


def _repeats_too_seldom(numbers: Floats, rows: int) -> bool:
    """Whether a measurement would all but surely repeat more, even one spread evenly (the birthday problem).

    The middle half sets the density, so that a few far-off numbers do not count.
    """
    step = max(1, int(np.gcd.reduce(np.diff(numbers[:1000]).astype(np.int64))))
    places = 2 * np.ptp(np.quantile(numbers, [0.25, 0.75])) / step + 1
    expected = rows + places * np.expm1(-rows / places)
    return bool(rows - len(numbers) <= min(rows / 10, (expected - 5) / 4))


def _look_drawn(numbers: Floats) -> bool:
    """Even over their range and in their last two digits, by Kolmogorov's test at about 1 in 1,000.

    Times in seconds or milliseconds since 1970 are even too, but lie in a band of their own.
    """
    if any(5e8 * unit < numbers[0] and numbers[-1] < 2.5e9 * unit for unit in (1, 1000)):
        return False
    sample = numbers[:: -(-len(numbers) // 2000)]
    even = (np.arange(len(sample)) + 0.5) / len(sample)
    shares = (sample - sample[0]) / np.ptp(sample), np.sort(sample % 100 + 0.5) / 100
    return all(np.abs(own - even).max() < 0.01 + 2 / np.sqrt(len(sample)) for own in shares)


def _groups_rows(field: Field, examined: Callable[[Part], Codes]) -> bool:
    """Whether serials or long codes, each on a few rows, number runs of rows or fix another column."""
    cells = field.first
    few_rows_each = cells.distinct >= 50 and 25 * cells.distinct >= cells.filled > 1.1 * cells.distinct
    if not (field.real and few_rows_each and _may_be_keys(field)) or are_words(cells):
        return False
    serials = _serials(cells)
    dense = len(serials) > 0 and np.ptp(serials) < 4 * len(serials)
    if dense and cells.distinct >= 100 and np.count_nonzero(np.diff(cells.codes)) < cells.distinct:
        return True
    return bool(dense or _are_long(cells)) and _fixes_any(cells, examined(next(iter(field.cells))))


def _are_long(cells: Cells) -> bool:
    if cells.words:
        return bool(np.median([len(skeleton(word)) for word in spread(cells.words)]) >= _LONG_CODE)
    return bool(cells.numbers[0] >= 1e5)


def _fixes_any(key: Cells, columns: Codes) -> bool:
    """Whether a column never varies under one key, but often does from one key to the next, unlike a band of it."""
    keys = key.codes[:_EXAMINED_ROWS]
    last = np.full(1 + key.distinct, -1)
    last[keys] = np.arange(len(keys))
    repeats = np.flatnonzero((last[keys] != np.arange(len(keys))) & (keys != MISSING))
    models, lasts = last[keys[repeats]], last[1:][last[1:] >= 0]

    def fixes(values: Codes) -> bool:
        if np.count_nonzero(values[repeats] != values[models]) > len(repeats) / 100:
            return False
        held = values[lasts]
        # A column that repeats the key under other labels shows nothing.
        if len(held) <= 2 or len(np.unique(held)) >= 0.98 * len(held):
            return False
        # People's traits jump about from key to key. A part of a number, such as the minutes of a time, moves by steps.
        return bool(np.mean(np.diff(held) != 0) > 0.25 and np.abs(np.diff(held)).mean() > held.std() / 2)

    # Nearly every column fails within the first repeats, so a wide table is spared the whole test of each pair.
    some = slice(len(repeats) // 50 + FEW)
    possible = (columns[:, repeats[some]] != columns[:, models[some]]).sum(axis=1) <= len(repeats) / 100
    return len(repeats) >= 2 * FEW and any(map(fixes, columns[possible]))


def has_key_form(cells: Cells) -> bool:
    sample = spread(cells.words)
    return 2 * sum(map(bool, map(_KEY_FORM.fullmatch, sample))) > len(sample)


def _serials(cells: Cells) -> Floats:
    """The numbers; or 17 for "p00017", if all words are like that with the same prefix."""
    if not cells.words:
        return cells.numbers
    if len({found and found[1] for found in map(_SERIAL.fullmatch, spread(cells.words))}) > 1:
        return np.empty(0)
    return np.array([float(found[2]) for found in map(_SERIAL.fullmatch, cells.words) if found])


def _shared(train: Cells, holdout: Cells) -> int:
    return int(np.isin(holdout.numbers, train.numbers).sum()) + len(set(holdout.words).intersection(train.words))


def has_undeclared_repeats(field: Field) -> bool:
    """Whether a column shows that people may have several rows, in one real file or across the two.

    Strangers share names, and now and then a short code such as a postcode. A few repeats hardly narrow an interval.
    """
    real = field.real
    if any(note.code == _GROUPS_ROWS for note in field.notes):
        return True
    if field.role != "identifier" or field.is_index or not real or (are_words(field.first) and not field.plan.role):
        return False
    if are_words(field.first):
        return any(2 * cells.distinct < cells.filled for cells in real) and " " in field.first.words[0]
    keyed = has_key_form(field.first) or len(_serials(field.first)) > 0
    share = 0.02 if keyed else 0.1
    if any(cells.distinct < (1 - share) * cells.filled for cells in real):
        return True
    if len(real) < 2 or _shared(*real) <= (share if keyed else 0.5) * min(cells.distinct for cells in real):
        return False
    # Each file may number its rows afresh.
    return not all(len(own := _serials(cells)) == cells.filled and np.ptp(own) < len(own) for cells in real)


def may_name_people(field: Field) -> bool:
    """Whether to ask, before a cut or in a proposed plan, if this is the person column. Here its name is a hint too."""
    cells, name = field.first, header_words(field.header)
    if field.role not in ("identifier", "other") or not field.real or cells.distinct == cells.filled:
        return False
    if field.role == "identifier" and not field.is_index and has_key_form(cells):
        return True
    named = PERSON_KEY.search(name) or (name in ("name", "full name") and 2 * cells.distinct < cells.filled)
    return has_undeclared_repeats(field) or bool(
        named and _may_be_keys(field) and cells.distinct >= FEW and not field.plan.role
    )
