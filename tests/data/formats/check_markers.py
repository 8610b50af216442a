"""Puts a marker in every cell, sheet name and title, and looks for it in all that `split` and `run` write or say.

python tests/data/formats/check_markers.py [--formats csv xlsx ...]
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from pypdf import PdfReader

MARKER = "Zqmarker"
NAMES = ["record", "email", "ward", "status", "code"]
TOPS = {
    "header": [NAMES],
    "no header": [],
    "title, header": [[f"Extract for {MARKER}"], [], NAMES],
    "caption, no header": [["Extract for:", MARKER]],
    "full notes, header": [[f"{MARKER}{letter}" for letter in "abcde"], NAMES],
}


def records(seed: int, people: int = 200) -> list[list[str]]:
    rng = np.random.default_rng(seed)
    return [
        [f"{MARKER}{n}", f"{MARKER}.{n}@example.org", *(f"{MARKER} {rng.integers(k)}" for k in (7, 3, 20))]
        for n in rng.choice(10**6, people, replace=False)
    ]


def save(rows: list[list[str]], path: Path) -> Path:
    """Formats that have names of their own take them from the first row, as pandas would."""
    if path.suffix == ".csv":
        path.write_text("".join(",".join(row) + "\n" for row in rows))
    elif path.suffix == ".xlsx":
        pd.DataFrame([row + [None] * (len(NAMES) - len(row)) for row in rows]).to_excel(
            path, sheet_name=MARKER, header=False, index=False
        )
    elif path.suffix == ".db":
        with closing(sqlite3.connect(path)) as db:
            unique = [f"{name} {place}" if rows[0].count(name) > 1 else name for place, name in enumerate(rows[0])]
            pd.DataFrame(rows[1:], columns=unique).to_sql(MARKER, db, index=False)
    else:
        pd.DataFrame(rows[1:], columns=rows[0]).set_index(rows[0][0]).to_json(path, orient="index")
    return path


def auditbox(folder: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    settings = {"AUDITBOX_PASSPHRASE": "only for this check", "AUDITBOX_WORKSPACE": str(folder / "workspace")}
    command = [sys.executable, "-m", "auditbox", *map(str, arguments)]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)


def text_of(path: Path) -> str:
    if path.suffix == ".pdf":
        return "".join(page.extract_text() for page in PdfReader(path).pages)
    return path.read_text("latin-1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", default=["csv", "xlsx", "db", "json"])
    found = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        auditbox(folder, "init", "--identity", "dpo@example.org").check_returncode()
        for number, (suffix, top) in enumerate(product(parser.parse_args().formats, TOPS)):
            if suffix in ("db", "json") and "," in top:
                continue
            real, release = (
                save(TOPS[top] + records(2 * number + n), folder / f"{number}-{n}.{suffix}") for n in (0, 1)
            )
            out, bundle = folder / f"cut{number}", folder / f"bundle{number}"
            cut = auditbox(folder, "split", real, "--out", out, "--before-generation")
            parts = ["--train", out / f"train.{suffix}", "--holdout", out / f"holdout.{suffix}"]
            given = ["--train", real] if cut.returncode else parts
            run = auditbox(folder, "run", *given, "--synthetic", release, "--out", bundle)
            files = [path for place in (out, bundle, folder / "workspace") for path in place.rglob("*")]
            kept = [text_of(path) for path in files if path.is_file() and path not in parts]
            leaks = sum(
                MARKER.casefold() in text.casefold() for text in (cut.stdout, cut.stderr, run.stdout, run.stderr, *kept)
            )
            found += leaks
            print(f"{suffix:5} {top:20} split exits {cut.returncode}, run exits {run.returncode:2}, markers in {leaks}")
    sys.exit(found > 0)


if __name__ == "__main__":
    main()
