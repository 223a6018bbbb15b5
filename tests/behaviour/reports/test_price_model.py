"""Random rates against random histories, held by a model in exact fractions. PRICE_SEEDS=100-199 searches further."""
import calendar
import collections
import csv
import math
import os
import random
import time
from fractions import Fraction

import priced
from half_year import JAN
from harness import Case

FIRST, LAST = map(int, os.environ.get("PRICE_SEEDS", "1-12").split("-"))
EAST_S, ZONE = 7200, "Etc/GMT-2"
MONTHS = [calendar.timegm((2025 + month // 12, month % 12 + 1, 1, 0, 0, 0)) - EAST_S for month in range(13)]
UNITS = {"gpu": ("gpu", 1), "2 GPUs": ("gpu", 2), "cpu": ("cpu", 1), "3 cpu": ("cpu", 3), "72 CPUs": ("cpu", 72),
         "node": ("node", 1), "billing": ("billing", 1), "1G": ("mem", 1024), "62.5 GB": ("mem", 64000),
         "7 shard": ("gres/shard", 7), "100 gres/nvme": ("gres/nvme", 100)}
MINIMUMS = {"15m": ("time", 900), "2 hours": ("time", 7200), "1": ("amount", 1), "0.35": ("amount", Fraction("0.35"))}
VALUES = dict(user=["ann", "bob", "cy"], account=["bio", "geo"], partition=["p", "q"], qos=["normal", "low"],
              state=["COMPLETED", "COMPLETED", "NODE_FAIL", "RUNNING"], reservation=["", "", "class"],
              wckey=["", "*", "*w", "w", "x"])
SIZES = {"0": (0, 0), "1": (1, 1), "2-3": (2, 3), "4+": (4, 10 ** 6)}
# Each has more selectors than those before it, so no two prices tie.
SHAPES = [[], ["partition"], ["gpu_type", "qos"], ["size", "wckey", "partition"],
          ["reservation", "account", "state", "qos"]]
COLUMNS = ["from", *VALUES, "gpu_type", "size", "rate", "factor", "per", "round", "minimum"]
KEYS = ["user", "account", "partition", "gpu-type", "wckey", "reservation", "month", "size", "run", "rate"]
Charge = collections.namedtuple("Charge", "keys amount hours")


def random_run(chance):
    held = dict(cpu=chance.choice([1, 3, 8, 100]), mem=chance.choice([1000, 4096, 64000, 490000]),
                node=chance.randint(1, 3), billing=chance.randint(1, 50))
    types = chance.choice([{}, {}, {"a": 1}, {"a": 3}, {"b": 8}, {"a": 1, "b": 2}, {"a": 4, "b": 3}])
    if chance.random() < 0.3:
        held["gres/nvme"] = chance.randint(1, 900)
    if not types and chance.random() < 0.4:
        held["gres/shard"] = chance.randint(1, 9)
    tres = ["%s=%d%s" % (name, count, "M" * (name == "mem")) for name, count in held.items()]
    tres += ["gres/gpu:%s=%d" % pair for pair in types.items()] + ["gres/gpu=%d" % sum(types.values())] * bool(types)
    near_an_edge = chance.choice(MONTHS) - chance.choice([0, 1, 600, 3600])
    start = near_an_edge if chance.random() < 0.5 else JAN + chance.randrange(90 * priced.DAY)
    run = priced.run(start, chance.choice([0, 1, 45, 45, 600, 1800, 3600, 50000, 3000000]),
                     **{label: chance.choice(values) for label, values in VALUES.items()},
                     tres=",".join(tres), nodes="n[1-%d]" % held["node"] if held["node"] > 1 else "n1")
    run["end"] = min(run["end"], priced.TAKEN)
    return dict(run, held=dict(held, gpu=sum(types.values())), types=types)


def random_selectors(chance, shape):
    options = dict(VALUES, gpu_type=["a", "b"], size=list(SIZES), wckey=["none", "w", "x"],
                   reservation=["none", "class"])
    return {name: chance.choice(options[name]) for name in shape}


def random_price(chance, selectors):
    pers = {frozenset(UNITS[unit] for unit in units): units
            for units in (chance.sample(sorted(UNITS), chance.randint(1, 3)) for _ in range(chance.randint(1, 3)))}
    rates = [dict(selectors, rate=chance.choice(["0", "0.4", "0.007", "1", "2.35", "60"]), per=" or ".join(units),
                  round=chance.choice(["", "", "up"])) for units in pers.values()]
    if chance.random() < 0.5:
        chance.choice(rates)["minimum"] = chance.choice(sorted(MINIMUMS))
    return rates


def random_table(chance):
    def dated(selectors):
        return dict(selectors, **{"from": chance.choice(["", "", "2025-02-01", "2025-03-10"])})

    prices = [{"from": ""}] + [dated(random_selectors(chance, chance.choice(SHAPES))) for _ in range(8)]
    factors = [dated(random_selectors(chance, [name])) for name in chance.sample(["size", "qos", "user", "wckey"], 3)]
    table = [rate for selectors in {tuple(sorted(price.items())): price for price in prices}.values()
             for rate in random_price(chance, selectors)]
    table += [dict(selectors, factor=chance.choice(["0.5", "0.333", "2", "0"])) for selectors in factors]
    chance.shuffle(table)
    return table


def begins(rule):
    return calendar.timegm(time.strptime(rule["from"], "%Y-%m-%d")) - EAST_S if rule["from"] else 0


def selectors_of(rule):
    return tuple((name, rule[name]) for name in [*VALUES, "gpu_type", "size"] if name in rule)


def in_force(table, kind, keys, instant):
    """For each set of selectors that matches, the rows with the latest `from`."""
    found = collections.defaultdict(list)
    for rule in sorted(table, key=begins, reverse=True):
        rows = found[selectors_of(rule)]
        if (kind in rule and begins(rule) <= instant and (not rows or begins(rows[0]) == begins(rule)) and
                all(SIZES[value][0] <= keys[name] <= SIZES[value][1] if name == "size" else keys[name] == value
                    for name, value in selectors_of(rule))):
            rows.append(rule)
    return [rows for rows in found.values() if rows]


def lines_of(price, held):
    for rule in price:
        unit = max(rule["per"].split(" or "), key=lambda unit: Fraction(held.get(UNITS[unit][0], 0), UNITS[unit][1]))
        units = Fraction(held.get(UNITS[unit][0], 0), UNITS[unit][1])
        yield Fraction(rule["rate"]), unit, math.ceil(units) if rule["round"] else units


def charges_of(table, run, keys, share, since, until):
    price = max(in_force(table, "rate", keys, since), key=lambda rows: len(selectors_of(rows[0])))
    mentions_gpu = any(UNITS[unit][0] == "gpu" for rule in price for unit in rule["per"].split(" or "))
    if keys["gpu_type"] == "none" and mentions_gpu and "partition" not in price[0]:
        return
    factor = math.prod(Fraction(rows[0]["factor"]) for rows in in_force(table, "factor", keys, since))
    lines = list(lines_of(price, run["held"]))
    for rate, unit, units in lines:
        hours = units * share * Fraction(until - since, 3600)
        yield Charge(dict(keys, rate=(rate * factor, unit)), rate * factor * hours, hours)
    hourly, length = sum(rate * units for rate, _, units in lines), Fraction(run["end"] - run["start"], 3600)
    for kind, least in (MINIMUMS[rule["minimum"]] for rule in price if "minimum" in rule):
        shortfall = (least if kind == "amount" else hourly * Fraction(least, 3600)) - hourly * length
        if shortfall > 0 and until == run["end"] and run["state"] != "RUNNING":
            yield Charge(dict(keys, rate=(None, "minimum")), shortfall * share * factor, 0)


def all_charges(table, runs):
    edges = sorted({*MONTHS, *map(begins, table)} - {0})
    for job, run in enumerate(runs, 1):
        gpus = run["held"]["gpu"]
        shares = ({kind: Fraction(count, gpus) for kind, count in run["types"].items()} or
                  {"unknown" if "gres/shard" in run["held"] else "none": 1})
        for since, until in zip(edges, edges[1:]):
            since, until = max(since, run["start"]), min(until, run["end"])
            for kind, share in shares.items() if since < until else ():
                keys = dict(run, run=str(job), size=gpus, gpu_type=kind, wckey=run["wckey"].lstrip("*") or "none",
                            reservation=run["reservation"] or "none",
                            month=time.strftime("%Y-%m", time.gmtime(since + EAST_S)))
                yield from charges_of(table, run, keys, share, since, until)


def rate_text(rate):
    places = next(places for places in range(2, 60) if (rate * 10 ** places).denominator == 1)
    return "%d.%0*d" % (rate, places, rate % 1 * 10 ** places)


def value_of(charge, key):
    """As the report orders names: numbers by size, a rate as it is written, and no rate first."""
    value = charge.keys[key.replace("-", "_")]
    return ("" if value[0] is None else rate_text(value[0]), value[1]) if key == "rate" else value


def cell_of(row, key):
    if key == "rate":
        return row["rate"], row["per"]
    return int(row[key]) if key == "size" else row["job" if key == "run" else key.replace("-", "_")]


def grouped(charges, name):
    groups = collections.defaultdict(list)
    for charge in charges:
        groups[name(charge)].append(charge)
    return groups


def exact_cents(charges):
    return 100 * sum(charge.amount for charge in charges)


def share_out(cents, groups):
    exact = {name: exact_cents(charges) for name, charges in groups.items()}
    favoured = sorted(exact, key=lambda name: (-(exact[name] % 1), name))
    left = cents - sum(map(math.floor, exact.values()))
    return {name: math.floor(exact[name]) + (place < left) for place, name in enumerate(favoured)}


def cents_by(charges, keys):
    rows = collections.Counter()
    for month in grouped(charges, lambda charge: (charge.keys["account"], charge.keys["month"])).values():
        values = grouped(month, lambda charge: value_of(charge, keys[0]))
        for value, cents in share_out(math.floor(exact_cents(month) + Fraction(1, 2)), values).items():
            rows.update(share_out(cents, grouped(values[value], lambda charge: tuple(value_of(charge, key)
                                                                                     for key in keys))))
    return +rows


def cents_of(row):
    return int(Fraction(row["cost"]) * 100)


class Model(Case):
    def rows(self, *arguments, period="2025"):
        text = self.gpuacct(period, "-r", "dump", "--rates", "rates.csv", "-f", "csv", *arguments).stdout
        return list(csv.DictReader(text.splitlines()))

    def check_breakdown(self, charges, keys):
        rows = self.rows("--by", ",".join(keys))
        self.assertEqual({tuple(cell_of(row, key) for key in keys): cents_of(row) for row in rows if cents_of(row)},
                         cents_by(charges, keys), keys)
        hours = grouped(charges, lambda charge: tuple(value_of(charge, key) for key in keys))
        for row in rows if "rate" in keys else ():
            exact = sum(charge.hours for charge in hours[tuple(cell_of(row, key) for key in keys)])
            self.assertEqual(Fraction(row["billed_hours"] or 0) * 10 ** 6, math.floor(exact * 10 ** 6 + Fraction(1, 2)))
        return sum(int(row["gpu_seconds"]) for row in rows)

    def check_statements(self, charges, each, key, folder):
        (self.dir / folder).mkdir()
        self.rows("--each", each, "--by", key, "-o", folder + "/{}.csv")
        found = {(path.stem, cell_of(row, key)): cents_of(row) for path in (self.dir / folder).iterdir()
                 for row in csv.DictReader(path.read_text().splitlines()) if cents_of(row)}
        self.assertEqual(found, cents_by(charges, [each, key]), (each, key))

    def check(self, seed):
        chance = random.Random(seed)
        table, runs = random_table(chance), [random_run(chance) for _ in range(80)]
        self.write("dump", priced.dump(runs, ZONE))
        self.write("rates.csv", "".join(",".join(rule.get(name, "") for name in COLUMNS) + "\n"
                                        for rule in [dict(zip(COLUMNS, COLUMNS))] + table))
        charges = list(all_charges(table, runs))
        total = sum(cents_by(charges, ["account"]).values())
        held = sum(run["held"]["gpu"] * max(min(run["end"], MONTHS[-1]) - max(run["start"], MONTHS[0]), 0)
                   for run in runs)
        for count in 1, 1, 2, 2, 3:
            keys = chance.sample(KEYS, count)
            keys = [key for key in keys if not (key == "user" and "run" in keys)]
            self.assertEqual(self.check_breakdown(charges, keys), held)
        for more in ("--by node,rate", "--by hour,weekday", "--by run --top 3", "--by day,qos --over cost=5",
                     "--by rate --sort cost --top 2 --show peak,shards,queue", "--by node,gpu-type --top 2"):
            self.assertEqual(sum(map(cents_of, self.rows(*more.split()))), total, more)
        self.check_statements(charges, chance.choice(["user", "account"]), chance.choice(KEYS[2:]), "s%d" % seed)
        by_months = collections.Counter()
        for month in range(1, 13):
            by_months.update({(row["user"],): cents_of(row) for row in self.rows(period="2025-%02d" % month)})
        self.assertEqual(+by_months, cents_by(charges, ["user"]))

    def test_every_breakdown_has_the_cents_of_the_model(self):
        for seed in range(FIRST, LAST + 1):
            with self.subTest(seed=seed):
                self.check(seed)
