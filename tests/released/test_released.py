"""A script that was written against a released gpuacct keeps working, and its files still open.

Data and statuses are compared. Messages, help and pages are for people, and may change.
"""
import calendar
import csv
import json
import os
import re
import shlex
import shutil
import time
from pathlib import Path

from corrections import (NOW_AMBIGUOUS, RECOUNTED, RECOUNTED_JOBS, correct_percentages, corrected, known_windows,
                         less_moved_cents, less_previous_cost, less_units)
from harness import BUILD, DATA, PROGRAM, ROOT, codes, seconds_by
from messages import Mail
from readings import DAY, GIB, HOUR, T0, jobstats, record, sacct, write_records
from replay import SEPARATOR, sacct_rows, time_of
from replayed import SACCT_FIELDS, ReplayedCase

# Oldest first. The first is 1.0.0, which has no archive.
RELEASED = os.environ["GPUACCT_RELEASED"].split()
LATER = RELEASED[1:]
SAMPLE = "man/examples/archive"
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

# What came with 1.1.0.
LATER_COMMANDS = [["archive"]]
LATER_KEYS = "quarter year weekday hour name node".split()
LATER_SHAPES = """--show queue|--by partition --show cost --rates rates.csv|--where state=FAILED,TIMEOUT
|--by account --sort account|--over gpu_hours=1000|--each account --by user|--by size --where size=8"""
LATER_QUESTIONS = """2025-03 --compare|2025-03 --compare-with 2025-01 --by account|2025-03 --where job=10800
|2025-03 --sort colour|2025-03 --over runs|2025-03 --each day|2025-03 --where colour=red"""
COMPARISONS = """2025-03 --compare --by account,gpu-type --show capacity,peak|2025-Q2 --compare --by group
|2025-W11 --compare --by weekday --sort change_percent|2025-03 --compare-with 2024 --by node
|this-month --now 2025-03-18T13:00 --compare --top 3|2025-03 --compare --where state=FAILED --by size
|2025-02 --compare --by account --rates rates.csv --over previous_gpu_hours=2000"""
STATEMENTS = """--each user --by gpu-type,rate --rates rates.csv|--each group --groups groups.csv --show queue
|--each account --compare --by partition --show capacity|--each user --over gpu_hours=1000 --by run --top 2
|--each account --budgets grants.csv|--each user --budgets hours.csv|--each account --where account=vision"""
GRANTS = """2025-03 --budgets grants.csv|2025-02 --budgets grants.csv -A vision -p h100
|2025-Q2 --budgets grants.csv --sort budget_runs_out|2025-03 --budgets grants.csv --now 2025-03-11 --compare
|2025-03 --budgets funds.csv --rates rates.csv|2025-04 --budgets grants.csv --over budget_used_percent=80"""
BUSY = """--show busy,memory,energy|--by run --show busy --sort idle_gpu_hours --top 10|--by node,day --show busy
|--by gpu-type --show busy,memory,energy --where hour=03|--each user --show busy --over idle_gpu_hours=24"""
ARCHIVE_MISTAKES = """|weeks 2025-13|weeks --bogus|weeks -M nonesuch|weeks --replace|weeks --refresh"""

# Files that 1.0.0 refused or got wrong. expected.tsv has their right answers.
MISREAD = """same-run-raw-id.txt same-run-truncated.txt format-json.json array-throttle-comma.txt
stderr-notice.txt float-ids.txt budgets-remarks-total.csv sinfo-gres-cut.txt sinfo-long-no-gres.txt
sinfo-partition-counts.txt""".split()


def lines(text):
    return [shlex.split(line) for line in text.replace("\n", "").split("|")]


def midnight(day):
    return calendar.timegm(time.strptime("2025-" + day, "%Y-%m-%d"))


