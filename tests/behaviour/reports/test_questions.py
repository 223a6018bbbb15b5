"""--where, --sort, --over, --compare and nodes. test_properties.py holds their figures against a model."""
import email
import email.policy
import re

from harness import DATA, Case, codes, seconds_by
from replayed import ReplayedCase, sreport_by_user

H = 3600
MARCH = ("2025-03", "-r", "jobs", "-g", "10")
JOBS = """\
User|JobID|JobName|State|Start|End|NodeList|AllocTRES
ann|1|train|COMPLETED|2025-02-01T00:00:00|2025-02-01T04:00:00|n1|gres/gpu=1
cat|2|train|COMPLETED|2025-02-28T20:00:00|2025-02-28T22:00:00|n1|gres/gpu=1
ann|7_1|train|FAILED|2025-03-01T00:00:00|2025-03-01T01:00:00|n1|gres/gpu=1
ann|7_2|train|COMPLETED|2025-03-03T00:00:00|2025-03-03T05:00:00|n10|gres/gpu=1
bob|70|eval|TIMEOUT|2025-03-31T09:00:00|2025-03-31T10:00:00|n[1-2]|gres/gpu=3
"""


def column(report, name):
    return [row[name] for row in report["rows"]]


class FromAFile(Case):
    def setUp(self):
        super().setUp()
        self.write("jobs", JOBS)

    def test_values_may_be_spelt_in_other_ways(self):
        for where, expected in [("state=failed, Timeout", dict(ann=H, bob=3 * H)), ("job=7", dict(ann=6 * H)),
                                ("job=7_2,70", dict(ann=5 * H, bob=3 * H)), ("run=70", dict(bob=3 * H)),
                                ("weekday=saturday", dict(ann=H)), ("hour=9", dict(bob=3 * H)),
                                ("week=2025-w10", dict(ann=5 * H)), ("USER=bob", dict(bob=3 * H)),
                                ("name=eval", dict(bob=3 * H)), ("size=3", dict(bob=3 * H))]:
            report = self.report(*MARCH, "--where", where)
            self.assertEqual((seconds_by(report), codes(report)), (expected, []), where)

    def test_a_rate_or_a_group_is_a_condition_too(self):
        self.write("rates", "user,rate\nann,2.5\nbob,4\n")
        self.write("groups", "user,group\nann,Physics\nbob,Law\n")
        report = self.report(*MARCH, "--rates", "rates", "--where", "rate=2.5")
        self.assertEqual((seconds_by(report), report["total"]["cost"]), (dict(ann=6 * H), 15))
        report = self.report(*MARCH, "--groups", "groups", "--by", "user", "--where", "group=Law")
        self.assertEqual((seconds_by(report), report["scope"]), (dict(bob=3 * H), "group Law"))

    def test_only_a_value_that_nothing_has_is_unmatched(self):
        for where in "state=FAILD", "job=8", "hour=24", "weekday=Mo", "month=2025-04", "name=Train", "user=eve", "node=n3":
            report = self.report(*MARCH, "--where", where)
            messages = [each["message"] for each in report["warnings"] if each["code"] == "filter-unmatched"]
            self.assertEqual((report["total"]["gpu_seconds"], len(messages)), (0, 1), where)
            self.assertIn(where.replace("=", " "), messages[0])
        report = self.report(*MARCH, "--where", "name=eval", "--where", "state=FAILED")
        self.assertEqual((report["rows"], codes(report)), ([], []))

    def test_a_run_that_is_left_out_brings_no_warning(self):
        self.write("jobs", JOBS + "dan|80|part|COMPLETED|2025-03-05T00:00:00|2025-03-05T01:00:00|n1|gres/shard=1\n")
        self.assertEqual(codes(self.report(*MARCH, "--where", "name=part")), ["fractional-gpus"])
        self.assertEqual(codes(self.report(*MARCH, "--where", "name=eval")), [])

    def test_the_chart_follows_the_conditions(self):
        page = (*MARCH, "--by", "user", "-f", "html")
        self.assertEqual(self.gpuacct(*page, "--where", "name=eval").stdout.lower().replace("name eval", "user bob"),
                         self.gpuacct(*page, "-u", "bob").stdout.lower())

    def test_bad_usage(self):
        for arguments, saying in [
                (["--where", "stat=FAILED"], "did you mean state?"), (["--where", "?=1"], "wckey, job"),
                (["--where", "FAILED"], "KEY=LIST"), (["--where", "state= ,"], "empty"), (["--where", "node="], "empty"),
                (["--where", "node=n[1-"], "not a list of nodes"), (["--where", "node=n[1-9999999999]"], "a million"),
                (["--where", "node=n[1-9999][1-9999]"], "a million"), (["--where", "rate=1"], "--rates"),
                (["--where", "node=n1", "-w", "dump"], "leave out one"),
                (["--sort", "gpu_hour"], "did you mean gpu_hours?"), (["--sort", "?"], "user, gpu_seconds"),
                (["--sort", "failed_gpu_hours"], "--show failed"), (["--sort", "node"], "--by node"),
                (["--sort", "change_percent"], "--compare"), (["--sort", ""], "--sort"),
                (["--over", "runs"], "COLUMN=NUMBER"), (["--over", "runs=1,5"], "COLUMN=NUMBER"),
                (["--over", "runs=nan"], "COLUMN=NUMBER"), (["--over", "runs="], "COLUMN=NUMBER"),
                (["--over", "user=1"], "--where"), (["--over", "runs=1", "--over", "runs=2"], "only one"),
                (["--compare", "--by", "week"], "--by week"), (["--compare", "--by", "run"], "--by run"),
                (["--compare", "--where", "day=2025-03-01"], "--where day"),
                (["--compare-with", "last-mnth"], "did you mean last-month?")]:
            with self.subTest(arguments):
                self.refused(*MARCH, *arguments, status=2, saying=saying)
        self.refused("-r", "jobs", "--compare", status=2, saying="needs a period")

    def test_keys_sort_as_people_count(self):
        self.assertEqual(column(self.report(*MARCH, "--by", "node", "--sort", "node"), "node"), ["n1", "n2", "n10"])
        self.assertEqual(column(self.report(*MARCH, "--by", "run", "--sort", "start", "--top", 2), "job"),
                         ["7_1", "7_2", "(others)"])
        for more in [], ["--sort", "weekday"]:
            self.assertEqual(column(self.report(*MARCH, "--by", "weekday", *more), "weekday"),
                             "Mon Tue Wed Thu Fri Sat Sun".split())
        report = self.report(*MARCH, "--by", "hour,weekday")
        self.assertEqual([(row["hour"], row["weekday"]) for row in report["rows"][6:8]], [("00", "Sun"), ("01", "Mon")])

    def test_hours_and_money_as_thresholds(self):
        self.write("rates", "user,rate\nann,0.1\nbob,4\n")
        for arguments, users in [(["--show", "failed", "--over", "failed_gpu_hours=3"], ["bob", "(others)"]),
                                 (["--show", "failed", "--over", "failed_gpu_hours=3.001"], ["(others)"]),
                                 (["--over", "share_percent=50%"], ["ann", "(others)"]),
                                 (["--rates", "rates", "--over", "cost=0.6", "--sort", "cost"], ["bob", "ann"])]:
            report = self.report(*MARCH, *arguments)
            self.assertEqual((column(report, "user"), sum(column(report, "gpu_seconds"))), (users, 9 * H))
        self.assertEqual(report["total"]["cost"], 12.6)

    def test_an_alert_is_mailed_only_if_a_row_is_over(self):
        self.stand_in("sendmail", "cat >sent")
        alert = (*MARCH, "-e", "pi@example.org", "-o", "report.csv", "--over")
        quiet = self.gpuacct(*alert, "gpu_hours=6.01")
        self.assertEqual((quiet.stdout, quiet.stderr, (self.dir / "sent").exists()), ("", "", False))
        self.assertIn("(others),32400,", (self.dir / "report.csv").read_text())
        self.assertIn("nothing would be mailed", self.gpuacct(*alert, "gpu_hours=7", "--dry-run").stderr)
        self.gpuacct(*alert, "gpu_hours=6")
        self.assertTrue((self.dir / "sent").exists())

    def test_an_alert_that_cannot_tell_says_why(self):
        result = self.gpuacct(*MARCH, "--by", "node", "--show", "capacity", "--over", "used_percent=90",
                              "-e", "pi@example.org")
        self.assertIn("not for each node", result.stderr)

    def test_a_comparison_in_every_format(self):
        report = self.report(*MARCH, "--compare")
        self.assertEqual([(row["user"], row["gpu_seconds"], row["previous_gpu_seconds"], row["change_percent"])
                          for row in report["rows"]],
                         [("ann", 6 * H, 4 * H, 50), ("bob", 3 * H, 0, None), ("cat", 0, 2 * H, -100)])
        self.assertEqual(report["previous"]["total"], dict(gpu_seconds=6 * H, gpu_hours=6, runs=2, used_percent=0.09))
        self.assertEqual(report["previous"]["capacity"]["available_gpu_seconds"], 10 * 28 * 24 * H)
        self.assertEqual((report["total"]["change_percent"], codes(report)), (50, []))
        self.assertEqual(column(self.report(*MARCH, "--compare", "--top", 1), "previous_gpu_seconds"), [4 * H, 2 * H])
        self.assertEqual(column(self.report(*MARCH, "--compare", "--sort", "change_percent"), "user"),
                         ["ann", "cat", "bob"])
        for name, words in [("text", "+50.00% on 2025-02"), ("html", "+50.00%"), ("csv", "ann,21600,6.00,66.67,2,14400,50.00"),
                            ("tsv", "cat\t0\t0.00\t0.00\t0\t7200\t-100.00"),
                            ("prometheus", 'gpuacct_change_ratio{user="ann"} 0.5\n')]:
            self.assertIn(words, self.gpuacct(*MARCH, "--compare", "-f", name).stdout)

    def test_a_day_of_the_week_that_only_the_earlier_period_has(self):
        report = self.report("2025-03-03", *MARCH[1:], "--compare-with", "2025-03-01", "--by", "weekday", "--show", "capacity")
        self.assertEqual([(row["weekday"], row["previous_gpu_seconds"], row["available_gpu_seconds"])
                          for row in report["rows"]], [("Mon", 0, 240 * H), ("Sat", H, 0)])

    def test_a_period_that_is_not_known_is_null(self):
        for period in "2025-01", "2025-Q1", "2090":
            report = self.report(*MARCH, "--compare-with", period)
            self.assertEqual(set(column(report, "previous_gpu_seconds") + column(report, "change_percent")), {None})
            self.assertEqual(set(report["previous"]["total"].values()), {None})
            self.assertIn("in the earlier period, " + period, report["warnings"][0]["message"])
        report = self.report("2025-04", *MARCH[1:], "--compare")
        self.assertEqual((column(report, "change_percent"), codes(report)), ([None, None], ["coverage-gap"]))

    def test_the_period_before_is_of_the_same_kind(self):
        for arguments, label, since, until in [
                (["2025-03"], "2025-02", "2025-02-01T00:00", "2025-03-01T00:00"),
                (["2025-Q1"], "2024-Q4", "2024-10-01T00:00", "2025-01-01T00:00"),
                (["2025"], "2024", "2024-01-01T00:00", "2025-01-01T00:00"),
                (["2025-W14"], "2025-W13", "2025-03-24T00:00", "2025-03-31T00:00"),
                (["2021-W05..2021-W08"], "2021-W01..2021-W04", "2021-01-04T00:00", "2021-02-01T00:00"),
                (["2025-03-31"], "2025-03-30", "2025-03-30T00:00", "2025-03-31T00:00"),
                (["2024-07..2025-06"], "2023-07..2024-06", "2023-07-01T00:00", "2024-07-01T00:00"),
                (["this-month", "--now", "2025-04-10T09:30"], "2025-03", "2025-03-01T00:00", "2025-03-10T09:30"),
                (["this-month", "--now", "2025-03-30T09:30"], "2025-02", "2025-02-01T00:00", "2025-03-01T00:00"),
                (["this-quarter", "--now", "2025-05-10"], "2025-Q1", "2025-01-01T00:00", "2025-02-10T00:00"),
                (["this-year", "--year-starts", 7, "--now", "2025-03-05"], "2023-07..2024-06", "2023-07-01T00:00", "2024-03-05T00:00"),
                (["today", "--now", "2025-03-31T12:00"], "2025-03-30", "2025-03-30T00:00", "2025-03-30T12:00"),
                (["--since", "2025-03-03T08:00", "--until", "2025-03-03T10:00"], None, "2025-03-03T06:00", "2025-03-03T08:00"),
                (["recent", "--days", 7, "--now", "2025-04-07T09:00"], None, "2025-03-24T08:00", "2025-03-31T08:00")]:
            period = self.report(*arguments, "--read", "jobs", "--tz", "Europe/Madrid", "--compare")["previous"]["period"]
            self.assertEqual((period["label"] if label else None, period["since"][:16], period["until"][:16]),
                             (label, since, until), arguments)

    def test_gpus_are_dealt_out_by_what_the_nodes_have(self):
        question = ("2025-03", "-r", "jobs", "-u", "bob", "--by", "node")
        report = self.report(*question, "-g", 10)
        self.assertEqual((seconds_by(report, "node"), codes(report)), (dict(n1=2 * H, n2=H), ["nodes-unknown"]))
        for nodes, expected in [("n1|gpu:4\nn2|gpu:8", dict(n1=H, n2=2 * H)), ("n1|(null)\nn2|gpu:4", dict(n2=3 * H))]:
            self.write("nodes", "NODELIST|GRES\n%s\n" % nodes)
            report = self.report(*question, "--sinfo", "nodes")
            self.assertEqual((seconds_by(report, "node"), codes(report)), (expected, []))

        self.write("jobs", JOBS.replace("gres/gpu=3", "gres/gpu=3,gres/gpu:t4=1,gres/gpu:h100=2"))
        self.write("nodes", "NODELIST|GRES\nn1|gpu:t4:8\nn2|gpu:h100:2\n")
        report = self.report(*question, "--sinfo", "nodes", "--by", "gpu-type")
        self.assertEqual([(row["node"], row["gpu_type"], row["gpu_seconds"]) for row in report["rows"]],
                         [("n2", "h100", 2 * H), ("n1", "t4", H)])

    def test_a_faulty_list_of_nodes_names_its_job(self):
        for nodes, saying in ("n[1-", "not a list"), ("n[1-99999999]", "a million"), ("n[1-9999][1-9999]", "a million"):
            self.write("jobs", JOBS.replace("n[1-2]", nodes))
            self.refused(*MARCH, "--by", "node", saying=["job 70", saying])

    def test_a_dump_of_version_1_has_all_but_the_nodes(self):
        dump = ("-r", DATA / "dumps" / "version-1.txt")
        total = self.report(*dump)["total"]["gpu_seconds"]
        report = self.report(*dump, "--by", "quarter,year,weekday,hour,name", "--sort", "runs", "--top", 3)
        self.assertEqual(sum(column(report, "gpu_seconds")), total)
        self.refused(*dump, "--by", "node", saying=["NodeList", "-w"])


