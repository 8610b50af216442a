"""Time and memory of one audit of the NAFLD cohort, or of several cohorts like it.

python -m benchmarks.linked.scale [--times 10] [--longest 50000]
"""

import argparse
import resource
import time

import numpy as np
import pandas as pd

from benchmarks.linked.cohort import Tables, audit, cohort, rekeyed, thirds

_KEYS = 10**5
_SHUFFLED = ("age", "weight", "futime", "days", "value")


def _enlarged(times: int, random: np.random.Generator) -> Tables:
    """Further cohorts have their numbers dealt out afresh, so that nobody is there twice."""

    def another(table: pd.DataFrame, number: int) -> pd.DataFrame:
        dealt = {name: random.permutation(table[name]) for name in _SHUFFLED if name in table and number}
        return table.assign(id=table.id + number * _KEYS, **dealt)

    return {name: pd.concat([another(table, n) for n in range(times)]) for name, table in cohort().items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1)
    parser.add_argument("--longest", type=int, default=0, help="give one person on each side so many more rows")
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    train, holdout, others = sides = thirds(_enlarged(arguments.times, random), 10**9, random)
    for side in sides if arguments.longest else ():
        tests = side["laboratory"]
        extra = tests.sample(arguments.longest, replace=True, random_state=random)
        extra = extra.assign(id=tests.id.iloc[0], days=random.permutation(extra.days))
        side["laboratory"] = pd.concat([tests, extra])
    release = rekeyed(others, random)
    wall, cpu = time.perf_counter(), time.process_time()
    result = audit(train, holdout, release)
    rows = sum(len(table) for side in sides for table in side.values())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{rows:,} rows: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.2f} GiB at most. {result.summary}")


if __name__ == "__main__":
    main()