def documents(text):
    """--each prints one on each line."""
    return [json.loads(part) for part in re.split(r"^(?=\{)", text, flags=re.M) if part]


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

    def same(self, *arguments, formats=("json",), releases=RELEASED):
        for released in releases:
            for form in formats:
                with self.subTest(" ".join(map(str, arguments)), format=form, released=released):
                    old, new = self.run_both(released, [*arguments, *["-f", form] * bool(form)])
                    line = " ".join(map(str, [released, *arguments]))
                    old, new = corrected(line, old.stdout), less_previous_cost(form, new.stdout)
                    self.same_data(form, old, less_moved_cents(old, new) if "--rates" in line else new)

    def same_data(self, form, old, new):
        if form == "json" and old:
            old, new = documents(old), documents(new)
            self.assertEqual(within(old, new), old)
        elif form == "prometheus":
            series = [{line for line in text.splitlines() if not line.startswith("#")}
                      for text in (old, new)]
            self.assertEqual(series[0] - series[1], set())
        elif form in ("text", "") and re.search(r" \(h\)| Budget +Left ", old):
            self.assertEqual(less_units(new), less_units(old))
        else:
            self.assertEqual(new, old)


class Questions(Comparing):
    def test_periods_and_filters(self):
        for line in lines(PERIODS) + [["2025-03", *line] for line in lines(FILTERS)]:
            self.same(*line, *NOW, formats=["text", "json"])
        for line in lines(LATER_QUESTIONS):
            self.same(*line, *NOW, formats=["text", "json"], releases=LATER)

    def test_recent(self):
        for line in lines(RECENT):
            self.same("recent", *line, *NOW, formats=["csv", "json"])

    def test_mistakes_keep_their_status(self):
        for line in lines(MISTAKES):
            self.same(*line, formats=[""])
        for line in lines(ARCHIVE_MISTAKES):
            self.same("archive", *line, formats=[""], releases=LATER)

    def test_the_changes_name_each_abbreviation_that_is_now_refused(self):
        item = (ROOT / "man/gpuacct-changes.7").read_text().split("An abbreviation")[1].split("\n.It")[0]
        named = {"-" + word for word in re.findall(r"\\(-[-a-z]+)", item)}
        self.assertEqual(set(" ".join(NOW_AMBIGUOUS.values()).split()) - named, set())

    def test_an_abbreviation_names_the_same_option(self):
        def named(program, command, word):
            errors = self.gpuacct(*command, word, program=program, status=2).stderr
            return re.findall(r"(-[-\w]+): it ", errors)

        for released in RELEASED:
            for command in [[], ["recent"], ["check"], ["meter"], ["ray"]] + LATER_COMMANDS * (released in LATER):
                usage = self.gpuacct(*command, "--help", program=released).stdout
                options = re.findall(r"^ (-\w, |    )--([-\w]+)( [A-Z]{1,}\b)?", usage, re.M)
                self.assertGreater(len(options), 8)
                for letter, name, value in options:
                    words = ["--" + name[:length] + "=" * (not value)
                             for length in range(1, len(name) + 1)]
                    for word in words + [letter[:2]] * bool(value and letter.strip()):
                        old = self.gpuacct(*command, word, program=released, status=None).stderr
                        is_ambiguous = word.rstrip("=") in NOW_AMBIGUOUS["".join(command)].split()
                        if re.search(r"--%s: it " % name, old):
                            with self.subTest(word, command=command, released=released):
                                self.assertEqual(named(PROGRAM, command, word), [] if is_ambiguous else ["--" + name])


