"""Busy time from a real Prometheus, back-filled with a month whose figures are known."""
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.request
from pathlib import Path

from harness import codes, wait_until
from readings import ALL, DAY, GIB, HOUR, T0, sacct, split
from replayed import ReplayedCase

MONTH = ("--since", "@%d" % T0, "--until", "@%d" % (T0 + 28 * DAY), "--tz", "UTC")
OUTAGE = T0 + 10 * DAY + 4 * HOUR + 600, T0 + 11 * DAY + 9 * HOUR + 1200

# Each exporter's interval, its labels, and its metrics with what they say for 100%, a GiB and a watt.
EXPORTERS = [
    (60, 'hpc_job="%d",gpu="%d",Hostname="dcgm01",UUID="GPU-1"',
     [("DCGM_FI_DEV_GPU_UTIL", 100), ("DCGM_FI_DEV_FB_USED", 1024), ("DCGM_FI_DEV_POWER_USAGE", 1)]),
    (120, 'jobid="%d",minor_number="%d",instance="nv01:9445",cluster="lab"',
     [("nvidia_gpu_duty_cycle", 100), ("nvidia_gpu_memory_used_bytes", GIB), ("nvidia_gpu_power_usage_milliwatts", 1000)]),
    (100, 'job_id="%d",gpu_id="%d",hostname="amd01",gpu_compute_partition_type="spx"',
     [("amd_gpu_gfx_activity", 100), ("amd_gpu_used_vram", 1024), ("amd_gpu_power_usage", 1)]),
]
SPECIAL = T0 + 30 * DAY


def invent_month():
    """Runs with steady GPUs, as (exporter, job, start, end, [(busy, GiB, watts)]). Some are attempts."""
    rng, runs = random.Random(1), []
    for exporter in range(len(EXPORTERS)):
        start, job = T0, 1000 * (exporter + 1)
        while start < T0 + 27 * DAY:
            end = start + rng.choice([rng.randrange(300, HOUR), rng.randrange(HOUR, 16 * HOUR)])
            # An outage costs a job up to a sample at each edge, which is 1% only of a long one.
            if start < OUTAGE[1] + HOUR and end > OUTAGE[0] - HOUR:
                start, end = min(start, OUTAGE[0] - HOUR), OUTAGE[1] + 9 * HOUR
            runs.append((exporter, job, start, end, [(rng.choice([0, 0.25, 0.9]), rng.randrange(1, 80), rng.randrange(60, 700))
                                                     for _ in range(rng.choice([1, 1, 2]))]))
            is_requeued = rng.random() < 0.3
            job += not is_requeued
            start = end + (130 if is_requeued else rng.randrange(2 * HOUR, 9 * HOUR))
    return runs


RUNS = invent_month()


