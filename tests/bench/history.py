"""Time one month out of a long history, and writing a dump."""
import argparse
import calendar
import os
import subprocess
import sys
from pathlib import Path
from typing import Iterator, List, Tuple

import generate
from files import HERE, MILLION, Dump, Entry, Target, compare, generated, last_column_total, our_total, print_targets

YEAR, MONTH = 2025, 2
HEADER = ("User|JobID|JobName|Start|End|Elapsed|AllocTRES|Cluster|Account|Partition|QOS|State|Timelimit|"
          "SubmitEpoch|EligibleEpoch|StartEpoch|EndEpoch|SeenEpoch\n")
FOR_PEOPLE = "2025-02-01T00:00:00|2025-02-01T00:00:00|00:00:00"  # these columns are never read

# Stands in for Slurm while the archive is made, from the dumps of the three months.
SACCT = r"""#!/bin/sh
while [ $# -gt 0 ]; do
    case $1 in --delimiter=*) mark=${1#*=};; -S) since=${2#uts};; -E) until=${2#uts};; esac; shift
done
cat "${0%/*}"/../three-1/* | gawk -F '|' -v OFS="$mark" -v since="$since" -v until="$until" '
    NR == 1 { print "User", "JobID", "JobName", "AllocTRES", "Cluster", "Account", "Partition", "QOS", "State",
                    "Timelimit", "Submit", "Eligible", "Start", "End", "JobIDRaw", "NodeList", "ReqTRES" }
    /^user/ && $14 < until && $17 >= since { print $1, $2, $3, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
                                                   $2 + 0, "gpu" $2 % 500, $7 }'
"""
SACCTMGR = r"""#!/bin/sh
case "$*" in
*event*) echo 'Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES'; echo 'big||1400000000|Unknown|0|gres/gpu=100000';;
*) echo 'Cluster|Account|ParentName|User'; echo 'big|root||root';;
esac
"""


def month_start(offset: int) -> int:
    year, month = divmod(YEAR * 12 + MONTH - 1 + offset, 12)
    return calendar.timegm((year, month + 1, 1, 0, 0, 0))


def rows_of(offset: int, jobs: List[generate.Job], crossing: List[generate.Job]) -> Iterator[Tuple[int, str]]:
    """Every month has February's jobs, with ids of its own. Gives each row's GPU-seconds in it too."""
    since, until = month_start(offset), month_start(offset + 1)
    for own, some in (offset - 1, crossing), (offset, jobs), (offset + 1, crossing):
        shift = month_start(own) - generate.SINCE
        for job in some:
            submit, start, end = job.submit + shift, job.start + shift, job.end + shift
            if submit < until and end >= since:
                yield job.gpus * max(min(end, until) - max(start, since), 0), (
                    f"user{job.user:03d}|{own + 200}{job.id}|{job.name}|{FOR_PEOPLE}|{job.tres}|big|"
                    f"project{job.user % generate.ACCOUNTS:02d}|{job.partition}|normal|{job.state.split()[0]}|"
                    f"7-00:00:00|{submit}|{submit}|{start}|{end}|\n")


def write_months(folder: Path, months: int, rows: int) -> int:
    """Dumps of version 1, each taken a week after its month. Returns the GPU-seconds of the one to ask for."""
    jobs = [job._replace(id=job.id[1:]) for job in generate.jobs(rows)]
    crossing = [job for job in jobs if job.submit < generate.SINCE or job.end >= generate.UNTIL]
    answer = 0
    folder.mkdir(parents=True, exist_ok=True)
    for offset in range(2 - months, 2):
        window = "%d %d" % (month_start(offset), month_start(offset + 1))
        taken = month_start(offset + 1) + 8 * 86400
        seconds, lines = zip(*rows_of(offset, jobs, crossing))
        (folder / ("%03d" % (offset + 500))).write_text(
            f"{HEADER}#gpuacct 1\n#window {window} {YEAR}\n#zone UTC\n#source slurm {window} {taken} jobs gpus privacy\n"
            f"#only cluster big\n#capacity events {window} {taken} big - gpu-type\n#gpus {window} 100000 - -\n"
            f"{''.join(lines)}#end {len(lines)}\n")
        answer = sum(seconds) if offset == 0 else answer
    return answer


