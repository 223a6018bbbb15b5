"""Random budgets and jobs, against a model that goes through them hour by hour."""
import collections
import datetime
import json
import random
from fractions import Fraction

from harness import Case

NEW_YEAR = 1735689600
PARENTS = {"science": "root", "physics": "science", "lasers": "physics", "biology": "science", "art": "root"}
USERS = "ann", "ben", "cat"
RATES = {"p": 2, "v": 3}
DAYS = 90
MARCH = range(59, DAYS)
FEBRUARY = range(31, 59)

# One hour of a job, and a row of the table. `days` is None for a budget with no dates.
Hour = collections.namedtuple("Hour", "day job user account partition gpus")
Budget = collections.namedtuple("Budget", "name amount days")


def date(day):
    return str(datetime.date(2025, 1, 1) + datetime.timedelta(day))


def lineage(account):
    return [account] + lineage(PARENTS[account]) if account in PARENTS else []


class Site:
    def __init__(self, chance):
        self.key, self.is_money = chance.choice(["account", "account", "user"]), chance.random() < 0.4
        self.jobs, self.hours, self.budgets = [], [], []
        for job in range(1, 26):
            start, length = chance.randrange(DAYS * 24 - 90), chance.randint(1, 90)
            labels = job, chance.choice(USERS), chance.choice(list(PARENTS)), chance.choice("pv"), chance.randint(1, 3)
            self.jobs.append((start, length, *labels))
            self.hours += [Hour(hour // 24, *labels) for hour in range(start, start + length)]
        for name in chance.sample(list(PARENTS) if self.key == "account" else USERS, 3)[:chance.randint(1, 3)]:
            edges = sorted(chance.sample(range(120), 4))
            for days in chance.choice([[None], [range(*edges[::3])], [range(*edges[:2]), range(*edges[2:])],
                                       [range(*edges[:2]), range(*edges[1:3])]]):
                self.budgets.append(Budget(name, chance.choice([0, 40, 200, 900]), days))

    def dump(self):
        window = NEW_YEAR, NEW_YEAR + DAYS * 86400
        lines = ["User|JobID|JobName|Start|End|Elapsed|AllocTRES|Cluster|Account|Partition|QOS|State|Timelimit|"
                 "SubmitEpoch|EligibleEpoch|StartEpoch|EndEpoch|SeenEpoch",
                 "#gpuacct 2", "#window %d %d 2025-Q1" % window, "#zone UTC",
                 "#source slurm %d %d 1750000000 jobs gpus privacy purge" % window]
        lines += ["#account lab %s %s 1750000000" % link for link in PARENTS.items()]
        for start, length, job, user, account, partition, gpus in self.jobs:
            begin = NEW_YEAR + start * 3600
            lines.append(f"{user}|{job}|x|-|-|-|gres/gpu={gpus}|lab|{account}|{partition}|q|COMPLETED|9-00:00:00|"
                         f"{begin}|{begin}|{begin}|{begin + length * 3600}|")
        return "\n".join(lines + ["#end %d\n" % len(self.jobs)])

    def table(self):
        return "%s,%s,from,to\n" % (self.key, "cost" if self.is_money else "gpu_hours") + "".join(
            "%s,%d,%s\n" % (name, amount, "%s,%s" % (date(days[0]), date(days[-1])) if days else ",")
            for name, amount, days in self.budgets)

    def budget_of(self, hour, day=None):
        """Use that no grant covers has a budget of 0, and that of a name with no row has one of None."""
        names = lineage(hour.account) if self.key == "account" else [hour.user]
        own = [budget for name in names for budget in self.budgets if budget.name == name]
        running = [budget for budget in own if not budget.days or (day or hour.day) in budget.days]
        return running[0] if running else Budget(own[0].name, 0, None) if own else Budget(names[0], None, None)

    def balance(self, budget, partition):
        """What was spent, and the day on which a grant is used up."""
        use = [hour for hour in self.hours if self.budget_of(hour) == budget and
               (budget.days or (hour.day in MARCH and partition in (None, hour.partition)))]
        spent, last = 0, None
        for hour in sorted(use):
            spent += hour.gpus * (RATES[hour.partition] if self.is_money else 1)
            if last is None and spent >= (budget.amount or 0):
                last = hour.day
        if budget.days and last is None and spent:
            lasts = Fraction(budget.amount, spent) * (min(DAYS, budget.days.stop) - budget.days[0])
            last = budget.days[0] + int(lasts) if lasts < len(budget.days) else None
        return use, spent, date(last) if budget.days and last is not None else None

    def expected(self, user, account, partition, jobs):
        """For each row: its hours in March and in February, what is left, and when that runs out."""
        def is_picked(hour):
            return user in (None, hour.user) and account in (None, *lineage(hour.account))

        now, before, rows = collections.Counter(), collections.Counter(), {}
        for hour in filter(is_picked, self.hours):
            if partition in (None, hour.partition) and (not jobs or hour.job in jobs):
                if hour.day in MARCH:
                    now[self.budget_of(hour)] += hour.gpus
                elif hour.day in FEBRUARY:
                    before[self.budget_of(hour, hour.day + len(FEBRUARY))] += hour.gpus
        for budget in {*now, *before, *self.budgets, *(Budget(budget.name, 0, None) for budget in self.budgets)}:
            use, spent, last = self.balance(budget, partition)
            is_named = budget.name == user if self.key == "user" else account in lineage(budget.name)
            is_asked_for = budget in self.budgets and (is_named or not (user or account))
            if (not budget.days or set(budget.days) & set(MARCH)) and (
                    now[budget] or before[budget] or is_asked_for or any(map(is_picked, use))):
                left = None if budget.amount is None else budget.amount - spent
                rows[budget.name, budget.days and date(budget.days[0])] = now[budget], before[budget], left, last
        return rows


class Balances(Case):
    def found(self, key, *arguments):
        text = self.gpuacct("2025-03", "--compare", "--budgets", "budgets.csv", "--rates", "rates.csv", "-g", "99",
                            "-f", "json", *arguments).stdout
        rows = {}
        for report in map(json.loads, text.splitlines() if "--each" in arguments else [text]):
            for row in report["rows"]:
                balance = row["budget_remaining"], row["budget_runs_out"]
                now, before, *shared = rows.get((row[key], row["budget_from"]), (0, 0, *balance))
                self.assertEqual(tuple(shared), balance)
                rows[row[key], row["budget_from"]] = (
                    now + row["gpu_hours"], before + row["previous_gpu_seconds"] / 3600, *balance)
        return rows

    def test_every_way_of_asking_gives_the_models_rows(self):
        self.write("rates.csv", "partition,rate\n" + "".join("%s,%d\n" % rate for rate in RATES.items()))
        for seed in range(60):
            chance = random.Random(seed)
            site = Site(chance)
            user, account, partition, jobs = (chance.choice(values) if chance.random() < 0.3 else None for values in (
                USERS, list(PARENTS), "pv", [chance.sample(range(1, 26), 8)]))
            question = [word for flag, value in [
                ("-u", user), ("-A", account), ("-p", partition), ("--where", jobs and "job=" + str(jobs)[1:-1])]
                if value for word in (flag, value)]
            self.write("dump", site.dump())
            self.write("budgets.csv", site.table())
            expected = site.expected(user, account, partition, jobs)
            for way in ["-r dump -w saved --replace", "-r saved", "-r dump --each " + site.key,
                        "-r dump --by partition,%s,size" % site.key]:
                with self.subTest(seed=seed, question=question, way=way, table=site.table()):
                    found = self.found(site.key, *question, *way.split())
                    if way == "-r saved" and (user or account or partition):
                        # A dump has only the filter's jobs, so it may lack a balance, but has no wrong one.
                        self.assertLessEqual({item for item in found.items() if item[1][2] is not None},
                                             set(expected.items()))
                    else:
                        self.assertEqual(found, expected)
