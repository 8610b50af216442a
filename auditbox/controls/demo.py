"""The files of the demo: simulated patients and three releases made from them, and a hospital's linked tables."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from auditbox.controls.copula import gaussian_copula, parameters
from auditbox.controls.encoders import Parabolas, slide
from auditbox.controls.frames import numbers, numeric_columns, rounded_like, shuffled, with_numbers
from auditbox.controls.hospital import patients
from auditbox.controls.leaks import with_copies
from auditbox.controls.linked import hospital, with_moved_histories
from auditbox.data.model import Floats

PEOPLE = 5_000
"""On each side: enough that chance does not leave the sound release inconclusive."""
COPIED_SHARE = 0.3
LINKED_PEOPLE = 1_000
"""Few, so that the demo stays quick: its linked release leaks plainly."""

_HALF_YEAR = 183
_QUANTILES = np.linspace(0.005, 0.995, 50)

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

_LINKED_PLAN = """\
# The plan of the demo's linked tables. Their keys, links and time column are inferred.
purpose = "Developing a model of readmission"
recipient = "A university research group, under a data sharing agreement"
holdout_statement = "The demo drew the holdout from the same simulation as the training tables; no generator saw it."

[columns]
patient_id = { role = "person" }
"stays.diagnosis" = { role = "sensitive", reason = "Data concerning health" }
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
    sound = _with_real_spread(gaussian_copula(train, PEOPLE, seed=3), train)
    releases = {
        "sound": sound,
        "leaking": with_copies(sound, train, COPIED_SHARE, seed=4),
        "re-encoded": _re_encoded(train),
    }
    plan = out_dir / "plan.toml"
    plan.write_text(
        _PLAN.format(parameters=parameters(train) + len(_QUANTILES) * len(numeric_columns(train))), encoding="utf-8"
    )
    _write_linked(out_dir / "linked")
    return DemoFiles(
        write("train", train),
        write("holdout", patients(PEOPLE, seed=2)),
        plan,
        {name: write(name, release) for name, release in releases.items()},
    )


def _with_real_spread(release: pd.DataFrame, train: pd.DataFrame) -> pd.DataFrame:
    """Each number moved to its rank's place among the real quantiles.

    A release this faithful leans towards the members, which shows that the generator never saw the holdout.
    """
    columns = numeric_columns(train)
    drawn, real = numbers(release, columns), numbers(train, columns)
    ranks = pd.DataFrame(drawn).rank(method="first", pct=True).to_numpy()
    moved = [
        np.interp(own, _QUANTILES, np.nanquantile(theirs, _QUANTILES))
        for own, theirs in zip(ranks.T, real.T, strict=True)
    ]
    return rounded_like(with_numbers(release, columns, np.array(moved).T), train)


def _write_linked(folder: Path) -> None:
    """The release has made-up patients, and under their keys the members' real histories, moved in time."""
    train, holdout, sound = (hospital(LINKED_PEOPLE, seed, first_id=seed * 100_000) for seed in (1, 2, 3))
    for side, tables in (("train", train), ("holdout", holdout), ("release", with_moved_histories(sound, train, 4))):
        (folder / side).mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            table.to_csv(folder / side / f"{name}.csv", index=False, lineterminator="\n")
    (folder / "plan.toml").write_text(_LINKED_PLAN, encoding="utf-8")


def _re_encoded(train: pd.DataFrame) -> pd.DataFrame:
    """Each patient slid half a year along their own parabola, which takes them far from every real row."""

    def step(days: Floats) -> Floats:
        return np.where((days - days.min()) // _HALF_YEAR % 2, days - _HALF_YEAR, days + _HALF_YEAR)

    moved = slide(train, Parabolas.around(train, "admitted", margin=0.1), step)
    return shuffled(rounded_like(moved, train), np.random.default_rng(5))
