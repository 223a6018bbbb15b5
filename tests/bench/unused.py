"""Time --show unused against --by node --show capacity, on a month of 1,000 nodes."""
import argparse
import heapq
import random
import sys
from pathlib import Path
from typing import Iterator, List, TextIO

from files import MILLION, Dump, Entry, Target, Timing, compare, print_targets
from generate import SINCE, UNTIL, USERS
from history import FOR_PEOPLE, HEADER
from measures import column_total, in_month

NODES, GPUS, CPUS = 1000, 8, 64
TYPES = ["a100", "h100", "l40s", "v100"]
WINDOW, TAKEN, DAY = "%d %d" % (SINCE, UNTIL), UNTIL + 8 * 86400, 86400

# The first of its nodes, and how many. Each runs one job at a time, on at most a quarter of each node.
LANES = [(node, 1) for node in range(NODES)] * 3 + [(node, 2) for node in range(0, NODES, 2)]


def type_of(node: int) -> str:
    return TYPES[node * len(TYPES) // NODES]


def notes(owners: int) -> Iterator[str]:
    """Every node is in its owner's partition and in one that all share, and is down once."""
    yield f"#gpuacct 2\n#window {WINDOW} 2025-02\n#zone UTC\n#source slurm {WINDOW} {TAKEN} jobs gpus privacy"
    yield f"#capacity events {WINDOW} {TAKEN} big - partition gpu-type node seen={TAKEN}"
    for kind in TYPES:
        yield f"#gpus {WINDOW} {NODES * GPUS // len(TYPES)} {kind} -"
    for node in range(NODES):
        gpus, place = f"{GPUS} {type_of(node)}", f"own{node * owners // NODES}%2Call node=gpu{node:03d}"
        outage = "%d %d" % (SINCE + 2000 * node, SINCE + 2000 * node + DAY)
        yield f"#gpus {WINDOW} {gpus} {place} cpus={CPUS} memory=512000"
        yield f"#down {outage} {gpus} {place}\n#down {outage} {gpus} -"
    yield f"#reservations {WINDOW} big"
    for day, since in enumerate(range(SINCE, UNTIL, DAY), 1):
        yield (f"#reservation {since} {since + DAY // 3} {TAKEN} big {day} class nodes=gpu[000-049] "
               f"tres=cpu={50 * CPUS} flags=DAILY owners=ann")


def write(out: TextIO, count: int, owners: int) -> int:
    """Returns the GPU-seconds that were held. Every twentieth row is an array that never started."""
    chance, held = random.Random(1), 0
    turn_s = (UNTIL - SINCE) * len(LANES) / count
    free = [(SINCE, lane) for lane in LANES]
    heapq.heapify(free)
    out.write(f"{HEADER.strip()}|JobIDRaw|NodeList|Reservation|WCKey|ReqTRES|CapturedEpoch|ReservationId\n")
    out.writelines(note + "\n" for note in notes(owners))
    for raw in range(4000000, 4000000 + count):
        since, (node, width) = free[0]
        start = since + int(chance.expovariate(10 / turn_s))
        end = start + 1 + int(chance.expovariate(1.05 / turn_s))
        ready = start - int(chance.expovariate(1 / 900))
        gpus, cpus = chance.choice([0, 0, 1, 2, 2]) * width, chance.choice([4, 16, 16]) * width
        gres = f"gres/gpu:{type_of(node)}={gpus},gres/gpu={gpus}," * bool(gpus)
        tres = f"billing={cpus},cpu={cpus},{gres}mem={cpus * chance.choice([1, 2, 4])}G,node={width}"
        partition, user = "all", "user%03d" % chance.randrange(USERS)
        if chance.random() < 0.5:
            owner = node * owners // NODES
            partition, user = "own%d" % owner, "user%03d" % chance.randrange(owner, USERS, owners)
        if raw % 20 == 0:
            out.write(f"{user}|{raw}_[1-4]|sweep|{FOR_PEOPLE}||big|physics|{partition}|normal|CANCELLED|7-00:00:00|"
                      f"{ready}|{ready}||{start}||{raw}|None assigned|||cpu=4,gres/gpu=1|{TAKEN}|\n")
            continue
        nodes = "gpu%03d" % node if width == 1 else "gpu[%03d-%03d]" % (node, node + 1)
        out.write(f"{user}|{raw}|train|{FOR_PEOPLE}|{tres}|big|physics|{partition}|normal|COMPLETED|7-00:00:00|"
                  f"{ready}|{ready}|{start}|{end}||{raw}|{nodes}||||{TAKEN}|\n")
        held += gpus * in_month(start, end)
        heapq.heapreplace(free, (end, (node, width)))
    out.write("#end %d\n" % count)
    return held


def measure(gpuacct: str, folder: Path, rows: int, owners: int) -> List[Timing]:
    """Of capacity by node, and of the causes by type and by node. Each must give the month's unused time."""
    path = folder / ("unused-%d-%d.txt" % (rows, owners))
    answer = path.with_suffix(".held")
    if not answer.exists():
        print("generating %s" % path, file=sys.stderr)
        with path.open("w") as out:
            answer.write_text(str(write(out, rows, owners)))
    command, runs = [gpuacct, "-r", str(path), "-f", "csv", "--show"], 5 if rows == MILLION else 2
    available, held, unused = map(column_total, ["available_gpu_seconds", "gpu_seconds", "unused_gpu_seconds"])
    entries = [Entry("gpuacct", command + ["capacity", "--by", "node"], lambda csv: available(csv) - held(csv), runs),
               Entry("--show unused", command + ["unused"], unused, runs),
               Entry("--show unused --by node", command + ["unused", "--by", "node"], unused, runs)]
    dump = Dump(str(path), NODES * GPUS * (UNTIL - SINCE) - int(answer.read_text()))
    return list(compare("%d jobs, %d partitions" % (rows, owners + 1), dump,
                        entries if rows == MILLION else entries[:2], folder).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuacct")
    parser.add_argument("folder", type=Path, help="for the dumps, which are kept")
    parser.add_argument("--small", action="store_true", help="leave out the 10M rows")
    options = parser.parse_args()
    targets: List[Target] = []
    for owners in 100, 4:
        plain, *causes = measure(options.gpuacct, options.folder, MILLION, owners)
        targets += [("CPU over capacity's, %d partitions" % (owners + 1),
                     max(timing.cpu_s for timing in causes) / plain.cpu_s, "most", 3),
                    ("Wall time likewise", max(timing.wall_s for timing in causes) / plain.wall_s, "most", 3),
                    ("Peak, MB", max(timing.peak_mb for timing in causes), "most", 200)]
    if not options.small:
        tenfold = measure(options.gpuacct, options.folder, 10 * MILLION, owners)[1]
        targets.append(("CPU of 10M jobs over 1M", tenfold.cpu_s / causes[0].cpu_s, "most", 12))
    print_targets(targets)


if __name__ == "__main__":
    main()
