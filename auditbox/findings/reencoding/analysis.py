"""The re-encoding finding, as the engine sees it."""

from auditbox.experiment.analysis import Analysis
from auditbox.experiment.result import Result, together
from auditbox.experiment.setup import Experiment, plant_leak
from auditbox.findings.reencoding.assess import SETTINGS, assess
from auditbox.findings.reencoding.tripwires import tripwires


def _assess(experiment: Experiment) -> Result:
    return together((assess(experiment), tripwires(experiment)))


REENCODING = Analysis(
    "reencoding",
    "Re-encoding",
    _assess,
    plant=lambda experiment: assess(plant_leak(experiment)),
    check=lambda experiment: tripwires(experiment).checks,
    settings=SETTINGS,
)
