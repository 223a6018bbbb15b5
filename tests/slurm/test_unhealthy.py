"""Clusters on which the plain sum is wrong: the figure is exact, or a warning says why not."""
import time

from harness import codes
from lab import DAY, HOUR, RELEASE, LabCase, found, until

JAN, FEB, MAR = 1735689600, 1738368000, 1740787200
NODES = "".join("node %s %d 0 %s\n" % (name, JAN, gpus) for name, gpus in dict(
    gpu01="a100:4", gpu02="a100:4", gpu03="h100:8", gpu04="h100:8", mix01="v100:2,t4:2").items())

# dave holds 40 GPU-hours in each of January and February.
TWO_JOBS = NODES + """\
job 1 dave physics h100 normal x COMPLETED 1736467100 1736467200 1736503200 h100 4 gpu03 - -
job 2 dave physics h100 normal x COMPLETED 1739145500 1739145600 1739181600 h100 4 gpu03 - -
"""
ANNEX = """cluster annex
node an01 %d 0 a100:4
job 1 erin physics gpu normal x COMPLETED 1736467100 1736467200 1736503200 a100 4 an01 - -
""" % JAN
EACH = 40 * HOUR


class Unhealthy(LabCase):
    open_lab = staticmethod(lambda: None)

    def total(self, question, **options):
        report = self.lab.report(*question.split(), **options)
        return (report["total"]["gpu_seconds"], *codes(report))


class HiddenJobs(Unhealthy):
    HISTORY = TWO_JOBS + """\
account optics physics
job 3 alice physics gpu normal x COMPLETED 1736467100 1736467200 1736470800 a100 1 gpu01 - -
job 4 carol optics gpu normal x COMPLETED 1736467100 1736467200 1736470800 a100 2 gpu01 - -
job 5 erin biology gpu normal x COMPLETED 1736467100 1736467200 1736470800 a100 4 gpu02 - -
"""

    def test_in_slurmdbd_conf(self):
        self.own_lab(self.HISTORY, "--dbd-conf", "PrivateData=jobs")
        for more in "", " --cache cache", " --cache cache":
            self.assertEqual(self.total("2025-01" + more, user="alice"), (HOUR, "private-data"))
            self.assertEqual(self.total("2025-01 -u alice" + more, user="alice"), (HOUR,))
        self.assertEqual(self.total("2025-01 -u alice,dave", user="alice"), (HOUR, "private-data"))
        self.assertEqual(self.total("2025-01"), (EACH + 7 * HOUR,))
        self.assertIn("private-data", self.lab.gpuacct("archive", "weeks", user="alice", status=1).stderr)
        self.assertEqual(list(self.lab.work.glob("weeks/lab/2*")), [])

        # A coordinator sees other users' jobs, which proves nothing about the rest.
        self.lab.run("sacctmgr", "-i", "add", "coordinator", "account=physics", "names=bob")
        self.assertEqual(self.total("2025-01", user="bob"), (EACH + 3 * HOUR, "private-data"))
        self.assertEqual(self.total("2025-01 -A physics", user="bob"), (EACH + 3 * HOUR,))

    def test_they_are_not_idle_gpus(self):
        """alice sees 1 of the 43 GPU-hours that physics and optics have spent."""
        def seen(question, user):
            report = self.lab.report(*question.split(), user=user)
            return report["total"]["used_percent"], [row.get("budget_remaining") for row in report["rows"]]

        self.own_lab(self.HISTORY, "--no-rollup", "--dbd-conf", "PrivateData=jobs")
        grants = " --budgets %s" % self.write("grants.csv", "account,gpu_hours,from,to\nphysics,100,2025-01,2025-12\n")
        self.assertEqual(seen("2025-01", "root")[0], round(100 * 47 / (28 * 31 * 24), 2))
        self.assertEqual(seen("2025-01", "alice")[0], None)
        self.assertEqual(seen("2025-01 -u alice" + grants, "root")[1], [100 - 43])
        for more in "", " -u alice", " -u alice --cache cache", " -u alice --cache cache":
            self.assertEqual(seen("2025-01" + grants + more, "alice")[1], [None], more)

    def test_in_slurm_conf_alone_none_are_hidden(self):
        self.own_lab(self.HISTORY, "--no-rollup", "--conf", "PrivateData=jobs")
        self.assertEqual(self.total("2025-01", user="alice"), (EACH + 7 * HOUR,))


