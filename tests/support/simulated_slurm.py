"""A cluster whose history a test makes up as it goes, behind stand-ins for Slurm's commands.

A stand-in is a few lines of shell that ask a thread of the test, since starting Python for each
of a night's calls would take most of the time.
"""
import os
import shlex
import threading
import traceback

HOUR, DAY = 3600, 86400
NEVER = 2 ** 40
NODES, NODE_GPUS = 8, 16
ASLEEP = 0x1002     # IDLE+POWERED_DOWN

STAND_IN = """cd '%s' && { [ -p $$.ready ] || mkfifo $$.ready; } && exec 3<>$$.ready || exit
echo "$$ ${0##*/} $*" >requests && read -r ready <&3 && . ./$$.answer"""


class Job:
    """What really happened. With no start it was cancelled as it waited. A runaway's end never reaches slurmdbd."""

    def __init__(self, number, user, gpus, submit, start, end, limit, is_runaway=False, reservation=None):
        self.number, self.user, self.gpus, self.limit = number, user, gpus, limit
        self.submit, self.start, self.end = submit, start, end
        self.is_runaway, self.is_gone, self.reservation = is_runaway, False, reservation


class Reservation:
    """Of whole nodes. Until it is over, slurmdbd has the end that was planned."""

    def __init__(self, number, name, nodes, start, end, owners="4", planned_end=None):
        self.number, self.name, self.nodes, self.owners = number, name, nodes, owners
        self.start, self.end, self.planned_end = start, end, planned_end or end


def overlap(since, until, other_since, other_until):
    return max(0, min(until, other_until) - max(since, other_since))


def stamp(instant):
    return "Unknown" if instant == NEVER else instant


def tres(gpus):
    return "cpu=%d,gres/gpu:a100=%d,gres/gpu=%d" % (gpus, gpus, gpus) if gpus else "cpu=1"


def table(*rows, delimiter="|"):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


