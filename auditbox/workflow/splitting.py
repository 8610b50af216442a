"""Cutting a table before generation, under a signed receipt."""

from collections.abc import Callable
from pathlib import Path

from auditbox import sandbox
from auditbox.evidence.ledger import SplitMade
from auditbox.evidence.plan import Plan
from auditbox.evidence.sealed import Receipt
from auditbox.seal import disk, sealing
from auditbox.seal.keys import SigningKey
from auditbox.seal.workspace import Workspace
from auditbox.workflow.files import RECEIPT_FOLDER, Hashes, commitments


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
    hashes = Hashes({"real": real})
    cut = sandbox.run_split(
        real, out, plan=plan, seed=workspace.seed("split"), holdout_size=choose_size, hidden=[workspace.folder]
    )
    made = cut.result
    try:
        digests = hashes.as_read() | {"train": disk.file_sha256(made.train), "holdout": disk.file_sha256(made.holdout)}
        committed = commitments(workspace, digests, made.fingerprints)
        _, receipt = sealing.seal_split(
            workspace,
            key,
            SplitMade(table=committed["real"], train=committed["train"], holdout=committed["holdout"]),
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
