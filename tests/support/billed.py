"""A site that bills by the month, on a simulated Slurm. A GPU-hour costs 2.00, unless a test says otherwise."""
import calendar
import csv
import json
import os
from decimal import Decimal

from harness import BUILD, Case
from simulated_slurm import DAY, HOUR, Job, SimulatedSlurm, table


def at(month, day=1, hour=0):
    """An instant in UTC. Months are counted from January 2025."""
    return calendar.timegm((2025 + (month - 1) // 12, (month - 1) % 12 + 1, day, hour, 0, 0))


def label(month):
    return "%d-%02d" % (2025 + (month - 1) // 12, (month - 1) % 12 + 1)


class Cluster(SimulatedSlurm):
    """Its jobs have `fields`, which go into their rows, and its accounts `parents`."""

    def __init__(self, case):
        super().__init__(case, born=at(0))
        self.private_data = "none"
        self.parents = {"science": "root", "arts": "root", "physics": "science", "bio": "science", "music": "arts"}

    def row(self, job):
        row = super().row(job)
        return {**row, **job.fields, **({"State": "RUNNING"} if row["State"] == "RUNNING" else {})}

    def sacctmgr(self, words):
        entity = words[words.index("show") + 1]
        if entity == "assoc":
            return table(("Cluster", "Account", "ParentName"), ("lab", "root", ""),
                         *(("lab", *link) for link in self.parents.items()))
        if entity == "account":
            return table(("Account",), *((name,) for name in self.parents))
        return super().sacctmgr(words).replace("PrivateData = none", "PrivateData = " + self.private_data)


class BilledCase(Case):
    payer = "account"

    def setUp(self):
        super().setUp()
        self.slurm = Cluster(self)
        self.addCleanup(lambda: self.assertEqual(self.slurm.surprises, []))
        self.journal = self.dir / "journal"
        self.write("rates.csv", "rate\n2\n")
        self.env.update(LD_PRELOAD=BUILD / "stand-in/faults.so", SLURM_CONF=os.devnull,
                        GPUACCT_CONFIG=self.write("site.conf", "rates = rates.csv\njournal = journal\n"))
        self.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
        self.job("root", "root", at(0, 2), gpus=0)
        self.today(2)

    def today(self, month, day=3):
        self.slurm.now = self.env["FAULT_CLOCK"] = at(month, day)

    def job(self, user, account, start, hours=10, gpus=1, **fields):
        job = Job(len(self.slurm.jobs) + 1, user, gpus, start - 60, start, start + round(hours * HOUR), 30 * DAY)
        job.fields = {"Account": account, **fields}
        self.slurm.jobs.append(job)
        return job

    def adjust(self, *rows):
        self.write("adjustments.csv", "date,%s,amount,note\n" % self.payer + "".join(row + "\n" for row in rows))
        self.write("site.conf", "rates = rates.csv\njournal = journal\nadjustments = adjustments.csv\n")

    def close(self, month, *more, **options):
        """Early in the next month, unless that is past. Returns the lines of bills.csv."""
        if self.slurm.now < at(month + 1):
            self.today(month + 1)
        self.gpuacct(label(month), "--by", self.payer, "--close", *more, **options)
        return self.lines(month)

    def lines(self, month):
        with open(self.journal / label(month) / "bills.csv", newline="") as file:
            header, *rows = csv.reader(file)
        self.assertEqual(header, "payer month kind amount note".split())
        return [" ".join(row).strip() for row in rows]

    def bills(self, month, *more, **options):
        """The JSON reports, with exact amounts."""
        text = self.gpuacct(label(month), "--show", "due", "-f", "json", *more, **options).stdout
        return [json.loads(line, parse_float=Decimal) for line in (text.splitlines() if "--each" in more else [text])]

    def due(self, month, *more, **options):
        """ "COST ADJUSTMENT CORRECTION DUE" by payer."""
        (report,) = self.bills(month, "--by", self.payer, *more, **options)
        return {row[self.payer]: amounts(row) for row in report["rows"]}

    def files(self):
        return {str(path.relative_to(self.journal)): path.read_bytes() for path in self.journal.glob("2*/*")}


def amounts(row):
    return " ".join(str(row[name]) for name in ("cost", "adjustment", "correction", "due"))
