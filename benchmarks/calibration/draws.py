"""Leak-free audits: the training file, the holdout and the release are three disjoint samples of one real table."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

import auditbox
from auditbox.analyses import ANALYSES

NO_LEAK = {"risk": 0.0, "advantage": 0.0, "tpr_at_1pct_fpr": 0.01}
ARTIFICIAL = {"generator": {"kind": "artificial"}}
"""Other real people stand in for a generator that never saw the training file."""

Draw = dict[str, Any]


def cut(table: pd.DataFrame, train: int, holdout: int, seed: int) -> dict[str, pd.DataFrame]:
    rows = np.random.default_rng([seed, train, holdout]).permutation(len(table))[: 2 * train + holdout]
    parts = np.split(rows, [train, 2 * train])
    return {name: table.iloc[part] for name, part in zip(("train", "synthetic", "holdout"), parts, strict=True)}


def audit(table: pd.DataFrame, train: int, holdout: int, seed: int) -> Draw:
    """One draw, with every finding measured; only the descriptive measures are left out."""
    result = auditbox.measure(
        **cut(table, train, holdout, seed),
        holdout_statement="Random.",
        plan=ARTIFICIAL,
        seed=seed,
        only=[each.finding for each in ANALYSES],
    )
    judged = [m for m in result.measurements.measures if m.standing == "judged" and m.control is not None]
    return {
        "verdict": result.verdict,
        "summary": result.summary,
        "contradicted": result.holdout.provenance == "contradicted",
        "measures": [
            {
                "name": " ".join((m.finding, m.attack if m.finding == "singling_out" else m.quantity)),
                "column": m.columns[0] if m.finding == "inference" else "",
                "covers": m.value.low <= NO_LEAK[m.quantity] <= m.value.high,
                "gap": m.members - m.control,
            }
            for m in judged
        ],
    }


@dataclass(frozen=True)
class Summary:
    draws: int
    exceeds: float
    contradicted: float
    within_limits: float
    coverage: dict[str, float]
    """For each judged measure, over all its columns and splits."""
    overall: float
    bias: float
    """The largest mean of members minus control, of any one measure and column."""


def summarise(draws: Iterable[Draw]) -> Summary:
    draws = list(draws)
    by_name, by_column = defaultdict(list), defaultdict(list)
    for measure in (measure for draw in draws for measure in draw["measures"]):
        by_name[measure["name"]].append(measure["covers"])
        by_column[measure["name"], measure["column"]].append(measure)
    return Summary(
        draws=len(draws),
        exceeds=fmean(draw["verdict"] == "exceeds" for draw in draws),
        contradicted=fmean(draw["contradicted"] for draw in draws),
        within_limits=fmean(draw["verdict"] == "within_limits" for draw in draws),
        coverage={name: fmean(covers) for name, covers in sorted(by_name.items())},
        overall=fmean(covers for some in by_name.values() for covers in some),
        bias=max((fmean(m["gap"] for m in own) for own in by_column.values()), key=abs),
    )
