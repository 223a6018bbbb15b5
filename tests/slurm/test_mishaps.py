"""What befalls Slurm's records and an archive of them. The tests share a lab, and each loads its own history."""
import calendar
import functools
import re
import shutil
import sys
import tempfile
import time

from harness import BUILD, codes, seconds_by
from lab import DAY, HOUR, LABS, Lab, LabCase, found, until


def at(text):
    """A time of 2025 in UTC, as MM-DD or MM-DDTHH:MM."""
    return calendar.timegm(time.strptime("2025-" + text + "T00:00" * ("T" not in text), "%Y-%m-%dT%H:%M"))


def nodes(**ends):
    """The lab's 28 GPUs, from January until their ends."""
    gpus = dict(gpu01="a100:4", gpu02="a100:4", gpu03="h100:8", gpu04="h100:8", mix01="v100:2,t4:2")
    return "".join("node %s %d %d %s\n" % (name, at("01-01"), ends.get(name, 0), gpus[name]) for name in gpus)


def job(number, start, seconds=10 * HOUR, gpus=4, user="dave", suspended="-"):
    """With None for its seconds, it has no End. Its time limit is 40 days."""
    state, end = ("RUNNING", 0) if seconds is None else ("COMPLETED", at(start) + seconds)
    return "job %d %s physics h100 normal x %s %d %d %d h100 %d gpu03 %s -\n" % (
        number, user, state, at(start), at(start), end, gpus, suspended)


def faults(**settings):
    """The environment for tests/faults."""
    return {"LD_PRELOAD": BUILD / "stand-in" / "faults.so",
            **{"FAULT_" + name.upper(): value for name, value in settings.items()}}


def total(report):
    return (report["total"]["gpu_seconds"], *codes(report))


NODES = nodes()
EACH = 4 * 10 * HOUR
OLD = "cluster old\nnode gpu03 %d 0 h100:8\n" % at("01-01") + job(1, "01-10", 25 * HOUR, 8, "erin")
OLD_USED = 8 * 25 * HOUR

SUMS = ["%s_%susage_%s_table" % (cluster, kind, unit)
        for cluster in ("lab", "old") for kind in ("", "assoc_") for unit in ("hour", "day", "month")]
RESET = "".join("DELETE FROM %s;" % table for table in SUMS + [
    "lab_job_table", "lab_step_table", "lab_suspend_table", "lab_event_table", "old_event_table"]) + """
    INSERT INTO lab_event_table SELECT * FROM lab_events; INSERT INTO old_event_table SELECT * FROM old_events"""


@functools.lru_cache(maxsize=None)
def site():
    """slurmdbd also lists the cluster "old", which has no controller."""
    with tempfile.NamedTemporaryFile("w") as own, tempfile.NamedTemporaryFile("w") as old:
        for file, history in (own, NODES + job(1, "01-10")), (old, OLD):
            print(history.replace(" ", "\t"), file=file, flush=True)
        lab = Lab(own.name, old.name, options=["--no-rollup"])
    lab.sql("CREATE TABLE lab_events AS SELECT * FROM lab_event_table WHERE time_end = 0;"
            "CREATE TABLE old_events AS SELECT * FROM old_event_table")
    return lab


