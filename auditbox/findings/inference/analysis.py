"""The inference finding, as the engine sees it."""

from auditbox.experiment.analysis import Analysis
from auditbox.experiment.result import Result
from auditbox.experiment.setup import Experiment
from auditbox.experiment.trials import assess_trials
from auditbox.findings.inference import attack, people, secret_model


def _assess(experiment: Experiment) -> Result:
    return assess_trials(experiment, attack.attack(experiment.view) + secret_model.attack(experiment.view))


INFERENCE = Analysis(
    "inference",
    "Inference",
    _assess,
    people=people.assess,
    settings={
        "inference_rank_tolerance": attack.RANK_TOLERANCE,
        "inference_rare_share": attack.RARE_SHARE,
        "model_trees": secret_model.TREES,
        "model_training_rows": secret_model.TRAINING_ROWS,
    },
)
