"""The columns that the search tries: the table's own, and those that undo a common disguise."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditbox.data.model import MISSING, Aligned, Codes, Column, Floats, Table

MOST_DATES = 6
"""How many date columns, those with the most values, have the gaps between them searched."""
_FAR_APART = 0.2
"""A released column is also tried by rank when its distribution function is this far from the real one."""


@dataclass(frozen=True, eq=False)
class Candidate:
    column: Column
    sources: tuple[str, ...]
    """The columns of the files that it was made from."""
    codes: tuple[Codes, ...]
    """Of the release, the training file and the holdout."""
    made: bool = False
    by_rank: bool = False
    """Its released values are real ones by construction, so only their place among the real ones means anything."""


def candidates(table: Aligned) -> list[Candidate]:
    """Nothing here looks at who is a member, so no candidate favours them."""
    own = list(columns_of(table.with_excluded() if table.excluded else table))
    dates = sorted(
        (each for each in own if each.column.dated and each.column.values is not None),
        key=lambda each: -each.column.size,
    )
    gaps = itertools.starmap(_gap, itertools.combinations(dates[:MOST_DATES], 2))
    return [*own, *gaps, *filter(None, map(_by_rank, own))]


def columns_of(table: Aligned) -> Iterator[Candidate]:
    for c, column in enumerate(table.columns):
        yield Candidate(column, (column.name,), tuple(side.codes[c] for side in _sides(table)))


def table_of(block: Sequence[Candidate], table: Aligned) -> Aligned:
    """The same rows, in the block's columns alone."""
    release, train, *holdout = (
        replace(side, codes=np.stack([each.codes[place] for each in block])) for place, side in enumerate(_sides(table))
    )
    return Aligned(tuple(each.column for each in block), train, release, next(iter(holdout), None), name=table.name)


def _sides(table: Aligned) -> list[Table]:
    return [table.release, table.train, *([table.holdout] if table.holdout else [])]


def _gap(first: Candidate, second: Candidate) -> Candidate:
    """Moving each person's dates by an offset of their own leaves the gaps between them as they were."""
    assert first.column.values is not None
    assert second.column.values is not None
    days = second.column.values[np.concatenate(second.codes)] - first.column.values[np.concatenate(first.codes)]
    known = ~np.isnan(days)
    values, places = np.unique(days[known].round(5), return_inverse=True)  # to the second
    codes = np.full(len(days), MISSING, np.int32)
    codes[known] = places + 1
    column = Column(f"{second.column.name} less {first.column.name}", len(values) + 1, np.r_[np.nan, values])
    ends = np.cumsum([len(side) for side in first.codes])
    return Candidate(column, first.sources + second.sources, tuple(np.split(codes, ends[:-1])), made=True)


def _by_rank(plain: Candidate) -> Candidate | None:
    """Each released number replaced by the real one of the same rank, which undoes a logarithm or any such change."""
    if plain.column.values is None:
        return None

    def under(*sides: Codes) -> Floats:
        counts = np.sum([np.bincount(side, minlength=plain.column.size)[1:] for side in sides], axis=0)
        return np.asarray(np.cumsum(counts) / max(counts.sum(), 1))

    released, real = under(plain.codes[0]), under(*plain.codes[1:])
    if not (released.any() and real.any()) or np.abs(released - real).max() < _FAR_APART:
        return None
    middle = (released + np.r_[0, released[:-1]]) / 2
    mapped = np.r_[MISSING, np.searchsorted(real, middle) + 1].astype(np.int32)
    return replace(plain, codes=(mapped[plain.codes[0]], *plain.codes[1:]), made=True, by_rank=True)
