from __future__ import annotations

import json
import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from auditbox.cli import options
from auditbox.cli.results import OUTCOMES, VERDICTS
from auditbox.cli.terminal import say, table
from auditbox.errors import InputError, NotVerified

if TYPE_CHECKING:
    from auditbox.evidence.versions import FindingGist, Synopsis
    from auditbox.seal.trust import Trust

_BEST_FIRST = ("within_limits", "inconclusive", "exceeds")


@dataclass(frozen=True)
class Candidate:
    place: str
    """The bundle's folder or zip, by name."""
    id: str
    evidence: Synopsis

    @property
    def name(self) -> str:
        named = self.evidence.declared.release
        return f"{named} ({self.place})" if named else self.place

    @property
    def worst(self) -> tuple[str, FindingGist] | None:
        """The finding with the highest risk among those that exceed, or else among all."""
        with_risk = [(name, finding) for name, finding in self.evidence.findings.items() if finding.risk]
        return max(with_risk, key=lambda pair: (pair[1].outcome == "exceeds", _risk(pair[1])), default=None)

    @property
    def rank(self) -> tuple[float, ...]:
        """Of releases that pass, the most useful is best; of the others, the least risky. No figure is the worst."""
        evidence = self.evidence
        loss = -evidence.usefulness.accuracy if evidence.usefulness else math.inf
        controlled = evidence.regime in ("residual", "rehearsed")
        risk = _risk(self.worst[1]) if self.worst and controlled else math.inf
        return _BEST_FIRST.index(evidence.verdict), *(
            (loss, risk) if evidence.verdict == "within_limits" else (risk, loss)
        )


@click.command()
@click.argument("bundles", metavar="BUNDLE BUNDLE...", nargs=-1, type=options.BUNDLE)
@options.workspace
@click.option("--signers", type=options.FILE, help="Whom to trust.  [default: the workspace's, if there is one]")
@options.revoked
@options.as_json
@click.pass_context
def compare(
    ctx: click.Context,
    bundles: tuple[Path, ...],
    folder: Path,
    signers: Path | None,
    revoked: Path | None,
    as_json: bool,
) -> None:
    """Rank bundles by risk and usefulness.

    Those within limits come first, the most useful at the top; the others follow, the least risky first. Each bundle
    is verified first, and the exit status is 12 if one is not.

    \b
    Example:
      auditbox compare first-bundle second-bundle --workspace W
    """
    from auditbox.seal.trust import Trust
    from auditbox.seal.workspace import SIGNERS, Workspace

    if len(bundles) < 2:
        raise InputError("Give two or more bundles to compare.")
    trust = None
    if signers:
        trust = Trust.read(signers, revoked)
    elif folder.exists() or revoked or ctx.get_parameter_source("folder") is click.core.ParameterSource.COMMANDLINE:
        trust = Workspace(folder).trust().joined(Trust.read(folder / SIGNERS, revoked))
    ranked = sorted(candidates(bundles, trust), key=lambda candidate: candidate.rank)
    if as_json:
        answer = {"schema_version": 1, "signers_checked": trust is not None, "ranking": list(map(_as_json, ranked))}
        click.echo(json.dumps(answer, indent=1))
        return
    header = ["", "Release", "Verdict", "Highest risk", "Accuracy", "Real sample", "Policy", "Attempt"]
    table([header, *([str(rank), *_row(candidate)] for rank, candidate in enumerate(ranked, 1))])
    say("")
    show_findings(ranked)
    if trust is None:
        say("Signers NOT CHECKED: the bundles are intact, but nothing says whose they are. Give --signers.")