class Site(LabCase):
    open_lab = staticmethod(site)

    def setUp(self):
        super().setUp()
        self.weeks = self.dir / "weeks"

    def given(self, history, has_sums=False):
        """Make this all that Slurm knows. `has_sums` is whether sreport knows it too."""
        self.lab.sql(RESET)
        self.lab.run(sys.executable, LABS / "load-history", *["--no-rollup"] * (not has_sums),
                     self.write("history.tsv", history.replace(" ", "\t")),
                     env={"SLURM_LAB_DB": self.lab.dir / "etc" / "my.cnf"})

    def take_jobs(self, condition="TRUE"):
        self.lab.sql("CREATE OR REPLACE TABLE taken AS SELECT * FROM lab_job_table WHERE {0};"
                     "DELETE FROM lab_job_table WHERE {0}".format(condition))

    def return_jobs(self):
        self.lab.sql("INSERT INTO lab_job_table SELECT * FROM taken")

    def archive(self, *arguments, **options):
        """Returns all that it said."""
        result = self.lab.gpuacct("archive", self.weeks, *arguments, **options)
        return result.stdout + result.stderr

    def night(self, day, *arguments, **options):
        return self.archive("--now", "2025-%sT02:30" % day, *arguments, **options)

    def quiet_nights(self, days, *arguments, **options):
        for day in days.split():
            self.assertEqual(self.night(day, *arguments, **options), "", day)

    def stored(self, *question, pick=total):
        """What the archive says, which is the same beside Slurm, without it, and with -r."""
        beside, alone, read = map(pick, (self.lab.report(*question, "--archive", self.weeks),
                                         self.report(*question, "--archive", self.weeks),
                                         self.report(*question, "-r", self.weeks)))
        self.assertEqual((beside, read), (alone, alone))
        return alone

    def assert_gap(self, month, gpu_seconds, *more):
        self.assertEqual(self.stored(month, *more, pick=lambda report: (
            report["total"]["gpu_seconds"], "coverage-gap" in codes(report))), (gpu_seconds, True))


class Settling(Site):
    def test_jobs_that_reach_slurmdbd_days_late(self):
        self.given(NODES + job(1, "02-04") + job(2, "02-08"))
        cache = "--cache", self.dir / "cache"
        self.take_jobs("id_job = 2")
        self.quiet_nights("02-09 02-10 02-11")
        self.assertEqual(total(self.lab.report("2025-W06", *cache, "--now", "2025-02-11T09:00")), (EACH,))
        self.return_jobs()
        self.quiet_nights("02-13 02-14 03-02")
        self.assertEqual(self.stored("2025-02"), (2 * EACH,))
        self.assertEqual(total(self.lab.report("2025-02", *cache)), (2 * EACH,))

    def test_one_night_with_the_clock_two_months_ahead(self):
        def nights(days):
            for day in days.split():
                self.archive(env=faults(clock=at(day + "T02:30")))

        self.given(NODES + job(1, "01-10") + job(2, "02-10"))
        self.take_jobs("id_job = 2")
        nights("01-20 03-21 01-22")
        self.assertEqual(max(self.weeks.glob("lab/2*")).name, "2025-W12.txt.gz")
        self.return_jobs()
        nights("02-11 02-12 02-18 03-01 04-01")
        self.assertEqual(self.stored("2025-02"), (EACH,))

    def test_a_night_with_nothing_new_opens_few_entries(self):
        self.given(NODES + job(1, "01-10") + job(2, "02-10") + job(3, "12-16"))
        self.quiet_nights("12-18 12-19")
        self.quiet_nights("12-20", env=faults(read_log=self.dir / "reads"))
        self.assertEqual(len(list(self.weeks.glob("lab/2*"))), 51)
        self.assertIn(len(set(re.findall(r"2025-W\d\d", (self.dir / "reads").read_text()))), range(1, 16))


class Losses(Site):
    """Where the one job is of 12 February, it is in the entry 2025-W07."""

    def setUp(self):
        super().setUp()
        self.entry = self.weeks / "lab" / "2025-W07.txt.gz"

    def test_a_database_that_starts_again_empty(self):
        """Job 2 ran after the last good night, so nobody has it."""
        self.given(NODES + job(1, "02-03") + job(2, "02-05"))
        self.quiet_nights("02-04")
        self.given(NODES.replace(str(at("01-01")), str(at("02-06"))))
        self.assertNotEqual(self.night("02-07"), "")
        self.quiet_nights("02-11 03-04")
        self.assert_gap("2025-02", EACH, "-g", 28)

    def damage_a_purged_week(self):
        self.given(NODES + job(1, "02-12"), has_sums=True)
        self.quiet_nights("03-10")
        self.take_jobs()
        self.entry.write_bytes(self.entry.read_bytes()[:100])
        self.assertIn("2025-W07", self.night("03-11"))
        self.assert_gap("2025-02", 0)

    def test_a_refresh_closes_a_gap_whose_jobs_are_back(self):
        self.damage_a_purged_week()
        self.return_jobs()
        self.assertEqual(self.archive("2025-02", "--refresh"), "")
        self.assertEqual(self.stored("2025-02"), (EACH,))

    def test_so_does_a_night(self):
        self.damage_a_purged_week()
        self.return_jobs()
        self.quiet_nights("03-12")
        self.assertEqual(self.stored("2025-02"), (EACH,))

    def test_an_empty_answer_does_not_mend_a_missing_entry(self):
        self.given(NODES + job(1, "02-12"))
        self.quiet_nights("03-10")
        self.take_jobs()
        self.entry.unlink()
        self.assert_gap("2025-02", 0)
        self.assertNotEqual(self.night("03-11"), "")
        self.quiet_nights("03-12")
        self.assert_gap("2025-02", 0)

    def test_a_purged_week_that_cannot_be_read_one_night(self):
        self.given(NODES + job(1, "02-12"), has_sums=True)
        self.quiet_nights("03-10")
        self.take_jobs()
        before = self.entry.read_bytes()
        self.entry.touch()  # so that it is this entry's turn
        self.assertIn("2025-W07", self.night("03-11", env=faults(unreadable=self.entry), status=1))
        self.assertEqual(self.entry.read_bytes(), before)
        self.quiet_nights("03-12")
        self.assertEqual(self.stored("2025-02"), (EACH,))


