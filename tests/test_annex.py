import csv
import stat

import numpy as np
import pytest

from auditbox.annex import PEOPLE, README, write_annex
from auditbox.data.model import Aligned, Column, Table
from auditbox.errors import InputError
from auditbox.experiment.setup import set_up


@pytest.fixture
def write(tmp_path):
    """Ten training rows, of which rows 3 and 8 are one person, and 200 holdout rows. Rows are named from 1."""
    codes = np.arange(1, 211, dtype=np.int32)
    person = np.where(codes == 8, 3, codes)
    train, holdout = (Table(codes[None, part], person[part]) for part in (slice(10), slice(10, None)))
    tables = Aligned((Column("x", 211),), train, train, holdout)
    experiment = set_up(tables, 0)
    row = experiment.view.real[0]

    def annex(reasons, scores=None):
        flags = {reason: np.isin(row, rows) for reason, rows in reasons.items()}
        by_person = scores and experiment.per_person(np.array([scores.get(r, 0) for r in row]))
        write_annex(tmp_path / "annex", experiment, tables, flags, by_person)
        with open(tmp_path / "annex" / PEOPLE, encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))[1:]

    return annex


def test_members_are_listed_by_reasons_and_then_by_score(write):
    listed = write({"exact copy": [2, 8, 50], "singled out": [3, 5]}, {5: 1, 9: 7, 60: 3})
    assert listed == [
        ["1", "5", "5", "singled out; stands out as a member", "0.00995"],
        ["2", "3", "3", "singled out", "1.00000"],
        ["2", "8", "3", "exact copy", "1.00000"],
        ["3", "9", "9", "stands out as a member", "0.00498"],
        ["4", "2", "2", "exact copy", "1.00000"],
    ]


def test_a_reason_cannot_become_a_formula(write):
    assert write({"=1+1 guessed": [4]}) == [["1", "4", "4", "'=1+1 guessed", ""]]


def test_the_annex_is_private_and_says_so_even_when_nobody_is_listed(write, tmp_path):
    assert write({}) == []
    folder = tmp_path / "annex"
    assert "INSIDE" in (folder / README).read_text()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, 0o600, 0o600]


def test_nothing_is_overwritten(write, tmp_path):
    write({"exact copy": [1]})
    before = (tmp_path / "annex" / PEOPLE).read_bytes()
    with pytest.raises(InputError, match="already holds an annex"):
        write({"exact copy": [2]})
    assert (tmp_path / "annex" / PEOPLE).read_bytes() == before
