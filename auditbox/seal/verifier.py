"""Whether a bundle or receipt can be relied on. No I/O and no clock: both are passed in.

Each question is answered separately, and one that could not be asked never counts as passed:

1. files      every file is as signed, with none missing or added
2. signer     the key is among the allowed signers under the name it gives, and is not revoked
3. ledger     the chain is unbroken, and says of this run what the bundle says
4. verdict    judging the measurements again by the enclosed policy gives the same result
5. approvals  every review and witness is a trusted second person's
6. review     whether the evidence is due for review, which is a warning only
7. on request, that it extends an earlier bundle or a noted head, and that a file is the audited release
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from auditbox.errors import InputError, NotVerified
from auditbox.evidence.base import Interval
from auditbox.evidence.judgement import Assessment
from auditbox.evidence.ledger import RunStarted, SplitMade
from auditbox.evidence.sealed import Evidence, Receipt, stamp_of
from auditbox.judging import BUILT_IN, judge, load_policy, parse_policy
from auditbox.seal import history
from auditbox.seal.bundle import EVIDENCE, POLICY, RECEIPT, REPORT, Bundle, open_bundle
from auditbox.seal.documents import sha256
from auditbox.seal.ledger import LEDGER, Ledger
from auditbox.seal.sealing import months_after, name_of
from auditbox.seal.sshsig import EVIDENCE_NAMESPACE, REVIEW_NAMESPACE
from auditbox.seal.trust import Trust

Status = Literal["passed", "failed", "not_checked", "warning", "none"]
Answer = tuple[Status, str]
Source = Callable[[], Mapping[str, bytes]]

_NO_SIGNERS = "No --signers file was given, so nothing says whose key this is."


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    bundle: Bundle | None

    @property
    def problem(self) -> str | None:
        return next((c.detail for status in ("failed", "not_checked") for c in self.checks if c.status == status), None)

    def required(self, apart_from: str | None = None) -> Bundle:
        problem = Verification(tuple(check for check in self.checks if check.name != apart_from), None).problem
        if problem or not self.bundle:
            raise NotVerified(f"Not verified. {problem}")
        return self.bundle


def verify(
    source: Source,
    trust: Trust | None,
    *,
    earlier: Source | None = None,
    head: str | None = None,
    release_sha256: str | None = None,
) -> Verification:
    questions: dict[str, Callable[[Bundle], Answer]] = {
        "signer": lambda bundle: _signer(bundle, trust),
        "ledger": _ledger,
        "verdict": _verdict,
        "approvals": lambda bundle: _approvals(bundle, trust),
        "review_date": lambda bundle: _review_date(bundle, trust or Trust(())),
    }
    if earlier is not None:
        questions["after"] = lambda bundle: _after(bundle, earlier, trust)
    if head is not None:
        questions["head"] = lambda bundle: _head(bundle, head)
    if release_sha256 is not None:
        questions["release"] = lambda bundle: _release(bundle, release_sha256)

    try:
        bundle = open_bundle(source())
        if REPORT in bundle.files and stamp_of(bundle.files[EVIDENCE]).encode() not in bundle.files[REPORT]:
            raise NotVerified(f"{REPORT} was made from other evidence than this {EVIDENCE}.")
    except NotVerified as error:
        unasked = (Check(name, "not_checked", "The files must be intact first.") for name in questions)
        return Verification((Check("files", "failed", str(error)), *unasked), None)

    checks = [Check("files", "passed", "Every file is as it was signed; none is missing or added.")]
    for name, question in questions.items():
        try:
            checks.append(Check(name, *question(bundle)))
        except NotVerified as error:
            checks.append(Check(name, "failed", str(error)))
    return Verification(tuple(checks), bundle)


def _signer(bundle: Bundle, trust: Trust | None) -> Answer:
    signer = bundle.document.signer
    if signer.fingerprint != bundle.signed_by:
        raise NotVerified(f"It was re-signed: expected the key {signer.fingerprint}, got {bundle.signed_by}.")
    if trust is None:
        return "not_checked", _NO_SIGNERS
    trust.require(signer, EVIDENCE_NAMESPACE)
    return "passed", f"{signer.identity}, {signer.fingerprint}"


def _ledger(bundle: Bundle) -> Answer:
    ledger, document = bundle.ledger, bundle.document
    entry, name = document.ledger.entry, EVIDENCE if isinstance(document, Evidence) else RECEIPT
    if ledger.head != document.ledger.head:
        raise NotVerified(f"{LEDGER} does not end where {name} says: entries were dropped, added or forked.")
    agreed = {
        "the signer": ledger.operators[-1] == document.signer and document.signer.fingerprint not in ledger.revoked,
        "which entry this is": entry not in ledger.sealed,
    }
    agreed |= _run_agrees(document, ledger) if isinstance(document, Evidence) else _split_agrees(document, ledger)
    for subject, holds in agreed.items():
        if not holds:
            raise NotVerified(f"{LEDGER} and {name} disagree on {subject}.")
    return "passed", f"{len(ledger.entries)} entries, unbroken; head {ledger.head}"


def _run_agrees(evidence: Evidence, ledger: Ledger) -> dict[str, bool]:
    entry = evidence.ledger.entry
    policy, inputs = ledger.event(entry, RunStarted).policy, history.inputs_of(ledger, entry)
    release = evidence.inputs.release.model_copy(update={"sha256": None})
    return {
        "the policy": dict(policy) == evidence.policy.model_dump(include={"id", "version", "sha256"}),
        "what the policy's id and version stand for": not ledger.contradicts(policy),
        "the inputs": inputs == evidence.inputs.model_copy(update={"release": release}),
        "the earlier attempts": history.attempt_of(ledger, entry) == evidence.attempt,
        "the holdout's provenance": history.claimed_provenance(inputs, evidence.declared) == evidence.holdout.claimed,
    }


def _split_agrees(receipt: Receipt, ledger: Ledger) -> dict[str, bool]:
    split = ledger.event(receipt.ledger.entry, SplitMade)
    earlier = history.splits_of(ledger.before(receipt.ledger.entry), split.table)
    return {
        "the files": (split.table, split.train, split.holdout) == (receipt.table, receipt.train, receipt.holdout),
        "the earlier splits": earlier == receipt.other_splits,
    }


def _verdict(bundle: Bundle) -> Answer:
    evidence = bundle.document
    if not isinstance(evidence, Evidence):
        return "none", "A receipt has no verdict."
    try:
        policy = parse_policy(bundle.files[POLICY], POLICY)
    except InputError as error:
        raise NotVerified(str(error)) from None
    if dict(name_of(policy)) != evidence.policy.model_dump(include={"id", "version", "sha256"}):
        raise NotVerified(f"{POLICY} is not the policy that {EVIDENCE} names.")
    built_in = load_policy(policy.id) if policy.id in BUILT_IN else policy
    if built_in.version == policy.version and built_in.sha256 != policy.sha256:
        raise NotVerified(f"{POLICY} has the id and version of the built-in {policy.id!r}, but other contents.")
    try:
        due = months_after(evidence.created.date(), policy.review_months)
        again = judge(
            evidence.measurements, evidence.declared, evidence.holdout.claimed, policy, evidence.sandbox.layers
        )
    except (ArithmeticError, LookupError, ValueError):
        raise NotVerified(f"{EVIDENCE} holds measurements that no audit could have made.") from None
    if difference := next(differences(again, evidence), None):
        raise NotVerified(f"The result does not follow from the measurements and the policy: {difference}.")
    if due != evidence.review_by:
        raise NotVerified(f"The review date does not follow from the policy: expected {due}, got {evidence.review_by}.")
    return "passed", f"It follows from the measurements and the policy {policy.id}, version {policy.version}."


def differences(expected: Assessment, got: Assessment) -> Iterator[str]:
    """Where two judgements differ in substance. Wording is left out, since later versions may improve it."""
    ours, theirs = dict(_substance(expected)), dict(_substance(got))
    for name in ours | theirs:
        one, other = ours.get(name), theirs.get(name)
        close = isinstance(one, float) and isinstance(other, float) and math.isclose(one, other, abs_tol=1e-6)
        if one != other and not close:
            yield f"expected {name} to be {one}, got {other}"


def _substance(assessment: Assessment) -> Iterator[tuple[str, str | float | None]]:
    yield "verdict", assessment.verdict
    yield "regime", assessment.regime
    yield "holdout.provenance", assessment.holdout.provenance
    for name, finding in assessment.findings.items():
        yield f"findings.{name}.outcome", finding.outcome
        yield f"findings.{name}.limit", finding.limit
        for field in ("risk", "auc", "tpr_at_1pct_fpr", "tpr_at_0_1pct_fpr"):
            if isinstance(interval := getattr(finding, field, None), Interval):
                yield from ((f"findings.{name}.{field}.{end}", value) for end, value in interval)


def _approvals(bundle: Bundle, trust: Trust | None) -> Answer:
    reviews = [signed.review for signed in bundle.reviews]
    witnesses = bundle.document.inputs.witnesses if isinstance(bundle.document, Evidence) else ()
    if not reviews and not witnesses:
        return "none", "No second person has signed."
    for review in reviews:
        if bundle.ledger.is_operator(review.signer):
            raise NotVerified(f"A review is signed by the operator, {review.signer.identity}, who is no second person.")
    if trust is None:
        return "not_checked", _NO_SIGNERS
    for signer in (*witnesses, *(review.signer for review in reviews)):
        try:
            trust.require(signer, REVIEW_NAMESPACE)
        except NotVerified as error:
            raise NotVerified(f"A review or witness's signature does not count. {error}") from None
    said = [f"split witnessed by {witness.identity}" for witness in witnesses]
    said += [f"{r.kind}{f' to {r.decision}' if r.decision else ''} by {r.signer.identity}" for r in reviews]
    standing = {review.signer.identity: review.decision for review in reviews if review.decision}
    return "warning" if "reject" in standing.values() else "passed", "; ".join(said)


def _review_date(bundle: Bundle, trust: Trust) -> Answer:
    if not isinstance(bundle.document, Evidence):
        return "none", "A receipt has no review date."
    due = bundle.document.review_by
    if trust.now.date() > due:
        return "warning", f"Overdue: this evidence was to be reviewed by {due}."
    return "passed", f"To be reviewed by {due}."


def _after(bundle: Bundle, source: Source, trust: Trust | None) -> Answer:
    verification = verify(source, trust)
    if verification.problem or not verification.bundle:
        raise NotVerified(f"The earlier bundle is not verified. {verification.problem}")
    earlier, ledger = verification.bundle, bundle.ledger
    sealed = ledger.sealed.get(earlier.document.ledger.entry)
    if not ledger.content.startswith(earlier.ledger.content) or not sealed or sealed.bundle != earlier.id:
        raise NotVerified(
            f"{LEDGER} does not extend the earlier bundle's: it was cut back or forked, is another workspace's, "
            "or the two bundles were given the wrong way round."
        )
    return "passed", f"The ledger extends that of {earlier.id}."


def _head(bundle: Bundle, head: str) -> Answer:
    if head.lower() not in map(sha256, bundle.ledger.lines):
        raise NotVerified(f"{LEDGER} does not pass through the noted head: it was cut back, forked, or is older.")
    return "passed", "The ledger passes through the noted head."


def _release(bundle: Bundle, digest: str) -> Answer:
    if not isinstance(bundle.document, Evidence):
        raise NotVerified("A receipt names no release.")
    recorded = bundle.document.inputs.release.sha256
    if recorded is None:
        raise NotVerified("A release that exceeds has no plain hash in its bundle; only `reproduce` can match it.")
    if recorded != digest:
        raise NotVerified(f"The file is not the audited release: expected SHA-256 {recorded}.")
    return "passed", "The file is the audited release, byte for byte."
