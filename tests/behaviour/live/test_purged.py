"""What sreport's sums show of a purge, and what else makes them differ."""
import sys

from harness import BUILD, SANITIZER_STATUS, codes
from replayed import ReplayedCase

HOUR, DAY = 3600, 86400
MARCH = 1740783600
NOON = MARCH + 19 * DAY + 12 * HOUR

SREPORT = """
import sys
options = dict(word.split("=uts") for word in sys.argv if "=uts" in word)
since, until = int(options["Start"]), int(options["End"])
used = sum(gpus * max(min(end, until) - max(start, since), 0) for start, end, gpus in %r)
if "Utilization" in sys.argv:
    print("Cluster|Allocated|Reported\\nlab|%%d|%%d" %% (used, 28 * max(until - max(since, %d), 0)))
else:
    print("Cluster|Account|Login|Used\\nlab|root||%%d\\nlab|physics|ann|%%d" %% (used, used))
"""


def job(start, end, gpus, ready=None):
    return {"Submit": ready or start, "Eligible": ready or start, "Start": start, "End": end,
            "AllocTRES": "gres/gpu=%d" % gpus}


class Sums(ReplayedCase):
    def setUp(self):
        super().setUp()
        self.reserve()

    def rolled_up(self, *stretches, born=0):
        """Each is a start, an end and its GPUs."""
        self.write("sreport.py", SREPORT % (stretches, born))
        self.stand_in("sreport", "exec '%s' -SI sreport.py \"$@\"" % sys.executable)

    def reserve(self, *stretches):
        self.answer("reservation", "Cluster|TimeStart|TimeEnd|TRES|Assocs|Flags\n" +
                    "".join("lab|%d|%d|gres/gpu=%d||\n" % stretch for stretch in stretches))

    def march(self):
        return codes(self.report("2025-03"))

    def test_only_what_is_older_than_the_jobs_that_are_left_was_purged(self):
        def stretch(day, days=1):
            return MARCH + day * DAY, MARCH + (day + days) * DAY, 1

        for case, left, missing, warnings in (
                ("older", [stretch(20)], [stretch(2)], ["purged"]),
                ("newer", [stretch(2)], [stretch(20)], []),
                ("shortened", [stretch(2)], [stretch(3)], []),
                ("newer than one of last year", [stretch(-300)], [stretch(2)], []),
                ("after an earlier purge", [stretch(-20)], [stretch(-30), stretch(2)], []),
                ("a repaired runaway outlives a purge", [stretch(-20, 0)], [stretch(2)], ["purged"]),
                ("purged by its Submit, and ran on", [stretch(-30)], [stretch(-32, 35)], ["purged"]),
                ("purged by its Submit, and began late", [stretch(1)], [stretch(-2), stretch(4)], ["purged"])):
            with self.subTest(case):
                self.answer_jobs(*({**job(*facts), "JobID": number + 1} for number, facts in enumerate(left)))
                self.rolled_up(*left, *missing)
                self.assertEqual(self.march(), warnings)

    def test_a_rollup_that_lags_hides_no_purge(self):
        self.answer_jobs(job(NOON, NOON + HOUR, 1), {**job(NOON + DAY, NOON + 2 * DAY, 8), "JobID": 2})
        self.rolled_up((NOON, NOON + HOUR, 1))
        self.assertEqual(self.march(), [])
        self.rolled_up((MARCH, MARCH + HOUR, 1), (NOON, NOON + HOUR, 1))
        self.assertEqual(self.march(), ["purged"])

    def test_a_reservation_that_was_used_hides_no_purge(self):
        reservation = NOON, NOON + DAY, 8
        self.answer_jobs(job(NOON, NOON + HOUR, 8), {**job(NOON + HOUR, NOON + 9 * HOUR, 8), "JobID": 2})
        self.reserve(reservation)
        self.rolled_up(reservation)
        self.assertEqual(self.march(), [])
        self.rolled_up(reservation, (MARCH, MARCH + 10 * HOUR, 1))
        self.assertEqual(self.march(), ["purged"])

    def test_another_clusters_reservation_explains_nothing(self):
        self.answer_jobs()
        self.answer("reservation", "Cluster|TimeStart|TimeEnd|TRES|Assocs|Flags\nfar|%d|%d|gres/gpu=8||\n"
                    % (NOON, NOON + DAY))
        self.rolled_up((NOON, NOON + HOUR, 1))
        self.assertEqual(self.march(), ["purged"])

    def test_the_setting_tells_of_jobs_in_a_reservation(self):
        reservation = NOON, NOON + DAY, 8
        self.answer_jobs()
        self.reserve(reservation)
        self.rolled_up(reservation)
        self.assertEqual(self.march(), [])
        self.answer("config", "SLURM_VERSION = 24.11.5\nPurgeJobAfter = 1 months\n")
        self.assertEqual(self.march(), ["purged"])

    def test_the_setting_takes_nothing_from_a_cluster_that_is_younger(self):
        self.answer_jobs(job(NOON, NOON + HOUR, 1))
        self.answer("config", "SLURM_VERSION = 24.11.5\nPurgeJobAfter = 1 days\nPurgeEventAfter = 1 days\n")
        self.env.update(LD_PRELOAD=BUILD / "stand-in/faults.so", FAULT_CLOCK=NOON + 12 * HOUR + 1,
                        ASAN_OPTIONS="exitcode=%d:verify_asan_link_order=0" % SANITIZER_STATUS)
        for born, is_purged in (MARCH, True), (NOON, False):
            self.rolled_up((NOON, NOON + HOUR, 1), born=born)
            self.assertEqual("purged" in self.march(), is_purged)

    def test_a_node_that_was_powering_up_when_the_hour_was_rolled_up(self):
        self.answer_jobs(job(NOON + 120, NOON + HOUR, 8, ready=NOON - 180))
        self.rolled_up((NOON - 180, NOON, 8), (NOON + 120, NOON + HOUR, 8))
        for program, warnings, status in ("(null)", ["purged"], "found"), ("/etc/slurm/resume", [], "passed"):
            self.stand_in("scontrol", "echo 'AccountingStorageTRES = gres/gpu\nResumeProgram = %s'" % program)
            self.assertEqual(self.march(), warnings)
            checks = self.report("check", "2025-03", status=None)["checks"]
            self.assertEqual([check["status"] for check in checks if check["code"] == "sreport"], [status])