def prepare(options: argparse.Namespace, folder: Path, months: int, rows: int) -> int:
    done = folder / "answer"
    if done.exists():
        return int(done.read_text())
    print("generating %s" % folder, file=sys.stderr)
    answer = write_months(folder / "all-1", months, rows)
    for name in "all-2", "three-1", "three-2", "parquet", "slurm":
        (folder / name).mkdir()
    paths = sorted((folder / "all-1").iterdir())
    for path in paths:
        subprocess.run([options.gpuacct, "-r", path, "-w", folder / "all-2" / path.name], check=True,
                       stdout=subprocess.DEVNULL)
    for path in paths[-3:]:
        for version in "12":
            os.link(folder / ("all-" + version) / path.name, folder / ("three-" + version) / path.name)
    subprocess.run([options.duckdb, "-f", HERE / "to-parquet.sql"], cwd=folder, check=True)
    for name, script in ("sacct", SACCT), ("sacctmgr", SACCTMGR):
        (folder / "slurm" / name).write_text(script)
        (folder / "slurm" / name).chmod(0o755)
    subprocess.run([options.gpuacct, "archive", folder / "weeks", "2025-01-13..2025-03-16", "-M", "big", "--tz", "UTC"],
                   env={**os.environ, "GPUACCT_SLURM_BIN": str(folder / "slurm")}, check=True,
                   stderr=subprocess.DEVNULL)
    done.write_text(str(answer))
    return answer


def time_history(options: argparse.Namespace, months: int, rows: int) -> List[Target]:
    folder = options.folder.resolve() / ("history-%d" % months)
    dump = Dump(str(folder / "parquet" / "runs.parquet"), prepare(options, folder, months, rows))
    size = "%d months of %d rows" % (months, rows)

    def ours(name: str, option: str, source: str) -> Entry:
        return Entry(name, ["env", "GPUACCT_SLURM_BIN=/nonexistent", options.gpuacct, str(YEAR), str(MONTH), "--tz",
                            "UTC", "--strict", "-f", "csv", option, str(folder / source)], our_total)

    timings = compare("A month out of " + size + ", beside Parquet", dump, [
        ours("gpuacct", "--archive", "weeks"),
        Entry("DuckDB", ["env", options.duckdb, "-csv", "-noheader", "-f", str(HERE / "from-parquet.sql")],
              last_column_total),
        *(ours(source, "-r", source) for source in ("all-1", "three-1", "all-2", "three-2"))], options.folder)
    targets: List[Target] = [("The archive, times as fast as DuckDB from Parquet, " + size,
                              timings["DuckDB"].wall_s / timings["gpuacct"].wall_s, "least", 1)]
    for version in "12":
        whole, three = timings["all-" + version], timings["three-" + version]
        targets += [("Version %s: time of all over three months, %s" % (version, size),
                     whole.wall_s / three.wall_s, "most", 2),
                    ("Version %s: memory likewise" % version, whole.peak_mb / three.peak_mb, "most", 2)]
    return targets


def time_writing(options: argparse.Namespace, rows: int, form: str) -> Target:
    dump, written = generated(options.folder, rows, form), options.folder / "written.txt"
    report = Entry("gpuacct", [options.gpuacct, "2025", "2", "--tz", "UTC", "-g", "100000", "-r", dump.path, "-f", "csv"],
                   our_total, 5 if rows == MILLION else 2)
    timings = compare("-w, %d %s rows" % (rows, form), dump, [report, report._replace(
        name="with -w", command=report.command + ["-w", str(written)], prepare="rm -f %s" % written)], options.folder)
    written.unlink()
    return ("CPU time with -w over the report's, %d %s rows" % (rows, form),
            timings["with -w"].cpu_s / timings["gpuacct"].cpu_s, "most", 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuacct", type=os.path.abspath)
    parser.add_argument("folder", type=Path, help="for the dumps, which are kept")
    parser.add_argument("--duckdb", default="duckdb")
    parser.add_argument("--small", action="store_true", help="leave out what is ten times the size")
    options = parser.parse_args()
    targets = time_history(options, 120, 83334) + [time_writing(options, MILLION, form) for form in ("old", "wide")]
    if not options.small:
        targets += time_history(options, 6, 833334) + [time_writing(options, 10 * MILLION, "old")]
    print_targets(targets)


if __name__ == "__main__":
    main()
