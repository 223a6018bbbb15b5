"""Slices and the cache never change a figure, whatever happens to them or to the daemons."""
import json
import shutil

from harness import codes, seconds_by
from lab import BY_STATE, DAY, HOUR, Lab, LabCase, edges, sacct_calls

# The clock is fixed, since an unfinished run is listed with the time when it was seen.
DETAIL = ("--by", "run,account,partition,qos,gpu-type", "--show", "capacity,wait", "-f", "json",
          "--now", "2025-06-01")
FEBRUARY_USED, FEBRUARY_WEEKS = 37303482, 5


class SameAnswer(LabCase):
    period, since, until = "2025-01..2025-04", "2025-01-01", "2025-05-01"

    def single_query(self):
        saved = self.write("single.txt", self.lab.run(
            "sacct", "-aXDP", "--delimiter=<:>", "-S", self.since, "-E", self.until, "-o",
            "User,JobID,JobName,Cluster,Account,Partition,QOS,State,Timelimit,Submit,Eligible,"
            "Start,End,AllocTRES", env={"SLURM_TIME_FORMAT": "%s"}).stdout)
        report = json.loads(
            self.lab.gpuacct(self.period, "-r", saved, "--delimiter", "<:>", *DETAIL).stdout)
        self.assertGreater(len(report["rows"]), 10)
        return report

    def compare(self, user):
        """Returns how often the run without a cache called sacct."""
        single = self.single_query()
        cache = ["--cache", self.dir / "cache"]
        results = [self.lab.gpuacct(self.period, *DETAIL, "-l", "DEBUG", *more, user=user)
                   for more in ([], cache, cache)]
        sliced, filling, cached = (json.loads(result.stdout) for result in results)
        self.assertEqual(filling, sliced)
        self.assertEqual(cached, sliced)
        # Only a live query can ask the controller, so the words of a warning may differ.
        self.assertEqual({**sliced, "warnings": codes(sliced)},
                         {**single, "warnings": codes(single)})
        return sacct_calls(results[0])

    def test_sliced_cached_and_single(self):
        self.assertGreater(self.compare("root"), 1)

    def test_with_a_limit_of_two_days(self):
        with self.lab.configured("slurmdbd.conf", "MaxQueryTimeRange=2-0"):
            refusal = self.lab.run("sacct", "-S", self.since, "-E", self.until, user="alice",
                                   status=None)
            self.assertIn("Too wide", refusal.stderr)
            self.assertGreater(self.compare("alice"), 59 / 2)


class SameAnswerOnEdges(SameAnswer):
    open_lab = staticmethod(edges)
    period, since, until = "2025-02..2025-03", "2025-02-01", "2025-04-01"

    def single_query(self):
        """No controller is asked about a saved file. Live, the runaways end 40 days after their Start."""
        limits = {"1005": "2025-04-09T15:00:00+02:00", "1006": "2025-04-09T15:00:00+02:00",
                  "1011": "2025-04-11T01:00:00+02:00"}
        report = super().single_query()
        for row in report["rows"]:
            if row["job"] in limits:
                self.assertEqual(row["end"], "2025-06-01T00:00:00+02:00")
                row["end"] = limits[row["job"]]
        return report


class Slices(LabCase):
    def test_slurmdbd_is_asked_one_thing_at_a_time(self):
        """Even by a sacct that prints its header before it asks."""
        log = self.dir / "log"
        for early in "", '%s "$@" -j 1;' % shutil.which("sacct"):
            self.stand_in("sacct", 'echo asked >>%s; %s rows=$(%s "$@" %s); echo answered >>%s\n'
                          'printf "%%s\\n" "$rows"'
                          % (log, early, shutil.which("sacct"), "-n" if early else "", log))
            log.write_text("")
            report = self.lab.report("2025-02", "-g", 28, env={
                "PATH": "%s:%s:/usr/bin:/bin" % (self.bin, self.lab.bin)})
            self.assertEqual(report["total"]["gpu_seconds"], FEBRUARY_USED)
            self.assertEqual(log.read_text().split(), ["asked", "answered"] * 5)


