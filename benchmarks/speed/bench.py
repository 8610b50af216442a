"""What the rows share: tables to work on, a workspace, and the ways to run us and the peers."""

import gzip
import hashlib
import json
import secrets
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from peers import HERE, WORK, peer_python, released_python
from timing import timed

SAMPLED = ("flights", "cart", "linked")
VERDICTS = (0, 10, 11)


@dataclass
class Bench:
    folder: Path
    """A temporary folder for the workspace and the bundles."""
    corpus: Path | None
    scale: float
    repeats: int
    peer_base: str
    peer_timings: dict
    """By work and data. Those that are here already are not measured again."""
    interpreter: Path = Path(sys.executable)

    def __post_init__(self):
        self.environment = {"AUDITBOX_PASSPHRASE": secrets.token_urlsafe()}
        self.workspace = Path(tempfile.mkdtemp(dir=self.folder), "workspace")
        self.command("init", "--workspace", self.workspace, "--identity", "dpo@example.org")
        self.audit(self.made_up("mixed", 600, 300, 600), once=True)  # so that no row pays for compiling

    @cached_property
    def released(self):
        """The same bench for the last release."""
        return replace(self, interpreter=released_python())

    @property
    def few_repeats(self):
        return min(self.repeats, 3)

    def scaled(self, count, least=300):
        return max(round(count * self.scale), least)

    def made_up(self, shape, *rows):
        """The paths of train, holdout and release, which are kept for later runs."""
        rows = [str(self.scaled(count)) for count in rows]
        recipe = HERE / ("samples.py" if shape in SAMPLED else "made_up.py")
        folder = WORK / "tables" / "-".join([shape, *rows, digest([recipe])])
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            partial.mkdir(parents=True, exist_ok=True)
            subprocess.run([sys.executable, recipe, shape, partial, *rows], check=True)
            partial.rename(folder)
        return [next(folder.glob(f"{name}*")) for name in ("train", "holdout", "release")]

    def adult(self, *rows):
        """The first rows of adult-medium and its CART release, or a made-up table of that size without the corpus."""
        if not self.corpus:
            return self.made_up("mixed", *rows)
        files = [self.corpus / "adult-medium" / f"{name}.csv.gz" for name in ("train", "holdout", "cart")]
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for path, count in zip(files, rows, strict=True):
            with gzip.open(path) as whole, gzip.open(folder / path.name, "wb") as part:
                part.writelines(islice(whole, 1 + self.scaled(count)))
        return [folder / path.name for path in files]

    def command(self, *arguments, accept=(0,), **environment):
        return timed(
            [self.interpreter.with_name("auditbox"), *arguments],
            environment=self.environment | environment,
            accept=accept,
        )

    def typical(self, run, once=False):
        runs = sorted((run() for _ in range(1 if once else self.repeats)), key=lambda each: each["seconds"])
        return runs[len(runs) // 2]

    def audit(self, files, *more, once=False, command="run", **environment):
        """The whole signed audit through the command line, start-up included."""

        def run():
            bundle = Path(tempfile.mkdtemp(dir=self.folder), "bundle" if command == "run" else "repaired.csv")
            inputs = ["--train", files[0], "--holdout", files[1], "--synthetic", files[2]]
            options = ["--workspace", self.workspace, "--holdout-statement", "Cut at random.", "--out", bundle]
            return self.command(command, *inputs, *options, *more, accept=VERDICTS, **environment) | {"bundle": bundle}

        return self.typical(run, once)

    def python(self, how, files, *only, once=False):
        return self.typical(lambda: timed([self.interpreter, HERE / "ours.py", how, *files, *only]), once)

    def peer(self, script, files, *options, turn=0):
        key = " ".join([script, *map(str, [*options, turn]), digest([HERE / script, HERE / "peers.txt", *files])])
        if key not in self.peer_timings:
            ran = timed([peer_python(self.peer_base), HERE / script, *files, *options])
            self.peer_timings[key] = {name: ran[name] for name in ("seconds", "peak", "targets") if name in ran}
        return self.peer_timings[key]


def measurements(run):
    return json.loads((run["bundle"] / "evidence.json").read_bytes())["measurements"]


def digest(paths):
    contents = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths)
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]
