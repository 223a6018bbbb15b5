"""Dumps of the first half of 2025, with only some of its time known."""

JAN, FEB, MAR, APR, JUL = 1735689600, 1738368000, 1740787200, 1743465600, 1751328000
HOUR, DAY = 3600, 86400
LATER = JUL + 30 * DAY
HEADER = ("User|JobID|JobName|Start|End|Elapsed|AllocTRES|Cluster|Account|Partition|QOS|State|Timelimit|"
          "SubmitEpoch|EligibleEpoch|StartEpoch|EndEpoch|SeenEpoch|JobIDRaw|NodeList|Reservation|WCKey|ReqTRES|"
          "CapturedEpoch")


def dump(since, until, runs, cluster="lab", words="", notes=()):
    """Of a cluster that has 64 GPUs for half a year. A run is a user, its start and end, and its GPUs."""
    return "\n".join([
        HEADER, "#gpuacct 2", f"#window {JAN} {JUL} 2025-01..2025-06", "#zone UTC",
        f"#source slurm {since} {until} {LATER} jobs gpus privacy purge taken={LATER} {words}".strip(),
        f"#only cluster {cluster}", *(note for note in notes if note.startswith("#warning")),
        f"#capacity events {JAN} {JUL} {LATER} {cluster} - partition gpu-type node seen={LATER}",
        f"#gpus {JAN} {JUL} 64 - p node=n1", f"#gpus {JAN} {JUL} 64 - -", f"#account {cluster} bio root {LATER}",
        *(note for note in notes if not note.startswith("#warning")),
        *(f"{user}|{job}|t|x|x|x|gres/gpu={gpus}|{cluster}|bio|p|q|COMPLETED|UNLIMITED|{start}|{start}|{start}|"
          f"{end}||{job}|n1||||{LATER}" for job, (user, start, end, gpus) in enumerate(runs, 1)),
        f"#end {len(runs)}", ""])
