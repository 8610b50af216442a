"""The first two steps of whatever measures a release: have a worker read the files, and put the attempt on record."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from auditbox import sandbox
from auditbox.evidence.ledger import RunStarted
from auditbox.evidence.plan import Plan
from auditbox.evidence.sealed import Commitment
from auditbox.judging import Policy
from auditbox.sandbox.process import Progress
from auditbox.sandbox.scratch import refuse_existing
from auditbox.seal import sealing
from auditbox.seal.countersign import enter_witnesses
from auditbox.seal.workspace import Workspace
from auditbox.workflow.files import RECEIPT_FOLDER, Files, Hashes, commitments, meanwhile


@dataclass(frozen=True)
class Read:
    """Files that a waiting worker has read."""

    files: Files
    plan: Plan
    job: sandbox.Loaded
    commitments: dict[str, Commitment]
    release_sha256: str


@dataclass(frozen=True)
class Entered:
    entry: int
    notes: tuple[str, ...]
    """For the operator: why a witness did not count."""


@contextmanager
def read(workspace: Workspace, files: Files, plan: Plan, job: str, **options: Any) -> Iterator[Read]:
    """`options` are those of `sandbox.reading`, and the job's own. The worker ends with the block."""
    hashes, seed = Hashes(files.given()), workspace.seed("audit")
    meanwhile(lambda: import_module("filelock"))  # slow to import, and the ledger will need it
    with sandbox.reading(job, files.given(), plan=plan, seed=seed, hidden=[workspace.folder], **options) as loaded:
        digests = hashes.as_read()
        yield Read(files, plan, loaded, commitments(workspace, digests, loaded.fingerprints), digests["release"])


def read_for_audit(
    workspace: Workspace, files: Files, plan: Plan, progress: Progress, annex: Path | None = None
) -> AbstractContextManager[Read]:
    if annex:
        refuse_existing(annex)
    written = {"annex": annex.name, "destination": annex.parent} if annex else {"annex": None}
    return read(workspace, files, plan, "audit", on_progress=progress, **written)


def enter(workspace: Workspace, read: Read, policy: Policy, receipt: Path | None = None) -> Entered:
    """Enter the attempt in the ledger, after any witnesses of its receipt."""
    committed = read.commitments
    run = RunStarted(
        policy=sealing.name_of(policy),
        plan_hmac=workspace.keep_plan(read.plan),
        release=committed["release"],
        train=committed.get("train"),
        holdout=committed.get("holdout"),
    )
    places = [path.parent / RECEIPT_FOLDER for path in read.files.given().values()] + ([receipt] if receipt else [])
    notes = enter_witnesses(workspace, run, places)
    return Entered(sealing.start_run(workspace, run), tuple(notes))
