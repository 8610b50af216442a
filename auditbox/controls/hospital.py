"""A simulated hospital's admissions. Nobody in it is real, and every row is drawn independently."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from auditbox.data.model import Floats

DISTRICTS = {"Central": 0.28, "North": 0.22, "East": 0.18, "South": 0.17, "West": 0.15}

# The log-odds of each diagnosis for an average patient, and what a decade of age, 5 points of BMI and smoking add.
DIAGNOSES = {
    "Heart disease": (0.5, 0.35, 0.2, 0.5),
    "Injury": (0.5, -0.2, 0.0, 0.0),
    "Lung disease": (0.2, 0.15, 0.0, 1.0),
    "Diabetes": (0.3, 0.15, 0.6, 0.0),
    "Cancer": (-0.2, 0.3, 0.0, 0.5),
    "Depression": (-0.1, -0.2, 0.1, 0.3),
    "Liver disease": (-0.2, 0.0, 0.3, 0.4),
    "Kidney disease": (-0.1, 0.2, 0.2, 0.0),
}


def patients(n: int, seed: int) -> pd.DataFrame:
    """One admission for each of `n` patients. Aligned drawn with different seeds are unrelated samples."""
    random = np.random.default_rng(seed)
    age = 18 + 77 * random.beta(2.6, 2.2, n)
    decades = (age - 60) / 10
    male = random.random(n) < 0.49
    height = random.normal(163 + 13 * male - 0.7 * decades, 6.5)
    bmi = np.exp(random.normal(3.28 + 0.01 * decades, 0.16))
    heavy = (bmi - 27) / 5
    smoker = random.random(n) < 0.24 + 0.06 * male - 0.02 * decades
    diagnosis = _diagnoses(np.column_stack([np.ones(n), decades, heavy, smoker]), random)
    diabetic, heart = diagnosis == "Diabetes", diagnosis == "Heart disease"
    hba1c = np.exp(random.normal(3.62 + 0.02 * decades + 0.04 * heavy + 0.3 * diabetic, 0.13))
    cholesterol = np.exp(random.normal(1.6 + 0.015 * decades + 0.04 * heavy + 0.08 * heart, 0.19))
    return pd.DataFrame(
        {
            "age": age.astype(np.int64),
            "sex": np.where(male, "M", "F"),
            "district": random.choice(list(DISTRICTS), n, p=list(DISTRICTS.values())),
            "admitted": (np.datetime64("2023-01-01") + random.integers(730, size=n)).astype("datetime64[ns]"),
            "height_cm": height.round(1),
            "weight_kg": (bmi * (height / 100) ** 2).round(1),
            "smoker": smoker,
            "systolic_bp": random.normal(131 + 4 * decades + 4 * heavy + 8 * heart, 14).round().astype(np.int64),
            "cholesterol": np.where(random.random(n) < 0.06, np.nan, cholesterol.round(2)),
            "hba1c": np.where(random.random(n) < 0.12 * ~diabetic, np.nan, hba1c.round(1)),
            "stay_days": 1 + random.poisson(random.gamma(2.5, np.exp(0.6 + 0.12 * decades))),
            "diagnosis": diagnosis,
        }
    )


def _diagnoses(traits: Floats, random: np.random.Generator) -> NDArray[np.str_]:
    odds = traits @ np.array(list(DIAGNOSES.values())).T
    drawn: NDArray[np.str_] = np.array(list(DIAGNOSES))[np.argmax(odds + random.gumbel(size=odds.shape), axis=1)]
    return drawn
