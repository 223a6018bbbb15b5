"""Runs and readings whose figures can be worked out by hand."""
import base64
import gzip
import json
import time

T0 = 1738540800  # Monday 2025-02-03, 00:00 UTC
HOUR, DAY, GIB = 3600, 86400, 1 << 30
ALL = ("--show", "busy,memory,energy")


def sacct(*runs):
    """Saved sacct text. A run is a dict of the columns that differ from the usual ones."""
    usual = {"User": "ann", "JobID": 1, "JobIDRaw": None, "Cluster": "lab", "AdminComment": "",
             "NodeList": "gpu01",
             "State": "COMPLETED", "Submit": None, "Start": T0, "End": T0 + HOUR, "AllocTRES": "gres/gpu=1"}
    rows = [{**usual, "JobIDRaw": run.get("JobID", 1), "Submit": run.get("Start", T0), **run} for run in runs]
    return "".join("|".join(map(str, row)) + "\n" for row in [usual] + [row.values() for row in rows])


def packed(text):
    return "JS1:" + base64.b64encode(gzip.compress(text.encode())).decode()


def jobstats(percents, seconds=HOUR, memory=None):
    """A summary of one node, with a GPU for each percentage."""
    node = {"gpu_utilization": dict(enumerate(percents)), "gpu_used_memory": dict(enumerate(memory or []))}
    return packed(json.dumps({"nodes": {"gpu01": node}, "total_time": seconds, "gpus": len(percents)}))


def record(job, since, until, busy=0.0, gpu="gpu01:0", watts=0, memory=0, cluster="lab", share=1.0):
    """The files of "gpuacct record" for a steady GPU, as (name, line). `share` of it was measured."""
    while since < until:
        end = min(until, since // 900 * 900 + 900)
        measured = int((end - since) * share)
        metered = measured if watts else 0
        yield ("%s/%s.%s.csv" % (time.strftime("%F", time.gmtime(since)), cluster, gpu.split(":")[0]),
               "%s,%s,%d,%d,%d,%d,%d,%d,%d,%d\n" % (cluster, gpu, job, measured, round(measured * busy * 1000),
                                                    memory, metered, watts * metered, since, end))
        since = end


def write_records(folder, *records):
    folder.mkdir(exist_ok=True)
    for lines in records:
        for name, line in lines:
            (folder / name).parent.mkdir(exist_ok=True)
            with open(folder / name, "a") as file:
                file.write(line)


def split(row):
    return row["busy_gpu_seconds"], row["idle_gpu_seconds"], row["unmeasured_gpu_seconds"]
