"""The planted leak of each identifier or text column: some members' rows, released with their real values."""

from dataclasses import replace

import numpy as np

from auditbox.data.model import MISSING, Aligned, Codes, Identifier, Rows, Table
from auditbox.experiment.result import Result, together
from auditbox.findings.identity.assess import assess

ROWS = 300
"""On each side."""
_COLUMNS = 4
"""Of the others, to compare the rows under an identifier."""


def planted(table: Aligned) -> Result:
    released = [each for each in table.identifiers if not each.in_passing and each.release.any() and each.train.any()]
    return Result(counts=together(assess(_leak(table, each)) for each in released).counts)


def _leak(table: Aligned, identifier: Identifier) -> Aligned:
    sides = [
        (file, codes)
        for file, codes in ((table.train, identifier.train), (table.holdout, identifier.holdout))
        if file and codes is not None
    ]
    chosen = [_spread(codes) for _, codes in sides]
    values = [codes[rows] for (_, codes), rows in zip(sides, chosen, strict=True)]
    kept = np.unique(np.concatenate([[MISSING], *values]))
    own = identifier.column
    column = replace(
        own,
        size=len(kept),
        values=None if own.values is None else own.values[kept],
        labels=[own.labels[code] for code in kept if own.labels],
    )
    train, *holdout = (np.searchsorted(kept, codes).astype(np.int32) for codes in values)
    files = [
        Table(file.codes[:_COLUMNS, rows], file.person[rows]) for (file, _), rows in zip(sides, chosen, strict=True)
    ]
    copied = Identifier(column, identifier.free_text, train, train, holdout[0] if holdout else None)
    return Aligned(table.columns[:_COLUMNS], files[0], files[0], files[1] if holdout else None, (copied,))


def _spread(codes: Codes) -> Rows:
    """Rows with a value, chosen by the values so that the file's order does not count."""
    rows = np.flatnonzero(codes != MISSING)
    scattered = codes[rows].astype(np.uint32) * np.uint32(0x9E3779B1)
    return rows[np.argpartition(scattered, ROWS)[:ROWS]] if len(rows) > ROWS else rows
