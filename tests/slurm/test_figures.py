"""Reports from real Slurm, against the histories and sreport."""
from harness import codes, seconds_by
from lab import DAY, HOUR, RELEASE, LabCase, edges, held_by_user, upkeep

MONTHS = ["2025-01", "2025-02", "2025-03", "2025-04"]
FEBRUARY, MARCH, APRIL = 1738364400, 1740783600, 1743458400  # in Madrid

# Arithmetic on history-2025.tsv: used, available, down, percentage and runs.
ANSWERS = {
    "2025-01": (37843484, 53568000, 0, 70.65, 318),
    "2025-02": (37303482, 57772800, 0, 64.57, 317),
    "2025-03": (41182111, 74894400, 691200, 54.99, 346),
    "2025-04": (45960593, 72576000, 0, 63.33, 331),
    "2025-01..2025-04": (162289670, 258811200, 691200, 62.71, 1290),
    "2025-02 -p h100": (21215369, 28742400, 0, 73.81),
    "2025-03 -p gpu": (10465793, 21398400, 691200, 48.91),
}


def figures(report):
    total, capacity = report["total"], report["capacity"]
    return (total["gpu_seconds"], capacity["available_gpu_seconds"], capacity["down_gpu_seconds"],
            total["used_percent"], total["runs"])


class FourMonths(LabCase):
    def test_totals_for_root_and_a_plain_user(self):
        for user in "root", "alice":
            for question, answer in ANSWERS.items():
                with self.subTest(user=user, question=question):
                    report = self.lab.report(*question.split(), user=user)
                    self.assertEqual(figures(report)[:len(answer)], answer)
                    self.assertEqual(report["capacity"]["source"], "events")
                    self.assertEqual(codes(report), [])

    def test_each_user_equals_sreport(self):
        for month in range(1, 5):
            theirs = self.lab.sreport_users("2025-%02d-01" % month, "2025-%02d-01" % (month + 1))
            self.assertGreater(len(theirs), 10)
            for user in "root", "alice":
                self.assertEqual(seconds_by(self.lab.report(2025, month, user=user)), theirs)

    def test_the_plain_command(self):
        result = self.lab.gpuacct(2025, 2)
        self.assertEqual(result.stderr, "")
        self.assertIn("Total available GPU-hours in 2025-02: 16048.00\n", result.stdout)
        self.assertIn("Used: 10362.08\nPercentage of total:    64.57%\n", result.stdout)

    def test_settings_for_slurms_commands_change_nothing(self):
        report = self.lab.report("2025-03", "-p", "gpu", env={
            "SINFO_PARTITION": "viz", "SLURM_CLUSTERS": "annex", "SLURM_TIME_FORMAT": "relative",
            "SACCT_FORMAT": "JobID"})
        self.assertEqual(figures(report)[:4], ANSWERS["2025-03 -p gpu"])

    def test_complaints_about_slurm_conf_do_not_stop_a_report(self):
        conf = self.write("slurm.conf", (self.lab.dir / "etc" / "slurm.conf").read_text() +
                          "KillWait=3\nControlMachine=lab\nFastSchedule=1\n")
        env = {"SLURM_CONF": conf}
        self.assertIn("error:", self.lab.run("sacct", env=env).stderr)
        report = self.lab.report("2025-03", "-p", "gpu", env=env)
        self.assertEqual(figures(report)[:4], ANSWERS["2025-03 -p gpu"])

    def test_days_and_months_add_up(self):
        days = [self.lab.report("2025-03-%02d" % day) for day in range(1, 32)]
        self.assertEqual(tuple(sum(figures(day)[i] for day in days) for i in range(3)),
                         ANSWERS["2025-03"][:3])
        self.assertEqual(figures(days[29])[1], 28 * 23 * HOUR)
        self.assertEqual(seconds_by(self.lab.report("2025-03", "--by", "day"), "day"),
                         {day["period"]["label"]: figures(day)[0] for day in days})
        quarter = self.lab.report("2025-Q1", "--by", "month")
        self.assertEqual(seconds_by(quarter, "month"), {m: ANSWERS[m][0] for m in MONTHS[:3]})
        self.assertEqual(figures(quarter)[1], sum(ANSWERS[m][1] for m in MONTHS[:3]))

    def test_recent(self):
        recent = ["recent", "-r", "h100", "--now", "2025-03-17T09:00"]
        for more, seconds, percent in ([], 11457755, 59), (["--no-correction"], 18024988, 93):
            self.assertEqual(figures(self.lab.report(*recent, *more))[:2],
                             (seconds, 16 * 14 * DAY))
            text = self.lab.gpuacct(*recent, *more).stdout
            self.assertIn(" GPUs: 16\n", text)
            self.assertIn("GPU usage = %d%% (previous 14 days)" % percent, text)
        self.assertIn("End: 2025-03-16T08:00:00",
                      self.lab.gpuacct(*recent[:-1], "2025-03-17T07:00").stdout)

    def test_a_name_that_slurm_knows_is_no_typing_error(self):
        for option, known in (("-p", "debug"), ("-u", "zoe"), ("-A", "arts"), ("--qos", "high"),
                              ("--gpu-type", "t4"), ("-M", "annex")):
            with self.subTest(option=option):
                self.assertEqual(codes(self.lab.report("2025-07-01", option, known)), [])
                self.assertIn("filter-unmatched",
                              codes(self.lab.report("2025-07-01", option, "nonesuch")))

    def test_time_before_the_first_event_is_a_guess(self):
        report = self.lab.report("2024-12")
        self.assertEqual(figures(report)[:2], (0, 20 * 31 * DAY))
        self.assertEqual(codes(report), ["capacity-today"])


