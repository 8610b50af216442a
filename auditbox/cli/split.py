import math
import re
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from auditbox.cli import options
from auditbox.cli.terminal import say
from auditbox.errors import InputError

if TYPE_CHECKING:
    from auditbox.judging import Policy
    from auditbox.sandbox import Counted, Cut, Order

_LEAST_SHARE = 0.2
_GROWN = 0.1
"""With a smaller share of earlier people, they hardly bear on the holdout, and may be chance twins."""
_UNLIKE = 0.1
"""How far the holdout's share of the new people may be from its share of the earlier ones without a warning."""


def _size(ctx: click.Context, param: click.Parameter, text: str | None) -> int | float | None:
    if text is None:
        return None
    if re.fullmatch(r"[1-9][0-9]{0,11}", text):
        return int(text)
    if found := re.fullmatch(r"(0?\.[0-9]*[1-9][0-9]*)|([1-9][0-9]?(?:\.[0-9]+)?)%", text):
        return float(found[1]) if found[1] else float(found[2]) / 100
    raise InputError("--holdout-size is a number of people, such as 4000, or a fraction, such as 0.25.")


@click.command()
@click.argument("real", type=options.TABLES)
@options.workspace
@click.option("--out", type=options.FOLDER, required=True, help="Where to write train.*, holdout.* and receipt/.")
@options.person
@click.option("--before-generation", is_flag=True, help="Your word that no generator has seen this table yet.")
@click.option(
    "--holdout-size",
    metavar="N|FRACTION",
    callback=_size,
    help="People to hold out.  [default: what the policy needs, from a fifth to a half]",
)
@options.rounds(help="Cut the rounds of a rehearsal instead: round-01/train.*, and so on.")
@options.policy
@options.plan
def split(
    real: Path,
    folder: Path,
    out: Path,
    person: str | None,
    before_generation: bool,
    holdout_size: int | float | None,
    rounds: int | str | None,
    policy_name: str | None,
    plan_file: Path | None,
) -> None:
    """Cut a random holdout before generation, with a signed receipt.

    Give the generator the training file only. `run` finds the receipt by the files' content, even if they are renamed
    or saved in another format. Linked tables are cut by person, into train/ and holdout/. People whom an earlier split
    put on a side keep it.

    If a generator has seen the table, or the people are few, cut --rounds; see `auditbox rehearse`.

    \b
    Example:
      auditbox split patients.csv --workspace W --out cut --person patient_id --before-generation
    """
    from auditbox.evidence.plan import load_plan
    from auditbox.judging import DEFAULT, load_policy
    from auditbox.seal.workspace import Workspace
    from auditbox.workflow import RECEIPT_FOLDER, splitting

    if rounds and holdout_size:
        raise InputError("--rounds always halves the people, so it takes no --holdout-size.")
    splitting.require_room(out)
    plan, policy = load_plan(plan_file, person=person), load_policy(policy_name or DEFAULT)
    workspace = Workspace(folder)
    if not rounds and not before_generation and sys.stdin.isatty():
        before_generation = _ask_for_the_word()
    key = workspace.unlock(options.passphrase())

    choose = partial(choose_rounds, rounds, policy) if rounds else partial(_choose_holdout, holdout_size, policy)
    cut, receipt = splitting.split(workspace, key, real, plan, choose, out, before_generation=before_generation)
    if rounds:
        say(
            f"Rounds: {cut.parts[0].path.parent} to {cut.parts[-1].path.parent.name}. For each, train the generator "
            f"afresh on {cut.parts[0].path.name} alone, and save its output beside that as release.*, with as many "
            "rows for each member as the real release has. Then:",
            f"  {run_command(real, out, person, plan_file)} --holdout-statement 'WHO TRAINED EACH ROUND, AND HOW'",
        )
    else:
        _show_holdout(cut, before_generation)
    say(f"Receipt: {out / RECEIPT_FOLDER}. A colleague can witness it now with `auditbox sign`.")
    if receipt.other_splits:
        say(f"Note: this is split {receipt.other_splits + 1} of the same table, and the evidence will say so.")


