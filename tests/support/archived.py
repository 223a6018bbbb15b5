"""Tests of an archive in the folder "weeks", against the stand-ins for Slurm."""
import gzip

from harness import codes, seconds_by
from replayed import ReplayedCase

START, HOUR, DAY = 1741600000, 3600, 86400  # of answer_jobs(), on the Monday of week 11
UTC = "--tz", "UTC"
NO_SLURM = {"GPUACCT_SLURM_BIN": "/nonexistent"}


def job(number, day=0, seconds=HOUR, **more):
    """For answer_jobs(): one that begins so many days after the usual one. With no seconds, it runs on."""
    start = START + day * DAY
    state = {"End": start + seconds} if seconds else {"End": "Unknown", "State": "RUNNING"}
    return {"JobID": number, "Submit": start, "Eligible": start, "Start": start, **state, **more}


class ArchiveCase(ReplayedCase):
    def entry(self, week=11, cluster="lab"):
        return self.dir / "weeks" / cluster / ("2025-W%02d.txt.gz" % week)

    def archive(self, *arguments, **options):
        return self.gpuacct("archive", "weeks", *arguments, **options)

    def night(self, day, *arguments, **options):
        """What it says."""
        return self.archive("--now", "@%d" % (START + day * DAY), *arguments, **options).stderr

    def alone(self, *arguments):
        """A report from the archive, on a machine with no Slurm."""
        return self.report(*arguments, "--archive", "weeks", env=NO_SLURM)

    def held(self, *question):
        """The seconds by user and the warnings, on which --archive and -r must agree."""
        report, again = self.alone(*question), self.report(*question, "-r", "weeks", env=NO_SLURM)
        self.assertEqual(again, report)
        return seconds_by(report), codes(report)

    def stored(self):
        return {path.name: path.read_bytes() for path in self.entry().parent.glob("2*")}

    def all_text(self):
        """Of every file in the archive, hidden ones too."""
        files = [path.read_bytes() for path in (self.dir / "weeks").rglob("*") if path.is_file()]
        return b"".join(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data for data in files).decode()

    def sizes(self, *rows):
        """Let the events be these sizes and outages: each is NODE|START|END|STATE|TRES|NODES."""
        self.answer("event", "Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes\n" +
                    "".join("lab|%s\n" % row for row in rows))
