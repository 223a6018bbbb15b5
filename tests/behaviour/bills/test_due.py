"""--show due and the table of adjustments."""
import csv
import io
import re

from billed import BilledCase, amounts, at
from harness import codes
from messages import Mail, Page
from simulated_slurm import HOUR


class Adjustments(BilledCase):
    def setUp(self):
        super().setUp()
        self.job("ann", "physics", at(1, 10))
        self.write("site.conf", "rates = rates.csv\n")

    def adjusted(self, text, **options):
        self.write("table", text)
        return self.due(1, "--adjustments", "table", **options)

    def test_credits_as_spreadsheets_write_them(self):
        spellings = {"-5": "-5.00", "\u22125": "-5.00", "\u20135.5": "-5.50", "(5.00)": "-5.00", "5-": "-5.00",
                     "+5": "5.00", "-€5": "-5.00", "€-5": "-5.00", "(€5.00)": "-5.00", "$ (1,250.00)": "-1250.00",
                     "-1.250,50 €": "-1250.50", "5,25- €": "-5.25", "5,25 €-": "-5.25", "- 1 250,5": "-1250.50",
                     "-0": "0.00", "-1.5E+02": "-150.00"}
        for spelt, amount in spellings.items():
            with self.subTest(spelt):
                self.assertEqual(self.adjusted("date;account;amount;note\n2025-01-04;physics;%s;x\n" % spelt)
                                 ["physics"].split()[1], amount)

    def test_a_table_as_people_keep_it(self):
        self.assertEqual(self.adjusted("Credits\n\nNote;AMOUNT;Account;Date;# who\nx;-1,50;Physics;31.01.2025;me\n"
                                       "x;-1,50;physics;2025-01\nlater;9;physics;01.02.2025\nTotal;6;;\n"),
                         {"physics": "20.00 -3.00 0.00 17.00"})
        self.assertEqual(self.adjusted("date,account,amount,note\n"), {"physics": "20.00 0.00 0.00 20.00"})
        self.assertEqual(self.adjusted("date,account,amount\n2025-02-01T00:30+01:00,physics,1\n"),
                         {"physics": "20.00 1.00 0.00 21.00"})

    def test_what_cannot_be_read_is_named(self):
        header = "date,account,amount,note\n"
        for text, words in [
                (header + "2025-01-04,physics,--5,x\n", ["table:2", "amount", "--5"]),
                (header + "2025-01-04,physics,(-5),x\n", ["table:2", "(-5)"]),
                (header + "2025-01-04,physics,-5.0051,x\n", ["table:2", "two decimals"]),
                (header + '2025-01-04,physics,"-1,250",x\n', ["table:2", "ambiguous"]),
                (header + "2025-01-04,physics,-5,50\n", ["table:2", "rest of the number"]),
                (header + "2025-01-04,physics,-$5,x\n2025-01-04,physics,-€5,x\n", ["table:3", "one currency"]),
                (header + ",physics,-5,x\n", ["table:2", "no date"]),
                (header + "2025-01-04,,-5,x\n", ["table:2", "no payer"]),
                (header + "2025-01-04,physics,,x\n", ["table:2", "no amount"]),
                (header + "2025-01-04,physics,999999999999,x\n" * 101, ["table:102", "too large"]),
                ("2025-01-04,physics,(5),x\n" + header, ["table:1", "above the header"]),
                ("account,amount,note\nphysics,5,x\n", ["table:1", "date"]),
                ("date,user,account,amount\n", ["table:1", "one of user, account and group"]),
                ("date,account,amount,Description\n", ["table:1", "Description", "name it note"])]:
            with self.subTest(text[:80]):
                self.write("table", text)
                self.refused("2025-01", "--by", "account", "--adjustments", "table", saying=words)

    def test_a_payer_with_no_use_gets_a_row_and_one_that_nothing_knows_a_warning(self):
        self.write("table", "date,account,amount\n2025-01-04,music,5\n2025-02-04,later,5\n")
        (report,) = self.bills(1, "--by", "account", "--adjustments", "table")
        self.assertEqual(([amounts(row) for row in report["rows"]], codes(report)),
                         (["20.00 0.00 0.00 20.00", "0.00 5.00 0.00 5.00"], []))
        self.write("table", "date,account,amount\n2025-01-04,phisics,5\n")
        self.assertIn("filter-unmatched: a name matches no job (1 name: account phisics at table:2)",
                      self.gpuacct("2025-01", "--by", "account", "--adjustments", "table").stderr)

    def test_questions_that_have_no_bill(self):
        self.write("table", "date,account,amount\n")
        self.write("budgets", "account,gpu_hours\nphysics,1\n")
        for question, words in [("2025-Q1", "one calendar month"), ("2025-01-05", "one calendar month"),
                                ("2025-01 --by partition,user", "not a partition"),
                                ("2025-01 --by user,account,run", "--each user --by run"),
                                ("2025-01 --adjustments table", "adjustments of each account"),
                                ("2025-01 --budgets budgets", "--budgets"), ("2025-01 --no-config", "--rates"),
                                ("2025-01 --close", "--journal")]:
            with self.subTest(question):
                self.refused(*question.split(), "--show", "due", status=2, saying=words)

    def test_configured_tables_wait_until_they_are_needed(self):
        self.write("site.conf", "adjustments = missing.csv\njournal = rates.csv\n")
        self.assertEqual(self.report("2025-01")["total"]["gpu_hours"], 10)
        self.refused("2025-01", "--rates", "rates.csv", "--show", "due", saying=["journal", "rates.csv"])


