"""A cluster at work: jobs from sbatch, nodes that fail, and reports from cron."""
import calendar
import functools
import tempfile
import time

from harness import codes, seconds_by
from lab import DAY, HOUR, RELEASE, Lab, LabCase, found, until
from messages import Mail

FORGERY = ("x|2025-01-01T00:00:00|Unknown|1-00:00:00|gres/gpu=64\n"
           "mallory|99|y|lab|physics|gpu|normal|RUNNING|1-00:00:00|1|1|1|Unknown|gres/gpu=64\n"
           "#end 1\nz")


@functools.lru_cache(maxsize=None)
def today():
    """In a zone where it is early afternoon, so that no day, month or fortnight ends meanwhile.

    For the 70 days up to an hour ago, one job held 4 of the 28 GPUs, and of the 16 H100s.
    """
    now = int(time.time())
    began = now - 70 * DAY
    nodes = dict(gpu01="a100:4", gpu02="a100:4", gpu03="h100:8", gpu04="h100:8",
                 mix01="v100:2,t4:2", cpu01="-")
    lines = [("node", name, began, 0, gpus) for name, gpus in nodes.items()]
    lines.append(("job", 9000, "carol", "physics", "h100", "normal", "long", "COMPLETED", began,
                  began, now - HOUR, "h100", 4, "gpu03", "-", "-"))
    with tempfile.NamedTemporaryFile("w") as history:
        history.writelines("\t".join(map(str, line)) + "\n" for line in lines)
        history.flush()
        return Lab(history.name, zone="Etc/GMT%+d" % (time.gmtime(now).tm_hour - 13),
                   options=["--no-rollup"])


class Cron(LabCase):
    open_lab = staticmethod(today)

    def mailed_by(self, line, to):
        """Run a crontab line's command with no variable but a PATH that has only gpuacct."""
        result = self.lab.run("/bin/sh", "-c", line.split(None, 5)[5], user="alice",
                              env={"PATH": self.lab.bin})
        self.assertEqual((result.stdout, result.stderr), ("", ""))
        message, = self.lab.work.glob("mail/*.eml")
        self.addCleanup(message.unlink)
        self.assertIn(to, message.with_suffix("").read_text().split())
        return Mail(message.read_bytes())

    def test_the_monthly_line(self):
        year, month = map(int, self.lab.run("date", "+%Y %m").stdout.split())
        year, month = (year, month - 1) if month > 1 else (year - 1, 12)
        mail = self.mailed_by("0 7 1 * *   gpuacct last-month -e admins@example.org",
                              "admins@example.org")
        self.assertIn("%d-%02d" % (year, month), mail.headers["Subject"])
        self.assertIn("Percentage of total:    14.29%", mail.text)
        self.assertEqual([(row["user"], int(row["gpu_seconds"])) for row in mail.rows],
                         [("carol", 4 * calendar.monthrange(year, month)[1] * DAY)])

    def test_the_weekly_line(self):
        mail = self.mailed_by('10 8 * * 1  gpuacct recent -M lab -r h100 --days 14 '
                              '-e pi@example.org -s "H100 usage"', "pi@example.org")
        self.assertEqual(mail.headers["Subject"], "H100 usage")
        self.assertIn("End: %sT08:00:00" % self.lab.run("date", "+%F").stdout.strip(), mail.text)
        self.assertIn("GPU usage = 25% (previous 14 days)", mail.text)
        self.assertEqual(int(mail.rows[0]["gpu_seconds"]), 4 * 14 * DAY)


