"""The rules of history from the fourth on, case by case."""
import gzip
import itertools
import random
import shutil
import signal

from archived import DAY, HOUR, NO_SLURM, START, ArchiveCase, job
from harness import BUILD, SANITIZER_STATUS, codes, seconds_by
from replayed import LATER

MONDAY, APRIL = 1741564800, 1743465600
FOUR = "|%d|Unknown|0|gres/gpu=4,gres/gpu:a100=4|gpu01"


class Site(ArchiveCase):
    """One node, since the week before the usual job."""

    def setUp(self):
        super().setUp()
        self.env["TZ"] = "UTC"
        self.sizes(FOUR % (MONDAY - 5 * DAY))
        self.nodes("gpu01|gpu|gpu:a100:4")

    def nodes(self, *rows):
        self.answer("sinfo", "NODELIST|PARTITION|GRES\n" + "".join(row + "\n" for row in rows))


class Evidence(Site):
    def test_a_late_job_and_a_late_outage(self):
        self.answer_jobs(job(1))
        for day in 8, 9, 12:
            self.assertEqual(self.night(day), "")
        self.answer_jobs(job(1), job(2, 4), job(3, 9))
        self.sizes(FOUR % (MONDAY - 5 * DAY),
                   "gpu01|%d|%d|1|gres/gpu=4,gres/gpu:a100=4|" % (START + DAY, START + 2 * DAY))
        at_hand = self.report("2025-W11", "--archive", "weeks")
        self.night(13)
        for report in at_hand, self.alone("2025-W11"), self.alone("2025-W11", "-p", "gpu"):
            self.assertEqual((seconds_by(report), report["capacity"]["down_gpu_seconds"], codes(report)),
                             ({"ann": 2 * HOUR}, 4 * DAY, []))

    def test_an_outage_whose_end_came_late(self):
        down = "gpu01|%d|%%s|1|gres/gpu=4,gres/gpu:a100=4|" % START
        for day, end in (3, "Unknown"), (9, "Unknown"), (10, START + HOUR):
            self.sizes(FOUR % (MONDAY - 5 * DAY), down % end)
            self.answer_jobs(job(1))
            self.night(day)
        self.assertEqual(self.alone("2025-W11")["capacity"]["down_gpu_seconds"], 4 * HOUR)

    def test_a_late_outage_in_the_clusters_first_week(self):
        self.answer_jobs(job(1))
        for day, outages in (2, []), (3, ["gpu01|%d|%d|1|gres/gpu=4,gres/gpu:a100=4|" % (START, START + HOUR)]):
            self.sizes(FOUR % START, *outages)
            self.night(day)
        self.assertEqual(self.alone("2025-03-10")["capacity"]["down_gpu_seconds"], 4 * HOUR)

    def test_only_an_end_that_has_been_settles_a_week(self):
        waiting = job(2, 9, None, Start="Unknown", State="PENDING", AllocTRES="", ReqTRES="cpu=1")
        for evidence, first in (job(2, 9), MONDAY + 7 * DAY), (job(2, 9, 9 * DAY), MONDAY), (waiting, MONDAY):
            shutil.rmtree(str(self.dir / "weeks"), ignore_errors=True)
            self.answer_jobs(job(1, -1, 4 * DAY), evidence)
            self.night(10)
            self.night(11)
            self.slices()
            self.night(12)
            self.assertEqual([since for since, _ in self.slices()], [first])

    def test_quiet_time_is_one_call_and_rewrites_nothing(self):
        self.answer_jobs(job(1))
        self.night(200)
        self.night(200)
        before = self.stored()
        self.slices()
        self.assertEqual((self.night(201), len(self.slices())), ("", 1))
        self.assertLessEqual(sum(text != before[name] for name, text in self.stored().items()), 2)
        self.assertEqual((seconds_by(self.report("2025-Q2", "--archive", "weeks")), len(self.slices())), ({}, 1))

    def test_the_archives_answer_stands_when_slurm_fails(self):
        self.answer_jobs(job(1))
        self.night(9)
        for command in "sacct", "sacctmgr", "sinfo":
            self.stand_in(command, "exit 1")
        report = self.report("2025-W11", "--archive", "weeks", "--strict")
        self.assertEqual(seconds_by(report), {"ann": HOUR})
        self.refused("2025-W12", "--archive", "weeks", saying="lacks some of the period")


