"""Reservations and the nodes' sizes: what Slurm is asked, and what dumps and the archive keep."""
import calendar
import gzip
import re
from urllib.parse import unquote

from harness import Case, codes, seconds_by
from simulated_slurm import DAY, HOUR, NODE_GPUS, Job, Reservation, SimulatedSlurm

T0 = calendar.timegm((2025, 3, 3, 0, 0, 0))     # a Monday
NO_SLURM = {"GPUACCT_SLURM_BIN": "/nonexistent"}
USUAL_SIZE = {("64", "524288")}


def day(number):
    return T0 + int(number * DAY)


class Kept:
    """What the notes of a dump say."""

    def __init__(self, text):
        self.text = text
        self.notes = [[unquote(word) for word in line.split(" ")] for line in text.splitlines() if line[0] == "#"]
        self.known = [(int(note[1]), int(note[2])) for note in self.having("#reservations")]
        self.rows = [(note[6], int(note[1]), int(note[2])) for note in self.having("#reservation")]
        self.owners = {note[6]: self.named(note).get("owners") for note in self.having("#reservation")}
        self.sizes = {(self.named(note).get("cpus"), self.named(note).get("memory"))
                      for note in self.having("#gpus") if "node" in self.named(note)}
        self.asleep = [(int(note[1]), int(note[2])) for note in self.having("#planned") if "asleep" in note]

    def having(self, key):
        return [note for note in self.notes if note[0] == key]

    @staticmethod
    def named(note):
        return dict(word.split("=", 1) for word in note if "=" in word)


class Site(Case):
    """A job runs each day, so that weeks settle. The clock is Slurm's."""

    def setUp(self):
        super().setUp()
        self.env["SLURM_CONF"] = "/dev/null"
        self.slurm = SimulatedSlurm(self, T0)
        self.addCleanup(lambda: self.assertEqual(self.slurm.surprises, []))
        self.slurm.jobs += [Job(n + 1, "ann", 1, day(n), day(n), day(n) + HOUR, DAY) for n in range(70)]
        self.slurm.now = day(31)

    def reserve(self, name, start, end, number=None, **more):
        self.slurm.reservations.append(
            Reservation(number or len(self.slurm.reservations) + 1, name, "gpu3", day(start), day(end), **more))
        return self.slurm.reservations[-1]

    def run_in(self, reservation, start, gpus):
        self.slurm.jobs.append(Job(len(self.slurm.jobs) + 1, "bob", gpus, day(start) - 60, day(start),
                                   day(start) + HOUR, DAY, reservation=reservation))

    def now(self):
        return "--now", "@%d" % self.slurm.now

    def night(self, *arguments, on=None):
        self.slurm.now = day(on) if on else self.slurm.now
        self.slurm.calls.clear()
        self.assertEqual(self.gpuacct("archive", "A", *self.now(), *arguments).stderr, "")

    def dump(self, *arguments, **options):
        (self.dir / "dump.txt").unlink(missing_ok=True)
        self.gpuacct(*arguments, *self.now(), "-w", "dump.txt", **options)
        return Kept((self.dir / "dump.txt").read_text())

    def kept(self, period="2025"):
        return self.dump(period, "--archive", "A", env=NO_SLURM)

    def asked(self, words):
        return [call for call in self.slurm.calls if words in call]

    def weeks_asked(self):
        return len(self.asked("show reservation Clusters="))

    def all_text(self):
        files = [path.read_bytes() for path in (self.dir / "A").rglob("*") if path.is_file()]
        return b"".join(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for data in files).decode()

    def take_back_to_1_1_0(self):
        for path in self.dir.glob("A/lab/2*.gz"):
            words = r"(cpus|memory|shards)=\d+|hidden-shards|asleep|settled|unsettled|first"
            text = re.sub(r"(?m)^#reservation.*\n| (%s)\b" % words, "", gzip.decompress(path.read_bytes()).decode())
            packed = gzip.compress(re.sub(r"(?m)^([^#].*)\|.*$", r"\1", text).encode())
            path.write_bytes(packed[:3] + b"\x10" + packed[4:10] + b"as gpuacct wrote it\0" + packed[10:])
        (self.dir / "A/lab/.index").unlink()


