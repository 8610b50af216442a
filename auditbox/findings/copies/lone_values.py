"""Values that one real person holds, and that turn up in the release."""

from collections.abc import Iterator

import numpy as np

from auditbox.data.model import MISSING, Codes, Flags, Rows
from auditbox.experiment.view import View
from auditbox.findings.copies.repeats import Chance, Repeats, twins
from auditbox.stats.chance import MODES_FAVOURED

_FEWEST_VALUES = 5
_FEW_HOLDERS = 0.01
"""Columns in which at most this share of the rows have a value of their own are also counted together."""


def rare_values(view: View) -> Iterator[Repeats]:
    """Against Good's estimate, and against values like them that nobody holds."""
    examined, hit, scattered = np.zeros(len(view.owners), np.bool_), np.zeros(len(view.owners), np.bool_), []
    for c, column in enumerate(view.columns):
        holders = _holders(view, c)
        alone = holders == 1
        alone[MISSING] = False
        if not alone.any():
            continue
        released = np.bincount(view.release[c], minlength=column.size) > 0
        rows = np.flatnonzero(alone[view.real[c]])
        hits = rows[released[view.real[c, rows]]]
        if alone.sum() >= _FEWEST_VALUES:
            good = twins(view, int(alone.sum()), int((holders == 2).sum()), int(holders.sum()), sparse=True)
            unheld = _unheld(column.values, holders, alone, released)
            yield Repeats("rare_values", rows, hits, (good, unheld) if unheld else (), True, (c,))
        if len(rows) <= _FEW_HOLDERS * len(view.owners):
            examined[rows], hit[hits] = True, True
            scattered.append((-len(hits), c))
    if len(scattered) > 1:
        columns = tuple(c for hits, c in sorted(scattered) if hits)
        yield Repeats("rare_values", np.flatnonzero(examined), np.flatnonzero(hit), (), True, columns)


def _holders(view: View, column: int) -> Rows:
    """How many people hold each code."""
    codes: Codes = view.real[column]
    size = view.columns[column].size
    if view.people < len(codes):
        codes = (np.unique(view.owners.astype(np.int64) * size + codes) % size).astype(np.int32)
    return np.bincount(codes, minlength=size)


def _unheld(values: np.ndarray | None, holders: Rows, alone: Flags, released: Flags) -> Chance | None:
    """How often the release holds values that nobody does: for numbers, those one step from a lone value."""
    name = "unheld_values"
    if values is None:
        return Chance(name, int((released & (holders == 0))[1:].sum()), 1.0, MODES_FAVOURED)
    held = values[1:][holders[1:] > 0]
    with np.errstate(over="ignore", invalid="ignore"):
        step = np.diff(held).min()
        beside = np.r_[values[alone] - step, values[alone] + step]

        def among(sorted_values: np.ndarray) -> Flags:
            first, last = (np.searchsorted(sorted_values, beside + side * step / 8) for side in (-1, 1))
            return np.asarray(first < last)

        free = ~among(held)
        hits = among(values[1:][released[1:]]) & free
    if free.sum() < alone.sum() / 10:
        return None  # a column with no gaps, such as a counter: any plausible value is somebody's
    odds = alone.sum() / free.sum()
    return Chance(name, int(hits.sum()), odds, odds * MODES_FAVOURED)