class Silence(Site):
    def test_a_new_cluster_has_no_gap_before_it(self):
        self.answer_jobs(job(1), job(2, 30))
        self.assertEqual(self.night(31), "")
        self.assertEqual(self.held("2025-Q1", "-g", 4), ({"ann": HOUR}, []))
        self.assertEqual(self.held("2025-01", "-g", 4), ({}, []))

    def test_but_one_whose_past_was_purged_has(self):
        self.answer("config", "PurgeJobAfter = 1 days\nPurgeEventAfter = 1 days\nSLURM_VERSION = 24.11.1\n")
        self.answer_jobs(job(1), job(2, 30))
        self.assertEqual(self.night(31), "")
        self.assertEqual(self.held("2025-01", "-g", 4), ({}, ["coverage-gap"]))

    def test_a_new_database_is_said_once_and_mended_by_the_old_one(self):
        self.answer_jobs(job(1), job(2, 2))
        self.night(1)
        self.sizes(FOUR % (START + 20 * DAY))
        self.answer_jobs(job(1, 25, User="ben"))
        self.assertEqual(self.report("2025-03", "--archive", "weeks", "-g", 4)["warnings"][0]["code"], "coverage-gap")
        self.assertIn("between 2025-03-11T09:46:40 and 2025-03-30T09:46:40", self.night(30))
        self.assertEqual(self.night(31), "")
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": HOUR}, ["coverage-gap"]))
        self.assertEqual(self.held("2025-W14", "-g", 4), ({"ben": HOUR}, []))
        self.gpuacct("2025-03..2025-04", "--now", "@%d" % (START + 31 * DAY), "-w", "dump")
        self.archive("--import", "dump")
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": HOUR}, ["coverage-gap"]))

        self.sizes(FOUR % (MONDAY - 5 * DAY))
        self.answer_jobs(job(1), job(2, 2), job(3, 8), job(4, 15))
        self.assertEqual(self.night(32), "")
        self.assertEqual(self.held("2025-W11..2025-W14"), ({"ben": HOUR, "ann": 4 * HOUR}, []))

    def test_a_lost_week_is_not_mended_by_a_job_that_only_runs_through_it(self):
        long = job(2, -3, 20 * DAY, User="ben")
        for week in 10, 11:
            shutil.rmtree(str(self.dir / "weeks"), ignore_errors=True)
            self.answer_jobs(job(1, (week - 11) * 3), long, job(3, 30))
            self.night(31)
            self.entry(week).unlink()
            self.answer_jobs(long, job(3, 30))
            self.assertIn("coverage-gap", codes(self.report("2025-03", "--archive", "weeks")))
            self.assertEqual(["--import" in self.night(day) for day in (32, 33)], [True, False])
            self.assertEqual(self.held("2025-03", "-g", 4), ({"ben": 20 * DAY}, ["coverage-gap"]))
        self.archive("2025-W11", "--replace")
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ben": 20 * DAY}, []))

    def test_weeks_between_two_periods_were_never_lost(self):
        self.answer_jobs(job(1), job(2, 30), LATER)
        self.archive("2025-W11")
        self.archive("2025-W15")
        self.assertEqual(self.night(40), "")
        self.assertEqual(self.held("2025-W11..2025-W15"), ({"ann": 2 * HOUR}, []))

    def test_a_night_before_the_first_week_is_refused(self):
        self.answer_jobs(job(1))
        self.night(1)
        self.assertIn("clock", self.night(-400, status=1))
        self.assertEqual(len(self.stored()), 2)


class Replacing(Site):
    def test_a_run_that_was_once_longer_goes_from_every_week(self):
        self.answer_jobs(job(1, 0, 50 * DAY), job(2, 60))
        self.night(62)
        self.answer_jobs(job(1, 0, 10 * DAY), job(2, 60))
        self.archive("2025-03", "--refresh")
        self.answer_jobs(job(2, 60))
        self.archive("2025-03", "--replace")
        self.assertEqual([self.held(period)[0] for period in ("2025-03", "2025-03..2025-05")], [{}, {"ann": HOUR}])

    def test_even_if_it_now_lies_in_one_week(self):
        self.answer_jobs(job(1, 0, 20 * DAY), job(2, 60))
        self.night(62)
        self.answer_jobs(job(1, 0, DAY), job(2, 60))
        self.archive("2025-03", "--refresh")
        self.answer_jobs(job(2, 60))
        self.archive("2025-W11", "--replace")
        self.assertEqual([self.held(period)[0] for period in ("2025-W11", "2025-03..2025-05")], [{}, {"ann": HOUR}])


