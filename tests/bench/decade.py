"""Ten years of a cluster that grows to 5,000 nodes, as sacctmgr and sinfo would tell them."""
import random
from pathlib import Path
from typing import List, Tuple

SINCE, UNTIL = 1420070400, 1735689600  # 2015 to 2024, in UTC
NODES, CHANGES, OUTAGES, PARTITIONS, GPUS = 5000, 2000, 200000, 20, 4
TYPES = ["a100", "h100"]
JOBS = ("User|JobID|Cluster|Partition|Start|End|AllocTRES\n"
        "ann|1|big|p00|%d|%d|gres/gpu=1\n" % (SINCE, SINCE + 3600))


def tres(counts: List[int]) -> str:
    typed = "".join("gres/gpu:%s=%d," % (kind, count * GPUS) for kind, count in zip(TYPES, counts) if count)
    return "cpu=%d,%sgres/gpu=%d" % (64 * sum(counts), typed, sum(counts) * GPUS)


def write(folder: Path) -> Tuple[int, int]:
    """Write jobs.txt, and stand-ins for the commands. Returns the GPU-seconds available and down."""
    chance = random.Random(1)
    starts = [SINCE] + sorted(chance.sample(range(SINCE + 1, UNTIL), CHANGES - 1))
    events = ["Cluster|NodeName|TimeStart|TimeEnd|StateRaw|TRES|Cluster Nodes|Reason"]
    added: List[int] = []
    for change, (start, end) in enumerate(zip(starts, starts[1:] + [0])):
        size = NODES - 2 * (CHANGES - 1 - change)
        added += [start] * (size - len(added))
        events.append("big||%d|%s|0|%s|gpu[0000-%04d]|Cluster Registered TRES" % (
            start, end or "Unknown", tres([size // 2, size // 2]), size - 1))
    down = 0
    for node, since in enumerate(added):
        slot = (UNTIL - since) // (OUTAGES // NODES)
        for number in range(OUTAGES // NODES):
            length = chance.randrange(1, min(slot // 2, 86400) + 2)
            start = since + number * slot + chance.randrange(slot - length + 1)
            events.append("big|gpu%04d|%d|%d|1|%s||Xid %d" % (
                node, start, start + length, tres([1 - node % 2, node % 2]), chance.randrange(100)))
            down += length * GPUS
    nodes = ["NODELIST|PARTITION|GRES"] + [
        "gpu%04d|p%02d|gpu:%s:%d" % (node, node % PARTITIONS, TYPES[node % 2], GPUS) for node in range(NODES)]

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "jobs.txt").write_text(JOBS)
    for command, word, lines in ("sacctmgr", "event", events), ("sinfo", "-N", nodes):
        (folder / (command + ".txt")).write_text("\n".join(lines) + "\n")
        (folder / command).write_text('#!/bin/sh\ncase "$*" in *%s*) exec cat "$0.txt";; esac\n' % word)
        (folder / command).chmod(0o755)
    return sum(UNTIL - since for since in added) * GPUS, down
