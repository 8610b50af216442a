"""Time auditbox from Python: `ours.py WORK TRAIN HOLDOUT RELEASE [ONLY...]`. Prints JSON."""

import json
import sys
import time
from itertools import count, pairwise
from pathlib import Path
from statistics import median


def measure(files, only):
    """Timed as the peers are: from DataFrames, after a small run that imports the libraries and loads the kernels."""
    import pandas as pd

    import auditbox

    def run(train, holdout, release):
        return auditbox.measure(train=train, holdout=holdout, synthetic=release, **({"only": only} if only else {}))

    frames = [pd.read_csv(path) for path in files]
    run(*(frame.head(300) for frame in frames))
    seconds = []
    while sum(seconds) < 1:  # one timing of a tenth of a second is mostly noise
        started = time.perf_counter()
        measured = run(*frames).measurements
        seconds.append(time.perf_counter() - started)
    return {"seconds": median(seconds), "targets": measured.member_targets + measured.holdout_targets}


def _after_a_small_run(work, files):
    import pandas as pd

    import auditbox
    from auditbox.warm_up import warm_up

    def read(path):
        return {each.stem: pd.read_csv(each) for each in path.iterdir()} if path.is_dir() else pd.read_csv(path)

    warm_up()
    tables = dict(zip(("train", "holdout", "synthetic"), map(read, map(Path, files)), strict=True))
    started = time.perf_counter()
    work(auditbox, tables)
    return {"seconds": time.perf_counter() - started}


def tables(files, copies):
    """The patients, their stays and prescriptions, and further copies of the prescriptions."""

    def work(auditbox, sides):
        for side in sides.values():
            side |= {f"prescriptions{n}": side["prescriptions"] for n in range(int(copies[0]))}
        auditbox.measure(**sides, person="patient_id")

    return _after_a_small_run(work, files)


def desk(files, _):
    """From sending the plan's form to having the result's page, with the key unlocked."""
    import shutil
    import tempfile

    from werkzeug.test import Client

    from auditbox.desk import application

    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "files")).mkdir()
        names = [Path(shutil.copy(path, folder)).name for path in files]
        guard = application(folder, Path(name, "workspace"), 80)
        client, start = Client(guard), guard.link.removeprefix(own := "http://127.0.0.1")

        def send(page, fields):
            answer = client.post(start + page, base_url=own, headers={"Origin": own}, data=fields)
            for job in guard.desk.jobs:
                job.ended.wait()
            assert client.get(answer.location, base_url=own, follow_redirects=True).status_code == 200

        send("", {"identity": "dpo@example.org", "passphrase": "a", "passphrase-again": "a"})
        send("files", dict(zip(("train", "holdout", "synthetic"), names, strict=True), policy="named-recipient"))
        started = time.perf_counter()
        send("audit/1/plan", {"holdout_statement": "Cut at random."})
        return {"seconds": time.perf_counter() - started}


def rehearse(files, rounds):
    """Other real rows stand in for the generator, and take no time."""

    def work(auditbox, tables):
        seeds = count()

        def generate(train):
            return tables["holdout"].sample(len(train), random_state=next(seeds))

        auditbox.rehearse(real=tables["train"], generate=generate, synthetic=tables["synthetic"], rounds=int(rounds[0]))

    return _after_a_small_run(work, files)


def progress(files, _):
    """A confined audit, and how true its progress is."""
    from auditbox.evidence.measurements import Measurements
    from auditbox.evidence.plan import Plan
    from auditbox.sandbox.requests import AuditJob
    from auditbox.sandbox.runs import reading

    def mark(_, done):
        marks.append((time.perf_counter(), done))

    inputs = dict(zip(("train", "holdout", "release"), map(Path, files), strict=True))
    marks = [(time.perf_counter(), 0.0)]
    with reading(AuditJob(plan=Plan()), inputs, on_progress=mark) as loaded:
        loaded.finish(Measurements)
    marks.append((time.perf_counter(), 1.0))
    start, whole = marks[0][0], marks[-1][0] - marks[0][0]
    steps = [(began, ended, shown) for (began, shown), (ended, _) in pairwise(marks)]
    return {
        "longest_stall": max(ended - began for began, ended, _ in steps),
        "worst_error": max(abs((moment - start) / whole - shown) for *span, shown in steps for moment in span),
    }


def load(files, _):
    """From files to typed, aligned and fingerprinted tables. As for `read_csv`, importing DuckDB is not timed."""
    from auditbox.evidence.plan import Plan
    from auditbox.loading import load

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
    work = {each.__name__: each for each in (measure, tables, desk, rehearse, progress, load, read_csv)}[sys.argv[1]]
    print(json.dumps(work(sys.argv[2:5], tuple(sys.argv[5:]))))
