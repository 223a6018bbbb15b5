"""--close: what it refuses, and that no fault leaves half a month or bills one twice."""
import fcntl
import os
import re
import resource
import shutil
import signal
import stat
import zlib

from billed import BilledCase, at
from harness import DATA, Case, wait_until
from messages import Mail
from simulated_slurm import HOUR

CLOSE = "--by", "account", "--close"
JANUARY = ["bio 2025-01 usage 10.00", "physics 2025-01 usage 20.00"]


class TwoAccounts(BilledCase):
    def setUp(self):
        super().setUp()
        self.ann = self.job("ann", "physics", at(1, 10))
        self.job("bob", "bio", at(1, 20), hours=5)
        self.stand_in("sendmail", 'for to; do :; done; [ ! -e "down-$to" ] && cat >"$to"')


class Refusals(TwoAccounts):
    def refuses(self, question, saying, status=1, **options):
        before = self.files()
        with self.subTest(question):
            self.refused(*question.split(), "--close", "-e", "pi@example.org", saying=saying, status=status, **options)
            self.assertEqual((self.files(), list(self.dir.glob("*@*"))), (before, []))

    def test_a_month_that_is_not_over(self):
        for question in "this-month", "2025-02", "2025-02 --now 2025-03-02", "this-month --now 2025-01-31":
            self.refuses(question, "not over")
        self.refuses("2025-01 --now 2025-01-31", "not over")
        self.assertFalse(self.journal.exists())

    def test_any_filter_but_the_clusters(self):
        self.gpuacct("2025-01", "-p", "gpu", "-w", "narrow")
        for more in ("-p gpu", "-u ann", "-A physics", "--qos normal", "--gpu-type a100", "--where state=COMPLETED",
                     "--each account --where account=bio", "-r narrow"):
            self.refuses("2025-01 " + more, "no filter", status=2)
        self.assertEqual(self.close(1, "-M", "lab", "--top", "1", "--over", "cost=15"), JANUARY)

    def test_any_month_but_the_next(self):
        self.today(6)
        self.close(2)
        for month in "2025-01", "2025-04":
            self.refuses(month + " --by account", "next to close is 2025-03")

    def test_another_payer_zone_or_clusters(self):
        self.close(1)
        self.today(3)
        self.write("annex", "User|Account|Cluster|Start|End|AllocTRES\n" + "".join(
            "ann|bio|annex|2025-02-%02dT00:00:00|2025-02-%02dT01:00:00|gres/gpu=1\n" % (day, day) for day in (1, 28)))
        for month in "2025-01", "2025-02":
            self.refuses(month + " --by user", "bills each account")
            self.refuses(month + " --by account --tz Europe/London", "--tz UTC")
            self.refuses(month + " --by account -g 1 -r annex", "-M lab")

    def test_another_currency_even_after_a_month_with_none(self):
        self.close(1, "--currency", "BGN")
        self.close(2)
        self.today(4)
        self.write("euros.csv", "rate\n€1\n")
        for more in "--currency EUR", "--rates euros.csv":
            self.refuses("2025-03 --by account " + more, ["bills in BGN", "--currency 'BGN'"])
        self.assertEqual(self.close(3, "--currency", "BGN"), [])

    def test_a_file_that_cannot_be_written(self):
        (self.dir / "bio.html").mkdir()
        self.write("plain", "")
        for more in "--by account -o plain/x", "--by account -w plain/x", "--each account -o {}.html":
            self.refuses("2025-01 " + more, "cannot write")
        self.refuses("2025-01 --each account -o {}/x --journal bio", "only --close", status=2)
        self.assertEqual([(self.dir / name).exists() for name in ("physics.html", "bio")], [False, False])

    def test_no_file_has_the_bills_of_a_month_that_stayed_open(self):
        self.write("journal/.closing", "")
        for more in "--by account -o out.html", "--each account -o {}.html":
            self.refuses("2025-01 " + more, "still open")
        self.assertEqual(list(self.dir.glob("*.html*")), [])

    def test_a_warning_that_is_not_allowed(self):
        self.job("cy", "bio", at(1, 5), AllocTRES="cpu=1,gres/shard=2")
        self.refuses("2025-01 --by account", ["warning: fractional-gpus", "--allow fractional-gpus"], status=3)
        self.refuses("2025-01 --by account --dry-run", "not closed", status=3)
        self.assertEqual(self.close(1, "--allow", "fractional-gpus"), JANUARY)

    def test_hidden_jobs_even_if_allowed(self):
        self.gpuacct("2025-01", "-w", "dump")
        text = (self.dir / "dump").read_text()
        self.write("dump", re.sub(r"(#source .*\n)", r"\1#warning private-data 1 0 x\n", text))
        self.assertEqual(self.due(1, "-r", "dump")["bio"], "10.00 0.00 0.00 None")
        self.refuses("2025-01 --by account -r dump --allow private-data", "PrivateData")

    def test_a_payer_with_no_address(self):
        self.write("pis.csv", "account,email\nbio,bio@example.org\n")
        self.refuses("2025-01 --each account --contacts pis.csv", "physics")

    def test_a_report_is_not_written_into_the_journal(self):
        self.close(1)
        self.refuses("2025-01 --by account -o journal/2025-01/bills.csv", "only --close", status=2)

    def test_a_dry_run_closes_nothing(self):
        self.assertIn("30.00 due", self.gpuacct("2025-01", *CLOSE, "--dry-run").stdout)
        self.assertFalse(self.journal.exists())

    def test_adjustments_of_a_closed_month_stay_as_they_were(self):
        billed = "2025-01-05,physics,-5,Outage", "2025-01-06,bio,2,Disk"
        self.adjust(*billed)
        self.close(1)
        self.today(3)
        for rows, words in [((*billed, "2025-01-31,music,1,Late"), ["adjustments.csv:4", "music", "by 1.00"]),
                            (("2025-01-05,physics,-5.50,Outage", billed[1]), ["physics", "by -0.50"]),
                            (billed[:1], ["bio", "by -2.00"])]:
            self.adjust(*rows)
            for month in "2025-01", "2025-02":
                self.refuses(month + " --by account", [*words, "2025-01 is closed", "in an open month"])
        for rows in (), ("2025-01-09,PHYSICS,-3,a", "2025-01-09,physics,-2,b", billed[1]):
            self.adjust(*rows)
            self.assertEqual(self.due(1), {"physics": "20.00 -5.00 0.00 15.00", "bio": "10.00 2.00 0.00 12.00"})


