"""The steps from one table's files to a `Study`: read, type, reconcile, code."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from auditbox.data import identifiers as echoes
from auditbox.data.earlier import joined
from auditbox.data.fingerprint import contents_of, digest_of, fingerprint
from auditbox.data.formats import reading as formats
from auditbox.data.formats.reading import Part, Source
from auditbox.data.intake import file_read, intake_of
from auditbox.data.model import Aligned, Codes, ReleasedColumn, Study, Table
from auditbox.data.reconcile.footing import reconcile
from auditbox.data.reconcile.status import first_status, is_attacked, is_tripwire
from auditbox.data.roles import set_roles
from auditbox.data.sketch import sketch
from auditbox.data.threads import FEW_ROWS, each
from auditbox.data.values.coding import code, code_people, in_content_order, in_real_terms
from auditbox.data.values.fields import Field, align, person_field
from auditbox.data.values.spelling import File
from auditbox.data.values.typed import set_values
from auditbox.errors import InputError
from auditbox.evidence.plan import Plan

Progress = Callable[[str, float], None]
"""Takes the stage's name and the share of loading that is done."""
Done = Callable[[float], None]

_READING = 0.7
"""About the share of loading that reading a large CSV file takes."""


def load(
    *,
    synthetic: Source,
    train: "Source | None" = None,
    holdout: "Source | None" = None,
    also_released: Sequence[Source] = (),
    plan: Plan,
    scratch: Path | None = None,
    progress: Progress = lambda stage, done: None,
) -> Study:
    """Reads the files, which may be of any mix of formats. Temporary files go in `scratch`."""
    if train is None and (holdout is not None or also_released):
        given = "An earlier release" if holdout is None else "A holdout"
        raise InputError(f"{given} is of no use without the training file; give both.")
    sources: dict[Part, Source | None] = {"train": train, "holdout": holdout, "release": synthetic}
    files = read_files(sources, plan, scratch, lambda done: progress("Reading", _READING * done))
    earlier = [read_files({"release": source}, plan, scratch)["release"] for source in also_released]
    return study_of(
        files,
        plan,
        earlier=earlier,
        progress=lambda done: progress("Lining up columns", _READING + (1 - _READING) * done),
    )


def read_files(
    sources: Mapping[Part, "Source | None"], plan: Plan, scratch: Path | None, progress: Done = lambda done: None
) -> dict[Part, File]:
    given = {part: source for part, source in sources.items() if source is not None}
    shares = dict.fromkeys(given, 0.0)

    def report(part: Part, done: float) -> None:
        shares[part] = done
        progress(sum(shares.values()) / len(shares))

    def read(part: Part) -> File:
        origin = formats.origin_of(given[part], part, plan, scratch, partial(report, part))
        return File(formats.read(given[part], origin))

    progress(0.0)
    rows = sum(formats.known_rows(source) or FEW_ROWS for source in given.values())
    return dict(zip(given, each(read, given, rows), strict=True))


def study_of(
    files: Mapping[Part, File],
    plan: Plan,
    *,
    earlier: Sequence[File] = (),
    people: Mapping[Part, Codes] | None = None,
    check_plan: bool = True,
    name: str | None = None,
    progress: Done = lambda done: None,
) -> Study:
    """One table's study. The files are not changed, so they can serve again with another release.

    `people` says whose each row is, in place of the plan's person column. Its "release" runs on through the rows of the
    `earlier` releases. A `name` makes it one of several linked tables: it goes before each column's, and the table may
    have nothing to compare.
    """
    fields = typed_fields(files, plan, check_plan=check_plan and "train" in files, table=name)
    progress(0.2)
    contents = dict(zip(files, each(partial(contents_of, fields), files, fields[0].rows), strict=True))
    fingerprints: dict[str, str] = dict(zip(files, each(digest_of, contents.values(), fields[0].rows), strict=True))
    sketches = (sketch(contents["train"]),) if "train" in files else ()
    del contents
    if "train" not in files:
        for field in fields:
            field.status = first_status(field)
        return Study((), intake_of(files, fields, {}), fingerprints)
    if name is None and fingerprints["train"] == fingerprints.get("holdout"):
        raise InputError(
            f"{files['holdout'].table.origin.name} holds the same rows as the training file, so one file was given "
            "twice; the holdout must be real people whom the generator never saw."
        )
    progress(0.4)
    releases = [_reconciled(files, fields, plan)]
    if name is None:
        _check_something_is_attacked(files["release"], releases[0])
    for number, file in enumerate(earlier, 1):
        theirs = {**files, "release": file}
        fields = typed_fields(theirs, plan, check_plan=False, table=name)
        fingerprints[f"also_released_{number}"] = fingerprint(fields, "release")
        releases.append(_reconciled(theirs, fields, plan))
    progress(0.6)
    rows = [file.table.rows for file in (files["release"], *earlier)]
    people = people or _people(files, releases, rows)
    together = (_coded(joined(releases, rows), people, name),) if earlier else ()
    people = {**people, "release": people["release"][: rows[0]]}
    table = _coded(releases[0], people, name, files["release"])
    progress(1.0)
    intake = intake_of(files, releases[0], people).model_copy(update={"also_released": tuple(map(file_read, earlier))})
    return Study((table,), intake, fingerprints, together, sketches)