class Files(Comparing):
    def test_every_shape_in_every_format(self):
        for released in RELEASED:
            self.gpuacct("2025-03", "-w", "march", program=released)
            shapes = [["--by", key] for key in KEYS] + lines(SHAPES)
            if released in LATER:
                shapes += [["--by", key] for key in LATER_KEYS] + lines(LATER_SHAPES)
            for line in shapes:
                self.same("-r", "march", *line, *NOW, releases=[released],
                          formats=["text", "csv", "tsv", "json", "prometheus"])
            self.same("check", "-r", "march", *NOW, releases=[released])

    def test_saved_files(self):
        self.remove("sacct", "sacctmgr", "sinfo", "squeue")
        with open(DATA / "expected.tsv") as table:
            asked = {case["args"] for case in csv.DictReader(table, delimiter="\t")
                     if not {*RECOUNTED, *RECOUNTED_JOBS} & {*case["args"].split()}}
        for arguments in sorted(asked):
            self.same(*shlex.split(arguments), *NOW * ("--now" not in arguments),
                      releases=LATER if any(name in arguments for name in MISREAD) else RELEASED)
        for path in sorted((DATA / "sheets").iterdir()):
            self.same("2025-02", "-g", 28, "-r", path, *NOW)
        for path in sorted((DATA / "sinfo").iterdir()):
            if "sinfo/" + path.name not in RECOUNTED:
                self.same("2025-03", "-r", "faults/states.txt", "--sinfo", path, *NOW)

    def test_saved_jobs_that_are_counted_otherwise(self):
        self.write("open", "User|JobID|Start|End|AllocTRES\nann|1|2025-03-03T00:00:00|Unknown|gres/gpu=1\n")
        for path in [*RECOUNTED_JOBS, "open"]:
            with self.subTest(path):
                old, new = self.run_both(LATER[0], ["2025-03-03..2025-03-04", "-r", path, "-g", 16, "-f", "csv",
                                                    *["--show", "queue"] * ("federation" in path)])
                self.assertNotEqual(old.stdout, new.stdout)

    def test_saved_nodes_that_are_counted_otherwise(self):
        def gpus(program, *more):
            result = self.gpuacct("2025-03", "-r", "faults/states.txt", "-f", "json", "--sinfo", *more,
                                  program=program, status=None)
            self.assertEqual(result.returncode, 0 if result.stdout else 1)
            return json.loads(result.stdout)["capacity"]["gpus"] if result.stdout else None

        for path, right in RECOUNTED.items():
            with self.subTest(path):
                self.assertEqual(gpus(PROGRAM, path), right)
                self.assertNotEqual(gpus(LATER[0], path), right)
        self.write("jobs", "Partition|Start|End|AllocTRES\ngpu|2025-03-10T00:00:00|2025-03-10T01:00:00|gres/gpu=1\n")
        for program, status in (LATER[0], 0), (PROGRAM, 1):
            self.gpuacct("2025-03", "-r", "jobs", "--sinfo", "sinfo/commas.txt", "-p", "gpu", program=program,
                         status=status)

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