def choose_rounds(asked: int | str, policy: "Policy", counted: "Counted") -> "Order":
    from auditbox.rehearsal.size import number_of_rounds, rounds_needed
    from auditbox.sandbox import Order

    say(*(f"Note: {note}" for note in counted.notes))
    rounds, needed = number_of_rounds(asked, policy, counted.people), rounds_needed(policy, counted.people)
    if needed:
        say(f"For these {counted.people:,} people, the policy {policy.id} needs {needed} rounds.")
    if not needed or rounds < needed:
        say(f"With {rounds} rounds, a sound generator may well be inconclusive.")
    return Order(rounds=rounds)


def run_command(real: Path, rounds: Path, person: str | None, plan_file: Path | None) -> str:
    """The command that audits a rehearsal."""
    given = {"--train": real, "--rehearsal": rounds, "--person": person, "--plan": plan_file}
    words = [word for option, value in given.items() if value for word in (option, str(value))]
    return f"auditbox run {shlex.join(words)} --synthetic RELEASE --out BUNDLE"


def _ask_for_the_word() -> bool:
    question = "Has any generator been trained or tuned on this table, or on any of its people?"
    if click.confirm(question, default=None, err=True):
        raise InputError(
            "A holdout cut now says nothing about that generator, so nothing was cut. Use `auditbox rehearse`, or "
            "`split --rounds auto`. To train a new generator from the start, give --before-generation."
        )
    return True


def _choose_holdout(asked: float | None, policy: "Policy", counted: "Counted") -> "Order":
    from auditbox.judging import holdout_needed
    from auditbox.sandbox import Order

    say(*(f"Note: {note}" for note in counted.notes))
    people, needed = counted.people, holdout_needed(policy, counted.people)
    usual = min(max(needed or people, math.ceil(_LEAST_SHARE * people)), people // 2) or 1
    grown = counted.earlier >= _GROWN * people
    if grown and 0 < counted.earlier_held_out < counted.earlier:
        # The same share of the new people, so that the holdout stays a fair sample of old and new.
        usual = round(people * counted.earlier_held_out / counted.earlier)
    size = asked or usual
    held_out = size if size >= 1 else round(size * people)
    if needed is None:
        say(
            f"{people:,} people are too few for the policy {policy.id}: a sound release may well be inconclusive. "
            "`auditbox rehearse` can settle it."
        )
    else:
        say(f"Of these {people:,} people, the policy {policy.id} needs a holdout of about {needed:,}.")
        if held_out < needed:
            cause = "You asked for fewer" if asked else "An earlier split held out a smaller share"
            say(f"{cause}, so a sound release may well be inconclusive.")
    if grown and (new := people - counted.earlier):
        say(f"{counted.earlier:,} of them were split before and keep their side; only the {new:,} new ones are drawn.")
        if abs(held_out - counted.earlier_held_out - new * counted.earlier_held_out / counted.earlier) > _UNLIKE * new:
            say("At that size the holdout is no fair sample of old and new people, and `run` may set it aside.")
    return Order(holdout_size=size, may_move=asked is not None)


def _show_holdout(cut: "Cut", before_generation: bool) -> None:
    train, holdout = cut.parts
    say(
        f"Training file: {train.path} ({train.people:,} people). Give the generator this file only.",
        f"Holdout: {holdout.path} ({holdout.people:,} people). Keep it from the generator and whoever tunes it.",
    )
    if cut.moved:
        say(f"Note: {cut.moved:,} people changed sides, so this holdout is no control for earlier releases.")
    if not before_generation:
        say(
            "Note: the receipt does not say that this cut came before generation. A release can then pass only if it "
            "leans towards its members, or its generator is declared artificial or private. If no generator has seen "
            "the table, split again with --before-generation; if one has, use `auditbox rehearse`."
        )
