"""Learns a writer's words, as a correction to the word network's output layer.

Each field takes one proximal step, as in passive-aggressive learning (Crammer et al., 2006): it minimises its own CTC
loss plus the squared size of the change. A step is kept in its dual form, as frames and their coefficients, so the
profile is the sum of its steps, and any one can be taken out again.
"""

from dataclasses import dataclass

import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.field.ctc import forward_backward
from samehand.stages.records import OutputStep, WordFrames
from samehand.stages.singlet.frames import FrameScorer, softmax

VERIFIED, GUESSED = 6.0, 1.0  # how far one field may move the layer: the variance of the step's Gaussian prior
ROUNDS = 10
SLIGHT = 0.02  # frames and classes whose error is smaller are left out of a step
WORST = -5.0  # nats for each character: a value that fits its frames worse cannot be what is written there
LONGEST = 600  # characters. Aligning takes time and memory by the square of the length


@dataclass(frozen=True)
class OutputCorrection:
    """What a writer's profile adds to the logits. It is never larger than the output layer."""

    classes: Array  # (k,) ascending
    weights: Array  # (k, d)
    characters: float  # that it was learned from, after fading

    def logits(self, plain: Array, whitened: Array) -> Array:
        """The `plain` (frames, classes) logits, corrected."""
        corrected = plain.copy()
        corrected[:, self.classes] += whitened @ self.weights.T
        return corrected


def with_steps(
    correction: OutputCorrection | None, steps: tuple[OutputStep, ...], times: float = 1, kept: float = 1
) -> OutputCorrection | None:
    """The share `kept` of the correction, plus so many `times` the steps."""
    parts = [(s.classes, times * s.coefficients.T @ s.frames.astype(np.float32), times * s.characters) for s in steps]
    if correction:
        parts.append((correction.classes, kept * correction.weights, kept * correction.characters))
    if not parts:
        return None
    classes = np.unique(np.concatenate([own for own, _, _ in parts]))
    weights = np.zeros((len(classes), parts[0][1].shape[1]), np.float32)
    for own, added, _ in parts:
        weights[np.searchsorted(classes, own)] += added
    return OutputCorrection(classes, weights, sum(characters for _, _, characters in parts))


def corrected_logits(scorer: FrameScorer, words: WordFrames, correction: OutputCorrection | None) -> Array:
    """(frames, classes) in this writer's hand."""
    logits = scorer.logits(words)
    return correction.logits(logits, scorer.whitened(words)) if correction else logits


def step_toward(
    scorer: FrameScorer, words: WordFrames, logits: Array, spellings: list[str], reach: float
) -> tuple[OutputStep, ...]:
    """The step from these logits toward the likeliest of the spellings, or none if it does not fit the frames."""
    chances = scorer.chances(logits, words.breaks)
    targets = [[scorer.index[c] for c in spelling if c in scorer.index] for spelling in spellings]
    targets = [target for target in targets if 0 < len(target) <= min(LONGEST, len(logits) // 2)]
    if not targets:
        return ()
    fit, wanted, target = max(((*forward_backward(chances, one), one) for one in targets), key=lambda found: found[0])
    if fit < WORST * (len(target) + 2):
        return ()
    present = softmax(logits)
    goal = (present + 1e-12) * (wanted / ((present + 1e-12) @ scorer.gather))[:, scorer.meaning]
    goal[words.breaks] = present[words.breaks]
    rows = np.flatnonzero(np.abs(goal - present).max(axis=1) > SLIGHT)
    classes = np.flatnonzero(np.maximum(goal, present)[rows].max(axis=0, initial=0) > SLIGHT)
    frames = scorer.whitened(words)[rows]
    kernel, start, goal = frames @ frames.T, logits[np.ix_(rows, classes)], goal[np.ix_(rows, classes)]
    coefficients, damping = np.zeros_like(start), 1 + reach / 2 * np.abs(kernel).sum(axis=1, keepdims=True)
    for _ in range(ROUNDS):  # a damped fixed-point iteration of the dual's optimality condition
        coefficients += (reach * (goal - softmax(start + kernel @ coefficients)) - coefficients) / damping
    return (OutputStep(frames.astype(np.float16), classes, coefficients, len(target)),)
