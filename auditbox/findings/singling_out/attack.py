"""Singling out: turn release rows into predicates, and see whom they match."""

from dataclasses import dataclass, replace

import numpy as np

from auditbox.data.model import MISSING, Codes, Floats
from auditbox.evidence.measurements import Standing
from auditbox.experiment.view import View
from auditbox.kernels.predicates import Bitmaps, Predicates, build_bitmaps, isolate, outwards, owners_matched

BASELINE_PREDICATES = 4_000
LEAST_PREDICATES = 2_000


@dataclass(frozen=True, eq=False)
class Matches:
    attack: str
    standing: Standing
    predicates: Predicates | None
    people: Codes
    """For each predicate, the first few real people whom it matches, padded with -1."""
    baseline: Codes
    """The same for predicates of the same shapes whose conditions come from unrelated rows."""
    drivers: tuple[str, ...] = ()
    """For predicates that are not conditions on the view's columns."""


def attack(view: View, most: int) -> list[Matches]:
    """Each kind of predicate that the release yields at all, with up to `most` people for each predicate."""
    sizes = [column.size for column in view.columns]
    release = build_bitmaps(view.release, sizes)
    medians = _medians(view.release)
    random = view.random("singling out")
    width = len(sizes)
    rows = np.arange(min(view.attempts, view.release.shape[1]), dtype=np.int32)
    columns = random.permuted(np.tile(np.arange(width, dtype=np.int32), (len(rows), 1)), axis=1)
    adaptive = isolate(release, _conditions(view, medians, columns, rows[:, None], 1), rows)
    adaptive = _made_up_to(min(len(rows) // 2, LEAST_PREDICATES), adaptive, view, columns)
    # The published variants are tripwires, since their predicates pile onto a few outliers.
    kinds: list[tuple[str, Standing, Predicates]] = [
        ("adaptive", "judged", adaptive),
        ("whole_row", "judged", replace(adaptive, lengths=np.full_like(adaptive.lengths, width))),
        ("one_column", "tripwire", _one_column(view, release)),
    ]
    if width >= 3:
        three = _conditions(view, medians, columns[:, :3].copy(), rows[:, None], 3)
        kinds.append(("three_columns", "tripwire", isolate(release, three, rows)))
    del release  # in a long table each set of bitmaps is large
    real, found = build_bitmaps(view.real, sizes), []
    for name, standing, predicates in kinds:
        if len(predicates):
            shapes = predicates[:BASELINE_PREDICATES]
            unrelated = random.integers(view.release.shape[1], size=shapes.columns.shape, dtype=np.int32)
            used = np.s_[:, : shapes.lengths.max()]
            blind = _conditions(view, medians, shapes.columns[used].copy(), unrelated[used].copy(), 1)
            blind = replace(blind, lengths=shapes.lengths)
            people, baseline = (owners_matched(real, some, view.owners, most) for some in (predicates, blind))
            found.append(Matches(name, standing, predicates, people, baseline))
    return found


def _made_up_to(least: int, found: Predicates, view: View, columns: Codes) -> Predicates:
    """In a table of a few numbers, open ranges isolate only its few corners. Whole rows, exactly, make up the rest."""
    columns = columns[: max(0, least - len(found))]
    codes = view.release[columns, np.arange(len(columns))[:, None]]
    exact = (columns, codes, codes, np.full(len(columns), columns.shape[1], np.int32))
    return Predicates(
        *map(np.concatenate, zip((found.columns, found.lows, found.highs, found.lengths), exact, strict=True))
    )


def _medians(codes: Codes) -> Floats:
    """Of each column's filled cells, which sort after the missing ones."""
    ordered = np.sort(codes[:, :100_000])
    first, last = (ordered == MISSING).sum(axis=1, keepdims=True), ordered.shape[1] - 1
    middles = np.minimum((first + last + np.arange(2)) // 2, last)
    return np.asarray(np.take_along_axis(ordered, middles, axis=1).mean(axis=1))


def _conditions(view: View, medians: Floats, columns: Codes, rows: Codes, length: int) -> Predicates:
    """Equal for a category, a missing value or the median itself; else at least or at most, away from the median."""
    highest = np.array([0 if column.values is None else column.size - 1 for column in view.columns], np.int32)
    lows, highs = np.empty((2, *columns.shape), np.int32)
    outwards(np.ascontiguousarray(view.release), medians, highest, columns, rows, lows, highs)
    return Predicates(columns, lows, highs, np.full(len(columns), length, np.int32))


def _one_column(view: View, release: Bitmaps) -> Predicates:
    """Values that one release row holds, and the ends of each numeric column."""
    found = []
    for c, column in enumerate(view.columns):
        counts = np.bincount(release.codes[c], minlength=column.size)
        alone = np.flatnonzero(counts == 1)
        found.append(np.array([np.full(len(alone), c), alone, alone]).T)
        held = np.flatnonzero(counts[1:]) + 1
        if column.values is not None and len(held):
            found.append(np.array([[c, 1, held[0]], [c, held[-1], column.size - 1]]))
    every = np.concatenate(found).astype(np.int32)
    chosen = every[view.random("one column").choice(len(every), min(len(every), view.attempts), replace=False)]
    return Predicates(chosen[:, :1].copy(), chosen[:, 1:2].copy(), chosen[:, 2:].copy(), np.ones(len(chosen), np.int32))
