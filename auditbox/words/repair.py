"""What is said of a repair, and of usefulness that could not be measured."""

from collections.abc import Callable, Iterable

from auditbox.evidence.repair import Step, StepKind
from auditbox.words.lists import listed

_STEPS: dict[StepKind, str] = {
    "identifiers": "replaced the identifiers or text in {columns}",
    "grid": "put rare numbers on a grid of {size} steps in {columns}",
    "pool": "pooled the labels that under {size} rows hold in {columns}",
    "redraw": "redrew {columns} among at least {size} similar rows",
    "redeal": "dealt rows out afresh among at least {size} similar people",
    "fewer_rows": "kept {size}% of the rows",
    "drop": "emptied {columns}",
}

PHRASES: dict[str, str | Callable[..., str]] = {
    "usefulness.not_released": "The release lacks {columns}, which the accuracy leaves out.",
    "usefulness.no_holdout": "No model of {column} was tested, because there is no usable holdout.",
    "usefulness.no_target": "No model of {column} was tested, because the files cannot be compared in it.",
    "usefulness.no_model": "No model of {column} was tested: it has too few values, or no other column to go by.",
}


def step_done(step: Step, columns: str | None = None) -> str:
    """`columns` names those that it changed; without it they are counted."""
    return _STEPS[step.kind].format(
        size=step.size, columns=columns or f"{step.columns} column{'s' * (step.columns != 1)}"
    )


def steps_done(steps: Iterable[Step]) -> str:
    """A recipe in a phrase that follows "auditbox"."""
    return listed(map(step_done, steps), len(_STEPS))
