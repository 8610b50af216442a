"""Columns whose labels the loader could not pair: a decoder pairs them, or the loader's refusal stands."""

from dataclasses import replace

import numpy as np

from auditbox.data.model import Aligned, Codes, Study, Table
from auditbox.experiment.setup import set_up
from auditbox.findings.reencoding.decoders.labels import Pairing, pairings


def pair_labels(study: Study, seed: int) -> Study:
    """The study with every column on one footing, and its intake with a note of how."""
    notes: dict[str, str] = {}

    def paired(tables: Aligned) -> Aligned:
        if not tables.unpaired:
            return tables
        found = pairings(set_up(tables, seed).view, tables.unpaired)
        for (c, refusal), pairing in zip(tables.unpaired.items(), found, strict=True):
            if pairing is None:
                raise refusal
            tables = _merged(tables, c, pairing)
            notes.setdefault(tables.columns[c].name, _note(pairing))
        return replace(tables, unpaired={})

    study = study.changed(paired)
    read = (
        c.model_copy(update={"notes": (*c.notes, notes[c.name])}) if c.name in notes else c
        for c in study.intake.columns
    )
    return replace(study, intake=study.intake.model_copy(update={"columns": tuple(read)}))


def _merged(tables: Aligned, c: int, pairing: Pairing) -> Aligned:
    """As if the release had used the real labels."""
    column = tables.columns[c]
    kept = np.delete(np.arange(column.size), pairing.released)
    lookup = np.empty(column.size, np.int32)
    lookup[kept] = np.arange(len(kept))
    lookup[pairing.released] = lookup[pairing.real]
    steps = None if column.steps is None else column.steps[kept]
    column = replace(
        column, size=len(kept), steps=steps, labels=[column.labels[code] for code in kept.tolist() if column.labels]
    )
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
