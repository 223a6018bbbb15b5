"""Busy time, memory and energy, from jobstats and from records."""
import json
import random
import re
import shlex

from harness import DATA, ROOT, Case, codes
from readings import ALL, DAY, GIB, HOUR, T0, jobstats, packed, record, sacct, split, write_records
from replayed import LATER, ReplayedCase

FEBRUARY = ("2025-02", "-g", "8")


class BusyCase(Case):
    def given(self, runs, *records):
        self.write("jobs", sacct(*runs))
        write_records(self.dir / "records", *records)

    def ask(self, *arguments):
        return self.report(*FEBRUARY, "-r", "jobs", "--busy-from", "records", *ALL, *arguments)


class Records(BusyCase):
    def two_users(self):
        """ann has a GPU half busy and one that does nothing; half of bob's hour is measured."""
        self.given([{"AllocTRES": "gres/gpu=2"}, {"User": "bob", "JobID": "7_3", "JobIDRaw": 9}],
                   record(1, T0, T0 + HOUR, 0.5, watts=300, memory=3 * GIB),
                   record(1, T0, T0 + HOUR, 0, "gpu01:1", watts=100, memory=GIB),
                   record(9, T0, T0 + 1800, 1, "gpu02:0"))

    def test_each_column(self):
        self.two_users()
        report = self.ask()
        self.assertEqual([list(row.values())[5:] for row in report["rows"]],
                         [[1800, 5400, 0, 25, 3600, 3 * GIB, 400 * HOUR, 7200],
                          [1800, 0, 1800, 100, 0, None, None, 0]])
        self.assertEqual(split(report["total"]), (3600, 5400, 1800))
        self.assertEqual(codes(report), [])

    def test_each_format(self):
        self.two_users()
        shown = {name: self.gpuacct(*FEBRUARY, "-r", "jobs", "--busy-from", "records", *ALL, "-f", name).stdout
                 for name in ("text", "html", "csv", "prometheus")}
        for name in "text", "html":
            for words in ("some kernel was running", "0.50 GPU-hours (16.67%) were unmeasured",
                          "(GiB)", "3.00", "(kWh)", "0.40"):
                self.assertIn(words, shown[name])
        self.assertIn(",1800,0,1800,100.00,0,,,0", shown["csv"])
        self.assertIn('gpuacct_busy_ratio{user="ann"} 0.25\n', shown["prometheus"])
        self.assertIn("gpuacct_overall_energy_joules 1440000\n", shown["prometheus"])

    def test_no_reading_is_not_idle(self):
        self.given([{}], record(2, T0, T0 + HOUR), record(1, T0, T0 + HOUR, cluster="annex"),
                   record(1, T0 + HOUR, T0 + DAY))
        report = self.ask()
        for row in report["rows"][0], report["total"]:
            self.assertEqual(list(row.values())[-8:], [None, None, HOUR] + [None] * 5)
        self.assertEqual(codes(report), ["busy-unknown"])
        self.assertEqual(codes(self.report(*FEBRUARY, "-r", "jobs", "--busy-from", "missing")), [])
        self.refused(*FEBRUARY, "-r", "jobs", "--busy-from", "missing", *ALL, saying=["--busy-from", "missing"])

    def test_attempts_stay_apart(self):
        self.given([{"State": "REQUEUED", "End": T0 + 300}, {"Start": T0 + 500, "End": T0 + 900}],
                   record(1, T0, T0 + 300, 0), record(1, T0 + 500, T0 + 900, 1))
        rows = self.ask("--by", "run")["rows"]
        self.assertEqual([(*split(row), row["never_busy_gpu_seconds"]) for row in rows],
                         [(400, 0, 0, 0), (0, 300, 0, 300)])

    def test_never_busy_goes_as_far_as_the_period(self):
        self.given([{"End": T0 + 2 * DAY}], record(1, T0, T0 + DAY, 0), record(1, T0 + DAY, T0 + 2 * DAY, 0.1))
        self.assertEqual(self.ask("--by", "day")["total"]["never_busy_gpu_seconds"], 0)
        first = self.report("2025-02-03", "-r", "jobs", "--busy-from", "records", *ALL)
        self.assertEqual(first["total"]["never_busy_gpu_seconds"], DAY)

    def test_no_more_counts_than_was_held(self):
        self.given([{}], *(record(1, T0 - 900, T0 + DAY, 1, "gpu01:%d" % (i // 2), watts=100) for i in range(6)))
        total = self.ask()["total"]
        self.assertEqual((*split(total), total["energy_joules"]), (HOUR, 0, 0, 100 * HOUR))

    def test_the_source_that_measured_more_counts(self):
        # Records are whole for the first half hour, and have half of the second.
        self.given([{"AdminComment": jobstats([20])}], record(1, T0, T0 + 1800, 1, "node:4", watts=100),
                   record(1, T0 + 1800, T0 + HOUR, 1, "node:4", watts=100, share=0.5))
        total = self.ask()["total"]
        self.assertEqual(split(total), (1800 + 360, 1440, 0))
        self.assertEqual((total["energy_joules"], total["energy_gpu_seconds"]), (270000, 2700))

    def test_a_damaged_line_loses_only_itself(self):
        self.given([{}], record(1, T0, T0 + HOUR, 1))
        file = self.dir / "records/2025-02-03/lab.gpu01.csv"
        file.write_text(file.read_text()[:-5])
        report = self.ask()
        self.assertEqual((split(report["total"]), codes(report)), ((2700, 0, 900), ["rows-skipped"]))

    def test_a_dump_keeps_them(self):
        self.two_users()
        expected = self.ask()["rows"]
        self.gpuacct(*FEBRUARY, "-r", "jobs", "--busy-from", "records", "-w", "dump")
        first = (self.dir / "dump").read_text()
        self.gpuacct("-r", "dump", "-r", "dump", "--busy-from", "records", "-w", "dump")
        self.assertEqual((self.dir / "dump").read_text(), first)
        self.assertEqual(self.report("-r", "dump", *ALL)["rows"], expected)
        self.gpuacct("-r", "dump", "-u", "bob", "-w", "bob")
        self.assertEqual((self.dir / "bob").read_text().count("#reading"), 2)

        self.refused(*FEBRUARY, "-r", "jobs", "-w", "dump", saying=["busy time of 2 runs", "--replace"])
        self.assertEqual((self.dir / "dump").read_text(), first)
        self.gpuacct(*FEBRUARY, "-r", "jobs", "-w", "dump", "--replace")
        self.assertNotIn("#reading", (self.dir / "dump").read_text())

        self.write("damaged", first.replace(" 900 900 900 450000 ", " 900 900 900 950000 ", 1))
        line = first[:first.index(" 900 900 900 450000 ")].count("\n") + 1
        self.refused("-r", "damaged", *ALL, saying=["damaged:%d" % line, "#reading"])
        self.assertEqual(self.report("-r", "damaged")["total"]["gpu_seconds"], 3 * HOUR)


class LargeDump(BusyCase):
    def test_readings_that_fill_many_chunks(self):
        self.given([{"End": T0 + 20 * DAY, "AllocTRES": "gres/gpu=8"}],
                   *(record(1, T0, T0 + 20 * DAY, 0.25, "gpu01:%d" % gpu) for gpu in range(8)))
        self.ask("-w", "dump")
        text = (self.dir / "dump").read_text()
        self.assertGreater(len(text), 3 << 18)
        self.write("damaged", text.replace(" 0 0\n#end", " 0\n#end"))
        for threads in 1, 4:
            env = {"GPUACCT_THREADS": threads}
            self.assertEqual(split(self.report("-r", "dump", *ALL, env=env)["total"]), (40 * DAY, 120 * DAY, 0))
            self.assertEqual(self.report("-r", "dump", env=env)["total"]["gpu_seconds"], 160 * DAY)
            self.refused("-r", "damaged", *ALL, env=env, saying="damaged:%d:" % (text.count("\n") - 1))

    def test_readings_count_once_in_any_order_of_theirs_and_of_the_runs(self):
        rng, jobs = random.Random(1), range(1, 61)
        self.given([{"JobID": job, "End": T0 + 2 * DAY, "AllocTRES": "gres/gpu=2"} for job in rng.sample(jobs, 60)],
                   *(record(job, T0, T0 + 2 * DAY, job % 5 / 4, "gpu%d:%d" % (job, gpu))
                     for job in jobs if job % 7 for gpu in range(2)))
        self.ask("-w", "dump")
        *lines, end = (self.dir / "dump").read_text().splitlines(True)
        readings = 2 * [line for line in lines if line.startswith("#reading")]
        rng.shuffle(readings)
        self.write("shuffled", "".join([line for line in lines if not line.startswith("#reading")] + readings + [end]))
        expected = {str(job): (job % 5 * DAY, (4 - job % 5) * DAY, 0) if job % 7 else (0, 0, 4 * DAY) for job in jobs}
        for threads in 1, 4:
            report = self.report("-r", "shuffled", *ALL, "--by", "run", env={"GPUACCT_THREADS": threads})
            self.assertEqual({row["job"]: split(row) for row in report["rows"]}, expected)

    def test_the_others_and_the_total_leave_out_the_earlier_period(self):
        self.given([{"JobID": job, "User": "user%d" % job, "Start": T0, "End": T0 + DAY + job * HOUR,
                     "AllocTRES": "gres/gpu=1"} for job in (1, 2, 3)],
                   *(record(job, T0, T0 + DAY + job * HOUR, 0.5, "gpu01:%d" % job) for job in (1, 2, 3)))
        self.ask("-w", "dump")
        report = self.report("-r", "dump", "--since", "@%d" % (T0 + DAY), "--until", "@%d" % (T0 + 2 * DAY),
                             "--show", "energy,busy", "--top", 1, "--compare")
        self.assertEqual([row["busy_gpu_seconds"] for row in report["rows"] + [report["total"]]], [5400, 5400, 10800])


class Jobstats(ReplayedCase):
    def total(self, comment, **run):
        self.write("jobs", sacct({"AdminComment": comment, "AllocTRES": "gres/gpu=2", "NodeList": "gpu[01-02]", **run}))
        return self.report(*FEBRUARY, "-r", "jobs", *ALL)["total"]

    def test_summaries(self):
        lines = (DATA / "jobstats.tsv").read_text().splitlines()
        comments = dict(line.split("\t")[:2] for line in lines)
        for name, expected in {"one-idle-of-two": (3150, 4050, 0, 3600, 40 * GIB),
                               "two-nodes": (1800 + 918, 4482, 0, 0, 20 * GIB),
                               "no-utilisation": (None, None, 7200, None, 10 * GIB),
                               "one-gpu-missing": (360, 3240, 3600, 0, 20 * GIB)}.items():
            total = self.total(comments[name])
            self.assertEqual((*split(total), total["never_busy_gpu_seconds"], total["peak_memory_bytes"]),
                             expected, name)

    def test_other_comments_leave_a_run_unmeasured(self):
        good = jobstats([50, 50])
        self.assertEqual(split(self.total(good)), (HOUR, HOUR, 0))
        for comment in ("JS1:Short", "JS1:None", "JS1:", '{"a": "b|c"}', good[:-12], good.lower(), good[:40] + "!" + good[41:],
                        packed("[]"), packed("{"), packed('{"nodes": {"a": 1, "b": {"gpu_utilization": [1]}}}'),
                        jobstats([-1, 100.1]), jobstats(["50", None]), jobstats([float("nan")]),
                        packed('{"nodes": {"a": {"gpu_utilization": {"0": 5}}}}' + " " * (4 << 20))):
            self.assertEqual(split(self.total(comment)), (None, None, 2 * HOUR), comment[:60])

    def test_what_its_real_encoder_wrote(self):
        """Of two GPUs, the first was at 75% with 1 GiB, and the second idle with 2 GiB."""
        rows = self.report("--since", "@1798581600", "--until", "@1798582200", "--now", "@1798590000", "-g", "8",
                           "-r", DATA / "busy" / "jobstats-sacct.txt", "--by", "run", *ALL)["rows"]
        self.assertEqual({row["job"]: (*split(row), row["never_busy_gpu_seconds"], row["peak_memory_bytes"])
                          for row in rows},
                         {"1": (31, 51, 0, 41, 2 * GIB), "2_1": (20, 6, 0, 0, GIB), "2_2": (0, 26, 0, 26, 2 * GIB)})

    def test_it_tells_only_of_its_own_seconds(self):
        self.assertEqual(split(self.total(jobstats([100, 0], HOUR - 10))), (HOUR - 10, HOUR - 10, 20))
        self.assertEqual(split(self.total(jobstats([100, 0], HOUR + 10))), (HOUR, HOUR, 0))

    def test_the_last_attempts_summary_says_nothing_of_earlier_ones(self):
        attempts = (T0, T0 + 600), (T0 + HOUR, T0 + 4 * HOUR), (T0 + 5 * HOUR, T0 + 6 * HOUR)
        self.write("jobs", sacct(*({"Start": start, "End": end, "AdminComment": jobstats([0], HOUR)}
                                   for start, end in attempts)))
        rows = self.report(*FEBRUARY, "-r", "jobs", "--by", "run", "--sort", "start", *ALL)["rows"]
        self.assertEqual(list(map(split, rows)), [(0, 0, 600), (0, 0, 3 * HOUR), (0, HOUR, 0)])

    def test_a_file_with_no_cluster_or_raw_id(self):
        self.write("jobs", "User|JobID|AdminComment|Start|End|AllocTRES\n" + "".join(
            "ann|5_%d|%s|%d|%d|gres/gpu=1\n" % (task, jobstats([task]), T0, T0 + HOUR) for task in (10, 20)))
        first = self.report(*FEBRUARY, "-r", "jobs", "--by", "run", *ALL, "-w", "dump")["rows"]
        self.assertEqual([row["busy_percent"] for row in first], [10, 20])
        self.assertEqual(self.report("-r", "dump", "--by", "run", *ALL)["rows"], first)
        self.refused(*FEBRUARY, "-r", "jobs", "-w", "jobs", saying="a dump does not keep")

    def test_json(self):
        jobs = [{"job_id": number, "user": "ann", "comment": {"administrator": comment},
                 "time": {"start": T0, "end": T0 + HOUR},
                 "tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 1}]}}
                for number, comment in enumerate([jobstats([25]), None, {"odd": 1}], 1)]
        self.write("jobs", json.dumps({"jobs": jobs}))
        self.assertEqual(split(self.report(*FEBRUARY, "-r", "jobs", *ALL)["total"]), (900, 2700, 7200))

    def test_live_and_from_the_cache_and_archive(self):
        run = {"Submit": T0, "Eligible": T0, "Start": T0, "End": T0 + HOUR, "AllocTRES": "gres/gpu=1"}
        self.answer_jobs({**run, "JobID": 1, "AdminComment": jobstats([25])},
                         {**run, "JobID": 2, "AdminComment": "two\nlines|"}, LATER)
        self.gpuacct("2025-02")
        self.assertNotIn("AdminComment", "".join(self.calls("sacct")))
        self.gpuacct("2025-02", "--cache", "cache")
        self.gpuacct("archive", "weeks", "2025-02")
        self.assertEqual(split(self.report("2025-02", *ALL)["total"]), (900, 2700, HOUR))
        self.answer_jobs()
        for source in ("--cache", "cache"), ("--archive", "weeks"):
            self.assertEqual(split(self.report("2025-02", *source, *ALL)["total"]), (900, 2700, HOUR))


class Doubt(ReplayedCase):
    """Stored readings and summaries that may be another job's. tests/prometheus has fresh ones."""

    SOURCES = [(), ("--busy-from", "records")]

    def check(self, why, expected, *arguments):
        write_records(self.dir / "records")
        for source in self.SOURCES:
            total = self.report(*FEBRUARY, *arguments, *source, *ALL)["total"]
            self.assertEqual((total["busy_gpu_seconds"] or 0, total["unmeasured_gpu_seconds"],
                              total["peak_memory_bytes"]), expected, why)

    def test_a_dump(self):
        """Jobs 1 and 2 each hold a GPU for an hour. A reading is (job, GPU, from, to, busy)."""
        own, busy = (1, "n1:0", 0, HOUR, 0), (0, HOUR, 1)
        for why, nodes, readings, expected in [
                ("another node", "n1", [own, (1, "n2:0", *busy)], (0, HOUR, GIB)),
                ("only another node", "n1", [(1, "N2.example.org:0", *busy)], (0, 2 * HOUR, None)),
                ("a pod beside the node", "n1", [own, (1, "pod:0", *busy)], (0, HOUR, GIB)),
                ("only a pod", "n1", [(1, "pod:0", *busy)], (HOUR, HOUR, 9 * GIB)),
                ("no NodeList", "", [(1, "n2:0", *busy)], (HOUR, HOUR, 9 * GIB)),
                ("too many", "", [own, (1, "n2:0", *busy)], (0, 2 * HOUR, None)),
                ("one name in two domains", "n1", [(1, "n1.a:0", 0, HOUR, 0), (1, "n1.b:0", *busy)],
                 (0, 2 * HOUR, None)),
                ("one after the other", "n1", [(1, "n1:0", 0, 600, 0), (1, "n1:1", 600, HOUR, 1)],
                 (3000, HOUR, 9 * GIB)),
                ("too many for a while", "n1", [(1, "n1:0", 0, 600, 0), (1, "n1:0", 600, HOUR, 0),
                                                (1, "n1:1", 0, 60, 1)], (0, HOUR + 600, GIB)),
                ("two jobs", "n2", [(1, "n2:0", *busy), (2, "n2:0", *busy)], (0, 2 * HOUR, None)),
                ("a label that is dropped disputes nothing", "n1", [(1, "n2:0", *busy), (2, "n2:0", *busy)],
                 (HOUR, HOUR, 9 * GIB))]:
            self.write("jobs", sacct({"NodeList": nodes}, {"JobID": 2, "NodeList": "n2"}))
            self.gpuacct(*FEBRUARY, "-r", "jobs", "-w", "dump", "--replace")
            lines = (self.dir / "dump").read_text().splitlines(keepends=True)
            lines[-1:-1] = ["#reading dcgm-exporter lab %d %s %d %d %d 0 %d 0 %d\n"
                            % (job, gpu, T0 + since, until - since, until - since, (until - since) * 1000 * share,
                               (1 + 8 * share) * GIB) for job, gpu, since, until, share in readings]
            self.write("old", "".join(lines))
            self.check(why, expected, "-r", "old")
            self.gpuacct("-r", "old", "-w", "old")
            self.assertEqual((self.dir / "old").read_text().count("#reading"), len(readings), why)

    def test_a_dump_of_some_runs_has_none_that_the_others_put_in_doubt(self):
        self.write("jobs", sacct({"AdminComment": jobstats([100]), "NodeList": "gpu02"}, {"JobID": 2, "User": "bob"}))
        self.assertIn("every reading may be another job's", self.gpuacct(*FEBRUARY, "-r", "jobs", *ALL).stderr)
        self.assertEqual(self.gpuacct(*FEBRUARY, "-r", "jobs", "-u", "ann", "-w", "dump").stderr, "")
        self.check("ann's", (0, HOUR, None), "-r", "dump")

    def test_summaries_from_slurm(self):
        def job(number, **nodes):
            summary = {"nodes": {name: {"gpu_utilization": dict(enumerate(each))} for name, each in nodes.items()}}
            return {"JobID": number, "NodeList": "n1", "Submit": T0, "Eligible": T0, "Start": T0, "End": T0 + HOUR,
                    "AdminComment": packed(json.dumps(summary))}

        for why, jobs, expected in [("another node", [job(1, n1=[25], n2=[100])], (900, 0, None)),
                                    ("too many", [job(1, n1=[25, 100])], (0, HOUR, None)),
                                    ("slices of one card", [job(1, n1=[25]), job(2, n1=[50])], (2700, 0, None))]:
            self.answer_jobs(*jobs)
            self.check(why, expected)
        self.assertIn("NodeList", "".join(self.calls("sacct")))


class Manual(ReplayedCase):
    def example(self, words):
        line = re.search(r"gpuacct (last-week .*%s.*)" % words, (ROOT / "man" / "gpuacct-busy.7").read_text()).group(1)
        return self.gpuacct(*shlex.split(line), "--now", "@%d" % (T0 + 8 * DAY))

    def test_each_user_is_mailed_their_idle_runs(self):
        # Idle GPU-hours: ann 24 + 2.4, bob 12, and for cyd nothing is known.
        runs = [("ann", 7001, jobstats([0], DAY)), ("ann", 7002, jobstats([90], DAY)),
                ("bob", 7003, jobstats([50], DAY)), ("cyd", 7004, "JS1:None")]
        self.answer_jobs(*({"User": user, "JobID": job, "AdminComment": comment, "Submit": T0, "Eligible": T0,
                            "Start": T0, "End": T0 + DAY} for user, job, comment in runs))
        self.stand_in("sendmail", 'echo "$@" >>recipients; cat >>mail')
        self.example("--each")
        self.assertEqual((self.dir / "recipients").read_text(), "-i -- ann@example.org\n")
        mail = (self.dir / "mail").read_text()
        self.assertEqual(set(re.findall(r"\b700\d\b", mail)), {"7001", "7002"})
        self.assertIn("26.40", mail)
        self.assertEqual(re.findall(r"\b700\d\b", self.example("--sort").stdout), ["7001", "7003", "7002", "7004"])


class Properties(BusyCase):
    SUMS = ("busy_gpu_seconds", "idle_gpu_seconds", "unmeasured_gpu_seconds", "energy_joules", "energy_gpu_seconds")

    def invent(self, rng):
        runs, records = [], []
        for job in range(1, 25):
            start = T0 + rng.randrange(3 * DAY)
            for attempt in range(rng.choice([1, 1, 2])):
                end = start + rng.choice([rng.randrange(1, 2000), rng.randrange(1, DAY)])
                a, b = rng.randrange(1, 3), rng.choice([0, 0, 1])
                runs.append({"JobID": job, "User": rng.choice("abc"), "Start": start, "End": end,
                             "NodeList": rng.choice(["gpu01", "gpu[01-02]"]),
                             "AllocTRES": "gres/gpu:a=%d,gres/gpu:b=%d,gres/gpu=%d" % (a, b, a + b),
                             "AdminComment": jobstats([rng.choice([0, 33.3, 100]) for _ in range(rng.randrange(3))],
                                                      end - start + rng.randrange(-70, 70))})
                records += [record(job, start + rng.randrange(-999, 999), end + rng.randrange(-999, 999),
                                   rng.choice([0, 1, rng.random()]), "gpu01:%d" % rng.randrange(4),
                                   rng.choice([0, 337]), share=rng.choice([1, rng.random()]))
                            for _ in range(rng.randrange(5))]
                start = end + rng.randrange(200)
        self.given(runs, *records)

    def sums(self, rows):
        for row in rows:
            self.assertEqual(sum(part or 0 for part in split(row)), row["gpu_seconds"], row)
            self.assertGreaterEqual(min(row[name] or 0 for name in self.SUMS), 0, row)
            self.assertLessEqual(row["never_busy_gpu_seconds"] or 0, row["idle_gpu_seconds"] or 0, row)
            self.assertLessEqual(row["energy_gpu_seconds"] or 0, row["gpu_seconds"], row)
        return [sum(row[name] or 0 for row in rows) for name in self.SUMS]

    def test_busy_idle_and_unmeasured_are_the_held_time_for_any_keys_and_split(self):
        for seed in range(4):
            with self.subTest(seed):
                rng = random.Random(seed)
                self.setUp()
                self.invent(rng)
                whole = self.sums([self.ask("-w", "dump")["total"]])
                self.assertGreater(min(whole), 0)
                for _ in range(6):
                    keys = rng.sample(["user", "gpu-type", "day", "week", "size", "run", "state", "node", "hour"], rng.randrange(1, 4))
                    self.assertEqual(self.sums(self.ask("--by", ",".join(keys), *rng.choice([[], ["--top", "2"]]))["rows"]),
                                     whole, keys)
                edges = [T0] + sorted(rng.sample(range(T0 + 1, T0 + 4 * DAY), 5)) + [T0 + 7 * DAY]
                parts = [self.report("--since", "@%d" % since, "--until", "@%d" % until, "-r", "dump", *ALL)["total"]
                         for since, until in zip(edges, edges[1:])]
                self.assertEqual(self.sums(parts), whole, edges)
