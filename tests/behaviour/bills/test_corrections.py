"""A closed month never moves, and what changes in it later stands on the next bill."""
import itertools
import os
import pwd
import shutil

from billed import BilledCase, amounts, at
from harness import PROGRAM, codes
from simulated_slurm import DAY, HOUR, Reservation

NO_SLURM = {"GPUACCT_SLURM_BIN": "/nonexistent"}


class Corrections(BilledCase):
    def setUp(self):
        super().setUp()
        self.ann = self.job("ann", "physics", at(1, 10))
        self.bob = self.job("bob", "bio", at(1, 20), hours=5)

    def test_a_repaired_job_is_refunded_once_and_on_the_next_bill(self):
        self.assertEqual(self.close(1), ["bio 2025-01 usage 10.00", "physics 2025-01 usage 20.00"])
        before = self.files()
        self.ann.end -= 3 * HOUR
        self.job("bob", "bio", at(2, 5), hours=1)
        self.today(3)
        self.assertEqual(self.due(1), {"bio": "10.00 0.00 0.00 10.00", "physics": "20.00 0.00 0.00 20.00"})
        self.assertEqual(self.due(3), {})
        self.assertEqual(self.due(2), {"bio": "2.00 0.00 0.00 2.00", "physics": "0.00 0.00 -6.00 -6.00"})
        self.assertEqual(self.close(2), ["bio 2025-02 usage 2.00", "physics 2025-01 correction -6.00"])
        self.assertEqual(self.close(3), [])
        self.ann.end += HOUR
        self.assertEqual(self.close(4), ["physics 2025-01 correction 2.00"])
        self.assertLessEqual(before.items(), self.files().items())

    def test_a_run_over_the_months_end_that_dies_with_its_node_is_refunded(self):
        self.write("rates.csv", "state,rate,factor\n,2,\nNODE_FAIL,,0\n")
        self.job("cy", "music", at(1, 31), hours=24 * 9, State="NODE_FAIL")
        self.assertIn("music 2025-01 usage 48.00", self.close(1))
        self.assertEqual(self.close(2), ["music 2025-02 usage 0.00", "music 2025-01 correction -48.00"])

    def test_a_new_price_list_never_reaches_back(self):
        self.close(1)
        self.write("rates.csv", "rate,per\n7,cpu\n")
        self.ann.end += HOUR
        self.job("bob", "bio", at(2, 5), hours=1)
        self.assertEqual(self.close(2), ["bio 2025-02 usage 7.00", "physics 2025-01 correction 2.00"])
        (self.dir / "rates.csv").unlink()
        (statement,) = self.bills(1, "--each", "account", "--where", "account=bio", "--by", "rate")
        self.assertEqual([(str(row["rate"]), str(row["cost"])) for row in statement["rows"]], [("2.00", "10.00")])

    def test_a_column_that_only_old_rates_need_is_asked_for(self):
        self.write("rates.csv", "wckey,rate,per\n,2,gpu\n,1,node\nfree,0,gpu\n")
        self.ann.fields["WCKey"] = "free"
        self.job("cy", "music", at(1, 5), gpus=0, AllocTRES="cpu=1")
        self.close(1, "--allow", "filter-unmatched")
        self.write("rates.csv", "rate\n3\n")
        self.bob.end += HOUR
        self.assertEqual(self.close(2), ["bio 2025-01 correction 2.00"])

    def test_only_the_last_twelve_months_are_corrected(self):
        late = self.job("cy", "music", at(2, 10))
        for month in range(1, 14):
            self.close(month)
        self.ann.end += HOUR
        late.end += HOUR
        self.assertEqual(self.close(14), ["music 2025-02 correction 2.00"])

    def test_a_deleted_job_is_refunded_and_a_purged_one_is_not(self):
        self.close(1)
        self.slurm.jobs.remove(self.bob)
        self.today(3)
        self.assertEqual(self.due(2), {"bio": "0.00 0.00 -10.00 -10.00"})
        self.job("cy", "music", at(2, 10), hours=1)
        self.slurm.purge_days = 45
        self.slurm.purge(at(1, 15))
        self.assertEqual(self.close(2, "--strict"), ["music 2025-02 usage 2.00"])

    def test_jobs_that_are_hidden_from_the_caller_are_not_refunded(self):
        caller = pwd.getpwuid(os.geteuid() or 65534)
        self.ann.user = caller.pw_name
        self.bob.fields["Account"] = "physics"
        self.close(1)
        self.job(caller.pw_name, "physics", at(2, 10), hours=1)
        self.today(3)
        self.slurm.jobs.remove(self.bob)
        self.slurm.private_data = "jobs"
        program = shutil.copy(PROGRAM, self.bin)
        self.gpuacct("-R", "a+rwX", ".", program="chmod")
        self.assertEqual(self.due(2, "--me", "--now", "2025-03-03", program=program, user=caller.pw_uid,
                                  env={"LD_PRELOAD": None}), {"physics": "2.00 0.00 0.00 2.00"})

    def test_a_database_that_began_anew_refunds_nothing(self):
        self.close(1)
        self.slurm.born, self.slurm.jobs = at(2), []
        self.job("cy", "music", at(2, 10), hours=1)
        self.today(3)
        self.gpuacct("archive", "weeks")
        for source in [], ["--archive", "weeks"], ["--cache", "cache"]:
            with self.subTest(source):
                self.assertEqual(self.due(2, *source), {"music": "2.00 0.00 0.00 2.00"})

    def test_nor_does_it_refund_runs_that_had_no_id(self):
        self.write("saved", "User|Account|Start|End|AllocTRES\n"
                            "ann|physics|2024-12-31T00:00:00|2025-02-02T00:00:00|gres/gpu=1\n")
        self.assertEqual(self.close(1, "-r", "saved", "-g", "8"), ["physics 2025-01 usage 1488.00"])
        self.today(3)
        self.assertEqual(self.due(2)["physics"], "0.00 0.00 -1468.00 -1468.00")
        self.slurm.born, self.slurm.jobs = at(2), []
        self.assertEqual(self.due(2), {})

    def test_only_a_source_that_covers_the_month_corrects_it(self):
        self.close(1)
        self.ann.end += HOUR
        self.job("cy", "music", at(2, 10), hours=1)
        self.today(3)
        self.gpuacct("2025-02", "-w", "february")
        self.gpuacct("2025-01", "-w", "january")
        self.gpuacct("2025-01-01..2025-01-15", "-w", "half")
        self.gpuacct("2025-01", "-u", "ann", "-w", "anns")
        self.write("saved", "User|Account|JobID|Cluster|Start|End|AllocTRES\n" + "".join(
            "ann|physics|%d|lab|2025-01-%02dT00:00:00|2025-01-%02dT01:00:00|gres/gpu=1\n" % (day + 90, day, day)
            for day in (1, 15, 31)))
        unchanged = {"music": "2.00 0.00 0.00 2.00"}
        for files, expected in [("january", {**unchanged, "physics": "0.00 0.00 2.00 2.00"}), ("", unchanged),
                                ("half", unchanged), ("anns", unchanged), ("saved", unchanged),
                                ("saved january", unchanged)]:
            with self.subTest(files):
                reading = [word for name in ["february", *files.split()] for word in ("-r", name)]
                self.assertEqual(self.due(2, "--strict", *reading, env=NO_SLURM), expected)

    def test_a_month_whose_rates_lack_a_late_run_stays(self):
        self.write("rates.csv", "partition,rate\ngpu,2\n")
        self.close(1)
        self.ann.end += HOUR
        self.job("bob", "bio", at(1, 25), Partition="new")
        self.assertEqual(self.close(2), [])
        self.assertEqual(self.due(1)["bio"], "10.00 0.00 0.00 10.00")

    def test_the_warnings_of_earlier_months_stay_there(self):
        self.write("rates.csv", "wckey,account,rate\n,,2\nrare,,3\n,arts,1\n")
        self.ann.fields["WCKey"] = "other"
        self.job("cy", "music", at(1, 5), AllocTRES="cpu=1,gres/shard=2")
        self.job("cy", "music", at(1, 6)).is_runaway = True
        self.slurm.jobs[-1].limit = 24 * HOUR
        self.close(1, "--allow", "fractional-gpus,runaway,filter-unmatched")
        self.job("bob", "bio", at(2, 5), hours=1)
        self.today(3)
        self.assertEqual(codes(self.bills(2, "--by", "account")[0]), ["runaway"])
        self.slurm.jobs[-2].is_runaway = False
        self.slurm.jobs[-2].end = at(1, 7)
        self.assertEqual(self.close(2, "--compare"), ["bio 2025-02 usage 2.00"])

    def test_rows_that_no_longer_add_up_are_left_out(self):
        self.job("cy", "physics", at(1, 12), hours=1)
        self.close(1)
        self.ann.end += HOUR
        self.job("dee", "music", at(1, 14))
        (report,) = self.bills(1, "--by", "account,user")
        self.assertEqual({(row["account"], row["user"]): str(row["cost"]) for row in report["rows"]},
                         {("physics", None): "22.00", ("bio", "bob"): "10.00", ("music", None): "0.00"})
        self.assertEqual(amounts(report["total"]), "32.00 0.00 0.00 32.00")
        statements = {report["statement"]["name"]: [(row["user"], str(row["cost"])) for row in report["rows"]]
                      for report in self.bills(1, "--each", "account")}
        self.assertEqual(statements, {"physics": [(None, "22.00")], "bio": [("bob", "10.00")]})

    def test_any_key_measure_and_format_shows_the_billed_total(self):
        self.write("rates.csv", "rate,per,minimum\n2,gpu,1h\n")
        self.adjust("2025-01-02,music,-1,x")
        self.close(1)
        self.ann.end += HOUR
        self.slurm.jobs.remove(self.bob)
        self.gpuacct("2024-12..2025-01", "-w", "dump")
        keys = "user run day weekday,hour node rate gpu-type,size partition cluster group".split()
        forms = itertools.cycle(["text", "html", "csv", "tsv"])
        measures = "--show capacity,peak,wait,queue,failed,users,jobs,shards"
        for key, more in itertools.product(keys, [measures, "--top 1", "--compare"]):
            if more == "--compare" and key in ("run", "day"):
                continue
            with self.subTest(key=key, more=more):
                question = "-r", "dump", *more.split()
                (report,) = self.bills(1, "--by", "account," + key, *question)
                self.assertEqual(amounts(report["total"]), "30.00 -1.00 0.00 29.00")
                self.assertEqual(sum(row["cost"] for row in report["rows"]), 30)
                self.assertEqual([sum(row["cost"] for row in report["rows"])
                                  for report in self.bills(1, "--each", "account", "--by", key, *question)],
                                 [20, 10, 0])
                self.gpuacct("2025-01", "--show", "due", "--by", "account," + key, "-f", next(forms), *question)
                self.gpuacct("2025-01", "--show", "due", "--each", "account", "--by", key, "-e", "a@example.org",
                             "--dry-run", *question)


