"""How often real identifiers would turn up in a release that never saw them. No holdout is needed."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv

from auditbox.data.model import Flags, Identifier, Rows
from auditbox.stats.intervals import TAIL

Serials = NDArray[np.int64]

_DIGITS = 12
_SERIES = 1 << 43
"""A serial is its series times this, plus its number. No shift leads from one series into the next."""
_LAST_NUMBER = re.compile(rf"(\D*)(\d{{1,{_DIGITS}}})(.*)", re.ASCII | re.DOTALL)
"""Matched against a reversed label."""
_PLAIN = re.compile(r"[^\d@ ]+( [^\d@ ]+){0,3}")
_NEARBY = 4
_SHIFTED = 50_000


@dataclass(frozen=True)
class Chance:
    """Of `tries`, `hits` are real values in the release. Each try does that by chance at `rate`, or at most `high`."""

    against: str
    tries: int
    hits: int
    rate: float
    high: float


def distinct(numbers: Serials) -> Serials:
    """Each of some numbers from 0 up, once and in order. `np.unique` hashes, which is many times slower here."""
    ordered = np.sort(numbers)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def serials(identifier: Identifier) -> Serials:
    """Each code's place in a numbering scheme, such as 17 or P-00017; or -1.

    Labels that differ only in their last number form a series. An e-mail address is never a serial, and nor is
    anything in a column with hardly fewer series than labels, such as hashes.
    """
    values, labels = identifier.column.values, identifier.labels
    if values is not None:
        return _from_numbers(values)
    found, series = np.full(identifier.column.size, -1), dict[tuple[str, str], int]()
    for code, label in enumerate(() if identifier.free_text else labels):
        if "@" not in label and (parts := _LAST_NUMBER.match(label[::-1])):
            found[code] = series.setdefault((parts[1], parts[3]), len(series)) * _SERIES + int(parts[2][::-1])
            if len(series) > max(2, min(len(labels) // 5, 1 << 19)):
                return np.full(identifier.column.size, -1)
    return found


def _from_numbers(values: NDArray[np.float64]) -> Serials:
    whole = np.flatnonzero((values % 1 == 0) & (np.abs(values) < 2**53))
    leading, number = np.divmod(values[whole].astype(np.int64), 10**_DIGITS)
    found = np.full(len(values), -1)
    found[whole] = np.unique(leading, return_inverse=True)[1] * _SERIES + number
    return found


def plain(identifier: Identifier) -> Flags:
    """For each code, whether it is a few words with no digit, like a name: something that strangers share."""
    flags = np.zeros(identifier.column.size, np.bool_)
    if identifier.column.values is None:
        flags[: len(identifier.labels)] = [_PLAIN.fullmatch(label) is not None for label in identifier.labels]
    return flags


def in_series(real: Serials, release: Serials) -> Chance:
    """A release that numbers its rows afresh meets as many real serials after a shift as before.

    Shifts by powers of ten follow schemes such as site and patient. The density of real serials near each released
    one takes over where the counts are too small for shifts to show anything.
    """
    stems = np.diff(distinct(np.r_[real, release]) // 10)
    real, release = distinct(real), distinct(release)
    release = release[_among(real, release)[0]]
    hits, tries = int(_among(real, release)[1].sum()), len(release)
    rate = 0.0
    if tries and len(real) > 1:
        if stems.min() > 0 and np.count_nonzero(stems == 1) >= 10:
            real, release = real // 10, release // 10  # the last digit follows from the others: a check digit
        # Where a counter starts again at a round number, real ones do too, and no shift could show that.
        restarts = (release % _SERIES % 10 <= 1) & (np.diff(release, prepend=-2) > 1)
        sample = (release if restarts.all() else release[~restarts])[:: -(-tries // _SHIFTED)]
        gaps, counts = np.unique(np.diff(real), return_counts=True)
        steps = {int(gaps[counts.argmax()]) % _SERIES or 1, *(10**power for power in range(7))}
        shifted = (_among(real, sample + sign * step) for step in steps for sign in (-1, 1))
        rates = [hit.sum() / inside.sum() for inside, hit in shifted if 3 * inside.sum() >= len(sample)]
        rate = float(max([_density(real, sample), *rates]))
    return Chance("neighbouring numbers", tries, hits, rate, rate)


def _among(real: Serials, asked: Serials) -> tuple[Flags, Flags]:
    """Whether each lies between the real ends of its series, and whether it is real."""
    bounded = np.r_[-_SERIES, real, np.iinfo(np.int64).max]
    above = np.searchsorted(real, asked) + 1
    hit = bounded[above] == asked
    return hit | (bounded[above] // _SERIES == bounded[above - 1] // _SERIES), hit


def _density(real: Serials, asked: Serials) -> float:
    """The mean share of the numbers around each one that are real, itself aside."""
    low = np.maximum(np.searchsorted(real, asked) - _NEARBY, 0)
    high = np.minimum(np.searchsorted(real, asked, "right") + _NEARBY, len(real)) - 1
    own = _among(real, asked)[1]
    return float(np.mean((high - low + 1 - own) / np.maximum(real[high] - real[low] + 1 - own, 1)))


def as_text(
    holders: Rows, released: Rows, examined: Flags, reach: float, *, names: bool, piece_twins: int | None = None
) -> Chance:
    """Good (1953): a value seen once turns up 2 * twins / singles times, on average, in another sample as large.

    `holders` and `released` count each value's real people and release rows, and `reach` is the release's size over
    the real files'. The release's own inventions give a second estimate. Two sources cannot agree with each other more
    than the geometric mean of how each agrees with itself, so addresses or codes that never coincide on one side leave
    nothing to chance. Names always might, and a generator's stock of them may be drawn without repeats.
    """
    invented = released[holders == 0]
    singles, twins = int((holders == 1).sum()), int((holders == 2).sum()) + (piece_twins or 0)
    own_singles, own_twins = int((invented == 1).sum()), int((invented == 2).sum())

    def rate(twins: float, own_twins: float) -> float:
        real = 2 * reach * twins / max(singles, 1)
        both = math.sqrt(real * 2 * own_twins / max(own_singles, 1))
        return -math.expm1(-(real if piece_twins is not None else max(real, both) if names else both))

    most = float(gammaincinv(twins + 1, 1 - TAIL)) if twins or names else 0.0
    own_most = float(gammaincinv(own_twins + 1, 1 - TAIL)) if own_twins else 0.0
    hits = int(np.count_nonzero(released[examined]))
    return Chance(
        "values that real people share", int(examined.sum()), hits, rate(twins, own_twins), rate(most, own_most)
    )
