"""Labs that outlive one test, and running commands inside them."""
import atexit
import contextlib
import csv
import functools
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import PROGRAM, ROOT, Case, wait_until

LABS = ROOT / "tests" / "lab"
PATIENCE_S = 180
HOUR, DAY = 3600, 86400
BY_STATE = " -s R,PD "

# Slurm's release as a number: 2205 for 22.05.8.
RELEASE = int("".join(subprocess.check_output(["slurmd", "-V"], text=True).split()[1].split(".")[:2]))

# Keeps the lab up until its input closes, so that a lab cannot outlive the tests.
KEEPER = 'echo "$SLURM_LAB_DIR"; exec cat'


def until(what, attempt):
    """Slowly, since most attempts run one of Slurm's commands."""
    return wait_until(attempt, what, PATIENCE_S, pause_s=0.2)


class Lab:
    def __init__(self, *histories, zone="UTC", options=()):
        command = [LABS / "slurm-lab", "--tz", zone, *options]
        for history in histories:
            command += ["--history", LABS / history]
        self.zone = zone
        self.restarted = []
        self.process = subprocess.Popen(command + ["--", "sh", "-c", KEEPER], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        atexit.register(self.close)
        folder = self.process.stdout.readline().strip()
        if not folder:
            raise RuntimeError("the lab did not start; it needs root and `make deps-lab`")
        self.dir = Path(folder)
        self.work = self.dir / "work"
        self.bin = self.dir / "bin"  # the build's folder may be closed to a plain user
        self.bin.mkdir()
        self.bin.chmod(0o755)
        shutil.copy(PROGRAM, self.bin)
        (self.bin / "gpuacct").chmod(0o755)

    def close(self):
        for daemon in self.restarted:
            daemon.terminate()
            daemon.wait()
        if self.process.returncode is None:
            self.process.communicate()

    def start(self, *command, user="root", env=None, **options):
        """Like subprocess.Popen, inside the lab. The process is the command itself."""
        entry = ["nsenter", "--target", self.process.pid, "--net", "--mount", "--uts",
                 "setpriv", "--reuid", user, "--regid", "labusers", "--clear-groups",
                 "env", "-i", "--chdir", self.work]
        variables = {"PATH": "%s:/usr/bin:/bin" % self.bin, "GPUACCT_CONFIG": "/dev/null", **(env or {})}
        entry += ["%s=%s" % pair for pair in variables.items()]
        return subprocess.Popen(
            [str(word) for word in entry + list(command)], encoding="utf-8",
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               **options})

    def run(self, *command, status=0, **options):
        with self.start(*command, **options) as process:
            try:
                out, err = process.communicate(timeout=PATIENCE_S)
            except subprocess.TimeoutExpired:
                process.terminate()
                raise
        if status not in (None, process.returncode):
            raise AssertionError("%s ended with %d, not %d:\n%s%s" % (
                command, process.returncode, status, out[-3000:], err))
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def gpuacct(self, *arguments, **options):
        return self.run("gpuacct", *arguments, **options)

    def report(self, *arguments, **options):
        return json.loads(self.gpuacct(*arguments, "-f", "json", **options).stdout)

    def checks(self, *arguments, **options):
        """What `gpuacct check` says, by code."""
        return {check["code"]: check
                for check in self.report("check", *arguments, **options)["checks"]}

    def table(self, *command, **options):
        """The rows of a Slurm command that was given -P -n, with times as epochs."""
        text = self.run(*command, env={"SLURM_TIME_FORMAT": "%s"}, **options).stdout
        return [line.split("|") for line in text.splitlines()]

    def sreport(self, report, since, until, columns, *more, tres="gres/gpu"):
        return self.table("sreport", "-Pn", "-t", "seconds", "-T", tres, "cluster", report,
                          "Start=" + since, "End=" + until, "format=" + columns, *more)

    def sreport_users(self, since, until, *more):
        used = {}
        for user, seconds in self.sreport("AccountUtilizationByUser", since, until, "Login,Used",
                                          *more):
            if user and int(seconds):
                used[user] = used.get(user, 0) + int(seconds)
        return used

    def sql(self, statement):
        return self.run("mariadb", "--defaults-file=%s/etc/my.cnf" % self.dir, "-NBe", statement).stdout

    def start_again(self, daemon):
        """One that was stopped. Returns its process, which ends with the lab at the latest."""
        self.restarted.append(self.start(shutil.which(daemon), "-D", stdout=subprocess.DEVNULL,
                                         stderr=subprocess.DEVNULL))
        return self.restarted[-1]

    def restart_controller(self, edit):
        """Once in a lab's life, with slurm.conf as `edit` makes it. New nodes need that."""
        self.stop("slurmctld")
        # slurmdbd keys events by the second, and within one it would keep the old list of nodes.
        time.sleep(1.1)
        conf = self.dir / "etc" / "slurm.conf"
        conf.write_text(edit(conf.read_text()))
        self.start_again("slurmctld")
        until("the controller", lambda: self.run("sinfo", status=None).returncode == 0)

    def purge_jobs(self, year, month):
        """Have slurmdbd drop the jobs from before a month. Up to 22.05 it goes by their Submit."""
        now = [int(word) for word in self.run("date", "+%Y %m").stdout.split()]
        self.run("sacctmgr", "-i", "archive", "dump", "Directory=%s" % self.work,
                 "PurgeJobAfter=%dmonths" % ((now[0] - year) * 12 + now[1] - month))

    def finish_jobs(self):
        until("the jobs to end", lambda: not self.run("squeue", "-h").stdout and
              not self.sql("SELECT id_job FROM lab_job_table WHERE time_end = 0 AND time_start"))

    @contextlib.contextmanager
    def configured(self, name, *lines):
        """Add lines to slurm.conf or slurmdbd.conf for a while, and have the daemon read them."""
        path = self.dir / "etc" / name
        before = path.read_text()
        tool = ["sacctmgr", "-i"] if name == "slurmdbd.conf" else ["scontrol"]
        try:
            path.write_text(before + "".join(line + "\n" for line in lines))
            self.run(*tool, "reconfigure")
            yield
        finally:
            path.write_text(before)
            self.run(*tool, "reconfigure")

    def stop(self, daemon):
        """End one of the daemons that this lab began with."""
        pid = int((self.dir / "run" / (daemon + ".pid")).read_text())
        stat = Path("/proc/%d/stat" % pid)

        def is_running():
            try:
                state, parent = stat.read_text().rpartition(") ")[2].split()[:2]
            except (FileNotFoundError, ProcessLookupError):
                return False
            return state != "Z" and int(parent) == self.process.pid

        if not is_running():
            raise AssertionError(daemon + " is not running")
        os.kill(pid, signal.SIGTERM)
        until(daemon + " to stop", lambda: not is_running())


