"""The steps that put a table's columns on one footing, and settle what becomes of each."""

from collections.abc import Sequence

import numpy as np

from auditbox.data.cells import Cells
from auditbox.data.formats.reading import Part
from auditbox.data.model import MISSING
from auditbox.data.reconcile import recoding
from auditbox.data.reconcile.ranges import settle_numbers
from auditbox.data.threads import each
from auditbox.data.values.coding import code
from auditbox.data.values.fields import Field
from auditbox.errors import InputError
from auditbox.evidence.intake import Status

_ATTACKED_ROLES = ("other", "quasi-identifier", "sensitive")


def reconcile(fields: Sequence[Field]) -> list[Field]:
    """The fields, each with its status, and with the cells of those to attack on one footing."""
    for field in fields:
        field.status = first_status(field)
    attacked = [field for field in fields if field.status == "attacked"]
    unsettled = [field for field in attacked if not _settle_alone(field)]
    tripwires = [field for field in fields if is_tripwire(field) and not _settle_excluded(field)]
    if unsettled or tripwires:
        context = each(code, [field for field in attacked if field not in unsettled])
        for field in (*unsettled, *tripwires):
            field.unpaired = recoding.settle_labels(field, context)
    return list(fields)


def first_status(field: Field) -> Status:
    """What follows from the column's role and from which files hold values in it."""
    if "release" not in field.cells or _is_withheld(field):
        return "not_released"
    if field.role == "excluded":
        return "excluded"
    if tells_nothing(field):
        return "constant"
    attacked = "train" in field.cells and field.role in _ATTACKED_ROLES and not _is_constant(field.real)
    return "attacked" if attacked else "untested"


def is_tripwire(field: Field) -> bool:
    return field.status == "excluded" and "train" in field.cells and not _is_constant(field.real)


def tells_nothing(field: Field) -> bool:
    release = [cells for part, cells in field.cells.items() if part == "release"]
    return all(_is_constant(columns) for columns in (field.real, release) if columns)


def _is_constant(columns: Sequence[Cells]) -> bool:
    return all(np.count_nonzero(cells.counts) == 1 for cells in columns) and len({c.at(0) for c in columns}) == 1


def _is_withheld(field: Field) -> bool:
    """The release has the column, but empty, or blanked out with one label that no real row has."""
    release = field.cells["release"]
    if not field.real or tells_nothing(field) or not _is_constant([release]):
        return False
    if not release.distinct:
        return True
    return not any(np.isin(release.numbers, c.numbers).any() or set(release.words) & set(c.words) for c in field.real)


def _settle_alone(field: Field) -> bool:
    """What needs no other column. False if the release's labels are still to be paired."""
    if field.doubts:
        raise field.doubts[0]
    if field.kind in ("number", "date"):
        settle_numbers(field)
    return field.kind in ("number", "date") or recoding.settle_spellings(field)


def _settle_excluded(field: Field) -> bool:
    """Excluding a column is the way out of every refusal, so one that cannot be settled is compared as it stands."""
    try:
        return _settle_alone(field)
    except InputError:
        return True


def in_real_terms(field: Field) -> dict[Part, Cells]:
    """The real cells as they were, and the release's with each label that stands for one real label read as that."""
    release = field.cells["release"]
    if not field.originals or field.kind in ("number", "date"):
        return field.cells | field.originals
    meanings: dict[str, set[str]] = {}
    for part, before in field.originals.items():
        after = np.zeros(before.distinct + 1, np.intp)
        after[before.codes] = field.cells[part].codes
        for word, place in zip(before.words, after[1:].tolist(), strict=True):
            if place != MISSING:
                meanings.setdefault(field.cells[part].words[place - 1], set()).add(word)
    labels = {word: min(real) for word, real in meanings.items() if len(real) == 1}
    return field.cells | field.originals | {"release": release.relabelled(labels)}
