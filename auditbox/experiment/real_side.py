"""What audits of the same people have in common, whatever the release: each real row's nearest other people.

A rehearsal audits them in every round, and a repair for every draft. Each audit has the rows in an order of its own,
in which ties fall. So rows are known again by their contents, and an audit gets exactly what its own search would find.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from auditbox.data.model import Codes, Rows
from auditbox.data.values.coding import scrambled
from auditbox.kernels.lanes import Points
from auditbox.kernels.leaves import Neighbours, neighbours_of
from auditbox.kernels.tally import Keys, row_keys
from auditbox.threads import out_of_turn

Search = Callable[[Rows, int], Neighbours]
"""For some rows, so many nearest rows of other people."""


@dataclass(eq=False)
class RealSide:
    """Of one table. It starts afresh when the points are others, as where a release made the real values be rounded."""

    _keys: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    _order: Rows = field(init=False)
    _found: Neighbours = field(init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def nearest_others(self, points: Points, caps: Points, owners: Codes, k: int, search: Search) -> Neighbours:
        """Of every row. `points` has shape (columns, rows), with the columns in an order that all the audits share."""
        keys = _keys(points, owners) + row_keys(caps[:, None], range(len(caps)))
        order = np.argsort(keys, kind="stable")
        with out_of_turn(), self._lock:
            if not np.array_equal(keys[order], self._keys):
                # One more shows whether the last place is tied.
                self._keys, self._order, self._found = keys[order], order, search(np.arange(len(keys)), k + 1)
                return Neighbours(*(each[:, :k].copy() for each in self._found))
            now, then = np.full(len(keys) + 1, -1), np.empty(len(keys), np.intp)
            now[self._order], then[order] = order, self._order
            distances, rows = self._found.of(then)
        found = neighbours_of(np.sort(distances[:, :k].astype(np.int64) << 32 | now[rows[:, :k]] & 0xFFFFFFFF))
        if len(tied := np.flatnonzero(distances[:, k - 1] == distances[:, k])):
            found.rows[tied] = search(tied, k).rows
        return found


def _keys(points: Points, owners: Codes) -> Keys:
    """Each row's, from its own values and from those of all its person's rows."""
    own, whole = row_keys(points, range(len(points))), np.zeros(owners[-1] + 1, np.uint64)
    np.add.at(whole, owners, scrambled(own))
    return np.asarray(own + scrambled(whole)[owners])