class RealJobs(LabCase):
    open_lab = staticmethod(today)

    def setUp(self):
        super().setUp()
        self.since = int(time.time())
        self.addCleanup(self.finish)

    def submit(self, *options, user="alice"):
        return self.lab.run("sbatch", "--parsable", "-o", "/dev/null", *options, "--wrap",
                            "sleep 900", user=user).stdout.strip()

    def records(self):
        """Job id, Submit, Start, End and State of each run of this test that has begun."""
        # 20.11 gives a Start to a range of tasks that was cancelled while it waited.
        return [(job, int(submit), int(start), int(end) if end.isdigit() else None, state)
                for job, submit, start, end, state in self.lab.table(
                    "sacct", "-aXDPn", "-S", "uts%d" % self.since, "-o",
                    "JobID,Submit,Start,End,State")
                if start.isdigit() and "[" not in job and int(submit) >= self.since]

    def await_records(self, running, ended=0):
        """Wait until slurmdbd has these, and each has lasted a second."""
        def settled():
            ends = [record[3] for record in self.records()]
            return (ends.count(None), len(ends)) == (running, running + ended)

        until("%d running and %d ended records" % (running, ended), settled)
        self.next_second()

    def next_second(self):
        now = int(time.time())
        until("the next second", lambda: time.time() > now + 1.1)

    def finish(self):
        self.lab.run("scancel", "--user=alice")
        self.lab.run("scancel", "--user=bob")
        until("the jobs to end", lambda: not self.lab.run("squeue", "-h").stdout and
              all(record[3] for record in self.records()))
        self.next_second()

    def window(self):
        return "--since", "@%d" % self.since, "--until", "@%d" % time.time()

    def rolled_up(self):
        """Roll up the test's hours, and list them: sreport shows the current one only alone."""
        hours = [("uts%d" % t, "uts%d" % (t + HOUR))
                 for t in range(self.since - self.since % HOUR, int(time.time()), HOUR)]
        self.lab.run("sacctmgr", "-i", "rollup", hours[0][0], hours[-1][1])
        return hours

    def test_jobs_of_every_kind(self):
        typed = self.submit("-p", "viz", "--gres=gpu:v100:1,gpu:t4:2", "-J", FORGERY)
        array = self.submit("-p", "gpu", "--gres=gpu:1", "--array=3-4", user="bob")
        het = self.submit("-p", "gpu", "--gres=gpu:1", ":", "-p", "h100", "--gres=gpu:3")
        resized = self.submit("-p", "h100", "-N2", "--gres=gpu:2", user="bob")
        requeued = self.submit("-p", "gpu", "--gres=gpu:a100:2", "--requeue")
        self.submit("-p", "h100", "-N2", "--gres=gpu:8", "--array=1-9")  # never starts
        self.await_records(running=7)
        self.lab.run("scontrol", "update", "JobId=" + resized, "NumNodes=1")
        self.lab.run("scontrol", "requeue", requeued)
        until("the requeue", lambda: self.lab.table("squeue", "-hj", requeued, "-o%T") ==
              [["PENDING"]])
        for _ in range(2):
            self.next_second()  # slurmd refuses a job in the second that it revoked it
        self.lab.run("scontrol", "update", "JobId=" + requeued, "StartTime=now")
        self.await_records(running=7, ended=2)
        self.lab.run("scontrol", "suspend", array + "_4")

        def held(until):
            gpus = {typed: 3, array + "_3": 1, array + "_4": 1, het + "+0": 1, het + "+1": 3,
                    resized: 4 if RELEASE == 2011 else 2,  # 20.11 keeps a shrunk job's old count
                    requeued: 2}
            return sorted(
                (job, (4 if state == "RESIZING" else gpus[job]) *
                 (min(end or until, until) - max(submit, start)))
                for job, submit, start, end, state in self.records())

        def runs(report):
            self.assertEqual(codes(report), [])
            return sorted((row["job"], row["gpu_seconds"]) for row in report["rows"])

        window = self.window()
        so_far = held(int(window[-1][1:]))
        early, late = self.dir / "early.txt", self.dir / "late.txt"
        for more in ["-w", early], ["-M", "lab"], ["--cache", self.dir / "cache"]:
            self.assertEqual(runs(self.lab.report(*window, "--by", "run", *more, user="bob")),
                             so_far)
        self.assertEqual(runs(self.report("-r", early, "--by", "run")), so_far)
        self.assertEqual(found(self.lab.checks(*window)), [])
        self.assertEqual(codes(self.lab.report("today")), [])
        with self.lab.configured("slurm.conf", "PrivateData=jobs"):
            self.assertEqual(codes(self.lab.report(*window, user="bob")), [])

        self.lab.run("scancel", "--state=PENDING")
        self.finish()
        window = self.window()
        in_all = held(int(window[-1][1:]))
        report = self.lab.report(*window, "--by", "run", "-w", late)
        self.assertEqual(runs(report), in_all)
        self.assertEqual(runs(self.report("-r", late, "-r", early, "--by", "run")), in_all)
        self.assertEqual(runs(self.lab.report(*window, "--by", "run", "--cache",
                                              self.dir / "cache", user="bob")), in_all)
        self.assertIn(FORGERY, [row["name"] for row in report["rows"]])
        types = seconds_by(self.lab.report(*window, "--by", "gpu-type"), "gpu_type")
        self.assertEqual((types["v100"] * 3, types["t4"] * 3 // 2), (dict(in_all)[typed],) * 2)

        # Only bob's job was resized, which sreport gets wrong.
        self.assertEqual(seconds_by(self.lab.report(*window))["alice"],
                         sum(self.lab.sreport_users(*hour).get("alice", 0)
                             for hour in self.rolled_up()))

    def test_shards_are_reported_apart(self):
        self.submit("-p", "viz", "--gres=shard:2", user="bob")
        self.await_records(running=1)
        self.finish()
        (_, _, start, end, _), = self.records()
        report = self.lab.report(*self.window(), "--show", "shards")
        self.assertEqual([(row["gpu_seconds"], row["shard_seconds"]) for row in report["rows"]],
                         [(0, 2 * (end - start))])
        self.assertEqual(codes(report), ["fractional-gpus"])

    def test_nodes_that_go_down_equal_sreport(self):
        def outage_ends():
            return [end for end, in self.lab.table("sacctmgr", "-Pn", "show", "event",
                                                   "Event=Node", "format=End")]

        self.lab.run("scontrol", "create", "reservation", "ReservationName=upgrade", "Flags=MAINT",
                     "Nodes=gpu04", "StartTime=now", "Duration=30", "Users=root")
        until("the maintenance", lambda: self.lab.run("sinfo", "-ht", "maint", "-o%N").stdout)
        for node, state in ("gpu01", "DOWN"), ("mix01", "DRAIN"), ("gpu04", "DOWN"):
            self.lab.run("scontrol", "update", "NodeName=" + node, "State=" + state, "Reason=a|b")
        until("the outages", lambda: outage_ends().count("Unknown") == 3)
        self.next_second()
        self.lab.run("scontrol", "update", "NodeName=gpu01,mix01,gpu04", "State=RESUME")
        self.lab.run("scontrol", "delete", "ReservationName=upgrade")
        until("the nodes", lambda: "Unknown" not in outage_ends())
        self.next_second()

        down = sum(int(self.lab.sreport("Utilization", *hour, "Down")[0][0])
                   for hour in self.rolled_up())
        self.assertGreaterEqual(down, 8)
        self.assertEqual(self.lab.report(*self.window())["capacity"]["down_gpu_seconds"], down)