class OneBadThing(Site):
    def test_a_row(self):
        self.answer_jobs(job(1), job(2, 1, End=START), job(3, 8), job(4, 20))
        self.assertEqual([self.night(day).count("2025-W11") for day in (21, 22)], [1, 0])
        self.assertEqual(self.held("2025-W11"), ({"ann": HOUR}, ["rows-skipped"]))
        self.assertEqual(self.held("2025-W12"), ({"ann": HOUR}, []))
        self.answer_jobs(job(1), job(2, 1), job(3, 8), job(4, 20))
        self.archive("2025-W11", "--refresh")
        self.assertEqual(self.held("2025-W11"), ({"ann": 2 * HOUR}, []))

    def test_the_account_tree(self):
        self.answer("assoc", "Cluster|Account|ParentName\nlab|vision|root\nlab|optics|vision\n")
        self.answer_jobs(job(1, Account="optics"), job(2, 20))
        self.stand_in("sacctmgr", 'case "$*" in *assoc*) exit 1;; esac; exec ' + self.replay("sacctmgr"))
        self.assertIn("account tree", self.night(21, status=1))
        self.assertEqual(self.held("2025-W11"), ({"ann": HOUR}, []))
        self.stand_in("sacctmgr", "exec " + self.replay("sacctmgr"))
        self.night(22)
        self.assertEqual(self.held("2025-W11", "-A", "vision"), ({"ann": HOUR}, []))
        self.assertIn(b"#account lab optics vision", gzip.decompress(self.entry().read_bytes()))

    def test_a_mistyped_cluster(self):
        self.answer_jobs(job(1))
        self.assertIn("no cluster lbb", self.night(9, "-M", "lbb,lab", status=1))
        self.assertEqual(self.held("2025-W11"), ({"ann": HOUR}, []))

    def test_an_index_whatever_became_of_it(self):
        self.answer_jobs(job(1), job(2, 20))
        self.night(21)
        index, chance = self.entry().parent / ".index", random.Random(1)
        whole = index.read_bytes()
        for day in range(22, 34):
            at = chance.randrange(len(whole))
            index.write_bytes(chance.choice([whole[:at], whole[:at] + b"%d" % chance.randrange(99) + whole[at + 1:]]))
            self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": 2 * HOUR}, ["coverage-gap"] * (day == 22)))
            self.assertEqual(self.night(day), "")

    def test_an_entry_on_a_file_system_that_is_away(self):
        self.answer_jobs(job(1), job(2, 20))
        self.night(21)
        self.entry().rename(self.dir / "away")
        self.entry().symlink_to(self.dir / "back")
        self.answer_jobs(job(2, 20), job(3, 21))
        self.assertIn("left as it is", self.night(22, status=1))
        (self.dir / "away").rename(self.dir / "back")
        self.assertEqual((self.night(30), self.held("2025-03", "-g", 4)), ("", ({"ann": 3 * HOUR}, [])))


