"""--by run keeps only a few bytes a row, and writes the rows as it makes them."""
import csv
import random
import time

from harness import Case

SINCE = 1738368000
QUESTION = ("2025-02", "-r", "jobs", "-g", 100000, "--by", "run,account")


def stamp(instant):
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(instant))


class RunLists(Case):
    def setUp(self):
        """Many ties: in size, in the first eight bytes of the id, and in the whole id."""
        super().setUp()
        rng, text, self.rows = random.Random(1), "JobID|JobName|User|Account|State|Submit|Start|End|AllocTRES\n", []
        for number in range(7000):
            job = rng.choice(["%d" % (number + 1), "12345678_%d" % number, "9"])
            name, user = rng.choice(["a", "b c", "x,y", ""]), rng.choice(["ann", ""])
            start = SINCE + 300 * number
            seconds, gpus = rng.choice([60, 120, 240, rng.randrange(1, 299)]), rng.choice([1, 2, 4])
            if number < 20:
                job, seconds, gpus = "77%06d" % number, rng.randrange(5000, 9000), 1000000
            text += "%s|%s|%s|lab|FAILED|%d|%d|%d|gres/gpu=%d,gres/gpu:t4=1\n" % (
                job, name, user, start, start, start + seconds, gpus)
            self.rows.append((-seconds * gpus, job, name, user or "unknown", "FAILED", stamp(start),
                              stamp(start + seconds), str(gpus), "lab"))
        self.write("jobs", text)
        self.rows.sort()

    def listed(self, *more, **options):
        rows = csv.reader(self.gpuacct(*QUESTION, "--no-header", "-f", "csv", *more, **options).stdout.splitlines())
        return [(-int(row[8]), *row[:8]) for row in rows]

    def test_largest_first_and_then_by_the_keys_on_any_number_of_threads(self):
        for threads in 1, 3:
            self.assertTrue(self.listed(env={"GPUACCT_THREADS": threads}) == self.rows)

    def test_the_top_may_end_among_equals(self):
        for top in 1, 25, 3000, 6999:
            others = (sum(row[0] for row in self.rows[top:]), "(others)", "", "", "", "", "", "", "(others)")
            self.assertTrue(self.listed("--top", top) == self.rows[:top] + [others], top)
        self.assertTrue(self.listed("--top", 7000) == self.rows)

    def test_a_key_sorts_as_people_count_and_then_by_size(self):
        def by_job(row):
            return [int(part) for part in row[1].split("_")]

        for column, key in ("job", by_job), ("name", lambda row: row[2]), ("start", lambda row: row[5]), \
                ("gpus", lambda row: int(row[7])):
            rows = sorted(self.rows, key=key)
            self.assertTrue(self.listed("--sort", column) == rows, column)
            *shown, others = self.listed("--sort", column, "--top", 100)
            self.assertTrue(shown == rows[:100], column)
            self.assertEqual(others[0], sum(row[0] for row in rows[100:]))

    def test_each_order_is_the_same_as_in_any_other_report(self):
        """No list takes a threshold, and this one passes every row."""
        header = self.gpuacct(*QUESTION, "-f", "csv").stdout.splitlines()[0]
        for column in header.split(","):
            question = (*QUESTION, "-f", "csv", "--top", 2500, "--sort", column)
            self.assertTrue(self.gpuacct(*question).stdout == self.gpuacct(*question, "--over", "runs=0").stdout,
                            column)

    def test_it_is_the_same_as_any_other_report(self):
        for name in "csv", "tsv", "json", "text":
            question = (*QUESTION, "-f", name, "--top", 2500)
            self.gpuacct(*question, "-o", "report")
            general = self.gpuacct(*question, "--over", "runs=0").stdout
            self.assertTrue((self.dir / "report").read_text() == general, name)

    def test_a_failure_leaves_no_half_report(self):
        self.refused(*QUESTION, "-f", "csv", "-w", "/dev/full", saying="No space left")
        self.refused(*QUESTION, "-f", "csv", "-o", "/dev/full", "-w", "dump", saying="No space left")
        with open("/dev/full", "w") as full:
            self.refused(*QUESTION, "-f", "csv", "-w", "dump", stdout=full, saying="No space left")
        self.assertFalse((self.dir / "dump").exists())
