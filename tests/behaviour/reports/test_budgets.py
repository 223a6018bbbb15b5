"""Budgets that cover sub-accounts, and grants with dates."""
import calendar
import csv
import os
import pwd
import random
from decimal import Decimal

from harness import codes, manual_example
from messages import Mail, Page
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
        found = {}
        for row in csv.DictReader(result.stdout.splitlines()):
            found.setdefault(next(iter(row.values())), []).append(" ".join(row[c] or "-" for c in columns if c in row))
        return {name: "; ".join(rows) for name, rows in found.items()}

    def subject(self, table, *arguments):
        self.write("budgets.csv", table)
        sent = self.gpuacct(*arguments, "--budgets", "budgets.csv", "-e", "pi@example.org", "--dry-run").stdout
        return sent and Mail(sent.split("\n", 1)[1] if sent.startswith("From ") else sent).headers["Subject"]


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


class Filters(BudgetCase):
    """In March ann has 10 hours in physics, ben 200 in biology, and cat 5 in art."""

    TABLE = "account,gpu_hours\nscience,100\nart,50\nmusic,1\n"
    LEFT = ["gpu_hours", "budget_remaining"]

    def setUp(self):
        super().setUp()
        self.jobs(("physics", "2025-03-02", 10), ("biology", "2025-03-02", 200, "ben"), ("art", "2025-03-02", 5, "cat"))

    def left(self, *arguments, table=TABLE):
        return self.rows(table, "2025-03", *arguments, columns=self.LEFT)

    def test_people_and_jobs_never_shrink_what_was_spent(self):
        self.gpuacct("2025-03", "-w", "dump")
        self.gpuacct("archive", "weeks", "2025-02..2025-04")
        for source in (), ("--cache", "cache"), ("--cache", "cache"), ("--archive", "weeks"), ("-r", "dump"):
            for pick in ("-u", "ann"), ("-A", "physics"), ("--where", "user=ann"):
                self.assertEqual(self.left(*source, *pick), {"science": "10.00 -110.00"}, (source, pick))
        self.assertEqual(self.left("--where", "job=1"),
                         {"science": "10.00 -110.00", "art": "0.00 45.00", "music": "0.00 1.00"})

    def test_a_name_that_is_asked_for_has_its_row_unused(self):
        self.assertEqual(self.left("-A", "art", "-u", "ann"), {"art": "0.00 45.00"})
        self.write("groups.csv", "account,group\nscience,S\nart,A\n")
        self.assertEqual(self.left("--groups", "groups.csv", "--where", "group=A", table="group,gpu_hours\nS,1\nA,9\n"),
                         {"A": "5.00 4.00"})

    def test_me_is_the_caller(self):
        me = pwd.getpwuid(os.geteuid()).pw_name
        self.jobs(("physics", "2025-03-02", 10, me), ("biology", "2025-03-02", 200, "not-" + me))
        self.assertEqual(self.left("--me"), {"science": "10.00 -110.00"})

    def test_a_dump_has_only_the_filters_jobs_and_the_balances_that_they_make_whole(self):
        for pick, table, users in [(("-A", "science"), self.TABLE, "ann ben"),
                                   (("-u", "ann"), "user,gpu_hours\nann,50\n", "ann")]:
            live = self.left(*pick, "-w", pick[1], table=table)
            self.assertEqual(self.rows(table, "-r", pick[1], columns=self.LEFT), live, pick)
            rows = [line for line in (self.dir / pick[1]).read_text().splitlines()[1:] if line[0] != "#"]
            self.assertEqual(sorted(row.split("|")[0] for row in rows), users.split(), pick)

    def test_a_dump_of_some_people_has_no_balance(self):
        self.left("-u", "ann", "-w", "ann")
        self.assertNotIn("ben|", (self.dir / "ann").read_text())
        report = self.report("-r", "ann", "--budgets", self.write("budgets.csv", self.TABLE))
        self.assertEqual([(row["budget"], row["budget_remaining"]) for row in report["rows"]], [(100, None)])
        self.assertEqual(codes(report), ["coverage-gap"])

    def test_time_that_is_filtered_out_and_in_no_budget_needs_no_rate(self):
        self.write("rates.csv", "account,rate\nart,2\n")
        self.assertEqual(self.left("-A", "art", "--rates", "rates.csv", table="account,cost\nart,50\n"),
                         {"art": "5.00 40.00"})

    def test_further_keys_share_the_balance(self):
        self.write("budgets.csv", self.TABLE)
        question = "2025-03", "--budgets", "budgets.csv", "--by", "account,user"
        report = self.report(*question)
        self.assertEqual([(row["user"], row["budget_remaining"]) for row in report["rows"]],
                         [("ben", -110), ("ann", -110), ("cat", 45), (None, 1)])
        self.assertIsNone(report["total"]["budget_remaining"])
        page = Page(self.gpuacct(*question, "-f", "html").stdout)
        self.assertEqual([row[0] for row in page.rows if "-110.00" in row], ["science"])
        for keys in "run,account", "account,day,partition", "weekday,account,node":
            rows = self.report(*question[:-1], keys, "--show", "capacity", "--sort", keys.split(",")[-1])["rows"]
            self.assertEqual({(row["account"], row["budget_remaining"]) for row in rows},
                             {("science", -110), ("art", 45), ("music", 1)}, keys)

    def test_a_statement_says_who_spent_it_and_names_nobody_else(self):
        self.write("budgets.csv", self.TABLE)
        self.gpuacct("2025-03", "--budgets", "budgets.csv", "--each", "account", "--by", "user", "-o", "{}.html")
        page = Page((self.dir / "science.html").read_text())
        self.assertEqual((page.texts["figure"][0], [row[0] for row in page.rows if row]),
                         ("210.00%", ["science", "ben", "ann", "Total"]))
        self.assertNotRegex((self.dir / "art.html").read_text(), r"\b(ann|ben|science|music)\b")

    def test_any_use_of_a_budget_of_0_is_over_every_threshold(self):
        table, alert = "account,gpu_hours\nart,0\nmusic,0\nscience,1\n", ("2025-03", "--over", "budget_used_percent=1000000")
        self.assertEqual(self.subject(table, *alert), "GPU budget alert, 2025-03: account art overspent")
        self.assertIn("(account art", self.subject(table, *alert, "--each", "account"))
        self.assertEqual(list(self.left("--sort", "budget_used_percent", table=table)), ["art", "science", "music"])

    def test_an_alerts_subject_names_the_budgets(self):
        alert = "2025-03", "--over", "budget_used_percent=10"
        self.assertEqual(self.subject(self.TABLE, *alert, "--by", "user,account"),
                         "GPU budget alert, 2025-03: account science at 210.00%, art at 10.00%")
        self.jobs(*(("art", "2025-03-02", 9 - i, "u%d" % i) for i in range(5)))
        self.assertEqual(self.subject("user,gpu_hours\n,10\n", *alert, "-A", "art"),
                         "GPU budget alert, 2025-03: user u0 at 90.00%, u1 at 80.00%, u2 at 70.00% and 2 more")


