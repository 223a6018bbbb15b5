"""Time the questions that give many rows or need every run, once their answers are right."""
import argparse
import csv
import subprocess
import sys
from pathlib import Path
from typing import List

import decade
from files import HERE, MILLION, Dump, Entry, Target, compare, generated, last_column_total, our_total, print_targets

# Each with DuckDB's query, and how many times as fast as that gpuacct must be.
QUESTIONS = [("--by run", "by-run.sql", 3), ("--by run --sort gpu_hours", "by-run.sql", 3),
             ("--by run --top 10", "top-runs.sql", 3), ("--show peak,wait", "peak-wait.sql", 3),
             ("--by account --rates", "priced.sql", 2)]


def last_line_total(output: str) -> float:
    return last_column_total(output.splitlines()[-1])


def outputs(ours: Entry, theirs: Entry, dump: Dump) -> List[str]:
    return [subprocess.check_output(["env", "DUMP=" + dump.path] + entry.command, universal_newlines=True)
            for entry in (ours, theirs)]


def check_peaks_and_waits(ours: Entry, theirs: Entry, dump: Dump) -> None:
    own, other = outputs(ours, theirs, dump)
    if (sorted([row["user"], row["peak_gpus"], row["median_wait_seconds"]] for row in csv.DictReader(own.splitlines()))
            != sorted(line.split(",")[:3] for line in other.splitlines()[:-1])):
        sys.exit("gpuacct and DuckDB differ on a peak or a wait")


def check_costs(ours: Entry, theirs: Entry, dump: Dump) -> None:
    own, other = outputs(ours, theirs, dump)
    if (sorted([row["account"], row["cost"].replace(".", "")] for row in csv.DictReader(own.splitlines()))
            != sorted(line.split(",")[:2] for line in other.splitlines())):
        sys.exit("gpuacct and DuckDB differ on a cost")


def time_question(options: argparse.Namespace, question: str, query: str, times: float,
                  dumps: List[Dump]) -> List[Target]:
    rates = [str(HERE / "rates.csv")] if "--rates" in question else []

    def ours(dump: Dump, runs: int) -> Entry:
        return Entry("gpuacct", [options.gpuacct, "2025", "2", "--tz", "UTC", "-g", "100000", "-r", dump.path,
                                 "-f", "csv", *question.split(), *rates], our_total, runs)

    is_peak = "peak" in question
    theirs = Entry("DuckDB", [options.duckdb, "-csv", "-noheader", "-c", ".read %s" % (HERE / "runs.sql"),
                              "-f", str(HERE / query)], last_line_total if is_peak else last_column_total)
    if is_peak:
        check_peaks_and_waits(ours(dumps[0], 1), theirs, dumps[0])
    if rates:
        check_costs(ours(dumps[0], 1), theirs, dumps[0])
    timings = compare("%s, 1M rows" % question, dumps[0], [ours(dumps[0], 10), theirs], options.folder)
    one = timings["gpuacct"]
    targets: List[Target] = [
        ("Times as fast as DuckDB, " + question, timings["DuckDB"].wall_s / one.wall_s, "least", times),
        ("Peak MB, " + question, one.peak_mb, "most", 100)]
    for dump in dumps[1:]:
        tenfold = compare("%s, 10M rows" % question, dump, [ours(dump, 3)], options.folder)["gpuacct"]
        targets += [("Time of 10M rows over 1M, " + question, tenfold.wall_s / one.wall_s, "most", 13),
                    ("Memory of 10M rows over 1M, " + question, tenfold.peak_mb / one.peak_mb, "most", 10)]
    return targets


def time_capacity(options: argparse.Namespace) -> Target:
    folder = options.folder.resolve() / "decade"
    available, down = decade.write(folder)

    def both(output: str) -> float:
        rows = list(csv.DictReader(output.splitlines()))
        if sum(int(row["down_gpu_seconds"]) for row in rows) != down:
            sys.exit("gpuacct does not give %d GPU-seconds of down time" % down)
        return sum(int(row["available_gpu_seconds"]) for row in rows)

    entry = Entry("gpuacct", ["env", "GPUACCT_SLURM_BIN=%s" % folder, options.gpuacct, "2015..2024", "--tz", "UTC",
                              "-r", str(folder / "jobs.txt"), "--by", "partition,day", "--show", "capacity",
                              "-f", "csv"], both, 5)
    timing = compare("Capacity by partition and day over ten years", Dump(str(folder / "sacctmgr.txt"), available),
                     [entry], options.folder)["gpuacct"]
    return "Seconds for ten years of capacity", timing.wall_s, "most", 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuacct")
    parser.add_argument("folder", type=Path, help="for the dumps, which are kept")
    parser.add_argument("--duckdb", default="duckdb")
    parser.add_argument("--small", action="store_true", help="leave out the 10M rows")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    dumps = [generated(options.folder, rows, "wide") for rows in [MILLION] + [10 * MILLION] * (not options.small)]
    targets = [target for question in QUESTIONS for target in time_question(options, *question, dumps)]
    print_targets(targets + [time_capacity(options)])


if __name__ == "__main__":
    main()
