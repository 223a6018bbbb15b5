"""Real jobs that wait, against their own times in the controller."""
import functools
import time

from harness import codes
from lab import RELEASE, Lab, LabCase, until


@functools.lru_cache(maxsize=None)
def empty():
    return Lab()


class RealQueue(LabCase):
    open_lab = staticmethod(empty)

    def submit(self, name, *options):
        return self.lab.run("sbatch", "--parsable", "-o", "/dev/null", "-J", name, *options, "--wrap",
                            "sleep 900", user="alice").stdout.strip()

    def pause(self):
        now = int(time.time())
        until("two seconds", lambda: time.time() > now + 2.1)

    def controller(self):
        """Each job or task, as the controller has it: name, state, eligible, start and end."""
        rows = self.lab.table("squeue", "-h", "-r", "-t", "all", "-O", "Name:|,State:|,EligibleTime:|,StartTime:|,EndTime:")
        return [(name, state, *(int(text) if text.isdigit() else None for text in times)) for name, state, *times in rows]

    def await_accounting(self):
        """Until slurmdbd has each name in the states that the controller has."""
        def agree():
            recorded = self.lab.table("sacct", "-aXPn", "-j", ",".join(self.jobs.values()), "-o", "JobName,State")
            known = self.controller()
            running = [sorted(row[0] for row in rows if row[1] == "RUNNING") for rows in (recorded, known)]
            return running[0] == running[1] and {(name, state.split()[0]) for name, state in recorded} == {row[:2] for row in known}

        until("slurmdbd to catch up", agree)

    def test_jobs_that_wait_in_every_way(self):
        since = int(time.time())
        blocker = self.submit("blocker", "-p", "gpu", "-N2", "--gres=gpu:4")
        self.submit("other", "-p", "h100", "-N2", "--gres=gpu:7")
        until("the nodes to fill", lambda: [row[1] for row in self.controller()] == ["RUNNING"] * 2)
        # The GPUs of each: those that it gets if it starts, else those that it asks for.
        wanted = dict(waits=(2, "-p gpu -w gpu01 --gres=gpu:2"), cancelled=(3, "-p gpu --gres=gpu:a100:3"),
                      released=(1, "-H -p gpu -w gpu01 --gres=gpu:1"), held=(1, "-H -p gpu --gres=gpu:1"),
                      held_and_cancelled=(1, "-H -p gpu --gres=gpu:1"), later=(1, "-p gpu --gres=gpu:1 --begin=now+3600"),
                      exclusive=(4, "-p gpu -w gpu02 --exclusive --gres=gpu:1"),
                      array=(1, "-p h100 --gres=gpu:1 --array=1-9"), dropped_array=(2, "-p h100 --gres=gpu:2 --array=1-299:2"),
                      two_partitions=(4, "-p gpu,h100 --gres=gpu:4 --nice=1000"))
        self.jobs = {name: self.submit(name, *options.split()) for name, (_, options) in wanted.items()}
        self.jobs.update(blocker=blocker, other=str(int(blocker) + 1))
        wanted.update(blocker=(8,), other=(14,))
        self.pause()
        self.lab.run("scancel", *(self.jobs[name] for name in ("cancelled", "held_and_cancelled", "dropped_array")))
        self.lab.run("scontrol", "release", self.jobs["released"])
        self.pause()
        self.lab.run("scancel", blocker)
        until("the jobs to start", lambda: sorted(row[0] for row in self.controller() if row[1] == "RUNNING") ==
              ["array", "array", "exclusive", "other", "released", "waits"])
        self.await_accounting()
        self.pause()

        now = int(time.time())
        expected = {}
        # squeue -r of 22.05 loses a task of a range with a step.
        dropped, = {row for row in self.controller() if row[0] == "dropped_array"}
        # Debian's sacct of 20.11 cuts an id to 33 bytes, so only the tasks before its last comma are sure.
        whole_id = "%s_[%s]" % (self.jobs["dropped_array"], ",".join(map(str, range(1, 300, 2))))
        shown = whole_id[:33].count(",") if RELEASE == 2011 else 150
        tasks = [row for row in self.controller() if row != dropped] + [dropped] * shown
        for name, state, eligible, start, end in tasks:
            has_started = state == "RUNNING" or name == "blocker"
            waited = (start if has_started else end if state == "CANCELLED" else now) - (eligible or now)
            if has_started or waited > 0:
                row = expected.setdefault(name, [0, None, 0])
                row[0] += wanted[name][0] * waited
                row[1] = max(row[1] or 0, waited) if has_started else row[1]
                row[2] += state == "CANCELLED" and not has_started
        self.assertEqual(set(wanted) - set(expected), {"held", "held_and_cancelled", "later"})
        self.assertEqual(expected["dropped_array"][2], shown)

        question = "--since", "@%d" % since, "--now", "@%d" % now, "--by", "name", "--show", "queue", "-g", "28"
        self.lab.gpuacct("archive", "weeks")
        for source in [], ["-w", "dump"], ["-r", "dump"], ["--archive", "weeks"]:
            report = self.lab.report(*question, *source)
            self.assertEqual({row["name"]: [row["queued_gpu_seconds"], row["max_wait_seconds"], row["abandoned_jobs"]]
                              for row in report["rows"]}, expected, source)
            self.assertEqual(codes(report), ["queue-partial"] * (RELEASE == 2011))
        self.assertIn("two_partitions", [row["name"] for row in self.lab.report(*question, "-p", "h100")["rows"]])

        check = lambda: self.lab.checks("--since", "@%d" % since, status=None)
        self.assertIsNone(check()["runaway"]["message"])
        self.lab.sql("update lab_job_table set id_job = 7777 where job_name = 'two_partitions'")
        self.assertIn("queue: 7777", check()["runaway"]["message"])
