"""What becomes of a column, as far as that follows from its role and from which files hold values in it."""

from collections.abc import Sequence

import numpy as np

from auditbox.data.cells import Cells
from auditbox.data.values.fields import Field
from auditbox.evidence.intake import Status

_ATTACKED_ROLES = ("other", "quasi-identifier", "sensitive")


def first_status(field: Field) -> Status:
    if "release" not in field.cells or _is_withheld(field):
        return "not_released"
    if field.role == "excluded":
        return "excluded"
    if tells_nothing(field):
        return "constant"
    attacked = "train" in field.cells and field.role in _ATTACKED_ROLES and not _is_constant(field.real)
    return "attacked" if attacked and not field.is_split else "untested"


def status_of_whole(field: Field, parts: Sequence[Field]) -> Status:
    """For cells that hold several numbers: that of the part that was tested least."""
    order: tuple[Status, ...] = ("untested", "attacked", "excluded", "made_up", "derived")
    return next((status for status in order if any(part.status == status for part in parts)), field.status)


def is_attacked(field: Field) -> bool:
    """Whether it is one of the columns that the attacks are given."""
    return field.status == "attacked" and not field.is_split


def is_tripwire(field: Field) -> bool:
    """An excluded column, or a made-up one that has some real values too."""
    if "train" not in field.cells or field.is_split or field.status not in ("excluded", "made_up"):
        return False
    return not _is_constant(field.real) and (field.status == "excluded" or _has_real_values(field))


def tells_nothing(field: Field) -> bool:
    release = [cells for part, cells in field.cells.items() if part == "release"]
    return all(_is_constant(columns) for columns in (field.real, release) if columns)


def _is_constant(columns: Sequence[Cells]) -> bool:
    return all(np.count_nonzero(cells.counts) == 1 for cells in columns) and len({c.at(0) for c in columns}) == 1


def _is_withheld(field: Field) -> bool:
    """The release has the column, but empty, or blanked out with one label that no real row has."""
    release = field.cells["release"]
    return bool(field.real) and _is_constant([release]) and not tells_nothing(field) and not _has_real_values(field)


def _has_real_values(field: Field) -> bool:
    release = field.cells["release"]
    words = set(release.words)
    return any(np.isin(release.numbers, c.numbers).any() or not words.isdisjoint(c.words) for c in field.real)
