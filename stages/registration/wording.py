"""Checks that a scan has its blank's words, by normalised cross-correlation of each printed phrase."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.form import Field
from samehand.stages.ink import darkness, runs, visible
from samehand.stages.registration.homography import Sheet, pull, scaling
from samehand.stages.registration.printed import grow

SIDE = 800  # the blank is reduced, by a whole factor, to about this many pixels on its longer side
HEIGHTS = range(6, 31)  # of a phrase, at that size
SHORTEST, LONGEST = 2, 7  # phrase heights; a longer one is cut up, since paper bends
REACH = 9  # pixels; wider darkness is shade
OTHERS = 24  # phrases that are compared besides the fields' labels
NEAR, FAR = 3, 9  # pixels off its place that a phrase is sought, at first and then again
SAME, ALIKE, CERTAIN = 0.7, 0.85, 0.93  # correlations
MANY, MOST = 0.4, 0.8  # shares of the phrases


class Wording:
    """A blank's phrases, and which of them labels each field."""

    def __init__(self, blank: Sheet, fields: list[Field]) -> None:
        self.factor = max(round(max(blank.shape) / SIDE), 1)
        dark = _lettering(blank.reduced(self.factor))
        boxes = np.array([field.box for field in fields]).reshape(-1, 4) // self.factor
        phrases = _phrases(darkness(blank.reduced(self.factor), REACH), fields, self.factor)
        self.labels = [_labels(box, phrases) for box in boxes]
        others = np.linspace(0, len(phrases) - 1, min(OTHERS, len(phrases))).astype(int).tolist()
        self.boxes = {index: phrases[index].tolist() for index in sorted(set(others).union(*self.labels))}
        self.pictures = {index: dark[y : y + h, x : x + w] for index, (x, y, w, h) in self.boxes.items()}

    def reworded(self, scan: Sheet, matrix: Array) -> list[bool] | None:
        """For each field, whether its label differs on the scan. None if nearly all the wording does.

        Some forms print other captions on every copy. So where many differ, only those count that have changed places.
        """
        to_scan = matrix @ scaling(self.factor)
        step = int(np.clip(np.sqrt(abs(np.linalg.det(to_scan[:2, :2] / to_scan[2, 2]))) + 0.3, 1, 32))
        source, to_source = scan.reduced(step), scaling(1 / step) @ to_scan
        scores, differing = [], {}
        for index, picture in self.pictures.items():
            score = _correlation(_window(source, to_source, self.boxes[index], NEAR), picture)
            if score < ALIKE:
                window = _window(source, to_source, self.boxes[index], FAR)
                score = _correlation(window, picture)
                if score < SAME and window[FAR:-FAR, FAR:-FAR].std() < picture.std() / 3:
                    continue  # it is too faint to judge, or off the scan
                if score < SAME:
                    differing[index] = window
            scores.append(score)
        if len(differing) > max(MOST * len(scores), 3):
            return None
        many = sum(score < ALIKE for score in scores) > max(MANY * len(scores), 3)
        changed = {index for index in differing if not many or self._holds_another(differing, index)}
        return [not changed.isdisjoint(own) for own in self.labels]

    def _holds_another(self, windows: dict[int, Array], index: int) -> bool:
        """Whether the phrase's window holds one of the others that are missing from theirs."""
        rows, columns = windows[index].shape
        others = (self.pictures[other] for other in windows if other != index)
        fitting = (one for one in others if len(one) <= rows and columns - 3 * FAR < one.shape[1] <= columns)
        return any(_correlation(windows[index], one) > CERTAIN for one in fitting)


def _phrases(dark: Array, fields: list[Field], factor: int) -> Array:
    """(n, 4) the boxes of the runs of lettering outside the fields."""
    ink = visible(dark) & cv2.compare(dark, 0.35 * float(dark.max()), cv2.CMP_GT)
    ink = cv2.subtract(ink, grow(runs(ink, 1, 25) | runs(ink, 25, 1), 1, 1))
    for box in (box for field in fields for _, box in field.options or [("", field.box)]):
        x, y, width, height = (side // factor for side in box)
        ink[max(y - 3, 0) : y + height + 3, max(x - 3, 0) : x + width + 3] = 0
    boxes = []
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(grow(ink, 0, 2))[2][1:].tolist():
        if height in HEIGHTS and width >= SHORTEST * height:
            parts = -(-width // (LONGEST * height))
            boxes += [(x + width * part // parts, y, width // parts, height) for part in range(parts)]
    lettered = [(x, y, w, h) for x, y, w, h in boxes if _is_lettering(ink[y : y + h, x : x + w])]
    return np.array(lettered, int).reshape(-1, 4)


def _is_lettering(ink: Array) -> bool:
    """Whether tall strokes run all along it. A dotted line has none, nor has a gap to write in."""
    tall = np.count_nonzero(grow(ink, 0, 2), axis=0) > 0.45 * len(ink)
    return bool(tall.mean() > 0.7)


def _labels(box: Array, phrases: Array) -> set[int]:
    """The nearest phrase, and the nearest in the field's own row and column, as a table's headings are."""
    before, after = box[:2] - phrases[:, :2] - phrases[:, 2:], phrases[:, :2] - box[:2] - box[2:]
    across, down = np.maximum(np.maximum(before, after), 0).T
    distance = np.hypot(across, down)
    sides = (distance < 2 * box[2:].min(), (down == 0) & (after[:, 0] < 0), (across == 0) & (after[:, 1] < 0))
    return {int(np.flatnonzero(side)[distance[side].argmin()]) for side in sides if side.any()}


def _window(source: Array, to_source: Array, box: list[int], margin: int) -> Array:
    x, y, width, height = box
    corner = np.array([[1, 0, x - margin], [0, 1, y - margin], [0, 0, 1]])
    return _lettering(pull(source, to_source @ corner, (height + 2 * margin, width + 2 * margin), 255))


def _lettering(grey: Array) -> Array:
    """Darkness without shadows, blurred so that a stroke's exact weight and place do not count."""
    return cv2.GaussianBlur(darkness(grey, REACH), (3, 3), 0)


def _correlation(window: Array, picture: Array) -> float:
    return float(cv2.matchTemplate(window, picture, cv2.TM_CCOEFF_NORMED).max())
