"""Time --each for some accounts and for four times as many, with tables that have a row for each."""
import json
import sys
from pathlib import Path
from typing import Callable, List, NamedTuple

from files import Dump, Entry, Timing, measure
from generate import SINCE, UNTIL
from history import FOR_PEOPLE, HEADER
from statements import mail_totals

FEW, MANY, MOST_TIMES = 1000, 4000, 6
RUNS_AN_ACCOUNT, ACCOUNTS_A_DEPARTMENT, GPUS = 10, 5, 4
JANUARY = SINCE - 31 * 86400


class Case(NamedTuple):
    name: str
    options: str
    nodes: int = 20
    accounts_a_statement: int = 1


CASES = [
    Case("No table", "--each account -f json"),
    Case("Rates", "--each account --rates rates.csv -f json"),
    Case("Budgets", "--each account --budgets budgets.csv -f json"),
    Case("Grants", "--each account --budgets grants.csv -f json"),
    Case("Groups", "--each group --groups groups.csv -f json"),
    Case("Contacts", "--each account --contacts contacts.csv --dry-run"),
    Case("Groups from the account tree", "--each group -f json", accounts_a_statement=ACCOUNTS_A_DEPARTMENT),
    Case("Grants that sub-accounts share", "--each account --budgets shared.csv -f json",
         accounts_a_statement=ACCOUNTS_A_DEPARTMENT),
    Case("Compared with January", "--each account --compare -f json"),
    Case("1,000 nodes", "--each account -f json", 1000),
    Case("1,000 nodes, by node", "--each account --by node -f json", 1000),
    Case("1,000 nodes, with rates, grants and contacts",
         "--each account --rates rates.csv --budgets grants.csv --contacts contacts.csv --dry-run", 1000),
]


def write_tables(folder: Path, accounts: int) -> None:
    def table(name: str, header: str, row: str, count: int = accounts) -> None:
        (folder / name).write_text(header + "\n" + "".join(row.format(number) + "\n" for number in range(count)))

    table("rates.csv", "account,rate", "project{0},1.{0}")
    table("budgets.csv", "account,gpu_hours", "project{0},1{0}")
    table("grants.csv", "account,gpu_hours,from,to", "project{0},1{0},2025-01,2025-12")
    table("shared.csv", "account,gpu_hours,from,to", "department{0},1{0},2025-01,2025-12",
          accounts // ACCOUNTS_A_DEPARTMENT)
    table("groups.csv", "account,group", "project{0},group{0}")
    table("contacts.csv", "account,email", "project{0},pi{0}@example.org")


def write_dump(path: Path, accounts: int, nodes: int) -> Dump:
    """January and February, in which each node is down once. The answer is February's."""
    window, taken, count = f"{JANUARY} {UNTIL}", UNTIL + 8 * 86400, accounts * RUNS_AN_ACCOUNT
    lines = ["#gpuacct 2", f"#window {window} 2025-01..2025-02", "#zone UTC",
             f"#source slurm {window} {taken} jobs gpus privacy",
             f"#capacity events {window} {taken} big - partition gpu-type node",
             f"#gpus {window} {nodes * GPUS} a100 -"]
    for node in range(nodes):
        since = JANUARY + (UNTIL - JANUARY) * node // nodes
        down, place = f"#down {since} {since + 3600} {GPUS} a100", f"gpu node=gpu{node}"
        lines += [f"#gpus {window} {GPUS} a100 {place}", f"{down} -", f"{down} {place}"]
    lines += [f"#account big department{number} root {taken}" for number in range(accounts // ACCOUNTS_A_DEPARTMENT)]
    lines += [f"#account big project{number} department{number // ACCOUNTS_A_DEPARTMENT} {taken}"
              for number in range(accounts)]
    answer = 0
    for run in range(count):
        start = JANUARY + (UNTIL - JANUARY) * run // count
        end, account = start + 600 + run * 7919 % 7200, run % accounts
        lines.append(f"user{account}|{run + 1}|train|{FOR_PEOPLE}|gres/gpu:a100=1,gres/gpu=1|big|project{account}|gpu|"
                     f"normal|COMPLETED|7-00:00:00|{start}|{start}|{start}|{end}||gpu{run * 7 % nodes}")
        answer += max(min(end, UNTIL) - max(start, SINCE), 0)
    path.write_text(HEADER.strip() + "|NodeList\n" + "\n".join(lines) + f"\n#end {count}\n")
    return Dump(str(path), answer)


def total_of(statements: int) -> Callable[[str], float]:
    def total(output: str) -> float:
        totals: List[float] = (mail_totals(output) if output.startswith("From ") else
                               [json.loads(line)["total"]["gpu_seconds"] for line in output.splitlines()])
        if len(totals) != statements:
            sys.exit("there are %d statements, not %d" % (len(totals), statements))
        return sum(totals)
    return total


def time_case(gpuacct: str, folder: Path, case: Case, accounts: int) -> Timing:
    folder = folder / str(accounts)
    folder.mkdir(parents=True, exist_ok=True)
    write_tables(folder, accounts)
    dump = write_dump(folder / ("%d-nodes.txt" % case.nodes), accounts, case.nodes)
    options = [str(folder / word) if word.endswith(".csv") else word for word in case.options.split()]
    return measure(Entry(case.name, [gpuacct, "2025", "2", "--strict", "-r", dump.path, *options],
                         total_of(accounts // case.accounts_a_statement), 3), dump, folder)


def main(gpuacct: str, folder: Path) -> None:
    print(f"\n| Statements | {FEW:,} accounts: CPU, ms | {MANY:,} | Peak, MB | Times, at most {MOST_TIMES} | |")
    print("|---|--:|--:|--:|--:|---|")
    for case in CASES:
        few, many = (time_case(gpuacct, folder / "growth", case, accounts) for accounts in (FEW, MANY))
        times = many.cpu_s / few.cpu_s
        print("| %s | %.0f | %.0f | %.0f | %.1f | %s |" % (
            case.name, few.cpu_s * 1000, many.cpu_s * 1000, many.peak_mb, times,
            "met" if times <= MOST_TIMES else "MISSED"), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
