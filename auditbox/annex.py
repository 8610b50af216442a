"""The annex: which members are at risk, and why. It points at real people, so it never goes into a bundle."""

import csv
import os
from pathlib import Path
from typing import TextIO

import numpy as np

from auditbox.data.model import Aligned, Flags, Floats
from auditbox.errors import InputError
from auditbox.experiment.setup import Experiment

PEOPLE, README = "people-at-risk.csv", "README.txt"
EXPOSED_FPR = 0.01
"""A member is listed for their score alone when at most this share of the holdout scores as high."""

_STANDS_OUT = "stands out as a member"
_HEADER = ("rank", "training_row", "person", "reasons", "holdout_share_scoring_as_high")
_README = f"""\
KEEP THIS FOLDER INSIDE. It is personal data.

It points at real people in the training file. Do not attach it to the DPIA, put it in an evidence
bundle, or send it with the release. Delete it once you have acted on it.

{PEOPLE} has a line for each training row that an attack reached.

rank           1 is the most exposed person. People with more reasons come first, and then those
               with the higher membership score.
training_row   Row 1 is the first row of data. The header, title rows and empty rows are not counted.
person         The first training row of the same person.
reasons        What the attacks achieved. "{_STANDS_OUT}" means that at most {EXPOSED_FPR:.0%} of the
               holdout has as high a membership score.
holdout_share_scoring_as_high
               Near 0, an attacker could be fairly sure that this person is a member. It is empty
               when there is no usable holdout, or the person was not among those attacked.

Attacks also succeed by chance, even on a sound release. The report says whether they did so more
often than chance explains; this list cannot say which successes were luck.

The list is no promise about anyone else. Deleting the listed people's rows from the release is no
remedy either, because the gaps show who they are. Change the generator, and audit again.
"""


def write_annex(
    folder: Path, experiment: Experiment, tables: Aligned, reasons: dict[str, Flags], scores: Floats | None
) -> None:
    """`reasons` has a flag for each real row of the view, and `scores` a membership score for each attacked person."""
    view, training_rows = experiment.view, experiment.file_rows + 1
    score, as_high = np.full(view.people, -np.inf), np.full(view.people, np.nan)
    if scores is not None:
        score[experiment.attacked] = scores
        if experiment.has_holdout:
            holdout = np.sort(scores[~experiment.member])
            # The person counts too, or topping a holdout of ten would look like certainty.
            as_high[experiment.attacked] = 1 - np.searchsorted(holdout, scores) / (len(holdout) + 1)
    reasons = {**reasons, _STANDS_OUT: (as_high <= EXPOSED_FPR)[view.owners]}
    flags = np.array(list(reasons.values())) & (experiment.file_rows < tables.train.rows)
    starts = np.flatnonzero(np.diff(view.owners, prepend=-1))
    counts = np.logical_or.reduceat(flags, starts, axis=1).sum(axis=0)
    first_row = np.minimum.reduceat(training_rows, starts)
    rank = np.empty(view.people, np.intp)
    rank[np.lexsort((first_row, -score, -counts))] = np.arange(1, view.people + 1)
    listed = np.flatnonzero(flags.any(axis=0))
    listed = listed[np.lexsort((training_rows[listed], rank[view.owners[listed]]))]

    phrases = np.array(list(reasons))
    with _create(folder) as file:
        writer = csv.writer(file)
        writer.writerow(_HEADER)
        for row, person in zip(listed, view.owners[listed], strict=True):
            share = "" if np.isnan(as_high[person]) else f"{as_high[person]:.5f}"
            why = _as_text("; ".join(phrases[flags[:, row]]))
            writer.writerow((rank[person], training_rows[row], first_row[person], why, share))


def _as_text(cell: str) -> str:
    """A reason may name a column, and a spreadsheet would run a cell that starts like a formula."""
    return cell if cell[:1].isalpha() else "'" + cell


def _create(folder: Path) -> TextIO:
    """Write the README, and open the list. Only their owner can read either, and nothing is overwritten."""

    def private(name: str, encoding: str) -> TextIO:
        return open(folder / name, "x", encoding=encoding, newline="", opener=lambda p, how: os.open(p, how, 0o600))

    if any(os.path.lexists(folder / name) for name in (PEOPLE, README)):
        raise InputError(f"The folder {folder.name} already holds an annex; name a new folder.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with private(README, "utf-8") as readme:
            readme.write(_README)
        return private(PEOPLE, "utf-8-sig")
    except OSError as error:
        raise InputError(f"The annex cannot be written in {folder.name}: {error.strerror}.") from None
