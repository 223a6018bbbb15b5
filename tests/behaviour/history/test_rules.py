"""The three rules of history, on dumps that are read together."""
import gzip
import shutil

from captures import APR, DAY, FEB, HOUR, JAN, MAR, Run, capture
from harness import Case, codes, seconds_by

TENTH = JAN + 9 * DAY
DAVE = Run("dave", 2, "biology", TENTH, TENTH + 10 * HOUR, 4)
NINA = Run("nina", 3, "medicine", TENTH, TENTH + 10 * HOUR, 1)
SCIENCE = {"science": "root", "biology": "science"}
MEDICINE = {"medicine": "root", "biology": "medicine"}
PLAIN = "User|JobID|Start|End|AllocTRES\n"
NINAS_ROW = "nina|3|%d|%d|gres/gpu=1" % (NINA.start, NINA.end)


class Rules(Case):
    def both_versions(self, *question):
        """The folder's report, which must be the same once it is rewritten as one dump."""
        self.gpuacct("-r", "all", "-w", "rewritten", "--replace")
        report = self.report(*question, "-r", "all")
        again = self.report(*question, "-r", "rewritten")
        self.assertEqual({**again, "warnings": codes(again)}, {**report, "warnings": codes(report)})
        return report


class ThePastStaysPut(Rules):
    def test_a_bill_stays_with_the_faculty_of_its_time(self):
        self.write("all/01", capture(JAN, FEB, FEB, [DAVE], parents=SCIENCE))
        self.write("all/02", capture(FEB, MAR, MAR, parents=MEDICINE))
        self.write("all/again", capture(JAN, FEB, APR, [DAVE], parents=MEDICINE))
        self.assertEqual(seconds_by(self.both_versions("2025-01", "--by", "group"), "group"), {"science": 40 * HOUR})
        self.assertEqual(seconds_by(self.both_versions("2025-01", "-A", "science")), {"dave": 40 * HOUR})

    def test_a_run_is_split_where_its_account_moves(self):
        run = DAVE._replace(start=FEB - HOUR, end=FEB + 2 * HOUR)
        self.write("all/01", capture(JAN, FEB, FEB, [run], parents=SCIENCE))
        self.write("all/02", capture(FEB, MAR, MAR, [run], parents=MEDICINE))
        self.assertEqual(seconds_by(self.both_versions("2025-01..2025-02", "--by", "group"), "group"),
                         {"science": 4 * HOUR, "medicine": 8 * HOUR})
        self.assertEqual(seconds_by(self.both_versions("2025-01..2025-02", "-A", "medicine")), {"dave": 8 * HOUR})

    def test_an_outage_that_slurm_has_since_purged(self):
        self.write("all/01", capture(JAN, FEB, FEB, outages=[(TENTH, TENTH + DAY, 4)]))
        self.write("all/again", capture(JAN, FEB, APR, gpus=12))
        capacity = self.both_versions("2025-01")["capacity"]
        self.assertEqual((capacity["gpus"], capacity["down_gpu_seconds"]), (8, 4 * DAY))

    def test_a_later_capture_tells_what_an_earlier_one_only_foresaw(self):
        self.write("all/early", capture(JAN, FEB, TENTH))
        self.write("all/late", capture(JAN, FEB, FEB, gpus=12))
        self.assertEqual(self.both_versions("2025-01")["capacity"]["available_gpu_seconds"], (8 * 9 + 12 * 22) * DAY)

    def test_a_number_that_was_given_under_a_filter_is_for_that_filter_alone(self):
        self.write("all/01", capture(JAN, FEB, FEB, [DAVE, NINA], gpus=28, parents=MEDICINE))
        self.gpuacct("-r", "all/01", "-A", "medicine", "-g", 8, "-w", "all/medicine")
        for more, gpus in ([], 28), (["-A", "medicine"], 8), (["-u", "dave"], 28):
            self.assertEqual(self.both_versions("2025-01", *more)["capacity"]["gpus"], gpus)

    def test_a_zone_with_no_name_keeps_its_past(self):
        """Mexico had summer time in 2022, and has none now. The run begins at midnight by it."""
        shutil.copy("/usr/share/zoneinfo/America/Mexico_City", str(self.dir / "localtime"))
        self.write("saved", PLAIN + "a|7|1657429200|1657432800|gres/gpu=1\n")
        self.gpuacct("2022-07", "-r", "saved", "-g", 8, "-w", "all/july", env={"TZ": ":%s/localtime" % self.dir})
        days = seconds_by(self.both_versions("--by", "day"), "day")
        self.assertEqual((len(days), days["2022-07-10"]), (31, HOUR))


