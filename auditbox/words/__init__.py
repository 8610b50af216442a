"""The one place where codes become sentences. Each module holds the phrases of one topic."""

from collections.abc import Callable

from auditbox.evidence.base import Reason
from auditbox.words import exposures
from auditbox.words.lists import quoted

PHRASES: dict[str, str | Callable[..., str]] = {**exposures.PHRASES}
"""For each code a format string, in which a tuple of columns is quoted and listed; or a function of the arguments."""


def say(reason: Reason) -> str:
    phrase = PHRASES[reason.code]
    if callable(phrase):
        return phrase(**reason.args)
    return phrase.format(**{k: quoted(v) if isinstance(v, tuple) else v for k, v in reason.args.items()})
