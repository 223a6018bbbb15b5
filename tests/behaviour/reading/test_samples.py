"""Real captures and small faulty files, against answers that were worked out without gpuacct."""
import csv
import shlex

from harness import DATA, Case, codes, seconds_by


class Samples(Case):
    def test_every_expected_answer(self):
        for folder in "faults", "lab":
            (self.dir / folder).symlink_to(DATA / folder)
        with open(str(DATA / "expected.tsv")) as table:
            cases = list(csv.DictReader(table, delimiter="\t"))
        self.assertGreater(len(cases), 80)
        for case in cases:
            with self.subTest(**case):
                self.check(shlex.split(case["args"]), case["field"], case["value"])

    def check(self, arguments, field, value):
        if field == "exit":
            self.refused(*arguments, saying="sinfo -a" if "--sinfo" in arguments else "sacct", status=int(value))
            return
        report = self.report(*arguments)
        if field == "warning":
            self.assertIn(value, codes(report))
        elif field.startswith("user:"):
            self.assertEqual(seconds_by(report)[field[len("user:"):]], int(value))
        else:
            outer, inner = field.split(".")
            self.assertEqual(report[outer][inner], int(value))