class Edits(Site):
    def months(self):
        """March and April, which must be the same alone and together."""
        both = self.alone("2025-03..2025-04", "--by", "month", "-g", 4)
        alone = [sum(self.held(month, "-g", 4)[0].values()) for month in ("2025-03", "2025-04")]
        self.assertEqual([row["gpu_seconds"] for row in both["rows"]], alone)
        return alone

    def test_a_correction_that_was_interrupted_is_seen_whole_and_finished(self):
        self.answer_jobs(job(1), job(2, 60))
        self.night(61)
        self.answer_jobs(job(1, End=APRIL + 10 * DAY), job(2, 60))
        self.entry(15).rename(self.dir / "away")
        self.entry(15).symlink_to(self.dir / "back")
        self.assertIn("not yet in all", self.archive("2025-W11", "--refresh", status=1).stderr)
        (self.dir / "away").rename(self.entry(15))
        self.assertEqual(seconds_by(self.alone("2025-W15")), {"ann": 4 * DAY})
        self.answer_jobs(job(2, 60))
        self.assertEqual((self.night(62), self.months()), ("", [APRIL - START, 10 * DAY]))
        self.assertEqual(seconds_by(self.report("2025-W15", "-r", self.entry(15))), {"ann": 4 * DAY})
        self.assertEqual(list(self.entry().parent.glob(".corr*")), [])

    def test_replace_cuts_a_run_at_both_edges(self):
        self.answer_jobs(job(1, 0, 40 * DAY), job(2, 60))
        self.night(61)
        self.answer_jobs(job(2, 60))
        self.archive("2025-03-20..2025-04-02", "--replace")
        self.assertEqual(self.months(), [MONDAY + 10 * DAY - START, START + 40 * DAY - APRIL - 2 * DAY])
        self.answer_jobs(job(1, 0, 40 * DAY), job(2, 60))
        self.archive("2025-W11", "--refresh")
        self.assertEqual(self.months(), [APRIL - START, START + 40 * DAY - APRIL])

    def test_a_replace_that_stops_halfway_leaves_no_week_vouching_for_a_cut_run(self):
        self.answer_jobs(job(1, 0, 20 * DAY), job(2, 60))
        self.night(61)
        shutil.copytree(str(self.dir / "weeks"), str(self.dir / "before"))
        self.answer_jobs(job(2, 60))
        for step in itertools.count(1):
            shutil.rmtree(str(self.dir / "weeks"))
            shutil.copytree(str(self.dir / "before"), str(self.dir / "weeks"))
            result = self.archive("2025-03", "--replace", status=None, env={
                "LD_PRELOAD": BUILD / "stand-in/faults.so", "FAULT_KILL_AT": step,
                "ASAN_OPTIONS": "exitcode=%d:verify_asan_link_order=0" % SANITIZER_STATUS})
            if result.returncode != -signal.SIGKILL:
                break
            held, warnings = self.held("2025-W11", "-g", 4)
            if held != {"ann": MONDAY + 7 * DAY - START} and "coverage-gap" not in warnings:
                self.assertEqual((held, len(list(self.entry().parent.glob(".2025-W11.*.gz")))), ({}, 1), step)
                self.assertNotIn("coverage-gap", self.held("2025-W12", "-g", 4)[1])
        self.assertEqual((result.returncode, step > 6), (0, True))
        copy, = self.entry().parent.glob(".2025-W11.*.gz")
        self.assertEqual(seconds_by(self.report("2025-W11", "-r", copy)), {"ann": MONDAY + 7 * DAY - START})

    def test_an_import_brings_back_what_replace_cut_but_only_for_its_own_time(self):
        self.answer_jobs(job(1, 0, 40 * DAY), job(2, 60))
        self.night(61)
        self.gpuacct("-r", "weeks", "-w", "all")
        self.answer_jobs(job(2, 60))
        self.archive("2025-04", "--replace")
        for month, seconds in ("2025-03", 0), ("2025-04", START + 40 * DAY - APRIL):
            self.archive("--import", "all", month)
            self.assertEqual(self.months(), [APRIL - START, seconds])

    def test_a_run_that_was_seen_later_than_the_last_night(self):
        self.answer("squeue", "1\n")
        self.answer_jobs(job(1, 0, None, Timelimit="UNLIMITED"))
        self.night(16)
        self.night(24, "2025-W11", "--refresh")
        self.assertEqual(self.months(), [APRIL - START, START + 24 * DAY - APRIL])

    def test_replace_leaves_the_part_after_its_period_and_the_wait_before(self):
        self.answer_jobs(job(1, 20, 5 * DAY), job(3, 23, Submit=APRIL - DAY, Eligible=APRIL - DAY), job(2, 60))
        self.night(61)
        self.answer_jobs(job(2, 60))
        self.archive("2025-03", "--replace")
        self.assertEqual(self.months(), [0, START + 25 * DAY - APRIL + HOUR])
        self.archive("2025-04", "--replace")
        self.assertEqual(self.months(), [0, 0])
        self.assertEqual(self.alone("2025-03", "--show", "queue")["total"]["queued_gpu_seconds"], DAY)


class Rewriting(Site):
    def test_a_finished_run_keeps_its_names_in_weeks_that_are_yet_to_come(self):
        self.answer_jobs(job(1, 0, 30 * DAY))
        self.archive("2025-W11")
        self.answer_jobs(job(1, 0, 30 * DAY, User="anne", Account="biology"))
        self.assertEqual(seconds_by(self.report("2025-04", "--archive", "weeks")).keys(), {"ann"})
        self.night(60)
        self.assertEqual(self.held("2025-03..2025-04", "-g", 4), ({"ann": 30 * DAY}, []))
        self.archive("2025-W15", "--refresh")
        self.assertEqual(self.held("2025-W11"), ({"anne": MONDAY + 7 * DAY - START}, []))

    def test_and_where_a_correction_stretches_it(self):
        self.answer_jobs(job(1), job(2, 20))
        self.night(40)
        self.answer_jobs(job(1, 0, 39 * DAY, User="anne"), job(2, 20))
        self.night(41)
        self.assertEqual(self.held("2025-W11..2025-W15"), ({"ann": MONDAY + 35 * DAY - START + HOUR}, []))

    def test_a_runaway_with_no_limit_ends_on_the_last_night_that_knew_it(self):
        self.answer_jobs(job(1, 0, None, Timelimit="UNLIMITED"))
        for day, queue in (2, "echo 1"), (9, "echo 1"), (10, "exit 1"), (30, "true"):
            self.stand_in("squeue", queue)
            self.night(day)
        self.answer_jobs()
        self.night(60)
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": 9 * DAY}, ["runaway"]))
        self.assertEqual(self.held("2025-04", "-g", 4), ({}, ["runaway"]))
        self.assertEqual(self.held("2025-W18"), ({}, []))

    def test_a_node_that_changed_or_left_while_nights_were_missed(self):
        for tres, nodes, today in (4, "gpu01", []), (6, "gpu[01-02]", ["gpu02|new|gpu:a100:2"]):
            shutil.rmtree(str(self.dir / "weeks"), ignore_errors=True)
            before = "|%d|%%s|0|gres/gpu=12,gres/gpu:a100=12|gpu[01-02]" % MONDAY
            self.sizes(before % "Unknown")
            self.nodes("gpu01|gpu|gpu:a100:4", "gpu02|new|gpu:a100:8")
            self.answer_jobs(job(1))
            self.night(1)
            self.sizes(before % (MONDAY + 10 * DAY),
                       "|%d|Unknown|0|gres/gpu=%d,gres/gpu:a100=%d|%s" % (MONDAY + 10 * DAY, tres, tres, nodes))
            self.nodes("gpu01|gpu|gpu:a100:4", *today)
            for day in 20, 21, 22:
                self.night(day)
            report = self.alone("2025-W11..2025-W13", "-p", "new")
            self.assertEqual((report["capacity"]["available_gpu_seconds"], codes(report)),
                             ((8 * 10 + (tres - 4) * 11) * DAY, []))


