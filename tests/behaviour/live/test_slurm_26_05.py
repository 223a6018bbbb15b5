"""The real replies of Slurm 26.05, from a lab whose slurmdbd.conf has PrivateData=jobs."""
import os
import pwd
import shutil

from harness import DATA, PROGRAM, codes, seconds_by
from replayed import ReplayedCase, figures, sreport_by_user

FEBRUARY = (37303482, 57772800, 0, 317)


class Replies(ReplayedCase):
    def setUp(self):
        super().setUp()
        for path in (DATA / "slurm-26.05").iterdir():
            shutil.copy(str(path), str(self.answers))
        self.stand_in("sreport", "exec " + self.replay("sreport"))

    def keep_jobs(self, is_kept):
        header, *rows = (self.answers / "sacct.txt").read_text().splitlines(True)
        self.answer("sacct", header + "".join(filter(is_kept, rows)))

    def test_a_healthy_month(self):
        report = self.report("2025-02", "--strict", "-w", "dump")
        self.assertEqual((figures(report), seconds_by(report)), (FEBRUARY, sreport_by_user("2025-02")))
        self.assertEqual(figures(self.report("-r", "dump", "-p", "h100", "--strict"))[:2], (21215369, 28742400))

    def test_the_oldest_jobs_that_sreport_has_and_sacct_has_not(self):
        self.keep_jobs(lambda row: row.split("\x1f")[12:13] > ["1739000000"])
        self.assertEqual(codes(self.report("2025-02")), ["purged"])

    def test_a_plain_user_is_warned_unless_shown_a_strangers_job(self):
        """sacctmgr says "PrivateData = none" here, which is slurm.conf's value."""
        self.assertNotIn("jobs", (self.answers / "config.txt").read_text())
        caller = pwd.getpwuid(os.geteuid() or 65534)

        # The checkout and its Python may be closed to that user, so the replies are plain files.
        rows = [row.split("\x1f") for row in (self.answers / "sacct.txt").read_text().splitlines()]
        own = [[caller.pw_name] + row[1:] for row in rows if row[0] == "alice"]
        self.remove("sreport", "sinfo")
        self.stand_in("sacct", """for word; do case $word in --delimiter=*) mark=${word#*=};; esac; done
                                  sed "s/|/$mark/g" jobs""")
        self.stand_in("sacctmgr", """case "$*" in *config*) cat answers/config.txt;; *event*) cat answers/event.txt;;
                                     *) cat answers/user.txt;; esac""")
        program = shutil.copy(str(PROGRAM), str(self.dir))
        self.dir.chmod(0o755)
        for shown, expected in (rows[1:], []), (own, ["private-data"]):
            self.write("jobs", "".join("|".join(row) + "\n" for row in rows[:1] + shown))
            report = self.report("2025-02", program=program, preexec_fn=lambda: os.setuid(caller.pw_uid))
            self.assertEqual(codes(report), expected)
        self.assertEqual(seconds_by(report), {caller.pw_name: sreport_by_user("2025-02")["alice"]})