class TheLatestCaptureWins(Rules):
    def test_a_corrected_end(self):
        run = DAVE._replace(start=FEB - DAY, end=FEB + 2 * DAY)
        self.write("all/02", capture(FEB, MAR, MAR, [run]))
        self.write("all/01", capture(JAN, FEB, APR, [run._replace(end=run.start + HOUR)]))
        self.assertEqual(seconds_by(self.both_versions("2025-01..2025-02")), {"dave": 4 * HOUR})
        self.assertEqual(seconds_by(self.both_versions("2025-02")), {})

    def test_a_start_that_moved_when_the_node_powered_up(self):
        self.write("all/early", capture(JAN, FEB, TENTH + 60, [DAVE]))
        self.write("all/late", capture(JAN, FEB, FEB, [DAVE]).replace(
            "|%d|%d|" % (DAVE.start, DAVE.end), "|%d|%d|" % (DAVE.start + HOUR, DAVE.end)))
        total = self.both_versions("2025-01")["total"]
        self.assertEqual((total["gpu_seconds"], total["runs"]), (36 * HOUR, 1))

    def test_a_finished_run_that_was_purged_stays(self):
        self.write("all/01", capture(JAN, FEB, FEB, [DAVE, NINA]))
        self.write("all/again", capture(JAN, FEB, APR, [NINA]))
        self.assertEqual(seconds_by(self.both_versions("2025-01")), {"dave": 40 * HOUR, "nina": 10 * HOUR})


class Coverage(Rules):
    def test_neither_a_long_job_nor_a_rewrite_covers_a_missing_month(self):
        self.write("all/01", capture(JAN, FEB, FEB))
        self.write("all/03", capture(MAR, APR, APR))
        self.write("long", PLAIN + "z|9|1737000000|1740300000|gres/gpu=1\n")
        self.write("short", PLAIN + "z|8|1737000000|1737003600|gres/gpu=1\n")
        self.gpuacct("2025", "-r", "short", "-g", 28, "-w", "short.dump")
        for name in "short", "long", "short.dump":
            self.assertIn("coverage-gap", codes(self.report("2025-02", "-r", "all", "-r", name, "-g", 28)))

    def test_it_is_known_for_each_cluster(self):
        self.write("all/lab", capture(JAN, MAR, MAR))
        self.write("all/far", capture(JAN, FEB, FEB, cluster="far"))
        for question, has_gap in ("2025-01", False), ("2025-02", True), ("2025-02 -M lab", False):
            self.assertEqual("coverage-gap" in codes(self.both_versions(*question.split())), has_gap, question)

    def test_a_dump_that_was_filtered_by_a_later_tree(self):
        def filtered(name, account, parents):
            self.write("whole", capture(JAN, FEB, APR, [DAVE, NINA], parents=parents))
            self.gpuacct("-r", "whole", "-A", account, "-w", name)

        self.write("all/nina", capture(JAN, FEB, FEB, [NINA], parents={**MEDICINE, **SCIENCE}, users=["nina"]))
        for parents in {**SCIENCE, **MEDICINE}, None:
            filtered("all/science", "science", parents)
            for account in "science", "biology":
                self.assertEqual(codes(self.both_versions("2025-01", "-A", account)), ["coverage-gap"])
        filtered("all/unmoved", "science", {**MEDICINE, **SCIENCE})
        report = self.both_versions("2025-01", "-A", "science", "--strict")
        self.assertEqual(seconds_by(report), {"dave": 40 * HOUR})

    def test_accounts_with_no_tree(self):
        self.write("saved", "User|JobID|Account|Start|End|AllocTRES\na|7|science|%d|%d|gres/gpu=1\n" % (JAN, TENTH))
        self.assertEqual(codes(self.report("2025-01", "-r", "saved", "-g", 8, "-A", "science")), ["filter-ignored"])