class Faults(TwoAccounts):
    def test_it_is_private(self):
        self.close(1, preexec_fn=lambda: os.umask(0))
        self.assertEqual({(path.is_dir(), stat.S_IMODE(path.stat().st_mode))
                          for path in [self.journal, *self.journal.rglob("*")]}, {(True, 0o700), (False, 0o600)})

    def test_a_journal_with_no_month_is_named(self):
        self.assertIn("/journal has no earlier month", self.gpuacct("2025-01", *CLOSE).stderr)
        self.today(3)
        self.assertEqual(self.gpuacct("2025-02", *CLOSE).stderr, "")
        for more in [], ["--close"]:
            self.assertIn("jornal has no earlier month", self.gpuacct("2025-02", "--journal", "jornal", *more).stderr)

    def test_damage_to_any_file_is_named_and_stops_every_month(self):
        for month in 1, 2:
            self.close(month)
        self.today(4)
        self.assertEqual(len(self.files()), 7)
        for name, whole in self.files().items():
            middle = len(whole) // 2
            for damaged in whole[:-1], b"", whole + b"\n", whole[:middle] + b"\xff" + whole[middle + 1:], None:
                with self.subTest(name, damaged=damaged):
                    path = self.journal / name
                    path.unlink() if damaged is None else path.write_bytes(damaged)
                    for month in name[:7], "2025-03":
                        self.refused(month, *CLOSE, saying=["journal/" + name, "backup"])
                    path.write_bytes(whole)
        self.assertEqual(self.close(3), [])

    def test_a_month_that_is_missing_misnamed_or_of_another_journal(self):
        self.gpuacct("2025-01", "--by", "account", "--close", "--journal", "other", "--currency", "EUR")
        for month in 1, 2, 3:
            self.close(month)
        for month in "2025-01", "2025-02":
            (self.journal / month).rename(self.dir / "aside")
            self.refused(month, *CLOSE, saying=month + ": it is missing")
            (self.dir / "aside").rename(self.journal / month)
        shutil.copytree(self.journal / "2025-03", self.journal / "2025-04")
        self.refused("2025-03", *CLOSE, saying="2025-04: it holds 2025-03")
        shutil.rmtree(self.journal / "2025-04")
        shutil.copytree(self.dir / "other/2025-01", self.journal / "2025-01", dirs_exist_ok=True)
        self.refused("2025-03", *CLOSE, saying="2025-01: it is not the month that 2025-02 was closed after")

    def test_a_month_from_a_newer_release(self):
        self.close(1)
        path = self.journal / "2025-01/month.txt"
        text = path.read_bytes().replace(b"journal 1", b"journal 2").rpartition(b"end|")[0]
        path.write_bytes(text + b"end|%d\n" % zlib.crc32(text))
        said = self.refused("2025-01", *CLOSE, saying=["2025-01", "newer release", "upgrade"]).stderr
        self.assertNotIn("backup", said)

    def test_a_read_error_is_not_taken_for_an_open_month(self):
        self.close(1)
        self.refused("2025-01", *CLOSE, saying=["month.txt", "Input/output"], env={"FAULT_UNREADABLE": "month.txt"})

    def test_a_kill_at_any_step_leaves_the_month_open_or_closed(self):
        step = 1
        while self.gpuacct("2025-01", *CLOSE, "-e", "pi@example.org", status=None,
                           env={"FAULT_KILL_AT": step}).returncode == -signal.SIGKILL:
            self.assertFalse((self.dir / "pi@example.org").exists())
            self.assertEqual(self.bills(1, "--by", "account")[0]["closed"], bool(self.files()))
            self.assertEqual(self.close(1), JANUARY)
            self.assertEqual(sorted(os.listdir(self.journal)), [".lock", "2025-01"])
            shutil.rmtree(self.journal)
            step += 1
        self.assertGreater(step, 8)

    def test_a_full_disk_leaves_the_month_open_and_mails_nothing(self):
        self.close(1)
        sizes = sorted(map(len, self.files().values()))
        shutil.rmtree(self.journal)
        self.gpuacct("2025-01", "-w", "dump")
        for size in sizes:
            self.refused("2025-01", *CLOSE, "-r", "dump", "-e", "pi@example.org",
                         saying=["cannot write", "2025-01 is still open"],
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size - 5, size - 5)))
            self.assertEqual((os.listdir(self.journal), list(self.dir.glob("*@*"))), ([".lock"], []))
        self.assertEqual(self.close(1), JANUARY)

    def race(self, *questions):
        """Each has read the empty journal, and waits for the lock, before any may write."""
        def waits(run):
            try:
                return any(os.readlink(fd).endswith("/.lock") for fd in os.scandir("/proc/%d/fd" % run.pid))
            except FileNotFoundError:
                return False

        with open(self.write("journal/.lock", "")) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            runs = [self.start(*question.split(), *CLOSE) for question in questions]
            wait_until(lambda: all(map(waits, runs)), "the runs to reach the lock")
        return sorted((bool(run.communicate()[0]), run.returncode) for run in runs)

    def test_runs_at_once_close_a_month_once(self):
        self.assertEqual(self.race("2025-01", "2025-01", "2025-01"), [(True, 0)] * 3)
        self.assertEqual((self.lines(1), sorted(os.listdir(self.journal))), (JANUARY, [".lock", "2025-01"]))

    def test_a_run_that_loses_with_other_bills_sends_none(self):
        self.today(4)
        self.write("dearer.csv", "rate\n3\n")
        for other in "2025-01 --rates dearer.csv", "2025-03":
            self.assertEqual(self.race("2025-01", other), [(False, 1), (True, 0)])
            self.assertEqual(len(list(self.journal.glob("2*"))), 1)
            shutil.rmtree(self.journal)

    def test_a_lock_that_is_never_given_up(self):
        with open(self.write("journal/.lock", "")) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.gpuacct("2025-01", "-w", "dump")
            self.refused("2025-01", *CLOSE, "-r", "dump", "--timeout", "1", saying="another run is closing")

    def test_after_a_failed_mail_the_same_command_sends_the_same_bills(self):
        def sent(name):
            mail = Mail((self.dir / (name + "@example.org")).read_bytes())
            (self.dir / (name + "@example.org")).unlink()
            return mail.headers["Subject"], mail.text, mail.page.source, mail.csv

        self.close(1)
        self.ann.end += HOUR
        self.job("bob", "bio", at(2, 5))
        self.adjust("2025-02-05,bio,-5,Outage")
        self.today(3)
        command = "last-month", "--each", "account", "--show", "due", "--close", "-e", "{}@example.org", "--strict"
        down = self.write("down-physics@example.org", "")
        self.refused(*command, saying="--where account=physics")
        first, files = sent("bio"), self.files()
        down.unlink()
        self.write("rates.csv", "rate\n9\n")
        self.ann.end += HOUR
        self.gpuacct(*command, "--where", "account=physics")
        self.assertEqual((sent("physics")[0][:8], list(self.dir.glob("*@*"))), ("2.00 due", []))
        self.gpuacct(*command)
        self.assertEqual((sent("bio"), self.files()), (first, files))


class Released(Case):
    """The jobs are few enough to add up by hand: 2.00 a GPU-hour, and half of that for ann."""

    def test_a_journal_of_version_1_opens_whole(self):
        shutil.copytree(DATA / "journal" / "version-1", self.dir / "journal")
        question = "--journal", "journal", "--by", "group", "-r", DATA / "journal" / "jobs.txt"

        def bills(month, *more):
            return {bill["payer"]: [bill[name] for name in ("cost", "adjustment", "correction", "due")]
                    for bill in self.report(month, *question, *more)["bills"]}

        self.assertEqual(bills("2025-01"), {"science": [20, -5, 0, 15], "arts": [0, 0, 0, 0]})
        self.assertEqual(bills("2025-02"), {"science": [2, 0, -3, -1], "arts": [0, 0, 4, 4]})
        # Since then ann is zoe, music has moved to science, and both jobs of January have gained an hour.
        self.write("rates", "rate\n9\n")
        self.assertEqual(bills("2025-03", "--rates", "rates"), {"science": [0, 0, 1, 1], "arts": [0, 0, 2, 2]})
