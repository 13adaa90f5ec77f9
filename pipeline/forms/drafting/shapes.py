"""Finds the cells, bubbles, tinted patches and underlines printed on a page."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import darkness, runs
from samehand.stages.records import Box
from samehand.stages.registration.homography import shrink
from samehand.stages.registration.printed import FAINT, above, grain, grow

WORKING = 1600  # a page is reduced by a whole factor until its longer side is near this
SMALLEST = 2.0  # millimetres inside the smallest box
SHORTEST_LINE = 12  # millimetres


class Page:
    """A page's print at a working size, with `mm` pixels to a millimetre if the page is A4."""

    def __init__(self, grey: Array) -> None:
        self.shape = grey.shape
        self.factor = max(max(grey.shape) // WORKING, 1)
        self.grey = shrink(grey, self.factor)
        self.mm = max(max(self.grey.shape) / 297, 2.5)
        self.dark = darkness(self.grey, round(2 * self.mm))
        self.shade = darkness(self.grey, round(30 * self.mm))  # also shows broad bands and tints
        self.mask = above(self.dark, grain(self.dark) + 20) | above(self.shade, FAINT - 20)
        run = round(SMALLEST * self.mm)
        self.level = runs(self.mask, 1, run)
        self.lines = self.level | runs(self.mask, run, 1)

    def enlarged(self, box: Box) -> Box:
        """The box in the original's pixels."""
        x, y, width, height = (int(side) * self.factor for side in box)
        return x, y, min(width, self.shape[1] - x), min(height, self.shape[0] - y)

    def lettering(self, box: Box) -> Array:
        """Where the box holds dark print, other than specks, a comb's ticks and its own edge."""
        x, y, width, height = box
        _, labels, stats, _ = cv2.connectedComponentsWithStats(
            above(self.shade[y : y + height, x : x + width], FAINT + 20)
        )
        left, top, across, down, _ = stats.T
        thin = np.minimum(across, down) < 0.6 * self.mm
        at_side, at_end = (left < 2) | (left + across > width - 2), (top < 2) | (top + down > height - 2)
        edge = (at_side & at_end) | ((at_side | at_end) & (thin | (across > 0.9 * width)))
        real = (down > self.mm) & ~edge
        real[0] = False
        return real[labels]

    def ticks(self, box: Box) -> int | None:
        """The number of cells, if evenly spaced ticks stand on the box's floor."""
        x, y, width, height = box
        standing = self.mask[y + height - round(0.9 * self.mm) : y + height - 1, x : x + width].all(axis=0)
        places = np.flatnonzero(np.diff(standing.astype(int), prepend=0) > 0)
        places = places[(places > self.mm) & (places < width - self.mm)]
        even = np.arange(1, len(places) + 1) * width / (len(places) + 1)
        return (
            len(places) + 1
            if len(places) > 1 and even[0] > 2 * self.mm and np.abs(places - even).max() < self.mm
            else None
        )


def inside(box: Box, other: Box) -> bool:
    """Whether the first box lies within the second."""
    return all(other[i] <= box[i] and box[i] + box[i + 2] <= other[i] + other[i + 2] for i in (0, 1))


def _rectangles(mask: Array, least: float) -> list[Box]:
    """The mask's parts whose outlines are upright rectangles, without those that touch the image's edge."""
    contours, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    boxes = []
    for contour, (*_, parent) in zip(contours, family[0] if contours else [], strict=True):
        x, y, width, height = cv2.boundingRect(contour)
        within = x > 0 and y > 0 and x + width < mask.shape[1] and y + height < mask.shape[0]
        if (
            parent < 0
            and within
            and min(width, height) >= least
            and cv2.contourArea(contour) > 0.87 * (width - 1) * (height - 1)
        ):
            boxes.append((x, y, width, height))
    return boxes


def cells(page: Page) -> list[Box]:
    """The insides of the boxes that hold no other box.

    Straight lines alone show boxes that something touches; the whole print shows those with round corners.
    """
    least = SMALLEST * page.mm
    closed = cv2.morphologyEx(page.lines, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    boxes = _rectangles(cv2.bitwise_not(closed), least)
    for box in _rectangles(cv2.bitwise_not(page.mask), 1.5 * least):
        if not any(inside(box, _padded(other, 3)) and box[2] * box[3] > 0.02 * other[2] * other[3] for other in boxes):
            boxes.append(box)
    boxes = [box for box in boxes if not _is_accident(box, page)]
    return [box for box in boxes if not any(other != box and inside(other, box) for other in boxes)]


def _padded(box: Box, by: int) -> Box:
    return box[0] - by, box[1] - by, box[2] + 2 * by, box[3] + 2 * by


def _is_accident(box: Box, page: Page) -> bool:
    """Whether the hole is small and far from square, as in a large letter, or is a gap in a screen of dots."""
    x, y, width, height = box
    if max(width, height) < 4 * page.mm and max(width, height) > 1.45 * min(width, height):
        return True
    specks = cv2.connectedComponents(page.mask[y : y + height, x : x + width])[0] - 1
    return bool(specks > 0.4 * width * height / page.mm**2 + 3)


def bubbles(page: Page) -> list[Box]:
    """The insides of thin rings that come several of a size and stand apart from other print, unlike a letter O."""
    rings = []
    for contour in cv2.findContours(page.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        x, y, width, height = box = cv2.boundingRect(contour)
        outer = cv2.contourArea(contour, oriented=True) < 0
        if outer and 1.2 * SMALLEST * page.mm < height < 9 * page.mm and 0.93 * height < width < 2 * height:
            half = np.array([width - 1, height - 1]) / 2
            radii = np.linalg.norm((contour.reshape(-1, 2) - (x, y) - half) / half, axis=1)
            hollow = np.mean(page.mask[y : y + height, x : x + width] > 0) < 0.6
            if np.abs(radii - 1).mean() < 0.05 and hollow and _stands_apart(box, page):
                rings.append((x + 2, y + 2, width - 4, height - 4))
    return [a for a in rings if sum(abs(a[2] - b[2]) + abs(a[3] - b[3]) < 0.2 * a[3] for b in rings) > 1]


def _stands_apart(box: Box, page: Page) -> bool:
    x, y, width, height = box
    gap = round(0.3 * height)
    columns = page.mask[y : y + height, max(x - gap, 0) : x + width + gap]
    return not columns[:, :2].any() and not columns[:, -2:].any()


def tinted(page: Page) -> list[Box]:
    """Lightly shaded patches without a frame."""
    tint = cv2.inRange(cv2.blur(page.shade, (3, 3)), max(grain(page.shade) - 3, 10), FAINT - 30)
    side = round(3 * page.mm)
    patches = _rectangles(runs(tint, side, side), side)
    return [(x, y, w, h) for x, y, w, h in patches if np.mean(page.mask[y : y + h, x : x + w] > 0) < 0.1]


def underlines(page: Page, taken: list[Box], filled: bool) -> list[Box]:
    """The room above each solid or dotted line that is no part of a box and does not cross the page."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(page.mask)
    dots = np.where((stats[:, 3] < 0.7 * page.mm)[labels], page.mask, 0)
    joined = cv2.morphologyEx(grow(dots, 1, 0), cv2.MORPH_CLOSE, np.ones((1, round(1.5 * page.mm) | 1), np.uint8))
    lines = runs(joined | page.mask, 1, round(SHORTEST_LINE * page.mm))
    lines = cv2.subtract(lines, grow(runs(lines, 1, round(0.8 * lines.shape[1])), 2, 0))
    lines[: len(lines) // 14] = lines[-(len(lines) // 20) :] = 0  # corner marks, and rules of headers and footers
    for x, y, width, height in (_padded(box, round(page.mm)) for box in taken):
        for edge in (y, y + height - round(2 * page.mm)):
            lines[max(edge, 0) : edge + round(2 * page.mm), max(x, 0) : x + width] = 0
    boxes = []
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(lines)[2][1:].tolist():
        under = page.mask[y + height + 1 : y + height + 4, x : x + width]
        thin = height < 1.2 * page.mm + 0.005 * width and np.count_nonzero(under) < 0.5 * under.size
        if thin and SHORTEST_LINE * page.mm <= width < 0.8 * lines.shape[1]:
            over = page.mask[max(y - round(8 * page.mm), 0) : y, x : x + width][::-1]
            busy = np.count_nonzero(over, axis=1) > (0.5 if filled else 0.08) * width
            busy[: round(0.4 * page.mm)] = False
            room = int(np.argmax(np.append(busy, True)))
            if room >= 2 * page.mm:
                boxes.append((x, y - room, width, room))
    return boxes
