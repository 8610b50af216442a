"""Scoring the people of each group against the release's rows of that group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from auditbox.data.model import Codes, Floats, Rows
from auditbox.experiment.distributions import by_information, normal_scores
from auditbox.experiment.search.derived import Derived, derived_views
from auditbox.experiment.search.groups import Group, Groups, everyone, groups, searched_rows
from auditbox.experiment.search.motions import moved_back
from auditbox.experiment.view import View
from auditbox.kernels.lanes import FAR, LANES, Points
from auditbox.kernels.leads import Lists, nearest_and_rival
from auditbox.kernels.partition import by_row
from auditbox.threads import in_threads

WORK = 80_000_000
"""People times features times leaves of 64 released rows, among everyone: about a twentieth of a second."""
FEWEST_SAMPLED = 4000
"""However large the release is. They hold 20 members of a leak that has 1 in 100."""
GROUP_FEATURES = 400
"""Of all the views that are searched in groups. Further views are searched among everyone only."""
_REACH = 2.0
"""The most that one feature adds to a distance, in its typical differences: one redrawn cell must not hide a row."""
_TYPICAL_STEPS = 4000
"""The most steps in a typical difference. Values lie on a circle, on which 16 of those lead back to the start."""
_FLOOR = 0.002
"""Of the reach, for each feature but the first. It keeps a chance tie in coarse values from outweighing all else."""
_SAMPLE = 1000
MODEL_COLUMNS = 32
_FEWEST_PARAMETERS = 90
"""A model with fewer cannot part members from others surely enough to pay for the search, however small the group."""
_MODELLED_GROUPS = 48
_SHRINKAGE = 0.25


@dataclass(frozen=True, eq=False)
class Scored:
    """One way to score people, in each of some groups. A higher score suggests a member."""

    kind: str
    columns: tuple[int, ...]
    groups: Sequence[Group]
    values: Floats
    """For the people of one group after another."""
    derived: Derived | None = None
    left_out: int = 0
    """How many groups a cap kept it from. The first of a search also answers for views that got no group at all."""


def score_rows(view: View) -> list[Scored]:
    """The whole search on a table's rows."""
    some = groups(view)
    return score_views(view, [*moved_back(view), *derived_views(view)], some) + _score_models(view, some.searched)


