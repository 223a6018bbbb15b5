"""The files in man/examples, which `make install` hands to admins."""
import re
import shlex
import shutil

from harness import DATA, ROOT, Case, seconds_by
from replayed import ReplayedCase

EXAMPLES = ROOT / "man" / "examples"
DUMP = "--read", DATA / "dumps" / "version-1.txt"


class ExampleFiles(Case):
    def february(self, table, *arguments):
        report = self.report("2025-02", *DUMP, "--" + table, EXAMPLES / (table + ".csv"), *arguments)
        self.assertEqual(report["warnings"], [])
        return report

    def test_rates(self):
        row, = self.february("rates", "--gpu-type", "a100", "--qos", "low", "--by", "qos")["rows"]
        self.assertAlmostEqual(row["cost"], row["gpu_seconds"] / 3600 * 1.20 * 0.5, delta=0.005)
        self.assertEqual(len(self.february("rates", "--by", "gpu-type")["rows"]), 4)

    def test_budgets(self):
        rows = self.february("budgets", "--by", "account")["rows"]
        self.assertEqual({row["account"]: row["budget"] for row in rows},
                         {"biology": 1500, "language": 6000, "physics": 2000, "vision": 3000})

    def test_groups(self):
        self.assertEqual(sorted(seconds_by(self.february("groups", "--by", "group"), "group")),
                         ["Computer science", "Natural sciences"])

    def test_capacity(self):
        self.assertEqual(self.february("capacity")["capacity"]["available_gpu_seconds"],
                         (20 * 14 + 28 * 14) * 86400)

    
class ScheduledCommands(ReplayedCase):
    def test_each_runs_without_a_word_on_standard_error(self):
        shutil.copy(str(EXAMPLES / "rates.csv"), str(self.dir))
        text = "".join(path.read_text() for path in [EXAMPLES / "crontab", *sorted(EXAMPLES.glob("*.service"))])
        commands = re.findall(r"^[^#\n].* gpuacct (.*)", text, re.MULTILINE)
        self.assertGreaterEqual(len(commands), 6)
        for command in commands:
            with self.subTest(command):
                words = shlex.split(command.replace("$HOME", str(self.dir)).replace(" /", " ./"))
                mails = "-e" in words
                result = self.gpuacct(*words, "--now", "2025-03-01T06:30", *["--dry-run"] * mails)
                self.assertEqual(re.findall(r"^To: (.*)", result.stdout, re.M),
                                 [words[words.index("-e") + 1]] if mails else [])
                self.assertEqual(result.stderr, "")
