"""Counting equal combinations of values, through 64-bit keys.

Two combinations share a key with probability 2**-64: among ten million rows, one chance in 300,000 that any do.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import Numbers
from auditbox.kernels.runtime import inlined, tight

Keys = NDArray[np.uint64]

_BATCH = 1024


class Tally(NamedTuple):
    """For each key asked about."""

    people: Numbers
    """How many real people hold it."""
    release: Numbers
    """How many release rows hold it."""


def row_keys(codes: NDArray[np.integer], columns: Iterable[int]) -> Keys:
    """A key for each row's codes in `columns`. It is a sum, so a column's own keys can be taken away again."""
    keys = np.zeros(codes.shape[1], np.uint64)
    for column in columns:
        _add_keys(np.ascontiguousarray(codes[column]), int(column), keys)
    return keys


def turns(groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """How many rows of its group come before each row."""
    order = np.argsort(groups, kind="stable")
    turn = np.empty_like(order)
    turn[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return turn


class Numbered(NamedTuple):
    """An open-addressed table of distinct keys, each with a number from 1 in the order of first sight."""

    slots: Numbers
    keys: Keys
    numbers: Numbers
    """Of each key that was given."""


def numbered(keys: Keys) -> Numbered:
    slots, numbers = np.zeros(1 << (3 * len(keys)).bit_length(), np.int32), np.empty(len(keys), np.int32)
    distinct = np.empty(len(keys) + 1, np.uint64)
    return Numbered(slots, distinct[: _number(keys, slots, distinct, numbers) + 1], numbers)


def tally(asked: Keys, real: Keys, owners: Numbers, release: Keys, repeats: Numbers) -> Tally:
    """Count each key of `asked`. An owner's rows must be consecutive; a release row counts `repeats` times."""
    slots, keys, numbers = numbered(asked)
    result = Tally(np.empty(len(asked), np.int32), np.empty(len(asked), np.int32))
    room = np.zeros(1 << (len(keys) // 4).bit_length(), np.uint64), np.empty(_BATCH + 1, np.uint32)
    counts = np.zeros((len(keys), 3), np.int32)
    _tally(slots, keys, numbers, asked is real, real, owners, release, repeats, *room, counts, *result)
    return result


@tight
def _add_keys(codes: NDArray[np.integer], column: int, keys: Keys) -> None:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), on the column and the code."""
    for row in range(len(keys)):
        key = np.uint64((column + 1) << 32 | codes[row]) * np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ key >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ key >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        keys[row] += key ^ key >> np.uint64(31)


@inlined
def _slot(slots: Numbers, keys: Keys, key: np.uint64) -> np.uint64:
    """Where the key is, or would go."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] and keys[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@tight
def _number(given: Keys, slots: Numbers, keys: Keys, numbers: Numbers) -> int:
    count = 0
    for row in range(len(given)):
        slot = _slot(slots, keys, given[row])
        if slots[slot] == 0:
            count += 1
            slots[slot], keys[count] = count, given[row]
        numbers[row] = slots[slot]
    return count


@inlined
def _bit(sieve: Keys, key: np.uint64) -> tuple[np.uint64, np.uint64]:
    return key >> np.uint64(32) & np.uint64(len(sieve) - 1), np.uint64(1) << (key >> np.uint64(58))


@tight
def _tally(
    slots: Numbers,
    keys: Keys,
    numbers: Numbers,
    real_are_asked: bool,
    real: Keys,
    owners: Numbers,
    release: Keys,
    repeats: Numbers,
    sieve: Keys,
    passed: NDArray[np.uint32],
    counts: Numbers,
    people: Numbers,
    released: Numbers,
) -> None:
    """A sieve of one bit for each key drops most other keys without a branch. Entry 0 takes the rest of them."""

    def count_person(entry: np.uint32, row: int) -> None:
        counts[entry, 0] += counts[entry, 2] != owners[row] + 1
        counts[entry, 2] = owners[row] + 1

    for row in range(len(real) if real_are_asked else 0):
        count_person(np.uint32(numbers[row]), row)
    for key in keys[1:]:
        word, bit = _bit(sieve, key)
        sieve[word] |= bit
    for stage, source in enumerate((real[:0] if real_are_asked else real, release)):
        for start in range(0, len(source), _BATCH):
            kept = np.uint64(0)
            for row in range(np.uint64(start), np.uint64(min(start + _BATCH, len(source)))):
                word, bit = _bit(sieve, source[row])
                passed[kept] = row
                kept += np.uint64(sieve[word] & bit != 0)
            for row in passed[:kept]:
                entry = np.uint32(slots[_slot(slots, keys, source[row])])
                if stage == 0:
                    count_person(entry, row)
                else:
                    counts[entry, 1] += repeats[row]
    for row in range(len(numbers)):
        people[row], released[row] = counts[np.uint32(numbers[row]), 0], counts[np.uint32(numbers[row]), 1]
