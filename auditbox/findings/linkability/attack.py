"""Linkability: two halves of a person's row are linked when their nearest release rows overlap."""

from functools import partial

import numpy as np

from auditbox.data.model import Codes, Rows
from auditbox.evidence.base import because
from auditbox.experiment.attacks import Trial
from auditbox.experiment.space import by_information, space
from auditbox.experiment.view import Step, View, shared

LINK_NEIGHBOURS = 10
SPLITS = 8

Split = tuple[tuple[int, ...], tuple[int, ...]]


@shared
def attack(view: View) -> list[Trial]:
    return links(view, splits(view))


def steps(view: View) -> list[Step]:
    return [partial(attack, view)]


def splits(view: View) -> list[Split]:
    """The plan's split, the balanced one, the declared quasi-identifiers against the rest, and then random ones."""
    ordered = by_information(view)
    random = view.random("linkability")
    sides = [
        tuple(c for place, c in enumerate(ordered) if place % 4 in (0, 3)),
        tuple(c for c in ordered if view.columns[c].quasi_identifier),
        ordered[:1],
    ]
    # Neighbours in information go to opposite sides, so that neither side is left with nothing to match on. The pattern
    # repeats every eight columns, so that all the splits can share the sums of eight groups.
    for pattern in random.permutation(16):
        sides.append(tuple(c for place, c in enumerate(ordered) if place % 2 == pattern >> place // 2 % 4 & 1))
    sides += [(c,) for c in ordered[:SPLITS]]
    found: dict[frozenset[tuple[int, ...]], Split] = {}
    for side in sides:
        rest = tuple(c for c in ordered if c not in side)
        if side and rest:
            found.setdefault(frozenset((side, rest)), (side, rest))
    return ([view.linkage] if view.linkage else []) + list(found.values())[:SPLITS]


def links(view: View, tried: list[Split]) -> list[Trial]:
    # With ten neighbours in a release of twenty rows, everything would link.
    k = max(1, min(LINK_NEIGHBOURS, int(view.release.shape[1] ** 0.5 / 3)))
    found = space(view, "blend").search_each([side for split in tried for side in split], k) if tried else []
    return [_link(split, found[2 * at].rows, found[2 * at + 1].rows) for at, split in enumerate(tried)]


def link(view: View, split: Split) -> Trial:
    return links(view, [split])[0]


def _link(split: Split, first: Codes, second: Codes) -> Trial:
    witnesses = _common_rows(first, second)
    # Targets are in a seeded order, so one from half-way along is a stranger drawn at random.
    strangers = _common_rows(first, np.roll(second, len(second) // 2, axis=0))
    return Trial(
        "linkability",
        "nearest_rows",
        witnesses >= 0,
        strangers >= 0,
        *split,
        witnesses=witnesses,
        exposes=because("exposed.linked"),
    )


def _common_rows(first: Codes, second: Codes) -> Rows:
    """For each target a row that is in both lists, or -1."""
    merged = np.sort(np.concatenate([first, second], axis=1), axis=1)
    common = np.full(len(merged), -1, np.intp)
    targets, places = np.nonzero(merged[:, 1:] == merged[:, :-1])
    np.maximum.at(common, targets, merged[targets, places])
    return common