class Dumps(LabCase):
    def test_a_dump_gives_the_same_report_without_slurm_in_another_zone(self):
        for question in ["2025-03"], ["2025-02", "-p", "h100"]:
            for form in "text", "json":
                dump = self.dir / "dump.txt"
                live = self.lab.gpuacct(*question, "-f", form, "-w", dump).stdout
                for again in [], question + ["--tz", "Europe/Madrid"]:
                    read = self.gpuacct(*again, "-r", dump, "-f", form, env={"TZ": "Asia/Tokyo"})
                    self.assertEqual((read.stdout, read.stderr), (live, ""))

    def test_months_read_together_count_each_run_once(self):
        for month in MONTHS:
            self.lab.gpuacct(month, "-w", self.dir / "dumps" / month)
        for order in MONTHS, MONTHS[::-1], MONTHS[2:] + MONTHS + MONTHS[:2]:
            report = self.report(*(word for month in order for word in ("-r", "dumps/" + month)))
            self.assertEqual(figures(report), ANSWERS["2025-01..2025-04"])
            self.assertEqual(codes(report), [])

    def test_saved_sacct_output_takes_its_capacity_from_slurm(self):
        saved = self.write("saved.txt", self.lab.run(
            "sacct", "-aXDP", "-S", "2025-03-01", "-E", "2025-04-01", "-o",
            "User,JobID,Submit,Start,End,Elapsed,AllocTRES").stdout)
        self.assertEqual(figures(self.lab.report("2025-03", "-r", saved)), ANSWERS["2025-03"])


class Edges(LabCase):
    open_lab = staticmethod(edges)

    def test_jobs_count_for_what_they_held(self):
        for month, since, until in ("2025-02", FEBRUARY, MARCH), ("2025-03", MARCH, APRIL):
            dump = self.dir / month
            held = held_by_user("history-edges.tsv", since, until)
            for report in self.lab.report(month, "-w", dump), self.report("-r", dump):
                self.assertEqual(seconds_by(report), held)
                self.assertEqual(codes(report), ["runaway"])


class DownTime(LabCase):
    open_lab = staticmethod(upkeep)

    def figures(self, day):
        """Available, down and planned down GPU-hours: ours, and then sreport's."""
        capacity = self.lab.report("2025-06-%02d" % day, "--strict")["capacity"]
        theirs, = self.lab.sreport("Utilization", "2025-06-%02d" % day, "2025-06-%02d" % (day + 1),
                                   "Reported,Down,PlannedDown")
        return ([capacity[kind + "_gpu_seconds"] / HOUR for kind in ("available", "down", "planned_down")],
                [int(seconds) / HOUR for seconds in theirs])

    def test_down_drained_and_failing_nodes_are_down(self):
        down, dead_and_off = 4 * (1 + 2) + 8 * 4, 8 * 8
        ours, theirs = self.figures(2)
        self.assertEqual(ours, [12 * 24, down + dead_and_off, 0])
        # From 24.11, sreport books a dead node that is also switched off as Planned Down.
        self.assertEqual(theirs, [12 * 24, down, dead_and_off] if RELEASE >= 2411 else ours)

    def test_maintenance_is_available_and_absent_nodes_are_not(self):
        maintenance, absent = 4 * 1, 4 * 2 + 8 * (4 + 8)
        ours, theirs = self.figures(3)
        self.assertEqual(ours, [12 * 24 - absent, 0, maintenance])
        # sreport takes maintenance from its reservation, of which this history has none.
        self.assertEqual((theirs[0], theirs[1] + theirs[2]), (12 * 24, absent))
        # In 20.11, sreport books planned events as Down.
        self.assertEqual(theirs[1] > 0, RELEASE == 2011)
        self.assertIn("%d GPU-seconds more in sreport's capacity" % (absent * HOUR),
                      self.lab.checks("2025-06-03")["sreport"]["message"])
