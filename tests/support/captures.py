"""Dumps of version 1, written without gpuacct, as a query at some moment would have left them."""
import collections

JAN, FEB, MAR, APR = 1735689600, 1738368000, 1740787200, 1743465600
HOUR, DAY = 3600, 86400
HEADER = ("User|JobID|JobName|Start|End|Elapsed|AllocTRES|Cluster|Account|Partition|QOS|State|Timelimit|"
          "SubmitEpoch|EligibleEpoch|StartEpoch|EndEpoch|SeenEpoch")

Run = collections.namedtuple("Run", "user job account start end gpus")


def capture(since, until, taken, runs=(), cluster="lab", gpus=8, parents=None, users=(), outages=()):
    """A run that ends after `taken` is unfinished. An outage is a start, an end and its GPUs."""
    lines = [HEADER, "#gpuacct 1", "#window %d %d 2025" % (since, until), "#zone UTC"]
    lines += ["#filter user " + user for user in users]
    lines += ["#source slurm %d %d %d jobs gpus privacy" % (since, until, taken), "#only cluster " + cluster]
    lines += ["#only user " + user for user in users]
    lines += ["#capacity events %d %d %d %s - gpu-type" % (since, until, taken, cluster),
              "#gpus %d %d %d a100 -" % (since, until, gpus)]
    lines += ["#gpus %d %d %d a100 - down" % (max(start, since), min(end, until, taken), count)
              for start, end, count in outages if max(start, since) < min(end, until, taken)]
    lines += ["#account %s %s %s %d" % (cluster, *pair, taken) for pair in (parents or {}).items()]
    for run in runs:
        state, end, seen = ("COMPLETED", run.end, "") if run.end <= taken else ("RUNNING", "", taken)
        lines.append("%s|%s|x|-|-|-|gres/gpu=%d|%s|%s|gpu|normal|%s|90-00:00:00|%d|%d|%d|%s|%s" % (
            run.user, run.job, run.gpus, cluster, run.account, state, *[run.start] * 3, end, seen))
    return "\n".join(lines + ["#end %d\n" % len(runs)])
