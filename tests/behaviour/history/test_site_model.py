"""Random years of a site. After each step every month equals the history, or warns for a cause.

The model knows what happened, and what gpuacct-archive(1) promises to have kept of it. It is never
told what the archive holds. SITE_SEEDS=100-199 lives other lives than the usual ones.
"""
import calendar
import collections
import contextlib
import itertools
import os
import random
import signal
import time

from harness import BUILD, SANITIZER_STATUS, Case, codes
from simulated_slurm import DAY, HOUR, NEVER, NODE_GPUS, Job, Reservation, SimulatedSlurm, overlap

WEEK = 7 * DAY
MONTHS = [calendar.timegm((2025 + month // 12, month % 12 + 1, 1, 0, 0, 0)) for month in range(120)]
GAPS = {"coverage-gap", "purged"}
WAYS = {"offline": ("--archive", "A"), "read": ("-r", "A"), "online": ("--archive", "A")}
TROUBLES = ("purge_by_hand new_database run_away repair correct correct rename_in_slurm damage damage lose_index "
            "unreadable bad_night bad_night wrong_clock refresh replace save take_in take_in rename").split()


def label(month):
    return time.strftime("%Y-%m", time.gmtime(MONTHS[month]))


def window(month):
    return MONTHS[month], MONTHS[month + 1]


def week_of(instant):
    since = instant - (instant - 4 * DAY) % WEEK
    return since, since + WEEK


def hours(since, until):
    """Stretches of time are sets of the hours that they touch."""
    return set(range(since // HOUR, -(-until // HOUR))) if since < until else set()


class KeptJob(Job):
    """A job, and what the archive may say of it."""

    def __init__(self, *facts):
        super().__init__(*facts)
        self.versions = [(self.start, self.end)]    # oldest first
        self.names, self.given_names, self.is_renamed = {self.user}, set(), False
        self.may_be_runaway = False
        self.seen_alive = self.misdated = 0

    def touches(self, stretch):
        return not stretch.isdisjoint(hours(self.submit - 1, max(end for _, end in self.versions) + 1))

    def may_be_named(self, name):
        if not self.is_renamed:
            self.names.add(name)


class Site(Case):
    """One life. Each step changes the world or runs a command, and notes what is promised from then on."""

    def __init__(self, seed):
        super().__init__()
        self.rng, self.steps, self.tally = random.Random(seed), [], collections.Counter()
        self.users = ["ann", "ben", "cat", "dan"]
        self.serial, self.job_numbers = itertools.count(), itertools.count(1)
        self.archived = self.settled = MONTHS[0]    # as of the last night that succeeded
        self.horizon = 0        # Slurm has every job that ran after this
        self.lost = set()       # where the archive may lack jobs, and then has to warn
        self.doubted = set()    # where it may warn, with or without them
        self.blind = set()      # where it may lack jobs with no way to know
        self.has_news = self.is_reborn = False
        self.saved, self.shown, self.reservations = [], {}, []

    def begin(self, born):
        self.setUp()
        self.env.update(LD_PRELOAD=BUILD / "stand-in/faults.so", SLURM_CONF=os.devnull, GPUACCT_THREADS=1,
                        ASAN_OPTIONS="exitcode=%d:verify_asan_link_order=0" % SANITIZER_STATUS)
        self.slurm = SimulatedSlurm(self, born)
        self.jobs, self.next_submit = self.slurm.jobs, born

    def note(self, *words):
        self.steps.append(" ".join(map(str, (time.strftime("%F %H:%M", time.gmtime(self.slurm.now)),) + words)))

    def months(self):
        return [month for month, since in enumerate(MONTHS) if since < self.slurm.now]

    def entries(self):
        return sorted(self.dir.glob("A/lab/2*.txt.gz"))

    # The world

    def wait(self, seconds):
        rng, slurm = self.rng, self.slurm
        slurm.now += seconds
        while self.next_submit <= slurm.now:
            submit = self.next_submit
            start = submit + rng.choice([0, rng.randrange(DAY), rng.randrange(DAY), rng.randrange(12 * DAY)])
            length = rng.randrange(2 * HOUR, rng.choice([DAY] * 4 + [4 * DAY] * 3 + [15 * DAY, 70 * DAY]))
            limit = rng.choice([0, length // DAY + rng.randint(1, 9)]) * DAY
            # A new database starts its numbers again, so a job is told by its number and its GPUs.
            self.jobs.append(KeptJob(next(self.job_numbers), rng.choice(self.users),
                                     2 * rng.randint(1, 4) - self.is_reborn, submit,
                                     NEVER if rng.random() < 0.1 else start, start + length, limit))
            if len(self.jobs) % 4 == 0:
                self.reservations.append(Reservation(self.jobs[-1].number, "r%d" % len(self.jobs), "gpu3", submit,
                                                     submit + length, planned_end=submit + length + limit))
                slurm.reservations.append(self.reservations[-1])
            self.next_submit += rng.randrange(1, 20 * DAY if rng.random() < 0.03 else 4 * DAY)
        if slurm.purge_days:
            self.purge((slurm.now // DAY - slurm.purge_days) * DAY)
        self.blind |= hours(slurm.heard, slurm.now)
        for job in slurm.recorded():
            job.may_be_runaway |= job.end <= slurm.now and slurm.record(job)[1] == NEVER

    def purge(self, until):
        self.slurm.purge(until)
        self.horizon = max(self.horizon, until)
        self.lost |= hours(self.archived, until)
        self.doubted |= hours(self.settled, until)
        self.has_news |= until > self.settled

    def purge_by_hand(self):
        """Without sreport's sums nothing could tell of it."""
        if self.slurm.has_sums:
            until = self.slurm.heard - self.rng.randrange(1, 90) * DAY
            self.note("purge until", until)
            self.purge(until)

    def new_database(self):
        """The cluster starts again with nothing, and its jobs end."""
        if self.is_reborn or self.slurm.heard < self.slurm.now:
            return
        self.note("new database")
        now = self.slurm.born = self.slurm.now
        for job in self.jobs:
            if job.end > now:
                job.start, job.end = job.start if job.start < now else NEVER, now
                job.versions = [(job.start, job.end)]
            job.is_gone = True
        for row in self.reservations:
            row.end = min(row.end, now)
        self.slurm.reservations.clear()
        self.purge(now)
        self.is_reborn, self.job_numbers = True, itertools.count(1)

    def spool(self):
        """The controller holds its records back for some nights, and may deliver them in the middle of one."""
        self.note("records are spooled")
        self.slurm.spooled_since = self.slurm.now
        for _ in range(self.rng.randint(1, 3)):
            self.wait(self.rng.randint(1, 4) * DAY)
            self.night()
            self.check()
        calls = itertools.count(-self.rng.randrange(6))
        if self.rng.random() < 0.5:
            self.slurm.before_sacct = lambda: None if next(calls) else setattr(self.slurm, "spooled_since", NEVER)
            self.night()
        self.note("records are delivered")
        self.slurm.spooled_since = NEVER

    def outage(self):
        since = max([self.slurm.now] + [end for _, end in self.slurm.outages]) + self.rng.randrange(1, DAY)
        self.slurm.outages.append((since, since + self.rng.randrange(1, 12 * DAY)))
        self.note("outage", *self.slurm.outages[-1])

    def run_away(self):
        for job in [job for job in self.jobs if job.start <= self.slurm.now < job.end][:1]:
            self.note("job", job.number, "will run away")
            job.is_runaway = True

    def repair(self):
        for job in self.slurm.recorded():
            if job.is_runaway and job.end <= self.slurm.now:
                self.note("job", job.number, "is repaired")
                job.is_runaway, job.end = False, job.start
                job.versions.append((job.start, job.end))

    def correct(self):
        rng, heard = self.rng, self.slurm.heard
        done = [job for job in self.slurm.recorded()
                if job.start < job.end < min(heard - DAY, self.archived) and not job.is_runaway]
        for job in rng.sample(done, min(len(done), 3)):
            if self.moves_runs and rng.random() < 0.4:
                job.start = rng.randrange(job.submit, min(job.end + 20 * DAY, heard - HOUR))
            job.end = rng.randrange(job.start + 1, min(job.start + rng.choice([1, 10, 50]) * DAY, heard))
            job.versions.append((job.start, job.end))
            self.note("job", job.number, "is corrected to", job.start, job.end)
        self.wait(0)    # PurgeJobAfter takes one that now ends too early
        if done and rng.random() < 0.6:
            self.check()
            instant = rng.choice(rng.choice(job.versions))
            self.refresh(max(month for month in self.months() if MONTHS[month] <= instant))

    def rename_in_slurm(self):
        old, new = self.users.pop(self.rng.randrange(len(self.users))), "login%d" % next(self.serial)
        self.note("Slurm renames", old, "to", new)
        self.users.append(new)
        for job in self.jobs:
            if job.user == old:
                job.user = new
                if job.may_be_runaway or job.touches(self.lost | hours(self.archived, self.slurm.now)):
                    job.may_be_named(new)
        if self.rng.random() < 0.5:
            self.night()
            self.check()
            self.rename(old, new)

    # The archive's files

    def some_entry(self):
        path = self.rng.choice(self.entries()[-self.rng.choice([3, 12, 999]):])
        since = calendar.timegm(time.strptime(path.name[:8] + "-1", "%G-W%V-%u"))
        return path, hours(since, min(since + WEEK, self.slurm.now))

    def lose(self, stretch):
        self.lost, self.doubted, self.has_news = self.lost | stretch, self.doubted | stretch, True
        for job in self.jobs:
            if job.touches(stretch):
                job.may_be_named(job.user)

    def damage(self):
        path, week = self.some_entry()
        size = self.rng.choice([None, self.rng.randrange(path.stat().st_size or 1)])
        self.note(path.name, "is deleted" if size is None else "is cut to %d bytes" % size)
        path.unlink() if size is None else os.truncate(path, size)
        self.lose(week)

    def lose_index(self):
        """A week that was never stored then passes for lost."""
        self.note("the index is deleted")
        (self.dir / "A/lab/.index").unlink(missing_ok=True)
        self.doubted |= hours(self.archived, self.slurm.now)
        self.has_news = True

    def unreadable(self):
        path, week = self.some_entry()
        fault = {"FAULT_UNREADABLE": self.rng.choice([path.name] * 5 + [".index", ".renamed", ".corrections.txt.gz"])}
        self.rng.choice([self.night, self.refresh])(fault=fault)
        lost, doubted = self.lost, self.doubted
        self.lose(week)
        self.note("reports cannot read", path.name)
        self.check({"FAULT_UNREADABLE": path.name})
        self.lost, self.doubted = lost, doubted

    # Commands

    def some_fault(self, chance=0.3):
        if self.rng.random() < chance:
            return self.rng.choice([{"FAULT_KILL_AT": self.rng.randint(1, self.rng.choice([6, 25]))},
                                    {"FAULT_KILL_AT": self.rng.randint(1, 12)},
                                    {"sacct fails from call": self.rng.randrange(8)}])
        return {}

    def archive(self, *arguments, fault, may_fail=False):
        """Whether it succeeded, as it must where nothing is in its way."""
        self.note("archive", *arguments, fault or "")
        if "sacct fails from call" in fault:
            calls, failures = itertools.count(-fault["sacct fails from call"]), self.rng.choice([1, 99])
            self.slurm.before_sacct = lambda: 0 <= next(calls) < failures and "sacct: error: Connection refused"
        result = self.gpuacct("archive", "A", *arguments, status=None, env={"FAULT_CLOCK": self.slurm.now, **fault})
        self.slurm.before_sacct = lambda: None
        self.steps[-1] += " -> %d %s" % (result.returncode, result.stderr.strip())
        self.assertIn(result.returncode, [0] + [1] * (may_fail or bool(fault))
                      + [-signal.SIGKILL] * ("FAULT_KILL_AT" in fault))
        if not (arguments or fault or self.has_news):
            self.assertEqual(result.stdout + result.stderr, "", "a night with nothing to tell")
            self.tally["silent nights"] += 1
        return result.returncode == 0

    def regain(self, since, until, jobs):
        """The archive was given all the jobs of that time. Only one that ended in a lost week closes its gap."""
        self.lost = self.lost - hours(since, until)
        for first, last in {week_of(job.end) for job in jobs if job.start < job.end <= until and not job.is_runaway}:
            if since <= first and min(last, self.slurm.now) <= until:
                self.doubted = self.doubted - hours(first, last)

    def night(self, fault={}):
        slurm = self.slurm
        self.wait(HOUR)
        heard, records = slurm.heard, {job: slurm.record(job) for job in slurm.recorded()}
        if not self.archive(fault=fault) or "FAULT_CLOCK" in fault or "FAULT_UNREADABLE" in fault:
            self.has_news |= "FAULT_CLOCK" in fault
            return
        for job, (start, end) in records.items():
            if end != NEVER or slurm.now < job.end:
                job.misdated = 0
            if end != NEVER and job.may_be_runaway:
                job.versions, job.may_be_runaway = job.versions[-1:], False
            elif start <= slurm.now < job.end:
                job.seen_alive = slurm.now
        self.regain(max(self.horizon, MONTHS[0]), heard, records)
        evidence = max([0] + [end for _, end in records.values() if end != NEVER])
        self.archived, self.settled = heard, max(self.settled, week_of(evidence - DAY - 1)[0])
        self.blind = hours(heard, slurm.now) | self.blind & self.lost & hours(MONTHS[0], slurm.born)
        self.has_news = False

    def bad_night(self):
        self.night(self.some_fault(1))

    def wrong_clock(self):
        """Until the next night, nothing need know that the last one saw less than it claims."""
        clock = self.slurm.now + self.rng.choice([-1, 1]) * self.rng.randrange(3, self.rng.choice([72, 2400])) * HOUR
        self.night({"FAULT_CLOCK": clock})
        self.blind |= hours(self.slurm.now, clock)
        self.archived = self.settled    # the rest may warn, since its captures' dates are in doubt
        for job in self.jobs:
            job.misdated = max(job.misdated, clock * (job.end > self.slurm.now))
        self.wait(DAY)
        self.check()
        self.night()

    def refresh(self, month=None, fault=None, option="--refresh"):
        month = self.rng.choice(self.months()) if month is None else month
        self.wait(HOUR)
        since, until = MONTHS[month], min(MONTHS[month + 1], self.slurm.heard)
        if option == "--replace":
            self.lose(hours(since, min(until, self.horizon)))
        weeks = hours(week_of(since)[0], week_of(until)[1])
        for job in self.slurm.recorded():
            if job.touches(weeks):
                job.may_be_named(job.user)
        if self.archive(label(month), option, fault=self.some_fault() if fault is None else fault) and not fault:
            for job in self.slurm.recorded():
                if overlap(job.start, job.end, since, until) and not job.is_renamed:
                    job.names = {job.user} | job.given_names
                if not job.is_runaway and overlap(job.start, job.end, since, until):
                    job.versions = job.versions[-1:]
                job.versions[:-1] = [old for old in job.versions[:-1] if not overlap(*old, since, until)]
            self.regain(max(since, self.horizon), until, self.slurm.recorded())
            if option == "--replace":
                self.doubted = self.doubted - hours(max(since, self.horizon), until)

    def replace(self):
        self.refresh(option="--replace")

    def save(self):
        """A dump, or what sacct printed. That cannot tell what it lacks, so it is of a month that is whole."""
        self.wait(HOUR)
        month, name = self.rng.choice(self.months()[-4:]), "saved%d.txt" % next(self.serial)
        since, until = window(month)
        jobs = [job for job in self.slurm.recorded() if job.submit < until and self.slurm.record(job)[1] >= since]
        arguments = [name]
        if (self.horizon <= since and until <= self.slurm.now and self.rng.random() < 0.6
                and any(overlap(job.start, job.end, since + WEEK, until - WEEK) for job in jobs)
                and not any(job.is_runaway for job in jobs)):
            fields = "User,JobID,Start,End,AllocTRES" + ",Submit,State" * self.moves_runs
            self.write(name, self.slurm.sacct(["-S", "uts%d" % since, "-E", "uts%d" % until, "-o", fields]))
            arguments += ["-M", "lab", label(month)]
        else:
            self.gpuacct(label(month), "-w", name, env={"FAULT_CLOCK": self.slurm.now})
        self.note("saved", label(month), "as", *arguments)
        self.saved.append((arguments, max(since, self.horizon), min(until, self.slurm.now),
                           {job: (job.versions[-1], job.user, job.is_runaway) for job in jobs}))

    def take_in(self):
        if not self.saved:
            return
        self.wait(HOUR)
        arguments, since, until, jobs = max(self.rng.sample(self.saved, len(self.saved)),
                                            key=lambda file: bool(hours(*file[1:3]) & self.lost))
        lacking = self.lost | hours(self.archived, self.slurm.now)
        for job, (version, user, is_runaway) in jobs.items():
            if job.touches(lacking) or hours(job.submit, version[1]) & lacking:
                job.versions = [version] * (version not in job.versions) + job.versions
                job.may_be_runaway |= is_runaway
                job.may_be_named(user)
        if not self.archive("--import", *arguments, fault=self.some_fault()):
            self.check()
            self.archive("--import", *arguments, fault={})
        self.regain(since, until, [])
        before = {path: path.read_bytes() for path in self.entries()}
        self.archive("--import", *arguments, fault={})
        self.assertEqual([path.name for path in self.entries() if path.read_bytes() != before.get(path)], [],
                         "importing twice changed entries")

    def rename(self, old=None, new=None):
        """With no new name, the user is forgotten."""
        shown = {(number, gpus): user for month in self.shown.values() for number, gpus, user in month}
        old = old or self.rng.choice(sorted(set(shown.values()) - {"forgotten"}) or [None])
        if old not in shown.values():
            return
        new = new or self.rng.choice(["forgotten", "given%d" % next(self.serial)])
        arguments = ["--forget", old] if new == "forgotten" else ["--rename", old + "=" + new]
        named = [job for job in self.jobs if old in job.names]
        for job in named:
            job.names.add(new)
            job.given_names.add(new)
        self.wait(HOUR)
        may_fail = any("is cut" in step for step in self.steps)
        if not self.archive(*arguments, fault=self.some_fault(), may_fail=may_fail):
            self.check()
            self.archive(*arguments, fault={}, may_fail=may_fail)
        for job in named:
            if shown.get((job.number, job.gpus)) == old:
                job.names, job.is_renamed = {new}, True

    # What the reports must say

    def ask(self, way, months, fault):
        """The report, and its seconds by month, then by job number, GPUs and user."""
        period = label(months[0]) + (".." + label(months[-1])) * (len(months) > 1)
        self.asking = "%s %s" % (period, way)
        env = {"FAULT_CLOCK": self.slurm.now, **fault, **({} if way == "online" else {"GPUACCT_SLURM_BIN": "none"})}
        report = self.report(period, *WAYS[way], "--by", "month,run", env=env)
        self.asking += "".join("\n  %(code)s: %(message)s" % warning for warning in report["warnings"])
        figures = {month: collections.Counter() for month in months}
        by_label = {label(month): figure for month, figure in figures.items()}
        for row in report["rows"]:
            if row["gpu_seconds"]:
                by_label[row["month"]][int(row["job"]), row["gpus"], row["user"].split("-")[0]] += row["gpu_seconds"]
        return report, figures

    def fits(self, job, version, seconds, warnings, lacking):
        """Whether this one version of a run explains its seconds in all of the months."""
        (start, end), now = version, self.slurm.now
        for month, got in seconds.items():
            since, until = max(MONTHS[month], start), min(MONTHS[month + 1], now)
            if got == job.gpus * overlap(start, end, since, until):
                continue
            least, most = end, max(end, job.misdated)
            if job.may_be_runaway and "runaway" in warnings:
                least, most = min(end, job.seen_alive), max(most, start + job.limit)
            excused = hours(since, min(least, until)) & (self.blind | lacking if warnings & GAPS else self.blind)
            if not (overlap(start, least, since, until) - HOUR * len(excused) <= got / job.gpus
                    <= overlap(start, most, since, until)):
                return False
        return True

    def judge(self, way, months, fault):
        report, figures = self.ask(way, months, fault)
        warnings, now = set(codes(report)) - {"partial-window"}, self.slurm.now
        since, until = MONTHS[months[0]], min(MONTHS[months[-1] + 1], now)
        lacking = self.lost | hours(self.archived, now)
        doubted = self.doubted | self.lost | hours(self.archived, now)
        if way == "online":
            lacking, doubted = self.lost & hours(since, self.horizon), self.doubted | self.lost
        causes = GAPS if doubted & hours(since, until) else set()
        if any(job.may_be_runaway and job.submit < until for job in self.jobs):
            causes = causes | {"runaway"}
        if causes & GAPS or until == now or not self.is_healthy:
            causes = causes | {"capacity-today", "capacity-unknown"}
        self.assertLessEqual(warnings, causes, "a warning with no cause")

        rows = collections.defaultdict(dict)
        for month, figure in figures.items():
            for (number, gpus, user), seconds in figure.items():
                rows[number, gpus].setdefault(user, dict.fromkeys(months, 0))[month] = seconds
        for job in self.jobs:
            by_user = rows.pop((job.number, job.gpus), {})
            if len(by_user) > 1 or not set(by_user) <= job.names:
                self.fail("a run has a wrong name: %s for %s" % (by_user, vars(job)))
            seconds = next(iter(by_user.values()), dict.fromkeys(months, 0))
            versions = list(itertools.dropwhile(lambda version: not self.fits(job, version, seconds, warnings, lacking),
                                                job.versions))
            if not versions:
                self.fail("a run has wrong seconds: %s for %s" % (by_user, vars(job)))
            if way != "online" and not fault:
                job.versions = versions     # a correction that was taken in stays
        self.assertFalse(rows, "runs that never were")
        if self.is_healthy and (way == "online" or until <= self.archived) and not self.blind & hours(since, until):
            self.assertEqual(report["capacity"]["down_gpu_seconds"],
                             NODE_GPUS * sum(overlap(*outage, since, until) for outage in self.slurm.outages))
        runaways = {(job.number, job.gpus) for job in self.jobs if job.may_be_runaway}
        excused = doubted | self.blind
        for month, figure in figures.items():
            has_excuse = not excused.isdisjoint(hours(*window(month))) or any(run[:2] in runaways for run in figure)
            self.tally["excused" if has_excuse else "exact"] += 1
        return figures

    def judge_reservations(self, month):
        """For the time that the archive claims to know, it has them all, and no others."""
        env = {"FAULT_CLOCK": self.slurm.now, "GPUACCT_SLURM_BIN": "none"}
        self.asking = "the reservations of " + label(month)
        self.gpuacct(label(month), "--archive", "A", "-w", "month.txt", env=env)
        notes = [line.split() for line in (self.dir / "month.txt").read_text().splitlines()]
        (self.dir / "month.txt").unlink()
        known = set().union(*(set(range(-(-int(note[1]) // HOUR), int(note[2]) // HOUR))
                              for note in notes if note[0] == "#reservations")) & hours(*window(month)) - self.blind
        kept = {note[6]: hours(int(note[1]), int(note[2])) & known for note in notes if note[0] == "#reservation"}
        true = {row.name: hours(row.start, row.end) & known for row in self.reservations}
        self.assertEqual([name for name in {**kept, **true} if kept.get(name, set()) != true.get(name, set())], [])
        self.tally["reservations"] += any(kept.values())

    def check(self, fault={}):
        """All months together by each way. Then alone, the months that have changed, and one other."""
        months = self.months()
        if not self.entries():
            return
        figures = {way: self.judge(way, months, fault) for way in WAYS}
        self.assertEqual(figures["read"], figures["offline"], "-r differs from --archive")
        changed = [month for month in months if figures["offline"][month] != self.shown.get(month)]
        for month in set(self.rng.sample(changed, min(len(changed), 2)) + [self.rng.choice(months)]):
            for way in WAYS:
                alone = self.judge(way, [month], fault)[month]
                if way != "online":
                    self.assertEqual(alone, figures["offline"][month], "alone, it differs from within the year")
        self.judge_reservations((changed or months)[0])
        self.shown = figures["offline"]
        self.assertEqual(self.slurm.surprises, [])

    def live(self, is_healthy, steps):
        rng, self.is_healthy, self.asking = self.rng, is_healthy, ""
        # A file with no Submit cannot tell a run that was moved from another run.
        self.moves_runs = rng.random() < 0.7
        self.begin(MONTHS[0] + (0 if is_healthy else rng.randrange(20 * 24) * HOUR))
        self.slurm.purge_days = rng.choice([70, 120] if is_healthy else [0, 30, 60, 120])
        self.slurm.has_sums = rng.random() < 0.8
        self.note("PurgeJobAfter", self.slurm.purge_days, "days; sums:", self.slurm.has_sums)
        choices = [self.night] * 4 + [self.spool, self.outage]
        self.wait(rng.randint(1, 60) * DAY)
        if not is_healthy:
            choices += [getattr(self, name) for name in TROUBLES]
            self.save()
            self.wait(rng.randint(1, 30) * DAY)
            self.night(self.some_fault())
        for _ in range(steps):
            step = rng.choice(choices) if self.entries() and self.shown else self.night
            self.wait(rng.choice([1, 1, rng.randint(2, 9), rng.randint(2, 20)]) * DAY + rng.randrange(24) * HOUR)
            if not is_healthy and rng.random() < 0.03:
                self.wait(rng.randint(20, 70) * DAY)
            step()
            self.check()
            if step != self.night and rng.random() < 0.6:
                self.night()
                self.check()


class Lives:
    def live(self, usual_seeds, is_healthy, steps):
        first, _, last = os.environ.get("SITE_SEEDS", usual_seeds).partition("-")
        tally = collections.Counter()
        for seed in range(int(first), int(last or first) + 1):
            with self.subTest(seed=seed), contextlib.ExitStack() as cleanup:
                site = Site(seed)
                cleanup.callback(site.doCleanups)
                try:
                    site.live(is_healthy, steps)
                except AssertionError as failure:
                    story = ["SITE_SEEDS=%d" % seed, *site.steps, *site.slurm.surprises, "last asked: " + site.asking]
                    raise AssertionError("\n".join(story + [str(failure)])) from None
                tally += site.tally
        return tally


class HealthySite(Lives, Case):
    def test_nights_are_silent_and_months_exact(self):
        tally = self.live("1", is_healthy=True, steps=25)
        self.assertGreater(tally["silent nights"], 20)
        self.assertGreater(tally["exact"], 2 * tally["excused"])


class TroubledSite(Lives, Case):
    def test_every_month_equals_the_history_or_warns(self):
        tally = self.live("1-2", is_healthy=False, steps=42)
        self.assertGreater(tally["exact"], tally["excused"])
        self.assertGreater(tally["reservations"], 20)
