"""Saved sinfo output proves its count, or is refused with the cause."""
import json
import random
import re

from harness import DATA, Case

JOBS = "Partition|Start|End|AllocTRES\ngpu|2025-03-10T00:00:00|2025-03-10T01:00:00|gres/gpu=1\n"
NEEDS_HEADER = ["needs its header", "sinfo -a -N"]
HEADINGS = {"N": "NODELIST", "G": "GRES", "R": "PARTITION", "T": "STATE", "c": "CPUS"}


def printed(nodes, widths, gap, has_header=True):
    """As sinfo pads and cuts. A width of 0 is none, and a negative one sets to the right."""
    def fit(text, width):
        return text[:width].ljust(width) if width > 0 else text[:-width].rjust(-width) if width else text

    return "".join(gap.join(fit(node[field], width) for field, width in widths.items()) + "\n"
                   for node in [HEADINGS] * has_header + nodes)


def node(name, gres, partition="gpu"):
    return {"N": name, "G": gres, "R": partition, "T": "idle", "c": "64"}


class SinfoCase(Case):
    def setUp(self):
        super().setUp()
        self.write("jobs", JOBS)

    def check(self, text, expected, *more):
        """`expected` is a number of GPUs, or what the refusal says."""
        with self.subTest(text=text[:600], more=more):
            arguments = ("2025-03", "-r", "jobs", "--sinfo", self.write("sinfo", text), *more)
            if not isinstance(expected, int):
                self.refused(*arguments, saying=expected)
            else:
                self.assertEqual(self.report(*arguments)["capacity"]["gpus"], expected)


