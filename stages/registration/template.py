"""Warps a scan onto the part of the blank that holds fields, and checks that the print agrees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field
from samehand.stages.ink import darkness, runs
from samehand.stages.records import Box
from samehand.stages.registration.dewarp import Dewarper
from samehand.stages.registration.homography import Sheet, scaling, shrink, transform
from samehand.stages.registration.printed import FAINT, PLAY, Print, above, grain, grow, sample
from samehand.stages.registration.screens import Screens

BOX_HEIGHT = 40  # the page is reduced, by a whole factor, until a usual box is not much taller than this
SMALL_BOX = 18  # but the smaller boxes stay this tall
FLAT = 0.8  # with less of the lines in their exact place, the paper is taken to be bent
BENT = 0.02  # and so it is with more of the fields' sides out of theirs
FITS = 0.85  # the share of the blank's lines that must be found on the scan
FITS_SIDE = 0.4  # and of those on any one side of a field
ASTRAY = 2  # fields that may fail that test, if they are under a tenth of all; they go to review
FOREIGN = 0.25  # lines that only the scan has, as a share of the blank's
BROKEN = 0.06  # the chance of a gap a few pixels along a line, above which the print is too faint to judge
SIDES = 4


@dataclass(frozen=True)
class RegisteredPage:
    """A scan in the blank's position, at the template's size."""

    template: "Template"
    scan: Sheet
    matrix: Array  # from the blank's pixels to the scan's
    grey: Array
    dark: Array
    grain: float  # the darkness that the paper stays under
    astray: Array  # (fields,) bool: the field's printed lines are not in their place
    clipped: Array  # (fields,) bool: the field runs off the scan


class Template:
    """Where the fields lie, and what is printed on and around them."""

    def __init__(self, blank: Sheet, fields: list[Field]) -> None:
        self.blank, self.fields = blank, fields
        self.boxes = np.array([field.box for field in fields] or [(0, 0, blank.shape[1], blank.shape[0])])
        self.written = np.array([TYPES[field.type].written for field in fields], bool)
        self.factor, self.height = _working_size(fields, blank)
        self.margin = round(0.6 * self.height)
        self.origin = (self.boxes[:, :2].min(axis=0) / self.factor).astype(int) - self.margin
        self.corners = np.array([self.place(box) for box in self.boxes])
        self.shape = tuple((self.corners[:, 2:].max(axis=0) + self.margin)[::-1].tolist())
        self.to_blank = scaling(self.factor) @ np.array([[1, 0, self.origin[0]], [0, 1, self.origin[1]], [0, 0, 1]])
        self.owner = np.zeros(self.shape, np.uint16)  # 1 + the index of the field whose box holds the pixel
        for index in np.argsort(-self.boxes[: len(fields), 2:].prod(axis=1), kind="stable"):
            for left, top, right, bottom in self.parts(index):
                self.owner[top:bottom, left:right] = index + 1
        self.grey = blank.view(self.to_blank, self.shape)
        self.screens = Screens(self._may_be_shaded(), self.shape[1])
        self.dark = self.darkness(self.grey)[0]
        self.print = Print(self.dark, darkness(self.grey, 3 * self.height), self.owner > 0, self.height)
        self._sample_lines()

    def place(self, box: Box) -> list[int]:
        """A box of the blank as left, top, right and bottom here."""
        x, y, width, height = box
        start = np.round(np.array([x, y]) / self.factor).astype(int)
        stop = np.maximum(np.round(np.array([x + width, y + height]) / self.factor).astype(int), start + 3)
        return [*(start - self.origin).tolist(), *(stop - self.origin).tolist()]

    def parts(self, index: int) -> list[list[int]]:
        """The places of a choice's options, or of any other field's one box."""
        return [self.place(box) for _, box in self.fields[index].options] or [self.corners[index].tolist()]

    def darkness(self, grey: Array) -> tuple[Array, float]:
        """How much darker than the paper each pixel is, and the darkness that the paper's grain stays under."""
        dark = darkness(grey, self.height // 2)
        floor = grain(dark)
        self.screens.clear(dark, floor)
        return dark, floor

    def _may_be_shaded(self) -> list[list[int]]:
        """A mark can look like a screen, so a check box counts only if the blank shows it shaded."""
        places, paper = [], np.median(self.grey[::8, ::8])
        for index, field in enumerate(self.fields):
            for left, top, right, bottom in self.parts(index):
                middle = self.grey[top + PLAY : bottom - PLAY, left + PLAY : right - PLAY]
                shaded = middle.size and np.mean(middle < 0.95 * paper) > 0.6
                content = TYPES[field.type].content
                if content != "code" and (content != "marks" or shaded):
                    places.append([left, top, right, bottom])
        return places

    def _sample_lines(self) -> None:
        """Samples the printed lines that any scan should show, and notes which side of which field each is on."""
        lines = (self.print.level | self.print.upright) & above(self.dark, FAINT)
        lines = cv2.subtract(lines, grow(self.print.bands, PLAY, PLAY))  # a band may come out as dark as its lines
        self.line_samples = sample(lines, 1000 + 80 * len(self.boxes))
        y, x = np.divmod(self.line_samples, self.shape[1])
        self.sample_points = np.column_stack([x, y])
        field = grow(self.owner, 2 * PLAY, 2 * PLAY).ravel()[self.line_samples].astype(int) - 1
        left, top, right, bottom = self.corners[field].T
        level = self.print.level.ravel()[self.line_samples] > 0
        side = np.where(level, 2 * y > top + bottom, 2 + (2 * x > left + right))
        across = np.where(level, self.shape[1], 1) * np.arange(1 - PLAY, PLAY)[:, None]
        self._around_samples = (self.line_samples + across).clip(0, self.dark.size - 1)
        self._further_on = np.where(level, 4, 4 * self.shape[1])
        self.sample_side = np.where(field < 0, 0, 1 + SIDES * field + side)

    def register(self, scan: Sheet, matrix: Array) -> RegisteredPage | None:
        """None if the scan's lines are not the blank's."""
        to_scan = matrix @ self.to_blank
        shown = _within(self.sample_points, to_scan, scan)
        grey = scan.view(to_scan, self.shape)
        dark, floor = self.darkness(grey)
        if self._is_bent(dark, floor, shown):
            grey = self._dewarp(grey, dark)
            dark, floor = self.darkness(grey)
        found = (dark.ravel().take(self._around_samples).max(axis=0) > floor) & shown
        astray = self._sides_short(found, shown, FITS_SIDE).any(axis=1)
        corners = self.corners[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
        clipped: Any = ~_within(corners, to_scan, scan).reshape(-1, 4).all(axis=1)
        lacking = found.sum() < FITS * shown.sum() or astray.sum() > min(ASTRAY, 0.1 * len(astray))
        if found.sum() < (1 - FITS) * shown.sum():  # boxes in a colour that the scanner drops
            astray[:] = False
        elif lacking and not self._is_broken(dark, floor, found):
            return None
        if self.fields and (clipped.mean() > 0.5 or self._has_foreign_lines(dark)):
            return None
        return RegisteredPage(self, scan, matrix, grey, dark, floor, astray, clipped)

    def _is_bent(self, dark: Array, floor: float, shown: Array) -> bool:
        across = dark.ravel().take(self._around_samples)
        exact = (across[PLAY - 1] > np.maximum(across.max(axis=0) // 3, floor)) & shown
        return bool(self._sides_short(exact, shown, FITS_SIDE).mean() > BENT or exact.sum() < FLAT * shown.sum())

    def _is_broken(self, dark: Array, floor: float, found: Array) -> bool:
        """Whether lines come and go, as faint ones do, and so may be missing from a page that is the right form."""
        further = (self._around_samples + self._further_on).clip(max=dark.size - 1)
        goes_on = self.print.mask.ravel()[further[PLAY - 1]] > 0
        return bool(np.mean(dark.ravel()[further].max(axis=0)[found & goes_on] <= floor) > BROKEN)

    def _sides_short(self, found: Array, shown: Array, share: float) -> Any:
        """(fields, SIDES) whether less than this share of each side's line samples was found."""
        size = 1 + SIDES * len(self.boxes)
        hits, tries = (np.bincount(self.sample_side, w, size)[1:].reshape(-1, SIDES) for w in (found, shown))
        return hits < share * tries - 2

    def _has_foreign_lines(self, dark: Array) -> bool:
        halved = shrink(dark, 2)
        foreign = runs(cv2.subtract(above(halved, FAINT / 2), self._may_be_dark), 1, self.height)
        return bool(4 * cv2.countNonZero(foreign) > FOREIGN * self._level_area + 30 * self.height)

    @cached_property
    def _level_area(self) -> int:
        return int(cv2.countNonZero(self.print.level))

    @cached_property
    def _may_be_dark(self) -> Array:
        return grow(above(shrink(self.print.mask | (self.owner > 0) * np.uint8(255), 2), 0), PLAY, PLAY)

    @cached_property
    def _dewarp(self) -> Dewarper:
        return Dewarper(self.dark)


def _working_size(fields: list[Field], blank: Sheet) -> tuple[float, int]:
    """By how much the blank is reduced, and a usual box's height after that."""
    line = max(blank.shape) / 30
    heights = [min(box[2:]) for field in fields for _, box in field.options or [("", field.box)]] or [line]
    written = [field.box[3] for field in fields if TYPES[field.type].written]
    usual = float(np.median(written)) if written else min(float(np.median(heights)), line)
    factor = min(usual / BOX_HEIGHT, float(np.percentile(heights, 10)) / SMALL_BOX)
    whole = max(int(factor), 1) if usual >= SMALL_BOX else 0.5
    return whole, int(np.clip(round(usual / whole), 12, 2 * BOX_HEIGHT))


def _within(points: Array, matrix: Array, scan: Sheet) -> Array:
    if not len(points):
        return np.zeros(0, bool)
    x, y = transform(points, matrix).T
    return (x >= -1) & (y >= -1) & (x <= scan.shape[1]) & (y <= scan.shape[0])
