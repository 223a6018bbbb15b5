"""gpuacct record, as slurmd would run it. How long it holds a job up is in "make bench-meter"."""
import concurrent.futures
import fcntl
import os
import resource
import signal
import subprocess
import sys
import time

from harness import BUILD, DATA, PROGRAM, ROOT, wait_until
from metering import (BUFFER, COUNTER, H100_BUSY_S, H100_JOULES, LOST, NOT_FOUND, UNSUPPORTED,
                      RecordCase)
from replayed import ReplayedCase

MIB = 1 << 20
HOUR, DAY = 3600, 86400
UUID_OF_5 = "GPU-ab050000-0000-4000-8000-000000000000"


class Timed(RecordCase):
    def setUp(self):
        super().setUp()
        self.began = time.monotonic()

    def assert_seconds(self, got, skipped, short_by=0):
        """A recorder also measures the real time that the test takes."""
        self.assertGreaterEqual(got, skipped - short_by - 1)
        self.assertLessEqual(got, skipped + 1 + time.monotonic() - self.began)

    def run_job(self, seconds, *arguments, **options):
        self.control_clock()
        self.prolog(*arguments, **options)
        self.skip(seconds)
        self.epilog(options.get("job", 7))


class Readings(Timed):
    def test_they_are_cut_on_the_quarter_hour_and_filed_by_day(self):
        self.set_gpus(2, busy=40, watts=300, mib=2000)
        self.set_gpus(3, busy=0, watts=60, mib=5)
        self.run_job(2000, gpus="2,3", env={"CLOCK_STARTS": self.MARCH - 1000})
        self.assertEqual(sorted(str(path.relative_to(self.records)) for path in self.records.glob("*/*")),
                         ["2025-02-28/lab.gpu01.csv", "2025-03-01/lab.gpu01.csv"])
        for gpu, busy, watts, mib in ("gpu01:2", 40, 300, 2000), ("gpu01:3", 0, 60, 5):
            rows = [row for row in self.readings() if row["gpu"] == gpu]
            cuts = [self.MARCH - 900, self.MARCH, self.MARCH + 900]
            self.assertEqual([row["until"] for row in rows[:-1]], cuts)
            self.assertEqual([row["since"] for row in rows[1:]], cuts)
            self.assert_seconds(rows[-1]["until"] - rows[0]["since"], 2000)
            for row in rows:
                seconds = row["until"] - row["since"]
                self.assertEqual(list(row.values())[:7],
                                 ["lab", gpu, 7, seconds, 10 * busy * seconds, mib * MIB, seconds])
                self.assertAlmostEqual(row["energy_joules"], watts * seconds, delta=2 * watts)

    def test_a_new_folder_is_private_until_one_chmod_opens_it(self):
        self.addCleanup(os.umask, os.umask(0o022))
        self.run_job(10)
        self.assertEqual([path.stat().st_mode & 0o777 for path in (self.records, *sorted(self.records.rglob("*")))],
                         [0o700, 0o755, 0o644])
        self.records.chmod(0o750)
        self.run_job(10, job=8)
        self.assertEqual(self.records.stat().st_mode & 0o777, 0o750)

    def test_work_stays_in_its_own_quarter(self):
        self.set_gpus(busy=100, period=10000, on=600, mib=900)
        self.prolog()
        self.skip(600)
        self.set_gpus(mib=100)
        self.skip(600)
        self.epilog()
        first, second = self.readings()
        self.assertAlmostEqual(first["busy_ms"], 600000, delta=2000)
        self.assertEqual((first["peak_memory_bytes"], second["peak_memory_bytes"], second["busy_ms"]),
                         (900 * MIB, 100 * MIB, 0))

    def test_the_replayed_h100(self):
        self.set_gpus(replay=DATA / "nvml")
        self.run_job(100)
        self.assertAlmostEqual(self.total("busy_ms") / 1000, H100_BUSY_S, delta=0.03 * H100_BUSY_S)
        self.assertAlmostEqual(self.total("energy_joules"), H100_JOULES, delta=0.01 * H100_JOULES)

    def test_a_periodic_load_is_seen_with_or_without_a_buffer(self):
        # 4000 polls have a standard error of 0.7 points.
        for job, code, within in (1, 0, 0.005), (2, UNSUPPORTED, 0.04), (3, NOT_FOUND, 0.04):
            self.set_gpus(busy=100, period=1, on=0.25, **{BUFFER: code})
            self.run_job(4000, job=job)
            measured = self.total("measured_seconds", job=job)
            self.assert_seconds(measured, 4000)
            self.assertAlmostEqual(self.total("busy_ms", job=job) / 1000 / measured, 0.25, delta=within)

    def test_without_a_counter_power_is_integrated(self):
        self.set_gpus(watts=250, **{COUNTER: UNSUPPORTED})
        self.run_job(300)
        self.assert_seconds(self.total("energy_joules") / 250, 300)

    def test_what_the_gpu_does_not_tell_is_not_idle(self):
        self.set_gpus(nvmlDeviceGetUtilizationRates=UNSUPPORTED, **{BUFFER: UNSUPPORTED})
        self.run_job(300)
        self.assertEqual(self.total("measured_seconds"), 0)
        self.assert_seconds(self.total("energy_seconds"), 300)

    def test_the_driver_is_let_go_before_the_epilog_returns(self):
        self.set_gpus(calls=self.dir / "calls")
        self.prolog(gpus="3")
        self.skip(10)
        self.script("epilog_slurmd", 7, "3")
        self.assertIsNone(self.recorder())
        calls = (self.dir / "calls").read_text().split()
        self.assertEqual((calls[-1], calls.count("nvmlDeviceGetHandleByIndex_v2")), ("nvmlShutdown", 1))

    def test_the_recorder_has_left_the_prologs_group_and_descriptors(self):
        with open(self.write("site-lock", ""), "w") as inherited:
            with self.start("record", self.records, pass_fds=[inherited.fileno()], start_new_session=True,
                            env={"SLURM_SCRIPT_CONTEXT": "prolog_slurmd", "SLURM_JOB_ID": 7,
                                 "SLURM_JOB_GPUS": 0}) as prolog:
                self.jobs.add(7)
                fcntl.flock(inherited, fcntl.LOCK_EX)
                prolog.communicate()
        self.skip(0)
        self.assertEqual(os.getsid(self.recorder()), self.recorder())
        with open(self.dir / "site-lock") as again:
            fcntl.flock(again, fcntl.LOCK_EX | fcntl.LOCK_NB)


