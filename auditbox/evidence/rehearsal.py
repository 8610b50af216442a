"""What a rehearsal adds to the measurements: its size, and what ties the real release to its rounds."""

from auditbox.evidence.base import Figure, Model, Reason

FEWEST_PEOPLE = 40
"""With fewer, a half is too small for the attacks' models and intervals."""
MOST_ROUNDS = 200


def round_name(number: int) -> str:
    """The folder of a round, and its name in messages. They count from 1."""
    return f"round-{number:02}"


def round_parts(number: int) -> tuple[str, str]:
    """A round's training file and release within the rehearsal's folder, without their suffixes."""
    return f"{round_name(number)}/train", f"{round_name(number)}/release"


class Tie(Model):
    """One condition on which the rounds speak for the real release."""

    check: str
    """One of "closeness", "size" and "columns"; or "unseen", that the rounds owe nothing to their other halves."""
    holds: bool
    detail: Reason


class Closeness(Model):
    """One score of how close a release's rows, or people, are to the real ones."""

    score: str
    table: str | None = None
    shift: Figure
    """The real release's mean less the rounds', in standard deviations of the rounds' scores. Higher is closer."""
    closest: Figure
    """The share of the real release that is closer than 99 in 100 of the rounds' releases."""
    p_value: Figure
    """For being closer in either way, corrected for the number of scores."""


class Rehearsal(Model):
    """The procedure was measured on halves of the people, and the real release compared with what it made there."""

    rounds: int
    people: int
    ties: tuple[Tie, ...]
    closeness: tuple[Closeness, ...] = ()
    """The figures behind the tie of that name."""
