"""gpuacct archive --import, --rename and --forget."""
import re
import shutil

from archived import DAY, HOUR, NO_SLURM, START, ArchiveCase, job
from harness import DATA, codes, seconds_by
from replayed import LATER, figures, sreport_by_user

FEBRUARY = (37303482, 57772800, 0, 317)
OLD = DATA / "lab" / "old-dump-2025-02.txt"
OLD_SECONDS = 35236599  # less than sreport's by the earlier runs of requeued jobs


class Importing(ArchiveCase):
    def take(self, path, *arguments):
        """With no Slurm; and a second time, which must change nothing."""
        self.assertEqual(self.archive("--import", path, *arguments, env=NO_SLURM).stderr, "")
        before = self.stored()
        self.archive("--import", path, *arguments, env=NO_SLURM)
        self.assertEqual(self.stored(), before)

    def saved(self, name, *rows, header="User|JobID|Start|End|AllocTRES"):
        self.write(name, header + "\n" + "".join("|".join(map(str, row)) + "\n" for row in rows))
        return name

    def test_dumps_of_each_version_and_another_archive(self):
        for name in "version-1.txt", "version-2.txt", "archive-version-2":
            with self.subTest(name):
                shutil.rmtree(str(self.dir / "weeks"), ignore_errors=True)
                self.env["TZ"] = "Asia/Tokyo"
                self.take(DATA / "dumps" / name)
                self.assertEqual(self.held("2025-02"), (sreport_by_user("2025-02"), []))
                self.assertEqual(figures(self.alone("2025-02")), FEBRUARY)
                self.assertEqual(figures(self.alone("2025-02", "-p", "h100"))[:2], (21215369, 28742400))
                self.assertEqual(seconds_by(self.alone("2025-02", "--by", "group"), "group")["biology"], 6426940)
                self.assertIn("coverage-gap", codes(self.alone("2025-03")))

    def test_the_old_scripts_file_lacks_columns_only_for_its_time_and_until_slurm_answers(self):
        self.archive("--since", "2025-03-03T01:00", "--until", "2025-04-01")
        self.take(OLD, "-M", "lab", "2025-02")
        report = self.alone("2025-02", "-g", 28)
        self.assertEqual((report["total"]["gpu_seconds"], codes(report)), (OLD_SECONDS, ["legacy-dump"]))
        self.refused("2025-02", "--archive", "weeks", "--by", "account", saying="Account column")
        self.assertEqual(codes(self.alone("2025-W11", "--by", "account")), [])
        self.assertEqual(self.archive("--now", "2025-04-10").stderr, "")
        self.assertEqual(self.held("2025-02"), (sreport_by_user("2025-02"), []))
        self.assertEqual(figures(self.alone("2025-02", "--by", "account")), FEBRUARY)

    def test_what_the_archive_has_stays_as_it_is(self):
        self.answer_jobs(job(1, User="anne"), LATER)
        self.archive("2025-03")
        self.take(self.saved("longer", ("ann", 1, START, START + DAY, "gres/gpu=1")), "-M", "lab", "2025-03")
        self.assertEqual(self.held("2025-03", "--by", "user,account"), ({"anne": HOUR}, []))

    def test_nor_does_a_file_add_other_times_for_its_jobs(self):
        self.answer_jobs(job(1), job(2, 1, End=START + DAY), LATER)
        self.archive("2025-03")
        self.take(self.saved("other", ("ann", 1, START + 2 * HOUR, START + 3 * HOUR, "gres/gpu=1"),
                             ("ann", 2, START + DAY, START + 20 * DAY, "gres/gpu=1")), "-M", "lab", "2025-03")
        self.assertEqual(self.held("2025-03", "--by", "user,account"), ({"ann": HOUR}, []))

    def test_a_richer_file_lifts_what_a_poorer_one_lacked(self):
        for path in OLD, DATA / "lab" / "epoch-2025-02.txt", OLD:
            self.take(path, "-M", "lab", "2025-02")
        self.assertEqual(self.held("2025-02", "-g", 28), (sreport_by_user("2025-02"), []))
        self.assertEqual(seconds_by(self.alone("2025-02", "--by", "account"), "account")["biology"], 6426940)

    def test_each_stretch_of_a_resized_job_stays_whichever_slurm_still_has(self):
        first = job(1, 0, DAY, State="RESIZING", AllocTRES="gres/gpu=8")
        second = job(1, 1, DAY, Start=START, AllocTRES="gres/gpu=2")
        self.saved("resized", *(("ann", 1, START, row["End"], row["AllocTRES"]) for row in (first, second)))
        for left in [first], [second], [first, second]:
            shutil.rmtree(str(self.dir / "weeks"), ignore_errors=True)
            self.take("resized", "-M", "lab", "2025-03")
            self.answer_jobs(*left, LATER)
            self.archive("2025-W11")
            self.assertEqual(self.held("2025-03")[0], {"ann": 10 * DAY})

    def test_files_of_a_job_that_was_resized_or_cut_by_sacct_add_up_one_after_the_other(self):
        april, header = 1743458400, "User|JobID|State|Start|End|Elapsed|AllocTRES"
        resized = "ann", 1, "RESIZING", START, START + DAY, "1-00:00:00", "gres/gpu=8"
        self.saved("03", resized, ("ann", 1, "RUNNING", START, "Unknown", "22-00:00:00", "gres/gpu=2"),
                   ("ben", 2, "RUNNING", april - DAY, april, "1-00:00:00", "gres/gpu=1"), header=header)
        self.saved("04", ("ann", 1, "COMPLETED", START, START + 40 * DAY, "40-00:00:00", "gres/gpu=2"),
                   ("ben", 2, "COMPLETED", april, april + DAY, "1-00:00:00", "gres/gpu=1"), header=header)
        for month in "03", "04", "03":
            self.take(month, "-M", "lab", "2025-" + month)
        self.assertEqual(self.held("2025-03..2025-04")[0], {"ann": (8 + 2 * 39) * DAY, "ben": 2 * DAY})
        self.answer_jobs(LATER)
        self.archive("--since", "@%d" % (START + HOUR), "--until", "@%d" % (START + 10 * DAY), "--replace")
        self.assertEqual(self.held("2025-03..2025-04")[0], {"ann": 8 * HOUR + 2 * 30 * DAY, "ben": 2 * DAY})

    def test_jobs_that_waited_into_a_month_do_not_cover_it(self):
        self.write("waited", OLD.read_text() + "ann|9|x|2025-03-18T00:00:00|2025-03-18T01:00:00|01:00:00|gres/gpu=1\n")
        january = DATA / "lab" / "epoch-2025-01.txt"
        for path, covered, missing in ("waited", "2025-02", "2025-03"), (january, "2025-01", "2025-02"):
            shutil.rmtree(str(self.dir / "weeks"), ignore_errors=True)
            self.take(path, "-M", "lab", covered + ".." + missing)
            self.assertEqual(["coverage-gap" in self.held(month)[1] for month in (covered, missing)], [False, True])

    def test_a_run_lacks_its_columns_where_it_reaches_into_slurms_time(self):
        self.archive("2025-04")
        self.take(self.saved("long", ("ann", 9, START, START + 30 * DAY, "gres/gpu=1")), "-M", "lab", "2025-03")
        self.refused("2025-04", "--archive", "weeks", "-A", "physics", saying="Account column")
        self.assertEqual([self.held(week, "-p", "gpu")[1] for week in ("2025-W15", "2025-W16")],
                         [["filter-ignored"], []])

    def test_a_finished_row_overrules_a_sighting(self):
        self.answer_jobs(job(1, 0, None))
        self.archive("2025-03", "--now", "@%d" % (START + HOUR))
        self.take(self.saved("ended", ("ann", 1, START, START + 9 * DAY, "gres/gpu=1")), "-M", "lab", "2025-03")
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": 9 * DAY}, []))

    def test_a_month_that_a_folder_lacks_stays_a_gap_and_no_night_complains(self):
        for number, day in enumerate((-425, -365), 1):  # 10 January and 10 March 2024
            start = START + day * DAY
            self.saved("old/%d" % number, ("ben", number, start, start + HOUR, "gres/gpu=2"))
        self.take("old", "-M", "lab", "2024-Q1")
        self.sizes("|%d|Unknown|0|gres/gpu=4|gpu01" % START)
        self.answer_jobs(job(1))
        for is_after_a_night in False, True:
            self.assertEqual([self.held("2024-%02d" % month, "-g", 4) for month in (1, 2, 3)],
                             [({"ben": 2 * HOUR}, []), ({}, ["coverage-gap"]), ({"ben": 2 * HOUR}, [])])
            self.assertEqual(self.night(1 + is_after_a_night), "")
        self.assertEqual(self.held("2024-06", "-g", 4), ({}, ["coverage-gap"]))

    def test_a_dump_from_after_a_purge_casts_no_doubt_on_what_was_stored_before(self):
        self.sizes("|%d|Unknown|0|gres/gpu=4|gpu01" % START)
        self.answer_jobs(job(1), job(2, 15), job(3, 30))
        self.night(31)
        before = self.stored().keys()
        self.answer_jobs(job(2, 15), job(3, 30))
        self.gpuacct("2025-03", "-w", "late")
        dump = (self.dir / "late").read_text()
        self.write("late", re.sub(r"(?m)^#source .*", r"\g<0> purged=%d" % (START + 14 * DAY), dump))
        self.take("late")
        self.assertEqual((self.stored().keys(), self.held("2025-03", "-g", 4)), (before, ({"ann": 2 * HOUR}, [])))

    def test_rows_with_no_id_count_once_in_all_their_weeks_and_beside_slurms(self):
        row = "ann", START, START + 10 * DAY, "gres/gpu=1"
        self.take(self.saved("plain", row, row, header="User|Start|End|AllocTRES"), "-M", "lab", "2025-03")
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": 20 * DAY}, []))
        self.answer_jobs(job(1, 0, 10 * DAY), LATER)
        self.archive("2025-W12")
        self.assertEqual(self.held("2025-03", "-g", 4)[0], {"ann": 20 * DAY})

    def test_a_running_job_lasts_until_the_latest_time_in_its_file(self):
        self.take(self.saved("open", ("ann", 1, START, "Unknown", "gres/gpu=1"),
                             ("ben", 2, START, START + DAY, "gres/gpu=1")), "-M", "lab", "2025-03")
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": DAY, "ben": DAY}, ["coverage-gap"]))

    def test_a_filtered_dump_gives_its_runs_and_covers_nothing(self):
        self.gpuacct("2025-02", "-u", "judy", "-w", "judy")
        self.take("judy")
        self.assertEqual(self.held("2025-02"), ({"judy": sreport_by_user("2025-02")["judy"]}, ["coverage-gap"]))

    def test_a_dump_mends_a_lost_week(self):
        self.archive("2025-02")
        self.entry(7).write_bytes(b"")
        self.assertIn("2025-W07", self.archive("--import", DATA / "dumps" / "version-2.txt").stderr)
        self.assertEqual(self.held("2025-02"), (sreport_by_user("2025-02"), []))

    def test_what_cannot_be_read_or_placed_changes_nothing(self):
        good = "ann", 1, START, START + HOUR, "gres/gpu=1"
        self.saved("files/1", good)
        self.saved("files/2", good, ("ann", 2, START, "soon", "gres/gpu=1"))
        self.saved("empty")
        for arguments, saying in [("files -M lab 2025-03", "files/2:3"), ("files/1 2025-03", "-M"),
                                  ("files/1 -M lab,far 2025-03", "-M"), ("files/1 -M all 2025-03", "-M"),
                                  ("files/1 -M lab", "period"), ("files/1 -M lab 2024-03", "no job"),
                                  ("empty -M lab 2025-03", "no job"), ("absent", "absent"),
                                  ("%s -M far" % (DATA / "dumps" / "version-2.txt"), "cluster")]:
            with self.subTest(arguments):
                self.refused("archive", "weeks", "--import", *arguments.split(),
                             saying=["nothing was imported", saying])
                self.assertFalse((self.dir / "weeks").exists())
        self.archive("--import", "files", "-M", "lab", "2025-03", "--skip-bad-rows")
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": HOUR}, ["rows-skipped"]))


