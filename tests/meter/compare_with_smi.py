"""compare_with_smi.py GPUACCT [SECONDS]: hold gpuacct meter against nvidia-smi, on every GPU here.

The GPUs may be idle or under a steady load. With no GPU it fails.
"""
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Tuple

FIELDS = ("index uuid name serial vbios_version driver_version power.limit memory.total power.draw "
          "memory.used temperature.gpu utilization.gpu").split()
MIB = 1 << 20

Row = Dict[str, str]


class Comparison(NamedTuple):
    what: str
    ours: Any
    theirs: Any
    allowed: float = 0

    def agrees(self) -> bool:
        if self.allowed and None not in (self.ours, self.theirs):
            return bool(abs(self.ours - self.theirs) <= self.allowed)
        return bool(self.ours == self.theirs)


def ask_smi() -> List[Row]:
    try:
        smi = subprocess.run(
            ["nvidia-smi", "--query-gpu=" + ",".join(FIELDS), "--format=csv,noheader,nounits"],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, universal_newlines=True)
    except FileNotFoundError:
        sys.exit("test-gpu: FAILED: there is no nvidia-smi; run this on a machine with an NVIDIA GPU")
    if smi.returncode or not smi.stdout.strip():
        sys.exit("test-gpu: FAILED: nvidia-smi shows no GPU: " + smi.stdout.strip())
    return list(csv.DictReader(smi.stdout.splitlines(), FIELDS, skipinitialspace=True))


def known(text: str) -> Optional[str]:
    """nvidia-smi prints [N/A], [Not Supported] and the like."""
    return None if text in ("", "N/A") or text.startswith("[") else text


def mean(rows: List[Row], column: str, unit: float = 1) -> Optional[float]:
    values = [float(row[column]) / unit for row in rows if known(row[column])]
    return statistics.mean(values) if values else None


def scaled(value: Optional[float], unit: float) -> Optional[float]:
    return None if value is None else value / unit


def measure(program: str, seconds: float) -> Tuple[Any, List[Row], Any, List[Row]]:
    """Our summary, samples and first snapshot, and what nvidia-smi showed meanwhile."""
    env = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    with tempfile.TemporaryDirectory() as folder:
        summary, samples, snapshots = (Path(folder, name) for name in ("a.json", "b.csv", "c.json"))
        with subprocess.Popen(
                [program, "meter", "-o", str(summary), "--samples", str(samples), "--snapshots",
                 str(snapshots), "--", "sh", "-c", "echo started; exec cat"],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as meter:
            assert meter.stdout
            theirs: List[Row] = []
            has_started = meter.stdout.readline()
            end = time.monotonic() + seconds
            while has_started and (not theirs or time.monotonic() < end):
                theirs += ask_smi()
                time.sleep(0.1)
        if meter.returncode:
            sys.exit("test-gpu: FAILED: gpuacct meter ended with status %d" % meter.returncode)
        return (json.loads(summary.read_text()),
                list(csv.DictReader(samples.read_text().splitlines())),
                json.loads(snapshots.read_text())["content"][0], theirs)


def compare_gpu(gpu: Any, samples: List[Row], snapshot: Any,
                theirs: List[Row]) -> Iterator[Comparison]:
    first = theirs[0]
    details = next(details for details in snapshot["devices"].values()
                   if details["nvml_device_index"] == gpu["index"])
    yield Comparison("uuid", gpu["uuid"], known(first["uuid"]))
    yield Comparison("name", gpu["name"], known(first["name"]))
    yield Comparison("driver", snapshot["nvml_driver_version"], known(first["driver_version"]))
    for field in "serial", "vbios_version":
        yield Comparison(field, details["nvml_device_" + field], known(first[field]))
    yield Comparison("power limit, W", scaled(details["nvml_device_power_management_limit"], 1000),
                     mean(theirs, "power.limit"), 0.5)
    yield Comparison("total memory, MiB",
                     scaled((details["nvml_device_memory_info"] or {}).get("total"), MIB),
                     mean(theirs, "memory.total"), 1)

    # The two sample at different moments.
    watts, used = mean(theirs, "power.draw"), mean(theirs, "memory.used")
    yield Comparison("power, W", mean(samples, "watts"), watts, 3 + 0.05 * (watts or 0))
    yield Comparison("used memory, MiB", mean(samples, "memory_bytes", MIB), used,
                     16 + 0.02 * (used or 0))
    yield Comparison("temperature, C", mean(samples, "temperature_celsius"),
                     mean(theirs, "temperature.gpu"), 2)
    yield Comparison("utilisation, %", mean(samples, "utilisation_percent"),
                     mean(theirs, "utilization.gpu"), 10)
    # On an idle GPU, the driver's own counter can be far from its own power readings.
    share = 0.1 if (gpu["mean_utilisation_percent"] or 0) >= 50 else 0.5
    yield Comparison("energy by %s, as W" % gpu["energy_method"], gpu["mean_watts"], watts,
                     3 + share * (watts or 0))


def print_comparisons(comparisons: List[Comparison]) -> int:
    """Returns the exit status."""
    for one in comparisons:
        print("%-8s%-32s ours %s, expected %s"
              % ("ok" if one.agrees() else "DIFFERS", one.what, one.ours, one.theirs))
    failed = sum(not one.agrees() for one in comparisons)
    print("%d passed, %d failed" % (len(comparisons) - failed, failed))
    return 1 if failed else 0


def main(program: str, seconds: str = "20") -> int:
    indices = [int(row["index"]) for row in ask_smi()]
    summary, samples, snapshot, theirs = measure(program, float(seconds))
    comparisons = [Comparison("GPUs", [gpu["index"] for gpu in summary["devices"]], indices),
                   Comparison("warnings", summary["warnings"], []),
                   Comparison("has energy", summary["energy_joules"] is not None, True)]
    for gpu in summary["devices"] if comparisons[0].agrees() else []:
        index = str(gpu["index"])
        comparisons += [
            one._replace(what="GPU %s %s" % (index, one.what))
            for one in compare_gpu(gpu, [row for row in samples if row["gpu"] == index], snapshot,
                                   [row for row in theirs if row["index"] == index])]
    return print_comparisons(comparisons)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