def typed_fields(files: Mapping[Part, File], plan: Plan, *, check_plan: bool, table: str | None = None) -> list[Field]:
    """The columns of all files, each with its type, its values and its role."""
    fields = align(files, plan, check_plan=check_plan)
    for field in fields:
        field.name = field.name if table is None else f"{table}.{field.name}"
        _set_values(field, plan)
    set_roles(fields)
    return fields


def _set_values(field: Field, plan: Plan) -> None:
    set_values(field, (*plan.missing, *field.plan.missing))


def _reconciled(files: Mapping[Part, File], fields: Sequence[Field], plan: Plan) -> list[Field]:
    fields = reconcile(fields, partial(_set_values, plan=plan))
    needed = [field for field in fields if field.role == "person" or is_attacked(field)]
    for part, file in files.items():
        lacking = [repr(field.said) for field in needed if part not in field.cells]
        if lacking and part != "release":
            raise InputError(
                f"{file.table.origin.name} lacks the column{'s' * (len(lacking) > 1)} {', '.join(lacking)}; "
                "the training file and the holdout must be cut from one table."
            )
    return fields


def _check_something_is_attacked(release: File, fields: Sequence[Field]) -> None:
    if not any(field.status == "attacked" for field in fields):
        shared = any("train" in field.cells and "release" in field.cells for field in fields)
        cause = (
            " that can be compared: each shared one is an identifier, free text, excluded, constant or empty."
            if shared
            else "; check that they are the right files, or give release_name for each column in the plan."
        )
        raise InputError(f"{release.table.origin.name} and the training file have no column in common{cause}")


def _people(files: Mapping[Part, File], releases: Sequence[Sequence[Field]], rows: Sequence[int]) -> dict[Part, Codes]:
    """The real people, and each release's own after those of the release before it."""
    people = code_people(person_field(releases[0]), {p: f.table.rows for p, f in files.items() if p != "release"})
    released, following = [], 0
    for fields, count in zip(releases, rows, strict=True):
        person = person_field(fields)
        key = person if person and person.status != "not_released" else None
        released.append(code_people(key, {"release": count})["release"] + following)
        following = int(released[-1].max()) + 1
    return people | {"release": np.concatenate(released)}


def _coded(
    fields: Sequence[Field], people: Mapping[Part, Codes], name: str | None, release: File | None = None
) -> Aligned:
    searched = echoes.identifiers([field for field in fields if field.whole is None])
    for field, _ in searched:
        if field and field.status == "untested" and not field.is_split:
            field.status = "searched"
    attacked = list(filter(is_attacked, fields))
    field_of = dict(zip(each(code, attacked, fields[0].rows), attacked, strict=True))
    columns = in_content_order(list(field_of))
    attacked = [field_of[column] for column in columns]
    person = person_field(fields)
    keys = {part: codes - 1 for part, codes in code(person).codes.items()} if person else {}
    tables = {}
    for part, whose in people.items():
        codes = np.empty((len(columns), len(whose)), np.int32)
        for row, column in zip(codes, columns, strict=True):
            row[:] = column.codes.pop(part)
        tables[part] = Table(codes, whose, keys=keys.get(part))
    return Aligned(
        columns=tuple(column.column for column in columns),
        train=tables["train"],
        release=tables["release"],
        holdout=tables.get("holdout"),
        identifiers=tuple(identifier for _, identifier in searched),
        unpaired={c: field.unpaired for c, field in enumerate(attacked) if field.unpaired},
        name=name,
        originals={c: code(field, in_real_terms(field)).apart() for c, field in enumerate(attacked) if field.originals},
        excluded=tuple(code(f).apart() for f in fields if is_tripwire(f) and f.cells.keys() == people.keys()),
        released=_released(release, fields, attacked) if release else (),
    )


def _released(release: File, fields: Sequence[Field], attacked: Sequence[Field]) -> tuple[ReleasedColumn, ...]:
    columns = []
    for reading in release.readings:
        own = [field for field in fields if field.readings.get("release") is reading]
        whole = own[0].whole or own[0]
        places = tuple(attacked.index(field) for field in own if is_attacked(field))
        columns.append(ReleasedColumn(reading.raw, whole.name, whole.status, places))
    return tuple(columns)
