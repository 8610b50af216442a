import math
import re
from pathlib import Path

import click

from auditbox.cli import options
from auditbox.cli.terminal import say
from auditbox.errors import InputError

_LEAST_SHARE = 0.2


def _size(ctx: click.Context, param: click.Parameter, text: str | None) -> int | float | None:
    if text is None:
        return None
    if re.fullmatch(r"[1-9][0-9]{0,11}", text):
        return int(text)
    if found := re.fullmatch(r"(0?\.[0-9]*[1-9][0-9]*)|([1-9][0-9]?(?:\.[0-9]+)?)%", text):
        return float(found[1]) if found[1] else float(found[2]) / 100
    raise InputError("--holdout-size is a number of people, such as 4000, or a fraction, such as 0.25.")


@click.command()
@click.argument("real", type=options.FILE)
@options.workspace
@click.option("--out", type=options.FOLDER, required=True, help="Where to write train.*, holdout.* and receipt/.")
@options.person
@click.option(
    "--holdout-size",
    metavar="N|FRACTION",
    callback=_size,
    help="People to hold out.  [default: what the policy needs, from a fifth to a half]",
)
@options.policy
@options.plan
def split(
    real: Path,
    folder: Path,
    out: Path,
    person: str | None,
    holdout_size: int | float | None,
    policy_name: str | None,
    plan_file: Path | None,
) -> None:
    """Cut a random holdout before generation, with a signed receipt.

    Give the generator the training file only. `run` finds the receipt by the files' content, even if they are renamed
    or saved in another format.

    \b
    Example:
      auditbox split patients.csv --workspace W --out cut --person patient_id
    """
    from auditbox import workflow
    from auditbox.evidence.plan import load_plan
    from auditbox.judging import DEFAULT, holdout_needed, load_policy
    from auditbox.seal.workspace import Workspace

    workflow.require_room_for_split(out)
    plan, policy = load_plan(plan_file, person=person), load_policy(policy_name or DEFAULT)
    workspace = Workspace(folder)
    key = workspace.unlock(options.passphrase())

    def choose_size(people: int) -> int | float:
        needed = holdout_needed(policy, people)
        if needed is None:
            say(f"{people:,} people are too few for the policy {policy.id}: a sound release may well be inconclusive.")
            return holdout_size or people // 2 or 1
        say(f"Of these {people:,} people, the policy {policy.id} needs a holdout of about {needed:,}.")
        if holdout_size and (holdout_size if holdout_size >= 1 else round(holdout_size * people)) < needed:
            say("You asked for fewer, so a sound release may well be inconclusive.")
        return holdout_size or min(max(needed, math.ceil(_LEAST_SHARE * people)), people // 2)

    receipt, train, holdout = workflow.split(workspace, key, real, plan, choose_size, out)
    say(
        f"Training file: {train} ({receipt.train_people:,} people). Give the generator this file only.",
        f"Holdout: {holdout} ({receipt.holdout_people:,} people). Keep it from the generator and whoever tunes it.",
        f"Receipt: {out / workflow.RECEIPT_FOLDER}. A colleague can witness it now with `auditbox sign`.",
    )
    if receipt.other_splits:
        say(f"Note: this is split {receipt.other_splits + 1} of the same table, and the evidence will say so.")
