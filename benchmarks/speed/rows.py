"""The rows of the speed table. Each function measures, and yields one line or more."""

from typing import NamedTuple

from bench import measurements
from peers import RELEASED

SMALL = (1000, 500, 1000)
ADULT = (16_000, 8_000, 16_000)
SHAPES = ("narrow", "wide", "all-categories", "all-numbers", "many-missing", "survey")
GB = 10**9
SLOWEST = 1.25
"""New attacks may cost so much more than the last release took."""
LONG = 6
"""Seconds. Longer work varies less, and is repeated less."""


class Line(NamedTuple):
    work: str
    ours: str
    reference: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None


def cost(run):
    return f"{run['seconds']:.{3 if run['seconds'] < 1 else 1}f} s, {run['peak'] / GB:.2f} GB"


def faster(work, ours, name, peer, target, per_target=False):
    ratio = peer["seconds"] / ours["seconds"] * (ours["targets"] / peer["targets"] if per_target else 1)
    return Line(work, cost(ours), f"{name}: {cost(peer)}", f"{ratio:.1f} times faster", f"{target}", ratio >= target)


def beside_the_release(work, ours, before):
    ratio = ours["seconds"] / before["seconds"]
    result, target = f"{ratio:.2f} times the time", f"at most {SLOWEST}"
    return Line(work, cost(ours), f"{RELEASED}: {cost(before)}", result, target, ratio <= SLOWEST)


def anonymeter(bench, files, attacks, run, turns=1):
    """Our `run` in turn with it as it comes, which on two cores searches with one thread, and told to use both."""
    attacks = bench.scaled(attacks, least=20)
    for setting, jobs in (("default n_jobs", -2), ("n_jobs=-1", -1)):
        options = "--attacks", attacks, "--jobs", jobs
        pairs = [(run(), bench.peer("peer_anonymeter.py", files, *options, turn=turn)) for turn in range(turns)]
        ours, peer = median_pair(pairs)
        yield ours, f"Anonymeter, {attacks:,} attacks ({peer['targets']:,} targets), {setting}", peer


def audit(bench):
    files = bench.adult(*ADULT)
    names = ("income", "occupation") if bench.corpus else ("column_6", "column_7")
    secrets = [part for name in names for part in ("--sensitive", name)]
    work = "Whole signed audit, two secrets"
    yield beside_the_release(work, *in_turn(bench, lambda each: each.audit(files, *secrets, once=True)))
    for both in anonymeter(bench, files, 500, lambda: bench.audit(files, *secrets), bench.few_repeats):
        yield faster(work, *both, 10)


def large(bench):
    for work, files in (
        ("120 columns, 14,000 members", bench.made_up("wide", 14_000, 7000, 14_000)),
        ("150,000 real rows", bench.made_up("flights", 150_000, 36_000, 150_000)),
    ):
        yield beside_the_release(work, *in_turn(bench, lambda each, files=files: each.audit(files, once=True)))


def risks(bench):
    files = bench.adult(*ADULT)
    only = "singling_out", "linkability", "inference"
    for ours, name, peer in anonymeter(bench, files, 2000, lambda: bench.python("measure", files, *only)):
        yield faster(f"Three risks alone, per target ({ours['targets']:,})", ours, name, peer, 200, per_target=True)


def distances(bench):
    files = bench.adult(4000, 4000, 4000)
    ours, peer = bench.python("measure", files, "distances"), bench.peer("peer_sdmetrics.py", files)
    yield faster(f"Distance to closest record, {bench.scaled(4000):,} rows a file", ours, "SDMetrics", peer, 200)


def reading(bench):
    files = bench.made_up("mixed", 1_000_000, 1_000_000, 1_000_000)
    ours, plain = bench.python("load", files), bench.python("read_csv", files)
    ratio = ours["seconds"] / plain["seconds"]
    work, reference = f"Reading three files of {bench.scaled(1_000_000):,} rows", f"DuckDB's `read_csv`: {cost(plain)}"
    yield Line(work, cost(ours), reference, f"{ratio:.1f} times the time", "at most 3", ratio <= 3)


def million(bench):
    files = bench.made_up("mixed", 1_000_000, 250_000, 1_000_000)
    work = f"{bench.scaled(1_000_000):,} training and release rows"
    yield beside_the_release(work, *in_turn(bench, lambda each: each.audit(files, once=True)))
    stall = bench.python("progress", files, once=True)["longest_stall"]
    yield Line("Its progress bar", f"still for at most {stall:.1f} s", target="5 s", met=stall <= 5)


def features(bench):
    def both(work, run):
        return beside_the_release(work, *in_turn(bench, run))

    for people in (1000, 20_000):
        files, work = bench.made_up("linked", people, people, people), f"Linked tables, {bench.scaled(people):,} a side"
        yield both(work, lambda each, files=files: each.audit(files, "--person", "patient_id", once=True))
    for people, rounds in ((800, 20), (10_000, 8)):
        files = bench.made_up("flights", people, 100_000, people)
        work = f"Rehearsal in Python, {rounds} rounds of {bench.scaled(people):,} people"
        yield both(work, lambda each, files=files, rounds=rounds: each.python("rehearse", files, rounds, once=True))
    for people in (4000, 25_000):
        files, work = bench.made_up("cart", people, people, people), f"Repair, {bench.scaled(people):,} members"
        yield both(work, lambda each, files=files: each.audit(files, command="repair", once=True))


