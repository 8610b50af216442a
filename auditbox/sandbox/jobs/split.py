"""The worker's side of a split."""

from pathlib import Path
from typing import Any

from auditbox.data.split import count_people, split_file
from auditbox.evidence.plan import Plan
from auditbox.sandbox.channel import Channel
from auditbox.sandbox.scratch import Scratch


def split(
    parent: Channel, scratch: Scratch, *, real: Path, plan: str, seed: int, holdout_size: int | float | None
) -> dict[str, Any]:
    parsed = Plan.model_validate_json(plan)
    if holdout_size is None:
        holdout_size = parent.ask("people", count_people(real, plan=parsed, scratch=scratch.temporary))
    cut = split_file(real, scratch.out, plan=parsed, holdout_size=holdout_size, seed=seed, scratch=scratch.temporary)
    return {
        "train": cut.train.name,
        "holdout": cut.holdout.name,
        "train_people": cut.train_people,
        "holdout_people": cut.holdout_people,
        "fingerprints": cut.fingerprints,
    }
