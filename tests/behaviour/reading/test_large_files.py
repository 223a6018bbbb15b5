"""Files of many chunks: threads, vector instructions and limits."""
import random
import signal
import time
from collections import Counter
from pathlib import Path

from harness import seconds_by
from reading import HEADER, MARCH, START, TIMES, TRES, WORTH, ReadingCase, row

MIB = 1 << 20


def varied_jobs(seed, count, broken):
    """Rows as dictionaries, of which the share `broken` has a line break in its name."""
    chance = random.Random(seed)
    for job in range(1, count + 1):
        start, gpus = START + chance.randrange(86400), chance.randrange(4)
        pieces = ["n" * chance.randrange(1, 90) for _ in range(2)]
        yield {"User": "user%d" % chance.randrange(50), "JobID": "%d_%d" % (seed, job),
               "JobName": ("\n" if chance.random() < broken else chance.choice("--|")).join(pieces),
               "Start": start, "End": start + chance.randrange(1, 9999), "gpus": gpus,
               "AllocTRES": "cpu=1,gres/gpu=%d" % gpus}


class Threads(ReadingCase):
    def file_of(self, jobs, columns=HEADER):
        """The text, and each user's GPU-seconds."""
        lines, seconds = [columns], Counter()
        for job in jobs:
            lines.append("|".join(str(job[name]) for name in columns.strip().split("|")) + "\n")
            seconds[job["User"]] += job["gpus"] * (job["End"] - job["Start"])
        return "".join(lines), seconds

    def same_everywhere(self, *arguments, status=0):
        results = [self.gpuacct(*MARCH, *arguments, status=status,
                                env={"GPUACCT_THREADS": threads, "GPUACCT_SIMD": simd})
                   for threads, simd in ((1, None), (2, "none"), (7, None))]
        for result in results[1:]:
            self.assertTrue((result.stdout, result.stderr)
                            == (results[0].stdout, results[0].stderr))
        return results[0]

    def test_line_breaks_at_the_edges_of_chunks(self):
        for columns in (HEADER, "JobName|JobID|User|Start|End|AllocTRES\n",
                        "JobID|User|Start|End|AllocTRES|JobName\n"):
            for broken in 0.3, 1:
                with self.subTest(columns=columns, broken=broken):
                    jobs = list(varied_jobs(1, 9000, broken))
                    text, seconds = self.file_of(jobs, columns)
                    report = self.read(text, env={"GPUACCT_THREADS": 4})
                    self.assertEqual(seconds_by(report), dict(seconds))
                    self.assertTrue(self.names(text)
                                    == sorted(job["JobName"] for job in jobs if job["gpus"]))
                    self.same_everywhere("-r", "jobs.txt", "--by", "run", "-f", "csv")

    def test_the_first_error_and_the_count_of_skipped_rows(self):
        text, _ = self.file_of(varied_jobs(1, 6000, 0.1))
        self.write("jobs.txt", (text + "bad\n") * 3)
        place = "jobs.txt:%d:" % (text.count("\n") + 1)
        self.assertIn(place, self.same_everywhere("-r", "jobs.txt", status=1).stderr)
        self.assertIn("3 rows, such as " + place,
                      self.same_everywhere("-r", "jobs.txt", "--skip-bad-rows").stderr)

    def test_many_files_and_the_same_joined_by_cat(self):
        total, joined = Counter(), b""
        for seed in range(1, 9):
            columns = HEADER if seed % 2 else "JobID|User|AllocTRES|Start|End\n"
            text, seconds = self.file_of(varied_jobs(seed, 9000 if seed < 4 else 900, 0.1), columns)
            path = self.write("all/%d" % seed, text)
            if seed % 3 == 0:
                self.gpuacct(*MARCH, "-r", path, "-w", path)
            total += seconds
            joined += path.read_bytes()
        self.write("joined", joined)
        for path in "all", "joined":
            self.assertEqual(seconds_by(self.report(*MARCH, "-r", path)), dict(total))
            self.same_everywhere("-r", path, "--by", "run", "-f", "csv")

    def test_a_file_that_shrinks(self):
        path = self.write("jobs.txt", HEADER + row(name="a|b") * 400000)
        with open(str(path), "rb") as file, self.start(*MARCH, "-r", "-", stdin=file) as process:
            # We share its offset. Stopping it between looks lets it get only a little further.
            while file.raw.tell() == 0:
                process.send_signal(signal.SIGCONT)
                time.sleep(0.0002)
                process.send_signal(signal.SIGSTOP)
            Path(path).write_text(HEADER)
            process.send_signal(signal.SIGCONT)
            out, err = process.communicate()
        self.assertEqual((process.returncode, out), (1, b""))
        self.assertIn(b"shrank", err)


class Limits(ReadingCase):
    def test_a_record_over_16_mib(self):
        words = ["16 MiB", "limit"]
        self.fails("x" * 17 * MIB, words)
        self.fails(HEADER + row(name="x" * 16 * MIB), ["jobs.txt:2"] + words, "--skip-bad-rows")
        self.fails(HEADER + row(name=("x" * 99 + "\n") * 180000), ["jobs.txt:2"] + words)

    def test_over_1024_columns(self):
        for extra in 1018, 1019, 50000:
            text = HEADER.replace("\n", "|Other" * extra + "\n") + row(tres=TRES + "|" * extra)
            if extra == 1018:
                self.gives(text, {"ann": WORTH})
            else:
                self.fails(text, "1,024 columns")

    def test_a_huge_name_full_of_delimiters(self):
        self.gives(HEADER + row(name="|" * 15 * MIB) + row(job=2), {"ann": 2 * WORTH})

    def test_a_name_of_many_lines(self):
        name = "a|\n" * 100000
        self.gives(HEADER + row(name=name), {"ann": WORTH})
        self.fails("User|JobName|Start|End|Comment|AllocTRES\nann|%s|%s|c|%s\n"
                   % (name, TIMES, TRES),
                   "jobs.txt:2")

    def test_many_rows_that_never_end(self):
        report = self.read(HEADER + "ann|1|x\n" * 100000 + row(), "--skip-bad-rows")
        self.assertIn("100000 rows", report["warnings"][0]["message"])