class Dumps(Site):
    def test_a_dump_has_what_slurm_said_and_keeps_it(self):
        self.reserve("odd|name %41, x", 1, 2, owners="4,3,5,4,99")
        self.reserve("on", 27, 29.5)
        self.reserve("april", 29.5, 30)
        self.slurm.sleeps.append((day(3), day(4)))
        self.slurm.node_size = "MemSpecLimit=1000 CfgTRES=cpu=60,mem=187.50G Reason=x CfgTRES=cpu=1"
        kept = self.dump("2025-03")
        self.assertEqual(kept.rows, [("odd|name %41, x", day(1), day(2)), ("on", day(27), day(29.5))])
        self.assertEqual(kept.owners, {"odd|name %41, x": "alice,account physics,bob", "on": "alice"})
        self.assertEqual(kept.known, [(day(-2), day(29))])
        self.assertEqual(kept.sizes, {("60", str(192000 - 1000))})
        self.assertEqual(kept.asleep, [(day(3), day(4))])
        self.write("first.txt", kept.text)
        self.assertEqual(self.dump("-r", "first.txt", "-r", "first.txt", env=NO_SLURM).text, kept.text)

    def test_a_node_has_only_the_cpus_and_memory_that_jobs_can_get(self):
        """Two of its 32 cores are Slurm's. CfgTRES leaves them out from 22.05, which also brought CPUEfctv."""
        line = "CoresPerSocket=16 %s Sockets=2 Boards=1 %s State=IDLE ThreadsPerCore=2 CfgTRES=cpu=%d,mem=1000M %s"
        for words, cpus in ((("CPUTot=64", "CoreSpecCount=2 CPUSpecList=30-31,62-63", 64, ""), 64 - 2 * 2),
                            (("CPUTot=32", "CoreSpecCount=2", 32, ""), 32 - 2),
                            (("CPUEfctv=60 CPUTot=64", "CoreSpecCount=2", 60, ""), 60),
                            (("CPUTot=64", "", 64, "Reason=to get CoreSpecCount=2 MemSpecLimit=100 soon"), 64)):
            with self.subTest(words):
                self.slurm.node_size = line % words
                self.assertEqual(self.dump("2025-03").sizes, {(str(cpus), "1000")})

    def test_a_plain_report_asks_for_neither(self):
        self.run_in(self.reserve("class", 1, 2), 1.5, 2)
        for more in [], ["--by", "node", "--show", "capacity"], ["--by", "reservation"], ["--cache", "C"]:
            self.gpuacct("2025-03", *self.now(), *more)
        self.assertEqual(self.asked("show reservation Clusters=") + self.asked("show node"), [])

    def test_a_cache_that_lacks_them_does_not_cost_a_dump_them(self):
        self.reserve("class", 1, 2)
        self.slurm.sleeps.append((day(3), day(4)))
        self.gpuacct("2025-W10", *self.now(), "--cache", "C")
        self.slurm.calls.clear()
        kept = self.dump("2025-W10", "--cache", "C")
        self.assertEqual((kept.rows, kept.sizes), ([("class", day(1), day(2))], USUAL_SIZE))
        self.assertEqual(self.asked("sacct "), [])

    def test_the_end_of_an_active_row_is_only_a_plan(self):
        self.reserve("class", 1, 4, planned_end=day(9))
        self.slurm.now = day(3)
        early = self.dump("2025-03")
        self.assertEqual((early.rows, early.known), ([("class", day(1), day(3))], [(day(-2), day(3))]))
        self.slurm.now = day(5)
        self.write("early.txt", early.text)
        self.write("late.txt", self.dump("2025-03").text)
        for names in ("early.txt", "late.txt"), ("late.txt", "early.txt"):
            both = self.dump("-r", names[0], "-r", names[1], env=NO_SLURM)
            self.assertEqual((both.rows, both.known), ([("class", day(1), day(4))], [(day(-2), day(5))]))

    def test_a_dump_of_some_people_names_no_others(self):
        self.reserve("secret", 1, 2, owners="5")
        self.write("whole.txt", self.dump("2025-03").text)
        for source in [], ["-r", "whole.txt"]:
            kept = self.dump("2025-03", *source, "-u", "ann")
            self.assertEqual(kept.known, [])
            self.assertNotRegex(kept.text, "secret|bob")
        for narrowed, owners in (("-p", "gpu"), None), (("--gpu-type", "a100"), None), (("-M", "lab"), "bob"):
            self.assertEqual(self.dump("-r", "whole.txt", *narrowed).owners, {"secret": owners})

    def test_what_slurm_refuses_is_not_known(self):
        self.reserve("class", 1, 2)
        self.slurm.refuses = "reservation", "node"
        kept = self.dump("2025-03")
        self.assertEqual((kept.known, kept.rows, kept.sizes), ([], [], {(None, None)}))
        self.slurm.refuses = "format=Cluster,ID,Account,User",
        self.assertEqual(self.dump("2025-03").owners, {"class": None})

    def test_a_bad_row_costs_only_its_own_time(self):
        self.reserve("before", 1, 2)
        self.reserve("bad", 3, 4).nodes = "gpu[1-"
        self.reserve("after", 5, 6)
        kept = self.dump("2025-W10")
        self.assertEqual([name for name, _, _ in kept.rows], ["before", "after"])
        self.assertEqual(kept.known, [(day(0), day(3)), (day(4), day(7))])

    def test_rows_with_no_delimiter_as_before_18_08_8_are_not_known(self):
        self.reserve("class", 1, 2)
        table = self.slurm.reserved
        self.slurm.reserved = lambda words: re.sub(r"(?m)^lab.*", lambda row: row[0].replace("|", ""), table(words))
        self.assertEqual(self.dump("2025-W10").known, [])
        self.night()

    def test_time_that_slurm_purges_is_not_known(self):
        self.slurm.reservation_purge_days = 30
        self.assertEqual(self.dump("2025-03").known, [])


