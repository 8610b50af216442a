"""The attacker assumed, what is not covered, and what was declared about the generator."""

from collections.abc import Iterator

from reportlab.platypus import Flowable

from auditbox.evidence.declaration import Generator
from auditbox.evidence.sealed import Evidence
from auditbox.report.findings import NOTICES
from auditbox.report.layout import Cell, bullets, facts, panel, topic
from auditbox.report.numbers import names, with_short_names
from auditbox.report.text import Strong, para, printable
from auditbox.words.numbers import many

UNDECLARED = "not declared"
KINDS = {
    "artificial": "Artificial: made without real records",
    "low-dimensional": "Low-dimensional fit: a few parameters fitted to real records",
    "semi-synthetic": "Semi-synthetic: real records altered by rules that people designed",
    "pseudo-synthetic": "Pseudo-synthetic: a model large enough to memorise the real records",
}
SYNTHESIS = {"full": "Fully synthetic", "partial": "Partially synthetic: some real values are kept"}
ANSWERS = {True: "Yes", False: "No", None: UNDECLARED}
NOT_COVERED = (
    "Access to the generator, its parameters, code or seeds, or to releases that this audit was not given.",
    "Outside information beyond the columns of these tables, and attacks better than those that were run.",
    "What the release reveals about groups, or about anybody, because it is true of the population.",
    "Whether the files given to this audit are the ones that the generator used and the recipient gets.",
    "The lawfulness of the processing, the recipient's controls, and whether the release is fit for its purpose.",
)


def story(evidence: Evidence) -> Iterator[Flowable]:
    yield from topic("The attacker")
    yield para(*_attacker(evidence))
    yield from topic("What is not covered")
    yield from bullets(NOT_COVERED)
    if notices := [f"{n.text} {n.settle or ''}" for n in evidence.notices if n.topic not in (*NOTICES, "generator")]:
        yield from topic("Notices on this audit")
        yield from bullets(map(with_short_names, notices))
    stated = {"Recipient": evidence.declared.recipient, "Purpose": evidence.declared.purpose}
    if any(stated.values()):
        yield from topic("The use: declared, not measured")
        yield facts(((label, text or UNDECLARED) for label, text in stated.items()), 0.19)
    yield from topic("The generator: declared, not measured")
    yield facts(_declaration(evidence), 0.42)
    burden = " ".join(notice.text for notice in evidence.notices if notice.topic == "generator")
    yield panel(
        para(
            Strong("The burden of proof. "),
            burden
            or "No set of tests can show that a release holds nobody in disguise. That rests on the declaration above, "
            "and the burden of proof for it lies with the generator's proponent.",
        )
    )


def _attacker(evidence: Evidence) -> Iterator[str]:
    if evidence.regime == "synthetic_only":
        yield "No attacker was simulated, because the real data was not given."
        return
    yield (
        "The attacker has the whole release and, some decoders apart, is not told who the members are. To single "
        "somebody out they need nothing more. For linkability they hold two parts of a person's record; for "
        "inference, the quasi-identifiers or every column but the secret; for membership and re-encoding, the "
        "whole record and real records of the same population. "
    )
    columns = evidence.measurements.intake.columns
    if known := [column.name for column in columns if column.role == "quasi-identifier"]:
        yield f"Quasi-identifiers are what others could know about a person; here, {names(known, 300)}. "
    if secrets := [column.name for column in columns if column.role == "sensitive"]:
        yield f"Inference is judged on what was declared sensitive: {names(secrets, 300)}; the rest are tripwires."
    else:
        yield "No column was declared sensitive, so inference is judged on all of them."


def _declaration(evidence: Evidence) -> Iterator[tuple[str, Cell]]:
    generator = evidence.declared.generator
    version = f", version {printable(generator.version, 60)}" if generator.version else ""
    yield "Name", printable(generator.name or UNDECLARED, 200) + version
    yield "Kind", KINDS[generator.kind] if generator.kind else UNDECLARED
    parameters = UNDECLARED if generator.parameters is None else many(generator.parameters, "parameter")
    if train := evidence.measurements.intake.train:
        columns = evidence.measurements.attacked_columns
        size = f"{many(train.rows, 'row')} × {many(columns, 'attacked column')}"
        parameters += f"; the training file holds {many(train.rows * columns, 'value')} ({size})"
    yield "Parameters, beside the size of the data", parameters
    yield "Synthesis", SYNTHESIS[generator.synthesis] if generator.synthesis else UNDECLARED
    yield "Formal guarantee", _guarantee(generator)
    yield "Rows filtered by distance to real rows", ANSWERS[generator.filtered_by_distance]
    yield "Recipient can get the model or its vendor's decoder", ANSWERS[generator.recipient_can_get_model]
    yield "Released code, seeds and documents reviewed", ANSWERS[generator.materials_reviewed]


def _guarantee(generator: Generator) -> str:
    budget = {"epsilon": generator.epsilon, "delta": generator.delta}
    parts = [generator.guarantee, *(f"{name} {value:g}" for name, value in budget.items() if value is not None)]
    return ", ".join(filter(None, parts)) or UNDECLARED
