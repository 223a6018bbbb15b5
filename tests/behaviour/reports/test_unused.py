"""--show unused on sites whose causes can be worked out by hand, and on sources that cannot tell them."""
from harness import Case, codes
from sites import Job, Node, Reservation, Site, causes_of, sum_of

HOUR = 3600
DAY = 1738540800  # 2025-02-03


def at(hour):
    return DAY + hour * HOUR


def hours(**causes):
    return {cause: None if count is None else count * HOUR for cause, count in causes.items()}


def one_node(*jobs, reservations=(), **node):
    """4 GPUs for 10 hours."""
    return Site(at(0), at(10), [Node("n1", {"a100": 4}, **node)], list(jobs), list(reservations))


def run(since, until, gpus=0, nodes=("n1",), **more):
    return Job(list(nodes), at(since), at(until), {"a100": gpus} if gpus else {}, **more)


def reservation(since, until, cpus=16, id="7", nodes=("n1",), **more):
    return Reservation(id, list(nodes), at(since), at(until), cpus, **more)


def every_cause():
    """Of 40 GPU-hours 2 are held, and EVERY_CAUSE are the rest."""
    return one_node(run(1, 2, 1, reservation="7"), run(3, 6, cpus=16), run(9, 10, 1, waited=3 * HOUR),
                    reservations=[reservation(1, 3)], away=[(at(0), at(1), "down")])


EVERY_CAUSE = hours(outage=4, reserved=7, stranded=12, wanted=3, spare=12)


class UnusedCase(Case):
    def unused(self, site, *arguments, **options):
        self.write("dump", site if isinstance(site, str) else site.dump(**options))
        return self.report("-r", "dump", "--show", "unused", *arguments)

    def assert_causes(self, site, **expected):
        report = self.unused(site)
        self.assertEqual(causes_of(report["total"]), hours(**expected))
        return report

    def assert_partial(self, report, saying):
        self.assertIn(saying, {warning["code"]: warning["message"] for warning in report["warnings"]}["causes-partial"])


