"""Plain closeness: what an attacker gets from the release as it stands, which a decoder has to beat."""

from collections.abc import Iterable, Iterator

import numpy as np

from auditbox.data.model import Flags, Floats, Rows
from auditbox.experiment.attacks import Score
from auditbox.experiment.space import ranks, release_neighbours, space
from auditbox.experiment.view import View, shared
from auditbox.findings.reencoding.decoders import undoings
from auditbox.findings.reencoding.decoders.samples import Sample

NEARER = 4
"""How many times nearer than any other person a near-copy is."""


def scores(view: View, column_sets: Iterable[tuple[int, ...]]) -> Iterator[Score]:
    """By whole rows, which other attacks have searched already; then by just the columns that the decoders used."""
    for scale in ("blend", "range", "spread"):
        yield Score(scale, undoings.nearness(release_neighbours(view, scale), space(view, scale).full))
    for columns in dict.fromkeys(tuple(sorted(columns)) for columns in column_sets if columns):
        yield undoings.score(view, _undecoded(view, columns))


def has_near_copy(view: View, columns: tuple[int, ...], rows: Rows) -> Flags:
    """Whether a release row, as it stands in these columns, is far nearer to each real row than anyone else is."""
    undoing = _undecoded(view, tuple(sorted(columns)))
    released = undoings.decoded(view, undoing, rows, 1).distances[:, 0]
    return np.asarray(NEARER * released < undoings.other_people(view, undoing, rows).distances[:, 0])


@shared
def _undecoded(view: View, columns: tuple[int, ...]) -> undoings.Undoing:
    numbers = tuple(c for c in columns if view.columns[c].values is not None)
    return undoings.Undoing("plain", _by_real_ranks, numbers, tuple(c for c in columns if c not in numbers))


def _by_real_ranks(sample: Sample, columns: tuple[int, ...]) -> Floats:
    return np.array([ranks(sample.view, c)[sample.codes(c)] for c in columns]).reshape(-1, len(sample))
