"""The worker's side of an audit."""

from pathlib import Path

from auditbox.errors import InputError
from auditbox.evidence.repair import Recipe
from auditbox.sandbox.channel import Channel
from auditbox.sandbox.jobs.steps import READING, importing, load_study, progress, wait_for_ledger
from auditbox.sandbox.requests import AuditJob
from auditbox.sandbox.scratch import Scratch


def run(parent: Channel, scratch: Scratch, job: AuditJob, files: dict[str, Path]) -> str:
    with importing("auditbox.engine"):
        study = load_study(parent, scratch, job.plan, files)
        recipe = wait_for_ledger(parent, study.fingerprints, study.sketches)
    from auditbox.annex import write_annex
    from auditbox.engine import measure

    outcome = measure(study, job.plan, seed=job.seed, progress=progress(parent, READING, 1))
    if job.annex:
        write_annex(scratch.out / job.annex, outcome.study, outcome.found, job.plan)
    measured = outcome.measurements
    if recipe and measured.regime == "residual":
        from auditbox.repairing.reruns import Shadows
        from auditbox.sandbox.jobs.repair import read_with_holdout

        progress(parent, 0, 1)("Shadow models", 1.0)
        again = read_with_holdout(scratch, job.plan, files)
        if again.study.fingerprints != study.fingerprints:
            raise InputError("A file changed during the audit; leave the files as they are, and run it again.")
        shadows = Shadows(again.files, study, job.plan, job.seed)
        measured = shadows.added_to(measured, Recipe(**recipe), again.files["release"])
    return measured.model_dump_json()
