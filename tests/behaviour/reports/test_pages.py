"""What pages, mails and subjects lead with, and what their charts and tables show."""
import calendar

from messages import Mail, Page
from readings import record, write_records
from replayed import ReplayedCase

HOUR = 3600
PRICED = ("--rates", "rates.csv")


def day(text):
    return calendar.timegm([int(part) for part in text.split("-")] + [0, 0, 0])


def job(number, user, account, start, hours, gpus=1, kind="a100", **others):
    times = dict.fromkeys(("Submit", "Eligible", "Start"), day(start))
    return dict(JobID=number, User=user, Account=account, End=day(start) + hours * HOUR, **times,
                AllocTRES="gres/gpu=%d,gres/gpu:%s=%d" % (gpus, kind, gpus), **others)


class PageCase(ReplayedCase):
    """Eight GPUs have 5,376 GPU-hours in February, of which physics takes 168 and biology 96."""

    def setUp(self):
        super().setUp()
        self.env["TZ"] = "UTC"
        self.write("rates.csv", "gpu_type,rate\na100,€1.00\nh100,€10.00\n")
        self.answer("assoc", "Cluster|Account|ParentName\nlab|root|\nlab|physics|root\nlab|biology|root\n")
        node = "gres/gpu:a100=4,gres/gpu=4"
        self.answer("event", "Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes\n"
                    "lab||%d|Unknown|0|gres/gpu:a100=4,gres/gpu:h100=4,gres/gpu=8|gpu[01,03]\n" % day("2024-01-01")
                    + "lab|gpu01|%d|%d|1|%s|\n" % (day("2025-02-20"), day("2025-02-21"), node)
                    + "lab|gpu01|%d|%d|32770|%s|\n" % (day("2025-02-25"), day("2025-02-25") + 12 * HOUR, node))
        self.answer_jobs(job(1, "ann", "physics", "2025-01-06", 48, 3),
                         job(2, "ann", "physics", "2025-02-03", 24, 2),
                         job(3, "ann", "physics", "2025-02-04", 24, 2, "h100"),
                         job(4, "cy", "physics", "2025-02-05", 24, 3),
                         job(5, "bob", "biology", "2025-02-10", 24, 4))

    def mail(self, *arguments):
        return Mail(self.gpuacct(*arguments, "-e", "pi@example.org", "--dry-run").stdout)

    def page(self, *arguments):
        return Page(self.gpuacct(*arguments, "-f", "html").stdout)


