"""The whole way: gpuacct with no environment, then msmtp, then an SMTP server on loopback."""
import asyncio
import re
import shlex
import shutil
import subprocess
import threading

from aiosmtpd.smtp import SMTP

from harness import DATA, PROGRAM
from messages import Mail
from replayed import ReplayedCase, sreport_by_user
from small_dumps import FEBRUARY, ODD_NAMES, odd_names

MARCH = ("2025-03", "--tz", "Europe/Madrid", "-g", "28", "-r", DATA / "lab" / "epoch-2025-03.txt")


class Inbox:
    """A server on a port that the kernel picks. It refuses nobody@example.org."""

    def __init__(self):
        self.envelopes = []
        self.loop = asyncio.new_event_loop()
        self.server = self.loop.run_until_complete(self.loop.create_server(
            lambda: SMTP(self, hostname="localhost", loop=self.loop), "127.0.0.1", 0))
        self.port = self.server.sockets[0].getsockname()[1]
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()

    def close(self):
        asyncio.run_coroutine_threadsafe(self.end_sessions(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    async def end_sessions(self):
        self.server.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()},
                             return_exceptions=True)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address == "nobody@example.org":
            return "550 no such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        return "250 OK"


class Delivery(ReplayedCase):
    def setUp(self):
        super().setUp()
        msmtp = shutil.which("msmtp")
        self.assertTrue(msmtp, "msmtp is missing; run make deps-mail")
        self.inbox = Inbox()
        self.addCleanup(self.inbox.close)
        # With --host, msmtp takes no account from the machine's own settings.
        self.sendmail = self.stand_in(
            "sendmail", 'exec %s --host=127.0.0.1 --port=%d "$@"'
            % (shlex.quote(msmtp), self.inbox.port))

    def send(self, *arguments):
        command = ["env", "-i", "GPUACCT_SLURM_BIN=%s" % self.bin,
                   "GPUACCT_CONFIG=/dev/null", PROGRAM, *arguments, "--from", "hpc@example.org",
                   "--sendmail", self.sendmail]
        return subprocess.run(command, cwd=self.dir, capture_output=True, text=True, timeout=300)

    def test_the_figures_and_the_subject_arrive(self):
        subject = "Ús de les GPU al març — 三月の使用状況, per a la comissió d'infraestructures"
        result = self.send(*MARCH, "-e", "pi@example.org,dean@example.org", "-s", subject)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

        envelope, = self.inbox.envelopes
        self.assertEqual(envelope.mail_from, "hpc@example.org")
        self.assertEqual(envelope.rcpt_tos, ["pi@example.org", "dean@example.org"])
        mail = Mail(envelope.content)
        self.assertEqual(mail.headers["Subject"], subject)
        # As in sreport: 41182111 of 74894400 GPU-seconds.
        self.assertIn("Overall GPU-Hours Used: 11439.48\nPercentage of total:    54.99%", mail.text)
        self.assertIn("\n54.99%\n", mail.page.text)
        self.assertEqual(mail.page.rows[-1], ["Total", "11,439.48", "100.00%", "346"])
        self.assertEqual(sum(int(row["gpu_seconds"]) for row in mail.rows), 41182111)

    def test_odd_names_do_not_cut_the_message_short(self):
        result = self.send(*FEBRUARY, "-r", self.write("jobs.txt", odd_names()),
                           "--tz", "UTC", "-e", "pi@example.org")
        self.assertEqual(result.returncode, 0, result.stderr)
        mail = Mail(self.inbox.envelopes[0].content)
        self.assertEqual({row[0] for row in mail.page.rows[:-1]}, set(ODD_NAMES.values()))
        self.assertEqual(len(mail.rows), len(ODD_NAMES))

    def test_a_refusal_is_quoted_and_the_report_is_printed(self):
        result = self.send(*MARCH, "-e", "nobody@example.org")
        self.assertEqual(result.returncode, 1)
        self.assertIn("550 no such mailbox", result.stderr)
        self.assertIn("Percentage of total:    54.99%", result.stdout)
        self.assertEqual(self.inbox.envelopes, [])

    def test_a_month_gives_each_account_one_mail_of_its_own(self):
        members = {}
        for line in (DATA / "lab" / "sreport-by-user-2025-03.txt").read_text().splitlines():
            cells = line.split("|")
            if len(cells) == 6 and cells[2] and cells[5].isdigit():
                members.setdefault(cells[1].strip(), {})[cells[2]] = int(cells[5])
        self.write("pis.csv", "account,email\n" + "".join("%s,%s@example.org\n" % (a, a) for a in members))
        question = "2025-03", "--tz", "Europe/Madrid", "--by", "user"
        whole = self.report(*question)["total"]["gpu_seconds"]
        one_query = len(self.calls("sacct"))

        result = self.send(*question, "--each", "account", "--contacts", "pis.csv")
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))
        self.assertEqual(len(self.calls("sacct")), one_query)
        self.assertEqual(sorted(envelope.rcpt_tos for envelope in self.inbox.envelopes),
                         [[account + "@example.org"] for account in sorted(members)])
        names, total = set(members) | set(sreport_by_user("2025-03")), 0
        for envelope in self.inbox.envelopes:
            account, mail = envelope.rcpt_tos[0].split("@")[0], Mail(envelope.content)
            words = re.findall(r"\w+(?:\.\w+)*", " ".join([mail.headers["Subject"], mail.text, mail.page.source, mail.csv]))
            self.assertEqual(names & set(words), {account, *members[account]})
            self.assertEqual({row["user"]: int(row["gpu_seconds"]) for row in mail.rows}, members[account])
            total += sum(int(row["gpu_seconds"]) for row in mail.rows)
        self.assertEqual((total, whole), (41182111, 41182111))

    def test_a_refused_statement_holds_up_no_other(self):
        self.write("pis.csv", "account,email\nphysics,nobody@example.org\n*,pi@example.org\n")
        result = self.send(*MARCH, "--each", "account", "--contacts", "pis.csv")
        self.assertEqual((result.returncode, len(self.inbox.envelopes)), (1, 3))
        self.assertRegex(result.stderr, "(?s)550 no such mailbox.*--where account=physics\n")
