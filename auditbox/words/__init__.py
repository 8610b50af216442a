"""The one place where codes become sentences. Each module holds the phrases of one topic, as its `PHRASES`."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules

from auditbox.evidence.base import Reason
from auditbox.words.lists import quoted

Phrase = str | Callable[..., str]
"""A format string, in which a tuple of columns is quoted and listed; or a function of the arguments."""

PHRASES: dict[str, Phrase] = {}


def say(reason: Reason) -> str:
    return phrase(reason.code, **reason.args)


def phrase(code: str, /, **args: object) -> str:
    found = PHRASES[code]
    if callable(found):
        return found(**args)
    return found.format(**{name: quoted(value) if isinstance(value, tuple) else value for name, value in args.items()})


def named(kind: str, key: str) -> str:
    """What a finding, an attack, a test or a rule is called. One with no name here is called as it is spelt."""
    return phrase(f"{kind}.{key}") if f"{kind}.{key}" in PHRASES else key.replace("_", " ").capitalize()


for _topic in iter_modules(__path__):
    PHRASES.update(getattr(import_module(f"{__name__}.{_topic.name}"), "PHRASES", {}))
