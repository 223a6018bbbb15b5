"""Reports that mail themselves, with a stand-in for sendmail."""
import email.utils

from harness import Case
from messages import Mail
from small_dumps import FEBRUARY, ODD_NAMES, dump, odd_names, two_users

REPORT = FEBRUARY + ("-r", "jobs.txt")
MAILED = REPORT + ("-e", "pi@example.org")


class MailCase(Case):
    def setUp(self):
        super().setUp()
        self.write("jobs.txt", two_users())
        self.stand_in("sendmail", "printf '%s\\n' \"$@\" >arguments; cat >message")

    def sent(self):
        return Mail((self.dir / "message").read_bytes())

    def arguments(self):
        return (self.dir / "arguments").read_text().splitlines()

    def assert_nothing_sent(self):
        self.assertFalse((self.dir / "arguments").exists())


class Sending(MailCase):
    def test_success_is_silent_and_every_part_has_the_figures(self):
        result = self.gpuacct(*MAILED)
        self.assertEqual((result.stdout, result.stderr), ("", ""))
        self.assertEqual(self.arguments(), ["-i", "--", "pi@example.org"])

        mail = self.sent()
        self.assertEqual(mail.headers["Subject"], "GPU usage, 2025-02: 5.36%")
        self.assertEqual(mail.headers["Auto-Submitted"], "auto-generated")
        self.assertIn("  alice               :      48.00 (66.67%) GPU-hours\n", mail.text)
        self.assertEqual(mail.page.rows, [["alice", "48.00", "66.67%"],
                                          ["bob", "24.00", "33.33%"],
                                          ["Total", "72.00", "100.00%"]])
        self.assertEqual(mail.filename, "gpu-usage-2025-02.csv")
        self.assertEqual(mail.csv, "user,gpu_seconds,gpu_hours,share_percent,runs\n"
                                   "alice,172800,48.00,66.67,1\nbob,86400,24.00,33.33,1\n")

    def test_sender_recipients_and_subject(self):
        many = ["person.number.%d@example.org" % number for number in range(40)]
        subject = "Informe d'ús — 使用状況 😀 " * 6 + "=?UTF-8?B?eA==?="
        self.gpuacct(*REPORT, "-e", ", ".join(many), "-e", "root", "-s", subject,
                     "--from", "hpc@example.org")
        self.assertEqual(self.arguments(), ["-i", "-f", "hpc@example.org", "--"] + many + ["root"])

        mail = self.sent()
        self.assertEqual(mail.headers["Subject"], subject)
        self.assertEqual(mail.headers["From"], "hpc@example.org")
        self.assertEqual(mail.headers["To"], ", ".join(many + ["root"]))
        self.assertLessEqual(max(map(len, mail.raw.splitlines())), 78)

    def test_a_name_may_stand_before_the_sender_and_the_reply_address(self):
        for given, name in [("HPC", "HPC"), ("Doe, J. (HPC): a@b", "Doe, J. (HPC): a@b"), ('"Doe, J."', "Doe, J."),
                            ("Càlcul 計算", "Càlcul 計算"), ('a "b" \\', 'a "b" \\'), ("", "")]:
            self.gpuacct(*MAILED, "--from", given + " <hpc@example.org>", "--reply-to", given + "<help@example.org>")
            self.assertEqual(self.arguments(), ["-i", "-f", "hpc@example.org", "--", "pi@example.org"])
            headers = self.sent().headers
            for header, address in ("From", "hpc@example.org"), ("Reply-To", "help@example.org"):
                self.assertEqual([(a.display_name, a.addr_spec) for a in headers[header].addresses], [(name, address)])
            self.assertTrue(headers["Message-ID"].endswith("@example.org>"))
        self.gpuacct(*MAILED, "--reply-to", "a@example.org,b@example.org")
        self.assertEqual(self.sent().headers["Reply-To"], "a@example.org, b@example.org")

    def test_a_name_hides_no_second_address_or_header(self):
        for option in "--from", "--reply-to":
            for value in "A <a@x>, B <b@x>", "A\nBcc: b@x <a@x>", "A <-a@x>", "A <a@x", "A <a@x> b", "A <>":
                self.refused(*MAILED, option, value, saying=option, status=2)
        self.assert_nothing_sent()

    def test_each_message_has_its_own_id_and_a_date_in_the_zone(self):
        arguments = MAILED + ("--dry-run", "--tz", "Pacific/Marquesas")
        first, second = (Mail(self.gpuacct(*arguments).stdout) for _ in range(2))
        self.assertNotEqual(first.headers["Message-ID"], second.headers["Message-ID"])
        self.assertEqual(email.utils.parsedate_tz(first.headers["Date"])[9], -9.5 * 3600)

    def test_dry_run_prints_the_message_and_sends_nothing(self):
        result = self.gpuacct(*MAILED, "--dry-run", "--sendmail", self.bin / "sendmail")
        self.assertIn("Percentage of total:    5.36%", Mail(result.stdout).text)
        self.assert_nothing_sent()

    def test_sendmail_may_be_named_without_its_folder(self):
        self.stand_in("stand-in-mailer", "cat >message")
        self.gpuacct(*MAILED, "--sendmail", "stand-in-mailer",
                     env={"PATH": "%s:%s" % (self.bin, self.env["PATH"])})
        self.assertEqual(self.sent().headers["To"], "pi@example.org")

    def test_a_file_is_written_too_and_its_format_does_not_change_the_mail(self):
        self.gpuacct(*MAILED, "-o", "report.tsv", "--no-header")
        self.assertTrue((self.dir / "report.tsv").read_text().startswith("alice\t172800\t"))
        self.assertEqual(self.sent().rows[0]["user"], "alice")

    def test_recent_mails_its_banner(self):
        # bob's 24 of 2 * 7 * 24 = 336 GPU-hours.
        self.gpuacct("recent", "--read", "jobs.txt", "-r", "h100", "--gpus", 2, "--days", 7,
                     "--now", "2025-02-14T09:00", "-e", "pi@example.org")
        mail = self.sent()
        self.assertEqual(mail.headers["Subject"],
                         "7% of GPU time used, 7 days to 14 February 2025 (partition h100)")
        self.assertIn("\nGPU usage = 7% (previous 7 days)\n", mail.text)
        self.assertIn("\n7%\n", mail.page.text)
        self.assertEqual([row["user"] for row in mail.rows], ["bob"])
        self.assertNotIn(":", mail.filename)

    def test_a_warning_travels_with_the_mail(self):
        result = self.gpuacct("2025-02", "-r", "jobs.txt", "-e", "pi@example.org")
        self.assertIn("capacity-unknown", result.stderr)
        mail = self.sent()
        self.assertEqual(mail.headers["Subject"],
                         "GPU usage, 2025-02: 72.00 GPU-hours, with 1 warning")
        for part in mail.text, mail.page.text:
            self.assertIn("capacity-unknown:", part)
            self.assertIn("the number of GPUs is not known", part)


