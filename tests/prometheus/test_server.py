"""Busy time from real servers, back-filled with a month whose figures are known."""
import random
import time

from readings import ALL, DAY, GIB, HOUR, T0
from servers import PrometheusCase, VictoriaMetricsCase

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
# The first seconds of a run, in which each exporter may still give the last job's values.
LAGS = 60, 0, 15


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


def rows():
    return [{"JobID": job, "Submit": start, "Eligible": start, "Start": start, "End": end,
             "NodeList": ("dcgm01", "nv01", "amd01")[exporter], "AllocTRES": "gres/gpu=%d" % len(gpus)}
            for exporter, job, start, end, gpus in RUNS]


class Month:
    def setUp(self):
        super().setUp()
        self.url = self.serve(samples())

    def check(self, report):
        found = {(row["job"], row["start"][:19]): row for row in report["rows"]}
        self.assertEqual(len(found), len(RUNS))
        # Within 1%, or the rounding of each GPU to a second.
        for exporter, job, start, end, gpus in RUNS:
            row = found[str(job), time.strftime("%FT%T", time.gmtime(start))]
            seen = end - start - LAGS[exporter] - max(0, min(end, OUTAGE[1]) - max(start, OUTAGE[0]))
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
        self.stop_server()
        self.assertEqual(self.report(*MONTH, "--by", "run", *ALL, "--archive", "weeks")["rows"], direct["rows"])


class OnPrometheus(Month, PrometheusCase):
    pass


class OnVictoriaMetrics(Month, VictoriaMetricsCase):
    pass