class FromSlurm(ReplayedCase):
    """Each question is asked live, and of a cache, an archive and a dump."""

    def setUp(self):
        super().setUp()
        events = (DATA / "slurm" / "event.txt").read_text().splitlines()
        self.answer("event", "".join(line + "|%s\n" % ("Reason" if i == 0 else "<b>Xid 79" if "|gpu02|" in line else "")
                                     for i, line in enumerate(events)))

    def answer_nodes(self):
        header = "User JobID JobName Cluster Account Partition QOS State Submit Eligible Start End NodeList AllocTRES"
        rows = [header] + ["ann %d job lab physics gpu normal COMPLETED 1741000000 1741000000 1741000000 1741003600 %s "
                           "gres/gpu=%d" % job for job in [(1, "gpu01", 1), (2, "gpu[02-03]", 6)]]
        self.answer("sacct", "".join(row.replace(" ", "\x1f") + "\n" for row in rows))

    def from_each_source(self, *question):
        """The live report, once all others have agreed with it."""
        live = self.report(*question, "-w", "dump", "--replace")
        self.gpuacct("archive", "archive", "2025-01..2025-04")
        for source in [], ["--cache", "cache"], ["--cache", "cache"], ["--archive", "archive"], ["-r", "dump"]:
            self.assertEqual(self.report(*question, *source), live, source)
        return live

    def test_a_comparison_agrees_with_sreport(self):
        for earlier, option in ("2025-02", ["--compare"]), ("2025-01", ["--compare-with", "2025-01"]):
            report = self.from_each_source("2025-03", *option)
            self.assertEqual({row["user"]: row["previous_gpu_seconds"] for row in report["rows"]
                              if row["previous_gpu_seconds"]}, sreport_by_user(earlier))
            self.assertEqual(report["previous"]["capacity"], self.report(earlier)["capacity"])
            self.assertEqual((report["total"]["gpu_seconds"], codes(report)), (sum(sreport_by_user("2025-03").values()), []))

    def test_the_time_between_two_periods_is_not_asked_for(self):
        self.report("2025-04", "--compare-with", "2025-01")
        self.assertEqual(sum(until - since for since, until in self.slices()), (30 + 31) * 24 * H)

    def test_only_the_fields_that_are_needed_are_asked_for(self):
        for question, fields in [(["--by", "hour", "--compare"], set()), (["--by", "name"], {"JobName"}),
                                 (["--where", "name=sweep"], {"JobName"}), (["--where", "node=gpu01"], {"NodeList"})]:
            self.gpuacct("2025-03-10", *question)
            asked = {field for call in self.calls("sacct") for field in re.findall(r"JobName|NodeList", call)}
            self.assertEqual(asked, fields)

    def test_the_hours_of_a_month_with_a_clock_change(self):
        report = self.from_each_source("2025-03", "--by", "hour", "--show", "capacity", "--where", "weekday=Sun")
        self.assertEqual(column(report, "available_gpu_seconds"), [28 * H * (4 if hour == 2 else 5) for hour in range(24)])

    def test_nodes_have_their_own_capacity_and_outages(self):
        self.answer_nodes()
        report = self.from_each_source("2025-03", "--by", "node", "--show", "capacity", "--sort", "node")
        self.assertEqual([(row["node"], row["gpu_seconds"] / H, row["available_gpu_seconds"] / 743 / H,
                           row["down_gpu_seconds"] / H) for row in report["rows"]],
                         [("gpu01", 1, 4, 0), ("gpu02", 2, 4, 4 * 48), ("gpu03", 4, 8, 0), ("gpu04", 0, 8, 0), ("mix01", 0, 4, 0)])
        self.assertEqual(report["outages"], [dict(
            cluster="lab", node="gpu02", since="2025-03-10T09:00:00+01:00", until="2025-03-12T09:00:00+01:00",
            gpu_seconds=4 * 48 * H, planned=False, reason="<b>Xid 79")])

        report = self.from_each_source("2025-03", "--where", "node=gpu[03-04]")
        self.assertEqual((report["total"]["gpu_seconds"], report["capacity"]["gpus"], codes(report)), (4 * H, 16, []))
        report = self.report("2025-03", "--by", "node", "-g", 100)
        self.assertEqual((seconds_by(report, "node")["gpu03"], codes(report)), (4 * H, []))

    def test_a_number_of_gpus_in_a_dump_is_not_that_of_a_node(self):
        self.answer_nodes()
        self.gpuacct("2025-03", "-g", 100, "-w", "dump")
        self.assertIn(self.report("-r", "dump", "--where", "node=gpu01")["capacity"]["gpus"], (4, None))

    def test_outages_are_shown_to_people(self):
        self.answer_nodes()
        question = ("2025-03", "--by", "node", "--show", "capacity")
        self.assertRegex(self.gpuacct(*question).stdout, r"gpu02 +2025-03-10 09:00 +2025-03-12 09:00 +192.00 +<b>Xid 79\n")
        self.assertIn("&lt;b&gt;Xid 79", self.gpuacct(*question, "-f", "html").stdout)
        mail = email.message_from_string(self.gpuacct(*question, "-e", "pi@example.org", "--dry-run").stdout,
                                         policy=email.policy.default)
        self.assertIn("<b>Xid 79", mail.get_body(["plain"]).get_content())
        self.assertIn("&lt;b&gt;Xid 79", mail.get_body(["html"]).get_content())
        self.assertIn("No node was down", self.gpuacct(*question, "--where", "node=gpu01").stdout)