class Content(MailCase):
    def test_names_stay_text_in_every_part(self):
        self.write("jobs.txt", odd_names())
        for by, key in ("user", "user"), ("run", "name"):
            self.gpuacct(*MAILED, "--by", by)
            mail = self.sent()
            self.assertNotIn(b".", mail.raw.splitlines())
            self.assertFalse({"script", "img"} & mail.page.tags)
            for shown in ODD_NAMES.values():
                self.assertIn("  %s  " % shown, mail.text)
                self.assertIn(shown, sum(mail.page.rows, []))
                self.assertIn("'" * (shown[0] in "=-") + shown, [row[key] for row in mail.rows])

    def test_html_is_what_gmail_and_outlook_both_draw(self):
        self.gpuacct(*MAILED)
        page = self.sent().page
        self.assertLessEqual(page.tags, set("html head meta title style body table thead tr th td "
                                            "h1 h2 p b br div".split()))
        self.assertNotRegex(page.source, r"flex|:grid|position:|var\(|url\(|data:")
        # Some clients drop the style sheet, so each element carries its own.
        self.assertEqual(page.source.count(" class="), page.source.count(" style="))

    def test_ten_thousand_users_fit_and_the_attachment_has_them_all(self):
        for period, name in ("2025-02", b"user"), ("2025-Q1", "漢\"".encode() * 200):
            with self.subTest(period=period):
                self.write("jobs.txt", dump((b"%05d" % n + name, 1 + n % 27, 1)
                                            for n in range(10000)))
                self.gpuacct(period, "-g", 400, "-r", "jobs.txt", "-e", "pi@example.org")
                mail = self.sent()
                self.assertLess(len(mail.encoded_html.replace("\n", "\r\n")), 100000)
                self.assertLess(len(mail.text.encode()), 50000)
                shown = len(mail.page.rows) - 1
                self.assertGreaterEqual(shown, 20)
                self.assertIn("first %d of 10,000 rows" % shown, mail.page.text)
                self.assertIn("first 100 of 10,000 rows", mail.text)
                self.assertEqual(mail.page.rows[-1], ["Total", "240,000.00", "100.00%"])
                self.assertEqual(len(mail.rows), 10000)
                self.assertEqual(mail.rows[-1]["user"], "09999" + name.decode())

    def test_the_chart_of_any_period_leaves_room_for_the_table(self):
        for period in "2025-01..2025-02", "2025", "2024..2025", "2018..2025", "1971..2070":
            with self.subTest(period=period):
                self.gpuacct(period, "-g", 2, "-r", "jobs.txt", "-e", "pi@example.org")
                mail = self.sent()
                self.assertLess(len(mail.encoded_html), 95000)
                self.assertEqual([row[0] for row in mail.page.rows], ["alice", "bob", "Total"])


