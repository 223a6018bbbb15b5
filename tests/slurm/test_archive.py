"""A site's first months with an archive, and all that then happens to Slurm's records."""
import collections
import random

from harness import codes, seconds_by
from lab import DAY, HOUR, LABS, LabCase

# In Madrid: each month's start, and its available and down GPU-seconds by arithmetic on the history.
MONTHS = {"2025-01": (1735686000, 53568000, 0), "2025-02": (1738364400, 57772800, 0),
          "2025-03": (1740783600, 74894400, 691200), "2025-04": (1743458400, 72576000, 0)}
MAY = 1746050400
CORRECTED = "job 90001 dave biology h100 normal x COMPLETED 1743600000 1743600000 %d h100 1 gpu03 - -\n"
RUNAWAY = "job 90002 erin biology gpu normal x RUNNING 1744000000 1744000000 0 a100 1 gpu01 - -\n"


def held(history, column, since, until):
    seconds = collections.Counter()
    for row in (line.split("\t") for line in history.splitlines() if line.startswith("job\t")):
        if int(row[9]):
            seconds[row[column]] += max(0, min(int(row[10]), until) - max(int(row[9]), since)) * int(row[12])
    return +seconds


class Life(LabCase):
    open_lab = staticmethod(lambda: None)

    def archive(self, *arguments):
        result = self.lab.gpuacct("archive", self.dir / "weeks", *arguments)
        self.assertEqual((result.stdout, result.stderr), ("", ""))

    def alone(self, *question):
        """Outside the lab, where there is no Slurm."""
        return self.report(*question, "--archive", "weeks", "--tz", "Europe/Madrid", "--strict")

    def test_every_month_keeps_the_historys_figures(self):
        history = (LABS / "history-2025.tsv").read_text()
        self.own_lab(history.replace(" ", "_") + CORRECTED % (1743600000 + 20 * DAY) + RUNAWAY, zone="Europe/Madrid")
        nights = range(MONTHS["2025-01"][0] + DAY + 2 * HOUR, MAY, DAY)
        for night in sorted(random.Random(1).sample(nights, 20)) + [MAY + 9 * DAY]:
            self.archive("--now", "@%d" % night)
        self.assertEqual(codes(self.report("2025-04", "--archive", "weeks")), ["runaway"])

        self.lab.purge_jobs(2025, 3)
        self.assertEqual(codes(self.lab.report("2025-02")), ["purged"])
        self.lab.run("sacctmgr", "-i", "add", "account", "medicine")
        self.lab.run("sacctmgr", "-i", "modify", "account", "biology", "set", "parent=medicine")
        self.lab.sql("UPDATE lab_job_table SET time_end = time_start + 3600 WHERE id_job = 90001;"
                     "DELETE FROM lab_event_table WHERE node_name != ''")
        self.lab.run("sacctmgr", "-i", "show", "runawayjobs", status=None)
        self.assertEqual(self.lab.sql("SELECT time_end FROM lab_job_table WHERE id_job = 90002"), "1744000000\n")
        self.lab.restart_controller(lambda conf: conf.replace("h100 Nodes=gpu[03-04]", "h100 Nodes=gpu[02-05]").replace(
            "NodeName=cpu01", "NodeName=gpu05 NodeHostname=lab Port=7007 Gres=gpu:h100:8\nNodeName=cpu01"))

        # The nightly run finds the repair by itself, and a correction needs only the week of its Start.
        self.archive("--now", "@%d" % (MAY + 10 * DAY))
        self.archive("2025-04-02", "--refresh")
        history += (CORRECTED % (1743600000 + HOUR)).replace(" ", "\t")
        self.assert_equals_history(history)
        self.archive("2025-01..2025-04", "--refresh")
        self.assert_equals_history(history)
        self.assertNotIn("/s", self.lab.gpuacct("2025-03", "--archive", self.dir / "weeks", "-l", "DEBUG").stderr)

    def assert_equals_history(self, history):
        edges = [since for since, _, _ in MONTHS.values()] + [MAY]
        for (month, (since, available, down)), until in zip(MONTHS.items(), edges[1:]):
            for key, column in ("user", 2), ("group", 3), ("partition", 4):
                with self.subTest(month=month, key=key):
                    report = self.alone(month, "--by", key)
                    self.assertEqual(seconds_by(report, key), held(history, column, since, until))
                    self.assertEqual([report["capacity"][kind + "_gpu_seconds"] for kind in ("available", "down")],
                                     [available, down])
        self.assertEqual(self.alone("2025-02", "-p", "h100")["capacity"]["available_gpu_seconds"], 28742400)
        self.assertEqual(self.alone("2025-03", "-p", "gpu")["capacity"]["down_gpu_seconds"], 691200)
        self.assertEqual([(row["job"], row["gpu_seconds"]) for row in self.alone("2025-04", "--by", "run")["rows"]
                          if int(row["job"].split("_")[0].split("+")[0]) > 90000], [("90001", HOUR)])
