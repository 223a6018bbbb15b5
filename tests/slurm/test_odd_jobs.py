"""Nothing that a user can type to sbatch fails a report or a night."""
import time

from harness import codes, seconds_by
from lab import Lab, LabCase, found, until

TEXT = "a|b\n#end 1\nsacct: error: %\nz"


class OddJobs(LabCase):
    open_lab = staticmethod(Lab)

    def submit(self, name, *options, user="alice", status=0):
        return self.lab.run("sbatch", "--parsable", "-o", "/dev/null", "-J", name, *options, "--wrap", "sleep 900",
                            user=user, status=status).stdout.strip()

    def recorded(self):
        """The jobs in Slurm's own table: the request, and the times."""
        rows = self.lab.sql("SELECT id_job, tres_req, time_eligible, time_start, time_end FROM lab_job_table")
        return {job: (request, *map(int, times))
                for job, request, *times in (line.split("\t") for line in rows.splitlines())}

    def test_from_every_source(self):
        since = int(time.time()) - 1
        self.submit("refused", "--gres=gpu:80G", status=1)
        self.submit("refused", "--gres=gpu:a100:16383P", status=1)
        self.submit("refused", "-p", "viz", "--gres=shard:80G", status=1)
        self.submit("refused", "--gres=gpu:1", "--mem=9223372036854775807", status=1)
        # Slurm takes any account from a user who has no association.
        runs = self.submit(TEXT, "-p", "viz", "--gres=gpu:4", "--account", TEXT, "--wckey", TEXT, user="nobody")
        until("the job to start", lambda: self.recorded().get(runs, [0] * 4)[2])
        waits = self.submit("waits", "-p", "viz", "--gres=gpu:2")
        vast = self.submit("vast", "--gres=gpu:4", "-N1000000")
        late = [self.submit("late", "--gres=gpu:1", "--begin", begin) for begin in ("2107-01-01", "now+9999999weeks")]
        until("the records", lambda: {waits, vast, *late} <= set(self.recorded()))
        submitted = time.time()
        until("two seconds", lambda: time.time() > submitted + 2)
        self.lab.run("scancel", waits, vast, *late)
        self.lab.run("scancel", runs)
        until("the ends", lambda: all(times[-1] for times in self.recorded().values()))
        jobs = self.recorded()
        until("the next second", lambda: time.time() > max(times[-1] for times in jobs.values()) + 1)

        _, eligible, start, end = jobs[runs]
        queued = 4 * (start - eligible) + 2 * (jobs[waits][3] - jobs[waits][1])
        period = "--since", "@%d" % since, "--until", "@%d" % time.time()
        self.lab.gpuacct("archive", "weeks")
        for source in [], ["-w", "dump"], ["-r", "dump"], ["--cache", "cache"], ["--archive", "weeks"]:
            report = self.lab.report(*period, "--by", "account", "--show", "queue", "-g", 28, *source)
            self.assertEqual(seconds_by(report, "account"), {TEXT: 4 * (end - start), "physics": 0}, source)
            self.assertEqual((report["total"]["queued_gpu_seconds"], report["total"]["abandoned_jobs"], codes(report)),
                             (queued, 1, []), source)
        self.assertEqual([row["name"] for row in self.lab.report(*period, "--by", "run")["rows"]], [TEXT])
        self.assertIn("gres/gpu=85899345920,", (self.lab.work / "dump").read_text())
        self.assertEqual(found(self.lab.checks(*period, "-g", 28)), [])

        # Slurm shows these only when they are asked for by their ids.
        saved = self.lab.run("sacct", "-XP", "-j", ",".join(late + [waits]), "-o",
                             "JobID,User,State,Submit,Eligible,Start,End,AllocTRES,ReqTRES").stdout
        self.assertEqual(len(saved.splitlines()), 4)
        total = self.report(*period, "--show", "queue", "-r", self.write("saved", saved))["total"]
        self.assertEqual(total["queued_gpu_seconds"], 2 * (jobs[waits][3] - jobs[waits][1]))
