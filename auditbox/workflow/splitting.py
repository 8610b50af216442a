"""Cutting the real data before generation, under a signed receipt."""

import shutil
from collections.abc import Callable
from pathlib import Path

from auditbox import sandbox
from auditbox.evidence.ledger import RoundsCut, SplitMade
from auditbox.evidence.plan import Plan
from auditbox.evidence.sealed import AnyReceipt
from auditbox.sandbox import Counted, Cut, Order
from auditbox.seal import disk, sealing
from auditbox.seal.keys import SigningKey
from auditbox.seal.workspace import Workspace
from auditbox.workflow.files import RECEIPT_FOLDER, Hashes, commitments


def require_room(out: Path) -> None:
    patterns = ("train", "train.*", "holdout", "holdout.*", "round-*")
    for name in (*(path.name for pattern in patterns for path in sorted(out.glob(pattern))), RECEIPT_FOLDER):
        disk.require_free(out / name, f"{name} in --out")


def split(
    workspace: Workspace,
    key: SigningKey,
    real: Path,
    plan: Plan,
    choose: Callable[[Counted], Order],
    out: Path,
    *,
    before_generation: bool = False,
) -> tuple[Cut, AnyReceipt]:
    """Cut a holdout, or the rounds of a rehearsal, as `choose` says.

    The seed is fixed by the workspace, so cutting again cannot look for a kinder holdout.
    """
    hashes, seed = Hashes({"real": real}), workspace.seed("split")
    confined = sandbox.run_split(
        real, out, plan=plan, seed=seed, choose=choose, earlier=workspace.sides(), hidden=[workspace.folder]
    )
    cut = confined.result
    try:
        (table,) = commitments(workspace, hashes.as_read(), {"real": cut.fingerprint}).values()
        digests = {str(part.path): disk.file_sha256(part.path) for part in cut.parts}
        parts = tuple(commitments(workspace, digests, {str(p.path): p.fingerprint for p in cut.parts}).values())
        first, second = (part.people for part in cut.parts[:2])
        if cut.record is None:
            rounds = RoundsCut(table=table, trains=parts)
            return cut, sealing.seal_rounds(
                workspace, key, rounds, first + second, cut.by_person, confined.layers, out / RECEIPT_FOLDER
            )[1]
        workspace.keep_sides(cut.record)
        return cut, sealing.seal_split(
            workspace,
            key,
            SplitMade(table=table, train=parts[0], holdout=parts[1], before_generation=before_generation),
            people=(first, second),
            by_person=cut.by_person,
            sandbox_layers=confined.layers,
            out=out / RECEIPT_FOLDER,
        )[1]
    except BaseException:
        for part in cut.parts:
            remove(out / part.path.relative_to(out).parts[0])
        raise


def remove(path: Path) -> None:
    """A file, or a folder with all that it holds."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
