"""The jobs that join the confined worker to the seal. `audit` is the whole product in one function."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auditbox import sandbox
from auditbox.errors import InputError, NotVerified
from auditbox.evidence.ledger import RunStarted, SplitMade
from auditbox.evidence.plan import Plan
from auditbox.evidence.sealed import Commitment, Evidence, Receipt
from auditbox.judging import Policy, judge, parse_policy
from auditbox.sandbox.process import Progress
from auditbox.seal import disk, history, sealing
from auditbox.seal.bundle import POLICY, Bundle
from auditbox.seal.countersign import enter_witnesses
from auditbox.seal.keys import SigningKey
from auditbox.seal.verifier import differences
from auditbox.seal.workspace import Workspace

RECEIPT_FOLDER = "receipt"


@dataclass(frozen=True)
class Files:
    release: Path
    train: Path | None = None
    holdout: Path | None = None

    def given(self) -> dict[str, Path]:
        return {name: path for name, path in vars(self).items() if path}


@dataclass(frozen=True)
class Audited:
    id: str
    evidence: Evidence
    notes: tuple[str, ...]
    """For the operator: why a receipt or a witness did not count."""


def audit(
    workspace: Workspace,
    key: SigningKey,
    files: Files,
    plan: Plan,
    policy: Policy,
    out: Path,
    *,
    annex: Path | None = None,
    receipt: Path | None = None,
    progress: Progress = lambda stage, done: None,
) -> Audited:
    """Read the files, enter the run in the ledger, measure, judge, render and seal."""
    sealing.require_one_meaning(workspace.ledger(), sealing.name_of(policy))
    places = [path.parent / RECEIPT_FOLDER for path in files.given().values()] + ([receipt] if receipt else [])
    entry, notes = 0, []

    def enter(fingerprints: dict[str, str]) -> None:
        nonlocal entry
        commitments = _commitments(workspace, hashes(), fingerprints)
        run = RunStarted(policy=sealing.name_of(policy), plan_hmac=workspace.keep_plan(plan), **commitments)
        notes.extend(enter_witnesses(workspace, run, places))
        entry = sealing.start_run(workspace, run)

    with _hashing(files.given()) as (hashes, idle):
        renderer = idle.submit(_prepare_seal)
        measured = _measure(workspace, files, plan, annex=annex, on_loaded=enter, on_progress=progress)
        progress("Sealing the evidence", 1.0)
        run = sealing.Measured(entry, measured.result, plan.declaration(), measured.layers, hashes(False)["release"])
        bundle_id, evidence = sealing.seal_run(workspace, key, run, policy, renderer.result(), out)

    inputs = evidence.inputs
    if not inputs.receipt and history.cuts_of(workspace.ledger().before(entry), inputs.train, inputs.holdout):
        notes.append("The split's receipt does not count: this release was already in the ledger when it was cut.")
    return Audited(bundle_id, evidence, tuple(notes))


def split(
    workspace: Workspace,
    key: SigningKey,
    real: Path,
    plan: Plan,
    choose_size: Callable[[int], int | float],
    out: Path,
) -> tuple[Receipt, Path, Path]:
    """Cut a holdout, and give its receipt, the training file and the holdout.

    The seed is fixed by the workspace, so cutting again cannot look for a kinder holdout.
    """
    with _hashing({"real": real}) as (hashes, _):
        cut = sandbox.run_split(
            real, out, plan=plan, seed=workspace.seed("split"), holdout_size=choose_size, hidden=[workspace.folder]
        )
        made = cut.result
        try:
            digests = hashes() | {"train": disk.file_sha256(made.train), "holdout": disk.file_sha256(made.holdout)}
            commitments = _commitments(workspace, digests, made.fingerprints)
            _, receipt = sealing.seal_split(
                workspace,
                key,
                SplitMade(table=commitments.pop("real"), **commitments),
                people=(made.train_people, made.holdout_people),
                by_person=any(column.role == "person" for column in plan.columns.values()),
                sandbox_layers=cut.layers,
                out=out / RECEIPT_FOLDER,
            )
        except BaseException:
            made.train.unlink()
            made.holdout.unlink()
            raise
    return receipt, made.train, made.holdout


def require_room_for_split(out: Path) -> None:
    taken = [path.name for part in ("train", "holdout") for path in out.glob(f"{part}.*")]
    for name in (*taken, RECEIPT_FOLDER):
        disk.require_free(out / name, f"{name} in --out")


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

    def check(fingerprints: dict[str, str]) -> None:
        for name, commitment in _commitments(workspace, hashes(), fingerprints).items():
            if not history.same_data(commitment, committed[name]):
                raise NotVerified(f"{files.given()[name].name} is not the {name} file that the bundle commits to.")

    plan = workspace.kept_plan(evidence.inputs.plan_hmac)
    with _hashing(files.given()) as (hashes, _):
        measurements = _measure(workspace, files, plan, on_loaded=check, on_progress=progress).result
    policy = parse_policy(bundle.files[POLICY], POLICY)
    again = judge(measurements, plan.declaration(), evidence.holdout.claimed, policy, evidence.sandbox.layers)
    # How a file was read may differ, since the same content may come in another format.
    changed = [
        f"measurements.{part} differ"
        for part, value in measurements
        if part != "intake" and value != getattr(evidence.measurements, part)
    ]
    return [*differences(again, evidence), *changed]


def _measure(workspace: Workspace, files: Files, plan: Plan, **options: Any) -> "sandbox.Confined[Any]":
    return sandbox.run_audit(
        synthetic=files.release,
        train=files.train,
        holdout=files.holdout,
        plan=plan,
        seed=workspace.seed("audit"),
        hidden=[workspace.folder],
        **options,
    )


def _commitments(workspace: Workspace, hashes: dict[str, str], fingerprints: dict[str, str]) -> dict[str, Any]:
    return {
        name: Commitment(
            file_hmac=workspace.commit("file", digest), content_hmac=workspace.commit("content", fingerprints[name])
        )
        for name, digest in hashes.items()
    }


@contextmanager
def _hashing(paths: dict[str, Path]) -> Iterator[tuple[Callable[..., dict[str, str]], ThreadPoolExecutor]]:
    """Hash files on a thread while the worker reads them. Gives the hashes on demand, and the thread for more work."""

    def versions() -> dict[str, tuple[int, ...]]:
        return {name: (s.st_ino, s.st_size, s.st_mtime_ns) for name, path in paths.items() for s in [path.stat()]}

    def hashes(just_read: bool = True) -> dict[str, str]:
        digests = hashed.result()
        for name, version in versions().items() if just_read else ():
            if version != before[name]:
                raise InputError(f"{paths[name].name} changed while it was being read; try again once it is complete.")
        return digests

    before = versions()
    with ThreadPoolExecutor(1) as idle:
        hashed: Future[dict[str, str]] = idle.submit(
            lambda: {name: disk.file_sha256(path) for name, path in paths.items()}
        )
        yield hashes, idle


def _prepare_seal() -> Callable[[Evidence], bytes]:
    """The slow imports and set-up that sealing needs."""
    import filelock  # noqa: F401

    from auditbox.report import render
    from auditbox.report.text import load_fonts

    sealing.engine()
    load_fonts()
    return render
