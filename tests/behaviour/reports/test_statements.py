"""--each: one report for each name, from one query, to that name's own file and addresses."""
import json
import mailbox
import os
import random
import re
import shlex
import signal

from harness import DATA, codes, seconds_by
from messages import Mail
from readings import T0, record, sacct, split, write_records
from replayed import ReplayedCase, sreport_by_user

TREE = "root| science|root physics|science biology|science art|root"
MARCH, HOUR = 1740787200, 3600
EACH = "2025-03", "-g", 99, "--each", "account"
CONTACTS = "account,email\nscience,s@example.org\nphysics,p@example.org\nbiology,b@example.org\nart,a@example.org\n"
ODD_NAMES = ["../x", "..", ".", "/etc/x", "a,b@c", "-x", "a/b", "a%2Fb", "it's", "two words", "$(x)", "a\x1bb", "漢字", "{}"]


def job(number, user, account, hours, day=0, **more):
    start = MARCH + day * 24 * HOUR
    return {"JobID": number, "User": user, "Account": account, "JobName": "work-of-" + user,
            "Submit": start - 60, "Eligible": start - 60, "Start": start, "End": start + hours * HOUR, **more}


JOBS = [job(7001, "sam", "science", 1), job(7002, "pat", "physics", 2), job(7003, "phil", "physics", 6),
        job(7004, "bea", "biology", 16), job(7005, "arno", "art", 32)]


class StatementCase(ReplayedCase):
    def setUp(self):
        super().setUp()
        self.env["TZ"] = "UTC"
        self.answer("assoc", "Cluster|Account|ParentName\n" + "".join("lab|%s\n" % link for link in TREE.split()))
        self.answer_jobs(*JOBS)
        self.write("contacts.csv", CONTACTS)
        self.sendmail = self.mailer("")

    def mailer(self, first):
        return self.stand_in("sendmail", first + '\necho "$@" >>calls; cat >/dev/null')

    def sent(self):
        """The arguments of each call of sendmail since the last look."""
        calls = self.dir / "calls"
        lines = calls.read_text().splitlines() if calls.exists() else []
        calls.write_text("")
        return [line[len("-i -- "):] for line in lines]

    def statements(self, *arguments, **options):
        reports = map(json.loads, self.gpuacct(*arguments, "-f", "json", **options).stdout.splitlines())
        return {report["statement"]["name"]: report for report in reports}

    def hours(self, *arguments):
        return {name: report["total"]["gpu_hours"] for name, report in self.statements(*arguments).items()}

    def mails(self, *arguments):
        path = self.write("mbox", self.gpuacct(*arguments, "--dry-run").stdout)
        box = mailbox.mbox(str(path))
        self.addCleanup(box.close)
        return {mail.headers["To"]: mail for mail in (Mail(box.get_bytes(key)) for key in box.keys())}

    def odd_groups(self, names):
        """Arguments for a statement of each name, with one GPU-hour more than the last."""
        self.answer_jobs(*(job(n, "u%d" % n, "art", n) for n in range(1, len(names) + 1)))
        self.write("groups.csv", "user,group\n" + "".join('u%d,"%s"\n' % pair for pair in enumerate(names, 1)))
        return "2025-03", "-g", 99, "--each", "group", "--groups", "groups.csv"


