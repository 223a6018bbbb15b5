"""Budgets that cover sub-accounts, and grants with dates."""
import calendar
import csv
import random
from decimal import Decimal

from harness import codes, manual_example
from messages import Mail
from replayed import ReplayedCase

TREE = "root| science|root physics|science lasers|physics biology|science art|root"
GRANT = "account,gpu_hours,from,to\n"
COLUMNS = ("gpu_hours budget budget_remaining budget_used_percent budget_from budget_to "
           "budget_spent budget_elapsed_percent budget_runs_out").split()


def day(text):
    return calendar.timegm([int(part) for part in text.split("-")] + [0, 0, 0])


class BudgetCase(ReplayedCase):
    def setUp(self):
        super().setUp()
        self.env["TZ"] = "UTC"
        self.answer("assoc", "Cluster|Account|ParentName\n" + "".join("lab|%s\n" % link for link in TREE.split()))

    def jobs(self, *jobs):
        """Each is an account, its first day, its hours on one GPU, and perhaps a user."""
        self.answer_jobs(*(
            dict(JobID=number, Account=account, User=(user or ["ann"])[0], End=day(start) + round(hours * 3600),
                 **dict.fromkeys(("Submit", "Eligible", "Start"), day(start)))
            for number, (account, start, hours, *user) in enumerate(jobs, 1)))

    def rows(self, table, *arguments, columns=COLUMNS):
        self.write("budgets.csv", table)
        result = self.gpuacct(*arguments, "--budgets", "budgets.csv", "-f", "csv", "--strict")
        return {next(iter(row.values())): " ".join(row[c] or "-" for c in columns if c in row)
                for row in csv.DictReader(result.stdout.splitlines())}


class Budgets(BudgetCase):
    def test_sub_accounts_join_the_nearest_that_is_named(self):
        self.jobs(*((account, "2025-03-02", 2 ** i) for i, account in enumerate("science physics lasers biology art".split())))
        self.assertEqual(self.rows("account,gpu_hours\nScience,10\n,32\n", "2025-03"),
                         {"science": "15.00 10.00 -5.00 150.00", "art": "16.00 32.00 16.00 50.00"})
        self.assertEqual(self.rows("account,gpu_hours\nscience,10\nphysics,12\n", "2025-03"),
                         {"science": "9.00 10.00 1.00 90.00", "physics": "6.00 12.00 6.00 50.00", "art": "16.00 - - -"})
        self.assertEqual(self.rows("account,gpu_hours\nroot,62\n", "2025-03"), {"root": "31.00 62.00 31.00 50.00"})

    def test_used_and_left_add_up_as_printed(self):
        chance = random.Random(1)
        seconds = [8507574] + [36 * chance.randrange(200000) + 18 for _ in range(300)]
        self.jobs(*(("art", "2025-01-01", s / 3600, "u%d" % i) for i, s in enumerate(seconds)))
        rows = self.rows("user,gpu_hours\n,1000\n", "2025-01..2025-06", "-g", "400")
        self.assertEqual(len(rows), 301)
        for row in rows.values():
            used, budget, left, _ = map(Decimal, row.split())
            self.assertEqual(used + left, budget, row)

    def test_the_measures_need_their_tables(self):
        self.refused("2025-03", "--show", "budget", status=2, saying="--budgets")
        self.refused("2025-03", "--show", "cost", status=2, saying="--rates")


