"""How many fields a reviewer is spared when their corrections teach the writer's profile.

    SAMEHAND_DATA=... python benchmarks/review_simulation.py [MODEL]...

Each Swiss test writer's digits are pasted, once each, into five-digit fields, and read into a state folder.
A simulated reviewer then types the true value of whatever the queue shows, until it is empty.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from samehand import Reader
from samehand.pipeline.evaluation.fields import paste_fields
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.terminal import print_table
from samehand.pipeline.training.characters import load_characters
from samehand.pipeline.web.queue import Answer, Visit, advance, answer

LENGTH = 5
COLUMNS = ("fields", "queued", "typed", "spared", "spared but wrong", "wrong, never queued")


def simulate(model, fields):
    """Counts for one writer. Audits are off, since learning spares none of them."""
    with tempfile.TemporaryDirectory() as folder:
        with Reader(model=model, type="digits", writer="foreign", state=folder, audit=0) as reader:
            truth = {page.id: field.truth for field in fields for page in reader.read(field.grey)}
        with Ledger(Path(folder)) as ledger:
            corrector = Corrector(ledger)
            query = "SELECT fields.*, id FROM fields JOIN pages ON pages.number = fields.page"
            true = {row["number"]: truth[row["id"]] for row in ledger.db.execute(query)}
            reply = advance(corrector, Visit(tab="simulated"))
            while item := reply["item"]:
                at = item["field"]
                reply = answer(corrector, Answer(tab="simulated", field=at, after=at, seen=item["seen"], text=true[at]))
            return np.sum([outcome_counts(row, true[row["number"]]) for row in ledger.db.execute(query)], axis=0)


def outcome_counts(row, true):
    """One field's part in each of the COLUMNS."""
    queued, typed = row["first_status"] == "review", row["status"] == "verified"
    wrong = json.loads(row["value"]) != true
    return 1, queued, typed, queued and not typed, queued and wrong, wrong and not queued


def main(models):
    hands = load_characters(Path(os.environ["SAMEHAND_DATA"]) / "swiss-digits.npz").hands(test=True)
    for model in models:
        counts = {hand.writer: simulate(model, paste_fields([hand], LENGTH)) for hand in hands}
        counts["all"] = sum(counts.values())
        print_table(("writer", *COLUMNS), [(writer, *own) for writer, own in counts.items()], Path(model).stem)


if __name__ == "__main__":
    main(sys.argv[1:] or ["default", "chaincode"])
