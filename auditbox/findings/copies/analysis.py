"""The copies finding, as the engine sees it."""

from auditbox.experiment.analysis import Analysis
from auditbox.findings.copies.assess import assess
from auditbox.findings.copies.attack import NEAR_FACTORS

COPIES = Analysis(
    "copies",
    "Copies",
    assess,
    check=lambda experiment: assess(experiment).checks,
    settings={"near_copy_factors": ", ".join(map(str, NEAR_FACTORS))},
)
