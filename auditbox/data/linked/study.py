"""Any sources to one `Study`. Each of several tables takes the steps of a single one."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from auditbox.data import loading
from auditbox.data.fingerprint import fingerprint
from auditbox.data.formats.reading import Part, Source
from auditbox.data.linked.intake import intake_of
from auditbox.data.linked.linking import link
from auditbox.data.linked.lookups import with_lookups
from auditbox.data.linked.model import LinkedTable
from auditbox.data.linked.sources import Files, are_linked, bare, named, read_source
from auditbox.data.linked.times import with_time
from auditbox.data.model import Aligned, Codes, Study, Table
from auditbox.data.values.spelling import File
from auditbox.errors import InputError
from auditbox.evidence.plan import Plan, name_key

_VERSION = b"auditbox linked tables fingerprint 1\n"

Fingerprints = Mapping[str, str]


def load(
    *,
    synthetic: Source,
    train: "Source | None" = None,
    holdout: "Source | None" = None,
    also_released: Sequence[Source] = (),
    plan: Plan,
    scratch: Path | None = None,
    progress: loading.Progress = lambda stage, done: None,
) -> Study:
    """Reads single tables or linked ones, in any mix of formats. Temporary files go in `scratch`."""
    sources: dict[Part, Source | None] = {"train": train, "holdout": holdout, "release": synthetic}
    given = {part: source for part, source in sources.items() if source is not None}
    if not are_linked(given, plan, scratch) or (train is None and (holdout is not None or also_released)):
        study = loading.load(
            synthetic=synthetic,
            train=train,
            holdout=holdout,
            also_released=also_released,
            plan=plan,
            scratch=scratch,
            progress=progress,
        )
        return _alone(study, plan)
    files: dict[Part, dict[str, File]] = {}
    for part, source in given.items():
        progress("Reading", len(files) / (len(given) + 1))
        files[part] = read_source(source, part, plan, scratch)
    return study_of(files, plan, earlier=[read_source(source, "release", plan, scratch) for source in also_released])


def study_of(files: Files, plan: Plan, *, earlier: Sequence[Mapping[str, File]] = ()) -> Study:
    """The files are not changed, so they can serve again with another release."""
    if all(len(tables) == 1 for tables in (*files.values(), *earlier)):
        alone = {part: file for part, tables in files.items() for file in tables.values()}
        before_it = [file for tables in earlier for file in tables.values()]
        return _alone(loading.study_of(alone, plan, earlier=before_it), plan)
    tables = link(files, plan)
    before = [link({**files, "release": theirs}, plan) for theirs in earlier]
    real = "train" in files
    wanted = [t for t in tables if not real or (t.kind == "people" and "release" in t.files)]
    prints = {table.name: _fingerprints(table) for table in tables if table not in wanted}
    remade = [t for t in tables if real and t.kind == "lookup" and _is_remade(prints[t.name])]
    studies: dict[str, Study] = {}
    joined = {table.name: with_lookups(table, remade) for table in wanted}
    for table in wanted:
        studies[table.name] = study = _study(joined[table.name], tables, before)
        prints[table.name] = study.fingerprints if joined[table.name] is table else _fingerprints(table)
    whole = _whole(files, prints.values())
    for number, theirs in enumerate(before, 1):
        whole[f"also_released_{number}"] = fingerprints(theirs)["release"]
    aligned = [each for study in studies.values() for each in study.tables]
    attacked = [study for study in studies.values() if study.tables and study.tables[0].columns]
    if real and not attacked:
        raise InputError(
            "The release and the training tables have no table in common with a column that can be compared; check "
            "that they are the right files, or give release_name for each table in the plan. To use one table of a "
            "workbook or database alone, set sheet or table under [files]."
        )
    if real and whole["train"] == whole.get("holdout"):
        raise InputError(
            "The holdout holds the same rows as the training tables, so one source was given twice; the holdout must "
            "be real people whom the generator never saw."
        )
    return Study(
        tables=tuple(study.tables[0] for study in attacked),
        intake=intake_of(tables, studies, before, plan),
        fingerprints=whole,
        with_earlier_releases=tuple((s.with_earlier_releases or s.tables)[0] for s in attacked if earlier),
        sketches=tuple(sketch for study in studies.values() for sketch in study.sketches),
        bare=tuple(each for each in aligned if not each.columns),
    )


def fingerprints(tables: Sequence[LinkedTable]) -> dict[str, str]:
    """One for each whole source, whatever its tables are called. Keys are part of the content, and so links are."""
    return _whole({part for table in tables for part in table.files}, [_fingerprints(table) for table in tables])


def _alone(study: Study, plan: Plan) -> Study:
    """A single table, with the column that orders each person's rows."""
    if not study.tables:
        return study
    if plan.tables:
        raise InputError(
            "The plan describes linked tables, but one table was given; give them all, or remove [tables]."
        )
    if plan.time and name_key(plan.shown(plan.time)) not in (name_key(column.name) for column in study.intake.columns):
        raise InputError(f"No file has a column named {plan.time!r}; correct time in the plan.")
    if plan.person is None:
        return study
    study = study.changed(lambda table: with_time(table, plan))
    columns = tuple(
        column.model_copy(update={"notes": (*column.notes, "orders each person's rows")})
        if column.name == study.tables[0].time
        else column
        for column in study.intake.columns
    )
    return replace(study, intake=study.intake.model_copy(update={"columns": columns}))


