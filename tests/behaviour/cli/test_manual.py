"""The manual names all that the program has, and its examples run."""
import gzip
import json
import re
import shlex
import shutil

from harness import BUILD, DATA, ROOT
from metering import Dashboard
from replayed import ReplayedCase

MAN = ROOT / "man"
README, PAGES = ROOT / "README.md", sorted(MAN.glob("*.[1-8]"))
COUNTING, MONEY = MAN / "gpuacct-counting.7", MAN / "gpuacct-money.7"
COMMANDS = [], ["recent"], ["check"], ["archive"], ["meter"], ["ray"], ["record"]


def entries(page, section=None):
    """What an mdoc page defines: the words in the heads of its lists' items, as they are typed."""
    text = page.read_text()
    if section:
        text = re.search(r"^\.Sh %s\n(.*?)^\.Sh" % section, text, re.S | re.M).group(1)
    heads = " ".join(re.findall(r"^\.(?:It|Ss) (.*)", text, re.M))
    heads = re.sub(r"\bFl (\\-)?", lambda match: "--" if match.group(1) else "-", heads)
    return set(re.findall(r"#?[-\w]+", re.sub(r"\bAr \S+", "", heads)))


def displayed(page):
    """The text of a page's literal displays."""
    return "".join(re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", page.read_text(), re.S | re.M))


def code(path):
    """All that a page or the README sets as code, in a display or within a sentence."""
    if path.suffix == ".md":
        return "\n".join(map("".join, re.findall(r"```\w*\n(.*?)```|`(.*?)`", path.read_text(), re.S)))
    spans = re.findall(r"^\.(?:Dl|Ql|Ic) (.*?)(?: [.,;:])?$", path.read_text(), re.M)
    return displayed(path).replace("\\e\n    ", "") + "\n".join(spans)


def examples(text):
    """Whatever follows the program's name, be it after a prompt, a path or a crontab's fields."""
    found = re.findall(r"(?:^|[ /])gpuacct +(\S.*)", text, re.M)
    return [line for line in found if line.split() not in [*COMMANDS, ["-r"]]]


class Manual(ReplayedCase):
    def choices(self, *arguments):
        message = self.refused(*arguments, status=2, saying="hoose from").stderr
        return message.split("hoose from ")[1].strip().split(", ")

    def test_it_names_every_option(self):
        named = re.findall(r"^ gpuacct (\w+) +[A-Z]", self.gpuacct("--help").stdout.split("Other commands")[1], re.M)
        self.assertEqual([[]] + [[name] for name in named], list(COMMANDS))
        for command in COMMANDS:
            usage = self.gpuacct(*command, "--help").stdout
            page = "%s.%s" % re.search(r"The manual is (\S+)\((\d)\)", usage).groups()
            usage = usage.split("\nGeneral:" if page != "gpuacct.1" else "\0")[0]
            options = {word for line in re.findall(r"^ {11}-.*|^ +-.{0,24}|^ [A-Z].*", usage, re.M)
                       for word in re.findall(r"(?<=[ |])--?[a-zA-Z][-_a-z]*", line)}
            self.assertGreater(len(options), 0 if command == ["record"] else 8)
            self.assertEqual(options - entries(MAN / page), set(), command)

    def test_it_names_every_exporter_with_its_label_and_metrics(self):
        table = re.search(r"exporters\[\] = \{\n(.*?)^\};", (ROOT / "src/busy/exporters.c").read_text(), re.S | re.M)
        rows = re.findall(r"^\t\{(.*?)^\t\}", table.group(1), re.S | re.M)
        self.assertEqual(len(rows), len(re.findall(r"^\t\S", table.group(1), re.M)) / 2)
        self.assertGreater(len(rows), 2)
        section = re.search(r"^\.Ss Prometheus\n.*?^\.El", (MAN / "gpuacct-busy.7").read_text(), re.S | re.M).group()
        items = [set(re.findall(r"[-\w]+", item)) for item in section.split("\n.It ")[1:]]
        self.assertEqual(len(items), len(rows))
        for row, item in zip(rows, items):
            origin, job_label = re.findall(r'"(.*?)"', row)[:2]
            metrics = [word for pattern in re.findall(r'\{ "(.*?)"', row) for word in re.findall(r"\w+", pattern)]
            self.assertGreater(len(metrics), 2)
            self.assertEqual({origin, job_label, *metrics} - item, set())

    def test_help_names_every_option_that_completion_offers(self):
        script = self.gpuacct("--completion", "fish").stdout
        helps = "".join(self.gpuacct(*command, "--help").stdout for command in COMMANDS)
        offered = set(re.findall(r"^complete .* -l ([-\w]+)", script, re.M))
        self.assertGreater(len(offered), 60)
        self.assertEqual(offered - set(re.findall(r"--([-\w]+)", helps)), set())

    def test_it_defines_every_key_format_and_code(self):
        page = MAN / "gpuacct.1"
        keys, measures = self.choices("--by", "?"), self.choices("--show", "?")
        self.assertEqual(set(keys + measures + self.choices("-f", "?")) - entries(page, "DESCRIPTION"), set())
        warnings = set(self.choices("--allow", "?"))
        self.assertEqual(warnings, entries(COUNTING, "WARNINGS") - {"Cm"})
        self.assertEqual(set(self.choices("check", "--allow", "?")) - warnings, entries(COUNTING, "CHECKS") - {"Cm"})

    def test_it_defines_every_column_and_member(self):
        page = MAN / "gpuacct.1"
        keys, measures = self.choices("--by", "?"), self.choices("--show", "?")
        self.write("rates", "rate\n1\n")
        self.env["GPUACCT_CONFIG"] = self.write("site.conf", "weights = %s\n" % (MAN / "examples" / "weights.csv"))
        self.write("budgets", "user,cost,from,to\njudy,1,2025-03,2025-04\n")
        columns, members = set(), set()
        for more in (["2025-03-01", "--by", ",".join(keys), "--show",
                      ",".join(set(measures) - {"budget", "due", "unused"})], ["2025-03-01", "--show", "unused"],
                     ["2025-03-01", "--budgets", "budgets", "--compare"], ["2025-03", "--show", "due"]):
            report = json.loads(self.gpuacct("--rates", "rates", "-f", "json", *more).stdout)
            row = list(report["rows"][0])
            columns.update(row[row.index("gpu_seconds"):], report["total"])
            members.update(report, report["period"], report["capacity"])
        self.assertGreater(len(columns), 15)
        self.assertEqual(columns - entries(page, "OUTPUT") - entries(MONEY, "OUTPUT"), set())
        self.assertEqual(members - set(re.findall(r'"(\w+)":', displayed(page) + displayed(MONEY))), set())

    def test_it_defines_every_column_and_note_of_a_dump(self):
        self.answer_jobs({"State": "RUNNING", "End": "Unknown"})
        self.answer("squeue", "")
        self.gpuacct("2025-03", "-u", "bob,ann", "-w", "live", "--cache", "cache")
        self.gpuacct("-r", DATA / "lab" / "old-dump-2025-02.txt", "-w", "rewritten")
        text = "".join(self.gpuacct("-c", "gzip -dcf live rewritten cache/*/*", program="sh").stdout)
        written = set(text.split("\n")[0].split("|") + re.findall(r"^#\w+", text, re.M))
        self.assertGreater(len(written), 32)
        self.assertEqual(written - entries(MAN / "gpuacct-dump.5"), set())

    def test_the_readmes_report_is_real(self):
        command, shown = re.search(r"```console\n\$ gpuacct (.*?)\n(.*?)```", README.read_text(), re.S).groups()
        self.assertEqual(self.gpuacct(*command.split()).stdout, shown)

    def test_the_readmes_questions_run_as_they_stand_and_never_ask_slurm(self):
        script = re.search(r"```sh\n(export .*?)```", README.read_text(), re.S).group(1)
        self.assertGreater(script.count("\ngpuacct "), 5)
        for name, target in ("man", MAN), ("build", BUILD):
            (self.dir / name).symlink_to(target)
        result = self.gpuacct("-ec", script, program="sh", env={"TZ": None})
        self.assertEqual(result.stderr, "")
        self.assertFalse((self.answers / "calls").exists())
        self.assertIn("11439.48", result.stdout)
        self.assertEqual(len(list(self.dir.glob("bills/*.html"))), 4)

    def test_the_tables_in_the_manual_are_read(self):
        tables = re.findall(r"^\.Ss (--\w+)\n.*?^\.Bd.*?\n(.*?)^\.Ed",
                            (MAN / "gpuacct-tables.5").read_text(), re.S | re.M)
        self.assertEqual(len(tables), 7)
        for option, text in tables:
            self.write("table", text)
            self.gpuacct("2025-03", option, "table", "--strict", *["--by", "group"] * (option == "--groups"),
                         *["--each", "account", "--dry-run"] * (option == "--contacts"),
                         *["--by", "account", "--rates", MAN / "examples/rates.csv"] * (option == "--adjustments"))

    def test_the_examples_run(self):
        dashboard = Dashboard(self)
        self.env.update(LD_LIBRARY_PATH=BUILD / "stand-in", RAY_ADDRESS=dashboard.url,
                        NVML_STAND_IN=self.write("gpus", ""), PATH="%s:/usr/bin:/bin" % self.bin)
        for name in "python", "ray", "../train":
            self.stand_in(name, "true")
        self.stand_in("sendmail", "cat >/dev/null")
        for table in (MAN / "examples").glob("*.csv"):
            self.write(table.name, table.read_bytes())
        for folder in "var/lib/gpuacct", "weeks":
            self.gpuacct("archive", folder, "2025-Q1")
        self.write("old.txt", (DATA / "lab" / "epoch-2025-02.txt").read_bytes())

        self.write("jobs.gz", gzip.compress(b"ann,1738400000,1738403600,01:00:00,gres/gpu=1\n"))
        self.env["GPUACCT_CONFIG"] = self.write("site.conf", "rates = rates.csv\nbudgets = grants.csv\n"
                                                "archive = var/lib/gpuacct\njournal = var/lib/gpuacct-journal\n")
        (self.dir / "records").mkdir()

        found = {path.name: examples(code(path)) for path in [README, *PAGES]}
        self.assertEqual({name for name in found if not found[name]},
                         {"gpuacct-dump.5", "gpuacct-journal.5", "gpuacct-tables.5"})
        # It is for slurmd, and always exits 0. The lab's prolog is this file.
        for line in found.pop("gpuacct-record.8"):
            self.assertIn("gpuacct %s\n" % line, (MAN / "examples" / "prolog-epilog").read_text())
        for command in COMMANDS[:-1]:
            usage = self.gpuacct(*command, "--help").stdout
            name = " ".join([*command, "--help"])
            found[name] = examples(usage.split("Examples:")[1].split("\n\n")[0])
            self.assertTrue(found[name], name)
        for source, lines in found.items():
            for line in lines:
                with self.subTest(line, source=source):
                    self.run_example(line, dashboard.url)

    def run_example(self, line, dashboard):
        # Without its comment and what the shell would do, and inside the test's own folder.
        words = shlex.split(re.sub(r"(  | >).*|\$\(.*?\)", "", line).replace(" /", " ./"))
        server = dashboard if words[0] == "ray" else "records"
        words = [server if word.startswith("http") else word for word in words]
        if words[0] not in ("meter", "ray"):
            words += ["--now", "2025-04-02T09:00"]
        elif "--" not in words:
            words[1:] += ["--duration", "0.1"]
        self.gpuacct(*words)

    def test_the_usual_questions_run_on_the_installed_examples_and_ask_slurm_for_no_job(self):
        shutil.copytree(MAN / "examples", self.dir, dirs_exist_ok=True)
        self.stand_in("sendmail", "cat >/dev/null")
        lines = examples(displayed(MAN / "gpuacct-examples.7"))
        self.assertGreater(len(lines), 20)
        for line in lines:
            with self.subTest(line):
                self.run_example(line + " --config sample.conf", None)
                self.assertEqual(self.calls("sacct"), [])

    def test_the_configurations_are_read(self):
        shown = {path.name: re.findall(r"^ *([-a-z]+ = .*\n)", code(path), re.M) for path in [README, *PAGES]}
        self.assertEqual({name for name in shown if shown[name]}, {"README.md", "gpuacct.conf.5", "gpuacct-money.7"})
        for lines in filter(None, shown.values()):
            self.write("site.conf", "".join(lines).replace("= /", "= "))
            self.assertIn("11439.48", self.gpuacct("2025-03", "--config", "site.conf").stdout)

    def test_references_lead_somewhere_and_the_readme_lists_every_page(self):
        names = {page.name for page in PAGES}
        self.assertEqual(set(re.findall(r"\]\(man/(\S+\.\d)\)", README.read_text())), names)
        text = "".join(path.read_text() for path in [*PAGES, *ROOT.glob("src/**/*.[ch]"), *ROOT.glob("include/**/*.h")])
        named = re.findall(r"Xr (gpuacct\S*) (\d)", text) + re.findall(r"(gpuacct[-.a-z]*)\((\d)\)", text)
        self.assertEqual({"%s.%s" % pair for pair in named}, names)

    def test_no_heading_loses_its_first_word_to_a_macro(self):
        for page in PAGES:
            self.assertEqual(re.findall(r"^\.(?:It|Ss) (?:An|At|In|No) .*", page.read_text(), re.M), [], page.name)

    def test_the_changes_begin_with_this_release(self):
        version = self.gpuacct("--version").stdout.split()[1]
        self.assertEqual(re.findall(r"^\.Sh (\d.*)", (MAN / "gpuacct-changes.7").read_text(), re.M)[0], version)
