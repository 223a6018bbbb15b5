"""Reading our own dumps, archives, folders and standard input."""
import os
import random
import subprocess

from harness import codes, seconds_by
from reading import HEADER, MARCH, START, TRES, WORTH, ReadingCase, row

OURS = ("User|JobID|JobName|Start|End|Elapsed|AllocTRES|Cluster|Account|Partition|QOS|State|Timelimit|"
        "SubmitEpoch|EligibleEpoch|StartEpoch|EndEpoch|SeenEpoch\n")
PACKERS = {"gz": "gzip", "zst": "zstd", "xz": "xz"}
BOTH = {"ann": WORTH, "ben": WORTH}


def our_row(user="ann", job=1, name="x", end=START + 7200, seen=""):
    return "%s|%s|%s|not|read|ever|%s|lab|a|gpu|q|COMPLETED|UNLIMITED|||%d|%s|%s\n" % (
        user, job, name, TRES, START, end, seen)


def dump(*rows):
    return "%s#gpuacct 1\n%s#end %d\n" % (OURS, "".join(rows), sum(r[0] != "#" for r in rows))


def packed(program, text):
    return subprocess.run([program, "-c"], input=text.encode(), stdout=subprocess.PIPE,
                          check=True).stdout


class Dumps(ReadingCase):
    def test_text_is_decoded_and_unknown_notes_are_skipped(self):
        text = dump("#novel 1\n", our_row("a%7Cb", name="%23x%0Ay%25"), "#novel 2\n")
        self.gives(text, {"a|b": WORTH})
        self.assertEqual(self.names(text), ["#x\ny%"])
        self.fails(dump(our_row("100%")), ["jobs.txt:3: User", "%"])

    def test_an_unfinished_row_lasts_until_it_was_seen(self):
        for end in "", "Unknown", "None", "0":
            self.gives(dump(our_row(end=end, seen=START + 7200)), {"ann": WORTH})
        self.gives(dump(our_row(end="")), {"ann": 2 * 22 * 86400})

    def test_a_cut_at_any_byte_is_refused(self):
        text = dump(our_row())
        for length in range(1, len(text)):
            self.fails(text[:length], "cut short", "--skip-bad-rows")
        for length in 20, 46, len(OURS), len(text) - 1:
            self.fails(text + text[:length], "cut short", "--skip-bad-rows")
        self.fails(text[:text.index("#end")] + text, "cut short")

    def test_what_was_lost_is_named(self):
        text = dump(our_row(), our_row("ben", 2))
        self.fails(text.replace("#gpuacct 1", "#gpuacct 3"), ["version 3", "newer"])
        self.fails(text.replace("#gpuacct 1\n", ""), "#gpuacct")
        self.fails(text.replace(our_row(), ""), "#end", "--skip-bad-rows")
        self.fails(text.replace("|SeenEpoch", "|Other"), "SeenEpoch")
        self.fails(text.replace(str(START), "1.74E+09"), ["StartEpoch", "lost digits"])

    def test_a_skipped_row_is_warned_of(self):
        report = self.read(dump(our_row(), our_row("ben", 2, end="soon")), "--skip-bad-rows")
        self.assertEqual((seconds_by(report), codes(report)), ({"ann": WORTH}, ["rows-skipped"]))

    def test_joined_by_cat(self):
        self.gives(dump(our_row()) + dump(our_row(), our_row("ben", 2)), BOTH)
        self.gives(HEADER + row("ben", 2) + dump(our_row()) + HEADER + row("ben", 2), BOTH)

    def test_a_dump_lends_its_zone_and_filter_to_other_files(self):
        head = "User|JobID|Partition|Start|End|AllocTRES\n"
        self.write("first.txt", head + row(name="gpu"))
        self.gpuacct(*MARCH, "-r", "first.txt", "--tz", "Asia/Tokyo", "-p", "gpu", "-w", "ours.txt")
        edge = "2025-03-31T22:00:00|2025-04-01T05:00:00"
        self.write("other.txt", head + row("ben", 2, "gpu", edge) + row("cat", 3, "debug"))
        for first, second in ("other.txt", "ours.txt"), ("ours.txt", "other.txt"):
            self.assertEqual(seconds_by(self.report(*MARCH, "-r", first, "-r", second)), BOTH)


class Places(ReadingCase):
    def test_standard_input(self):
        self.assertEqual(seconds_by(self.report(*MARCH, "-r", "-", input=HEADER + row())),
                         {"ann": WORTH})
        self.refused(*MARCH, "-r", "-", input="", saying=["standard input", "empty"])

    def test_a_folder_gives_all_but_hidden_files(self):
        self.write("all/2025/a", HEADER + row())
        self.write("all/b", packed("gzip", dump(our_row("ben", 2))))
        self.write("all/.b.0123.tmp", OURS)
        os.mkfifo(str(self.dir / "all/pipe"))
        (self.dir / "all/2025/loop").symlink_to("..")
        self.assertEqual(seconds_by(self.report(*MARCH, "-r", "all")), BOTH)

    def test_an_empty_folder(self):
        self.refused(*MARCH, "-r", "bin", saying="folder is empty")


class Archives(ReadingCase):
    def setUp(self):
        super().setUp()
        chance = random.Random(1)
        # Random names keep the archive larger than a pipe's buffer.
        self.text = HEADER + "".join(row(job=job, name="%x" % chance.getrandbits(256))
                                     for job in range(1, 5001))

    def test_known_by_magic_from_files_and_pipes(self):
        for program in PACKERS.values():
            archive = packed(program, self.text)
            for report in self.read(archive), self.report(*MARCH, "-r", "-", input=archive):
                self.assertEqual(seconds_by(report), {"ann": 5000 * WORTH})

    def test_damage_is_an_error_even_after_the_last_row(self):
        for program in PACKERS.values():
            archive = packed(program, self.text)
            for damaged in archive[:-1], archive[:len(archive) // 2], archive[:7]:
                self.fails(damaged, ["jobs.txt", "damaged"], "--skip-bad-rows")
                self.refused(*MARCH, "-r", "-", input=damaged, saying="damaged")

    def test_gzip_may_have_several_members_but_nothing_else(self):
        first, second = packed("gzip", HEADER + row()), packed("gzip", row("ben", 2))
        self.gives(first + packed("gzip", "") + second, BOTH)
        for rest in bytes(512), bytes(512) + second, row("ben", 2).encode():
            self.fails(first + rest, ["jobs.txt", "not gzip", "zcat"], "--skip-bad-rows")
        for rest in bytes(1), second[:1], second[:2]:
            self.fails(first + rest, ["jobs.txt", "cut short"])

    def test_written_by_extension(self):
        self.read(self.text, "-w", "first.txt")
        self.gpuacct("-r", "first.txt", "-w", "plain.txt")
        for extension, program in PACKERS.items():
            self.gpuacct("-r", "first.txt", "-w", "dump." + extension)
            self.assertEqual(subprocess.check_output([program, "-dc",
                                                      str(self.dir / ("dump." + extension))]),
                             (self.dir / "plain.txt").read_bytes())

    def test_a_packer_that_fails_leaves_the_old_file(self):
        self.stand_in("xz", "cat >/dev/null; echo half; echo 'No space left' >&2; exit 1")
        old = self.write("dump.xz", "old")
        self.fails(self.text, "No space left", "-w", "dump.xz", env={"PATH": "%s:/bin" % self.bin})
        self.assertEqual(old.read_text(), "old")
