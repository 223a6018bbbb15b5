"""replay.py FOLDER COMMAND ARGUMENT...: answer as Slurm did for the lab's history.

The answers are the captures in tests/data/slurm, or their namesakes in FOLDER.
Each call is added to FOLDER/calls.
"""
import os
import sys

CAPTURES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "data", "slurm")
SEPARATOR = "\x1f"


def capture(folder, name):
    for place in folder, CAPTURES:
        path = os.path.join(place, name + ".txt")
        if os.path.exists(path):
            with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
                return file.read()
    sys.exit("error: no answer to " + name)


def sacct_rows(text):
    """A job name may hold line breaks, so a row ends when it has all of its fields."""
    lines = iter(text.split("\n")[:-1])
    header = next(lines).split(SEPARATOR)
    for line in lines:
        while line.count(SEPARATOR) < len(header) - 1:
            line += "\n" + next(lines)
        yield dict(zip(header, line.split(SEPARATOR)))


def time_of(text):
    return int(text) if text.isdigit() else float("inf")


def is_shown(row, arguments, options):
    """slurmdbd's conditions. A job with no Eligible shows only when it is asked for by state."""
    jobs = [a.split("=", 1)[1].split(",") for a in arguments if a.startswith("--jobs=")]
    if not {"all", row["Cluster"]} & set(options.get("-M", "lab").split(",")):
        return False
    if jobs:
        return row["JobID"] in jobs[0]
    since, until = (int(options[name][len("uts"):]) for name in ("-S", "-E"))
    first = time_of(row["Eligible"])
    if "-s" in options:
        first = min(first, time_of(row["Start"]))
    return first < until and time_of(row["End"]) >= since


def sacct(folder, arguments):
    options = dict(zip(arguments, arguments[1:]))
    delimiter = next(a for a in arguments if a.startswith("--delimiter=")).split("=", 1)[1]
    fields = options["-o"].split(",")
    lines = [delimiter.join(fields)]
    for row in sacct_rows(capture(folder, "sacct")):
        if is_shown(row, arguments, options):
            row = {"JobIDRaw": row["JobID"], "ReqTRES": row["AllocTRES"], **row}
            lines.append(delimiter.join(row.get(field, "") for field in fields))
    return "\n".join(lines) + "\n"


def events(folder, arguments):
    options = dict(a.split("=", 1) for a in arguments if "=" in a)
    since, until = (int(options.get(name, "uts0")[len("uts"):]) for name in ("Start", "End"))
    header, *rows = capture(folder, "event").splitlines(True)
    kept = []
    for row in rows:
        cluster, node, start, end = row.split("|")[:4]
        if (time_of(start) < (until or float("inf")) and time_of(end) >= since
                and not (node and "Event" in options)
                and ("All_Clusters" in arguments or cluster in options.get("Clusters", "lab").split(","))):
            kept.append(row)
    return header + "".join(kept)


def main():
    folder, command, *arguments = sys.argv[1:]
    with open(os.path.join(folder, "calls"), "a") as calls:
        calls.write(" ".join([command] + arguments) + "\n")
    if command == "sacct":
        answer = sacct(folder, arguments)
    elif command == "sacctmgr":
        entity = arguments[arguments.index("show") + 1]
        answer = events(folder, arguments) if entity == "event" else capture(folder, entity)
    else:
        answer = capture(folder, command)
    sys.stdout.buffer.write(answer.encode(errors="surrogateescape"))


if __name__ == "__main__":
    main()
