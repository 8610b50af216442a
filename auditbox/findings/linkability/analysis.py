"""The linkability finding, as the engine sees it."""

from auditbox.experiment.analysis import Analysis
from auditbox.experiment.trials import assess_trials
from auditbox.findings.linkability import attack, people

LINKABILITY = Analysis(
    "linkability",
    "Linkability",
    lambda experiment: assess_trials(experiment, attack.attack(experiment.view)),
    steps=attack.steps,
    people=people.assess,
    settings={"linkability_splits": attack.SPLITS, "linkability_neighbours": attack.LINK_NEIGHBOURS},
)
