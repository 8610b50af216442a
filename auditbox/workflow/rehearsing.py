"""The folder of a rehearsal: finding its rounds, and running the generator for each."""

import hmac
import os
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from auditbox.errors import InputError
from auditbox.evidence.ledger import RoundsCut
from auditbox.evidence.rehearsal import MOST_ROUNDS, round_name
from auditbox.evidence.sealed import Commitment, Round
from auditbox.sandbox import linux
from auditbox.seal import disk, history, sealing
from auditbox.seal.workspace import Workspace
from auditbox.workflow.splitting import remove

TRAIN, RELEASE = "{train}", "{release}"
_STATE = ".generated"
"""In a round's folder: empty while the generator runs, and then a keyed hash of the command and what it wrote."""
_BESIDE = (".wal", "-wal", "-shm", "-journal", ".log")
"""What databases and generators leave beside a release."""
_STANDARD_ERROR = 2


@dataclass(frozen=True)
class _Round:
    folder: Path
    train: Path

    @property
    def release(self) -> Path:
        """Where the generator is told to write: in the training file's format, or a folder for linked tables."""
        return self.train.with_name(self.train.name.replace("train", "release", 1))


def find_rounds(folder: Path) -> tuple[tuple[Path, Path], ...]:
    """Each round's training file and release. The ledger knows whether these are all the rounds."""
    rounds = _rounds(folder)
    if lacking := [each.folder.name for each in rounds if not _named(each.folder, "release") or _cut_short(each)]:
        more = f" and {len(lacking) - 1} more lack" if lacking[1:] else " lacks"
        raise InputError(
            f"{lacking[0]}{more} a finished release. Every round counts, so that nobody can pick the kind ones: "
            "have the generator write release.* beside each training file, or run `auditbox rehearse` again."
        )
    return tuple((each.train, _only(each.folder, "release")) for each in rounds)


def require_cut_from(workspace: Workspace, real: Path, folder: Path) -> int:
    """The number of rounds in a folder that was cut from this very file, in this workspace."""
    trains = [_commitment(workspace, each.train) for each in _rounds(folder)]
    cuts: list[RoundsCut] = list(history.rounds_of(workspace.ledger(), _commitment(workspace, real)).values())
    if not any(history.same_files(cut.trains, trains) for cut in cuts):
        raise InputError(
            f"--out holds rounds that this workspace did not cut from {real.name}, or only some; choose a new folder."
        )
    return len(trains)


def generate(workspace: Workspace, folder: Path, command: Sequence[str], announce: Callable[[int, int], None]) -> None:
    """Run the generator for each round that it has not finished, and record that auditbox did so for all of them.

    `announce` is told the round that is about to run, and how many are left with it.
    """
    rounds = _rounds(folder)
    waiting = [(number, each) for number, each in enumerate(rounds, 1) if not _is_done(workspace, each, command)]
    linux.hide_memory()  # or the generator could read this process's environment, and any key that it has held
    for done, (number, each) in enumerate(waiting):
        announce(number, len(waiting) - done)
        for unfinished in _named(each.folder, "release"):
            remove(unfinished)
        (each.folder / _STATE).write_text("")
        _run(command, each)
        (each.folder / _STATE).write_text(_state(workspace, each, command))
    made = (
        Round(train=_commitment(workspace, each.train), release=_commitment(workspace, _only(each.folder, "release")))
        for each in rounds
    )
    sealing.enter_rounds_run(workspace, tuple(made))


def _run(command: Sequence[str], one: _Round) -> None:
    places = {TRAIN: str(one.train.absolute()), RELEASE: str(one.release.absolute())}
    words = [re.sub(r"\{(train|release)\}", lambda found: places[found[0]], word) for word in command]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AUDITBOX_")}
    try:
        ended = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=_STANDARD_ERROR, env=environment, check=False)
    except OSError as error:
        raise InputError(f"The generator {Path(command[0]).name} cannot be started: {error.strerror}.") from None
    if ended.returncode or not _named(one.folder, "release"):
        cause = f"ended with status {ended.returncode}" if ended.returncode else f"wrote nothing to {RELEASE}"
        raise InputError(f"In {one.folder.name} the generator {cause}. Run this command again to go on from there.")


def _is_done(workspace: Workspace, one: _Round, command: Sequence[str]) -> bool:
    if not _named(one.folder, "release") or _cut_short(one):
        return False
    state = one.folder / _STATE
    if not state.is_file() or not hmac.compare_digest(state.read_bytes(), _state(workspace, one, command).encode()):
        raise InputError(
            f"{one.folder.name} has a release that this command did not write, and every round must come from one "
            "procedure. Give the earlier command again, remove the rounds' releases, or choose a new --out."
        )
    return True


def _cut_short(one: _Round) -> bool:
    state = one.folder / _STATE
    return state.is_file() and not state.stat().st_size


def _state(workspace: Workspace, one: _Round, command: Sequence[str]) -> str:
    files = (disk.file_sha256(path) for path in (one.train, _only(one.folder, "release")))
    return workspace.commit("round", ascii([*command, *files]))


def _commitment(workspace: Workspace, path: Path) -> Commitment:
    return Commitment(file_hmac=workspace.commit("file", disk.file_sha256(path)))


def _rounds(folder: Path) -> list[_Round]:
    found = [path for path in folder.glob("round-*") if re.fullmatch(r"round-[0-9]{1,9}", path.name) and path.is_dir()]
    numbers = [int(path.name.removeprefix("round-")) for path in found]
    if not numbers or max(numbers) > MOST_ROUNDS:
        raise InputError(
            f"{folder.name} is not a rehearsal: expected the folders {round_name(1)}, {round_name(2)} and so on, "
            f"at most {MOST_ROUNDS}. Cut them with `auditbox split --rounds`."
        )
    last = max(2, max(numbers) + max(numbers) % 2)
    for number in range(last + 1):
        if numbers.count(number) != (number > 0):
            cause = "is there too often" if number in numbers else "is missing"
            raise InputError(
                f"{round_name(number)} {cause}. Every round counts once, so that nobody can pick the kind ones."
            )
    return [_Round(path, _only(path, "train")) for _, path in sorted(zip(numbers, found, strict=True))]


def _named(folder: Path, stem: str) -> list[Path]:
    found = (*folder.glob(stem), *sorted(folder.glob(f"{stem}.*")))
    return [path for path in found if not path.name.endswith(_BESIDE) and not disk.is_litter(path.name)]


def _only(folder: Path, stem: str) -> Path:
    found = _named(folder, stem)
    if len(found) != 1:
        got = " and ".join(path.name for path in found) or "none"
        raise InputError(f"{folder.name} must hold one {stem}.* or {stem}/, and has {got}.")
    return found[0]
