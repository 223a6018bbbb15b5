"""Where Chromium puts things, on a phone, a laptop and a desk. Each document is a frame of one page."""
import html
import json
import os
import re
import shutil
import subprocess

from half_year import DAY, FEB, MAR
from harness import ROOT
from messages import Mail
from replayed import ReplayedCase
from sites import Job, Node, Reservation, Site

WIDTHS = 375, 900, 1200
PRICED = "--rates rates.csv --currency CHF"

# No table of all these fits, even in small type.
TOO_WIDE = "2025-03 --by account --show capacity,peak,wait,queue,failed,users,jobs --weights weights.csv " + PRICED
ALL_OF_IT = "2025-03 --config examples/sample.conf --show unused,busy"
STACKED = (TOO_WIDE, 900), (TOO_WIDE, 1200), (ALL_OF_IT, 900)

# Each question, and the heading of the figure that must be in view.
QUESTIONS = {
    "2025-03 --compare": "GPU-hours",
    "2024-07..2025-06 --by quarter,gpu-type --show capacity,peak,wait": "Used",
    "2025-03 -A physics --by user,gpu-type,rate " + PRICED: "Cost",
    "2025-03 -A physics --by user,rate --rates units.csv": "Cost",
    "2025-03 -u alice --by run --top 20 " + PRICED: "Cost",
    "2025-03 --by run --top 20 --show wait " + PRICED: "Cost",
    "2025-04 -A vision --budgets grants.csv " + PRICED: "Cost",
    "2025-04 --budgets grants.csv " + PRICED: "Of budget",
    "2025-04 --budgets grants.csv --by account,user " + PRICED: "Of budget",
    "2025-04 --budgets hours.csv --by account,user": "Of budget",
    "2025-03 --by account --show failed,wait --sort failed_gpu_hours": "Failed (GPU-h)",
    "2025-02 -g 8 -r long.txt --by run": "GPU-hours",
    "2025-Q1 --by weekday,hour": None,
    "2025-03 --by account --show users,jobs --weights weights.csv": "GPU-hours",
    "2025-02 -r site.txt --show unused": "Unused (GPU-h)",
    "2025-02 -r site.txt --show unused --by week,node": "Unused (GPU-h)",
    TOO_WIDE: "Cost",
    ALL_OF_IT: "Unused (GPU-h)",
}

MEASURE = """
onload = () => document.body.replaceChildren(JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, width = page.documentElement.clientWidth;
  const all = selector => [...page.querySelectorAll(selector)];
  const isInView = cell => cell.offsetWidth > 0 && cell.getBoundingClientRect().right <= width;
  const dates = all(".tick").map(tick => { const range = page.createRange();
                                           range.selectNodeContents(tick);
                                           return range.getBoundingClientRect(); });
  return {
    sideways: page.documentElement.scrollWidth - width,
    figures: all("th.main").map(cell => cell.textContent),
    unseen: all(".rows > * > tr > :first-child, .rows .main").filter(cell => cell.textContent && !isInView(cell)).length,
    unseenDetails: all("td.detail").filter(cell => cell.textContent && !isInView(cell)).length,
    bill: all(".bill td").filter(cell => isInView(cell) && cell.scrollWidth <= cell.clientWidth)
                         .map(cell => cell.textContent),
    billEnd: Math.max(0, ...all(".bill").map(table => table.getBoundingClientRect().bottom)),
    stacked: all(".rows").some(table => getComputedStyle(table).display != "table"),
    spills: all("p").filter(line => line.scrollWidth > line.clientWidth).length,
    overlaps: dates.filter((date, i) => i > 0 && dates[i - 1].right > date.left).length,
  };
})));
"""


