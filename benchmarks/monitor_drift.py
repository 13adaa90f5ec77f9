"""How soon the drift alert fires when another real writer takes over an id, and how often it fires when none does.

    SAMEHAND_DATA=... python benchmarks/monitor_drift.py [--tune]

Each writer's digits are pasted into fields and read into a state folder, and then 20 fields by
other writers of the same set follow under the same id. `--tune` compares constants, on non-test writers.
"""

import argparse
import itertools
import os
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from samehand.pipeline.process import tune_process

tune_process()

import numpy as np

from samehand.pipeline.evaluation.fields import Bench, paste
from samehand.pipeline.monitor import drift
from samehand.pipeline.run.reader import Reader
from samehand.pipeline.training.characters import load_characters

WITHIN = 20  # fields
FIVES, MIXED = (5,), (5, 2, 1, 1, 2, 8, 3, 6)  # the lengths of fields, in turn
# The set, the lengths of its fields, and how many others take over from each writer
CASES = {
    "NIST, five digits": ("nist-digits.npz", FIVES, 1),
    "NIST, 1 to 8 digits": ("nist-digits.npz", MIXED, 1),
    "Swiss, five digits": ("swiss-digits.npz", FIVES, 3),
    "Swiss, 1 to 8 digits": ("swiss-digits.npz", MIXED, 1),
}


def fields_by(hand, lengths, rng):
    ends = np.cumsum(np.resize(lengths, len(hand.labels)))
    groups = np.split(rng.permutation(len(hand.labels)), ends[ends <= len(hand.labels)])[:-1]
    return [paste(hand, rows, rng) for rows in groups]


def streams(name, lengths, others, test, most):
    """For each takeover: the owner, the likeness of their fields, and that of the stranger's."""
    everyone = load_characters(Path(os.environ["SAMEHAND_DATA"]) / name).hands(test)
    hands, rng = [hand for hand in everyone if len(hand.labels) >= 5 * WITHIN][:most], np.random.default_rng(0)
    bench = Bench([field for hand in hands for field in fields_by(hand, lengths, rng)], type="digits")
    pages = [list(own) for _, own in itertools.groupby(bench.seen, lambda page: page.result.writer)]
    found = []
    with tempfile.TemporaryDirectory() as state, Reader(state=state) as reader:
        ledger = reader.recorder.ledger
        for owner, step in itertools.product(range(len(pages)), range(1, others + 1)):
            name, run = f"{owner}+{step}", pages[owner] + pages[(owner + step) % len(pages)][:WITHIN]
            renamed = (replace(p, result=replace(p.result, writer=name, id=f"{name} {n}")) for n, p in enumerate(run))
            with ledger.transaction():
                list(reader.run(renamed))
            query = (
                "SELECT likeness, characters FROM pages LEFT JOIN fields ON fields.page = pages.number WHERE writer = ?"
            )
            odds = [
                tuple(row) if row[1] else (0, 0) for row in ledger.db.execute(f"{query} ORDER BY pages.number", (name,))
            ]
            found.append((owner, odds[:-WITHIN], odds[-WITHIN:]))
    return found


def score(found, *constants):
    """The delay of each alert that came in time, the false alarms, and the fields that were watched for them."""
    delays, alarms, watched = [], {}, {}
    for owner, own, strange in found:
        watch = drift.Drift(*constants)
        for field in own:
            watch.update(*field, "", "", 0)
        alarms[owner], watched[owner] = watch.count, sum(characters > 0 for _, characters in own)
        for delay, field in enumerate(strange, 1):
            watch.update(*field, "", "", 0)
            if watch.count > alarms[owner]:
                delays.append(delay)
                break
    return delays, sum(alarms.values()), sum(watched.values())


def describe(found, *constants):
    delays, alarms, watched = score(found, *constants)
    median = statistics.median(delays) if delays else "-"
    return f"caught {len(delays)}/{len(found)}, median {median} fields; {alarms} false alarms in {watched} fields"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--writers", type=int, default=150, help="the most from each set")
    options = parser.parse_args()
    found = {name: streams(*case, not options.tune, options.writers) for name, case in CASES.items()}
    for name, own in found.items():
        print(f"{name}: {describe(own)}")
    if options.tune:
        for constants in itertools.product((3, 4, 6, 9), (0.5, 0.75, 1, 1.5), (25, 40, 50, 65)):
            print(constants, " | ".join(describe(own, *constants) for own in found.values()))


if __name__ == "__main__":
    main()
