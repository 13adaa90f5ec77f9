"""Decides which form a scan shows: by phase correlation first, and by SIFT keypoints if that fails."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.form import Form
from samehand.stages.ink import darkness, visible
from samehand.stages.registration.homography import SIGNATURE, Registrar, Sheet, scaling, transform
from samehand.stages.registration.printed import grow
from samehand.stages.registration.template import RegisteredPage, Template
from samehand.stages.registration.wording import Wording

Guess = tuple[int, Array]  # a form's index, and a map from its thumbnail to the scan's

RESEMBLES = 0.15  # the least correlation of signatures that is worth following up
UNMISTAKABLE = 0.45  # with such a score, the page is not on its side
RIVAL = 0.8  # forms that score this share of the best one's score are tried too
LIKE = 0.5  # the least likeness of a page to its blank
BESIDE = 0.25  # with this share of a scan's ink outside its form, a second form is sought
SAMPLE = 300  # keypoints of each blank that decide which forms get a full comparison


def is_blank(scan: Sheet) -> bool:
    """Whether the page is empty but for dust, and for shadows and punched holes at its edges."""
    rows, columns = (side // 16 for side in scan.thumbnail.shape)
    middle = scan.thumbnail[rows : -rows or None, columns : -columns or None]
    return bool(np.count_nonzero(middle > 30) < max(0.0004 * middle.size, 1))


def is_black(scan: Sheet) -> bool:
    """Whether no part of the page is light enough to be paper."""
    return min(scan.shape) >= SIGNATURE and bool(np.percentile(scan.reduced(scan.factor), 75) < 64)


class Matcher:
    """Holds the blanks. A form's template is made when a page first resembles it."""

    def __init__(self, forms: list[Form]) -> None:
        self.forms = forms
        self.registrars = [Registrar(form.blank) for form in forms if form.blank is not None]
        self.template = cache(lambda index: Template(self.registrars[index].blank, forms[index].fields))
        self.wording = cache(lambda index: Wording(self.registrars[index].blank, forms[index].fields))
        self._signatures = cache(self._sign)

    def match(self, scan: Sheet) -> tuple[int, RegisteredPage] | None:
        """The form's index and the scan warped onto it; None if no form fits."""
        fitting = []
        for guesses in self._rounds(scan):
            for index, guess in guesses:
                placed = self.registrars[index].place(scan, guess)
                if placed and placed[1] >= LIKE and (page := self.template(index).register(scan, placed[0])):
                    fitting.append((index, page))
            if any(not page.astray.any() for _, page in fitting):  # else a table may lie a row off
                break
        if len(fitting) > 1:
            return min(fitting, key=lambda pair: _difference(pair[1]))
        return fitting[0] if fitting else None

    def has_another(self, page: RegisteredPage) -> bool:
        """Whether a form is found on the scan again, once this one is painted out."""
        scan, blank = page.scan, page.template.blank
        outline = transform(blank.outline, page.matrix @ scaling(blank.factor))
        printed = (scan.thumbnail > 40).view(np.uint8)
        rest = cv2.fillConvexPoly(printed.copy(), (outline / scan.factor).astype(np.int32), 0)
        if cv2.countNonZero(rest) < BESIDE * cv2.countNonZero(printed):
            return False
        paper = float(np.median(scan.reduced(scan.factor)))
        return (
            self.match(Sheet(cv2.fillConvexPoly(scan.reduced(1).copy(), outline.astype(np.int32), paper))) is not None
        )

    def _rounds(self, scan: Sheet) -> Iterator[list[Guess]]:
        for frame in ("edges", "outline"):
            yield self._by_correlation(scan, frame)
        votes = np.array([len(registrar.pairs(scan, SAMPLE)[0]) for registrar in self.registrars])
        likely = np.union1d(np.argsort(-votes, kind="stable")[:3], np.flatnonzero(votes > 0.6 * max(votes.max(), 20)))
        guesses = ((int(index), self.registrars[index].by_keypoints(scan)) for index in likely)
        yield [(index, guess) for index, guess in guesses if guess is not None]

    def _sign(self, frame: str) -> tuple[Array, list[Array]]:
        """Every blank's conjugate spectrum, and the maps from their thumbnails to the signature's square."""
        spectra, frames = zip(*(r.blank.signature(getattr(r.blank, frame)) for r in self.registrars), strict=True)
        return np.conj(spectra), [np.linalg.inv(matrix) for matrix in frames]

    def _by_correlation(self, scan: Sheet, frame: str) -> list[Guess]:
        """The forms and quarter turns that best match, once the page's edges or its print's outline are aligned."""
        spectra, to_square = self._signatures(frame)
        found = []
        for turn in (0, 2, 1, 3):  # a table can look much the same upside down, so that is always tried
            spectrum, to_scan = scan.signature(np.roll(getattr(scan, frame), turn, axis=0))
            for index, surface in enumerate(np.fft.irfft2(spectra * spectrum, norm="forward")):
                _, peak, _, place = cv2.minMaxLoc(surface)
                found.append((peak / 2, index, to_scan, place))
            if turn and max(entry[0] for entry in found) > UNMISTAKABLE:
                break
        found.sort(key=lambda entry: -entry[0])
        least = max(RESEMBLES, RIVAL * found[0][0])
        return [
            (index, to_scan @ _shift(place) @ to_square[index])
            for peak, index, to_scan, place in found
            if peak >= least
        ]


def _shift(place: tuple[int, int]) -> Array:
    dx, dy = ((at + SIGNATURE // 2) % SIGNATURE - SIGNATURE // 2 for at in place)
    return np.array([[1.0, 0, dx], [0, 1, dy], [0, 0, 1]])


def _difference(page: RegisteredPage) -> float:
    """The share of the page where only one of scan and blank has print. It tells apart forms with the same boxes."""
    blank = page.template.blank
    factor = max(blank.factor // 4, 1)
    ours = blank.reduced(factor)
    theirs = page.scan.view(page.matrix @ scaling(factor), ours.shape)
    a, b = (visible(darkness(grey, 15)) for grey in (ours, theirs))
    return float(cv2.countNonZero(cv2.subtract(a, grow(b, 1, 1)) | cv2.subtract(b, grow(a, 1, 1))) / a.size)
