"""What the tests of -r share: a row worth 2 GPUs x 2 hours, and ways to read a text."""
from harness import Case, codes, seconds_by

HEADER = "User|JobID|JobName|Start|End|AllocTRES\n"
TIMES = "2025-03-10T00:00:00|2025-03-10T02:00:00"
TRES = "cpu=4,gres/gpu=2,node=1"
WORTH = 14400
START = 1741564800
MARCH = ("2025-03", "-g", "1000", "--now", "2025-06-01T00:00:00")


def row(user="ann", job=1, name="x", times=TIMES, tres=TRES):
    return "%s|%s|%s|%s|%s\n" % (user, job, name, times, tres)


class ReadingCase(Case):
    def read(self, text, *more, **options):
        self.write("jobs.txt", text)
        return self.report(*MARCH, "-r", "jobs.txt", *more, **options)

    def gives(self, text, seconds, *more, warned=()):
        """Check each user's GPU-seconds, and that nothing else was warned of."""
        with self.subTest(text=text[:400]):
            report = self.read(text, *more)
            self.assertEqual(seconds_by(report), seconds)
            self.assertEqual(codes(report), list(warned), report["warnings"])

    def fails(self, text, saying, *more, **options):
        with self.subTest(text=text[:400]):
            self.write("jobs.txt", text)
            self.refused(*MARCH, "-r", "jobs.txt", *more, saying=saying, **options)

    def names(self, text):
        return sorted(run["name"] for run in self.read(text, "--by", "run")["rows"])
