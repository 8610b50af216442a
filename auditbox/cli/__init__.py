"""The command line. Each command imports what it needs only when it runs, so that `--help` is instant."""

import atexit
import gc
import signal
import sys
from collections import Counter
from importlib import import_module
from typing import Any, NoReturn

import click

from auditbox import __version__
from auditbox.cli.terminal import tell
from auditbox.errors import InputError, explained

_IN_ORDER_OF_USE = (
    "demo desk init split rehearse plan run repair verify sign pack deliver register reproduce log compare key policy"
)
"""Each is the function of that name in the module of that name."""
_INTERRUPTED = 130
_SECONDS_TO_TIDY_UP = 10
_stops: list[int] = []


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, ctx, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        """Every failure becomes one sentence and an exit status."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            _fail("Interrupted.", _INTERRUPTED)
        except Exception as error:
            known = explained(error)
            _fail(known.lines[0], known.exit_status, *known.lines[1:])


def _refuse_repeats(command: click.Command, parent: click.Context, args: list[str]) -> None:
    """Left to itself click takes an option's last value, and the first file would go unaudited without a word."""
    ctx = click.Context(command, parent, command.name, resilient_parsing=True)
    _, rest, given = command.make_parser(ctx).parse_args(list(args))
    for option, times in Counter(given).items():
        if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            hint = " For releases that the recipient already has, use --also-released." * (option.name == "synthetic")
            raise InputError(f"{max(option.opts, key=len)} is given more than once, and takes one value.{hint}")
    if isinstance(command, click.Group) and rest and (inner := command.get_command(ctx, rest[0])):
        _refuse_repeats(inner, ctx, rest[1:])


def _stop(number: int, frame: object) -> NoReturn:
    _stops.append(number)
    if hasattr(signal, "alarm"):  # an interruption can be swallowed, or leave a lock held
        signal.alarm(_SECONDS_TO_TIDY_UP)
    raise KeyboardInterrupt


def _fail(message: str, status: int, *more: str) -> NoReturn:
    if _stops:  # libraries turn an interruption into errors of their own
        message, status, more = "Interrupted.", _INTERRUPTED, ()
    for line in (f"Error: {message}", *more):
        tell(line)
    raise click.exceptions.Exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="auditbox")
def cli() -> None:
    """Attack a synthetic table, judge the results by a policy, and seal them as evidence for a DPIA.

    \b
    Example:
      auditbox demo

    \b
    Exit status:
       0 within limits, or verified   10 exceeds              11 inconclusive
      12 not verified                  2 bad input or usage    1 a fault of ours
    """


for _name in _IN_ORDER_OF_USE.split():
    cli.add_command(getattr(import_module(f"{__name__}.{_name}"), _name))


def main() -> None:
    # Being told to stop must tidy up as Ctrl-C does. A signal that is ignored, as under nohup, stays ignored.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _stop)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(300_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # or the interpreter would search them all for garbage on its way out
    cli(prog_name="auditbox")
