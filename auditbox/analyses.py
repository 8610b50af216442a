"""The list of what an audit runs. A new attack is one file in `attacks/` and one line here."""

from collections.abc import Callable
from dataclasses import dataclass

from auditbox import describe
from auditbox.data.model import Aligned
from auditbox.evidence.base import FindingName
from auditbox.experiment import setup as experiment
from auditbox.experiment import space
from auditbox.experiment import subgroups as exposed
from auditbox.experiment.attacks import Trial
from auditbox.experiment.result import Result
from auditbox.experiment.setup import Experiment
from auditbox.experiment.trials import measure_trials
from auditbox.experiment.view import Step, View
from auditbox.findings.copies import assess as copies
from auditbox.findings.copies import attack as copy_attack
from auditbox.findings.identity import assess as identifiers
from auditbox.findings.inference import attack as inference
from auditbox.findings.inference import secret_model
from auditbox.findings.linkability import attack as linkability
from auditbox.findings.membership import assess as membership
from auditbox.findings.membership import attack as membership_attack
from auditbox.findings.membership import marginals
from auditbox.findings.reencoding import assess as reencoding
from auditbox.findings.singling_out import assess as singling_out
from auditbox.stats import ensemble, roc


@dataclass(frozen=True)
class Analysis:
    finding: FindingName
    stage: str
    """What the progress bar calls it."""
    read: Callable[[Experiment], Result]
    steps: Callable[[View], list[Step]] = lambda view: []
    """Its long parts, each about one search. Run apart, they keep the cores busy and the progress bar moving."""


def _trials(*attacks: Callable[[View], list[Trial]]) -> Callable[[Experiment], Result]:
    return lambda run: Result(measure_trials(run, [trial for attack in attacks for trial in attack(run.view)]))


ANALYSES = (
    Analysis("membership", "Membership", membership.assess, membership_attack.steps),
    Analysis("linkability", "Linkability", _trials(linkability.attack), linkability.steps),
    Analysis("reencoding", "Re-encoding", reencoding.assess),
    Analysis("inference", "Inference", _trials(inference.attack, secret_model.attack)),
    Analysis("singling_out", "Singling out", singling_out.assess),
    Analysis("copies", "Copies", copies.assess),
)
"""Each is also run on a planted copy of the members, which it must catch."""

TRIPWIRES: dict[FindingName, Callable[[Experiment, Aligned], Result]] = {
    "reencoding": reencoding.tripwires,
    "identity": lambda run, tables: identifiers.assess(tables),
}
"""These need the files' own row order or identifiers, and can only fail a release."""

SETTINGS: dict[str, int | float | str] = {
    "target_people_per_side": experiment.TARGET_PEOPLE,
    "target_rows_per_side": experiment.TARGET_ROWS,
    "predicates": experiment.PREDICATES,
    "planted_targets_per_side": experiment.PLANTED_PEOPLE,
    "planted_predicates": experiment.PLANTED_PREDICATES,
    "linkability_splits": linkability.SPLITS,
    "linkability_neighbours": linkability.LINK_NEIGHBOURS,
    "inference_rank_tolerance": inference.RANK_TOLERANCE,
    "inference_rare_share": inference.RARE_SHARE,
    "membership_column_pairs": marginals.PAIRS,
    "membership_column_triples": marginals.TRIPLES,
    "membership_column_fives": marginals.FIVES,
    "membership_detailed_columns": space.DETAILED_COLUMNS,
    "membership_features_kept": ensemble.MOST_FEATURES,
    "cross_fitting_folds": roc.FOLDS,
    "near_copy_factors": ", ".join(map(str, copy_attack.NEAR_FACTORS)),
    "outlying_share": exposed.OUTLYING_SHARE,
    "small_group_people": exposed.SMALL_GROUP,
    "model_trees": secret_model.TREES,
    "model_training_rows": secret_model.TRAINING_ROWS,
    **reencoding.SETTINGS,
    **describe.SETTINGS,
}
"""The caps and constants that the evidence records."""