class Figures(StatementCase):
    def test_a_parent_is_not_billed_for_its_sub_accounts(self):
        reports = self.statements(*EACH)
        self.assertEqual({name: seconds_by(report) for name, report in reports.items()},
                         {"science": {"sam": HOUR}, "physics": {"pat": 2 * HOUR, "phil": 6 * HOUR},
                          "biology": {"bea": 16 * HOUR}, "art": {"arno": 32 * HOUR}})
        self.assertEqual([row["share_percent"] for row in reports["physics"]["rows"]], [75, 25])
        self.assertEqual(self.hours(*EACH[:-1], "group"), {"science": 25, "art": 32})
        self.assertEqual(self.hours(*EACH, "-A", "science"), {"science": 1, "physics": 8, "biology": 16})

    def test_slurm_is_asked_as_often_as_for_one_report(self):
        self.gpuacct("2025-03", "-g", 99, "--by", "account")
        once = self.calls("sacct")
        self.gpuacct(*EACH)
        self.assertEqual(len(self.calls("sacct")), len(once))

    def test_each_is_the_report_filtered_to_its_name(self):
        chance = random.Random(1)
        self.answer_jobs(*(job(n, "u%d" % chance.randrange(5), chance.choice(["art", "physics"]), chance.randrange(200),
                               chance.randrange(-30, 31), State=chance.choice(["COMPLETED", "FAILED"]),
                               AllocTRES="gres/gpu={0},gres/gpu:{1}={0}".format(chance.randrange(1, 4), chance.choice(["a100", "h100"])))
                           for n in range(1, 80)))
        self.write("rates.csv", "from,gpu_type,rate\n,a100,1.37\n,h100,2\n2025-03-15,h100,2.51\n")
        self.gpuacct("2025-02..2025-03", "-g", 99, "-w", "dump")
        for key, option in ("user", "-u"), ("account", "-A"):
            for shape in (["--by", "gpu-type,rate", "--rates", "rates.csv"], ["--by", "run", "--top", 3], ["--by", "day"],
                          ["--by", "state", "--show", "peak,wait,failed,capacity", "--compare"],
                          ["--by", "partition", "--where", "size=1,2", "--sort", "runs"]):
                question = "2025-03", "-r", "dump", *shape
                for name, statement in self.statements(*question, "--each", key, env={"GPUACCT_THREADS": 3}).items():
                    with self.subTest(key=key, shape=shape, name=name):
                        filtered = self.report(*question, option, name)
                        for member in "rows", "total", "capacity", "previous":
                            self.assertEqual(statement.get(member), filtered.get(member))

    def test_the_labs_month_equals_sreport(self):
        reports = self.statements("2025-03", "--tz", "Europe/Madrid", "-g", 28, "-r", DATA / "lab" / "epoch-2025-03.txt", "--each", "user")
        self.assertEqual({name: report["total"]["gpu_seconds"] for name, report in reports.items()}, sreport_by_user("2025-03"))

    def test_a_run_is_split_where_its_account_moves(self):
        self.answer_jobs(job(1, "pat", "physics", 96, -1))
        self.gpuacct("2025-02", "-g", 99, "-w", "dumps/february")
        self.answer("assoc", "Cluster|Account|ParentName\nlab|root|\nlab|art|root\nlab|physics|art\n")
        self.gpuacct("2025-03", "-g", 99, "-w", "dumps/march")
        question = "2025-02..2025-03", "-r", "dumps", "--each", "group"
        self.assertEqual(self.hours(*question), {"science": 24, "art": 72})

    def test_over_picks_by_the_totals_and_folds_no_row(self):
        reports = self.statements(*EACH, "--over", "gpu_hours=8")
        self.assertEqual(list(reports), ["art", "biology", "physics"])
        self.assertEqual(list(seconds_by(reports["physics"])), ["phil", "pat"])
        self.assertEqual(self.gpuacct(*EACH, "--over", "gpu_hours=33", "-e", "{}@example.org").stdout, "")
        self.assertEqual(self.sent(), [])
        self.write("contacts.csv", "account,email\nart,a@example.org\n")
        self.assertEqual(list(self.mails(*EACH, "--over", "gpu_hours=17", "--contacts", "contacts.csv")), ["a@example.org"])

    def test_only_those_whose_gpus_were_idle_are_told(self):
        self.write("jobs", sacct({}, {"JobID": 2}, {"JobID": 3, "User": "bob"}, {"JobID": 4, "User": "cy"}))
        write_records(self.dir / "records", *(record(number, T0, T0 + HOUR, busy, "gpu01:%d" % number)
                                              for number, busy in [(1, 0.5), (2, 0.25), (3, 0.5)]))
        reports = self.statements("2025-02", "-g", 8, "-r", "jobs", "--busy-from", "records", "--each", "user",
                                  "--by", "run", "--show", "busy", "--over", "idle_gpu_hours=1")
        self.assertEqual({name: sorted(map(split, report["rows"])) for name, report in reports.items()},
                         {"ann": [(900, 2700, 0), (1800, 1800, 0)]})

    def test_one_name_without_readings_holds_up_no_mail(self):
        self.write("jobs", sacct({}, {"JobID": 2, "User": "bob"}))
        write_records(self.dir / "records", record(1, T0, T0 + HOUR, 0.5))
        question = "2025-02", "-g", 8, "-r", "jobs", "--each", "user", "--show", "busy", "--strict", "-e", "{}@example.org"
        self.assertEqual(self.gpuacct(*question, "--busy-from", "records").stderr, "")
        self.assertEqual(self.sent(), ["ann@example.org", "bob@example.org"])
        self.assertIn("busy-unknown", self.gpuacct(*question, status=3).stderr)
        self.assertEqual(self.sent(), [])

    def test_budgets_and_grants_are_each_ones_own(self):
        self.answer_jobs(*JOBS, job(1, "pat", "physics", 100, -10), job(2, "bea", "biology", 50, -10))
        self.write("budgets.csv", "account,gpu_hours,from,to\nscience,200,2025-01-01,2025-12-31\n"
                                  "biology,200,2025-01-01,2025-12-31\nmusic,5,2025-01-01,2025-12-31\n")
        question = *EACH, "--budgets", "budgets.csv"
        self.assertEqual({name: [(row["account"], row["gpu_hours"], row["budget_spent"]) for row in report["rows"]]
                          for name, report in self.statements(*question).items()},
                         {"science": [("science", 9, 109)], "biology": [("biology", 16, 66)],
                          "art": [("art", 32, None)], "music": [("music", 0, 0)]})
        self.assertEqual(self.hours(*question, "--over", "budget_used_percent=50"), {"science": 9})
        self.refused(*EACH[:-1], "user", "--budgets", "budgets.csv", status=2, saying="give budgets by user")

    def test_where_picks_statements_by_their_exact_names(self):
        self.assertEqual(self.hours(*EACH, "--where", "account=science,art"), {"science": 1, "art": 32})
        result = self.gpuacct(*EACH, "--where", "account=fysics")
        self.assertEqual(result.stdout, "")
        self.assertIn("account fysics", result.stderr)


