"""Stage 4: the best reading of each field, given the rest of its writer's writing and its own rules."""

from dataclasses import dataclass

import numpy as np

from samehand.stages.adaptation.em import Fit, Word, Writing, settle
from samehand.stages.adaptation.methods import METHODS, STARTS
from samehand.stages.alphabet import BLOT
from samehand.stages.arrays import Array, log_sum, normalise
from samehand.stages.field.classifier import MARGIN, FieldGlyphs
from samehand.stages.field.classifiers import CLASSIFIERS
from samehand.stages.field.confidence import SOFTEN, signals, witnesses
from samehand.stages.field.paths import Hypothesis, Path, best_path, edges_by_field, hypotheses
from samehand.stages.field.rules import Verdict, weigh
from samehand.stages.field_types import TYPES
from samehand.stages.field_types.text import TEXT_TYPES
from samehand.stages.form import Field
from samehand.stages.model import Model
from samehand.stages.records import Decision, Evidence, Lesson, Reading
from samehand.stages.style import Tally, reliance

PAGE_ROUNDS, BATCH_ROUNDS = 2, 15
BATCH = 400  # from this many glyphs on, EM runs longer
FEWEST_FOR_STARTS = 40
# EM already reads each character in the light of all the others. The joint search adds to that only for a field
# that is in some doubt, and that is itself a fair share of what is known about its writer.
DOUBT, FAIR_SHARE = 0.02, 0.2
ALTERNATIVES = 3
SAY = 0.85  # adaptation's weight where the network's own classifier has a vote too
BEAM, RULED_BEAM = 5, 32  # readings kept for a field; rules need more to choose from


@dataclass(frozen=True)
class Strategy:
    """How style is used. None turns a part off."""

    adaptation: str | None = "map"
    classifier: str | None = "quadratic"
    starts: int = 1
    max_error: float = 0.005


