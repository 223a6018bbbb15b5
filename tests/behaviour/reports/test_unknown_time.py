"""Unknown time is not idle time, and a warning is given only where a figure may be off."""
from half_year import APR, DAY, FEB, HOUR, JAN, JUL, MAR, dump
from harness import Case, codes


def saved(*runs):
    """A run is its user, state, Submit, Start and End. It has one GPU."""
    return "JobID|User|State|Submit|Start|End|AllocTRES|ReqTRES\n" + "".join(
        f"{number}|{'|'.join(map(str, run))}|gres/gpu=1|gres/gpu=1\n" for number, run in enumerate(runs, 1))


def column(report, name):
    return [row[name] for row in report["rows"]]


class Gaps(Case):
    def test_the_percentage_is_of_the_time_that_is_known(self):
        self.write("dump", dump(JAN, APR, [("ann", JAN, APR, 16)]))
        for shape in [], ["--by", "run"], ["--by", "month"], ["--top", 1]:
            with self.subTest(shape):
                report = self.report("2025-01..2025-06", "-r", "dump", *shape)
                self.assertEqual((report["total"]["used_percent"], codes(report)), (25, ["coverage-gap"]))
                self.assertEqual(report["capacity"]["available_gpu_seconds"], 64 * (JUL - JAN))

    def test_a_grant_is_spent_at_the_rate_of_the_known_time(self):
        self.write("dump", dump(JAN, APR, [("ann", JAN, APR, 16)]))
        self.write("grants.csv", "account,gpu_hours,from,to\nbio,%d,2025-01,2025-12\n" % (16 * 24 * 250 + 1))
        for month in "2025-03", "2025-06":
            report = self.report(month, "-r", "dump", "--budgets", "grants.csv")
            self.assertEqual(column(report, "budget_runs_out"), ["2025-09-08"], month)

    def test_a_run_that_reaches_into_a_gap_counts_there_but_not_in_the_percentage(self):
        self.write("dump", dump(JAN, APR, [("ann", MAR, APR + 10 * DAY, 16)]))
        report = self.report("2025-03..2025-04", "-r", "dump", "--by", "month", "--show", "capacity")
        self.assertEqual(column(report, "gpu_seconds"), [16 * 31 * DAY, 16 * 10 * DAY])
        self.assertEqual((column(report, "used_percent"), report["total"]["used_percent"]), ([25, None], 25))

    def test_the_others_have_a_percentage_of_the_same_time(self):
        self.write("dump", dump(MAR, APR, [("ann", MAR, APR, 32), ("bob", MAR, APR + DAY, 16)]))
        report = self.report("2025-03..2025-04", "-r", "dump", "--show", "capacity", "--top", 1)
        self.assertEqual(column(report, "used_percent"), [50, 25])

    def test_all_before_a_purge_is_unknown(self):
        self.write("dump", dump(JAN, APR, [("ann", JAN, JAN + DAY, 64), ("ann", MAR, APR, 16)], words=f"purged={MAR}"))
        report = self.report("2025-Q1", "-r", "dump", "--by", "month", "--show", "capacity")
        self.assertEqual((column(report, "used_percent"), report["total"]["used_percent"], codes(report)),
                         ([None, None, 25], 25, ["purged"]))

    def test_a_gap_of_one_cluster_leaves_the_row_of_another_whole(self):
        self.write("dumps/lab", dump(JAN, MAR, [("ann", JAN, FEB, 59)]))
        self.write("dumps/annex", dump(FEB, MAR, [("bob", FEB, MAR, 16)], "annex"))
        report = self.report("2025-01..2025-02", "-r", "dumps", "--by", "cluster", "--show", "capacity")
        self.assertEqual({row["cluster"]: row["used_percent"] for row in report["rows"]},
                         {"lab": round(100 * 31 / 64, 2), "annex": 25})
        self.assertEqual(report["total"]["used_percent"], 100 * 16 / 128)

    def test_hidden_jobs_leave_no_percentage_and_no_balance(self):
        self.write("dump", dump(JAN, APR, [("ann", MAR, MAR + HOUR, 1)], notes=["#warning private-data 1 0 hidden"]))
        self.write("grants.csv", "account,gpu_hours,from,to\nbio,100,2025-01,2025-12\n")
        self.write("hours.csv", "account,gpu_hours\nbio,100\n")
        for table in "grants.csv", "hours.csv":
            report = self.report("2025-03", "-r", "dump", "--budgets", table, "--show", "capacity")
            row, = report["rows"]
            self.assertEqual((row["gpu_seconds"], row["budget"], codes(report)), (HOUR, 100, ["private-data"]))
            self.assertEqual([report["total"]["used_percent"], row["used_percent"], row["budget_remaining"],
                              row["budget_used_percent"], row.get("budget_spent"), row.get("budget_runs_out")],
                             [None] * 6)