def columns(bench):
    files = bench.made_up("thousand", *SMALL)
    ours, before = in_turn(bench, lambda each: each.audit(files, once=True))
    time, memory = (ours[figure] / before[figure] for figure in ("seconds", "peak"))
    result = f"{time:.2f} times the time, {memory:.2f} the memory"
    yield Line("1,000 columns", cost(ours), f"{RELEASED}: {cost(before)}", result, "half", max(time, memory) <= 0.5)


def growth(bench):
    """In Python, so that start-up does not flatter the ratios."""
    rounds = bench.made_up("flights", 800, 100_000, 800)
    for what, works in {
        "rows, from 16,000": [("measure", bench.made_up("mixed", *(n * rows for rows in ADULT))) for n in (1, 10)],
        "columns, from 100": [("measure", bench.made_up(shape, *SMALL)) for shape in ("hundred", "thousand")],
        "tables, from 3": [("tables", bench.made_up("linked", 1000, 1000, 1000), copies) for copies in (0, 27)],
        "rounds, from 8": [("rehearse", rounds, count) for count in (8, 80)],
    }.items():
        small, large = (bench.python(*work, once=True) for work in works)
        ratio = large["seconds"] / small["seconds"]
        yield Line(f"Ten times the {what}", cost(large), cost(small), f"{ratio:.1f} times", "at most 12", ratio <= 12)


def desk(bench):
    for rows in (SMALL, ADULT):
        files = bench.made_up("mixed", *rows)
        work, command = f"The desk, from the plan to the result, {bench.scaled(rows[0]):,} rows", bench.audit(files)
        yield Line(work, cost(bench.python("desk", files)), f"`run`: {cost(command)}")


def ten_million(bench):
    run = bench.python("progress", bench.made_up("mixed", 100_000, 25_000, 10_000_000), once=True)
    bar = f"progress at most {run['worst_error']:.0%} off, still for at most {run['longest_stall']:.1f} s"
    work = f"{bench.scaled(10_000_000):,} release rows, confined but unsealed"
    yield Line(work, cost(run), "", bar, "under 12 GB", run["peak"] < 12 * GB)


def start_up(bench):
    bundle = bench.audit(bench.adult(2000, 1000, 2000), once=True)["bundle"]
    for arguments in (["--help"], ["verify", bundle, "--signers", bench.workspace / "allowed_signers"]):
        run = bench.typical(lambda arguments=arguments: bench.command(*arguments))
        yield Line(f"`{arguments[0]}`", cost(run), target="under 0.5 s", met=run["seconds"] < 0.5)


def first_run(bench):
    files, empty = bench.adult(*ADULT), str(bench.folder / "empty-cache")
    first, later = (bench.audit(files, once=True, XDG_CACHE_HOME=empty) for _ in range(2))
    more = first["seconds"] - later["seconds"]
    says_so = "Compiling" in first["output"] and "Compiling" not in later["output"]
    result = f"{more:.1f} s more, and {'says so' if says_so else 'does not say so'}"
    yield Line("First run", cost(first), f"A later run: {cost(later)}", result, "at most 40 s", more <= 40 and says_so)


def shapes(bench):
    tables = [
        (f"Made-up {shape}", rows, bench.made_up(shape, *rows))
        for shape in ("mixed", *SHAPES)
        for rows in (SMALL, ADULT)[: 1 if shape == "wide" else 2]
    ]
    tables += [("Diamonds with a CART release", SMALL, bench.made_up("cart", *SMALL))]
    for name, rows, files in tables:
        for how, run in (
            ("`run`", lambda each, files=files: each.audit(files, once=True)),
            ("Python", lambda each, files=files: each.python("measure", files, once=True)),
        ):
            yield beside_the_release(f"{name}, {bench.scaled(rows[0]):,} rows, {how}", *in_turn(bench, run))


def in_turn(bench, run):
    """A run of ours and one of the last release. They alternate, so that a slow spell of the machine falls on both."""
    pairs = [(run(bench), run(bench.released))]
    repeats = bench.few_repeats if pairs[0][1]["seconds"] > LONG else bench.repeats
    return median_pair(pairs + [(run(bench), run(bench.released)) for _ in range(repeats - 1)])


def median_pair(pairs):
    """By the ratio of their times."""
    return sorted(pairs, key=lambda pair: pair[0]["seconds"] / pair[1]["seconds"])[len(pairs) // 2]


def threads(bench):
    tables = {"the first row's": bench.adult(*ADULT)} | {s: bench.made_up(s, 3000, 1500, 3000) for s in SHAPES}
    for name, files in tables.items():
        one, two = (bench.audit(files, once=True, NUMBA_NUM_THREADS=count) for count in "12")
        same = measurements(one) == measurements(two)
        result = "identical" if same else "DIFFERENT"
        yield Line(f"Two threads, {name} table", cost(two), f"One thread: {cost(one)}", result, "identical", same)


ROWS = {
    row.__name__.replace("_", "-"): row
    for row in (
        audit,
        large,
        million,
        shapes,
        features,
        columns,
        growth,
        desk,
        risks,
        distances,
        start_up,
        first_run,
        threads,
        reading,
        ten_million,
    )
}
