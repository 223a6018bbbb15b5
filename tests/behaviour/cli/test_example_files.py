"""The files in man/examples, which `make install` hands to admins."""
import re
import shlex
import shutil

from harness import DATA, ROOT, Case, seconds_by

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

    def test_scheduled_commands(self):
        shutil.copy(str(EXAMPLES / "rates.csv"), str(self.dir))
        text = "".join((EXAMPLES / name).read_text()
                       for name in ("crontab", "gpuacct-monthly.service"))
        commands = re.findall(r"^[^#\n].* gpuacct (.*)", text, re.MULTILINE)
        self.assertEqual(len(commands), 4)
        for command in commands:
            with self.subTest(command):
                words = shlex.split(command.replace("$HOME", str(self.dir)))
                result = self.gpuacct(*words, *DUMP, "--now", "2025-03-01T06:30", "--dry-run")
                self.assertIn("To: " + words[words.index("-e") + 1], result.stdout)
                self.assertEqual(result.stderr, "")
