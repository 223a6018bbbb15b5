"""sacct's output as other people saved it."""
import time

from harness import codes, seconds_by
from reading import HEADER, MARCH, START, TIMES, TRES, WORTH, ReadingCase, row

ANN = {"ann": WORTH}
BOTH = {"ann": WORTH, "ben": WORTH}


class Columns(ReadingCase):
    def test_any_order_case_and_extras(self):
        self.gives("alloctres|Novel|END|start|USER\n%s|?|%d|%d|ann\n" % (TRES, START + 7200, START),
                   ANN)

    def test_any_delimiter_is_detected_and_may_close_the_line(self):
        for delimiter in "|", ";", ",", "\t", "\x1f", "|#", "@@", " | ", "^":
            for closing in "", delimiter:
                text = (HEADER + row()).replace("|", delimiter).replace("\n", closing + "\n")
                self.gives(text, ANN)

    def test_a_delimiter_of_letters_is_given(self):
        self.gives((HEADER + row(name="a|b")).replace("|", "SEP"), ANN, "--delimiter", "SEP")

    def test_no_header(self):
        self.fails(row(), ["jobs.txt:1", "--columns"])
        columns = "--columns", "user,jobid%20,jobname,start,end,alloctres"
        self.gives(row(), ANN, *columns)
        self.gives(row().replace("\n", "|\n"), ANN, *columns)
        self.gives(HEADER + row(), ANN, *columns)
        self.fails(row(), "AllocTRES", "--columns", "user,start,end", status=2)

    def test_a_missing_column_is_named(self):
        self.fails("User|End|AllocTRES\n", "no Start")
        self.fails("User|Start|AllocTRES\n", "no End or Elapsed")
        self.fails("User|Start|End\n", "no AllocTRES")
        self.fails("User|Start|End|ReqTRES\nann|%s|%s\n" % (TIMES, TRES), "asked for")

    def test_no_user_column(self):
        self.gives("Start|End|AllocTRES\n%s|%s\n" % (TIMES, TRES), {"unknown": WORTH})

    def test_allocgres_serves_where_alloctres_has_no_gpus(self):
        self.gives("User|Start|End|AllocTRES|AllocGRES\nann|%s|cpu=4|7696487:2\nben|%s|%s|gpu:2\n"
                   % (TIMES, TIMES, TRES), BOTH)

    def test_steps_are_known_by_id_or_by_blank_user(self):
        self.gives(HEADER + row() + row("", "1.0") + row("ann", "1_2.batch"), ANN)
        self.gives("User|Start|End|AllocTRES\nann|{0}|{1}\n|{0}|{1}\n".format(TIMES, TRES), ANN)

    def test_files_joined_by_cat_may_differ(self):
        other = "AllocTRES;Start;End;User\n%s;%d;%d;ben\n" % (TRES, START, START + 7200)
        self.gives(HEADER + row() + HEADER + row() + other, BOTH)

    def test_a_header_alone_is_no_proof_of_an_empty_month(self):
        self.gives(HEADER, {}, warned=["coverage-gap"])

    def test_a_header_may_be_commented_out(self):
        for mark in "#", "# ":
            self.gives(mark + HEADER + row(), ANN)

    def test_columns_may_be_abbreviated_as_for_sacct(self):
        self.gives(row() + row() + row("", "1.0"), {"ann": WORTH},
                   "--columns", "user,job,jobn%30,start,end,alloct")


