"""Whose a sample is. One that may be another job's is unmeasured, never busy and never idle."""
import re
import shutil

from harness import DATA, codes
from readings import ALL, GIB, HOUR, T0, sacct, split
from servers import PrometheusCase, VictoriaMetricsCase, request

END = T0 + 3 * HOUR

# Each exporter's metrics for busy time, memory and power, with what they say for 100%, a GiB and a
# watt; its labels for a job, a GPU and a node; and how long its values may be the last job's.
DCGM = ([("DCGM_FI_DEV_GPU_UTIL", 100), ("DCGM_FI_DEV_FB_USED", 1024), ("DCGM_FI_DEV_POWER_USAGE", 1)],
        'hpc_job="%s",gpu="%d",Hostname="%s"', 60)
SLICES = ([("DCGM_FI_PROF_GR_ENGINE_ACTIVE", 1), *DCGM[0][1:]],
          'hpc_job="%s",gpu="0",GPU_I_ID="%d",Hostname="%s"', 60)
NVIDIA = ([("nvidia_gpu_duty_cycle", 100), ("nvidia_gpu_memory_used_bytes", GIB),
           ("nvidia_gpu_power_usage_milliwatts", 1000)],
          'jobid="%s",minor_number="%d",instance="%s:9445"', 0)
AMD = ([("gpu_gfx_activity", 100), ("gpu_used_vram", 1024), ("gpu_power_usage", 1)],
       'job_id="%s",gpu_id="%d",hostname="%s"', 15)
IDLE, BUSY = (0, 1, 100), (1, 70, 700)
UNMEASURED = 0, 0, 3 * HOUR, None, None


def gpu(exporter, job, values, node="n1", index=0, since=T0, until=END, step=30, more="", prefix=""):
    """The samples of a steady GPU, which is scraped at 7 s past each step."""
    labels = exporter[1] % (job, index, node) + more
    return [("%s%s{%s}" % (prefix, name, labels), t, value * unit)
            for t in range(since + (7 - since) % step, until, step)
            for (name, unit), value in zip(exporter[0], values)]


def run(job, nodes="n1", gpus=1, since=T0, until=END, **more):
    return {"JobID": job, "NodeList": nodes, "Start": since, "End": until,
            "AllocTRES": "gres/gpu=%d" % gpus, **more}


def steady(values, exporter, gpus=1, held=3 * HOUR):
    """What `figures` is for a run all of whose GPUs have these values."""
    busy, memory, watts = values
    seen = (held - exporter[2]) * gpus
    return seen * busy, seen * (1 - busy), held * gpus - seen, memory * GIB, seen * watts


def figures(row):
    return (*(seconds or 0 for seconds in split(row)), row["peak_memory_bytes"], row["energy_joules"])


class Asking:
    def ask(self, url):
        return ("2025-02", "--tz", "UTC", "-g", "99", "-r", "jobs", "--by", "run", *ALL,
                "--busy-from", url)

    def rows(self, url, runs, *more):
        """Figures by job, and then by time."""
        self.write("jobs", sacct(*runs))
        rows = self.report(*self.ask(url), *more)["rows"]
        return [figures(row) for row in sorted(rows, key=lambda row: (int(row["job"]), row["start"]))]


