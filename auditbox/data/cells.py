"""One column of one file, held as its distinct values and a code for each row.

Every later step works on the distinct values alone, and returns new `Cells`.
"""

import operator
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise

import numpy as np
from numpy.typing import NDArray

from auditbox.data.model import MISSING, Codes, Flags, Floats, Rows

DAY_MILLISECONDS = 86_400_000
"""A date is a number of days since 1970, in UTC, kept to the millisecond."""
EXACT_INTEGERS = 2**53
"""From here on a float no longer tells neighbouring integers apart."""
LARGEST_NUMBER = 1e100
"""Anything beyond is kept as a word, like infinity, so that no sum or square of values overflows."""

_TYPOGRAPHY = dict(zip("‘’“”‐–—−", "''\"\"----", strict=True)) | {"\u200b": "", "\ufeff": ""}


@dataclass(frozen=True, eq=False)
class Cells:
    """Code 0 is a missing value, the next codes are `numbers`, and the rest are `words`. Both are sorted."""

    numbers: Floats
    words: list[str]
    codes: Codes

    @staticmethod
    def of(numbers: Floats, words: Sequence[str], codes: Codes) -> "Cells":
        """From values in any order, perhaps repeated. NaN and the empty word are missing."""
        return Cells(numbers, list(words), codes).rewritten()

    @staticmethod
    def of_numbers(values: Floats) -> "Cells":
        """From one number for each row."""
        numbers, codes = _sorted_numbers(values)
        return Cells(numbers, [], codes)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=1 + self.distinct)

    @property
    def distinct(self) -> int:
        return len(self.numbers) + len(self.words)

    @property
    def filled(self) -> int:
        return len(self.codes) - int(self.counts[MISSING])

    @property
    def number_counts(self) -> NDArray[np.intp]:
        return self.counts[1 : 1 + len(self.numbers)]

    @property
    def word_counts(self) -> NDArray[np.intp]:
        return self.counts[1 + len(self.numbers) :]

    def rewritten(
        self, *, numbers: Floats | None = None, words: Sequence[str] | None = None, parsed: Floats | None = None
    ) -> "Cells":
        """With each number and word replaced. A word whose entry in `parsed` is not NaN becomes that number."""
        numbers = self.numbers if numbers is None else numbers
        words = self.words if words is None else words
        lookup, new_numbers, new_words = np.zeros(1 + len(numbers) + len(words), np.int32), np.empty(0), list[str]()
        stays: Rows | slice = np.s_[1 + len(numbers) :]
        if parsed is not None:
            left = np.isnan(parsed).nonzero()[0]
            words, stays = [words[place] for place in left.tolist()], left + 1 + len(numbers)
            numbers = np.concatenate([numbers, parsed])
        if len(numbers):
            new_numbers, lookup[1 : 1 + len(numbers)] = _sorted_numbers(numbers)
        if words:
            new_words, places = sorted_words(words)
            lookup[stays] = np.where(places, places + len(new_numbers), MISSING) if len(new_numbers) else places
        unchanged = (lookup == np.arange(len(lookup), dtype=np.int32)).all()
        return Cells(new_numbers, new_words, self.codes if unchanged else lookup.take(self.codes))

    def relabelled(self, labels: Mapping[str, str]) -> "Cells":
        return self.rewritten(words=[labels.get(word, word) for word in self.words]) if labels else self

    def as_words(self, spell: Callable[[float], str] | None = None) -> "Cells":
        """With the numbers written out."""
        if not len(self.numbers):
            return self
        return Cells.of(np.empty(0), [*map(spell or number_text, self.numbers.tolist()), *self.words], self.codes)

    def rows(self, keep: Flags) -> "Cells":
        part = replace(self, codes=self.codes[keep])
        return part.rewritten(
            numbers=np.where(part.number_counts > 0, part.numbers, np.nan),
            words=[word if count else "" for word, count in zip(part.words, part.word_counts, strict=True)],
        )

    def each_row(self, numbers: Floats | None = None) -> Floats:
        """Each row's number, or its replacement among `numbers`; NaN where it has none."""
        known = self.numbers if numbers is None else numbers
        return np.concatenate([[np.nan], known, np.full(len(self.words), np.nan)]).take(self.codes)

    def at(self, row: int) -> float | str | None:
        place = int(self.codes[row]) - 1
        if place < 0:
            return None
        return float(self.numbers[place]) if place < len(self.numbers) else self.words[place - len(self.numbers)]

    def folded(self) -> "Cells":
        words = fold_all(self.words)
        return self if words == self.words else self.rewritten(words=words)


