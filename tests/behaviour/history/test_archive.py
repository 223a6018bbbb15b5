"""gpuacct archive and --archive, against stand-ins for Slurm, and through every fault."""
import fcntl
import gzip
import resource
import shutil

from archived import DAY, HOUR, NO_SLURM, START, UTC, ArchiveCase
from harness import DATA, codes, seconds_by
from replayed import LATER, figures, sreport_by_user

FEBRUARY = (37303482, 57772800, 0, 317)
MARCH = (41182111, 74894400, 691200, 346)


class Keeping(ArchiveCase):
    def test_the_first_run_takes_all_and_later_ones_only_what_is_new(self):
        result = self.archive("--now", "2025-03-05")
        self.assertEqual((result.stdout, result.stderr), ("", ""))
        self.assertEqual(max(until - since for since, until in self.slices()), 7 * DAY)
        self.assertEqual((self.dir / "weeks").stat().st_mode & 0o777, 0o700)
        self.assertEqual(self.entry(9).stat().st_mode & 0o777, 0o644)
        report = self.alone("2025-02")
        self.assertEqual((figures(report), seconds_by(report), codes(report)),
                         (FEBRUARY, sreport_by_user("2025-02"), []))
        self.assertEqual(codes(self.alone("2025-03")), ["capacity-today", "coverage-gap"])

        self.archive("--now", "2025-04-08")
        self.assertEqual(len(self.slices()), 6)
        self.assertEqual(figures(self.alone("2025-03", "--strict")), MARCH)
        self.assertEqual(figures(self.report("2025-03", "-r", "weeks", "--strict", env=NO_SLURM)), MARCH)

    def test_a_past_month_makes_no_call_and_opens_only_its_weeks(self):
        self.env["SLURM_CONF"] = self.write("slurm.conf", "ClusterName=lab\n")
        self.answer_jobs({}, LATER)
        self.archive("2025-02..2025-04")
        self.calls("sacct")
        for week in 5, 7, 16:
            self.entry(week).write_bytes(b"a reader would name this")
        for more in [], ["--by", "group,partition", "--show", "capacity"], ["-A", "physics"]:
            result = self.gpuacct("2025-03", "--archive", "weeks", *more)
            self.assertEqual((result.stderr, (self.answers / "calls").read_text()), ("", ""))

    def test_slurm_is_asked_only_for_what_the_archive_lacks(self):
        self.archive("--since", "@1740355200", "--until", "@1742774400")
        self.slices()
        self.assertEqual(figures(self.report("2025-03", "--archive", "weeks", "--strict")), MARCH)
        self.assertEqual(self.slices(), [(1742774400, 1743458400)])
        self.assertEqual(len(self.stored()), 4)

    def test_slurm_is_asked_for_the_capacity_of_the_rest_of_a_week_too(self):
        """gpu02 is down, with its 4 GPUs, from 09:00 on Monday for 48 hours."""
        self.archive("2025-W11", "--now", "2025-03-10T02:30")
        self.answer_jobs({"AllocTRES": "cpu=1"})
        report = self.report("2025-03-11", "--archive", "weeks")
        self.assertEqual((figures(report)[1:3], codes(report)), ((28 * DAY, 4 * DAY), []))

    def test_capacity_is_asked_for_again_only_when_slurm_can_tell_more(self):
        self.stand_in("sinfo", "exit 1")
        self.archive("2025-W11")
        self.slices()
        self.archive("2025-W11")
        self.assertEqual(self.slices(), [])
        self.stand_in("sinfo", "exec " + self.replay("sinfo"))
        self.archive("2025-W11")
        self.assertEqual(self.alone("2025-03-11", "-p", "h100", "--strict")["capacity"]["gpus"], 16)

    def test_a_cluster_with_no_gpus_beside_one_that_has_them(self):
        self.answer("cluster", "Cluster\nlab\nplain\n")
        self.answer("event", (DATA / "slurm" / "event.txt").read_text() + "plain||1700000000|Unknown|0|cpu=8|c1\n")
        self.stand_in("sinfo", 'case "$*" in *=plain*) printf "NODELIST|PARTITION|GRES\\nc1|cpu|(null)\\n"; exit;; '
                               "esac; exec " + self.replay("sinfo"))
        self.answer_jobs({}, {"Cluster": "plain", "AllocTRES": "cpu=1"}, LATER, {**LATER, "Cluster": "plain"})
        self.archive("2025-W11", "-M", "all")
        self.assertEqual(codes(self.alone("2025-W11", *UTC)), [])
        self.slices()
        self.archive("2025-W11", "-M", "all")
        self.assertEqual(self.slices(), [])

    def test_a_federation_is_read_whole_as_it_is_asked_whole(self):
        config = "ClusterName=lab\nFederationParameters=fed_display\n"
        self.env["SLURM_CONF"] = self.write("slurm.conf", config)
        self.stand_in("scontrol", "cat slurm.conf")
        self.answer("cluster", "Cluster|Federation\nfar|both\nlab|both\n")
        self.answer_jobs({}, {"Cluster": "far", "JobID": 2})
        self.archive("2025-W11")
        self.assertEqual(seconds_by(self.report("2025-W11", "--archive", "weeks")), {"ann": 2 * HOUR})

    def test_the_fixture_of_version_2_opens_whole(self):
        shutil.copytree(str(DATA / "dumps" / "archive-version-2"), str(self.dir / "weeks"))
        for report in self.alone("2025-02"), self.report("-r", DATA / "dumps" / "version-2.txt", env=NO_SLURM):
            self.assertEqual((figures(report), seconds_by(report), codes(report)),
                             (FEBRUARY, sreport_by_user("2025-02"), []))
        self.assertEqual(figures(self.alone("2025-02", "-p", "h100"))[:2], (21215369, 28742400))

    def test_the_fixture_with_an_index_and_new_names_opens_whole(self):
        """It has a file for week 8, nothing for week 9, and a runaway of cyd's with a limit of a day."""
        shutil.copytree(str(DATA / "dumps" / "archive-with-index"), str(self.dir / "weeks"))
        march = {"anne": 10 * DAY + HOUR, "cyd": DAY, "forgotten-44ebf8d0": HOUR}, ["runaway"]
        self.assertEqual(self.held("2025-03-10..2025-03-26"), march)
        self.assertEqual(self.held("2025-W08", "-g", 4), ({"anne": 2 * HOUR}, []))
        self.answer_jobs({"End": START + 10 * DAY})
        self.assertEqual(self.night(18, "2025-W11", "--refresh"), "")
        self.assertEqual(self.held("2025-03-10..2025-03-26"), march)

    def test_a_dump_keeps_what_cannot_be_had_later(self):
        self.answer_jobs({"JobID": "5_1", "JobIDRaw": 6, "NodeList": "gpu[01-02]", "Reservation": "r", "WCKey": "*k"},
                         {"JobID": 7, "Start": "None", "AllocTRES": "", "ReqTRES": "gres/gpu=8", "State": "CANCELLED"})
        self.archive("2025-W11")
        self.gpuacct("-r", "weeks", "-w", "rewritten")
        for text in gzip.decompress(self.entry().read_bytes()).decode(), (self.dir / "rewritten").read_text():
            header, *rows = (line.split("|") for line in text.splitlines() if line[0] != "#")
            started, waited = (dict(zip(header, row)) for row in rows)
            self.assertEqual([started[name] for name in ("JobIDRaw", "NodeList", "Reservation", "WCKey")],
                             ["6", "gpu[01-02]", "r", "*k"])
            self.assertEqual((waited["Start"], waited["ReqTRES"]), ("None", "gres/gpu=8"))
        self.assertEqual(figures(self.alone("2025-W11"))[::3], (HOUR, 1))