class WhichGpus(Timed):
    def measured(self, *arguments, **options):
        job = len(self.jobs) + 1
        self.run_job(10, *arguments, job=job, **options)
        return sorted(row["gpu"] for row in self.readings() if row["job"] == job)

    def unmeasured(self, saying, *arguments, **options):
        self.write("syslog", "")
        self.prolog(*arguments, job=99, **options)
        self.await_log(saying)
        self.await_end(99)
        self.assertIn("job 99: not measured: ", self.logged())
        self.assertEqual(self.total("measured_seconds", job=99), 0)

    def test_minor_numbers_must_give_the_same_gpus(self):
        self.set_gpus(0, minor=1)
        self.set_gpus(1, minor=0)
        self.unmeasured("GPU 0 is not /dev/nvidia0; give --device", gpus="0,2")
        self.assertEqual(self.measured(gpus="2"), ["gpu01:2"])
        self.assertEqual(self.measured(gpus="0,1"), ["gpu01:0", "gpu01:1"])
        self.assertEqual(self.measured("--device", "1,0", self.records, gpus="0"), ["gpu01:1"])

    def test_slurm_must_have_all_of_the_nodes_gpus(self):
        self.stand_in("sinfo", "echo gpu:7")
        self.unmeasured("it has 7 on this node and the driver 8; give --device")
        self.assertEqual(self.measured("--device", "1," + UUID_OF_5, self.records, gpus="1"), ["gpu01:5"])
        self.unmeasured("no entry for Slurm's GPU 2", "--device", "1,2", self.records, gpus="2")
        self.unmeasured('there is no GPU "9"', "--device", "9", self.records)
        self.stand_in("sinfo", "exit 1")
        self.unmeasured("cannot tell which GPUs Slurm means: sinfo")
        self.assertEqual(self.measured("--device", "0,1", self.records), ["gpu01:0"])

    def test_other_releases_of_slurm(self):
        self.assertEqual(self.measured(gpus="4", env={"SLURM_JOB_GPUS": None}), ["gpu01:4"])
        self.set_gpus(5, minor=0)
        self.assertEqual(self.measured(env={"CUDA_VISIBLE_DEVICES": UUID_OF_5}), ["gpu01:5"])

    def test_a_job_with_no_whole_gpu_is_left_alone(self):
        for gpus, visible in (None, None), (None, "NoDevFiles"), ("1", "MIG-ab00"):
            self.prolog(gpus=gpus, env={"CUDA_VISIBLE_DEVICES": visible})
            self.assertEqual((self.recorder(), self.logged()), (None, ""))


