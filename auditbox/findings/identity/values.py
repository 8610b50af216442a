"""The distinct values of a column, cut into tokens, and who holds each."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditbox.data.cells import number_text, skeleton
from auditbox.data.model import MISSING, Codes, Column, Flags, Floats, Rows
from auditbox.kernels import text
from auditbox.kernels.tally import Keys, tally

Integers = NDArray[np.int64]

_NUMBER_GAP = 2
"""Groups of digits with at most this many characters between them are one number, as in "(555) 123-4567"."""


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """Each number once and in order. `np.unique` hashes, which is many times slower here."""
    ordered = np.sort(numbers)
    first = np.r_[True, ordered[1:] != ordered[:-1]]
    return ordered if first.all() else np.compress(first, ordered)


def codes_of(flags: Flags) -> Codes:
    return np.flatnonzero(flags).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Keyed:
    """Some keys for each of a column's values."""

    values: Codes
    """The code that each key belongs to, ascending."""
    keys: Keys

    @staticmethod
    def of_rows(codes: Codes, keys: Keys) -> "Keyed":
        """From a row of keys for each of the codes, with 0 for none."""
        return Keyed(np.repeat(codes, keys.shape[1]), keys.ravel()).only(keys.ravel() != 0)

    @staticmethod
    def merged(first: "Keyed", second: "Keyed") -> "Keyed":
        if not len(second.keys):
            return first
        values = np.r_[first.values, second.values]
        order = np.argsort(values, kind="stable")
        return Keyed(values[order], np.r_[first.keys, second.keys][order])

    def only(self, which: Flags) -> "Keyed":
        return self if which.all() else Keyed(self.values[which], self.keys[which])

    def of(self, codes: Rows) -> "Keyed":
        """The keys of each of `codes` in turn, numbered by their place among them."""
        sizes = np.bincount(self.values, minlength=1 + codes.max(initial=0))
        ends, counts = np.cumsum(sizes)[codes], sizes[codes]
        places = np.repeat(np.arange(len(codes), dtype=np.int32), counts)
        return Keyed(places, self.keys[np.arange(len(places)) + (ends - np.cumsum(counts))[places]])

    def sums(self, size: int) -> Keys:
        """One key for each code, whatever the order of its keys; 0 if it has none."""
        total = np.zeros(size, np.uint64)
        np.add.at(total, self.values, self.keys)
        return total

    def holding(self, asked: Keys) -> Codes:
        """How many of the values have each key."""
        return tally(asked, self.keys, self.values, asked[:0], np.empty(0, np.int32)).people


@dataclass(frozen=True, eq=False)
class Numbers:
    """The numbers that a column's values spell."""

    values: Codes
    tails: Integers
    """The last 18 digits."""
    sizes: Floats

    def only(self, which: Flags) -> "Numbers":
        kept = np.flatnonzero(which)
        return self if which.all() else Numbers(self.values[kept], self.tails[kept], self.sizes[kept])

    def longest(self) -> "Numbers":
        """The largest of each value."""
        if np.diff(self.values).all():
            return self
        largest = np.zeros(1 + self.values.max(initial=0))
        np.maximum.at(largest, self.values, self.sizes)
        found = self.only(self.sizes == largest[self.values])
        return found.only(np.diff(found.values, prepend=-1) > 0)


