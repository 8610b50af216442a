"""What a worker does once it is confined. Each job imports the analysis libraries that it needs, and no others."""

import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import Any

from auditbox.evidence.plan import Plan
from auditbox.sandbox.channel import Channel
from auditbox.sandbox.scratch import Scratch


def audit(
    parent: Channel,
    scratch: Scratch,
    *,
    synthetic: Path,
    train: Path | None,
    holdout: Path | None,
    plan: str,
    seed: int,
    annex: str | None,
) -> str:
    from auditbox.data import load

    # Reading often lets go of the interpreter's lock, so the engine is imported meanwhile.
    sys.setswitchinterval(0.0005)
    importing = ThreadPoolExecutor(1).submit(import_module, "auditbox.engine")
    parsed = Plan.model_validate_json(plan)
    study = load(synthetic=synthetic, train=train, holdout=holdout, plan=parsed, scratch=scratch.temporary)
    parent.ask("loaded", study.fingerprints)
    importing.result()
    from auditbox.engine import measure

    return measure(
        study,
        parsed,
        seed=seed,
        progress=lambda stage, done: parent.send("progress", [stage, float(done)]),
        annex=scratch.out / annex if annex else None,
    ).model_dump_json()


def split(
    parent: Channel, scratch: Scratch, *, real: Path, plan: str, seed: int, holdout_size: int | float | None
) -> dict[str, Any]:
    from auditbox.data.split import count_people, split_file

    parsed = Plan.model_validate_json(plan)
    if holdout_size is None:
        holdout_size = parent.ask("people", count_people(real, plan=parsed, scratch=scratch.temporary))
    cut = split_file(real, scratch.out, plan=parsed, holdout_size=holdout_size, seed=seed, scratch=scratch.temporary)
    return {
        "train": _name(cut.train, scratch),
        "holdout": _name(cut.holdout, scratch),
        "train_people": cut.train_people,
        "holdout_people": cut.holdout_people,
        "fingerprints": cut.fingerprints,
    }


def propose(parent: Channel, scratch: Scratch, *, train: Path, synthetic: Path, plan: str) -> str:
    from auditbox.data.propose import propose_plan

    return propose_plan(
        train=train, synthetic=synthetic, plan=Plan.model_validate_json(plan), scratch=scratch.temporary
    )


def demo_data(parent: Channel, scratch: Scratch) -> dict[str, Any]:
    from auditbox.controls.demo import write_demo

    files = write_demo(scratch.out)
    return {
        "train": _name(files.train, scratch),
        "holdout": _name(files.holdout, scratch),
        "plan": _name(files.plan, scratch),
        "releases": {label: _name(path, scratch) for label, path in files.releases.items()},
    }


def compile_kernels(parent: Channel, scratch: Scratch) -> None:
    """Also leaves Python's bytecode for the libraries, which some installers omit and no other worker can write."""
    from auditbox import data
    from auditbox.warm_up import warm_up

    for reader in walk_packages(data.__path__, "auditbox.data."):
        import_module(reader.name)
    import_module("sklearn.tree")
    warm_up()


def _name(path: Path, scratch: Scratch) -> str:
    return str(path.relative_to(scratch.out))