class Usage(RecordCase):
    def test_nothing_makes_it_fail(self):
        for arguments, env, saying in [
                (["--"], {}, "name one folder"), (["/a", "/b"], {}, "name one folder"),
                (["relative"], {}, "full path"), ([""], {}, "full path"),
                (["--bogus"], {}, "unknown option"), (["--device"], {}, "needs a value"),
                ([], {"SLURM_SCRIPT_CONTEXT": None}, "Prolog and Epilog"),
                ([], {"SLURM_SCRIPT_CONTEXT": "prolog_slurmctld"}, "is prolog_slurmctld"),
                ([], {"SLURM_JOB_ID": "1_2"}, "SLURM_JOB_ID"),
                ([], {"SLURMD_NODENAME": "../x"}, "SLURMD_NODENAME"),
                ([], {"SLURM_CLUSTER_NAME": None}, "SLURM_CLUSTER_NAME"),
                ([], {"GPUACCT_RUN_DIR": self.dir / "missing"}, "set GPUACCT_RUN_DIR")]:
            with self.subTest(saying):
                self.write("syslog", "")
                self.assertIn(saying, self.prolog(*arguments, env=env).stderr)
                self.assertIn(saying, self.logged())
                self.assertIsNone(self.recorder())

    def test_it_reads_no_configuration(self):
        self.write(".config/gpuacct.conf", "nonsense\n")
        self.prolog(env={"GPUACCT_CONFIG": self.dir / "missing"})
        self.skip(10)
        self.epilog()
        self.assertGreaterEqual(self.total("measured_seconds"), 9)


class DriverFaults(Timed):
    def test_no_driver(self):
        self.set_gpus(nvmlInit_v2=9)
        for env, saying in ({}, "modprobe"), (self.hide_libraries("libnvidia-ml.so.1"), "libnvidia-ml.so.1"):
            self.prolog(env=env)
            self.await_log(saying)
            self.epilog()
        self.assertEqual(self.readings(), [])

    def test_a_driver_that_hangs_from_the_start(self):
        self.set_gpus(hang_at_start=1)
        self.assertIn("the driver is slow to answer", self.prolog().stderr)
        wait_until(self.recorder, "the recorder")
        self.epilog()
        self.assertEqual(self.readings(), [])

    def test_a_driver_that_hangs_later_loses_only_half_a_minute(self):
        self.prolog()
        self.skip(400)
        self.set_gpus(hang=1)
        self.epilog()
        self.assert_seconds(self.total("measured_seconds"), 400, short_by=30)
        self.assertIn("hung", self.logged())

    def test_a_driver_that_hangs_at_the_end(self):
        self.set_gpus(hang_at_end=1)
        self.run_job(400)
        self.assert_seconds(self.total("measured_seconds"), 400)
        self.assertIn("the recorder hung", self.logged())

    def test_a_gpu_that_falls_off_the_bus(self):
        self.set_gpus(2, nvmlDeviceGetHandleByIndex_v2=LOST)
        self.prolog(gpus="0,1,2")
        self.skip(300)
        self.set_gpus(1, fault=LOST)
        self.skip(1000)
        self.epilog()
        self.assert_seconds(self.total("measured_seconds", gpu="gpu01:0"), 1300)
        for column in "measured_seconds", "energy_seconds":
            self.assert_seconds(self.total(column, gpu="gpu01:1"), 300, short_by=6)
        self.assertEqual(self.total("busy_ms"), 500 * self.total("measured_seconds"))
        self.assertIn("GPU 1: it has fallen off the bus", self.logged())
        self.assertIn("left out: GPU 2: it has fallen off the bus", self.logged())

    def test_a_pause_longer_than_the_buffer_is_unmeasured(self):
        self.set_gpus(nvmlDeviceGetUtilizationRates=999)
        self.prolog()
        self.skip(100)
        self.set_gpus(**{BUFFER: 999})
        self.skip(100)
        self.set_gpus(**{BUFFER: 0})
        self.skip(100)
        self.epilog()
        self.assert_seconds(self.total("measured_seconds") - 6, 200, short_by=18)
        self.assertEqual(self.total("busy_ms"), 500 * self.total("measured_seconds"))