@dataclass(frozen=True, eq=False)
class Values:
    """A column's dictionary. Whole numbers have no tokens: they are compared as numbers alone."""

    column: Column

    @cached_property
    def _whole(self) -> Floats | None:
        values = self.column.values
        return None if values is None or (values[1:] % 1).any() or (np.abs(values[1:]) >= 2**53).any() else values

    @cached_property
    def labels(self) -> Sequence[str]:
        if self._whole is not None:
            return ()
        values = self.column.values
        return self.column.labels if values is None else ["", *map(number_text, values[1:].tolist())]

    @cached_property
    def tokens(self) -> text.Tokens:
        if all(map(str.isascii, self.labels)):
            return text.tokens(self.labels)
        return text.tokens([label if label.isascii() else "".join(map(_plain, label)) for label in self.labels])

    @cached_property
    def words(self) -> Keyed:
        """Each value's tokens, in their order."""
        starts = self.tokens.starts
        return Keyed(np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts)), self.tokens.keys)

    @cached_property
    def spans(self) -> tuple[Rows, Rows]:
        """Where each value's letters and digits start and end in `tokens.text`."""
        places = self.tokens.places[self.tokens.starts]
        return places[:-1], places[1:]

    @cached_property
    def numbers(self) -> Numbers:
        """Groups of digits that stand together, joined."""
        if self._whole is not None:
            sizes = np.abs(self._whole[1:])
            return Numbers(np.arange(1, len(self._whole), dtype=np.int32), sizes.astype(np.int64), sizes)
        digits, gaps = self.tokens.digits, self.tokens.gaps
        joined = np.r_[False, digits[1:] & digits[:-1] & (gaps[1:] % 128 <= _NUMBER_GAP), False][: len(digits) + 1]
        if not joined.any():
            return self.groups
        return self._spelt(np.flatnonzero(digits & ~joined[:-1]), np.flatnonzero(digits & ~joined[1:]))

    @cached_property
    def groups(self) -> Numbers:
        """Each group of digits on its own."""
        return self.numbers if self._whole is not None else self._spelt(*[np.flatnonzero(self.tokens.digits)] * 2)

    def _spelt(self, first: Rows, last: Rows) -> Numbers:
        places = self.tokens.places
        return Numbers(self.words.values[first], *text.span_numbers(self.tokens.text, places[first], places[last + 1]))

    def are_addresses(self, codes: Rows | Codes) -> bool:
        sample = [self.labels[code] for code in codes[:: 1 + len(codes) // 200].tolist()] if self.labels else []
        return 2 * sum("@" in label for label in sample) > len(sample)


@cache
def _plain(character: str) -> str:
    """Without its accent; a space for punctuation; and a token of its own where the script has no spaces."""
    if character.isascii():
        return character
    if unicodedata.category(character)[0] == "M":
        return ""
    if character.isdecimal():
        return str(int(character))
    bare = skeleton(character) or " "
    return f" {bare} " if unicodedata.east_asian_width(character) == "W" else bare


@dataclass(frozen=True, eq=False)
class Holdings:
    """Who holds which value in the real files: each pair once, a person's together, and the members' first."""

    people: Codes
    """Counted from 0."""
    codes: Rows
    members: int
    """People under this number are members."""
    everyone: int
    rows: Codes
    """The person of each training row, or -1 if its cell is empty."""

    @staticmethod
    def of(sides: Sequence[tuple[Codes, Codes]]) -> "Holdings":
        """From the people and the codes of the rows of each real file."""
        people, codes, counts, rows = [], [], [0], []
        for person, own in sides:
            filled = own != MISSING
            present = np.bincount(person[filled], minlength=1 + person.max(initial=0)) > 0
            number = np.cumsum(present) - 1 + counts[-1]
            pairs = distinct(number[person[filled]] << 32 | own[filled])
            people.append(pairs >> 32)
            codes.append(pairs & 0xFFFFFFFF)
            counts.append(counts[-1] + int(present.sum()))
            rows.append(np.where(filled, number[person], -1).astype(np.int32))
        return Holdings(np.concatenate(people).astype(np.int32), np.concatenate(codes), counts[1], counts[-1], rows[0])

    def sides(self) -> list[slice]:
        """The members, and the holdout if it has anyone."""
        return [slice(self.members), slice(self.members, self.everyone)][: 1 + (self.everyone > self.members)]

    def flags(self, people: Codes) -> Flags:
        flags = np.zeros(self.everyone, np.bool_)
        flags[people] = True
        return flags
