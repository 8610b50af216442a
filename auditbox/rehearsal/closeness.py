"""How close each of a release's people is to the real ones.

Every release, a round's or the real one, is scored against everyone. A released row is then as close whether it came
from a small release or a large one, and from a generator that saw half of the people or all of them.
"""

import numpy as np

from auditbox.data.model import MISSING, Aligned, Codes, Floats, Rows
from auditbox.experiment.space import detailed, frequencies, ranks, space, surprisals
from auditbox.experiment.view import View, random_for
from auditbox.kernels.neighbours import nearest

MOST_ROWS = 5_000
"""Of each release. That finds a shift of a tenth of a standard deviation, and 1 row in 100 that is a copy."""
_NEIGHBOURS = 5
_FLOOR = 0.002
"""Of one column's range. It keeps a distance of zero from outweighing everything else."""


def scores(table: Aligned, seed: int) -> dict[str, Floats]:
    """Each score has an entry for each of the release's people that was drawn. Higher is closer."""
    view, released_people = _view(table, seed)
    points = space(view, "blend")
    found = nearest(points.index(points.real, view.every_column), points.release, min(_NEIGHBOURS, len(view.owners)))
    logs = np.log(found.distances + points.full * _FLOOR)
    sources = np.stack([_nearest_in(view, c) for c in detailed(view)], axis=1)
    candidates = np.c_[found.rows, sources]
    agreement = np.zeros(candidates.shape, np.float32)
    for c in view.every_column:
        agreement += _agreement(view, c, candidates)
    by_row = {
        "distance": -logs[:, 0],
        "gap": logs.mean(axis=1) - logs[:, 0],
        "agreement": agreement.max(axis=1),
        "sources": agreement[:, -sources.shape[1] :].mean(axis=1),
    }
    rows = np.bincount(released_people)
    by_person = {name: np.bincount(released_people, values) / rows for name, values in by_row.items()}
    if rows.max() > 1:
        by_person["one_source"] = _from_one_person(released_people, view.owners[candidates], agreement)
    return by_person


def _view(table: Aligned, seed: int) -> tuple[View, Rows]:
    """Everyone, in an order that owes nothing to their side; some of the release's people; and whose each row is."""
    random, sides = random_for(seed, "closeness"), [side for side in (table.train, table.holdout) if side]
    people = np.unique(np.concatenate([side.person for side in sides]), return_inverse=True)[1]
    owners = random.permutation(people.max() + 1).astype(np.int32)[people]
    order = np.argsort(owners, kind="stable")
    real = np.concatenate([side.codes for side in sides], axis=1).take(order, axis=1)
    turn = random.permutation(table.release.person.max() + 1)[table.release.person]
    drawn = np.argsort(turn, kind="stable")[:MOST_ROWS]
    release, once = table.release.codes.take(drawn, axis=1), np.ones(len(drawn), np.int32)
    view = View(table.columns, real, owners[order], np.arange(len(order)), release, once, seed, 0)
    return view, np.unique(turn[drawn], return_inverse=True)[1]


def _nearest_in(view: View, column: int) -> Rows:
    """For each released row, a real row with the nearest value in one column: its source, if that was borrowed."""
    order = np.argsort(view.real[column], kind="stable")
    held, wanted = view.real[column, order], view.release[column]
    first, after = np.searchsorted(held, wanted), np.searchsorted(held, wanted, "right")
    place = first + (view.random(f"source {column}").random(len(first)) * (after - first)).astype(np.intp)
    below, place = np.maximum(place - 1, 0), np.minimum(place, len(held) - 1)
    if (values := view.columns[column].values) is not None:
        place = np.where(np.abs(values[held[below]] - values[wanted]) < np.abs(values[held[place]] - values[wanted]), below, place)
    return order[place]


def _agreement(view: View, column: int, candidates: Rows) -> Floats:
    """-log of the share of real rows that agree as well in one column: Fellegi and Sunter's (1969) weight."""
    own: Codes = view.release[column, :, None]
    theirs = view.real[column].take(candidates)
    if view.columns[column].values is None:
        return np.asarray(surprisals(view, column)[own] * (own == theirs))
    place = ranks(view, column).copy()
    place[MISSING] = -1
    within = 2 * np.abs(place[own] - place.take(theirs)) + frequencies(view, column).take(theirs)
    return np.asarray(-np.log(np.minimum(within, 1)))


def _from_one_person(released_people: Rows, owners: Codes, agreement: Floats) -> Floats:
    """For each released person, the most that their rows agree with any one real person's, less the best row's."""
    rows, everyone = np.arange(len(owners))[:, None], int(owners.max()) + 1
    matches, which = np.unique(rows * everyone + owners, return_inverse=True)
    best = np.zeros(len(matches))
    np.maximum.at(best, which.ravel(), agreement.ravel())
    couples, which = np.unique(released_people[matches // everyone] * everyone + matches % everyone, return_inverse=True)
    top, most = np.zeros(len(couples)), np.zeros(released_people.max() + 1)
    np.maximum.at(top, which, best)
    np.maximum.at(most, couples // everyone, np.bincount(which, best) - top)
    return np.asarray(np.log1p(most))