class Edits(Site):
    def lengthen_a_stored_job(self):
        self.given(NODES + job(1, "01-20") + job(2, "04-08"))
        self.quiet_nights("04-10")
        self.lab.sql("UPDATE lab_job_table SET time_end = %d WHERE id_job = 1" % at("03-15"))

    def assert_lengthened(self):
        self.assertEqual([self.stored(period) for period in ("2025-01", "2025-02", "2025-03", "2025-Q1")],
                         [(4 * days * DAY,) for days in (12, 28, 14, 12 + 28 + 14)])

    def test_a_refresh_while_slurmdbd_fails_for_later_weeks(self):
        self.lengthen_a_stored_job()
        self.stand_in("sacct", 'case "$*" in *"-S uts%d"*) echo "sacct: error: Connection refused" >&2; exit 1;; esac\n'
                      'exec %s "$@"' % (at("01-27"), shutil.which("sacct")))
        self.assertIn("Connection refused", self.archive("2025-01", "--refresh", status=1, env={
            "PATH": "%s:%s:/usr/bin:/bin" % (self.bin, self.lab.bin)}))
        (self.bin / "sacct").unlink()
        self.quiet_nights("04-11")
        self.assert_lengthened()

    def test_a_refresh_while_a_later_week_cannot_be_read(self):
        self.lengthen_a_stored_job()
        self.assertIn("2025-W08", self.archive("2025-01", "--refresh", env=faults(unreadable="2025-W08"), status=1))
        self.quiet_nights("04-11")
        self.assert_lengthened()

    def test_replace_leaves_the_month_before_alone(self):
        """Slurm before 23.02 purges by Submit, so job 2 goes with January."""
        self.given(NODES + job(1, "01-10") + job(2, "01-30", 3 * DAY) + job(3, "02-10"), has_sums=True)
        self.quiet_nights("03-10")
        self.take_jobs("time_submit < %d" % at("02-01"))
        self.archive("2025-02", "--replace")
        self.assertEqual(self.stored("2025-01"), (EACH + 4 * 2 * DAY,))
        self.assertEqual(self.stored("2025-02")[0], EACH)
        self.assertEqual(self.stored("2025-01..2025-02")[0], 2 * EACH + 4 * 2 * DAY)

    def test_a_node_that_leaves_in_mid_week(self):
        jobs = job(1, "01-10") + job(2, "02-10")
        self.given(NODES + jobs)
        self.quiet_nights("02-05")
        self.given(nodes(gpu04=at("02-05T17:00")) + jobs)
        self.addCleanup(self.lab.run, "scontrol", "update", "PartitionName=h100", "Nodes=gpu[03-04]")
        self.lab.run("scontrol", "update", "PartitionName=h100", "Nodes=gpu03")
        self.quiet_nights("02-06 02-07 02-11 03-04")
        for period, partition, hours in ("2025-02-05", "h100", 8 * 24 + 8 * 17), ("2025-02", "gpu", 8 * 24 * 28):
            self.assertEqual(self.stored(period, "-p", partition, pick=lambda report: (
                report["capacity"]["available_gpu_seconds"], codes(report))), (hours * HOUR, []))

    def test_the_zone_is_the_archives(self):
        """In New York the job ran on the evening of 31 January."""
        self.given(NODES + job(1, "02-01T01:00", 3 * HOUR))
        self.quiet_nights("03-10", env={"TZ": "America/New_York"})
        self.assertEqual([self.stored("2025-01-31"), self.stored("2025-02")], [(4 * 3 * HOUR,), (0,)])


