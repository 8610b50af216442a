"""The parts of an experiment that the descriptive measures look at."""

from dataclasses import replace

import numpy as np

from auditbox.data.model import Rows
from auditbox.experiment.distributions import by_information
from auditbox.experiment.setup import Experiment
from auditbox.experiment.view import View


def first_targets(experiment: Experiment, rows: int) -> Rows:
    """Places among the targets of about `rows` rows a side. People stay whole, and come in a seeded order."""
    owners = experiment.view.owners[experiment.view.targets]
    member = experiment.is_member[owners]
    place = np.where(member, np.cumsum(member), np.cumsum(~member))
    return np.flatnonzero(place[np.searchsorted(owners, owners)] <= rows)


def narrowed(experiment: Experiment, places: Rows) -> Experiment:
    """The same experiment on some of its targets."""
    view = experiment.view
    if len(places) == len(view.targets):
        return experiment
    return replace(experiment, view=view.derived(targets=view.targets[places]))


def learning_order(view: View) -> tuple[int, ...]:
    """The order in which an attacker comes to know the columns: declared quasi-identifiers first, secrets last.

    Within each kind the most telling column comes first, so that a curve never starts low by luck.
    """
    columns = view.columns
    return tuple(sorted(by_information(view), key=lambda c: (not columns[c].quasi_identifier, columns[c].sensitive)))
