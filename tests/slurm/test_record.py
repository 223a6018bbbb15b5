"""gpuacct record as slurmd's real Prolog and Epilog, with the stand-in for the driver."""
import contextlib
import fcntl
import functools
import os
import re
import shutil
import signal
import tempfile
import time
from pathlib import Path

from harness import BUILD, ROOT
from lab import Lab, LabCase, until
from metering import LOST, lock_holder

SAMPLE_S, JOB_S = 5, 20
NODES = "gpu01", "gpu02", "gpu03", "gpu04", "mix01"

# It goes before the example's line. A job's own file may change any of it.
SETTINGS = """
cd {work}
export LD_LIBRARY_PATH={bin} LD_PRELOAD=syslog.so SYSLOG_FILE={work}/syslog GPUACCT_RUN_DIR={work}
export NVML_STAND_IN={work}/$SLURMD_NODENAME
records={work}/records
[ ! -e "job$SLURM_JOB_ID" ] || . "./job$SLURM_JOB_ID"
"""


def curve(node, gpu):
    """The share of each second that a GPU is busy, and its watts. No two GPUs are alike."""
    return gpu / 8, 100 + 100 * NODES.index(node) + 10 * gpu


def settings_of(node):
    lines = ["gpus=%d" % (8 if node in ("gpu03", "gpu04") else 4), "busy=100"]
    for gpu in range(8):
        lines += ["{0}.on={1}\n{0}.watts={2}".format(gpu, *curve(node, gpu))]
    return "\n".join(lines) + "\n"


def lab_with(*flags):
    link = Path(tempfile.mkdtemp(prefix="gpuacct-test."), "script")
    conf = ["Prolog=%s" % link, "Epilog=%s" % link, *flags]
    link.write_text("#!/bin/sh\n")
    link.chmod(0o755)
    lab = Lab(options=[word for line in conf for word in ("--conf", line)])
    for library in (BUILD / "stand-in").iterdir():
        shutil.copy(library, lab.bin)
    for node in NODES:
        (lab.work / node).write_text(settings_of(node))
    (lab.work / "syslog").touch()
    # Without "|| true", so that a failure would drain the node.
    example = (ROOT / "man/examples/prolog-epilog").read_text()
    line = "/usr/bin/gpuacct record /var/log/gpuacct || true"
    assert line in example
    link.write_text(example.replace(line, (SETTINGS + '{bin}/gpuacct record "$records"').format(
        work=lab.work, bin=lab.bin)))
    lab.script = link
    return lab


class RecordedLab(LabCase):
    @classmethod
    def tearDownClass(cls):
        for path in cls.lab.work.glob("gpuacct-record.*"):
            for holder in iter(lambda: lock_holder(path), None):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(holder, signal.SIGKILL)
                time.sleep(0.2)
        cls.lab.close()
        shutil.rmtree(cls.lab.script.parent)

    def setUp(self):
        super().setUp()
        self.since = int(time.time())

    def submit(self, *options, settings="", command="sleep %d" % JOB_S):
        job = self.lab.run("sbatch", "--parsable", "--hold", "--open-mode=append", "-o", "out%j", *options,
                           "--wrap", "echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES; " + command,
                           user="alice").stdout.strip()
        (self.lab.work / ("job" + job)).write_text(settings + "\n")
        self.lab.run("scontrol", "release", job)
        return job

    def attempts(self, job):
        """The first node and its GPUs, as each attempt of a job saw them."""
        path = self.lab.work / ("out" + job)
        lines = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
        return [(words[0], [int(gpu) for gpu in words[1].split(",")])
                for words in lines if words and words[0] in NODES]

    def recorder(self, job, node=None):
        return lock_holder(self.lab.work / ("gpuacct-record.lab." + (node or self.attempts(job)[0][0])), int(job))

    def await_all(self):
        until("the jobs to end", lambda: not self.lab.run("squeue", "-h").stdout and
              ["Unknown"] not in self.lab.table("sacct", "-aXDPn", "-S", "uts%d" % self.since, "-o", "End"))
        self.assertEqual(set(self.lab.run("sinfo", "-h", "-o%T").stdout.split()), {"idle"})

    def question(self):
        return ("--since", "@%d" % self.since, "--until", "@%d" % time.time(),
                "--busy-from", self.lab.work / "records")

    def runs(self):
        """The report's rows, by JobIDRaw and in order of time."""
        raw = dict(self.lab.table("sacct", "-aXDPn", "-S", "uts%d" % self.since, "-o", "JobID,JobIDRaw"))
        runs = {}
        report = self.lab.report(*self.question(), "--by", "run", "--show", "busy,energy,memory")
        for row in sorted(report["rows"], key=lambda row: row["start"]):
            runs.setdefault(raw[row["job"]], []).append(row)
        return runs

    def assert_follows(self, row, curves):
        """Within one sample at each end; and of what was measured, within its whole seconds."""
        shares, watts = map(sum, zip(*curves))
        gpus, seconds = len(curves), row["gpu_seconds"] / len(curves)
        self.assertLessEqual(row["unmeasured_gpu_seconds"], 2 * SAMPLE_S * gpus)
        self.assertAlmostEqual(row["busy_gpu_seconds"], shares * seconds, delta=2 * SAMPLE_S * shares)
        self.assertAlmostEqual(row["energy_joules"], watts * seconds, delta=2 * SAMPLE_S * watts)
        measured = (row["gpu_seconds"] - row["unmeasured_gpu_seconds"]) / gpus
        self.assertAlmostEqual(row["busy_gpu_seconds"], shares * measured, delta=1.5 * gpus)
        self.assertAlmostEqual(row["energy_joules"], watts * row["energy_gpu_seconds"] / gpus, delta=2 * watts)
        self.assertEqual(row["peak_memory_bytes"], 1 << 30)

    def await_log(self, words):
        until("syslog to say " + words, lambda: words in (self.lab.work / "syslog").read_text())


