"""What the reader must know beside the findings, and which of it keeps a release from passing."""

from collections.abc import Iterator

from auditbox.evidence.base import Provenance
from auditbox.evidence.judgement import Holdout, Notice
from auditbox.judging.findings import Case
from auditbox.judging.limits import stand
from auditbox.words.lists import listed, quoted

PREDICTABLE = 0.95
"""A secret guessed this often for the holdout is predictable for anyone."""

_STRENGTH: tuple[Provenance, ...] = ("none", "contradicted", "unattested", "declared", "recorded", "witnessed")

_RESTS_ON: dict[Provenance, str] = {
    "witnessed": "The files match a split receipt that a second key countersigned before this run.",
    "recorded": "The files match a split receipt that stands earlier in the ledger.",
    "declared": "It rests on the operator's signed statement of who cut it, when and how; there is no receipt.",
    "unattested": "It is only a file: nobody has stated that the generator never saw it.",
    "none": "No holdout was provided.",
}


def holdout_of(case: Case, claimed: Provenance) -> Holdout:
    failed = [check for check in case.measurements.holdout_checks if check.contradicts]
    if failed:
        why = " ".join(check.detail for check in failed[:2])
        return Holdout(provenance="contradicted", claimed=claimed, rests_on=f"The holdout was set aside. {why}")
    provenance = claimed if case.measurements.regime == "residual" else "none"
    return Holdout(provenance=provenance, claimed=claimed, rests_on=_RESTS_ON[provenance])


def notices(case: Case, holdout: Holdout, sandbox_layers: tuple[str, ...] | None) -> Iterator[Notice]:
    least = case.policy.holdout.least_provenance
    if case.measurements.regime == "residual" and _STRENGTH.index(holdout.provenance) < _STRENGTH.index(least):
        how = {
            "declared": "State who cut it, when and how (--holdout-statement), or cut it with “auditbox split”.",
            "recorded": "Cut it with “auditbox split” before generation.",
            "witnessed": "Cut it with “auditbox split” before generation, and have a second person sign the receipt.",
        }[least]
        text = f"The holdout is {holdout.provenance}, and the policy asks for at least {least}. {how}"
        yield Notice(topic="holdout", text=text, blocks=True)
    unchecked = [check for check in case.measurements.holdout_checks if not check.tested]
    if unchecked and holdout.provenance == "declared":
        text = (
            f"The holdout rests on a statement that could not be checked. {unchecked[0].detail} "
            "Cut it with “auditbox split” before generation."
        )
        yield Notice(topic="holdout", text=text, blocks=True)
    missing = [layer for layer in case.policy.required_sandbox_layers if layer not in (sandbox_layers or ())]
    if missing and sandbox_layers is not None:
        text = f"The policy requires confinement that did not take effect: {listed(missing)}."
        yield Notice(topic="sandbox", text=text, blocks=True)
    if case.measurements.regime != "synthetic_only":
        for group in (_about_the_data, _about_the_generator, _about_secrets):
            yield from group(case)


def _about_the_data(case: Case) -> Iterator[Notice]:
    intake, fraction = case.measurements.intake, case.declared.training_fraction
    untested = tuple(column.name for column in intake.columns if column.in_release and not column.tested)
    if untested:
        most = len(untested) >= case.measurements.attacked_columns
        text = (
            f"Released but not tested: {quoted(untested)}." + " That is too much of the release for it to pass." * most
        )
        yield Notice(topic="untested_columns", text=text, blocks=most, columns=untested)
    if intake.undeclared_repeats:
        text = (
            f"Values repeat in {quoted(intake.undeclared_repeats)}, so rows may not be independent people and the "
            "intervals may be too narrow. Name the person's column with --person, or give the column another role."
        )
        yield Notice(topic="repeats", text=text, blocks=True, columns=intake.undeclared_repeats)
    if intake.person_column is not None:
        text = "Results count people, not rows. A person's sequence of rows was not attacked as a sequence."
        yield Notice(topic="sequences", text=text, columns=(intake.person_column,))
    if fraction < 1:
        text = (
            f"The training file is declared to hold {fraction:.0%} of the people whom the generator saw. Singling "
            "out and the limit on copies allow for that; the others were not examined."
        )
        yield Notice(topic="training_sample", text=text)
    if case.measurements.unique_people == 0:
        yield Notice(topic="nobody_unique", text="Nobody is unique in the columns that were attacked.")


def _about_the_generator(case: Case) -> Iterator[Notice]:
    generator, rule, measurements = case.declared.generator, case.policy.generator, case.measurements
    cells = measurements.intake.train.rows * measurements.attacked_columns if measurements.intake.train else 0
    large = (
        generator.kind == "pseudo-synthetic" or (generator.parameters or 0) > cells / case.declared.training_fraction
    )
    if large or generator.kind is None:
        proven = generator.epsilon is not None and generator.epsilon <= rule.most_epsilon
        text = (
            f"The generator is {'over-parameterised' if large else 'not declared'}. Passing these tests cannot show "
            "the absence of re-encoding: the burden of proof lies with the generator's proponent."
        ) + " The differential privacy that is declared would be such a proof; it was not verified." * proven
        yield Notice(topic="generator", text=text, blocks=not proven and rule.unproven == "inconclusive")
    if measurements.membership and measurements.membership.filtered:
        text = (
            "The release keeps clearer of members than of the holdout, so it looks filtered by distance. The gaps give "
            "members away, and the membership attack counts them."
        )
        yield Notice(topic="filtered", text=text)
    elif generator.filtered_by_distance:
        text = "The release is declared to be filtered by distance, which can hide copying and leave telling gaps."
        yield Notice(topic="filtered", text=text)


def _about_secrets(case: Case) -> Iterator[Notice]:
    columns = case.measurements.intake.columns
    absent = tuple(c.name for c in columns if c.role == "sensitive" and (c.constant or not c.in_release))
    if absent:
        text = f"Inference is not applicable to {quoted(absent)}: it is the same for everyone, or is not released."
        yield Notice(topic="secret_not_applicable", text=text, columns=absent)
    everyone = [measure for measure in case.measures("inference") if measure.group == "everyone"]
    easy = (m for m in everyone if m.control is not None and m.control >= PREDICTABLE)
    predictable = tuple(dict.fromkeys(measure.columns[0] for measure in easy))
    if predictable:
        text = (
            f"Predictable for anyone: {quoted(predictable)}. The release gives this away for people who were never in "
            "the data too, so it is no leak of members, but it may matter to the assessment."
        )
        yield Notice(topic="predictable", text=text, columns=predictable)
    excused = (m.columns[0] for m in case.measures("inference") if stand(m, case.policy) == "small_excess")
    small = tuple(column for column in dict.fromkeys(excused) if column not in predictable)
    if small:
        text = (
            f"Inference of {quoted(small)} passes by the rule for a small excess: members are guessed at most "
            f"{case.policy.inference_excess.limit * 100:g} in 100 more often than anyone."
        )
        yield Notice(topic="small_excess", text=text, columns=small)