class Whose(Asking):
    def test_a_label_left_on_another_node(self):
        exporters = DCGM, NVIDIA, AMD
        spellings = "n%d", "n%d.example.org", "N%d.Example.ORG"
        cases = [(exporter, spelling) for exporter in exporters for spelling in spellings]
        url = self.serve(sample for job, (exporter, spelling) in enumerate(cases, 1)
                         for node, values in ((100 + job, BUSY), (job, IDLE))
                         for sample in gpu(exporter, job, values, spelling % node))
        for nodes in "n%d", "N%d.lab":
            self.assertEqual(self.rows(url, [run(job + 1, nodes % (job + 1)) for job in range(9)]),
                             [steady(IDLE, exporter) for exporter, _ in cases])

    def test_it_does_not_stand_in_for_a_node_that_is_not_scraped(self):
        url = self.serve(gpu(DCGM, 1, IDLE, "n1") + gpu(DCGM, 1, BUSY, "n3") + gpu(DCGM, 2, BUSY, "n3"))
        idle = steady(IDLE, DCGM)
        self.assertEqual(self.rows(url, [run(1, "n[1-2]", 2), run(2, "n3")]),
                         [(0, idle[1], idle[2] + 3 * HOUR, *idle[3:]), steady(BUSY, DCGM)])

    def test_an_attempt_leaves_its_label_on_its_node(self):
        half = T0 + 5000
        url = self.serve(gpu(DCGM, 1, BUSY, "n1") + gpu(DCGM, 1, IDLE, "n2", since=half))
        self.assertEqual(self.rows(url, [run(1, "n1", until=half), run(1, "n2", since=half)]),
                         [steady(BUSY, DCGM, held=5000), steady(IDLE, DCGM, held=END - half)])

    def test_names_that_are_no_nodes(self):
        pod = ',instance="%s:9400"'
        url = self.serve(
            gpu(DCGM, 1, BUSY, "exporter-x7k2p") + gpu(DCGM, 1, BUSY, "exporter-9fq4z")
            + gpu(NVIDIA, 2, BUSY, "10.0.0.3") + gpu(NVIDIA, 2, BUSY, "[fd00::4]")
            + gpu(NVIDIA, 3, BUSY, "n5") + gpu(NVIDIA, 3, BUSY, "10.0.0.6")
            # Only the address tells where it is; then nothing does, and every node has one name.
            + gpu(DCGM, 4, IDLE, "pod-a", more=pod % "n7") + gpu(DCGM, 4, BUSY, "pod-b", more=pod % "n1")
            + gpu(DCGM, 5, BUSY, "localhost", more=',UUID="a"')
            + gpu(DCGM, 5, BUSY, "localhost", more=',UUID="b"')
            + gpu(DCGM, 6, IDLE, "localhost", more=',UUID="c"')
            # Its pod is replaced.
            + gpu(DCGM, 7, BUSY, "pod-c", until=T0 + 5010) + gpu(DCGM, 7, BUSY, "pod-d", since=T0 + 5010)
            + gpu(DCGM, 8, IDLE, "pod-e") + gpu(DCGM, 8, BUSY, "pod-f"))
        runs = [run(1, "n[1-2]", 2), run(2, "n[3-4]", 2), run(3, "n[5-6]", 2), run(4, "n7"),
                run(5, "n[8-9]", 2), run(6, "n10"), run(7, "n11"), run(8, "n12")]
        self.assertEqual(self.rows(url, runs),
                         [steady(BUSY, DCGM, 2), steady(BUSY, NVIDIA, 2), steady(BUSY, NVIDIA, 2),
                          steady(IDLE, DCGM), steady(BUSY, DCGM, 2), steady(IDLE, DCGM),
                          steady(BUSY, DCGM), UNMEASURED])

    def test_a_uuid_tells_which_names_are_one_gpu(self):
        lower, upper, middle = ',uuid="%s"', ',UUID="GPU-%s"', T0 + 5000
        url = self.serve(
            gpu(NVIDIA, 1, BUSY, "n1", more=lower % "GPU-a") + gpu(NVIDIA, 1, BUSY, "n1.lab", more=lower % "GPU-a")
            # The new pod is first scraped 10 s after the old one's last sample.
            + gpu(DCGM, 2, BUSY, "pod-a", until=middle, more=upper % "b")
            + [(s, t - 20, v)
               for s, t, v in gpu(DCGM, 2, BUSY, "pod-b", since=middle, until=END + 30, more=upper % "b")]
            # Two devices that have one name, and two jobs across two nodes that do.
            + gpu(NVIDIA, 3, BUSY, "n3", more=lower % "MIG-c") + gpu(NVIDIA, 4, IDLE, "n3", more=lower % "MIG-d")
            + [sample
               for job, values, node, index in ((5, BUSY, 5, 0), (5, BUSY, 6, 1), (6, IDLE, 5, 1), (6, IDLE, 6, 0))
               for sample in gpu(DCGM, job, values, "localhost", index, more=upper % (10 * node + index))]
            + gpu(AMD, 7, IDLE, "n7", more=',serial_number="0"') + gpu(AMD, 7, BUSY, "n1", more=',serial_number="0"'))
        runs = [run(1), run(2, "n2"), run(3, "n3"), run(4, "n3"), run(5, "n[5-6]", 2), run(6, "n[5-6]", 2),
                run(7, "n7")]
        self.assertEqual(self.rows(url, runs),
                         [steady(BUSY, NVIDIA), steady(BUSY, DCGM), steady(BUSY, NVIDIA), steady(IDLE, NVIDIA),
                          steady(BUSY, DCGM, 2), steady(IDLE, DCGM, 2), steady(IDLE, AMD)])

    def test_resized_and_heterogeneous_jobs_and_one_beside_shards(self):
        middle = T0 + 5000
        url = self.serve(gpu(NVIDIA, 1, IDLE) + gpu(NVIDIA, 1, IDLE, "n2", until=middle + 20)
                         + gpu(NVIDIA, 2, BUSY, "n2", since=middle) + gpu(NVIDIA, 3, BUSY, "n3")
                         + gpu(NVIDIA, 4, IDLE, "n3", 1) + gpu(NVIDIA, 5, BUSY, "n3", 2)
                         + gpu(NVIDIA, 6, BUSY, "n3", 2))
        self.write("jobs", sacct(
            run(1, "n[1-2]", 2, until=middle, State="RESIZING"), run(1, Submit=middle), run(2, "n2", since=middle),
            run("3+0", "n3", JobIDRaw=3), run("3+1", "n3", JobIDRaw=4),
            *(run(job, "n3", AllocTRES="gres/shard=2") for job in (5, 6))))
        self.assertEqual(split(self.report(*self.ask(url))["total"]), (5800 + 3 * HOUR, 5000 + 6 * HOUR, 0))

    def test_another_clusters_job_with_the_same_id(self):
        named = ',cluster_name="%s"'
        url = self.serve(gpu(AMD, 1, IDLE, more=named % "lab") + gpu(AMD, 1, BUSY, more=named % "annex")
                         + gpu(AMD, 2, BUSY, "x2", more=named % "annex"))
        self.assertEqual(self.rows(url, [run(1), run(2, "n2")]), [steady(IDLE, AMD), UNMEASURED])
        self.assertEqual(self.rows(url, [run(1), run(1, since=T0 + 1, Cluster="annex")]),
                         [steady(IDLE, AMD), steady(BUSY, AMD, held=3 * HOUR - 1)])

    def test_a_cluster_name_that_is_not_slurms_tells_nothing(self):
        named = ',cluster_name="%s"'
        url = self.serve(gpu(AMD, 1, BUSY, more=named % "amdgpu-k8s-metrics-exporter")
                         + gpu(AMD, 2, IDLE, "n2", more=named % "east")
                         + gpu(AMD, 2, BUSY, "n2", more=named % "west"))
        self.assertEqual(self.rows(url, [run(1), run(2, "n2")]), [steady(BUSY, AMD), UNMEASURED])

    def test_the_cluster_label(self):
        url = self.serve(gpu(DCGM, 1, BUSY) + gpu(DCGM, 5, BUSY, index=1, more=',cluster="annex"'))
        self.write("jobs", sacct(run(5)))
        self.assertIn('cluster="annex"', self.gpuacct(*self.ask(url)).stderr)
        self.assertEqual(codes(self.report(*self.ask(url))), ["busy-unknown"])
        self.assertEqual(self.rows(url, [run(1), run(1, Cluster="annex")], "-M", "lab"),
                         [steady(BUSY, DCGM)])
        self.refused(*self.ask(url), saying=["no cluster label", "-M"])

    def test_a_label_on_every_slice_of_a_card(self):
        url = self.serve(sample for job in (1, 2) for index, values in ((1, BUSY), (2, IDLE))
                         for sample in gpu(SLICES, job, values, index=index))
        self.assertEqual(self.rows(url, [run(1), run(2)]), [UNMEASURED] * 2)
        self.assertIn("more GPUs than it held", self.gpuacct(*self.ask(url)).stderr)
        seen = 3 * HOUR - 60
        self.assertEqual(self.rows(url, [run(1, gpus=2)]), [(seen, seen, 120, 70 * GIB, None)])

    def test_a_label_on_one_gpu_too_many_costs_only_its_hours(self):
        url = self.serve(gpu(NVIDIA, 1, IDLE) + gpu(NVIDIA, 1, BUSY, index=1, until=T0 + 600))
        self.assertEqual(self.rows(url, [run(1)]), [(0, 2 * HOUR, HOUR, GIB, 2 * HOUR * 100)])

    def test_two_jobs_on_one_gpu(self):
        url = self.serve(gpu(DCGM, 1, BUSY) + gpu(DCGM, 2, BUSY))
        self.assertEqual(self.rows(url, [run(1), run(2)]), [UNMEASURED] * 2)
        self.assertIn("another job at the same time", self.gpuacct(*self.ask(url)).stderr)
        self.assertEqual(self.rows(url, [run(1, until=T0 + 5000), run(2, since=T0 + 5000)]),
                         [steady(BUSY, DCGM, held=5000), steady(BUSY, DCGM, held=5800)])

    def test_the_first_and_last_samples_may_be_a_neighbours(self):
        """An idle job between two busy ones, at every place in the hour. Its label stays late."""
        samples, runs, expected = [], [], []
        for exporter in DCGM, AMD, NVIDIA:
            for start in T0 + 600, T0 + HOUR - 61, T0 + HOUR - 10, T0 + HOUR, T0 + HOUR + 2:
                for held in 300, HOUR + 5, 3 * HOUR:
                    job, own, end = len(runs) + 1, start + exporter[2], start + held
                    for values, since, until in (BUSY, start, own), (IDLE, own, end), (BUSY, end, end + 30):
                        samples += gpu(exporter, job, values, "n%d" % job, since=since, until=until)
                    runs.append(run(job, "n%d" % job, since=start, until=end))
                    expected.append(steady(IDLE, exporter, held=held))
        url = self.serve(samples)
        self.assertEqual(self.rows(url, runs), expected)
        total = self.report(*self.ask(url))["total"]
        self.assertEqual(total["never_busy_gpu_seconds"], total["idle_gpu_seconds"])

    def test_each_gpu_has_its_own_interval(self):
        steps = 5, 15, 60, 120, 300
        changed = T0 + HOUR
        url = self.serve([sample for job, step in enumerate(steps, 1)
                          for sample in gpu(NVIDIA, job, IDLE, "n%d" % job, step=step)]
                         + gpu(NVIDIA, 6, IDLE, "n6", until=changed, step=15)
                         + gpu(NVIDIA, 6, IDLE, "n6", since=changed, step=60)
                         # As many samples as at 60 s, since half of them are missing.
                         + gpu(NVIDIA, 7, IDLE, "n7", until=changed + 900)
                         + gpu(NVIDIA, 7, IDLE, "n7", since=changed + 2700))
        self.assertEqual(self.rows(url, [run(job, "n%d" % job) for job in range(1, 8)]),
                         [steady(IDLE, NVIDIA)] * 6 + [(0, 9000, 1800, GIB, 900000)])

    def test_amds_prefix_is_turned_on(self):
        url = self.serve(gpu(AMD, 1, BUSY, until=T0 + 5000)
                         + gpu(AMD, 1, BUSY, since=T0 + 5000, prefix="amd_"))
        self.assertEqual(self.rows(url, [run(1)]), [steady(BUSY, AMD)])

    def test_a_second_scrape_fills_no_gap(self):
        url = self.serve(sample for job, label in ((1, "replica"), (2, "instance")) for copy in "ab"
                         for sample in gpu(DCGM, job, BUSY, "n%d" % job, until=T0 + 5400,
                                           more=',%s="%s"' % (label, copy)))
        # The last sample, at 5377 s, stands for 30.
        self.assertEqual(self.rows(url, [run(1), run(2, "n2")]),
                         [(5347, 0, 3 * HOUR - 5347, 70 * GIB, 5347 * 700)] * 2)

    def test_a_sample_on_the_hour_counts_once(self):
        series = 'nvidia_gpu_duty_cycle{jobid="%d",minor_number="%d"}'
        url = self.serve(sample for t in range(T0, T0 + 4 * HOUR, 60) for sample in (
            (series % (1, 0), t, 100 * (t % HOUR == 0)),
            (series % (2, 1), t + 59.9995, 100 * (t % HOUR == HOUR - 60))))
        self.assertEqual(self.rows(url, [run(job, until=T0 + 4 * HOUR) for job in (1, 2)]),
                         [(240, 4 * HOUR - 240, 0, None, None)] * 2)

    def test_what_could_not_be_read(self):
        def spoil(samples, value):
            return [(s, t, value if t == T0 + HOUR + 607 else v) for s, t, v in samples]

        url = self.serve(spoil(gpu(NVIDIA, 1, IDLE), "NaN")
                         + spoil(gpu(NVIDIA, 2, IDLE, "n2"), 2 ** 63 - 14)
                         + gpu(AMD, 3, (1, 1, 0), "n3")
                         + gpu(AMD, 4, BUSY, "n4", more=',gpu_compute_partition_type="CPX"'))
        self.assertEqual(self.rows(url, [run(job, "n%d" % job) for job in range(1, 5)]),
                         [(0, 3 * HOUR - 30, 30, GIB, (3 * HOUR - 30) * 100)] * 2
                         + [(3 * HOUR - 15, 0, 15, GIB, None), (0, 0, 3 * HOUR, 70 * GIB, None)])

    def test_the_real_exporters_page(self):
        page = (DATA / "busy" / "exporter-metrics.txt").read_text()
        lines = re.findall(r"^(nvidia_\w+\{.*)\} (\S+)$", page, re.M)
        url = self.serve((series + ',instance="gpu01:9445"}', t, value) for series, value in lines
                         for t in range(T0 + 7, END, 30))
        # Job 1 has a GPU at 75% and 500 W and one at 0% and 100 W; 77 has slices at 90% and 10%.
        self.assertEqual(self.rows(url, [run(1, "gpu01", 2), run(77, "gpu01", 2)]),
                         [(8100, 13500, 0, 2 * GIB, 3 * HOUR * 600), (10800, 10800, 0, 12 * GIB, None)])


