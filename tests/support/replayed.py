"""Tests against stand-ins for Slurm's commands, and the history that those replay."""
import sys

from harness import DATA, ROOT, Case

MADRID = ("--tz", "Europe/Madrid")
SACCT_FIELDS = ("User JobID JobName Cluster Account Partition QOS State Timelimit "
                "Submit Eligible Start End AllocTRES").split()

# A job with no GPU, whose End in June 2025 settles all weeks before it.
LATER = {"User": "zed", "JobID": 999, "AllocTRES": "cpu=1", "Submit": 1750000000, "Eligible": 1750000000,
         "Start": 1750000000, "End": 1750000060}


class ReplayedCase(Case):
    """Slurm answers from tests/data/slurm, unless answer() says otherwise."""

    def setUp(self):
        super().setUp()
        self.env["TZ"] = "Europe/Madrid"
        self.answers = self.dir / "answers"
        self.answers.mkdir()
        for command in "sacct", "sacctmgr", "sinfo", "squeue":
            self.stand_in(command, "exec " + self.replay(command))

    def replay(self, command):
        return "'%s' -SI '%s' '%s' %s \"$@\"" % (
            sys.executable, ROOT / "tests" / "support" / "replay.py", self.answers, command)

    def answer(self, name, text):
        self.write(self.answers / (name + ".txt"), text)

    def answer_jobs(self, *jobs):
        """Each job is a dictionary of what differs from one GPU for an hour on 2025-03-10."""
        usual = dict(zip(SACCT_FIELDS, "ann 1 job lab physics gpu normal COMPLETED 1-00:00:00 "
                         "1741600000 1741600000 1741600000 1741603600 gres/gpu=1".split()))
        fields = SACCT_FIELDS[:2] + sorted({f for job in jobs for f in job} - set(SACCT_FIELDS)) + SACCT_FIELDS[2:]
        rows = [fields] + [[str({**usual, **job}.get(f, "")) for f in fields] for job in jobs]
        self.answer("sacct", "".join("\x1f".join(row) + "\n" for row in rows))

    def calls(self, command):
        """The calls of a command since the last time that this was asked."""
        log = self.answers / "calls"
        lines = log.read_text().splitlines() if log.exists() else []
        log.write_text("")
        return [line for line in lines if line.split()[0] == command]

    def slices(self):
        """The windows that sacct was asked for by state, since the last look at the calls."""
        calls = [call.split() for call in self.calls("sacct")]
        return [tuple(int(call[call.index(flag) + 1][len("uts"):]) for flag in ("-S", "-E"))
                for call in calls if "-s" in call]

    def remove(self, *commands):
        for command in commands:
            (self.bin / command).unlink()


def sreport_by_user(month):
    seconds = {}
    for line in (DATA / "lab" / ("sreport-by-user-%s.txt" % month)).read_text().splitlines():
        cells = line.split("|")
        if len(cells) == 6 and cells[2] and cells[5].isdigit():
            seconds[cells[2]] = seconds.get(cells[2], 0) + int(cells[5])
    return seconds


def figures(report):
    """Used, available and down GPU-seconds, and the runs."""
    return (report["total"]["gpu_seconds"], report["capacity"]["available_gpu_seconds"],
            report["capacity"]["down_gpu_seconds"], report["total"]["runs"])