class DumpsOfOtherTimes(Rules):
    """Their rows are not read, unless they can change a figure."""

    def setUp(self):
        super().setUp()
        self.many = [NINA._replace(job=job) for job in range(100, 200)]
        self.write("all/02", capture(FEB, MAR, APR, [DAVE._replace(start=FEB, end=FEB + HOUR)]))

    def february(self, *more):
        return seconds_by(self.report("2025-02", "-r", "all", *more))

    def test_a_bad_row_in_one_stops_only_its_own_time(self):
        self.write("all/01", capture(JAN, FEB, FEB, self.many).replace("gres/gpu=1", "gres/gpu=x", 1))
        self.assertEqual(self.february("--strict"), {"dave": 4 * HOUR})
        self.refused("2025-01", "-r", "all", saying="all/01")

    def test_one_that_is_cut_is_still_refused(self):
        self.write("all/01", capture(JAN, FEB, FEB, self.many)[:-20])
        self.refused("2025-02", "-r", "all", saying=["all/01", "cut short"])

    def test_one_that_has_another_joined_to_it(self):
        far = [run._replace(start=FEB, end=FEB + 1) for run in self.many]
        for runs in far, far[:1]:
            text = capture(JAN, FEB, FEB, self.many) + capture(FEB, MAR, MAR, runs, cluster="far")
            for content in text, gzip.compress(text.encode()):
                self.write("all/01", content)
                self.assertEqual(self.february(), {"dave": 4 * HOUR, "nina": len(runs)})

    def test_a_run_that_a_correction_made_longer(self):
        self.write("all/01", capture(JAN, FEB, APR + 1, [NINA._replace(end=FEB + 60)]))
        self.assertEqual(self.february(), {"dave": 4 * HOUR, "nina": 60})

    def test_a_long_run_where_its_own_time_has_no_dump(self):
        self.write("all/01", capture(JAN, FEB, APR, [NINA._replace(end=MAR + 60)]))
        self.assertEqual(seconds_by(self.report("2025-03", "-r", "all")), {"nina": 60})

    def test_a_name_that_only_they_have_is_no_typing_error(self):
        self.write("all/01", capture(JAN, FEB, FEB, self.many))
        self.assertEqual(self.february("-u", "nina", "--strict"), {})


class NothingIsDestroyed(Rules):
    def keeps(self, name, line):
        before = (self.dir / name).read_bytes()
        self.refused(*line.split(), "-w", name, saying="--replace")
        self.assertEqual((self.dir / name).read_bytes(), before)
        self.gpuacct(*line.split(), "-w", name, "--replace")
        self.assertNotEqual((self.dir / name).read_bytes(), before)

    def test_rows_that_another_dumps_filter_leaves_out(self):
        self.write("all/dave", capture(JAN, FEB, FEB, [DAVE], users=["dave"]))
        self.write("all/old", PLAIN + NINAS_ROW + "\n")
        self.keeps("all/old", "2025-01 -r all")

    def test_columns_steps_and_rows_that_were_skipped(self):
        for text in [PLAIN.strip() + "|WorkDir\n" + NINAS_ROW + "|/scratch\n",
                     PLAIN + NINAS_ROW + "\n" + NINAS_ROW.replace("nina|3", "|3.batch") + "\n",
                     PLAIN + NINAS_ROW + "\ndave|4|%d|soon|gres/gpu=1\n" % TENTH]:
            self.write("saved", text)
            self.keeps("saved", "2025-01 -r saved -g 8 --skip-bad-rows")

    def test_a_dump_with_runs_that_the_new_answer_lacks(self):
        self.write("kept", capture(JAN, FEB, FEB, [DAVE, NINA]))
        self.write("purged", capture(JAN, FEB, APR, [NINA]))
        self.keeps("kept", "2025-01 -r purged")

    def test_another_period_or_filter_may_be_written_over_a_dump(self):
        self.write("purged", capture(JAN, MAR, APR, [NINA]))
        for question in ["2025-02"], ["2025-01", "-u", "nina"]:
            self.write("kept", capture(JAN, FEB, FEB, [DAVE, NINA]))
            self.gpuacct(*question, "-r", "purged", "-w", "kept")
            self.assertNotIn("dave", (self.dir / "kept").read_text())

    def test_a_number_for_one_month_leaves_the_others(self):
        self.write("saved", PLAIN + NINAS_ROW + "\n")
        self.gpuacct("2025-Q1", "-r", "saved", "-g", 28, "-w", "dump")
        self.gpuacct("2025-02", "-r", "dump", "-g", 8, "-w", "dump")
        self.assertEqual([self.report(month, "-r", "dump")["capacity"]["gpus"] for month in ("2025-01", "2025-02")],
                         [28, 8])

    def test_rewriting_never_grows_a_file(self):
        self.write("all/0", capture(JAN, FEB, FEB, [DAVE], parents=SCIENCE, outages=[(JAN, TENTH, 4)]))
        self.write("all/far", capture(JAN, MAR, MAR, [NINA], cluster="far"))
        self.write("all/saved", PLAIN.strip() + "|Cluster\n" + NINAS_ROW + "|far\n")
        for number in range(1, 7):
            self.gpuacct("2025-Q1", "-r", "all", "-w", "all/%d" % number)
        self.assertLessEqual((self.dir / "all/6").stat().st_size, (self.dir / "all/1").stat().st_size)

    def test_a_record_that_could_not_be_read_back_is_not_written(self):
        self.write("saved", PLAIN.strip() + "|JobName\n" + NINAS_ROW + "|" + "%" * (6 << 20) + "\n")
        self.refused("2025-01", "-r", "saved", "-w", "dump", saying="16 MiB")
        self.assertFalse((self.dir / "dump").exists())