class Leads(PageCase):
    def assert_leads(self, arguments, figure, subject):
        mail = self.mail(*arguments)
        self.assertEqual(mail.headers["Subject"], subject)
        self.assertEqual(mail.page.texts["figure"][0], figure)
        self.assertEqual(self.page(*arguments).texts["figure"][0], figure)
        return mail

    def test_the_cluster_leads_with_its_percentage_and_keeps_its_subject(self):
        # January had 144 of 5,952: 2.42%.
        mail = self.assert_leads(("2025-02", "--compare", *PRICED), "4.91%", "GPU usage, 2025-02: 4.91%")
        self.assertEqual(mail.page.texts["change"], ["▲ 2.5 points"])
        for words in "GPU usage, February 2025", "Cluster lab", "against 2.42% in January 2025", "€696.00":
            self.assertIn(words, mail.page.text)
        self.assertIn("Cost (€)", mail.text)

    def test_a_type_leads_with_its_percentage(self):
        self.assert_leads(("2025-02", "--gpu-type", "h100"), "1.79%",
                          "1.79% of GPU time used, February 2025 (gpu-type h100 on cluster lab)")

    def test_people_lead_with_their_hours_and_never_see_capacity(self):
        for asked, hours in (("-u", "cy"), "72.00"), (("-A", "biology"), "96.00"), (("--where", "size=4"), "96.00"):
            mail = self.mail("2025-02", *asked)
            self.assertRegex(mail.headers["Subject"], "^%s GPU-hours, February 2025 " % hours)
            self.assertTrue(mail.text.startswith(mail.headers["Subject"]))
            for shown in mail.text, mail.page.text + " ".join(mail.page.bars):
                self.assertNotRegex(shown, "(?i)available|unused|down|of 8|percentage")
            self.assertEqual({colour for bar in mail.page.bars.values() for colour in bar}, {"used"})

    def test_a_bill_leads_with_its_cost(self):
        mail = self.assert_leads(
            ("2025-02", "-A", "physics", *PRICED, "--compare", "--title", "Bill"), "€600.00",
            "Bill: €600.00 for GPU use, up 316.7%, February 2025 (account physics on cluster lab)")
        self.assertEqual(mail.page.texts["title"], ["Bill"])
        self.assertEqual(mail.page.texts["change"], ["▲ 316.7%"])
        self.assertIn("against €144.00 in January 2025", mail.page.text)

    def test_with_no_earlier_price_the_change_is_in_hours(self):
        self.write("rates.csv", "from,rate\n2025-02,1\n")
        self.assertEqual(self.page("2025-02", "-A", "physics", *PRICED, "--compare").texts["change"],
                         ["▲ 16.7% in hours"])

    def test_each_statement_leads_with_its_own(self):
        self.gpuacct("2025-02", "--each", "account", *PRICED, "-o", "{}.html")
        for account, cost in ("physics", "€600.00"), ("biology", "€96.00"):
            page = Page((self.dir / (account + ".html")).read_text())
            self.assertEqual(page.texts["figure"], [cost])
            self.assertIn("Account %s on cluster lab" % account, page.text)
            self.assertNotIn("unused", page.text)

    def test_a_grant_leads_with_what_is_spent_beside_the_time_gone(self):
        # 744 of 1,000 in 59 of 365 days, which at that rate lasts 79.3 days.
        self.write("grant.csv", "account,cost,from,to\nphysics,1000,2025-01-01,2025-12-31\n")
        page = self.assert_leads(
            ("2025-02", "-A", "physics", *PRICED, "--budgets", "grant.csv"), "74.40%",
            "74.40% of the GPU budget spent in 16.16% of its time, February 2025 "
            "(account physics on cluster lab)").page
        self.assertEqual(page.texts["value"], ["€256.00", "€744.00", "€1,000.00", "1 Jan 2025", "31 Dec 2025", "21 Mar 2025"])
        self.assertEqual(len(page.bars), 12)
        self.assertEqual(page.texts["scale"], ["1k", "500", "0"])
        self.assertEqual(page.bar("Jan"), ("Jan 2025: €856.00 left", {"used": round(0.856 * 144)}))
        self.assertEqual(page.bar("Feb"), ("Feb 2025: €256.00 left", {"used": round(0.256 * 144)}))
        self.assertRegex(page.bar("Mar")[0], "€0.00 left .* at the mean rate")

    def test_an_overspent_budget_says_so(self):
        self.write("budget.csv", "account,gpu_hours\nphysics,100\n")
        page = self.page("2025-02", "-A", "physics", "--budgets", "budget.csv")
        self.assertEqual(page.texts["figure"], ["168.00%"])
        self.assertIn("\n68.00\nGPU-hours over\n", page.text)
        self.assertEqual(page.bar("Tue 4 Feb")[0], "Tue 4 Feb 2025: 4.00 GPU-hours left")
        title, colours = page.bar("Wed 5 Feb")
        self.assertEqual((title, list(colours)), ("Wed 5 Feb 2025: 68.00 GPU-hours overspent", ["excess"]))

    def test_a_mean_of_gpus_says_whether_they_were_there_or_in_use(self):
        self.write("gpus.csv", "from,gpus\n,8\n2025-02-15,4\n")
        self.assertIn("\n6.00\nGPUs available on average\n", self.page("2025-02", "--capacity", "gpus.csv").text)
        self.assertIn("\n0.25\nGPUs in use on average\n", self.page("2025-02", "-A", "physics").text)

    def test_an_unknown_earlier_period_shows_no_change(self):
        self.gpuacct("2025-02", "-w", "dump")
        page = self.page("-r", "dump", "--compare")
        self.assertEqual((page.texts["figure"], page.texts["change"]), (["4.91%"], []))
        self.assertNotIn("against", page.text)