class Reports(BilledCase):
    def setUp(self):
        super().setUp()
        repaired = self.job("ann", "physics", at(1, 10))
        self.close(1)
        repaired.end -= 3 * HOUR
        self.job("ann", "physics", at(2, 10), hours=700, gpus=2).end = at(2, 28)
        self.job("bob", "physics", at(2, 11), Partition="viz")
        self.job("cy", "bio", at(2, 12), hours=5)
        self.adjust("2025-02-03,physics,-50,<b>Outage</b>", "2025-02-04,music,7.5,=secret()")
        self.today(3)

    def test_the_columns_follow_the_cost(self):
        self.assertEqual(self.gpuacct("2025-02", "--by", "account", "--show", "due", "-f", "csv").stdout, """\
account,gpu_seconds,gpu_hours,share_percent,runs,cost,adjustment,correction,due
physics,3146400,874.00,99.43,2,1748.00,-50.00,-6.00,1692.00
bio,18000,5.00,0.57,1,10.00,0.00,0.00,10.00
music,0,0.00,0.00,0,0.00,7.50,0.00,7.50
""")

    def test_folding_and_sorting(self):
        self.assertEqual(self.due(2, "--top", "1"),
                         {"physics": "1748.00 -50.00 -6.00 1692.00", "(others)": "10.00 7.50 0.00 17.50"})
        self.assertEqual(list(self.due(2, "--sort", "adjustment")), ["music", "bio", "physics"])
        picked = self.bills(2, "--each", "account", "--over", "due=8")
        self.assertEqual([report["statement"]["name"] for report in picked], ["physics", "bio"])

    def test_with_further_keys_only_a_payers_total_has_what_is_due(self):
        (report,) = self.bills(2, "--by", "account,user")
        self.assertEqual({(row["account"], row["user"], row["due"]) for row in report["rows"]},
                         {("physics", "ann", None), ("physics", "bob", None), ("bio", "cy", None),
                          ("music", None, None)})
        self.assertEqual({bill["payer"]: amounts(bill) for bill in report["bills"]}, self.due(2))
        self.assertEqual(amounts(report["total"]), "1758.00 -42.50 -6.00 1709.50")
        self.assertRegex(self.gpuacct("2025-02", "--by", "account,user", "--show", "due").stdout,
                         r"What is due:\n  bio +10.00\n(.*\n)+  physics +1,692.00\n")

    def test_filters_pick_payers_and_change_no_correction(self):
        whole = self.due(2)
        self.assertEqual(self.due(2, "-A", "arts"), {"music": whole["music"]})
        self.assertEqual(self.due(2, "--where", "account=physics"), {"physics": whole["physics"]})
        self.assertEqual(self.due(2, "-u", "bob"), {"physics": "20.00 -50.00 -6.00 -36.00"})
        self.assertEqual(self.due(2, "--where", "day=2025-02-01")["physics"], "0.00 -50.00 -6.00 -56.00")

    def test_a_statement_leads_with_what_is_due_and_has_nobody_elses_lines(self):
        self.stand_in("sendmail", 'for to; do :; done; cat >"$to"')
        self.gpuacct("2025-02", "--each", "account", "--close", "-e", "{}@example.org", "--currency", "EUR",
                     "--note", "Quote GPU-{}.", "-o", "{}.html")
        mail = Mail((self.dir / "physics@example.org").read_bytes())
        lines = ["GPU use in February 2025", "1,748.00 EUR", "Credit: <b>Outage</b>", "-50.00 EUR",
                 "Correction for January 2025", "-6.00 EUR", "Due", "1,692.00 EUR"]
        self.assertEqual(mail.headers["Subject"],
                         "1,692.00 EUR due for GPU use, February 2025 (account physics on cluster lab)")
        self.assertEqual(re.split(r"\s{2,}", mail.text)[:9], [mail.headers["Subject"], *lines])
        for page in mail.page, Page((self.dir / "physics.html").read_text()):
            self.assertEqual(page.texts["figure"], ["1,692.00 EUR"])
            self.assertEqual([cell for row in page.bill for cell in row], lines)
            self.assertIn("Quote GPU-physics.", page.text)
        self.assertNotRegex(mail.text + mail.page.text + mail.csv, r"music|secret|bio|7\.50")
        self.assertIn("Extra charge: =secret()", Mail((self.dir / "music@example.org").read_bytes()).text)
        (statement,) = self.bills(2, "--each", "account", "--where", "account=physics")
        (bill,) = statement["bills"]
        self.assertEqual([tuple(line.values()) for line in bill["lines"]],
                         [("2025-02", "adjustment", -50, "<b>Outage</b>"), ("2025-01", "correction", -6, None)])

    def test_an_open_month_says_so(self):
        for more, is_closed in ([], False), (["--close", "--dry-run"], True), (["--close"], True), ([], True):
            text = self.gpuacct("2025-02", "--by", "account", "--show", "due", *more).stdout
            self.assertEqual("not closed" in text, not is_closed)
            self.assertEqual(self.bills(2, "--by", "account", *more)[0]["closed"], is_closed)

    def test_the_month_so_far(self):
        self.today(2, 5)
        report = self.report("this-month", "--by", "account", "--show", "due")
        self.assertEqual({bill["payer"]: bill["due"] for bill in report["bills"]}, {"physics": -56, "music": 7.5})
        for period in "2025-02-01..2025-02-03", "this-year":
            self.refused(period, "--by", "account", "--show", "due", status=2, saying="one calendar month")

    def test_a_long_bill_is_whole_in_its_mail(self):
        for count, rest in (100, "41 more lines are"), (60, "1 more line is"):
            self.adjust(*("2025-02-03,bio,1,item %d" % number for number in range(count)))
            mail = Mail(self.gpuacct("2025-02", "--each", "account", "--where", "account=bio", "--show", "due",
                                     "-e", "pi@example.org", "--dry-run").stdout.split("\n", 1)[1])
            self.assertEqual((mail.text.count("Extra charge"), mail.page.bill[-1]),
                             (count, ["Due", "%d.00" % (count + 10)]))
            self.assertIn(rest, mail.page.text)

    def test_notes_and_names_stay_text_for_finance_and_come_back_whole(self):
        self.payer = "user"
        self.journal.rename(self.dir / "old")
        self.job("=a%7C,b", "bio", at(2, 12), hours=1)
        self.adjust('2025-02-03,ann,-1,"=1+1; ""a|b"" 100%\n\x1b[2J"')
        self.close(2)
        rows = list(csv.reader(io.StringIO(self.files()["2025-02/bills.csv"].decode())))
        self.assertIn(["'=a%7C,b", "2025-02", "usage", "2.00", ""], rows)
        self.assertIn(["ann", "2025-02", "adjustment", "-1.00", "'=1+1; \"a|b\" 100% \\x1b[2J"], rows)
        bills = {bill["payer"]: bill for bill in self.bills(2)[0]["bills"]}
        self.assertEqual((bills["=a%7C,b"]["cost"], bills["ann"]["lines"][0]["note"]), (2, '=1+1; "a|b" 100% \x1b[2J'))
