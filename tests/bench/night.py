"""Time a night with nothing new, on an archive of one year and on one of ten."""
import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Dict, List, NamedTuple, Tuple

from files import MILLION, Target, print_targets

DAY, WEEK = 86400, 604800
UNTIL = 1736476200  # Friday 10 January 2025, 02:30 UTC: the last night that has new jobs
NODES, GPUS = 128, 4
TURNS = 31

SACCTMGR = r"""#!/bin/sh
case "$*" in
*config*) echo 'PrivateData = none'; echo 'PurgeJobAfter = NONE'; echo 'SLURM_VERSION = 24.11.5';;
*event*) echo 'Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes|Reason'
         echo "big||$JOBS_SINCE|Unknown|0|gres/gpu:a100={gpus},gres/gpu={gpus}|gpu[000-{last}]|";;
*reservation*) echo 'Cluster|ID|TimeStart|TimeEnd|TRES|Flags|NodeName|Assocs|Name'
         echo "big|1|$JOBS_SINCE|4000000000|cpu=64|SPEC_NODES|gpu000||standing";;
*) echo 'Cluster|Account|ParentName'; echo 'big|root|'; printf 'big|project%s|root\n' {projects};;
esac
""".format(gpus=NODES * GPUS, last=NODES - 1, projects=" ".join("%02d" % number for number in range(40)))
SINFO = "#!/bin/sh\necho 'NODELIST|PARTITION|GRES'; printf 'gpu%%s|gpu|gpu:a100:%d\\n' %s\n" % (
    GPUS, " ".join("%03d" % node for node in range(NODES)))
SCONTROL = "#!/bin/sh\nprintf 'NodeName=gpu%%s CfgTRES=cpu=64,mem=512G\\n' %s\n" % (
    " ".join("%03d" % node for node in range(NODES)))


class Site(NamedTuple):
    folder: Path
    years: int
    step_s: int  # between the starts of two jobs

    @property
    def since(self) -> int:
        return UNTIL - self.years * 52 * WEEK


def gpu_seconds(site: Site) -> int:
    """Of the jobs that sacct_stand_in.c shows."""
    total = 0
    for number, start in enumerate(range(site.since + 30, UNTIL, site.step_s)):
        seconds = 600 + number * 7919 % 14400
        total += number % 5 * seconds * (start + seconds <= UNTIL)
    return total


def run(options: argparse.Namespace, env: Dict[str, str], *arguments: str) -> str:
    result = subprocess.run([options.gpuacct, *arguments], env={"TZ": "UTC", "GPUACCT_CONFIG": os.devnull, **env},
                            capture_output=True, text=True)
    if result.returncode or result.stderr:
        sys.exit("gpuacct %s ended with %d: %s" % (" ".join(arguments), result.returncode, result.stderr))
    return result.stdout


def cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def night(options: argparse.Namespace, site: Site, now: int) -> Tuple[float, float]:
    """Returns its wall and CPU time."""
    env = {"GPUACCT_SLURM_BIN": str(options.folder / "slurm"), "JOBS_SINCE": str(site.since),
           "JOBS_UNTIL": str(UNTIL), "JOBS_STEP": str(site.step_s)}
    began, used = time.perf_counter(), cpu_s()
    if run(options, env, "archive", str(site.folder), "-M", "big", "--now", "@%d" % now):
        sys.exit("a night was not silent")
    return time.perf_counter() - began, cpu_s() - used


def check_figures(options: argparse.Namespace, site: Site, until: int) -> None:
    report = json.loads(run(options, {"GPUACCT_SLURM_BIN": "/nonexistent"}, "--archive", str(site.folder), "--since",
                            "@%d" % site.since, "--until", "@%d" % until, "--strict", "-f", "json"))
    figures = report["total"]["gpu_seconds"], report["capacity"]["available_gpu_seconds"]
    expected = gpu_seconds(site), NODES * GPUS * (until - site.since)
    if figures != expected:
        sys.exit("%s has %s GPU-seconds used and available, not %s" % (site.folder, figures, expected))


def time_nights(options: argparse.Namespace, step_s: int) -> Target:
    sites = [Site(options.folder / ("%d-years-%d" % (years, step_s)), years, step_s) for years in (1, 10)]
    print("generating %s" % sites[-1].folder, file=sys.stderr)
    first_s = [night(options, site, UNTIL)[0] for site in sites]

    # A minute apart, so that each has time to store, and all fall in one week.
    nows = [UNTIL + DAY + 60 * turn for turn in range(TURNS)]
    timings: List[List[Tuple[float, float]]] = [[night(options, site, now) for site in sites] for now in nows]

    print("\n| %d jobs a week | Entries | MB | First night, s | Nothing new: wall, ms | Slowest | CPU, ms |"
          % (WEEK // step_s))
    print("|---|--:|--:|--:|--:|--:|--:|")
    medians = []
    for site, first, own in zip(sites, first_s, zip(*timings)):
        check_figures(options, site, nows[-1])
        sizes = [path.stat().st_size for path in site.folder.glob("big/2*")]
        walls, cpus = zip(*own)
        medians.append(statistics.median(walls))
        print("| %d year%s | %d | %.0f | %.1f | %.1f | %.1f | %.1f |" % (
            site.years, "s" * (site.years > 1), len(sizes), sum(sizes) / MILLION, first, medians[-1] * 1000,
            max(walls) * 1000, statistics.median(cpus) * 1000), flush=True)
    return "A night at ten years over one, %d jobs a week" % (WEEK // step_s), medians[1] / medians[0], "most", 1.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuacct", type=os.path.abspath)
    parser.add_argument("folder", type=lambda name: Path(name).resolve() / "night", help="for the archives")
    parser.add_argument("sacct", help="sacct_stand_in.c, built")
    options = parser.parse_args()
    shutil.rmtree(options.folder, ignore_errors=True)
    slurm = options.folder / "slurm"
    slurm.mkdir(parents=True)
    shutil.copy(options.sacct, slurm / "sacct")
    for name, script in ("sacctmgr", SACCTMGR), ("sinfo", SINFO), ("scontrol", SCONTROL), ("squeue", "#!/bin/sh\n"):
        (slurm / name).write_text(script)
        (slurm / name).chmod(0o755)
    # On a quiet cluster, whatever grows with the number of entries shows most.
    print_targets([time_nights(options, step_s) for step_s in (60, 3000)])


if __name__ == "__main__":
    main()
