"""The rows of the speed table. Each function measures, and yields one line or more."""

from typing import NamedTuple

from bench import measurements, median
from peers import RELEASED

SMALL = (1000, 500, 1000)
ADULT = (16_000, 8_000, 16_000)
SHAPES = ("narrow", "wide", "all-categories", "all-numbers", "many-missing", "survey")
GB = 10**9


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


def anonymeter(bench, files, attacks):
    """As it comes, which on two cores searches with one thread, and told to use both."""
    attacks = bench.scaled(attacks, least=20)
    for setting, jobs in (("default n_jobs", -2), ("n_jobs=-1", -1)):
        peer = bench.peer("peer_anonymeter.py", files, "--attacks", attacks, "--jobs", jobs)
        yield f"Anonymeter, {attacks:,} attacks ({peer['targets']:,} targets), {setting}", peer


def audit(bench):
    files = bench.adult(*ADULT)
    names = ("income", "occupation") if bench.corpus else ("column_6", "column_7")
    secrets = [part for name in names for part in ("--sensitive", name)]
    ours, work = bench.audit(files, *secrets), "Whole signed audit, two secrets"
    for name, peer in anonymeter(bench, files, 500):
        yield faster(work, ours, name, peer, 12 if "default" in name else 1)
    yield faster(work, ours, RELEASED, bench.released.audit(files, *secrets), 1)


def large(bench):
    for work, files in (
        ("120 columns, 14,000 members", bench.made_up("wide", 14_000, 7000, 14_000)),
        ("150,000 real rows", bench.made_up("flights", 150_000, 36_000, 150_000)),
    ):
        yield faster(work, bench.audit(files, once=True), RELEASED, bench.released.audit(files, once=True), 2)


def risks(bench):
    files = bench.adult(*ADULT)
    ours = bench.python("measure", files, "singling_out", "linkability", "inference")
    for name, peer in anonymeter(bench, files, 2000):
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
    ours, work = bench.audit(files, once=True), f"{bench.scaled(1_000_000):,} training and release rows"
    line = faster(work, ours, RELEASED, bench.released.audit(files, once=True), 2)
    yield line._replace(target="2, under 2.5 GB", met=line.met and ours["peak"] < 2.5 * GB)
    stall = bench.python("progress", files, once=True)["longest_stall"]
    yield Line("Its progress bar", f"still for at most {stall:.1f} s", target="5 s", met=stall <= 5)


def features(bench):
    for people in (1000, 20_000):
        files = bench.made_up("linked", people, people, people)
        signed, unsealed = (
            bench.audit(files, "--person", "patient_id", once=True),
            bench.python("linked", files, once=True),
        )
        yield Line(
            f"Linked tables, {bench.scaled(people):,} patients a side", cost(signed), f"In Python: {cost(unsealed)}"
        )
    for people, rounds in ((800, 20), (10_000, 6)):
        run = bench.python("rehearse", bench.made_up("flights", people, 100_000, people), str(rounds), once=True)
        yield Line(f"Rehearsal, {rounds} rounds of {bench.scaled(people):,} people", "", f"In Python: {cost(run)}")
    for people in (4000, 25_000):
        files = bench.made_up("cart", people, people, people)
        signed, unsealed = bench.audit(files, command="repair", once=True), bench.python("repair", files, once=True)
        yield Line(f"Repair, {bench.scaled(people):,} members", cost(signed), f"In Python: {cost(unsealed)}")
        alone, whole = (bench.python(how, files, once=True) for how in ("usefulness", "measure"))
        share = alone["seconds"] / whole["seconds"]
        work = f"Usefulness, {bench.scaled(people):,} members"
        yield Line(work, cost(alone), f"The audit: {cost(whole)}", f"{share:.1%} of it", "under 10%", share < 0.1)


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
            ours, before = in_turn(bench, run, bench.repeats if rows == SMALL else 1)
            yield faster(f"{name}, {bench.scaled(rows[0]):,} rows, {how}", ours, RELEASED, before, 1)


def in_turn(bench, run, repeats):
    """Our median run and the last release's. They alternate, so that a slow spell of the machine falls on both."""
    pairs = [(run(bench), run(bench.released)) for _ in range(repeats)]
    return [median(runs) for runs in zip(*pairs, strict=True)]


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
        risks,
        distances,
        start_up,
        first_run,
        threads,
        reading,
        ten_million,
    )
}
