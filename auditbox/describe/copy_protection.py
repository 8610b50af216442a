"""Exact matches with the Urban Institute's three adjustments: other linking columns, unique rows, and weights."""

from typing import Literal

import numpy as np

from auditbox.data.model import Codes
from auditbox.describe.samples import learning_order
from auditbox.evidence.descriptive import CopyProtection, CopyRates
from auditbox.experiment.setup import Experiment
from auditbox.experiment.view import whole_keys
from auditbox.kernels.tally import Keys, row_keys, tally

MOST_COLUMNS = 20
"""How many columns are added, and how many dropped: the first in the attacker's order, and the most telling drops."""


def copy_protection(experiment: Experiment) -> tuple[CopyProtection, ...]:
    view = experiment.view
    is_member = experiment.member_rows
    members, holdout = np.flatnonzero(is_member), np.flatnonzero(~is_member)
    owners, once = view.owners[members], np.ones(len(holdout), np.int32)
    inside = is_member[view.targets]
    asked = np.r_[view.targets[inside], view.targets[~inside]]
    n = int(inside.sum())

    def linked(
        change: Literal["all", "added", "dropped"], column: int | None, count: int, real: Keys, release: Keys
    ) -> CopyProtection:
        holders, released = tally(real[asked], real[members], owners, release, view.repeats)
        # A holdout row is as frequent as it would be had its person been added to the training data.
        sides = {"members": _rates(holders[:n], released[:n])}
        if experiment.has_holdout:
            in_holdout = tally(real[asked[:n]], real[:0], owners[:0], real[holdout], once).release
            sides["holdout"] = _rates(holders[n:] + 1, released[n:])
            sides["holdout_as_release"] = _rates(holders[:n], in_holdout)
        name = None if column is None else view.columns[column].name
        return CopyProtection(change=change, column=name, linking_columns=count, **sides)

    def keys(*columns: int) -> tuple[Keys, Keys]:
        return row_keys(view.real, columns), row_keys(view.release, columns)

    order, (real, release) = learning_order(view), whole_keys(view)
    added, dropped = [], []
    real_so_far, release_so_far = keys()
    for count, column in enumerate(order if len(order) > 1 else (), 1):
        own_real, own_release = keys(column)
        dropped.append(linked("dropped", column, len(order) - 1, real - own_real, release - own_release))
        if count <= min(MOST_COLUMNS, len(order) - 1):
            real_so_far += own_real
            release_so_far += own_release
            added.append(linked("added", column, count, real_so_far, release_so_far))
    dropped.sort(key=lambda entry: -entry.members.inverse_frequency)
    return (linked("all", None, len(order), real, release), *added, *dropped[:MOST_COLUMNS])


def _rates(holders: Codes, released: Codes) -> CopyRates:
    """From how many training people have each row, and how often the other table has it."""
    matched, unique, weights = released > 0, holders == 1, 1 / holders
    uniques = int(np.count_nonzero(unique))
    return CopyRates(
        matched=np.count_nonzero(matched) / len(matched),
        unique_matched=np.count_nonzero(unique & matched) / uniques if uniques else None,
        unique_to_unique=np.count_nonzero(unique & (released == 1)) / uniques if uniques else None,
        inverse_frequency=float(weights @ matched / weights.sum()),
        inverse_frequency_squared=float(weights**2 @ matched / (weights @ weights)),
        unique_rows=uniques,
    )