def _fingerprints(table: LinkedTable) -> Fingerprints:
    fields = loading.typed_fields(table.files, table.plan, check_plan=False)
    return {part: fingerprint(fields, part) for part in table.files}


def _whole(parts: Iterable[Part], tables: Iterable[Fingerprints]) -> dict[str, str]:
    every = list(tables)
    sorted_prints = {part: "".join(sorted(table.get(part, "") for table in every)) for part in parts}
    return {part: hashlib.sha256(_VERSION + prints.encode()).hexdigest() for part, prints in sorted_prints.items()}


def _is_remade(prints: Fingerprints) -> bool:
    return "release" in prints and prints["release"] != prints.get("train")


def _study(table: LinkedTable, tables: Sequence[LinkedTable], before: Sequence[Sequence[LinkedTable]]) -> Study:
    if table.first == "release":
        return loading.study_of(table.files, table.plan, name=table.shown, check_plan=False)
    released, earlier, following = [], [], 0
    for theirs in (tables, *before):
        own = next(each for each in theirs if bare(each.name) == bare(table.name))
        everyone = np.unique(np.concatenate([each.people.get("release", np.empty(0, np.int32)) for each in theirs]))
        if "release" in own.people:
            released.append((following + np.searchsorted(everyone, own.people["release"])).astype(np.int32))
            earlier.append(own.files["release"])
        following += len(everyone)
    people: dict[Part, Codes] = {**table.people, "release": np.concatenate(released)}
    study = loading.study_of(
        table.files, table.plan, earlier=earlier[1:], people=people, name=table.shown, check_plan=False
    )
    timed = study.changed(lambda aligned: with_time(aligned, table.plan))
    return replace(
        timed, tables=tuple(_with_keys(each, table, tables) for each in (*timed.tables, *timed.bare)), bare=()
    )


def _with_keys(aligned: Aligned, table: LinkedTable, tables: Sequence[LinkedTable]) -> Aligned:
    """With each row's person key, and its row in the deepest table that it hangs from."""
    parents = {column: named(name, tables) for column, name in table.links.items()}
    usable = [
        c for c, p in parents.items() if p.kind == "people" and table.parents.get(c, {}).keys() == table.files.keys()
    ]
    column = max(usable, key=lambda each: tables.index(parents[each]), default=None)

    def side(own: Table, part: Part) -> Table:
        keys = np.where(table.people[part] < table.named_people, table.people[part], -1).astype(np.int32)
        return replace(own, keys=keys, parents=table.parents[column][part] if column else None)

    return replace(
        aligned,
        parent=parents[column].shown if column else None,
        train=side(aligned.train, "train"),
        release=side(aligned.release, "release"),
        holdout=aligned.holdout and side(aligned.holdout, "holdout"),
    )
