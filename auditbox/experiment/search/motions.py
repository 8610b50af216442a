"""Masks that move everyone in a group alike, found from the release itself and undone.

Nothing here knows who is a member, so a motion that is found by chance costs time and accuses nobody.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from auditbox.data.model import MISSING, Floats, Rows
from auditbox.experiment.distributions import by_information
from auditbox.experiment.search.derived import SINGLE_COLUMNS, Derived, codes_of, fine_columns, one_number, values_of
from auditbox.experiment.search.families import form
from auditbox.experiment.search.groups import FEWEST_PEOPLE, everyone, groups, searched_rows
from auditbox.experiment.view import View

Places = NDArray[np.complex128]

_LARGEST, _AMONG = 8, 40
"""A group's 8 largest released values are sought among its 40 largest real ones, and all but one must be found."""
_MOST_LABELS = 60
_GROUPINGS = 12
"""How many columns with at most so many labels are tried as the groups that have a factor each."""
_OUTER_SHARE, _OUTERMOST, _OUTERMOST_OF_A_GROUP = 0.08, 240, 16
"""The released points, farthest from the centre, from which a turn is sought. They hold a dozen of a leak of 5%."""
_MOST_GROUPS = 48
_MOST_MATCHES = 100_000
_FEWEST_VOTES = 6
"""The pairs among four points."""
_MOST_PLACES = 4
"""More pairs of columns than this are a series, and no person's places."""
_MAP_STEPS = 1000
"""On a coarser map, too many pairs of points are equally far apart by chance."""


def moved_back(view: View) -> Iterator[Derived]:
    fine = fine_columns(view)
    labelled = [c for c in by_information(view) if view.columns[c].size <= _MOST_LABELS][:_GROUPINGS]
    for c in fine[:SINGLE_COLUMNS] if labelled else ():
        yield from _rescaled(view, c, labelled)
    maps = _maps(view, fine)
    if 1 < len(maps) <= _MOST_PLACES:
        yield _between_places(view, maps)
    for pair in maps[:1] if len(maps) <= _MOST_PLACES else ():
        yield from _turned(view, pair)


def _rescaled(view: View, column: int, groupings: Sequence[int]) -> Iterator[Derived]:
    """A factor or a shift for each label of another column. The grouping that explains most rows is taken."""
    people, codes, step = len(searched_rows(view)), codes_of(view, column), form(view, column).step
    values, every = values_of(view, (column,))[0], [codes_of(view, c) for c in groupings]
    starts = np.cumsum([0, *(view.columns[c].size for c in groupings)])
    labels, dictionary = np.array(every) + starts[:-1, None], view.columns[column].values
    assert dictionary is not None
    real = dictionary[_largest(codes[:people], labels[:, :people], starts[-1], _AMONG)]
    released = dictionary[_largest(codes[people:], labels[:, people:], starts[-1], _LARGEST)]
    factors, shifts = _fitted(real, released, step)
    moved = ~np.isnan(factors) & (np.abs(released[:, 0] * (factors - 1) + shifts) > step)
    if moved.any():
        best = int(moved[labels[:, people:]].sum(axis=1).argmax())
        own = labels[best, people:]
        values[people:] = values[people:] * factors[own] + shifts[own]
        yield one_number("rescaled", (column, groupings[best]), lambda: values)


def _largest(codes: np.ndarray, labels: Rows, size: int, count: int) -> Rows:
    """Each group's largest distinct codes, from the top, and then `MISSING`."""
    span = int(codes.max(initial=0)) + 1
    keys = np.sort((labels * span + codes).ravel())
    keys = keys[np.diff(keys, prepend=-1) != 0]
    places = np.searchsorted(keys, np.arange(1, size + 1) * span)[:, None] - 1 - np.arange(count)
    found = keys[np.maximum(places, 0)] - np.arange(size)[:, None] * span
    return np.where((places >= 0) & (found >= 0), found, MISSING)


