"""Rows of a saved file that do not say when they end, whose they are, or whether they are jobs."""
import json

from harness import DATA, Case, codes, seconds_by
from reading import TIMES, TRES, WORTH, ReadingCase

HOUR, DAY = 3600, 86400
HEADER = "User|JobID|State|Submit|Start|End|AllocTRES\n"
RUNNING = "ann|1|RUNNING|2025-02-10T00:00:00|2025-02-10T00:00:00|Unknown|gres/gpu=1\n"
DONE = "ben|2|COMPLETED|2025-02-10T00:00:00|2025-02-10T00:00:00|2025-02-10T05:00:00|gres/gpu=1\n"
GAP = ["coverage-gap"]


class Unfinished(Case):
    def setUp(self):
        super().setUp()
        self.write("jobs", HEADER + RUNNING + DONE)

    def ann(self, *arguments):
        report = self.report(*arguments, "-g", 8)
        return seconds_by(report).get("ann"), codes(report)

    def test_it_lasts_until_the_latest_time_in_its_file_or_now(self):
        self.gpuacct("2025-02", "-r", "jobs", "-u", "ann", "-g", 8, "-w", "dump")
        self.gpuacct("-r", "dump", "-w", "again")
        for name in "jobs", "dump", "again":
            with self.subTest(name):
                self.assertEqual(self.ann("2025-02", "-r", name), (5 * HOUR, GAP))
                self.assertEqual(self.ann("--since", "2025-02-10", "--until", "2025-02-10T05:00", "-r", name),
                                 (5 * HOUR, []))
                self.assertEqual(self.ann("2025-02", "-r", name, "--now", "2025-06-01"), (19 * DAY, []))
        self.assertEqual(self.ann("2025-05", "-r", "jobs", "--now", "2025-06-01"), (31 * DAY, []))
        self.assertEqual(self.ann("2025-02-11", "-r", "jobs"), (None, GAP))
        self.assertEqual(self.ann("2025-02", "-r", "jobs", "-u", "ben"), (None, []))

    def test_any_row_may_have_the_latest_time(self):
        for row in ("cat|3|COMPLETED|2025-02-10T00:00:00|2025-02-10T00:00:00|2025-02-11T00:00:00|cpu=1\n",
                    "cat|3|PENDING|2025-02-11T00:00:00|Unknown|Unknown|\n",
                    "|1.0|COMPLETED|2025-02-10T00:00:00|2025-02-10T00:00:00|2025-02-11T00:00:00|gres/gpu=1\n"):
            self.write("jobs", HEADER + RUNNING + row)
            self.assertEqual(self.ann("2025-02", "-r", "jobs"), (DAY, GAP), row)

    def test_nor_do_files_that_were_joined_to_it(self):
        june = DONE.replace("-02-", "-06-").replace("|2|", "|3|")
        for header in HEADER, HEADER.lower():
            self.write("joined", HEADER + RUNNING + DONE + header + june)
            self.assertEqual(self.ann("2025-02", "-r", "joined"), (5 * HOUR, GAP))

    def test_a_later_file_does_not_lengthen_it_but_may_finish_it(self):
        self.write("march", HEADER + DONE.replace("-02-", "-03-").replace("|2|", "|3|"))
        self.gpuacct("2025-02..2025-03", "-r", "jobs", "-r", "march", "-g", 8, "-w", "dump")
        self.assertEqual(self.ann("2025-02", "-r", "dump"), (5 * HOUR, GAP))
        self.assertEqual(self.ann("2025-03", "-r", "jobs", "-r", "march"), (None, []))
        self.write("end", HEADER + RUNNING.replace("RUNNING", "FAILED").replace("Unknown", "2025-02-12T00:00:00"))
        self.assertEqual(self.ann("2025-02", "-r", "jobs", "-r", "end"), (2 * DAY, []))
        self.assertEqual(self.ann("2025-Q1", "-r", "jobs", "-r", "end"), (2 * DAY, GAP))

    def test_a_dump_that_does_not_say_when_it_was_seen(self):
        self.gpuacct("2025-02", "-r", "jobs", "-g", 8, "-w", "dump")
        text = (self.dir / "dump").read_text()
        self.assertIn("|Unknown|1739163600|", text)
        self.write("dump", text.replace("|Unknown|1739163600|", "|||"))
        self.assertEqual(self.ann("2025-02", "-r", "dump"), (5 * HOUR, GAP))

    def test_through_an_archive(self):
        self.gpuacct("2025-02", "-r", "jobs", "-g", 8, "-w", "dump")
        for name in "jobs", "dump":
            for more, expected in ([], (5 * HOUR, GAP)), (["--now", "2025-03-01"], (19 * DAY, [])):
                with self.subTest(name, more=more):
                    folder = "%s-%d" % (name, len(more))
                    self.gpuacct("archive", folder, "--import", name, "-M", "lab", "2025-02", *more)
                    self.assertEqual(self.ann("2025-02", "-r", folder), expected)

    def test_the_advised_columns_tell_when_it_was_seen(self):
        advice = self.refused("2025-02", "-r", self.write("poor", "User|JobID\n"), saying="sacct -a").stderr
        cells = dict(zip(HEADER.strip().split("|"), RUNNING.strip().split("|")),
                     Elapsed="20:00:00", Suspended="04:00:00")
        columns = advice.split(" -o ")[1].split()[0].split(",")
        self.write("jobs", "%s\n%s\n" % ("|".join(columns), "|".join(cells[name] for name in columns)))
        self.assertEqual(self.ann("2025-02", "-r", "jobs"), (DAY, []))