class Charts(PageCase):
    """The plot is 144 pixels high, so on a scale of 8 GPUs each has 18."""

    def test_each_day_is_drawn_to_the_scale_with_its_figures(self):
        for page in self.page("2025-02"), self.mail("2025-02").page:
            self.assertEqual(page.texts["scale"], ["8", "6", "4", "2", "0"])
            self.assertEqual(page.texts["tick"], ["1 Feb", "8 Feb", "15 Feb", "22 Feb"])
            self.assertEqual(len(page.bars), 28)
            self.assertEqual(page.bar("Wed 5 Feb"), ("Wed 5 Feb 2025: 3.0 of 8 GPUs in use; 72.00 GPU-hours held", {"used": 54, "unused": 90}))
            self.assertIn("peak day was Monday 10 February 2025, with 4.0 of 8 GPUs", page.text)

    def test_down_time_is_not_unused(self):
        page = self.page("2025-02")
        for start, figure, colours in (("Thu 20", ", 96.00 down", {"down": 72, "unused": 72}),
                                       ("Tue 25", ", 48.00 planned down", {"planned": 36, "unused": 108})):
            self.assertIn(figure, page.bar(start)[0])
            self.assertEqual(page.bar(start)[1], colours)
        self.assertEqual([key for key in page.texts["key"] if key], ["in use", "unused", "planned down", "down"] * 2)

    def test_use_over_capacity_stands_above_it(self):
        self.assertEqual(self.page("2025-02", "-g", 2).bar("Mon 10")[1], {"used": 72, "excess": 72})

    def test_held_time_is_busy_idle_or_unmeasured(self):
        start = day("2025-02-10")
        write_records(self.dir / "records", *(record(5, start, start + 24 * HOUR, busy, "gpu01:%d" % index) for index, busy in enumerate((1, 0.5, 0.5))))
        page = self.page("2025-02", "--show", "busy", "--busy-from", "records")
        title, colours = page.bar("Mon 10")
        self.assertIn("96.00 GPU-hours held, 48.00 busy, 24.00 idle", title)
        self.assertEqual(colours, {"used": 36, "idle": 18, "unmeasured": 18, "unused": 72})
        self.assertEqual(page.bar("Wed 5")[1], {"unmeasured": 54, "unused": 90})

    def test_a_stub_is_not_the_peak_week(self):
        # 31 March is a Monday, and the only day of its week in the quarter.
        self.answer_jobs(job(1, "ann", "physics", "2025-03-31", 24, 8), job(2, "ann", "physics", "2025-02-03", 84, 4))
        self.assertIn("Of the weeks counted in full, the peak was 3 to 9 February 2025, with 2.0 of 8",
                      self.page("2025-Q1").text)

    def test_time_to_come_is_not_called_unused_and_has_no_peak(self):
        page = self.page("2025-02", "--now", "2025-02-10T23:00")
        self.assertIn("the peak was Wednesday 5 February", page.text)
        self.assertRegex(page.bar("Mon 10")[0], "not over yet$")
        self.assertNotIn("unused", page.texts["key"])

    def test_a_fiscal_year_names_its_months_and_leaves_the_future_blank(self):
        page = self.page("2024-07..2025-06", "--now", "2025-03-01")
        self.assertEqual(page.texts["title"], ["GPU usage, July 2024 to June 2025"])
        self.assertEqual(" ".join(page.texts["tick"]), "Jul 2024 Aug Sep Oct Nov Dec Jan 2025 Feb Mar Apr May Jun")
        self.assertEqual(page.bar("Mar"), ("Mar 2025: still to come", {}))

    def test_the_hours_of_the_week_are_a_grid_of_mean_gpus(self):
        # January has four Mondays and five Wednesdays.
        self.answer_jobs(*(job(number, "ann", "physics", "2025-01-%02d" % date, 1, 2) for number, date in enumerate((6, 13, 20, 27, 1, 8, 15, 22, 29), 1)),
                         job(10, "ann", "physics", "2025-01-07", 1, 4))
        for page in self.page("2025-01", "--by", "hour,weekday"), self.mail("2025-01", "--by", "weekday,hour").page:
            self.assertEqual((len(page.bars), page.rows), (168, []))
            self.assertEqual({title: next(iter(bar)) for title, bar in page.bars.items() if "shade0" not in bar}, {
                "Mon 00:00: 2.0 GPUs; 8.00 GPU-hours": "shade5", "Tue 00:00: 1.0 GPUs; 4.00 GPU-hours": "shade3",
                "Wed 00:00: 2.0 GPUs; 10.00 GPU-hours": "shade5"})

    def test_a_grid_is_not_drawn_from_some_of_its_rows(self):
        page = self.page("2025-02", "--by", "weekday,hour", "--top", 3)
        self.assertNotIn("hour of the week", page.text)
        self.assertEqual(len(page.rows), 5)