def _fitted(real: Floats, released: Floats, step: float) -> tuple[Floats, Floats]:
    """For each group, the factor and shift that carry its largest released values onto real ones, or NaN."""
    factors, shifts = np.full((2, len(real)), np.nan)
    # Where real values lie only a few steps apart, any motion would fit.
    apart = real[:, FEWEST_PEOPLE // 2] - real[:, FEWEST_PEOPLE - 1] > 10 * FEWEST_PEOPLE * step
    able = np.flatnonzero(apart & ~np.isnan(released[:, -1]) & (released[:, 0] != 0))
    # The largest released value comes from one of the largest real ones, by a factor or by a shift.
    sources, top = real[able, :_LARGEST], released[able, :1]
    factor = np.c_[sources / top, np.ones(sources.shape)].ravel()
    shift = np.c_[np.zeros(sources.shape), sources - top].ravel()
    group, misses = np.repeat(able, 2 * _LARGEST), np.zeros(len(factor), np.intp)
    for place in range(1, _LARGEST):
        gaps = np.abs(real[group] - (released[group, place] * factor + shift)[:, None])
        misses += ~(gaps <= step * np.maximum(np.abs(factor), 1)[:, None]).any(axis=1)
        group, factor, shift, misses = (each[misses <= 1] for each in (group, factor, shift, misses))
    factors[group], shifts[group] = factor, shift
    return factors, shifts


def _maps(view: View, fine: Sequence[int]) -> list[tuple[int, int]]:
    """Pairs of columns that could be coordinates: written to one digit, spread alike, and in turn in the file.

    Dates are none, nor are amounts, which are skewed up from 0.
    """
    forms = {c: form(view, c) for c in sorted(fine, key=lambda c: view.columns[c].place) if not view.columns[c].dated}
    able = [
        c
        for c, own in forms.items()
        if own.spread > _MAP_STEPS * own.step and not (own.skewed and own.spread > own.middle)
    ]
    maps: list[tuple[int, int]] = []
    for east, north in pairwise(able):
        alike = forms[east].step == forms[north].step and 1 / 4 < forms[east].spread / forms[north].spread < 4
        if alike and not (maps and east in maps[-1]):
            maps.append((east, north))
    return maps


def _places(view: View, pair: tuple[int, int]) -> Places:
    east, north = values_of(view, pair)
    return np.asarray(east + 1j * north)


def _between_places(view: View, maps: Sequence[tuple[int, int]]) -> Derived:
    """However a person's places were moved and turned together, they are as far apart as they were."""

    def distances() -> Floats:
        return np.abs([_places(view, one) - _places(view, other) for one, other in combinations(maps, 2)])

    columns = tuple(c for pair in maps for c in pair)
    if len(maps) == 2:
        return one_number("distances", columns, lambda: distances()[0])
    return Derived("distances", columns, distances, math.comb(len(maps), 2))


def _turned(view: View, pair: tuple[int, int]) -> Iterator[Derived]:
    """A map that was turned, mirrored or moved, for everyone or for a group. Two points stay equally far apart."""
    people, step, places = len(searched_rows(view)), form(view, pair[0]).step, _places(view, pair)
    real, released = places[:people], places[people:]
    matches = []
    for group in (everyone(view), *[each for each in groups(view).searched if each.column not in pair][:_MOST_GROUPS]):
        count = int(np.clip(_OUTER_SHARE * len(group.rows), _OUTERMOST_OF_A_GROUP, _OUTERMOST))
        more = min(3 * _OUTERMOST, int(count * max(2.5, len(group.people) / len(group.rows))))
        matches.append(
            _equally_far(_outermost(real[group.people], more), _outermost(released[group.rows], count), step)
        )
    ours, theirs, angles = (np.hstack(each) for each in zip(*matches, strict=True))
    for flip, sign in ((np.asarray, 1), (np.conj, -1)):
        if motion := _agreed_motion(ours, flip(theirs), (angles[0] - sign * angles[1]) % np.pi, step):
            places[people:] = flip(released) * motion[0] + motion[1]
            yield Derived("turned", pair, lambda: np.array([places.real, places.imag]), 2)
            return


def _outermost(places: Places, count: int) -> Places:
    places = places[~np.isnan(places)]
    inward = -np.abs(places - places.sum() / max(len(places), 1))
    outer = np.flatnonzero(inward <= (np.partition(inward, count)[count] if count < len(places) else 0))
    return np.unique(places[outer[np.argsort(inward[outer], kind="stable")[:count]]])


def _equally_far(real: Places, released: Places, step: float) -> tuple[Places, Places, Floats]:
    """For pairs of real points and of released ones that are equally far apart: the ends of each, and both angles."""
    ends, lengths = [], []
    for places in (real, released):
        first, second = _pairs(len(places))
        apart = np.abs(places[first] - places[second])
        order = np.argsort(-apart)[: 2 * len(apart) // 3]  # a short pair's direction is too uncertain
        ends.append(np.array([places[first[order]], places[second[order]]]))
        lengths.append(-apart[order])
    low, high = (np.searchsorted(lengths[0], lengths[1] + side * step * 0.7) for side in (-1, 1))
    counts = (high - low)[np.cumsum(high - low) <= _MOST_MATCHES]
    theirs = np.repeat(np.arange(len(counts)), counts)
    ours = low[theirs] + np.arange(len(theirs)) - (np.cumsum(counts) - counts)[theirs]
    one, other = ends[0][:, ours], ends[1][:, theirs]
    return one, other, np.angle([one[0] - one[1], other[0] - other[1]])


@lru_cache(maxsize=8)
def _pairs(count: int) -> tuple[Rows, ...]:
    return np.triu_indices(count, 1)


def _agreed_motion(real: Places, released: Places, angles: Floats, step: float) -> tuple[complex, complex] | None:
    """The turn and the shift on which most matches of pairs agree: first on the angle, and then on the shift."""
    if len(angles) < _FEWEST_VOTES:
        return None
    ordered, width = np.sort(angles), 2 * step / float(np.abs(real[0, :1000] - real[1, :1000]).min())
    crowded = np.flatnonzero(ordered[_FEWEST_VOTES - 1 :] - ordered[: 1 - _FEWEST_VOTES] < width)
    if not len(crowded):
        return None
    start = ordered[crowded[(np.searchsorted(ordered, ordered[crowded] + width) - crowded).argmax()]]
    agreeing = np.flatnonzero((angles >= start) & (angles < start + width))[:200]
    # A pair's ends may be either way round, but its middle is the same. It may have been met in several groups.
    ours, theirs = np.unique([real[:, agreeing].mean(axis=0), released[:, agreeing].mean(axis=0)], axis=1)
    for turn in np.exp(1j * np.median(angles[agreeing])) * np.array([1, -1]):
        shifts = ours - turn * theirs
        together = np.abs(shifts[:, None] - shifts) < 5 * step
        if (inside := together[together.sum(axis=1).argmax()]).sum() >= _FEWEST_VOTES:
            return complex(turn), complex(shifts[inside].mean())
    return None
