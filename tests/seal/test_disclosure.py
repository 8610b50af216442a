"""What a bundle shows of its workspace's other work, and what it cannot hide of its own."""

import json
import re

import pytest

from auditbox.judging import load_policy
from auditbox.seal.bundle import open_bundle
from auditbox.seal.container import read_files
from tests.cli.office import edited, forge

OTHER = {"release": "copy", "train": "their train", "holdout": "their holdout", "plan": "their plan"}


@pytest.fixture
def mixed(office, colleague, tmp_path):
    """A second attempt, after a split, two runs and a review that concern other data."""
    office.seal(tmp_path / "first")
    office.split(tmp_path / "their receipt", "their train", "their holdout")
    office.seal(tmp_path / "theirs", policy=load_policy("public-release"), **OTHER)
    office.start(**OTHER)
    office("sign", colleague.seal(tmp_path / "colleague's"), "--signers", colleague.signers)
    return office.seal(tmp_path / "ours")


def test_of_other_runs_a_bundle_shows_the_number_and_nothing_else(office, mixed):
    assert office.verify(mixed).exit_code == 0
    assert (office.evidence.attempt.number, office.evidence.attempt.other_runs) == (2, 2)
    whole, shown = office.workspace.ledger().lines, (mixed / "ledger.jsonl").read_bytes().splitlines(keepends=True)
    withheld = [json.loads(line) for line in shown if line not in whole]
    assert [entry["number"] for entry in withheld] == [4, 5, 6, 7, 8, 9]
    assert {(*entry, *entry["event"]) for entry in withheld} == {
        ("schema_version", "number", "previous", "event", "kind", "run", "marks", "sha256")
    }
    marks = [mark for entry in withheld for mark in entry["event"]["marks"]]
    assert len(set(marks)) == len(marks), "two runs on one table must not look alike"
    theirs = {found for line in whole[3:9] for found in re.findall(r"[0-9a-f]{64}", str(json.loads(line)["event"]))}
    theirs.remove(load_policy().sha256)
    assert not [found for found in theirs for path in mixed.iterdir() if found.encode() in path.read_bytes()]


def test_a_receipt_withholds_other_work_too(office, bundle, tmp_path):
    receipt = office.split(tmp_path / "receipt")
    assert office.verify(receipt, "--after", bundle).exit_code == 0
    assert b"exceeds" not in (receipt / "ledger.jsonl").read_bytes()


def test_the_chain_is_proved_through_what_is_withheld(office, mixed, tmp_path):
    head = open_bundle(read_files(tmp_path / "theirs")).ledger.head
    for earlier in ("first", "their receipt", "theirs"):
        assert office.verify(mixed, "--after", tmp_path / earlier, "--head", head).exit_code == 0


def test_a_bundle_that_was_sealed_in_a_fork_is_not_taken_for_a_withheld_one(office, tmp_path):
    entry = office.start(**OTHER)
    forked = office.reopened(tmp_path / "fork").seal(tmp_path / "forked", "copy", entry=entry)
    office.seal(tmp_path / "theirs", entry=entry)
    assert "does not extend" in office.verify(office.seal(tmp_path / "ours"), "--after", forked).stdout


def withholding(office, bundle, numbers, changes):
    """What a dishonest operator can do: withhold more entries, and make the evidence agree."""
    ledger = open_bundle(read_files(bundle)).ledger
    lines = [ledger.withheld_lines[at] if at + 1 in numbers else line for at, line in enumerate(ledger.lines)]
    (bundle / "ledger.jsonl").write_bytes(b"".join(lines))
    forge(bundle, office.key, edited(bundle, changes))
    return office.verify(bundle)


def test_an_attempt_on_the_same_data_cannot_be_withheld(office, mixed):
    result = withholding(office, mixed, {2, 3}, {"attempt": {"number": 1, "earlier": [], "other_runs": 3}})
    assert (result.exit_code, "withholds entry 2, which is about the same data" in result.stdout) == (12, True)


def test_the_result_of_an_attempt_cannot_be_withheld(office, mixed):
    attempt = office.evidence.attempt.model_dump(mode="json")
    attempt["earlier"][0]["verdict"] = None
    assert "withholds entry 3" in withholding(office, mixed, {3}, {"attempt": attempt}).stdout


@pytest.mark.parametrize(("old", "new"), [(b'"run":true', b'"run":false'), (b'"marks":["', b'"marks":["0')])
def test_a_withheld_entry_cannot_be_edited(office, mixed, old, new):
    content = (mixed / "ledger.jsonl").read_bytes().replace(old, new, 1)
    (mixed / "ledger.jsonl").write_bytes(re.sub(rb'"0([0-9a-f]{63})[0-9a-f]"', rb'"0\1"', content))
    forge(mixed, office.key, edited(mixed, {}))
    assert "edited or forked" in office.verify(mixed).stdout


def test_a_bundles_ledger_cannot_stand_in_for_the_workspaces(office, mixed):
    (office.folder / "ledger.jsonl").write_bytes((mixed / "ledger.jsonl").read_bytes())
    assert "restore the workspace's own" in office("log").stderr


@pytest.mark.parametrize(("lost", "way_out"), [(1, "end that line with a line feed"), (40, "delete that line")])
def test_a_workspace_whose_last_line_is_cut_is_told_the_way_out(office, bundle, tmp_path, lost, way_out):
    ledger = office.folder / "ledger.jsonl"
    content = ledger.read_bytes()[:-lost]
    ledger.write_bytes(content)
    result = office("log")
    assert (result.exit_code, "line 5" in result.stderr, way_out in result.stderr) == (12, True, True)
    ledger.write_bytes(content + b"\n" if lost == 1 else content[: content.rindex(b"\n") + 1])
    assert office.verify(office.seal(tmp_path / "next"), "--after", tmp_path / "first").exit_code == 0
