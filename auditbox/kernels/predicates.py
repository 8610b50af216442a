"""Which rows satisfy each of many predicates, through bitmaps of code ranges."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import LANES, Numbers, aligned, at_most, both, load, lowest_bit, minus, splat, store
from auditbox.kernels.runtime import long, tight
from auditbox.threads import in_slices

Words = NDArray[np.uint16]

_WORD = 16
_CHUNK = LANES * _WORD
_QUANTILES = 24


@dataclass(frozen=True, eq=False)
class Predicates:
    """Each holds when its first `lengths` conditions do: the code in `columns` is from `lows` to `highs`.

    The first three have shape (predicates, conditions).
    """

    columns: Numbers
    lows: Numbers
    highs: Numbers
    lengths: Numbers

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, which: slice | NDArray[np.bool_]) -> "Predicates":
        return Predicates(self.columns[which], self.lows[which], self.highs[which], self.lengths[which])


@dataclass(frozen=True, eq=False)
class Bitmaps:
    """For each column and each of a few cuts, a bit for every row whose code is under the cut."""

    codes: Numbers
    stride: int
    cuts: NDArray[np.int64]
    """Sorted, each as `column * stride + code`."""
    words: Words
    """Shape (chunks of rows, cuts, lanes)."""


def build_bitmaps(codes: Numbers, sizes: list[int]) -> Bitmaps:
    """Index `codes`, of shape (columns, rows), whose dictionaries have the given sizes."""
    stride = max(sizes) + 1
    sample = np.sort(codes[:, :: max(1, codes.shape[1] // 2048)], axis=1)
    marks = sample[:, np.linspace(0, sample.shape[1] - 1, _QUANTILES).astype(np.intp)]
    # A cut on each side of a mark gives every common value a range of its own.
    every = np.sort(np.column_stack([np.tile([0, 1], (len(sizes), 1)), marks, marks + 1, sizes]))
    cuts = [row[new] for row, new in zip(every, np.diff(every, prepend=-1) > 0, strict=True)]
    words = aligned(-(-codes.shape[1] // _CHUNK), sum(map(len, cuts)), LANES)
    offset = 0
    for column, own in zip(codes, cuts, strict=True):
        _mark(column, np.repeat(np.arange(1, len(own), dtype=np.int32), np.diff(own)), words, offset, len(own))
        offset += len(own)
    return Bitmaps(codes, stride, np.concatenate([c * stride + own for c, own in enumerate(cuts)]), words)


def owners_matched(bitmaps: Bitmaps, predicates: Predicates, owners: Numbers, most: int) -> Numbers:
    """The first `most` distinct owners of the rows that each predicate matches, padded with -1.

    An owner's rows must be consecutive.
    """
    found = np.full((len(predicates), most), -1, np.int32)
    # One rare value is looked up, since the bitmaps would leave all the rows of its range to be checked.
    single = (predicates.lengths == 1) & (predicates.lows[:, 0] == predicates.highs[:, 0])
    if single.any():
        values = predicates.columns[single, 0].astype(np.int64) * bitmaps.stride + predicates.lows[single, 0]
        values, places = np.unique(values, return_inverse=True)
        holders = np.full((len(values), most), -1, np.int32)
        scratch = np.zeros(bitmaps.stride, np.int32), np.zeros(len(values), np.int32)
        _look_up(bitmaps.codes, *np.divmod(values, bitmaps.stride), owners, *scratch, holders)
        found[single] = holders[places]
    _run(bitmaps, predicates, owners, found, isolating=False, done=single)
    return found


def isolate(bitmaps: Bitmaps, predicates: Predicates, rows: Numbers) -> Predicates:
    """Lengthen each predicate until it matches no row but its own. One that runs out of conditions is dropped."""
    grown = replace(predicates, lengths=predicates.lengths.copy())
    _run(bitmaps, grown, np.empty(0, np.int32), rows.reshape(-1, 1), isolating=True, done=np.zeros(len(rows), np.bool_))
    return grown[grown.lengths <= grown.columns.shape[1]]


@long
@tight
def outwards(
    codes: Numbers,
    medians: NDArray[np.float64],
    highest: Numbers,
    columns: Numbers,
    rows: Numbers,
    lows: Numbers,
    highs: Numbers,
) -> None:
    """The range from each cell to the end of its column that is away from the median. `highest` is 0 for categories.

    `rows` has one for each condition, or one for all of a predicate's.
    """
    for predicate in range(len(columns)):
        for place, c in enumerate(columns[predicate]):
            code = codes[c, rows[predicate, min(place, rows.shape[1] - 1)]]
            ordered = (highest[c] > 0) & (code > 0)
            lows[predicate, place] = 1 if ordered & (code < medians[c]) else code
            highs[predicate, place] = highest[c] if ordered & (code > medians[c]) else code


def _run(
    bitmaps: Bitmaps,
    predicates: Predicates,
    owners: Numbers,
    found: Numbers,
    *,
    isolating: bool,
    done: NDArray[np.bool_],
) -> None:
    def scan(part: slice) -> None:
        some = predicates[part]
        _scan(
            *(bitmaps.codes, bitmaps.words, bitmaps.cuts, bitmaps.stride, owners),
            *(some.columns, some.lows, some.highs, some.lengths),
            np.full((*some.columns.shape, 2), -1, np.int32),
            done[part] * np.int32(found.shape[1]),
            np.empty(LANES, np.uint16),
            found[part],
            isolating,
        )

    in_slices(scan, len(predicates))


@tight
def _mark(column: Numbers, next_cut: Numbers, words: Words, offset: int, cuts: int) -> None:
    for row in range(len(column)):
        words[row // _CHUNK, offset + next_cut[column[row]], row % _CHUNK // _WORD] |= 1 << row % _WORD
    for chunk in range(len(words)):
        for cut in range(offset + 1, offset + cuts):
            for lane in range(LANES):
                words[chunk, cut, lane] |= words[chunk, cut - 1, lane]


@tight
def _look_up(
    codes: Numbers,
    columns: NDArray[np.int64],
    values: NDArray[np.int64],
    owners: Numbers,
    asked: Numbers,
    counts: Numbers,
    found: Numbers,
) -> None:
    """The first owners of each value of a column. `asked` gives one more than the place of each code that is wanted."""
    start = 0
    for stop in range(1, len(columns) + 1):
        asked[values[stop - 1]] = stop
        if stop == len(columns) or columns[stop] != columns[start]:
            for row, code in enumerate(codes[columns[start]]):
                p = asked[np.uint32(code)] - 1
                if p >= start and (counts[p] == 0 or found[p, counts[p] - 1] != owners[row]):
                    found[p, counts[p]] = owners[row]
                    counts[p] += 1
                    if counts[p] == found.shape[1]:
                        asked[code] = 0
            start = stop


@tight
def _last_at_most(cuts: NDArray[np.int64], key: int) -> int:
    at, span = 0, len(cuts)
    while span > 1:
        at += span // 2 * (cuts[at + span // 2] <= key)
        span -= span // 2
    return at


@long
@tight
def _scan(
    codes: Numbers,
    words: Words,
    cuts: NDArray[np.int64],
    stride: int,
    owners: Numbers,
    columns: Numbers,
    lows: Numbers,
    highs: Numbers,
    lengths: Numbers,
    ranges: Numbers,
    counts: Numbers,
    lanes: Words,
    found: Numbers,
    isolating: bool,
) -> None:
    """The bitmaps narrow each chunk of rows to a few candidates, which are then checked on their codes."""
    width = columns.shape[1]
    for chunk in range(len(words)):
        base = chunk * len(cuts)
        for p in range(np.uint64(len(lengths))):
            if lengths[p] > width or counts[p] == found.shape[1]:
                continue
            candidates, filled, applied = splat(0xFFFF), -1, 0
            while filled:
                if applied < lengths[p]:
                    if ranges[p, applied, 0] < 0:
                        key = columns[p, applied] * stride
                        ranges[p, applied, 0] = _last_at_most(cuts, key + lows[p, applied])
                        ranges[p, applied, 1] = _last_at_most(cuts, key + highs[p, applied]) + 1
                    under = load(words, (base + ranges[p, applied, 0]) * LANES)
                    # The rows under the lower cut are among those under the upper, so subtracting clears their bits.
                    candidates = both(candidates, minus(load(words, (base + ranges[p, applied, 1]) * LANES), under))
                    filled &= ~at_most(candidates, splat(0))
                    store(lanes, 0, candidates)
                    applied += 1
                    continue
                lane = lowest_bit(filled)
                filled &= filled - 1
                bits: Any = np.int64(lanes[lane])
                while bits:
                    row = chunk * _CHUNK + lane * _WORD + lowest_bit(bits)
                    bits &= bits - 1
                    met, most = 0, width if isolating else lengths[p]
                    while met < most and lows[p, met] <= codes[columns[p, met], row] <= highs[p, met]:
                        met += 1
                    if met < lengths[p]:
                        continue
                    if isolating:
                        if row != found[p, 0]:
                            lengths[p] = met + 1
                    elif counts[p] == 0 or found[p, counts[p] - 1] != owners[row]:
                        found[p, counts[p]] = owners[row]
                        counts[p] += 1
                    if lengths[p] > width or counts[p] == found.shape[1]:
                        bits = filled = 0
