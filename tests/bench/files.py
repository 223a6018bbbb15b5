"""Time gpuacct and its peers on large dumps, once all have given the right totals."""
import argparse
import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Optional, Tuple

import generate

HERE = Path(__file__).resolve().parent
MILLION = 1000000

# What was measured, the result, "least" or "most", and the bound.
Target = Tuple[str, float, str, float]


class Dump(NamedTuple):
    path: str
    gpu_seconds: int


class Entry(NamedTuple):
    name: str
    command: List[str]
    total: Optional[Callable[[str], float]]  # the GPU-seconds in its output
    runs: int = 10
    tolerance: float = 0
    prepare: str = "true"  # a command to run before each timing


class Timing(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def generated(folder: Path, rows: int, form: str) -> Dump:
    path = folder / ("%s-%d.txt" % (form, rows))
    answer = path.with_suffix(".%08x" % zlib.crc32((HERE / "generate.py").read_bytes()))
    if not answer.exists():
        print("generating %s" % path, file=sys.stderr)
        answer.write_text(str(generate.write(rows, form, str(path))))
    return Dump(str(path), int(answer.read_text()))


def our_total(output: str) -> float:
    return sum(int(row["gpu_seconds"]) for row in csv.DictReader(output.splitlines()))


def last_column_total(output: str) -> float:
    return sum(int(line.rsplit(",", 1)[1]) for line in output.splitlines())


def old_script_total(output: str) -> float:
    return float(re.findall(r"Overall GPU-Hours Used: *([\d.]+)", output)[0]) * 3600


def measure(entry: Entry, dump: Dump, folder: Path) -> Timing:
    env = dict(os.environ, TZ="UTC", LC_ALL="C", DUMP=dump.path)
    peak, times = folder / "peak.txt", folder / "times.json"
    output = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", str(peak)] + entry.command, env=env,
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True).stdout
    total = entry.total(output.decode()) if entry.total else dump.gpu_seconds
    if abs(total - dump.gpu_seconds) > entry.tolerance * dump.gpu_seconds:
        sys.exit("%s gives %d GPU-seconds, not %d" % (entry.name, total, dump.gpu_seconds))
    subprocess.run(["hyperfine", "--shell=none", "--style=none", "--runs", str(entry.runs),
                    "--prepare", entry.prepare, "--export-json", str(times),
                    " ".join(map(shlex.quote, entry.command))],
                   env=env, stderr=subprocess.DEVNULL, check=True)
    result = json.loads(times.read_text())["results"][0]
    return Timing(result["median"], result["user"] + result["system"],
                  int(peak.read_text()) * 1024 / MILLION)


def compare(title: str, dump: Dump, entries: List[Entry], folder: Path) -> Dict[str, Timing]:
    print("\n%s (%.0f MB)\n" % (title, os.path.getsize(dump.path) / MILLION))
    print("| Program | Wall, ms | CPU, ms | Peak, MB | Wall over gpuacct's |")
    print("|---|--:|--:|--:|--:|")
    timings: Dict[str, Timing] = {}
    for entry in entries:
        timing = timings[entry.name] = measure(entry, dump, folder)
        print("| %s | %.1f | %.1f | %.0f | %.2f |" % (
            entry.name, timing.wall_s * 1000, timing.cpu_s * 1000, timing.peak_mb,
            timing.wall_s / timings["gpuacct"].wall_s), flush=True)
    return timings


def print_targets(targets: List[Target]) -> None:
    print("\n| Measure | Result | Target | |\n|---|--:|---|---|")
    for name, result, bound, target in targets:
        is_met = result >= target if bound == "least" else result <= target
        print("| %s | %.2f | at %s %g | %s |" % (name, result, bound, target,
                                                 "met" if is_met else "MISSED"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuacct")
    parser.add_argument("folder", type=Path, help="for the dumps, which are kept")
    parser.add_argument("--duckdb", default="duckdb")
    parser.add_argument("--pandas-python", default=sys.executable)
    parser.add_argument("--old-script", help="gpu_monthly_usage_slurm.py")
    parser.add_argument("--small", action="store_true", help="leave out the 10M rows")
    options = parser.parse_args()
    for program in "hyperfine", "gawk", "/usr/bin/time", options.duckdb:
        if not shutil.which(program):
            parser.error("%s is missing; see tests/bench/README.md" % program)
    return options


def main() -> None:
    options = parse_arguments()
    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    small, month = (generated(folder, rows, "old") for rows in (300, MILLION))
    wide = generated(folder, MILLION, "wide")
    ours = Dump(str(folder / "ours.txt"), wide.gpu_seconds)

    def gpuacct(dump: Dump, *more: str, runs: int = 20) -> Entry:
        return Entry("gpuacct", [options.gpuacct, "2025", "2", "-g", "100000", "-r", dump.path,
                                 "-f", "csv", *more], our_total, runs)

    def duckdb(query: str) -> Entry:
        return Entry("DuckDB", [options.duckdb, "-csv", "-noheader", "-f", str(HERE / query)],
                     last_column_total)

    subprocess.run(gpuacct(wide, "--tz", "UTC", "-w", ours.path).command,
                   stdout=subprocess.DEVNULL, check=True)
    alone = gpuacct(month)
    entries = [
        alone,
        alone._replace(name="gpuacct, one thread",
                       command=["env", "GPUACCT_THREADS=1"] + alone.command),
        duckdb("by-user.sql"),
        Entry("pandas", [options.pandas_python, str(HERE / "by_user.py"), month.path],
              last_column_total, 3),
        Entry("gawk", ["gawk", "-f", str(HERE / "by-user.awk"), month.path], last_column_total, 3),
        Entry("wc -l", ["wc", "-l", month.path], None),
    ]
    if options.old_script:
        # Its month ends a second early, and it prints rounded hours.
        entries.append(Entry("old script", [sys.executable, options.old_script, "-g", "100000",
                                            "-r", month.path, "2025", "2"],
                             old_script_total, 2, 1e-5))

    by_user = compare("A month by user, 1M rows in the old columns", month, entries, folder)
    by_day = compare("By account, GPU type and day, 1M rows in a dump of ours", ours,
                     [gpuacct(ours, "--by", "account,gpu-type,day"), duckdb("by-day.sql")], folder)
    start = compare("300 rows", small, [gpuacct(small, runs=300),
                                        Entry("true", ["/bin/true"], None, 300)], folder)

    one = by_user["gpuacct"]
    targets: List[Target] = [
        ("Times as fast as DuckDB, by user", by_user["DuckDB"].wall_s / one.wall_s, "least", 4.5),
        ("Peak MB, by user", one.peak_mb, "most", 64),
        ("Times as fast as DuckDB, by account, type and day",
         by_day["DuckDB"].wall_s / by_day["gpuacct"].wall_s, "least", 3),
        ("Milliseconds over /bin/true, 300 rows",
         (start["gpuacct"].wall_s - start["true"].wall_s) * 1000, "most", 3),
    ]
    if not options.small:
        large = generated(folder, 10 * MILLION, "old")
        tenfold = compare("10M rows", large, [gpuacct(large, runs=5)], folder)["gpuacct"]
        targets += [("Time of 10M rows over 1M", tenfold.wall_s / one.wall_s, "most", 11),
                    ("Memory of 10M rows over 1M", tenfold.peak_mb / one.peak_mb, "most", 10)]
    if options.old_script:
        targets.insert(1, ("Times as fast as the old script",
                           by_user["old script"].wall_s / one.wall_s, "least", 100))
    print_targets(targets)


if __name__ == "__main__":
    main()
