"""`gpuacct check` on clusters that are healthy, and on ones that are not."""
import contextlib

from harness import codes, seconds_by
from lab import DAY, HOUR, Lab, LabCase, edges, found, upkeep

PRIVATE = "PrivateData=jobs,events,usage,users,accounts,reservations"


class Healthy(LabCase):
    def test_every_month_passes(self):
        for month in range(1, 5):
            for user in "root", "alice":
                checks = self.lab.checks(2025, month, user=user)
                for code in "sreport", "tracked-tres", "purge-age", "private-data", "runaway":
                    self.assertEqual(checks[code]["status"], "passed", checks[code])
                self.assertRegex(checks["sreport"]["message"], r"^1\d users reconciled[^;]*$")
        self.assertRegex(self.lab.gpuacct("check", "2025-03").stdout, r"\nAll is well\. .*\n$")

    def test_any_window_zone_or_filter_is_reconciled(self):
        for question in ("2025-03 --tz UTC", "2025-03 --tz Asia/Kolkata", "2025-03-30", "2025-W07",
                         "--since 2025-02-03T08:20 --until 2025-02-05T09:40", "2025-02 -u grace",
                         "2025-02 -A physics", "2025-02 -g 28", "2025-02 --now 2025-02-10T10:10 "
                         "--allow partial-window"):
            with self.subTest(question=question):
                check = self.lab.checks(*question.split())["sreport"]
                self.assertEqual(check["status"], "passed")
                self.assertNotIn("in hours that", check["message"])


class Configuration(LabCase):
    def test_private_data_hides_jobs_from_a_plain_user(self):
        with self.lab.configured("slurmdbd.conf", PRIVATE):
            report = self.lab.report("2025-02", user="alice")
            self.assertEqual(list(seconds_by(report)), ["alice"])
            self.assertEqual(codes(report), ["capacity-today", "private-data"])
            self.assertIn("private-data", found(self.lab.checks("2025-02", user="alice", status=3)))
            self.lab.gpuacct("2025-02", "--strict", "--allow", "capacity-today", user="alice",
                             status=3)

    def test_root_and_an_operator_see_through_private_data(self):
        self.lab.run("sacctmgr", "-i", "modify", "user", "bob", "set", "AdminLevel=Operator")
        with self.lab.configured("slurmdbd.conf", PRIVATE):
            for user in "root", "bob":
                checks = self.lab.checks("2025-02", user=user)
                self.assertEqual(checks["private-data"]["status"], "passed")
                self.assertEqual(checks["sreport"]["status"], "passed")
                report = self.lab.report("2025-02", "--by", "group", user=user)
                self.assertEqual(report["total"]["gpu_seconds"], 37303482)

    def test_other_private_data_raises_no_false_alarm(self):
        for setting, status in ("users", "skipped"), ("reservations", "passed"):
            with self.subTest(setting), self.lab.configured("slurmdbd.conf", "PrivateData=" + setting):
                self.assertEqual(self.lab.checks("2025-02", user="alice")["sreport"]["status"], status)

    def test_private_usage_skips_sreport(self):
        with self.lab.configured("slurmdbd.conf", "PrivateData=usage"):
            check = self.lab.checks("2025-02", user="alice")["sreport"]
        self.assertEqual(check["status"], "skipped")
        self.assertIn("PrivateData", check["message"])


class AccountReservation(LabCase):
    open_lab = staticmethod(lambda: None)

    def test_its_idle_time_is_not_taken_for_hidden_users(self):
        self.own_lab("""node gpu01 1735689600 0 a100:4
reserve gpu01 1740960000 1740996000 alice physics
job 1 bob physics gpu normal x COMPLETED 1741000000 1741000000 1741007200 a100 1 gpu01 - -
""", "--no-rollup")
        account = self.lab.table("sacctmgr", "-nP", "show", "assoc", "account=physics", "format=User,ID")
        self.lab.sql("UPDATE lab_resv_table SET assoclist = '%s'" % dict(account)[""])
        self.lab.run("sacctmgr", "-i", "rollup", "2025-03-03", "2025-03-04")
        self.assertEqual(self.lab.sreport_users("2025-03-03", "2025-03-04"), {"bob": 2 * HOUR})
        self.assertIn(["root", str(42 * HOUR)],
                      self.lab.sreport("AccountUtilizationByUser", "2025-03-03", "2025-03-04", "Account,Used"))
        self.assertEqual(self.lab.checks("2025-03-03", user="alice")["sreport"]["status"], "passed")
        with self.lab.configured("slurmdbd.conf", "PrivateData=users"):
            self.assertEqual(self.lab.checks("2025-03-03", user="alice")["sreport"]["status"], "skipped")


class Runaway(LabCase):
    open_lab = staticmethod(edges)

    def test_jobs_that_the_controller_has_forgotten(self):
        for user in "root", "alice":
            checks = self.lab.checks("2025-02", user=user, status=3)
            self.assertEqual(found(checks), ["runaway"])
            # Jobs 1005 and 1006 each hold a GPU for the month's last ten hours.
            self.assertEqual((checks["runaway"]["count"], checks["runaway"]["gpu_seconds"]),
                             (2, 2 * 10 * HOUR))
        self.lab.gpuacct("check", "2025-02", "--allow", "runaway")