class FolderFaults(Timed):
    def test_a_full_folder_loses_nothing_if_there_is_room_in_time(self):
        self.prolog()
        self.skip(0)
        pid, unlimited = self.recorder(), resource.RLIM_INFINITY
        # The limit holds for syslog's stand-in too, and cuts the second reading short.
        filler = self.write("records/2025-03-01/lab.gpu01.csv", "\n" * 10000)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (10000 + 100, unlimited))
        self.write("skips.done", "")
        self.skip(3000, wait=False)
        self.await_log("lab.gpu01.csv: cannot write: File too large; trying again")
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        self.skip(0)
        self.epilog()
        lines = [line.split(",") for line in filler.read_text().split()]
        self.assertEqual([len(cells) == 10 for cells in lines], [True, False, True, True, True])
        self.assert_seconds(sum(int(cells[3]) for cells in lines if len(cells) == 10), 3000)

    def test_a_folder_that_cannot_be_written(self):
        self.run_job(10, "/proc/sys/gpuacct")
        self.assertRegex(self.logged(), "/proc/sys/gpuacct/.*: cannot write: .*are lost")

    def test_a_folder_that_hangs(self):
        # Opening a file waits for whoever has a lease on it.
        self.addCleanup(signal.signal, signal.SIGIO, signal.signal(signal.SIGIO, signal.SIG_IGN))
        self.set_gpus(calls=self.dir / "calls")
        with open(self.write("records/2025-03-01/lab.gpu01.csv", "")) as leased:
            fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            self.run_job(1000)
        self.assertIn("the recorder hung", self.logged())
        self.assertEqual((self.dir / "calls").read_text().split()[-1], "nvmlShutdown")


class Cgroups(Timed):
    """systemd's part is played here. "make test-systemd" has the real one."""

    SLURMD = "0::/system.slice/slurmd.service"
    STEP = "0::/system.slice/slurmstepd.scope/job_7/step_extern/slurm"
    FREEZER = "7:freezer:/slurm/uid_1000/job_7/step_extern"
    MOVE = 'echo "0::/system.slice/$7" >"$CGROUP_FILE"'
    REFUSE = "echo 'Call failed: Access denied' >&2; exit 1"
    HANG = "exec /bin/sleep 1000"

    def start_in(self, cgroup, busctl=None):
        """Without a busctl there is no systemd."""
        self.control_clock()
        self.write("syslog", "")
        self.set_gpus(calls=self.write("calls", ""))
        self.stand_in("busctl", 'echo "$*" >%s/asked; %s' % (self.dir, busctl))
        self.prolog(env={"CGROUP_FILE": self.write("cgroup", cgroup + "\n"), "PATH": self.bin,
                         "SYSTEMD_RUNS": busctl and 1})

    def assert_measures(self):
        before = self.total("measured_seconds")
        self.skip(100)
        self.epilog()
        self.assert_seconds(self.total("measured_seconds") - before, 100)

    def test_the_recorder_gets_a_scope_of_its_own(self):
        for cgroup, busctl in [(self.SLURMD, self.MOVE), (self.STEP, self.MOVE),
                               (self.STEP, "(/bin/sleep 0.2; %s) &" % self.MOVE)]:
            self.start_in(cgroup, busctl)
            self.skip(0)
            self.assertIn(" gpuacct-record-7-{0}.scope fail 3 PIDs au 1 {0} ".format(self.recorder()),
                          (self.dir / "asked").read_text())
            self.assert_measures()
            self.assertNotIn("cgroup", self.logged())

    def test_nothing_stays_in_a_steps_cgroup(self):
        for cgroup, busctl, saying in [
                (self.STEP, None, "that takes systemd with cgroup v2; take RunInJob out"),
                (self.STEP, self.REFUSE, "busctl failed with status 1: Call failed: Access denied"),
                (self.STEP, self.HANG, "systemd made no scope for it in 5 s"),
                (self.STEP, "true", "systemd made no scope for it in 5 s"),
                (self.FREEZER, self.MOVE.replace(">", ">>"), "that takes systemd with cgroup v2")]:
            with self.subTest(cgroup=cgroup, busctl=busctl):
                self.start_in(cgroup, busctl)
                self.await_log("job 7: not measured: the recorder cannot leave the cgroup of the job's step: " + saying)
                self.await_end()
                self.assertEqual(((self.dir / "calls").read_text(), self.readings()), ("", []))

    def test_outside_a_step_it_measures_all_the_same(self):
        self.start_in(self.SLURMD)
        self.assert_measures()
        self.assertNotIn("cgroup", self.logged())
        self.assertFalse((self.dir / "asked").exists())
        for busctl in self.REFUSE, self.HANG:
            self.start_in(self.SLURMD, busctl)
            self.assert_measures()
            self.assertIn("job 7: the recorder stays in slurmd's cgroup", self.logged())

    def test_an_epilog_ends_the_wait_for_systemd(self):
        self.start_in(self.STEP, "echo $$ >%s/pid; %s" % (self.dir, self.HANG))
        pid = wait_until(lambda: (self.dir / "pid").exists() and (self.dir / "pid").read_text().strip(), "busctl")
        self.assertEqual(self.epilog().stderr, "")
        wait_until(lambda: not os.path.exists("/proc/%s/fd/1" % pid), "busctl to end")


