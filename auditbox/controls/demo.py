"""The files of the demo: simulated patients, and three releases made from them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from auditbox.controls.copula import gaussian_copula, parameters
from auditbox.controls.encoders import Parabolas, slide
from auditbox.controls.frames import rounded_like, shuffled
from auditbox.controls.hospital import patients
from auditbox.controls.leaks import with_copies
from auditbox.data.model import Floats

PEOPLE = 5_000
"""On each side: enough that chance does not leave the sound release inconclusive."""
COPIED_SHARE = 0.3

_HALF_YEAR = 183

_PLAN = """\
# The plan of the demo. Every patient is simulated.
purpose = "Developing a model of the length of hospital stays"
recipient = "A university research group, under a data sharing agreement"
membership_is_sensitive = true
holdout_statement = "The demo drew the holdout from the same simulation as the training file; no generator saw it."

# The demo declares the same generator for all three releases. Only for the sound one is that the whole truth.
[generator]
name = "Gaussian copula"
version = "1"
kind = "low-dimensional"
parameters = {parameters}
synthesis = "full"
filtered_by_distance = false
recipient_can_get_model = false
materials_reviewed = true

[columns]
age = {{ role = "quasi-identifier", reason = "Known to neighbours and employers" }}
sex = {{ role = "quasi-identifier", reason = "Known to neighbours and employers" }}
district = {{ role = "quasi-identifier", reason = "In public registers" }}
admitted = {{ role = "quasi-identifier", reason = "An employer knows the first day of sick leave" }}
diagnosis = {{ role = "sensitive", reason = "Data concerning health" }}
"""


@dataclass(frozen=True)
class DemoFiles:
    train: Path
    holdout: Path
    plan: Path
    releases: dict[str, Path]


def write_demo(out_dir: Path) -> DemoFiles:
    """The same files every time, with a sound release, one that copies people and one that re-encodes them."""

    def write(name: str, table: pd.DataFrame) -> Path:
        path = out_dir / f"{name}.csv"
        table.to_csv(path, index=False, lineterminator="\n")
        return path

    out_dir.mkdir(parents=True, exist_ok=True)
    train = patients(PEOPLE, seed=1)
    sound = gaussian_copula(train, PEOPLE, seed=3)
    releases = {
        "sound": sound,
        "leaking": with_copies(sound, train, COPIED_SHARE, seed=4),
        "re-encoded": _re_encoded(train),
    }
    plan = out_dir / "plan.toml"
    plan.write_text(_PLAN.format(parameters=parameters(train)), encoding="utf-8")
    return DemoFiles(
        write("train", train),
        write("holdout", patients(PEOPLE, seed=2)),
        plan,
        {name: write(name, release) for name, release in releases.items()},
    )


def _re_encoded(train: pd.DataFrame) -> pd.DataFrame:
    """Each patient slid half a year along their own parabola, which takes them far from every real row."""

    def step(days: Floats) -> Floats:
        return np.where((days - days.min()) // _HALF_YEAR % 2, days - _HALF_YEAR, days + _HALF_YEAR)

    moved = slide(train, Parabolas.around(train, "admitted", margin=0.1), step)
    return shuffled(rounded_like(moved, train), np.random.default_rng(5))
