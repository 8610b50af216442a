"""Naming the columns behind a result."""

from collections.abc import Sequence

import numpy as np

from auditbox.data.model import Floats
from auditbox.experiment.view import View

MOST_DRIVERS = 5


def strongest(view: View, shares: Sequence[float] | Floats) -> tuple[str, ...]:
    """The columns with the largest positive shares of an excess, down to a fifth of the first."""
    rounded = np.asarray(shares, np.float32)
    order = np.argsort(-rounded, kind="stable")[:MOST_DRIVERS]
    return view.names(order[rounded[order] > max(0, rounded[order[0]] / 5)].tolist())
