"""From files to a `Study`: read, link, reconcile, code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from auditbox.data.aligning import Prepared, prepare
from auditbox.data.formats.reading import Part, Source
from auditbox.data.intake import intake_of
from auditbox.data.linked.linking import fingerprints, link
from auditbox.data.linked.lookups import with_lookups
from auditbox.data.linked.model import LinkedTable
from auditbox.data.linked.sources import Files, read_source, read_sources
from auditbox.data.model import Study
from auditbox.data.reconcile.decoded import Decoder, no_decoder
from auditbox.data.values.spelling import File
from auditbox.errors import InputError, Problems
from auditbox.evidence.plan import Plan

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
    progress: Callable[[str, float], None] = lambda stage, done: None,
    decoder: Decoder = no_decoder,
    sketched: bool = False,
) -> Study:
    """Reads one table or linked ones, in any mix of formats. Temporary files go in `scratch`."""
    if train is None and (holdout is not None or also_released):
        given = "An earlier release" if holdout is None else "A holdout"
        raise InputError(f"{given} is of no use without the training file; give both.")
    sources: dict[Part, Source | None] = {"train": train, "holdout": holdout, "release": synthetic}
    files = read_sources(sources, plan, scratch, lambda done: progress("Reading", _READING * done))
    whole = len(next(iter(files.values()))) == 1
    earlier = [read_source(source, "release", plan, scratch, as_one=whole) for source in also_released]
    progress("Lining up columns", _READING)
    study = study_of(files, plan, earlier=earlier, decoder=decoder, sketched=sketched)
    progress("Lining up columns", 1.0)
    return study


def study_of(
    files: Files,
    plan: Plan,
    *,
    earlier: Sequence[Mapping[str, File]] = (),
    decoder: Decoder = no_decoder,
    sketched: bool = False,
) -> Study:
    """The files are not changed, so they can serve again with another release. Only a ledger needs them `sketched`."""
    problems = Problems()
    tables = link(files, plan, problems=problems)
    before = [link({**files, "release": theirs}, plan, check=False, problems=problems) for theirs in earlier]
    prints = fingerprints(tables)
    if "train" not in files:
        problems.refuse()
        return Study((), intake_of(tables, {}, before), prints)
    if prints["train"] == prints.get("holdout"):
        raise InputError(
            *problems,
            "The holdout holds the same rows as the training data, so one source was given twice; the holdout must be "
            "real people whom the generator never saw.",
        )
    for number, theirs in enumerate(before, 1):
        fields = (field for table in theirs if "release" in table.files for field in table.typed_fields)
        if not any(field.readings.keys() >= {"train", "release"} for field in fields):
            raise InputError(f"Earlier release {number} has no column of the training data, so it cannot be attacked.")
    prints |= {f"also_released_{n}": fingerprints(theirs)["release"] for n, theirs in enumerate(before, 1)}
    remade = [table for table in tables if table.kind == "lookup" and table.is_remade]
    wanted = {t: with_lookups(t, remade) for t in tables if t.is_comparable}
    prepared = {}
    for table, joined in wanted.items():
        with problems.gathering():
            prepared[table] = prepare(joined, tables, before, decoder, problems)
    problems.refuse()
    attacked = [each for each in prepared.values() if each.aligned.columns]
    _check_something_is_attacked(tables, attacked)
    study = Study(
        tables=tuple(each.aligned for each in attacked),
        intake=intake_of(tables, prepared, before),
        fingerprints=prints,
        sketches=tuple(table.sketch for table in wanted.values() if sketched),
        bare=tuple(each.aligned for each in prepared.values() if not each.aligned.columns),
    )
    return replace(study, with_earlier_releases=tuple(each.with_earlier for each in attacked)) if earlier else study


def _check_something_is_attacked(tables: Sequence[LinkedTable], attacked: Sequence[Prepared]) -> None:
    if any(field.status == "attacked" for each in attacked for field in each.fields):
        return
    if not tables[0].is_alone:
        raise InputError(
            "The release and the training tables have no table in common with a column that can be compared; check "
            "that they are the right files, or give release_name for each table in the plan. To use one table of a "
            "workbook or database alone, set sheet or table under [files]."
        )
    cause = (
        " that can be compared: each shared one is an identifier, free text, excluded, constant or empty."
        if any(field.readings.keys() >= {"train", "release"} for field in tables[0].fields.values())
        else "; check that they are the right files, or give release_name for each column in the plan."
    )
    raise InputError(f"{tables[0].origin('release')} and the training file have no column in common{cause}")