class LaterFeatures(Comparing):
    """What came with 1.1.0, from its sample archive, which has readings."""

    FORMATS = ["text", "csv", "json", "prometheus"]
    ARCHIVE = ["--archive", "weeks"]

    def setUp(self):
        super().setUp()
        self.remove("sacct", "sacctmgr", "sinfo", "squeue")
        shutil.copytree(Path(LATER[0]).parents[1] / SAMPLE, self.dir / "weeks")
        self.write("grants.csv", "account,gpu_hours,from,to\nphysics,7000,2025-01,2025-06\n"
                   "vision,4000,2025-01-10,2025-02\nvision,9000,2025-03,2025-12\nbiology,1500,,\n")
        self.write("funds.csv", "user,cost,from,to\njudy,9000,2025-01,2025-12\n,4000,2025-02,2025-04\n")
        self.write("contacts.csv", "account,email\nphysics,a@example.org b@example.org\n"
                   "biology,c@example.org\nlanguage,c@example.org\nvision,c@example.org\n")

    def same_answers(self, questions, *more, having):
        """Each must have an answer with that column, since two refusals would agree too."""
        for line in questions:
            line = [*line, *more, *NOW * ("--now" not in line)]
            self.assertIn('"%s":' % having, self.gpuacct(*line, "-f", "json").stdout)
            self.same(*line, formats=self.FORMATS, releases=LATER)

    def test_it_reads_what_has_reservations_and_sizes(self):
        self.gpuacct("2025-03", "--archive", ROOT / SAMPLE, "--tz", "Europe/Madrid", "-w", "march.txt")
        self.assertIn("\n#reservation ", (self.dir / "march.txt").read_text())
        for source in ["--archive", ROOT / SAMPLE], ["-r", "march.txt"]:
            self.same_answers([["2025-03", "--by", "node", "--show", "capacity,queue"]], *source, having="node")

    def test_comparisons(self):
        self.same_answers(lines(COMPARISONS), *self.ARCHIVE, having="previous_gpu_seconds")

    def test_grants(self):
        self.same_answers(lines(GRANTS), *self.ARCHIVE, having="budget_spent")

    def test_the_one_total_is_that_of_a_release_by_account_and_month(self):
        priced = "2025-Q1", *self.ARCHIVE, *NOW, "--rates", "rates.csv", "--by"
        right = self.report(*priced, "account,month", program=LATER[0])["total"]["cost"]
        self.assertNotEqual(self.report(*priced, "run,rate", program=LATER[0])["total"]["cost"], right)
        for keys in "run,rate", "user", "gpu-type,rate":
            self.assertEqual(self.report(*priced, keys)["total"]["cost"], right)

    def test_statements(self):
        self.same_answers(lines(STATEMENTS), "2025-03", *self.ARCHIVE, having="statement")

    def test_statements_keep_their_files_and_addresses(self):
        self.stand_in("sendmail", 'cat >"$(mktemp -p "$OUT" mail.XXXXXX)"')

        def delivered(program, folder):
            folder.mkdir()
            self.gpuacct("2025-03", *self.ARCHIVE, "--each", "account", "--rates", "rates.csv", "--contacts",
                         "contacts.csv", "-o", folder / "{}.csv", program=program, env={"OUT": folder})
            mails = [Mail(path.read_text()) for path in folder.glob("mail.*")]
            return (sorted((mail.headers["To"], mail.headers["Subject"], mail.filename, mail.csv) for mail in mails),
                    [(path.name, path.read_text()) for path in sorted(folder.glob("*.csv"))])

        new = delivered(PROGRAM, self.dir / "new")
        self.assertEqual([len(part) for part in new], [4, 4])
        for number, released in enumerate(LATER):
            old = repr(delivered(released, self.dir / str(number)))
            self.assertEqual(less_moved_cents(old, repr(new)), old)

    def test_busy_time(self):
        runs = [{"End": T0 + 3 * DAY}, {"User": "bob", "JobID": 2, "End": T0 + 5 * HOUR, "AllocTRES": "gres/gpu=2"},
                {"User": "cy", "JobID": 3, "AdminComment": jobstats([40], memory=[GIB])}]
        self.write("jobs", sacct(*runs))
        write_records(self.dir / "records", record(1, T0, T0 + 2 * DAY, 0.25, watts=300, memory=8 * GIB),
                      record(2, T0, T0 + 4 * HOUR, gpu="gpu01:1", watts=70, share=0.5))
        for source in self.ARCHIVE, ["-r", "jobs", "--busy-from", "records", "-g", 4]:
            self.same_answers(lines(BUSY), "2025-02", *source, having="busy_gpu_seconds")

    def test_check_of_an_archive(self):
        self.same("check", "2025-Q1", *self.ARCHIVE, *NOW, releases=LATER)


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
            self.same("-r", "metered", "--by", "run", formats=["csv"], releases=[released])

    def test_its_cache_gives_the_same_figures(self):
        """Its entries have no evidence that their weeks had settled, so they may be fetched once more."""
        for number, released in enumerate(RELEASED):
            question = ["2025-03", "--cache", "cache%d" % number, *self.SHAPE]
            old = self.gpuacct(*question, program=released).stdout
            self.assertNotEqual(self.calls("sacct"), [])
            for _ in range(2):
                self.calls("sacct")
                new = self.gpuacct(*question).stdout
                self.same_data("json", old, new)
            self.assertEqual((self.calls("sacct"), codes(json.loads(new))), ([], []))