class AskingAgain(ArchiveCase):
    def march(self):
        return seconds_by(self.alone("2025-03"))

    def test_refresh_takes_corrections_and_keeps_what_was_purged(self):
        self.answer_jobs({"End": START + 15 * DAY}, {"User": "ben", "JobID": 2})
        self.archive("2025-03")
        self.answer_jobs({"End": START + 60})
        self.archive("2025-03")
        self.assertEqual(self.march(), {"ann": 15 * DAY, "ben": HOUR})
        self.archive("2025-W11", "--refresh")
        self.assertEqual(self.march(), {"ann": 60, "ben": HOUR})
        self.assertEqual(seconds_by(self.alone("2025-W13")), {})

    def test_a_correction_that_reaches_later_weeks(self):
        self.answer_jobs({})
        self.archive("2025-03")
        self.answer_jobs({"End": 1742774400 + 60})
        self.archive("2025-03-10", "--refresh")
        self.assertEqual(seconds_by(self.alone("2025-W13", *UTC)), {"ann": 60})

    def test_replace_takes_the_answer_whole_and_sets_the_old_aside(self):
        self.answer_jobs({}, {"User": "ben", "JobID": 2})
        self.archive("2025-03")
        old = self.entry().read_bytes()
        self.answer_jobs({})
        self.archive("2025-W11", "--replace", *UTC)
        self.assertEqual(self.march(), {"ann": HOUR})
        self.assertEqual([path.read_bytes() for path in self.entry().parent.glob(".2025*")], [old])
        self.refused("archive", "weeks", "--replace", status=2, saying="period")

    def test_replace_leaves_the_rest_of_the_week(self):
        def on(day):
            return {"User": "day-%d" % day, "JobID": day + 1,
                    **{field: START + day * DAY for field in ("Submit", "Eligible", "Start")},
                    "End": START + day * DAY + HOUR}

        self.answer_jobs(on(0), on(2), on(4), LATER)
        self.archive("2025-03")
        self.answer_jobs()
        self.answer("event", "Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes\n"
                             "lab||1700000000|Unknown|0|gres/gpu=4|gpu01\n")
        self.archive("2025-03-12", "--replace")
        self.assertEqual(self.march(), {"day-0": HOUR, "day-4": HOUR})
        self.assertEqual([self.alone("2025-03-%d" % day, "--strict")["capacity"]["gpus"] for day in (11, 12, 13)],
                         [28, 4, 28])

    def test_a_running_job_that_slurm_no_longer_shows(self):
        self.answer("squeue", "1\n")
        for answer, seconds in ([{"End": START + 60}], 60), ([], 10 * DAY):
            shutil.rmtree(str(self.dir / "weeks"), ignore_errors=True)
            self.answer_jobs({"State": "RUNNING", "End": "Unknown", "Timelimit": "UNLIMITED"})
            self.archive("2025-03", "--now", "@%d" % (START + 10 * DAY))
            self.answer_jobs(*answer)
            self.archive("2025-03")
            self.assertEqual(self.march(), {"ann": seconds})
            week = self.report("2025-W12", "-r", self.entry(12), *UTC)
            self.assertEqual((bool(week["rows"]), codes(week)), (not answer, []))

    def test_an_earlier_now_takes_nothing_from_a_running_job(self):
        self.answer_jobs({"State": "RUNNING", "End": "Unknown"})
        self.archive("2025-W11", "--now", "@%d" % (START + 3 * DAY))
        self.archive("2025-W11", "--now", "@%d" % (START + DAY))
        self.assertEqual(self.march(), {"ann": 3 * DAY})

    def test_a_pending_job_that_is_gone_is_dropped(self):
        self.answer_jobs({"JobID": "7_[1-9]", "Start": "Unknown", "End": "Unknown", "AllocTRES": "",
                          "ReqTRES": "gres/gpu=1", "State": "PENDING"})
        self.archive("2025-W11")
        self.assertIn(b"7_[1-9]", gzip.decompress(self.entry().read_bytes()))
        self.answer_jobs()
        self.archive("2025-W11")
        self.assertNotIn(b"7_[1-9]", gzip.decompress(self.entry().read_bytes()))

    def test_refreshing_does_not_grow_an_entry(self):
        self.archive("2025-W11")
        first = len(gzip.decompress(self.entry().read_bytes()))
        for _ in range(3):
            self.archive("2025-W11", "--refresh")
        self.assertLessEqual(len(gzip.decompress(self.entry().read_bytes())), first)