class Privacy(StatementCase):
    def assert_only_own(self, *arguments):
        mails = self.mails(*arguments, "--each", "account", "--contacts", "contacts.csv")
        self.assertGreater(len(mails), 2)
        for address, mail in mails.items():
            whole = "\n".join([mail.headers["Subject"], mail.text, mail.page.source, mail.csv])
            for other in JOBS:
                if other["Account"][0] != address[0]:
                    for word in other["User"], other["Account"], other["JobID"]:
                        self.assertNotRegex(whole, r"\b%s\b" % word, (address, arguments))
        return mails

    def test_no_filter_or_command_line_names_another(self):
        for more in ([], ["--by", "run"], ["-A", "physics,art,biology"], ["-u", "pat,bea,arno"], ["--compare"],
                     ["--where", "job=7002,7004,7005"], ["--where", "name=work-of-pat,work-of-bea,work-of-arno"]):
            self.assert_only_own("2025-03", "-g", 99, *more)
        self.assert_only_own("recent", "--days", 40, "--now", "2025-04-02", "-g", 99, "-A", "physics,art,biology")

    def test_a_warning_has_no_example_or_count_from_outside(self):
        unfinished = {"State": "RUNNING", "End": "Unknown"}
        self.answer_jobs(*JOBS[:3], {**JOBS[3], **unfinished}, {**JOBS[4], **unfinished})
        self.write("rates.csv", "account,user,rate\n,,1\nart,arnold,2\n")
        question = "2025-03", "-g", 99, "--rates", "rates.csv", "--now", "2025-04-09"
        self.assert_only_own(*question)
        reports = self.statements(*question, "--each", "account")
        self.assertEqual(codes(reports["physics"]), ["filter-unmatched"])
        self.assertNotRegex(reports["physics"]["warnings"][0]["message"], r"\d|arnold")
        self.assertIn("(1 run: job 7005 of arno", reports["art"]["warnings"][0]["message"])
        said = self.gpuacct(*question, "--each", "account").stderr
        self.assertEqual(len(said.splitlines()), 2)
        self.assertRegex(said, "(?s)2 runs, such as.*arnold")

    def test_another_ones_use_changes_no_byte_of_a_page(self):
        pages = []
        for more in [], [job(1, "arno", "art", 500, 3), job(2, "bea", "biology", 70, -9)]:
            self.answer_jobs(*JOBS, job(3, "pat", "physics", 5, -5), *more)
            self.gpuacct(*EACH, "--compare", "--now", "2025-05-01", "-o", "{}.html")
            pages.append((self.dir / "physics.html").read_text())
        self.assertEqual(*pages)


