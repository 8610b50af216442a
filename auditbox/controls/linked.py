"""A simulated hospital as linked tables: patients, their stays, each stay's prescriptions, and a list of drugs."""

import numpy as np
import pandas as pd

from auditbox.controls.hospital import DIAGNOSES, patients

Tables = dict[str, pd.DataFrame]

_DRUG_CLASSES = ("Heart", "Pain", "Airways", "Glucose", "Tumour", "Mood", "Liver", "Kidney")
_DRUGS_IN_A_CLASS = 5


def hospital(people: int, seed: int, first_id: int = 1) -> Tables:
    """Nobody in it is real. Hospitals drawn with different seeds are unrelated samples."""
    random = np.random.default_rng(seed)
    drawn = patients(people, seed)
    ids = first_id + np.arange(people)
    whose = np.repeat(np.arange(people), 1 + random.poisson(random.gamma(2, drawn.age.to_numpy() / 50)))
    usual = pd.Categorical(drawn.diagnosis, list(DIAGNOSES)).codes[whose]
    diagnosis = np.where(random.random(len(whose)) < 0.6, usual, random.integers(len(DIAGNOSES), size=len(whose)))
    days = pd.Series(7 + random.exponential(150, len(whose)).round()).groupby(whose).cumsum().to_numpy()
    stays = pd.DataFrame(
        {
            "stay_id": 10 * first_id + np.arange(len(whose)),
            "patient_id": ids[whose],
            "admitted": drawn.admitted.to_numpy()[whose] + pd.to_timedelta(days, "D"),
            "diagnosis": np.array(list(DIAGNOSES))[diagnosis],
            "nights": 1 + random.poisson(random.gamma(2.5, 1.8, len(whose))),
        }
    )
    stay = np.repeat(np.arange(len(stays)), random.poisson(1.2, len(stays)))
    prescriptions = pd.DataFrame(
        {
            "stay_id": stays.stay_id.to_numpy()[stay],
            "drug_id": 1
            + _DRUGS_IN_A_CLASS * diagnosis[stay].astype(int)
            + random.integers(_DRUGS_IN_A_CLASS, size=len(stay)),
            "dose_mg": random.choice([5, 10, 20, 40, 80], len(stay)),
        }
    )
    classes = np.repeat(_DRUG_CLASSES, _DRUGS_IN_A_CLASS)
    return {
        "patients": drawn.assign(patient_id=ids)[["patient_id", "age", "sex", "district", "height_cm", "weight_kg"]],
        "stays": stays,
        "prescriptions": prescriptions,
        "drugs": pd.DataFrame({"drug_id": 1 + np.arange(len(classes)), "class": classes}),
    }


def with_moved_histories(sound: Tables, train: Tables, seed: int) -> Tables:
    """The sound release's patients, each given a member's real stays and prescriptions, moved by up to half a year."""
    random = np.random.default_rng(seed)
    members, stays = train["patients"].patient_id, train["stays"]
    fresh = pd.Series(random.permutation(sound["patients"].patient_id)[: len(members)], members)
    shift = pd.Series(pd.to_timedelta(random.integers(-180, 181, len(members)), "D"), members)
    moved = stays.assign(patient_id=stays.patient_id.map(fresh), admitted=stays.admitted + stays.patient_id.map(shift))
    moved = moved.sort_values(["patient_id", "admitted"], ignore_index=True)
    numbers = pd.Series(sound["stays"].stay_id.min() + np.arange(len(moved)), moved.stay_id)
    prescriptions = train["prescriptions"].assign(stay_id=train["prescriptions"].stay_id.map(numbers))
    return sound | {
        "stays": moved.assign(stay_id=numbers.to_numpy()),
        "prescriptions": prescriptions.sort_values("stay_id", kind="stable", ignore_index=True),
    }
