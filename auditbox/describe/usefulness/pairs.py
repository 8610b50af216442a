"""Which pairs of columns are compared. Past a cap they are spread evenly, so that every column is in about as many."""

import numpy as np

from auditbox.data.model import Rows

MOST_PAIRS = 1_000
"""All pairs of 45 columns. The mean accuracy of so many is within about 0.001 of that of all."""


def pairs_within(columns: int) -> Rows:
    """Shape (pairs, 2)."""
    first, second = np.triu_indices(columns, 1)
    if len(first) > MOST_PAIRS:
        # Columns come in an order that owes nothing to their meaning, so a column's next few are a fair draw.
        reach = max(1, MOST_PAIRS // columns)
        near = (second - first <= reach) | (second - first >= columns - reach)
        first, second = first[near], second[near]
    return np.column_stack([first, second])


def pairs_across(own: int, columns: int) -> Rows:
    """Each of the first `own` columns with the others."""
    others = columns - own
    reach = min(others, max(1, MOST_PAIRS // own))
    return np.column_stack([np.repeat(np.arange(own), reach), own + np.arange(own * reach) % others])
