"""What a finding gives the engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from auditbox.evidence.measurements import HoldoutCheck
from auditbox.experiment.result import Result
from auditbox.experiment.setup import Experiment, plant_leak
from auditbox.experiment.view import Step, View


@dataclass(frozen=True)
class Analysis:
    finding: str
    stage: str
    """What the progress bar calls it."""
    run: Callable[[Experiment], Result]
    """Attack one view."""
    plant: Callable[[Experiment], Result] | None = None
    """The same attacks, each on a leak of the kind that it is there to catch. By default, a copy of every member."""
    check: Callable[[Experiment], tuple[HoldoutCheck, ...]] | None = None
    """Whether the release gives the holdout away too. Mark as `shared` whatever `run` will want again."""
    steps: Callable[[View], list[Step]] = lambda view: []
    """Its long parts, each about one search. Run apart, they keep the cores busy and the progress bar moving."""
    settings: Mapping[str, int | float | str] = field(default_factory=dict)
    """The caps and constants that the evidence records."""

    def on_planted_leaks(self, experiment: Experiment) -> Result:
        return self.plant(experiment) if self.plant else self.run(plant_leak(experiment))
