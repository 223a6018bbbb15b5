"""Random folders of dumps, taken from a known history and rewritten at random."""
import collections
import random

from captures import DAY, HOUR, JAN, Run, capture
from harness import Case, codes

DAYS = 12
USERS = ["ann", "ben", "cat"]
GPUS = {"far": 400, "lab": 600}

# What one query saw. A dump has several once it is rewritten.
Source = collections.namedtuple("Source", "cluster since until taken users runs")


def instant(rng):
    return JAN + rng.randrange(DAYS * 2 + 1) * DAY // 2


def window(rng):
    since = instant(rng)
    return since, rng.choice([instant(rng), JAN + DAYS * DAY]) % (DAYS * DAY + 1) // HOUR * HOUR + since + HOUR


class History:
    """Both clusters use the same job ids. Some Ends are corrected, and one account moves."""

    def __init__(self, rng):
        self.runs, self.corrections, self.outages = {}, {}, {}
        self.moved = instant(rng)
        for cluster in GPUS:
            starts = [JAN + rng.randrange(DAYS * DAY) for _ in range(15)]
            self.runs[cluster] = [Run(rng.choice(USERS), job, rng.choice(["art", "optics"]), start,
                                      start + rng.randrange(2, 4 * DAY), rng.randint(1, 8))
                                  for job, start in enumerate(starts, 1)]
            for run in rng.sample(self.runs[cluster], 2):
                self.corrections[cluster, run.job] = run.end + rng.randrange(5 * DAY), rng.randrange(run.start + 1, run.end)
            self.outages[cluster] = [(*window(rng), 4)]

    def source(self, rng, taken):
        cluster, users = rng.choice(list(GPUS)), rng.choice([[], [], rng.sample(USERS, 2)])
        since, until = rng.choice([window(rng), (JAN, JAN + DAYS * DAY)])
        since = min(since, taken - HOUR)
        runs = []
        for run in self.runs[cluster]:
            when, end = self.corrections.get((cluster, run.job), (0, run.end))
            run = run._replace(end=end) if when <= taken else run
            if run.start < min(until, taken) and run.end >= since and run.user in (users or USERS):
                runs.append(run)
        return Source(cluster, since, until, taken, users, runs)

    def text(self, source):
        faculty = "science" if source.taken < self.moved else "medicine"
        return capture(source.since, source.until, source.taken, source.runs, source.cluster, GPUS[source.cluster],
                       {"art": "root", faculty: "root", "optics": faculty}, source.users,
                       self.outages[source.cluster])

    def held(self, sources, clusters, users, since, until):
        """By user. A correction counts once a dump has it."""
        held = collections.Counter()
        for cluster in clusters:
            for run in self.runs[cluster]:
                when, end = self.corrections.get((cluster, run.job), (0, run.end))
                if not any(s.cluster == cluster and s.taken >= when and run.job in [r.job for r in s.runs]
                           for s in sources):
                    end = run.end
                if run.user in users:
                    held[run.user] += run.gpus * max(0, min(end, until) - max(run.start, since))
        return +held

    def is_in_doubt(self, sources, clusters, since, until):
        """Whether a correction has taken a run out of a dump, and stands in none."""
        return any(run.start < until and run.end > since and cluster in clusters
                   and any(s.cluster == cluster and s.taken >= when for s in sources)
                   and not any(s.cluster == cluster and s.taken >= when and job in [r.job for r in s.runs]
                               for s in sources)
                   for (cluster, job), (when, _) in self.corrections.items() for run in [self.runs[cluster][job - 1]])

    def down(self, clusters, since, until):
        return sum(gpus * max(0, min(end, until) - max(start, since))
                   for cluster in clusters for start, end, gpus in self.outages[cluster])


def is_covered(sources, clusters, users, since, until):
    return all(any(s.cluster == cluster and user in (s.users or USERS) and s.since <= hour < min(s.until, s.taken)
                   and hour + HOUR <= s.taken for s in sources)
               for cluster in clusters for user in users for hour in range(since, until, HOUR))