class Layout(ReplayedCase):
    def measure(self, frames):
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        self.assertTrue(chromium, "no chromium in PATH; run make deps-browser")
        page = self.write("frames.html", "<meta charset=utf-8><script>%s</script><body>" % MEASURE + "".join(
            '<iframe width=%d scrolling=no srcdoc="%s"></iframe>' % (width, html.escape(source)) for width, source in frames))
        flags = ("--headless --disable-gpu --disable-quic --no-first-run --disable-sync "
                 "--disable-background-networking --disable-component-update --dump-dom").split()
        result = subprocess.run(
            [chromium, *flags, *["--no-sandbox"] * (os.geteuid() == 0), "--user-data-dir=%s" % (self.dir / "profile"), page.as_uri()],
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, timeout=600, env={**os.environ, "HOME": str(self.dir)})
        found = re.search(r"<body>(\[.*\])</body>", result.stdout.decode())
        self.assertTrue(found, result.stderr)
        return json.loads(html.unescape(found.group(1)))

    def test_a_bill_is_whole_on_the_first_screen(self):
        job = {"Account": "physics", "AllocTRES": "gres/gpu=1", "Submit": 1739000000, "Start": 1739000000}
        bill = "--each account --rates rates.csv --currency CHF --journal journal --adjustments adjustments.csv"
        note = "Jobs lost in the outage of 3 March, see https://status.example.org/" + "incident" * 6
        self.write("rates.csv", "rate\n1000\n")
        self.write("adjustments.csv", 'date,account,amount,note\n2025-03-04,physics,-50,"%s"\n' % note)
        self.answer_jobs({**job, "End": 1739000000 + 7200})
        self.gpuacct("2025-02", *bill.split(), "--close")
        self.answer_jobs({**job, "End": 1739000000 + 3600},
                         {**job, "JobID": 99, "Submit": 1741600000, "Start": 1741600000, "End": 1741636000})
        mail = self.gpuacct("2025-03", *bill.split(), "-o", "{}.html", "-e", "pi@example.org", "--dry-run").stdout
        sources = (self.dir / "physics.html").read_text(), Mail(mail.split("\n", 1)[1]).page.source
        for found in self.measure([(width, source) for source in sources for width in WIDTHS]):
            self.assertEqual((found["sideways"], found["unseen"]), (0, 0))
            self.assertEqual(found["bill"], ["GPU use in March 2025", "10,000.00 CHF", "Credit: " + note, "-50.00 CHF",
                                             "Correction for February 2025", "-1,000.00 CHF", "Due", "8,950.00 CHF"])
            self.assertLess(found["billEnd"], 550)

    def test_names_and_the_figure_are_in_view(self):
        shutil.copy(str(ROOT / "tests" / "lab" / "rates-2025.csv"), str(self.dir / "rates.csv"))
        self.write("grants.csv", "account,cost,from,to\nvision,31000,2025-01-01,2025-06-30\n")
        self.write("units.csv", "rate,per,minimum\n1.20,gpu or 4 cpu or 64G,30m\n")
        self.write("hours.csv", "account,gpu_hours,from,to\nvision,9000,2025-01-01,2025-04-15\n")
        self.write("long.txt", "User|JobID|JobName|Start|End|AllocTRES\n" + "".join(
            "ann|%d|%s|2025-02-03T00:00:00|2025-02-04T00:00:00|gres/gpu=1\n" % row
            for row in enumerate(("finetune_" * 30, "train"), 1)))
        self.write("weights.csv", "gpu_type,weight\nv100,3/7\n")
        self.write("site.txt", Site(
            FEB, MAR, [Node("n1", {"a100": 80}, away=[(FEB, FEB + DAY, "down")]), Node("n2", {"h100": 160})],
            [Job(["n1"], FEB + 2 * DAY, FEB + 20 * DAY, {"a100": 30}, cpus=16, waited=DAY)],
            [Reservation("1", ["n2"], FEB, MAR, 16, name="workshop_" * 30, owners="student," * 99 + "x" * 99)]).dump())
        (self.dir / "examples").symlink_to(ROOT / "man" / "examples")
        cases, frames = [], []
        for question in QUESTIONS:
            mail = Mail(self.gpuacct(*question.split(), "-o", "page.html", "-e", "pi@example.org", "--dry-run").stdout)
            for kind, source in ("page", (self.dir / "page.html").read_text()), ("mail", mail.page.source):
                cases += [(question, kind, width) for width in WIDTHS]
                frames += [(width, source) for width in WIDTHS]
        results = self.measure(frames)
        self.assertEqual(len(results), len(cases))
        for (question, kind, width), found in zip(cases, results):
            with self.subTest(question, kind=kind, width=width):
                self.assertEqual((found["sideways"], found["unseen"], found["overlaps"], found["spills"]), (0,) * 4)
                self.assertIn(QUESTIONS[question], found["figures"] or [None])
                self.assertFalse(found["stacked"] and width > 375 and (question, width) not in STACKED)
                if kind == "page":
                    self.assertEqual(found["unseenDetails"], 0)
