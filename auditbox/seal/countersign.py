"""A second person's signature: adding one to a bundle or receipt, and entering a receipt's witnesses in the ledger."""

from collections.abc import Callable, Iterable
from pathlib import Path

from auditbox.errors import InputError, NotVerified
from auditbox.evidence.ledger import ReviewSigned, RunStarted, WitnessSeen
from auditbox.evidence.sealed import Decision, Review, ReviewKind
from auditbox.evidence.versions import Synopsis
from auditbox.seal import disk, history
from auditbox.seal.bundle import SUMS, Bundle, open_bundle
from auditbox.seal.container import read_files
from auditbox.seal.documents import sha256
from auditbox.seal.keys import SigningKey
from auditbox.seal.reviews import PAGE, REVIEW, REVIEWS, SignedReview
from auditbox.seal.sshsig import REVIEW_NAMESPACE
from auditbox.seal.workspace import Workspace, now


def add_review(
    workspace: Workspace,
    key: SigningKey,
    bundle: Bundle,
    folder: Path,
    *,
    kind: ReviewKind | None,
    decision: Decision | None,
    comment: str,
    render: Callable[[Review, Synopsis], bytes],
) -> SignedReview:
    """`bundle` is the verified content of `folder`."""
    evidence = bundle.document if isinstance(bundle.document, Synopsis) else None
    is_receipt = evidence is None
    kind = kind or ("witness" if is_receipt else "decision" if decision else "review")
    if (kind == "witness") != is_receipt:
        raise InputError("A receipt takes a witness, and a bundle takes a review, advice or a decision.")
    if (kind == "decision") != (decision is not None):
        raise InputError("--as decision and --decision approve|reject go together.")
    if kind == "advice" and not comment.strip():
        raise InputError("Advice needs a --comment.")
    if bundle.ledger.is_operator(key.signer):
        raise InputError("The operator's own key or name does not count as a second person; a colleague must sign.")

    after = tuple(signed.id for signed in bundle.reviews)
    review = Review(
        bundle=bundle.id, kind=kind, decision=decision, comment=comment, created=now(), signer=key.signer, after=after
    )
    if evidence and review.is_against(evidence.verdict) and not comment.strip():
        raise InputError(
            f"The result is “{evidence.verdict}”, not within limits. To approve the release against it, give your "
            "reason as --comment."
        )
    signed = SignedReview.make(review, key)
    files = {REVIEW: signed.content} | ({PAGE: render(review, evidence)} if evidence and review.has_page else {})
    # Staged inside the bundle, which may be a mount point. `verify` passes over what an interruption leaves.
    with disk.staging(folder / REVIEWS) as staged:
        for name, content in files.items():
            disk.write_new(staged / name, content)
            disk.write_new(staged / f"{name}.sig", key.sign(content, REVIEW_NAMESPACE))
        workspace.append(ReviewSigned(bundle=bundle.id, review=signed.id))
        disk.publish(staged, folder / signed.folder)
    return signed


def enter_witnesses(workspace: Workspace, run: RunStarted, places: Iterable[Path]) -> list[str]:
    """Enter the trusted witnesses of the receipts that match a run's files. Gives a note for each that does not count.

    A receipt is looked for in `places` and where `split` wrote it.
    """
    notes = []
    with workspace.locked() as ledger:
        receipts = set(history.receipts_of(ledger, run).values())
        entered = {seen.review.encode() for _, seen in ledger.events(WitnessSeen)}
        for place in {*places, *filter(None, map(workspace.receipt_place, receipts))}:
            if not (place / SUMS).is_file() or sha256((place / SUMS).read_bytes()) not in receipts:
                continue
            try:
                reviews = open_bundle(read_files(place)).reviews
            except NotVerified as error:
                notes.append(f"The receipt is damaged, so no witness counts. {error}")
                continue
            for signed in reviews:
                if signed.content in entered or signed.review.kind != "witness":
                    continue
                try:
                    workspace.trust().require(signed.review.signer, REVIEW_NAMESPACE)
                except NotVerified as error:
                    notes.append(f"A witness does not count. {error} To add a colleague, use `auditbox key trust`.")
                    continue
                workspace.append(WitnessSeen(review=signed.content.decode(), signature=signed.signature.decode()))
                entered.add(signed.content)
    return list(dict.fromkeys(notes))
