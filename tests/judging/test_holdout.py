"""When a holdout, or a rehearsal, can carry a pass."""

import pytest

from auditbox.judging import load_policy, parse_policy
from tests.judging.made import LEANS, NO_LEAN, OVER, blocking, judged, measure, measured, rehearsal, repair

WORD = {"claimed": "recorded", "before_generation": True, "release_after_receipt": True}


@pytest.mark.parametrize(
    ("lean", "given", "carried_by", "blocks"),
    [
        (LEANS, {}, "lean", []),
        (NO_LEAN, {}, None, ["maybe_seen"]),
        (None, {}, None, ["maybe_seen"]),
        ({"z": 2.2, "p_value": 0.014}, {}, None, ["maybe_seen"]),
        (NO_LEAN, WORD, "operators_word", []),
        (NO_LEAN, WORD | {"before_generation": False}, None, ["maybe_seen"]),
        (NO_LEAN, WORD | {"release_after_receipt": False}, None, ["release_is_older"]),
        (NO_LEAN, WORD | {"claimed": "declared"}, None, ["maybe_seen"]),
        (NO_LEAN, {"statement": "Cut before generation.", "rounds_run_here": True}, None, ["maybe_seen"]),
        (NO_LEAN, {"generator": {"kind": "artificial"}}, "artificial", []),
        (LEANS, {"generator": {"kind": "artificial"}}, "artificial", ["artificial_but_leans"]),
        (LEANS, WORD | {"generator": {"kind": "artificial"}}, "operators_word", ["artificial_but_leans"]),
        (NO_LEAN, {"generator": {"epsilon": 3}}, "private", []),
        (NO_LEAN, {"generator": {"epsilon": 3.1}}, None, ["maybe_seen"]),
        (LEANS, {"claimed": "unattested"}, "lean", ["weak_provenance"]),
        (NO_LEAN, {"repair": repair(LEANS)}, "lean", []),
        (LEANS, {"repair": repair(NO_LEAN)}, None, ["maybe_seen"]),
    ],
)
def test_a_pass_needs_a_reason_to_believe_that_the_holdout_was_unseen(lean, given, carried_by, blocks):
    result = judged(measured(lean=lean), **given)
    assert (result.holdout.carried_by, blocking(result)) == (carried_by, blocks)
    assert result.verdict == ("inconclusive" if blocks else "within_limits")
    assert result.next_steps


def test_a_holdout_that_carries_no_pass_can_still_fail_a_release():
    assert judged(measured(measure("membership", OVER), lean=NO_LEAN), claimed="unattested").verdict == "exceeds"


@pytest.mark.parametrize(
    ("claimed", "blocks"), [("unattested", True), ("declared", True), ("recorded", False), ("witnessed", False)]
)
def test_a_public_release_needs_a_recorded_holdout(claimed, blocks):
    assert ("weak_provenance" in blocking(judged(measured(), "public-release", claimed=claimed))) == blocks


def test_a_statement_that_could_not_be_checked_carries_no_pass():
    check = {"check": "population", "contradicts": False, "tested": False, "detail": {"code": "check.too_few"}}
    assert blocking(judged(measured(holdout_checks=[check]))) == ["unchecked_statement"]
    assert blocking(judged(measured(holdout_checks=[check, check | {"tested": True}]))) == ["unchecked_statement"]


@pytest.mark.parametrize(
    ("rounds", "given", "blocks"),
    [
        (rehearsal(), {"rounds_run_here": True}, []),
        (rehearsal(), {"statement": "Trained afresh in each round."}, []),
        (rehearsal(), WORD, ["rounds_maybe_seen"]),
        (rehearsal(closeness=False), {"rounds_run_here": True}, ["not_tied"]),
        (rehearsal(columns=False), {"rounds_run_here": True}, ["not_tied"]),
        (rehearsal(size=None), {"rounds_run_here": True}, ["not_tied"]),
        (None, {"rounds_run_here": True}, ["not_tied", "not_tied"]),
    ],
)
def test_a_rehearsal_passes_a_release_only_when_it_is_tied_to_the_rounds(rounds, given, blocks):
    result = judged(measured(regime="rehearsed", rehearsal=rounds, lean=NO_LEAN), **{"claimed": "recorded"} | given)
    assert (result.regime, blocking(result)) == ("rehearsed", blocks)
    assert result.verdict == ("inconclusive" if blocks else "within_limits")


def test_a_policy_can_refuse_rehearsals():
    policy = parse_policy(load_policy().source.replace(b"accepted = true", b"accepted = false"))
    assert blocking(judged(measured(regime="rehearsed", rehearsal=rehearsal()), policy)) == ["rehearsal_not_accepted"]
