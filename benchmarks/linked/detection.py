"""Membership AUC on published releases of linked tables, and on real histories in disguise.

python -m benchmarks.linked.detection [--corpus CORPUS] [--no-histories]
"""

import argparse
from pathlib import Path

import numpy as np

import auditbox
from benchmarks.linked.cohort import audit, cohort, disguised, rekeyed, thirds

GENERATORS = ("clavaddpm", "reldiff", "realtabformer")
PUBLISHED = {
    "households": ("household_id", (0.69, 0.64, 0.52), (0.95, 0.78, 0.69)),
    "flyers": ("loyalty_history_id", (0.66, 0.49, 0.51), (0.88, 0.71, 0.68)),
}
"""The person column; the AUC of MT-MIA (Ward, Wang and Cheng), who published the releases; and the floor, which is
just under what adding up the row attacks of the two tables gives."""
DISGUISES = {
    "Diagnoses, moved": ("diagnoses", 0.0, 0),
    "Diagnoses, moved, 3 in 10 dropped": ("diagnoses", 0.3, 0),
    "Diagnoses, moved, wobbled by 3 days": ("diagnoses", 0.0, 3),
    "Laboratory values, moved, 3 in 10 dropped": ("laboratory", 0.3, 0),
}


def published(corpus: Path) -> None:
    print("| Tables | Generator | Published attack | Floor | auditbox |\n|---|---|---|---|---|")
    for name, (person, theirs, floors) in PUBLISHED.items():
        for generator, their, floor in zip(GENERATORS, theirs, floors, strict=True):
            train, holdout, release = (corpus / name / side for side in ("train", "holdout", generator))
            found = auditbox.measure(train=train, holdout=holdout, synthetic=release, person=person, only="membership")
            auc = found.findings.membership.auc
            ours = f"{auc.estimate:.3f}" if auc else "not measured"
            print(f"| {name} | {generator} | {their:.2f} | {floor:.2f} | {ours} |", flush=True)


def histories() -> None:
    print("| Members' own histories in the release | AUC | Found at 0.1% false alarms |\n|---|---|---|")
    for label, (name, dropped, wobble) in DISGUISES.items():
        random = np.random.default_rng(0)
        train, holdout, _ = thirds({name: cohort()[name]}, 10**9, random)
        release = rekeyed({name: disguised(train[name], random, dropped, wobble)}, random)
        found = audit(train, holdout, release, only=["membership"]).findings.membership
        assert found.auc
        assert found.tpr_at_0_1pct_fpr
        print(f"| {label} | {found.auc.estimate:.3f} | {found.tpr_at_0_1pct_fpr.estimate:.0%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--no-histories", action="store_true")
    arguments = parser.parse_args()
    if arguments.corpus:
        published(arguments.corpus)
    if not arguments.no_histories:
        histories()


if __name__ == "__main__":
    main()
