"""Columns whose labels the loader could not pair: a decoder pairs them, or the loader's refusal stands."""

from dataclasses import replace

import numpy as np

from auditbox.data.model import Aligned, Codes, Table
from auditbox.evidence.intake import Intake
from auditbox.experiment.setup import set_up
from auditbox.findings.reencoding.decoders.labels import Pairing, pairings


def pair_labels(tables: Aligned, intake: Intake, seed: int) -> tuple[Aligned, Intake]:
    """The tables with every column on one footing, and the intake with a note of how."""
    if not tables.unpaired:
        return tables, intake
    notes = {}
    found = pairings(set_up(tables, seed).view, tables.unpaired)
    for (c, refusal), pairing in zip(tables.unpaired.items(), found, strict=True):
        if pairing is None:
            raise refusal
        tables = _merged(tables, c, pairing)
        notes[tables.columns[c].name] = _note(pairing)
    read = (c.model_copy(update={"notes": (*c.notes, notes[c.name])}) if c.name in notes else c for c in intake.columns)
    return replace(tables, unpaired={}), intake.model_copy(update={"columns": tuple(read)})


def _merged(tables: Aligned, c: int, pairing: Pairing) -> Aligned:
    """As if the release had used the real labels."""
    column = tables.columns[c]
    kept = np.delete(np.arange(column.size), pairing.released)
    lookup = np.empty(column.size, np.int32)
    lookup[kept] = np.arange(len(kept))
    lookup[pairing.released] = lookup[pairing.real]
    column = replace(column, size=len(kept), steps=None if column.steps is None else column.steps[kept])
    return replace(
        tables,
        columns=(*tables.columns[:c], column, *tables.columns[c + 1 :]),
        train=_recoded(tables.train, c, lookup),
        release=_recoded(tables.release, c, lookup),
        holdout=tables.holdout and _recoded(tables.holdout, c, lookup),
    )


def _recoded(table: Table, c: int, lookup: Codes) -> Table:
    codes = table.codes.copy()
    codes[c] = lookup[codes[c]]
    return replace(table, codes=codes)


def _note(pairing: Pairing) -> str:
    rest = f", and {pairing.unpaired:.1%} of its rows keep labels that the real files lack" if pairing.unpaired else ""
    return f"recoded in the release; {len(pairing.real):,} real labels matched by the {pairing.decoder} decoder{rest}"