class Renaming(ArchiveCase):
    JOBS = [job(1, 0, 10 * DAY, JobName="annals", WCKey="secret"), job("2_1", 1), job(3, 2, User="ben"),
            job(4, 20, None, Timelimit="UNLIMITED")]
    ANN = 10 * DAY + HOUR + DAY

    def setUp(self):
        super().setUp()
        self.env["TZ"] = "UTC"
        self.sizes("|%d|Unknown|0|gres/gpu=4|gpu01" % (START - DAY))
        self.answer("squeue", "4\n")
        self.answer_jobs(*self.JOBS)
        self.night(21)

    def march(self):
        return self.held("--since", "2025-03-10", "--until", "@%d" % (START + 21 * DAY))

    def test_whatever_is_said_later_gets_the_new_name(self):
        self.gpuacct("2025-03", "-w", "dump")
        self.assertEqual(self.archive("--rename", "ann=anne", env=NO_SLURM).stderr, "")
        renamed = {"anne": self.ANN, "ben": HOUR}, []
        self.assertEqual(self.march(), renamed)
        for source in ["--archive", "weeks"], ["-r", "weeks", "-r", "dump"]:
            self.assertEqual(seconds_by(self.report("2025-03", *source)).keys(), {"anne", "ben"})
        for later in ["2025-03", "--refresh"], ["2025-03", "--replace"], ["--import", "dump"]:
            self.archive(*later)
            self.assertEqual(self.march(), renamed)
        self.archive("--rename", "anne=ben")
        self.assertEqual(self.march(), ({"ben": self.ANN + HOUR}, []))

    def test_a_new_run_under_the_old_name_is_another_users(self):
        self.archive("--rename", "ann=anne")
        self.answer_jobs(*self.JOBS, job(1, 19))
        self.night(22)
        self.assertEqual(self.march(), ({"anne": self.ANN, "ben": HOUR, "ann": HOUR}, []))

    def test_an_entry_that_is_not_yet_rewritten_has_the_new_name_in_reports(self):
        old = self.entry().read_bytes()
        self.archive("--rename", "ann=anne")
        self.entry().write_bytes(old)
        self.assertEqual(self.march(), ({"anne": self.ANN, "ben": HOUR}, []))
        self.assertEqual(self.archive("--rename", "ann=anne").stderr, "")
        self.assertNotRegex(self.all_text(), r"\bann\b")

    def test_forgetting_leaves_no_trace_and_no_total_changed(self):
        self.archive("--rename", "ann=anne")
        self.archive("2025-W11", "--replace")
        self.write("saved", "User|JobID|JobName|Start|End|AllocTRES\n"
                            "ann|1|annals|%d|%d|gres/gpu=1\n" % (START, START + 60))
        self.assertEqual(self.archive("--forget", "anne", env=NO_SLURM).stderr, "")
        for later in ["--forget", "anne"], ["2025-03", "--refresh"], ["--import", "saved", "-M", "lab", "2025-03"]:
            self.archive(*later)
            held, warnings = self.march()
            self.assertEqual(([re.sub("[0-9a-f]{8}", "X", name) for name in held], list(held.values()), warnings),
                             (["forgotten-X", "ben"], [self.ANN, HOUR], []))
            self.assertNotRegex(self.all_text(), "ann|secret")

    def test_an_old_name_is_forgotten_in_what_was_set_aside(self):
        self.archive("2025-W11", "--replace")
        self.archive("--rename", "ann=anne")
        self.assertIn("new name", self.archive("--forget", "ann").stderr)
        self.assertNotRegex(self.all_text(), r"\bann\b")

    def test_forgetting_names_what_it_cannot_erase(self):
        self.answer_jobs(*self.JOBS, job(5, 3, User="ben", Account="ann_lab", Reservation="for-ann", JobName="planned"))
        self.sizes("|%d|Unknown|0|gres/gpu=4|gpu01" % (START - DAY))
        self.archive("2025-W11", "--refresh")
        self.write(self.entry().parent / ".2025-W12.1.txt.gz", self.entry(12).read_bytes()[:-20])
        said = self.archive("--forget", "ann", status=1).stderr
        self.assertEqual(re.findall(r'stands in (.*)|(\.2025-W12\.1)', said),
                         [("", ".2025-W12.1"), ('the account "ann_lab"', ""), ('the reservation "for-ann"', "")])
        self.assertNotIn("ann", self.march()[0])

    def test_a_damaged_list_stops_edits_and_not_reports(self):
        self.archive("--forget", "ann")
        names = self.dir / "weeks" / ".renamed"
        names.write_bytes(names.read_bytes()[:-9])
        self.assertIn(".renamed", self.night(22, status=1))
        self.assertEqual(list(self.march()[0].values()), [self.ANN, HOUR])

    def test_mistakes(self):
        before = self.stored()
        self.refused("archive", "weeks", "--rename", "nan=anne", saying="no run of nan")
        self.refused("archive", "elsewhere", "--forget", "ann", saying="elsewhere")
        for line in "--rename ann", "--rename =a", "--rename a=", "--rename ann=a 2025-03", "--forget ann --rename a=b":
            self.refused("archive", "weeks", *line.split(), status=2, saying="give")
        self.assertEqual((self.stored(), (self.dir / "elsewhere").exists()), (before, False))

    def test_check_says_what_to_run(self):
        def renamed(*more):
            checks = self.report("check", "2025-W11", "--archive", "weeks", *more, status=None)["checks"]
            return [(check["status"], check["examples"]) for check in checks if check["code"] == "renamed"]

        self.assertEqual(renamed(), [("passed", [])])
        self.answer_jobs(*({"User": "anne", **row} for row in self.JOBS))
        for more in [], ["-u", "anne"]:
            self.assertEqual(renamed(*more), [("found", ["gpuacct archive weeks --rename ann=anne"])])
        self.archive("--rename", "ann=anne")
        self.assertEqual(renamed(), [("passed", [])])
