"""An audit, from files to a sealed bundle."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from auditbox.errors import InputError
from auditbox.evidence.judgement import Assessment
from auditbox.evidence.ledger import RunStarted, SplitMade
from auditbox.evidence.measurements import Measurements
from auditbox.evidence.plan import Plan
from auditbox.evidence.sealed import Evidence
from auditbox.judging import Policy
from auditbox.sandbox.runs import Waiting
from auditbox.seal import disk, history, sealing
from auditbox.seal.keys import SigningKey
from auditbox.seal.workspace import Workspace
from auditbox.tasks import Progress
from auditbox.workflow import attempts
from auditbox.workflow.files import Files, meanwhile


@dataclass(frozen=True)
class Audited:
    id: str
    evidence: Evidence
    notes: tuple[str, ...]
    """For the operator: why a receipt or a witness did not count."""


def audit(
    workspace: Workspace,
    key: SigningKey,
    files: Files,
    plan: Plan,
    policy: Policy,
    out: Path,
    *,
    annex: Path | None = None,
    receipt: Path | None = None,
    progress: Progress = lambda stage, done: None,
    worker: Waiting | None = None,
) -> Audited:
    """Read the files, enter the run in the ledger, measure, judge, render and seal.

    `worker` is one that was started ahead for these files, to save time.
    """
    attempts.require_ready(workspace, policy, out, receipt)
    if annex:
        _require_apart(annex, out, files)
    # 1. A confined worker reads the files. That leaves a core free for imports, as its attacks will not.
    meanwhile(lambda: import_module("auditbox.report"))
    job = attempts.audit_job(files, plan, annex)
    with attempts.read(workspace, files, job, progress, annex and annex.parent, worker) as read:
        # 2. The attempt goes on record before anything is known of its result.
        entered = attempts.enter(workspace, read, policy, receipt)
        renderer = meanwhile(lambda: _renderer(plan.language))
        # 3. The worker attacks the release, as someone would who knows the recipe of its repair, if it had one.
        repairs = history.repairs_of(workspace.ledger(), entered.entry)
        measured = read.job.finish(Measurements, attempts.recipe_of(repairs[0].repair if repairs else None))
        read.job.worker.deliver()
    # 4. The policy judges the measurements, and the key signs them with the report.
    progress("Sealing the evidence", 1.0)
    run = sealing.Measured(entered.entry, measured.result, plan.declaration(), measured.layers, read.release_sha256)
    bundle_id, evidence = sealing.seal_run(workspace, key, run, policy, renderer.result(), out)
    return Audited(bundle_id, evidence, (*entered.notes, *_about_the_receipt(workspace, entered.entry, evidence)))


def _require_apart(annex: Path, out: Path, files: Files) -> None:
    if not files.train:
        raise InputError("--annex needs --train, the table that the generator saw.")
    disk.require_free(annex, "--annex")
    if annex.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(annex.resolve()):
        raise InputError("--annex and --out must lie apart: the bundle leaves the perimeter and the annex stays.")


def _about_the_receipt(workspace: Workspace, entry: int, evidence: Evidence) -> list[str]:
    if evidence.inputs.receipt:
        return []
    ledger = workspace.ledger()
    run, before = ledger.event(entry, RunStarted), ledger.before(entry)
    if history.receipts_of(before, run):
        return ["The split's receipt does not count: this release was already in the ledger when it was cut."]
    if any(split.holdout.same_as(run.holdout) for _, split in before.events(SplitMade)):
        return [
            "The split's receipt does not count: the training file is not the one that it cut. Give that one, even if "
            "the generator was given a version of it with rounded values or fewer columns."
        ]
    return []


def _renderer(language: str) -> Callable[[Evidence], bytes]:
    """Does the slow imports and set-up that sealing needs."""
    from auditbox.report import prepare, render

    sealing.engine()
    Assessment.model_rebuild()
    Evidence.model_rebuild()
    prepare(language)
    return render
