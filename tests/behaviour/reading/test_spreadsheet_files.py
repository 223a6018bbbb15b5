"""Job files that went through a spreadsheet."""
from harness import DATA, seconds_by
from reading import HEADER, START, TIMES, TRES, WORTH, ReadingCase, row

ANN = {"ann": WORTH}


def sheet(*times, separator=",", elapsed=""):
    rows = [("User", "JobID", "Start", "End", "Elapsed", "AllocTRES")]
    rows += [("ann", str(job), start, end, elapsed, TRES) for job,
             (start, end) in enumerate(times, 1)]
    return "".join(separator.join('"%s"' % cell for cell in cells) + "\r\n" for cells in rows)


class Spreadsheets(ReadingCase):
    def test_what_libreoffice_saved(self):
        paths = sorted((DATA / "sheets").glob("*.csv"))
        self.assertEqual(len(paths), 12)
        for path in paths:
            with self.subTest(path.name):
                report = self.report("2025-03", "--tz", "Europe/Madrid", "-g", "8", "-r", path)
                self.assertEqual(seconds_by(report), {"ann": 2 * 7210, "ben": 90001 + 4 * 7200})

    def test_encodings_and_line_ends(self):
        text = HEADER + row("zoë😀")
        for encoding in "utf-8", "utf-16-le", "utf-16-be":
            for end in "\n", "\r\n", "\r":
                self.gives(("\ufeff" + text.replace("\n", end)).encode(encoding), {"zoë😀": WORTH})
        self.gives(text.encode("utf-8-sig") * 2, {"zoë😀": WORTH})

    def test_utf16_needs_its_mark(self):
        for encoding in "utf-16-le", "utf-16-be", "utf-32":
            for more in [], ["--skip-bad-rows", "--columns", "user,jobid,jobname,start,end,alloctres"]:
                self.fails((HEADER + row()).encode(encoding), ["jobs.txt:1", "byte order mark", "UTF-8"], *more)

    def test_half_a_character_of_utf16_is_refused_by_line(self):
        """The rows fill several blocks, so some whole pairs lie across an edge."""
        text = HEADER + "".join(row(job=job, name="😀" * 100) for job in range(1, 5001))
        for encoding in "utf-16-le", "utf-16-be":
            whole = ("\ufeff" + text).encode(encoding)
            self.gives(whole, {"ann": 5000 * WORTH})
            self.fails(whole[:-1], ["jobs.txt: line 5001 ", "cut short"])
            for half in "\ud83d", "\ude00":
                self.fails(whole + row(half).encode(encoding, "surrogatepass"),
                           ["jobs.txt: line 5002 ", "UTF-16", "UTF-8"], "--skip-bad-rows")

    def test_titles_and_empty_rows(self):
        for separator in ",;\t|":
            empty = separator * 5 + "\r\n"
            text = sheet((START, START + 7200), separator=separator)
            self.gives("sep=%s\r\nGPU jobs, March%s%s%s%s" % (separator, empty, empty, text, empty),
                       ANN)

    def test_a_title_may_quote_the_command(self):
        self.gives("$ sacct -P -o User,Start,End,AllocTRES\n" + HEADER + row(), ANN)

    def test_quoted_line_breaks_keep_their_line_numbers(self):
        text = 'JobID;JobName;Start;End;AllocTRES\n1;"a;\n""b""";%d;%d;%s\n' % (START, START + 7200,
                                                                                TRES)
        self.assertEqual(self.names(text), ['a;\n"b"'])
        self.fails(text + "2;x;soon;later;\n", "jobs.txt:4: Start")

    def test_a_stray_quote_hides_no_row(self):
        text = (HEADER + row(name='"x') + row(job=2) + row(job=3, name='y"z')).replace("|", ";")
        self.gives(text, {"ann": 3 * WORTH})

    def test_two_stray_quotes_hide_no_row(self):
        text = HEADER + row(name='"big') + row(job=2) + row(job=3, name='disk 5"')
        for separator in ";\t,":
            self.fails(text.replace("|", separator), ["jobs.txt:2", "ambiguous"])
        text = "Start|End|AllocTRES|JobName\n" + "".join(
            "%s|%s|%s\n" % (TIMES, TRES, name) for name in ('"big', "x", 'disk 5"'))
        self.fails(text.replace("|", ";"), ["jobs.txt:2", "ambiguous"])

    def test_spellings_of_a_time(self):
        for start, end in [("10.03.2025 00:00:00", "10.3.25 2:00:00"),
                           ("3/13/2025 12:00:00 AM", "3/13/2025 2:00:00 AM"),
                           ("13/03/25 11:00:00 pm", "14/03/25 01:00:00 am"),
                           ("2025/03/10 00:00:00", "10-Mar-2025 02:00:00"),
                           ("March 10, 2025 00:00:00", "2025-03-10T03:00:00.000+01:00"),
                           ("1,741,564,800", "1741572000.0")]:
            self.gives(sheet((start, end)), ANN)

    def test_the_last_row_may_settle_the_order_of_day_and_month(self):
        early = [("03/04/2025 00:00:00", "03/04/2025 02:00:00")] * 4000
        self.gives(sheet(*early, ("03/13/2025 00:00:00", "03/13/2025 02:00:00")),
                   {"ann": 4001 * WORTH})
        self.gives(sheet(*early, ("13/03/2025 00:00:00", "13/03/2025 02:00:00")), ANN)
        self.fails(sheet(*early), ["jobs.txt:2", "order of day and month"])

    def test_both_orders_in_one_file(self):
        self.fails(sheet(("13/03/2025 00:00:00", "03/14/2025 00:00:00")), "other order")

    def test_lost_seconds_are_named_unless_elapsed_shows_none_were(self):
        times = "13.03.2025 00:00", "13.03.2025 02:00"
        self.gives(sheet(times, elapsed="02:00:00"), ANN)
        self.fails(sheet(times, elapsed="02:00:17"), "lost its seconds")
        self.fails(sheet(times), "lost its seconds")

    def test_a_job_id_that_became_a_fraction_is_no_step(self):
        for job in "10.358", "1.2E+07":
            self.fails((HEADER + row(job=job)).replace("|", ";"), ["JobID", "spreadsheet"])

    def test_a_date_alone_is_no_time(self):
        for end in "2025-03-10", "2025-03-11":
            self.fails(sheet(("2025-03-10", end), elapsed="02:00:00"), "lost its seconds")

    def test_a_short_elapsed_may_be_hours_or_minutes(self):
        self.fails("User;Start;Elapsed;AllocTRES\nann;%d;2:30;%s\n" % (START, TRES),
                   ["jobs.txt:2", "hours or minutes"])

    def test_a_step_that_was_sorted_away_from_its_job(self):
        text = HEADER + row(user="", job=7) + row(job=7, tres="billing=4," + TRES)
        self.fails(text.replace("|", ";"), ["jobs.txt:2", "may be a step"])

    def test_thousands_in_a_job_id_where_there_is_no_user(self):
        text = "JobID|Start|End|AllocTRES\n12.345|%s|billing=4,%s\n" % (TIMES, TRES)
        self.fails(text.replace("|", ";"), ["JobID", "spreadsheet"])

    def test_a_quote_inside_a_cell_does_not_reach_to_the_end_of_a_long_file(self):
        rows = [row(job=job, name="x" * 100000) for job in range(2, 200)]
        text = HEADER + row(name='5" disk') + "".join(rows)
        self.gives(text.replace("|", "\t"), {"ann": 199 * WORTH})