class Payers(BilledCase):
    def test_a_rename_rebills_nothing_not_even_a_tied_cent(self):
        self.payer = "user"
        self.write("rates.csv", "rate\n0.005\n")
        ann = self.job("ann", "physics", at(1, 10), hours=1)
        self.job("bob", "physics", at(1, 11), hours=1)
        self.assertEqual(self.close(1), ["ann 2025-01 usage 0.01", "bob 2025-01 usage 0.00"])
        ann.user = "zoe"
        self.assertEqual(self.close(2), [])
        self.assertEqual(self.due(1), {"ann": "0.01 0.00 0.00 0.01", "bob": "0.00 0.00 0.00 0.00"})
        ann.end += 20 * HOUR
        self.assertEqual(self.close(3), ["ann 2025-01 correction 0.10"])

    def test_names_that_chose_a_rate_are_kept(self):
        self.write("rates.csv", "user,account,wckey,rate\n,,,2\nann,,,1\n,bio,,3\n,,cheap,0.5\n")
        self.job("ann", "physics", at(1, 10))
        self.job("bob", "physics", at(1, 11), WCKey="cheap")
        self.job("dee", "physics", at(1, 12))
        moved = self.job("cy", "bio", at(1, 13))
        self.assertEqual(self.close(1), ["bio 2025-01 usage 30.00", "physics 2025-01 usage 35.00"])
        moved.fields["Account"] = "music"
        self.today(3)
        self.gpuacct("archive", "weeks", "2025-01..2025-02")
        self.gpuacct("archive", "weeks", "--rename", "ann=zoe")
        self.gpuacct("archive", "weeks", "--rename", "dee=ann")
        self.gpuacct("archive", "weeks", "--forget", "bob")
        self.assertEqual(self.close(2, "--archive", "weeks", "--allow", "filter-unmatched"), [])
        moved.end += HOUR
        self.assertEqual(self.close(3, "--allow", "filter-unmatched"), ["bio 2025-01 correction 3.00"])

    def test_a_renamed_qos_and_a_purged_reservation_keep_their_rates(self):
        self.write("rates.csv", "reservation,qos,rate\n,,2\nown,,0.5\n,high,3\n")
        self.slurm.reservations.append(Reservation(1, "own", "gpu1", at(1, 10), at(1, 10) + DAY))
        held, hurried = self.job("ann", "physics", at(1, 10)), self.job("bob", "bio", at(1, 11), QOS="high")
        held.reservation = self.slurm.reservations[0]
        self.assertEqual(self.close(1), ["bio 2025-01 usage 30.00", "physics 2025-01 usage 5.00"])
        self.write("rates.csv", "rate\n2\n")
        self.job("ann", "physics", at(1, 10), hours=2).reservation = held.reservation
        self.assertEqual(self.close(2), ["physics 2025-01 correction 1.00"])
        self.slurm.reservations.clear()
        hurried.fields["QOS"] = "urgent"
        self.assertEqual(self.close(3), [])

    def test_a_user_who_decided_nothing_is_not_in_the_journal(self):
        self.job("annabel", "physics", at(1, 10), WCKey="secret")
        self.close(1)
        text = self.gpuacct("-c", "gzip -dcf journal/*/*", program="sh").stdout
        self.assertEqual([word in text for word in ("physics", "annabel", "secret")], [True, False, False])

    def test_a_late_run_keeps_the_payer_of_its_first_bill(self):
        self.payer = "user"
        first = self.job("ann", "physics", at(1, 10))
        self.close(1)
        late = self.job("zoe", "physics", at(1, 20), hours=1)
        first.user = "zoe"
        self.assertEqual(self.close(2), ["zoe 2025-01 correction 2.00"])
        first.user = late.user = "kim"
        self.assertEqual(self.close(3), [])
        late.end += HOUR
        self.assertEqual(self.close(4), ["zoe 2025-01 correction 2.00"])

    def test_a_requeued_run_whose_start_or_submit_was_repaired_keeps_its_payer(self):
        self.payer = "user"
        runs = [self.job("ann", "physics", at(1, day), JobID="7") for day in (5, 10, 15)]
        self.close(1)
        runs[0].submit -= HOUR
        runs[1].start += HOUR
        for run in runs:
            run.user = "zoe"
        self.assertEqual(self.close(2), ["ann 2025-01 correction -2.00"])

    def test_an_id_that_is_used_again_is_another_run(self):
        self.payer = "user"
        self.job("ann", "physics", at(1, 10), JobID="7_1")
        self.close(1)
        self.job("bob", "physics", at(1, 20), JobID="7_1")
        self.assertEqual(self.close(2), ["bob 2025-01 correction 20.00"])

    def test_a_changed_groups_table_rebills_nothing(self):
        self.payer = "group"
        job = self.job("ann", "physics", at(1, 10))
        self.write("groups.csv", "account,group\nscience,Science\n")
        self.close(1, "--groups", "groups.csv")
        self.write("groups.csv", "account,group\nphysics,Physics\n")
        job.end += HOUR
        self.job("ann", "physics", at(1, 20), hours=2)
        self.assertEqual(self.close(2, "--groups", "groups.csv"),
                         ["Physics 2025-01 correction 4.00", "Science 2025-01 correction 2.00"])
        self.assertEqual(self.close(3), [])

    def test_a_run_during_which_its_account_moved_keeps_both_payers(self):
        self.payer = "group"
        self.job("ann", "physics", at(1, 10), hours=24 * 14)
        self.today(1, 15)
        self.gpuacct("archive", "weeks")
        self.slurm.parents["physics"] = "arts"
        self.today(2)
        self.gpuacct("archive", "weeks")
        lines = self.close(1, "--archive", "weeks")
        self.assertEqual([line.split()[0] for line in lines], ["arts", "science"])
        self.assertEqual(sum(float(line.split()[3]) for line in lines), 24 * 14 * 2)
        shutil.rmtree(self.dir / "weeks")
        self.slurm.parents["physics"] = "root"
        self.assertEqual(self.close(2), [])
        self.assertEqual(sorted("%s 2025-01 usage %s" % (report["statement"]["name"], row["cost"])
                                for report in self.bills(1, "--each", "group") for row in report["rows"]
                                if row["user"] == "ann"), lines)