class Archives(Comparing):
    # Arithmetic on the history.
    USED = {"2025-02": 37303482, "2025-03": 41182111, "2025-04": 45960593}
    PURGED_UNTIL = 1737936000  # 27 January
    NO_SLURM = {"GPUACCT_SLURM_BIN": "/nonexistent"}

    def night(self, program, folder, day, purged_until=0):
        """Slurm knows the history as far as that night. Returns what was said."""
        now = midnight(day)
        with open(DATA / "slurm" / "sacct.txt", encoding="utf-8", newline="") as file:
            rows = [row for row in sacct_rows(file.read())
                    if int(row["Submit"]) < now and time_of(row["End"]) >= purged_until]
        unfinished = [row for row in rows if time_of(row["End"]) >= now]
        for row in unfinished:
            row.update(State="RUNNING", End="Unknown")
            if time_of(row["Start"]) >= now:
                row.update(State="PENDING", Start="Unknown")
        table = [SACCT_FIELDS] + [[row[field] for field in SACCT_FIELDS] for row in rows]
        self.answer("sacct", "".join(SEPARATOR.join(cells) + "\n" for cells in table))
        self.answer("squeue", "".join(row["JobID"] + "\n" for row in unfinished))
        return self.gpuacct("archive", folder, "--now", "@%d" % now, program=program).stderr

    def written_by(self, released, folder):
        """Until 13 March. A week of January was damaged after Slurm had purged it."""
        for day in "01-20", "02-03", "02-20", "03-12":
            self.night(released, folder, day)
        entry = self.dir / folder / "lab" / "2025-W03.txt.gz"
        entry.write_bytes(entry.read_bytes()[:100])
        self.assertIn("damaged", self.night(released, folder, "03-13", self.PURGED_UNTIL))

    def same_reports(self, released, theirs, ours, last_night, now, *more_periods):
        """Returns today's report of each period."""
        def ask(program, *question):
            return json.loads(self.gpuacct(*question, "--now", "@%d" % midnight(now), program=program,
                                           env=self.NO_SLURM).stdout)

        gaps = [(midnight("01-13"), midnight("01-20")), (midnight(last_night), midnight(now))]
        by_type = ["--by", "week,gpu-type", "--show", "capacity", "-f", "json"]
        reports = {}
        for period in ["2025-01", "2025-02", "2025-03", "2025-W11", "2025-Q1", *more_periods]:
            for option in "--archive", "-r":
                for shape in ["--by", "run", "--show", "queue", "-f", "json"], Kept.SHAPE:
                    old, new = ask(released, period, option, theirs, *shape), ask(PROGRAM, period, option, ours, *shape)
                    if "coverage-gap" in codes(old):
                        correct_percentages(old, *(
                            [ask(released, "--since", "@%d" % since, "--until", "@%d" % until, option, theirs, *keys)
                             for since, until in known_windows(old["period"], gaps)] for keys in (Kept.SHAPE, by_type)))
                    with self.subTest(period, option=option, shape=shape, released=released):
                        self.assertEqual(within(old, new), old)
                reports[period] = new
        self.assertIn("coverage-gap", codes(reports["2025-01"]))
        return reports

    def test_it_opens_whole(self):
        for number, released in enumerate(LATER):
            folder = "weeks%d" % number
            self.written_by(released, folder)
            february = self.same_reports(released, folder, folder, "03-13", "04-02")["2025-02"]
            self.assertEqual((february["total"]["gpu_seconds"], codes(february)), (self.USED["2025-02"], []))
            self.assertIn("RUNNING", seconds_by(self.report(
                "2025-W11", "--archive", folder, "--by", "state", env=self.NO_SLURM), "state"))

    def test_a_month_that_it_has_not_reached_is_a_gap(self):
        """1.1.0 guessed its capacity only with -r, and the two ways of reading must agree."""
        for number, released in enumerate(LATER):
            folder = "weeks%d" % number
            self.night(released, folder, "01-20")
            old = self.gpuacct("2025-02", "--archive", folder, *Kept.SHAPE, program=released,
                               env=self.NO_SLURM).stdout
            for option in "--archive", "-r":
                new = self.gpuacct("2025-02", option, folder, *Kept.SHAPE, env=self.NO_SLURM).stdout
                self.same_data("json", old, new)
                self.assertIn("coverage-gap", codes(json.loads(new)))

    def test_it_is_carried_on(self):
        for number, released in enumerate(LATER):
            theirs, ours = "theirs%d" % number, "ours%d" % number
            self.written_by(released, theirs)
            shutil.copytree(self.dir / theirs, self.dir / ours)
            for day, now, *more_periods in ("03-14", "04-02"), ("05-20", "06-02", "2025-04", "2025-05"):
                self.night(released, theirs, day, self.PURGED_UNTIL)
                self.assertEqual(self.night(PROGRAM, ours, day, self.PURGED_UNTIL), "")
                reports = self.same_reports(released, theirs, ours, day, now, *more_periods)
            for month, used in self.USED.items():
                self.assertEqual((reports[month]["total"]["gpu_seconds"], codes(reports[month])), (used, []))
