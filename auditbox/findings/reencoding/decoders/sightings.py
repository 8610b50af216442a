"""People whom a decoder finds exactly, and how often the real rows alone give such a sight: tests with no holdout."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from auditbox.data.model import MISSING, Flags, Floats, Rows
from auditbox.experiment.space import ranks
from auditbox.experiment.view import View
from auditbox.findings.copies.attack import removed_twins
from auditbox.findings.reencoding.decoders import polynomials
from auditbox.findings.reencoding.decoders.sheets import Sheet
from auditbox.findings.reencoding.decoders.undoings import NEIGHBOURS, Undoing, decoded, people_index
from auditbox.kernels.neighbours import nearest

FACTORS = (4, 16)
"""How many times nearer a decoded row must be than any other real person."""
CLOSENESS = (12, 24, 48)
"""The sums over columns of -log(miss) at which a person is on a curve. Controls need only reach two thirds."""


@dataclass(frozen=True)
class Control:
    """Of `trials` occasions with no encoding, `events` looked like a sighting."""

    name: str
    events: int
    trials: int
    reach: float
    """How many times likelier a sighting in the release is, as it has more rows or fewer."""


@dataclass(frozen=True, eq=False)
class Sighting:
    hits: Flags
    """For each person examined."""
    controls: tuple[Control, ...]
    """Hits are beyond chance only if they are beyond all of these."""


def undone(view: View, undoing: Undoing, rows: Rows) -> Iterator[Sighting]:
    """People far nearer to a decoded release row than to anyone else, or than to that row as it stands.

    Were the release just more people, a new row would fall that near about as often as someone's nearest neighbour
    is that much nearer than their next ones (the argument of Good, 1953). Plain copies are left to the copy tests.
    """
    real = Sheet(view, False, rows)
    found = decoded(view, undoing, rows, 1)
    owners = np.arange(view.people, dtype=np.int32), view.owners[rows]
    others = nearest(people_index(view, undoing), undoing.points(real), NEIGHBOURS, owners=owners).distances
    floor = 1 + undoing.full * (1 / 1000 + sum(undoing.grain(c) * (real.codes(c) != MISSING) for c in undoing.numbers))
    partners = Sheet(view, True, found.rows[:, 0].astype(np.intp))
    # A curve moves a person's numbers together. A row that repeats most of them was not decoded, however near.
    plain = (
        undoing.full * _undecoded(undoing, real, partners) * (_moved(undoing, real, partners) if undoing.given else 1)
    )
    reach = max(0.5, view.release.shape[1] / view.people)
    # The closest pairs of all are twins, which the data's holder may have removed.
    removed = round(len(rows) * min(1.0, 2 * removed_twins(view) / len(view.owners)))
    for factor in FACTORS:
        near = factor * (found.distances[:, 0] + floor)
        hits = (near < others[:, 0]) & (near < plain) & (factor * plain > others[:, 0])
        natural = factor * np.maximum(others[:, 0], floor) < others[:, -1]
        yield Sighting(hits, (Control("close pairs of real people", int(natural.sum()) + removed, len(rows), reach),))


def _moved(undoing: Undoing, real: Sheet, release: Sheet) -> Flags:
    own, other = (sheet.numbers(undoing.given + undoing.numbers) for sheet in (real, release))
    changed = np.abs(own - other) > 0
    return np.asarray(changed[0] & (changed.sum(axis=0) > (own == other).sum(axis=0)))


def _undecoded(undoing: Undoing, real: Sheet, release: Sheet) -> Floats:
    """The distance between paired rows as they stand, with each column counting up to 1."""
    total = np.zeros(len(real))
    for c in undoing.numbers + undoing.labels:
        first, second = real.codes(c), release.codes(c)
        if real.view.columns[c].values is None:
            total += first != second
        else:
            gap = np.abs(ranks(real.view, c)[first] - ranks(real.view, c)[second])
            total += np.where(np.isnan(gap), first != second, gap)
    return total


def on_curves(view: View, curves: polynomials.Curves, rows: Rows) -> Iterator[Sighting]:
    """People on their group's curve, against people on another group's, and on the curve through other real people."""
    own, other = (polynomials.on_release_curves(view, curves, rows, shift) for shift in (0, 1))
    natural = polynomials.on_natural_curves(view, curves)
    more = max(1.0, view.release.shape[1] / view.people)
    for level in CLOSENESS:
        controls = (
            Control(name, int((found >= level * 2 / 3).sum()), len(found), reach)
            for name, found, reach in (
                ("other groups' curves", other, 1),
                ("curves through real people", natural, more),
            )
            if len(found)
        )
        yield Sighting(own >= level, tuple(controls))
