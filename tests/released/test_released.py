"""A script that was written against a released gpuacct keeps working, and its files still open.

Data and statuses are compared. Messages, help and pages are for people, and may change.
"""
import csv
import json
import os
import re
import shlex
import shutil

from harness import BUILD, DATA, PROGRAM, ROOT, codes
from messages import Mail
from replayed import ReplayedCase

RELEASED = os.environ["GPUACCT_RELEASED"].split()
NOW = ["--now", "2025-06-02T09:00"]

PERIODS = """2025 2|2025-03|2025|2025-Q1|2025-W11|2025-03-30|2025-01..2025-04|2024-12|2025-08
|last-month|this-month|last-week|yesterday|today|last-quarter|this-year|last-year --year-starts apr
|--since 2025-03-10T12:34:56 --until 2025-03-11|--since @1741600000|2025-03 --tz Asia/Kolkata
|--since '2025-3-9 8:00+01' --until 2025-03-10T24:00|2025-03 --tz CET-1CEST,M3.5.0,M10.5.0/3"""
FILTERS = """-p h100|-p gpu,debug|-p=viz|-ph100|-M lab|-M all|-A physics|-A OPTICS|-u alice,bob
|--qos low|--gpu-type h100|-u nobody|-p h1000|-g 30|-g=1|--n_gpus 8 --strict
|-g 1 --strict --allow over-capacity|--capacity capacity.csv|--sinfo lab/sinfo.txt|--timeout 30.5"""
KEYS = "user account group partition qos cluster gpu-type state size run day week month".split()
SHAPES = """--top 3|--by account,gpu-type --top 5|--by gpu-type --show capacity,peak,wait,failed,shards
|--by partition,week --show capacity|--by account --rates rates.csv|--by run,rate --rates rates.csv
|--budgets hours.csv|--budgets money.csv --rates rates.csv|--groups groups.csv|--no-header"""
RECENT = """|-r h100|--days 80 --at 12:30|--days 90 --no-correction|--days 70 --by account"""
MISTAKES = """|2025 13|2025-02-30|lastmonth|2025-04..2025-01|2025-03 --by colour|2025-03 --show x
|2025-03 -f pdf|2025-03 -g 0|2025-03 --top -1|2025-03 --tz Mars/Base|2025-03 --tz UTC+1
|2025-03 --bogus|2025-03 -r absent|2025-03 --rates absent|2025-03 --by rate|2025-03 --refresh
|2025-03 --dry-run|2025-03 --columns User|2025-03 -o x.pdf|--until 2025-03-01|2025-03 -e -x
|2025-03 --by run -f prometheus|recent 2025-03|recent --at 25:00|check|check 2025-03 -f csv
|2025-03 --timeout 0|--since 2025-03-30T02:30|--since 2025-03-10T25:00|--since soon"""


# Files that a release refused or got wrong. expected.tsv has their right answers.
MISREAD = """same-run-raw-id.txt same-run-truncated.txt format-json.json array-throttle-comma.txt
stderr-notice.txt float-ids.txt budgets-remarks-total.csv sinfo-gres-cut.txt sinfo-long-no-gres.txt
sinfo-partition-counts.txt""".split()

# Of a budget of 100000 hours, 599.715 were used, and a release rounded both halves up.
CORRECTED = {"99400.29": "99400.28"}


def lines(text):
    return [shlex.split(line) for line in text.replace("\n", "").split("|")]


def within(old, new, key=""):
    """`new` as far as `old` knew it: keys and checks may be added, and messages reworded."""
    if key in ("message", "remedy", "examples", "version"):
        return old
    if key == "checks":
        return [within(check, {c["code"]: c for c in new}.get(check["code"])) for check in old]
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: within(old[name], new[name], name) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [within(*pair) for pair in zip(old, new)]
    return new


class Comparing(ReplayedCase):
    def setUp(self):
        super().setUp()
        for folder in "faults", "lab", "sheets", "sinfo":
            (self.dir / folder).symlink_to(DATA / folder)
        shutil.copy(ROOT / "tests" / "lab" / "rates-2025.csv", self.dir / "rates.csv")
        self.write("hours.csv", "user,gpu_hours\njudy,4000\n,100000\n")
        self.write("money.csv", "account;cost\nvision;1.000,50\n;900000\n")
        self.write("groups.csv", "user,group\njudy,north\n,south\n")
        self.write("capacity.csv", "from,gpu_type,gpus\n,a100,8\n2025-03-15,h100,40\n")

    def run_both(self, released, arguments):
        old = self.gpuacct(*arguments, program=released, status=None)
        return old, self.gpuacct(*arguments, status=old.returncode)

    def same(self, *arguments, formats=("json",)):
        for released in RELEASED:
            for form in formats:
                with self.subTest(" ".join(map(str, arguments)), format=form, released=released):
                    old, new = self.run_both(released, [*arguments, *["-f", form] * bool(form)])
                    self.same_data(form, old.stdout, new.stdout)

    def same_data(self, form, old, new):
        for wrong, right in CORRECTED.items():
            old = old.replace(wrong, right)
        if form == "json" and old:
            self.assertEqual(within(json.loads(old), json.loads(new)), json.loads(old))
        elif form == "prometheus":
            series = [{line for line in text.splitlines() if not line.startswith("#")}
                      for text in (old, new)]
            self.assertEqual(series[0] - series[1], set())
        else:
            self.assertEqual(new, old)