def score_views(view: View, views: Sequence[Derived], some: Groups) -> list[Scored]:
    """Each view among everyone, or a sample that `WORK` allows; and in `some` groups, up to `GROUP_FEATURES`."""
    whole = everyone(view)
    work = math.ceil(view.release.shape[1] / LANES) * sum(each.features for each in views if each.within(whole))
    sample, plans, left = everyone(view, max(FEWEST_SAMPLED, WORK // max(work, 1))), [], GROUP_FEATURES
    for derived in views:
        wanted = list(filter(derived.within, some.searched))
        taken = wanted if left > 0 else []
        left -= derived.features * len(taken) // max(len(some.searched), 1)
        plans.append((derived, [sample] * derived.within(whole) + taken, some.left_out + len(wanted) - len(taken)))

    lists = cache(_lists)  # most views are searched in the same groups

    def score(plan: tuple[Derived, list[Group], int]) -> Scored:
        derived, own, left_out = plan
        return Scored(derived.kind, derived.columns, own, _leads(view, derived, lists(tuple(own))), derived, left_out)

    found = in_threads(score, [plan for plan in plans if plan[1]], len(view.owners))
    if found:
        unsearched = sum(left_out for _, own, left_out in plans if not own)
        found[0] = replace(found[0], left_out=found[0].left_out + unsearched)
    return found


def among_everyone(view: View, scored: Scored) -> Floats:
    """The scores of all the attacked people, where the search may have had only a sample."""
    whole = everyone(view)
    if scored.derived is None or len(scored.groups[0].people) == len(whole.people):
        return scored.values[: len(whole.people)]
    return _leads(view, scored.derived, _lists([whole]))


def _lists(groups: Sequence[Group]) -> tuple[Lists, Lists]:
    """The groups' people, and their released rows."""

    def joined(parts: Sequence[Rows]) -> Lists:
        items = np.concatenate(parts, dtype=np.int32)
        return Lists(items, np.cumsum([0, *map(len, parts)], dtype=np.int32))

    return joined([group.people for group in groups]), joined([group.rows for group in groups])


def _leads(view: View, derived: Derived, lists: tuple[Lists, Lists]) -> Floats:
    """The log of how many times nearer the nearest released row is than the fifth."""
    people, cap = len(searched_rows(view)), min((FAR - 1) // derived.features, int(_REACH * _TYPICAL_STEPS))
    features = derived.make()
    if derived.levelled:
        features = np.hstack([_levelled(features[:, :people], lists[0]), _levelled(features[:, people:], lists[1])])
        asking, among = (each._replace(items=np.arange(len(each.items), dtype=np.int32)) for each in lists)
        people, lists = len(asking.items), (asking, among)
    points = _on_a_grid(features, derived.labels, min(people, _SAMPLE), cap / _REACH)
    nearest, rival = nearest_and_rival(points[:people], points[people:], derived.labels, cap, *lists)
    floor = np.float32(1 + _FLOOR * cap * (derived.features - 1))
    return np.asarray(np.log((rival + floor) / (nearest + floor)))


def _levelled(features: Floats, lists: Lists) -> Floats:
    """For one group's rows after another's: less the group's mean, over its mean deviation."""
    absent, starts, sizes = np.isnan(features), lists.starts[:-1], np.diff(lists.starts)
    values, zeroed = features.take(lists.items, axis=1), np.where(absent, 0, features).take(lists.items, axis=1)
    known = np.maximum(np.add.reduceat(~np.isnan(values), starts, axis=1, dtype=np.int32), 1)
    values -= np.repeat(np.add.reduceat(zeroed, starts, axis=1) / known, sizes, axis=1)
    deviations = np.add.reduceat(np.fmax(np.abs(values, out=zeroed), 0, out=zeroed), starts, axis=1) / known
    values /= np.repeat(np.maximum(deviations, 1e-30), sizes, axis=1)
    return values


def _on_a_grid(features: Floats, labels: int, sample: int, steps: float) -> Points:
    """Shape (rows, features), with `steps` to a typical difference between two people who differ. Missing is 0."""
    gaps = np.abs(np.diff(features[:, :sample], prepend=features[:, :1]))
    typical = _medians(np.where(gaps > 1e-12, gaps, np.nan), 1)
    typical[:labels] = steps
    places = features - _medians(features[:, :sample], 0)[:, None]
    places *= (steps / typical)[:, None]
    places += FAR / 2 + 0.25
    places = np.fmax(np.minimum(places, 2.0**30, out=places), -(2.0**30), out=places)
    return by_row(places.astype(np.int32).astype(np.uint16), np.arange(len(places)))


def _medians(values: Floats, otherwise: float) -> Floats:
    """Of each row's known values. It is many times quicker than numpy's own, and takes a row that has none."""
    middles = np.sort(values, axis=1)[np.arange(len(values)), (~np.isnan(values)).sum(axis=1) // 2]
    return np.where(np.isnan(middles), otherwise, middles)


def _score_models(view: View, some: Sequence[Group]) -> list[Scored]:
    """In small groups: how much better a normal model of the group's released rows fits a person than one of its real
    people does. A generator that fitted the group on its own has learnt each member a little."""
    ordered = (c for c in by_information(view) if view.columns[c].values is not None or view.columns[c].size == 3)
    columns = tuple(ordered)[:MODEL_COLUMNS]
    parameters = len(columns) * (len(columns) + 3) / 2
    wanted = [group for group in some if len(group.people) <= 2 * parameters >= 2 * _FEWEST_PARAMETERS]
    small = sorted(wanted, key=lambda group: group.kind != "rare_label")[:_MODELLED_GROUPS]
    if not small:
        return []

    def normal(codes: Codes, rows: Sequence[Rows]) -> list[Floats]:
        every = np.concatenate(rows)
        values = np.array([normal_scores(view, c)[codes[c, every]] for c in columns]).T
        return np.split(values, np.cumsum(list(map(len, rows[:-1])), dtype=np.intp))

    real = normal(view.real, [searched_rows(view)[group.people] for group in small])
    released = normal(view.release, [group.rows[:_SAMPLE] for group in small])
    values = np.concatenate(list(map(_better_fit, real, released)))
    return [Scored("model", columns, small, values, left_out=len(wanted) - len(small))]


def _better_fit(real: Floats, released: Floats) -> Floats:
    """The log ratio of two squared Mahalanobis distances. The release has few rows, so its spread is shrunk."""
    own, theirs, centre = real - real.mean(axis=0), released - released.mean(axis=0), released.mean(axis=0)
    spread = own.T @ own / len(own) + 0.01 * np.eye(own.shape[1])
    shrunk = (1 - _SHRINKAGE) * theirs.T @ theirs / len(theirs) + _SHRINKAGE * spread
    first, second = (
        ((x @ np.linalg.inv(s)) * x).sum(axis=1) + 1e-3 for x, s in ((own, spread), (real - centre, shrunk))
    )
    return np.asarray(np.log(first / second))
