"""promtool must find no fault, not even of style, whatever the keys and measures."""
import shutil
import subprocess

from half_year import FEB, MAR
from harness import DATA, Case
from sites import Job, Node, Site
from small_dumps import FEBRUARY, ODD_NAMES, odd_names, two_users

MARCH = ("2025-03", "--tz", "Europe/Madrid", "-g", "28", "-r", DATA / "lab" / "epoch-2025-03.txt")


class Promtool(Case):
    def samples(self, *arguments):
        promtool = shutil.which("promtool")
        self.assertTrue(promtool, "promtool is missing; run make deps-prometheus")
        self.gpuacct(*arguments, "-o", "gpu.prom")
        metrics = (self.dir / "gpu.prom").read_bytes()
        check = subprocess.run([promtool, "check", "metrics"], input=metrics,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual((check.returncode, check.stdout.decode()), (0, ""))

        pairs = [line.rsplit(" ", 1) for line in metrics.decode().splitlines() if line[0] != "#"]
        # promtool lets a repeated series pass, but the exporter drops it.
        self.assertEqual(len(dict(pairs)), len(pairs))
        return {series: float(value) for series, value in pairs}

    def test_every_key_adds_up_to_the_overall_figure(self):
        for keys in "user", "account,qos", "gpu-type,size", "partition,state", "day,week":
            with self.subTest(keys=keys):
                samples = self.samples(*MARCH, "--by", keys)
                self.assertEqual(samples["gpuacct_overall_gpu_seconds"], 41182111)
                self.assertEqual(sum(value for series, value in samples.items()
                                     if series.startswith("gpuacct_gpu_seconds{")), 41182111)
                self.assertAlmostEqual(samples["gpuacct_overall_used_ratio"], 41182111 / 74894400)

    def test_every_measure(self):
        samples = self.samples(*MARCH, "--show", "capacity,peak,wait,failed,shards", "--top", 3)
        self.assertEqual(samples['gpuacct_available_gpu_seconds{user="(others)"}'], 74894400)

    def test_causes_weights_users_and_jobs(self):
        site = Site(FEB, MAR, [Node("n1", {"a100": 4})], [Job(["n1"], FEB, FEB + 70, {"a100": 1}, cpus=16)])
        samples = self.samples("2025-02", "-r", self.write("dump", site.dump()), "--show", "unused,users,jobs",
                               "--weights", self.write("weights.csv", "gpu_type,weight\na100,1/7\n"))
        self.assertEqual([samples['gpuacct_%s{gpu_type="a100"}' % name]
                          for name in ("stranded_gpu_seconds", "weighted_gpu_seconds", "users", "median_run_seconds")],
                         [210, 10, 1, 70])

    def test_charges_and_allowances(self):
        priced = FEBRUARY + ("-r", self.write("jobs.txt", two_users()),
                             "--rates", self.write("rates.csv", "rate\n0.25\n"))
        for kind, allowance in ("cost", 24), ("gpu_hours", 96):
            with self.subTest(kind=kind):
                budgets = self.write("budgets.csv", "user,%s\nalice,%d\n" % (kind, allowance))
                samples = self.samples(*priced, "--budgets", budgets)
                self.assertEqual(samples["gpuacct_overall_cost"], 18)
                self.assertEqual(samples['gpuacct_budget_used_ratio{user="alice"}'], 0.5)
        self.assertEqual(samples['gpuacct_budget_remaining_gpu_seconds{user="alice"}'], 48 * 3600)

    def test_labelled_files_share_no_series(self):
        month, week = (self.samples(*MARCH, "--prometheus-label", "period=" + name) for name in ("month", 'a "week"'))
        self.assertEqual(month['gpuacct_overall_gpu_seconds{period="month"}'], 41182111)
        self.assertEqual(set(month) & set(week), set())

    def test_a_statement(self):
        self.gpuacct(*FEBRUARY, "-r", self.write("jobs.txt", odd_names()), "--each", "user", "-o", "each/{}.prom")
        files = list((self.dir / "each").iterdir())
        self.assertEqual(len(files), len(ODD_NAMES))
        for path in files:
            check = subprocess.run(["promtool", "check", "metrics"], input=path.read_bytes(), capture_output=True)
            self.assertEqual((check.returncode, check.stderr), (0, b""), path.name)

    def test_odd_names(self):
        samples = self.samples(*FEBRUARY, "-r", self.write("jobs.txt", odd_names()))
        self.assertEqual(samples['gpuacct_gpu_seconds{user="漢字"}'], 86400)

    def test_no_jobs_and_no_capacity(self):
        samples = self.samples("2025-01", "-r", self.write("jobs.txt", two_users()))
        self.assertEqual(samples["gpuacct_overall_gpu_seconds"], 0)
        self.assertEqual(samples['gpuacct_warnings{code="capacity-unknown"}'], 1)
        self.assertNotIn("gpuacct_overall_used_ratio", samples)
