"""generate.py ROWS old|wide|crowded FILE: a large cluster's February 2025, the same every time.

"old" has the old script's seven columns, with local times in UTC. "wide" has what gpuacct asks
sacct for, and "crowded" is the same with 2,000 users.
Prints the GPU-seconds that fall in the month, by plain arithmetic.
"""
import random
import sys
import time
from typing import Dict, Iterator, List, NamedTuple

SINCE, UNTIL = 1738368000, 1740787200
USERS, CROWD, ACCOUNTS, CPU_ONLY = 400, 2000, 40, 0.4
TYPES = ["a100", "a100", "h100", "h100", "v100", "l40s"]
NAMES = ["train", "eval", "interactive", "run.sh", "finetune", "sweep", "md-run", "preprocess"]
STATES = ["COMPLETED"] * 15 + ["FAILED", "FAILED", "TIMEOUT", "CANCELLED by 0", "OUT_OF_MEMORY"]
HEADERS = {
    "old": "User|JobID|JobName|Start|End|Elapsed|AllocTRES",
    "wide": "User|JobID|JobName|Cluster|Account|Partition|QOS|State|Timelimit|Submit|Eligible|"
            "Start|End|AllocTRES",
}


class Job(NamedTuple):
    user: int
    id: str
    name: str
    partition: str
    state: str
    submit: int
    start: int
    end: int
    gpus: int
    tres: str


def jobs(count: int, users: int = USERS) -> Iterator[Job]:
    """A few users submit most jobs, and one submission in twenty is an array."""
    chance = random.Random(1)
    made = 0
    while made < count:
        user = int(users * chance.random() ** 2)
        gpus = 0 if chance.random() < CPU_ONLY else chance.choice([1, 1, 1, 1, 2, 2, 4, 8])
        kind = chance.choice(TYPES) if gpus else "cpu"
        cpus = chance.choice([2, 4, 8, 16]) * max(gpus, 1)
        gres = "gres/gpu:%s=%d,gres/gpu=%d," % (kind, gpus, gpus) if gpus else ""
        tres = "billing=%d,cpu=%d,%smem=%dG,node=1" % (
            cpus, cpus, gres, cpus * chance.choice([1, 2, 4, 8]))
        name = chance.choice(NAMES)
        if chance.random() < 0.3:
            name += "-%d" % chance.randrange(1000)
        submit = SINCE - 43200 + (UNTIL - SINCE + 43200) * made // count
        number = 4000000 + made
        tasks = min(chance.randrange(2, 30) if chance.random() < 0.05 else 1, count - made)
        for task in range(tasks):
            start = submit + int(chance.expovariate(1 / 900))
            end = start + 1 + min(int(chance.lognormvariate(7.3, 1.8)), 604800)
            yield Job(user, "%d_%d" % (number, task) if tasks > 1 else str(number), name, kind,
                      chance.choice(STATES), submit, start, end, gpus, tres)
        made += tasks


CLOCKS: List[str] = ["%02d:%02d:%02d" % (s // 3600, s // 60 % 60, s % 60) for s in range(86400)]
DAYS: Dict[int, str] = {day: time.strftime("%Y-%m-%dT", time.gmtime(day * 86400))
                        for day in range(SINCE // 86400 - 1, UNTIL // 86400 + 9)}


def local(instant: int) -> str:
    return DAYS[instant // 86400] + CLOCKS[instant % 86400]


def old_row(job: Job) -> str:
    days, rest = divmod(job.end - job.start, 86400)
    return "user%03d|%s|%s|%s|%s|%s%s|%s\n" % (
        job.user, job.id, job.name, local(job.start), local(job.end),
        "%d-" % days if days else "", CLOCKS[rest], job.tres)


def wide_row(job: Job) -> str:
    return "user%03d|%s|%s|big|project%02d|%s|normal|%s|7-00:00:00|%d|%d|%d|%d|%s\n" % (
        job.user, job.id, job.name, job.user % ACCOUNTS, job.partition, job.state, job.submit,
        job.submit, job.start, job.end, job.tres)


def write(count: int, form: str, path: str) -> int:
    row = old_row if form == "old" else wide_row
    total = 0
    with open(path, "w") as out:
        out.write(HEADERS["old" if form == "old" else "wide"] + "\n")
        for job in jobs(count, CROWD if form == "crowded" else USERS):
            out.write(row(job))
            total += job.gpus * max(min(job.end, UNTIL) - max(job.start, SINCE), 0)
    return total


if __name__ == "__main__":
    print(write(int(sys.argv[1]), sys.argv[2], sys.argv[3]))
