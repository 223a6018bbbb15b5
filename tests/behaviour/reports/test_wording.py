"""--title, --note and the currency."""
from harness import Case
from messages import Mail
from small_dumps import FEBRUARY, two_users

REPORT = FEBRUARY + ("-r", "jobs.txt")
PRICED = REPORT + ("--rates", "rates.csv")


class Wording(Case):
    def setUp(self):
        super().setUp()
        self.write("jobs.txt", two_users())

    def test_a_title_and_a_note_stay_text_everywhere(self):
        title, note = '<b>"Q" & A</b> %s', "Pay <i>soon</i>\n.\nBcc: x@example.org"
        worded = (*REPORT, "--title", title, "--note", note)
        mail = Mail(self.gpuacct(*worded, "-e", "pi@example.org", "--dry-run").stdout)
        self.assertEqual(mail.headers["Subject"], title + ", 2025-02: 5.36%")
        self.assertIsNone(mail.headers["Bcc"])
        self.assertNotIn("i", mail.page.tags)
        for shown in mail.text, mail.page.text, self.gpuacct(*worded).stdout:
            for line in [title] + note.splitlines():
                self.assertIn(line, shown)
        report = self.report(*worded)
        self.assertEqual((report["title"], report["note"]), (title, note))
        self.assertEqual(*(self.gpuacct(*words, "-f", "csv").stdout for words in (worded, REPORT)))

    def test_a_note_cannot_drive_the_terminal(self):
        self.assertIn("\n\\x1b[2J\n", self.gpuacct(*REPORT, "--note", "\033[2J").stdout)

    def test_what_is_no_title_or_currency_is_refused(self):
        for option, value in (("--title", "a\nBcc: b"), ("--title", ""), ("--currency", "a\nb"),
                              ("--currency", "2.50"), ("--currency", "x" * 17)):
            self.refused(*REPORT, option, value, status=2, saying=option)

    def test_the_currency_is_the_options_or_else_the_tables(self):
        for rate, budget, option, currency in (
                ("2", "9", None, None), ("2 €", "9", None, "€"), ("2", "£9", None, "£"),
                ("$2", "$9", "CAD", "CAD")):
            self.write("rates.csv", "rate\n%s\n" % rate)
            self.write("budgets.csv", "user,cost\nalice,%s\n" % budget)
            report = self.report(*PRICED, "--budgets", "budgets.csv",
                                 *["--currency", option] * bool(option))
            self.assertEqual((report["currency"], report["total"]["cost"]), (currency, 144))
        self.assertIsNone(self.report(*REPORT, "--currency", "CAD")["currency"])

    def test_budgets_in_another_currency_are_refused(self):
        self.write("rates.csv", "rate\n2 €\n")
        self.write("budgets.csv", "user,cost\nalice,$9\n")
        self.refused(*PRICED, "--budgets", "budgets.csv",
                     saying="rates.csv is in €, but budgets.csv is in $")
