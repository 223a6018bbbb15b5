"""How --show unused reads in each format. There are 8 GPUs and the plot is 144 pixels high, so a GPU is 18."""
import csv
import itertools
import re

import colours
from half_year import DAY, FEB, HOUR, MAR
from harness import Case
from messages import Mail, Page
from sites import Job, Node, Reservation, Site
from small_dumps import ODD_NAMES
from terminal import shown_on_terminal

ASKED = "2025-02", "-r", "dump", "--show", "unused"
THIRD = FEB + 2 * DAY


def site(*reservations):
    """On 3 February each node has a cause of its own. On other days all is spare."""
    day = THIRD, THIRD + DAY
    return Site(FEB, MAR, [Node("full", {"a100": 2}, "gpu,short"), Node("booked", {"a100": 1}),
                           Node("broken", {"a100": 1}, away=[(*day, "down")]), Node("free", {"h100": 4})],
                [Job(["full"], *day, {"a100": 1}, cpus=16), Job([], day[1], day[1], {"h100": 1}, waited=DAY)],
                list(reservations) or [Reservation("1", ["booked"], *day, 16, owners="ann,physics")])


class Shown(Case):
    def setUp(self):
        super().setUp()
        self.write("dump", site().dump())

    def pages(self, *arguments, asked=ASKED):
        mail = self.gpuacct(*asked, *arguments, "-o", "page.html", "-e", "a@example.org", "--dry-run").stdout
        return Page((self.dir / "page.html").read_text()), Mail(mail).page

    def test_the_chart_stacks_each_cause(self):
        for page in self.pages():
            title, layers = page.bar("Mon 3 Feb")
            self.assertEqual(list(layers.items())[::-1],
                             [("used", 18), ("wanted", 18), ("stranded", 18), ("reserved", 18), ("unused", 54),
                              ("down", 18)])
            self.assertIn("24.00 outage, 24.00 reserved, 24.00 stranded, 24.00 wanted, 72.00 spare", title)
            self.assertEqual(page.bar("Tue 4 Feb")[1], {"unused": 144})
            self.assertEqual([key for key in page.texts["key"] if key][-6:],
                             ["in use", "wanted", "stranded", "reserved", "spare", "outage"])

    def test_a_rows_bar_is_divided_too(self):
        page, _ = self.pages("--by", "node", asked=("2025-02-03", *ASKED[1:]))
        bars = [re.findall(r'class="(\w+)" width="(\d+)%', bar)
                for bar in re.findall(r'<td class="bar">(<table.*?)</table>', page.source)]
        self.assertEqual(sorted(bars), [[("down", "100")], [("reserved", "100")], [("used", "50"), ("stranded", "50")],
                                        [("wanted", "25"), ("unused", "75")]])

    def test_what_is_not_known_to_be_spare_is_not_drawn_as_spare(self):
        for page in self.pages(asked=("2025-02-01..2025-03-02", *ASKED[1:])):
            self.assertEqual(page.bar("Sun 2 Mar")[1], {"unknown": 144})
        for page in self.pages("--now", "2025-02-10T06:00"):
            self.assertEqual((page.bar("Mon 10 Feb")[1], page.bar("Tue 11 Feb")[1]), ({"unused": 36}, {}))
        for page in self.pages("-p", "short"):
            self.assertEqual(page.bar("Mon 3 Feb")[1], {"elsewhere": 72, "stranded": 72})
        self.write("dump", site().dump(notes=["#warning private-data 1 0 hidden"]))
        for page in self.pages():
            self.assertEqual(page.bar("Tue 4 Feb")[1], {"unknown": 144})
            self.assertIn("Why GPUs were unused is not known.", page.text)
            self.assertNotRegex(page.text, "spare|reserved")

    def test_a_sentence_names_the_largest_cause_and_where(self):
        self.write("dump", site(Reservation("1", ["free", "booked"], FEB, MAR, 32, name="summer")).dump())
        sentence = ("Of the 5,352.00 GPU-hours unused, the largest part (63%) was held back by reservations. "
                    "Reservation summer had the most of that.")  # 8 * 672 - 24, of which 5 * 672
        for text in [page.text for page in self.pages()] + [self.gpuacct(*ASKED).stdout]:
            self.assertIn(sentence, text)
            self.assertIn("Stranded, wanted and spare are estimates", text)

    def test_a_cause_that_is_not_known_says_so_and_no_list_passes_for_empty(self):
        self.write("dump", site().dump(is_old=True))
        text = self.gpuacct(*ASKED).stdout
        self.assertEqual(re.findall(r"^  (\w+) .*\(not known\)", text, re.M), ["reserved", "stranded"])
        self.assertIsNone(self.report(*ASKED)["reservations"])
        for shown in text, self.pages()[0].text:
            self.assertNotIn("Reservations,", shown)
        row = next(csv.DictReader(self.gpuacct(*ASKED, "-f", "tsv").stdout.splitlines(), delimiter="\t"))
        self.assertEqual((row["reserved_gpu_seconds"], row["outage_gpu_seconds"]), ("", str(DAY)))
        self.write("dump", Site(FEB, MAR, site().nodes).dump())
        self.assertEqual(self.report(*ASKED)["reservations"], [])
        self.assertIn("There was none.", self.gpuacct(*ASKED).stdout)

    def test_the_reservations(self):
        cluster = site(Reservation("1", ["booked"], THIRD, THIRD + DAY, 16, owners="ann,physics"),
                       Reservation("2", ["free"], FEB, FEB + DAY, 16, flags="MAINT", name="bios", owners=""),
                       Reservation("3", ["free"], MAR - DAY, MAR + DAY, 16, name=""))
        cluster.jobs.append(Job(["free"], MAR - HOUR, MAR, {"h100": 2}, reservation="3"))
        self.write("dump", cluster.dump())
        self.assertEqual(self.gpuacct(*ASKED).stdout.split("Reservations, emptiest first:\n")[1],
                         "  Name          GPU-hours  Used  Owners       When\n"
                         "  number 3          96.00  2.00  ann          28 Feb 2025\n"
                         "  class             24.00  0.00  ann,physics  3 Feb 2025\n"
                         "  bios (MAINT)      96.00  0.00  -            1 Feb 2025\n")
        first, second, third = self.report(*ASKED)["reservations"]
        self.assertEqual(first, dict(cluster="lab", id="3", name=None, owners=["ann"], maintenance=False,
                                     since="2025-02-28T00:00:00+00:00", until="2025-03-01T00:00:00+00:00",
                                     reserved_gpu_seconds=4 * DAY, used_gpu_seconds=2 * HOUR))
        self.assertEqual((second["owners"], third["owners"], third["maintenance"]), (["ann", "physics"], [], True))
        for page in self.pages():
            self.assertIn("class\n, 3 Feb 2025: 24.00 GPU-hours reserved, none used. For ann, physics.", page.text)
            self.assertIn("96.00 GPU-hours reserved, 2.00 used.", page.text)

    def test_a_page_has_the_first_twenty_and_text_all(self):
        self.write("dump", site(*(Reservation(str(n), ["free"], FEB + n * DAY, FEB + n * DAY + n * 60, 16,
                                              name="day%d" % n) for n in range(1, 28))).dump())
        for page in self.pages():
            self.assertEqual(re.findall(r"day(\d+)", page.text), [str(n) for n in range(27, 7, -1)])
            self.assertIn("7 more are left out", page.text)
        self.assertEqual(self.gpuacct(*ASKED).stdout.count("\n  day"), 27)

    def test_names_and_owners_stay_text(self):
        plain = self.pages()
        for name, shown in ODD_NAMES.items():
            self.write("dump", site(Reservation("1", ["free", "booked"], FEB, MAR, 32, name=name, owners=name)).dump())
            with self.subTest(name):
                page, mail = self.pages()
                self.assertEqual((page.tags, mail.tags, page.attributes), (plain[0].tags, plain[1].tags,
                                                                           plain[0].attributes))
                self.assertIn("\n%s\n, Feb 2025" % shown, page.text)
                text = self.gpuacct(*ASKED).stdout
                self.assertIn("\n  %s  " % shown, text)
                self.assertNotRegex(text + page.source, "[\0-\t\v-\x1f\x7f-\x9f\udc80-\udcff]")
                self.assertEqual(len(self.report(*ASKED)["reservations"]), 1)

    def test_a_terminal_keeps_the_causes_together_and_a_long_name_off_the_figures(self):
        self.write("dump", site(Reservation("1", ["booked"], THIRD, THIRD + DAY, 16, name="x" * 99)).dump())
        for width in 80, 50:
            text = shown_on_terminal(self, width, *ASKED, NO_COLOR="1").replace("\r", "")
            table, listed = text.split("\n\n", 1)[1].split("Overall")[0], text.split("first:")[1]
            self.assertLessEqual(max(map(len, (table + listed).splitlines())), width)
            self.assertRegex(listed, "x… +24.00 +0.00")
            self.assertRegex(table, r"GPU type +Outage \(h\) +Reserved" + ".*Spare" * (width == 80))
            self.assertIn("\n  (h) is GPU-hours.\n", table)

    def test_the_colours_of_one_chart_are_apart_for_every_eye(self):
        light, dark = self.pages()[0].source.split("prefers-color-scheme:dark")
        common = "used idle unmeasured excess unused unknown down".split()
        for rules in light, dark:
            paint = dict(re.findall(r"\.(\w+)\{[^}]*background:(#\w{6})", rules))
            for names in common + ["planned"], common + "elsewhere wanted stranded reserved".split():
                for (one, other), vision in itertools.product(itertools.combinations(names + ["body"], 2),
                                                              colours.VISIONS):
                    # What is unused is meant to recede.
                    self.assertGreater(colours.distance(paint[one], paint[other], vision),
                                       7 if (one, other) == ("unused", "body") else 10, (one, other, vision))

    def test_the_simulation_confuses_what_people_do(self):
        for vision, pair in dict(protan=("#c83c3c", "#5a5a3c"), deutan=("#c83c3c", "#82782d"),
                                 tritan=("#3c96c8", "#28a096")).items():
            self.assertLess(colours.distance(*pair, vision), colours.distance(*pair, "normal") / 3, vision)