class OnPrometheus(Whose, PrometheusCase):
    pass


class OnVictoriaMetrics(Whose, VictoriaMetricsCase):
    pass


class Fronts(Asking, PrometheusCase):
    """What stands before a server, as far as its source and manual tell."""

    RUNS = [run(1, since=T0 + 100, until=T0 + 1000), run(1, since=T0 + 1200), run(2, "n2")]
    EXPECTED = [steady(BUSY, DCGM, held=900), steady(BUSY, DCGM, held=3 * HOUR - 1200), steady(IDLE, DCGM)]

    def setUp(self):
        super().setUp()
        self.url = self.serve(gpu(DCGM, 1, BUSY) + gpu(DCGM, 2, IDLE, "n2"))

    def test_thanos_rounds_to_the_step(self):
        def forward(path, parameters, headers):
            for name in {"start", "end"} & {*parameters}:
                parameters[name] = int(parameters[name]) // int(parameters["step"]) * int(parameters["step"])
            return request(self.url + path, parameters)

        self.assertEqual(self.rows(self.proxy(forward), self.RUNS), self.EXPECTED)

    def test_thanos_is_asked_for_no_downsampling(self):
        def forward(path, parameters, headers):
            is_raw = parameters.get("max_source_resolution") == "0s"
            return request(self.url + path, parameters) if is_raw else (500, b"")

        self.assertEqual(self.rows(self.proxy(forward), self.RUNS), self.EXPECTED)

    def test_mimir_wants_a_tenant(self):
        def answer(path, parameters, headers):
            if not path.startswith("/prometheus/"):
                return 404, b""
            if headers.get("X-Scope-OrgID") != "hpc":
                return 401, b"no org id\n"
            return request(self.url + path[len("/prometheus"):], parameters)

        mimir = self.proxy(answer)
        gateway = self.proxy(lambda path, parameters, _: request(mimir + path, parameters,
                                                                 **{"X-Scope-OrgID": "hpc"}))
        self.assertEqual(self.rows(gateway + "/prometheus", self.RUNS), self.EXPECTED)
        self.refused(*self.ask(mimir + "/prometheus"), saying=["X-Scope-OrgID", "proxy"])