@functools.lru_cache(maxsize=None)
def four_months():
    return Lab("history-2025.tsv", "history-annex.tsv", zone="Europe/Madrid")


@functools.lru_cache(maxsize=None)
def edges():
    return Lab("history-edges.tsv", zone="Europe/Madrid")


@functools.lru_cache(maxsize=None)
def upkeep():
    return Lab("history-upkeep.tsv")


class LabCase(Case):
    """self.lab has Slurm. Case's own methods run outside it, where there is none."""

    open_lab = staticmethod(four_months)

    @classmethod
    def setUpClass(cls):
        cls.lab = cls.open_lab()

    def setUp(self):
        super().setUp()
        self.dir.chmod(0o777)

    def own_lab(self, history, *options, zone="UTC"):
        """A lab for this test alone. The history is a text with spaces for tabs, or empty."""
        histories = [self.write("history.tsv", history.replace(" ", "\t"))] if history else []
        self.lab = Lab(*histories, zone=zone, options=options)
        self.addCleanup(self.lab.close)


def held_by_user(history, since, until):
    """GPU-seconds by plain arithmetic on a history file."""
    held = {}
    with open(LABS / history, encoding="utf-8") as file:
        for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row[:1] == ["job"] and int(row[9]):
                seconds = min(int(row[10]) or until, until) - max(int(row[9]), since)
                if seconds > 0 and int(row[12]):
                    held[row[2]] = held.get(row[2], 0) + seconds * int(row[12])
    return held


def found(checks):
    return sorted(code for code, check in checks.items() if check["status"] == "found")


def sacct_calls(result):
    """For how many slices of time a run with -l DEBUG called sacct."""
    return result.stderr.count(BY_STATE)
