"""Estimates the homography from a blank form to a scan, by Lucas-Kanade tracking or SIFT matches, and RANSAC."""

from functools import cached_property

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import darkness

THUMBNAIL = 420  # pixels on the longer side of the images that are tracked
LANDMARKS = 90
SIGNATURE = 96  # pixels on a side of the square images whose spectra are compared
KEYPOINTS = 1500
KEYPOINT_SIDE = 560  # keypoints are sought in an image with the area of a square this many pixels wide
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * SIGNATURE - 0.5
BLOCK = 24  # thumbnail pixels on a side of the parts whose likeness is judged


def shrink(grey: Array, factor: int) -> Array:
    """Averages blocks of `factor` pixels square. Halving is much the fastest, so it goes first."""
    while factor > 1 and min(grey.shape) >= factor:
        step = 2 if factor % 2 == 0 else factor
        rows, columns = grey.shape[0] // step, grey.shape[1] // step
        grey = cv2.resize(grey[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA)
        factor //= step
    return grey


def scaling(factor: float) -> Array:
    """The 3x3 map from an image's pixels to those of a copy `factor` times as large."""
    offset = (factor - 1) / 2
    return np.array([[factor, 0, offset], [0, factor, offset], [0, 0, 1]])


def transform(points: Array, matrix: Array) -> Array:
    """(n, 2) points through a 3x3 map."""
    return cv2.perspectiveTransform(points.astype(np.float32)[None], matrix)[0]


def pull(image: Array, matrix: Array, shape: tuple[int, ...], outside: int) -> Array:
    """The image of this `shape` whose pixel p is `image` at matrix·p."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, matrix, shape[::-1], flags=flags, borderValue=outside)


class Sheet:
    """A page, with the reduced copies of it that registration works on."""

    def __init__(self, grey: Array) -> None:
        self._copies = {1: grey}
        self.shape = grey.shape
        self.factor = 2 ** max(round(np.log2(np.sqrt(grey.size) * 1.15 / THUMBNAIL)), 0)
        self.thumbnail = darkness(self.reduced(self.factor), 9)

    def reduced(self, factor: int) -> Array:
        """The page at 1/`factor` of its size."""
        if factor not in self._copies:
            source = factor // 2 if factor % 2 == 0 else 1
            self._copies[factor] = shrink(self.reduced(source), factor // source)
        return self._copies[factor]

    def view(self, matrix: Array, shape: tuple[int, ...]) -> Array:
        """Like `pull`, but from a copy small enough that no thin stroke is skipped."""
        centre = np.array(shape[::-1]) / 2 + np.array([[0, 0], [1, 0], [0, 1]])
        moved = transform(centre, matrix)
        step = np.nan_to_num(np.linalg.norm(moved[1:] - moved[0], axis=1).min())
        factor = int(np.clip(step + 0.3, 1, 32))
        return pull(self.reduced(factor), scaling(1 / factor) @ matrix, shape, 255)

    @cached_property
    def edges(self) -> Array:
        """(4, 2) the thumbnail's corners, clockwise."""
        return ((SQUARE + 0.5) / SIGNATURE * self.thumbnail.shape[::-1] - 0.5).astype(np.float32)

    @cached_property
    def outline(self) -> Array:
        """(4, 2) the corners, clockwise, of the smallest rectangle round the print. Specks and edges are left out."""
        count, labels, stats, _ = cv2.connectedComponentsWithStats((self.thumbnail > 40).view(np.uint8))
        x, y, width, height, area = stats.T
        rows, columns = labels.shape
        at_edge = (x == 0) | (y == 0) | (x + width == columns) | (y + height == rows)
        kept = (
            (np.arange(count) > 0)
            & (area >= 12)
            & ~(at_edge & (area < 4 * (width + height)) & (width * height < labels.size / 2))
        )
        points = cv2.findNonZero(kept.view(np.uint8)[labels])
        if points is None or np.ptp(points.reshape(-1, 2), axis=0).min() < BLOCK:
            return self.edges
        corners = cv2.boxPoints(cv2.minAreaRect(points))
        return np.roll(corners, -corners.sum(axis=1).argmin(), axis=0)

    def signature(self, corners: Array) -> tuple[Array, Array]:
        """The half-whitened spectrum of what lies within these corners, and the map from its square to them."""
        frame = cv2.getPerspectiveTransform(SQUARE, corners)
        square = shrink(pull(self._blurred, scaling(0.5) @ frame @ scaling(0.5), (2 * SIGNATURE,) * 2, 0), 2)
        spectrum = np.fft.rfft2(np.sqrt(square, dtype=np.float32))
        spectrum[0, 0] = 0
        spectrum /= np.sqrt(np.abs(spectrum)) + 1e-6
        return spectrum / (np.linalg.norm(spectrum) + 1e-6), frame

    @cached_property
    def _blurred(self) -> Array:
        return shrink(self.thumbnail, 2)

    @cached_property
    def keypoints(self) -> tuple[Array, Array]:
        """SIFT points in the thumbnail's pixels, largest first, and their descriptors of unit length."""
        finer = self.reduced(max(self.factor // 2, 1))
        scale = min(KEYPOINT_SIDE / np.sqrt(finer.size), 1)
        small = cv2.resize(finer, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        points, looks = cv2.SIFT.create(KEYPOINTS).detectAndCompute(small, None)
        if looks is None:
            return np.zeros((0, 2)), np.zeros((0, 128), np.float32)
        order = np.argsort([-point.size for point in points], kind="stable")
        places = (np.array([point.pt for point in points]) + 0.5) / scale / min(self.factor, 2) - 0.5
        return places[order], np.sqrt(looks / (looks.sum(axis=1, keepdims=True) + 1))[order]


class Registrar:
    """Lays one blank over scans. Guesses are maps between thumbnails; a placement maps whole pages."""

    def __init__(self, blank: Array) -> None:
        self.blank = Sheet(blank)
        self.landmarks = corners_of(self.blank.thumbnail, LANDMARKS, max(self.blank.thumbnail.shape) / 25)
        if len(self.landmarks) < 12:
            self.landmarks = corners_of(self.blank.thumbnail, LANDMARKS, 4)

    def pairs(self, scan: Sheet, most: int = KEYPOINTS) -> tuple[Array, Array]:
        """Places on the blank and on the scan that look alike, and like nothing else."""
        (ours, our_looks), (theirs, their_looks) = self.blank.keypoints, scan.keypoints
        if len(theirs) < 2:
            return ours[:0], theirs[:0]
        alike = our_looks[:most] @ their_looks.T
        rows, best = np.arange(len(alike)), alike.argmax(axis=1)
        distance = 1 - alike[rows, best]
        alike[rows, best] = 0
        kept = distance < 0.7 * (1 - alike.max(axis=1))
        return ours[:most][kept], theirs[best[kept]]

    def by_keypoints(self, scan: Sheet) -> Array | None:
        """A guess that finds the form at any angle and size, but takes many times as long as correlation."""
        return _fit(*self.pairs(scan), 2.5, rounds=5000)

    def place(self, scan: Sheet, guess: Array) -> tuple[Array, float] | None:
        """Corrects a guess by following the blank's corners onto the scan. Gives the placement and its likeness."""
        ours = self.blank.thumbnail
        for levels, tolerance in ((2, 1.5), (1, 1.0), (0, 0.8)):
            theirs = pull(scan.thumbnail, guess, ours.shape, 0)
            correction = _fit(*follow(ours, theirs, self.landmarks, levels), tolerance)
            if correction is None:
                return None
            guess = guess @ correction
            if np.abs(transform(self.landmarks, correction) - self.landmarks).max() < 1:
                break
        if not _is_a_view(transform(self.blank.edges, guess)):
            return None
        likeness = _likeness(ours, pull(scan.thumbnail, guess, ours.shape, 0))
        return scaling(scan.factor) @ guess @ scaling(1 / self.blank.factor), likeness


def corners_of(dark: Array, most: int, spacing: float) -> Array:
    """(n, 2) the places in the print that are easiest to follow."""
    corners = cv2.goodFeaturesToTrack(dark, most, 0.01, spacing, blockSize=5)
    return np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)


def follow(ours: Array, theirs: Array, points: Array, levels: int, window: int = 16) -> tuple[Array, Array]:
    """Those of the (n, 2) points that can be followed from one image to the other, and where they arrive."""
    if not len(points):
        return points, points
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        ours, theirs, points, points.copy(), winSize=(window, window), maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
    )  # fmt: skip
    return points[found.ravel() > 0], moved[found.ravel() > 0]


def _fit(source: Array, target: Array, tolerance: float, rounds: int = 300) -> Array | None:
    if len(source) < 4:
        return None
    if len(source) >= 8:
        return cv2.findHomography(source, target, cv2.RANSAC, tolerance, maxIters=rounds)[0]
    affine = cv2.estimateAffine2D(source, target, ransacReprojThreshold=tolerance)[0]
    return None if affine is None else np.vstack([affine, [0, 0, 1]])


def _is_a_view(corners: Array) -> bool:
    """Whether a page could look like this: neither mirrored, folded nor shrunk to nothing."""
    sides = np.roll(corners, -1, axis=0) - corners
    following = np.roll(sides, -1, axis=0)
    return bool((sides[:, 0] * following[:, 1] - sides[:, 1] * following[:, 0] > BLOCK**2).all())


def _likeness(ours: Array, theirs: Array) -> float:
    """The share of the blank's printed blocks with which the scan's correlate."""
    a, b = (shrink(image, 2).astype(np.float32) for image in (ours, theirs))
    mean_a, mean_b, aa, bb, ab = (shrink(image, BLOCK // 2) for image in (a, b, a * a, b * b, a * b))
    spread_a, spread_b = aa - mean_a**2, bb - mean_b**2
    printed = spread_a > 0.05 * spread_a.max()
    agree = ab - mean_a * mean_b > 0.5 * np.sqrt(np.abs(spread_a * spread_b)) + 0.1
    return float(agree[printed].mean()) if printed.any() else 0.0
