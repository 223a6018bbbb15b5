"""Dumps and the cache stand in for Slurm, years later."""
import itertools
import shutil

from harness import DATA, codes, seconds_by
from replayed import LATER, ReplayedCase, figures, sreport_by_user

FEBRUARY = (37303482, 57772800, 0, 317)
MARCH = (41182111, 74894400, 691200, 346)


class Dumps(ReplayedCase):
    def forget_slurm(self):
        self.remove("sacct", "sacctmgr", "sinfo", "squeue")
        self.env["TZ"] = "Asia/Tokyo"

    def test_format_1_opens_whole(self):
        self.forget_slurm()
        dump = DATA / "dumps" / "version-1.txt"
        report = self.report("-r", dump, "--strict")
        self.assertEqual((figures(report), seconds_by(report)), (FEBRUARY, sreport_by_user("2025-02")))
        self.assertEqual(figures(self.report("-r", dump, "-p", "h100"))[:2], (21215369, 28742400))
        self.assertEqual(seconds_by(self.report("-r", dump, "--by", "group"), "group")["biology"], 6426940)

    def test_a_dump_gives_the_report_that_the_query_did(self):
        questions = [["2025-03"], ["2025-03", "-p", "gpu"], ["2025-Q1", "-A", "vision", "-g", "30"],
                     ["--since", "2025-03-10T12:34:56", "--until", "2025-03-11", "--gpu-type", "a100"]]
        shape = ["--by", "week,qos", "--show", "capacity,peak,wait,failed", "-f", "json"]
        live = [self.gpuacct(*question, *shape, "-w", "new/folder/%d.txt" % i).stdout
                for i, question in enumerate(questions)]
        self.forget_slurm()
        for i, question in enumerate(questions):
            with self.subTest(question):
                path = "new/folder/%d.txt" % i
                self.assertEqual(self.gpuacct("-r", path, *shape).stdout, live[i])
                self.assertEqual(self.gpuacct("-r", path, *question, *shape, "-w", path).stdout, live[i])
                self.assertEqual(self.gpuacct("-r", path, *shape).stdout, live[i])

    def test_months_read_together_in_any_order_count_each_run_once(self):
        months = ["2025-01", "2025-02", "2025-03", "2025-04"]
        for month in months:
            self.gpuacct(month, "-w", "all/" + month)
        self.forget_slurm()
        for order in list(itertools.permutations(months))[::5] + [months * 2, [""]]:
            report = self.report("--strict", *(w for month in order for w in ("-r", "all/" + month)))
            self.assertEqual((report["period"]["label"], figures(report)),
                             ("2025-01..2025-04", (162289670, 258811200, 691200, 1290)))

    def test_coverage(self):
        self.gpuacct("2025-01", "-w", "january")
        self.gpuacct("2025-03", "-w", "march")
        self.gpuacct("2025-03", "-w", "early", "--now", "2025-03-20")
        self.gpuacct("2025-03", "-w", "h100", "-p", "h100")
        self.gpuacct("2025-03", "-w", "viz", "-p", "viz")
        self.gpuacct("-r", "march", "-w", "alice", "-u", "alice")
        self.gpuacct("-r", "january", "-r", "march", "-w", "both")
        for arguments, has_gap in [
                ("-r march", False), ("-r march 2025-W11", False), ("-r march 2025-W14", True),
                ("-r march --tz UTC 2025-03", True), ("-r january -r march", True), ("-r both", True),
                ("-r both 2025-01", False), ("-r early", True), ("-r early 2025-03-19", False),
                ("-r early -r march", False), ("-r h100", False), ("-r h100 -p viz", True),
                ("-r h100 -r viz", True), ("-r h100 -r viz -p viz,h100", False),
                ("-r alice", False), ("-r alice -u bob", True)]:
            with self.subTest(arguments):
                self.assertEqual("coverage-gap" in codes(self.report(*arguments.split())), has_gap)

    def test_coverage_of_other_files_beside_and_inside_dumps(self):
        february = DATA / "lab" / "epoch-2025-02.txt"
        self.gpuacct("2025-01", "-w", "january")
        self.gpuacct("2025-02", "-r", february, "-w", "february")
        self.gpuacct("2025-02", "-r", february, "-w", "alice", "-u", "alice")
        self.gpuacct("2025-06", "-r", february, "-w", "june")
        for arguments, has_gap in [(["-r", "january", "-r", february, "2025-01..2025-02"], False),
                                   (["-r", "january", "-r", february, "2025-Q1"], True),
                                   (["-r", "february"], False), (["-r", "february", "2025-06"], True),
                                   (["-r", "june"], True), (["-r", "january", "-r", "alice"], True)]:
            with self.subTest(arguments):
                self.assertEqual("coverage-gap" in codes(self.report(*arguments)), has_gap)

    def test_numbers_given_for_two_clusters_add_up(self):
        self.answer_jobs({}, {"Cluster": "far"})
        self.gpuacct("2025-03", "-g", 8, "-w", "both/lab")
        self.gpuacct("2025-03", "-g", 2, "-w", "both/far", "-M", "far")
        self.forget_slurm()
        for more, gpus in ([], 10), (["-M", "lab"], 8):
            self.assertEqual(self.report("-r", "both", "--strict", *more)["capacity"]["gpus"], gpus)

    def test_no_output_destroys_a_dump(self):
        self.gpuacct("2025-03", "-w", "all/march")
        before = (self.dir / "all" / "march").read_bytes()
        for line, saying in [("-r all -o all/march", "replace"), ("-r all/march -w all/march -u alice", "rows"),
                             ("-r all -w all/../all/march -g 4", "capacity"), ("2025-03 -w a/new -o ./a/new", "both")]:
            self.refused(*line.split(), status=2, saying=saying)
        self.assertEqual((self.dir / "all" / "march").read_bytes(), before)

    def test_a_filter_that_a_dump_brings_is_named(self):
        self.gpuacct("2025-03", "-u", "alice", "-w", "alice")
        self.assertEqual(self.report("-r", "alice")["scope"], "user alice")

    def test_rewriting_keeps_what_the_source_lacked(self):
        self.gpuacct("2025-02", "-r", DATA / "lab" / "old-dump-2025-02.txt", "-g", 28, "-w", "new")
        self.forget_slurm()
        report = self.report("-r", "new")
        self.assertEqual((figures(report)[:2], codes(report)),
                         ((35236599, 28 * 672 * 3600), ["legacy-dump"]))
        self.assertIn("filter-ignored", codes(self.report("-r", "new", "-p", "gpu")))
        self.refused("-r", "new", "--by", "account", saying="Account column")
        self.refused("-r", "new", "-M", "lab", saying="Cluster column")
        self.refused("-r", "new", "--show", "wait", saying="Submit column")

    def test_an_old_file_beside_ours_spoils_only_its_own_months(self):
        self.gpuacct("2025-04", "-w", "archive/april")
        shutil.copy(str(DATA / "lab" / "old-dump-2025-01.txt"), str(self.dir / "archive"))
        self.assertEqual(codes(self.report("-r", "archive", "2025-04", "--by", "account")), [])
        report = self.report("-r", "archive", "2025-01")
        self.assertEqual((figures(report)[:2], codes(report)), ((37457940, 53568000), ["legacy-dump"]))

    def test_with_no_period_another_file_has_no_percentage(self):
        arguments = ("-r", DATA / "faults" / "month-edge.txt", "-g", 4, "-w", "new")
        for report in self.report(*arguments), self.report("-r", "new"):
            self.assertEqual((report["total"]["gpu_seconds"], report["total"]["used_percent"], codes(report)),
                             (36000, None, []))

    def test_a_damaged_note_is_refused_with_its_line(self):
        lines = (DATA / "dumps" / "version-1.txt").read_text().splitlines(True)
        for number, note in (3, "#window 1 x 2025-02\n"), (3, "#window 1 2 <b>\n"), (8, "#gpus 1 2 -3 a100 -\n"):
            self.write("dump", "".join(lines[:number - 1] + [note] + lines[number:]))
            self.refused("-r", "dump", saying=["dump:%d" % number, "damaged"])

    def test_a_file_keeps_its_mode_and_its_link(self):
        self.write("real.csv", "old").chmod(0o640)
        (self.dir / "link.csv").symlink_to("real.csv")
        self.assertEqual(self.gpuacct("2025-03", "-o", "link.csv").stdout, "")
        self.assertTrue((self.dir / "link.csv").is_symlink())
        self.assertEqual((self.dir / "real.csv").stat().st_mode & 0o777, 0o640)
        self.assertTrue((self.dir / "real.csv").read_text().startswith("user,gpu_seconds,"))


