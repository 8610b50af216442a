"""The real columns that are searched for, and the release's columns in which they are searched."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from auditbox.data.model import MISSING, Aligned, Codes, Flags, Identifier, Rows
from auditbox.findings.identity.values import Holdings, Integers, Keyed, Numbers, Values, distinct

NAME_TOKENS = 4
"""A name has at most this many words on average."""
JOINED_COLUMNS = 4
"""The most columns of names that are joined two at a time."""


@dataclass(frozen=True, eq=False)
class _Held:
    """The values of one column, or of two columns of one row joined, that some files hold."""

    identifiers: tuple[Identifier, ...]
    values: Values | None
    """None for two columns, which have only their `words`."""
    joined: Keyed | None
    size: int

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(each.column.name for each in self.identifiers)

    @property
    def in_passing(self) -> bool:
        return all(each.in_passing for each in self.identifiers)

    @property
    def free_text(self) -> bool:
        return any(each.free_text for each in self.identifiers)

    @property
    def held(self) -> Flags:
        """For each code."""
        raise NotImplementedError

    @cached_property
    def count(self) -> int:
        return int(self.held.sum())

    @cached_property
    def words(self) -> Keyed:
        every = self.values.words if self.values else self.joined
        assert every is not None
        return every.only(self.held[every.values])

    @cached_property
    def numbers(self) -> Numbers:
        """The longest number of each value that has one."""
        assert self.values is not None
        return self.values.numbers.only(self.held[self.values.numbers.values]).longest()

    @cached_property
    def distinct_numbers(self) -> Integers:
        return distinct(self.numbers.tails)

    @cached_property
    def are_words(self) -> bool:
        """Whether most have no digit and are no address. Strangers share those, as they do not share codes."""
        if self.values is None or self.free_text:
            return True
        return 2 * len(self.numbers.values) < self.count and not self.values.are_addresses(np.flatnonzero(self.held))

    @property
    def are_names(self) -> bool:
        return not self.free_text and self.are_words and 0 < len(self.words.keys) <= NAME_TOKENS * self.count


@dataclass(frozen=True, eq=False)
class Real(_Held):
    sides: tuple[tuple[Codes, Codes], ...]
    """The people and the codes of the rows of each real file."""
    table: str | None

    @cached_property
    def held(self) -> Flags:
        held = np.zeros(self.size, np.bool_)
        for _, codes in self.sides:
            held[codes] = True
        held[MISSING] = False
        return held

    @cached_property
    def holdings(self) -> Holdings:
        """Codes or addresses that nearly all repeat are people with several rows, though no person was declared."""
        found = Holdings.of(self.sides)
        if not self.are_words and 2 * np.count_nonzero(np.bincount(found.codes) == 1) < self.count:
            return Holdings.of([(codes, codes) for _, codes in self.sides])
        return found


@dataclass(frozen=True, eq=False)
class Released(_Held):
    codes: Codes

    @cached_property
    def rows(self) -> Rows:
        """How many rows have each code; none for `MISSING`."""
        rows = np.bincount(self.codes, minlength=self.size)
        rows[MISSING] = 0
        return rows

    @cached_property
    def held(self) -> Flags:
        return self.rows > 0


Held = TypeVar("Held", Real, Released)
Search = tuple[Released, list[Real]]


def _columns(table: Aligned) -> tuple[list[Real], list[Released]]:
    real, released = [], []
    for each in table.identifiers:
        values, size = Values(each.column), each.column.size
        if each.train.any():
            real.append(Real((each,), values, None, size, _sides(table, [each.train, each.holdout]), table.name))
        if each.release.any():
            released.append(Released((each,), values, None, size, each.release))
    return real, released


def searches(table: Aligned) -> list[Search]:
    """Each column of the release, and each two columns of names, with the real columns that it might hold."""
    real, released = _columns(table)
    alone = [each for each in real if not each.in_passing]
    real_pairs = [_real_pair(table, *two) for two in _pairs_of_names(real)]
    found = []
    for each in released:
        own = [r for r in alone if r.identifiers == each.identifiers]
        found.append((each, own + [r for r in alone + real_pairs if _may_hold(each, r)]))
    for two in _pairs_of_names(released):
        codes, words, size = _joined(two, [[each.codes for each in two]])
        pair = Released((*two[0].identifiers, *two[1].identifiers), None, words, size, codes[0])
        same = [r for r in real_pairs if r.identifiers == pair.identifiers and not r.in_passing]
        found.append((pair, [*same, *(r for r in alone if r.are_names and _may_hold(pair, r))]))
    return [(each, sources) for each, sources in found if sources]


def searches_across(tables: Sequence[Aligned]) -> list[Search]:
    """Each table's released text, and what is new in its other columns, with the real columns of the other tables."""
    columns, found = [_columns(table) for table in tables], []
    for table, (_, released) in zip(tables, columns, strict=True):
        others = [r for real, _ in columns for r in real if r.table != table.name and not r.in_passing]
        for each in released:
            if each.free_text or not each.identifiers[0].train.any():
                found.append((each, others))
    return [(each, sources) for each, sources in found if sources]


def _may_hold(released: Released, real: Real) -> bool:
    if set(released.identifiers) & set(real.identifiers):
        return False
    if real.values is None:
        return released.are_names and not any(each.in_passing and each.train.any() for each in released.identifiers)
    # A compared column of names has the real file's labels, which may well come up in its notes too.
    return not (released.values and released.in_passing and released.identifiers[0].train.any())


def _sides(table: Aligned, codes: list[Codes | None]) -> tuple[tuple[Codes, Codes], ...]:
    files = zip((table.train, table.holdout), codes, strict=False)
    return tuple((file.person, own) for file, own in files if file and own is not None)


def _pairs_of_names(columns: list[Held]) -> list[tuple[Held, Held]]:
    names = sorted((each for each in columns if each.are_names), key=lambda each: (each.in_passing, -each.count))
    chosen = [each for each in columns if each in names[:JOINED_COLUMNS]]
    return list(itertools.combinations(chosen, 2))


def _real_pair(table: Aligned, first: Real, second: Real) -> Real:
    files = [[a, b] for (_, a), (_, b) in zip(first.sides, second.sides, strict=False)]
    codes, words, size = _joined((first, second), files)
    return Real((*first.identifiers, *second.identifiers), None, words, size, _sides(table, [*codes]), table.name)


def _joined(two: tuple[_Held, _Held], files: list[list[Codes]]) -> tuple[list[Codes], Keyed, int]:
    """Each file's rows in a dictionary of pairs of values, and the words and size of that dictionary."""
    pairs = [np.where((a != MISSING) & (b != MISSING), a.astype(np.int64) << 32 | b, MISSING) for a, b in files]
    every = distinct(np.concatenate([[MISSING], *pairs]))
    words = Keyed.merged(two[0].words.of(every >> 32), two[1].words.of(every & 0xFFFFFFFF))
    return [np.searchsorted(every, each).astype(np.int32) for each in pairs], words, len(every)
