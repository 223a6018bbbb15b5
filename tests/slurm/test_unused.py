"""Real jobs, reservations and outages give each cause of unused time its known share."""
import time

from harness import codes
from lab import LabCase, until

CAUSES = "outage", "reserved", "stranded", "wanted", "spare"
STEADY_S = 2


def causes_by_node(report):
    """In GPUs, since nothing changes within the period."""
    return {row["node"]: {cause: row[cause + "_gpu_seconds"] / STEADY_S
                          for cause in CAUSES if row[cause + "_gpu_seconds"]}
            for row in report["rows"] if row["unused_gpu_seconds"]}


class RealCauses(LabCase):
    open_lab = staticmethod(lambda: None)

    def scontrol(self, line):
        self.lab.run("scontrol", *line.split())

    def submit(self, name, options):
        self.lab.run("sbatch", "-o", "/dev/null", "-J", name, *options.split(), "--wrap", "sleep 900", user="alice")

    def steady(self, running, down):
        """A period that begins once slurmdbd has heard of these jobs and of so many nodes that are down."""
        def has_heard():
            jobs = self.lab.table("sacct", "-aXPn", "-o", "JobName,State,Eligible")
            ends = self.lab.table("sacctmgr", "-Pn", "show", "event", "Event=Node", "format=End")
            return (sorted(name for name, state, _ in jobs if state == "RUNNING") == sorted(running)
                    and any(name == "waits" and eligible.isdigit() for name, _, eligible in jobs)
                    and ends.count(["Unknown"]) == down)

        until("slurmdbd to catch up", has_heard)
        since = int(time.time()) + 1
        until("the period to pass", lambda: time.time() > since + STEADY_S + 1)
        return "--since", "@%d" % since, "--until", "@%d" % (since + STEADY_S)

    def from_each_source(self, period, *question):
        """The reports of Slurm, of its dump and of the archive. The last two are made with no Slurm."""
        dump, archive = self.dir / "dump.txt", self.dir / "archive"
        dump.unlink(missing_ok=True)
        self.lab.gpuacct(*period, "-w", dump)
        self.assertEqual(self.lab.gpuacct("archive", archive).stderr, "")
        return {"live": self.lab.report(*period, *question), "dump": self.report("-r", dump, *question),
                "archive": self.report(*period, "--archive", archive, *question)}

    def check(self, period, want):
        for source, report in self.from_each_source(period, "--by", "node", "--show", "unused").items():
            with self.subTest(source):
                self.assertEqual((causes_by_node(report), codes(report)), (want, []))
                self.assertEqual(
                    sorted((row["name"], row["owners"], row["reserved_gpu_seconds"], row["used_gpu_seconds"])
                           for row in report["reservations"]),
                    [("a|class", ["alice", "bob"], 8 * STEADY_S, 3 * STEADY_S), ("upgrade", ["root"], 8 * STEADY_S, 0)])

    def test_each_cause_has_its_time_in_every_source(self):
        self.own_lab("")
        self.scontrol("create reservation ReservationName=upgrade Flags=MAINT Nodes=gpu04 Users=root "
                      "StartTime=now Duration=30")
        self.scontrol("create reservation ReservationName=a|class Nodes=gpu03 Users=alice,bob "
                      "StartTime=now+2 Duration=30")
        self.scontrol("update NodeName=gpu02 State=DOWN Reason=fan")
        self.scontrol("update PartitionName=viz State=DOWN")
        self.submit("lesson", "-p h100 --reservation=a|class --gres=gpu:3")
        self.submit("all-cpus", "-p gpu -w gpu01 -c 64")
        self.submit("waits", "-p viz --gres=gpu:t4:1")
        self.submit("held", "-H -p viz --gres=gpu:v100:2")
        first = self.steady(["lesson", "all-cpus"], down=1)
        want = dict(gpu01={"stranded": 4}, gpu02={"outage": 4}, gpu03={"reserved": 5}, gpu04={"outage": 8},
                    mix01={"wanted": 1, "spare": 3})
        self.check(first, want)

        self.scontrol("update NodeName=gpu02 State=RESUME")
        self.submit("all-memory", "-p gpu -w gpu02 --gres=gpu:1 --mem=512G")
        second = self.steady(["lesson", "all-cpus", "all-memory"], down=0)

        # The Ends that the archive has seen so far were only plans.
        self.lab.run("scancel", "-u", "alice")
        self.lab.finish_jobs()
        self.scontrol("delete ReservationName=upgrade")
        self.scontrol("delete ReservationName=a|class")
        until("the reservations to end", lambda: all(
            int(end) < time.time() for end, in self.lab.table("sacctmgr", "-Pn", "show", "reservation", "format=End")))
        self.check(first, want)
        self.check(second, {**want, "gpu02": {"stranded": 3}})

        # So sacct has no name, as for a job that waits for its reservation and starts at once.
        self.lab.sql("UPDATE lab_job_table JOIN lab_resv_table USING (id_resv) "
                     "SET lab_job_table.time_start = lab_resv_table.time_start")
        self.assertIn(["lesson", ""], self.lab.table("sacct", "-aXPn", "-o", "JobName,Reservation"))
        for source, report in self.from_each_source(first, "--by", "reservation").items():
            self.assertEqual([(row["reservation"], row["gpu_seconds"]) for row in report["rows"]],
                             [("a|class", 3 * STEADY_S)], source)

    def test_what_private_data_hides_is_null(self):
        self.own_lab("", "--dbd-conf", "PrivateData=reservations")
        self.submit("waits", "-p gpu --gres=gpu:a100:1 -c 64")
        period = self.steady(["waits"], down=0)
        for user, reserved, warnings in ("root", 0, []), ("bob", None, ["causes-partial"]):
            report = self.lab.report(*period, "--show", "unused", user=user)
            row, = (row for row in report["rows"] if row["gpu_type"] == "a100")
            self.assertEqual(([row[cause + "_gpu_seconds"] for cause in CAUSES], codes(report)),
                             ([0, reserved, 3 * STEADY_S, 0, 4 * STEADY_S], warnings))