class Text(SinfoCase):
    NODES = [node("c1", "(null)"), node("gpunode-101", "gpu:v100:16"), node("gpunode-102", "gpu:t4:2")]

    def test_a_field_that_fills_its_width_is_refused(self):
        for gap in " ", "  ", "|":
            for has_header in True, False:
                for widths, expected in [({"N": 20, "G": 10}, "GRES"), ({"G": 10, "N": 20}, "GRES"),
                                         ({"N": 20, "G": -10}, "GRES"), ({"N": 10, "G": 20}, "node name")]:
                    self.check(printed(self.NODES, widths, gap, has_header),
                               expected + ' "gpu' if has_header or next(iter(widths)) == "N" else NEEDS_HEADER)
                for widths in {"N": 20, "G": 20}, {"N": 0, "G": 0}, {"N": 15, "G": 0}, {"N": -15, "G": 14}:
                    self.check(printed(self.NODES, widths, gap, has_header), 18)
        for width in -5, -10:
            self.check(printed(self.NODES, {"N": 20, "G": 10, "c": width}, " "), "fixed width")

    def test_the_much_copied_format_after_pasting(self):
        lines = (DATA / "faults" / "sinfo-gres-cut.txt").read_text().splitlines()
        self.check("".join(line.rstrip() + "\n" for line in lines), "fixed width")
        for gap in " ", "  ":
            self.check(re.sub(" +\n", "\n", printed(self.NODES, {"N": 20, "G": 10}, gap)), "fixed width")

    def test_a_table_that_was_aligned_afterwards_is_whole(self):
        self.check("NODELIST  GRES        STATE\nn1        gpu:a100:4  idle\nn2        (null)      mixed\n", 4)

    def test_columns_that_ran_together_are_named(self):
        for has_header in True, False:
            for widths in ({"N": 10, "G": 20}, {"N": 10, "T": 10, "G": 20}, {"N": 20, "G": 10, "c": 10},
                           {"N": 20, "G": 10, "T": 10}):
                self.check(printed(self.NODES, widths, "", has_header), "run together")
        self.check(printed(self.NODES, {"G": 20, "N": 10, "T": 10}, ""), "run together")
        self.check(printed(self.NODES[1:], {"N": 10, "G": 20}, "", False), "run together")
        self.check((DATA / "faults" / "sinfo-long-host.txt").read_text(), "run together")

    def test_any_widths_give_the_right_count_unless_they_are_tight(self):
        generator = random.Random(1)
        kinds = {"gpu:4": 4, "gpu:v100:16": 16, "gpu:a100:4(S:0-1)": 4, "gpu:v100:2,gpu:t4:12": 14}
        for _ in range(300):
            prefix = generator.choice(["n", "gpu", "gpunode-", "compute-gpu-node-"])
            nodes = [node(prefix + str(100 + i), generator.choice(sorted(kinds))) for i in range(4)]
            fields = ["N", "G"] + generator.sample("RTc", generator.randrange(3))
            generator.shuffle(fields)
            gap = generator.choice(["", " ", " ", "|"])
            widths = {field: generator.choice([10, 12, 15, 20, 30] + [0] * bool(gap)) for field in fields}
            has_header = generator.random() < 0.7
            text = printed([node("n1", "(null)")] + nodes, widths, gap, has_header)
            result = self.gpuacct("2025-03", "-r", "jobs", "--sinfo", self.write("sinfo", text), "-f", "json",
                                  status=None)
            has_room = all(not width or len(n[field]) + 2 < width
                           for field, width in widths.items() for n in nodes + [HEADINGS])
            if (has_room and (has_header or (fields[0] == "N" and "c" not in fields))) or result.returncode != 1:
                self.assertEqual(result.returncode, 0, text + result.stderr)
                self.assertEqual(json.loads(result.stdout)["capacity"]["gpus"],
                                 sum(kinds[n["G"]] for n in nodes), text)

    def test_a_cut_partition_matters_only_if_it_is_asked_for(self):
        text = printed([node("n1", "gpu:4", "accelerated"), node("n2", "gpu:4")], {"R": 9, "N": 20, "G": 20}, " ")
        self.check(text, 8)
        self.check(text, 'partition "accelerat" fills', "-p", "accelerated")

    def test_an_entry_with_no_count_is_one_gpu(self):
        for gap in "|", " ":
            for header in "", "NODELIST|GRES\n":
                self.check((header + "n1|gpu\nn2|gpu:t4\nn3|gpu,mps:100\nn4|gpu:a100:2\n").replace("|", gap), 5)
            self.check("NODELIST|GRES\nn1|gpu\nn2|gpu\n".replace("|", gap), 2)
        self.check(printed([node("n1", "gpu:a100")], {"N": 20, "G": 20}, ""), 1)
        self.check("NODELIST|GRES|STATE\nn1|gpu:tesla_v100s|idle\n", 1)
        self.check("our gpu nodes\nn1 gpu:2\n", 2)

    def test_other_columns_do_not_pass_for_gres(self):
        self.check("n1|GPU_GEN:PSC|gpu:4\n", 4)
        self.check("n1|gpu:a100|gpu:4\n", 4)
        self.check("c1 gpu:0 (null)\nn1 gpu:1(IDX:0) gpu:4\n", 4)
        self.check("n1|gpu:1|gpu:4\nn2|gpu:0|gpu:4\n", NEEDS_HEADER)
        for text in ("n1 idle (null)\n", "n1 gpu:a100\n", "n1 gpu:1(IDX:0)\n", "NODELIST GRES_USED\nn1 gpu:1\n",
                     "NODELIST AVAIL_FEATURES\nn1 gpu:a100\n"):
            self.check(text, "no column holds")
        self.check("NodeName=n1 Arch=x86_64\n   Gres=gpu:4\n", "scontrol's text")

    def test_with_no_header_a_node_comes_first(self):
        for text, gpus in [("n1|gpu|gpu:4\nn1|debug|gpu:4\nn2|gpu|gpu:4\n", 8), ("login (null)\nn[1-3] gpu:2\n", 6),
                           ("n1 gpu:4 a100* idle\nn1 gpu:4 h100 idle\n", 4), ("n1,gpu:4,not responding\n", 4),
                           ("n1 , gpu:2,gpu:t4:1\n", 3)]:
            self.check(text, gpus)
        for text in ["gpu:4 n1\n", "gpu|gpu:4\ncpu|(null)\n", "pool1* gpu:4\n", "a100|gpu:a100:4\n",
                     "pool1 n[1-8] gpu:4\n", "a100 gpu:4 gpu01,node07\n", "pool1 n1 gpu:4\npool1 n2 gpu:4\n",
                     "compute-gpu-node-001idle" + " " * 16 + "gpu:4\n"]:
            self.check(text, NEEDS_HEADER)
        self.check("n1|gpu|gpu:4\n", "no partitions under a header", "-p", "gpu")

    def test_a_column_of_numbers_needs_the_header(self):
        for number in "3", "512000", "24+", "2/4/0/6", "1-00:00:00":
            for form in "n1 %s gpu:4\n", "n1|gpu:4|%s\n", "%s gpu:4\n":
                self.check(form % number, NEEDS_HEADER)

    def test_nameless_nodes_count_only_if_they_cannot_be_the_same(self):
        for text, gpus in [("PARTITION NODES GRES\na 3 gpu:a100:4\nb 2 gpu:v100:4\n", 20),
                           ("PARTITION NODES GRES\na 1 gpu:4\na 1 gpu:4\n", 8),
                           ("NODES STATE GRES\n3 idle gpu:4\n2 mixed gpu:4\n", 20),
                           ("NODES AVAIL_FEATURES GRES\n3 amd gpu:4\n2 intel gpu:4\n", 20),
                           ("CLUSTER: a\nNODES GRES\n3 gpu:4\n\nCLUSTER: b\nNODES GRES\n2 gpu:4\n", 20)]:
            self.check(text, gpus)
        for text in ["PARTITION NODES GRES\na100 3 gpu:4\nv100 2 gpu:4\n", "NODES GRES\n1 gpu:4\n1 gpu:4\n",
                     "PARTITIO NODES GRES\nshort 3 gpu:4\nlong 3 gpu:4\n", "PARTITION NODES GRES\na 3 gpu:4\n" * 2,
                     "TIMELIMIT NODES GRES\n1:00:00 3 gpu:4\ninfinite 3 gpu:4\n"]:
            self.check(text, "may be the same as those of line 2")

    def test_a_count_by_state_must_add_up(self):
        self.check("NODES(A/I/O/T) GRES\n3/8/1/12 gpu:2\n", 24)
        self.check("NODES(A/I/O/T) GRES\n3/8/1/1 gpu:2\n", "not a number of nodes")
        self.check("NODES(A/I) GRES\n3/8 gpu:2\n", "names or counts")

    def test_states_count_as_live_ones_do(self):
        for header in "", "NODELIST|GRES|STATE\n", "NODELIST|GRES|STATECOMPLETE\n", "NODELIST|GRES|STATECOMP\n":
            for state, expected in [
                    ("future", 4), ("futr*", 4), ("idle+cloud+powered_down", 4), ("down+cloud+drain+powered_down", 4),
                    ("idle+cloud+powered_d", 4), ("down*", 12), ("drained", 12), ("maint", 12), ("mixed+cloud", 12),
                    ("idle+powered_down", 12), ("idle+cloud+powering_up", 12), ("idle+dynamic_future", 12),
                    ("idle~", ["cloud node that is off", "StateComplete"])]:
                self.check(header + "n1|gpu:4|idle\nn2|gpu:8|%s\n" % state, expected)
        self.check("NODELIST|GRES|STATE\nn1|gpu:4|idle\nc1|(null)|idle~\n", 4)
        self.check("n1|gpu:4|idle~|idle+powered_down\nn2|gpu:8|idle~|idle+cloud+powered_down\n", 4)
        self.check("NODELIST|PARTITION|GRES\nn1|future|gpu:4\n", 4)
        self.check("NODES STATE GRES\n2 idle gpu:4\n9 future gpu:4\n", 8)
        self.check("".join("%-20s%-20s%-20.20s\n" % row for row in [
            ("NODELIST", "GRES", "STATECOMPLETE"), ("n1", "gpu:4", "idle+cloud+drain+powered_down")]), "fixed width")

    def test_what_people_do_to_the_text(self):
        for text, expected in [
                ("n1 gpu:4\nNODELIST GRES\nx1 gpu:2\n", 6),  # sort
                ("$ sinfo -O NodeList,Gres | grep gpu:\nn1 gpu:4\n", 4),
                ("GRES by node\n```\n| NODELIST | GRES |\n|---|---|\n| n1 | gpu:4 |\n```\n", 4),
                ("PARTITION NODELIST GRES\ngpu n[1-2] gpu:4\nempty  (null)\n", 8),
                ("NODELIST REASON GRES\nn1 gres/gpu:a100 count too low gpu:4\n", 4),
                ("NODELIST,GRES,REASON\nn1,gpu:2,gpu:t4:1,fan, again\n", 3),
                ("NODELIST;GRES;REASON\nn1;gpu:2;gpu:t4:1;none\n", "4 cells"),
                ("NODELIST,REASON,GRES\na1,b1,none,gpu:4\n", "4 cells"),
                ("NODELIST,GRES\nn1,gpu:4\nn2,\n", "no GRES"),  # merged cells
                ("NODELIST,GRES\nn1,gpu:4\n,gpu:4\n", "more nodes than it names")]:
            self.check(text, expected)
        self.check("NODELIST,PARTITION,GRES\nn1,gpu,gpu:4\nn2,,gpu:4\n", "partition is blank", "-p", "gpu")


