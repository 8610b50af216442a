import pytest

from auditbox.evidence.declaration import Declaration, Generator
from auditbox.judging import judge, load_policy, parse_policy


@pytest.fixture(scope="module")
def sound(audit, hospital):
    result = audit(hospital.train, hospital.holdout, hospital.ideal)
    assert result.verdict == "within_limits"
    return result.measurements


def judged(measurements, policy="named-recipient", claimed="declared", **generator):
    return judge(measurements, Declaration(generator=Generator(**generator)), claimed, load_policy(policy))


def changed(measurements, finding, value, *, standing="judged", excess=None):
    """The measurements with the first measure of a finding and standing set to an estimate, low and high."""
    measures = list(measurements.measures)
    at = next(at for at, m in enumerate(measures) if (m.finding, m.standing) == (finding, standing))
    ends, ends_of_excess = (dict(zip(("estimate", "low", "high"), v, strict=True)) for v in (value, excess or value))
    fields = {"value": ends, "excess": ends_of_excess, "corrected_low": value[1]}
    measures[at] = measures[at].model_validate(dict(measures[at]) | fields)
    return measurements.model_copy(update={"measures": tuple(measures)})


@pytest.mark.parametrize("finding", ["singling_out", "linkability", "inference", "membership", "reencoding"])
@pytest.mark.parametrize(
    ("value", "outcome", "verdict"),
    [
        ((0.09, 0.08, 0.1), "within_limit", "within_limits"),
        ((0.02, -0.1, 0.14), "inconclusive", "inconclusive"),
        ((0.12, 0.1, 0.14), "inconclusive", "inconclusive"),
        ((0.12, 0.11, 0.13), "exceeds", "exceeds"),
    ],
)
def test_the_interval_decides_and_the_worst_is_shown(sound, finding, value, outcome, verdict):
    result = judged(changed(sound, finding, value))
    found = getattr(result.findings, finding)
    assert (found.outcome, result.verdict) == (outcome, verdict)
    assert (found.risk.estimate, found.risk.high) == (value[0], value[2])
    assert bool(found.remedy) == (outcome == "exceeds")
    assert bool(found.settle) == (outcome == "inconclusive")


def test_a_small_excess_passes_whatever_the_ratio(sound):
    result = judged(changed(sound, "inference", (0.6, 0.3, 0.8), excess=(0.02, 0.01, 0.03)))
    assert result.verdict == "within_limits"
    assert "small_excess" in {notice.topic for notice in result.notices}


def test_a_tripwire_can_only_fail_a_release(sound):
    assert judged(changed(sound, "linkability", (0.3, 0.0, 0.9), standing="tripwire")).verdict == "within_limits"
    assert judged(changed(sound, "linkability", (0.3, 0.2, 0.9), standing="tripwire")).verdict == "exceeds"


def test_naive_risk_never_exceeds_and_never_passes_a_release(sound):
    naive = sound.model_copy(update={"regime": "naive"})
    assert judged(naive).verdict == "inconclusive"
    found = judged(changed(naive, "linkability", (0.9, 0.8, 1.0))).findings.linkability
    assert (found.outcome, found.label) == ("inconclusive", "naive risk — upper bound")


def test_a_finding_whose_planted_leak_did_not_fire_shows_no_number(sound):
    kept = tuple(measure for measure in sound.planted.measures if measure.finding != "linkability")
    result = judged(sound.model_copy(update={"planted": sound.planted.model_copy(update={"measures": kept})}))
    found = result.findings.linkability
    assert (result.verdict, found.outcome, found.risk) == ("inconclusive", "inconclusive", None)


@pytest.mark.parametrize("finding", ["singling_out", "linkability", "inference", "membership", "reencoding"])
def test_what_was_not_measured_is_never_a_pass(sound, finding):
    result = judged(sound.model_copy(update={"measures": tuple(m for m in sound.measures if m.finding != finding)}))
    assert (result.verdict, getattr(result.findings, finding).outcome) == ("inconclusive", "not_tested")


def blocking(result):
    return {notice.topic for notice in result.notices if notice.blocks}


@pytest.mark.parametrize(
    ("claimed", "blocks"), [("unattested", True), ("declared", True), ("recorded", False), ("witnessed", False)]
)
def test_a_public_release_needs_a_recorded_holdout(sound, claimed, blocks):
    assert ("holdout" in blocking(judged(sound, "public-release", claimed))) == blocks


@pytest.mark.parametrize(
    ("generator", "blocks"),
    [
        ({}, True),
        ({"kind": "pseudo-synthetic"}, True),
        ({"kind": "pseudo-synthetic", "epsilon": 8}, True),
        ({"kind": "pseudo-synthetic", "guarantee": "trust us"}, True),
        ({"kind": "low-dimensional", "parameters": 10**7}, True),
        ({"kind": "pseudo-synthetic", "epsilon": 3}, False),
        ({"kind": "low-dimensional", "parameters": 200}, False),
    ],
)
def test_an_unproven_generator_blocks_a_public_release_only(sound, generator, blocks):
    assert ("generator" in blocking(judged(sound, "public-release", "recorded", **generator))) == blocks
    by_default = judged(sound, **generator)
    assert by_default.verdict == "within_limits"
    assert not blocks or any("burden of proof" in notice.text for notice in by_default.notices)


def test_a_policy_can_require_sandbox_layers(sound):
    policy = parse_policy(load_policy().source + b'\n[sandbox]\nlayers = ["landlock"]\nreason = "Patient data."\n')
    verdicts = [judge(sound, Declaration(), "declared", policy, held).verdict for held in (("landlock",), ("seccomp",))]
    assert verdicts == ["within_limits", "inconclusive"]
