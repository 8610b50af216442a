"""Measuring a bundle's files again."""

from auditbox.errors import InputError, NotVerified
from auditbox.evidence.measurements import Measurements
from auditbox.evidence.sealed import Evidence
from auditbox.judging import judge, parse_policy
from auditbox.sandbox.process import Progress
from auditbox.seal import history
from auditbox.seal.bundle import POLICY, Bundle
from auditbox.seal.verifier import differences
from auditbox.seal.workspace import Workspace
from auditbox.workflow import attempts
from auditbox.workflow.files import Files


def reproduce(workspace: Workspace, bundle: Bundle, files: Files, progress: Progress) -> list[str]:
    """Check the files against a verified bundle's commitments and measure again. Gives what came out differently."""
    evidence = bundle.document
    if not isinstance(evidence, Evidence):
        raise InputError("That is a split's receipt; only a run's bundle can be reproduced.")
    if not workspace.ledger().content.startswith(bundle.ledger.content):
        raise NotVerified("This workspace's ledger does not hold the bundle's: it was made in another, or cut back.")
    committed = {name: value for name in vars(files) if (value := getattr(evidence.inputs, name))}
    if committed.keys() != files.given().keys():
        options = ", ".join("--synthetic" if name == "release" else f"--{name}" for name in committed)
        raise InputError(f"Give the same files as the run had: {options}.")

    plan = workspace.kept_plan(evidence.inputs.plan_hmac)
    with attempts.read_for_audit(workspace, files, plan, progress) as read:
        for name, commitment in read.commitments.items():
            if not history.same_data(commitment, committed[name]):
                raise NotVerified(f"{files.given()[name].name} is not the {name} file that the bundle commits to.")
        measurements = read.job.finish(Measurements).result
    policy = parse_policy(bundle.files[POLICY], POLICY)
    again = judge(measurements, plan.declaration(), evidence.holdout.claimed, policy, evidence.sandbox.layers)
    # How a file was read may differ, since the same content may come in another format.
    changed = [
        f"measurements.{part} differ"
        for part, value in measurements
        if part != "intake" and value != getattr(evidence.measurements, part)
    ]
    return [*differences(again, evidence), *changed]
