"""Time --show queue and --show busy on a dump with jobs that never started and a reading for each GPU."""
import argparse
import csv
import json
import sys
from pathlib import Path
from typing import Callable, Dict, List

import generate
from files import HERE, MILLION, Dump, Entry, Target, compare, last_column_total, print_targets
from history import FOR_PEOPLE, HEADER
from questions import outputs

COLUMNS = {"queue": "queued_gpu_seconds", "busy": "busy_gpu_seconds"}


def in_month(since: int, until: int) -> int:
    return max(min(until, generate.UNTIL) - max(since, generate.SINCE), 0)


def write(path: Path, count: int) -> Dict[str, int]:
    """Every twentieth job is cancelled when it would have started, and every other GPU is always busy."""
    answers = dict.fromkeys(COLUMNS, 0)
    window = "%d %d" % (generate.SINCE, generate.UNTIL)
    taken = generate.UNTIL + 8 * 86400
    readings: List[str] = []
    with path.open("w") as out:
        out.write(f"{HEADER.strip()}|JobIDRaw|NodeList|Reservation|WCKey|ReqTRES|CapturedEpoch\n#gpuacct 2\n"
                  f"#window {window} 2025-02\n#zone UTC\n#source slurm {window} {taken} jobs gpus privacy\n")
        for raw, job in enumerate(generate.jobs(count), 4000000):
            has_started, node = raw % 20 > 0, "gpu%d" % (raw % 500)
            times = f"{job.start}|{job.end}" if has_started else f"|{job.start}"
            out.write(f"user{job.user:03d}|{job.id}|{job.name}|{FOR_PEOPLE}|{job.tres * has_started}|big|"
                      f"project{job.user % generate.ACCOUNTS:02d}|{job.partition}|normal|"
                      f"{job.state.split()[0] if has_started else 'CANCELLED'}|7-00:00:00|{job.submit}|{job.submit}|"
                      f"{times}||{raw}|{node * has_started}|||{job.tres * (not has_started)}|{taken}\n")
            answers["queue"] += job.gpus * in_month(job.submit, job.start)
            for gpu in range(job.gpus * has_started):
                seconds, is_busy = job.end - job.start, gpu % 2 == 0
                readings.append(f"#reading - big {raw} {node}:{gpu} {job.start} {seconds} {seconds} 0 "
                                f"{seconds * 1000 * is_busy} 0 0\n")
                answers["busy"] += in_month(job.start, job.end) * is_busy
        out.writelines(readings + ["#end %d\n" % count])
    return answers


def column_total(name: str) -> Callable[[str], float]:
    return lambda output: sum(int(row[name]) for row in csv.DictReader(output.splitlines()))


def check_busy(ours: Entry, theirs: Entry, dump: Dump) -> None:
    names = ["user", "gpu_seconds"] + [kind + "_gpu_seconds" for kind in ("idle", "unmeasured", "never_busy", "busy")]
    own, other = outputs(ours, theirs, dump)
    if (sorted([row[name] for name in names] for row in csv.DictReader(own.splitlines()))
            != sorted(csv.reader(other.splitlines()))):
        sys.exit("gpuacct and DuckDB differ on a user's busy time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuacct")
    parser.add_argument("folder", type=Path, help="for the dumps, which are kept")
    parser.add_argument("--duckdb", default="duckdb")
    parser.add_argument("--small", action="store_true", help="leave out the 10M rows")
    options = parser.parse_args()
    targets: List[Target] = []
    for measure, column in COLUMNS.items():
        timings = []
        for rows in [MILLION] + [10 * MILLION] * (not options.small):
            path = options.folder / ("readings-%d.txt" % rows)
            answers = path.with_suffix(".json")
            if not answers.exists():
                print("generating %s" % path, file=sys.stderr)
                answers.write_text(json.dumps(write(path, rows)))
            dump = Dump(str(path), json.loads(answers.read_text())[measure])
            entries = [Entry("gpuacct", [options.gpuacct, "-r", dump.path, "-g", "100000", "--show", measure,
                                         "-f", "csv"], column_total(column), 10 if rows == MILLION else 2)]
            if measure == "busy" and rows == MILLION:
                entries.append(Entry("DuckDB", [options.duckdb, "-csv", "-noheader", "-f", str(HERE / "busy.sql")],
                                     last_column_total))
                check_busy(*entries, dump)
            timed = compare("--show %s, %d rows" % (measure, rows), dump, entries, options.folder)
            timings.append(timed["gpuacct"])
            if "DuckDB" in timed:
                targets += [
                    ("Times as fast as DuckDB, --show busy", timed["DuckDB"].wall_s / timings[0].wall_s, "least", 2),
                    ("Peak MB, --show busy", timings[0].peak_mb, "most", 128)]
        for tenfold in timings[1:]:
            targets += [("Time of 10M rows over 1M, --show " + measure, tenfold.wall_s / timings[0].wall_s, "most", 13),
                        ("Memory likewise", tenfold.peak_mb / timings[0].peak_mb, "most", 11)]
    print_targets(targets)


if __name__ == "__main__":
    main()