class Differences(LabCase):
    """The days are those of history-upkeep.tsv."""

    open_lab = staticmethod(upkeep)

    def explained(self, *period, saying):
        check = self.lab.checks(*period)["sreport"]
        self.assertEqual(check["status"], "passed")
        self.assertRegex(check["message"], saying)

    @contextlib.contextmanager
    def end_moved(self, job, seconds):
        """Change a job's record behind the rollup's back."""
        statement = "UPDATE lab_job_table SET time_end = time_end + %d WHERE id_job = %d"
        self.lab.sql(statement % (seconds, job))
        try:
            yield
        finally:
            self.lab.sql(statement % (-seconds, job))

    def test_a_resize_in_mid_hour(self):
        held = 4 * 140 * 60 + 2 * 100 * 60
        self.assertEqual(seconds_by(self.lab.report("2025-06-04")), {"alice": held})
        self.assertEqual(self.lab.sreport_users("2025-06-04", "2025-06-05"), {"alice": held + 2400})
        self.explained("2025-06-04", saying="; 2400 GPU-seconds[^;]* resize")
        self.explained("2025-06-04", "--tz", "Asia/Kathmandu", saying="; 2400 GPU-s[^;]* resize")

    def test_an_idle_reservation(self):
        self.assertEqual(self.lab.sreport_users("2025-06-05", "2025-06-06"), {"bob": 25 * HOUR})
        self.explained("2025-06-05", saying="; %d GPU-seconds[^;]* reservation" % (24 * HOUR))

    def test_a_job_with_no_eligible_time(self):
        """The rollup passes over such a job, and so does a plain sacct."""
        def roll_up(eligible):
            self.lab.sql("UPDATE lab_job_table SET time_eligible = %d WHERE id_job = 3;" % eligible + "".join(
                "DELETE FROM lab_%susage_%s_table WHERE time_start BETWEEN 1749168000 AND 1749254399;" % (kind, unit)
                for kind in ("", "assoc_") for unit in ("hour", "day")))
            self.lab.run("sacctmgr", "-i", "rollup", "2025-06-06", "2025-06-07")

        roll_up(0)
        self.addCleanup(roll_up, 1749196740)
        self.assertEqual(seconds_by(self.lab.report("2025-06-06", "--strict"))["alice"], 2 * HOUR)
        self.explained("2025-06-06", saying="; %d GPU-seconds[^;]* no Eligible" % (2 * HOUR))

    def test_hours_that_are_not_rolled_up(self):
        for capacity in [], ["-g", "12"]:
            self.explained("2025-06-07..2025-06-08", *capacity,
                           saying="; %d GPU-seconds[^;]* rolled up" % (5 * HOUR))

    def test_a_period_with_no_rollup_cannot_pass(self):
        check = self.lab.checks("2025-06-08")["sreport"]
        self.assertEqual(check["status"], "skipped")
        self.assertIn("rolled up", check["message"])

    def test_any_other_difference_is_a_finding(self):
        """Neither somebody else's reservation nor a later, missing rollup may excuse it."""
        for period in "2025-06-06", "2025-06-06..2025-06-09":
            for seconds in 7, -7:
                with self.subTest(period=period, seconds=seconds), self.end_moved(4, seconds):
                    checks = self.lab.checks(period, status=3)
                    self.assertEqual(found(checks), ["sreport"])
                    self.assertEqual(checks["sreport"]["gpu_seconds"], 7)
                    self.assertEqual(checks["sreport"]["examples"], [
                        "bob has %d GPU-seconds here, and %d in sreport"
                        % (3 * HOUR + seconds, 3 * HOUR)])


class PartlyTracked(LabCase):
    """On 6 June, jobs held A100s for 5 hours, and there were 4 of those and 8 H100s."""

    open_lab = staticmethod(lambda: None)

    def tracking(self, tres):
        lab = Lab("history-upkeep.tsv", options=["--tres", tres])
        self.addCleanup(lab.close)
        return lab

    def test_only_the_total(self):
        lab = self.tracking("gres/gpu")
        report = lab.report("2025-06-06", "--by", "gpu-type", "--show", "capacity")
        self.assertEqual([(row["gpu_type"], row["gpu_seconds"], row["available_gpu_seconds"])
                          for row in report["rows"]], [("unknown", 5 * HOUR, 12 * DAY)])
        report = lab.report("2025-06-06", "-p", "gpu")
        self.assertEqual((report["capacity"]["gpus"], codes(report)), (4, []))
        self.assertEqual(lab.checks("2025-06-06")["sreport"]["status"], "passed")

    def test_only_one_type(self):
        lab = self.tracking("gres/gpu:a100")
        self.assertEqual(lab.report("2025-06-06")["total"]["gpu_seconds"], 5 * HOUR)
        self.assertEqual(found(lab.checks("2025-06-06", status=3)),
                         ["capacity-today", "gpus-untracked", "tracked-tres"])
        for narrow in ["--gpu-type", "a100"], ["-p", "gpu"]:
            self.assertEqual(codes(lab.report("2025-06-06", *narrow)), [])


class Untracked(LabCase):
    """A lab with Slurm's default accounting. No other test needs its records, so it can purge."""

    @classmethod
    def open_lab(cls):
        lab = Lab("history-upkeep.tsv", options=["--tres", "cpu", "--no-rollup"])
        cls.addClassCleanup(lab.close)
        return lab

    def test_gpus_that_are_not_tracked(self):
        for capacity in [], ["-g", "12"]:
            self.assertIn("gpus-untracked", codes(self.lab.report("2025-06", *capacity)))
        checks = self.lab.checks("2025-06", status=3)
        self.assertEqual(found(checks), ["capacity-today", "gpus-untracked", "tracked-tres"])

    def test_purge_age(self):
        for setting, status in (("PurgeJobAfter=1month", "found"), ("PurgeJobAfter=1200", "passed"),
                                ("PurgeEventAfter=1month", "found")):
            with self.subTest(setting=setting), self.lab.configured("slurmdbd.conf", setting):
                # Slurm purges by its own clock, whatever --now says.
                for now in [], ["--now", "2025-07-01"]:
                    checks = self.lab.checks("2025-06", *now, status=3)
                    self.assertEqual(checks["purge-age"]["status"], status)
