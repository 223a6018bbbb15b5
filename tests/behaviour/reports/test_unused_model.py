"""--show unused on random clusters, against a model that looks at every GPU in every second."""
import os
import random
from collections import Counter, defaultdict
from fractions import Fraction
from math import ceil

from harness import Case
from sites import CAUSES, Job, Node, Reservation, Site

MIDNIGHT = 1738627200  # from Monday 2025-02-03 to Tuesday
SINCE, UNTIL = MIDNIGHT - 60, MIDNIGHT + 60
TYPES = ["a100", "v100"]
PARTITIONS = ["gpu", "gpu", "gpu,low", "low", "debug,gpu", "debug,low"]
FIRST, LAST = map(int, os.environ.get("UNUSED_SEEDS", "0-59").split("-"))


def some_time(rng, longest=90):
    start = rng.randrange(SINCE - 30, UNTIL)
    return start, start + rng.randint(1, longest)


def time_on(rng, nodes):
    start, end = some_time(rng)
    delay = max([0] + [node.since - start for node in nodes])
    return start + delay, end + delay


def random_node(rng, name):
    kinds = TYPES if rng.random() < 0.2 else [rng.choice(TYPES)]
    node = Node(name, {kind: rng.choice([1, 2, 4]) for kind in kinds}, rng.choice(PARTITIONS), rng.choice([4, 8]),
                rng.choice([1000, 2000]), since=rng.choice([0, 0, 0, MIDNIGHT - 20]))
    node.shards = rng.choice([0, 4 * sum(node.gpus.values())])
    if rng.random() < 0.4:
        node.away.append((*some_time(rng, 40), rng.choice(["down", "planned", "asleep"])))
    return node


