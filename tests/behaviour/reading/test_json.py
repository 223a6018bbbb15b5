"""sacct --json: real captures of three releases, and small replies with one fault each."""
import csv
import gzip
import json
import os
import subprocess
import time

from harness import DATA, Case, codes, seconds_by
from reading import HEADER, MARCH, START, TIMES, TRES, WORTH, ReadingCase, row

RELEASES = DATA / "releases"
ANN = {"ann": WORTH}
BOTH = {"ann": WORTH, "ben": WORTH}


def job(user="ann", number=1, **more):
    return {"job_id": number, "user": user, "name": "x", "time": {"start": START, "end": START + 7200},
            "tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 2}]}, **more}


def reply(*jobs, indent=2, **more):
    return json.dumps({"jobs": jobs, "errors": [], **more}, indent=indent)


class Releases(Case):
    def captures(self):
        """Each JSON file, with a window and the GPU-seconds by user in it."""
        found = []
        for path in sorted(RELEASES.glob("*/[er]*.json.gz")):
            windows = {}
            with open(path.parent / "expected.tsv") as table:
                for case in csv.DictReader(table, delimiter="\t"):
                    if path.name.startswith(case["capture"]):
                        window = "--since", "@" + case["since"], "--until", "@" + case["until"]
                        windows.setdefault(window, {})[case["user"]] = int(case["gpu_seconds"])
            found += [(path, (*window, "-g", 28, "--now", "2027-01-01"), users)
                      for window, users in windows.items()]
        self.assertEqual(len(found), 12)
        return found

    def test_each_gives_the_historys_answer_alone_and_merged_with_its_text(self):
        for path, question, users in self.captures():
            text = path.parent / (path.name.split("-")[0] + "-X.txt")
            for more in [], ["-r", text]:
                with self.subTest(path=path, question=question, more=more):
                    got = seconds_by(self.report(*question, "-r", path, *more))
                    self.assertEqual({user: got[user] for user in got if got[user]}, users)

    def test_runs_are_named_as_in_text(self):
        for path, question, _ in self.captures():
            text = path.parent / (path.name.split("-")[0] + "-X.txt")
            for shape in ["run"], ["account,partition,qos,state,gpu-type", "--show", "wait,shards"]:
                with self.subTest(path=path, shape=shape):
                    # The two were taken seconds apart, and so saw running jobs at different times.
                    self.assertEqual(*([{**run, "end": None} for run in
                                        self.report(*question, "-r", file, "--by", *shape)["rows"]]
                                       for file in (path, text)))

    def test_a_dump_of_it_gives_the_same(self):
        path, question, users = self.captures()[0]
        self.gpuacct(*question, "-r", path, "-w", "dump")
        self.assertEqual(seconds_by(self.report(*question, "-r", "dump")), users)

    def test_the_cost_of_its_options_is_named(self):
        for name, words in ("trap-no-D", "without -D"), ("trap-T", "with -T"):
            report = self.report("2025-02", "-g", 28, "-r", RELEASES / "24.11.5" / (name + ".json.gz"))
            self.assertIn(words, {w["code"]: w["message"] for w in report["warnings"]}["coverage-gap"])

    def test_no_jobs_is_no_failure(self):
        for release in "22.05.8", "26.05.5":
            report = self.report("2025-02", "-g", 28, "-r", RELEASES / release / "trap-empty.json.gz")
            self.assertEqual((report["total"]["gpu_seconds"], codes(report)), (0, []))


class Replies(ReadingCase):
    def test_wherever_text_is_read(self):
        for text in reply(job()), reply(job(), indent=None):
            for content in text, text.encode("utf-16"), gzip.compress(text.encode()), "\ufeff\n " + text:
                self.gives(content, ANN)
            self.assertEqual(seconds_by(self.report(*MARCH, "-r", "-", input=text)), ANN)
        self.write("folder/a.json", reply(job()))
        self.write("folder/b.txt", HEADER + row() + row("ben", 2))
        self.assertEqual(seconds_by(self.report(*MARCH, "-r", "folder")), BOTH)

    def test_joined_by_cat(self):
        name_last = "User|JobID|Start|End|AllocTRES|JobName\nben|2|%s|%s|" % (TIMES, TRES)
        for own in reply(job()), reply(job(), indent=None):
            for other in HEADER + row("ben", 2), name_last + "x\n", name_last + "x\ny\n", reply(job("ben", 2)):
                self.gives(own + other, BOTH)
                self.gives(other + own, BOTH)

    def test_a_large_reply_after_many_rows_on_threads(self):
        text = HEADER + "".join(row(job=n) for n in range(1, 9001))
        text += reply(*(job("ben", n, comment='\\"' * (n % 7)) for n in range(9001, 12001)))
        report = self.read(text, "-g", 99999, env={"GPUACCT_THREADS": 3})
        self.assertEqual(seconds_by(report), {"ann": 9000 * WORTH, "ben": 3000 * WORTH})

    def test_a_name_may_be_any_bytes(self):
        text = reply(job(name='"]}|\n?')).encode().replace(b"?", b"\xe9")
        self.assertEqual(self.names(text), ['"]}|\n\ufffd'])

    def test_cut_anywhere_is_refused(self):
        text = reply(job(), indent=None)
        for length in range(len('{"jobs":'), len(text)):
            self.fails(text[:length], ["jobs.txt:1", "cut short"])

    def test_a_failed_query_is_refused(self):
        for error in ({"error_number": 7000, "error": "Unable to connect"},
                      {"error_number": 9003, "error": "Unable to list", "source": "slurmdb_tres_get"}):
            self.fails(reply(job(), errors=[error]), ["query failed", error["error"]])
        self.fails("sacct: error: Connection refused\n" + reply(job()), "Connection refused")
        self.gives("sacct: error: Ignoring obsolete CacheGroups option.\n" + reply(job()), ANN)

    def test_other_json_is_named(self):
        self.fails('{"nodes": []}', 'no member "jobs"')
        self.fails(json.dumps([job()]), 'no member "jobs"')
        self.fails(reply({"job_id": 1, "start_time": START}), ["job 1", "time.start"])
        self.fails("$ sacct --json\n" + reply(job()), ["jobs.txt:2", "above the JSON"])
        self.fails(reply(job()).replace('"end"', "end"), ["jobs.txt:9", "damaged"])
        self.fails(reply(job(), job(), indent=None).replace("}, {", ", "), "twice")

    def test_a_bad_job_names_its_line_and_may_be_skipped(self):
        text = '{"jobs": [\n%s,\n%s]}' % (json.dumps(job()), json.dumps(
            job("ben", 2, time={"start": START, "end": START - 1})))
        self.fails(text, ["jobs.txt:3: job 2", "before Start"])
        report = self.read(text, "--skip-bad-rows")
        self.assertEqual((seconds_by(report), codes(report)), (ANN, ["rows-skipped"]))

    def test_a_member_that_it_lacks_is_a_missing_column(self):
        self.fails(reply(job()), "Account", "--by", "account")

    def test_eligible_in_the_place_of_start_is_not_silent(self):
        times = {"eligible": START, "start": START, "end": START + 7200, "elapsed": 7000, "suspended": 0}
        self.assertIn("400 GPU-seconds too many", self.read(reply(job(time=times)))["warnings"][0]["message"])

    def test_limits(self):
        self.gives(reply(job(steps="?")).replace('"?"', "[" * 61 + "]" * 61), ANN)
        self.fails(reply(job(steps="?")).replace('"?"', "[" * 62 + "]" * 62), "64 deep")
        self.fails(reply(job(steps="x" * (17 << 20))), "16 MiB")
        self.fails(reply(job(steps="x" * (9 << 20), script="x" * (9 << 20))), "16 MiB")
        self.fails(reply(job(het=[0] * 200002), indent=None), "200,000 values")

    def test_a_pipe_that_does_not_block(self):
        for content in reply(job()).encode(), gzip.compress((HEADER + row()).encode()):
            reading, writing = os.pipe()
            os.set_blocking(reading, False)
            with self.start(*MARCH, "-r", "-", "-f", "json", stdin=reading, stderr=subprocess.STDOUT) as process:
                with open(writing, "wb", 0) as pipe:
                    for piece in content[:20], content[20:]:
                        time.sleep(0.1)
                        pipe.write(piece)
                os.close(reading)
                self.assertEqual(seconds_by(json.loads(process.stdout.read())), ANN)