class RandomFolders(Case):
    def ask(self, folder, clusters, users, since, until):
        return self.report("-r", folder, "-M", ",".join(clusters), "-u", ",".join(users), "--by", "user,group",
                           "--since", "@%d" % since, "--until", "@%d" % until, "--allow", "filter-unmatched")

    def rewrite(self, rng, folder, files):
        """Put some dumps into one, perhaps under a filter or another period, and perhaps remove them."""
        names = rng.sample(sorted(files), rng.randint(1, min(3, len(files))))
        users = rng.choice([USERS, USERS, rng.sample(USERS, 2)])
        since, until = window(rng)
        new = "%s/new-%d%s" % (folder, rng.getrandbits(32), rng.choice(["", ".gz"]))
        self.gpuacct(*(word for name in names for word in ("-r", name)), "-u", ",".join(users), "-w", new,
                     "--since", "@%d" % since, "--until", "@%d" % until)
        files[new] = [s._replace(users=[u for u in users if u in (s.users or USERS)],
                                 runs=[run for run in s.runs if run.user in users])
                      for name in names for s in files[name]]
        for name in names[:rng.randrange(4)]:
            (self.dir / name).unlink()
            del files[name]

    def test_every_report_equals_the_history_or_warns(self):
        seen = collections.Counter()
        for seed in range(20):
            rng = random.Random(seed)
            history, folder, files = History(rng), str(seed), {}
            questions = [(rng.choice([["lab"], ["far"], ["far", "lab"]]), rng.choice([USERS, rng.sample(USERS, 1)]),
                          *sorted(JAN + hour * HOUR for hour in rng.sample(range(DAYS * 24), 2))) for _ in range(3)]
            settled = {}
            for taken in sorted(JAN + hour * HOUR for hour in rng.sample(range(48, 2 * DAYS * 24), 6)):
                source, name = history.source(rng, taken), "%s/%d" % (folder, rng.getrandbits(32))
                files[name] = [source]
                self.write(name, history.text(source))
                before = {s[:4] + tuple(s.users) for sources in files.values() for s in sources}
                if rng.randrange(2):
                    self.rewrite(rng, folder, files)
                sources = [s for sources in files.values() for s in sources]
                if not before <= {s[:4] + tuple(s.users or USERS) for s in sources} | {
                        s[:4] for s in sources if s.users in ([], USERS)}:
                    settled.clear()  # a filter may have dropped what an answer rested on
                for number, question in enumerate(questions):
                    with self.subTest(seed=seed, taken=taken, question=question):
                        self.check(history, sources, folder, question, settled.setdefault(number, {}), seen)
        self.assertGreater(min(seen[kind] for kind in ("exact", "warned", "stayed")), 20, seen)

    def check(self, history, sources, folder, question, settled, seen):
        clusters, users, since, until = question
        report = self.ask(folder, *question)
        warned = set(codes(report)) - {"filter-unmatched"}
        self.assertEqual(bool(warned), not is_covered(sources, *question), report["warnings"])
        seen["warned" if warned else "exact"] += 1
        if warned or history.is_in_doubt(sources, clusters, since, until):
            return
        held = collections.Counter()
        for row in report["rows"]:
            held[row["user"]] += row["gpu_seconds"]
        self.assertEqual(held, history.held(sources, *question))
        self.assertEqual((report["capacity"]["available_gpu_seconds"], report["capacity"]["down_gpu_seconds"]),
                         (sum(GPUS[c] for c in clusters) * (until - since), history.down(clusters, since, until)))

        # With no job corrected, no hour has moved to another group.
        key = tuple(sorted(held.items()))
        seen["stayed"] += key in settled
        self.assertEqual(settled.setdefault(key, report["rows"]), report["rows"])
