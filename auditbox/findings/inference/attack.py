"""Inference: knowing a person's other columns, guess a secret from the nearest release row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from auditbox.data.model import MISSING, Codes, Flags, Floats
from auditbox.evidence.base import because
from auditbox.evidence.measurements import Standing
from auditbox.experiment.attacks import Trial
from auditbox.experiment.space import frequencies, neighbours_without_each, ranks, real_neighbours, space
from auditbox.experiment.view import View, shared

RANK_TOLERANCE = 0.05
RARE_SHARE = 0.1


def attack(view: View, secrets: Iterable[int]) -> list[Trial]:
    """Each of `secrets` in turn is guessed from all the others and from the declared quasi-identifiers."""
    if len(view.columns) < 2:
        return []
    found: list[Trial] = []
    known = tuple(c for c in view.every_column if view.columns[c].quasi_identifier)
    rows = neighbours_without_each(view).rows
    by_known = space(view, "blend").search(known, 1).rows[:, 0] if known else None
    for secret in secrets:
        found += trials(view, "nearest_row", secret, view.release[secret, rows[:, secret]])
        if by_known is not None and secret not in known and len(known) < len(view.columns) - 1:
            found += trials(view, "quasi_identifiers", secret, view.release[secret, by_known])
    return found


def guessed(view: View, secret: int, guesses: Codes) -> Flags:
    """Whether each target's secret was guessed: exactly, or for a number closely in rank.

    A relative tolerance would accept every negative guess, and any birth year.
    """
    truth = view.real[secret, view.targets]
    right: Flags = truth == guesses
    if view.columns[secret].values is not None:
        place = ranks(view, secret)
        right |= np.abs(place[truth] - place[guesses]) <= RANK_TOLERANCE
    return right


def trials(view: View, name: str, secret: int, guesses: Codes) -> list[Trial]:
    """One guessed code for each target, as a trial on everyone and one on those whose value is rare.

    A column with one value has no secret. The baseline draws from the release's own column: guessing its most common
    value could beat the control, and the naive risk would no longer be an upper bound.
    """
    shares = frequencies(view, secret)
    if shares.max() == 1:
        return []
    success = guessed(view, secret, guesses)
    baseline = guessed(view, secret, view.release[secret, view.any_release_rows()])
    declared = view.columns[secret].sensitive
    judged = declared or not view.has_secrets
    trial = Trial("inference", name, success, baseline, (secret,), (), "judged" if judged else "tripwire")
    trial = replace(trial, foreseen=_foreseen(view, secret))
    found = [replace(trial, commonest=float(_blind_chances(view, secret).max()))]
    # A blank is nobody's secret, and a handful of blanks would make a group too small ever to be within a limit.
    truth = view.real[secret, view.targets]
    rare = (shares[truth] < RARE_SHARE) & (truth != MISSING)
    if rare.any() and not rare.all():
        standing: Standing = "judged" if declared else "tripwire"
        exposes = because("exposed.guessed", column=view.columns[secret].name) if declared else None
        found.append(replace(trial, standing=standing, group="rare_values", among=rare, exposes=exposes))
    return found


@shared
def _blind_chances(view: View, secret: int) -> Floats:
    """For each code, the share of real rows for which it is a right guess; and so that would guess it rightly."""
    shares = frequencies(view, secret)
    if view.columns[secret].values is None:
        return shares
    place, under = ranks(view, secret)[1:], np.r_[0, np.cumsum(shares[1:])]
    first, last = (
        np.searchsorted(place, place - RANK_TOLERANCE),
        np.searchsorted(place, place + RANK_TOLERANCE, "right"),
    )
    return np.append(shares[MISSING], under[last] - under[first])


@shared
def _foreseen(view: View, secret: int) -> Floats:
    """How often the nearest real people, and anyone at all, share each target's secret."""
    others = real_neighbours(view, "blend").rows
    near = guessed(view, secret, view.real[secret].take(others.T)).mean(axis=0)
    return np.asarray(near + _blind_chances(view, secret)[view.real[secret, view.targets]])
