"""Jobs that only a rate per CPU charges, from every source."""
from half_year import DAY, FEB, HOUR, MAR
from harness import Case, codes
from simulated_slurm import Job, SimulatedSlurm

NO_SLURM = {"GPUACCT_SLURM_BIN": "/nonexistent"}


class JobsWithoutGpus(Case):
    def setUp(self):
        super().setUp()
        self.slurm = SimulatedSlurm(self, FEB)
        self.slurm.now = MAR + 60 * DAY
        self.slurm.jobs += [Job(1, "ann", 2, MAR, MAR, MAR + HOUR, DAY), Job(2, "bob", 0, MAR, MAR, MAR + 9 * DAY, 0),
                            Job(3, "ann", 1, MAR + 50 * DAY, MAR + 50 * DAY, MAR + 51 * DAY, 0)]
        self.now = "--now", "@%d" % self.slurm.now
        self.write("rates.csv", "rate,per\n1,cpu\n")

    def bill(self, *source, **options):
        report = self.report("2025-03", *self.now, "--rates", "rates.csv", *source, **options)
        return {row["user"]: (row["gpu_seconds"], row["cost"]) for row in report["rows"]}, codes(report)

    def check_every_source(self, expected):
        self.gpuacct("2025-03", *self.now, "-w", "dump")
        self.gpuacct("2025-03", *self.now, "--cache", "cache")
        self.gpuacct("archive", "kept", *self.now)
        for source in [], ["--cache", "cache"], ["--archive", "kept"]:
            self.assertEqual(self.bill(*source), expected, source)
        for source in ["-r", "dump"], ["--archive", "kept"], ["-r", "kept"]:
            self.assertEqual(self.bill(*source, env=NO_SLURM), expected, source)

    def test_what_was_stored_without_prices_has_them(self):
        self.check_every_source(({"ann": (2 * HOUR, 2), "bob": (0, 9 * 24)}, []))

    def test_a_runaway_is_charged_up_to_its_limit(self):
        self.slurm.jobs.append(Job(4, "cy", 0, MAR, MAR, MAR + HOUR, 2 * DAY, is_runaway=True))
        self.check_every_source(({"ann": (2 * HOUR, 2), "bob": (0, 9 * 24), "cy": (0, 48)}, ["runaway"]))
        self.assertEqual(codes(self.report("2025-03", *self.now)), [])

    def test_a_correction_that_takes_one_out_of_a_week(self):
        self.gpuacct("archive", "kept", *self.now)
        self.slurm.jobs[1].end = MAR + HOUR
        self.gpuacct("archive", "kept", *self.now, "--refresh", "2025-W10")
        self.assertEqual(self.bill("--archive", "kept", env=NO_SLURM), ({"ann": (2 * HOUR, 2), "bob": (0, 1)}, []))
