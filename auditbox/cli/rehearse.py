import time
from datetime import timedelta
from functools import partial
from pathlib import Path

import click

from auditbox.cli import options
from auditbox.cli.split import choose_rounds, run_command
from auditbox.cli.terminal import say, tell
from auditbox.errors import InputError


@click.command()
@click.argument("real", type=options.TABLES)
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@options.workspace
@click.option("--out", type=options.FOLDER, required=True, help="Where to write the rounds and their receipt.")
@options.rounds(help="How many rounds.  [default: auto, as many as the policy needs]")
@options.person
@options.policy
@options.plan
def rehearse(
    real: Path,
    command: tuple[str, ...],
    folder: Path,
    out: Path,
    rounds: int | str | None,
    person: str | None,
    policy_name: str | None,
    plan_file: Path | None,
) -> None:
    """Run a generator on halves of the people, for `run --rehearsal`.

    This decides a small study, or a release that was trained on everyone. COMMAND runs once for each round. It must
    train afresh on {train} alone, with the real release's settings, and write {release}, with as many rows for each
    member. For linked tables both are folders. After an interruption, give the same command again.

    \b
    Example:
      auditbox rehearse patients.csv --workspace W --out rounds -- python generate.py {train} {release}
    """
    from auditbox.evidence.plan import load_plan
    from auditbox.judging import DEFAULT, load_policy
    from auditbox.seal.workspace import Workspace
    from auditbox.workflow import RECEIPT_FOLDER, rehearsing, splitting

    for place in (rehearsing.TRAIN, rehearsing.RELEASE):
        if not any(place in word for word in command):
            raise InputError(f"The generator's command lacks {place}, which stands for each round's file.")
    plan, policy = load_plan(plan_file, person=person), load_policy(policy_name or DEFAULT)
    workspace = Workspace(folder)
    if (out / RECEIPT_FOLDER).exists():
        count = rehearsing.require_cut_from(workspace, real, out)
        if rounds not in (None, "auto", count):
            raise InputError(f"--out holds a rehearsal of {count} rounds; for {rounds}, choose a new folder.")
        say(f"Going on with the {count} rounds in {out}.")
    else:
        splitting.require_room(out)
        choose = partial(choose_rounds, rounds or "auto", policy)
        count = len(
            splitting.split(workspace, workspace.unlock(options.passphrase()), real, plan, choose, out)[0].parts
        )

    starts: list[float] = []

    def announce(number: int, left: int) -> None:
        starts.append(time.monotonic())
        rest = timedelta(seconds=round((starts[-1] - starts[0]) / max(1, len(starts) - 1) * left))
        tell(f"Round {number} of {count}" + (f", about {rest} to go" if rest else ""))

    rehearsing.generate(workspace, out, command, announce)
    say(
        f"All {count} rounds have a release. Audit the real one with:", f"  {run_command(real, out, person, plan_file)}"
    )