class Ids(ReadingCase):
    def test_ids_that_were_saved_as_decimals(self):
        steps = row("", "7.0") + row("", "7.1")
        text = HEADER + row(job="7.0") + steps + row("ben", "8.0")
        for delimiter in "|,;":
            self.gives(text.replace("|", delimiter), BOTH)
        self.gives(HEADER + row(job=7) + row("ben", "8.0", tres="billing=1," + TRES), BOTH)
        self.write("other.txt", HEADER + row(job=7))
        self.gives(text, BOTH, "-r", "other.txt")

    def test_a_step_that_was_given_its_jobs_user_stays_one(self):
        self.gives(HEADER + row(job=7) + row(job="7.0", tres="gres/gpu=1"), ANN)

    def test_with_no_user_only_billing_tells(self):
        head, line = "JobID|Start|End|AllocTRES\n", "7.0|%s|%%s%s\n" % (TIMES, TRES)
        self.gives(head + line % "billing=1," + line % "", {"unknown": WORTH})
        self.fails(head + line % "", ["jobs.txt:2", "may be a step"])

    def test_a_dump_of_ours_has_no_steps(self):
        self.read(HEADER + row(job=7), "-w", "dump")
        dump = (self.dir / "dump").read_text()
        self.gives(dump.replace("|7|", "|7.0|"), ANN)
        self.fails(dump.replace("|7|", "|7.000|"), "a dump has no steps")

    def test_a_changed_id_is_refused(self):
        for job in "1.234567e+06", "12.000":
            self.fails(HEADER + row(job=job), "for a number")

    def test_commas_in_the_lists_of_a_job_that_waits(self):
        head = "User,JobID,Partition,Start,End,AllocTRES\n"
        ran = "ann,1,gpu,%s,%s\n" % (TIMES.replace("|", ","), TRES)
        for job, partitions in ("2_[1,3-9:2%4]", "gpu"), ("2_[1,3,5...]", "gpu,debug"), ("2", "a,b,c"):
            self.gives(head + "ben,%s,%s,Unknown,Unknown,\n" % (job, partitions) + ran, ANN)
        self.fails(head + ran.replace("gpu,", "gpu,debug,"), "jobs.txt:2")


class Complaints(ReadingCase):
    HARMLESS = ["sacct: error: Ignoring BackupController since SlurmctldHost is set.\n",
                'sacct: error: The option "CgroupAutomount" is defunct, please remove it from cgroup.conf.\n']

    def test_one_about_the_configuration_is_passed_over(self):
        for line in self.HARMLESS:
            self.gives(line + HEADER + row() + line + HEADER + row("ben", 2), BOTH)
            self.gives("March\n" + line + HEADER + row(), ANN)
            self.gives(line + row(), ANN, "--columns", "user,jobid,jobname,start,end,alloctres")
            self.fails(line, "empty")

    def test_any_other_is_a_failure(self):
        for line in "sacct: error: Something new\n", "sacct: fatal: The option is defunct\n":
            self.fails(self.HARMLESS[0] + line + HEADER + row(), ["jobs.txt:2", line.strip()])
            self.fails(HEADER + row() + line + HEADER, ["jobs.txt:3", line.strip()])


class TimeFormats(ReadingCase):
    @staticmethod
    def spelt(pattern):
        return "Start|End|User|AllocTRES\n%s|%s|ann|%s\n" % (
            *(time.strftime(pattern, time.gmtime(START + 3 * 86400 + s)) for s in (61, 7261)), TRES)

    def test_exact_ones_are_read(self):
        for pattern in ("%c", "%a %b %e %T UTC %Y", "%a, %d %b %Y %T +0100", "%A %F %T", "%Y%m%d%H%M%S",
                        "%Y%m%dT%H%M%SZ", "%F_%T", "%Y/%m/%d-%T", "%d/%b/%Y:%T", "%D %r"):
            self.gives(self.spelt(pattern), ANN)

    def test_the_others_name_the_variable(self):
        for pattern in "%T", "%a %H:%M", "%d %b %H:%M", "%m/%d-%T", "%F %R", "%F %T CET", "%Y%m%d%H%M", "#" * 19:
            self.fails(self.spelt(pattern), ["jobs.txt:2", "SLURM_TIME_FORMAT"])

    def test_relative_days_are_not_exact_though_elapsed_agrees(self):
        self.fails("Start|End|Elapsed|AllocTRES\n3 Mar 2025|4 Mar 2025|1-00:00:00|%s\n" % TRES, "SLURM_TIME_FORMAT")


