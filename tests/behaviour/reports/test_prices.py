"""What runs cost: by centres' own examples, by the manual's, and by arithmetic."""
import csv
import re

import priced
from half_year import FEB, HOUR, MAR
from harness import DATA, ROOT, Case, codes
from messages import Page
from priced import run

CENTRES = DATA / "charging"
SAVED = "User|JobID|Account|Start|End|%s\nann|1|bio|2025-03-03T08:00:00|2025-03-03T10:00:00|%s\n"


class PricedCase(Case):
    def arguments(self, rates, runs, period="2025-03"):
        self.write("rates.csv", rates)
        self.write("dump", priced.dump(runs))
        return period, "-r", "dump", "--rates", "rates.csv"

    def table(self, columns, *arguments):
        rows = csv.DictReader(self.gpuacct(*arguments, "-f", "csv").stdout.splitlines())
        return sorted(" ".join(row[column] or "-" for column in columns.split()) for row in rows)

    def costs(self, rates, runs, *more, period="2025-03"):
        return self.table("job cost", *self.arguments(rates, runs, period), "--by", "run", *more)


class Policies(PricedCase):
    def test_the_examples_of_eight_centres(self):
        cases = list(csv.DictReader((CENTRES / "expected.tsv").read_text().splitlines(), delimiter="\t"))
        self.assertEqual(len(cases), 24)
        for centre in {case["centre"] for case in cases}:
            self.assertEqual(self.table("job cost", "2025-03", "-r", CENTRES / (centre + ".txt"), "--rates",
                                        CENTRES / (centre + ".csv"), "--by", "run", "-g", 1000),
                             ["%(job)s %(cost)s" % case for case in cases if case["centre"] == centre], centre)

    def test_the_tables_of_the_manual(self):
        section = (ROOT / "man/gpuacct-money.7").read_text().split(".Ss Common policies")[1].split("\n.Ss")[0]
        runs = [run(MAR, 600, tres="billing=30,cpu=20,gres/gpu=2,mem=64G,node=1"),
                run(MAR, HOUR, tres="billing=90,cpu=16,gres/gpu=8,mem=600G,node=2"),
                run(MAR, HOUR, tres="billing=10,cpu=10,mem=10G,node=1", partition="cpu"),
                run(MAR, HOUR, tres="billing=1,cpu=1,gres/shard=2,mem=5G,node=1"),
                run(MAR, HOUR, tres="billing=1,cpu=1,gres/gpu=1,mem=10G,node=1", reservation="class")]
        tables = re.findall(r"-offset indent\n(.*?)\.Ed", section, re.S)
        self.assertEqual([self.costs(table, runs) for table in tables], [
            ["1 0.80", "2 19.20", "5 2.40"],
            ["1 0.25", "2 5.00", "4 0.50", "5 0.50"],
            ["1 24.40", "2 556.00", "4 1.50", "5 62.00"],
            ["1 300.00", "2 5400.00", "3 600.00", "4 60.00", "5 60.00"],
            ["1 1.00", "2 8.00", "3 4.00", "4 4.00", "5 4.00"],
            ["1 0.80", "2 9.60", "5 0.00"],
            ["1 0.80", "2 19.20", "3 0.30", "4 0.60", "5 2.40"]])

    def test_a_line_is_a_quantity_times_a_rate_and_the_gpu_time_stands_on_one(self):
        arguments = self.arguments("rate,per,minimum,factor\n1,CPU,\n0.1,1 GiB,\n60,gpu,50\n,,,0.5\n7,shard\n",
                                   [run(MAR, HOUR // 3)])
        self.assertEqual(self.table("rate per billed_hours gpu_seconds runs cost", *arguments, "--by", "rate"),
                         ["- minimum - 0 0 12.60", "0.05 1 GiB 21.333333 0 0 1.07", "0.50 CPU 2.666667 0 0 1.33",
                          "30.00 gpu 0.333333 1200 1 10.00"])
        self.assertEqual(self.table("cost", *arguments, "--where", "rate=0.5"), ["1.33"])

    def test_a_page_says_what_decided_and_prometheus_has_the_quantity_as_a_sample(self):
        arguments = self.arguments("rate,per,minimum\n2,gpu or 32G,1h\n", [
            run(MAR, 600 * HOUR), run(MAR, 600, tres="cpu=1,gres/gpu=1,mem=1G,node=1")])
        text = " ".join(Page(self.gpuacct(*arguments, "--by", "rate", "-f", "html").stdout).text.split())
        for line in "billed for memory, per 32G 1,200.00 ", "billed for GPUs 0.166667 ", "topped up to the minimum":
            self.assertIn(line, text)
        self.assertIn('\ngpuacct_billed_hours{rate="2.00",per="32G"} 1200.000000\n',
                      self.gpuacct(*arguments, "--by", "rate", "-f", "prometheus").stdout)

    def test_a_comparison_has_the_earlier_cost_where_the_rates_reach(self):
        runs = [run(FEB, HOUR), run(FEB, HOUR, user="bob", tres="cpu=3,node=1"), run(MAR, 2 * HOUR)]
        arguments = self.arguments("rate,per\n1,cpu\n", runs)
        self.assertEqual(self.table("user cost previous_cost", *arguments, "--compare"),
                         ["ann 16.00 8.00", "bob 0.00 3.00"])
        self.assertEqual(self.table("per billed_hours previous_cost", *arguments, "--compare", "--by", "user,rate",
                                    "--top", 1), ["- - 3.00", "cpu 16.000000 8.00"])
        self.assertEqual(self.table("previous_gpu_seconds previous_cost",
                                    *self.arguments("from,rate\n2025-03,1\n", runs), "--compare"), ["3600 -"])

    def test_a_budget_in_money_is_spent_by_jobs_without_gpus_too(self):
        self.write("budgets.csv", "account,cost\nbio,100\n")
        arguments = self.arguments("rate,per\n1,cpu\n", [run(MAR, HOUR), run(MAR, HOUR, user="bob", tres="cpu=3")])
        self.assertEqual(self.table("cost budget_remaining", *arguments, "--budgets", "budgets.csv", "-u", "bob"),
                         ["3.00 89.00"])

    def test_rows_with_no_gpu_time_are_ranked_by_their_cost(self):
        runs = [run(MAR, HOUR, tres="cpu=%d" % cpus) for cpus in (2, 9, 4)]
        self.assertEqual(self.costs("rate,per\n1,cpu\n", runs, "--top", 1), ["(others) 6.00", "2 9.00"])

    def test_a_table_with_neither_column_has_only_the_rate(self):
        arguments = self.arguments("rate,round\n2,up\n", [run(MAR, HOUR), run(MAR, HOUR, tres="cpu=1,gres/shard=1")])
        self.assertEqual(self.gpuacct(*arguments, "--by", "rate", "-f", "csv").stdout.splitlines(),
                         ["rate,gpu_seconds,gpu_hours,share_percent,runs,cost", "2.00,3600,1.00,100.00,1,2.00"])

    def test_a_shortfall_is_booked_in_the_last_second_of_a_run_that_has_ended(self):
        rates = "from,rate,minimum\n,6,1h\n2025-03-01,12,2h\n"
        runs = [run(MAR - 600, 1200), run(MAR - 600, 600), run(MAR, 600, state="RUNNING"), run(MAR, 0)]
        self.assertEqual(self.costs(rates, runs, period="2025-02"), ["1 1.00", "2 6.00"])
        self.assertEqual(self.costs(rates, runs), ["1 22.00", "3 2.00"])
        self.assertEqual(self.costs(rates, runs, "--now", "2025-03-01T00:05:00"), ["1 1.00", "3 1.00"])

    def test_types_and_nodes_share_a_run_without_changing_its_price(self):
        arguments = self.arguments("gpu_type,rate,per\na,3,node\nb,6,node\nnone,1,node\n", [
            run(MAR, HOUR, tres="cpu=3,gres/gpu:a=1,gres/gpu:b=2,gres/gpu=3,node=1"),
            run(MAR, HOUR, tres="cpu=3,node=2", nodes="n[2-3]")])
        self.assertEqual(self.table("gpu_type cost", *arguments, "--by", "gpu-type"), ["a 1.00", "b 4.00", "none 2.00"])
        self.assertEqual(self.table("node cost", *arguments, "--by", "node"), ["n1 5.00", "n2 1.00", "n3 1.00"])
        self.assertEqual(self.table("cost", *arguments, "--gpu-type", "b"), ["4.00"])
        self.assertEqual(self.table("cost", *arguments, "--gpu-type", "none", "-w", "none"), ["2.00"])
        self.assertEqual(self.table("cost", "-r", "none", "--rates", "rates.csv"), ["2.00"])

    def test_shards_are_a_warning_only_where_they_are_free(self):
        for per, warnings in ("gpu", ["fractional-gpus"]), ("gpu or 8 shard", []):
            arguments = self.arguments("rate,per\n1,%s\n" % per, [run(MAR, HOUR, tres="cpu=1,gres/shard=2")])
            self.assertEqual(codes(self.report(*arguments)), warnings)

    def test_prices_that_tie_are_no_error_for_a_run_that_neither_charges(self):
        rates = "user,qos,rate,per\nbob,,1,gpu\n,normal,2,%s\n"
        runs = [run(MAR, HOUR), run(MAR, HOUR, user="bob", tres="cpu=1,node=1")]
        self.assertEqual(self.costs(rates % "gpu", runs), ["1 2.00"])
        self.refused(*self.arguments(rates % "cpu", runs), saying=["rates.csv:3: this rate ties", "job 2"])

    def test_reservations_and_wckeys_are_keys(self):
        arguments = self.arguments("rate\n1\n", [
            run(MAR, HOUR, wckey=wckey, reservation=reservation)
            for wckey, reservation in [("*w", ""), ("w", ""), ("*", "class"), ("", "class"), ("x", "")]])
        self.assertEqual(self.table("wckey reservation cost", *arguments, "--by", "wckey,reservation"),
                         ["none class 2.00", "w none 2.00", "x none 1.00"])
        self.assertEqual(self.table("cost", *arguments, "--where", "wckey=*w,none", "--where", "reservation=none"),
                         ["2.00"])

    def test_a_statement_shows_nobody_elses_wckey_or_reservation(self):
        arguments = self.arguments("wckey,reservation,rate\n,,1\nsecret3,secret4,2\n", [
            run(MAR, HOUR, wckey="mine", reservation="ours"),
            run(MAR, HOUR, user="bob", wckey="secret1", reservation="secret2")])
        for form in "text", "html", "json", "csv":
            text = self.gpuacct(*arguments, "--each", "user", "--by", "wckey,reservation", "-f", form,
                                "--where", "wckey=mine,secret1", "--where", "reservation=ours,secret2",
                                "--where", "user=ann").stdout
            self.assertIn("mine", text)
            self.assertNotIn("secret", text)


class OneTotal(PricedCase):
    def test_short_tasks_cost_the_same_however_they_are_listed(self):
        for seconds, total in (40, 22.22), (50, 27.78):
            arguments = self.arguments("rate\n0.40\n", [run(MAR + 60 * task, seconds) for task in range(5000)])
            for more in "--by user", "--by run", "--each account --by run,rate", "--by run --top 5":
                report = self.report(*arguments, *more.split())
                self.assertEqual(report["total"]["cost"], total)
                self.assertEqual(sum(round(row["cost"] * 100) for row in report["rows"]), round(total * 100))

    def test_thirds_and_sevenths_reach_their_half_cent(self):
        for cpus in 3, 7:
            runs = [run(MAR, 18, user="user%d" % number, tres="cpu=1,node=1") for number in reversed(range(cpus))]
            self.assertEqual(self.table("user cost", *self.arguments("rate,per\n1,%d cpu\n" % cpus, runs)),
                             ["user0 0.01"] + ["user%d 0.00" % number for number in range(1, cpus)])

    def test_a_balance_has_the_cents_of_the_bills_whoever_is_picked(self):
        """Each month ann's 0.44 cents and bob's 0.42 make one cent, which is hers."""
        runs = [run(start, seconds, user=user) for start in (FEB, MAR) for user, seconds in (("ann", 16), ("bob", 15))]
        for table, period in [("user,cost\nann,1\n", "2025"),
                              ("user,cost,from,to\nann,1,2025-01,2025-12\n", "2025-03")]:
            self.write("budgets.csv", table)
            for pick in [], ["-u", "ann"]:
                arguments = *self.arguments("rate\n1\n", runs, period), "--budgets", "budgets.csv", *pick
                self.assertIn("ann 0.98", self.table("user budget_remaining", *arguments))

    def test_unused_budgets_keep_their_names_in_a_list_of_runs(self):
        self.write("budgets.csv", "user,cost\nann,5\nyan,6\nzed,7\n")
        self.assertEqual(self.table("job user budget_remaining", *self.arguments("rate\n1\n", [run(MAR, HOUR)]),
                                    "--budgets", "budgets.csv", "--by", "run"),
                         ["- yan 6.00", "- zed 7.00", "1 ann 4.00"])

    def test_each_account_and_month_is_rounded_apart(self):
        runs = [run(start, 18, account=account) for start in (FEB, MAR) for account in ("bio", "geo")]
        self.assertEqual(self.table("cost", *self.arguments("rate\n1\n", runs, "2025-Q1")), ["0.04"])


class Sources(PricedCase):
    def saved(self, columns, cells, rates):
        self.write("rates.csv", rates)
        self.write("saved.txt", SAVED % (columns, cells))
        return "2025-03-03", "-r", "saved.txt", "--rates", "rates.csv", "-g", 8

    def test_a_row_that_cannot_tell_a_unit_is_never_free(self):
        for per in "gpu or 8 cpu", "64G", "gres/nvme", "billing":
            self.refused(*self.saved("AllocGRES", "gpu:2", "rate,per\n1,%s\n" % per),
                         saying=["rates.csv:2: a rate is per", "AllocTRES", "job 1"])
        self.refused(*self.saved("AllocGRES", "", "rate,per\n1,cpu\n"), saying="AllocTRES")
        self.gpuacct(*self.saved("AllocGRES", "gpu:2", "rate,per\n1,gpu\n"), "-w", "dump")
        self.write("cpus.csv", "rate,per\n1,cpu\n")
        self.refused("-r", "dump", "--rates", "cpus.csv", saying="AllocTRES")

    def test_gpus_of_allocgres_join_the_cpus_of_alloctres(self):
        arguments = self.saved("AllocTRES|AllocGRES", "cpu=8,mem=4G,node=1|gpu:2", "rate,per\n10,gpu\n1,cpu\n")
        self.assertEqual(self.table("gpu_seconds cost", *arguments), ["14400 56.00"])

    def test_amounts_as_sacct_prints_them(self):
        for tres, per, cost in [("mem=62.50G", "1M", "128000.00"), ("mem=1T", "64G", "32.00"),
                                ("mem=2048", "1G", "4.00"),
                                ("gres/nvme:a=2,gres/nvme:b=3", "gres/nvme", "10.00"),
                                ("gres/nvme:a=2,gres/nvme=3", "gres/NVMe", "6.00"),
                                ("gres/tmp=2147483648", "1G gres/tmp", "4.00"), ("gres/mps=50", "100 mps", "1.00")]:
            arguments = self.saved("AllocTRES", "cpu=1,%s,node=1" % tres, "rate,per\n1,%s\n" % per)
            self.assertEqual(self.table("cost", *arguments), [cost], tres)

    def test_memory_that_cannot_be_read_matters_only_to_a_rate_for_it(self):
        self.assertEqual(self.table("cost", *self.saved("AllocTRES", "gres/gpu=1,mem=lots", "rate\n1\n")), ["2.00"])
        self.refused(*self.saved("AllocTRES", "gres/gpu=1,mem=lots", "rate,per\n1,1G\n"),
                     saying=['"mem=lots"', "job 1"])

    def test_what_no_job_has_is_a_warning(self):
        for rates, named in [("rate,per\n1,gpu or 5 gres/nvem\n", "per 5 gres/nvem at rates.csv:2"),
                             ("rate,wckey\n1,\n2,w\n", "wckey w at rates.csv:3"),
                             ("rate,reservation\n1,\n2,clas\n", "reservation clas at rates.csv:3")]:
            warning, = self.report(*self.arguments(rates, [run(MAR, HOUR, wckey="v", reservation="class")]))["warnings"]
            self.assertEqual(warning["code"], "filter-unmatched")
            self.assertIn(named, warning["message"])
        for rates in "rate,reservation\n1,\n2,idle\n", "rate,wckey\n1,none\n2,w\n", "rate,gpu_type\n1,\n2,none\n":
            self.assertEqual(codes(self.report(*self.arguments(rates, [run(MAR, HOUR, wckey="*")]))), [], rates)
        replaced = "from,rate,per\n,1,gres/old\n,1,gpu\n2025-02,1,cpu\n2025-04,1,gres/new\n"
        self.assertEqual(codes(self.report(*self.arguments(replaced, [run(MAR, HOUR)]))), [])


class Spelling(PricedCase):
    def test_cells_as_people_type_them(self):
        runs = [run(MAR, 600, tres="cpu=24,gres/gpu=2,mem=256G,node=1")]
        for column, cost, cells in [
                ("per", "4.00", ["64G", "64 GB", "64GiB", "64g", "65536M", "64 GB RAM", "0,0625 TB",
                                 "GPU OR 64\xa0GB"]),
                ("per", "3.00", ["8 cpu", "8 CPUs", "8cpu", "8.0 CPU", "gpus  or  8 cpus"]),
                ("minimum", "3.00", ["15m", "15 min", "15 Minutes", "0,25 h", "900s", "0:15:00", "00:15:00", "10m 300s",
                                     "3", "3,00 €"]),
                ("size", "2.00", ["2", "2.0", "1-3", "1 – 3", "2+", "0 +"]), ("round", "2.00", ["Up"])]:
            for cell in cells:
                self.assertEqual(self.costs("Rate;%s\n6;%s\n" % (column.title(), cell), runs), ["1 " + cost], cell)

    def test_a_cell_that_cannot_be_read_gets_its_line_and_an_example(self):
        for column, example, cells in [
                ("per", "8 cpu", ["gpux", "8", "gpu or", "or gpu", "gpu + cpu", "gpu and cpu", "0 cpu", "-1 cpu",
                                  "8 cores", "gres/", "0.0001 cpu", "999999999999P"]),
                ("per", "64G", ["mem", "64 memory", "4G cpu"]),
                ("minimum", "15m", ["15 parsecs", "0:15", "-1", "m", "0.5s", "400d"]),
                ("size", "2-7", ["7-2", "big", "02-Jul", "2.5", "+", "2-", ">8", "2000000"]),
                ("round", "up", ["down"])]:
            for cell in cells:
                self.refused(*self.arguments("rate,%s\n\n1,%s\n" % (column, cell), [run(MAR, HOUR)]),
                             saying=["rates.csv:3: " + column, example])

    def test_rows_that_do_not_go_together(self):
        for rates, saying in [
                ("rate,per\n1,\n2,1 GPU\n", "rates.csv:3: this rate ties with the one on line 2"),
                ("rate,per\n1,gpu or 64G\n2,64 GB or gpu\n", "rates.csv:3: this rate ties"),
                ("rate,size\n1,9-12\n2,1\n3,12+\n", "rates.csv:4: this rate overlaps in size"),
                ("rate,size\n1,1\n2,1-1\n", "rates.csv:3: this rate ties"),
                ("rate,per,minimum\n1,gpu,1\n2,cpu,1\n", "rates.csv:3: this rate has a minimum"),
                ("rate,factor,per\n1,,\n,2,cpu\n", "rates.csv:3: factor: it multiplies the whole price"),
                ("rate,per\n1,%s\n" % " or ".join(["gpu"] * 9), "limit"),
                ("rate,per\n" + "".join("1,%d cpu\n" % count for count in range(1, 34)), "limit"),
                ("rate,size\n" + "".join("1,%d\n" % size for size in range(1001)), "limit"),
                ("rate,minimum,note\n1,1,50\n", "may be the rest of the number")]:
            self.refused(*self.arguments(rates, [run(MAR, HOUR)]), saying=saying)