class ClusterAndZone(Site):
    def test_the_zone_stays_the_archives(self):
        self.answer_jobs(job(1, Start=APRIL, End=APRIL + HOUR), job(2, 60))
        self.night(61, "--tz", "America/New_York")
        self.night(62, env={"TZ": "Asia/Tokyo"})
        self.assertEqual(self.held("2025-03", "-g", 4), ({"ann": HOUR}, []))
        self.assertEqual(self.held("2025-03", "-g", 4, "--tz", "UTC"), ({}, []))
        self.assertEqual(seconds_by(self.report("2025-03", "-r", "weeks/lab", env=NO_SLURM)), {"ann": HOUR})

    def test_another_cluster_is_never_the_local_one(self):
        self.answer("cluster", "Cluster\nfar\nlab\n")
        self.answer_jobs(job(1), job(1, Cluster="far", User="ben"))
        self.archive("2025-W11", "-M", "far")
        self.assertEqual(seconds_by(self.report("2025-W11", "--archive", "weeks")), {"ann": HOUR})
        self.stand_in("sacctmgr", "exit 1")
        self.refused("2025-W11", "--archive", "weeks", saying="-M")

    def test_a_cluster_that_slurm_no_longer_lists_has_ended(self):
        events = (self.answers / "event.txt").read_text()
        self.answer("cluster", "Cluster\nfar\nlab\n")
        self.answer("event", events + "far|" + FOUR % (MONDAY - 5 * DAY) + "\n")
        self.answer_jobs(job(1), job(1, Cluster="far"), job(2, 30))
        self.night(2, "-M", "all")
        self.write("old", "User|JobID|Start|End|AllocTRES\nben|1|1700000000|1700000060|gres/gpu=1\n")
        self.archive("--import", "old", "-M", "ancient", "2023-11")
        self.answer("cluster", "Cluster\nlab\n")
        self.answer("event", events)
        self.assertEqual([self.night(day, "-M", "all") for day in (3, 60)], ["", ""])
        for report in self.alone("2025-04"), self.report("2025-04", "--archive", "weeks", "-M", "all"):
            self.assertEqual((report["capacity"]["gpus"], seconds_by(report), codes(report)), (4, {"ann": HOUR}, []))
        for question in ["2025-03"], ["2025-04", "-M", "ancient"]:
            self.assertIn("coverage-gap", self.held(*question)[1])

    def test_a_name_that_only_other_weeks_have_is_no_typing_error(self):
        self.answer_jobs(job(1), job(2, 30, User="ben"))
        self.night(31)
        self.assertEqual(self.held("2025-W11", "-u", "ben"), ({}, []))
        self.assertEqual(self.held("2025-W11", "-u", "bne"), ({}, ["filter-unmatched"]))

    def test_other_files_in_the_folder_are_read_too(self):
        self.answer_jobs(job(1))
        self.archive("2025-W11")
        self.write("weeks/old.txt", "User|JobID|Start|End|AllocTRES\nben|2|%d|%d|gres/gpu=1\n" % (START, START + 60))
        self.assertEqual(seconds_by(self.report("2025-W11", "-r", "weeks")), {"ann": HOUR, "ben": 60})
