"""Whether the test can be trusted: the holdout, the planted leak, earlier attempts and the confinement."""

from collections import Counter
from collections.abc import Iterator

from reportlab.platypus import Flowable

from auditbox.evidence.base import Provenance, Verdict
from auditbox.evidence.measurements import HoldoutCheck
from auditbox.evidence.sealed import Evidence
from auditbox.report.layout import Cell, table, topic
from auditbox.report.numbers import moment, with_short_names
from auditbox.report.text import CAPTION, Code, Strong, para
from auditbox.report.words import VERDICTS, capital, in_order, spelt
from auditbox.words import say
from auditbox.words.findings import attack_name, title
from auditbox.words.lists import listed
from auditbox.words.numbers import many, percent_up

CHECKS = {
    "overlap": "Does it share people with the training data?",
    "population": "Is it from a different population?",
    "seen_by_generator": "Did the generator see it?",
}
LEVELS: tuple[Provenance, ...] = ("witnessed", "recorded", "declared", "unattested")
LAYERS = {
    "landlock": "Landlock (reads only its inputs and its installation, writes only to a scratch folder)",
    "seccomp": "seccomp (no network, no other programs)",
    "no-core-dumps": "no core dumps",
    "audit-hook": "a Python audit hook (advisory only: the operating system does not enforce it)",
}
ENDINGS: dict[Verdict | None, str] = {
    "exceeds": "exceeded",
    "inconclusive": "inconclusive",
    "within_limits": "within limits",
    None: "abandoned",
}
ATTEMPTS_SHOWN = 8


def story(evidence: Evidence) -> Iterator[Flowable]:
    yield para(
        "A good generator learns what is true of the population; a leaking one remembers individuals. To tell them "
        "apart, each attack is run on ",
        Strong("members"),
        ", the people in the generator's training data, and on the ",
        Strong("holdout"),
        ", similar people whom it never saw. If the generator did see the holdout, the two groups look alike and "
        "even a full copy would seem to pass.",
        Strong(
            " This run had no usable holdout, so it could not make that comparison."
            * (not evidence.measurements.holdout_targets)
        ),
    )
    yield from _holdout(evidence)
    yield from _planted(evidence)
    yield from _attempts(evidence)
    yield from _confinement(evidence)


def _holdout(evidence: Evidence) -> Iterator[Flowable]:
    holdout, checks = evidence.holdout, evidence.measurements.holdout_checks
    yield from topic("The holdout")
    yield para(Strong(f"Provenance: {holdout.provenance}. "), holdout.rests_on)
    if holdout.provenance == "contradicted":
        yield para(f"Before the checks below, its provenance was {holdout.claimed}.")
    for witness in evidence.inputs.witnesses:
        yield para(f"Witness: {witness.identity}, ", Code(witness.fingerprint))
    if splits := evidence.inputs.other_splits:
        yield para(
            Strong(f"The ledger shows {many(splits, 'other split')} of the same table. "),
            "Ask why this one was chosen.",
        )
    statement = evidence.declared.holdout_statement
    if statement and statement not in holdout.rests_on:
        yield para(Strong("The operator's statement (declared, not measured): "), f"“{statement}”")
    if checks:
        rows = [_check(question, [c for c in checks if c.check == kind]) for kind, question in CHECKS.items()]
        yield table(("Check on the holdout", "Result", "What was found"), rows, (25, 17, 58))
        yield para(
            "The checks catch generators that copy rows or values of the holdout, and can miss those that blur them. "
            f"So a pass also needs provenance, which from strongest to weakest is {listed(LEVELS)}; and a reason to "
            "believe that the holdout was unseen: the lean, the operator's recorded word, or a generator that is "
            "declared artificial or differentially private.",
            style=CAPTION,
        )
    repair = evidence.circumstances.repair
    if lean := repair.lean if repair else evidence.measurements.lean:
        yield para(
            Strong("The lean. "),
            f"{'The original, before its repair,' if repair else 'The release'} follows the members' chance quirks "
            f"rather than the holdout's by {lean.z:.1f} standard errors (p = {lean.p_value:.2g}). Under p = 0.01, that "
            "is evidence that the generator saw the one group and not the other. Many sound generators show none.",
        )


def _check(question: str, checks: list[HoldoutCheck]) -> list[Cell]:
    if not checks:
        return [question, Strong("Not tested"), ""]
    failed = [check for check in checks if check.contradicts]
    tested = [check for check in checks if check.tested]
    answer = Strong("Yes: contradicted") if failed else "No sign of it" if tested else Strong("Not tested")
    return [
        question,
        answer,
        with_short_names(" ".join(say(check.detail) for check in failed[:3] or (tested or checks)[:1])),
    ]


