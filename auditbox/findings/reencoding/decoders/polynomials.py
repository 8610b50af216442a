"""One polynomial through each group's people: fit the group's release rows, and see who lies on the curve.

Every degree is tried, so neither the number of people in a group nor the rounding need be known.
"""

from dataclasses import dataclass

import numpy as np

from auditbox.data.model import Codes, Floats, Rows
from auditbox.experiment.attacks import Score
from auditbox.experiment.view import View, shared
from auditbox.findings.reencoding.decoders.samples import (
    REFERENCE_COLUMNS,
    Sample,
    one_row_each,
    varied,
    whole_release,
)
from auditbox.kernels.curves import closeness
from auditbox.kernels.tally import row_keys, turns
from auditbox.threads import in_slices

NAME = "polynomials"
GROUPINGS = 6
GROUP_ROWS = 64
"""The most release rows of one group that a curve is fitted to."""
PAIRING_TRIALS = 50_000_000
"""The most times that a person is tried on a curve, when the release has renamed the groups."""

_FITTED_COLUMNS = 12
_NATURAL_FOLDS = 8
_NATURAL_PEOPLE = 2_000
_SCREEN_COLUMNS = 3
_SCREEN_ROWS = 160
_SCREEN_PEOPLE = 8
"""In each group."""
_PAIRING_PEOPLE = 16
"""For each real label."""
_PROBED_GROUPS = 8


@dataclass(frozen=True, eq=False)
class Curves:
    grouping: tuple[int, ...]
    reference: int
    numbers: tuple[int, ...]

    @property
    def columns(self) -> tuple[int, ...]:
        return (*self.grouping[:_FITTED_COLUMNS], self.reference, *self.numbers)


@dataclass(frozen=True, eq=False)
class _Grouped:
    """Rows sorted by group."""

    sample: Sample
    starts: Rows
    order: Rows
    """Each row's place before sorting."""


@shared
def search(view: View) -> tuple[Curves, int] | None:
    """The grouping and reference at which people lie nearest their own group's curve, beside another group's."""
    numeric, people = varied(view)[0], Sample(view, False, one_row_each(view))
    gains: dict[Curves, float] = {}
    for grouping in _groupings(view) if len(numeric) > 1 else ():
        real, released = _groups(view, grouping)
        number = _screened_groups(real[people.rows], released)
        nodes = _grouped(whole_release(view), number[released], number.max() + 1, GROUP_ROWS)
        own = _grouped(people, number[real[people.rows]], number.max() + 1, _SCREEN_PEOPLE)
        # Each of those people is asked about twice: in their own group, and in the next.
        place = np.repeat(np.arange(len(own.starts) - 1), np.diff(own.starts))
        twice = own.sample.part(np.tile(np.arange(len(place)), 2))
        asked = _grouped(twice, np.r_[place, (place + 1) % max(number.max() + 1, 1)], number.max() + 1)
        others = [c for c in numeric if c not in grouping]
        first = others[: _FITTED_COLUMNS + 1]
        for reference in others[:REFERENCE_COLUMNS] if len(others) > 1 else ():
            curves = Curves(grouping, reference, tuple(c for c in first if c != reference)[:_FITTED_COLUMNS])
            found = _closeness((reference, *curves.numbers[:_SCREEN_COLUMNS]), nodes, asked, len(twice))
            at_home, away = found.reshape(2, -1).sum(axis=1)
            # With one group there is no other curve to compare with.
            gains[curves] = round((at_home - away * (number.max() > 0)) / (len(place) + _SCREEN_PEOPLE), 6)
    return (max(gains, key=gains.__getitem__), len(gains)) if gains else None


def on_release_curves(view: View, curves: Curves, rows: Rows, shift: int = 0) -> Floats:
    """How closely each real row lies on its group's curve or, with a `shift`, on another group's."""
    real, released = _groups(view, curves.grouping)
    held, released = np.unique(released, return_inverse=True)
    # Someone whose group the release lacks meets another's curve: the mere absence of a label is no decoding.
    group = (np.searchsorted(held, real[rows]) + shift) % len(held)
    nodes = _grouped(whole_release(view), released, len(held), GROUP_ROWS)
    asked = _grouped(Sample(view, False, rows), group if len(held) > shift else np.full(len(rows), -1), len(held))
    return _closeness((curves.reference, *curves.numbers), nodes, asked, len(rows))


@shared
def on_natural_curves(view: View, curves: Curves) -> Floats:
    """How closely people lie on the curve through the others of their group: the real data's own relations."""
    people = Sample(view, False, one_row_each(view))
    group = _groups(view, curves.grouping)[0][people.rows]
    enough, fold = np.bincount(group)[group] >= 3, turns(group) % _NATURAL_FOLDS
    found = np.empty(0)
    for k in range(_NATURAL_FOLDS):
        left_out = enough & (fold == k)
        nodes = _grouped(people, np.where(left_out, -1, group), group.max() + 1, GROUP_ROWS)
        asked = _grouped(people, np.where(left_out, group, -1), group.max() + 1, GROUP_ROWS)
        found = np.r_[found, _closeness((curves.reference, *curves.numbers), nodes, asked, len(people))[asked.order]]
        if len(found) >= _NATURAL_PEOPLE:
            break
    return found


@shared
def score(view: View, curves: Curves) -> Score:
    return Score(NAME, on_release_curves(view, curves, view.targets), curves.columns)