class Json(SinfoCase):
    def test_every_release_in_both_shapes(self):
        paths = sorted((DATA / "releases").glob("*/s*.json.gz"))
        self.assertEqual(len(paths), 5)
        for path in paths:
            self.check(path.read_bytes(), 28)
            self.check(path.read_bytes(), 8, "-p", "gpu")

    def test_nodes(self):
        nodes = [{"name": "n1", "gres": "gpu:4"}, {"name": "n2", "gres": "gpu:8", "state": ["FUTURE"]}]
        text = json.dumps({"nodes": nodes}, indent=1) + "\n"
        self.check("sinfo: error: Ignoring obsolete CacheGroups option.\n" + text + text, 4)
        self.check(text[:-3], "cut short")
        self.check(json.dumps({"nodes": nodes, "errors": [{"error": "Timed out"}]}), "Timed out")
        self.check('{"nodes": []}', "no node")
        self.check('{"nodes": [{"name": "n1"}]}', "no gres")
        self.check('{"jobs": []}', 'no member "nodes"')

    def test_a_group_must_add_up_to_its_partition(self):
        for gpus, expected in (8, 8), (12, "has 12 GPUs in its TRES, but its nodes show 8"):
            partition = {"name": "gpu", "nodes": {"total": 2}, "tres": {"configured": "gres/gpu=%d" % gpus}}
            self.check(json.dumps({"sinfo": [{"nodes": {"total": 2, "nodes": ["n1", "n2"]},
                                              "gres": {"total": "gpu:4"}, "partition": partition}]}), expected)

    def test_a_group_that_its_partition_cannot_confirm_is_refused(self):
        for nodes, tres in (2, "cpu=8"), (3, "gres/gpu=16"):
            partition = {"name": "gpu", "nodes": {"total": nodes}, "tres": {"configured": tres}}
            self.check(json.dumps({"sinfo": [{"nodes": {"total": 2, "nodes": ["n1", "n2"]},
                                              "gres": {"total": "gpu:4"}, "partition": partition}]}), "unlike nodes")

    def test_states_count_as_live_ones_do(self):
        for state, gpus in [(["FUTURE"], 4), (["IDLE", "CLOUD", "POWERED_DOWN"], 4), (["MIXED", "CLOUD"], 12),
                            (["IDLE", "POWERED_DOWN"], 12), (["DOWN", "DRAIN"], 12)]:
            for more in {"state": state}, {"state": state[0].lower(), "state_flags": state[1:]}:
                self.check(json.dumps({"nodes": [{"name": "n1", "gres": "gpu:4"},
                                                 {"name": "n2", "gres": "gpu:8", **more}]}), gpus)
            self.check(json.dumps({"sinfo": [
                {"nodes": {"nodes": ["n1"]}, "gres": {"total": "gpu:4"}},
                {"nodes": {"nodes": ["n2"]}, "gres": {"total": "gpu:8"}, "node": {"state": state}}]}), gpus)