class SimulatedSlurm:
    def __init__(self, case, born):
        self.now = self.born = born     # of the database
        self.jobs, self.outages, self.sleeps, self.reservations = [], [], [], []
        self.associations = {3: "", 4: "alice", 5: "bob"}   # of physics
        self.node_size = "CfgTRES=cpu=64,mem=512G"
        self.node_gres = "gpu:a100:%d" % NODE_GPUS
        self.tracks_shards_since = NEVER
        self.refuses = ()   # the commands that have one of these words
        self.calls = []
        self.spooled_since = NEVER
        self.purge_days, self.reservation_purge_days, self.has_sums = 0, 0, True
        self.before_sacct = lambda: None    # may return an error for it to fail with
        self.folder = case.dir / "slurm"
        self.folder.mkdir()
        os.mkfifo(self.folder / "requests")
        for command in "sacct", "sacctmgr", "sinfo", "squeue", "scontrol", "sreport":
            case.stand_in(command, STAND_IN % self.folder)
        self.requests = os.open(self.folder / "requests", os.O_RDWR)
        self.surprises = []
        server = threading.Thread(target=self.serve, daemon=True)
        server.start()
        case.addCleanup(server.join)
        case.addCleanup(os.write, self.requests, b"\n")

    def serve(self):
        with open(self.requests) as requests:
            for request in iter(requests.readline, "\n"):
                caller, command, *words = request.split()
                self.calls.append(" ".join([command] + words))
                try:
                    error = command == "sacct" and self.before_sacct()
                    error = "error: Access/permission denied" if set(words) & set(self.refuses) else error
                    script = ("echo '%s' >&2; exit 1" % error if error else
                              "printf %s " + shlex.quote(getattr(self, command)(words)))
                except Exception:
                    self.surprises.append(request + traceback.format_exc())
                    script = "exit 1"
                (self.folder / (caller + ".answer")).write_text(script)
                ready = os.open(self.folder / (caller + ".ready"), os.O_RDWR)   # the caller may be gone
                os.unlink(self.folder / (caller + ".ready"))
                os.write(ready, b"\n")
                os.close(ready)

    @property
    def heard(self):
        """slurmdbd knows nothing of the time after this."""
        return min(self.now, self.spooled_since)

    def record(self, job):
        """The Start and End that slurmdbd has, or had before a purge."""
        return (job.start if job.start <= self.heard else NEVER,
                job.end if job.end <= self.heard and not job.is_runaway else NEVER)

    def recorded(self):
        return [job for job in self.jobs if job.submit <= self.heard and not job.is_gone]

    def purge(self, until):
        for job in self.jobs:
            job.is_gone |= self.record(job)[1] < until

    def row(self, job):
        start, end = self.record(job)
        state = [["COMPLETED", "RUNNING"], ["CANCELLED by 0", "PENDING"]][start == NEVER][end == NEVER]
        held = job.reservation
        return dict(ReservationId=held.number if held else "",
                    Reservation=held.name if held in self.reservations and held.start < start else "",
                    User=job.user, JobID=job.number, JobIDRaw=job.number, JobName="train", Cluster="lab",
                    Account="physics", Partition="gpu", QOS="normal", State=state, Suspended="00:00:00",
                    Timelimit="%d-00:00:00" % (job.limit // DAY) if job.limit else "UNLIMITED",
                    Submit=job.submit, Eligible=job.submit, End=stamp(end), ReqTRES=tres(job.gpus),
                    Start="None" if start == NEVER != end else stamp(start),
                    AllocTRES="" if start == NEVER else tres(job.gpus),
                    NodeList="None assigned" if start == NEVER else "gpu%d" % (job.number % NODES + 1))

    def sacct(self, words):
        """Every job is eligible from its Submit, so -s R,PD takes those that a window alone does."""
        options = {**dict(zip(words, words[1:])), **dict(word.split("=", 1) for word in words if "=" in word)}
        since, until = int(options.get("-S", "uts0")[3:]), int(options.get("-E", "uts%d" % NEVER)[3:])
        assert since <= until and options.get("-s", "R,PD") == "R,PD" and options.get("-M", "lab") == "lab"
        fields = options["-o"].split(",")
        rows = [self.row(job) for job in self.recorded() if job.submit < until and self.record(job)[1] >= since
                and ("--jobs" not in options or str(job.number) in options["--jobs"].split(","))]
        return table(fields, *([row.get(field, "") for field in fields] for row in rows),
                     delimiter=options.get("--delimiter", "|"))

    @staticmethod
    def window(words):
        options = dict(word.split("=uts") for word in words if "=uts" in word)
        return int(options.get("Start", 0)), int(options.get("End", NEVER))

    def events(self, words):
        since, until = self.window(words)
        size, nodes, change = tres(NODES * NODE_GPUS), "gpu[1-%d]" % NODES, self.tracks_shards_since
        events = [("", self.born, change, 0, size, nodes, "")]
        events += [("", change, NEVER, 0, size + ",gres/shard=%d" % (32 * NODES), nodes, "")] * (change < NEVER)
        for node, state, reason, times in ("gpu1", 1, "fan", self.outages), ("gpu2", ASLEEP, "off", self.sleeps):
            events += [(node, start, end if end <= self.heard else NEVER, state, tres(NODE_GPUS), "", reason)
                       for start, end in times if self.born <= start <= self.heard and "Event=Cluster" not in words]
        return table("Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes|Reason".split("|"),
                     *(("lab", node, start, stamp(end), *rest) for node, start, end, *rest in events
                       if start < until and end >= since))

    def reserved(self, words):
        since, until = self.window(words)
        rows = [("lab", row.number, row.start, row.end if row.end <= self.heard else row.planned_end,
                 "cpu=64", "SPEC_NODES", row.nodes, row.owners, row.name) for row in self.reservations]
        return table("Cluster|ID|TimeStart|TimeEnd|TRES|Flags|NodeName|Assocs|Name".split("|"),
                     *(row for row in rows if row[2] < until and row[3] >= since))

    def sacctmgr(self, words):
        entity = words[words.index("show") + 1]
        if entity == "assoc" and ",ID," in words[-1]:
            return table(("Cluster", "ID", "Account", "User"),
                         *(("lab", number, "physics", user) for number, user in self.associations.items()))
        if entity in ("event", "reservation"):
            return self.events(words) if entity == "event" else self.reserved(words)
        return {
            "config": "PrivateData = none\nSLURM_VERSION = 24.11.5\nPurgeJobAfter = %s\nPurgeResvAfter = %s\n" % tuple(
                "%d days" % days if days else "NONE" for days in (self.purge_days, self.reservation_purge_days)),
            "assoc": "Cluster|Account|ParentName\nlab|root|\nlab|physics|root\n",
            "cluster": "Cluster\nlab\n",
            "user": "User|Admin|Coord Accounts\nroot|Administrator|\n"}[entity]

    def sreport(self, words):
        """The sums are of whole hours that are over, and outlive a purge."""
        assert "Utilization" in words
        since, until = self.window(words)
        hours = max(since, self.born), min(until, self.heard // HOUR * HOUR)
        used = sum(job.gpus * overlap(*self.record(job), *hours) for job in self.jobs if job.submit >= self.born)
        there = NODES * NODE_GPUS * overlap(0, NEVER, *hours)
        return table(("Cluster", "Allocated", "Reported"), *[("lab", used, there)] * bool(there and self.has_sums))

    def squeue(self, words):
        assert "%i|%A" in words
        return table(*((job.number, job.number) for job in self.jobs if job.submit <= self.now < job.end))

    def sinfo(self, words):
        assert "%N|%R|%G" in words
        return table(("NODELIST", "PARTITION", "GRES"),
                     *(("gpu%d" % (node + 1), "gpu", self.node_gres) for node in range(NODES)))

    def scontrol(self, words):
        if "node" in words:
            return "".join("NodeName=gpu%d %s AllocTRES=\n" % (node + 1, self.node_size) for node in range(NODES))
        assert "config" in words
        return "ClusterName = lab\nPrivateData = none\n"