def _sorted_numbers(values: Floats) -> tuple[Floats, Codes]:
    present = ~np.isnan(values)
    known = values[present] + 0.0
    codes = np.zeros(len(values), np.int32)
    if (known[1:] > known[:-1]).all():
        codes[present] = np.arange(1, len(known) + 1)
        return known, codes
    low, high = known.min(), known.max()
    if high - low < len(known) and (known == np.floor(known)).all():  # whole numbers need no sort
        offsets = (known - low).astype(np.intp)
        held = np.bincount(offsets) > 0
        codes[present] = np.cumsum(held, dtype=np.int32)[offsets]
        return np.flatnonzero(held) + low, codes
    numbers, places = np.unique(known, return_inverse=True)
    codes[present] = places + 1
    return numbers, codes


def sorted_words(words: Sequence[str]) -> tuple[list[str], Codes]:
    """The distinct words in order, and the code of each given word among them."""
    if all(map(operator.lt, chain([""], words), words)):
        return list(words), np.arange(1, len(words) + 1, dtype=np.int32)
    given = ["", *words]
    order = np.fromiter(sorted(range(len(given)), key=given.__getitem__), np.intp, len(given))  # quicker than argsort
    every = np.array(given, dtype=object)[order]
    first = np.concatenate([[False], every[1:] != every[:-1]])
    codes = np.empty(len(every), np.int32)
    codes[order] = np.cumsum(first)
    return every[first].tolist(), codes[1:]


def shared_words(columns: Sequence[Cells]) -> tuple[list[str], list[Codes]]:
    """One dictionary for several columns of words, and each column's rows in it."""
    words, places = sorted_words(list(chain.from_iterable(column.words for column in columns)))
    return words, rows_in(places, [len(column.words) for column in columns], columns)


def rows_in(places: Codes, sizes: Sequence[int], columns: Sequence[Cells]) -> list[Codes]:
    """Each column's rows in a shared dictionary, from the `places` there of one column's values after another's."""
    parts = (places[start:end] for start, end in pairwise(accumulate(sizes, initial=0)))
    lookups = (np.concatenate([[MISSING], part], dtype=np.int32) for part in parts)
    return [lookup.take(column.codes) for lookup, column in zip(lookups, columns, strict=True)]


def stacked(columns: Sequence[Cells]) -> Cells:
    """The rows of several columns, one after another."""
    numbers = np.concatenate([column.numbers for column in columns])
    codes, number, word = [], 1, 1 + len(numbers)
    for column in columns:
        lookup = np.r_[MISSING, number + np.arange(len(column.numbers)), word + np.arange(len(column.words))]
        codes.append(lookup.astype(np.int32).take(column.codes))
        number, word = number + len(column.numbers), word + len(column.words)
    return Cells.of(numbers, [word for column in columns for word in column.words], np.concatenate(codes))


def mid_ranks(codes: Codes) -> Floats:
    """For each row, the share of rows with a lower code, and half of those with the same."""
    counts = np.bincount(codes)
    return np.asarray((np.cumsum(counts) - counts / 2) / len(codes))[codes]


def number_text(number: float) -> str:
    return str(int(number)) if number.is_integer() and abs(number) < 1e22 else f"{number:.15g}"


def fold_all(words: Iterable[str]) -> list[str]:
    """Words without what saving or retyping may change: case, spacing, accent composition, curly punctuation."""
    text = "\0".join(["", *words, ""])
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        for fancy, plain in _TYPOGRAPHY.items():
            text = text.replace(fancy, plain)
    return " ".join(text.casefold().split()).replace("\0 ", "\0").replace(" \0", "\0").split("\0")[1:-1]


def fold(word: str) -> str:
    return fold_all([word.replace("\0", " ")])[0]


def skeleton(word: str) -> str:
    """A folded word's plain letters and digits: what survives other punctuation or lost accents."""
    plain = unicodedata.normalize("NFKD", word)
    return plain if plain.isalnum() else "".join(filter(str.isalnum, plain))


def spread(words: Sequence[str], count: int = 200) -> Sequence[str]:
    """About `count` of the words, from first to last."""
    return words[:: max(1, len(words) // count)]
