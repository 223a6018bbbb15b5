"""What the formats look like from outside: to a parser, in a browser, on a terminal."""
import csv
import io
import itertools
import re

from harness import Case
from messages import Page
from small_dumps import FEBRUARY, ODD_NAMES, dump, odd_names, two_users
from terminal import shown_on_terminal

REPORT = FEBRUARY + ("-r", "jobs.txt")


class Html(Case):
    def page(self, jobs, *arguments):
        self.write("jobs.txt", jobs)
        self.gpuacct(*arguments, "-r", "jobs.txt", "-o", "report.html")
        return Page((self.dir / "report.html").read_bytes().decode())

    def test_percentage_then_warnings_then_chart_then_table(self):
        page = self.page(two_users(), *FEBRUARY, "-p", "h100,nowhere")
        places = [page.text.index(words) for words in
                  ("February 2025", "5.36%", "filter-unmatched", "by day", "66.67%")]
        self.assertEqual(places, sorted(places))

    def test_it_runs_nothing_and_fetches_nothing(self):
        page = self.page(odd_names(), *FEBRUARY, "--by", "run")
        self.assertFalse(page.tags & {"script", "img", "link", "a", "iframe", "object"})
        self.assertFalse([name for name in page.attributes if re.match("on|src|href", name)])
        self.assertNotRegex(page.source, r"url\(|@import|https?:")
        self.assertEqual({row[1] for row in page.rows[:-1]}, set(ODD_NAMES.values()))

    def test_without_capacity_it_leads_with_the_hours(self):
        page = self.page(two_users(), "2025-02")
        self.assertIn("\n72.00\nGPU-hours were used\n", page.text)
        self.assertNotIn("available", page.text)

    def test_a_month_with_no_jobs(self):
        page = self.page(two_users(), "2025-01", "-g", 2)
        self.assertIn("\n0.00%\n", page.text)
        self.assertEqual(page.rows, [])


class Spreadsheets(Case):
    def test_names_come_back_as_text(self):
        self.write("jobs.txt", odd_names())
        wanted = {"'" * (name[0] in "=-") + name for name in ODD_NAMES.values()}
        rows = csv.reader(io.StringIO(self.gpuacct(*REPORT, "-f", "csv", "--no-header").stdout))
        self.assertEqual({row[0]: row[1] for row in rows}, dict.fromkeys(wanted, "86400"))

        lines = self.gpuacct(*REPORT, "-f", "tsv", "--no-header").stdout.splitlines()
        self.assertEqual([line.split("\t")[1] for line in lines], ["86400"] * len(ODD_NAMES))


class Terminal(Case):
    TABLE = REPORT + ("--by", "user,partition")

    def setUp(self):
        super().setUp()
        self.write("jobs.txt", two_users())

    def shown(self, columns=80, asked=TABLE, **env):
        text = shown_on_terminal(self, columns, *asked, **env)
        self.assertIn("5.36%", text)
        return text

    def test_a_pipe_gets_plain_text(self):
        text = self.gpuacct(*self.TABLE, env={"TERM": "xterm", "LANG": "C.UTF-8"}).stdout
        self.assertRegex(text, r"\n  alice +h100 +48\.00 +66\.67% +1\n")
        self.assertNotIn("\033", text)

    def test_a_terminal_gets_bars_and_colour(self):
        self.assertRegex(self.shown(), "alice .*\033\\[36m█+")
        self.assertRegex(self.shown(LANG="C"), "alice .*#+")

    def test_the_bars_have_a_heading(self):
        lines = self.shown(120, self.TABLE + ("--show", "capacity"), NO_COLOR="1").splitlines()
        heading, row = (next(line for line in lines if word in line) for word in ("Share", "█"))
        self.assertEqual(heading[row.index("█"):], "GPU-hours")

    def test_colour_can_be_declined(self):
        self.assertNotIn("\033", self.shown(NO_COLOR="1") + self.shown(TERM="dumb"))

    def test_bars_fit_the_width(self):
        lines = [line for line in self.shown(60, NO_COLOR="1").splitlines() if "█" in line]
        self.assertEqual(len(lines), 2)
        self.assertLess(max(map(len, lines)), 60)

    def test_no_row_wraps_and_no_figure_that_was_asked_for_is_lost(self):
        self.write("jobs.txt", dump([(b"a" * 150, 3, 2), ("漢".encode() * 50, 10, 1)]))
        self.write("rates.csv", "rate\n1000\n")
        wide = ("--show", "capacity,peak,failed,shards,busy", "--rates", "rates.csv")
        for columns, asked in itertools.product((40, 80, 132), (
                ("--by", "user"), ("--by", "run"), ("--by", "run", *wide),
                ("--by", "user,partition,state,size,day,week,month,rate", *wide))):
            with self.subTest(columns=columns, asked=asked):
                text = self.shown(columns, REPORT + asked, NO_COLOR="1")
                table = text[text.index("\r\n\r\n"):text.index("Overall")]
                self.assertLessEqual(max(len(line) + line.count("漢") for line in table.splitlines()), columns)
                self.assertIn("a…", table)
                for figure in ["48.00"] + ["48000.00", "1344.00", "MPS-hours"] * ("--show" in asked):
                    self.assertIn(figure, table)
                self.assertIn("a" * 150, self.gpuacct(*REPORT, *asked).stdout)
        self.assertLessEqual(max(len(line) + line.count("漢") for line in self.shown(80, REPORT).splitlines()), 80)

    def test_the_cost_and_what_is_left_stay_beside_the_name(self):
        self.write("rates.csv", "rate\n1000\n")
        self.write("grants.csv", "user,cost,from,to\nalice,50000,2025-02,2025-12\n")
        asked = REPORT + ("--show", "capacity,peak,failed,shards", "--rates", "rates.csv", "--budgets", "grants.csv")
        for keys in "user", "user,partition,state", "run":
            text = self.shown(80, asked + ("--by", keys), NO_COLOR="1")
            self.assertRegex(next(line for line in text.splitlines() if "alice" in line), r" 48000\.00 .* 2000\.00")
        self.assertRegex(self.gpuacct(*asked).stdout, "Runs +Available.* Peak .* Cost +Budget +Left")

    def test_a_bill_does_not_end_with_the_down_time(self):
        self.write("rates.csv", "rate\n1\n")
        self.write("budgets.csv", "user,gpu_hours\nalice,50\n")
        self.gpuacct(*REPORT, "-w", "dump")
        self.write("dump", re.sub(r"(?m)^#gpus (\d+) .*\n", lambda note: note[0] + "#down %s %d 1 - -\n" % (
            note[1], int(note[1]) + 3600), (self.dir / "dump").read_text()))
        for more, has_it in ("", True), ("--rates rates.csv", False), ("--budgets budgets.csv", False), (
                "--rates rates.csv --show capacity", True):
            asked = ("-r", "dump", "--by", "user", *more.split())
            self.assertEqual("GPU-Hours Down" in self.shown(80, asked), has_it, more)
            self.assertIn("GPU-Hours Down", self.gpuacct(*asked).stdout)

    def test_runs_fit_80_columns_in_one_table_that_says_what_it_lacks(self):
        self.write("jobs.txt", dump([(b"alice.smith", 3, 2), (b"bob", 10, 1)]))
        text = self.shown(80, REPORT + ("--by", "run"), NO_COLOR="1")
        self.assertRegex(text, r"\n  1 +alice.smith +alice.smith +COMPLETED +3 Feb 00:00 +2 +48.00\r")
        self.assertIn("Not shown: Share, End.", text)