def _planted(evidence: Evidence) -> Iterator[Flowable]:
    planted = evidence.measurements.planted
    yield from topic("The planted-leak control")
    if planted is None:
        yield para(Strong("Not tested. "), "No leak was planted, so nothing shows that this audit could find one.")
        return
    yield para(
        "An attack that finds nothing may just be weak. So each was also run on a leak of the kind that it is there to "
        "catch, which the audit made from the training data. Only those that caught it are claimed, and a finding with "
        "none cannot be within its limit. The others can still fail a release."
    )
    rows: list[list[Cell]] = [
        [title(name), _attacks(finding.attacks) or Strong("None"), _attacks(finding.unproven_attacks) or "—"]
        for name, finding in in_order(evidence)
        if finding.attacks or finding.unproven_attacks
    ]
    if rows:
        yield table(("Finding", "Caught their planted leak", "Run, but not claimed"), rows, (16, 46, 38))
    lead = Strong("The smallest leak it could see. ")
    if evidence.smallest_leak_caught is None:
        yield para(lead, "This audit cannot name a share of copied people that it would be likely to catch.")
    else:
        yield para(
            lead,
            f"Had {percent_up(evidence.smallest_leak_caught)} of the members been copied into the release, this audit "
            "would have caught it nine times in ten. A smaller or better hidden leak could go unseen.",
        )


def _attacks(attacks: tuple[str, ...]) -> str:
    return capital("; ".join(attack_name(attack).lower() for attack in attacks))


def earlier_attempts(evidence: Evidence) -> str:
    earlier = evidence.attempt.earlier
    if not earlier:
        return "The ledger shows no earlier one on these people."
    tally = Counter(attempt.verdict for attempt in earlier)
    results = listed(f"{tally[verdict]:,} {word}" for verdict, word in ENDINGS.items() if tally[verdict])
    changed = {"policy": any(a.policy_changed for a in earlier), "plan": any(a.plan_changed for a in earlier)}
    what = listed(f"the {name}" for name, did in changed.items() if did)
    change = f"{capital(what)} changed." if what else "Neither the policy nor the plan changed."
    return f"The ledger shows {many(len(earlier), 'earlier attempt')} on these people: {results}. {change}"


def _attempts(evidence: Evidence) -> Iterator[Flowable]:
    earlier, others = evidence.attempt.earlier, evidence.attempt.other_runs
    yield from topic("Earlier attempts and the clock")
    yield para(
        Strong(f"This is attempt {evidence.attempt.number}. "),
        earlier_attempts(evidence),
        f" The workspace also made {many(others, 'earlier run')} on other data." if others else "",
        " A run enters the ledger before it computes, so an unwelcome result cannot be dropped from it unnoticed. "
        "Trials in another workspace, or outside auditbox, do not appear.",
    )
    if earlier:
        rows: list[list[Cell]] = [
            [
                str(number),
                moment(attempt.started),
                (VERDICTS[attempt.verdict] if attempt.verdict else "Abandoned") + ", then a repair" * attempt.repairing,
                Strong("Different") if attempt.policy_changed else "Same",
                Strong("Different") if attempt.plan_changed else "Same",
            ]
            for number, attempt in list(enumerate(earlier, 1))[-ATTEMPTS_SHOWN:]
        ]
        yield table(("Attempt", "Started", "Result", "Policy", "Plan"), rows, (10, 32, 30, 14, 14))
        if len(earlier) > ATTEMPTS_SHOWN:
            yield para(f"The latest {ATTEMPTS_SHOWN} are shown; evidence.json lists them all.", style=CAPTION)
    yield para(
        Strong("An offline clock proves nothing. "),
        "Every date here comes from the operator's machine. The ledger shows the order of its own entries, not when "
        "they were made, nor that the holdout was cut before the generator was trained.",
    )


def _confinement(evidence: Evidence) -> Iterator[Flowable]:
    layers = evidence.sandbox.layers
    yield from topic("Confinement")
    if not layers:
        yield para(Strong("None. "), "The process that read the personal data ran without a tested sandbox.")
        return
    shown = [LAYERS.get(layer) or spelt(layer) for layer in layers]
    yield para(f"The process that read the personal data had no signing key. These layers held: {'; '.join(shown)}.")