class SlurmFaults(Timed):
    def test_an_epilog_with_no_prolog(self):
        self.prolog(job=8)
        self.skip(0)
        self.assertEqual(self.epilog(7).stderr, "")
        self.assertIsNotNone(self.recorder(8))

    def test_a_requeue_with_or_without_an_epilog(self):
        self.run_job(100)
        self.control_clock()
        self.prolog(gpus="1", env={"CLOCK_STARTS": self.MARCH + 300})
        self.skip(50)
        self.write("other", "0")
        self.prolog(gpus="2", env={"CLOCK_STARTS": self.MARCH + 600, "CLOCK_SKIPS": self.dir / "other"})
        self.write("other", "20")
        done = self.dir / "other.done"
        wait_until(lambda: done.exists() and "20" in done.read_text().split(), "time to pass")
        self.epilog()
        self.assertEqual([row["gpu"] for row in self.readings()], ["gpu01:0", "gpu01:1", "gpu01:2"])
        for row, seconds in zip(self.readings(), [100, 50, 20]):
            self.assert_seconds(row["measured_seconds"], seconds)

    def test_eight_jobs_at_once(self):
        def run(gpu):
            skips = self.write("skips%d" % gpu, "2000")
            self.prolog(job=100 + gpu, gpus=gpu, env={"CLOCK_SKIPS": skips})
            wait_until(skips.with_suffix(".done").exists, "time to pass")

        for gpu in range(8):
            self.set_gpus(gpu, busy=10 * gpu)
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            list(pool.map(run, range(8)))
            list(pool.map(self.epilog, range(100, 108)))
        for gpu in range(8):
            where = {"job": 100 + gpu, "gpu": "gpu01:%d" % gpu}
            self.assert_seconds(self.total("measured_seconds", **where), 2000)
            self.assertEqual(self.total("busy_ms", **where), 100 * gpu * self.total("measured_seconds", **where))

    def test_a_crash_keeps_the_whole_quarters_and_a_shutdown_all(self):
        self.prolog()
        self.skip(1000)
        wait_until(self.readings, "the first quarter")
        self.kill_recorder(signal.SIGKILL)
        self.assertEqual([row["until"] for row in self.readings()], [self.MARCH + 900])
        self.assertEqual(self.epilog().stderr, "")

        self.control_clock()
        self.prolog(job=8)
        self.skip(100)
        self.kill_recorder(signal.SIGTERM, 8)
        self.assert_seconds(self.total("measured_seconds", job=8), 100)

    def test_with_no_epilog_it_ends_when_the_job_has_gone(self):
        for job, script in [(1, "echo '12|gpu01'"), (2, "true"), (4, "echo '4|'"),
                            (5, "echo '5|gpu[02-03],gpu011'; echo '6|gpu01'"),
                            (3, "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1")]:
            self.control_clock()
            self.stand_in("squeue", script)
            self.prolog(job=job)
            self.skip(61, wait=False)
            self.await_log("job %d: the job is over, but no epilog came" % job)
            self.await_end(job)
            self.assert_seconds(self.total("measured_seconds", job=job), 60, short_by=30)

    def test_it_goes_on_while_the_job_is_on_the_node(self):
        for job, script in [(1, "echo '1|gpu01'"), (2, "echo '3|gpu02'; echo '2|cpu1,gpu[00-02,07]'"),
                            (3, "echo '3|gpu[0'")]:
            self.stand_in("squeue", 'echo "$*" >>%s/asked; %s' % (self.dir, script))
            self.run_job(500, job=job)
            self.assert_seconds(self.total("measured_seconds", job=job), 500)
        self.assertEqual(set((self.dir / "asked").read_text().splitlines()),
                         {"--local -a -h -o %%A|%%N --jobs=%d" % job for job in (1, 2, 3)})

    def test_the_nodes_of_a_job_ask_at_different_times(self):
        self.stand_in("squeue", "true")
        nodes = ["gpu%02d" % number for number in range(1, 13)]
        for node in nodes:
            self.control_clock()
            self.prolog(env={"SLURMD_NODENAME": node})
            self.skip(0)
            self.skip(61, wait=False)
            wait_until(lambda: self.total("measured_seconds", gpu=node + ":0"), "the recorder to end")
        # Each has ended at the first sample after its question, and samples are 5 s apart.
        times = [self.total("measured_seconds", gpu=node + ":0") for node in nodes]
        self.assertGreaterEqual(len({seconds // 5 for seconds in times}), 4, times)
        self.assertGreaterEqual(min(times), 29)

    def test_with_no_answer_from_slurm_it_ends_after_a_week(self):
        self.stand_in("squeue", "exit 1")
        self.prolog()
        self.skip(7 * DAY - HOUR)
        self.assertIsNotNone(self.recorder())
        self.skip(3 * HOUR, wait=False)
        self.await_log("for a week Slurm has not confirmed")
        self.await_end()


class ComparisonWithLoad(RecordCase):
    """The script behind "make test-gpu", with stand-ins for the GPU and the load."""

    def compare(self, load_says, status):
        self.set_gpus(busy=0)
        self.stand_in("nvidia-smi", "echo 5, " + UUID_OF_5)
        load = self.stand_in("load", "echo ready; read go; /bin/sleep 1; echo %s" % load_says)
        env = dict(self.env, PATH=self.bin, LD_PRELOAD="")
        result = subprocess.run(
            [sys.executable, "-B", ROOT / "tests/meter/compare_with_load.py", PROGRAM,
             BUILD / "stand-in/syslog.so", load], env={name: str(value) for name, value in env.items()},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, universal_newlines=True)
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def test_it_passes_only_where_they_agree(self):
        self.assertIn("4 passed, 0 failed", self.compare(0, status=0))
        self.assertIn("DIFFERS record: busy", self.compare(1, status=1))


class Check(ReplayedCase):
    def check(self, flags, *arguments):
        self.stand_in("scontrol", "printf '%%s\\n' 'ClusterName = lab' 'PrologFlags = %s' "
                                  "'AccountingStorageTRES = gres/gpu'" % flags)
        checks = self.report("check", "2025-03-10", *arguments, status=None)["checks"]
        return next(check for check in checks if check["code"] == "records")

    def test_it_names_the_runs_that_lack_records(self):
        self.answer_jobs({"JobID": 1}, {"JobID": 2, "AllocTRES": "gres/gpu=4", "User": "bob"},
                         {"JobID": 3, "End": 1741600005}, {"JobID": 4, "AllocTRES": "cpu=1"})
        self.write("records/2025-03-10/lab.n.csv", "".join(
            "lab,n:%d,%d,60,0,0,0,0,%d,%d\n" % (gpu, job, since, since + 60)
            for job, gpu in ((1, 0), (2, 1)) for since in (1741600100, 1741600160)))
        for flags, remedy in ("(null)", "add PrologFlags=Alloc"), ("Alloc,Contain", "syslog"):
            check = self.check(flags, "--busy-from", "records")
            self.assertEqual([check[key] for key in ("status", "examples", "gpu_seconds")],
                             ["found", ["job 2 has records for 1 of 4 GPUs"], 3 * HOUR])
            self.assertIn(remedy, check["remedy"])
        self.assertEqual(self.check("(null)", "--busy-from", "records", "-u", "ann")["status"], "passed")
        self.assertEqual(self.check("(null)")["status"], "skipped")