class Questions(Comparing):
    def test_periods_and_filters(self):
        for line in lines(PERIODS) + [["2025-03", *line] for line in lines(FILTERS)]:
            self.same(*line, *NOW, formats=["text", "json"])

    def test_recent(self):
        for line in lines(RECENT):
            self.same("recent", *line, *NOW, formats=["csv", "json"])

    def test_mistakes_keep_their_status(self):
        for line in lines(MISTAKES):
            self.same(*line, formats=[""])

    def test_an_abbreviation_names_the_same_option(self):
        def named(program, command, word):
            errors = self.gpuacct(*command, word, program=program, status=2).stderr
            return re.findall(r"(-[-\w]+): it ", errors)

        for released in RELEASED:
            for command in [], ["recent"], ["check"], ["meter"], ["ray"]:
                usage = self.gpuacct(*command, "--help", program=released).stdout
                options = re.findall(r"^ (-\w, |    )--([-\w]+)( [A-Z]{1,}\b)?", usage, re.M)
                self.assertGreater(len(options), 8)
                for letter, name, value in options:
                    words = ["--" + name[:length] + "=" * (not value)
                             for length in range(1, len(name) + 1)]
                    for word in words + [letter[:2]] * bool(value and letter.strip()):
                        old = self.gpuacct(*command, word, program=released, status=None).stderr
                        if re.search(r"--%s: it " % name, old):
                            self.assertEqual(named(PROGRAM, command, word), ["--" + name], word)


class Files(Comparing):
    def test_every_shape_in_every_format(self):
        for released in RELEASED:
            self.gpuacct("2025-03", "-w", "march", program=released)
            for line in [["--by", key] for key in KEYS] + lines(SHAPES):
                self.same("-r", "march", *line, *NOW,
                          formats=["text", "csv", "tsv", "json", "prometheus"])
            self.same("check", "-r", "march", *NOW)

    def test_saved_files(self):
        self.remove("sacct", "sacctmgr", "sinfo", "squeue")
        with open(DATA / "expected.tsv") as table:
            asked = {case["args"] for case in csv.DictReader(table, delimiter="\t")}
        for arguments in sorted(asked):
            if any(name in arguments for name in MISREAD):
                continue
            self.same(*shlex.split(arguments), *NOW * ("--now" not in arguments))
        for path in sorted((DATA / "sheets").iterdir()):
            self.same("2025-02", "-g", 28, "-r", path, *NOW)
        for path in sorted((DATA / "sinfo").iterdir()):
            self.same("2025-03", "-r", "faults/states.txt", "--sinfo", path, *NOW)

    def test_mail_has_the_same_headers_and_figures(self):
        for released in RELEASED:
            old, new = (Mail(result.stdout) for result in self.run_both(
                released, ["2025-03", "-e", "a@example.org", "--from", "b@example.org", "--dry-run"]))
            for name in "To", "From", "Subject":
                self.assertEqual(new.headers[name], old.headers[name])
            self.assertEqual((new.csv, new.filename), (old.csv, old.filename))

    def test_the_meters_summary_keeps_its_keys(self):
        self.env.update(LD_LIBRARY_PATH=BUILD / "stand-in", NVML_STAND_IN=self.write("gpus", ""))
        for released in RELEASED:
            old, new = (set(re.findall(r'"(\w+)":', result.stdout)) for result in self.run_both(
                released, ["meter", "--duration", "0.2", "-f", "json"]))
            self.assertIn("gpu_seconds", old)
            self.assertEqual(old - new, set())


class Kept(Comparing):
    SHAPE = ["--by", "week,account,gpu-type", "--show", "capacity,peak,wait,failed", "-f", "json"]

    def test_its_dumps_open_whole(self):
        questions = lines("2025-02|2025-Q1 -p gpu|2025-03 -A vision -g 30|2025-04 --now 2025-04-10")
        for number, released in enumerate(RELEASED):
            for i, question in enumerate(questions):
                path = "%d/%d%s" % (number, i, [".txt", ".gz", ".zst", ".xz"][i])
                old = self.gpuacct(*question, *self.SHAPE, "-w", path, program=released).stdout
                self.calls("sacct")
                new = self.gpuacct("-r", path, *question, *self.SHAPE).stdout
                self.same_data("json", old, new)
                self.assertEqual(self.calls("sacct"), [])

    def test_its_metered_dumps_open(self):
        self.env.update(LD_LIBRARY_PATH=BUILD / "stand-in", NVML_STAND_IN=self.write("gpus", ""))
        for released in RELEASED:
            self.gpuacct("meter", "--duration", "1.1", "-w", "metered", program=released)
            self.same("-r", "metered", "--by", "run", formats=["csv"])

    def test_its_cache_is_reused(self):
        for number, released in enumerate(RELEASED):
            question = ["2025-03", "--cache", "cache%d" % number, *self.SHAPE]
            old = self.gpuacct(*question, program=released).stdout
            self.assertNotEqual(self.calls("sacct"), [])
            new = self.gpuacct(*question).stdout
            self.same_data("json", old, new)
            self.assertEqual((self.calls("sacct"), codes(json.loads(new))), ([], []))