class Cache(LabCase):
    def setUp(self):
        super().setUp()
        self.cache = self.dir / "cache"
        self.command = "gpuacct", "2025-02", "--cache", self.cache, "-f", "json", "-l", "DEBUG"

    def calls(self, *more, **options):
        """Check February's figures, and return how often sacct was called."""
        result = self.lab.run(*self.command, *more, **options)
        self.assert_right(result.stdout)
        return sacct_calls(result)

    def assert_right(self, output):
        report = json.loads(output)
        self.assertEqual((report["total"]["gpu_seconds"],
                          report["capacity"]["available_gpu_seconds"], codes(report)),
                         (FEBRUARY_USED, 57772800, []))

    def test_settled_weeks_are_not_asked_for_again(self):
        self.assertEqual(self.calls(), FEBRUARY_WEEKS)
        self.assertEqual(self.calls(), 0)
        self.assertEqual(self.calls("--refresh"), FEBRUARY_WEEKS)
        self.assertEqual(self.cache.stat().st_mode & 0o077, 0)

    def test_a_filtered_question_fills_it_for_all(self):
        self.lab.run(*self.command, "-p", "viz", "-u", "judy")
        self.assertEqual(self.calls(), 0)

    def test_runs_at_once(self):
        for run in [self.lab.start(*self.command) for _ in range(3)]:
            output, _ = run.communicate()
            self.assertEqual(run.returncode, 0)
            self.assert_right(output)
        self.assertEqual(self.calls(), 0)

    def test_killed_runs(self):
        for calls in range(1, FEBRUARY_WEEKS + 1):
            shutil.rmtree(self.cache, ignore_errors=True)
            with self.lab.start(*self.command) as run:
                seen = (line for line in run.stderr if BY_STATE in line)
                for _ in range(calls):
                    next(seen)
                run.kill()
            self.assertLessEqual(self.calls(), FEBRUARY_WEEKS - calls + 1)

    def test_damaged_entries_are_fetched_again(self):
        self.calls()
        entries = sorted(self.cache.glob("lab/*.txt"))
        for entry, damage in zip(entries, (
                lambda text: text[:len(text) // 2], lambda text: b"",
                lambda text: text.replace(b"gres/gpu=1", b"gres/gpu=9"),
                lambda text: entries[4].read_bytes())):
            entry.write_bytes(damage(entry.read_bytes()))
        self.assertEqual(self.calls(), 4)
        self.assertEqual(self.calls(), 0)

    def test_an_unwritable_folder(self):
        self.cache.mkdir(mode=0o555)
        result = self.lab.run(*self.command, user="alice")
        self.assert_right(result.stdout)
        self.assertEqual(result.stderr.count("Permission denied"), 1)

    def test_what_private_data_cut_short_is_not_reused(self):
        with self.lab.configured("slurmdbd.conf", "PrivateData=jobs"):
            self.assertIn("private-data", self.lab.run(*self.command, user="alice").stdout)
        self.assertEqual(self.calls(user="alice"), FEBRUARY_WEEKS)

    def test_nor_is_what_it_may_have_cut_short(self):
        for name in "sacct", "scontrol":
            (self.bin / name).symlink_to(shutil.which(name))
        with self.lab.configured("slurmdbd.conf", "PrivateData=jobs"):
            self.lab.run(*self.command, user="alice", env={"GPUACCT_SLURM_BIN": self.bin})
        self.assertEqual(self.calls(user="alice"), FEBRUARY_WEEKS)


class DaemonsDown(LabCase):
    """Each test has a lab of its own. On 6 June, its jobs held 5 GPU-hours, and it had 12 GPUs."""

    open_lab = staticmethod(lambda: None)

    def setUp(self):
        super().setUp()
        self.lab = Lab("history-upkeep.tsv", options=["--no-rollup"])
        self.addCleanup(self.lab.close)
        self.cache = "--cache", self.dir / "cache"

    def assert_right(self, *more):
        report = self.lab.report("2025-06-06", *more)
        self.assertEqual(seconds_by(report), {"alice": 2 * HOUR, "bob": 3 * HOUR})
        return report["capacity"]["available_gpu_seconds"], codes(report)

    def test_slurmdbd(self):
        # A job that ends over a day after the week settles it.
        self.lab.sql("UPDATE lab_job_table SET time_end = time_end + %d WHERE id_job = 5" % (3 * DAY))
        self.assert_right(*self.cache)
        self.lab.stop("slurmdbd")
        self.assertEqual(self.assert_right(*self.cache), (12 * DAY, []))
        kept = self.write("kept.txt", "as it was")
        for question in (["2025-06-06"], ["2025-06", *self.cache], ["check", "2025-06-06"],
                         ["2025-06-06", *self.cache, "--refresh"]):
            result = self.lab.gpuacct(*question, "-o", kept, status=1)
            self.assertEqual((result.stdout, kept.read_text()), ("", "as it was"))
            self.assertIn("Connection refused", result.stderr)

    def test_slurmctld(self):
        self.lab.stop("slurmctld")
        # Slurm's commands try a controller for as long as this.
        with open(self.lab.dir / "etc" / "slurm.conf", "a") as conf:
            conf.write("MessageTimeout=3\n")
        self.assertEqual(self.assert_right(), (12 * DAY, []))
        self.assertEqual(self.assert_right(*self.cache), (12 * DAY, []))
        self.assertEqual(len(list(self.dir.glob("cache/lab/*.txt"))), 1)
        self.assertEqual(self.assert_right("-p", "gpu"), (None, ["capacity-unknown"]))
        self.assertEqual(self.lab.checks("2025-06-06")["tracked-tres"]["status"], "skipped")
