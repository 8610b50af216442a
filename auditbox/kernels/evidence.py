"""What the release's count of a combination of values says about those who hold it."""

import numpy as np
from numpy.typing import NDArray

from auditbox.kernels.lanes import Numbers, Points
from auditbox.kernels.runtime import tight

HOLDERS, TIMES = 24, 48
"""A combination that this many people hold says nothing; and the most release rows that are told apart."""


def evidence(people: Numbers, released: Numbers, rows_each: int) -> NDArray[np.float32]:
    """Two approximate log-likelihood ratios for one more member among the `people` who hold each target's combination.

    Both compare the target with others whose combination has as many real holders, so rarity alone scores nothing.
    The first supposes that a member's combination is released one time in four, on top of the share `present` that is
    there anyway. The second supposes that a member adds to its count, in units of `rows_each` release rows: the count's
    residual over its variance.
    """
    cells, seen = np.empty(len(people), np.uint16), np.zeros((HOLDERS + 1) * TIMES, np.int32)
    tables, found = np.zeros((2, len(seen)), np.float32), np.empty((2, len(people)), np.float32)
    _weigh(people, released, rows_each, cells, seen, np.empty(TIMES), tables, found)
    return found


@tight
def _weigh(
    people: Numbers,
    released: Numbers,
    rows_each: int,
    cells: Points,
    seen: Numbers,
    often: NDArray[np.float64],
    tables: NDArray[np.float32],
    found: NDArray[np.float32],
) -> None:
    for target in range(len(people)):
        cells[target] = min(people[target], HOLDERS) * TIMES + min(np.ceil(released[target] / rows_each), TIMES - 1)
    for cell in cells:
        seen[cell] += 1
    for start in range(0, HOLDERS * TIMES, TIMES):
        own, targets, total, squares, centre = seen[start : start + TIMES], 0, 0, 0.0, 0.0
        for times in range(TIMES):
            targets, total = targets + own[times], total + own[times] * times
        if targets == 0:
            continue
        present, mean = (targets - own[0] + 0.5) / (targets + 1), total / targets
        held, absent = np.log1p(0.25 * (1 - present) / present), np.log(0.75)
        usual = (held * (targets - own[0]) + absent * own[0]) / targets
        for times in range(TIMES):
            squares += own[times] * ((times - mean) * (times - mean))
        deviation = np.sqrt(squares / targets + 0.25)
        for times in range(TIMES):
            often[times] = min(3.0, max(-3.0, (times - mean) / deviation)) / deviation
            centre += often[times] * own[times] / targets
        for times in range(TIMES):
            tables[0, start + times] = (held if times else absent) - usual
            tables[1, start + times] = often[times] - centre
    for target, cell in enumerate(cells):
        found[0, target], found[1, target] = tables[0, cell], tables[1, cell]