class Causes(UnusedCase):
    def test_each_cause_has_its_time(self):
        report = self.unused(every_cause())
        [row] = report["rows"]
        self.assertEqual(list(row)[0], "gpu_type")
        self.assertEqual(list(row)[-9:], ["available_gpu_seconds", "down_gpu_seconds", "used_percent"] +
                         [name + "_gpu_seconds" for name in ["unused", *EVERY_CAUSE]])
        self.assertEqual((causes_of(row), row["unused_gpu_seconds"], codes(report)), (EVERY_CAUSE, 38 * HOUR, []))

    def test_a_sleeping_node_is_not_out(self):
        self.assert_causes(one_node(away=[(at(0), at(1), "planned"), (at(1), at(3), "asleep")]), outage=4, spare=36)

    def test_memory_strands_only_over_99_percent(self):
        self.assert_causes(one_node(run(0, 1, memory=990), run(1, 3, 1, memory=991)), stranded=6, spare=32)

    def test_a_node_may_have_terabytes(self):
        self.assert_causes(one_node(run(0, 1, memory=4000000), run(1, 3, memory=3000000), memory=4000000),
                           stranded=4, spare=36)

    def test_a_node_may_change_its_partitions_and_its_type(self):
        site = one_node(run(0, 4, 1), run(6, 10, 1, waited=6 * HOUR))
        site.jobs[1].gpus = {"h100": 1}
        later = Site(at(5), at(10), [Node("n1", {"h100": 2}, "gpu,new")], site.jobs[1:])
        site.until = at(5)
        self.write("later", later.dump().replace("|1|job|", "|2|job|").replace("||1|n1|", "||2|n1|"))
        rows = self.unused(site, "-r", "later", "--by", "partition,gpu-type")["rows"]
        self.assertEqual({(row["partition"], row["gpu_type"]): causes_of(row) for row in rows},
                         {("gpu", "a100"): hours(spare=16), ("gpu", "h100"): hours(wanted=1, spare=5),
                          ("new", "h100"): hours(wanted=1, spare=5)})

    def test_shards_fill_whole_gpus(self):
        self.assert_causes(one_node(run(0, 1, shards=4), run(1, 2, shards=5), shards=16), stranded=3, spare=37)
        self.assert_causes(one_node(run(0, 1, shards=9)), stranded=1, spare=39)

    def test_jobs_of_other_partitions_hold_and_strand(self):
        site = one_node(run(0, 2, 3, partition="low"), run(2, 3, cpus=16, partition="cpu"), partitions="gpu,low,cpu")
        total = self.unused(site, "-p", "gpu")["total"]
        self.assertEqual((total["gpu_seconds"], causes_of(total)), (0, hours(stranded=4, spare=30)))

    def test_a_job_that_shows_no_type_held_its_nodes_gpus(self):
        self.assert_causes(one_node(Job(["n1"], at(0), at(2), {"": 3})), spare=34)

    def test_a_gpu_that_is_waited_for_claims_one(self):
        nodes = [Node("n1", {"a100": 1}, "a,b"), Node("n2", {"a100": 1}, "a,c"), Node("n3", {"v100": 8}, "b")]
        for why, waiting, wanted in [
                ("any partition of its list", [Job([], at(0), at(1), {"a100": 1}, "b,c")], 1),
                ("one that has a choice gives way", [Job([], at(0), at(1), {"a100": 1}, name) for name in "ab"], 2),
                ("each task, of any type", [Job([], at(0), at(1), {"": 2}, "b", tasks=3)], 6),
                ("no such GPU", [Job([], at(0), at(1), {"v100": 1}, "a")], 0),
                ("in a reservation", [Job([], at(0), at(1), {"a100": 1}, "a", reservation="7")], 0)]:
            total = self.unused(Site(at(0), at(1), nodes, waiting))["total"]
            self.assertEqual(total["wanted_gpu_seconds"], wanted * HOUR, why)

    def test_the_order_in_which_sinfo_gave_a_nodes_partitions_changes_nothing(self):
        for first, second in ("a,z", "a,z"), ("z,a", "z,a"), ("a,z", "z,a"):
            site = Site(at(0), at(1), [Node("n1", {"a100": 1}, first), Node("n2", {"a100": 1}, second),
                                       Node("n3", {"a100": 1}, "m")], [Job([], at(0), at(1), {"a100": 1}, "m,z")])
            rows = self.unused(site, "--by", "node")["rows"]
            self.assertEqual({row["node"]: row["wanted_gpu_seconds"] for row in rows}, dict(n1=1800, n2=1800, n3=0))

    def test_like_nodes_share_what_was_wanted_while_they_were_free(self):
        site = Site(at(0), at(2), [Node(name, {"a100": 4}) for name in ["n1", "n2", "n3"]],
                    [run(0, 1, 1), run(0, 1, 3, ["n2"]), run(0, 1, 4, ["n3"]), Job([], at(0), at(1), {"a100": 2})])
        self.assertEqual({row["node"]: row["wanted_gpu_seconds"] for row in self.unused(site, "--by", "node")["rows"]},
                         {"n1": 5400, "n2": 1800, "n3": 0})

    def test_a_node_that_is_dealt_too_much_leaves_none_and_the_sum_holds(self):
        site = Site(at(0), at(1), [Node("n1", {"a100": 4}), Node("n2", {"a100": 4})],
                    [run(0, 1, 4, ["n1", "n2"]), run(0, 1, 3)])
        self.assertEqual({row["node"]: causes_of(row) for row in self.unused(site, "--by", "node")["rows"]},
                         {"n1": {}, "n2": hours(spare=1)})

    def test_records_that_overlap_give_no_negative_figure(self):
        self.assert_causes(one_node(run(0, 2, 4), run(1, 3, 3), away=[(at(0), at(4), "down")]), outage=5, spare=24)

    def test_the_total_follows_the_cluster_where_the_nodes_differ(self):
        site = one_node(run(0, 10, 1, ["gone"]))
        site.nodes.append(Node("gone", {"a100": 2}, is_listed=False))
        self.assert_partial(self.assert_causes(site, spare=50), "10.00 unused GPU-hours were on nodes that are not")
        site = one_node()
        site.nodes.append(Node("new", {"a100": 2}, is_counted=False))
        self.assert_causes(site, spare=40)

    def test_folded_rows_add_up_unless_they_share_gpus(self):
        site = every_cause()
        self.assertEqual(sum_of(self.unused(site, "--by", "hour", "--top", 2)["rows"]), EVERY_CAUSE)
        site.nodes[0].partitions = "gpu,low,debug"
        rows = self.unused(site, "--by", "partition", "--top", 1)["rows"]
        self.assertEqual([(row["partition"], row["unused_gpu_seconds"]) for row in rows],
                         [("gpu", 38 * HOUR), ("(others)", None)])

    def test_a_rewritten_dump_tells_the_same(self):
        site = every_cause()
        site.nodes[0].shards = 8
        site.jobs.append(run(9, 10, shards=3))
        self.unused(site, "-w", "again")
        self.assertEqual(causes_of(self.report("-r", "again", "--show", "unused")["total"]),
                         {**EVERY_CAUSE, **hours(stranded=14, spare=10)})


