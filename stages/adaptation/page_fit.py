"""Sets EM up for some fields by one writer, and runs it."""

import numpy as np

from samehand.stages.adaptation.em import EMResult, Method, Word, WriterGlyphs, run_em
from samehand.stages.adaptation.methods import STARTS
from samehand.stages.adaptation.style import SufficientStats
from samehand.stages.alphabet import BLOT
from samehand.stages.form import Field
from samehand.stages.model import Model
from samehand.stages.records import Evidence

PAGE_ROUNDS, BATCH_ROUNDS = 2, 15
BATCH = 400  # from this many glyphs on, EM runs longer
FEWEST_FOR_STARTS = 40
ADAPTATION_WEIGHT = 0.85  # adaptation's weight where the network's own classifier has a vote too


class StyleFitter:
    """Without a method, the singlet scores are left as they are."""

    def __init__(self, model: Model, method: Method | None, starts: int) -> None:
        self.model, self.method, self.starts = model, method, starts
        self.blot = np.array(model.classes) == BLOT

    def __call__(
        self, evidence: Evidence, fields: list[Field], paths: list[tuple[int, ...]], known: SufficientStats
    ) -> tuple[WriterGlyphs, EMResult]:
        """Learns from the candidates on each field's path, starting from what the profile has `known`."""
        writing = self._writing(evidence, fields, paths)
        return writing, self._fit(writing, known)

    def _writing(self, evidence: Evidence, fields: list[Field], paths: list[tuple[int, ...]]) -> WriterGlyphs:
        trust = np.zeros(len(evidence.features), np.float32)
        used = [row for rows in paths for row in rows]
        trust[used] = (1 + np.tanh(evidence.lattice.odds[used] / 2)) / 2
        words = []
        if self.method and self.method.start:
            words = [
                self._word(field, rows) for field, rows in zip(fields, paths, strict=True) if field.lexicon and rows
            ]
        return WriterGlyphs(
            self.model.style,
            evidence.features,
            evidence.classes,
            evidence.scores,
            trust,
            ~self.blot[evidence.classes],
            words,
            1 if self.model.head is None else ADAPTATION_WEIGHT,
        )

    def _word(self, field: Field, rows: tuple[int, ...]) -> Word:
        index = {label: number for number, label in enumerate(self.model.classes)}
        entries = sorted(entry for entry in field.lexicon or () if len(entry) == len(rows) and set(entry) <= set(index))
        return Word(
            np.array(rows), np.array([[index[c] for c in entry] for entry in entries], int).reshape(-1, len(rows))
        )

    def _fit(self, writing: WriterGlyphs, known: SufficientStats) -> EMResult:
        count = len(writing.trust)
        if self.method is None or count == 0:
            return EMResult(writing.scores, writing.unadapted[1], np.zeros_like(writing.scores), known, 0)
        starts = STARTS[: self.starts - 1] if count >= FEWEST_FOR_STARTS else []
        return run_em(writing, known, self.method, BATCH_ROUNDS if starts or count >= BATCH else PAGE_ROUNDS, starts)
