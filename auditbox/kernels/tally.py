"""Counting equal combinations of values, through 64-bit keys.

Two combinations share a key with probability 2**-64: among ten million rows, one chance in 300,000 that any do.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import Numbers
from auditbox.kernels.runtime import tight

Keys = NDArray[np.uint64]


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


def tally(asked: Keys, real: Keys, owners: Numbers, release: Keys, repeats: Numbers) -> Tally:
    """Count each key of `asked`. An owner's rows must be consecutive; a release row counts `repeats` times."""
    size = 1 << (3 * len(asked)).bit_length()
    result = Tally(np.empty(len(asked), np.int32), np.empty(len(asked), np.int32))
    entries = np.empty(len(asked) + 1, np.uint64), np.zeros((len(asked) + 1, 3), np.int32)
    _tally(asked, real, owners, release, repeats, np.zeros(size, np.int32), *entries, *result)
    return result


@tight
def _add_keys(codes: NDArray[np.integer], column: int, keys: Keys) -> None:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), on the column and the code."""
    for row in range(len(keys)):
        key = np.uint64((column + 1) << 32 | codes[row]) * np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ key >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ key >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        keys[row] += key ^ key >> np.uint64(31)


@tight
def _tally(
    asked: Keys,
    real: Keys,
    owners: Numbers,
    release: Keys,
    repeats: Numbers,
    slots: Numbers,
    keys: Keys,
    counts: Numbers,
    people: Numbers,
    released: Numbers,
) -> None:
    """An open-addressed table of the asked keys alone. Entry 0 takes the counts of every other key."""
    mask, entries = len(slots) - 1, 0
    for stage, source in enumerate((asked, real, release)):
        for row in range(len(source)):
            slot = np.int64(source[row]) & mask
            while slots[slot] and keys[slots[slot]] != source[row]:
                slot = (slot + 1) & mask
            entry = slots[slot]
            if stage == 0:
                if entry == 0:
                    entries += 1
                    slots[slot] = entry = entries
                    keys[entry] = source[row]
                people[row] = entry
            elif stage == 1:
                counts[entry, 0] += counts[entry, 2] != owners[row] + 1
                counts[entry, 2] = owners[row] + 1
            else:
                counts[entry, 1] += repeats[row]
    for row in range(len(asked)):
        people[row], released[row] = counts[people[row], 0], counts[people[row], 1]
