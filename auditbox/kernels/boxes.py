"""What each leaf, and each group of 64 leaves, holds: enough to tell how near to a query any of its rows could be.

A number has a range. A category has the set of its labels, since their order means nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from auditbox.kernels.lanes import (
    LANES,
    Masks,
    Numbers,
    Points,
    aligned,
    largest,
    load,
    plus,
    smallest,
    splat,
    store,
    unless,
)
from auditbox.kernels.leaves import ONE, gap
from auditbox.kernels.runtime import inlined, tight

_MOST_SLOTS = 1024
"""A category with more labels folds them onto each other. A leaf then seems to hold a label one time in sixteen."""


class Boxes(NamedTuple):
    """What each of some sets of rows holds. There is a lane for each set, and a block for each 64 sets."""

    lows: Points
    """Shape (blocks, numbers, lanes): the least value."""
    highs: Points
    held: Masks
    """Shape (blocks, slots): a bit for each set that has the slot's label."""
    slots: Numbers
    """Where each category's slots start, and where the last one's end. Each has a power of two of them."""
    sets: int


def enclosing(leaves: Points, categories: int) -> tuple[Boxes, Boxes]:
    """The boxes of the leaves and of their groups. The first columns are the `categories`."""
    slots = np.zeros(categories + 1, np.int32)
    _count_slots(leaves, slots)

    def empty(sets: int) -> Boxes:
        blocks = -(-sets // LANES)
        lows, highs = aligned(2, blocks, leaves.shape[1] - categories, LANES)
        return Boxes(lows, highs, np.zeros((blocks, slots[-1]), np.int64), slots, sets)

    of_leaves = empty(len(leaves))
    of_groups = empty(len(of_leaves.held))
    _enclose(leaves, of_leaves, of_groups)
    return of_leaves, of_groups


@tight
def _count_slots(leaves: Points, slots: Numbers) -> None:
    for c in range(len(slots) - 1):
        size = 1
        for leaf in range(len(leaves)):
            while size < _MOST_SLOTS and size <= largest(load(leaves, (leaf * leaves.shape[1] + c) * LANES)):
                size *= 2
        slots[c + 1] = slots[c] + size


@tight
def _enclose(leaves: Points, of_leaves: Boxes, of_groups: Boxes) -> None:
    slots, categories = of_leaves.slots, len(of_leaves.slots) - 1
    for leaf in range(len(leaves)):
        group, lane = leaf // LANES, leaf % LANES
        for c in range(categories):
            held, fold = of_leaves.held[group, slots[c] :], slots[c + 1] - slots[c] - 1
            for label in leaves[leaf, c]:
                held[np.uint32(label & fold)] |= 1 << lane
        for c in range(leaves.shape[1] - categories):
            values = load(leaves[leaf], (categories + c) * LANES)
            low, high = smallest(values), largest(values)
            of_leaves.lows[group, c, lane], of_leaves.highs[group, c, lane] = low, high
            at = group // LANES, c, group % LANES
            of_groups.lows[at] = min(low, of_groups.lows[at]) if lane else low
            of_groups.highs[at] = max(high, of_groups.highs[at])
    for group in range(of_groups.sets):
        for slot in range(slots[-1]):
            of_groups.held[group // LANES, slot] |= (of_leaves.held[group, slot] != 0) << group % LANES


@inlined
def bounds(boxes: Boxes, block: int, query: Points, caps: Points, weights: Points, parts: Points, keep: bool) -> Any:
    """The least distance to each of a block's sets. Can `keep` each column's share of it in `parts`."""
    slots, held, total = boxes.slots, boxes.held[np.uint64(block)], splat(0)
    categories, numbers = len(slots) - 1, boxes.lows.shape[1]
    for c in range(np.uint64(categories)):
        start = slots[c]
        part = unless(held[np.uint32(start + (query[c] & (slots[c + ONE] - start - 1)))], splat(weights[c]))
        total = plus(total, part)
        if keep:
            store(parts, np.int64(c) * LANES, part)
    for c in range(np.uint64(categories), np.uint64(len(query))):
        offset = (block * numbers + np.int64(c) - categories) * LANES
        part = gap(boxes.lows, boxes.highs, offset, query[c], caps[c], weights[c])
        total = plus(total, part)
        if keep:
            store(parts, np.int64(c) * LANES, part)
    return total


@inlined
def in_use(boxes: Boxes, block: int) -> int:
    """The lanes of a block that stand for a set."""
    sets = boxes.sets - block * LANES
    return -1 if sets >= LANES else (1 << sets) - 1