class PurgedJobs(Unhealthy):
    def test_by_hand(self):
        """March has only an idle reservation, which sreport counts, and April nothing."""
        self.own_lab(TWO_JOBS + "reserve gpu01 1741564800 1741737600 dave physics\n")
        self.lab.gpuacct("2025-01", "-w", "january")
        self.lab.sql("DELETE FROM lab_job_table WHERE time_end < %d" % FEB)
        for more in "", " -u dave", " --cache cache", " --cache cache":
            self.assertEqual(self.total("2025-01..2025-02" + more), (EACH, "purged"))
            self.assertEqual([self.total(month + more) for month in ("2025-02", "2025-03", "2025-04")],
                             [(EACH,), (0,), (0,)])
        self.assertIn("--replace", self.lab.gpuacct("2025-01", "-w", "january", status=1).stderr)
        self.assertEqual(self.total("-r january"), (EACH,))

    def test_the_percentage_is_of_the_time_that_is_known(self):
        """The purged job ended at 10:00 on 10 January, and nothing is missing from then on."""
        self.own_lab(TWO_JOBS)
        self.lab.purge_jobs(2025, 2)
        for more in [], ["-w", "dump"], ["-r", "dump"]:
            report = self.lab.report("2025-01..2025-02", *more)
            self.assertEqual((report["total"]["used_percent"], codes(report)),
                             (round(100 * EACH / (28 * (MAR - 1736503200)), 2), ["purged"]), more)
        report = self.lab.report("2025-01..2025-02", "--by", "day", "--show", "capacity")
        days = {row["day"]: row["used_percent"] for row in report["rows"]}
        self.assertEqual([days[day] for day in ("2025-01-09", "2025-01-11", "2025-02-10")],
                         [None, 0, round(100 * EACH / (28 * DAY), 2)])
        self.assertIsNone(self.lab.report("2025-01")["total"]["used_percent"])
        self.assertNotIn("rollup", str(self.lab.checks("2025-01", status=3)["sreport"]))

    def test_by_setting_after_a_new_rollup_has_forgotten_them(self):
        self.own_lab(TWO_JOBS)
        with self.lab.configured("slurmdbd.conf", "PurgeJobAfter=2months"):
            self.assertEqual([self.total("2025-01"), self.total("2025-01-20")], [(EACH,), (0,)])  # not yet applied
            self.lab.purge_jobs(2025, 3)
            self.lab.run("sacctmgr", "-i", "rollup", "2025-01-01", "2025-02-01")
            self.assertEqual(self.lab.sreport("Utilization", "2025-01-01", "2025-02-01", "Allocated"), [["0"]])
            self.assertEqual(self.total("2025-01"), (0, "purged"))

    def test_by_setting_with_no_sums_left(self):
        self.own_lab(TWO_JOBS, "--no-rollup")
        self.lab.purge_jobs(2025, 3)
        with self.lab.configured("slurmdbd.conf", "PurgeJobAfter=2months"):
            self.assertEqual(self.total("2025-01"), (0, "purged"))
            self.assertEqual(self.total("2024-06 -g 28"), (0,))  # the cluster is younger


