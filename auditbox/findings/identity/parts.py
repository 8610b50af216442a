"""What is left of a value that was cut, redacted or reworded: its ends, its rare tokens, and runs of its tokens."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditbox.data.model import Codes, Flags, Rows
from auditbox.findings.identity.columns import Real, Released
from auditbox.findings.identity.numbers import count_rows
from auditbox.findings.identity.recurrence import Recurrence, Side, at_least_once, meet, repeat_rates
from auditbox.findings.identity.values import Keyed, Values, distinct
from auditbox.kernels import text
from auditbox.kernels.tally import Keys
from auditbox.stats.chance import known_rate

EXAMINED_VALUES = 100_000
"""Of more real values, a sample is examined. The whole release is always searched."""
RAREST = 5
"""How many of a value's tokens are taken two and three at a time."""
RUN = 5
END_CHARACTERS = 12
SLACK = 3
"""Parts are picked by rarity, which favours real values a little; and a generator may know more words."""

_FEWEST_CHARACTERS = 5
_WORD_LETTERS = 3
"""Values whose tokens are shorter on average are codes, which have no words."""


def recurrences(real: Real, released: Released, examined: Flags) -> Iterator[Recurrence]:
    if real.values is None or released.values is None or not len(real.words.keys) or not len(released.words.keys):
        return
    examined = examined & real.held
    step = -(-int(examined.sum()) // EXAMINED_VALUES)
    if not step:
        return
    examined &= np.cumsum(examined) % step == 0
    own_column = real.identifiers == released.identifiers

    def met(own: Keyed, theirs: Keyed) -> Recurrence:
        return _recurrence(real, released, own, theirs, examined)

    start, end = real.values.spans
    letters = (end - start)[real.held].sum() / len(real.words.keys)
    if not real.are_words and not count_rows(real):
        for own, theirs in _ends(real.values, examined, released.values, released.held):
            yield replace(met(own, theirs), tests_holdout=False)
    if letters < _WORD_LETTERS and not real.are_words:
        return
    own, theirs = _words(real.values, examined), _words(released.values, released.held)
    counters = _counters(real.values, examined)
    telling = own.only(~np.isin(own.keys, counters)) if len(counters) else own
    holders = telling.holding(np.r_[own.keys, theirs.keys])
    holders[holders > max(1, examined.sum() / 2)] = 0
    ours, released_holders = holders[: len(own.keys)], holders[len(own.keys) :]
    if not released_holders.any():
        return
    is_word = ~real.values.tokens.digits[examined[real.values.words.values]]
    single = met(own.only(is_word & (ours > 0)), theirs.only(released_holders > 0))
    yield replace(single, tests_holdout=False, needs_holdout=not own_column)
    rare = _rarest(own, ours, real.size), _rarest(theirs, released_holders, released.size)
    for count in (2, 3):
        yield replace(met(*(_sets(keys, count) for keys in rare)), tests_holdout=own_column and count == 3)
    if real.free_text:
        yield replace(
            met(_runs(telling), _runs(theirs.only(~np.isin(theirs.keys, counters)))), tests_holdout=own_column
        )


def _recurrence(real: Real, released: Released, own: Keyed, theirs: Keyed, examined: Flags) -> Recurrence:
    holdings = real.holdings
    among = examined[holdings.codes]
    met = meet(holdings, own, theirs, among)
    times, most = (released.rows.sum() / among.sum() * rate for rate in repeat_rates(*met.twins_and_singles()))
    sides = []
    for people in holdings.sides():
        count = int(met.own[people].sum())
        chance = known_rate("shared_parts", count, at_least_once(times), at_least_once(SLACK * most))
        sides.append(Side(count, int(met.found[people].sum()), chance))
    return Recurrence(sides[0], sides[1] if sides[1:] else None, met.found)


def _words(values: Values, held: Flags) -> Keyed:
    return values.words.only(held[values.words.values])


def _counters(values: Values, examined: Flags) -> Keys:
    """The tokens of numbers that one real value has and that follow on from another's. They never repeat, so no
    repeat could show how readily a release that counts its own rows meets them.
    """
    groups, keys = values.groups, values.tokens.keys[values.tokens.digits]
    keys, numbers = keys[examined[groups.values]], groups.tails[examined[groups.values]]
    ordered = np.sort(numbers)
    once = np.searchsorted(ordered, numbers, "right") - np.searchsorted(ordered, numbers) == 1
    near = np.searchsorted(ordered, numbers + 10, "right") - np.searchsorted(ordered, numbers - 10) > 2
    return distinct(keys[once & near])


def _rarest(words: Keyed, holders: Codes, size: int) -> Keys:
    starts = np.r_[0, np.cumsum(np.bincount(words.values, minlength=size))]
    found = text.rarest(words.keys, holders, starts, RAREST)
    return found[:, : max(1, np.count_nonzero(found.any(axis=0)))]


def _sets(keys: Keys, count: int) -> Keyed:
    """Each `count` of a row's keys, in any order. A row's zeros come last."""
    sets = list(itertools.combinations(range(keys.shape[1]), count))
    sums = np.empty((len(keys), len(sets)), np.uint64)
    for place, columns in enumerate(sets):
        sums[:, place] = sum(keys[:, c] for c in columns) * (keys[:, columns[-1]] != 0)
    return Keyed.of_rows(sums)


def _runs(words: Keyed) -> Keyed:
    count = max(0, len(words.keys) - RUN + 1)
    keys = np.zeros(count, np.uint64)
    for place in range(RUN):
        keys = keys * np.uint64(0x9E3779B97F4A7C15) + words.keys[place : place + count]
    return Keyed(words.values[:count], keys).only(words.values[:count] == words.values[RUN - 1 : RUN - 1 + count])


def _ends(real: Values, examined: Flags, released: Values, held: Flags) -> Iterator[tuple[Keyed, Keyed]]:
    """A code's first characters, from any token of the release on; and its last, at the end of a released cell."""
    (start, end), (their_start, their_end) = real.spans, released.spans
    lengths = np.quantile((end - start)[examined], 0.1), np.median((their_end - their_start)[held])
    width = int(min(END_CHARACTERS, *lengths))
    if width < _FEWEST_CHARACTERS:
        return

    def keyed(values: Values, codes: Rows, starts: Rows) -> Keyed:
        return Keyed(codes, text.span_keys(values.tokens.text, starts, starts + width))

    own = np.flatnonzero(examined & (end - start >= width))
    codes, places = released.words.values, released.tokens.places[:-1]
    # Where letters and digits alternate with nothing between them, no new value begins.
    fits = held[codes] & (places + width <= their_end[codes]) & (released.tokens.gaps > 0)
    yield keyed(real, own, start[own]), keyed(released, codes[fits], places[fits])
    theirs = np.flatnonzero(held & (their_end - their_start >= width))
    yield keyed(real, own, end[own] - width), keyed(released, theirs, their_end[theirs] - width)
