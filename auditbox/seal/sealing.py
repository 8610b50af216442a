"""Entering a run or a split in the ledger, and writing its signed folder."""

import calendar
import platform
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from auditbox import __version__
from auditbox.errors import InputError
from auditbox.evidence.base import Verdict
from auditbox.evidence.declaration import Declaration
from auditbox.evidence.ledger import PolicyName, RunStarted, Sealed, SplitMade
from auditbox.evidence.measurements import Measurements
from auditbox.evidence.sealed import Engine, Evidence, LedgerPlace, Receipt, Sandbox
from auditbox.judging import Policy, judge
from auditbox.seal import disk, history, sshsig
from auditbox.seal.bundle import EVIDENCE, POLICY, RECEIPT, REPORT, SIGNATURE, SUMS, sums_of
from auditbox.seal.documents import sha256
from auditbox.seal.keys import SigningKey
from auditbox.seal.ledger import LEDGER, Ledger
from auditbox.seal.workspace import Workspace, now

_LIBRARIES = (
    *("cryptography", "duckdb", "numba", "numpy", "pandas", "pydantic"),
    *("pyreadstat", "python-calamine", "reportlab", "scikit-learn", "scipy"),
)


@dataclass(frozen=True)
class Measured:
    """What a run brings to its seal."""

    entry: int
    measurements: Measurements
    declared: Declaration
    sandbox_layers: tuple[str, ...]
    release_sha256: str


def name_of(policy: Policy) -> PolicyName:
    return PolicyName(id=policy.id, version=policy.version, sha256=policy.sha256)


def require_one_meaning(ledger: Ledger, policy: PolicyName) -> None:
    if ledger.contradicts(policy):
        raise InputError(
            f"The policy {policy.id!r} version {policy.version} had other contents in an earlier run; "
            "give the changed policy a new version."
        )


def start_run(workspace: Workspace, run: RunStarted) -> int:
    with workspace.locked() as ledger:
        require_one_meaning(ledger, run.policy)
        if history.cuts_of(ledger, run.holdout, run.train):
            raise InputError("--train and --holdout are swapped: the split's receipt has them the other way round.")
        return workspace.append(run)


def seal_run(
    workspace: Workspace, key: SigningKey, run: Measured, policy: Policy, render: Callable[[Evidence], bytes], out: Path
) -> tuple[str, Evidence]:
    """Judge the run and write its bundle. Gives the bundle's id and its evidence."""
    with workspace.locked() as ledger:
        inputs, created = history.inputs_of(ledger, run.entry), now()
        claimed = history.claimed_provenance(inputs, run.declared)
        assessment = judge(run.measurements, run.declared, claimed, policy, run.sandbox_layers)
        if assessment.verdict != "exceeds":  # one that exceeds may be real data, near enough
            release = inputs.release.model_copy(update={"sha256": run.release_sha256})
            inputs = inputs.model_copy(update={"release": release})
        evidence = Evidence(
            **dict(assessment),
            created=created,
            review_by=months_after(created.date(), policy.review_months),
            engine=engine(),
            signer=key.signer,
            inputs=inputs,
            attempt=history.attempt_of(ledger, run.entry),
            sandbox=Sandbox(layers=run.sandbox_layers),
            ledger=LedgerPlace(entry=run.entry, head=ledger.head),
        )
        files = {EVIDENCE: evidence.to_bytes(), REPORT: render(evidence), POLICY: policy.source, LEDGER: ledger.content}
        return _seal(workspace, key, files, run.entry, evidence.verdict, out), evidence


def seal_split(
    workspace: Workspace,
    key: SigningKey,
    split: SplitMade,
    *,
    people: tuple[int, int],
    by_person: bool,
    sandbox_layers: tuple[str, ...],
    out: Path,
) -> tuple[str, Receipt]:
    """Enter a split and write its receipt. `people` counts the training file's, then the holdout's."""
    with workspace.locked() as before:
        entry = workspace.append(split)
        ledger = workspace.ledger()
        receipt = Receipt(
            created=now(),
            engine=engine(),
            signer=key.signer,
            table=split.table,
            train=split.train,
            holdout=split.holdout,
            train_people=people[0],
            holdout_people=people[1],
            by_person=by_person,
            other_splits=history.splits_of(before, split.table),
            sandbox=Sandbox(layers=sandbox_layers),
            ledger=LedgerPlace(entry=entry, head=ledger.head),
        )
        receipt_id = _seal(workspace, key, {RECEIPT: receipt.to_bytes(), LEDGER: ledger.content}, entry, None, out)
        workspace.keep_receipt_place(receipt_id, out)
        return receipt_id, receipt


def _seal(
    workspace: Workspace, key: SigningKey, files: Mapping[str, bytes], entry: int, verdict: Verdict | None, out: Path
) -> str:
    """All bytes reach the disk before the ledger names the bundle, and nothing verifies until it does."""
    if workspace.signer() != key.signer:
        raise InputError("The workspace's key was changed meanwhile; run the command again.")
    disk.require_free(out, "--out")
    sums = sums_of(files)
    with disk.staging(out.parent) as staged:
        for name, content in {**files, SUMS: sums, "pending": key.sign(sums, sshsig.EVIDENCE_NAMESPACE)}.items():
            disk.write_new(staged / name, content)
        workspace.append(Sealed(entry=entry, bundle=sha256(sums), verdict=verdict))
        (staged / "pending").rename(staged / SIGNATURE)
        disk.publish(staged, out)
    return sha256(sums)


@cache
def engine() -> Engine:
    from importlib.metadata import version  # slow to import, and `verify` has no use for it

    libraries = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
    return Engine(version=__version__, libraries=libraries)


def months_after(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