class Files(StatementCase):
    def test_a_name_stays_in_its_folder_and_its_own_file(self):
        names = ODD_NAMES + ["line\nbreak", "x/" * 127, "x/" * 126 + "y", "é" * 200]
        self.gpuacct(*self.odd_groups(names), "-f", "json", "-o", "out/{}", "--title", "For {}")
        reports = [json.loads(path.read_text()) for path in (self.dir / "out").iterdir()]
        self.assertEqual({report["title"]: report["total"]["gpu_hours"] for report in reports},
                         {"For " + name: hours for hours, name in enumerate(names, 1)})
        for name in os.listdir(self.dir / "out"):
            self.assertRegex(name, r"^[^-.][^\n\x1b]*$")

    def test_none_is_replaced_unless_all_can_be_written(self):
        self.write("out/art.csv", "old")
        (self.dir / "out/physics.csv").mkdir()
        self.refused(*EACH, "-o", "out/{}.csv", "-e", "{}@example.org", saying="out/physics.csv")
        self.assertEqual(sorted(os.listdir(self.dir / "out")), ["art.csv", "physics.csv"])
        self.assertEqual(((self.dir / "out/art.csv").read_text(), self.sent()), ("old", []))

    def test_the_statements_and_the_dump_wait_for_each_other(self):
        self.write("out/art.csv", "old")
        self.refused(*EACH, "-o", "out/{}.csv", "-w", "contacts.csv/dump", saying="contacts.csv/dump")
        (self.dir / "out/physics.csv").mkdir()
        self.refused(*EACH, "-o", "out/{}.csv", "-w", "out/dump", saying="out/physics.csv")
        self.assertEqual(sorted(os.listdir(self.dir / "out")), ["art.csv", "physics.csv"])
        self.assertEqual((self.dir / "out/art.csv").read_text(), "old")

    def test_two_names_never_share_a_file(self):
        (self.dir / "physics.csv").symlink_to("art.csv")
        self.refused(*EACH, "-o", "{}.csv", saying="art.csv and physics.csv are one file")
        self.assertIn("arno", (self.dir / "art.csv").read_text())

    def test_a_file_that_is_read_is_not_replaced(self):
        self.write("art.csv", "rate\n1\n")
        self.refused(*EACH, "-o", "{}.csv", "--rates", "art.csv", status=2, saying="art.csv is read")

    def test_the_dump_is_of_all(self):
        self.gpuacct(*EACH, "-o", "{}.csv", "-w", "dump")
        self.assertEqual(self.report("-r", "dump")["total"]["gpu_hours"], 57)

    def test_text_names_each_one(self):
        self.assertEqual(re.findall(r"Scope: (.*)", self.gpuacct(*EACH).stdout),
                         ["account art", "account biology", "account physics", "account science"])

    def test_usage_errors_come_before_the_query(self):
        for arguments, words in [((*EACH, "-o", "one.csv"), "{}"), ((*EACH[:-1], "partition"), "user, account, group"),
                                 (("2025-03", "--contacts", "contacts.csv"), "--each account"),
                                 ((*EACH[:-1], "user", "--contacts", "contacts.csv"), "each account"),
                                 ((*EACH, "-f", "prometheus"), "-o"), ((*EACH, "--dry-run"), "-e")]:
            self.refused(*arguments, status=2, saying=words)
        self.assertEqual(self.calls("sacct"), [])


