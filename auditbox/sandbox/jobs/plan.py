"""The worker's side of proposing a plan."""

from pathlib import Path

from auditbox.data.linked.propose import propose_plan
from auditbox.evidence.plan import Plan
from auditbox.sandbox.channel import Channel
from auditbox.sandbox.scratch import Scratch


def plan(parent: Channel, scratch: Scratch, *, train: Path, synthetic: Path, plan: str) -> str:
    return propose_plan(
        train=train, synthetic=synthetic, plan=Plan.model_validate_json(plan), scratch=scratch.temporary
    )