class SavedFiles(Case):
    def test_it_covers_the_period_but_warns_of_four_weeks_with_no_job(self):
        for first, last, warned in [(JAN + 28 * DAY, APR - 28 * DAY, []),
                                    (JAN + 28 * DAY + 1, APR, ["coverage-gap"]),
                                    (JAN, APR - 28 * DAY - 1, ["coverage-gap"])]:
            self.write("jobs", saved(("ann", "COMPLETED", first, first, last)))
            for source in ["-r", "jobs", "-g", 1, "-w", "dump", "--replace"], ["-r", "dump"]:
                with self.subTest(first=first, last=last, source=source):
                    report = self.report("2025-Q1", *source)
                    self.assertEqual((report["total"]["used_percent"], codes(report)),
                                     (round(100 * (last - first) / (APR - JAN), 2), warned))

    def test_a_month_between_two_files_is_missed(self):
        self.write("files/1", saved(("ann", "COMPLETED", JAN, JAN, FEB - HOUR)))
        self.write("files/3", saved(("bob", "COMPLETED", MAR, MAR, APR)))
        self.assertEqual(codes(self.report("2025-Q1", "-r", "files", "-g", 1)), ["coverage-gap"])
        self.write("files/2", saved(("cat", "COMPLETED", FEB, FEB, FEB + DAY)))
        self.assertEqual(codes(self.report("2025-Q1", "-r", "files", "-g", 1)), [])


class InstantJobs(Case):
    def setUp(self):
        super().setUp()
        self.write("jobs", saved(("ann", "COMPLETED", MAR, MAR + 10, MAR + 10 + HOUR),
                                 ("ann", "FAILED", MAR, MAR + 2 * HOUR, MAR + 2 * HOUR),
                                 ("bob", "FAILED", MAR + DAY, MAR + DAY, MAR + DAY),
                                 ("cat", "FAILED", MAR, MAR + 2 * DAY, MAR + 2 * DAY)))
        self.question = ["2025-03-01..2025-03-02", "-r", "jobs", "-g", 1]

    def test_they_have_waited_but_are_no_runs(self):
        report = self.report(*self.question, "--show", "wait,queue,peak")
        self.assertEqual([(row["user"], row["runs"], row["peak_gpus"], row["median_wait_seconds"])
                          for row in report["rows"]],
                         [("ann", 1, 1, (10 + 2 * HOUR) // 2), ("bob", 0, 0, 0), ("cat", 0, 0, None)])
        self.assertEqual(report["total"]["mean_wait_seconds"], (10 + 2 * HOUR + 0) // 3)

    def test_each_is_in_the_row_of_its_second(self):
        report = self.report(*self.question, "--by", "day", "--show", "wait")
        self.assertEqual(column(report, "median_wait_seconds"), [(10 + 2 * HOUR) // 2, 0])

    def test_they_need_no_rate_and_get_no_row_without_the_waits(self):
        self.write("rates.csv", "state,rate\nCOMPLETED,2\n")
        self.assertEqual(self.report(*self.question, "--show", "wait", "--rates", "rates.csv")["total"]["cost"], 2)
        self.assertEqual(column(self.report(*self.question), "user"), ["ann"])


class Warnings(Case):
    def setUp(self):
        super().setUp()
        self.write("dump", dump(JAN, APR, [("ann", MAR, MAR + DAY, 16)],
                                notes=[f"#down {MAR} {MAR + HOUR} 64 - p node=n1 reason=bob%20filled%20/tmp"]))

    def test_a_row_of_time_can_be_over_capacity(self):
        for keys, warned in [("day", True), ("user,week", False), ("user,weekday", False), ("day,hour", True)]:
            report = self.report("2025-03", "-r", "dump", "-g", 8, "--by", keys, "--show", "capacity")
            self.assertEqual(codes(report), ["over-capacity"] * warned, keys)

    def test_only_a_row_that_has_a_say_in_the_period_can_be_a_typing_error(self):
        for option, table, warned in [
                ("--rates", "from,gpu_type,rate\n,,1\n2025-04-01,b200,5\n", False),
                ("--rates", "from,gpu_type,rate\n,,1\n2025-03-31,b200,5\n", True),
                ("--rates", "from,account,rate\n,,1\n2026-01-01,root,5\n", False),
                ("--capacity", "partition,gpus\np,64\nretired,0\n", False),
                ("--capacity", "from,partition,gpus\n,p,64\n,retired,8\n2025-03-01,retired,0\n", False),
                ("--capacity", "from,partition,gpus\n,p,64\n2025-06-01,coming,8\n", False),
                ("--capacity", "from,partition,gpus\n,p,64\n,retired,8\n2025-03-02,retired,0\n", True),
                ("--budgets", "account,gpu_hours,from,to\ngone,5,2024-01,2024-12\n", False),
                ("--budgets", "account,gpu_hours,from,to\nboi,5,2025-01,2025-12\n", True)]:
            self.write("table.csv", table)
            report = self.report("2025-03", "-r", "dump", option, "table.csv")
            self.assertEqual(codes(report), ["filter-unmatched"] * warned, table)

    def test_a_statement_has_the_outages_but_not_their_reasons(self):
        question = ["2025-03", "-r", "dump", "--by", "node", "--show", "capacity"]
        for form in [], ["-f", "json"], ["-f", "html", "-o", "page{}"], ["-e", "a@example.org", "--dry-run"]:
            for each in [], ["--each", "user"]:
                text = self.gpuacct(*question, *form, *each).stdout
                text += "".join(page.read_text() for page in self.dir.glob("pageann" if each else "page{}"))
                self.assertEqual(("n1" in text, "filled" in text), (True, not each), (form, each))

    def test_a_total_that_is_not_known_is_null(self):
        self.write("hours.csv", "user,gpu_hours\nann,100\n")
        self.write("jobs", saved(("ann", "COMPLETED", FEB, FEB, APR)))
        total = self.report("2025-03", "-r", "jobs", "--show", "capacity,wait", "--budgets", "hours.csv")["total"]
        self.assertEqual([total[name] for name in ("available_gpu_seconds", "median_wait_seconds", "budget")],
                         [None] * 3)
