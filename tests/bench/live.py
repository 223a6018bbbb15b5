"""Time gpuacct against one bare sacct call, on a month of 200,000 jobs in a lab.

The contenders take turns, so that a change in the machine's load meets them all. Every run's
total is checked against the generator's. Peak memory is the highest sum of a program's and
its children's private memory, sampled during one more run, which is not timed.
"""
import argparse
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Optional, TextIO

import generate

LAB = Path(__file__).resolve().parents[1] / "lab" / "slurm-lab"
FIELDS = "User,JobID,Cluster,Account,Partition,QOS,State,Timelimit,Submit,Eligible,Start,End,AllocTRES"
LAB_TYPES = {"l40s": "t4", "cpu": "-"}


class Contender(NamedTuple):
    command: List[str]
    total: Callable[[TextIO], int]


def write_history(count: int, out: TextIO) -> int:
    """Returns the GPU-seconds that fall in the month."""
    total = 0
    out.write("node\tgpu01\t%d\t0\ta100:2000,h100:2000,v100:1000,t4:1000\n"
              % (generate.SINCE - 14 * 86400))
    for number, job in enumerate(generate.jobs(count), 4000000):
        fields = ["job", number, "user%03d" % job.user, "project%02d" % (job.user % generate.ACCOUNTS),
                  job.partition, "normal", job.name, job.state.split()[0], job.submit, job.start,
                  job.end, LAB_TYPES.get(job.partition, job.partition), job.gpus, "gpu01", "-",
                  job.id if "_" in job.id else "-"]
        out.write("\t".join(map(str, fields)) + "\n")
        total += job.gpus * seconds_in_month(job.start, job.end)
    return total


def seconds_in_month(start: int, end: int) -> int:
    return max(min(end, generate.UNTIL) - max(start, generate.SINCE), 0)


def sacct_total(output: TextIO) -> int:
    total = 0
    for row in csv.DictReader(output, delimiter="|"):
        tres = dict(item.split("=") for item in row["AllocTRES"].split(","))
        total += int(tres.get("gres/gpu", 0)) * seconds_in_month(int(row["Start"]), int(row["End"]))
    return total


def our_total(output: TextIO) -> int:
    return sum(int(row["gpu_seconds"]) for row in csv.DictReader(output))


def private_bytes(pid: int) -> int:
    try:
        pages = Path("/proc/%d/statm" % pid).read_text().split()
        children = Path("/proc/%d/task/%d/children" % (pid, pid)).read_text().split()
    except OSError:  # it has just ended
        return 0
    own = (int(pages[1]) - int(pages[2])) * os.sysconf("SC_PAGE_SIZE")
    return own + sum(private_bytes(int(child)) for child in children)


def wall_ms(process: subprocess.Popen) -> float:
    began = time.monotonic()
    process.wait()
    return (time.monotonic() - began) * 1000


def peak_mb(process: subprocess.Popen) -> float:
    peak = 0
    while process.poll() is None:
        peak = max(peak, private_bytes(process.pid))
        time.sleep(0.005)
    return peak / 1e6


def measure(contender: Contender, answer: int, gauge: Callable[[subprocess.Popen], float]) -> float:
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(contender.command, stdout=output,
                                   env=dict(os.environ, SLURM_TIME_FORMAT="%s"))
        result = gauge(process)
        output.seek(0)
        if process.returncode or contender.total(output) != answer:
            sys.exit("%s does not give %d GPU-seconds" % (" ".join(contender.command), answer))
    return result


def compare(gpuacct: str, answer: int, rounds: int) -> None:
    cache = os.path.join(os.environ["SLURM_LAB_DIR"], "work", "cache")
    live = [gpuacct, "2025", "2", "--strict", "-f", "csv"]
    contenders = {
        "sacct": Contender(["sacct", "-a", "-X", "-D", "-P", "-S", "uts%d" % generate.SINCE,
                            "-E", "uts%d" % generate.UNTIL, "-o", FIELDS], sacct_total),
        "gpuacct": Contender(live, our_total),
        "gpuacct, cached": Contender(live + ["--cache", cache], our_total),
    }
    measure(contenders["gpuacct, cached"], answer, wall_ms)  # fills the cache
    log = subprocess.run(contenders["gpuacct, cached"].command + ["-l", "DEBUG"], check=True,
                         stdout=subprocess.DEVNULL, stderr=subprocess.PIPE).stderr
    peaks = {name: measure(contender, answer, peak_mb) for name, contender in contenders.items()}
    walls: Dict[str, List[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            walls[name].append(measure(contender, answer, wall_ms))

    print("| Program | Median wall, ms | Fastest | Slowest | Peak, MB |\n|---|--:|--:|--:|--:|")
    for name, runs in walls.items():
        print("| %s | %.0f | %.0f | %.0f | %.0f |" % (
            name, statistics.median(runs), min(runs), max(runs), peaks[name]))
    bare, ours, cached = map(statistics.median, walls.values())
    print("\n| Measure | Result | Target | |\n|---|--:|---|---|")
    for name, result, bound, target in (
            ("Live time over sacct's", ours / bare, "most", 1.1),
            ("Live peak memory over sacct's", peaks["gpuacct"] / peaks["sacct"], "most", 1 / 3),
            ("Cached, times as fast as sacct", bare / cached, "least", 30),
            ("Cached, calls of sacct", log.count(b"/sacct "), "most", 0)):
        is_met = result >= target if bound == "least" else result <= target
        print("| %s | %.3g | at %s %.2g | %s |" % (name, result, bound, target,
                                                   "met" if is_met else "MISSED"))


def main() -> Optional[int]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuacct", type=os.path.abspath)
    parser.add_argument("--jobs", type=int, default=200000)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--answer", type=int, help="the total, when it runs itself inside the lab")
    options = parser.parse_args()
    if not os.path.exists("/proc/self/task/%d/children" % os.getpid()):
        parser.error("this kernel does not list a process's children under /proc")
    if options.answer is not None:
        compare(options.gpuacct, options.answer, options.rounds)
        return None

    print("loading %d jobs" % options.jobs, file=sys.stderr)
    with tempfile.NamedTemporaryFile("w") as history:
        answer = write_history(options.jobs, history)
        history.flush()
        return subprocess.call([str(LAB), "--history", history.name, "--no-rollup",
                                "--delayed-acks", "--", sys.executable, *sys.argv,
                                "--answer", str(answer)])


if __name__ == "__main__":
    sys.exit(main())