class FieldReader:
    """Reads any number of fields by one writer together."""

    def __init__(self, model: Model, strategy: Strategy) -> None:
        self.model, self.strategy = model, strategy
        self.method = METHODS[strategy.adaptation] if strategy.adaptation else None
        self.classifier = CLASSIFIERS[strategy.classifier] if strategy.classifier else None
        self.symbols = {name: np.array([kind.symbol(label) for label in model.classes]) for name, kind in TYPES.items()}
        self.blot = np.array(model.classes) == BLOT

    def __call__(self, evidence: Evidence, fields: list[Field], known: Tally) -> Decision:
        """`known` is the tally of the writer's profile."""
        edges = edges_by_field(evidence.lattice, len(fields))
        paths = [best_path(own) for own in edges]
        writing = self._writing(evidence, fields, [path.rows for path in paths])
        fit = self._fit(writing, known)
        symbols = np.array([self.symbols[field.type] for field in fields])[
            evidence.lattice.field[:, None], evidence.classes
        ]
        options = _options(normalise(fit.scores * SOFTEN), symbols)
        everything = fit.known.plus(writing.tally(fit.weights, self.method.scatter)) if self.method else known
        verdicts, seen = [], float(everything.counts.sum())
        for field, own, path in zip(fields, edges, paths, strict=True):
            found = hypotheses(own, options, path.total, BEAM if _is_free(field) else RULED_BEAM)
            if self._worth_searching(options, path.rows, seen):
                found = self._jointly(found, path, writing, fit, everything, symbols)
            verdicts.append(weigh(found, field))
        rows, columns = np.nonzero(fit.weights)
        lesson = Lesson(rows, evidence.classes[rows, columns], fit.weights[rows, columns])
        said = witnesses(evidence, fit, symbols, everything)
        table = np.array([signals(v.values[0][1], v.by_ink, [said[row] for row in v.rows]) for v in verdicts])
        return Decision(self._readings(verdicts, fields, table), lesson)

    def _writing(self, evidence: Evidence, fields: list[Field], paths: list[tuple[int, ...]]) -> Writing:
        trust = np.zeros(len(evidence.features), np.float32)
        used = [row for rows in paths for row in rows]
        trust[used] = (1 + np.tanh(evidence.lattice.odds[used] / 2)) / 2
        words = []
        if self.method and self.method.start:
            words = [
                self._word(field, rows) for field, rows in zip(fields, paths, strict=True) if field.lexicon and rows
            ]
        return Writing(
            self.model.style,
            evidence.features,
            evidence.classes,
            evidence.scores,
            trust,
            ~self.blot[evidence.classes],
            words,
            1 if self.model.head is None else SAY,
        )

    def _word(self, field: Field, rows: tuple[int, ...]) -> Word:
        index = {label: number for number, label in enumerate(self.model.classes)}
        entries = sorted(entry for entry in field.lexicon or () if len(entry) == len(rows) and set(entry) <= set(index))
        return Word(
            np.array(rows), np.array([[index[c] for c in entry] for entry in entries], int).reshape(-1, len(rows))
        )

    def _fit(self, writing: Writing, known: Tally) -> Fit:
        count = len(writing.trust)
        if self.method is None or count == 0:
            return Fit(writing.scores, writing.unadapted[1], np.zeros_like(writing.scores), known, 0)
        starts = STARTS[: self.strategy.starts - 1] if count >= FEWEST_FOR_STARTS else []
        return settle(writing, known, self.method, BATCH_ROUNDS if starts or count >= BATCH else PAGE_ROUNDS, starts)

    def _worth_searching(self, options: list[list[tuple[float, str]]], rows: tuple[int, ...], seen: float) -> bool:
        if self.classifier is None or len(rows) < 2 or (self.method and len(rows) < FAIR_SHARE * seen):
            return False
        return -sum(max(options[row])[0] for row in rows if len(options[row]) > 1) > (DOUBT if self.method else 0)

    def _jointly(
        self, found: list[Hypothesis], path: Path, writing: Writing, fit: Fit, everything: Tally, symbols: Array
    ) -> list[Hypothesis]:
        """The hypotheses, with those along the best path replaced by the field classifier's."""
        assert self.classifier is not None
        rows = list(path.rows)
        own = writing.part(rows)
        scores, distance, belief = own.scores, own.unadapted[1], own.style.prior
        if self.method:
            belief = self.method.estimate(
                own.style, everything.plus(own.tally(fit.weights[rows], self.method.scatter), -1)
            )
            scores, distance = own.under(belief)
        scores = _fold(normalise(scores), symbols[rows])
        weights = reliance(distance, own.features.shape[1]) * own.personal
        u = own.u.reshape(*scores.shape, -1)
        joint = self.classifier(FieldGlyphs(own.style, belief, u, own.classes, scores, weights))
        texts = symbols[rows, joint.choices].tolist()
        chances = (normalise(joint.scores * SOFTEN) + path.score).tolist()
        replaced = [Hypothesis(chance, "".join(text), tuple(rows)) for chance, text in zip(chances, texts, strict=True)]
        return sorted(replaced + [other for other in found if list(other.rows) != rows], key=lambda entry: -entry.score)

    def _readings(self, verdicts: list[Verdict], fields: list[Field], table: Array) -> list[Reading]:
        calibration = self.model.calibration
        confidences = calibration.confidence(table, np.array([TYPES[field.type].numeric for field in fields])).tolist()
        readings = []
        for verdict, field, confidence, row in zip(verdicts, fields, confidences, table, strict=True):
            (value, chance), *others = verdict.values
            if not verdict.rows:  # nothing was seen, so there is nothing to calibrate
                confidence = chance
            threshold = calibration.threshold(field.max_error or self.strategy.max_error, TYPES[field.type].numeric)
            passed = not verdict.reason and confidence >= threshold
            status = "review" if not passed else "accepted" if value else "empty"
            share = (1 - confidence) / max(1 - chance, 1e-9)
            alternatives = [(other, min(odds * share, confidence)) for other, odds in others[:ALTERNATIVES]]
            readings.append(Reading(value, confidence, status, verdict.reason, alternatives, row))
        return readings


def _is_free(field: Field) -> bool:
    """Whether any string of the field's characters is as good a value as any other."""
    return field.type in TEXT_TYPES and field == Field(field.name, field.type, field.box, page=field.page)


def _fold(scores: Array, symbols: Array) -> Array:
    """Gives the likeliest class of each symbol the probability of all of them, and bars the hopeless."""
    same = symbols[:, :, None] == symbols[:, None]
    among = np.where(same, scores[:, None], -np.inf)
    folded = np.where(among.argmax(axis=2) == np.arange(scores.shape[1]), log_sum(among)[..., 0], -np.inf)
    return np.where(folded > folded.max(axis=1, keepdims=True) - MARGIN, folded, -np.inf)


def _options(scores: Array, symbols: Array) -> list[list[tuple[float, str]]]:
    folded = _fold(scores, symbols)
    options: list[list[tuple[float, str]]] = [[] for _ in scores]
    kept = np.nonzero(np.isfinite(folded))
    for row, score, symbol in zip(kept[0].tolist(), folded[kept].tolist(), symbols[kept].tolist(), strict=True):
        options[row].append((score, symbol))
    return options