def nearest_groups(people: Sample, real: Codes, released: Codes) -> tuple[Rows, Rows, Floats]:
    """Real rows; a row of the group whose curve each lies on most closely; and by how much that leads the next.

    `real` and `released` label the people and the release's rows in ways that need not agree, with -1 to leave one out.
    """
    numeric, nobody = varied(people.view)[0], np.empty(0, np.intp)
    references, labels = numeric[:REFERENCE_COLUMNS], np.unique(released[released >= 0])
    group = np.where(released >= 0, np.searchsorted(labels, released), -1)
    nodes = _grouped(whole_release(people.view), group, len(labels), GROUP_ROWS)
    # With too many groups, each label gets fewer people.
    chosen, turn = np.flatnonzero(real >= 0), turns(real[real >= 0])
    trials = np.cumsum(np.bincount(turn)) * (len(labels) + _PROBED_GROUPS * len(references))
    people = people.part(chosen[turn < np.count_nonzero(trials[:_PAIRING_PEOPLE] <= PAIRING_TRIALS)])
    if len(numeric) < 2 or len(labels) < 2 or not len(people):
        return nobody, nobody, np.empty(0)

    def around(reference: int) -> tuple[int, ...]:
        return (reference, *[c for c in numeric if c != reference][:_FITTED_COLUMNS])

    def standing_out(reference: int) -> float:
        found = _on_each(nodes.sample.numbers(around(reference)), probed, people.numbers(around(reference)))
        return round(float((found.max(axis=1) - np.median(found, axis=1)).sum()), 6)

    def place(part: slice) -> None:
        found = _on_each(curves, spans, points[:, part])
        second, first = np.partition(found, -2, axis=0)[-2:]
        nearest[part], lead[part] = found.argmax(axis=0), first - second

    spans = np.c_[nodes.starts[:-1], nodes.starts[1:]]
    probed = spans[list(dict.fromkeys(group[group >= 0][:_SCREEN_ROWS].tolist()))[:_PROBED_GROUPS]]
    columns = around(max(references, key=standing_out))
    curves, points = nodes.sample.numbers(columns), people.numbers(columns)
    nearest, lead = np.empty(len(people), np.intp), np.empty(len(people))
    in_slices(place, len(people), 1024)
    return people.rows, nodes.sample.rows[nodes.starts[nearest]], lead


def _on_each(nodes: Floats, spans: Rows, points: Floats) -> Floats:
    """Shape (spans, points): every point's closeness to the curve through each span of the nodes."""
    points, everyone = np.ascontiguousarray(points), np.array([0, points.shape[1]])
    return np.array([closeness(nodes, span, points, everyone) for span in spans])


def _groupings(view: View) -> list[tuple[int, ...]]:
    """All categories together; then the columns that put most release rows in groups small enough for a curve."""
    numeric, labels = varied(view)
    shares = {}
    for c in labels + numeric:
        sizes = np.bincount(view.release[c], minlength=view.columns[c].size)[1:]
        people = np.bincount(view.real[c], minlength=view.columns[c].size)[1:]
        small = sizes[(sizes > 1) & (people > 0) & (people <= GROUP_ROWS)].sum() / view.release.shape[1]
        if small > (0.05 if c in labels else 0.5):
            shares[c,] = small + (c in labels)
    return list(dict.fromkeys([labels, *sorted(shares, key=shares.__getitem__, reverse=True)]))[:GROUPINGS]


@shared
def _groups(view: View, grouping: tuple[int, ...]) -> tuple[Rows, Rows]:
    """The group of each real row and of each release row."""
    if len(grouping) == 1:
        return view.real[grouping[0]].astype(np.intp), view.release[grouping[0]].astype(np.intp)
    keys = np.concatenate([row_keys(codes, grouping) for codes in (view.real, view.release)])
    group = np.unique(keys, return_inverse=True)[1]
    return group[: len(view.owners)], group[len(view.owners) :]


def _screened_groups(real: Rows, released: Rows) -> Rows:
    """A number for each of the first groups that have people and several release rows, and -1 for the rest."""
    count = max(real.max(), released.max()) + 1
    sizes, people = np.bincount(released, minlength=count), np.bincount(real, minlength=count)
    usable = (sizes > 1) & (people > 0)
    small = usable & (people <= GROUP_ROWS)
    met = released[(small if small.any() else usable)[released]][:_SCREEN_ROWS]
    chosen = np.array(list(dict.fromkeys(met.tolist())), np.intp)
    chosen = chosen[np.cumsum(np.minimum(sizes[chosen], GROUP_ROWS)) <= _SCREEN_ROWS]
    number = np.full(count, -1)
    number[chosen] = np.arange(len(chosen))
    return number


def _grouped(sample: Sample, group: Rows, groups: int, most: int | None = None) -> _Grouped:
    """The first `most` rows of each group. Those of group -1 are left out."""
    order = np.flatnonzero(group >= 0)
    order = order[np.argsort(group[order], kind="stable")]
    if most is not None:
        order = order[turns(group[order]) < most]
    return _Grouped(sample.part(order), np.searchsorted(group[order], np.arange(groups + 1)), order)


def _closeness(columns: tuple[int, ...], nodes: _Grouped, asked: _Grouped, rows: int) -> Floats:
    """In the order before sorting, with 0 for the rows left out."""
    found = np.zeros(rows)
    found[asked.order] = closeness(
        nodes.sample.numbers(columns), nodes.starts, asked.sample.numbers(columns), asked.starts
    )
    return found
