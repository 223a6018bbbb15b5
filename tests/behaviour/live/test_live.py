"""Reports from a live query, against stand-ins that replay a real Slurm."""
import os
import resource
import signal
import time

from harness import DATA, codes, seconds_by
from replayed import ReplayedCase, figures, sreport_by_user

# From the history file; sreport agrees.
MONTHS = {
    "2025-01": (37843484, 53568000, 0, 318),
    "2025-02": (37303482, 57772800, 0, 317),
    "2025-03": (41182111, 74894400, 691200, 346),
    "2025-04": (45960593, 72576000, 0, 331),
}
MARCH_S = 743 * 3600


class Figures(ReplayedCase):
    def test_each_month_equals_sreport(self):
        for month, expected in MONTHS.items():
            with self.subTest(month):
                report = self.report(month, "--strict")
                self.assertEqual(figures(report), expected)
                self.assertEqual(seconds_by(report), sreport_by_user(month))
                self.assertEqual(report["capacity"]["source"], "events")

    def test_a_partition_has_its_members_while_the_events_list_them(self):
        self.assertEqual(figures(self.report("2025-02", "-p", "h100", "--strict"))[:3],
                         (21215369, 28742400, 0))
        self.assertEqual(figures(self.report("2025-03", "-p", "gpu", "--strict"))[:3],
                         (10465793, 21398400, 691200))

    def test_a_node_in_two_partitions_counts_once(self):
        self.assertEqual(self.report("2025-03", "-p", "gpu,debug")["capacity"]["gpus"], 8)

    def test_the_layout_is_the_old_scripts(self):
        self.answer_jobs({"End": 1741600000 + 5400, "AllocTRES": "gres/gpu=2"},
                         {"User": "cat", "JobID": 2}, {"User": "ben", "JobID": 3},
                         {"User": "idle", "JobID": 4, "AllocTRES": "cpu=1"})
        result = self.gpuacct(2025, 3, "-g", 8, "--tz", "UTC")
        self.assertEqual(result.stderr, "")
        self.assertEqual(result.stdout, """\
GPU Usage Report for 2025-03
  Total GPUs in node: 8
  Days in month: 31
  Total available GPU-hours in 2025-03: 5952.00

Per-User GPU-Hour Usage:
  ann                 :       3.00 (60.00%) GPU-hours
  ben                 :       1.00 (20.00%) GPU-hours
  cat                 :       1.00 (20.00%) GPU-hours

Overall GPU-Hours Used: 5.00
Percentage of total:    0.08%
""")

    def test_days_add_up_to_the_month_and_months_to_the_quarter(self):
        days = seconds_by(self.report("2025-03", "--by", "day"), "day")
        self.assertEqual((len(days), sum(days.values())), (31, MONTHS["2025-03"][0]))
        self.assertEqual(self.report("2025-03-30")["total"]["gpu_seconds"], days["2025-03-30"])
        self.assertEqual(seconds_by(self.report("2025-Q1", "--by", "month"), "month"),
                         {month: MONTHS[month][0] for month in sorted(MONTHS)[:3]})

    def test_recent(self):
        recent = ("recent", "-r", "h100", "--now", "2025-03-17T09:00")
        report = self.report(*recent)
        self.assertEqual((report["total"]["gpu_seconds"], report["capacity"]["gpus"]), (11457755, 16))
        self.assertIn("GPU usage = 59% (previous 14 days)", self.gpuacct(*recent).stdout)

        report = self.report(*recent, "--no-correction")
        self.assertEqual((report["total"]["gpu_seconds"], codes(report)), (18024988, ["unclipped"]))
        self.assertIn("GPU usage = 93%", self.gpuacct(*recent, "--no-correction").stdout)
        self.assertEqual(self.report("recent", "--now", "2025-03-17T07:00")["period"]["until"],
                         "2025-03-16T08:00:00+01:00")

    def test_a_job_name_cannot_forge_a_row(self):
        forged = "x|lab|a|gpu|normal|COMPLETED|1|1|1|1|2|gres/gpu=1\neve|2|y"
        self.answer_jobs({"JobName": forged}, {"JobID": 3, "JobName": "\n\n#end 1\n"})
        for source in ("-w", "dump.txt"), ("-r", "dump.txt"):
            report = self.report("2025-03", "--by", "run", *source)
            self.assertEqual([(row["user"], row["name"], row["gpu_seconds"]) for row in report["rows"]],
                             [("ann", forged, 3600), ("ann", "\n\n#end 1\n", 3600)])

    def test_filters(self):
        self.answer("assoc", "Cluster|Account|ParentName\nlab|root|\nlab|physics|root\n"
                             "lab|optics|physics\nlab|lasers|optics\nlab|art|root\n")
        self.answer_jobs({"User": "alice"}, {"User": "bob", "JobID": 2, "Account": "lasers"},
                         {"User": "carol", "JobID": 3, "Account": "art", "QOS": "low",
                          "AllocTRES": "gres/gpu:t4=1,gres/gpu=3"})
        self.gpuacct("2025-03", "-w", "dump.txt")
        for arguments, expected in [("-A physics", {"alice": 3600, "bob": 3600}),
                                    ("-A OPTICS", {"bob": 3600}), ("-u bob,carol -A art", {"carol": 10800}),
                                    ("--qos low", {"carol": 10800}), ("--gpu-type t4", {"carol": 3600})]:
            for source in [], ["-r", "dump.txt"]:
                with self.subTest(arguments, source=source):
                    report = self.report("2025-03", "--strict", *arguments.split(), *source)
                    self.assertEqual(seconds_by(report), expected)
        self.assertEqual(seconds_by(self.report("2025-03", "--by", "group"), "group"),
                         {"physics": 7200, "art": 10800})

    def test_several_clusters(self):
        self.answer_jobs({}, {"Cluster": "far", "AllocTRES": "gres/gpu=2"})
        self.answer("cluster", "Cluster\nfar\nlab\n")
        self.answer("event", "Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes\n"
                             "lab||1700000000|Unknown|0|gres/gpu=4|gpu01\n"
                             "far||1700000000|Unknown|0|gres/gpu=8|gpu03\n")
        for clusters in "all", "lab,far":
            rows = self.report("2025-03", "-M", clusters, "--by", "cluster", "--show", "capacity")["rows"]
            self.assertEqual([(r["cluster"], r["gpu_seconds"], r["available_gpu_seconds"]) for r in rows],
                             [("far", 7200, 8 * MARCH_S), ("lab", 3600, 4 * MARCH_S)])
        self.assertEqual(figures(self.report("2025-03"))[:2], (3600, 4 * MARCH_S))

        self.answer("event", "Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes\n"
                             "lab||1700000000|Unknown|0|gres/gpu=4|gpu01\n")
        self.remove("sinfo")
        report = self.report("2025-03", "-M", "all")
        self.assertEqual((report["total"]["used_percent"], codes(report)), (None, ["capacity-unknown"]))


