"""The identity finding, as the engine sees it."""

from auditbox.experiment.analysis import Analysis
from auditbox.experiment.result import Result
from auditbox.experiment.setup import Experiment
from auditbox.experiment.view import shared
from auditbox.findings.identity.assess import assess


@shared
def _assess(experiment: Experiment) -> Result:
    return assess(experiment.table)


IDENTITY = Analysis(
    "identity",
    "Identifiers",
    _assess,
    plant=lambda experiment: Result(),
    check=lambda experiment: _assess(experiment).checks,
)