class Sending(StatementCase):
    def send(self, *arguments, **options):
        return self.gpuacct(*arguments, "--sendmail", self.sendmail, **options)

    def test_the_name_stands_in_the_address_subject_and_title(self):
        mail = self.mails(*EACH, "-e", "{}-pi@example.org,finance@example.org", "-s", "{}: bill of {}",
                          "--title", "GPUs of {}", "--note", "From here on\nFrom now")["art-pi@example.org, finance@example.org"]
        self.assertEqual(mail.headers["Subject"], "art: bill of art")
        self.assertIn("GPUs of art", mail.page.text)
        self.assertEqual(mail.filename, "gpu-usage-art-2025-03.csv")

    def test_success_is_silent(self):
        result = self.send(*EACH, "--contacts", "contacts.csv")
        self.assertEqual((result.stdout, result.stderr), ("", ""))
        self.assertEqual(self.sent(), [letter + "@example.org" for letter in "abps"])

    def test_contacts_as_people_keep_them(self):
        self.write("contacts.csv", '\ufeffOur PIs\r\n\r\nE-mail;Account;Notes\r\n"a@example.org; a2@example.org";ART;x\r\n'
                                   'Doe, Jo <p@example.org>;physics \r\nmailto:p2@example.org;physics\r\nrest@example.org;*\r\n')
        self.send(*EACH, "--contacts", "contacts.csv")
        self.assertEqual(self.sent(), ["a@example.org a2@example.org", "rest@example.org",
                                       "p@example.org p2@example.org", "rest@example.org"])

    def test_a_bad_contact_names_its_line(self):
        for cell in "-oQ@x", "|cat@x", "TBD", "a@b@c", "", '"a@x\nBcc: b@x"', "a@x <b@x":
            self.write("contacts.csv", CONTACTS + "music," + cell + "\n")
            self.refused(*EACH, "--contacts", "contacts.csv", "--sendmail", self.sendmail, saying="contacts.csv:6")
        self.assertEqual(self.sent(), [])

    def test_names_that_a_spreadsheet_merged_are_refused(self):
        self.write("contacts.csv", "account,email\nart,a@example.org\n,a2@example.org\n")
        self.refused(*EACH, "--contacts", "contacts.csv", saying=["contacts.csv:3", "no name", "write *"])

    def test_a_name_in_the_same_letter_case_comes_first(self):
        self.write("contacts.csv", CONTACTS.replace("biology", "BIOLOGY") + "Art,stranger@example.org\n")
        self.send(*EACH, "--contacts", "contacts.csv")
        self.assertEqual(self.sent(), [letter + "@example.org" for letter in "abps"])

    def test_the_last_contact_may_be_called_sum(self):
        self.write("contacts.csv", "group,email\n*,rest@example.org\nsum,sum@example.org\nTotal,2\n")
        self.send(*self.odd_groups(["sum", "plain"]), "--contacts", "contacts.csv")
        self.assertEqual(self.sent(), ["rest@example.org", "sum@example.org"])

    def test_a_missing_address_stops_them_all(self):
        self.write("contacts.csv", "account,email\nart,a@example.org\nbiology,b@example.org\n")
        self.refused(*EACH, "--contacts", "contacts.csv", "-e", "finance@example.org", "-o", "out/{}.csv",
                     saying=['"physics", "science"', "contacts.csv"])
        self.assertEqual((self.sent(), (self.dir / "out").exists()), ([], False))

    def test_a_name_is_never_a_second_recipient_a_flag_or_a_header(self):
        for name in "a,b@c", "-x", "a\nBcc: b", "a@b", "a b", "a%b", "a!b", "|x", "/x", "unknown":
            self.refused(*self.odd_groups([name, "plain"]), "-e", "{}@example.org", saying="makes no address")
        self.assertEqual(self.sent(), [])
        mail, = self.mails(*self.odd_groups(["a\nBcc: b@example.org"]), "-e", "pi@example.org", "-s", "{}").values()
        self.assertEqual((mail.headers["Subject"], mail.headers["Bcc"]), ("a\\x0aBcc: b@example.org", None))

    def test_strict_mails_none(self):
        result = self.send(*EACH, "-u", "pat,bae", "--contacts", "contacts.csv", "--strict", status=3)
        self.assertIn("Scope: account physics", result.stdout)
        self.assertEqual(self.sent(), [])

    def remedy(self, said):
        return shlex.split(re.search(r"with (--where .*)", said).group(1))

    def test_the_rest_go_after_a_failure_and_the_remedy_sends_just_the_failed(self):
        question = *EACH, "-A", "science,art", "--contacts", "contacts.csv"
        self.mailer('case $3 in [as]@*) echo "no such mailbox" >&2; exit 67; esac')
        said = self.send(*question, status=1).stderr
        self.assertRegex(said, "(?s)account art: .*no such mailbox.*2 of 4 statements were sent")
        self.assertEqual(self.sent(), ["b@example.org", "p@example.org"])
        self.mailer("")
        self.send(*question, *self.remedy(said))
        self.assertEqual(self.sent(), ["a@example.org", "s@example.org"])

    def test_the_remedy_takes_any_name(self):
        names = ODD_NAMES + ["line\nbreak"]
        question = self.odd_groups(names + ["plain"])
        self.write("contacts.csv", "group,email\nplain,ok@example.org\n*,rest@example.org\n")
        self.mailer('[ "$3" = ok@example.org ] || exit 75')
        said = self.send(*question, "--contacts", "contacts.csv", status=1).stderr
        self.assertEqual(set(self.statements(*question, *self.remedy(said))), set(names))

    def test_an_interrupted_run_says_which_have_gone(self):
        os.mkfifo(self.dir / "reached")
        self.mailer('[ "$3" != p@example.org ] || { echo >reached; exec sleep 300; }')
        with self.start(*EACH, "--contacts", "contacts.csv", "--sendmail", self.sendmail) as process:
            (self.dir / "reached").read_text()
            process.terminate()
            said = process.stderr.read().decode()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertRegex(said, "2 of 4 statements were sent: art, biology; .*may already have sent: physics;")
        self.assertEqual(self.remedy(said), ["--where", "account=physics,science"])