class Grants(BudgetCase):
    """The grant has 100 days. By the end of March 81 have passed, and 90 of its 100 hours."""

    TABLE = GRANT + "science,100,2025-01-10,2025-04-19\n"
    MARCH = {"science": "30.00 100.00 10.00 90.00 2025-01-10 2025-04-19 90.00 81.00 2025-04-10"}

    def setUp(self):
        super().setUp()
        self.jobs(("physics", "2025-01-09", 34), ("biology", "2025-02-10", 50, "ben"), ("lasers", "2025-03-05", 30),
                  ("science", "2025-04-19", 25))

    def test_live_from_the_cache_the_archive_and_a_dump(self):
        self.assertEqual(self.rows(self.TABLE, "2025-03", "-w", "dump"), self.MARCH)
        self.assertEqual(self.slices()[0][0], day("2025-01-10"))
        for _ in range(2):
            self.assertEqual(self.rows(self.TABLE, "2025-03", "--cache", "cache"), self.MARCH)
        self.gpuacct("archive", "weeks", "2025-Q1")
        self.remove("sacct", "sacctmgr", "sinfo", "squeue")
        self.assertEqual(self.rows(self.TABLE, "2025-03", "--archive", "weeks"), self.MARCH)
        self.assertEqual(self.rows(self.TABLE, "-r", "dump"), self.MARCH)

    def test_filters_do_not_narrow_what_was_spent(self):
        self.assertEqual(self.rows(self.TABLE, "2025-03", "-u", "ben"), {"science": "0.00" + self.MARCH["science"][5:]})

    def test_it_counts_to_its_end_or_to_now(self):
        self.assertEqual(self.rows(self.TABLE, "2025-04"),
                         {"science": "25.00 100.00 -14.00 114.00 2025-01-10 2025-04-19 114.00 100.00 2025-04-07"})
        self.assertEqual(self.rows(self.TABLE, "this-month", "--now", "2025-01-30"),
                         {"science": "34.00 100.00 90.00 10.00 2025-01-10 2025-04-19 10.00 20.00 -"})
        self.assertEqual(self.rows(self.TABLE, "2025-05"), {})

    def test_the_last_that_meets_the_period_is_shown(self):
        table = GRANT + "science,7,2025-04,2025-12\nscience,60,2025-02,2025-03\nscience,5,2024-01,2025-01\nart,8,,\n"
        self.assertEqual(self.rows(table, "2025-Q1"),
                         {"science": "114.00 60.00 -20.00 133.33 2025-02-01 2025-03-31 80.00 100.00 2025-03-17",
                          "art": "0.00 8.00 8.00 0.00 - - 0.00 - -"})

    def test_a_sub_account_spends_its_own_grant_while_that_runs(self):
        table = self.TABLE + "physics,20,2025-01,2025-02\n"
        self.assertEqual(self.rows(table, "2025-03", columns=["budget_spent"]), {"science": "80.00"})
        self.assertEqual(self.rows(table, "2025-Q1", columns=["budget_spent"]), {"science": "80.00", "physics": "34.00"})

    def test_a_blank_row_is_a_grant_for_each(self):
        self.assertEqual(self.rows("user,gpu_hours,from,to\n,100,2025-01,2025-12\n", "2025-03",
                                   columns=["gpu_hours", "budget_spent"]), {"ann": "30.00 64.00", "ben": "0.00 50.00"})

    def test_money_is_spent_at_the_rates_of_its_time(self):
        self.write("rates.csv", "from,rate\n2025-01-10,1\n2025-02-11,2.5\n")
        rows = self.rows(self.TABLE.replace("gpu_hours", "cost"), "2025-03", "--rates", "rates.csv",
                         columns=["cost", "budget_spent", "budget_remaining"])
        self.assertEqual(rows, {"science": "75.00 174.00 -74.00"})

    def test_files_that_lack_some_of_its_use_are_warned_of(self):
        self.write("budgets.csv", self.TABLE)
        self.gpuacct("2025-03", "-w", "march")
        self.gpuacct("2025-Q1", "-u", "ann", "-w", "ann")
        self.write("foreign", "Account|Start|End|AllocTRES\nscience|2025-03-12T00:00:00|2025-03-13T00:00:00|gres/gpu=1\n")
        for name in "march", "ann", "foreign":
            report = self.report("2025-03", "-r", name, "--budgets", "budgets.csv")
            self.assertEqual(codes(report), ["coverage-gap"], name)
            self.assertIn("from 2025-01-10T00:00:00", report["warnings"][0]["message"])
        self.remove("sacctmgr")
        self.assertIn("filter-ignored", codes(self.report("2025-03", "--budgets", "budgets.csv")))

    def test_the_manuals_alert_mails_only_from_90_percent(self):
        self.write("grants.csv", self.TABLE)
        alert = manual_example("Mail me when a grant")
        self.assertEqual(self.gpuacct(*alert, "--dry-run", "--now", "2025-03-06T05:59:59").stdout, "")
        for now in "2025-03-06T06:00:00", "2025-04-02":
            row, = Mail(self.gpuacct(*alert, "--dry-run", "--now", now).stdout.encode()).rows
            self.assertEqual((row["account"], row["budget_used_percent"]), ("science", "90.00"))

    def test_a_statement_has_its_whole_grant(self):
        self.write("budgets.csv", self.TABLE)
        row, = self.report("2025-03", "--each", "account", "--budgets", "budgets.csv")["rows"]
        self.assertEqual((row["account"], row["budget_spent"]), ("science", 90))

    def test_dates_are_timestamps_for_prometheus(self):
        self.write("budgets.csv", self.TABLE)
        self.assertIn('gpuacct_budget_runs_out_timestamp_seconds{account="science"} %d\n' % day("2025-04-10"),
                      self.gpuacct("2025-03", "--budgets", "budgets.csv", "-f", "prometheus").stdout)

    def test_dates_as_spreadsheets_spell_them(self):
        for dates in "10.01.2025;19.04.2025", "1/10/25;4/19/25", "2025-01-10 00:00:00;2025-04-19 00:00:00":
            self.assertEqual(self.rows("Account;GPU hours;From;To\nscience;100;%s\n" % dates, "2025-03"), self.MARCH)

    def test_faulty_grants_are_refused_with_their_lines(self):
        for rows, saying in [
                ("art,1,2025-03-31,2025-12\nscience,1,,\nArt,1,2025-01,2025-03\n", ["budgets.csv:4", "overlaps", "line 2"]),
                ("art,1,2025-01,2025-03\nart,1,,\n", ["budgets.csv:3", "overlaps", "line 2"]),
                ("art,1,2025-03-02,2025-03-01\n", ["budgets.csv:2", "ends before it begins"]),
                ("art,1,2025-03-02,\n", ["budgets.csv:2", "both from and to"]),
                ("art,1,,2025-03-02\n", ["budgets.csv:2", "both from and to"]),
                ("art,1,2025-03,soon\n", ["budgets.csv:2: to", "soon"]),
                ("art,1,1900-01,2025-03\n", ["budgets.csv:2: from", "1970"])]:
            self.write("budgets.csv", GRANT + rows)
            self.refused("2025-03", "--budgets", "budgets.csv", saying=saying)
        for table, saying in [("account,gpu_hours,from\nart,1,2025-01\n", "from and to"),
                              ("month,gpu_hours,from,to\n2025-03,1,2025-01,2025-12\n", "has its dates")]:
            self.write("budgets.csv", table)
            self.refused("2025-03", "--budgets", "budgets.csv", saying=saying)
        self.assertEqual(self.calls("sacct"), [])
