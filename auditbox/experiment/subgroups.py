"""The groups who stand out, and whom an average would hide. They are chosen without knowing who is a member."""

import numpy as np

from auditbox.data.model import Flags
from auditbox.evidence.measurements import Group
from auditbox.experiment.space import real_neighbours
from auditbox.experiment.view import View, shared

OUTLYING_SHARE = 0.1
SMALL_GROUP = 5

SETTINGS = {"outlying_share": OUTLYING_SHARE, "small_group_people": SMALL_GROUP}


@shared
def exposed_groups(view: View) -> dict[Group, Flags]:
    """The targets farthest from other people, and those who share their quasi-identifiers with few others."""
    apart = real_neighbours(view, "blend").distances[:, :5].sum(axis=1)
    groups: dict[Group, Flags] = {"outliers": apart > np.quantile(apart, 1 - OUTLYING_SHARE)}
    known = tuple(c for c in view.every_column if view.columns[c].quasi_identifier)
    if known:
        groups["small_groups"] = view.tally_columns(known, view.targets).people < SMALL_GROUP
    return {name: among for name, among in groups.items() if among.any() and not among.all()}