class Renames(Site):
    ALICE = job(1, "01-07", user="alice") + job(2, "01-28", user="alice")

    def rename_alice(self):
        self.lab.run("sacctmgr", "-i", "modify", "user", "alice", "set", "NewName=asmith")
        self.addCleanup(self.lab.run, "sacctmgr", "-i", "modify", "user", "asmith", "set", "NewName=alice")

    def test_a_month_stays_as_it_was_billed(self):
        """bob's job has January's last week fetched again."""
        self.given(NODES + self.ALICE + job(3, "01-27", None, 1, "bob"))
        self.quiet_nights("02-05")
        self.rename_alice()
        self.lab.sql("UPDATE lab_job_table SET state = 3, time_end = %d WHERE id_job = 3" % at("02-20"))
        self.quiet_nights("02-21")
        self.assertEqual(self.stored("2025-01", pick=seconds_by), {"alice": 2 * EACH, "bob": 5 * DAY})
        self.assertEqual(self.stored("2025-02-01..2025-02-20"), (19 * DAY,))

    def follow_the_advice(self, has_sums):
        self.given(NODES + self.ALICE + job(3, "01-20") + job(4, "02-10"), has_sums)
        self.quiet_nights("02-12")
        question = "2025-01", "--archive", self.weeks
        self.assertEqual(self.lab.checks(*question)["renamed"]["status"], "passed")
        self.rename_alice()
        check = self.lab.checks(*question, status=3)["renamed"]
        self.assertEqual((check["status"], re.findall(r"--rename (\w+=\w+)", " ".join(check["examples"]))),
                         ("found", ["alice=asmith"]))
        self.archive("--rename", "alice=asmith")
        checks = self.lab.checks(*question)
        self.assertEqual([checks[code]["status"] for code in ("renamed", "sreport")],
                         ["passed", "passed" if has_sums else "skipped"])
        self.assertEqual(self.stored("2025-01", pick=seconds_by), {"asmith": 2 * EACH, "dave": EACH})

    def test_check_says_what_to_run(self):
        self.follow_the_advice(has_sums=True)

    def test_even_where_sreport_has_no_sums(self):
        self.follow_the_advice(has_sums=False)


