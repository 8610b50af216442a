"""Whether training rows and the release rows that are paired with them are the same people."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc

from auditbox.data.model import MISSING, Aligned, Codes, Identifier, Rows, Table
from auditbox.kernels.tally import row_keys

BLOCK = 8
CELLS = 2_000_000
"""Above this many cells of paired rows, evenly spaced blocks are examined."""


@dataclass(frozen=True)
class Recognised:
    pairs: int
    observed: int
    expected: float
    p_value: float


def by_identifier(tables: Aligned, identifier: Identifier) -> tuple[Rows, Rows]:
    """A training row and a release row for each value that both hold, in the order of the values."""

    def one_row_each(values: Codes, table: Table) -> Rows:
        rows = np.flatnonzero(values != MISSING)
        if len(rows) and np.bincount(values[rows]).max() > 1:
            # Chosen by content, so that the files' order does not count and a copy offers the same row.
            rows = rows[np.argsort(row_keys(table.codes, range(len(table.codes)))[rows])]
        chosen = np.full(identifier.column.size, -1)
        held, first = np.unique(values[rows], return_index=True)
        chosen[held] = rows[first]
        return chosen

    train, release = one_row_each(identifier.train, tables.train), one_row_each(identifier.release, tables.release)
    both = (train >= 0) & (release >= 0)
    return train[both], release[both]


def recognise(tables: Aligned, train: Rows, release: Rows) -> Recognised:
    """In each block of consecutive pairs, count the training rows whose own partner is the nearest of the block's.

    Shuffled partners give one a block, with a tail no heavier than Poisson's. Strangers come from the same block
    because two files that are sorted alike make any nearby rows resemble each other.
    """
    size = min(BLOCK, len(train))
    if size < 2:
        return Recognised(0, 0, 0.0, 1.0)
    blocks = np.arange(len(train) // size * size).reshape(-1, size)
    blocks = blocks[:: -(-blocks.size * len(tables.columns) // CELLS)]
    distances = np.zeros((len(blocks), size, size), np.int64)
    for c, column in enumerate(tables.columns):
        own = tables.train.codes[c, train[blocks]][:, :, None]
        gaps = np.abs(own - tables.release.codes[c, release[blocks]][:, None, :]).astype(np.int64)
        # Codes are ranks. A difference costs a quarter of a column, and a quarter of the ranks costs the rest.
        apart = 768 if column.values is None else np.minimum(4 * 768 * gaps // column.size, 768)
        distances += (gaps > 0) * (256 + apart)
    nearest = distances == distances.min(axis=2, keepdims=True)
    observed = round(float((nearest.diagonal(axis1=1, axis2=2) / nearest.sum(axis=2)).sum()))
    return Recognised(blocks.size, observed, len(blocks), float(gammainc(observed, len(blocks))) if observed else 1.0)
