"""Measuring a bundle's files again."""

from typing import Any

from auditbox.errors import InputError, NotVerified
from auditbox.evidence.judgement import Assessment
from auditbox.evidence.measurements import Measurements
from auditbox.evidence.sealed import Commitment, Inputs
from auditbox.judging import judge, parse_policy, rulesets
from auditbox.sandbox.process import Progress
from auditbox.seal.bundle import POLICY, Bundle
from auditbox.seal.workspace import Workspace
from auditbox.workflow import attempts
from auditbox.workflow.files import Files, by_name


def reproduce(workspace: Workspace, bundle: Bundle, files: Files, progress: Progress) -> list[str]:
    """Check the files against a verified bundle's commitments and measure again. Gives what came out differently."""
    evidence = bundle.evidence()
    if not workspace.ledger().extends(bundle.ledger):
        raise NotVerified("This workspace's ledger does not hold the bundle's: it was made in another, or cut back.")
    committed = _committed(evidence.inputs)
    if committed.keys() != files.given().keys():
        raise InputError(f"Give the same files as the run had: {_options(evidence.inputs)}.")

    plan = workspace.kept_plan(evidence.inputs.plan_hmac)
    with attempts.read_for_audit(workspace, files, plan, progress) as read:
        for name, commitment in read.commitments.items():
            if not commitment.same_as(committed[name]):
                raise NotVerified(f"{files.given()[name].name} is not the {name} file that the bundle commits to.")
        measurements = read.job.finish(Measurements).result
    again = judge(measurements, plan.declaration(), evidence.circumstances, parse_policy(bundle.files[POLICY], POLICY))
    return list(rulesets.differences(_comparable(evidence), _comparable(again)))


def _comparable(assessment: Assessment) -> dict[str, Any]:
    """How a file was read may differ, since the same content may come in another format."""
    return assessment.model_dump(
        mode="json", include=set(Assessment.model_fields), exclude={"measurements": {"intake"}}
    )


def _committed(inputs: Inputs) -> dict[str, Commitment]:
    rounds = [(each.train, each.release) for each in inputs.rounds]
    return by_name(inputs.release, inputs.train, inputs.holdout, inputs.also_released, rounds)


def _options(inputs: Inputs) -> str:
    used = {"--synthetic": 1, "--train": inputs.train, "--holdout": inputs.holdout}
    used |= {f"--rehearsal with {len(inputs.rounds)} rounds": len(inputs.rounds)}
    return ", ".join(
        [option for option, given in used.items() if given] + ["--also-released"] * len(inputs.also_released)
    )