def random_job(rng, site):
    nodes = rng.sample(site.nodes, rng.choice([1, 1, 1, 2, 3]))
    have = sum((Counter(node.gpus) for node in nodes), Counter())
    job = Job([node.name for node in nodes], *time_on(rng, nodes), {},
              rng.choice(nodes[0].partitions.split(",")), rng.choice([1, 2, 4]) * len(nodes),
              rng.choice([10, 10, 495, 990, 995]) * len(nodes), waited=rng.choice([0, 0, 20, 70]))
    if rng.random() < 0.7:
        job.gpus = {kind: rng.randint(1, (have[kind] + 1) // 2) for kind in have if rng.random() < 0.9}
    elif len(nodes) == 1 and nodes[0].shards:
        job.shards = rng.randint(1, 6)
    if site.reservations and rng.random() < 0.4:
        job.reservation = rng.choice(site.reservations).id
    return job


def random_site(rng, cluster):
    """Nothing keeps its records from overlapping, or its nodes from differing from the cluster's count."""
    site = Site(SINCE, UNTIL, [random_node(rng, "n%d" % i) for i in range(rng.randint(3, 7))], cluster=cluster)
    for number in range(rng.randint(0, 3)):
        nodes = rng.sample(site.nodes, rng.randint(1, 2))
        row = Reservation(str(number + 1), [node.name for node in nodes], *time_on(rng, nodes),
                          sum(node.cpus for node in nodes), name="r%d" % number,
                          flags=rng.choice(["", "FLEX", "IGNORE_JOBS,OVERLAP", "MAINT,SPEC_NODES"]))
        if rng.random() < 0.4:
            row.gpus = {rng.choice(list(nodes[0].gpus) + [""]): rng.randint(1, 3)}
        elif rng.random() < 0.3:
            row.cpus -= 1
        site.reservations.append(row)
    site.jobs = [random_job(rng, site) for _ in range(rng.randint(2, 14))]
    for _ in range(rng.randint(0, 5)):
        site.jobs.append(Job([], *some_time(rng), {rng.choice(TYPES + [""]): rng.randint(1, 2)},
                             rng.choice(PARTITIONS), tasks=rng.choice([1, 1, 3]),
                             reservation=rng.choice(["", "", "", "9"])))
    if rng.random() < 0.3:
        gone = Node("gone", {rng.choice(TYPES): 2}, is_listed=False, away=[(*some_time(rng), "down")])
        site.nodes.append(gone)
        site.jobs.append(Job(["gone"], *some_time(rng), {kind: 1 for kind in gone.gpus}))
    if rng.random() < 0.2:
        site.nodes.append(Node("new", dict(site.nodes[0].gpus), is_counted=False))
    return site


def dealt(count, weights):
    """Whole parts, by largest remainder."""
    exact = [Fraction(count * weight, sum(weights)) for weight in weights]
    ranks = sorted(range(len(weights)), key=lambda i: -(exact[i] % 1))
    return [int(part) + (ranks.index(i) < count - sum(map(int, exact))) for i, part in enumerate(exact)]


class Model:
    """The rules of gpuacct-unused(7). A place is a type and partitions, or None for GPUs that no node shows."""

    def __init__(self, site):
        self.site = site
        self.nodes = {node.name: node for node in site.nodes}
        self.uses = defaultdict(lambda: [0, 0])
        self.has_overflow = False

    def holds(self, job, node, kind):
        if node.name not in job.nodes or kind not in job.gpus:
            return 0
        return dealt(job.gpus[kind], [self.nodes[name].gpus.get(kind, 0) for name in job.nodes])[
            job.nodes.index(node.name)]

    def reserves(self, row, node, kind):
        if node.name not in row.nodes:
            return 0
        if "MAINT" in row.flags or (not row.gpus and row.cpus == sum(self.nodes[name].cpus for name in row.nodes)):
            return node.gpus[kind]
        for asked, count in row.gpus.items():
            gpus = [(name, own) for name in row.nodes for own in sorted(self.nodes[name].gpus)
                    for _ in range(self.nodes[name].gpus[own]) if asked in ("", own)]
            return min(node.gpus[kind], sum(gpus[i * len(gpus) // count] == (node.name, kind) for i in range(count)))
        return 0

    def is_full(self, node, jobs):
        def share(resource):
            return sum(Fraction(getattr(job, resource), sum(getattr(self.nodes[name], resource) for name in job.nodes))
                       for job in jobs)
        return share("cpus") >= 1 or share("memory") > Fraction(99, 100)

    def judge(self, node, second, running):
        """For each type: its unused GPUs by cause, all free ones as spare, and how many too many are held."""
        jobs = [job for job in running if node.name in job.nodes]
        rows = [row for row in self.site.reservations if row.since <= second < row.until and node.name in row.nodes]
        is_out = self.is_down(node, second) or any("MAINT" in row.flags for row in rows)
        shared = ceil(Fraction(sum(job.shards for job in jobs) * sum(node.gpus.values()), node.shards or 1))
        for kind in sorted(node.gpus):
            held, reserved = sum(self.holds(job, node, kind) for job in jobs), 0
            for row in rows:
                size = self.reserves(row, node, kind)
                used = min(size, sum(self.holds(job, node, kind) for job in jobs if job.reservation == row.id))
                reserved += size - used
                self.uses[row.id][0] += size
                self.uses[row.id][1] += used
            causes = Counter()
            for gpu in range(node.gpus[kind] - held):
                causes["outage" if is_out else "reserved" if gpu < reserved else
                       "stranded" if gpu < reserved + shared or self.is_full(node, jobs) else "spare"] += 1
            shared -= min(shared, sum(causes.values()))
            yield kind, causes, max(held - node.gpus[kind], 0)

    @staticmethod
    def is_down(node, second):
        return any(start <= second < end and how != "asleep" for start, end, how in node.away)

    def claim(self, places, second):
        """Turn spare GPUs into wanted ones, one by one, as long as each can have a waiting GPU of its own."""
        waiting = [(kind, set(job.partition.split(","))) for job in self.site.jobs for kind, count in job.gpus.items()
                   if job.start - job.waited <= second < (job.start if job.nodes else job.end) and not job.reservation
                   for _ in range(count * job.tasks)]
        given = {}

        def find_taker(place, tried):
            for i, (kind, partitions) in enumerate(waiting):
                is_open = not place[1] or partitions & set(place[1].split(","))
                if i not in tried and kind in ("", place[0]) and is_open:
                    tried.add(i)
                    if i not in given or find_taker(given[i], tried):
                        given[i] = place
                        return True
            return False

        for place in sorted(places, key=lambda place: (not place[1], place)):
            while places[place]["spare"] and find_taker(place, set()):
                places[place].update(spare=-1, wanted=1)

    @staticmethod
    def take(causes, cause, count):
        taken = min(count, causes[cause])
        causes[cause] -= taken
        return taken

    def settle(self, kind, places, excess, second, running):
        """Returns how many of the type's GPUs were unused, by the cluster's count."""
        nodes = [node for node in self.site.nodes if node.since <= second and kind in node.gpus]
        unused = (sum(node.gpus[kind] for node in nodes if node.is_counted) -
                  sum(job.gpus.get(kind, 0) for job in running))
        own = sorted(place for place in places if place[0] == kind)
        rest = Counter(spare=max(unused - sum(sum(places[place].values()) - excess[place] for place in own), 0))
        for place in own:
            excess[place] -= self.take(rest, "spare", excess[place])
        for cause in reversed(CAUSES):
            for place, other in [(place, place) for place in own] + [(a, b) for a in own for b in own]:
                excess[place] -= self.take(places[other], cause, excess[place])
        down = sum(node.gpus[kind] * (node.is_counted - node.is_listed) for node in nodes if self.is_down(node, second))
        rest["outage"] = self.take(rest, "spare", max(down, 0))
        places[kind, ""] = rest
        return max(unused, 0)

    def at(self, second):
        """The causes by type, and by node and type."""
        running = [job for job in self.site.jobs if job.nodes and job.start <= second < job.end]
        places, excess, alone = defaultdict(Counter), Counter(), {}
        for node in [node for node in self.site.nodes if node.is_listed and node.since <= second]:
            for kind, causes, over in self.judge(node, second, running):
                places[kind, node.partitions].update(causes)
                excess[kind, node.partitions] += over
                alone[node.name, kind] = causes
                self.has_overflow |= over > 0
        before = {place: Counter(causes) for place, causes in places.items()}
        unused = {kind: self.settle(kind, places, excess, second, running) for kind in TYPES}
        self.claim(places, second)
        by_type = {kind: sum((causes for place, causes in places.items() if place[0] == kind), Counter())
                   for kind in TYPES}
        for kind, causes in by_type.items():
            for cause in reversed(CAUSES):
                self.take(causes, cause, sum(causes.values()) - unused[kind])
        by_node = {}
        for (name, kind), causes in alone.items():
            place = kind, self.nodes[name].partitions
            by_node[name, kind] = {cause: Fraction(places[place][cause] * causes[state], before[place][state])
                                   for cause in CAUSES for state in [cause.replace("wanted", "spare")] if causes[state]}
        return by_type, by_node

    def facts(self):
        """Each with the values of the keys, and whether it is the cluster's count or a node's."""
        for second in range(SINCE, UNTIL):
            names = dict(zip(["day", "weekday", "hour"], ["2025-02-03", "Mon", "23"] if second < MIDNIGHT else
                             ["2025-02-04", "Tue", "00"]), cluster=self.site.cluster, second=second)
            by_type, by_node = self.at(second)
            for kind, causes in by_type.items():
                yield {**names, "gpu_type": kind}, causes
            for (name, kind), causes in by_node.items():
                yield {**names, "gpu_type": kind, "node": name, "partition": self.nodes[name].partitions}, causes


def add_up(facts, keys, only):
    is_by_nodes = bool({"node", "partition"} & (set(keys) | set(only)))
    rows = defaultdict(Counter)
    for names, causes in facts:
        partitions = [name for name in names.get("partition", "").split(",") if name in only.get("partition", [name])]
        if ("node" in names) != is_by_nodes or not partitions or any(
                names[key] not in values for key, values in only.items() if key != "partition"):
            continue
        for partition in partitions if "partition" in keys else partitions[:1]:
            rows[tuple({**names, "partition": partition}[key] for key in keys)].update(causes)
    return rows


class UnusedModel(Case):
    def check(self, cells, expected, slack, why):
        figures = [cells[cause + "_gpu_seconds"] for cause in CAUSES]
        self.assertEqual(sum(figures), cells["unused_gpu_seconds"], why)
        self.assertGreaterEqual(min(figures), 0, why)
        for cause, figure in zip(CAUSES, figures):
            self.assertLessEqual(abs(figure - expected[cause]), slack, (why, cause, cells, expected))

    def ask(self, facts, keys, only, *more):
        arguments = ["-r", "dumps", "--show", "unused", "--by", ",".join(keys).replace("_", "-"), *more]
        if "second" in only:
            arguments += ["--since", "@%d" % only["second"].start, "--until", "@%d" % only["second"].stop]
        for key in only.keys() - {"second"}:
            arguments += ["--where", "%s=%s" % (key.replace("_", "-"), ",".join(only[key]))]
        report = self.report(*arguments)
        expected = add_up(facts, keys, only)
        # A node's share of a cause, and of what is taken from that, is rounded in each of two days.
        slack = 4 * len(TYPES) * len(only.get("node", ["any"])) if "node" in keys + list(only) else 0
        for row in report["rows"]:
            names = tuple(row[key] for key in keys)
            if "(others)" in names:
                self.check(row, sum(expected.values(), Counter()), 0, arguments)
                expected = {}
            elif names in expected or row["unused_gpu_seconds"] is not None:
                self.check(row, expected.pop(names, Counter()), slack, arguments)
        self.assertEqual([names for names, causes in expected.items() if any(causes.values())], [], arguments)
        return report

    def check_sites(self, rng, sites, seen):
        models = [Model(site) for site in sites]
        facts = [fact for model in models for fact in model.facts()]
        for old in self.dir.glob("dumps/*"):
            old.unlink()
        for site in sites:
            self.write("dumps/%s.txt" % site.cluster, site.dump())
        whole = self.ask(facts, ["cluster", "gpu_type"], {})
        by_node = self.ask(facts, ["cluster", "node"], {})
        self.assertEqual({(item["cluster"], item["id"]): [item["reserved_gpu_seconds"], item["used_gpu_seconds"]]
                          for item in whole["reservations"]},
                         {(model.site.cluster, id): use for model in models
                          for id, use in model.uses.items() if use[0]})
        cut = rng.randrange(SINCE + 1, UNTIL)
        for seconds in range(SINCE, cut), range(cut, UNTIL):
            self.ask(facts, ["gpu_type"], {"second": seconds})
        self.ask(facts, ["partition", rng.choice(["gpu_type", "day", "cluster"])], {})
        folding = rng.choice([("--top", 1), ("--over", "spare_gpu_seconds=50")])
        self.ask(facts, ["weekday", "hour", "gpu_type"], {}, *folding)
        only = rng.choice([{"partition": sites[0].nodes[0].partitions.split(",")}, {"node": ["n0", "n1"]},
                           {"hour": ["00"]}, {"gpu_type": list(sites[0].nodes[0].gpus)[:1]}])
        self.ask(facts, [rng.choice(["node", "day", "gpu_type", "partition"])], only)

        if all(node.is_listed and node.is_counted for site in sites for node in site.nodes):
            for cause in CAUSES:
                self.assertEqual(*(sum(row[cause + "_gpu_seconds"] for row in report["rows"])
                                   for report in (whole, by_node)))
            if not any(model.has_overflow for model in models):
                seen["roomy"] += 1
                for row in whole["rows"] + by_node["rows"]:
                    self.assertEqual(row["unused_gpu_seconds"], row["available_gpu_seconds"] - row["gpu_seconds"])
        seen["overflowing"] += any(model.has_overflow for model in models)
        seen.update(cause for row in whole["rows"] for cause in CAUSES if row[cause + "_gpu_seconds"])

    def test_random_clusters(self):
        seen = Counter()
        for seed in range(FIRST, LAST + 1):
            with self.subTest(seed=seed):
                rng = random.Random(seed)
                self.check_sites(rng, [random_site(rng, name) for name in ["lab", "annex"][:1 + (seed % 5 == 0)]], seen)
        for what in CAUSES + ["roomy", "overflowing"]:
            self.assertGreater(seen[what], 2, what)
