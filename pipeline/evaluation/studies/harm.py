"""Streams that could mislead adaptation, each read with and without it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samehand.pipeline.evaluation.fields import Bench, Pasted, Run, paste_fields, scribble
from samehand.pipeline.evaluation.studies import StudyOptions
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.terminal import print_table

FEW_CLASSES = ("1", "17", "49", "358")
SCRIBBLES = 30  # fields: a page of them


def run(options: StudyOptions) -> None:
    """The input is a set of digits."""
    rows = [
        (name, adapted.score().characters, *(f"{one.score().character_error:.2%}" for one in (plain, adapted)))
        for name, plain, adapted in cases(options.test_hands(), options.model or "default")
    ]
    print_table(("stream", "characters", "--no-adapt", "adapting"), rows, "Character error")


def cases(hands: list[Hand], model: str) -> Iterator[tuple[str, Run, Run]]:
    """Each stream's name, and how it is read unadapted and adapting."""
    for labels in FEW_CLASSES:
        bench = Bench(paste_fields([_only(hand, labels) for hand in hands], 5), model=model, type="digits")
        yield f"only {', '.join(labels)}", bench.run(adapt=False), bench.run()

    rng = np.random.default_rng(0)
    fields = paste_fields(hands, 5)
    bench = Bench(fields + [Pasted("", "", scribble(rng)) for _ in range(SCRIBBLES)], model=model, type="digits")
    real, scribbles = list(range(len(fields))), list(range(len(fields), len(bench.fields)))
    plain = bench.run(real, adapt=False)
    yield "everyone under one id, in turn", plain, bench.run(real, writer="everyone")
    yield "everyone under one id, shuffled", plain, bench.run(rng.permutation(real).tolist(), writer="everyone")
    after = []
    for hand in hands:
        own = [row for row in real if fields[row].writer == hand.writer]
        after += bench.run(scribbles + own, writer=hand.writer).results[SCRIBBLES:]
    yield "after a page of scribbles", plain, Run(fields, after)


def _only(hand: Hand, labels: str) -> Hand:
    kept = np.isin(hand.labels, list(labels))
    return replace(hand, images=hand.images[kept], labels=hand.labels[kept])
