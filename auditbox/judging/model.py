"""What a policy file holds, and how it is found."""

import hashlib
from collections.abc import Iterator
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from auditbox.errors import InputError
from auditbox.evidence.base import Model
from auditbox.evidence.judgement import PolicyUsed, Rule
from auditbox.evidence.toml import parse_toml
from auditbox.judging.words import figure

BUILT_IN = ("internal", "named-recipient", "public-release")
DEFAULT = "named-recipient"

_MOST_BYTES = 100_000

Share = Annotated[float, Field(ge=0, lt=1, strict=True)]


class Reasoned(Model):
    reason: str = Field(min_length=1)


class Limit(Reasoned):
    limit: Share


class CopyLimit(Reasoned):
    """Copies beyond chance exceed when they are over either number."""

    people: int | None = Field(default=None, ge=0, strict=True)
    share: Share | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.people is None and self.share is None:
            raise ValueError("give 'people', 'share' or both")
        return self

    def in_words(self) -> str:
        share = [] if self.share is None else [f"{self.share * 100:g}%"]
        return " or ".join(share if self.people is None else [*share, f"{self.people:,} people"])


class HoldoutRule(Reasoned):
    least_provenance: Literal["witnessed", "recorded", "declared"]


class GeneratorRule(Reasoned):
    unproven: Literal["notice", "inconclusive"]
    """What follows from an over-parameterised or undeclared generator."""
    most_epsilon: float = Field(ge=0)


class MatchRule(Reasoned):
    """For partially synthetic data."""

    expected_match_rate: Share | None = None
    true_match_rate: Share | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.expected_match_rate is None and self.true_match_rate is None:
            raise ValueError("give 'expected_match_rate', 'true_match_rate' or both")
        return self


class SandboxRule(Reasoned):
    layers: tuple[Literal["landlock", "seccomp", "no-core-dumps"], ...]


class Policy(Model):
    id: str = Field(pattern=r"^\w[\w.-]{0,79}$")
    version: str = Field(pattern=r"^\w[\w.-]{0,39}$", coerce_numbers_to_str=True)
    description: str
    review_months: int = Field(ge=1, le=120)
    singling_out: Limit
    linkability: Limit
    inference: Limit
    inference_excess: Limit
    membership: Limit
    membership_tpr_at_1pct_fpr: Limit
    membership_tpr_at_0_1pct_fpr: Limit
    reencoding: Limit
    copies: CopyLimit
    holdout: HoldoutRule
    generator: GeneratorRule
    match_rates: MatchRule | None = None
    sandbox: SandboxRule | None = None

    _source: bytes = PrivateAttr(b"")

    @property
    def source(self) -> bytes:
        return self._source

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self._source).hexdigest()

    @property
    def required_sandbox_layers(self) -> tuple[str, ...]:
        return self.sandbox.layers if self.sandbox else ()

    def used(self) -> PolicyUsed:
        """The policy as the evidence records it."""
        return PolicyUsed(
            id=self.id,
            version=self.version,
            sha256=self.sha256,
            description=self.description,
            review_months=self.review_months,
            rules=tuple(Rule(name=name, limit=limit, reason=rule.reason) for name, limit, rule in self._rules()),
        )

    def _rules(self) -> Iterator[tuple[str, str, Reasoned]]:
        for name, rule in (
            ("Singling out", self.singling_out),
            ("Linkability", self.linkability),
            ("Inference", self.inference),
            ("Inference: excess that always passes", self.inference_excess),
            ("Membership: advantage", self.membership),
            ("Membership: TPR at 1% FPR", self.membership_tpr_at_1pct_fpr),
            ("Membership: TPR at 0.1% FPR", self.membership_tpr_at_0_1pct_fpr),
            ("Re-encoding: advantage", self.reencoding),
        ):
            yield name, figure(rule.limit), rule
        yield "Copies beyond chance", self.copies.in_words(), self.copies
        yield "Least holdout provenance", self.holdout.least_provenance, self.holdout
        generator = self.generator
        yield "Unproven generator", f"{generator.unproven}, unless epsilon ≤ {generator.most_epsilon:g}", generator
        if self.match_rates:
            rates = self.match_rates.model_dump(exclude={"reason"}, exclude_none=True)
            yield "Match rates", ", ".join(f"{k.split('_')[0]} {v:g}" for k, v in rates.items()), self.match_rates
        if self.sandbox:
            yield "Sandbox layers", ", ".join(self.sandbox.layers), self.sandbox


def parse_policy(source: bytes, name: str = "The policy") -> Policy:
    if len(source) > _MOST_BYTES:
        raise InputError(f"{name} is over {_MOST_BYTES:,} bytes, which is too large to be a policy.")
    policy = parse_toml(source, Policy, name)
    policy._source = source
    return policy


def load_policy(name_or_path: str | PathLike[str] = DEFAULT) -> Policy:
    """A built-in policy by name, or the user's own file."""
    if name_or_path in BUILT_IN:
        return parse_policy(files("auditbox.policies").joinpath(f"{name_or_path}.toml").read_bytes())
    name = f"The policy {Path(name_or_path).name!r}"
    try:
        with Path(name_or_path).open("rb") as file:
            policy = parse_policy(file.read(_MOST_BYTES + 1), name)
    except OSError as error:
        raise InputError(f"{name} cannot be read ({error.strerror}); give a file, or {', '.join(BUILT_IN)}.") from None
    # A reader who sees a built-in name must be able to rely on its limits.
    if policy.id in BUILT_IN:
        built_in = load_policy(policy.id)
        if policy.model_dump() != built_in.model_dump():
            raise InputError(f"{name} differs from the built-in {policy.id!r}; give it an id of its own.")
        return built_in
    return policy
