"""Time auditbox beside its last release, Anonymeter and SDMetrics on the same two cores. Needs Linux.

    .venv/bin/python benchmarks/speed [--corpus FOLDER] [ROW ...]

The peers, the made-up tables and the results are kept in build/speed.
"""

import argparse
import json
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

from bench import Bench
from peers import WORK
from rows import ROWS


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument("--corpus", type=Path, default=os.environ.get("AUDITBOX_CORPUS"), help="or AUDITBOX_CORPUS")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size: 0.02 tries the rows out")
    parser.add_argument("--repeats", type=int, default=3, help="runs of short work, of which the median counts")
    parser.add_argument("--results", type=Path, default=WORK / "results.json", help="where the results are kept")
    parser.add_argument("--reuse-peers", action="store_true", help="take the peers' timings from the results file")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python 3.11 or 3.12 for the peers")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no row named {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    return options


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    processor = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    return f"{processor}, {memory:.0f} GiB, Python {platform.python_version()}"


def main():
    options = arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    # pip gave the peers their bytecode. Ours and the last release's is written by a first run that is not timed.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    options.results.parent.mkdir(parents=True, exist_ok=True)
    earlier = json.loads(options.results.read_text()) if options.results.exists() else {}
    if earlier.get("hardware") != hardware():
        earlier = {"hardware": hardware(), "peers": {}, "rows": {}}
    peer_timings = earlier["peers"] if options.reuse_peers else {}

    data = "adult-medium with its CART release" if options.corpus else "a made-up table, as no corpus was given"
    print(f"{hardware()}. The comparisons use {data}. Scale {options.scale:g}.")
    print("The peers' timings are reused where they were found.\n" if options.reuse_peers else "")
    print("| Work | auditbox | Peer or reference | Result | Target | Met |\n" + "|---" * 6 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.corpus, options.scale, options.repeats, options.peer_python, peer_timings)
        for name in options.rows or ROWS:
            lines = []
            for line in ROWS[name](bench):
                print("|", " | ".join([*line[:-1], {True: "yes", False: "NO", None: ""}[line.met]]), "|", flush=True)
                lines.append(line._asdict())
            earlier["rows"][name] = lines
            earlier["peers"] |= peer_timings
            options.results.write_text(json.dumps(earlier, indent=2))


main()
