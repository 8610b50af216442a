"""What the attacks achieved on each real row, for the annex."""

import numpy as np

from auditbox.data.model import Flags, Rows
from auditbox.evidence.measurements import TRIPWIRE_P
from auditbox.experiment.result import Result
from auditbox.experiment.setup import Experiment
from auditbox.findings.copies import attack as copies
from auditbox.findings.inference import attack as inference
from auditbox.findings.linkability import attack as linkability
from auditbox.findings.singling_out import assess as singling_out

_COPIES = {
    "exact": "exact copy",
    "all_but_one_column": "copied in all but one column",
    "near": "near-copy",
}


def reasons(experiment: Experiment, found: Result) -> dict[str, Flags]:
    """Attacks succeed by chance on many people, so only those that did better on members than on the control count.

    Exact copies are always listed.
    """
    view, flagged = experiment.view, dict[str, Flags]()
    tests = {"exact", *(count.test for count in found.counts if count.p_value < TRIPWIRE_P)}
    working = {(m.attack, m.group, m.columns, m.other_columns) for m in found.measures if m.corrected_low > 0}

    def note(reason: str, rows: Rows) -> None:
        flagged.setdefault(reason, np.zeros(len(view.owners), np.bool_))[rows] = True

    for echo in (*copies.exact(view), *copies.all_but_one_column(view), *copies.near(view)):
        # Of the wider variants of a test, most hits are chance.
        if echo.test in tests and (echo.sparse or echo.test == "exact"):
            note(_COPIES[echo.test], echo.hits)
    for matches in singling_out.matches(experiment):
        if (matches.attack, "everyone", (), ()) in working:
            note("singled out", np.flatnonzero(singling_out.singled_out(experiment, matches.people)[view.owners]))
    for trial in (*linkability.attack(view), *inference.attack(view)):
        if (trial.attack, trial.group, view.names(trial.columns), view.names(trial.other_columns)) not in working:
            continue
        if trial.finding == "linkability":
            note("linked", view.targets[trial.success])
        elif trial.standing == "judged" and trial.among is not None:
            note(f"rare value of {view.names(trial.columns)[0]} guessed", view.targets[trial.success & trial.among])
    return flagged
