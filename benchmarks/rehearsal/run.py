"""Rehearsal on samples of a real table: how sound and leaking generators are judged, and how well the intervals cover.

    python benchmarks/rehearsal/run.py TABLE --draws 200 --cases ideal
    python benchmarks/rehearsal/run.py TABLE --draws 20

The ideal generator draws other people from the same table. "A>B" rehearses A, and then delivers B.
"""

import argparse
import time
from collections import Counter, defaultdict
from itertools import count
from statistics import fmean

import generators
import numpy as np
import pandas as pd

import auditbox

NO_LEAK = {"risk": 0.0, "advantage": 0.0, "tpr_at_1pct_fpr": 0.01}
GENERATORS = {
    "copula": generators.copula,
    "cart": generators.cart,
    "smoothed-cart": generators.smoothed_cart,
    "smote": generators.smote,
    "copy-3": generators.copying(0.03),
    "copy-5": generators.copying(0.05),
    "blurred-5": generators.copying(0.05, noise=0.1),
    "block": generators.passing_through(4),
}
CASES = ["ideal", "copula", "cart", "smoothed-cart", "copy-3"]
CASES += [f"copula>{name}" for name in ("cart", "smoothed-cart", "smote", "copy-5", "blurred-5", "block")]


def rehearse(table, case, people, rounds, seed):
    order = np.random.default_rng(seed).permutation(len(table))
    real, others = table.iloc[order[:people]].reset_index(drop=True), table.iloc[order[people:]]
    known = GENERATORS | {"ideal": lambda train, seed: others.sample(len(train), random_state=seed)}
    rehearsed, _, delivered = case.partition(">")
    seeds = count(1000 * seed)
    return auditbox.rehearse(
        real=real,
        generate=lambda train: known[rehearsed](train, next(seeds)),
        synthetic=known[delivered or rehearsed](real, next(seeds)),
        rounds=rounds,
        seed=seed,
    )


def coverage(results):
    """For each finding, the share of its judged intervals that hold the value of no leak."""
    covered = defaultdict(list)
    for measure in (m for result in results for m in result.measurements.measures if m.standing == "judged"):
        covered[measure.finding].append(measure.value.low <= NO_LEAK[measure.quantity] <= measure.value.high)
    return ", ".join(f"{finding} {fmean(each):.1%}" for finding, each in covered.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", help="a CSV file with several times as many rows as --people")
    parser.add_argument("--cases", nargs="+", default=CASES)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--people", type=int, default=800)
    parser.add_argument("--rounds", type=int, help="by default, as many as the policy needs")
    given = parser.parse_args()
    table = pd.read_csv(given.table, low_memory=False)
    for case in given.cases:
        start, seeds = time.process_time(), range(given.first_seed, given.first_seed + given.draws)
        results = [rehearse(table, case, given.people, given.rounds or "auto", seed) for seed in seeds]
        rehearsals = [result.measurements.rehearsal for result in results if result.measurements.rehearsal]
        untied = sum(not all(tie.holds for tie in each.ties) for each in rehearsals)
        risks = [result.findings.membership.risk for result in results if result.findings.membership.risk]
        print(f"{case}: {dict(Counter(result.verdict for result in results))}; not tied in {untied}")
        if risks:
            print(f"  {rehearsals[0].rounds} rounds; advantage {fmean(r.estimate for r in risks):.3f}", end="")
            print(f", at most {fmean(r.high for r in risks):.3f}")
        if case == "ideal":
            print(f"  coverage: {coverage(results)}")
        if case in ("ideal", "copula"):
            print(*(f"  {result.summary}\n" for result in results if result.verdict != "within_limits"), sep="", end="")
        print(f"  {(time.process_time() - start) / given.draws:.1f} s of CPU a draw", flush=True)


if __name__ == "__main__":
    main()
