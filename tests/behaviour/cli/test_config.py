"""The configuration files."""
import os
import re
import shutil

from harness import DATA, PROGRAM, ROOT, codes, seconds_by
from readings import HOUR, T0, record, sacct, write_records
from replayed import LATER, ReplayedCase

MAN = ROOT / "man"
DUMP = "-r", DATA / "dumps" / "version-1.txt"
NOBODY = 65534


class Config(ReplayedCase):
    def setUp(self):
        super().setUp()
        self.env.update(GPUACCT_CONFIG=None, GPUACCT_SYSTEM_CONFIG=self.write("etc/gpuacct.conf", ""))
        self.answer_jobs({})

    def configure(self, text, name="etc/gpuacct.conf"):
        return self.write(name, text)

    def first_month(self, *arguments, **options):
        return self.report("this-year", "--now", "2025-12-15", "-g", 1, *arguments, **options)["period"]["since"][5:7]

    def test_which_source_beats_which(self):
        self.configure("year-starts = 12\n")
        self.assertEqual(self.first_month(), "12")
        self.configure("year-starts = 11\n", ".config/gpuacct.conf")
        self.assertEqual(self.first_month(), "11")
        self.configure("year-starts = 10\n", "xdg/gpuacct.conf")
        self.assertEqual(self.first_month(env={"XDG_CONFIG_HOME": self.dir / "xdg"}), "10")
        self.configure("timeout = 500\n", "named")
        self.assertEqual(self.first_month(env={"GPUACCT_CONFIG": "xdg/gpuacct.conf"}), "10")
        self.assertEqual(self.first_month("--config", "named", env={"GPUACCT_CONFIG": "xdg/gpuacct.conf"}), "01")
        self.assertEqual(self.first_month("--no-config", env={"GPUACCT_CONFIG": "xdg/gpuacct.conf"}), "01")
        self.assertEqual(self.first_month("--year-s", "9"), "09")
        self.configure("year-starts =\n", ".config/gpuacct.conf")
        self.assertEqual(self.first_month(), "01")

    def test_the_environment_and_dumps_beat_the_zone_and_the_cache(self):
        self.configure("tz = Asia/Tokyo\ncache = kept\n")
        for arguments, env, offset in [((), {"TZ": None}, "+09:00"), ((), {"TZ": "UTC"}, "+00:00"), (DUMP, {"TZ": None}, "+01:00")]:
            self.assertEqual(self.report("2025-02", *arguments, env={**env, "GPUACCT_CACHE": "other"})["period"]["since"][-6:], offset)
        self.assertEqual([(self.dir / name).exists() for name in ("other", "etc/kept")], [True, False])
        self.gpuacct("2025-02")
        self.assertTrue((self.dir / "etc/kept").exists())

    def test_debug_says_where_each_came_from(self):
        path = self.configure("timeout = 500\ntz = UTC\n\nallow = runaway\ncache = kept\n")
        said = self.gpuacct("2025-02", *DUMP, "--timeout", 9, "-l", "DEBUG").stderr
        for words in ["timeout is from the command line", "tz = Europe/Madrid, from TZ", "allow = runaway, from %s:4\n" % path,
                      "%s:5, is not used: files are read" % path]:
            self.assertIn(words, said)

    def test_tables_are_used_when_the_question_needs_them(self):
        plain = self.gpuacct("2025", "3").stdout, self.gpuacct("2025", "3", "--by", "account").stdout
        self.configure("rates = rates.csv\nbudgets = ~/budgets.csv\ngroups = %s\n" % self.write("g.csv", "account,group\nphysics,P\n"))
        self.write("etc/rates.csv", "rate\n2.5\n")
        self.write("budgets.csv", "group,cost\nP,10\n")
        self.assertEqual((self.gpuacct("2025", "3").stdout, self.gpuacct("2025", "3", "--by", "account").stdout), plain)
        for arguments, wanted in [("--show cost", {"user": "ann", "cost": 2.5}), ("--by rate", {"rate": 2.5}), ("--by group", {"group": "P"}),
                                  ("--show budget", {"group": "P", "budget_remaining": 7.5}),
                                  ("--show cost --rates " + str(self.write("own.csv", "rate\n4\n")), {"cost": 4})]:
            row, = self.report("2025-03", *arguments.split())["rows"]
            self.assertEqual({name: row[name] for name in wanted}, wanted)
        for name in "etc/rates.csv", "etc/gpuacct.conf":
            self.refused("2025-03", "-o", name, status=2, saying="would be replaced")

    def test_the_currency(self):
        self.configure("rates = rates.csv\ncurrency = CAD\n")
        self.write("etc/rates.csv", "rate\n$2\n")
        self.write("euros.csv", "rate\n€2\n")
        self.write("bare.csv", "rate\n2\n")
        self.assertEqual([self.report("2025-03", *more.split()).get("currency") for more in
                          ("", "--show cost", "--rates euros.csv", "--rates bare.csv", "--show cost --currency X")],
                         [None, "CAD", "€", "CAD", "X"])

    def test_readings(self):
        self.configure("busy-from = records\n")
        write_records(self.dir / "etc/records", record(1, T0, T0 + HOUR, 0.5))
        question = "2025-02", "--tz", "UTC", "-r", self.write("jobs", sacct({})), "-g", 1
        self.assertEqual(self.report(*question, "--show", "busy")["total"]["busy_gpu_seconds"], 1800)
        self.configure("busy-from = https://example.invalid/x#y\n")
        said = self.gpuacct(*question, "-l", "DEBUG", "--strict").stderr
        self.assertIn("busy-from = https://example.invalid/x#y, from", said)

    def test_capacity_gives_way_to_the_command_line(self):
        self.configure("capacity = gpus.csv\n")
        self.write("etc/gpus.csv", "gpus\n5\n")
        sources = [self.report("2025-03", *more)["capacity"]["source"]
                   for more in ([], ["-g", 2], ["--sinfo", DATA / "lab" / "sinfo.txt"])]
        self.assertEqual(sources, ["table", "given", "sinfo-file"])

    def test_the_archive(self):
        self.refused("archive", status=2, saying="which folder")
        self.configure("archive = weeks\n")
        self.answer_jobs({}, LATER)
        self.assertEqual(seconds_by(self.report("2025-03")), {"ann": 3600})
        self.gpuacct("archive", "2025-03")
        self.gpuacct("archive", "--now", "2025-04-10")
        self.assertFalse((self.dir / "2025-03").exists())
        self.calls("sacct")
        self.assertEqual(seconds_by(self.report("2025-03")), {"ann": 3600})
        self.assertEqual(self.calls("sacct"), [])
        self.assertEqual(codes(self.report("2025-02", *DUMP)), [])
        self.refused("2025-02", *DUMP, "-w", "etc/weeks/new", status=2, saying="gpuacct archive")

    def test_folders_that_the_caller_may_not_open_are_passed_over(self):
        self.configure("archive = closed\ncache = closed/new/cache\nbusy-from = closed\ntoken-file = closed/token\n")
        (self.dir / "etc/closed").mkdir(mode=0)
        self.addCleanup((self.dir / "etc/closed").chmod, 0o700)
        self.dir.chmod(0o755)
        program = [shutil.copy(PROGRAM, self.dir)]
        if os.geteuid() == 0:
            program[:0] = ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]
        self.remove("sacct")
        said = self.gpuacct(*program[1:], "2025-03", "-l", "DEBUG", program=program[0], status=1).stderr
        self.assertEqual(re.findall(r"debug: (\S+) = .*you may not open it", said),
                         ["archive", "cache", "busy-from", "token-file"])
        self.assertIn("sacct", said.splitlines()[-1])
        said = self.gpuacct(*program[1:], "archive", "weeks", "-l", "DEBUG", program=program[0], status=1).stderr
        self.assertRegex(said, r"(?m)busy-from = .*:3$")

    def test_mail_and_allowed_warnings(self):
        self.stand_in("send", 'cat >"$HOME/sent"')
        self.configure("sendmail = ../bin/send\nfrom = \"HPC, Accounts\" <hpc@example.org>  # not root\n"
                       "reply-to = help@example.org\nallow = partial-window\n")
        now = "2025-03", "--now", "2025-03-20"
        self.assertIn("/bin/send, from", self.gpuacct(*now, "-l", "DEBUG").stderr)
        self.assertEqual(self.gpuacct(*now, "--strict", "--email=pi@example.org").stderr, "")
        for header in 'From: "HPC, Accounts" <hpc@example.org>\n', "Reply-To: help@example.org\n":
            self.assertIn(header, (self.dir / "sent").read_text())
        self.gpuacct(*now, "--strict", "--allow", "runaway", status=3)

    def test_as_people_write_it(self):
        for text in ["\ufeff# site\r\n\r\n  Year_Starts=December \r\n", "--year-starts = 'dec' # fiscal", 'year-starts\t=\t"12"',
                     "year-starts = 12\n".encode("utf-16")]:
            self.configure(text)
            self.assertEqual(self.first_month(), "12", text)

    def test_faults_are_refused_with_their_line(self):
        for text, saying in [("# a\nrate = x\n", [":2: ", "rates"]), ("by = account\n", [":1: ", "--by cannot be set"]),
                             ("[site]\n", [":1: ", "option = value"]), ("tz = Mars/Base\n", [":1: tz", "Mars/Base"]),
                             ("timeout = soon\n", [":1: timeout", "soon"]), ("allow = runway\n", [":1: allow", "runaway"]),
                             ("tz = UTC\nTZ = UTC\n", [":2: ", "line 1"]), (b"\0\1\2", ["binary"])]:
            self.configure(text)
            for command in [], ["check"], ["archive", "weeks"]:
                self.refused(*command, "2025-03", saying=["gpuacct.conf"] + saying)
        self.gpuacct("--help")
        self.gpuacct("2025-03", "--no-config")
        self.refused("2025-03", "--config", "missing", saying="missing")
        self.refused("2025-03", "--config", "x", "--no-config", status=2, saying="not both")
        for command in "meter", "ray":
            self.refused(command, "--no-config", status=2, saying="not an option here")

    def test_the_manual_and_the_example_have_every_setting(self):
        self.configure("? = 1\n")
        names = set(self.refused("2025-03", saying="hoose from").stderr.split("hoose from ")[1].strip().split(", "))
        heads = " ".join(re.findall(r"^\.It Cm (.*)", (MAN / "gpuacct.conf.5").read_text(), re.M))
        self.assertEqual(set(re.findall(r"[-\w]+", heads)), names)
        example = re.sub(r"(?m)^#(?=\w)", "", (MAN / "examples" / "gpuacct.conf").read_text())
        self.assertEqual(set(re.findall(r"(?m)^([-\w]+) =", example)), names)
        self.configure(example)
        self.refused("2025-13", status=2, saying="2025-13")