class Keys(BudgetCase):
    """One job has two GPUs for an hour, from 07:00 on Monday 10 March."""

    def setUp(self):
        super().setUp()
        self.answer_jobs(dict(JobName="Train", Reservation="Course", WCKey="*Maps", NodeList="gpu01", AllocTRES="gres/gpu=2", End=1741593600,
                              **dict.fromkeys(("Submit", "Eligible", "Start"), 1741590000)))

    def test_each_is_read_as_people_spell_it(self):
        for key, used, spelt, unused, shown in [
                ("node", "GPU01", "gpu01", "gpu02", "gpu02"), ("name", "train", "Train", "Test", "Test"),
                ("reservation", "course", "Course", "Demo", "Demo"), ("wckey", "*maps", "Maps", "*sky", "sky"),
                ("hour", "7", "07", "9", "09"), ("weekday", "monday", "Mon", "FRI", "Fri"),
                ("state", "completed", "COMPLETED", "failed", "FAILED"), ("size", "2", "2", "8", "8"),
                ("quarter", "2025-q1", "2025-Q1", "2025-q2", "2025-Q2"), ("year", "2025", "2025", "2024", "2024")]:
            table = "%s,gpu_hours\n%s,10\n%s,5\n" % (key, used, unused)
            for more in (), ("--by", key + ",user"):
                rows = self.rows(table, "2024-12..2025-04", "-g", "8", *more, columns=["budget_remaining"])
                self.assertEqual({name: left for name, left in rows.items() if left != "-"},
                                 {spelt: "8.00", shown: "5.00"}, (key, more))

    def test_a_name_that_the_key_cannot_have_is_warned_of(self):
        for key, right, wrong in ("hour", "9", "24"), ("weekday", "Fri", "Mo."), ("quarter", "2026-Q1", "2025-03"), (
                "year", "2026", "25"):
            for name, expected in (right, []), (wrong, ["filter-unmatched"]):
                self.write("budgets.csv", "%s,gpu_hours\n%s,1\n" % (key, name))
                self.assertEqual(codes(self.report("2025-03", "--budgets", "budgets.csv")), expected, name)

    def test_two_spellings_of_one_name_tie(self):
        self.write("budgets.csv", "hour,gpu_hours\n7,1\n07,2\n")
        self.refused("2025-03", "--budgets", "budgets.csv", saying=["budgets.csv:3", "line 2"])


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
                         {"science": "24.00 100.00 -14.00 114.00 2025-01-10 2025-04-19 114.00 100.00 2025-04-19; "
                                     "1.00 0.00 -1.00 - - - 1.00 - -"})
        self.assertEqual(self.rows(self.TABLE, "this-month", "--now", "2025-01-30"),
                         {"science": "24.00 0.00 -24.00 - - - 24.00 - -; "
                                     "10.00 100.00 90.00 10.00 2025-01-10 2025-04-19 10.00 20.00 -"})
        self.assertEqual(self.rows(self.TABLE, "2025-05"), {})

    def test_each_that_meets_the_period_is_shown(self):
        table = GRANT + "science,7,2025-04,2025-12\nscience,60,2025-02,2025-03\nscience,5,2024-01,2025-01\nart,8,,\n"
        self.assertEqual(self.rows(table, "2025-Q1"),
                         {"science": "80.00 60.00 -20.00 133.33 2025-02-01 2025-03-31 80.00 100.00 2025-03-05; "
                                     "34.00 5.00 -29.00 680.00 2024-01-01 2025-01-31 34.00 100.00 2025-01-09",
                          "art": "0.00 8.00 8.00 0.00 - - 0.00 - -"})

    def test_a_sub_account_spends_its_own_grant_while_that_runs(self):
        table = self.TABLE + "physics,20,2025-01,2025-02\n"
        self.assertEqual(self.rows(table, "2025-03", columns=["budget_spent"]), {"science": "80.00"})
        self.assertEqual(self.rows(table, "2025-Q1", columns=["budget_spent"]), {"science": "80.00", "physics": "34.00"})

    def test_use_after_the_last_day_raises_the_alert(self):
        table = GRANT + "science,1000,2025-01,2025-02\n"
        self.assertEqual(self.rows(table, "2025-03"), {"science": "30.00 0.00 -30.00 - - - 30.00 - -"})
        self.assertEqual(self.subject(table, "2025-Q1", "--over", "budget_used_percent=90"),
                         "GPU budget alert, 2025-Q1: account science overspent")

    def test_a_new_grant_is_compared_with_the_same_accounts(self):
        self.jobs(*((account, "2025-%s-02" % month, hours)
                    for month in ("02", "03") for account, hours in (("science", 10), ("physics", 90))))
        table = GRANT + "science,1000,2025-01,2025-12\nphysics,500,2025-03,2025-12\n"
        self.assertEqual(self.rows(table, "2025-03", "--compare", columns=["change_percent"]),
                         {"science": "0.00", "physics": "0.00"})

    def test_on_a_page_each_grant_stands_over_those_who_spent_it(self):
        self.write("budgets.csv", GRANT + "science,68,2025-01,2025-01\nscience,300,2025-03,2025-12\n")
        self.jobs(("physics", "2025-01-09", 34), ("physics", "2025-02-09", 3), ("physics", "2025-03-09", 20),
                  ("biology", "2025-03-09", 10, "ben"))
        page = Page(self.gpuacct("2025-Q1", "--budgets", "budgets.csv", "--by", "account,user", "-f", "html").stdout)
        self.assertEqual([(row[0], *{"50.00%", "10.00%", "overspent"} & set(row)) for row in page.rows if row],
                         [("science", "50.00%"), ("ann",), ("science", "10.00%"), ("ann",), ("ben",),
                          ("science", "overspent"), ("ann",), ("Total",)])

    def test_an_earlier_grant_has_a_series_of_its_own(self):
        self.write("budgets.csv", GRANT + "science,5,2025-01,2025-01\nscience,7,2025-03,2025-12\n")
        text = self.gpuacct("2025-Q1", "--budgets", "budgets.csv", "-f", "prometheus").stdout
        for label, hours in (',budget_from="2025-01-01"', 34), (',budget_from="none"', 50), ("", 30):
            self.assertIn('gpuacct_budget_spent_gpu_seconds{account="science"%s} %d\n' % (label, hours * 3600), text)

    def test_a_blank_row_is_a_grant_for_each(self):
        self.assertEqual(self.rows("user,gpu_hours,from,to\n,100,2025-01,2025-12\n", "2025-03",
                                   columns=["gpu_hours", "budget_spent"]), {"ann": "30.00 64.00", "ben": "0.00 50.00"})

    def test_money_is_spent_at_the_rates_of_its_time(self):
        self.write("rates.csv", "from,rate\n2025-01-10,1\n2025-02-11,2.5\n")
        rows = self.rows(self.TABLE.replace("gpu_hours", "cost"), "2025-03", "--rates", "rates.csv",
                         columns=["cost", "budget_spent", "budget_remaining"])
        self.assertEqual(rows, {"science": "75.00 174.00 -74.00"})

    def test_charges_with_no_gpu_time_use_a_grant_up_and_draw_on_it(self):
        def job(number, user, start, hours, tres):
            return dict(JobID=number, User=user, AllocTRES=tres, End=day(start) + hours * 3600,
                        **dict.fromkeys(("Submit", "Eligible", "Start"), day(start)))

        self.answer_jobs(job(1, "ben", "2025-02-01", 72, "cpu=2"), job(2, "ann", "2025-03-01", 1, "cpu=1,gres/gpu=1"))
        for rates, runs_out in ("rate,per\n1,cpu\n", "2025-02-03"), ("rate,per,minimum\n0.5,cpu,288h\n", "2025-02-03"), (
                "rate,per\n2,cpu\n", "2025-02-02"):
            self.write("rates.csv", rates)
            self.assertEqual(self.rows(self.TABLE.replace("gpu_hours", "cost"), "2025-03", "--rates", "rates.csv",
                                       "-u", "ben", columns=["cost", "budget_runs_out"]), {"science": "0.00 " + runs_out})

    def test_files_that_lack_some_of_its_use_are_warned_of(self):
        self.write("budgets.csv", self.TABLE)
        self.gpuacct("2025-03", "-w", "march")
        self.gpuacct("2025-Q1", "-u", "ann", "-w", "ann")
        self.write("foreign", "Account|Start|End|AllocTRES\nscience|2025-03-12T00:00:00|2025-03-13T00:00:00|gres/gpu=1\n")
        for name, spent in ("march", 30), ("ann", None), ("foreign", 24):
            report = self.report("2025-03", "-r", name, "--budgets", "budgets.csv")
            self.assertEqual(codes(report), ["coverage-gap"], name)
            self.assertEqual(report["rows"][0]["budget_spent"], spent, name)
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
                              ("month,gpu_hours,from,to\n2025-03,1,2025-01,2025-12\n", "cannot be grants")]:
            self.write("budgets.csv", table)
            self.refused("2025-03", "--budgets", "budgets.csv", saying=saying)
        self.assertEqual(self.calls("sacct"), [])