class Cache(ReplayedCase):
    def cached(self, *arguments):
        """The report, and for how many weeks sacct was asked."""
        self.calls("sacct")
        return self.report("2025-03", "--cache", "cache", *arguments), len(self.slices())

    def entry(self, week=11):
        return self.dir / "cache" / "lab" / ("2025-W%d.txt" % week)

    def test_a_settled_week_is_asked_for_once(self):
        shape = ("-p", "gpu,viz", "--by", "run,day", "--show", "capacity,wait")
        direct = self.report("2025-03", *shape)
        self.assertEqual(self.cached(*shape), (direct, 6))
        self.assertEqual(self.cached(*shape), (direct, 0))
        self.assertEqual(self.cached(*shape, "--refresh"), (direct, 6))
        self.assertEqual([(self.dir / "cache").stat().st_mode & 0o777, self.entry().stat().st_mode & 0o777],
                         [0o700, 0o600])

        self.remove("sacct", "sacctmgr", "sinfo")
        self.assertEqual(figures(self.report("2025-03", "-M", "lab", env={"GPUACCT_CACHE": "cache"})), MARCH)
        self.assertEqual(figures(self.report("2025-03", "-r", "cache", "--strict")), MARCH)

    def test_a_job_id_that_is_no_number_survives(self):
        self.answer_jobs({}, {"JobID": "7_[1-2]"})
        for _ in "fetched", "reused":
            self.assertEqual([row["job"] for row in self.cached("--by", "run")[0]["rows"]], ["1", "7_[1-2]"])

    def test_an_entry_of_version_1_is_never_used_and_is_replaced(self):
        self.cached()
        self.entry().write_bytes((DATA / "dumps" / "cache-version-1.txt").read_bytes())
        self.refused("2025-03", "-M", "lab", "--cache", "cache", env={"GPUACCT_SLURM_BIN": "/nonexistent"},
                     saying="sacct")
        for expected_calls in 1, 0:
            report, calls = self.cached()
            self.assertEqual((figures(report), calls), (MARCH, expected_calls))
            self.assertIn(b"\n#gpuacct 2\n", self.entry().read_bytes())

    def test_a_damaged_entry_is_fetched_again(self):
        self.cached()
        whole = self.entry().read_bytes()
        for damaged in [whole[:len(whole) // 2], b"", b"\0" * len(whole), self.entry(12).read_bytes(),
                        whole.replace(b"gres/gpu=1", b"gres/gpu=9", 1)]:
            self.entry().write_bytes(damaged)
            report, calls = self.cached()
            self.assertEqual((figures(report), calls), (MARCH, 1))

    def test_an_entry_that_others_can_write_is_not_trusted(self):
        self.cached()
        self.entry().chmod(0o666)
        self.assertEqual([self.cached()[1], self.cached()[1]], [1, 0])

    def test_an_unsettled_week_is_never_reused_even_if_slurm_fails(self):
        self.cached("--now", "2025-04-07T23:00")
        self.stand_in("sacct", "exit 1")
        self.refused("2025-03", "--cache", "cache", saying="sacct failed")

    def test_a_week_with_an_unfinished_run_is_fetched_until_it_ends(self):
        self.answer_jobs({"State": "RUNNING", "End": "Unknown"}, LATER)
        self.cached()
        self.answer_jobs({}, LATER)
        for expected_calls in 4, 0:
            report, calls = self.cached()
            self.assertEqual((report["total"]["gpu_seconds"], calls), (3600, expected_calls))

    def test_a_job_that_reaches_slurmdbd_late(self):
        self.answer_jobs({})
        self.cached()
        self.answer_jobs({}, {"JobID": 2}, LATER)
        for expected_calls in 5, 0:
            report, calls = self.cached()
            self.assertEqual((report["total"]["gpu_seconds"], calls), (7200, expected_calls))

    def test_a_folder_that_cannot_be_written_changes_no_figure(self):
        self.write("cache", "a file")
        result = self.gpuacct("2025-03", "--cache", "cache", "--strict")
        self.assertIn("Overall GPU-Hours Used: 11439.48", result.stdout)
        self.assertEqual(result.stderr.count("cannot write"), 1)

    def test_two_runs_at_once(self):
        runs = [self.start("2025-03", "--cache", "cache") for _ in range(2)]
        for process in runs:
            with process:
                out, err = process.communicate()
            self.assertEqual((b"Used: 11439.48" in out, err), (True, b""))
        self.assertEqual(len(list(self.entry().parent.iterdir())), 6)