class Reservations(UnusedCase):
    def assert_listed(self, report, *expected):
        self.assertEqual([(item["id"], item["reserved_gpu_seconds"] / HOUR, item["used_gpu_seconds"] / HOUR)
                          for item in report["reservations"]], list(expected))

    def test_what_each_kind_holds(self):
        for row, causes, listed in [
                (reservation(0, 2), dict(reserved=7, spare=32), [("7", 8, 1)]),
                (reservation(0, 2, gpus={"a100": 2}), dict(reserved=3, spare=36), [("7", 4, 1)]),
                (reservation(0, 2, cpus=15), dict(spare=39), []),
                (reservation(0, 2, flags="SPEC_NODES,MAINT"), dict(outage=7, spare=32), [("7", 8, 1)])]:
            site = one_node(run(0, 1, 1, reservation="7"), reservations=[row])
            self.assert_listed(self.assert_causes(site, **causes), *listed)

    def test_those_that_overlap_count_a_gpu_once(self):
        site = one_node(reservations=[reservation(0, 2), reservation(1, 4, id="8", flags="OVERLAP")])
        self.assert_listed(self.assert_causes(site, reserved=16, spare=24), ("8", 12, 0), ("7", 8, 0))

    def test_anothers_job_that_runs_on_is_neither_reserved_time_nor_its_use(self):
        site = one_node(run(0, 2, 3), reservations=[reservation(1, 3, flags="IGNORE_JOBS")])
        self.assert_listed(self.assert_causes(site, reserved=5, spare=29), ("7", 8, 0))

    def test_a_flex_job_uses_only_its_nodes_and_time(self):
        site = one_node(run(0, 3, 2, ["n1", "n2"], reservation="7"), reservations=[reservation(1, 2, flags="FLEX")])
        site.nodes.append(Node("n2", {"a100": 4}))
        self.assert_listed(self.assert_causes(site, reserved=3, spare=71), ("7", 4, 1))

    def test_the_rows_of_one_are_joined_and_cut_to_the_question(self):
        site = one_node(reservations=[reservation(-5, 2), reservation(2, 30, cpus=32, nodes=["n1", "n2"])])
        site.nodes.append(Node("n2", {"v100": 1}))
        self.assert_listed(self.unused(site), ("7", 48, 0))
        self.assert_listed(self.unused(site, "--gpu-type", "v100", "--where", "hour=1,2,3"), ("7", 2, 0))

    def test_a_name_stays_text(self):
        name = "<script>=a|b \x1b[2J"
        [item] = self.unused(one_node(reservations=[reservation(0, 9, name=name)]))["reservations"]
        self.assertEqual(item["name"], name)
        for form, shown in ("text", "<script>=a|b \\x1b[2J"), ("html", "&lt;script&gt;=a|b \\x1b[2J"):
            output = self.gpuacct("-r", "dump", "--show", "unused", "-f", form).stdout
            self.assertIn("Reservation %s had the most" % shown, " ".join(output.split()))
            self.assertNotIn("\x1b", output)

    def test_a_damaged_list_of_nodes_is_named(self):
        self.write("dump", one_node(reservations=[reservation(0, 9, nodes=["n[1-"])]).dump())
        self.refused("-r", "dump", "--show", "unused", saying=["reservation class", "not a list of nodes"])


