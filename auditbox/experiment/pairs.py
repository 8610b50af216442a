"""Training rows paired with release rows, by an identifier or by their places; and whether they are the same people."""

import numpy as np
from numpy.typing import NDArray

from auditbox.data.model import MISSING, Aligned, Codes, Column, Flags, Identifier, Rows, Table
from auditbox.experiment.counting import LEAK_P, Hits, Side
from auditbox.kernels.tally import row_keys
from auditbox.stats.chance import known_rate, other_people

EXAMINED_PAIRS = 8_192
"""Of more pairs, so many are examined, in runs from all over the file."""
CLOSE = 1 / 16
"""Two numbers agree when they are within this share of the real values of each other."""

_RUNS = 8
_MARGIN = 0.02
"""Files that are arranged alike agree a little better in step than out of step: up to this share of what is left."""
_AGAINST = "neighbouring_rows"

Places = NDArray[np.float32]


def by_identifier(tables: Aligned, identifier: Identifier) -> tuple[Rows, Rows]:
    """A training row and a release row for each value that both hold, in the order of the values."""

    def by_content(values: Codes, table: Table) -> Rows:
        """So that the files' order does not count, and a copy offers the same row."""
        if np.bincount(values)[1:].max(initial=0) < 2:
            return np.arange(len(values))
        return np.argsort(row_keys(table.codes, range(len(table.codes))))

    own, theirs = by_content(identifier.train, tables.train), by_content(identifier.release, tables.release)
    train, release = first_with_same_code(identifier.train[own], identifier.release[theirs])
    return own[train], theirs[release]


def first_with_same_code(real: Codes, release: Codes) -> tuple[Rows, Rows]:
    """The first row of each file for each code that both hold, in the order of the codes."""
    size = 1 + max(real.max(initial=0), release.max(initial=0))
    own, theirs = _first_rows(real, size), _first_rows(release, size)
    both = (own < len(real)) & (theirs < len(release))
    both[MISSING] = False
    return own[both], theirs[both]


def one_for_each_person(real: Table, rows: Rows, release: Rows) -> tuple[Rows, Rows]:
    """Each person's first pair."""
    people = real.person[rows]
    first = _first_rows(people, 1 + people.max(initial=0))[people] == np.arange(len(rows))
    return rows[first], release[first]


def _first_rows(codes: Codes, size: int) -> Rows:
    first = np.full(size, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def runs(pairs: int, most: int) -> Rows:
    """Shape (runs, length): the places of at most `most` pairs, in runs of consecutive ones."""
    count, length = (1, pairs) if pairs <= most else (_RUNS, most // _RUNS)
    return np.linspace(0, pairs - length, count).astype(np.intp)[:, None] + np.arange(length)


def agreement(tables: Aligned, train: Rows, release: Rows) -> Hits | None:
    """Whether paired rows agree in some column more often than they do when the pairing is put out of step.

    Files that are sorted alike agree too, so only values that differ from those of both neighbouring pairs are
    examined. Files that run through the same cycle agree again a whole cycle out of step.

    The hits are those of the surest column, and `columns` are all that agree beyond chance.
    """
    train, release = one_for_each_person(tables.train, train, release)
    chosen = runs(len(train), EXAMINED_PAIRS).ravel()
    own, theirs, found = train[chosen], release[chosen], []
    for c, column in enumerate(tables.columns if len(chosen) > 2 else ()):
        places = _places(column, codes := tables.train.codes[c].take(own))
        real, released = places.take(codes), places.take(tables.release.codes[c].take(theirs))
        if tested := _in_step(real, released, len(tables.columns)):
            found.append((tested.p_value(len(tables.columns)), tested, c, places))
    if not found:
        return None
    found.sort(key=lambda one: (one[0], one[1].expected - one[1].hits))
    _, surest, c, places = found[0]
    agreeing = _agree(places[tables.train.codes[c, train]], places[tables.release.codes[c, release]])
    columns = tuple(tables.columns[c].name for p_value, _, c, _ in found if p_value < LEAK_P)
    return Hits(surest, rows=train[agreeing], columns=columns, tried=len(tables.columns), any_excess=True)


def _places(column: Column, real: Codes) -> Places:
    """For each code, a number's mid-rank among the `real` ones, or a label's code."""
    if column.values is None:
        return np.arange(column.size, dtype=np.float32)
    counts = np.bincount(real, minlength=column.size)
    counts[MISSING] = 0
    places = ((np.cumsum(counts) - counts / 2) / max(1, counts.sum())).astype(np.float32)
    places[MISSING] = -1
    return places


def _agree(first: Places, second: Places) -> Flags:
    return np.asarray(np.abs(first - second) <= CLOSE)


def _in_step(real: Places, released: Places, tried: int) -> Side | None:
    like_the_next = _agree(real[1:], real[:-1])
    examined = np.flatnonzero(~(like_the_next[1:] | like_the_next[:-1])) + 1
    people, own = len(examined), real[examined]
    if not people:
        return None

    def agreeing(step: int) -> int:
        return int(np.count_nonzero(_agree(own, released.take(examined + step, mode="wrap"))))

    def against(*steps: int) -> Side:
        most = max(agreeing(way * step) for step in steps for way in (1, -1))
        rate = most / people
        controls = (
            other_people(_AGAINST, people, most, people),
            known_rate(_AGAINST, people, rate, rate + _MARGIN * (1 - rate)),
        )
        return Side(people, agreeing(0), controls)

    found = against(1)
    return against(1, _cycle(real)) if found.hits > found.expected and found.p_value(tried) < LEAK_P else found


def _cycle(places: Places) -> int:
    """The step at which the values are most like themselves."""
    spectrum = np.fft.rfft(places - places.mean(), 2 * len(places))
    return 1 + int(np.fft.irfft(np.abs(spectrum) ** 2)[1 : len(places) // 2 + 1].round(3).argmax())