class Names(Site):
    def by_name(self, *arguments, **options):
        held = seconds_by(self.report("2025-03", *self.now(), "--by", "reservation", *arguments, **options),
                          "reservation")
        held.pop("none", None)
        return {name: seconds // HOUR for name, seconds in held.items()}

    def test_a_job_that_began_with_its_reservation_has_its_name(self):
        self.run_in(self.reserve("class", 1, 2, number=7), 1, 2)
        self.run_in(self.reserve("again", 20, 21, number=7), 20, 3)
        want = {"class": 2, "again": 3}
        self.assertEqual(self.by_name(), want)
        self.assertEqual(self.by_name("--cache", "C"), want)
        self.assertEqual(self.by_name("--where", "reservation=again"), {"again": 3})
        self.night()
        self.dump("2025-03", "-u", "bob")
        for source in ("--archive", "A"), ("-r", "dump.txt"):
            self.assertEqual(self.by_name(*source, env=NO_SLURM), want)
        self.write("rates.csv", "reservation,rate\n,0\nclass,10\nagain,100\n")
        priced = self.report("2025-03", *self.now(), "--rates", "rates.csv")
        self.assertEqual(priced["total"]["cost"], 2 * 10 + 3 * 100)
        self.assertNotIn("filter-unmatched", codes(priced))

    def test_without_the_rows_another_run_tells_or_else_the_id_stands(self):
        first = self.reserve("class", 1, 2, number=7)
        self.run_in(first, 1, 2)
        self.run_in(first, 1.5, 4)
        self.run_in(self.reserve("again", 20, 21, number=7), 20, 3)
        self.slurm.refuses = "reservation",
        self.assertEqual(self.by_name(), {"class": 6, "7": 3})
        self.assertEqual(self.by_name("--where", "reservation=7"), {"7": 3})
        self.write("first.txt", self.dump("2025-03").text)
        self.slurm.refuses = ()
        self.dump("2025-03")
        self.assertEqual(self.by_name("-r", "first.txt", "-r", "dump.txt", env=NO_SLURM), {"class": 6, "again": 3})

    def test_a_file_may_have_the_id_alone_as_a_spreadsheet_saves_it(self):
        self.write("jobs.csv", "JobID,User,Start,End,AllocTRES,ReservationId\n" + "".join(
            "%d,ann,2025-03-04T10:00:00,2025-03-04T11:00:00,gres/gpu=%d,%s\n" % (gpus, gpus, number)
            for gpus, number in ((1, "7.0"), (2, "7"), (4, ""), (8, "0"))))
        self.assertEqual(self.by_name("-r", "jobs.csv", "-g", "16", env=NO_SLURM), {"7": 3})


class Archive(Site):
    def causes(self, **options):
        report = self.report("2025-W10", "--archive", "A", "--show", "unused", *self.now(), **options)
        return report["total"]["reserved_gpu_seconds"], report["total"]["stranded_gpu_seconds"], codes(report)

    def test_a_row_is_followed_to_its_end_and_outlives_a_purge(self):
        self.reserve("long", 1, 17, planned_end=day(40))
        self.night(on=3)
        self.assertEqual(self.kept().rows, [("long", day(1), day(3))])
        self.night(on=10)
        self.night(on=20)
        self.slurm.reservations.clear()
        self.night(on=31)
        self.night("2025-03", "--refresh")
        kept = self.kept()
        self.assertEqual((kept.rows, kept.known), ([("long", day(1), day(17))], [(day(-7), day(31))]))

    def test_a_row_that_slurm_purged_while_it_was_active_is_in_each_of_its_weeks(self):
        self.reserve("long", 1, 17)
        self.night(on=9)
        self.slurm.reservations.clear()
        self.slurm.reservation_purge_days = 1
        self.night(on=20)
        self.assertEqual(self.kept("2025-W11").rows, [("long", day(1), day(9))])

    def test_until_a_week_settles_the_latest_answer_stands(self):
        self.reserve("shortened", 1, 2, planned_end=day(3))
        withdrawn = self.reserve("withdrawn", 3, 4)
        self.slurm.spooled_since = day(1.5)
        self.night(on=10)
        self.assertEqual(self.kept().rows, [("shortened", day(1), day(3)), ("withdrawn", day(3), day(4))])
        self.slurm.reservations.remove(withdrawn)
        self.slurm.spooled_since = day(99)
        want = [("shortened", day(1), day(2))]
        self.assertEqual(self.dump("2025", "--archive", "A").rows, want)
        self.night()
        self.assertEqual(self.kept().rows, want)

    def test_a_new_database_withdraws_nothing_and_knows_no_earlier_time(self):
        self.reserve("class", 1, 2)
        self.night(on=3)
        self.slurm.reservations.clear()
        self.slurm.born, self.slurm.now = day(16), day(20)
        self.slurm.purge(day(16))
        self.gpuacct("archive", "A", *self.now())
        for kept in self.kept(), self.dump("2025", "--archive", "A"):
            self.assertEqual(kept.rows, [("class", day(1), day(2))])
            self.assertEqual(sum(kept.known, ())[1:], (day(3), day(16), day(20)))

    def test_a_node_keeps_the_size_that_it_first_had(self):
        self.night(on=3)
        self.slurm.node_size = "CfgTRES=cpu=128,mem=1T"
        self.slurm.outages.append((day(1), day(2)))
        self.night(on=10)
        self.night(on=20)
        self.night("2025-03", "--refresh")
        self.assertIn(" reason=fan", self.kept("2025-W10").text)
        first = Kept(gzip.decompress((self.dir / "A/lab/2025-W10.txt.gz").read_bytes()).decode())
        self.assertEqual({(note[1], first.named(note)["cpus"]) for note in first.having("#gpus")
                          if "node" in first.named(note)}, {(str(day(0)), "64"), (str(day(3)), "128")})

    def test_a_nodes_shards_are_kept_through_late_events_and_added_to_old_weeks(self):
        def shards():
            kept = self.kept("2025-W10")
            return {kept.named(note).get("shards") for note in kept.having("#gpus") if "node" in kept.named(note)}

        self.slurm.node_gres += ",shard:32"
        self.night(on=3)
        self.slurm.outages.append((day(1), day(2)))
        self.night(on=20)
        self.assertEqual(shards(), {"32"})
        self.take_back_to_1_1_0()
        self.assertEqual(shards(), {None})
        self.night(on=21)
        self.assertEqual(shards(), {"32"})

    def test_shards_are_a_doubt_until_slurm_tracks_them(self):
        """Without gres/shard in AccountingStorageTRES, neither the cluster's event nor a job's AllocTRES has any."""
        self.slurm.node_gres += ",shard:32"
        self.slurm.tracks_shards_since = day(3)
        self.night()
        self.write("week.txt", self.dump("2025-W10").text)
        for source in [], ["--archive", "A"], ["-r", "week.txt"]:
            for since, until, is_doubted in (1, 2, True), (2, 4, True), (3, 5, False):
                with self.subTest(source=source, since=since):
                    report = self.report("--since", "@%d" % day(since), "--until", "@%d" % day(until), *self.now(),
                                         "--show", "unused", *source)
                    self.assertEqual(["gres/shard" in warning["message"] for warning in report["warnings"]
                                      if warning["code"] == "causes-partial"], [True] * is_doubted)

    def test_a_night_adds_them_to_the_weeks_of_an_earlier_release(self):
        self.run_in(self.reserve("class", 1, 2), 1, 2)
        self.slurm.sleeps.append((day(3), day(4)))
        self.night()
        self.take_back_to_1_1_0()
        old = self.kept("2025-W10")
        self.assertEqual((old.known, old.sizes, old.asleep), ([], {(None, None)}, []))
        self.assertIn("#lacks ReservationId", old.text)
        self.assertEqual(self.causes(env=NO_SLURM), (None, None, ["causes-partial"]))
        asked = self.dump("2025-W10", "--archive", "A")
        self.night(on=32)
        self.assertEqual(self.causes(env=NO_SLURM), (NODE_GPUS * DAY - HOUR, 0, []))     # job 2 is on its node
        for kept in asked, self.kept("2025-W10"):
            self.assertEqual((kept.rows, kept.sizes), ([("class", day(1), day(2))], USUAL_SIZE))
            self.assertEqual(kept.asleep, [(day(3), day(4))])
        self.assertNotIn("#lacks", kept.text)
        self.assertRegex(kept.text, r"(?m)^bob\|.*\|class\|.*\|1$")

    def test_jobs_that_slurm_has_purged_go_on_lacking_their_ids(self):
        self.run_in(self.reserve("class", 1, 2), 1, 2)
        self.night()
        self.take_back_to_1_1_0()
        self.slurm.purge(day(10))
        self.night(on=32)
        kept = self.kept("2025-W10")
        self.assertEqual((kept.rows, kept.known, kept.sizes),
                         ([("class", day(1), day(2))], [(day(0), day(7))], USUAL_SIZE))
        self.assertIn("#lacks ReservationId", kept.text)
        self.night(on=32.1)
        self.assertEqual(self.weeks_asked(), 1)

    def test_what_slurm_refused_is_added_once_it_tells(self):
        self.reserve("class", 1, 2)
        for refused in "reservation", "node":
            with self.subTest(refused):
                self.slurm.refuses = refused,
                self.night("2025-03..2025-05", "--replace", on=66)
                self.assertEqual(len(self.asked("show " + refused + " Clusters=" * (refused != "node"))), 1)
                kept = self.kept("2025-W10")
                self.assertEqual((bool(kept.known), kept.sizes == USUAL_SIZE), (refused == "node", refused != "node"))
                self.night()
                self.night()
                self.assertEqual(len(self.asked(" -s R,PD ")), 1, "only the open week is asked for")
                self.slurm.refuses = ()
                self.night()
                kept = self.kept("2025-W10")
                self.assertEqual((kept.rows, kept.sizes), ([("class", day(1), day(2))], USUAL_SIZE))

    def test_a_night_with_nothing_new_asks_once_and_leaves_old_weeks_alone(self):
        for week in range(10):
            self.reserve("class", 7 * week + 1, 7 * week + 2)
        self.night(on=66)
        self.assertEqual((len(self.asked("show node")), len(self.asked("Cluster,ID,Account"))), (1, 1))
        settled = sorted(self.dir.glob("A/lab/2*"))[:-1]
        before = [path.stat().st_ino for path in settled]
        for on in 66.1, 66.2, 66.3:
            self.night(on=on)
            self.assertEqual((self.weeks_asked(), len(self.asked("show node"))), (1, 1))
        self.assertEqual([path.stat().st_ino for path in settled], before)

    def test_replace_takes_away_only_rows_inside_its_period(self):
        self.reserve("before", 1, 2)
        self.reserve("across", 6, 8)
        self.reserve("inside", 9, 10)
        self.night()
        self.slurm.reservations.clear()
        self.night("2025-W11", "--replace")
        kept = self.kept()
        self.assertEqual(kept.rows, [("before", day(1), day(2)), ("across", day(6), day(8))])
        self.assertEqual(kept.known, [(day(-7), day(31))])

    def test_an_import_brings_them_once(self):
        self.reserve("class", 6, 8)
        self.write("march.txt", self.dump("2025-03").text)
        self.night("--import", "march.txt")
        kept = self.kept("2025-W11")
        self.assertEqual((kept.rows, kept.known, kept.sizes),
                         ([("class", day(6), day(8))], [(day(7), day(14))], USUAL_SIZE))
        before = {path: path.stat().st_ino for path in self.dir.glob("A/lab/2*")}
        self.night("--import", "march.txt")
        self.assertEqual({path: path.stat().st_ino for path in self.dir.glob("A/lab/2*")}, before)

    def test_owners_keep_their_names_until_a_refresh(self):
        self.reserve("long", 1, 17, owners="4,5")
        self.night(on=18)
        self.slurm.associations[4] = "asmith"
        self.night(on=20)
        self.assertEqual(self.kept("2025-W12").owners, {"long": "alice,bob"})
        self.night("2025-03", "--refresh")
        self.assertEqual(self.kept("2025-W12").owners, {"long": "asmith,bob"})

    def test_a_forgotten_owner_stays_so_where_a_report_has_to_ask_slurm(self):
        self.reserve("long", 1, 40, owners="5")
        self.night(on=9)
        self.gpuacct("archive", "A", "--forget", "bob")
        self.slurm.refuses = "reservation",
        self.night(on=30)
        self.slurm.refuses = ()
        self.assertRegex(self.dump("2025-W12", "--archive", "A").owners["long"], "^forgotten-")

    def test_rename_and_forget_reach_owners_whatever_slurm_says_later(self):
        self.reserve("for-bob", 1, 17, owners="4,5,3")
        self.night(on=3)
        self.night("--rename", "alice=asmith")
        self.assertEqual(self.kept().owners, {"for-bob": "asmith,bob,account physics"})
        self.assertIn('stands in the reservation "for-bob"', self.gpuacct("archive", "A", "--forget", "bob").stderr)
        self.night(on=20)
        self.night("2025-03", "--refresh")
        for kept in self.kept("2025-W12"), self.dump("2025", "--archive", "A"):
            self.assertRegex(kept.owners["for-bob"], "^asmith,forgotten-[0-9a-f]{8},account physics$")
        self.assertNotRegex(self.all_text().replace("for-bob", ""), "alice|bob")
