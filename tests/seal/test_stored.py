"""What each released version wrote, which this one must still open."""

import shutil

import pytest

from auditbox import __version__
from auditbox.evidence.plan import load_plan
from auditbox.judging import load_policy
from auditbox.seal.workspace import Workspace
from tests.cli.office import auditbox, evidence_of
from tests.seal.store_version import STORED

each_version = pytest.mark.parametrize("stored", sorted(STORED.glob("[0-9]*")), ids=lambda folder: folder.name)


def test_this_version_is_stored():
    assert (STORED / __version__).is_dir(), "run `python -m tests.seal.store_version`"


@each_version
def test_stored_bundles_and_receipts_verify(stored):
    signers = ("--signers", stored / "workspace" / "allowed_signers")
    for name, *options in (
        ("receipt",),
        ("naive", "--after", stored / "receipt"),
        ("bundle", "--after", stored / "naive", "--release", stored / "release.csv"),
    ):
        result = auditbox("verify", stored / name, *signers, *options)
        assert result.exit_code == 0, result.output


@each_version
def test_stored_plans_and_policies_load(stored):
    assert load_policy(stored / "policy.toml").sha256 == evidence_of(stored / "naive")["policy"]["sha256"]
    kept = Workspace(stored / "workspace").kept_plan(evidence_of(stored / "bundle")["inputs"]["plan_hmac"])
    assert kept == load_plan(stored / "plan.toml")


@each_version
def test_a_stored_workspace_carries_on_and_still_knows_its_split(stored, tmp_path):
    workspace, out = shutil.copytree(stored / "workspace", tmp_path / "W"), tmp_path / "next"
    for name in ("train.csv", "holdout.csv"):  # other bytes, so that only the content can match
        (tmp_path / name).write_bytes((stored / name).read_bytes() + b"\n")
    files = ("--train", tmp_path / "train.csv", "--holdout", tmp_path / "holdout.csv")
    auditbox("run", "--workspace", workspace, *files, "--synthetic", stored / "release.csv", "--out", out)
    verified = auditbox("verify", out, "--signers", workspace / "allowed_signers", "--after", stored / "bundle")
    assert verified.exit_code == 0, verified.output
    assert (evidence_of(out)["holdout"]["claimed"], evidence_of(out)["attempt"]["number"]) == ("witnessed", 3)