class Tables(PageCase):
    def test_rows_stand_under_their_first_key_with_subtotals(self):
        page = self.page("2025-02", "-A", "physics", "--by", "user,gpu-type,rate", *PRICED)
        self.assertEqual(page.headings, ["User / GPU type", "Rate", "Cost", "GPU-hours", "Share", "Cost"])
        self.assertEqual(page.rows, [["ann", "96.00", "57.14%", "€528.00"],
                                     ["a100", "€1.00", "48.00", "28.57%", "€48.00"],
                                     ["h100", "€10.00", "48.00", "28.57%", "€480.00"],
                                     ["cy", "72.00", "42.86%", "€72.00"],
                                     ["a100", "€1.00", "72.00", "42.86%", "€72.00"],
                                     ["Total", "168.00", "100.00%", "€600.00"]])

    def test_dates_keep_their_order_and_only_sums_are_subtotalled(self):
        page = self.page("2025-01..2025-02", "--by", "month,account", "--show", "peak")
        self.assertEqual(page.rows[:3], [["Jan 2025", "144.00", "35.29%"], ["physics", "144.00", "35.29%", "1", "3"],
                                         ["Feb 2025", "264.00", "64.71%"]])

    def test_folded_rows_leave_no_subtotal_short(self):
        page = self.page("2025-02", "--by", "account,user", "--top", 2)
        self.assertEqual([row[:2] for row in page.rows[:-1]], [["biology", "bob"], ["physics", "ann"], ["(others)"] * 2])

    def test_a_job_named_like_the_folded_row_is_any_other_job(self):
        self.answer_jobs(job(1, "ann", "physics", "2025-02-03", 5, JobName="train"),
                         job(2, "bob", "physics", "2025-02-03", 3, JobName="train"),
                         job(3, "cy", "physics", "2025-02-03", 2, JobName="(others)"))
        for page in self.page("2025-02", "--by", "name,user"), self.mail("2025-02", "--by", "name,user").page:
            self.assertEqual([row[:2] for row in page.rows],
                             [["train", "8.00"], ["ann", "5.00"], ["bob", "3.00"],
                              ["(others)", "2.00"], ["cy", "2.00"], ["Total", "10.00"]])

    def test_a_mails_subtotals_cover_the_rows_that_it_leaves_out(self):
        self.answer_jobs(*(job(n, "u%d" % n, "physics", "2025-02-03", 1) for n in range(1, 301)))
        page = self.mail("2025-02", "--by", "account,user").page
        self.assertEqual(page.rows[0], ["physics", "300.00", "100.00%"])
        self.assertIn("first %d of 300 rows" % (len(page.rows) - 2), page.text)

    def test_columns_that_say_nothing_are_left_out(self):
        for asked, headings in (
                (("--show", "capacity"), "User|GPU-hours|GPU-hours|Share|Runs|Used"),
                (("--by", "week", "--show", "capacity"), "Week|Used, out of 100%|GPU-hours|Share|Runs|Available (GPU-h)|Down (GPU-h)|Used"),
                (("-u", "ann", "--by", "run"), "Job|Name|State|Start|End|GPUs|GPU-hours|GPU-hours|Share"),
                (("-u", "cy"), "User|GPU-hours")):
            self.assertEqual("|".join(self.page("2025-02", *asked).headings), headings)

    def test_dates_are_written_as_people_do(self):
        for key, cells in (("day", ["Sat 1 Feb 2025"]), ("week", ["1 to 2 Feb 2025"]),
                           ("run", ["5", "job", "bob", "COMPLETED", "10 Feb 00:00", "11 Feb 00:00"])):
            self.assertEqual(self.page("2025-02", "--by", key).rows[0][:len(cells)], cells)

    def test_only_rows_with_their_own_capacity_are_drawn_against_it(self):
        for asked, is_drawn in (("--by", "gpu-type"), True), (("--by", "user"), False), (("--by", "week", "-u", "ann"), False):
            table = self.page("2025-02", *asked, "--show", "capacity").source.split('<table class="rows"')[1]
            self.assertEqual('class="unused"' in table, is_drawn, asked)
