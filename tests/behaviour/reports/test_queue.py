"""--show queue: what Slurm really prints for jobs that wait, and where it comes from."""
from harness import DATA, codes, manual_example
from replayed import ReplayedCase

NOON = 1741608000  # 2025-03-10 12:00 UTC
COLUMNS = "queued_gpu_seconds mean_wait_seconds p90_wait_seconds max_wait_seconds abandoned_jobs".split()
HEADER = "JobID|User|State|Submit|Eligible|Start|End|AllocTRES|ReqTRES\n"
NOW = "--now", "@%d" % (NOON + 1000)


def job(number, state, eligible=0, start=None, end=None, gpus=1, **more):
    """Times are seconds after noon."""
    at = lambda seconds, otherwise: otherwise if seconds is None else NOON + seconds
    tres = "gres/gpu=%d" % gpus
    return dict(JobID=number, User="ann", State=state, Submit=NOON, Eligible=at(eligible, "Unknown"),
                Start=at(start, "Unknown" if end is None else "None"), End=at(end, "Unknown"),
                AllocTRES="" if start is None else tres, ReqTRES=tres, **more)


def figures(row):
    return [row.get(column) for column in COLUMNS]


class Queue(ReplayedCase):
    def setUp(self):
        super().setUp()
        self.env["TZ"] = "UTC"

    def queue(self, *arguments):
        return self.report("--since", "2025-03-10", *NOW, "--show", "queue", "-g", 99, *arguments)

    def read(self, *files, header=HEADER):
        for number, jobs in enumerate(files):
            self.write("files/%d" % number, header + "".join(
                "|".join(str(row[name]) for name in header.strip().split("|")) + "\n" for row in jobs))
        return self.queue(*(word for number in range(len(files)) for word in ("-r", "files/%d" % number)))

    def test_live_from_a_dump_the_cache_and_the_archive(self):
        self.answer_jobs(job(1, "COMPLETED", 10, 40, 50, gpus=2), job(2, "RUNNING", 0, 101, gpus=4), job(3, "CANCELLED by 0", 5, end=25, gpus=3),
                         job("4_[1-9%2]", "PENDING", 900), job("5_[1-299:2]", "CANCELLED by 7", 0, end=2), job(6, "PENDING", None),
                         job(7, "CANCELLED", 500, end=400), job(8, "DEADLINE", 0, end=7), job(9, "PENDING", 0, gpus=0), job(10, "REVOKED", 0, end=9))
        self.answer("squeue", "2|2\n4_1|4\n")
        wanted = [2 * 30 + 4 * 101 + 3 * 20 + 9 * 100 + 150 * 2 + 7, 65, 101, 101, 151]
        self.gpuacct("archive", "weeks", "--since", "2025-03-10", *NOW)
        for source in ["-w", "dump"], ["-r", "dump"], ["--cache", "cache"], ["--cache", "cache"], ["--archive", "weeks"]:
            report = self.queue(*source)
            self.assertEqual((figures(report["total"]), figures(report["rows"][0]), codes(report)), (wanted, wanted, []), source)
            self.assertEqual((report["total"]["gpu_seconds"], report["total"]["runs"]), (2 * 10 + 4 * 899, 2))

    def test_no_job_waits_before_it_is_submitted(self):
        jobs = job(1, "CANCELLED", end=50), job(2, "COMPLETED", 0, 30, 60, gpus=2)
        report = self.read([{**row, "Eligible": "1970-11-24T17:31:44"} for row in jobs])  # 2107, as 20.11 prints it
        self.assertEqual(figures(report["total"]), [2 * 30, 30, 30, 30, 0])

    def test_the_manuals_question_about_large_jobs(self):
        self.answer_jobs(*(job(n, "COMPLETED", 0, n * n, 999, gpus=8) for n in range(1, 12)), job(20, "CANCELLED", end=50, gpus=8),
                         job(21, "COMPLETED", 0, 500, 600), job(22, "CANCELLED", end=50))
        *_, march = self.report(*manual_example("How long do jobs of 8 GPUs wait"), "--strict")["rows"]
        self.assertEqual([march["median_wait_seconds"]] + figures(march), [36, 8 * (506 + 50), 46, 100, 121, 1])

    def test_slurm_is_asked_for_requests_only_when_they_are_needed(self):
        for measure, asks in ("wait", False), ("queue", True):
            self.gpuacct("2025-03-10", "--show", measure)
            self.assertEqual({"ReqTRES" in call for call in self.calls("sacct")}, {asks})

    def test_jobs_that_never_started_are_no_use(self):
        self.answer_jobs(job(1, "COMPLETED", 0, 0, 50), {**job(2, "PENDING", gpus=64), "User": "ben"}, job(3, "CANCELLED", end=9, gpus=64))
        self.write("rates", "rate\n3600\n")
        every = "--rates", "rates", "--show", "capacity,peak,wait,failed,shards", "--strict"
        total = self.report("--since", "2025-03-10", *NOW, "-g", 99, *every)["total"]
        self.assertLess(total.items(), self.queue(*every)["total"].items())
        self.assertEqual([row["user"] for row in self.report("2025-03", "-w", "dump")["rows"]], ["ann"])
        self.assertEqual({row["job"]: (row["start"], row["gpus"], row["runs"]) for row in self.queue("--by", "run")["rows"]},
                         {"1": ("2025-03-10T12:00:00+00:00", 1, 1), "2": (None, 64, 0), "3": (None, 64, 0)})

    def test_a_list_of_partitions_is_one_key(self):
        self.answer_jobs(job(1, "CANCELLED", end=10, Partition="gpu,h100"), job(2, "CANCELLED", end=1, Partition="viz"))
        report = self.report("2025-03", "-p", "h100", "--by", "partition", "--show", "queue,capacity", "--strict")
        self.assertEqual({row["partition"]: row["queued_gpu_seconds"] for row in report["rows"]}, {"h100": 0, "gpu,h100": 10})

    def test_a_task_counts_once(self):
        """Slurm's range still has tasks that have started, and two captures have two ranges."""
        first = [job("4_[1-9%2]", "PENDING"), job("4_1", "COMPLETED", 0, 10, 20)]
        second = [job("4_[3-6,8-9%2]", "CANCELLED", end=100), job("4_2", "COMPLETED", 0, 30, 100), job("4_7", "CANCELLED", end=50)]
        report = self.read(first, second)
        self.assertEqual((figures(report["total"]), codes(report)), ([10 + 30 + 50 + 6 * 100, 20, 30, 30, 7], []))

    def test_ranges(self):
        for tasks, count, is_cut in [("[7]", 1, False), ("[0-3,5,7-11:2%4]", 8, False), ("[0-4000000]", 4000001, False),
                                     ("[1,3-4,10-1", 3, True), ("[1,3-4,1...]", 3, True), ("[1-9,...%2]", 9, True),
                                     ("[9-1]", 1, True), ("[1-9:0]", 1, True), ("[1-9999999]", 1, True)]:
            report = self.read([job("4_" + tasks, "CANCELLED", end=1)])
            self.assertEqual((report["total"]["abandoned_jobs"], codes(report)), (count, ["queue-partial"] * is_cut), tasks)

    def test_a_pending_job_waits_only_as_long_as_its_file_knows(self):
        report = self.read([job(1, "PENDING"), job(2, "COMPLETED", 0, 0, 300, gpus=0)], [job(3, "COMPLETED", 0, 0, 900)])
        self.assertEqual((report["total"]["queued_gpu_seconds"], codes(report)), (300, ["queue-partial"]))
        self.assertIn("job 1 of ann", report["warnings"][0]["message"])
        self.queue("-r", "files", "-w", "dump")
        self.assertEqual(self.queue("-r", "dump")["total"], report["total"])

    def test_sources_that_lack_some_jobs(self):
        jobs = [job(1, "COMPLETED", 5, 30, 40), {**job(2, "CANCELLED", 5, end=20), "JobIDRaw": 2}]
        jobs[0]["JobIDRaw"] = 1
        for column, instead, wanted, warned in [("|ReqTRES", "", [25, 25, 25, 25, None], True), ("|State", "", [40, 25, 25, 25, None], True),
                                                ("JobID", "JobIDRaw", [40, 25, 25, 25, 1], True), ("JobID|", "", [40, 25, 25, 25, 1], True),
                                                ("|Eligible", "", [50, 30, 30, 30, 1], False)]:
            report = self.read(jobs, header=HEADER.replace(column, instead))
            self.assertEqual((figures(report["rows"][0]), codes(report)), (wanted, ["queue-partial"] * warned), column)
        report = self.report("-r", DATA / "dumps" / "version-1.txt", "--show", "queue")
        self.assertEqual(({row["abandoned_jobs"] for row in report["rows"]}, codes(report)), ({None}, ["queue-partial"]))

    def test_a_job_that_the_controller_does_not_know_is_no_demand(self):
        self.answer_jobs(job(1, "PENDING"), job("2_[1-3]", "PENDING"), job(4, "PENDING"), job("5_[1-2]", "PENDING"))
        self.stand_in("scontrol", "echo 'PrivateData = none'")
        self.answer("squeue", "2_3|2\n3+1|4\n")
        report = self.queue()
        self.assertEqual((report["total"]["queued_gpu_seconds"], codes(report)), (4000, ["runaway"]))
        self.assertEqual(codes(self.report("--since", "2025-03-10", *NOW, "-w", "dump")), [])
        self.assertEqual(self.queue("-r", "dump")["total"]["queued_gpu_seconds"], 4000)
        check, = (check for check in self.report("check", "--since", "2025-03-10", *NOW)["checks"] if check["code"] == "runaway")
        self.assertEqual((check["status"], check["message"].split(": ")[1]), ("passed", "1, 5_[1-2]"))