class Largest(UnusedCase):
    def assert_place(self, kinds, partitions, place, held=()):
        """Each node has 4 GPUs for an hour, which are spare unless it is one of `held`."""
        nodes = [Node("n%d" % i, {kind: 4}, own) for i, (kind, own) in enumerate(zip(kinds, partitions))]
        jobs = [Job(["n%d" % i], at(0), at(1), {kinds[i]: gpus}) for i, gpus in held]
        self.write("dump", Site(at(0), at(1), nodes, jobs).dump())
        for keys in [], ["--by", "hour"], ["--by", "node", "--top", 1]:
            self.assertIn("(100%%) was spare.%s\n" % (place and " %s had the most of that (%d%%)." % place),
                          self.gpuacct("-r", "dump", "--show", "unused", *keys).stdout)

    def test_the_place_is_the_narrowest_that_has_over_half(self):
        self.assert_place("aab", "ppq", ("Node n0", 67), held=[(1, 3), (2, 3)])
        self.assert_place("aab", "ppq", ("GPU type a", 67))
        self.assert_place("aaa", "pqq", ("Partition q", 67))

    def test_or_else_the_one_that_has_the_most(self):
        self.assert_place("aabcd", "ppppp", ("GPU type a", 40))
        self.assert_place("aabcdef", "pqrrrst", ("Partition r", 43))

    def test_a_partition_has_each_of_its_nodes_and_one_that_has_all_tells_nothing(self):
        self.assert_place("aaa", ["all,p", "all,p,q", "all"], ("Partition p", 67))

    def test_only_partitions_are_lists(self):
        for name in "a,b", "a,":
            nodes = [Node(name, {"a100": 4}), Node("n2", {"a100": 1})]
            self.write("dump", Site(at(0), at(1), nodes).dump())
            self.assertIn("Node %s had the most of that (80%%)." % name,
                          self.gpuacct("-r", "dump", "--show", "unused").stdout)

    def test_neither_equals_nor_one_of_very_many_are_named(self):
        self.assert_place("aabb", "pppp", "")
        self.assert_place("a" * 20, "p" * 20, "", held=[(i, 1) for i in range(19)])


class Sources(UnusedCase):
    def test_hidden_reservations_are_null_and_fall_to_later_causes(self):
        report = self.unused(every_cause(), has_reservations=False)
        self.assertEqual(causes_of(report["total"]), {**EVERY_CAUSE, **hours(reserved=None, spare=19)})
        self.assert_partial(report, "the reservations from 2025-02-03T00:00:00 to 2025-02-03T10:00:00 are not known")
        self.gpuacct("-r", "dump", "--show", "unused", "--strict", status=3)

    def test_what_an_earlier_release_stored_has_no_reserved_or_stranded(self):
        report = self.unused(every_cause(), is_old=True)
        self.assertEqual(causes_of(report["total"]), hours(outage=4, reserved=None, stranded=None, wanted=3, spare=31))
        self.assertEqual(codes(report), ["causes-partial"])

    def test_jobs_that_show_no_id_use_the_reservation_of_their_nodes(self):
        site = one_node(run(0, 1, 1), reservations=[reservation(0, 2, gpus={"a100": 2})])
        report = self.unused(site, notes=["#lacks ReservationId"])
        self.assertEqual(causes_of(report["total"]), hours(reserved=3, spare=36))
        self.assert_partial(report, "no ReservationId column")

    def test_jobs_that_show_no_cpus_are_a_doubt(self):
        self.assert_partial(self.unused(every_cause().dump().replace("cpu=1,mem=1M,", "")), "do not show their CPUs")

    def test_one_node_of_no_known_size_is_a_doubt(self):
        site = every_cause()
        site.nodes.append(Node("n2", {"v100": 1}, cpus=0, memory=0))
        report = self.unused(site)
        self.assertEqual(report["total"]["stranded_gpu_seconds"], 12 * HOUR)
        self.assert_partial(report, "node n2")

    def test_one_clusters_sizes_do_not_tell_of_anothers(self):
        other = one_node(run(0, 1, cpus=16), cpus=0, memory=0)
        other.cluster = "other"
        self.write("other", other.dump())
        rows = self.unused(every_cause(), "-r", "other", "--by", "cluster")["rows"]
        self.assertEqual([row["stranded_gpu_seconds"] for row in rows], [None, None])

    def test_the_time_before_a_new_clusters_first_entry_had_no_reservations(self):
        text = every_cause().dump().replace(" privacy ", " privacy first ")
        report = self.unused(text, "--since", "@%d" % at(-5), "--until", "@%d" % at(10))
        self.assertEqual(report["total"]["reserved_gpu_seconds"], EVERY_CAUSE["reserved"])
        self.assertNotIn("causes-partial", codes(report))

    def test_a_job_of_a_reservation_that_slurm_has_purged_is_a_doubt(self):
        job = run(5, 6, 1, reservation="7")
        for rows in [], [reservation(0, 2)], [reservation(0, 9, id="8")]:
            self.assert_partial(self.unused(one_node(job, reservations=rows)), "reservation number 7")
        for rows in [reservation(0, 2, flags="FLEX")], [reservation(0, 2), reservation(2, 6)]:
            self.assertEqual(codes(self.unused(one_node(job, reservations=rows))), [])

    def test_sinfo_tells_no_outage_and_no_size(self):
        self.write("sinfo", "NODELIST|PARTITION|GRES\nn1|gpu|gpu:a100:4\n")
        report = self.unused(every_cause(), "--sinfo", "sinfo")
        self.assertEqual(causes_of(report["total"]), hours(outage=None, reserved=7, stranded=None, wanted=3, spare=28))
        self.assertEqual(codes(report), ["causes-partial"])

    def test_hidden_jobs_leave_every_cause_null(self):
        report = self.unused(every_cause(), notes=["#warning private-data 1 0 jobs"])
        for cells in report["rows"] + [report["total"]]:
            self.assertEqual(causes_of(cells), dict.fromkeys(EVERY_CAUSE))
            self.assertIsNone(cells["unused_gpu_seconds"])
        self.assertEqual((codes(report), report["reservations"]), (["private-data"], None))

    def test_unknown_time_is_not_spare(self):
        for arguments, warning in (["--until", "@%d" % at(12)], "coverage-gap"), (["--until", "@%d" % at(12), "--now",
                                                                                  "@%d" % at(10)], "partial-window"):
            report = self.unused(every_cause(), "--since", "@%d" % at(0), "--by", "hour", *arguments)
            self.assertEqual(causes_of(report["total"]), EVERY_CAUSE)
            self.assertEqual([row["hour"] for row in report["rows"] if row["unused_gpu_seconds"] is None], ["10", "11"])
            self.assertIn(warning, codes(report))
            self.assertNotIn("causes-partial", codes(report))

    def test_a_filtered_dump_says_what_it_lacks(self):
        site = every_cause()
        self.unused(site, "-p", "gpu", "-w", "own")
        self.assertEqual(causes_of(self.report("-r", "own", "--show", "unused")["total"]), EVERY_CAUSE)
        self.unused(site, "--gpu-type", "a100", "-w", "typed")
        report = self.report("-r", "typed", "--show", "unused")
        self.assertEqual(causes_of(report["total"]), {**EVERY_CAUSE, **hours(stranded=None, wanted=None, spare=27)})
        self.assert_partial(report, "only the jobs of some GPU types")
        site.nodes[0].partitions = "gpu,low"
        self.unused(site, "-p", "gpu", "-w", "shared")
        report = self.report("-r", "shared", "--show", "unused")
        self.assertIsNone(report["total"]["unused_gpu_seconds"])
        self.assert_partial(report, "other partitions share the nodes")


