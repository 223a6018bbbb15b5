"""Prices against Slurm's own billing, with real jobs."""
import csv
import time

from lab import HOUR, LabCase, until

WEIGHTS = 'TRESBillingWeights="CPU=1.0,Mem=0.25G,GRES/gpu=10"'
JOBS = [("alice", "-p gpu --gres=gpu:2 -c 4 --mem=8G"), ("alice", "-p gpu --gres=gpu:1 -c 16 --mem=4G"),
        ("bob", "-p h100 -N2 --gres=gpu:1 -c 2 --mem=64G"), ("bob", "-p cpu -c 6 --mem=12G")]


class Billing(LabCase):
    def run_jobs(self, *options):
        self.own_lab("", *options)
        for partition in "gpu", "h100", "cpu":
            self.lab.run("sh", "-c", "scontrol update PartitionName=%s %s" % (partition, WEIGHTS))
        since = int(time.time())
        for user, request in JOBS:
            self.lab.run("sbatch", "-o", "/dev/null", *request.split(), "--wrap", "sleep 3", user=user)
        # The rollup passes over a record until its Eligible has come, which may be after its End.
        until("every job's record", lambda: int(self.lab.sql(
            "SELECT count(*) FROM lab_job_table WHERE time_eligible AND time_end")) == len(JOBS))
        until("the next second", lambda: time.time() > int(self.lab.sql("SELECT max(time_end) FROM lab_job_table")) + 1)
        return since

    def by_sreport(self, since):
        hours = [("uts%d" % hour, "uts%d" % (hour + HOUR))
                 for hour in range(since - since % HOUR, int(time.time()), HOUR)]
        self.lab.run("sacctmgr", "-i", "rollup", hours[0][0], hours[-1][1])
        used = {"alice": 0, "bob": 0}
        for hour in hours:
            for user, seconds in self.lab.sreport("AccountUtilizationByUser", *hour, "Login,Used", tres="billing"):
                if user:
                    used[user] += int(seconds)
        return used

    def charged(self, rates, *arguments):
        (self.lab.work / "rates.csv").write_text("rate,per\n" + rates)
        text = self.lab.gpuacct(*arguments, "--rates", "rates.csv", "-f", "csv").stdout
        return {row["user"]: float(row["cost"]) for row in csv.DictReader(text.splitlines())}

    def check(self, own_rates, *options):
        since = self.run_jobs(*options)
        window = "--since", "@%d" % since, "--until", "@%d" % time.time()
        used = self.by_sreport(since)
        self.assertGreater(min(used.values()), 50, used)
        self.lab.gpuacct(*window, "-w", "dump")
        self.lab.gpuacct("archive", "kept")
        for source in window, ("-r", "dump"), (*window, "--archive", "kept"), (*window, "--cache", "cache"):
            self.assertEqual(self.charged("3600,billing\n", *source), used, source)
        self.assertEqual(self.charged(own_rates, *window, "-p", "gpu"), {"alice": used["alice"]})

    def test_weights_that_are_summed(self):
        self.check("3600,cpu\n900,1G\n36000,gpu\n")

    def test_the_greatest_of_them(self):
        self.check("3600,cpu or 4G or 0.1 gpu\n", "--conf", "PriorityFlags=MAX_TRES")
