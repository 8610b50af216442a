"""Coverage and false alarms on leak-free linked releases: other patients of the NAFLD cohort, cut by person.

python -m benchmarks.linked.calibration [--draws 200] [--people 4000] [--first-seed 0]
"""

import argparse
import time
from collections import Counter, defaultdict
from statistics import fmean

import numpy as np

from auditbox.analyses import ANALYSES
from benchmarks.calibration.draws import NO_LEAK
from benchmarks.linked.cohort import audit, cohort, rekeyed, thirds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--people", type=int, default=4000, help="on each side")
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    verdicts: Counter[str] = Counter()
    covered: defaultdict[str, list[bool]] = defaultdict(list)
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.draws):
        random = np.random.default_rng(seed)
        train, holdout, others = thirds(cohort(), arguments.people, random)
        result = audit(train, holdout, rekeyed(others, random), seed=seed, only=[each.finding for each in ANALYSES])
        verdicts[result.verdict] += 1
        if result.verdict != "within_limits":
            print(f"Seed {seed}: {result.summary}", flush=True)
        for m in result.measurements.measures:
            if m.standing == "judged" and m.control is not None:
                covered[f"{m.finding}, {m.view.kind}"].append(m.value.low <= NO_LEAK[m.quantity] <= m.value.high)
    print(f"{dict(verdicts)}, at {time.process_time() / arguments.draws:.1f} s of CPU a draw")
    print("| Finding, view | Intervals | Coverage |\n|---|---|---|")
    for name, flags in (*sorted(covered.items()), ("All", [flag for own in covered.values() for flag in own])):
        print(f"| {name} | {len(flags):,} | {fmean(flags):.1%} |")


if __name__ == "__main__":
    main()
