"""Time 2,000 statements against one report by the same keys, in each form that they leave in."""
import email
import json
import re
import shlex
import sys
from pathlib import Path
from typing import Callable, Dict, List, Optional, Tuple

import generate
from files import MILLION, Entry, generated, measure, our_total

RUNS = 5
MOST_TIMES = 3
Total = Optional[Callable[[str], float]]


def total_of_all(totals: List[float]) -> float:
    if len(totals) != generate.CROWD:
        sys.exit("there are %d statements, not %d" % (len(totals), generate.CROWD))
    return sum(totals)


def json_lines_total(output: str) -> float:
    return total_of_all([json.loads(line)["total"]["gpu_seconds"] for line in output.splitlines()])


def mail_total(message: str) -> float:
    *_, attachment = email.message_from_string(message).walk()
    return our_total(attachment.get_payload(decode=True).decode())


def mail_totals(mbox: str) -> List[float]:
    return [mail_total(text) for text in re.split(r"^From .*\n", mbox, flags=re.M)[1:]]


def mbox_total(output: str) -> float:
    return total_of_all(mail_totals(output))


def main(gpuacct: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    dump = generated(folder, MILLION, "crowded")
    rates, files = folder / "rates.csv", folder / "statements"
    rates.write_text("gpu_type,rate\nh100,2.50\na100,1.20\n,0.40\n")
    empty = "rm -rf " + shlex.quote(str(files))
    question = [gpuacct, "2025", "2", "-g", "100000", "-r", dump.path]
    bill, plain = ["--by", "gpu-type,rate", "--rates", str(rates)], ["--by", "partition"]
    mail = ["-e", "{}@example.org", "--dry-run"]
    forms: Dict[str, Tuple[List[str], Total, Total]] = {
        "Bills in JSON": (bill + ["-f", "json"], lambda text: json.loads(text)["total"]["gpu_seconds"],
                          json_lines_total),
        "Bills by mail": (bill + mail, mail_total, mbox_total),
        "Bills as CSV files": (
            bill + ["-o", str(files / "{}.csv")], lambda _: our_total((files / "{}.csv").read_text()),
            lambda _: total_of_all([our_total(path.read_text()) for path in files.glob("user*.csv")])),
        "Bills as pages": (bill + ["-o", str(files / "{}.html")], None, None),
        "By partition, by mail": (plain + mail, mail_total, mbox_total),
    }
    print("\n2,000 statements from 1M rows\n")
    print("| Form | One report: wall, ms | CPU, ms | Statements: wall, ms | CPU, ms | Peak, MB "
          "| Wall over one report's, at most %d | |\n|---|--:|--:|--:|--:|--:|--:|---|" % MOST_TIMES)
    for form, (more, total, sum_of_all) in forms.items():
        one, each = (measure(Entry(form, question + keys + more, check, RUNS, prepare=empty), dump, folder)
                     for keys, check in [(["--by", "user"], total),
                                         (["--each", "user"], sum_of_all)])
        times = each.wall_s / one.wall_s
        print("| %s | %.0f | %.0f | %.0f | %.0f | %.0f | %.1f | %s |" % (
            form, one.wall_s * 1000, one.cpu_s * 1000, each.wall_s * 1000, each.cpu_s * 1000, each.peak_mb,
            times, "met" if times <= MOST_TIMES else "MISSED"), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
