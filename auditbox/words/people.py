"""Linked tables, and the attacks on whole people."""

from collections.abc import Callable

_PARTS = {"train": "the training data", "holdout": "the holdout", "release": "the release", "real": "the real data"}


def _of_rows(sentence: str) -> Callable[..., str]:
    def phrase(rows: int, part: str, **names: str) -> str:
        return sentence.format(rows=f"{rows:,} row{'s' * (rows != 1)} of {_PARTS[part]}", **names)

    return phrase


PHRASES: dict[str, str | Callable[..., str]] = {
    "linked.orphans": _of_rows(
        "Orphans, kept and attacked: {rows} with a value of “{column}” that “{table}” lacks. Where nothing else says "
        "whose they are, those with the same value count as one person."
    ),
    "linked.nameless": _of_rows("No key says whose they are, so each counts as a person: {rows}."),
    "linked.repeated_keys": _of_rows(
        "Duplicate keys, kept and attacked: {rows} with a value of “{column}” that an earlier row has."
    ),
    "linked.two_people": _of_rows(
        "In {rows}, “{column}” leads to a second person. A row belongs to the person of its person column, or else of "
        "its first link."
    ),
    "linked.link_not_released": "The release lacks the link “{column}”.",
    "linked.lookup_joined": "The release's “{table}” differs from the real one, so its columns were attacked "
    "beside “{column}”.",
    "linked.only_released": "The table “{table}” is only in the release. Add its real table, give that table's "
    "release_name in the plan, or take it out of the release.",
    "linked.wider_lookup": "The release's lookup table “{table}” has columns that the real one lacks, and they may "
    "describe people. Take them out of the release.",
    "linked.no_link": "Nothing links the table “{table}” to a person. Give its links under [tables] in the plan, or "
    "set lookup = true if its rows belong to nobody.",
    "linked.few_people": "Few people share each row of the table “{table}”, so it may describe them. Name its key as "
    "the person, or set lookup = true under [tables] in the plan if its rows belong to nobody.",
    "check.histories_unseen": "The release repeats the holdout's histories no more than chance explains.",
    "attack.history_runs": "Runs of events",
    "attack.history_timing": "Times of events",
    "attack.whole_history": "Whole histories",
    "attack.nearest_people": "Nearest people",
    "attack.early_and_late": "Early against late events",
    "attack.nearest_person": "Nearest person",
    "attack.gap_ratios": "Stretched time",
    "attack.value_steps": "Offset values",
    "attack.rank_patterns": "Patterns of ranks and repeats",
    "test.history": "Whole histories",
    "counted.history": "have their whole history in the release, up to a shift in time",
    "exposed.history": "whole history copied",
    "test.run": "Runs of events",
    "counted.run": "have a long run of their events in the release",
    "exposed.run": "run of events copied",
    "test.own_key": "Person keys",
    "counted.own_key": "are most like the release person who has their own key",
    "against.nearby_keys": "the people under neighbouring keys",
    "exposed.own_key": "released under their own key",
}
