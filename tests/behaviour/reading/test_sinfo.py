"""Saved sinfo output proves its count, or is refused with the cause."""
import json
import random

from harness import DATA, Case

JOBS = "Partition|Start|End|AllocTRES\ngpu|2025-03-10T00:00:00|2025-03-10T01:00:00|gres/gpu=1\n"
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
            if isinstance(expected, str):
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
                    self.check(printed(self.NODES, widths, gap, has_header), expected + ' "gpu')
                for widths in {"N": 20, "G": 20}, {"N": 0, "G": 0}, {"N": 15, "G": 0}, {"N": -15, "G": 14}:
                    self.check(printed(self.NODES, widths, gap, has_header), 18)
        for width in -5, -10:
            self.check(printed(self.NODES, {"N": 20, "G": 10, "c": width}, " "), "fixed width")

    def test_the_much_copied_format_after_pasting(self):
        lines = (DATA / "faults" / "sinfo-gres-cut.txt").read_text().splitlines()
        self.check("".join(line.rstrip() + "\n" for line in lines), "fixed width")

    def test_a_table_that_was_aligned_afterwards_is_whole(self):
        self.check("NODELIST  GRES        STATE\nn1        gpu:a100:4  idle\nn2        (null)      mixed\n", 4)

    def test_columns_that_ran_together_are_named(self):
        for has_header in True, False:
            for widths in ({"N": 10, "G": 20}, {"N": 10, "T": 10, "G": 20}, {"N": 20, "G": 10, "c": 10},
                           {"G": 20, "N": 10, "T": 10}):
                self.check(printed(self.NODES, widths, "", has_header), "run together")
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
            text = printed([node("n1", "(null)")] + nodes, widths, gap, generator.random() < 0.7)
            result = self.gpuacct("2025-03", "-r", "jobs", "--sinfo", self.write("sinfo", text), "-f", "json",
                                  status=None)
            has_room = all(not width or len(n[field]) + 2 < width
                           for field, width in widths.items() for n in nodes + [HEADINGS])
            if has_room or result.returncode != 1:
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
        self.check("our gpu nodes\nn1 gpu:2\n", 2)

    def test_only_gpus_prove_a_column_to_be_gres(self):
        self.check("n1|GPU_GEN:PSC|gpu:4\n", 4)
        self.check("n1|gpu:1|gpu:4\nn2|gpu:0|gpu:4\n", 8)
        for text in "n1 idle (null)\n", "NODELIST GRES_USED\nn1 gpu:1\n", "NODELIST AVAIL_FEATURES\nn1 gpu:a100\n":
            self.check(text, "no column holds")
        self.check("NodeName=n1 Arch=x86_64\n   Gres=gpu:4\n", "scontrol's text")

    def test_partitions_do_not_pass_for_nodes(self):
        self.check("PARTITION NODES GRES\na100 3 gpu:4\ngpu-v100 2 gpu:4\n", 20)
        self.check("a100 3 gpu:4\ngpu 5 gpu:4\n", "may be the same")
        self.check("a100 3 gpu:4\nv100 2 gpu:4\ngpu-v100 1 gpu:4\n", "may be the same")
        for text in "pool01 3 gpu:4\npool02 2 gpu:8\n", "a100|gpu:4\nv100|gpu:4\n":
            self.check(text, "name or count the nodes")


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
        for gpus, expected in (8, 8), (12, "has 12 GPUs, but its nodes show 8"):
            partition = {"name": "gpu", "nodes": {"total": 2}, "tres": {"configured": "gres/gpu=%d" % gpus}}
            self.check(json.dumps({"sinfo": [{"nodes": {"total": 2, "nodes": ["n1", "n2"]},
                                              "gres": {"total": "gpu:4"}, "partition": partition}]}), expected)
