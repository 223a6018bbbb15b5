"""gpuacct record on a node with real systemd and cgroup v2. It rewrites the machine that it runs on."""
import csv
import os
import shutil
import socket
import stat
import subprocess
import time
import unittest
from pathlib import Path

from harness import BUILD, PROGRAM, ROOT, wait_until
from metering import lock_holder

if "gpuacct.guest" not in Path("/proc/cmdline").read_text().split():
    raise RuntimeError("these tests are only for the guest of: make test-systemd")

GPUS, SAMPLE_S = 4, 5
WORK, RECORDS = Path("/srv/work"), Path("/var/log/gpuacct")
SLURM_CONF = """
ClusterName=lab
SlurmctldHost=node(127.0.0.1)
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld/slurmctld.pid
SlurmdParameters=config_overrides
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
JobAcctGatherType=jobacct_gather/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=200
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
NodeName=node NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000 Gres=gpu:4
PartitionName=gpu Nodes=node Default=YES
Prolog=/etc/slurm/gpuacct-record
Epilog=/etc/slurm/gpuacct-record
"""


def run(*command):
    result = subprocess.run(command, cwd=WORK, capture_output=True, text=True)
    if result.returncode:
        raise AssertionError("%s: %s" % (command, result.stderr))
    return result.stdout.strip()


def until(what, attempt):
    """Longer than UnkillableStepTimeout, after which Slurm drains a node."""
    return wait_until(attempt, what, patience_s=180, pause_s=1)


def busy_percent(gpu):
    return 20 + 20 * gpu


def set_up_node(flags):
    """As gpuacct-record(8) says, but without "|| true", so that a failure would drain the node."""
    WORK.mkdir(exist_ok=True)
    run("systemctl", "stop", "slurmd", "slurmctld")
    for folder in RECORDS, *Path("/var/lib/slurm/slurmctld").glob("hash.*"):
        shutil.rmtree(folder, ignore_errors=True)
    for path in *WORK.iterdir(), *Path("/var/lib/slurm").glob("slurm*d/*_state*"):
        path.unlink()
    socket.sethostname("node")
    run("ip", "address", "replace", "127.0.0.2/8", "dev", "lo")  # getaddrinfo() wants one besides 127.0.0.1
    for gpu in range(GPUS):
        if not os.path.exists("/dev/nvidia%d" % gpu):
            os.mknod("/dev/nvidia%d" % gpu, stat.S_IFCHR | 0o666, os.makedev(195, gpu))
    shutil.copy(PROGRAM, "/usr/bin")
    shutil.copy(BUILD / "stand-in/libnvidia-ml.so.1", "/usr/lib")
    script = (ROOT / "man/examples/prolog-epilog").read_text().replace(" || true\n", "\n")
    for name, text in {
            "../hosts": "127.0.0.1 localhost node\n",
            # No id comes twice, since the journal outlives a test.
            "slurm.conf": SLURM_CONF + "PrologFlags=%s\nFirstJobId=%d\n" % (flags, 10 * time.monotonic()),
            "cgroup.conf": "ConstrainCores=yes\nConstrainRAMSpace=yes\nConstrainDevices=yes\n",
            "gres.conf": "Name=gpu File=/dev/nvidia[0-3]\n",
            "gpus": "gpus=4\n" + "".join("%d.busy=%d\n" % (gpu, busy_percent(gpu)) for gpu in range(GPUS)),
            "gpuacct-record": script.replace("\n/usr/bin/", "\nNVML_STAND_IN=/etc/slurm/gpus /usr/bin/"),
    }.items():
        Path("/etc/slurm", name).write_text(text)
    os.chmod("/etc/slurm/gpuacct-record", 0o755)
    run("systemctl", "reset-failed")
    run("systemctl", "start", "dbus", "munge", "slurmctld", "slurmd")
    until("the node", lambda: run("sinfo", "-ho%T") == "idle")


class Job:
    """It runs until it is told to end."""

    def __init__(self, gpus):
        self.id = run("sbatch", "--parsable", "--gres=gpu:%d" % gpus, "-o", "out%j", "--wrap",
                      "echo $SLURM_JOB_GPUS; until [ -e end$SLURM_JOB_ID ]; do sleep 1; done")
        out = WORK / ("out" + self.id)
        self.gpus = [int(gpu) for gpu in until("the job", lambda: out.exists() and out.read_text()).split(",")]

    def recorder(self):
        return lock_holder("/run/gpuacct-record.lab.node", int(self.id))

    def cgroup(self):
        return Path("/proc/%d/cgroup" % self.recorder()).read_text().strip()

    def await_measuring(self):
        """The recorder starts its threads after its first sample."""
        until("the recorder", lambda: self.recorder() and len(os.listdir("/proc/%d/task" % self.recorder())) > 1)
        self.measured_from = time.time()

    def end(self):
        self.ended = time.time()
        (WORK / ("end" + self.id)).touch()
        until("the job to end", lambda: not run("squeue", "-hj", self.id) or run("sinfo", "-hR"))

    def readings(self):
        return [row for path in RECORDS.glob("*/*.csv") for row in csv.DictReader(path.read_text().splitlines())
                if row["job"] == self.id]

    def logged(self):
        run("journalctl", "--sync")
        return "".join(line for line in run("journalctl", "-t", "gpuacct-record", "-o", "cat").splitlines(True)
                       if line.startswith("job %s: " % self.id))


