"""Pages and text show unknown time as unknown. The plot is 144 pixels high."""
from half_year import APR, DAY, JAN, MAR, dump
from harness import Case
from messages import Mail, Page

HIDDEN = ["#warning private-data 1 0 hidden"]


class Unknown(Case):
    def pages(self, *arguments):
        mail = self.gpuacct(*arguments, "-r", "dump", "-o", "page.html", "-e", "a@example.org", "--dry-run").stdout
        return Page((self.dir / "page.html").read_text()), Mail(mail).page

    def test_a_gap_is_not_drawn_as_unused(self):
        # The scale ends at 80 GPUs. One day of the week of 31 March is known.
        self.write("dump", dump(JAN, APR, [("ann", JAN, APR, 20)]))
        for page in self.pages("2025-01..2025-06", "-g", 80):
            self.assertEqual(page.bar("6 to 12 Jan")[1], {"used": 36, "unused": 108})
            self.assertEqual(page.bar("5 to 11 May"), ("5 to 11 May 2025: use unknown", {"unknown": 144}))
            title, colours = page.bar("31 Mar")
            self.assertEqual(colours, {"used": 5, "unused": 16, "unknown": 123})
            self.assertRegex(title, "at least 2.9 of 80 GPUs.* 11,520.00 unknown")
            self.assertEqual([key for key in page.texts["key"] if key], ["in use", "unused", "unknown"] * 2)
            self.assertIn("\n25.00%\nof the known GPU time was used", page.text)
            self.assertIn("\n174,720.00\nOf those, unknown\n", page.text)  # 91 days

    def test_nor_is_it_left_blank_or_averaged_in_where_there_is_no_capacity(self):
        self.write("dump", dump(JAN, APR, [("ann", JAN, APR + DAY, 20), ("ann", APR - 1, APR + 14 * DAY, 20)]))
        for page in self.pages("2025-01..2025-06", "-u", "ann"):
            self.assertEqual(page.bar("5 to 11 May")[1], {"unknown": 144})
            self.assertIn("unknown", page.texts["key"])
            self.assertIn("more may have been used", page.text)
            self.assertIn("\n20.00\nGPUs in use on average, where known\n", page.text)
            self.assertIn("the peak was 6 to 12 January", page.text)

    def test_hidden_jobs_leave_nothing_unused(self):
        self.write("dump", dump(JAN, APR, [("ann", MAR, APR, 20)], notes=HIDDEN))
        for page in self.pages("2025-03", "-g", 80):
            self.assertEqual({tuple(sorted(bar.items())) for bar in page.bars.values()},
                             {(("unknown", 108), ("used", 36))})
            self.assertIn("more may have been used", page.text)
            self.assertNotRegex(page.text, "unused|peak|on average|%\nof")

    def test_the_hours_of_the_week_are_not_shaded_across_a_gap(self):
        self.write("dump", dump(JAN, APR, [("ann", MAR, APR, 20)]))
        for period, is_drawn in ("2025-03", True), ("2025-03..2025-04", False):
            page, _ = self.pages(period, "--by", "weekday,hour")
            self.assertEqual(("hour of the week" in page.text, not page.rows), (is_drawn, is_drawn))

    def test_the_text_says_how_much_is_unknown(self):
        for notes, asked, hours in (([], ["2025-03"], []),
                                    ([], ["2025-03..2025-04"], [64 * 30 * 24]),
                                    (HIDDEN, ["2025-03"], [44 * 31 * 24]),
                                    (HIDDEN, ["recent", "--now", "2025-03-20"], [44 * 14 * 24])):
            self.write("dump", dump(JAN, APR, [("ann", MAR, APR, 20)], notes=notes))
            lines = self.gpuacct(*asked, "--read", "dump").stdout.splitlines()
            self.assertEqual([float(line.split()[-1]) for line in lines if line.startswith("GPU-Hours Unknown:")],
                             hours, asked)
