"""compare_with_load.py GPUACCT SYSLOG_STAND_IN [LOAD...]: hold gpuacct record against a known load.

It uses the first GPU, which must be otherwise idle. LOAD is like gpu_load.py, the default.
"""
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Dict, List, Tuple

from compare_with_smi import Comparison, ask_smi, print_comparisons

USUAL_LOAD = [sys.executable, str(Path(__file__).with_name("gpu_load.py")), "80"]


def run_job(program: str, load: List[str], folder: str, env: Dict[str, str]) -> Tuple[float, float]:
    """The load's seconds, and how many of them were busy."""
    def script(context: str) -> None:
        subprocess.run([program, "record", folder], check=True,
                       env=dict(env, SLURM_SCRIPT_CONTEXT=context))

    with subprocess.Popen(load, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as job:
        assert job.stdout
        if not job.stdout.readline():
            sys.exit("test-gpu: FAILED: the load did not start")
        script("prolog_slurmd")
        try:
            start = time.monotonic()
            busy = job.communicate(b"go\n")[0]
            seconds = time.monotonic() - start
        finally:
            script("epilog_slurmd")
    if job.returncode:
        sys.exit("test-gpu: FAILED: the load ended with status %d" % job.returncode)
    return seconds, float(busy)


def main(program: str, syslog: str, *load: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "syslog")
        log.touch()
        # The job is made up, so this machine's own Slurm must not be asked about it.
        env = dict(os.environ, CUDA_VISIBLE_DEVICES=ask_smi()[0]["uuid"], SLURM_JOB_ID="1",
                   SLURM_CLUSTER_NAME="test", SLURMD_NODENAME="node", GPUACCT_RUN_DIR=folder,
                   GPUACCT_SLURM_BIN=folder, LD_PRELOAD=os.path.abspath(syslog), SYSLOG_FILE=str(log))
        seconds, busy = run_job(program, list(load) or USUAL_LOAD, folder, env)
        rows = [row for path in Path(folder).glob("*/*.csv")
                for row in csv.DictReader(path.read_text().splitlines())]
        logged = log.read_text()

    def total(column: str) -> int:
        return sum(int(row[column]) for row in rows)

    # A reading's ends are whole seconds, and each script may take up to two.
    return print_comparisons([
        Comparison("record: syslog", logged, ""),
        Comparison("record: measured, s", total("measured_seconds"), seconds, 4),
        Comparison("record: energy covers, s", total("energy_seconds"), seconds, 4),
        Comparison("record: busy, s", total("busy_ms") / 1000, busy, 0.5 + 0.03 * busy)])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
