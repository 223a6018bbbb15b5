"""--weights, --show users and --show jobs, against arithmetic."""
import collections
import json
import random
from fractions import Fraction

from half_year import APR, DAY, HOUR, MAR, dump
from harness import Case, codes
from sites import Job, Node, Site

HEADER = "JobID|User|Account|Partition|State|Submit|Start|End|NodeList|AllocTRES\n"
SLICED = "n1 gpu:a100:1\nn2 gpu:1g.10gb:7\n"


def row(job, user, start, end, tres="gres/gpu:a100=1", state="COMPLETED", submit=None, account="bio", nodes="n1"):
    """Times are seconds into March."""
    return "%s|%s|%s|gpu|%s|%d|%d|%s|%s|%s\n" % (job, user, account, state, MAR + (start if submit is None else submit),
                                                 MAR + start, "Unknown" if end is None else MAR + end, nodes, tres)


def columns(report, *names):
    return [tuple(line[name] for name in names) for line in report["rows"] + [report["total"]]]


class Counted(Case):
    def ask(self, rows, *arguments, period="2025-03-01"):
        self.write("jobs", HEADER + "".join(rows))
        return self.report(period, "-r", "jobs", *arguments)


class Weights(Counted):
    NAMES = "weighted_gpu_hours", "weighted_used_percent"
    BUSY_A100 = [row(1, "ann", 0, DAY)]

    def setUp(self):
        super().setUp()
        self.write("sinfo", SLICED)
        self.write("weights", "gpu_type,weight\n1g.10gb,1/7\n")

    def weighted(self, rows, *arguments, **options):
        return self.ask(rows, "--sinfo", "sinfo", "--weights", "weights", *arguments, **options)

    def test_a_busy_gpu_beside_an_idle_one_in_slices_is_half(self):
        report = self.weighted(self.BUSY_A100, "--by", "gpu-type")
        self.assertEqual((columns(report, *self.NAMES), codes(report)), ([(24, 100), (0, 0), (24, 50)], []))
        self.assertEqual(report["total"]["used_percent"], 12.5)

    def test_a_node_or_a_partition_is_set_against_its_own_types(self):
        nodes = [Node("n1", {"a100": 1, "1g.10gb": 7}, "gpu,short"), Node("n2", {"a100": 2})]
        job = Job(["n1", "n2"], MAR, MAR + DAY, {"a100": 3}), Job(["n1"], MAR, MAR + DAY // 2, {"1g.10gb": 7}, "short")
        self.write("dump", Site(MAR, MAR + DAY, nodes, job).dump())
        for more, wanted in (("--by node", [(36, 75, 2), (48, 100, 1), (84, 87.5, 2)]),
                             ("--by partition", [(12, 25, 1), (72, 75, 1), (84, 87.5, 2)]),
                             ("-p short", [(12, 25, 1)] * 2), ("--where node=n1", [(36, 75, 2)] * 2)):
            report = self.report("2025-03-01", "-r", "dump", "--weights", "weights", "--show", "jobs", *more.split())
            self.assertEqual((columns(report, *self.NAMES, "started_jobs"), codes(report)), (wanted, []), more)

    def test_seven_sevenths_are_one_to_the_last_bit(self):
        """18 seconds are 0.005 hours, where rounding tells a hair under from a hair over."""
        for seconds in 18, 54, 90, 450:
            whole, sliced = self.weighted([row(1, "ann", 0, seconds)] + [
                row(n, "bob", 0, seconds, "gres/gpu:1g.10gb=1") for n in range(2, 9)])["rows"][::-1]
            self.assertEqual((whole["weighted_gpu_hours"], sliced["weighted_gpu_hours"]), (whole["gpu_hours"],) * 2)

    def test_each_spelling_of_a_weight(self):
        for spelt, hours in {"3/8": 9, " 3 / 8": 9, "0 3/8": 9, "1 1/2": 36, '"0,375"': 9, "37.5%": 9, "0": 0,
                             "1000": 24000}.items():
            self.write("weights", "Weight,GPU type\n%s,A100\n" % spelt)
            self.assertEqual(self.weighted(self.BUSY_A100)["total"]["weighted_gpu_hours"], hours, spelt)

    def test_a_fraction_that_became_a_date_is_refused_as_that(self):
        cases = dict.fromkeys(["7-Jan", "Jan-07", "01. Jul", "01/07", "1/7/2025", "01/07/25", "2025-01-07", "1月7日",
                               "07.01.2025", "7 janv.", "2025-01-07 00:00:00", "45664"], "a date")
        cases.update({"1/0": "not a fraction", "0.5/7": "not a fraction", "-1": "not a number", "1001": "over 1000"})
        for spelt, saying in cases.items():
            self.write("weights", "gpu_type,weight\na100,1\n1g.10gb,%s\n" % spelt)
            self.refused("2025-03", "--weights", "weights", saying=["weights:3: weight: ", spelt, saying])

    def test_faults_of_the_table(self):
        for text, saying in {"gpu_type,weight\na100,1\nA100,2\n": "ties with the one on line 2",
                             "1g.10gb,1/7\ngpu_type,weight\na100,1\n": "above the header",
                             "description,weight\na100,2\n": "weights:1: there is no column gpu_type",
                             "gpu_type,weight\na100,\n": "has no weight"}.items():
            self.write("weights", text)
            self.refused("2025-03", "--weights", "weights", saying=saying)
        self.refused("2025-03", "--show", "weighted", status=2, saying="give --weights")

    def test_any_table_whose_rows_are_all_for_everything_is_told_of_a_column(self):
        for option, value in ("--rates", "rate"), ("--groups", "group"), ("--capacity", "gpus"):
            self.write("table", "description,%s\nann,1\nbob,2\n" % value)
            self.refused("2025-03", option, "table", saying=["table:3: ", "says what each row is for, such as "])

    def test_a_blank_type_is_all_others_and_shards_weigh_only_by_their_row(self):
        rows = self.BUSY_A100 + [row(2, "bob", 0, DAY, "gres/shard=4")]
        self.write("weights", "gpu_type,weight\n,2\n1g.10gb,2/7\n")
        self.assertEqual(columns(self.weighted(rows), *self.NAMES), [(48, 50), (48, 50)])
        self.write("weights", "gpu_type,weight\n,2\n1g.10gb,2/7\nShard,1/4\n")
        report = self.weighted(rows, "--show", "users")
        self.assertEqual(columns(report, "users", *self.NAMES), [(1, 48, 50), (0, 24, 25), (1, 72, 75)])
        self.assertEqual(codes(report), ["fractional-gpus"])

    def test_a_type_that_nothing_has_is_warned_of(self):
        self.write("weights", "gpu_type,weight\n1g.1gb,1/7\n")
        warning, = self.weighted(self.BUSY_A100)["warnings"]
        self.assertEqual(warning["code"], "filter-unmatched")
        self.assertIn("1g.1gb at weights:2", warning["message"])

    def test_there_is_no_percentage_unless_the_capacity_has_the_jobs_types(self):
        self.write("weights", "gpu_type,weight\na100,2\n")
        for report, hours in ((self.ask(self.BUSY_A100, "-g", 8, "--weights", "weights"), 48),
                              (self.weighted([row(1, "ann", 0, DAY, "gres/gpu=1")]), 24)):
            self.assertEqual((columns(report, *self.NAMES), codes(report)), ([(hours, None)] * 2, ["capacity-unknown"]))
        report = self.ask(self.BUSY_A100, "-g", 4, "--gpu-type", "a100", "--weights", "weights")
        self.assertEqual((columns(report, *self.NAMES), codes(report)), ([(48, 25)] * 2, []))

    def test_hidden_jobs_leave_the_hours_but_no_percentage(self):
        self.write("dump", dump(MAR, APR, [("ann", MAR, MAR + HOUR, 2)], notes=["#warning private-data 1 0 hidden"]))
        self.write("weights", "gpu_type,weight\n,3/2\n")
        report = self.report("2025-03", "-r", "dump", "--weights", "weights", "--show", "users,jobs")
        self.assertEqual(columns(report, "users", "started_jobs", *self.NAMES), [(1, 1, 3, None)] * 2)
        self.assertIn("private-data", codes(report))

    def test_a_configured_table_waits_to_be_shown(self):
        self.env["GPUACCT_CONFIG"] = self.write("site.conf", "weights = weights\n")
        self.assertNotIn("weighted_gpu_hours", self.ask(self.BUSY_A100)["total"])
        shown = "--sinfo", "sinfo", "--show", "weighted"
        self.assertEqual(self.ask(self.BUSY_A100, *shown)["total"]["weighted_used_percent"], 50)
        metrics = self.gpuacct("2025-03-01", "-r", "jobs", *shown, "-f", "prometheus").stdout
        self.assertIn("\ngpuacct_overall_weighted_gpu_seconds 86400\n", metrics)
        self.assertIn('\ngpuacct_weighted_used_ratio{user="ann"} 0.5\n', metrics)


class Jobs(Counted):
    def jobs(self, rows, *arguments):
        return columns(self.ask(rows, "-g", 99, "--show", "jobs", *arguments), "started_jobs", "median_run_seconds")

    def test_a_resized_job_begins_once_and_runs_through_its_sizes(self):
        rows = [row(1, "ann", 10, 110, "gres/gpu=4", "RESIZING"), row(1, "ann", 10, 510, "gres/gpu=2", submit=110)]
        self.assertEqual(self.jobs(rows, "--by", "size"), [(0, None), (1, 500), (1, 500)])
        at_once = [row(1, "ann", 10, 10, "gres/gpu=4", "RESIZING", 0), row(1, "ann", 10, 510, "gres/gpu=2", submit=10)]
        self.assertEqual(self.jobs(at_once), [(1, 500)] * 2)

    def test_a_size_after_the_period_still_lengthens_it(self):
        rows = [row(1, "ann", DAY - 5, 3 * DAY, "gres/gpu=4", "RESIZING"),
                row(1, "ann", DAY - 5, 4 * DAY, "gres/gpu=2", submit=3 * DAY)]
        self.assertEqual(self.jobs(rows), [(1, 3 * DAY + 5)] * 2)

    def test_each_attempt_of_a_requeued_job_begins(self):
        self.assertEqual(self.jobs([row(1, "ann", 0, 10, state="REQUEUED"), row(1, "ann", 50, 71)]), [(2, 15)] * 2)

    def test_a_job_of_no_length_began_but_held_nothing(self):
        rows = [row(1, "ann", 5, 5), row(2, "bob", 0, 9), row(3, "cy", 0, 9, "cpu=1")]
        self.write("rates", "rate,per,minimum\n1,gpu,1h\n2,cpu,\n")
        for more in [], ["--rates", "rates"]:
            report = self.ask([line.replace("gres/", "cpu=1,gres/") for line in rows], "--show", "jobs,users", *more)
            self.assertEqual(columns(report, "started_jobs", "median_run_seconds", "users"),
                             [(1, 9, 1), (1, 0, 0), (2, 4, 1)])

    def test_a_length_is_not_cut_to_the_period_but_ends_now(self):
        rows = [row(1, "ann", -5, 99), row(2, "ann", DAY - 1, DAY + 50), row(3, "bob", DAY - 9, None, state="RUNNING")]
        self.assertEqual(sorted(self.jobs(rows, "--now", "@%d" % (MAR + DAY + 100))), [(1, 51), (1, 109), (2, 80)])

    def test_the_clusters_page_counts_its_users_whatever_its_keys(self):
        self.ask([row(1, "ann", 0, 9), row(2, "ann", 0, 9, account="art"), row(3, "bob", 0, 9), row(4, "cy", 5, 5),
                  row(5, "dee", 0, 9, "cpu=1"), row(6, "eve", 2 * DAY, 3 * DAY)])
        page = "2025-03-01", "-r", "jobs", "-f", "html"
        for more in [], ["--by", "account", "--top", 1], ["--by", "run"]:
            self.assertIn(">2</b><br>Users<", self.gpuacct(*page, *more).stdout)
        self.assertNotIn("<br>Users<", self.gpuacct(*page, "-u", "ann").stdout)


Part = collections.namedtuple("Part", "keys start length is_first seconds weight")


class Model(Counted):
    """Three days, of which a dump knows two. Each run is cut into parts by type and day."""

    WEIGHTS = {"a100": Fraction(1), "h100": Fraction(22, 10), "1g": Fraction(1, 7), "3g": Fraction(3, 7)}
    GPUS = {"a100": 40, "h100": 30, "1g": 70, "3g": 20}
    NAMES = "users", "started_jobs", "median_run_seconds", "weighted_gpu_hours", "weighted_used_percent"

    def make_jobs(self, dice):
        rows, parts = [], []
        for job in range(1, 25):
            user, account = "u%d" % dice.randrange(5), dice.choice(["art", "bio", "law"])
            end = dice.randrange(-DAY, DAY)
            for _attempt in range(dice.choice([1, 1, 2])):
                start = end + dice.randrange(1, 9 * HOUR)
                cuts = [start]
                for _size in range(dice.choice([1, 1, 2, 3])):
                    cuts.append(cuts[-1] + dice.randrange(1, 5 * HOUR))
                cuts = dice.choice([cuts] * 5 + [[start, start], [start, start + 40 * HOUR]])
                end = cuts[-1]
                for since, until in zip(cuts, cuts[1:]):
                    held = {kind: dice.randint(1, 3) for kind in dice.sample(sorted(self.GPUS), dice.randint(1, 2))}
                    rows.append(row(job, user, start, until, ",".join("gres/gpu:%s=%d" % pair for pair in held.items()),
                                    "COMPLETED" if until == end else "RESIZING", since, account))
                    parts += [Part(dict(user=user, account=account, gpu_type=kind, day="2025-03-0%d" % (day + 1)),
                                   (job, start), end - start, since == start and start // DAY == day,
                                   gpus * max(min(until, (day + 1) * DAY) - max(since, day * DAY), 0),
                                   self.WEIGHTS[kind])
                              for kind, gpus in held.items() for day in range(3) if start < 2 * DAY]
        dice.shuffle(rows)
        return rows, [part for part in parts if part.seconds or part.is_first]

    def check(self, line, parts, keys):
        lengths = sorted({part.start: part.length for part in parts if part.is_first}.values())
        days = 2 if "day" not in keys else int(keys["day"] in ("2025-03-01", "2025-03-02"))
        there = days * DAY * sum(self.WEIGHTS[kind] * gpus for kind, gpus in self.GPUS.items()
                                 if keys.get("gpu_type", kind) == kind)
        known = sum(part.seconds * part.weight for part in parts if part.keys["day"] != "2025-03-03")
        wanted = (len({part.keys["user"] for part in parts if part.seconds}), len(lengths),
                  (lengths[(len(lengths) - 1) // 2] + lengths[len(lengths) // 2]) // 2 if lengths else None,
                  round(float(sum(part.seconds * part.weight for part in parts)) / HOUR, 2),
                  round(float(100 * known / there), 2) if there else None)
        self.assertEqual(tuple(line[name] for name in self.NAMES), wanted, line)

    def check_report(self, report, parts, names):
        self.check(report["total"], parts, {})
        for line in report["rows"]:
            keys = {name: line[name] for name in names}
            own = [part for part in parts if line[names[0]] == "(others)" or keys.items() <= part.keys.items()]
            self.check(line, own, keys)
            parts = [part for part in parts if part not in own]
        self.assertEqual(parts, [])

    def test_any_keys_folded_or_not_and_statements(self):
        self.write("capacity", "gpu_type,gpus\n" + "".join("%s,%d\n" % pair for pair in self.GPUS.items()))
        self.write("weights", "gpu_type,weight\nH100,2.2\n1g,1/7\n3g,3/7\n")
        question = ("2025-03-01..2025-03-03 -r dump --capacity capacity --weights weights --show users,jobs").split()
        for seed in range(25):
            dice = random.Random(seed)
            rows, parts = self.make_jobs(dice)
            (self.dir / "dump").unlink(missing_ok=True)
            self.ask([line for line in rows if int(line.split("|")[6]) < MAR + 2 * DAY], "-w", "dump",
                     period="2025-03-01..2025-03-02")
            for fold in [], ["--top", 2], ["--over", "started_jobs=3"], ["--sort", "weighted_gpu_hours", "--top", 3]:
                names = dice.sample(["user", "account", "gpu_type", "day"], dice.randint(1, 3))
                by = "--by", ",".join(names).replace("_", "-")
                with self.subTest(seed=seed, by=by, fold=fold):
                    self.check_report(self.report(*question, *by, *fold), parts, names)
            statements = self.gpuacct(*question, "--each", "account", *by, "-f", "json").stdout.splitlines()
            self.assertEqual(len(statements), len({part.keys["account"] for part in parts}))
            for report in map(json.loads, statements):
                name = report["statement"]["name"]
                with self.subTest(seed=seed, statement=name):
                    self.check_report(report, [part for part in parts if part.keys["account"] == name], names)