class StaleRollup(Unhealthy):
    def test_is_no_purge_and_check_names_it(self):
        self.own_lab(TWO_JOBS)
        for change, left in (("UPDATE lab_job_table SET time_end = time_end - 18000", EACH // 2),
                             ("DELETE FROM lab_job_table", 0)):
            self.lab.sql(change + " WHERE id_job = 2")
            self.lab.gpuacct("archive", "weeks%d" % left, "--now", "2025-03-05")
            for more in "", " --cache cache --refresh", " --archive weeks%d" % left:
                self.assertEqual([self.total(period + more) for period in ("2025-01..2025-02", "2025-02")],
                                 [(EACH + left,), (left,)], more)
            checks = self.lab.checks("2025-02", status=3)
            self.assertEqual((found(checks), checks["sreport"]["gpu_seconds"]), (["sreport"], EACH - left))
            self.assertIn("rollup is stale", checks["sreport"]["message"])


class SeveralClusters(Unhealthy):
    def test_one_whose_query_fails(self):
        self.own_lab(ANNEX, "--no-rollup")
        self.lab.sql("ALTER TABLE annex_job_table DROP COLUMN tres_alloc")
        for clusters in "annex,lab", "all":
            self.assertIn("annex", self.lab.gpuacct("2025-01-10", "-M", clusters, "-g", 32, status=1).stderr)

    def test_one_that_was_deleted(self):
        self.own_lab(ANNEX, "--no-rollup")
        self.lab.sql("UPDATE lab_event_table SET time_start = %d" % JAN)
        self.lab.run("sacctmgr", "-i", "delete", "cluster", "annex")
        self.assertEqual(self.total("2025-01 -M all -g 32"), (EACH,))


class Complaints(Unhealthy):
    def test_about_slurm_conf(self):
        self.own_lab(TWO_JOBS, "--no-rollup")
        complaints = ""
        for line in ("PartitionName=x Nodes=cpu01 AllowAccounts=physics DenyAccounts=other",
                     "PartitionName=x Nodes=cpu01 DefMemPerCPU=100 DefMemPerNode=1000", "KillWait=3"):
            env = {"SLURM_CONF": self.write("slurm.conf", (self.lab.dir / "etc/slurm.conf").read_text() + line + "\n")}
            complaints += self.lab.run("sacct", env=env).stderr
            self.assertEqual(self.total("2025-01 -p h100", env=env), (EACH,))
        self.assertIn("error:", complaints)


class Tracking(Unhealthy):
    def test_only_from_february(self):
        self.own_lab(TWO_JOBS, "--no-rollup")
        self.lab.sql("""
            INSERT INTO lab_event_table (time_start, time_end, node_name, cluster_nodes, reason, reason_uid, state, tres)
            SELECT {0}, time_end, node_name, cluster_nodes, reason, reason_uid, state, tres
            FROM lab_event_table WHERE time_start < {0};
            UPDATE lab_event_table SET time_end = {0}, tres = regexp_replace(tres, '{1}', '') WHERE time_start < {0};
            UPDATE lab_job_table SET tres_alloc = regexp_replace(tres_alloc, '{1}', '') WHERE time_start < {0}
            """.format(FEB, ",100[1-9]=[0-9]+"))
        for more in "", " --cache cache", " --cache cache":
            self.assertEqual(self.total("2025-01..2025-02 -g 28" + more), (EACH, "gpus-untracked"))
            self.assertEqual(self.total("2025-01-01..2025-01-20 -g 28" + more), (0, "gpus-untracked"))
            self.assertEqual(self.total("2025-02" + more), (EACH,))

    def test_a_node_whose_gpus_changed_type(self):
        self.own_lab(TWO_JOBS.replace("gpu04 %d 0 h100" % JAN, "gpu04 %d 0 a100" % JAN), "--no-rollup")
        self.assertEqual(self.lab.report("2025-01", "--gpu-type", "h100", "--strict")["capacity"]["gpus"], 8)
        self.assertEqual(codes(self.lab.report("2025-01", "-p", "h100", "--gpu-type", "h100")), ["capacity-today"])


class RealJobs(Unhealthy):
    def run_jobs(self, *jobs):
        """Returns a question about their time."""
        since = int(time.time())
        for options in jobs:
            self.lab.run("sbatch", "-o", "/dev/null", *options.split(), "--wrap", "sleep 2", user="alice")
            self.lab.finish_jobs()
        return "--since @%d" % since

    def test_a_throttled_array_in_two_partitions(self):
        """22.05 gives its first task no Eligible time, and a plain sacct then hides it."""
        self.own_lab("")
        question = self.run_jobs(*["-p gpu,h100 --array=1-4%2 --gres=gpu:1"] * 2)
        until("eight tasks", lambda: int(self.lab.sql("SELECT COUNT(*) FROM lab_job_table WHERE time_start")) == 8)
        self.lab.finish_jobs()
        held = int(self.lab.sql("SELECT SUM(time_end - time_start) FROM lab_job_table WHERE time_start"))
        self.assertEqual(self.total(question), (held,))

    def test_a_type_that_is_not_tracked(self):
        self.own_lab("", "--tres", "gres/gpu:a100")
        question = self.run_jobs("-p gpu --gres=gpu:a100:4", "-p h100 --gres=gpu:8")
        self.assertIn("gpus-untracked", self.total(question))


class AbsentNodes(Unhealthy):
    def test_cloud_nodes_that_are_off_and_future_ones(self):
        self.own_lab("")
        hardware = "Sockets=2 CoresPerSocket=32 RealMemory=524288"
        self.lab.restart_controller(lambda conf: conf + """
NodeName=cl[01-09] %s Gres=gpu:a100:8 State=CLOUD
NodeName=fut[01-04] NodeHostname=lab Port=7101-7104 %s Gres=gpu:h100:8 State=FUTURE
PartitionName=burst Nodes=cl[01-09],fut[01-04]
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=6000
""" % (hardware, hardware))

        def recorded():
            events = self.lab.table("sacctmgr", "-Pn", "show", "event", "format=NodeName,ClusterNodes,End")
            # 20.11 records no event for such a node, so there the count is a guess from sinfo.
            return (any("cl[" in nodes for _, nodes, _ in events) and
                    sum(bool(node) and end == "Unknown" for node, _, end in events) >= 13 * (RELEASE > 2011))

        until("the events", recorded)
        since = int(time.time()) + 1
        until("a second", lambda: time.time() > since + 1)
        report = self.lab.report("--since", "@%d" % since)
        self.assertEqual((report["capacity"]["gpus"], codes(report)), (28, ["capacity-today"] * (RELEASE == 2011)))

        saved = self.lab.work / "nodes.txt"
        saved.write_text(self.lab.run("sinfo", "-a", "-N", "-O",
                                      "NodeList:|,PartitionName:|,Gres:|,StateComplete:").stdout)
        self.assertEqual(self.lab.report("--since", "@%d" % since, "--sinfo", str(saved))["capacity"]["gpus"], 28)