class Refusals(UnusedCase):
    def setUp(self):
        super().setUp()
        self.write("dump", every_cause().dump())

    def test_a_source_with_no_nodes_is_named(self):
        self.write("table", "gpus\n4\n")
        self.refused("-r", "dump", "--show", "unused", "-g", 4, saying=["needs the nodes", "-g", "--sinfo"])
        self.refused("-r", "dump", "--show", "unused", "--capacity", "table", saying=["needs the nodes", "--capacity"])
        self.write("rows", "User|Start|End|AllocTRES|NodeList\n"
                           "bob|2025-02-03T00:00:00|2025-02-04T00:00:00|gres/gpu=1|n1\n")
        self.refused("2025-02", "-r", "rows", "--show", "unused", saying=["needs the nodes", "--sinfo"])
        self.write("dump", every_cause().dump(notes=["#lacks NodeList"]))
        self.refused("-r", "dump", "--show", "unused", saying="needs the NodeList column")

    def test_only_keys_and_filters_that_narrow_capacity_go_with_it(self):
        for arguments, saying in [(["--by", "day,user"], "--by user"), (["--where", "state=FAILED"], "--where state"),
                                  (["-A", "physics"], "filter by account"), (["--where", "qos=low"], "filter by qos"),
                                  (["--each", "user", "-o", "{}.html"], "--each user")]:
            self.refused("2025-02", "--show", "unused", *arguments, status=2, saying=["--show unused", saying])

    def test_a_dump_of_one_user_is_refused(self):
        self.gpuacct("-r", "dump", "-u", "bob", "-w", "bobs")
        self.refused("-r", "bobs", "--show", "unused", status=2, saying="filter by user")
