"""Time auditbox from Python: `ours.py measure|progress|load|read_csv TRAIN HOLDOUT RELEASE [ONLY...]`. Prints JSON."""

import json
import sys
import time
from itertools import pairwise
from pathlib import Path


def measure(files, only):
    """Timed as the peers are: from DataFrames, after a small run that imports the libraries and loads the kernels."""
    import pandas as pd

    import auditbox

    def run(train, holdout, release):
        return auditbox.measure(train=train, holdout=holdout, synthetic=release, **({"only": only} if only else {}))

    frames = [pd.read_csv(path) for path in files]
    run(*(frame.head(300) for frame in frames))
    started = time.perf_counter()
    measured = run(*frames).measurements
    return {"seconds": time.perf_counter() - started, "targets": measured.member_targets + measured.holdout_targets}


def progress(files, _):
    """A confined audit, and how true its progress is."""
    from auditbox.evidence.plan import Plan
    from auditbox.sandbox import run_audit

    train, holdout, release = map(Path, files)
    marks = [(time.perf_counter(), 0.0)]
    run_audit(
        train=train,
        holdout=holdout,
        synthetic=release,
        plan=Plan(),
        seed=0,
        on_progress=lambda _, done: marks.append((time.perf_counter(), done)),
    )
    marks.append((time.perf_counter(), 1.0))
    start, whole = marks[0][0], marks[-1][0] - marks[0][0]
    steps = [(began, ended, shown) for (began, shown), (ended, _) in pairwise(marks)]
    return {
        "longest_stall": max(ended - began for began, ended, _ in steps),
        "worst_error": max(abs((moment - start) / whole - shown) for *span, shown in steps for moment in span),
    }


def load(files, _):
    """From files to typed, aligned and fingerprinted tables. As for `read_csv`, importing DuckDB is not timed."""
    from auditbox.data import load
    from auditbox.evidence.plan import Plan

    train, holdout, release = files
    started = time.perf_counter()
    load(train=train, holdout=holdout, synthetic=release, plan=Plan())
    return {"seconds": time.perf_counter() - started}


def read_csv(files, _):
    """The reference for `load`: DuckDB's own reader, into tables in memory."""
    import duckdb

    sql = duckdb.connect()
    sql.execute("SET enable_progress_bar = false")
    started = time.perf_counter()
    for number, path in enumerate(files):
        sql.execute(f"CREATE TABLE file{number} AS FROM read_csv(?)", [path])
    return {"seconds": time.perf_counter() - started}


if __name__ == "__main__":
    work = {each.__name__: each for each in (measure, progress, load, read_csv)}[sys.argv[1]]
    print(json.dumps(work(sys.argv[2:5], tuple(sys.argv[5:]))))