class Runaways(Site):
    """The controller has never heard of a history's jobs."""

    def given_a_runaway(self, suspended="-", has_sums=False):
        """It has 4 GPUs from 6 January, and an hour's limit."""
        self.given(NODES + job(1, "01-06", None, suspended=suspended) + job(2, "02-12"), has_sums)
        self.lab.sql("UPDATE lab_job_table SET timelimit = 60 WHERE id_job = 1")

    def assert_january(self, gpu_seconds):
        dump, cache = self.dir / "dump", self.dir / "cache"
        for source in [], ["-w", dump], ["-r", dump], ["--cache", cache], ["--cache", cache]:
            self.assertEqual(total(self.lab.report("2025-01", *source)), (gpu_seconds, "runaway"), source)
        self.quiet_nights("02-14")
        self.assertEqual(self.stored("2025-01"), (gpu_seconds, "runaway"))

    def test_it_ends_at_its_limit(self):
        self.given_a_runaway()
        self.assert_january(4 * HOUR)
        self.assertEqual(total(self.lab.report("2025-02")), (EACH, "runaway"))

    def test_suspensions_put_that_off_and_check_names_the_difference(self):
        self.given_a_runaway("%d-%d,%d-%d" % tuple(at("01-06T00:%d" % minute) for minute in (10, 30, 40, 50)), True)
        held = 4 * (60 + 20 + 10) * 60
        self.assert_january(held)
        excess = self.lab.sreport_users("2025-01-01", "2025-02-01")["dave"] - held
        self.assertGreater(excess, 4 * 25 * DAY)
        checks = self.lab.checks("2025-01", status=3)
        self.assertEqual((found(checks), checks["sreport"]["status"]), (["runaway"], "passed"))
        self.assertRegex(checks["sreport"]["message"], "; %d GPU-seconds[^;]* runaway" % excess)

    def test_one_that_is_purged_between_two_nights_stays_cut(self):
        self.given_a_runaway()
        self.quiet_nights("04-10")
        self.take_jobs("id_job = 1")
        self.quiet_nights("04-11")
        self.assertEqual(self.stored("2025-01"), (4 * HOUR, "runaway"))
        self.assertIn(self.stored("2025-02"), [(EACH,), (EACH, "runaway")])

    def test_a_pending_one_is_no_demand_months_later(self):
        self.given(NODES + "job 1 erin physics h100 normal x PENDING %d 0 0 h100 16 - - -\n" % at("01-01"))
        self.assertEqual(self.lab.table("sacct", "-aXPn", "-S", "2025-03-01", "-E", "2025-04-01", "-o", "State"),
                         [["PENDING"]])
        self.assertEqual(self.lab.report("2025-03", "--show", "queue")["total"]["queued_gpu_seconds"], 0)


class OtherCluster(Site):
    def test_its_archive_is_not_taken_for_the_local_one(self):
        """Nor where slurm.conf has the cluster's name only in a file that it includes."""
        self.given(NODES + job(1, "01-10"))
        self.night("02-10", "-M", "old")
        self.assertEqual(self.report("2025-01", "--archive", self.weeks)["total"]["gpu_seconds"], OLD_USED)
        including = self.write("etc/slurm.conf", "Include %s/etc/slurm.conf\n" % self.lab.dir)
        for env in {}, {"SLURM_CONF": including}:
            self.assertEqual(total(self.lab.report("2025-01", "--archive", self.weeks, env=env)), (EACH,), env)

    def assert_retired_by(self, statement):
        """From 1 February. All through March, a job of the live cluster holds 7 of its 16 H100s."""
        def whole(report):
            return report["capacity"]["available_gpu_seconds"], report["total"]["used_percent"], codes(report)

        def by_partition(report):
            return whole(report), {row["partition"]: (row["available_gpu_seconds"], row["used_percent"])
                                   for row in report["rows"]}

        march = 31 * DAY
        self.given(NODES + job(1, "03-01", march, 7))
        self.lab.sql(statement % at("02-01"))
        self.night("04-08", "-M", "all")
        self.quiet_nights("04-09 04-10 04-15", "-M", "all")
        self.assertEqual(self.stored("2025-01", "-M", "all", pick=lambda report: (
            total(report), report["capacity"]["available_gpu_seconds"])), ((OLD_USED,), (28 + 8) * 31 * DAY))
        partitions = {"h100": (16 * march, 43.75), "gpu": (8 * march, 0), "debug": (4 * march, 0),
                      "viz": (4 * march, 0)}
        for more, pick, expected in (
                ([], whole, (28 * march, 25, [])), (["-p", "h100"], whole, (16 * march, 43.75, [])),
                (["--by", "partition", "--show", "capacity"], by_partition, ((28 * march, 25, []), partitions))):
            with self.subTest(more):
                self.assertEqual(pick(self.lab.report("2025-03", "-M", "all", *more)), expected)
                self.assertEqual(self.stored("2025-03", "-M", "all", *more, pick=pick), expected)

    def test_retired_with_its_last_size_closed(self):
        self.assert_retired_by("UPDATE old_event_table SET time_end = %d")

    def test_retired_with_its_controller_away_for_over_four_weeks(self):
        """This is the row that slurmdbd writes under TrackSlurmctldDown."""
        self.assert_retired_by("""
            INSERT INTO old_event_table (time_start, node_name, cluster_nodes, reason, state, tres)
            SELECT %d, '', '', 'slurmctld disconnect', 1, tres FROM old_events""")