class Faults(ArchiveCase):
    def mends(self):
        self.archive("2025-03")
        self.assertEqual(figures(self.alone("2025-03", "--strict")), MARCH)
        self.assertEqual(list(self.entry().parent.glob(".*.tmp")), [])

    def at_call(self, number, command):
        """Do this in the place of one of sacct's calls."""
        self.write("count", "")
        self.stand_in("sacct", "echo >>count; if [ $(wc -l <count) = %d ]; then %s; fi; exec %s"
                      % (number, command, self.replay("sacct")))

    def test_slurmdbd_fails_in_the_middle(self):
        self.stand_in("sacct", 'case "$*" in *"-S uts1741564800"*) touch down;; esac; if [ -e down ]; then echo >>down; '
                               "echo 'sacct: error: Connection refused' >&2; exit 1; fi; exec " + self.replay("sacct"))
        self.refused("archive", "weeks", "2025-03", saying=["2025-W11", "Connection refused", "next run"])
        self.assertEqual((sorted(name[5:8] for name in self.stored()), (self.dir / "down").read_text()),
                         (["W12", "W13", "W14"], "\n\n"))
        self.stand_in("sacct", "exec " + self.replay("sacct"))
        self.mends()

    def test_a_week_that_fails_stops_only_itself(self):
        self.answer_jobs(LATER)
        self.stand_in("sacct", 'case "$*" in *"-S uts1741564800"*) exit 1;; esac; exec ' + self.replay("sacct"))
        self.refused("archive", "weeks", "2025-03", saying=["2025-W11", "next run"])
        self.assertEqual(sorted(name[5:8] for name in self.stored()), ["W09", "W10", "W12", "W13", "W14"])
        self.stand_in("sacct", "exec " + self.replay("sacct"))
        self.assertEqual(self.archive("2025-03").stderr, "")
        self.assertEqual(codes(self.alone("2025-03")), [])

    def test_a_backfill_that_failed_is_taken_up_again(self):
        self.answer_jobs({"Submit": 1735000000, "Eligible": 1735000000, "Start": 1735000000, "End": 1735000060}, {})
        self.stand_in("sacct", 'case "$*" in *"-S uts1736121600"*) exit 1;; esac; exec ' + self.replay("sacct"))
        self.archive("--now", "2025-01-20", status=1)
        self.stand_in("sacct", "exec " + self.replay("sacct"))
        self.archive("--now", "2025-01-20")
        self.assertEqual(sorted(name[:8] for name in self.stored()),
                         ["2024-W52", "2025-W01", "2025-W02", "2025-W03"])

    def test_killed_outright(self):
        self.archive("2025-W09..2025-W11")
        before = self.stored()
        self.at_call(1, "kill -KILL $PPID; exit 1")
        self.archive("2025-03", "--refresh", status=-9)
        self.assertEqual(self.stored(), before)
        self.write(self.entry().parent / ".2025-W11.txt.gz.0123.tmp", "half")
        self.mends()

    def test_a_full_disk(self):
        self.archive("2025-W09..2025-W11")
        before = self.stored()
        for command in "sacct", "sacctmgr", "sinfo", "squeue":
            self.stand_in(command, "ulimit -f unlimited; exec " + self.replay(command))
        self.refused("archive", "weeks", "2025-03", "--refresh", saying=["2025-W09", "too large"],
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2500, resource.RLIM_INFINITY)))
        self.assertEqual(self.stored(), before)
        self.mends()

    def test_a_folder_that_cannot_be_written(self):
        self.write("weeks", "a file")
        self.refused("archive", "weeks", "2025-03", saying=["weeks", "cannot write"])

    def test_two_runs_at_once(self):
        for process in [self.start("archive", "weeks", "2025-03") for _ in range(2)]:
            with process:
                process.communicate()
            self.assertEqual(process.returncode, 0)
        self.assertEqual(len(self.slices()), 6)
        self.mends()

    def test_a_run_that_never_lets_go(self):
        with self.write("weeks/.lock", "").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.refused("archive", "weeks", "2025-03", "--timeout", 1, saying=["another", "nothing was changed"])

    def test_an_entry_that_is_cut_altered_or_misplaced(self):
        self.archive("2025-03")
        whole = self.entry().read_bytes()
        altered = gzip.decompress(whole).replace(b"gres/gpu=1", b"gres/gpu=9", 1)
        for damaged in [whole[:len(whole) // 2], b"", gzip.compress(altered), altered, self.entry(12).read_bytes(),
                        whole[:900] + bytes([whole[900] ^ 1]) + whole[901:]]:
            self.entry().write_bytes(damaged)
            result = self.gpuacct("2025-03", "--archive", "weeks", "--strict", env=NO_SLURM, status=3)
            self.assertRegex(result.stderr, "(?s)2025-W11.*coverage-gap")
            checks = self.report("check", "2025-03", "--archive", "weeks", status=3)["checks"]
            self.assertEqual([check["code"] for check in checks if check["status"] == "found"], ["archive"])
            self.assertIn("2025-W11", self.archive("2025-03").stderr)
            self.assertIn(damaged, [path.read_bytes() for path in self.entry().parent.glob(".2025*")])
        self.mends()

    def test_a_damaged_entry_whose_jobs_slurm_has_lost_is_a_gap(self):
        self.archive("2025-03")
        self.entry().write_bytes(self.entry().read_bytes()[:-9])
        self.answer_jobs()
        self.archive("2025-03", status=None)
        self.assertIn("coverage-gap", codes(self.alone("2025-03")))
        self.assertIn("coverage-gap", codes(self.report("2025-03", "--archive", "weeks")))

    def test_an_entry_from_a_newer_release_is_left_alone(self):
        self.archive("2025-W11")
        newer = gzip.compress(gzip.decompress(self.entry().read_bytes()).replace(b"#gpuacct 2", b"#gpuacct 3"))
        self.entry().write_bytes(newer)
        self.refused("archive", "weeks", "2025-03", saying=["2025-W11", "newer gpuacct"])
        self.assertEqual((self.entry().read_bytes(), len(self.stored())), (newer, 6))

    def test_a_cluster_that_is_down_does_not_stop_the_others(self):
        self.answer("cluster", "Cluster\nfar\nlab\n")
        self.stand_in("sacct", 'case "$*" in *"-M far"*) exit 1;; esac; exec ' + self.replay("sacct"))
        self.refused("archive", "weeks", "2025-03", "-M", "all", saying="cluster far")
        self.assertEqual(figures(self.alone("2025-03", "-M", "lab", "--strict")), MARCH)
        self.assertIn("coverage-gap", codes(self.alone("2025-03", "-M", "lab,far")))

    def test_only_archive_writes_there(self):
        self.archive("2025-W11")
        for option in "-w", "-o":
            self.refused("2025-W11", "--archive", "weeks", option, "weeks/lab/new.txt", status=2, saying="writes in")
