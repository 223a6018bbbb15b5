"""Options, periods and their errors."""
import fcntl
import json
import os

from harness import DATA, Case, codes

DUMP = DATA / "dumps" / "version-1.txt"


class Usage(Case):
    def test_the_old_scripts_command_lines(self):
        self.write("old.txt", (DATA / "lab" / "old-dump-2025-02.txt").read_bytes())
        for line in ["2025 2 -r old.txt -g 28", "-g 28 -r old.txt 2025 02", "2025 -g28 2 -rold.txt",
                     "--n_gpus 28 --read=old.txt 2025 2", "--gpus=28 --rea old.txt --log-level WARNING 2025 2",
                     "--n_ 28 -r=old.txt --l INFO --wr out/x.csv 2025 2", "-g=28 -r old.txt -l CRITICAL -- 2025 2",
                     "2025 2 --gpus 28 -r old.txt --part gpu"]:
            with self.subTest(line):
                out = self.gpuacct(*line.split(), env={"TZ": "Europe/Madrid", "POSIXLY_CORRECT": 1}).stdout
                self.assertIn("Total available GPU-hours in 2025-02: 18816.00\n", out)
                self.assertIn("Overall GPU-Hours Used: %.2f\n" % (35236599 / 3600), out)

    def test_mistakes_name_themselves(self):
        self.write("a-file", "")
        for line, *saying in [
                ("", "which period"), ("2025 13", "month 13"), ("2025 0", "month 0"), ("2025-13", "month 13"),
                ("2025 2 3", "not a period"), ("2025-02-30", "2025-02-30", "28 days"),
                ("2025-Q5", "1 to 4"), ("2025-W53", "1 to 52"), ("2025-03..2025-01", "reversed"),
                ("1970..2071", "100 years"), ("1900", "1970"), ("last-mnoth", "did you mean last-month"),
                ("chekc 2025", "did you mean gpuacct check"),
                ("march --now 2025-03-01", "did you mean 2025-03?"), ("Apr --now 2025-03-31", "did you mean 2024-04?"),
                ("march 2023", "did you mean 2023-03?"), ("2023 june", "did you mean 2023-06?"),
                ("2025 --by job", "did you mean run?"), ("2025 --by type", "did you mean gpu-type?"),
                ("2025 --sort hours", "did you mean gpu_hours?"), ("--start 2025-01-01", "did you mean --since?"),
                ("2025 --columns user", "--by and --show"), ("2025 -r a-file --columns gpu_hours", "--by and --show"),
                ("--since 2025-03-02 --until 2025-03-01", "reversed"), ("--until 2025-03-01", "--since"),
                ("2025 --since 2025-01-01", "not both"), ("--since noon", "--since", "noon"),
                ("--since 2025-03-30T02:30 --tz Europe/Madrid", "skipped"),
                ("2025 --now 2025-02-30", "--now", "2025-02-30"), ("2025 --now @0", "--now"),
                ("2025 --tz Europe/Madird", "Europe/Madird"), ("2025 -r x --dump-tz Mars", "--dump-tz", "Mars"),
                ("2025 --tz UTC+1", "opposite"), ("2025 -o x.xlsx", ".xlsx"), ("check 2025 -o x.html", "text, json"),
                ("recent --days 99999999", "100 years"), ("2025 -g 0", "-g", '"0"'), ("2025 -g x", '"x"'), ("2025 -g -4", '"-4"'), ("2025 -g", "needs a value"),
                ("2025 --top 0", "--top"), ("2025 --timeout 0", "--timeout"), ("2025 --year-starts 13", "13"),
                ("2025 --partiton x", "did you mean --partition"), ("2025 -Z", "-Z"),
                ("2025 --re x", "--read", "--replace", "--refresh", "--reply-to", "spell it out"),
                ("2025 --gpus", "-g, --gpus: it needs a value"), ("2025 --=x", "unknown option --;"),
                ("2025 --days 3", "gpuacct recent"), ("2025 --strict=yes", "takes no value"),
                ("2025 --by usr", "did you mean user", "gpu-type, state"), ("2025 --show all", "capacity, peak"),
                ("2025 -f xml", "text, csv"), ("2025 --allow x", "runaway"), ("2025 -l LOUD", "DEBUG"),
                ("2025 -p ,", "empty"), ("2025 --by rate", "--rates"), ("2025 --by run -f prometheus", "--by run"),
                ("2025 --refresh", "--cache"), ("2025 --dry-run", "-e"), ("2025 --columns a", "--read"),
                ("2025 -w x -o x", "both"), ("2025 -r a-file -o ./a-file", "replace"), ("2025 -w -", "a file"),
                ("2025 -w a-file --sinfo a-file", "replaced"), ("2025 -r - --rates -", "only once"),
                ("recent --days 0", "--days", '"0"'), ("recent --days 40000", "100 years"),
                ("recent --at 25:00", "25:00"), ("recent 2025", "--days"),
                ("recent -r a-file", "--read"), ("recent -r a/b", "--read"), ("check 2025 -f csv", "text, json")]:
            with self.subTest(line):
                self.refused(*line.split(), status=2, saying=saying)

    def test_bad_usage_of_a_wrapper_is_told_from_its_commands_status(self):
        for more, status in ([], 2), (["true"], 125), (["--", "true"], 125):
            self.refused("meter", "--interval", 0, *more, status=status, saying="--interval")

    def test_a_commands_name_is_taken_once_wherever_it_stands(self):
        self.refused("-u", "recent", "recent", "check", status=2, saying='but was given "check"')
        self.refused("--interval", 0, "meter", status=2, saying="--interval")
        self.refused("--interval", 0, "meter", "meter", status=125, saying="--interval")

    def test_only_a_sign_that_touches_a_letter_is_dropped(self):
        for words, value in [(["-g==x"], "=x"), (["-hg=x"], "x"), (["-g", "=x"], "=x"), (["--gpus==x"], "=x")]:
            self.refused("2025", *words, status=2, saying='"%s" is not' % value)

    def test_a_misspelt_tz_variable_is_not_utc(self):
        self.refused("2025", env={"TZ": "Europe/Madird"}, status=2, saying=["TZ", "Europe/Madird"])

    def test_a_message_holds_no_terminal_escape(self):
        self.assertNotIn("\x1b", self.refused("2025", "-r", "\x1b[2Jx", saying="\\x1b[2Jx").stderr)
        for word in "--\x1b[2Jx", "-\x1b":
            self.assertNotIn("\x1b", self.refused("2025", word, status=2, saying="-\\x1b").stderr)

    def test_help_leads_with_examples_and_fits(self):
        for command in [], ["recent"], ["check"], ["meter"], ["ray"], ["record"], ["archive"]:
            lines = self.gpuacct(*command, "--help").stdout.splitlines()
            self.assertEqual(lines[3], "Examples:")
            self.assertLessEqual(len(lines), 2 * 24)
            self.assertEqual([line for line in lines if len(line) > 80], [])
        self.assertRegex(self.gpuacct("--version").stdout, r"^gpuacct \d+\.\d+\.\d+")

    def test_options_may_stand_before_the_command(self):
        out = self.gpuacct("-g", 28, "--read", DUMP, "recent", "--days", 1, "--now", "2025-02-10T09:00").stdout
        self.assertIn("Start: 2025-02-09T08:00:00\n", out)

    def test_the_extension_picks_the_format_unless_one_is_named(self):
        for name, more, start in [("a.csv", [], "user,"), ("a.TSV", [], "user\t"), ("a.json", [], "{"),
                                  ("a.prom", [], "# HELP"), ("a.txt", [], "GPU"), ("b.csv", ["-f", "json"], "{")]:
            self.gpuacct("-r", DUMP, "-o", name, *more)
            self.assertTrue((self.dir / name).read_text().startswith(start), name)

    def test_a_stream_that_does_not_block_gets_the_whole_report(self):
        arguments = ("-r", DUMP, "--by", "run,day", "-f", "json")
        reader, writer = os.pipe()
        fcntl.fcntl(writer, fcntl.F_SETFL, os.O_NONBLOCK)
        with self.start(*arguments, stdout=writer) as process, open(reader, "rb", buffering=0) as pipe:
            os.close(writer)
            text = b"".join(iter(lambda: pipe.read(64), b""))
        self.assertGreater(len(text), 1 << 17)
        self.assertEqual((process.returncode, json.loads(text.decode())["total"]["gpu_seconds"]), (0, 37303482))

    def test_named_periods_follow_the_clock_and_the_fiscal_year(self):
        for line, since, until in [("last-month", "2025-01-01T00:00", "2025-02-01T00:00"),
                                   ("this-week", "2025-02-10T00:00", "2025-02-14T12:00"),
                                   ("last-year --year-starts jul", "2023-07-01T00:00", "2024-07-01T00:00"),
                                   ("--since 2025-02-13T06:30", "2025-02-13T06:30", "2025-02-14T12:00")]:
            period = self.report("-r", DUMP, "--now", "2025-02-14T12:00", *line.split())["period"]
            self.assertEqual((period["since"][:16], period["until"][:16]), (since, until))

    def test_a_period_that_has_only_just_begun_is_empty(self):
        report = self.report("-r", DUMP, "today", "--now", "2025-02-14", "--by", "day")
        self.assertEqual((report["total"]["gpu_seconds"], report["total"]["used_percent"]), (0, None))


