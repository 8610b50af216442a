"""The sentences of a decision: the verdict, each finding's outcome, and what the holdout rests on."""

from auditbox.evidence.base import NO_HOLDOUT, REGIME_LABELS, FindingName, Regime
from auditbox.evidence.judgement import Assessment, Finding
from auditbox.words import Phrase, named, phrase, say
from auditbox.words.findings import counted, subject, title, titles
from auditbox.words.numbers import limit_figure, rounded_up

_CONTRAST = "This test is the contrast between members and other people, so it has no form without a usable holdout."
_MATCH_RATES = "The expected match rate is {expected:.1%} and the true one {true:.1%}"

PHRASES: dict[str, Phrase] = {
    "verdict.exceeds": lambda findings: f"The release exceeds the policy's limits on {titles(findings)}.",
    "verdict.no_real_data": "Nothing was measured, because no real data was provided.",
    "verdict.no_holdout": "The audit cannot show that the release is within limits, because no holdout was provided.",
    "verdict.holdout_contradicted": "The audit cannot show that the release is within limits, because the holdout was "
    "contradicted.",
    "verdict.unsettled": lambda findings: (
        f"No limit is shown to be exceeded, but the audit could not settle {titles(findings)}."
    ),
    "verdict.blocked": "The measured risks are within limits, but that is not enough.",
    "verdict.within": "Every judged risk was measured, and is within its limit.",
    "found.over": "{subject} is over the limit of {limit}, even allowing for chance.",
    "found.unsure": "{subject} could lie on either side of the limit of {limit}.",
    "found.naive": "{subject} may be over the limit of {limit}. Without a holdout, leakage cannot be told from a "
    "faithful model.",
    "found.within": "Every judged measure is within its limit, and the attacks caught a planted leak.",
    "found.no_power": "The attacks missed a leak that was planted for them, so a low result would mean nothing.",
    "found.nobody_unique": "Nobody is unique in these columns, so a copied row cannot be told from a chance one.",
    "found.counted": "{count}",
    "found.not_counted": "No test finds people given away both beyond chance and over the limit. {count}",
    "found.epsilon": "The attack shows that epsilon is at least {shown:.2f}; {declared:g} was declared.",
    "found.match_rates": _MATCH_RATES + ", against a limit of {limit}.",
    "untested.no_real_data": "Nothing can be measured from the release alone.",
    "untested.not_asked_for": "Only some of the findings were asked for.",
    "untested.too_few_people": "There were too few people, or too few rows in the release, to attack.",
    "untested.no_holdout": _CONTRAST,
    "untested.holdout_contradicted": _CONTRAST,
    "untested.no_limit": "It was measured, but the policy has no limit for it.",
    "untested.no_match_rates": "The match rates of this partially synthetic release could not be measured.",
    "inapplicable.nobody_unique": "Nobody is unique in these columns, so no description can single anyone out.",
    "inapplicable.one_column": "It takes two columns, and only one was attacked.",
    "inapplicable.no_identifiers": "There is no identifier or free text to compare.",
    "inapplicable.redrawn": "The repair drew every row afresh, so none stands for a real record.",
    "inapplicable.match_rates_not_limited": _MATCH_RATES + ". The policy sets no limit on them.",
    "rule.inference_excess": "Inference: excess that always passes",
    "rule.membership": "Membership: advantage",
    "rule.membership_tpr_at_1pct_fpr": "Membership: TPR at 1% FPR",
    "rule.membership_tpr_at_0_1pct_fpr": "Membership: TPR at 0.1% FPR",
    "rule.reencoding": "Re-encoding: advantage",
    "rule.copies": "Copies beyond chance",
    "rule.holdout": "Least holdout provenance",
    "rule.generator": "Unproven generator",
    "rule.usefulness": "Usefulness floor",
    "rule.sandbox": "Sandbox layers",
}

_UNTESTED = {
    "untested.no_real_data": "not tested — no real data provided",
    "untested.no_holdout": NO_HOLDOUT,
    "untested.holdout_contradicted": "not tested — the holdout was contradicted",
}

_PROVENANCE = {
    "witnessed": "The files match a receipt that a second person signed before this run.",
    "recorded": "The files match a signed receipt of the split.",
    "declared": "The operator states how it was cut; there is no receipt.",
    "unattested": "Nobody has stated that the generator never saw it.",
    "none": "No holdout was provided.",
}

_CARRIERS = {
    "lean": "The release leans towards the members: measured evidence that the generator saw them and not the holdout.",
    "rounds_run_here": "auditbox ran the generator itself, and gave it only each round's members.",
    "operators_word": "That the generator never saw it rests on the operator's recorded word, and was not measured.",
    "artificial": "The generator is declared artificial, made without real records; that was not verified.",
    "private": "The generator is declared differentially private; that was not verified.",
}

_OF_ROUNDS = {
    "recorded": "auditbox cut the rounds.",
    "declared": "The operator states how the rounds were made; there is no receipt.",
    "unattested": "Nobody has stated how the rounds were made.",
    "lean": "Their releases lean towards their own members: measured evidence that each generator saw only those.",
    "operators_word": "That each generator saw only its own members rests on the operator's word.",
}


def summary(assessment: Assessment) -> str:
    blocks = [notice.text for notice in assessment.notices if notice.blocks]
    return " ".join([say(assessment.why), *blocks[: assessment.why.code == "verdict.blocked"]])


def reason(finding: Finding) -> str:
    decisive = next(iter((*finding.exceeded, *finding.unsettled)), None)
    about = {"subject": subject(decisive) if decisive else "", "count": counted(finding.count) if finding.count else ""}
    bound = "" if finding.risk_under is None else f" The risk is under {rounded_up(finding.risk_under)}."
    if isinstance(limit := finding.why.args.get("limit"), float | int):
        about["limit"] = limit_figure(limit)
    return phrase(finding.why.code, **finding.why.args | about) + bound * ((finding.risk_under or 0) <= 0.99)


def label(name: FindingName, finding: Finding, regime: Regime) -> str:
    """What kind of number a finding has, or why it has none."""
    code = finding.why.code
    if finding.outcome == "not_applicable":
        return "not applicable"
    if finding.outcome == "not_tested":
        return _UNTESTED.get(code) or f"not tested — {code.partition('.')[2].replace('_', ' ')}"
    if code == "found.match_rates":
        return "match rate"
    if name == "copies":
        adjusted = regime == "residual" or (finding.count is not None and finding.count.rounds is not None)
        return f"copies beyond chance, {'holdout-adjusted' if adjusted else 'with no holdout'}"
    if name == "identity":
        return "identifiers beyond chance"
    if finding.count:
        return "decoded without a control group" if name == "reencoding" else "people beyond chance"
    return REGIME_LABELS[regime]


def rests_on(assessment: Assessment) -> str:
    holdout = assessment.holdout
    if holdout.provenance == "contradicted":
        failed = [check.detail for check in assessment.measurements.holdout_checks if check.contradicts]
        return " ".join(["The holdout was set aside.", *map(say, failed[:2])])
    instead = _OF_ROUNDS if assessment.regime == "rehearsed" else {}
    sentences = {**_PROVENANCE, **_CARRIERS, **instead}
    if assessment.circumstances.repair:
        sentences["lean"] = sentences["lean"].replace("The release leans", "Before its repair the release leaned")
    return " ".join(sentences[ground] for ground in (holdout.provenance, holdout.carried_by) if ground)


def rule_name(key: str) -> str:
    return named("rule", key) if f"rule.{key}" in PHRASES else title(key)
