"""A quarter's billing by the manual's crontab line: real Slurm, the archive, the journal, msmtp and SMTP."""
import calendar
import collections
import csv
import ctypes
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from harness import BUILD, ROOT
from messages import Mail
from test_delivery import Inbox

sys.path.append(str(ROOT / "tests" / "slurm"))
from lab import HOUR, LabCase  # noqa: E402

CLONE_NEWNET = 0x40000000
MANUAL = (ROOT / "man" / "gpuacct-money.7").read_text()


def at(month, day):
    return calendar.timegm((2025, month, day, 0, 0, 0))


def job(number, user, account, start, hours, gpus, state="COMPLETED"):
    return "job %d %s %s h100 normal x %s %d %d %d h100 %d gpu03 - -\n" % (
        number, user, account, state, start, start, start + hours * HOUR, gpus)


HISTORY = "".join([
    "node gpu03 %d 0 h100:8\n" % at(1, 1),
    job(1, "dave", "physics", at(1, 10), 100, 4),
    job(2, "grace", "vision", at(1, 20), 10, 2),
    job(3, "dave", "physics", at(2, 5), 50, 1),
    job(4, "grace", "vision", at(2, 27), 24 * 7, 4, "NODE_FAIL"),
    job(5, "dave", "physics", at(3, 10), 20, 8),
    job(6, "dave", "physics", at(4, 1), 30, 1)])


def inbox_in(lab):
    """A socket stays in the network of the thread that made it."""
    def make():
        with open("/proc/%d/ns/net" % lab.process.pid) as network:
            if ctypes.CDLL(None, use_errno=True).setns(network.fileno(), CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), "setns")
        return Inbox()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(make).result()


class Quarter(LabCase):
    open_lab = staticmethod(lambda: None)

    def setUp(self):
        super().setUp()
        self.own_lab(HISTORY)
        self.inbox = inbox_in(self.lab)
        self.addCleanup(self.inbox.close)
        sendmail = self.stand_in("sendmail", 'exec msmtp --host=127.0.0.1 --port=%d "$@"' % self.inbox.port)
        settings = re.search(r"^archive = .*?(?=^\.Ed)", MANUAL, re.S | re.M).group()
        self.write("site.conf", re.sub("= .*/", "= ", settings)
                   + "currency = EUR\nfrom = hpc@example.org\nsendmail = %s\n" % sendmail)
        self.write("rates.csv", "state,rate,factor\n,2.00,\nNODE_FAIL,,0\n")
        self.write("adjustments.csv", "date,account,amount,note\n2025-02-11,physics,-25.50,Slow disks\n")
        (self.lab.work / "contacts.csv").write_text(
            "account,email\nphysics,physics@example.org\nvision,vision@example.org\n")

    def cron(self, command, now, saying=""):
        result = self.lab.run(*command.split(), env={
            "GPUACCT_CONFIG": self.dir / "site.conf", "LD_PRELOAD": BUILD / "stand-in" / "faults.so",
            "FAULT_CLOCK": now})
        self.assertRegex(result.stdout + result.stderr, r"\A%s\Z" % saying)

    def close(self, month):
        """Each payer's lines in the journal, once their sum is found in that payer's mail."""
        self.inbox.envelopes.clear()
        self.cron("gpuacct archive", at(month + 1, 3) + 2 * HOUR)
        self.cron(re.search(r"^0 7 3 \* \* (.*)", MANUAL, re.M).group(1), at(month + 1, 3) + 7 * HOUR,
                  saying=".* has no earlier month.*\n" if month == 1 else "")
        lines = collections.defaultdict(dict)
        with open(self.dir / "gpuacct-journal" / ("2025-%02d" % month) / "bills.csv", newline="") as file:
            for row in csv.DictReader(file):
                lines[row["payer"]][row["kind"], row["month"]] = Decimal(row["amount"])
        self.assertEqual(sorted(envelope.rcpt_tos for envelope in self.inbox.envelopes),
                         [[payer + "@example.org"] for payer in sorted(lines)])
        for envelope in self.inbox.envelopes:
            mail, due = Mail(envelope.content), sum(lines[envelope.rcpt_tos[0].split("@")[0]].values())
            for part in mail.headers["Subject"], mail.text, mail.page.text:
                first = re.search(r"[\d,]+\.\d\d", part).group()
                self.assertEqual(Decimal(first.replace(",", "")), abs(due), part)
            self.assertEqual(bool(re.search(r"credit|[-−]\d+\.", mail.headers["Subject"], re.I)), due < 0)
        return lines

    def test_a_repair_and_a_dead_node_reach_the_next_bill_and_no_earlier_one(self):
        # Until March, slurmdbd has not heard how job 4 ends.
        self.lab.sql("UPDATE lab_job_table SET state = 3 WHERE id_job = 4")
        january = {"physics": {("usage", "2025-01"): 100 * 4 * 2}, "vision": {("usage", "2025-01"): 10 * 2 * 2}}
        self.assertEqual(self.close(1), january)
        closed = {path: path.read_bytes() for path in self.dir.glob("gpuacct-journal/2025-01/*")}

        self.lab.sql("UPDATE lab_job_table SET time_end = time_end - %d WHERE id_job = 1" % (22 * HOUR))
        self.lab.run("sacctmgr", "-i", "rollup", "2025-01-10", "2025-01-16")
        self.cron("gpuacct archive 2025-01 --refresh", at(2, 10))
        self.write("rates.csv", "state,rate,factor\n,3.00,\nNODE_FAIL,,0\n")
        self.assertEqual(self.close(2), {
            "physics": {("usage", "2025-02"): 50 * 3, ("adjustment", "2025-02"): Decimal("-25.50"),
                        ("correction", "2025-01"): -22 * 4 * 2},
            "vision": {("usage", "2025-02"): 48 * 4 * 3}})

        self.lab.sql("UPDATE lab_job_table SET state = 7 WHERE id_job = 4")
        march = self.close(3)
        self.assertEqual(march["physics"], {("usage", "2025-03"): 20 * 8 * 3})
        self.assertEqual(march["vision"][("correction", "2025-02")], -48 * 4 * 3)
        self.assertEqual(sum(march["vision"].values()), -48 * 4 * 3)
        self.assertEqual({path: path.read_bytes() for path in self.dir.glob("gpuacct-journal/2025-01/*")}, closed)
