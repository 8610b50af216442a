"""What the checks of the holdout found, and what a count was set against."""

from auditbox.words import PHRASES as EVERY_PHRASE

_CHANCE = "(AUC {auc:.2f}; 0.50 is chance)"
_TWINS = "{across:,} pairs of people with the same row lie across the two files and {within:,} within them"
_CONTROLS = {
    "twins": "twins among real people",
    "mirror": "how near real people are to each other",
    "unheld_values": "values that nobody holds",
}


def _repeated(test: str, hits: int, people: int) -> str:
    what = EVERY_PHRASE.get(f"counted.{test}", "are repeated in the release")
    return f"{hits:,} of {people:,} holdout people {what}, far more than chance explains."


PHRASES = {
    "check.people_in_both": "{people:,} people are in both files.",
    "check.nobody_in_both": "No person or unique row is in both files.",
    "check.rows_in_both": f"{_TWINS}, so the files share people.",
    "check.natural_twins": f"{_TWINS}, which natural duplicates explain.",
    "check.too_few": "Too few people to compare the two files.",
    "check.same_population": f"A classifier cannot clearly tell it from the training file {_CHANCE}.",
    "check.other_population": f"A classifier tells it from the training file {_CHANCE}, so it comes from another "
    "period or segment. If people have several rows, name their column with --person.",
    "check.repeated": _repeated,
    "check.not_repeated": "The release repeats the holdout's rows and values no more than chance explains. "
    "A generator that blurs what it saw can pass this check.",
    "check.not_repeated_exactly": "The release repeats the holdout's rows no more than chance explains. Twins are so "
    "common in this table that only exact copies could be tested.",
    "check.cannot_tell": "In this table even a full copy of the holdout could not be told from chance.",
    "against.holdout": "the holdout",
    **{f"against.{code}": words for code, words in _CONTROLS.items()},
    **{f"against.{code}_and_holdout": f"{words} and the holdout" for code, words in _CONTROLS.items()},
}
