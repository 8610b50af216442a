import shutil
import sys

import pytest

from auditbox.controls.hospital import patients
from tests.cli.office import Office, auditbox, evidence_of

GENERATOR = """
import os, pathlib, shutil, sys
train, release, stock = map(pathlib.Path, sys.argv[1:])
assert not [name for name in os.environ if name.startswith("AUDITBOX")] and not sys.stdin.read()
with open(stock / "calls", "a") as calls:
    print(train.parent.name, file=calls)
if (stock / f"stop-at-{train.parent.name}").exists():
    release.write_text("half a file")
    sys.exit(3)
shutil.copy(stock / f"{train.parent.name}.csv", release)
"""


@pytest.fixture(scope="module")
def rehearsed(tmp_path_factory):
    """Four rounds of 120 people, whose generator failed once, in the third; and their audit."""
    folder = tmp_path_factory.mktemp("rehearsed")
    office = Office(folder / "W")
    office.rounds, office.real, office.bundle = folder / "rounds", folder / "real.csv", folder / "bundle"
    patients(120, 0).to_csv(office.real, index=False)
    patients(120, 9).to_csv(folder / "release.csv", index=False)
    for number in range(1, 5):
        patients(60, number).to_csv(folder / f"round-0{number}.csv", index=False)
    office.files = ("--train", office.real, "--synthetic", folder / "release.csv")
    start = ("rehearse", office.real, "--rounds", 4, "--out", office.rounds, "--workspace", office.folder)
    office.rehearse = (*start, "--", sys.executable, "-Sc", GENERATOR, "{train}", "{release}", folder)

    (stop := folder / "stop-at-round-03").touch()
    office.failed = auditbox(*office.rehearse)
    office.too_soon = office("run", *office.files, "--rehearsal", office.rounds, "--out", office.bundle)
    stop.unlink()
    office.resumed = auditbox(*office.rehearse, passphrase=None)
    office.result = office("run", *office.files, "--rehearsal", office.rounds, "--out", office.bundle)
    return office


def test_rehearse_goes_on_where_the_generator_stopped(rehearsed):
    assert (rehearsed.failed.exit_code, rehearsed.too_soon.exit_code, rehearsed.resumed.exit_code) == (2, 2, 0)
    assert "In round-03 the generator ended with status 3" in rehearsed.failed.stderr
    assert "round-03 and 1 more lack a finished release" in rehearsed.too_soon.stderr
    assert "Round 4 of 4" in rehearsed.resumed.stderr
    assert [line[-1] for line in (rehearsed.real.parent / "calls").read_text().split()] == list("12334")


def test_a_rehearsal_is_sealed_under_its_receipt_and_reproduced(rehearsed):
    assert rehearsed.result.exit_code == 11, rehearsed.result.output
    evidence = evidence_of(rehearsed.bundle)
    assert (evidence["regime"], evidence["holdout"]["provenance"]) == ("rehearsed", "recorded")
    assert evidence["circumstances"]["rounds_run_here"]
    assert [rehearsed.verify(each).exit_code for each in (rehearsed.bundle, rehearsed.rounds / "receipt")] == [0, 0]
    again = rehearsed("reproduce", rehearsed.bundle, *rehearsed.files, "--rehearsal", rehearsed.rounds)
    assert again.exit_code == 0, again.output


def test_rounds_are_never_finished_by_another_command(rehearsed):
    result = auditbox(*rehearsed.rehearse, "--other-setting")
    assert (result.exit_code, "one procedure" in result.stderr) == (2, True)


def swap(rounds, first, second):
    for old, new in ((first, "aside"), (second, first), ("aside", second)):
        (rounds / old).rename(rounds / new)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda rounds: shutil.rmtree(rounds / "round-02"), "round-02 is missing"),
        (lambda rounds: [shutil.rmtree(rounds / name) for name in ("round-03", "round-04", "receipt")], "cut into 4"),
        (lambda rounds: shutil.copy(rounds / "round-01/release.csv", rounds / "round-04"), "repeats the release"),
        (lambda rounds: shutil.copy(rounds / "round-01/release.csv", rounds / "round-01/release.tsv"), "must hold one"),
        (lambda rounds: swap(rounds, "round-02", "round-03"), "not two halves"),
    ],
)
def test_nobody_can_pick_the_kind_rounds(rehearsed, tmp_path, spoil, reason):
    spoil(rounds := shutil.copytree(rehearsed.rounds, tmp_path / "rounds"))
    ledger = rehearsed.workspace.ledger()
    result = rehearsed("run", *rehearsed.files, "--rehearsal", rounds, "--out", tmp_path / "bundle")
    assert (result.exit_code, reason in result.stderr) == (2, True), result.output
    assert rehearsed.workspace.ledger() == ledger


@pytest.mark.parametrize(
    "arguments",
    [
        ("split", "--rounds", "3"),
        ("split", "--rounds", "4", "--holdout-size", "0.3"),
        ("rehearse", "generate.py", "{train}"),
    ],
)
def test_rounds_that_mean_nothing_are_refused_before_anything_is_cut(office, data, tmp_path, arguments):
    result = office(arguments[0], data / "train.csv", *arguments[1:], "--out", tmp_path / "rounds")
    assert (result.exit_code, (tmp_path / "rounds").exists()) == (2, False)
