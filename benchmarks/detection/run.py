"""Audit every case of the corpus and print what came out beside what must.

python benchmarks/detection/run.py CORPUS [FOLDER/RELEASE ...]
"""

import argparse
import sys
import tomllib
from pathlib import Path

import auditbox
from auditbox.evidence.base import Interval
from auditbox.evidence.judgement import Assessment


def audit(corpus: Path, case: dict[str, str], seed: int) -> Assessment:
    folder = corpus / case["folder"]
    return auditbox.measure(
        train=folder / "train.csv.gz",
        holdout=folder / "holdout.csv.gz",
        synthetic=folder / f"{case['release']}.csv.gz",
        holdout_statement="Cut at random before generation.",
        plan={"generator": case.get("generator", {})},
        seed=seed,
    )


def misses(case: dict, result: Assessment) -> list[str]:
    """How a result falls short of its line in cases.toml."""
    allowed = {"not_exceeds": {"within_limits", "inconclusive"}}.get(case.get("verdict"), {case.get("verdict")})
    found = [] if "verdict" not in case or result.verdict in allowed else [f"expected {case['verdict']}"]
    for name in ("membership", "reencoding"):
        auc, floor = getattr(result.findings, name).auc, case.get(f"{name}_auc")
        if floor and (auc is None or auc.estimate < floor):
            found.append(f"{name} AUC under {floor}")
    return found + ["holdout contradicted"] * (result.holdout.provenance == "contradicted")


def _auc(auc: Interval | None, floor: float | None) -> str:
    return (f"{auc.estimate:.3f}" if auc else "") + (f" ({floor})" if floor else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("cases", nargs="*", help="only the cases whose name holds one of these")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Release | Verdict | Exceeds on | Membership AUC (floor) | Distance alone | Re-encoding AUC (floor) |")
    print("|---|---|---|---|---|---|")
    failed = False
    for case in tomllib.loads((arguments.corpus / "cases.toml").read_text())["cases"]:
        name = f"{case['folder']}/{case['release']}"
        if arguments.cases and not any(part in name for part in arguments.cases):
            continue
        result = audit(arguments.corpus, case, arguments.seed)
        missed, details = misses(case, result), result.measurements.descriptive.neighbour_test
        cells = [
            name,
            result.verdict.replace("_", " ") + "".join(f" **MISS: {miss}**" for miss in missed),
            ", ".join(n.replace("_", " ") for n, finding in result.findings.items() if finding.outcome == "exceeds"),
            _auc(result.findings.membership.auc, case.get("membership_auc")),
            f"{details.auc.estimate:.3f}" if details else "",
            _auc(result.findings.reencoding.auc, case.get("reencoding_auc")),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        failed |= bool(missed)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
