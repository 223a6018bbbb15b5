"""Capacity by type and partition, invoices, accounts and clusters: live and from a dump alike."""
from harness import codes, seconds_by
from lab import DAY, HOUR, LABS, LabCase

# February in history-annex.tsv, where science has physics, which has optics and closed.
ANNEX = {"physics": HOUR, "optics": 10 * HOUR, "closed": 100 * HOUR, "arts": 1000 * HOUR}


def with_capacity(report, key):
    return {row[key]: (row["gpu_seconds"], row["available_gpu_seconds"], row["down_gpu_seconds"])
            for row in report["rows"]}


class Breakdowns(LabCase):
    def ask(self, source, *question):
        """The report, once a plain dump and the cache have given it too."""
        source = source.split()
        dump = self.dir / "dump.txt"
        self.lab.gpuacct(*source, "-w", dump)
        live = self.lab.report(*source, *question)
        self.assertEqual(self.report("-r", dump, *question), live)
        for _ in "filling", "using":
            self.assertEqual(self.lab.report(*source, *question, "--cache", self.dir / "c"), live)
        self.assertEqual(codes(live), [])
        return live

    def test_gpu_types_equal_sreport(self):
        ours = with_capacity(self.ask("2025-02", "--by", "gpu-type", "--show", "capacity"),
                             "gpu_type")
        self.assertEqual(ours, {"a100": (12538639, 19353600, 0), "h100": (21215369, 28742400, 0),
                                "v100": (1552970, 4838400, 0), "t4": (1996504, 4838400, 0)})
        for kind, row in ours.items():
            theirs, = self.lab.sreport("Utilization", "2025-02-01", "2025-03-01",
                                       "Allocated,Reported,Down", tres="gres/gpu:" + kind)
            self.assertEqual(row, tuple(map(int, theirs)))

    def test_partitions(self):
        report = self.ask("2025-03", "--by", "partition", "--show", "capacity")
        self.assertEqual(with_capacity(report, "partition")["gpu"], (10465793, 21398400, 691200))

    def test_nodes_and_their_outages(self):
        since, until, expected = 1740783600, 1743458400, {}
        for line in (LABS / "history-2025.tsv").read_text().splitlines():
            job = line.split("\t")
            if job[0] == "job" and job[9] != "0" and job[12] != "0":
                seconds = max(min(int(job[10]) or until, until) - max(int(job[9]), since), 0)
                for node in job[13].split(",") * (seconds > 0):
                    expected[node] = expected.get(node, 0) + seconds * int(job[12]) // len(job[13].split(","))
        report = self.ask("2025-03", "--by", "node", "--show", "capacity")
        self.assertEqual(seconds_by(report, "node"), expected)
        self.assertEqual(with_capacity(report, "node")["gpu02"][1:], (4 * 743 * HOUR, 4 * 2 * DAY))
        self.assertEqual([(outage["node"], outage["gpu_seconds"], outage["reason"]) for outage in report["outages"]],
                         [("gpu02", 4 * 2 * DAY, "power supply")])

    def test_a_comparison_equals_the_earlier_report(self):
        report, earlier = self.lab.report("2025-04", "--compare-with", "2025-02"), self.lab.report("2025-02")
        self.assertEqual({row["user"]: row["previous_gpu_seconds"] for row in report["rows"]
                          if row["previous_gpu_seconds"]}, seconds_by(earlier))
        self.assertEqual(report["previous"]["capacity"], earlier["capacity"])

    def test_invoices(self):
        report = self.ask("2025-03", "--by", "account", "--rates", LABS / "rates-2025.csv")
        self.assertEqual({row["account"]: row["cost"] for row in report["rows"]},
                         {"biology": 3072.77, "language": 6660.87, "physics": 3230.18,
                          "vision": 6827.94})
        self.assertEqual(report["total"]["cost"], 19791.76)

    def test_an_account_takes_in_its_sub_accounts(self):
        theirs = dict((account, int(used)) for account, user, used in self.lab.sreport(
            "AccountUtilizationByUser", "2025-02-01", "2025-03-01", "Account,Login,Used",
            "Clusters=annex") if not user)
        for account, hours in ("science", 111), ("physics", 111), ("optics", 10):
            report = self.ask("2025-02 -M annex", "-A", account)
            self.assertEqual(report["total"]["gpu_seconds"], hours * HOUR)
            self.assertEqual(theirs[account], hours * HOUR)

    def test_groups_are_the_top_accounts(self):
        self.assertEqual(seconds_by(self.ask("2025-02 -M annex", "--by", "group"), "group"),
                         {"science": 111 * HOUR, "arts": 1000 * HOUR})

    def test_a_deleted_sub_account_still_counts(self):
        self.lab.run("sacctmgr", "-i", "delete", "user", "yuri")
        self.lab.run("sacctmgr", "-i", "delete", "account", "closed")
        report = self.ask("2025-02 -M annex", "-A", "science", "--by", "account")
        self.assertEqual(seconds_by(report, "account"),
                         {name: ANNEX[name] for name in ("physics", "optics", "closed")})

    def test_a_hidden_account_tree_is_not_taken_for_a_flat_one(self):
        question = "2025-02", "-M", "annex"
        with self.lab.configured("slurmdbd.conf", "PrivateData=users"):
            report = self.lab.report(*question, "-A", "physics", user="alice")
            self.assertEqual(codes(report), ["filter-ignored"])
            result = self.lab.gpuacct(*question, "--by", "group", user="alice", status=1)
            self.assertIn("--groups", result.stderr)

    def test_several_clusters(self):
        for clusters in "lab,annex", "all":
            with self.subTest(clusters=clusters):
                source = "2025-02 -M " + clusters
                report = self.ask(source, "--by", "cluster", "--show", "capacity")
                self.assertEqual(with_capacity(report, "cluster"), {
                    "lab": (37303482, 57772800, 0),
                    "annex": (sum(ANNEX.values()), 6 * 28 * DAY, 2 * 10 * HOUR)})
                self.assertEqual(
                    seconds_by(self.lab.report(*source.split())),
                    self.lab.sreport_users("2025-02-01", "2025-03-01", "Clusters=lab,annex"))
                self.assertEqual(self.lab.checks(*source.split())["sreport"]["status"], "passed")

    def test_a_partition_has_no_capacity_while_one_controller_cannot_be_asked(self):
        report = self.lab.report("2025-02", "-M", "all", "-p", "gpu")
        self.assertIsNone(report["total"]["used_percent"])
        self.assertEqual(codes(report), ["capacity-unknown"])
