"""A cluster's nodes, jobs and reservations, written as a dump. Times are seconds since 1970."""
from collections import Counter
from dataclasses import dataclass, field
from typing import Dict, List, Tuple
from urllib.parse import quote

CAUSES = ["outage", "reserved", "stranded", "wanted", "spare"]
HEADER = ("User|JobID|JobName|Start|End|Elapsed|AllocTRES|Cluster|Account|Partition|QOS|State|Timelimit|SubmitEpoch|"
          "EligibleEpoch|StartEpoch|EndEpoch|SeenEpoch|JobIDRaw|NodeList|Reservation|WCKey|ReqTRES|CapturedEpoch")


@dataclass
class Node:
    name: str
    gpus: Dict[str, int]
    partitions: str = "gpu"
    cpus: int = 16
    memory: int = 1000
    shards: int = 0
    since: int = 0
    away: List[Tuple[int, int, str]] = field(default_factory=list)  # down, planned or asleep
    is_listed: bool = True  # Slurm still shows it
    is_counted: bool = True  # the cluster's events have its GPUs


@dataclass
class Job:
    """With no nodes it never started, and waited until `end`. GPUs of no type are under ""."""
    nodes: List[str]
    start: int
    end: int
    gpus: Dict[str, int] = field(default_factory=dict)
    partition: str = "gpu"
    cpus: int = 1
    memory: int = 1
    shards: int = 0
    waited: int = 0
    reservation: str = ""
    tasks: int = 1


@dataclass
class Reservation:
    id: str
    nodes: List[str]
    since: int
    until: int
    cpus: int
    gpus: Dict[str, int] = field(default_factory=dict)
    flags: str = ""
    name: str = "class"
    owners: str = "ann"


def tres(gpus, **others):
    words = ["%s=%s" % item for item in others.items()]
    words += ["gres/gpu:%s=%d" % item for item in gpus.items() if item[0]]
    return ",".join(words + ["gres/gpu=%d" % sum(gpus.values())] * bool(gpus))


def word(text):
    return quote(text, safe="=/:[]") or "-"


@dataclass
class Site:
    since: int
    until: int
    nodes: List[Node]
    jobs: List[Job] = field(default_factory=list)
    reservations: List[Reservation] = field(default_factory=list)
    cluster: str = "lab"

    def capacity_notes(self, is_old):
        for node in self.nodes:
            since = max(node.since, self.since)
            size = "" if is_old else f" cpus={node.cpus} memory={node.memory} shards={node.shards}"
            places = [f"{word(node.partitions)} node={node.name}"] * node.is_listed + ["-"] * node.is_counted
            for kind, count in node.gpus.items():
                for place in places:
                    yield f"#gpus {since} {self.until} {count} {word(kind)} {place}{size * (place != '-')}"
                    for start, end, how in node.away:
                        if end > since:
                            yield (f"#{'down' if how == 'down' else 'planned'} {max(start, since)} {end} {count} "
                                   f"{word(kind)} {place}{' asleep' * (how == 'asleep')}")

    def reservation_notes(self, taken):
        yield f"#reservations {self.since} {self.until} {self.cluster}"
        for row in self.reservations:
            yield (f"#reservation {row.since} {row.until} {taken} {self.cluster} {row.id} {word(row.name)} "
                   f"nodes={word(','.join(row.nodes))} tres={word(tres(row.gpus, cpu=row.cpus))} "
                   f"flags={word(row.flags)} owners={quote(row.owners)}")

    def row(self, number, job, taken):
        asked = tres(job.gpus, cpu=job.cpus, mem="%dM" % job.memory) + f",gres/shard={job.shards}" * bool(job.shards)
        ready = job.start - job.waited
        if job.nodes:
            return (f"bob|{number}|job||||{asked}|{self.cluster}|physics|{job.partition}|normal|COMPLETED||"
                    f"{ready}|{ready}|{job.start}|{job.end}||{number}|{','.join(job.nodes)}||||{taken}")
        name = f"{number}_[1-{job.tasks}]" if job.tasks > 1 else number
        return (f"bob|{name}|job|None||||{self.cluster}|physics|{job.partition}|normal|CANCELLED||{ready}|{ready}|"
                f"|{job.end}||{number}|None assigned|||{asked}|{taken}")

    def dump(self, notes=(), is_old=False, has_reservations=True):
        """`notes` follow its source. An old one is as release 1.1.0 wrote it."""
        window, taken = f"{self.since} {self.until}", self.until + 86400
        lines = [HEADER + "|ReservationId" * (not is_old), "#gpuacct 2", f"#window {window} 2025-02", "#zone UTC",
                 f"#source slurm {window} {taken} jobs gpus privacy purge taken={taken}",
                 f"#only cluster {self.cluster}", *notes,
                 f"#capacity events {window} {taken} {self.cluster} - partition gpu-type node seen={taken}",
                 *self.capacity_notes(is_old)]
        if has_reservations and not is_old:
            lines += self.reservation_notes(taken)
        lines += [self.row(number, job, taken) + ("|" + job.reservation) * (not is_old)
                  for number, job in enumerate(self.jobs, 1)]
        return "\n".join(lines + ["#end %d\n" % len(self.jobs)])


def causes_of(cells):
    """The causes of a row that are not 0."""
    return {cause: cells[cause + "_gpu_seconds"] for cause in CAUSES if cells[cause + "_gpu_seconds"] != 0}


def sum_of(rows):
    total = Counter()
    for row in rows:
        total.update(causes_of(row))
    return dict(total)