class Nameless(ReadingCase):
    BILLED = "billing=4," + TRES
    LATER = TIMES.replace("-10T", "-11T")

    def rows(self, *rows):
        return "User|Start|End|AllocTRES\n" + "".join("%s|%s|%s\n" % row for row in rows)

    def test_a_cell_that_steps_lack_shows_a_job(self):
        for column, cell, user in [("Partition", "gpu", "unknown"), ("QOS", "normal", "unknown"),
                                   ("ReqTRES", "cpu=4", "unknown"), ("UID", "1005", "1005"),
                                   ("UID", "1005.0", "1005")]:
            self.gives("User|%s|Start|End|AllocTRES\n" % column + "".join(
                "%s|%s|%s|%s\n" % (*row, TIMES, TRES) for row in [("ann", cell), ("", ""), ("", cell), ("", "")]),
                {"ann": WORTH, user: WORTH})

    def test_with_no_user_column(self):
        for column, user in ("Partition", "unknown"), ("UID", "7"):
            self.gives("%s|Start|End|AllocTRES\n7|%s|%s\n|%s|%s\n" % (column, TIMES, TRES, TIMES, TRES), {user: WORTH})
        self.fails("Start|End|AllocTRES\n%s|%s\n%s|%s\n" % (TIMES, self.BILLED, TIMES, TRES), [":3:", "job or a step"])
        self.fails("QOS|Start|End|AllocTRES\nq|%s|%s\n|%s|%s\n" % (TIMES, self.BILLED, TIMES, TRES), "job or a step")

    def test_else_billing_and_start_tell(self):
        job, batch, extern = ("ann", TIMES, self.BILLED), ("", TIMES, TRES), ("", TIMES, self.BILLED)
        nameless = "", self.LATER, self.BILLED
        self.gives(self.rows(job, batch, extern), {"ann": WORTH})
        self.gives(self.rows(job, ("", "None|Unknown", ""), nameless), {"ann": WORTH, "unknown": WORTH})
        for rows in (job, extern), (job, batch, nameless):
            self.fails(self.rows(*rows), ["job or a step", "JobID"])

    def test_a_requeued_one_in_a_spreadsheet(self):
        self.gives("JobID;User;UID;Start;End;AllocTRES\n" + "".join(
            "7;;1005;%s;%s\n" % (times.replace("|", ";"), TRES) for times in (TIMES, self.LATER)), {"1005": 2 * WORTH})

    def test_real_steps_without_their_ids(self):
        lines = [line.split("|") for line in (DATA / "lab" / "format-steps.txt").read_text().splitlines()]
        self.write("steps", "".join("|".join(cells[:1] + cells[2:]) + "\n" for cells in lines))
        report = self.report("2025-02-28..2025-03-01", "-r", "steps", "--tz", "Europe/Madrid", "-g", 28)
        self.assertEqual(report["total"]["gpu_seconds"], 2548485)

    def test_a_file_of_steps_says_so(self):
        self.write("other", self.rows(("ann", TIMES, TRES)))
        for text in self.rows(("", TIMES, TRES)), "JobID|Start|End|AllocTRES\n7.batch|%s|%s\n" % (TIMES, TRES):
            for more in [], ["-r", "other"]:
                self.assertIn("every row is taken for a step", json.dumps(self.read(text, *more)["warnings"]))

    def test_json_that_names_no_user_says_so(self):
        job = {"job_id": 1, "time": {"start": 1741564800, "end": 1741572000},
               "tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 2}]}}
        for more in {}, {"user": None}, {"user": "", "association": {"user": ""}}:
            report = self.read(json.dumps({"jobs": [{**job, **more}]}))
            self.assertEqual((seconds_by(report), codes(report)), ({"unknown": WORTH}, ["user-unknown"]))
        self.gives(json.dumps({"jobs": [{**job, "user": "", "association": {"user": "ann"}}]}), {"ann": WORTH})


class Federation(Case):
    def queue(self, job, *rows, more=()):
        self.write("jobs", "Cluster|JobID|User|State|Submit|Start|End|AllocTRES|ReqTRES\n" + "".join(
            "%s|%d|bo|%s|2025-03-03T07:00:00|%s|%s|%s|gres/gpu=2\n"
            % (cluster, job, state, start, end, "gres/gpu=2" * (state == "COMPLETED"))
            for cluster, state, start, end in rows))
        total = self.report("2025-03-03", "-r", "jobs", "-g", 8, "--show", "queue", *more)["total"]
        return total["queued_gpu_seconds"], total["abandoned_jobs"]

    def test_a_job_waits_once(self):
        east, west = ((cluster, "CANCELLED", "None", "2025-03-03T08:00:00") for cluster in ("east", "west"))
        ran = "west", "COMPLETED", "2025-03-03T08:00:00", "2025-03-03T09:00:00"
        federated = 2 ** 26 + 7
        self.assertEqual(self.queue(federated, east, west), (2 * HOUR, 1))
        self.assertEqual(self.queue(federated, east, west, more=("-M", "west")), (2 * HOUR, 1))
        self.assertEqual(self.queue(federated, ("east", "PENDING", "Unknown", "Unknown"), ran), (2 * HOUR, 0))
        self.assertEqual(self.queue(7, east, west), (4 * HOUR, 2))
