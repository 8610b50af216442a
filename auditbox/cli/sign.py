from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from auditbox.cli import options
from auditbox.cli.terminal import say
from auditbox.errors import InputError

if TYPE_CHECKING:
    from auditbox.evidence.sealed import Decision, Review, ReviewKind
    from auditbox.evidence.versions import Synopsis


@click.command()
@click.argument("bundle", type=options.BUNDLE)
@options.workspace
@click.option("--signers", type=options.FILE, help="The operator's allowed_signers, unless your workspace trusts them.")
@options.revoked
@click.option(
    "--as",
    "kind",
    type=click.Choice(["review", "advice", "decision", "witness"]),
    help="What you are signing.  [default: review; for a receipt, witness]",
)
@click.option("--decision", type=click.Choice(["approve", "reject"]), help="Whether the release may go.")
@click.option("--comment", default="", help="Your words. They leave the perimeter: put no personal data in them.")
def sign(
    bundle: Path,
    folder: Path,
    signers: Path | None,
    revoked: Path | None,
    kind: ReviewKind | None,
    decision: Decision | None,
    comment: str,
) -> None:
    """As a second person, review a bundle or witness a receipt.

    Sign from your own workspace. The bundle is verified first, and its id and results stay as they are. Advice
    or a decision also gets a signed PDF. To approve a release that is not within limits, give a --comment.

    \b
    Examples:
      auditbox sign bundle --workspace W2 --signers W/allowed_signers \\
          --as advice --comment "Release under the agreement only."
      auditbox sign cut/receipt --workspace W2 --signers W/allowed_signers
    """
    from auditbox.seal.container import read_files
    from auditbox.seal.countersign import add_review
    from auditbox.seal.reviews import PAGE
    from auditbox.seal.trust import Trust
    from auditbox.seal.verifier import verify
    from auditbox.seal.workspace import SIGNERS, Workspace

    if bundle.is_file():
        raise InputError("A review is added to a bundle's folder; unpack the zip first.")
    workspace = Workspace(folder)
    trust = workspace.trust().joined(Trust.read(signers or folder / SIGNERS, revoked))
    files = read_files(bundle)
    verification = verify(lambda: files, trust)
    if not signers and [check.name for check in verification.checks if check.status == "failed"] == ["signer"]:
        raise InputError("Your workspace does not trust the signer; give the operator's allowed_signers as --signers.")
    verified = verification.required()
    key = workspace.unlock(options.passphrase())
    place = bundle / files.folder
    signed = add_review(workspace, key, verified, place, kind=kind, decision=decision, comment=comment, render=_page)
    review = signed.review
    say(
        f"Signed as {key.identity} ({review.decision or review.kind}). The id is still {verified.id}.",
        *([f"The signed page: {place / signed.folder / PAGE}"] if review.has_page else []),
        f"It counts only where your key is trusted. The operator adds it with: auditbox key trust {folder / SIGNERS}",
    )


def _page(review: Review, evidence: Synopsis) -> bytes:
    from auditbox.report.review import render_review  # slow to import

    return render_review(review, evidence)
