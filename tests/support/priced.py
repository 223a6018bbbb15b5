"""Dumps of 2025 whose runs have all that a price can see."""
from half_year import HEADER, JAN

DAY = 86400
YEAR_END = JAN + 365 * DAY
TAKEN = YEAR_END + 30 * DAY
ORDINARY = dict(user="ann", account="bio", partition="p", qos="normal", state="COMPLETED", reservation="", wckey="",
                nodes="n1", tres="cpu=8,gres/gpu=1,mem=64G,node=1")


def run(start, seconds, **more):
    return dict(ORDINARY, start=start, end=start + seconds, **more)


def row(job, run):
    ending = "|%d" % run["end"] if run["state"] == "RUNNING" else "%d|" % run["end"]
    return ("{user}|{job}|t|x|x|x|{tres}|lab|{account}|{partition}|{qos}|{state}|UNLIMITED|{start}|{start}|{start}|"
            "{ending}|{job}|{nodes}|{reservation}|{wckey}||{taken}").format(job=job, ending=ending, taken=TAKEN, **run)


def dump(runs, zone="UTC"):
    """The jobs are numbered from 1. The source reaches past both ends of the year, in any zone."""
    window = "%d %d" % (JAN - 40 * DAY, YEAR_END + DAY)
    return "\n".join([
        HEADER, "#gpuacct 2", f"#window {JAN} {YEAR_END} 2025", "#zone " + zone,
        f"#source slurm {window} {TAKEN} jobs gpus privacy purge taken={TAKEN}", "#only cluster lab",
        f"#capacity events {window} {TAKEN} lab - partition gpu-type node seen={TAKEN}",
        *(f"#gpus {window} 4096 - p node=n{node}" for node in (1, 2, 3)), f"#gpus {window} 12288 - -",
        *(f"#account lab {account} root {TAKEN}" for account in sorted({run["account"] for run in runs})),
        *(row(job, run) for job, run in enumerate(runs, 1)), f"#end {len(runs)}", ""])