class FixedWidth(ReadingCase):
    @staticmethod
    def table(*rows):
        line = "%8s %-8s %10s %19s %10s %24s \n"
        rule = tuple("-" * width for width in (8, 8, 10, 19, 10, 24))
        head = ("User", "JobID", "State", "Start", "Elapsed", "AllocTRES")
        return "".join(line % cells for cells in (head, rule) + rows)

    def job(self, user="ann", job="1", state="COMPLETED", elapsed="02:00:00", tres=TRES):
        return user, job, state, "2025-03-10T00:00:00", elapsed, tres

    def test_read_when_nothing_needed_was_cut(self):
        text = self.table(self.job(state="OUT_OF_ME+"), self.job("", "1.batch"))
        self.gives(text + text, ANN)
        self.assertEqual(seconds_by(self.read(text, "--by", "state"), "state"),
                         {"OUT_OF_MEMORY": WORTH})

    def test_a_long_elapsed_pushes_the_line_along(self):
        self.gives(self.table(self.job(elapsed="10-00:00:00")), {"ann": 2 * 864000})

    def test_a_cut_job_id_is_none(self):
        self.gives(self.table(self.job(job="1234567+"), self.job(job="1234567+"),
                              self.job("", "1234567+")), {"ann": 2 * WORTH})

    def test_a_cut_field_is_refused_only_if_needed(self):
        self.fails(self.table(self.job(tres="billing=4,cpu=4,gres/gp+")),
                   ["AllocTRES", "fixed-width"])
        cut = self.table(self.job("researc+"))
        self.fails(cut, ["jobs.txt:3: User", "fixed-width"])
        cut = cut.replace("    User", " Account")
        self.fails(cut, ["jobs.txt:3: Account", "fixed-width"], "--by", "account")
        self.gives(cut, {"unknown": WORTH})

    def test_a_cut_id_with_no_user_may_be_a_step(self):
        lines = [("JobID", "Start", "End", "AllocTRES"), ("-" * 12, "-" * 19, "-" * 19, "-" * 30),
                 ("12345678_10+", *TIMES.split("|"), TRES)]
        self.fails("".join("%12s %19s %19s %30s \n" % line for line in lines), ["JobID", "cut"])


class FreeText(ReadingCase):
    NAMES = ["a|b", "|", "a\nb", "a|b\n\nc|d", "a\n#b\nc", 'a"b', "a|"
             + row("eve", tres="gres/gpu=8").strip()]

    def test_mended_wherever_the_column_stands(self):
        cells = {"JobID": "%d", "User": "ann", "Start|End": TIMES, "AllocTRES": TRES}
        for place in range(len(cells) + 1):
            for closing in "", "|":
                for name in self.NAMES:
                    head, values = list(cells), list(cells.values())
                    head.insert(place, "JobName")
                    values.insert(place, "%s")
                    line = "|".join(values) + closing + "\n"
                    rows = [line.replace("%d", str(job)) % text
                            for job, text in enumerate(("before", name, "after"), 1)]
                    with self.subTest(place=place, closing=closing, name=name):
                        text = "|".join(head) + closing + "\n" + "".join(rows)
                        self.assertEqual(self.names(text), sorted(["before", name, "after"]))

    def test_two_free_columns_are_told_apart_by_what_is_between(self):
        self.gives("User|JobName|Start|End|Comment|AllocTRES\nann|a|b|%s|c\nd|e|%s\n"
                   % (TIMES, TRES), ANN)

    def test_two_readings_are_an_error(self):
        self.fails("JobName|User|Comment|Start|End|AllocTRES\na|ann|ben|c|%s|%s\n" % (TIMES, TRES),
                   ["jobs.txt:2", "more than one way"])

    def test_a_comma_delimiter_does_not_hand_the_gpus_to_the_name(self):
        self.gives("User,Start,End,ReqTRES,AllocTRES,JobName\nann,%d,%d,cpu=1,node=1,%s,a,b\n"
                   % (START, START + 7200, TRES), ANN)

    def test_a_damaged_row_swallows_no_other(self):
        self.fails(HEADER + "ann|1|x\n" + row("ben", 2), "jobs.txt:2")
        self.fails(HEADER + row().rstrip("\n") + row("ben", 2), "jobs.txt:2")
        last = "User|Start|End|AllocTRES|JobName\nann|%s|%s|x\n" % (TIMES, TRES)
        self.fails(last + "ben|2025-03-10T00:00:00|2025-03-1\n", "jobs.txt:3")

    def test_any_bytes_but_nul(self):
        self.gives((HEADER + row(name="caf\xe9")).encode("latin-1"), ANN)
        self.fails(HEADER + row() + row(name="a\0b"), ["jobs.txt:3", "NUL"])


