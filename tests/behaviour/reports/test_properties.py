"""Seeded random jobs, against a model that knows what really happened, second by second."""
import collections
import datetime
import json
import math
import random
from fractions import Fraction

from harness import Case

# Monday 2025-09-01 00:00 UTC: a new day, week and month begin in the middle of the window.
MIDNIGHT = 1756684800
SINCE, UNTIL = MIDNIGHT - 150, MIDNIGHT + 150
FAILURES = {"FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"}
HEADER = "User|JobID|JobName|Cluster|Account|Partition|QOS|State|Submit|Eligible|Start|End|ElapsedRaw|AllocTRES\n"

Run = collections.namedtuple("Run", "job labels state submit eligible start begin end gpus shards")


def random_runs(rng, jobs):
    """Jobs that are requeued and resized, and a few that are still running."""
    for job in range(1, jobs + 1):
        labels = dict(user=rng.choice("abcd"), cluster=rng.choice(["x", "y"]), account=rng.choice("ef"),
                      partition=rng.choice("pq"), qos=rng.choice(["low", "high"]))
        submit = rng.randrange(SINCE - 100, UNTIL)
        for attempts_left in reversed(range(rng.choice([1, 1, 2, 3]))):
            eligible = submit + rng.randrange(5)
            begin = start = eligible + rng.randrange(1, 40)
            for resizes_left in reversed(range(rng.choice([1, 1, 2, 3]))):
                end = begin + rng.randrange(1, 90)
                state = "RESIZING" if resizes_left else "REQUEUED" if attempts_left else rng.choice(
                    ["COMPLETED", "FAILED", "TIMEOUT", "CANCELLED", "RUNNING"])
                gpus = {kind: rng.randrange(1, 4) for kind in rng.sample(["t4", "a100", "unknown"], rng.randrange(3))}
                yield Run(str(job // 2 + 1) + "_%d" % (job % 2), labels, state, submit, eligible, start,
                          begin, end, gpus, 0 if gpus else rng.randrange(3))
                submit = eligible = begin = end


def row_of(run, seen=None):
    """What sacct printed in the end, or at the instant `seen`."""
    tres = ["cpu=1"] + ["gres/gpu:%s=%d" % item for item in run.gpus.items() if item[0] != "unknown"]
    tres += ["gres/gpu=%d" % sum(run.gpus.values())] * bool(run.gpus)
    tres += ["gres/shard=%d" % run.shards] * bool(run.shards)
    state = "RUNNING" if seen else run.state
    labels = run.labels
    return "|".join(map(str, [
        labels["user"], run.job, "name", labels["cluster"], labels["account"], labels["partition"],
        labels["qos"], state, run.submit, run.eligible, run.start,
        "Unknown" if state == "RUNNING" else run.end, (seen or run.end) - run.start, ",".join(tres)])) + "\n"


def price_of(run, kind, second):
    rate = Fraction("700.5") if kind == "a100" else Fraction(100 if second < MIDNIGHT + 30 else 250)
    return rate * (Fraction("0.333") if run.labels["qos"] == "low" else 1)


RATES = "from,gpu_type,qos,rate,factor\n,,,100,\n2025-09-01T00:00:30,,,250,\n,a100,,700.5,\n,,low,,0.333\n"
GROUPS = "user,group\na,one\nb,one\nc,two\n"
CAPACITY = "from,cluster,partition,gpu_type,gpus\n" + "".join(
    "%s,%s,%s,%s,%d\n" % (start, cluster, partition, kind, gpus) for cluster in "xy" for partition in "pq"
    for kind in ("t4", "a100", "unknown") for start, gpus in (("", 10), ("2025-09-01T00:01:00", 20)))


def time_key(name, second):
    day = datetime.date(1970, 1, 1) + datetime.timedelta(seconds=second)
    return {"day": str(day), "week": "%d-W%02d" % day.isocalendar()[:2], "month": str(day)[:7]}[name]


def key_of(name, run, kind, second):
    if name in ("day", "week", "month"):
        return time_key(name, second)
    return {**run.labels, "gpu-type": kind, "state": run.state, "size": sum(run.gpus.values()),
            "group": {"a": "one", "b": "one", "c": "two"}.get(run.labels["user"], "unknown"),
            "rate": price_of(run, kind, second) if run.gpus else None, "run": (run.job, run.begin)}[name]


def key_in(name, row):
    if name == "run":
        begin = datetime.datetime.strptime(row["start"], "%Y-%m-%dT%H:%M:%S+00:00")
        return row["job"], int((begin - datetime.datetime(1970, 1, 1)).total_seconds())
    return row[name.replace("-", "_")]


def available(keys, values):
    named = dict(zip(keys, values))
    pools = 1
    for name, count in ("cluster", 2), ("partition", 2), ("gpu-type", 3):
        pools *= 1 if name in named else count
    return sum(pools * (10 if second < MIDNIGHT + 60 else 20) for second in range(SINCE, UNTIL)
               if all(time_key(name, second) == named[name] for name in ("day", "week", "month") if name in named))


def model(runs, keys):
    groups = collections.defaultdict(list)
    for run in runs:
        for second in range(max(run.begin, SINCE), min(run.end, UNTIL)):
            for kind, gpus in run.gpus.items() or [("unknown", 0)] * bool(run.shards):
                groups[tuple(key_of(name, run, kind, second) for name in keys)].append((run, kind, second, gpus))
    rows = {}
    for values, held in groups.items():
        at_once = collections.Counter()
        for _, _, second, gpus in held:
            at_once[second] += gpus
        waits = sorted(wait for _, _, wait in {(run.job, run.start, run.start - run.eligible)
                                               for run, _, second, gpus in held if gpus and second == run.start})
        cents = collections.Counter()
        for run, kind, second, gpus in held:
            cents[run.labels["account"], time_key("month", second)] += price_of(run, kind, second) * gpus / 36
        rows[values] = dict(
            gpu_seconds=sum(at_once.values()), peak_gpus=max(at_once.values()),
            runs=len({(run.job, run.begin) for run, _, _, gpus in held if gpus}),
            median_wait_seconds=(waits[(len(waits) - 1) // 2] + waits[len(waits) // 2]) // 2 if waits else None,
            failed_gpu_seconds=sum(gpus for run, _, _, gpus in held if run.state in FAILURES),
            shard_seconds=sum(run.shards for run, _, _, _ in held), available_gpu_seconds=available(keys, values),
            cents=cents.values())
    return rows


def seconds_held(runs, since=SINCE, until=UNTIL):
    return sum(sum(run.gpus.values()) * max(0, min(run.end, until) - max(run.begin, since)) for run in runs)


class Properties(Case):
    def ask(self, *arguments, since=SINCE, until=UNTIL):
        out = self.gpuacct("--since", "@%d" % since, "--until", "@%d" % until, "-f", "json", *arguments).stdout
        return json.loads(out, parse_float=Fraction)

    def test_each_run_counts_once_however_it_was_sighted_and_saved(self):
        for seed in range(25):
            rng = random.Random(seed)
            runs = list(random_runs(rng, 20))
            rows = [row_of(run) for run in runs] * rng.choice([1, 2])
            for run in runs * 2:
                # Slurm may move an End back, so a sighting can outlast the finished row.
                last = run.end if run.state == "RUNNING" else run.end + 20
                rows += [row_of(run, rng.randint(run.begin, last))] * rng.randrange(2)
            rng.shuffle(rows)
            for i in range(3):
                self.write("raw/%d" % i, HEADER + "".join(rows[i::3]))
            self.ask("-r", "raw/0", "-r", "raw/1", "-w", "merged", "--replace")

            expected = (seconds_held(runs), sum(seconds_held([run]) > 0 for run in runs))
            for files in ["raw"], ["raw/2", "raw/1", "raw/0", "raw/1"], ["raw/2", "merged"], ["merged", "raw"]:
                with self.subTest(seed=seed, files=files):
                    total = self.ask(*(word for name in files for word in ("-r", name)))["total"]
                    self.assertEqual((total["gpu_seconds"], total["runs"]), expected)

            with self.subTest("splitting the window", seed=seed):
                cut = rng.randrange(SINCE + 1, UNTIL)
                self.assertEqual([self.ask("-r", "raw", until=cut)["total"]["gpu_seconds"],
                                  self.ask("-r", "raw", since=cut)["total"]["gpu_seconds"]],
                                 [seconds_held(runs, until=cut), seconds_held(runs, since=cut)])

    def test_every_key_and_measure(self):
        every_key = "user account group partition qos cluster gpu-type state size run day week month rate".split()
        for name, text in ("rates", RATES), ("groups", GROUPS), ("capacity", CAPACITY):
            self.write(name, text)
        for seed in range(40):
            rng = random.Random(seed)
            keys = every_key[seed:seed + 1] or rng.sample(every_key, rng.randrange(2, 6))
            runs = list(random_runs(rng, 14))
            self.write("jobs", HEADER + "".join(map(row_of, runs)))
            arguments = ("-r", "jobs", "--by", ",".join(keys), "--show", "capacity,peak,wait,failed,shards",
                         "--rates", "rates", "--groups", "groups", "--capacity", "capacity")
            with self.subTest(seed=seed, keys=keys):
                report, expected = self.ask(*arguments), model(runs, keys)
                cents = {values: row.pop("cents") for values, row in expected.items()}
                for row in report["rows"]:
                    parts = cents.get(tuple(key_in(name, row) for name in keys), [])
                    self.assertTrue(sum(map(math.floor, parts)) <= row["cost"] * 100 <= sum(map(math.ceil, parts)))
                whole = model(runs, [])[()]
                self.assertEqual(report["total"]["cost"] * 100,
                                 sum(math.floor(part + Fraction(1, 2)) for part in whole["cents"]))
                columns = list(next(iter(expected.values())))
                self.assertEqual({tuple(key_in(name, row) for name in keys): {c: row[c] for c in columns}
                                  for row in report["rows"] if row["gpu_seconds"] or row["shard_seconds"]}, expected)
                self.assertEqual(report["total"]["peak_gpus"], whole["peak_gpus"])

                if "rate" not in keys:
                    plain = self.ask("-r", "jobs", "--by", ",".join(keys), "--groups", "groups")
                    self.assertEqual({tuple(key_in(name, row) for name in keys): (row["gpu_seconds"], row["runs"])
                                      for row in plain["rows"] if row["gpu_seconds"]},
                                     {values: (row["gpu_seconds"], row["runs"])
                                      for values, row in expected.items() if row["gpu_seconds"]})

                times = [name for name in keys if name in ("day", "week", "month")]
                order = [([row[name] for name in times], -row["gpu_seconds"]) for row in report["rows"]]
                self.assertEqual(order, sorted(order))

                top = self.ask(*arguments, "--top", 2)
                largest = sorted(row["gpu_seconds"] for row in report["rows"])[-2:]
                self.assertEqual(sorted(row["gpu_seconds"] for row in top["rows"][:2]), largest)
                for each in report, top:
                    self.assertEqual(sum(row["gpu_seconds"] for row in each["rows"]), seconds_held(runs))
                    self.assertEqual(each["total"]["gpu_seconds"], seconds_held(runs))
                    self.assertEqual(sum(row["cost"] for row in each["rows"]), each["total"]["cost"])


# A zone, an instant at which something turns, and the zone's offsets in hours before and after it.
TURNS = [
    ("Europe/Madrid", 1743296400, 1, 2),  # 02:00 is skipped
    ("Europe/Madrid", 1761440400, 2, 1),  # 02:00 comes twice
    ("Europe/Madrid", 1735686000, 1, 1),  # a new year
    ("Europe/Madrid", 1753999200, 2, 2),  # August, and so a fiscal quarter
    ("America/Santiago", 1757217600, -4, -3),  # Sunday has no midnight
    ("America/Santiago", 1743908400, -3, -4),  # Saturday has 23:00 twice
    ("Australia/Lord_Howe", 1743865200, 11, 10.5),  # back by half an hour
    ("Pacific/Chatham", 1758981600, 12.75, 13.75),  # forward in the middle of an hour
]
NODES = {"n1": 4, "n2": 4, "n3": 8, "n4": 2}
HOST_LISTS = {"n1": ["n1"], "n3": ["n3"], "n[1-2]": ["n1", "n2"], "n[2-3],n4": ["n2", "n3", "n4"]}
TIME_KEYS = "day week month quarter year hour weekday".split()


def local_keys(turn, year_starts, second):
    _, instant, before, after = turn
    wall = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=second, hours=before if second < instant else after)
    keys = dict(day=wall.strftime("%Y-%m-%d"), week="%d-W%02d" % wall.isocalendar()[:2], month=wall.strftime("%Y-%m"),
                quarter="%d-Q%d" % (wall.year, (wall.month + 2) // 3), year=str(wall.year), hour=wall.strftime("%H"),
                weekday="Mon Tue Wed Thu Fri Sat Sun".split()[wall.weekday()])
    for name, months in [("quarter", 3), ("year", 12)] * (year_starts > 1):
        first = wall.year * 12 + wall.month - 1 - (wall.month - year_starts) % months
        keys[name] = "..".join("%d-%02d" % (month // 12, month % 12 + 1) for month in (first, first + months - 1))
    return keys


def dealt(gpus, nodes):
    """Whole GPUs, by the largest remainders."""
    exact = {node: Fraction(gpus * NODES[node], sum(NODES[each] for each in nodes)) for node in nodes}
    odd = sorted(nodes, key=lambda node: -(exact[node] % 1))[:gpus - sum(map(math.floor, exact.values()))]
    return {node: math.floor(exact[node]) + (node in odd) for node in nodes}


class Questions(Case):
    """The keys of time, name and node, with --where, --sort, --over and --top."""

    def make_history(self, rng, turn, year_starts):
        """Returns each second's time keys, and an item for each second in which a run held GPUs of a type on a node."""
        shift = turn[1] - MIDNIGHT
        times = {second: local_keys(turn, year_starts, second) for second in range(SINCE + shift, UNTIL + shift)}
        text, held = "NodeList|" + HEADER, []
        for run in random_runs(rng, 12):
            run = run._replace(**{name: getattr(run, name) + shift for name in "submit eligible start begin end".split()})
            name, hosts = "name-" + run.job[-1], rng.choice(sorted(HOST_LISTS))
            text += hosts + "|" + row_of(run).replace("|name|", "|%s|" % name)
            for kind, count in run.gpus.items():
                for node, gpus in dealt(count, HOST_LISTS[hosts]).items():
                    keys = dict(user=run.labels["user"], state=run.state, name=name, node=node, job=run.job.split("_")[0],
                                size=sum(run.gpus.values()), **{"gpu-type": kind})
                    held += [dict(keys, run=(run.job, run.begin), second=second, gpus=gpus, **times[second])
                             for second in times if gpus and run.begin <= second < run.end]
        self.write("jobs", text)
        return times, held

    @staticmethod
    def figures(held):
        at_once = collections.Counter()
        for item in held:
            at_once[item["second"]] += item["gpus"]
        return dict(gpu_seconds=sum(at_once.values()), runs=len({item["run"] for item in held}),
                    peak_gpus=max(at_once.values(), default=0),
                    failed_gpu_seconds=sum(item["gpus"] for item in held if item["state"] in FAILURES))

    @staticmethod
    def available(times, wanted):
        seconds = sum(all(keys[name] in wanted[name] for name in keys if name in wanted) for keys in times.values())
        return seconds * sum(NODES[node] for node in wanted.get("node", NODES))

    def test_against_every_second(self):
        every_key = TIME_KEYS + "name node user state size".split()
        self.write("nodes", "NODELIST|GRES\n" + "".join("%s|gpu:%d\n" % node for node in NODES.items()))
        for seed in range(96):
            rng = random.Random(seed)
            turn, year_starts = TURNS[seed % len(TURNS)], rng.choice([1, 1, 2, 8])
            keys = [every_key[seed // len(TURNS)]]
            keys += rng.sample([name for name in every_key if name not in keys], rng.randrange(3))
            times, held = self.make_history(rng, turn, year_starts)
            where = {name: {rng.choice(held)[name] for _ in range(2)}
                     for name in rng.sample(every_key + ["job"], rng.choice([0, 1, 1, 2]))}
            held = [item for item in held if all(item[name] in where[name] for name in where)]
            arguments = ["-r", "jobs", "--sinfo", "nodes", "--tz", turn[0], "--year-starts", year_starts,
                         "--since", "@%d" % min(times), "--until", "@%d" % (max(times) + 1),
                         "--by", ",".join(keys), "--show", "capacity,peak,failed"]
            arguments += ["--where=%s=%s" % (name, ",".join(map(str, where[name]))) for name in where]
            with self.subTest(seed=seed, arguments=arguments):
                report = self.report(*arguments)
                self.check_rows(report, keys, held)
                self.assertEqual(report["capacity"]["available_gpu_seconds"], self.available(times, where))
                for row in report["rows"]:
                    self.assertEqual(row["available_gpu_seconds"],
                                     self.available(times, {**where, **{name: {row[name]} for name in keys}}))

                column = rng.choice(["gpu_seconds", "runs", "peak_gpus", "failed_gpu_seconds"])
                values = sorted((row[column] for row in report["rows"]), reverse=True)
                least, top = rng.choice(values or [0]), rng.randrange(1, 5)
                folded = self.report(*arguments, "--sort", column, "--over", "%s=%d" % (column, least), "--top", top)
                self.check_rows(folded, keys, held)
                self.assertEqual([row[column] for row in folded["rows"] if row[keys[0]] != "(others)"],
                                 [value for value in values if value >= least][:top])

    def check_rows(self, report, keys, held):
        rows = {tuple(row[name] for name in keys): row for row in report["rows"]}
        self.assertEqual(len(rows), len(report["rows"]))
        groups = {values: [] for values in rows}
        for item in held:
            values = tuple(item[name] for name in keys)
            groups[values if values in rows else ("(others)",) * len(keys)].append(item)
        for row, items in [(rows[values], groups[values]) for values in rows] + [(report["total"], held)]:
            expected = self.figures(items)
            self.assertEqual({column: row[column] for column in expected}, expected)


class Queue(Case):
    """Jobs that start, wait for ever or are cancelled, alone or as arrays."""

    COLUMNS = "queued_gpu_seconds mean_wait_seconds p90_wait_seconds max_wait_seconds abandoned_jobs".split()

    def make_history(self, rng, turn):
        """An item for each second that a job waited for GPUs of a type on a node, and one for its first second on them."""
        shift = turn[1] - MIDNIGHT
        times = {second: local_keys(turn, 1, second) for second in range(SINCE + shift, UNTIL + shift)}
        text, items = "ReqTRES|NodeList|" + HEADER, []
        for run in random_runs(rng, 30):
            run = run._replace(**{name: getattr(run, name) + shift for name in "submit eligible start begin end".split()})
            hosts, fate, tasks = rng.choice(sorted(HOST_LISTS)), "started", 1
            cells = row_of(run).split("|")
            if run.begin == run.start and run.state not in ("RESIZING", "REQUEUED") and rng.randrange(2):
                fate, tasks = rng.choice(["CANCELLED", "CANCELLED", "DEADLINE", "PENDING"]), rng.choice([1, 1, 5])
                run = run._replace(state=fate, start=UNTIL + shift + 999 if fate == "PENDING" else run.start)
                cells[1] = "9%s_[%s]" % (run.job.replace("_", ""), "2-10:2" if tasks > 1 else "7")
                cells[7], cells[10:] = fate, ["Unknown", "Unknown" if fate == "PENDING" else str(run.start), "0", "\n"]
            text += "%s|%s|%s" % (row_of(run).split("|")[-1].strip(), hosts if fate == "started" else "None assigned", "|".join(cells))
            parts = [(kind, node, gpus) for kind, count in run.gpus.items()
                     for node, gpus in (dealt(count, HOST_LISTS[hosts]) if fate == "started" else {"unknown": count}).items() if gpus]
            for kind, node, gpus in parts * (run.begin <= run.start):
                keys = dict(user=run.labels["user"], state=run.state, node=node, size=sum(run.gpus.values()), run=(run.job, run.start))
                items += [dict(keys, queued=gpus * tasks, **times[second],
                               abandoned=tasks * (fate == "CANCELLED" and second == run.start - 1 and kind == parts[0][0]))
                          for second in times if run.eligible <= second < run.start]
                if fate == "started" and run.start in times:
                    items.append(dict(keys, queued=0, abandoned=0, wait=run.start - run.eligible, **times[run.start]))
        self.write("jobs", text + "||z|999|x|x|e|p|low|COMPLETED|{0}|{0}|{0}|{0}|0|cpu=1\n".format(UNTIL + shift))
        return times, items

    @staticmethod
    def figures(items):
        waits = sorted({item["run"]: item["wait"] for item in items if "wait" in item}.values())
        spread = [sum(waits) // len(waits), waits[math.ceil(Fraction(9, 10) * len(waits)) - 1], waits[-1]] if waits else [None] * 3
        return [sum(item["queued"] for item in items), *spread, sum(item["abandoned"] for item in items)]

    def test_against_every_second(self):
        every_key = TIME_KEYS + "node user state size".split()
        self.write("nodes", "NODELIST|GRES\n" + "".join("%s|gpu:%d\n" % node for node in NODES.items()))
        for seed in range(44):
            rng = random.Random(seed)
            turn = TURNS[seed % len(TURNS)]
            keys = sorted({every_key[seed % len(every_key)], *rng.sample(every_key, rng.randrange(3))})
            times, items = self.make_history(rng, turn)
            where = {name: {rng.choice(items)[name] for _ in range(2)} for name in rng.sample(every_key, rng.randrange(2))}
            items = [item for item in items if all(item[name] in where[name] for name in where)]
            arguments = ["-r", "jobs", "--sinfo", "nodes", "--tz", turn[0], "--by", ",".join(keys), "--show", "queue",
                         "--since", "@%d" % min(times), "--until", "@%d" % (max(times) + 1)]
            arguments += ["--where=%s=%s" % (name, ",".join(map(str, where[name]))) for name in where]
            for folding in [], ["--sort", rng.choice(self.COLUMNS), "--top", 2]:
                with self.subTest(seed=seed, arguments=arguments + folding):
                    report = self.report(*arguments, *folding)
                    rows = {tuple(row[name] for name in keys): row for row in report["rows"]}
                    groups = {values: [] for values in rows}
                    for item in items:
                        values = tuple(item[name] for name in keys)
                        groups[values if values in rows else ("(others)",) * len(keys)].append(item)
                    for row, own in [(rows[values], groups[values]) for values in rows] + [(report["total"], items)]:
                        self.assertEqual([row.get(column) for column in self.COLUMNS], self.figures(own))
                    self.assertNotIn("queue-partial", [warning["code"] for warning in report["warnings"]])
