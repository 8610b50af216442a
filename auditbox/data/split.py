"""A random cut of the real file, by person, made before anything is generated."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from auditbox.data.fingerprint import fingerprint
from auditbox.data.formats import reading as formats
from auditbox.data.formats import writing
from auditbox.data.formats.raw import RawTable
from auditbox.data.formats.reading import Part
from auditbox.data.loading import read_files, typed_fields
from auditbox.data.model import Codes, Flags
from auditbox.data.roles import has_undeclared_repeats
from auditbox.data.values.coding import code_people
from auditbox.data.values.fields import Field, check_names, person_field
from auditbox.errors import AuditboxError, InputError
from auditbox.evidence.plan import Files, Plan

_PARTS: tuple[Part, Part] = ("train", "holdout")


@dataclass(frozen=True)
class Split:
    train: Path
    holdout: Path
    train_people: int
    holdout_people: int
    fingerprints: dict[str, str]
    """By "train" and "holdout", as `load` gives them, and by "real" for the whole file."""


def count_people(real: str | os.PathLike[str], *, plan: Plan, scratch: Path | None = None) -> int:
    _, _, people = _read(Path(real), plan, scratch)
    return int(people.max()) + 1


def split_file(
    real: str | os.PathLike[str],
    out_dir: str | os.PathLike[str],
    *,
    plan: Plan,
    holdout_size: int | float,
    seed: int,
    scratch: Path | None = None,
) -> Split:
    """Writes `train.*` and `holdout.*`, or nothing. `holdout_size` is a number of people, or a fraction of them."""
    source, out = Path(real), Path(out_dir)
    table, fields, people = _read(source, plan, scratch)
    everyone = int(people.max()) + 1
    size = _holdout_people(holdout_size, everyone)
    held_out = (np.random.default_rng(seed).permutation(everyone) < size)[people]
    kind = formats.format_of(source)
    targets = {part: out / f"{part}{writing.suffix_for(source, kind)}" for part in _PARTS}
    chosen = dict(zip(_PARTS, (~held_out, held_out), strict=True))
    with _drafted(out, list(targets.values())) as names:
        drafts = dict(zip(_PARTS, names, strict=True))
        parts = {drafts[part]: _in_source(chosen[part], table, kind) for part in _PARTS}
        writing.write_parts(source, kind, table.origin, parts)
        fingerprints = _read_back(drafts, chosen, plan, scratch)
    fingerprints["real"] = fingerprint(fields, "real")
    return Split(targets["train"], targets["holdout"], everyone - size, size, fingerprints)


def _read(source: Path, plan: Plan, scratch: Path | None) -> tuple[RawTable, list[Field], Codes]:
    files = read_files({"real": source}, plan, scratch)
    table = files["real"].table
    fields = typed_fields(files, plan, check_plan=False)
    check_names([name for name, column in plan.columns.items() if column.role == "person"], fields)
    person = person_field(fields)
    repeated = [field for field in fields if field.plan.role is None and has_undeclared_repeats(field)]
    if person is None and repeated:
        raise repeated[0].refusal(
            "real",
            "looks like an identifier and repeats, so a cut by rows would put one person on both sides; "
            "name the person column with --person, or give this one a role in the plan",
        )
    return table, fields, code_people(person, {"real": table.rows})["real"]


def _holdout_people(size: int | float, everyone: int) -> int:
    people = round(size * everyone) if 0 < size < 1 else size
    if not 0 < people < everyone or people != int(people):
        raise InputError(
            f"A holdout of {size:g} cannot be cut from {everyone:,} people; give a fraction between 0 and 1, "
            "or a number of people, that leaves someone on each side."
        )
    return int(people)


def _in_source(chosen: Flags, table: RawTable, kind: str) -> Flags:
    """The same choice among the source's own rows, where empty ones count too. Text is written without them."""
    if table.kept is None or kind == "delimited text":
        return chosen
    marks = np.zeros(len(table.kept), bool)
    marks[table.kept] = chosen
    return marks


def _read_back(drafts: dict[Part, Path], chosen: dict[Part, Flags], plan: Plan, scratch: Path | None) -> dict[str, str]:
    plan = plan.model_copy(update={"files": Files(train=plan.files.train, holdout=plan.files.train)})
    files = read_files(drafts, plan, scratch)
    if any(file.table.rows != chosen[part].sum() for part, file in files.items()):
        raise AuditboxError("The cut files do not read back with the rows that were chosen, so they were not kept.")
    fields = typed_fields(files, plan, check_plan=False)
    return {part: fingerprint(fields, part) for part in files}


@contextmanager
def _drafted(out: Path, targets: list[Path]) -> Iterator[list[Path]]:
    """Hidden names to write to. Those files take the targets' names together, or everything is removed."""
    new_folders = [folder for folder in (out, *out.parents) if not folder.exists()]
    prefix = f".draft-{secrets.token_hex(8)}-"
    drafts = [out / f"{prefix}{target.name}" for target in targets]
    claimed: list[Path] = []
    try:
        out.mkdir(parents=True, exist_ok=True)
        if earlier := sorted(path for path in out.iterdir() if path.name.partition(".")[0] in _PARTS):
            raise FileExistsError(0, "", str(earlier[0]))
        yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            target.touch(exist_ok=False)
            claimed.append(target)
            draft.replace(target)
    except BaseException as error:
        for path in (*claimed, *out.glob(f"*{prefix}*")):
            path.unlink()
        for made in new_folders:
            with suppress(OSError):
                made.rmdir()
        if isinstance(error, FileExistsError):
            name = Path(error.filename).name
            raise InputError(f"{name} already exists and is never overwritten; choose a new output folder.") from None
        if isinstance(error, Exception) and not isinstance(error, AuditboxError | MemoryError):
            # The writers' own messages quote cells.
            cause = error.strerror if isinstance(error, OSError) else f"try it as CSV ({type(error).__name__})"
            raise InputError(f"The cut files cannot be written: {cause}.") from None
        raise