class BadRows(ReadingCase):
    ROWS = [
        (row(times="2025-02-30T00:00:00|2025-03-10T02:00:00"), "Start"),
        (row(times="2025-03-10T00:00:00|2025-03-10T24:00:00"), "End"),
        (row(times="2025-03-10T02:00:00|2025-03-10T00:00:00"), "before Start"),
        (row(times="|2025-03-10T02:00:00"), "Start is empty"),
        (row(times="2025-03-10T00:00:00|"), "End is empty"),
        (row(times="1.74156E+09|1.74157E+09"), "lost digits"),
        (row(times="45726.5|45726.75"), "day number"),
        (row(tres="gres/gpu=two"), "AllocTRES"),
        (row(tres="cpu=4;gres/gpu=2"), "AllocTRES"),
        (row(tres="gres/gpu=1000001"), "limit"),
        ("sacct: error: slurmdbd went away\n", "slurmdbd went away"),
        ("nonsense\n", "1 field"),
    ]

    def test_an_error_names_its_line(self):
        for bad, words in self.ROWS:
            self.fails(HEADER + row(name="a\nb") + "\n" + bad + row("ben", 2),
                       ["jobs.txt:5:", words])

    def test_skipped_rows_are_counted(self):
        text = HEADER + "".join(bad + row("ben", 2) for bad, _ in self.ROWS)
        report = self.read(text, "--skip-bad-rows")
        self.assertEqual(seconds_by(report), {"ben": WORTH})
        self.assertEqual(codes(report), ["rows-skipped"])
        self.assertIn("%d rows, such as jobs.txt:2:" % len(self.ROWS),
                      report["warnings"][0]["message"])

    def test_a_finished_job_needs_an_end(self):
        self.fails("User|State|Start|End|AllocTRES\nann|FAILED|%d|Unknown|%s\n" % (START, TRES),
                   "no End")

    def test_a_last_row_cut_anywhere_is_refused_or_right(self):
        last = row("ben", 2, tres="cpu=4,gres/gpu=16,node=1")
        for length in range(1, len(last) - 1):
            self.fails(HEADER + row() + last[:length], ["jobs.txt:3", "cut short"])
        self.gives(HEADER + row() + last[:-1], {"ann": WORTH, "ben": 8 * WORTH})

    def test_a_cut_elapsed_is_noticed(self):
        self.fails("Start|AllocTRES|Elapsed\n%d|%s|02:00" % (START, TRES), "cut short")

    def test_what_is_not_sacct_text(self):
        self.fails("", "empty")
        self.fails(b"\x7fELF\x02\x01\x01" + bytes(range(256)), "binary")
        self.fails(b"PK\x03\x04" + bytes(99), "CSV")
        self.fails("sacct: error: Connection refused\n" + HEADER, "Connection refused")
        self.refused(*MARCH, "-r", "absent", saying=["absent", "No such file"])

    def test_a_row_that_was_cut_does_not_swallow_the_next(self):
        cut = row().partition("T02")[0]
        self.fails(HEADER + cut + row("ben", 2), ["jobs.txt:2", "ambiguous"])
        self.fails(HEADER + cut + "\n" + row("ben", 2, "a\nb"), "jobs.txt:2")

    def test_a_row_above_the_header_is_no_title(self):
        self.fails(row(name="sacct-test") + HEADER + row(job=2), "jobs.txt:1")


