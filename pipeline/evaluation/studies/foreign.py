"""How far adaptation, and then a few verified fields, take a model that has never seen a writer's kind of hand."""

import tempfile
from pathlib import Path

import numpy as np

from samehand.pipeline.evaluation.fields import Bench, Run, paste_fields
from samehand.pipeline.evaluation.studies import StudyOptions
from samehand.pipeline.intake.truth import Truth
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.run.reader import Reader
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.terminal import print_table
from samehand.stages.arrays import Array

VERIFIED = (0, 2, 5, 10, 20)  # of each writer's first fields


def run(options: StudyOptions) -> None:
    """The input is a set of digits, and --model one trained without its writers."""
    bench = Bench(paste_fields(options.test_hands(), 5), model=options.model or "default", type="digits")
    writers = [field.writer for field in bench.fields]
    place = np.array([row - writers.index(writer) for row, writer in enumerate(writers)])
    runs = {"--no-adapt": bench.run(adapt=False), "streaming": bench.run(), "--two-pass": bench.run(two_pass=True)}
    _report(
        {name: run.score().character_errors for name, run in runs.items()},
        runs["streaming"].score().characters,
        "All fields",
    )

    later = np.flatnonzero(place >= max(VERIFIED))
    runs = {"--no-adapt": runs["--no-adapt"]}
    runs |= {f"streaming, {count} verified": _with_verified(bench, place < count) for count in VERIFIED}
    errors = {name: run.score(later).character_errors for name, run in runs.items()}
    _report(errors, runs["--no-adapt"].score(later).characters, f"Each writer's fields after the first {max(VERIFIED)}")


def _with_verified(bench: Bench, verified: Array) -> Run:
    """Reads into a state folder, and corrects each of the `verified` fields as soon as it is read."""
    results = []
    with (
        tempfile.TemporaryDirectory() as state,
        Reader(state=state, **bench.settings) as reader,
        Ledger(Path(state)) as ledger,
    ):
        corrector = Corrector(ledger)
        for page, field, known in zip(reader.run(bench.seen), bench.fields, verified, strict=True):
            results.append(page.fields["text"])
            if known:
                corrector.apply([Truth(page.id, 1, "text", field.truth, "")])
    return Run(bench.fields, results)


def _report(errors: dict[str, int], characters: int, title: str) -> None:
    before = max(errors["--no-adapt"], 1)
    rows = [
        (name, count, f"{count / max(characters, 1):.2%}", f"{1 - count / before:.0%}")
        for name, count in errors.items()
    ]
    print_table(("reading", "errors", "character error", "errors removed"), rows, title)