class Asking(ReplayedCase):
    def test_slices_tile_the_month_and_ask_for_every_attempt(self):
        self.gpuacct("2025-03")
        calls = [call.split() for call in self.calls("sacct")]
        edges = [(int(c[c.index("-S") + 1][3:]), int(c[c.index("-E") + 1][3:])) for c in calls]
        # Asking by state misses a job that is suspended, so the last call asks plainly who is alive.
        self.assertEqual((edges.pop(), ["-s" in call for call in calls]),
                         ((1743458399, 1743458400), [True] * 4 + [False]))
        self.assertEqual((edges[0][0], edges[-1][1]), (1740783600, 1743458400))
        self.assertEqual([since for since, _ in edges[1:]], [until for _, until in edges[:-1]])
        for call in calls:
            self.assertLessEqual({"-a", "-X", "-D", "-P"}, set(call))
            self.assertNotIn("-T", call)
        self.assertEqual(len({word for call in calls for word in call if "delimiter" in word}), 5)

    def test_a_slice_that_is_too_wide_is_halved(self):
        self.stand_in("sacct", """
            for word; do case $word in uts*) since=$until until=${word#uts};; esac; done
            if [ $((until - since)) -gt 172800 ]; then
                echo 'sacct: error: slurmdbd: Too wide of a date range in query' >&2; exit 1
            fi; exec """ + self.replay("sacct"))
        self.assertEqual(figures(self.report("2025-02")), MONTHS["2025-02"])

    def test_long_work_shows_progress_only_on_a_terminal(self):
        self.stand_in("sacct", "sleep 0.4; exec " + self.replay("sacct"))
        self.assertEqual(self.gpuacct("2025-02").stderr, "")
        ours, theirs = os.openpty()
        self.gpuacct("2025-02", stderr=theirs)
        os.write(theirs, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        self.assertTrue(shown.endswith(b"\rAsking Slurm: 2025-02-22, 75% done\x1b[K\r\x1b[K$"), shown)

    def test_the_environment_is_cleaned(self):
        self.stand_in("sinfo", "env >env.txt; exec " + self.replay("sinfo"))
        self.gpuacct("2025-03", "-p", "gpu", env={"SINFO_PARTITION": "x", "SLURM_CLUSTERS": "y",
                                                  "SLURM_TIME_FORMAT": "relative", "SLURM_CONF": "z"})
        self.assertEqual(sorted(line for line in (self.dir / "env.txt").read_text().split()
                                if line.startswith(("SINFO", "SLURM"))),
                         ["SLURM_BITSTR_LEN=0", "SLURM_CONF=z", "SLURM_TIME_FORMAT=%s"])

    def test_debug_shows_each_command_and_path_is_searched(self):
        result = self.gpuacct("2025-03", "-l", "DEBUG",
                              env={"GPUACCT_SLURM_BIN": None, "PATH": self.bin})
        self.assertIn("%s/sacct -a -X -D -P" % self.bin, result.stderr)


class Faults(ReplayedCase):
    def refused_keeping_files(self, *arguments, saying, **options):
        self.write("out/dump.txt", "old dump")
        self.write("out/report.txt", "old report")
        self.refused("2025-03", "-w", "out/dump.txt", *arguments, saying=saying, **options)
        self.assertEqual({path.name: path.read_text() for path in (self.dir / "out").iterdir()},
                         {"dump.txt": "old dump", "report.txt": "old report"})

    def test_sacct_goes_wrong(self):
        replay = self.replay("sacct")
        for script, saying in [
                ("echo 'sacct: error: Connection refused' >&2; exit 1", ["status 1", "Connection refused"]),
                (replay + " | head -c 3000; kill -KILL $$", ["killed by signal 9"]),
                (replay + " | head -n 5; kill -KILL $$", ["killed by signal 9"]),
                (replay + "; echo 'sacct: error: lost a cluster' >&2", ["lost a cluster"]),
                (replay + " | head -n 1; echo 'sacct: fatal: no memory' >&2", ["no memory"]),
                (replay + " | head -c 3000", ["sacct"]), ("true", ["sacct"]), ("echo nonsense", ["sacct"])]:
            with self.subTest(script):
                self.stand_in("sacct", script)
                self.refused_keeping_files("-o", "out/report.txt", saying=saying)

    def test_sacct_is_missing(self):
        self.remove("sacct")
        self.refused_keeping_files(saying=["sacct was not found", "GPUACCT_SLURM_BIN"])

    def hang(self):
        self.stand_in("sacct", "sleep 600 & echo $! >pid.tmp; mv pid.tmp pid; wait")

    def assert_ended(self):
        stat = "/proc/%d/stat" % int((self.dir / "pid").read_text())
        for _ in range(1000):
            try:
                with open(stat) as file:
                    if file.read().rsplit(") ", 1)[1][0] == "Z":
                        return
            except (FileNotFoundError, ProcessLookupError):
                return
            time.sleep(0.01)
        self.fail("sacct's child is still running")

    def test_sacct_hangs(self):
        self.hang()
        self.refused_keeping_files("--timeout", 2, saying=["sacct timed out", "--timeout"])
        self.assert_ended()

    def test_an_interrupt_leaves_no_child(self):
        self.hang()
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.subTest(number), self.start(
                    "2025-03", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
                while not (self.dir / "pid").exists() and process.poll() is None:
                    time.sleep(0.01)
                process.send_signal(number)
                self.assertEqual(process.wait(), -number)
                self.assert_ended()
                (self.dir / "pid").unlink()

    def test_an_interrupt_leaves_no_temporary_file(self):
        """The dump waits under a temporary name while -o waits for a reader of its pipe."""
        (self.dir / "out").mkdir()
        os.mkfifo(str(self.dir / "pipe"))
        with self.start("2025-03", "-w", "out/dump.txt", "-o", "pipe") as process:
            while not list((self.dir / "out").iterdir()) and process.poll() is None:
                time.sleep(0.01)
            process.terminate()
            self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(list((self.dir / "out").iterdir()), [])

    def test_a_full_disk(self):
        with open("/dev/full", "w") as full:
            self.refused_keeping_files(saying=["standard output", "No space left"], stdout=full)
        self.refused_keeping_files("-o", "/dev/full", saying=["/dev/full", "No space left"])
        self.refused_keeping_files(saying=["out/dump.txt", "too large"],
                                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))

    def test_a_closed_pipe_ends_us_quietly_with_the_dump_written(self):
        reader, writer = os.pipe()
        os.close(reader)
        result = self.gpuacct("2025-03", "-w", "dump.txt", stdout=writer, status=-signal.SIGPIPE)
        os.close(writer)
        self.assertEqual(result.stderr, "")
        self.assertEqual(figures(self.report("-r", "dump.txt")), MONTHS["2025-03"])

    def test_without_capacity_the_usage_is_still_reported(self):
        for script in "echo 'error: down' >&2; exit 1", "echo nonsense", "exec sleep 600", None:
            with self.subTest(script):
                for command in "sinfo", "sacctmgr":
                    self.stand_in(command, script) if script else self.remove(command)
                self.stand_in("sacct", "cat '%s'" % (DATA / "lab" / "epoch-2025-03.txt"))
                report = self.report("2025-03", "--timeout", 2 if "sleep" in str(script) else 600)
                self.assertEqual((figures(report)[:3], codes(report)),
                                 ((41182111, None, None), ["capacity-unknown"]))
        self.assertIn("Percentage of total:    n/a", self.gpuacct("2025-03").stdout)


class Warnings(ReplayedCase):
    def test_a_month_with_no_jobs_is_a_quiet_zero(self):
        report = self.report("2025-08", "--strict")
        self.assertEqual((figures(report), report["rows"]), ((0, 28 * 744 * 3600, 0, 0), []))

    def test_gpus_that_are_not_consumed(self):
        self.answer_jobs({}, {"JobID": 2, "User": "ben", "AllocTRES": "cpu=1,gres/gpu:t4=0,gres/gpu=0"})
        for more in [], ["--cache", "cache"], ["--cache", "cache"]:
            for question, expected in ([], ["gpus-untracked"]), (["-u", "ann"], []), (["--gpu-type", "h100"], []):
                self.assertEqual(codes(self.report("2025-03", *question, *more)), expected, question)

    def test_a_job_with_no_eligible_time_counts(self):
        self.answer_jobs({"Eligible": "Unknown"})
        self.assertEqual(seconds_by(self.report("2025-03", "--strict")), {"ann": 3600})

    def test_a_healthy_check_is_a_few_lines_on_a_terminal(self):
        ours, theirs = os.openpty()
        self.gpuacct("check", "2025-03", stdout=theirs)
        os.close(theirs)
        shown = b""
        while b"Findings: 0" not in shown:
            shown += os.read(ours, 4096)
        os.close(ours)
        self.assertLess(shown.count(b"\n"), 12)
        self.assertGreater(self.gpuacct("check", "2025-03").stdout.count("\n"), 20)

    def test_a_check_ends_by_saying_whether_all_is_well(self):
        def last_words(status):
            return self.gpuacct("check", "2025-03", status=status).stdout.splitlines()[-1].split(".")[0]

        self.assertEqual(last_words(0), "All seems well, without sreport")
        self.answer_jobs({"AllocTRES": "gres/gpu=900", "End": 1743000000})
        self.assertEqual(last_words(3), "Not all is well")

    def test_sinfo_stands_in_for_the_events(self):
        self.remove("sacctmgr")
        report = self.report("2025-01")
        self.assertEqual((report["capacity"]["gpus"], report["capacity"]["source"], codes(report)),
                         (28, "sinfo", ["capacity-today"]))

    def test_sinfo_is_believed_only_in_the_form_that_was_asked_for(self):
        self.remove("sacctmgr")
        for text in ("gpu01|gpu|gpu:4\n", "NODELIST GRES\ngpu01 gpu:4\n", "NODELIST|PARTITION|GRES\n",
                     "NODELIST|PARTITION|GRES\ngpu01|gpu:4\n", "NODELIST|PARTITION|GRES\ngpu01|gpu|gpu:1"):
            with self.subTest(text):
                self.answer("sinfo", text)
                self.assertIn("capacity-unknown", codes(self.report("2025-01")))

    def test_events_from_before_1970_are_not_believed(self):
        self.answer("event", "Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes\n"
                             "lab||1900-01-01T00:00:00|None|0|gres/gpu=4|gpu01\n")
        self.assertEqual(self.report("2025-01")["capacity"]["source"], "sinfo")

    def test_time_before_the_first_event_takes_that_event(self):
        report = self.report("2024-12")
        self.assertEqual((report["capacity"]["gpus"], codes(report)), (20, ["capacity-today"]))

    def test_nodes_that_no_longer_add_up_matter_only_to_partitions(self):
        self.answer("sinfo", "NODELIST|PARTITION|GRES\ngpu01|gpu|gpu:a100:4\n")
        self.assertEqual(codes(self.report("2025-03")), [])
        self.assertEqual(codes(self.report("2025-03", "-p", "gpu")), ["capacity-today"])

    def test_partial_window_gives_the_percentage_so_far(self):
        self.answer_jobs({"State": "RUNNING", "End": "Unknown", "Start": 1740783600,
                          "Submit": 1740783600, "Eligible": 1740783600})
        self.answer("squeue", "1\n")
        report = self.report("2025-03", "--now", "2025-03-02", "-g", 4)
        self.assertEqual((figures(report)[:2], codes(report)), ((86400, 4 * MARCH_S), ["partial-window"]))
        self.assertIn("25.00%", report["warnings"][0]["message"])
        report = self.report("this-month", "--now", "2025-03-02", "-g", 4, "--strict")
        self.assertEqual(report["total"]["used_percent"], 25)

    def test_runaway(self):
        running = {"State": "RUNNING", "End": "Unknown"}
        all_march, known, forgotten, down = 1743458400 - 1741600000, "echo 1", "echo 2", "exit 1"
        for job, queue, seconds, expected in [
                ({"Timelimit": "UNLIMITED"}, known, all_march, []),
                ({"Timelimit": "01:00:00"}, known, all_march, ["runaway"]),
                ({"Timelimit": "01:00:00"}, down, all_march, ["runaway"]),
                ({"State": "SUSPENDED"}, known, all_march, []),
                ({"Timelimit": "01:00:00"}, forgotten, 3600, ["runaway"]),
                ({"Timelimit": "01:00:00", "Suspended": "00:10:00"}, forgotten, 4200, ["runaway"]),
                ({"State": "SUSPENDED", "Suspended": "20-00:00:00"}, forgotten, 86400, ["runaway"]),
                ({"Timelimit": "364-00:00:00"}, forgotten, all_march, ["runaway"]),
                ({"Timelimit": "365-00:00:00"}, forgotten, 0, ["runaway"]),
                ({"Timelimit": "Partition_Limit"}, forgotten, 0, ["runaway"]),
                ({"Timelimit": "UNLIMITED"}, forgotten, 0, ["runaway"])]:
            with self.subTest(job=job, queue=queue):
                self.answer_jobs({**running, **job})
                self.stand_in("squeue", queue)
                for source in ("-w", "dump.txt"), ("-r", "dump.txt"):
                    report = self.report("2025-03", "--now", "2025-04-02", *source)
                    self.assertEqual((report["total"]["gpu_seconds"], codes(report)), (seconds, expected))

    def test_a_runaway_with_no_limit_ends_when_it_was_last_known(self):
        self.answer_jobs({"State": "RUNNING", "End": "Unknown", "Timelimit": "UNLIMITED"})
        for day, queue in (1, "echo 1"), (2, "echo 1"), (3, "exit 1"), (4, "echo 2"):
            self.stand_in("squeue", queue)
            self.gpuacct("2025-03", "--now", "@%d" % (1741600000 + day * 86400), "-w", "days/%d" % day)
        for shape in [], ["--where", "size=1"]:
            report = self.report("2025-03-13", "-r", "days", *shape)
            self.assertEqual((report["total"]["gpu_seconds"], "runaway" in codes(report)), (0, True))
        self.assertEqual(self.report("2025-03", "-r", "days")["total"]["gpu_seconds"], 2 * 86400)
        self.answer_jobs({"End": 1741600000 + 300000})
        self.gpuacct("2025-03", "-w", "days/late")
        self.assertEqual(self.report("2025-03", "-r", "days", "--strict")["total"]["gpu_seconds"], 300000)

    def test_untracked_gpus_are_told_from_a_quiet_month(self):
        self.answer_jobs({"AllocTRES": "cpu=4"})
        for capacity in [], ["-g", 4]:
            self.assertEqual(codes(self.report("2025-03", *capacity)), [])
        self.answer("event", "Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes\n"
                             "lab||1700000000|Unknown|0|cpu=64|gpu[01-02]\n")
        self.assertEqual(codes(self.report("2025-03", "-g", 4)), ["gpus-untracked"])
        report = self.report("2025-03")
        self.assertEqual((report["capacity"]["gpus"], codes(report)),
                         (8, ["capacity-today", "gpus-untracked"]))

    def test_a_name_that_slurm_knows_is_no_typing_error(self):
        self.answer_jobs({})
        self.assertEqual(codes(self.report("2025-03", "-u", "bob", "-w", "dump.txt")), [])
        self.assertEqual(codes(self.report("-r", "dump.txt")), [])
        self.assertEqual(codes(self.report("2025-03", "-u", "bbo")), ["filter-unmatched"])
        report = self.report("2025-03", "-p", "h1000")
        self.assertEqual((report["capacity"]["gpus"], codes(report)),
                         (None, ["capacity-unknown", "filter-unmatched"]))

    def test_sub_accounts_that_cannot_be_listed_are_mentioned(self):
        self.remove("sacctmgr")
        self.assertEqual(codes(self.report("2025-03", "-A", "physics", "-g", 28)), ["filter-ignored"])
        self.refused("2025-03", "--by", "group", saying=["account tree", "--groups"])

    def test_strict_and_allow(self):
        arguments = ("2025-03", "-g", 1)
        result = self.gpuacct(*arguments, "--strict", status=3)
        self.assertIn("Overall GPU-Hours Used: 11439.48", result.stdout)
        self.assertEqual(result.stderr.count("over-capacity"), 1)
        self.assertEqual(self.gpuacct(*arguments, "--strict", "--allow", "over-capacity").stderr, "")
        self.assertEqual(self.gpuacct(*arguments, "-l", "ERROR").stderr, "")
        self.gpuacct(*arguments, "--strict", "--allow", "runaway", status=3)
        self.assertEqual(codes(self.report(*arguments, "--allow", "over-capacity")), ["over-capacity"])