def samples():
    """(series, time, value)."""
    for exporter, job, start, end, gpus in RUNS:
        interval, labels, metrics = EXPORTERS[exporter]
        times = [t for t in range(-(-start // interval) * interval, end, interval) if not OUTAGE[0] <= t < OUTAGE[1]]
        for index, values in enumerate(gpus):
            for (name, unit), value in zip(metrics, values):
                series = "%s{%s}" % (name, labels % (job, index))
                yield from ((series, t, value * unit) for t in times)
    for t in range(SPECIAL, SPECIAL + 2 * HOUR, 60):
        # Busy only in the samples on the hour, or a millisecond before it.
        yield 'DCGM_FI_DEV_GPU_UTIL{hpc_job="1",gpu="0"}', t, 100 * (t % HOUR == 0)
        yield 'DCGM_FI_DEV_GPU_UTIL{hpc_job="2",gpu="1"}', t + 59.9995, 100 * (t % HOUR == HOUR - 60)
        for part, busy in (1, 0.5), (2, 0):
            yield 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{hpc_job="3",gpu="2",GPU_I_ID="%d"}' % part, t, busy
            yield 'DCGM_FI_DEV_POWER_USAGE{hpc_job="3",gpu="2",GPU_I_ID="%d"}' % part, t, 300
        yield 'gpu_gfx_activity{job_id="4",gpu_id="0",gpu_compute_partition_type="CPX"}', t, 80
        yield 'DCGM_FI_DEV_GPU_UTIL{hpc_job="5",gpu="3",cluster="annex"}', t, 80
        yield 'DCGM_FI_DEV_GPU_UTIL{hpc_job="6",gpu="4"}', t, "NaN" if t == SPECIAL else 50
        yield 'DCGM_FI_DEV_GPU_UTIL{hpc_job="7",gpu="5"}', t, 2 ** 63 - 14
        # Its label stays on the GPU long after its ten minutes.
        is_running = t < SPECIAL + 600
        yield 'gpu_gfx_activity{job_id="20",gpu_id="1"}', t, 100 * is_running
        yield 'gpu_used_vram{job_id="20",gpu_id="1"}', t, 1024 if is_running else 4096
        yield 'gpu_power_usage{job_id="20",gpu_id="1"}', t, 0
        # Scraped twice, by two replicas or at two addresses, for the first twenty minutes alone.
        for job, label in (21, "replica"), (22, "instance"):
            for copy in "ab" * (t < SPECIAL + 1200):
                labels = '{hpc_job="%d",gpu="6",Hostname="dcgm01",%s="%s"}' % (job, label, copy)
                yield "DCGM_FI_DEV_GPU_UTIL" + labels, t, 25
                yield "DCGM_FI_DEV_POWER_USAGE" + labels, t, 100


def rows():
    return [{"JobID": job, "Submit": start, "Eligible": start, "Start": start, "End": end,
             "AllocTRES": "gres/gpu=%d" % len(gpus)} for _, job, start, end, gpus in RUNS]


def setUpModule():
    global FOLDER
    FOLDER = Path(tempfile.mkdtemp(prefix="gpuacct-test."))
    unittest.addModuleCleanup(shutil.rmtree, FOLDER)
    ordered = sorted(samples(), key=lambda sample: sample[:2])
    (FOLDER / "samples").write_text("".join("%s %s %s\n" % (s, v, t) for s, t, v in ordered) + "# EOF\n")
    (FOLDER / "empty.yml").write_text("")
    subprocess.run(["promtool", "tsdb", "create-blocks-from", "--max-block-duration=1000h", "openmetrics",
                    FOLDER / "samples", FOLDER / "data"], check=True, stdout=subprocess.DEVNULL)


class Server(ReplayedCase):
    """PROMETHEUS names the program, so that each major release can be tried."""

    def setUp(self):
        super().setUp()
        shutil.copytree(FOLDER / "data", self.dir / "data")
        with open(self.dir / "log", "w") as log:
            self.server = subprocess.Popen(
                [os.environ.get("PROMETHEUS", "prometheus"), "--config.file", FOLDER / "empty.yml",
                 "--web.listen-address=127.0.0.1:0", "--storage.tsdb.path", self.dir / "data",
                 "--storage.tsdb.retention.time=100y"], stderr=log)
        self.addCleanup(self.stop)
        try:
            wait_until(self.is_ready, "Prometheus")
        except AssertionError as error:
            self.fail("%s\n%s" % (error, (self.dir / "log").read_text()))

    def is_ready(self):
        self.assertIsNone(self.server.poll(), "Prometheus has ended")
        found = re.search(r'"Listening on".*address=(127.0.0.1:\d+)', (self.dir / "log").read_text())
        self.url = found and "http://" + found.group(1)
        try:
            return found and urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + "/-/ready").read()
        except urllib.error.URLError:
            return False

    def stop(self):
        self.server.terminate()
        self.server.wait()

    def check(self, report):
        found = {(row["job"], row["start"][:19]): row for row in report["rows"]}
        self.assertEqual(len(found), len(RUNS))
        # Within 1%, or the rounding of each GPU to a second.
        for _, job, start, end, gpus in RUNS:
            row = found[str(job), time.strftime("%FT%T", time.gmtime(start))]
            seen = end - start - max(0, min(end, OUTAGE[1]) - max(start, OUTAGE[0]))
            for name, known in {"busy_gpu_seconds": seen * sum(gpu[0] for gpu in gpus),
                                "idle_gpu_seconds": seen * sum(1 - gpu[0] for gpu in gpus),
                                "never_busy_gpu_seconds": seen * sum(gpu[0] == 0 for gpu in gpus),
                                "unmeasured_gpu_seconds": (end - start - seen) * len(gpus),
                                "peak_memory_bytes": max(gpu[1] for gpu in gpus) * GIB,
                                "energy_joules": seen * sum(gpu[2] for gpu in gpus)}.items():
                self.assertAlmostEqual(row[name], known, delta=max(known / 100, len(gpus)), msg=(name, row))
        self.assertGreater(report["total"]["unmeasured_gpu_seconds"], 3 * DAY)

    def test_a_month_with_an_outage_and_then_from_the_archive(self):
        self.answer_jobs(*rows())
        direct = self.report(*MONTH, "--by", "run", *ALL, "--busy-from", self.url)
        self.check(direct)

        # The first night falls in the middle of an hour, and of some runs.
        for now in T0 + 10 * DAY + 1000, T0 + 29 * DAY:
            self.answer_jobs(*({**row, "State": "RUNNING", "End": "Unknown"} if row["End"] > now else row
                               for row in rows() if row["Start"] < now))
            self.answer("squeue", "")
            night = self.gpuacct("archive", "weeks", *(["--since", "@%d" % T0] if now < T0 + 11 * DAY else []),
                                 "--now", "@%d" % now, "--busy-from", self.url)
            self.assertEqual(night.stderr, "")
        self.stop()
        self.assertEqual(self.report(*MONTH, "--by", "run", *ALL, "--archive", "weeks")["rows"], direct["rows"])

    def test_a_label_that_outlives_its_run_and_a_gpu_with_no_sensor(self):
        self.write("jobs", sacct({"JobID": 20, "Start": SPECIAL, "End": SPECIAL + 600}))
        total = self.report("2025-03", "-g", "9", "-r", "jobs", *ALL, "--busy-from", self.url)["total"]
        self.assertEqual((split(total), total["peak_memory_bytes"], total["energy_joules"]), ((600, 0, 0), GIB, None))

    def test_a_second_scrape_fills_no_gap(self):
        for job in 21, 22:
            self.write("jobs", sacct({"JobID": job, "Start": SPECIAL, "End": SPECIAL + HOUR}))
            total = self.report("2025-03", "-g", "9", "-r", "jobs", *ALL, "--busy-from", self.url)["total"]
            self.assertEqual((split(total), total["energy_joules"]), ((300, 900, 2400), 1200 * 100))

    def test_edges_slices_and_strange_samples(self):
        self.write("jobs", sacct(*({"JobID": job, "Start": SPECIAL, "End": SPECIAL + 2 * HOUR,
                                    "AllocTRES": "gres/gpu=%d" % (1 + (job == 3))} for job in range(1, 9))))
        ask = ("2025-03", "-g", "9", "-r", "jobs", "--by", "run", *ALL, "--busy-from", self.url)
        report = self.report(*ask)
        self.assertEqual({row["job"]: split(row) for row in report["rows"]},
                         {"1": (120, 7080, 0), "2": (120, 7080, 0), "3": (3600, 10800, 0), "4": (0, 0, 7200),
                          "5": (0, 0, 7200), "6": (1800, 1800, 3600), "7": (0, 0, 7200), "8": (0, 0, 7200)})
        self.assertIsNone(report["total"]["energy_joules"])

        self.write("jobs", sacct({"JobID": 5, "Start": SPECIAL, "End": SPECIAL + HOUR}))
        self.assertIn('cluster="annex"', self.gpuacct(*ask).stderr)
        self.assertEqual(codes(self.report(*ask)), ["busy-unknown"])
        self.write("jobs", sacct(*({"Cluster": name, "Start": SPECIAL, "End": SPECIAL + HOUR} for name in ("lab", "annex"))))
        self.refused(*ask, saying=["no cluster label", "-M"])
        self.assertEqual(split(self.report(*ask, "-M", "lab")["total"]), (60, 3540, 0))
