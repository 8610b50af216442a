"""Real tables and published releases. AUDITBOX_CORPUS names their folder."""

import tomllib

import pandas as pd
import pytest

from benchmarks.calibration import faked
from benchmarks.detection import run as detection


def test_every_case_gives_its_result(corpus):
    cases = tomllib.loads((corpus / "cases.toml").read_text())["cases"]
    missed = {(c["folder"], c["release"]): detection.misses(c, detection.audit(corpus, c, seed=0)) for c in cases}
    assert cases
    assert {case: how for case, how in missed.items() if how} == {}


def test_the_memorising_control_reaches_the_published_risks(corpus):
    findings = faked.planted(corpus, "copy").findings
    assert findings.singling_out.risk.estimate >= 0.99
    assert findings.linkability.risk.estimate >= 0.80
    assert findings.inference.risk.estimate >= 0.98


@pytest.mark.parametrize(
    ("release", "verdict"),
    [("copy", "exceeds"), ("leak-1", "exceeds"), ("ideal", "inconclusive"), ("gaussian-copula", "inconclusive")],
)
def test_without_a_holdout_copies_still_exceed(corpus, release, verdict):
    result = faked.audit(faked.read(corpus, "adult-small/train"), None, faked.read(corpus, f"adult-small/{release}"))
    assert (result.verdict, result.findings.membership.outcome) == (verdict, "not_tested")


def test_larger_leaks_give_rising_risks(corpus):
    results = [faked.planted(corpus, release) for release in ("leak-1", "leak-5", "leak-20", "copy")]
    assert {result.verdict for result in results} == {"exceeds"}
    every = {
        name: [result.findings[name].risk.estimate for result in results]
        for name in ("singling_out", "linkability", "inference", "membership", "copies")
    }
    # Here the advantage's own noise is wider than the step from 1% to 5%. That step shows among the surest calls.
    every["membership"] = [max(every["membership"][:2]), *every["membership"][2:]]
    every["surest calls"] = [result.findings.membership.tpr_at_1pct_fpr.estimate for result in results]
    for name, risks in every.items():
        assert risks == sorted(set(risks)), name


@pytest.mark.parametrize("left_in", [False, True])
@pytest.mark.parametrize(
    "case",
    [
        *(f"adult-small/{name}" for name in ("copy", "leak-20", "cart", "noisy")),
        *("adult-2021/flip-80", "adult-2021/synthpop", "adult-2024/bayesian-network", "hepatitis/smote"),
    ],
)
def test_a_faked_holdout_is_contradicted(corpus, case, left_in):
    result = faked.faked(corpus, case, left_in=left_in)
    assert result.holdout.provenance == "contradicted"
    assert result.verdict != "within_limits"


def test_a_holdout_of_the_over_fifties_is_contradicted(corpus):
    result = faked.over_fifties(corpus)
    assert (result.holdout.provenance, result.verdict) == ("contradicted", "inconclusive")


def test_rounding_the_first_driver_lowers_the_advantage_by_a_third(corpus):
    tables = [faked.read(corpus, f"adult-small/{name}") for name in ("train", "holdout", "cart")]
    before = faked.audit(*tables).findings.membership
    rounded = [table.assign(fnlwgt=(table["fnlwgt"] / 50_000).round() * 50_000) for table in tables]
    assert before.drivers[0] == "fnlwgt"
    assert faked.audit(*rounded).findings.membership.risk.estimate <= before.risk.estimate * 2 / 3


def test_fifty_copies_of_adult_exceed_with_a_holdout_of_a_quarter(corpus):
    train, holdout, ideal = (faked.read(corpus, f"adult-medium/{name}") for name in ("train", "holdout", "ideal"))
    assert faked.audit(train, holdout[:4000], pd.concat([ideal[50:], train[:50]])).verdict == "exceeds"


@pytest.mark.parametrize("column", ["age", "fnlwgt"])
def test_three_percent_of_adult_with_one_number_changed_exceed(corpus, column):
    train, holdout, ideal = (faked.read(corpus, f"adult-small/{name}") for name in ("train", "holdout", "ideal"))
    changed = train[:126].assign(**{column: train[column][:126] + 1})
    assert faked.audit(train, holdout, pd.concat([ideal[126:], changed])).verdict == "exceeds"