class Check(Case):
    def check(self, *arguments, status):
        result = self.gpuacct("check", *arguments, "-f", "json", status=status)
        return {check["code"]: check for check in json.loads(result.stdout)["checks"]}

    def test_a_sound_dump_passes_and_what_needs_slurm_is_skipped(self):
        checks = self.check("-r", DUMP, status=0)
        self.assertEqual([checks[code]["status"] for code in ("coverage-gap", "runaway", "sreport")],
                         ["passed", "passed", "skipped"])
        self.assertEqual([c for c in checks.values() if c["status"] == "skipped" and not c["message"]], [])

    def test_a_finding_has_an_example_the_stake_and_a_remedy(self):
        arguments = ("2025-03", "-r", DATA / "faults" / "runaway.txt", "-g", 16, "--now", "2025-06-01")
        found = self.check(*arguments, status=3)["runaway"]
        self.assertEqual((found["status"], found["gpu_hours"]), ("found", 8 * 744))
        self.assertIn("job 1 of ann", found["examples"][0])
        self.assertIn("runawayjobs", found["remedy"])
        self.assertIn("5952.00 GPU-hours", self.gpuacct("check", *arguments, status=3).stdout)
        self.assertEqual(self.check(*arguments, "--allow", "runaway", status=0)["runaway"]["status"], "found")

    def test_what_cannot_be_judged_does_not_pass(self):
        checks = self.check("2025-03", "-r", DATA / "faults" / "start-none.txt", "--now", "2025-06-01", status=3)
        self.assertEqual([checks[code]["status"] for code in ("runaway", "over-capacity", "capacity-unknown")],
                         ["skipped", "skipped", "found"])

    def test_it_finds_each_warning_that_the_report_gives(self):
        arguments = ("2025-02", "-r", DATA / "lab" / "old-dump-2025-02.txt", "-g", 1, "-p", "gpu",
                     "-u", "judy,nobody", "--now", "2025-02-20")
        expected = ["filter-ignored", "filter-unmatched", "legacy-dump", "over-capacity", "partial-window"]
        self.assertEqual(codes(self.report(*arguments)), expected)
        checks = self.check(*arguments, status=3)
        self.assertEqual(sorted(code for code in checks if checks[code]["status"] == "found"), expected)