class Times(ReadingCase):
    BERLIN = "2025", "--tz", "Europe/Berlin", "-g", "9", "--now", "2026-01-01"
    HEAD = "User|JobID|Start|End|ElapsedRaw|AllocTRES\n"
    FIRST_TWO_OCLOCK = 1761436800  # 2025-10-26T02:00:00+02:00

    def runs(self, *texts):
        files = [word for i, text in enumerate(texts)
                 for word in ("-r", self.write("%d.txt" % i, text))]
        return [run["gpu_seconds"]
                for run in self.report(*self.BERLIN, *files, "--by", "run")["rows"]]

    def night(self, start, end, elapsed=""):
        return self.HEAD + "ann|1|2025-10-26T%s:00|2025-10-26T%s:00|%s|gres/gpu=1\n" % (start, end,
                                                                                        elapsed)

    def test_without_end_suspension_is_added(self):
        self.gives("User|Start|Elapsed|Suspended|AllocTRES\nann|%d|01:30:00|00:30:00|%s\n"
                   % (START, TRES), ANN)

    def test_without_end_a_running_row_gives_way_to_its_finished_self(self):
        line = "ann|1|%%s|%d|%%s|%s\n" % (START, TRES)
        self.gives("User|JobID|State|Start|Elapsed|AllocTRES\n" + line % ("RUNNING", "05:00:00")
                   + line % ("FAILED", "02:00:00"), ANN)

    def test_truncated_output_has_jobs_that_begin_after_they_end(self):
        self.gives(self.HEAD + "ann|1|%d|%d|0|%s\n" % (START + 9, START, TRES), {}, warned=["coverage-gap"])

    def test_a_repeated_hour_is_settled_by_elapsed(self):
        self.assertEqual(self.runs(self.night("01:00", "02:30", 9000)), [9000])
        self.assertEqual(self.runs(self.night("01:00", "02:30", 5400)), [5400])
        self.assertEqual(self.runs(self.night("02:30", "04:00", 5400)), [5400])

    def test_else_it_is_the_earlier_that_keeps_start_before_end(self):
        self.assertEqual(self.runs(self.night("02:30", "04:00")), [9000])
        self.assertEqual(self.runs(self.night("02:45", "02:15")), [1800])

    def test_an_epoch_row_settles_it_first_in_either_order(self):
        second = self.FIRST_TWO_OCLOCK + 3600
        epochs = self.HEAD + "ann|1|%d|%d||gres/gpu=1\n" % (second + 600, second + 1200)
        local = self.night("02:10", "02:20", 600)
        self.assertEqual(self.runs(local, epochs), [600])
        self.assertEqual(self.runs(epochs, local), [600])

    def test_the_wrong_zone_is_noticed(self):
        for times in ("2025-03-30T02:30:00|2025-03-30T05:00:00|",
                      "2025-03-30T01:00:00|2025-03-30T04:00:00|10800"):
            self.write("jobs.txt", self.HEAD + "ann|1|%s|gres/gpu=1\n" % times)
            week = ["2025-W13", "--tz", "Europe/Berlin", "-g", 16, "-r", "jobs.txt"]
            self.assertEqual(codes(self.report(*week)), ["time-zone"])
            self.assertEqual(codes(self.report(*week, "--dump-tz", "UTC")), [])

    def test_an_hour_that_suspension_explains_is_no_warning(self):
        self.gives(self.HEAD + "ann|1|%s|3600|%s\n" % (TIMES, TRES), ANN)

    def test_dump_tz_moves_the_rows_and_not_the_window(self):
        text = HEADER + row(times="2025-03-01T00:00:00|2025-03-01T02:00:00")
        self.gives(text, {"ann": WORTH // 2}, "--dump-tz", "Europe/Berlin", warned=["coverage-gap"])

    def test_a_job_that_gained_energy_when_it_ended_counts_once(self):
        seen = row(times="2025-03-10T00:00:00|Unknown")
        self.gives(HEADER + seen + row(tres=TRES.replace(",", ",energy=91234,", 1)), {"ann": WORTH})
