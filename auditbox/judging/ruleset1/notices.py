"""Ruleset 1: what the reader was told beside the findings, and which of it kept a release from passing."""

from collections.abc import Iterable, Iterator

from auditbox.judging.ruleset1.case import Case, Json

_STRENGTH = ("none", "contradicted", "unattested", "declared", "recorded", "witnessed")
_PREDICTABLE = 0.95


def provenance_of(case: Case, claimed: str) -> str:
    if any(check["contradicts"] for check in case.measurements["holdout_checks"]):
        return "contradicted"
    return claimed if case.regime == "residual" else "none"


def notices_of(case: Case, provenance: str, sandbox_layers: list[str]) -> Iterator[Json]:
    least = case.rules["holdout"]["least_provenance"]
    if case.regime == "residual" and _STRENGTH.index(provenance) < _STRENGTH.index(least):
        yield _notice("holdout", blocks=True)
    if provenance == "declared" and not all(check["tested"] for check in case.measurements["holdout_checks"]):
        yield _notice("holdout", blocks=True)
    if "sandbox" in case.rules and set(case.rules["sandbox"]["layers"]) - set(sandbox_layers):
        yield _notice("sandbox", blocks=True)
    if case.regime != "synthetic_only":
        for group in (_about_the_data, _about_the_generator, _about_secrets):
            yield from group(case)


def _notice(topic: str, columns: Iterable[str] = (), *, blocks: bool = False) -> Json:
    return {"topic": topic, "columns": list(columns), "blocks": blocks}


def _about_the_data(case: Case) -> Iterator[Json]:
    intake = case.measurements["intake"]
    if untested := [column["name"] for column in intake["columns"] if column["in_release"] and not column["tested"]]:
        yield _notice("untested_columns", untested, blocks=len(untested) >= case.measurements["attacked_columns"])
    if intake["undeclared_repeats"]:
        yield _notice("repeats", intake["undeclared_repeats"], blocks=True)
    if intake["person_column"] is not None:
        yield _notice("sequences", [intake["person_column"]])
    if case.training_fraction < 1:
        yield _notice("training_sample")
    if case.measurements["unique_people"] == 0:
        yield _notice("nobody_unique")


def _about_the_generator(case: Case) -> Iterator[Json]:
    generator, rule, measurements = case.generator, case.rules["generator"], case.measurements
    cells = measurements["intake"]["train"]["rows"] * measurements["attacked_columns"] / case.training_fraction
    large = generator["parameters"] is not None and generator["parameters"] > cells
    if large or generator["kind"] in (None, "pseudo-synthetic"):
        proven = generator["epsilon"] is not None and generator["epsilon"] <= float(rule["most_epsilon"])
        yield _notice("generator", blocks=not proven and rule["unproven"] == "inconclusive")
    if (measurements["membership"] or {}).get("filtered") or generator["filtered_by_distance"]:
        yield _notice("filtered")


def _about_secrets(case: Case) -> Iterator[Json]:
    secrets = [column for column in case.measurements["intake"]["columns"] if column["role"] == "sensitive"]
    if absent := [column["name"] for column in secrets if column["constant"] or not column["in_release"]]:
        yield _notice("secret_not_applicable", absent)
    guesses = case.measures("inference")
    controlled = (m for m in guesses if m["group"] == "everyone" and m["control"] is not None)
    predictable = dict.fromkeys(m["columns"][0] for m in controlled if m["control"] >= _PREDICTABLE)
    if predictable:
        yield _notice("predictable", predictable)
    excused = dict.fromkeys(m["columns"][0] for m in guesses if case.stand(m) == "small_excess")
    if small := [column for column in excused if column not in predictable]:
        yield _notice("small_excess", small)
