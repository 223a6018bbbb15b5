"""Rates, budgets, groups, capacity and saved sinfo output."""
import csv
import io

from harness import DATA, ROOT, Case, codes, seconds_by
from replayed import ReplayedCase

RATES = (ROOT / "tests" / "lab" / "rates-2025.csv").read_text()
# From the history, by arithmetic.
COSTS = {"biology": "3072.77", "language": "6660.87", "physics": "3230.18", "vision": "6827.94"}

# ann holds 2 GPU-hours of a100 on the 10th; ben 1 of t4 and 3 of no known type on the 20th.
JOBS = """\
JobID|User|Account|Partition|QOS|State|Start|End|AllocTRES
1|ann|physics|gpu|normal|COMPLETED|2025-03-10T00:00:00|2025-03-10T02:00:00|gres/gpu:a100=1,gres/gpu=1
2|ben|art|viz|low|FAILED|2025-03-20T00:00:00|2025-03-20T01:00:00|gres/gpu:t4=1,gres/gpu=4
"""


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


class OnTheHistory(ReplayedCase):
    def test_capacity_by_type_and_by_partition(self):
        self.gpuacct("2025-02..2025-03", "-w", "dump")
        for source in [], ["-r", "dump"]:
            rows = self.report("2025-02", "--by", "gpu-type", "--show", "capacity", *source)["rows"]
            self.assertEqual([(r["gpu_type"], r["gpu_seconds"], r["available_gpu_seconds"]) for r in rows],
                             [("h100", 21215369, 28742400), ("a100", 12538639, 19353600),
                              ("t4", 1996504, 4838400), ("v100", 1552970, 4838400)])
            row = self.report("2025-03", "--by", "partition", "--show", "capacity", *source)["rows"][1]
            self.assertEqual([row[c] for c in ("partition", "gpu_seconds", "available_gpu_seconds", "down_gpu_seconds")],
                             ["gpu", 10465793, 21398400, 691200])

    def test_idle_gpus_get_a_row(self):
        rows = self.report("2025-08", "--by", "partition", "--show", "capacity")["rows"]
        self.assertEqual({row["partition"]: row["available_gpu_seconds"] // (744 * 3600) for row in rows},
                         {"debug": 4, "gpu": 8, "h100": 16, "viz": 4})

    def test_a_rate_on_a_parent_account_is_not_silently_idle(self):
        self.answer("assoc", "Cluster|Account|ParentName\nlab|root|\nlab|science|root\nlab|physics|science\n")
        for rates, expected in ("science,2\n", ["filter-unmatched"]), ("science,2\nphysics,2\n", []):
            self.write("rates.csv", "account,rate\n,1\n" + rates)
            self.assertEqual(codes(self.report("2025-03-01", "--rates", "rates.csv")), expected)

    def test_rates_as_spreadsheets_save_them(self):
        self.gpuacct("2025-03", "-w", "dump")
        header, *lines = RATES.splitlines(True)
        german = RATES.replace(",", ";").replace(".", ",").replace("2025-03-15", "15.03.2025")
        for name, text in {
                "clean": RATES, "reversed": header + "".join(reversed(lines)), "german": german,
                "excel": "\ufeffOur prices;;;;\r\n;;;;\r\n" + german.replace("\n", "\r\n"),
                "shouting": RATES.upper().replace(",", " , "), "tabs": RATES.replace(",", "\t").encode("utf-16"),
                "american": RATES.replace("2025-03-15", "3/15/2025").replace("2.", "$2.").replace("0.5", "50%"),
        }.items():
            with self.subTest(name):
                self.write("rates.csv", text)
                arguments = ("-r", "dump", "--by", "account", "--rates", "rates.csv", "--strict")
                self.assertEqual({r["account"]: r["cost"] for r in rows_of(self.gpuacct(*arguments, "-f", "csv"))}, COSTS)
                self.assertIn('"cost": 19791.76', self.gpuacct(*arguments, "-f", "json").stdout)


class OnTwoJobs(Case):
    def setUp(self):
        super().setUp()
        self.write("jobs", JOBS)

    def arguments(self, option, text, *more):
        self.write("table.csv", text)
        capacity = [] if option == "--capacity" else ["-g", 8]
        return ("2025-03", "-r", "jobs", *capacity, option, "table.csv", *more)

    def rows(self, *arguments):
        return rows_of(self.gpuacct(*self.arguments(*arguments), "-f", "csv"))

    def test_utf16_needs_its_mark(self):
        for encoding in "utf-16-le", "utf-16-be":
            self.refused(*self.arguments("--rates", "rate\n1\n".encode(encoding)),
                         saying=["table.csv", "byte order mark", "UTF-8"])

    def test_prices(self):
        for rates, expected in [
                ("rate\n0.0025\n", {"ann": "0.01", "ben": "0.01"}),
                ("rate\n0.00249999999999999999999999\n", {"ann": "0.00", "ben": "0.01"}),
                ("user,gpu_type,rate\n,,1\n,t4,10\nben,t4,100\n", {"ann": "2.00", "ben": "103.00"}),
                ("gpu_type,rate\nunknown,1\na100,0\nt4,0\n", {"ann": "0.00", "ben": "3.00"}),
                ("state,qos,rate,factor\n,,8,\nfailed,,,0.5\n,low,,0.25\n", {"ann": "16.00", "ben": "4.00"}),
                ("from,rate\n,1\n2025-03-10 01:00,3\n", {"ann": "4.00", "ben": "12.00"}),
                ("from,rate\n,1\n2025-03-10T02:00+01:00,3\n2025-04,9\n", {"ann": "4.00", "ben": "12.00"}),
                ("user,rate\n# ann,7\n,1\n\u00a0ben\u00a0 ,2\n", {"ann": "2.00", "ben": "8.00"}),
                ("user;rate\nann;1.250\nben;0,5\n", {"ann": "2500.00", "ben": "2.00"})]:
            with self.subTest(rates):
                self.assertEqual({r["user"]: r["cost"] for r in self.rows("--rates", rates)}, expected)

    def test_invoice_lines(self):
        rows = self.rows("--rates", "from,rate,factor\n,1,\n,,0.125\n2025-03-10T01:30,2,\n", "--by", "user,rate")
        # ann's 18.75 and 12.5 cents come to 31, and the larger remainder gets the odd one.
        self.assertEqual([(r["user"], r["rate"], r["gpu_seconds"], r["cost"]) for r in rows],
                         [("ben", "0.25", "14400", "1.00"), ("ann", "0.125", "5400", "0.19"),
                          ("ann", "0.25", "1800", "0.12")])

    def test_bad_tables_name_file_and_line(self):
        for option, text, *saying in [
                ("--rates", "gpu_typ,rate\nx,1\n", "table.csv:1", "did you mean gpu_type"),
                ("--rates", "rate,Rate\n1,1\n", "table.csv:1", "twice"),
                ("--rates", "user\nann\n", "table.csv:1", "rate or factor"),
                ("--rates", "rate\n", "no row"), ("--rates", "", "table.csv"),
                ("--rates", "user,rate\nann,1\n\nben,free\n", "table.csv:4", '"free"'),
                ("--rates", "rate\n-1\n", "table.csv:2", '"-1"'),
                ("--rates", "user,rate\nann,\n", "table.csv:2", "no rate"),
                ("--rates", "user,,rate\nann,x,1\n", "table.csv:2", "no heading"),
                ("--rates", "user,rate\nann,1,50\n", "table.csv:2"),
                ("--rates", 'user,rate\n"ann,ben",1\n', "table.csv:2", "list"),
                ("--rates", "user;rate\n;1,250\n", "table.csv:2", "ambiguous"),
                ("--rates", "user,rate\nann,$1\nben,\u20ac1\n", "table.csv:3", "one currency"),
                ("--rates", "from,rate\n,1\n03/04/2025,2\n", "table.csv:3", "03/04/2025"),
                ("--rates", "user,rate\nann,1\nANN,2\n", "table.csv:3", "line 2"),
                ("--rates", "user,qos,rate\n,,1\nben,,1\n,low,2\n", "table.csv:4", "line 3", "job 2"),
                ("--rates", "user,rate\nann,1\n", "no rate", "job 2", "ben"),
                ("--rates", "from,rate\n2025-03-15,1\n", "no rate", "job 1"),
                ("--rates", "rate,factor\n0.%s,\n,0.%s\n" % ("3" * 30, "7" * 30), "table.csv:3", "too many digits"),
                ("--rates", "rate,factor\n999999999999,\n,999999999999\n", "too large"),
                ("--rates", "from,rate\n,1\n########,2\n", "table.csv:3", "########"),
                ("--rates", "gpu_type,rate,factor\nt4,2,50\n", "table.csv:2", "both"),
                ("--rates", "t4,2\ngpu_type,rate\n,1\n", "table.csv:1", "above the header"),
                ("--budgets", "user\tgpu_hours\nann\t2.500\n", "table.csv:2", "ambiguous"),
                ("--rates", "cluster,rate\nlab,1\n", "Cluster column"),
                ("--budgets", "user,account,cost\na,b,1\n", "table.csv:1", "one --by key"),
                ("--budgets", "user,gpu_hours\nann,1\nann,2\n", "table.csv:3", "line 2"),
                ("--groups", "user,group\nann,a\nann,b\n", "table.csv:3", "line 2"),
                ("--capacity", "gpus\n2.5\n", "table.csv:2", "whole number"),
                ("--capacity", "partition,gpus\n,8\ngpu,4\n", "table.csv:3", "overlaps line 2"),
                ("--capacity", "cluster,partition,gpus\na,gpu,8\n,viz,4\n", "every row")]:
            with self.subTest(text):
                self.refused(*self.arguments(option, text), saying=saying)

    def test_a_selector_that_matches_nothing_is_probably_mistyped(self):
        for option, text in [("--rates", "gpu_type,rate\n,1\na1000,2\n"), ("--rates", "state,rate\n,1\nfialed,2\n"),
                             ("--budgets", "user,gpu_hours\nann,1\nbne,2\n"),
                             ("--budgets", "user,gpu_hours\n,1\nbne,2\n"), ("--budgets", "month,gpu_hours\n2025-04,1\nMar-25,2\n"),
                             ("--budgets", "state,gpu_hours\nfailed,1\ndone,2\n"), ("--groups", "user,group\n,Rest\nbne,A\n"),
                             ("--capacity", "partition,gpus\ngpu,4\nvis,4\n")]:
            report = self.report(*self.arguments(option, text))
            self.assertEqual(codes(report), ["filter-unmatched"])
            self.assertIn("table.csv:3", report["warnings"][0]["message"])

    def test_a_list_may_name_people_who_ran_nothing(self):
        self.assertEqual(codes(self.report(*self.arguments("--budgets", "user,gpu_hours\nann,1\nben,1\ncat,1\n"))), [])
        for people, expected in ("ann ben cat", []), ("ann bne", ["filter-unmatched"]):
            text = "user,group\n" + "".join(name + ",all\n" for name in people.split())
            self.assertEqual(codes(self.report(*self.arguments("--groups", text, "--by", "group"))), expected)

    def test_budgets(self):
        columns = ("gpu_hours", "budget", "budget_remaining", "budget_used_percent")
        rows = self.rows("--budgets", "Account;GPU hours\nPhysics;1,6\nmusic;10\n")
        self.assertEqual({r["account"]: [r[c] for c in columns] for r in rows},
                         {"art": ["4.00", "", "", ""], "physics": ["2.00", "1.60", "-0.40", "125.00"],
                          "music": ["0.00", "10.00", "10.00", "0.00"]})
        self.write("rates.csv", "rate\n1.5\n")
        rows = self.rows("--budgets", "user,cost\nann,12\ncat,5\n", "--rates", "rates.csv", "-u", "ann")
        self.assertEqual([[r[c] for c in ("user", "cost") + columns[1:]] for r in rows],
                         [["ann", "3.00", "12.00", "9.00", "25.00"]])
        self.refused(*self.arguments("--budgets", "user,cost\nann,1\n"), status=2, saying="--rates")
        self.refused(*self.arguments("--budgets", "user,gpu_hours\nann,1\n", "--by", "qos"), status=2, saying="--by user")

    def test_remarks_are_passed_over(self):
        for name in "note", "Notes", "comment", "REMARKS", "Description", "#ticket", "# why":
            text = 'user,%s,rate,#\nann,"new, since May",1,a\n,just a remark,,\nben,,2,\n' % name
            self.assertEqual({r["user"]: r["cost"] for r in self.rows("--rates", text)}, {"ann": "2.00", "ben": "8.00"})
        self.refused(*self.arguments("--rates", "usr,rate,note\nann,1,x\n"), saying=["table.csv:1", "usr"])
        for number in "2,50", "1,250.50":
            self.refused(*self.arguments("--rates", "rate,note\n%s\n" % number), saying=["table.csv:2", "rest of the number"])

    def test_a_total_at_the_foot_is_no_row(self):
        for foot in "Total,10,", "TOTAL:,,", "Grand total,10,\n,,checked", ",10,total", "Sum,10,\nTotal,10,":
            rows = self.rows("--budgets", "user,gpu_hours,note\nann,10,\n%s\n" % foot)
            self.assertEqual({r["user"]: r["budget"] for r in rows}, {"ann": "10.00", "ben": ""})
        rows = self.rows("--budgets", "user,gpu_hours\ntotal,5\nann,10\n")
        self.assertEqual({r["user"]: r["budget"] for r in rows}, {"ann": "10.00", "ben": "", "total": "5.00"})
        report = self.report(*self.arguments("--capacity", "partition,gpus\ngpu,4\nviz,4\nTotal,8\n"))
        self.assertEqual((report["capacity"]["gpus"], codes(report)), (8, []))

    def test_a_no_break_space_is_a_space(self):
        text = "user,group\u00a0\nann,Life\u00a0sciences\nben,Life sciences\n"
        for content in text, text.encode("latin-1"), text.replace("\u00a0", "\u202f"):
            self.assertEqual(seconds_by(self.report(*self.arguments("--groups", content)), "group"), {"Life sciences": 21600})

    def test_groups(self):
        for text, expected in [("user,group\nann,\"Arts, Fine\"\n", {"Arts, Fine": 7200, "unknown": 14400}),
                               ("user,group\nann,ARTS\nben,Arts\n", {"Arts": 21600}),
                               ("user,account,group\n,art,B\nben,,A\n,,Rest\n", {"A": 14400, "Rest": 7200})]:
            self.assertEqual(seconds_by(self.report(*self.arguments("--groups", text, "--by", "group")), "group"), expected)

    def test_capacity_table(self):
        table = "from,partition,gpu_type,gpus\n,gpu,a100,4\n2025-03-11,gpu,a100,6\n2025-03-21,viz,t4,2\n"
        days = {"gpu": 4 * 10 + 6 * 21, "viz": 2 * 11}
        report = self.report(*self.arguments("--capacity", table.upper(), "--by", "partition", "--show", "capacity"))
        self.assertEqual({r["partition"]: r["available_gpu_seconds"] / 86400 for r in report["rows"]}, days)
        self.assertEqual(report["capacity"]["available_gpu_seconds"], sum(days.values()) * 86400)
        self.assertEqual(self.report(*self.arguments("--capacity", table, "-p", "gpu"))["capacity"]["gpus"], 5.35)

        for start in "2025-03-05", "2025-06-01":
            report = self.report(*self.arguments("--capacity", "from,gpus\n%s,4\n" % start))
            self.assertEqual((report["capacity"]["gpus"], codes(report)), (4, ["capacity-today"]))
        self.refused(*self.arguments("--capacity", "gpus\n4\n", "-p", "gpu"), saying="partition")

    def test_one_row_can_be_over_its_capacity_or_have_none(self):
        for table, code in ("gpu,8\nviz,0\n", "over-capacity"), ("gpu,8\n", "capacity-unknown"):
            arguments = self.arguments("--capacity", "partition,gpus\n" + table, "--by", "partition", "--show", "capacity")
            report = self.report(*arguments)
            self.assertEqual(codes(report), [code])
            self.assertIn("partition viz", report["warnings"][0]["message"])

    def test_a_type_that_only_sinfo_has_matches_no_job(self):
        report = self.report("2025-03", "-r", "jobs", "--sinfo", DATA / "lab" / "sinfo.txt", "--gpu-type", "h100")
        self.assertEqual(codes(report), ["filter-unmatched"])

    def test_runs_that_look_alike_keep_their_own_rows(self):
        row = "|1|2025-03-10T00:00:00|2025-03-10T01:00:00|gres/gpu=1\n"
        self.write("jobs", "Cluster|JobID|Start|End|AllocTRES\na" + row + "b" + row)
        rows = self.report("2025-03", "-r", "jobs", "--by", "run")["rows"]
        self.assertEqual([row["gpu_seconds"] for row in rows], [3600, 3600])

    def test_a_bare_number_cannot_be_split(self):
        arguments = ("2025-03", "-r", "jobs", "-g", 8, "--by", "partition", "--show", "capacity")
        report = self.report(*arguments)
        self.assertEqual(([r["available_gpu_seconds"] for r in report["rows"]], codes(report)),
                         ([None, None], ["capacity-unknown"]))
        self.assertEqual(self.report(*arguments, "-p", "gpu")["rows"][0]["available_gpu_seconds"], 8 * 744 * 3600)

    def test_saved_sinfo_output(self):
        """The lab has 28 GPUs, 8 of them in the partition gpu. Text is what the refusal says."""
        for name, whole, partition in [
                ("every-field", 28, 8), ("commas", 28, "no partitions"), ("wide", 28, 8),
                ("cluster-line", 28, "no partitions"), ("counts", 28, "no partitions"),
                ("host-lists", 28, "no partitions"), ("partition-counts", "may be the same", 8),
                ("cloud-off", 28, 8), ("cloud-or-saving", "idle~", "idle~"),
                ("counts-by-node", "may be the same", "may be the same"),
                *((name + "-no-header", "needs its header", "needs its header")
                  for name in ("spaces", "counts", "numbers")),
                ("cut-gres", "cut short", "cut short"), ("run-together", "run together", "run together"),
                ("run-together-no-header", "cut short", "cut short"), ("no-gres", "GRES", "GRES")]:
            for more, expected in ([], whole), (["-p", "gpu"], partition):
                with self.subTest(name, more=more):
                    arguments = ("2025-03", "-r", "jobs", "--sinfo", DATA / "sinfo" / (name + ".txt"), *more)
                    if isinstance(expected, str):
                        self.refused(*arguments, saying=[name, expected, "sinfo -a -N"])
                    else:
                        self.assertEqual(self.report(*arguments)["capacity"]["gpus"], expected)
