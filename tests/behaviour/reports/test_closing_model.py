"""Random years of billing. The model keeps its own books, in fractions, from what really happened.

CLOSING_SEEDS=100-199 bills other years than the usual ones.
"""
import calendar
import collections
import contextlib
import csv
import itertools
import os
import random
import time
from fractions import Fraction

from harness import BUILD, SANITIZER_STATUS, Case
from simulated_slurm import DAY, HOUR, Job, SimulatedSlurm, overlap

MONTHS = [calendar.timegm((2025 + month // 12, month % 12 + 1, 1, 0, 0, 0)) for month in range(40)]
ACCOUNTS = ["biology", "physics", "vision"]
REACH = 12          # closed months that are still corrected
PURGE_DAYS = 200    # longer than a job, a month and a late close together


def label(month):
    return time.strftime("%Y-%m", time.gmtime(MONTHS[month]))


def cents(text):
    return int(Fraction(text) * 100)


def money(amount):
    return "%s%d.%02d" % ("-" * (amount < 0), *divmod(abs(amount), 100))


class BilledJob(Job):
    def __init__(self, *facts, account, fate):
        super().__init__(*facts)
        self.account, self.fate = account, fate
        self.billed_as = {}     # by month: its payer, user and account when it was first billed for that

    def months(self):
        return [month for month in range(len(MONTHS) - 1) if overlap(self.start, self.end, *MONTHS[month:month + 2])]


class Cluster(SimulatedSlurm):
    def row(self, job):
        row = super().row(job)
        return {**row, "Account": job.account, "State": job.fate if row["State"] == "COMPLETED" else row["State"]}

    def sacctmgr(self, words):
        return super().sacctmgr(words).replace("lab|physics|root\n", "".join("lab|%s|root\n" % a for a in ACCOUNTS))


class PriceList:
    """A rate that changes once, a discount for one user, a surcharge for one account, and nothing for a dead node."""

    def __init__(self, rng, users, now):
        self.rates = [rng.randrange(10, 400) for _ in range(2)]
        self.change = (now // DAY + rng.randint(-60, 60)) * DAY
        self.user, self.account = rng.choice(users), rng.choice(ACCOUNTS)

    def text(self):
        return "from,user,account,state,rate,factor\n,,,,%s,\n%s,,,,%s,\n,%s,,,,0.5\n,,%s,,,1.25\n,,,NODE_FAIL,,0\n" % (
            money(self.rates[0]), time.strftime("%F", time.gmtime(self.change)), money(self.rates[1]),
            self.user, self.account)

    def charge(self, job, month, now):
        _, user, account = job.billed_as[month]
        if job.fate == "NODE_FAIL" and job.end <= now:
            return 0
        since, until = max(job.start, MONTHS[month]), min(job.end, MONTHS[month + 1])
        seconds = overlap(since, until, 0, self.change), overlap(since, until, self.change, until)
        return (Fraction(job.gpus * sum(rate * part for rate, part in zip(self.rates, seconds)), HOUR)
                * (Fraction(1, 2) if user == self.user else 1) * (Fraction(5, 4) if account == self.account else 1))


class Office(Case):
    """One site's billing. Each step changes the world, or runs a command and checks it."""

    def __init__(self, seed):
        super().__init__()
        self.rng, self.steps, self.tally = random.Random(seed), [], collections.Counter()
        self.key = ("account", "user", "group")[seed % 3]
        self.has_archive = seed % 2 == 0
        self.users, self.serial = ["ann", "ben", "cat", "dan"], itertools.count(1)
        self.groups = dict(zip(ACCOUNTS, ["Science", "Science", "Engineering"]))
        self.adjustments = []   # month, payer, cents, note
        self.lists = {}         # by closed month
        self.files = {}         # of the journal, as they were first seen
        self.lines = {}         # by closed month: payer, month, kind, cents, note
        self.judged = {}        # by closed month: its runs' charges when it was last billed or corrected
        self.lost = set()       # months of which the source lacks something
        self.horizon = 0

    def note(self, *words):
        self.steps.append(" ".join(map(str, (time.strftime("%F %H:%M", time.gmtime(self.slurm.now)),) + words)))

    def run_now(self, *arguments, **options):
        self.note(*arguments)
        return self.gpuacct(*arguments, env={"FAULT_CLOCK": self.slurm.now}, **options)

    # The world

    def wait_until(self, instant):
        rng, slurm = self.rng, self.slurm
        while slurm.now < instant:
            slurm.now = min(instant, slurm.now + 50 * DAY)
            while self.next_submit <= slurm.now:
                start = self.next_submit + rng.randrange(HOUR)
                slurm.jobs.append(BilledJob(
                    next(self.serial), rng.choice(self.users), rng.randint(1, 8), self.next_submit, start,
                    start + rng.randrange(HOUR, rng.choice([1, 4, 20]) * DAY), 0,
                    account=rng.choice(ACCOUNTS), fate=rng.choice(["COMPLETED"] * 3 + ["NODE_FAIL"])))
                self.next_submit += rng.randrange(1, 4 * DAY)
            if slurm.purge_days:
                self.horizon = (slurm.now // DAY - slurm.purge_days) * DAY
                slurm.purge(self.horizon)
            if self.has_archive:
                self.run_now("archive", "A")
            else:
                self.lost |= {month for month, since in enumerate(MONTHS) if since < self.horizon}

    def is_within_reach(self, months):
        """Of Slurm, and of the next bill's corrections."""
        return months and all(month >= len(self.lists) - REACH and month not in self.lost
                              and MONTHS[month] - 7 * DAY > self.horizon for month in months)

    def old_job(self):
        jobs = [job for job in self.slurm.recorded() if job.end < self.slurm.now - 9 * DAY
                and self.is_within_reach(job.months())]
        return self.rng.choice(jobs[-self.rng.choice([20, 999]):]) if jobs else None

    def tell_archive(self, months, option="--refresh"):
        if self.has_archive:
            self.run_now("archive", "A", "%s..%s" % (label(min(months)), label(max(months))), option)

    def repair(self):
        job = self.old_job()
        if job:
            months = job.months()
            job.end = self.rng.randrange(job.start + 1, min(job.start + 30 * DAY, self.slurm.now - 8 * DAY))
            self.note("job", job.number, "now ends at", job.end)
            self.tell_archive(months + job.months())

    def delete(self):
        job = self.old_job()
        if job:
            self.note("job", job.number, "is deleted")
            self.slurm.jobs.remove(job)
            self.tell_archive(job.months(), "--replace")

    def move_job(self):
        job = self.old_job()
        if job:
            job.account = self.rng.choice(ACCOUNTS)
            self.note("job", job.number, "moves to", job.account)
            self.tell_archive(job.months())

    def move_account(self):
        self.groups[self.rng.choice(ACCOUNTS)] = self.rng.choice(["Science", "Engineering", "Medicine"])
        self.note("groups", self.groups)

    def rename(self):
        """To a name on the other side of the others, since ties go by name."""
        old = self.users.pop(self.rng.randrange(len(self.users)))
        new = "%s%d" % (self.rng.choice("az"), next(self.serial))
        self.users.append(new)
        if self.has_archive and any(job.user == old and job.start < self.slurm.now for job in self.slurm.jobs):
            self.run_now("archive", "A", "--rename", old + "=" + new)
        self.note(old, "becomes", new)
        for job in self.slurm.jobs:
            job.user = new if job.user == old else job.user

    def new_prices(self):
        self.prices = PriceList(self.rng, self.users, self.slurm.now)
        self.note("prices", vars(self.prices))

    def adjust(self):
        names = {"user": self.users, "account": ACCOUNTS, "group": sorted(self.groups.values())}[self.key]
        self.adjustments.append((len(self.lists) + self.rng.randrange(2), self.rng.choice(names),
                                 self.rng.choice([-1, -1, 1]) * self.rng.randrange(1, 10 ** 6),
                                 "ticket %d, \"agreed\"" % next(self.serial)))

    def tidy_adjustments(self):
        self.adjustments = [row for row in self.adjustments if row[0] not in self.lists]

    def lose_data(self):
        """Only what no job that is still to be corrected has touched, so that the books can balance in the end."""
        month = len(self.lists) - 4
        if month < 1 or any(self.charges(each) != self.judged[each] for each in self.lists if each not in self.lost):
            return
        if self.has_archive and MONTHS[month - 3] < self.horizon:
            month = self.rng.randrange(max(1, month - 3))
            week = self.dir / "A/lab" / time.strftime("%G-W%V.txt.gz", time.gmtime(MONTHS[month] + 15 * DAY))
            self.note(week.name, "is deleted")
            week.unlink(missing_ok=True)
            self.lost.add(month)
        elif not self.has_archive:
            self.note("Slurm is purged until", MONTHS[month] + 15 * DAY)
            self.slurm.purge(MONTHS[month] + 15 * DAY)
            self.lost |= set(range(month + 1))

    # The books

    def payer(self, job):
        return {"user": job.user, "account": job.account, "group": self.groups[job.account]}[self.key]

    def charges(self, month):
        """In exact cents, by account and payer."""
        charges = collections.Counter()
        for job in self.slurm.jobs:
            if month in job.months() and month in job.billed_as:
                payer, _, account = job.billed_as[month]
                charges[account, payer] += self.lists[month].charge(job, month, self.slurm.now)
            elif month in job.months():
                charges["not yet billed", job.number] = 1
        return +charges

    @staticmethod
    def costs(charges):
        """Rounded once for each account, and shared by largest remainder, with ties by name."""
        costs = collections.Counter()
        for account in {account for account, _ in charges}:
            exact = {payer: charge for (other, payer), charge in charges.items() if other == account}
            spare = int(sum(exact.values()) + Fraction(1, 2)) - sum(map(int, exact.values()))
            for place, payer in enumerate(sorted(exact, key=lambda name: (-(exact[name] % 1), name))):
                costs[payer] += int(exact[payer]) + (place < spare)
        return costs

    def sums(self, lines, about, kinds):
        sums = collections.Counter()
        for payer, month, kind, amount, _ in lines:
            if month == about and kind in kinds:
                sums[payer] += amount
        return {payer: amount for payer, amount in sums.items() if amount}

    def billed(self, month):
        return self.sums(itertools.chain(*self.lines.values()), month, ("usage", "correction"))

    def judge(self, month):
        for job in self.slurm.jobs:
            if month in job.months():
                job.billed_as.setdefault(month, (self.payer(job), job.user, job.account))
        self.judged[month] = self.charges(month)

    # Commands

    def bill(self, month, *more, status=0):
        self.write("rates.csv", self.prices.text())
        self.write("groups.csv", "account,group\n" + "".join("%s,%s\n" % pair for pair in self.groups.items()))
        with open(self.dir / "adjustments.csv", "w", newline="") as file:
            csv.writer(file).writerows([("date", self.key, "amount", "note")] + [
                (label(about) + "-20", payer, money(amount), note) for about, payer, amount, note in self.adjustments])
        result = self.run_now(
            label(month), "--by", self.key, "--show", "due", "--rates", "rates.csv", "--journal", "J",
            "--adjustments", "adjustments.csv", "--allow", "filter-unmatched", "-f", "csv", *more,
            *["--groups", "groups.csv"] * (self.key == "group"), *["--archive", "A"] * self.has_archive, status=status)
        files = {path: path.read_bytes() for path in self.dir.glob("J/2*/*")}
        self.assertEqual([path for path in self.files if files.get(path) != self.files[path]], [], "a file moved")
        self.files = files
        return {row[self.key]: figures for row in csv.DictReader(result.stdout.splitlines()) for figures in
                [[cents(row[column]) for column in ("cost", "adjustment", "correction", "due")]] if any(figures)}

    def figures(self, month):
        figures = collections.defaultdict(lambda: [0] * 4)
        for payer, _, kind, amount, _ in self.lines[month]:
            figures[payer][("usage", "adjustment", "correction").index(kind)] += amount
            figures[payer][3] += amount
        return {payer: row for payer, row in figures.items() if any(row)}

    def close(self):
        month = len(self.lists)
        preview = self.bill(month) if self.rng.random() < 0.3 else None
        shown = self.bill(month, "--close")
        with open(self.dir / "J" / label(month) / "bills.csv", newline="") as file:
            lines = self.lines[month] = [
                (row["payer"], [label(each) for each in range(month + 1)].index(row["month"]), row["kind"],
                 cents(row["amount"]), row["note"]) for row in csv.DictReader(file)]
        self.assertEqual(shown, self.figures(month), "the report differs from the journal")
        self.assertIn(preview, (None, shown), "closing changed the figures")
        self.assertEqual(sorted(line for line in lines if line[2] == "adjustment"),
                         sorted((payer, month, "adjustment", amount, note)
                                for about, payer, amount, note in self.adjustments if about == month))
        self.lists[month] = self.prices
        for earlier in self.lists:
            corrections = self.sums(lines, earlier, ["correction"])
            if earlier < month - REACH or earlier in self.lost:
                self.assertEqual(corrections, {}, "%s is corrected, though it cannot be told" % label(earlier))
                self.tally["months left as billed"] += 1
            else:
                self.judge(earlier)
                self.assertEqual(self.billed(earlier), dict(+self.costs(self.judged[earlier])), label(earlier))
                self.tally["refunds"] += sum(amount < 0 for amount in corrections.values())
                self.tally["further charges"] += sum(amount > 0 for amount in corrections.values())

    def close_again(self):
        if self.lists:
            month, before = self.rng.choice(sorted(self.lists)[-3:]), set(self.files)
            self.assertEqual(self.bill(month, *["--close"] * self.rng.randrange(2)), self.figures(month))
            self.assertEqual(set(self.files), before)

    def close_out_of_turn(self):
        if self.lists:
            before = set(self.files)
            self.assertEqual(self.bill(len(self.lists) + 1, "--close", status=None), {})
            self.assertEqual(set(self.files), before)

    def live(self, months):
        rng = self.rng
        self.setUp()
        self.env.update(LD_PRELOAD=BUILD / "stand-in/faults.so", SLURM_CONF=os.devnull, GPUACCT_THREADS=1,
                        ASAN_OPTIONS="exitcode=%d:verify_asan_link_order=0" % SANITIZER_STATUS)
        self.slurm, self.next_submit = Cluster(self, MONTHS[0]), MONTHS[0]
        self.slurm.purge_days = rng.choice([0, PURGE_DAYS, PURGE_DAYS])
        self.new_prices()
        events = [self.repair, self.repair, self.delete, self.move_job, self.move_account, self.rename, self.adjust,
                  self.adjust, self.new_prices, self.tidy_adjustments, self.close_again, self.close_out_of_turn]
        while len(self.lists) < months:
            self.wait_until(MONTHS[len(self.lists) + 1] + rng.choice([7 * HOUR, 7 * HOUR, 5 * DAY, 40 * DAY]))
            for event in rng.sample(events, rng.randrange(5)):
                event()
            self.close()
            if rng.random() < 0.25:
                self.lose_data()
        self.assertEqual(self.slurm.surprises, [])

        # In the end, each payer's lines are their true cost and their adjustments.
        true, paid = collections.Counter(), collections.Counter()
        for month, lines in self.lines.items():
            true.update(self.costs(self.charges(month)))
            for payer, _, kind, amount, _ in lines:
                paid[payer] += amount * (kind != "adjustment")
        self.assertEqual(+paid, +true)


class Years:
    def bill(self, usual_seeds, parity):
        first, _, last = os.environ.get("CLOSING_SEEDS", usual_seeds).partition("-")
        tally = collections.Counter()
        for seed in range(int(first), int(last or first) + 1):
            if seed % 2 != parity:
                continue
            with self.subTest(seed=seed), contextlib.ExitStack() as cleanup:
                office = Office(seed)
                cleanup.callback(office.doCleanups)
                try:
                    office.live(months=16)
                except AssertionError as failure:
                    story = ["CLOSING_SEEDS=%d" % seed, *office.steps[-25:], *office.slurm.surprises, str(failure)]
                    raise AssertionError("\n".join(story)) from None
                tally += office.tally
        self.assertEqual(sorted(+tally), ["further charges", "months left as billed", "refunds"])


class BillingFromSlurm(Years, Case):
    def test_the_books_balance_and_no_closed_file_moves(self):
        self.bill("1-6", parity=1)


class BillingFromTheArchive(Years, Case):
    def test_the_books_balance_and_no_closed_file_moves(self):
        self.bill("1-6", parity=0)