def candidates(paths: tuple[Path, ...], trust: Trust | None) -> list[Candidate]:
    from auditbox.evidence.versions import Synopsis
    from auditbox.seal.container import read_files
    from auditbox.seal.verifier import verify

    found, wholes = [], [path.absolute() for path in paths]
    for path in wholes:
        # Folders of one name are told apart by the folder above.
        place = "/".join(path.parts[-1 if [other.name for other in wholes].count(path.name) == 1 else -2 :])
        verification = verify(partial(read_files, path), trust)
        try:
            bundle = verification.required("approvals", signer=trust is not None)
        except NotVerified as error:
            raise NotVerified(f"{place}: {error}") from None
        if not isinstance(bundle.document, Synopsis):
            raise InputError(f"{place} is a receipt; only bundles can be compared.")
        found.append(Candidate(place, bundle.id, bundle.document))
    return found


def show_findings(shown: list[Candidate]) -> None:
    """Every finding, with a column for each bundle, and what else differs between them."""
    from auditbox.evidence.base import REGIME_LABELS
    from auditbox.words.findings import title

    every = [candidate.evidence for candidate in shown]
    rows = [
        ["", *(candidate.name for candidate in shown)],
        ["Verdict", *(VERDICTS[evidence.verdict] for evidence in every)],
        ["Holdout", *(evidence.holdout.provenance for evidence in every)],
        ["Kind of number", *(REGIME_LABELS[evidence.regime] for evidence in every)],
    ]
    for name in dict.fromkeys(name for evidence in every for name in evidence.findings):
        rows.append([title(name), *(_cell(evidence.findings.get(name)) for evidence in every)])
    table(rows)
    changed = dict.fromkeys(what for other in every[1:] for what in _changed(every[0], other))
    say("", f"Changed: {', '.join(changed) or 'nothing'}.")
    say("Files and plans can be matched only between bundles of one workspace.")
    if changed.keys() & {"training data", "policy", "version of auditbox"}:
        say("Results under other data, another policy or another version are not like for like.")


def _changed(first: Synopsis, second: Synopsis) -> list[str]:
    from auditbox.seal.history import same_data, same_files

    one, other = first.inputs, second.inputs
    same = {
        "release": same_data(one.release, other.release),
        "training data": one.train == other.train or same_data(one.train, other.train),
        "holdout": one.holdout == other.holdout or same_data(one.holdout, other.holdout),
        "earlier releases": same_files(one.also_released, other.also_released),
        "plan": one.plan_hmac == other.plan_hmac,
        "policy": first.policy.sha256 == second.policy.sha256,
        "version of auditbox": (first.engine.version, first.ruleset) == (second.engine.version, second.ruleset),
    }
    return [name for name in same if not same[name]]


def _risk(finding: FindingGist) -> float:
    return finding.risk.estimate if finding.risk else math.inf


def _cell(finding: FindingGist | None) -> str:
    from auditbox.words.numbers import with_span

    if finding is None:
        return OUTCOMES["not_tested"]
    return f"{OUTCOMES[finding.outcome]} {with_span(finding.risk, finding.limit) if finding.risk else ''}".strip()


def _row(candidate: Candidate) -> list[str]:
    from auditbox.words.findings import title
    from auditbox.words.numbers import with_span

    evidence, risk = candidate.evidence, "not measured"
    if candidate.worst and (interval := candidate.worst[1].risk):
        name, finding = candidate.worst
        risk = f"{title(name)} {with_span(interval, finding.limit)}{', naive' * (evidence.regime == 'naive')}"
    useful = evidence.usefulness
    accuracy = [f"{useful.accuracy:.3f}", f"{useful.real_sample_accuracy:.3f}"] if useful else ["not measured", ""]
    policy = f"{evidence.policy.id} {evidence.policy.version}"
    return [candidate.name, VERDICTS[evidence.verdict], risk, *accuracy, policy, str(evidence.attempt.number)]


def _as_json(candidate: Candidate) -> dict[str, Any]:
    shown = {"verdict", "regime", "ruleset", "findings", "usefulness", "policy"}
    named = {"bundle": candidate.place, "id": candidate.id, "release": candidate.evidence.declared.release}
    return named | candidate.evidence.model_dump(mode="json", include=shown)
