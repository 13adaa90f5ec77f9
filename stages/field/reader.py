"""The best reading of each field, given the rest of its writer's writing and its own rules."""

from dataclasses import dataclass

import numpy as np

from samehand.stages.adaptation.em import EMResult, WriterGlyphs
from samehand.stages.adaptation.methods import METHODS
from samehand.stages.adaptation.page_fit import StyleFitter
from samehand.stages.adaptation.style import SufficientStats, reliance
from samehand.stages.arrays import Array, log_sum, normalise
from samehand.stages.field.classifier import MARGIN, FieldGlyphs
from samehand.stages.field.classifiers import CLASSIFIERS
from samehand.stages.field.confidence import SOFTEN, character_signals, signals
from samehand.stages.field.paths import Hypothesis, Path, beam_search, edges_by_field, viterbi
from samehand.stages.field.rules import ScoredValues, apply_rules, reading_of
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field
from samehand.stages.model import Model
from samehand.stages.records import Decision, Evidence, Reading, SoftLabels

# EM already reads each character in the light of all the others. The joint search adds to that only for a field
# that is in some doubt, and that is itself a fair share of what is known about its writer.
DOUBT, FAIR_SHARE = 0.02, 0.2
BEAM, RULED_BEAM = 5, 32  # readings kept for a field; rules need more to choose from


@dataclass(frozen=True)
class Strategy:
    """How style is used. None turns a part off."""

    adaptation: str | None = "map"
    classifier: str | None = "quadratic"
    starts: int = 1
    two_pass: bool = False


class FieldReader:
    """Reads any number of fields by one writer together."""

    def __init__(self, model: Model, strategy: Strategy) -> None:
        self.model, self.strategy = model, strategy
        self.method = METHODS[strategy.adaptation] if strategy.adaptation else None
        self.classifier = CLASSIFIERS[strategy.classifier] if strategy.classifier else None
        self.symbols = {name: np.array([kind.symbol(label) for label in model.classes]) for name, kind in TYPES.items()}
        self.fit_style = StyleFitter(model, self.method, strategy.starts)

    def __call__(self, evidence: Evidence, fields: list[Field], known: SufficientStats) -> Decision:
        """`known` is the statistics of the writer's profile."""
        edges = edges_by_field(evidence.lattice, len(fields))
        paths = [viterbi(own) for own in edges]
        writing, fit = self.fit_style(evidence, fields, [path.rows for path in paths], known)
        symbols = np.array([self.symbols[field.type] for field in fields])[
            evidence.lattice.field[:, None], evidence.classes
        ]
        options = _options(normalise(fit.scores * SOFTEN), symbols)
        everything = fit.known.plus(writing.stats(fit.weights, self.method.scatter)) if self.method else known
        verdicts, seen = [], float(everything.counts.sum())
        for field, own, path in zip(fields, edges, paths, strict=True):
            found = beam_search(own, options, path.total, BEAM if _is_free(field) else RULED_BEAM)
            if self._worth_searching(options, path.rows, seen):
                found = self._jointly(found, path, writing, fit, everything, symbols)
            verdicts.append(apply_rules(found, field))
        rows, columns = np.nonzero(fit.weights)
        soft_labels = SoftLabels(rows, evidence.classes[rows, columns], fit.weights[rows, columns])
        said = character_signals(evidence, fit, symbols, everything)
        table = np.array([signals(v.values[0][1], v.by_ink, [said[row] for row in v.rows]) for v in verdicts])
        return Decision(self._readings(verdicts, fields, table), soft_labels)

    def _worth_searching(self, options: list[list[tuple[float, str]]], rows: tuple[int, ...], seen: float) -> bool:
        if self.classifier is None or len(rows) < 2 or (self.method and len(rows) < FAIR_SHARE * seen):
            return False
        return -sum(max(options[row])[0] for row in rows if len(options[row]) > 1) > (DOUBT if self.method else 0)

    def _jointly(
        self,
        found: list[Hypothesis],
        path: Path,
        writing: WriterGlyphs,
        fit: EMResult,
        everything: SufficientStats,
        symbols: Array,
    ) -> list[Hypothesis]:
        """The hypotheses, with those along the best path replaced by the field classifier's."""
        assert self.classifier is not None
        rows = list(path.rows)
        own = writing.part(rows)
        scores, distance, posterior = own.scores, own.unadapted[1], own.style.prior
        if self.method:
            posterior = self.method.estimate(
                own.style, everything.plus(own.stats(fit.weights[rows], self.method.scatter), -1)
            )
            scores, distance = own.under(posterior)
        scores = _fold(normalise(scores), symbols[rows])
        weights = reliance(distance, own.features.shape[1]) * own.personal
        u = own.u.reshape(*scores.shape, -1)
        joint = self.classifier(FieldGlyphs(own.style, posterior, u, own.classes, scores, weights))
        texts = symbols[rows, joint.choices].tolist()
        chances = (normalise(joint.scores * SOFTEN) + path.score).tolist()
        replaced = [Hypothesis(chance, "".join(text), tuple(rows)) for chance, text in zip(chances, texts, strict=True)]
        return sorted(replaced + [other for other in found if list(other.rows) != rows], key=lambda entry: -entry.score)

    def _readings(self, verdicts: list[ScoredValues], fields: list[Field], table: Array) -> list[Reading]:
        calibration = self.model.calibration
        confidences = calibration.confidence(table, np.array([TYPES[field.type].numeric for field in fields])).tolist()
        return [  # where nothing was seen, there is nothing to calibrate
            reading_of(verdict, confidence if verdict.rows else verdict.values[0][1], row)
            for verdict, confidence, row in zip(verdicts, confidences, table, strict=True)
        ]


def _is_free(field: Field) -> bool:
    """Whether any string of the field's characters is as good a value as any other."""
    return TYPES[field.type].verbatim and field == Field(field.name, field.type, field.box, page=field.page)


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