class Faults(MailCase):
    def test_a_failed_query_mails_nothing(self):
        self.stand_in("sacct", "echo 'sacct: error: the database is away' >&2; exit 1")
        self.refused(*FEBRUARY, "-e", "pi@example.org", saying="the database is away")
        self.assert_nothing_sent()

    def test_a_file_that_cannot_be_written_stops_the_mail(self):
        self.refused(*MAILED, "-o", "jobs.txt/report.txt", saying="report.txt")
        self.assert_nothing_sent()

    def test_strict_prints_a_doubtful_report_and_does_not_mail_it(self):
        doubtful = ("2025-02", "-r", "jobs.txt", "-e", "pi@example.org", "--strict")
        self.assertIn("Overall GPU-Hours Used: 72.00", self.gpuacct(*doubtful, status=3).stdout)
        self.assert_nothing_sent()

        result = self.gpuacct(*doubtful, "--allow", "capacity-unknown")
        self.assertEqual((result.stdout, result.stderr), ("", ""))
        self.assertIn("Overall GPU-Hours Used: 72.00", self.sent().text)

    def assert_report_is_not_lost(self, *options, saying):
        result = self.gpuacct(*MAILED, *options, status=1)
        self.assertIn(saying, result.stderr)
        self.assertIn("Percentage of total:    5.36%\n", result.stdout)
        self.assertTrue(result.stdout.startswith("GPU Usage Report for 2025-02\n"))

    def test_sendmail_is_missing(self):
        self.assert_report_is_not_lost("--sendmail", "./absent", saying="cannot run ./absent")
        self.assert_report_is_not_lost("--sendmail", "no-such-mailer", saying="is not in PATH")

    def test_sendmail_goes_wrong(self):
        for script, saying in [
                ("cat >/dev/null; echo 'no relay' >&2; exit 75", "status 75: no relay"),
                ("exit 0", "closed its input"),
                ("head -c 100 >/dev/null", "closed its input"),
                ("cat >/dev/null; kill -TERM $$", "signal 15")]:
            with self.subTest(script=script):
                self.stand_in("sendmail", script)
                self.assert_report_is_not_lost(saying=saying)

    def test_sendmail_hangs(self):
        for script in "exec sleep 600", "cat >/dev/null; exec sleep 600":
            with self.subTest(script=script):
                self.stand_in("sendmail", script)
                self.assert_report_is_not_lost("--timeout", 1, saying="timed out")

    def test_what_could_change_a_header_or_an_argument_is_a_usage_error(self):
        for option, value, saying in [
                ("-e", "a@example.org\nBcc: b@example.org", "line break"),
                ("-e", "-oQ", "begins with"),
                ("-e", "a@example.org,-oQ", "begins with"),
                ("-e", "a@example.org b@example.org", "commas"),
                ("-s", "usage\r\nBcc: b@example.org", "line break"),
                ("--from", "a@example.org\n", "line break"),
                ("--from", "-oQ", "begins with")]:
            with self.subTest(value=value):
                self.refused(*MAILED, option, value, status=2, saying=saying)
                self.assert_nothing_sent()
