"""Each result that a release got wrong, and the right one. gpuacct-changes(7) has them all."""
import datetime
import re

# The sample archive ends 679 hours before the questions' now, and has 28 GPUs then.
Q2_USED, Q2_AVAILABLE, Q2_UNKNOWN = 45960593, 28 * 91 * 86400, 28 * 679 * 3600
Q2_WRONG, Q2_RIGHT = Q2_USED / Q2_AVAILABLE, Q2_USED / (Q2_AVAILABLE - Q2_UNKNOWN)

WITH_A_GAP = {'"warnings": [\n': '"warnings": [{"code": "coverage-gap"},',
              '"warnings": []': '"warnings": [{"code": "coverage-gap"}]'}


def days(*pairs):
    """Replace days of 2025, and their timestamps in Madrid."""
    def spellings(day):
        return "2025-" + day, "%d" % datetime.datetime.fromisoformat(
            "2025-%sT00:00+0%d:00" % (day, 1 + (day > "03-30"))).timestamp()

    return {wrong: right for pair in pairs for wrong, right in zip(*map(spellings, pair))}


# What a command line matches, and the text to replace in its released output.
CORRECTIONS = {
    # Of a budget of 100000 hours, 599.715 were used, and 1.0.0 rounded both halves up.
    r"d59afd1": {"99400.29": "99400.28"},
    # The one total is what the releases gave by account.
    r"--by run,rate --rates": {"19791.80": "19791.76"},
    # The ratios have every digit of a cent that moved. The other formats compare them, as percentages.
    r"--budgets funds.csv": {"\ngpuacct_budget_used_ratio{": "\n# {"},
    # Unknown time is not idle time.
    r"2025-Q2 .*--archive weeks": {
        f"{Q2_WRONG:.2%}\n": f"{Q2_RIGHT:.2%}\nGPU-Hours Unknown:      {Q2_UNKNOWN / 3600:.2f}\n",
        f'"used_percent": {100 * Q2_WRONG:.2f}': f'"used_percent": {100 * Q2_RIGHT:.2f}',
        f"_used_ratio {Q2_WRONG:.12g}": f"_used_ratio {Q2_RIGHT:.12g}",
    },
    # A grant that is used up has the true day, not that of its mean rate.
    r"2025-Q2 --budgets grants.csv": days(("05-29", "04-28"), ("05-30", "04-29")),
    r"2025-02 --budgets grants.csv": days(("02-13", "02-14")),
    r"2025-03 --budgets funds.csv": days(("03-02", "03-07"), ("03-31", "03-29"), ("03-27", "03-26")),
    r"2025-02 .*sheets/ours": {'"used_percent": 0.00': '"used_percent": null'},
    # These files have no job after the first three days of March.
    r"2025-03 .*faults/(array-throttle-comma|float-ids|month-edge|same-run-(raw-id|truncated)|start-none"
    r"|stderr-notice)\.txt": WITH_A_GAP,
}

# Saved nodes that 1.1.0 guessed at or miscounted, and their GPUs. None is a refusal.
RECOUNTED = {
    "faults/sinfo-partition-counts.txt": None, "faults/sinfo-features-as-nodes.txt": None,
    "faults/sinfo-partition-as-node.txt": None, "faults/sinfo-cpus-as-count.txt": None,
    "faults/sinfo-aiot-header.txt": 14, "faults/sinfo-cloud-off.json": 12,
    "sinfo/counts-no-header.txt": None, "sinfo/numbers-no-header.txt": None, "sinfo/spaces-no-header.txt": None,
    "sinfo/cloud-off.txt": 28, "sinfo/cloud-or-saving.txt": None, "sinfo/counts-by-node.txt": None}

# Saved jobs that 1.1.0 dropped, gave to nobody or counted twice. expected.tsv has their right answers.
RECOUNTED_JOBS = ["faults/" + name for name in (
    "blank-user-no-jobid.txt", "uid-without-name.txt", "float-id-long.txt", "federation-pending.txt")]

# Abbreviations that fit several options, and meant the oldest.
OF_REPORTS = "--bu --com --comp --e --g --gp --gpu --no- --o --p --r --re --ti --to --w"
NOW_AMBIGUOUS = {
    "": OF_REPORTS + " --cl",
    "recent": OF_REPORTS + " --no-c --no-co",
    "check": "--g --gp --gpu --no --r --re",
    "archive": "--co --n --no --s",
    "meter": "--l",
    "ray": "--l",
}


def corrected(command_line, output):
    for pattern, replacements in CORRECTIONS.items():
        for wrong, right in replacements.items() if re.search(pattern, command_line) else ():
            output = output.replace(wrong, right)
    return output


def less_previous_cost(form, output):
    if not re.search("previous_cost|Cost before", output):
        return output
    return re.sub({"json": r',\s*"previous_cost": [\d.]+', "csv": r",[^,\n]*$", "prometheus": r".*previous_cost.*\n",
                   "text": r" +Cost before$|(?<=%) +[\d.]+$"}[form], "", output, flags=re.M)


def less_units(table):
    """Its words, without the units in its headings, which did not say of what the hours were."""
    bare = re.sub(r" \((GPU-)?h\)|(?<=Shard)(s|-hours)|(?<=MPS)-hours", "", table)
    return [line.split() for line in bare.split("\n")]


def less_moved_cents(old, new):
    """`new`, but as `old` where an amount is within two cents. Releases rounded each row, and a test of its own has
    the right total."""
    amount = r"((?<![\d.])\d+\.\d\d(?!\d))"
    parts, old_parts = re.split(amount, new), re.split(amount, old)
    if len(parts) == len(old_parts):
        parts[1::2] = [was if abs(int(was.replace(".", "")) - int(now.replace(".", ""))) <= 2 else now
                       for was, now in zip(old_parts[1::2], parts[1::2])]
    return "".join(parts)


def known_windows(period, gaps):
    """What is left of a report's period, in seconds since 1970. The gaps are in order."""
    since, until = (int(datetime.datetime.fromisoformat(period[end]).timestamp()) for end in ("since", "until"))
    edges = [since, *(min(max(edge, since), until) for gap in gaps for edge in gap), until]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2]) if start < end]


def correct_percentages(report, uses, capacities):
    """Take them from the released reports of the known windows: by the same keys, and by week and type."""
    def percent(used, available):
        return float("%.2f" % (100 * sum(used) / sum(available))) if sum(available) else None

    def alike(row, reports, column, *keys):
        return [other[column] for part in reports for other in part["rows"] if all(other[k] == row[k] for k in keys)]

    report["total"]["used_percent"] = percent([part["total"]["gpu_seconds"] for part in uses],
                                              [part["capacity"]["available_gpu_seconds"] for part in uses])
    for row in report["rows"]:
        if "used_percent" in row:
            row["used_percent"] = percent(alike(row, uses, "gpu_seconds", "week", "account", "gpu_type"),
                                          alike(row, capacities, "available_gpu_seconds", "week", "gpu_type"))
    return report
