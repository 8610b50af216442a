"""The real jobs, in a real worker."""

import shutil

import duckdb
import pytest

import auditbox
from auditbox.controls.hospital import patients
from auditbox.errors import InputError
from auditbox.evidence.measurements import Measurements
from auditbox.evidence.plan import Plan
from auditbox.sandbox import kernel_cache
from auditbox.sandbox.jobs.steps import READING
from auditbox.sandbox.requests import AuditJob
from auditbox.sandbox.runs import Order, reading, run_split
from auditbox.workflow.planning import propose


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    paths = {name: folder / f"{name}.csv" for name in ("train", "holdout", "synthetic")}
    for seed, path in enumerate(paths.values()):
        patients(400, seed).to_csv(path, index=False)
    return paths


def test_a_confined_audit_measures_what_python_does_and_waits_for_the_ledger(files, temporary):
    stages, kernels = [], {}

    def listing(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.nbc")}

    def on_progress(stage, done):
        if stage != kernel_cache.COMPILING and done > READING:
            stages.append(stage)
            kernels["used"] = listing(next(temporary.glob("auditbox-scratch-*/work/kernels")))

    inputs = {"release": files["synthetic"], "train": files["train"], "holdout": files["holdout"]}
    with reading(AuditJob(plan=Plan(), seed=5), inputs, on_progress=on_progress) as loaded:
        assert set(loaded.fingerprints) == set(inputs)
        assert not stages
        audit = loaded.finish(Measurements)
    assert audit.result == auditbox.measure(**files, seed=5).measurements
    assert "no-core-dumps" in audit.layers
    assert kernels["used"] == listing(kernel_cache.location()), "warm_up misses a kernel, so every run compiles it"
    assert not list(temporary.glob("auditbox-scratch-*"))


def test_bad_input_is_refused_before_anything_is_compiled_or_entered(files, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    inputs = {"release": files["synthetic"], "train": tmp_path / "absent.csv"}
    with pytest.raises(InputError, match=r"absent\.csv"), reading(AuditJob(plan=Plan()), inputs):
        pass
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_repaired_release_that_changes_before_the_attack_on_its_recipe_is_refused(files, tmp_path):
    release = tmp_path / "repaired.csv"
    shutil.copy(files["synthetic"], release)
    inputs = {"release": release, "train": files["train"], "holdout": files["holdout"]}
    with reading(AuditJob(plan=Plan()), inputs) as loaded:
        patients(400, 9).to_csv(release, index=False)
        with pytest.raises(InputError, match="changed during the audit"):
            loaded.finish(Measurements, {"size": 10, "least_z": 3})


def quarter(real, out):
    return run_split(real, out, plan=Plan(), seed=1, choose=lambda counted: Order(counted.people // 4)).result.parts


def test_split_tells_the_number_of_people_before_it_cuts(files, tmp_path):
    train, holdout = quarter(files["train"], tmp_path / "out")
    assert (train.people, holdout.people) == (300, 100)
    assert sorted((tmp_path / "out").iterdir()) == [holdout.path, train.path]
    assert len(holdout.path.read_text().splitlines()) == 101


@pytest.mark.parametrize("name", ["real.parquet", "g[1].parquet", "[2024]/real.parquet", "real.xlsx", "real.csv.gz"])
def test_each_reader_and_writer_works_confined(tmp_path, name):
    real, frame = tmp_path / name, patients(200, 0)
    real.parent.mkdir(exist_ok=True)
    if real.suffix == ".parquet":
        duckdb.from_df(frame).write_parquet(str(real))
    else:
        (frame.to_excel if real.suffix == ".xlsx" else frame.to_csv)(real, index=False)
    assert quarter(real, tmp_path / "out")[1].people == 50


def test_a_duckdb_file_whose_log_holds_rows_is_refused(tmp_path):
    with duckdb.connect(tmp_path / "open.duckdb") as database:
        database.from_df(patients(200, 0)).create("people")
        for suffix in ("", ".wal"):
            shutil.copy(tmp_path / f"open.duckdb{suffix}", tmp_path / f"real.duckdb{suffix}")
    with pytest.raises(InputError, match="CHECKPOINT"):
        quarter(tmp_path / "real.duckdb", tmp_path / "out")


def test_a_plan_is_proposed(files):
    assert "diagnosis" in propose(files["train"], files["synthetic"], Plan()).text
