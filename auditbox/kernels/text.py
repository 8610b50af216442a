"""Cutting many texts into tokens at once. A token is a run of letters or a run of digits; all else separates them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.runtime import inlined, kernel
from auditbox.kernels.tally import Keys

Places = NDArray[np.intp]
Bytes = NDArray[np.uint8]

DIGITS = 18
"""The most that fit a 64-bit integer. A longer number keeps its last ones."""

_END, _OTHER, _SPACE, _DIGIT, _LETTER = range(5)
_KINDS = np.full(256, _OTHER, np.uint8)
_KINDS[0], _KINDS[32], _KINDS[48:58], _KINDS[65:91], _KINDS[97:123], _KINDS[128:] = _END, _SPACE, _DIGIT, *[_LETTER] * 3
_LIMIT = 10 ** (DIGITS - 1)
_FNV = np.uint64(0x100000001B3)


class Tokens(NamedTuple):
    text: Bytes
    """All the letters and digits, in UTF-8, with nothing between them."""
    starts: Places
    """The first token of each text, and last the number of tokens."""
    places: Places
    """Where each token starts in `text`, and last its length."""
    keys: Keys
    """A hash of each token, never 0. A number's leading zeros do not count."""
    digits: NDArray[np.bool_]
    gaps: Bytes
    """How many characters lie before each token, up to 127; and 128 more if one of them is a space."""


def tokens(texts: Sequence[str]) -> Tokens:
    """Every character beyond ASCII counts as a letter."""
    raw = np.frombuffer(bytearray("\0".join([*texts, ""]).encode(errors="replace")), np.uint8)
    count = _count(raw, _KINDS)
    found = Tokens(
        np.empty(len(raw), np.uint8),
        np.zeros(len(texts) + 1, np.intp),
        np.empty(count + 1, np.int64),
        np.empty(count, np.uint64),
        np.empty(count, np.bool_),
        np.empty(count, np.uint8),
    )
    _cut(raw, _KINDS, *found)
    return found


def span_keys(text: Bytes, starts: Places, ends: Places) -> Keys:
    """A hash of each span of the text, never 0."""
    keys = np.empty(len(starts), np.uint64)
    _span_keys(text, np.ascontiguousarray(starts), np.ascontiguousarray(ends), keys)
    return keys


def span_numbers(text: Bytes, starts: Places, ends: Places) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The number that each span of digits spells: its last `DIGITS` digits, and all of it as a float."""
    found = np.empty(len(starts), np.int64), np.empty(len(starts))
    _span_numbers(text, np.ascontiguousarray(starts), np.ascontiguousarray(ends), *found)
    return found


def rarest(keys: Keys, counts: NDArray[np.int32], starts: Places, most: int) -> Keys:
    """Shape (texts, most): each text's distinct keys with the least counts above 0, then zeros. Ties go by key."""
    found = np.zeros((len(starts) - 1, most), np.uint64)
    _rarest(keys, counts, starts, np.empty(most, np.int32), found)
    return found


@inlined
def _finished(state: np.uint64) -> np.uint64:
    """FNV-1a's low bits are poor, and both sums and tables need good ones."""
    state = (state ^ state >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return max(state ^ state >> np.uint64(32), np.uint64(1))


@kernel
def _count(raw: Bytes, kinds: Bytes) -> int:
    count, before = 0, _END
    for byte in raw:
        kind = kinds[byte]
        count += (kind >= _DIGIT) & (kind != before)
        before = kind
    return count


@kernel
def _cut(
    raw: Bytes,
    kinds: Bytes,
    text: Bytes,
    starts: Places,
    places: Places,
    keys: Keys,
    digits: NDArray[np.bool_],
    gaps: Bytes,
) -> None:
    token, length, texts, gap, spaced, before, state = 0, 0, 0, 0, 1, _END, np.uint64(0)
    for byte in raw:
        kind = kinds[byte]
        if kind != before:
            if before >= _DIGIT:
                keys[token] = _finished(state)
                token += 1
            if kind >= _DIGIT:
                places[token], digits[token], gaps[token] = length, kind == _DIGIT, min(gap, 127) + 128 * spaced
                gap, spaced, state = 0, 0, np.uint64(0)
        if kind >= _DIGIT:
            text[length] = byte
            length += 1
            if state or byte != 48:
                state = (state ^ np.uint64(byte)) * _FNV
        elif kind == _END and texts + 1 < len(starts):
            texts += 1
            starts[texts], gap, spaced = token, 127, 1
        else:
            gap += 1
            spaced |= kind == _SPACE
        before = kind
    places[token] = length


@kernel
def _span_keys(text: Bytes, starts: Places, ends: Places, keys: Keys) -> None:
    for span in range(len(starts)):
        state = np.uint64(1)
        for at in range(starts[span], ends[span]):
            state = (state ^ np.uint64(text[at])) * _FNV
        keys[span] = _finished(state)


@kernel
def _span_numbers(text: Bytes, starts: Places, ends: Places, tails: Places, sizes: NDArray[np.float64]) -> None:
    for span in range(len(starts)):
        tail, size = 0, 0.0
        for at in range(starts[span], ends[span]):
            tail = tail % _LIMIT * 10 + (text[at] - 48)
            size = min(size * 10 + (text[at] - 48), 1e300)
        tails[span], sizes[span] = tail, size


@kernel
def _rarest(keys: Keys, counts: NDArray[np.int32], starts: Places, least: NDArray[np.int32], found: Keys) -> None:
    most = len(least)
    for text in range(len(found)):
        held = 0
        for token in range(starts[text], starts[text + 1]):
            key, count, at = keys[token], counts[token], 0
            while at < held and (least[at] < count or (least[at] == count and found[text, at] < key)):
                at += 1
            if count > 0 and at < most and found[text, at] != key:
                held = min(held + 1, most)
                for later in range(held - 1, at, -1):
                    least[later], found[text, later] = least[later - 1], found[text, later - 1]
                least[at], found[text, at] = count, key