class Spooling(LabCase):
    """Real jobs and a real outage, which slurmctld holds back. Only gpuacct's clock runs on by days."""

    open_lab = staticmethod(lambda: None)

    def submit(self, user, gpus):
        self.lab.run("sbatch", "-o", "/dev/null", "-p", "h100", "--gres=gpu:%d" % gpus, "--wrap", "sleep 900",
                     user=user)
        until("the job to start", lambda: self.lab.run("squeue", "-h", "-u", user, "-t", "R").stdout)

    def pause(self):
        now = int(time.time())
        until("two seconds", lambda: time.time() > now + 2.1)

    def start_slurmdbd(self, **env):
        daemon = self.lab.start_again("slurmdbd")
        until("slurmdbd", lambda: self.lab.run("sacctmgr", "show", "cluster", env=env, status=None).returncode == 0)
        return daemon

    def test_slurmdbd_is_stopped_while_jobs_run_and_a_node_goes_down(self):
        def night(day, status=0, **env):
            result = self.lab.gpuacct("archive", weeks, status=status, env={**env, **faults(clock=since + day * DAY)})
            return result.stdout + result.stderr

        self.own_lab("", "--conf", "MinJobAge=3600")
        weeks, since = self.dir / "weeks", int(time.time())
        self.submit("alice", 2)
        until("its record", lambda: self.lab.sql("SELECT id_job FROM lab_job_table WHERE state = 1"))
        self.assertEqual(night(1), "")
        self.assertEqual(list(seconds_by(self.report("-r", weeks, env=faults(clock=since + DAY)))), ["alice"])

        self.lab.stop("slurmdbd")
        self.submit("bob", 3)
        self.lab.run("scontrol", "update", "NodeName=gpu01", "State=DOWN", "Reason=fan")
        self.pause()
        self.lab.run("scontrol", "update", "NodeName=gpu01", "State=RESUME")
        self.lab.run("scancel", "--partition=h100")
        until("the jobs to end", lambda: not self.lab.run("squeue", "-h").stdout)
        self.assertIn("Connection refused", night(2, status=1))

        # On another port it answers sacct, and the controller still cannot reach it.
        etc = self.lab.dir / "etc"
        usual = (etc / "slurmdbd.conf").read_text()
        (etc / "slurmdbd.conf").write_text(usual + "DbdPort=6820\n")
        moved = self.write("slurm.conf", (etc / "slurm.conf").read_text() + "AccountingStoragePort=6820\n")
        daemon = self.start_slurmdbd(SLURM_CONF=moved)
        self.assertEqual(night(10, SLURM_CONF=moved), "")
        self.assertEqual(self.lab.sql("SELECT time_end FROM lab_job_table"), "0\n")
        daemon.terminate()
        daemon.wait()

        (etc / "slurmdbd.conf").write_text(usual)
        self.start_slurmdbd()
        until("both ends", lambda: self.lab.sql("SELECT COUNT(*) FROM lab_job_table WHERE time_end") == "2\n")
        down = int(until("the outage's end", lambda: self.lab.sql(
            "SELECT SUM(4 * (time_end - time_start)) FROM lab_event_table WHERE node_name = 'gpu01' "
            "HAVING MIN(time_end)")))
        self.assertGreaterEqual(down, 4 * 2)
        self.assertEqual(night(11) + night(12), "")

        held = {user: {"alice": 2, "bob": 3}[user] * (int(end) - int(start))
                for user, start, end in self.lab.table("squeue", "-h", "-t", "all", "-o", "%u|%S|%e")}
        question = "--since", "@%d" % since, "--until", "@%d" % (since + HOUR)
        env = faults(clock=since + 12 * DAY)
        live = self.lab.report(*question, env=env)
        self.assertEqual((seconds_by(live), live["capacity"]["available_gpu_seconds"],
                          live["capacity"]["down_gpu_seconds"], codes(live)), (held, 28 * HOUR, down, []))
        for ask, option in (self.report, "--archive"), (self.report, "-r"), (self.lab.report, "--archive"):
            report = ask(*question, option, weeks, env=env)
            for part in "rows", "total", "capacity", "warnings":
                self.assertEqual(report[part], live[part], option)
