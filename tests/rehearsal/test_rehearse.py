import gc
from itertools import count

import numpy as np
import pandas as pd
import pytest

import auditbox
from auditbox.controls.copula import gaussian_copula
from auditbox.controls.hospital import patients
from auditbox.controls.leaks import with_copies
from auditbox.errors import InputError
from auditbox.experiment.view import View
from auditbox.judging import load_policy
from auditbox.rehearsal.size import number_of_rounds

REAL = patients(800, 0)


def rehearse(generate, synthetic, rounds=4, real=REAL, **options):
    seeds = count(100)
    return auditbox.rehearse(
        real=real, generate=lambda half: generate(half, next(seeds)), synthetic=synthetic, rounds=rounds, **options
    )


def ideal(half, seed):
    return patients(len(half), seed)


def untied(result):
    return [tie.detail.code for tie in result.measurements.rehearsal.ties if not tie.holds]


def test_a_sound_generator_passes_on_a_small_study():
    result = rehearse(ideal, patients(800, 1), "auto")
    assert (result.verdict, result.regime) == ("within_limits", "rehearsed"), result.summary
    assert result.findings.membership.risk.high < 0.06
    assert (result.attackers.reruns, "shadow_models" in result.findings.membership.attacks) == ("tested", True)


def test_the_rounds_are_the_control_for_a_few_copies_in_the_delivered_file():
    result = rehearse(ideal, pd.concat([patients(788, 1), REAL[:12]]).sample(frac=1, random_state=0), 8)
    worst = result.findings.copies.tripped[0]
    assert (result.verdict, worst.observed, worst.against, worst.rounds) == ("exceeds", 12, "rounds", None)


def test_beside_a_holdout_what_the_rounds_show_still_fails_a_release():
    def copying(half, seed):
        return with_copies(ideal(half, seed), half, 0.05, seed)

    result = rehearse(copying, patients(800, 1), 2, holdout=patients(800, 2), holdout_statement="Cut at random.")
    assert (result.regime, result.attackers.reruns != "tested") == ("residual", True)
    assert result.findings.copies.tripped[0].rounds == 2


def test_rounds_prove_nothing_that_the_holdout_beside_them_is_too_small_for():
    real = patients(2000, 0)[["age", "systolic_bp", "district"]]
    sound, few = (patients(people, people)[list(real)] for people in (2000, 6))
    result = rehearse(
        lambda half, seed: ideal(half, seed)[list(real)], sound, 8, real, holdout=few, holdout_statement="x"
    )
    assert result.measurements.shadow_models.advantage.high < 0.1
    assert result.findings.membership.outcome == "inconclusive"


def test_a_generator_that_copies_a_few_people_exceeds_whatever_is_delivered():
    result = rehearse(lambda half, seed: with_copies(ideal(half, seed), half, 0.03, seed), patients(800, 1))
    assert result.findings.copies.outcome == "exceeds"
    assert result.findings.copies.tripped[0].rounds == 4


@pytest.mark.parametrize(
    ("delivered", "why"),
    [
        (lambda: with_copies(patients(800, 1), REAL, 0.05, 0, noise=0.1), "rehearsal.closer"),
        (lambda: patients(800, 1).assign(**REAL[["age", "systolic_bp", "stay_days", "district"]]), "rehearsal.closer"),
        (lambda: patients(1600, 1), "rehearsal.larger"),
        (lambda: patients(800, 1).assign(district="East", diagnosis="Cancer", smoker=True), "rehearsal.farther"),
    ],
    ids=["blurred copies", "a block passed through", "twice the rows", "another kind"],
)
def test_the_rounds_vouch_for_no_release_that_is_unlike_theirs(delivered, why):
    result = rehearse(ideal, delivered(), 2)
    assert (untied(result), result.verdict == "within_limits") == ([why], False)


def test_a_column_that_was_not_rehearsed_is_not_vouched_for():
    result = rehearse(lambda half, seed: ideal(half, seed).drop(columns="smoker"), patients(800, 1), 2)
    assert "rehearsal.other_columns" in untied(result)


def test_what_the_recipient_has_counts_towards_the_size():
    assert untied(rehearse(ideal, patients(800, 1), 2, also_released=[patients(800, 2)])) == ["rehearsal.larger"]


def test_rounds_whose_generator_saw_everyone_are_no_control():
    def from_everyone(half, seed):
        return with_copies(patients(800, seed), REAL, 0.5, seed, noise=0.02).head(len(half))

    result = rehearse(from_everyone, gaussian_copula(REAL, 800, 0), 2)
    assert (result.regime, result.holdout.provenance) == ("naive", "contradicted")


def test_rounds_that_borrow_from_everyone_more_faintly_are_not_tied():
    def from_everyone(half, seed):
        borrowed = REAL.sample(len(half), random_state=seed).reset_index(drop=True)
        return ideal(half, seed).assign(**borrowed[["age", "systolic_bp", "stay_days", "district", "diagnosis", "sex"]])

    assert "rehearsal.seen" in untied(rehearse(from_everyone, from_everyone(REAL, 1), 2))


def test_a_generator_that_gives_one_release_for_every_round_is_refused():
    with pytest.raises(InputError, match="round-02 repeats the release of round-01"):
        rehearse(lambda half, seed: patients(400, 7), patients(800, 1), 2)


def hospital(people, seed):
    random, stays = np.random.default_rng(seed), 5 * people
    ids = 10_000 * seed + np.arange(people)
    return {
        "patients": patients(people, seed)[["age", "sex", "district"]].assign(patient_id=ids),
        "stays": pd.DataFrame(
            {
                "patient_id": random.choice(ids, stays),
                "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=stays), "D"),
                "ward": random.choice(list("ABCDEFGH"), stays),
            }
        ),
    }


def test_linked_tables_are_rehearsed_by_person_and_moved_histories_are_not_tied():
    real = hospital(200, 1)

    def generate(half, seed):
        assert half["stays"].patient_id.isin(half["patients"].patient_id).all()
        return hospital(len(half["patients"]), seed)

    sound = hospital(200, 2)
    stays = real["stays"]
    moved = stays.assign(
        day=stays.day + pd.to_timedelta(stays.patient_id % 61 - 30, "D"), patient_id=stays.patient_id + 10_000
    )
    results = [rehearse(generate, each, 2, real, person="patient_id") for each in (sound, sound | {"stays": moved})]
    assert [untied(result) for result in results] == [[], ["rehearsal.closer"]]
    assert results[0].measurements.rehearsal.people == 200


def test_fewer_people_and_stricter_policies_take_more_rounds():
    rounds = [number_of_rounds("auto", load_policy(), people) for people in (300, 800, 50_000)]
    assert rounds == sorted(set(rounds), reverse=True)
    assert (rounds[1] <= 30, rounds[-1]) == (True, 8)
    assert number_of_rounds("auto", load_policy("public-release"), 800) > rounds[1]


@pytest.mark.parametrize(("rounds", "people"), [(3, 800), (0, 800), (202, 800), ("many", 800), (2, 39), ("auto", 40)])
def test_a_number_of_rounds_that_cannot_serve_is_refused(rounds, people):
    with pytest.raises(InputError):
        number_of_rounds(rounds, load_policy(), people)


def test_the_views_of_earlier_rounds_do_not_pile_up():
    alive = []

    def count_views(stage, done):
        if stage.startswith("Round"):
            alive.append(sum(type(each) is View for each in gc.get_objects()))

    gc.collect()
    rehearse(ideal, patients(800, 1), 6, progress=count_views)
    assert alive == [alive[0]] * 3