class PrometheusLabels(Case):
    def setUp(self):
        super().setUp()
        self.write("jobs.txt", two_users())

    def series(self, *arguments):
        lines = self.gpuacct(*REPORT, "-f", "prometheus", *arguments).stdout.splitlines()
        return [line.rsplit(" ", 1)[0] for line in lines if line[0] != "#"]

    def test_every_series_has_them(self):
        labelled = self.series("--prometheus-label", "period=month", "--prometheus-label", 'site=a"b\\=\n')
        common = 'period="month",site="a\\"b\\\\=\\\\x0a"'
        self.assertEqual(labelled, [name.replace("{", "{%s," % common) if "{" in name else "%s{%s}" % (name, common)
                                    for name in self.series()])

    def test_statements_share_no_series(self):
        self.write("jobs.txt", "JobID|User|Account|Start|End|AllocTRES\n" + "".join(
            "%d|%s|%s|2025-02-03T00:00:00|2025-02-04T00:00:00|gres/gpu=1\n" % (number, name, name)
            for number, name in enumerate(("ann", "bob"), 1)))
        series = []
        for key in "user", "account":
            self.gpuacct(*REPORT, "--each", key, "--by", "user", "--prometheus-label", "a=b", "-o", key + "/{}.prom")
        for path in self.dir.glob("*/*.prom"):
            series += [line.rsplit(" ", 1)[0] for line in path.read_text().splitlines() if line[0] != "#"]
        self.assertEqual(len(set(series)), len(series))
        self.assertIn('gpuacct_overall_gpu_seconds{a="b",statement_account="ann"}', series)
        self.assertIn('gpuacct_gpu_seconds{a="b",statement_user="bob",user="bob"}', series)

    def test_what_prometheus_would_refuse(self):
        for label, saying in [("month", "NAME=VALUE"), ("a=", "NAME=VALUE"), ("=b", "no label"), ("1a=b", "no label"),
                              ("a-b=c", "no label"), ("__name__=b", "no label"), ("code=b", "already"),
                              ("statement_user=b", "already"), ("user=b", "already")]:
            self.refused(*REPORT, "-o", "gpu.prom", "--prometheus-label", label, status=2, saying=saying)
        self.refused(*REPORT, "-o", "gpu.prom", *["--prometheus-label", "a=b"] * 2, status=2, saying="already")
        self.refused(*REPORT, "-o", "gpu.prom", "--by", "gpu-type", "--prometheus-label", "gpu_type=b", status=2, saying="already")
        self.refused(*REPORT, "--prometheus-label", "a=b", status=2, saying="-f prometheus")