class Large(Asking, PrometheusCase):
    def test_requests_and_replies_stay_small(self):
        """700 short jobs in one hour, and one with 300 GPUs, which has 108,000 samples in it."""
        ends = T0 + HOUR
        url = self.serve([sample for job in range(700) for sample in gpu(
            NVIDIA, 10000000 + job, IDLE, "s%d" % job, until=T0 + 120)]
            + [sample for index in range(300) for sample in gpu(
                NVIDIA, 1, BUSY, "n%d" % (index // 4), index % 4, until=ends)])
        asked = []

        def forward(path, parameters, headers):
            asked.append(request(url + path, parameters))
            return asked[-1]

        runs = [run(10000000 + job, "s%d" % job, until=T0 + 120) for job in range(700)]
        self.assertEqual(self.rows(self.proxy(forward), [run(1, "n[0-74]", 300, until=ends), *runs]),
                         [steady(BUSY, NVIDIA, 300, HOUR)] + [steady(IDLE, NVIDIA, held=120)] * 700)
        self.assertLess(max(len(each.full_url) for each in asked), 4000)
        self.assertLess(len(asked), 30)


class Stored(Asking, PrometheusCase):
    """A dump of 1.1.0 has the busiest series with the label, first sample and all."""

    def store(self, runs, *readings):
        """A reading is (job, GPU, from, seconds, busy ms, bytes)."""
        self.write("jobs", sacct(*runs))
        self.gpuacct("2025-02", "--tz", "UTC", "-g", "9", "-r", "jobs", "-w", "old", "--replace")
        lines = (self.dir / "old").read_text().splitlines(keepends=True)
        lines[-1:-1] = ["#reading dcgm-exporter lab %d %s %d %d %d 0 %d 0 %d\n" % (*each[:4], *each[3:])
                        for each in readings]
        self.write("old", "".join(lines))

    def stored(self, dump):
        return figures(self.report("-r", dump, *ALL)["total"])[:4]

    def test_a_server_that_still_has_the_hours_corrects_them(self):
        url = self.serve(gpu(DCGM, 1, IDLE, since=T0 + HOUR))
        self.store([run(1, until=T0 + 2 * HOUR)], (1, "n1:0", T0, HOUR, 1800000, 2 * GIB),
                   (1, "n1:0", T0 + HOUR, HOUR, 30000, 77 * GIB))
        self.assertEqual(self.stored("old"), (1830, 5370, 0, 77 * GIB))
        self.gpuacct("-r", "old", "--busy-from", url, "-w", "new")
        self.assertEqual(self.stored("new"), (1800, 5400, 0, 2 * GIB))

    def test_it_keeps_a_gpu_that_the_server_lacks(self):
        url = self.serve(gpu(DCGM, 1, IDLE))
        self.store([run(1, "n[1-2]", 2, until=T0 + HOUR)], (1, "n1:0", T0, HOUR, 30000, 77 * GIB),
                   (1, "n2:0", T0, HOUR, 1800000, 2 * GIB))
        self.gpuacct("-r", "old", "--busy-from", url, "-w", "old")
        self.assertEqual(self.stored("old"), (1800, 5340, 60, 2 * GIB))

    def test_it_keeps_an_attempt_that_was_not_asked_about(self):
        url = self.serve(gpu(DCGM, 1, IDLE))
        self.store([run(1, until=T0 + 600), run(1, since=T0 + 1800, until=T0 + HOUR)],
                   (1, "n1:0", T0, 600, 600000, GIB))
        self.gpuacct("--since", "@%d" % (T0 + 1800), "--until", "@%d" % END, "-r", "old", "--busy-from", url,
                     "-w", "new")
        self.assertIn("n1:0 %d 600 " % T0, (self.dir / "new").read_text())

    def test_a_nightly_dump_is_replaced_unless_samples_are_gone(self):
        """Jobs 1 and 2 lose their first minute, 3 comes into doubt, and 4 had another cluster's reading."""
        busy_alone = (DCGM[0][:1], *DCGM[1:])
        url = self.serve(sample for job, node, index in ((1, 1, 0), (2, 2, 0), (3, 3, 0), (3, 3, 1))
                         for sample in gpu(busy_alone, job, IDLE, "n%d" % node, index))
        runs = [run(job, "n%d" % job, until=T0 + (40 if job == 2 else HOUR)) for job in range(1, 6)]
        readings = [(1, "n1:0", T0, HOUR, 30000, 0), (2, "n2:0", T0, 40, 40000, 0),
                    (3, "n3:0", T0, HOUR, 0, 0), (4, "n1:5", T0, HOUR, 0, 0)]
        night = ("2025-02", "--tz", "UTC", "-g", "9", "-r", "jobs", "-w", "old")
        self.store(runs, *readings)
        self.refused(*night, saying="busy time of 3 runs")
        for _ in range(2):
            self.gpuacct(*night, "--busy-from", url)
            self.assertEqual(self.stored("old"), (0, HOUR - 60, 3 * HOUR + 100, None))
        self.store(runs, *readings, (5, "n5:0", T0, HOUR, 0, 0))
        self.refused(*night, "--busy-from", url, saying="busy time of 1 run,")

    def test_a_night_corrects_figures_and_keeps_what_is_in_doubt(self):
        """As after downsampling, only the values of job 1 differ. Job 2 has a GPU too many."""
        self.answer("squeue", "")
        self.answer_jobs(*(run(job, "n%d" % job, Submit=T0, Eligible=T0) for job in (1, 2)))
        now = ("--now", "@%d" % (END + 500 * HOUR))
        for values in BUSY, IDLE:
            url = self.serve(gpu(NVIDIA, 1, values) + gpu(NVIDIA, 2, BUSY, "n2") + gpu(NVIDIA, 2, BUSY, "n2", 1))
            self.gpuacct("archive", "weeks", "--since", "@%d" % T0, *now, "--busy-from", url)
            self.stop_server()
            shutil.rmtree(self.dir / "data")
        total = self.report("2025-02", *now, "--archive", "weeks", *ALL)["total"]
        self.assertEqual(split(total), (0, 3 * HOUR, 3 * HOUR))
        self.assertIn("more GPUs than it held",
                      self.gpuacct("2025-02", *now, "--archive", "weeks", *ALL, "-l", "DEBUG").stderr)

    def test_a_night_takes_back_what_has_come_into_doubt(self):
        url = self.serve(gpu(NVIDIA, 1, BUSY, "10.0.0.9") + gpu(NVIDIA, 1, IDLE, since=T0 + HOUR))
        times = {"Submit": T0, "Eligible": T0}
        self.answer("squeue", "")
        for now, job, expected in (
                (T0 + HOUR, run(1, until="Unknown", State="RUNNING", **times), (HOUR, 0, 0)),
                (END + HOUR, run(1, **times), (0, 2 * HOUR, HOUR))):
            self.answer_jobs(job)
            self.gpuacct("archive", "weeks", "--now", "@%d" % now, "--busy-from", url)
            stored = self.report("2025-02", "--now", "@%d" % now, "--archive", "weeks", *ALL)
            self.assertEqual(split(stored["total"]), expected)