class Either:
    def setUp(self):
        set_up_node(self.FLAGS)
        self.addCleanup(run, "scancel", "--me")

    def assert_left_nothing(self, *jobs):
        self.assertEqual(run("sinfo", "-ho%T %E"), "idle none")
        for job in jobs:
            self.assertEqual(run("squeue", "-hj", job.id, "-tall", "-o%T"), "COMPLETED")
            self.assertIsNone(job.recorder())
        until("the scopes to go", lambda: not run("systemctl", "list-units", "--all", "-q", "gpuacct-*"))

    def assert_recorded(self, job):
        rows = job.readings()
        self.assertEqual({row["gpu"] for row in rows}, {"node:%d" % gpu for gpu in job.gpus})
        for gpu in job.gpus:
            seconds, busy_ms = (sum(int(row[column]) for row in rows if row["gpu"] == "node:%d" % gpu)
                                for column in ("measured_seconds", "busy_ms"))
            self.assertGreaterEqual(seconds, job.ended - job.measured_from - 2)
            self.assertEqual(busy_ms, 10 * busy_percent(gpu) * seconds)

    def start_measured(self, gpus):
        job = Job(gpus)
        job.await_measuring()
        time.sleep(2 * SAMPLE_S)
        return job

    def end_job_whose_systemd_hangs(self, wait):
        run("systemctl", "kill", "--signal=STOP", "dbus")
        try:
            job = Job(1)
            until("the recorder to give up", lambda: "systemd made no scope" in job.logged())
            wait(job)
            job.end()
        finally:
            run("systemctl", "kill", "--signal=CONT", "dbus")
        self.assert_left_nothing(job)
        return job

    def test_jobs_are_recorded_and_the_node_is_not_drained(self):
        jobs = [self.start_measured(1), self.start_measured(3)]
        self.assertEqual([job.gpus for job in jobs], [[0], [1, 2, 3]])
        places = [(job.cgroup(), "0::/system.slice/gpuacct-record-%s-%d.scope" % (job.id, job.recorder()))
                  for job in jobs]
        for job in jobs:
            job.end()
        self.assert_left_nothing(*jobs)
        for job, (cgroup, scope) in zip(jobs, places):
            self.assert_recorded(job)
            self.assertEqual(cgroup, scope)

    def test_slurmd_restarts_while_a_job_runs(self):
        job = self.start_measured(2)
        recorder = job.recorder()
        for _ in range(2):
            run("systemctl", "restart", "slurmd")
        time.sleep(SAMPLE_S)
        self.assertEqual((run("systemctl", "is-active", "slurmd"), job.recorder()), ("active", recorder))
        self.assertNotIn("left-over process %d " % recorder, run("journalctl", "-u", "slurmd"))
        job.end()
        self.assert_left_nothing(job)
        self.assert_recorded(job)

    def test_a_scope_that_is_stopped_as_in_a_shutdown_keeps_its_readings(self):
        job = self.start_measured(1)
        scope = job.cgroup().split("/")[-1]
        self.assertIn("remote-fs.target", run("systemctl", "show", "-P", "After", scope).split())
        job.ended = time.time()
        run("systemctl", "stop", scope)
        self.assert_recorded(job)
        job.end()
        self.assert_left_nothing(job)


class InSlurmd(Either, unittest.TestCase):
    FLAGS = "Alloc"

    def test_a_job_is_recorded_though_systemd_hangs(self):
        job = self.end_job_whose_systemd_hangs(lambda job: (job.await_measuring(), time.sleep(2 * SAMPLE_S)))
        self.assert_recorded(job)
        self.assertIn("the recorder stays in slurmd's cgroup", job.logged())


class RunInJob(Either, unittest.TestCase):
    FLAGS = "RunInJob"

    def test_nothing_stays_in_the_step_if_systemd_hangs(self):
        job = self.end_job_whose_systemd_hangs(lambda job: until("its end", lambda: not job.recorder()))
        self.assertEqual(job.readings(), [])
        self.assertIn("not measured: the recorder cannot leave the cgroup of the job's step", job.logged())
