"""bench.py GPUACCT FOLDER: what gpuacct meter and record cost, with the stand-ins in FOLDER."""
import contextlib
import fcntl
import json
import os
import re
import resource
import signal
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator, List, Tuple

MOST_CPU_PERCENT = 1.0
MOST_GROWTH_KIB = 64
MOST_DELAY_S = 2.0
SECONDS = 60
SAMPLES = 1000000


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_percent(program: str, gpus: int, options: List[str]) -> float:
    """Starting up is included."""
    Path("gpus").write_text("gpus=%d\nreal_costs=1\n" % gpus)
    before = cpu_seconds()
    summary = json.loads(subprocess.check_output(
        [program, "meter", "-f", "json", "--duration", str(SECONDS)] + options))
    percent = 100 * (cpu_seconds() - before) / float(summary["seconds"])
    interval = float(options[1]) if "--interval" in options else 0.1
    if summary["samples"] < 0.95 * SECONDS / interval:
        sys.exit("bench-meter: only %d samples; is the machine overloaded?" % summary["samples"])
    print("meter, %d GPUs, %d samples in %d s, %s: %.2f%% of a core"
          % (gpus, summary["samples"], SECONDS, " ".join(options) or "no files", percent))
    return percent


def resident_kib(pid: int) -> int:
    """Without the program and its libraries, whose pages come and go."""
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/%d/status" % pid).read_text())[0])


def look_at(meter: "subprocess.Popen[bytes]") -> Tuple[int, int]:
    """The samples so far, and the resident KiB."""
    assert meter.stderr
    meter.send_signal(signal.SIGUSR1)
    text = b""
    for line in meter.stderr:
        text += line
        if line == b"}\n":
            break
    return json.loads(text)["samples"], resident_kib(meter.pid)


def growth_kib(program: str) -> int:
    Path("gpus").write_text("gpus=1\n")
    with subprocess.Popen(
            [program, "meter", "-f", "json", "--interval", "0.000001", "-w", "dump", "--samples",
             "/dev/null", "--snapshots", "/dev/null", "-o", "summary", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as meter:
        assert meter.stdout
        meter.stdout.readline()
        looks = []
        for wanted in SAMPLES // 100, SAMPLES + SAMPLES // 100:
            while look_at(meter)[0] < wanted:
                time.sleep(0.1)
            looks.append(look_at(meter))
            print("meter, after %d samples: %d KiB resident" % looks[-1])
    return looks[1][1] - looks[0][1]


def run_script(program: str, context: str, preload: str = "syslog.so") -> float:
    """As slurmd would for a job with 8 GPUs. Returns the seconds that it took."""
    here, start = os.getcwd(), time.monotonic()
    command = [program, "record", "--device", "0,1,2,3,4,5,6,7", here + "/records"]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL, env=dict(
        os.environ, SLURM_SCRIPT_CONTEXT=context, SLURM_JOB_ID="1", SLURM_JOB_GPUS="0,1,2,3,4,5,6,7",
        SLURM_CLUSTER_NAME="c", SLURMD_NODENAME="n", GPUACCT_RUN_DIR=here, GPUACCT_SLURM_BIN=here,
        CLOCK_SKIPS=here + "/skips", LD_PRELOAD=preload))
    return time.monotonic() - start


@contextlib.contextmanager
def recorder(program: str, settings: str, preload: str = "syslog.so") -> Iterator[int]:
    """Its pid."""
    Path("gpus").write_text("gpus=8\n" + settings)
    run_script(program, "prolog_slurmd", preload)
    try:
        with open("gpuacct-record.c.n") as file:
            lock = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 1, 1, 0))
        yield struct.unpack("hhqqi4x", lock)[-1]
    finally:
        run_script(program, "epilog_slurmd")


def record_cpu_percent(program: str, what: str, settings: str) -> float:
    def used(pid: int) -> float:
        return sum(int(path.read_text().split()[0]) / 1e9
                   for path in Path("/proc/%d/task" % pid).glob("*/schedstat"))

    with recorder(program, "real_costs=1\n" + settings) as pid:
        before = used(pid)
        time.sleep(SECONDS)
        percent = 100 * (used(pid) - before) / SECONDS
    print("record, 8 GPUs, %d s, %s: %.2f%% of a core" % (SECONDS, what, percent))
    return percent if percent else sys.exit("bench-meter: the recorder did not run")


def record_growth_kib(program: str) -> int:
    looks = []
    Path("skips.done").touch()
    Path("squeue").write_text("#!/bin/sh\necho '1|n'\n")
    Path("squeue").chmod(0o755)
    with recorder(program, "", "syslog.so:clock.so") as pid:
        for days in 1, 4:
            Path("skips").write_text(str(days * 86400))
            while str(days * 86400) not in Path("skips.done").read_text().split():
                time.sleep(0.1)
                resident_kib(pid)  # which fails if it has died
            looks.append(resident_kib(pid))
            print("record, after day %d by the clock's stand-in: %d KiB resident" % (days, looks[-1]))
    return looks[1] - looks[0]


def record_delay(program: str, what: str, at_first: str, at_last: str) -> float:
    delays = []
    for context, settings in ("prolog_slurmd", at_first), ("epilog_slurmd", at_last):
        Path("gpus").write_text("gpus=8\nreal_costs=1\n" + settings)
        delays.append(run_script(program, context))
    print("record, %s: the prolog takes %.2f s, and the epilog %.2f s" % (what, *delays))
    return max(delays)


def main(program: str, stand_in: str) -> int:
    program = os.path.abspath(program)
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(LD_LIBRARY_PATH=os.path.abspath(stand_in), NVML_STAND_IN=folder + "/gpus")
        os.chdir(folder)
        percent = max(cpu_percent(program, 1, []),
                      record_cpu_percent(program, "from the buffer", ""),
                      record_cpu_percent(program, "with no buffer", "nvmlDeviceGetSamples=3\n"))
        # The meter's limit is for one GPU and no samples. These make more calls, and are only shown.
        cpu_percent(program, 1, "--samples s.csv".split())
        cpu_percent(program, 8, [])
        cpu_percent(program, 8, "--interval 5 -w dump".split())
        growth = max(growth_kib(program), record_growth_kib(program))
        delay = max(record_delay(program, "all well", "", ""),
                    record_delay(program, "a driver that hangs at the start", "hang=1", "hang=1"),
                    record_delay(program, "or in the last sample", "", "hang=1"),
                    record_delay(program, "or when it is let go", "", "hang_at_end=1"))
        Path("busctl").write_text("#!/bin/sh\nexec /bin/sleep 60\n")
        Path("busctl").chmod(0o755)
        os.environ.update(SYSTEMD_RUNS="1", PATH=folder)
        delay = max(delay, record_delay(program, "a systemd that hangs", "", ""))
    if percent >= MOST_CPU_PERCENT or growth > MOST_GROWTH_KIB or delay >= MOST_DELAY_S:
        sys.exit("bench-meter: FAILED: the limits are %g%% of a core, %d KiB of growth and %g s"
                 % (MOST_CPU_PERCENT, MOST_GROWTH_KIB, MOST_DELAY_S))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