class WithAlloc(RecordedLab):
    open_lab = staticmethod(functools.partial(lab_with, "PrologFlags=Alloc"))

    def test_jobs_of_every_kind(self):
        two_nodes = self.submit("-p", "h100", "-N2", "--gres=gpu:8")
        self.submit("-p", "viz", "--gres=gpu:t4:1")
        self.submit("-w", "gpu01", "--gres=gpu:1")
        self.submit("-w", "gpu01", "--gres=gpu:3")
        requeued = self.submit("-w", "gpu02", "--gres=gpu:2", "--requeue")
        self.submit("-p", "cpu")
        until("the first attempt", lambda: self.attempts(requeued))
        self.submit("-w", "gpu02", "--gres=gpu:1", "--array=1-2")
        time.sleep(JOB_S / 2 + 2)
        self.lab.run("scontrol", "requeue", requeued)
        until("the requeue", lambda: self.lab.table("squeue", "-hj", requeued, "-o%T") == [["PENDING"]])
        time.sleep(2)  # slurmd refuses a job in the second that it revoked it
        self.lab.run("scontrol", "update", "JobId=" + requeued, "StartTime=now", "ReqNodeList=gpu01")
        self.await_all()

        runs = self.runs()
        self.assertEqual(sorted(map(len, runs.values())), [1] * 6 + [2])
        for job, rows in runs.items():
            self.assertEqual(len(rows), len(self.attempts(job)))
            for row, (first, gpus) in zip(rows, self.attempts(job)):
                nodes = ["gpu03", "gpu04"] if job == two_nodes else [first]
                with self.subTest(job=job, nodes=nodes, gpus=gpus):
                    self.assert_follows(row, [curve(node, gpu) for node in nodes for gpu in gpus])
                    self.assertIsNone(self.recorder(job, first))
        self.assertEqual(self.lab.checks(*self.question(), status=None)["records"]["status"], "passed")

    def test_eight_jobs_at_once_on_one_node(self):
        self.submit("-p", "h100", "-w", "gpu03", "--gres=gpu:1", "--array=1-8")
        self.await_all()
        runs = self.runs()
        self.assertEqual(sorted(self.attempts(job) for job in runs), [[("gpu03", [gpu])] for gpu in range(8)])
        for job, (row,) in runs.items():
            self.assert_follows(row, [curve("gpu03", self.attempts(job)[0][1][0])])

    def test_no_fault_fails_a_job_or_drains_a_node(self):
        work = self.lab.work
        (work / "records").mkdir(exist_ok=True)

        def driver(name, text):
            (work / name).write_text("gpus=8\n" + text)
            return "NVML_STAND_IN=%s/%s" % (work, name)

        for name, options in ("full", "size=4k"), ("read-only", "ro"):
            self.lab.run("mkdir", name)
            self.lab.run("mount", "-t", "tmpfs", "-o", options, "tmpfs", name)
            self.addCleanup(self.lab.run, "umount", name)
        self.lab.run("fallocate", "-l", "4k", "full/filler")
        # Opening a file waits for whoever has a lease on it.
        self.addCleanup(signal.signal, signal.SIGIO, signal.signal(signal.SIGIO, signal.SIG_IGN))
        for day in time.time(), time.time() + 86400:
            path = work / "hanging" / time.strftime("%Y-%m-%d", time.gmtime(day)) / "lab.gpu03.csv"
            path.parent.mkdir(parents=True)
            leased = os.open(path, os.O_RDONLY | os.O_CREAT)
            self.addCleanup(os.close, leased)
            fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_RDLCK)

        faults = [("the NVIDIA driver is not loaded", driver("none", "nvmlInit_v2=9")),
                  ("the driver is slow to answer", driver("hangs", "hang=1")),
                  ("fallen off the bus", driver("falls", "")),
                  ("No space left", "records=%s/full" % work),
                  ("Read-only file system", "records=%s/read-only" % work),
                  ("the recorder hung", "records=%s/hanging" % work),
                  ("no prolog", '[ "$SLURM_SCRIPT_CONTEXT" = epilog_slurmd ] || exit 0'),
                  ("crash", "")]
        jobs = {saying: self.submit("-p", "h100", "-w", "gpu03", "--gres=gpu:1", settings=settings,
                                    command="until [ -e end ]; do sleep 1; done; sleep 2")
                for saying, settings in faults}
        until("the jobs to start", lambda: all(map(self.attempts, jobs.values())))
        driver("falls", "fault=%d" % LOST)
        os.kill(until("the recorder", lambda: self.recorder(jobs["crash"])), signal.SIGKILL)
        (work / "end").touch()
        self.await_all()

        self.assertEqual(self.lab.table("sacct", "-XPn", "-o", "State", "-j", ",".join(jobs.values())),
                         [["COMPLETED"]] * 8)
        runs, logged = self.runs(), (work / "syslog").read_text()
        for saying, job in jobs.items():
            with self.subTest(saying):
                self.assertIsNone(self.recorder(job))
                row, = runs[job]
                self.assertGreaterEqual(row["unmeasured_gpu_seconds"], 1 if "bus" in saying else row["gpu_seconds"])
                if saying not in ("no prolog", "crash"):
                    self.assertRegex(logged, "job %s: .*%s" % (job, saying))

    def test_with_no_epilog_the_recorder_ends_after_its_job(self):
        skips = self.lab.work / "skips"
        skips.write_text("0")
        job = self.submit("-w", "gpu01", "--gres=gpu:1", "--array=1-2", command="sleep 900", settings="""
            [ "$SLURM_SCRIPT_CONTEXT" = prolog_slurmd ] || exit 0
            export LD_PRELOAD=syslog.so:clock.so CLOCK_SKIPS=%s; records=$PWD/skipped""" % skips)
        until("the job to start", lambda: self.attempts(job) and self.recorder(job))
        self.lab.run("sdiag", "--reset")
        skips.write_text("61")  # just past its first question
        time.sleep(3)  # for it to ask, and to end if it misreads the answer
        self.assertIsNotNone(self.recorder(job))
        asked = set(re.findall(r"REQUEST_(?:NODE|JOB|FED)_INFO\w*", self.lab.run("sdiag").stdout))
        self.assertEqual(asked - {"REQUEST_NODE_INFO_SINGLE"}, {"REQUEST_JOB_INFO_SINGLE"})
        # The array's other task goes on under the same id.
        self.lab.run("scancel", job + "_2")
        until("the task to end", lambda: self.lab.table("squeue", "-h", "-o%i") == [[job + "_1"]])
        skips.write_text("182")
        self.await_log("job %s: the job is over, but no epilog came" % job)
        until("the recorder to end", lambda: not self.recorder(job))
        self.lab.run("scancel", job)
        self.await_all()

        # Slurm has forgotten a job that ended minutes ago.
        skips.write_text("61")
        (self.lab.work / "job99999").write_text((self.lab.work / ("job" + job)).read_text())
        self.lab.run(self.lab.script, env=dict(
            SLURM_SCRIPT_CONTEXT="prolog_slurmd", SLURM_JOB_ID=99999, SLURM_JOB_GPUS=0,
            SLURM_CLUSTER_NAME="lab", SLURMD_NODENAME="gpu01"))
        self.await_log("job 99999: the job is over")
        until("the recorder to end", lambda: not self.recorder(99999, "gpu01"))


class WithoutAlloc(RecordedLab):
    open_lab = staticmethod(lab_with)

    def test_check_says_that_it_is_needed(self):
        job = self.submit("-N2", "--gres=gpu:4")
        self.await_all()
        row, = self.runs()[job]
        self.assertGreaterEqual(row["unmeasured_gpu_seconds"], row["gpu_seconds"] / 2)
        check = self.lab.checks(*self.question(), status=3)["records"]
        self.assertEqual((check["status"], check["count"]), ("found", 1))
        self.assertIn("add PrologFlags=Alloc", check["remedy"])
