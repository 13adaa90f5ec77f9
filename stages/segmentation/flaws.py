"""Signs in a field's ink that no reading of its characters would show."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.ink import solid
from samehand.stages.records import Box
from samehand.stages.registration.printed import above, grow
from samehand.stages.registration.template import RegisteredPage
from samehand.stages.segmentation.blobs import Blobs

STEP = 4  # pixels between the samples that look for patches
OVERFLOW = 0.45  # box heights by which writing may pass a box's ends
SLOPES = np.linspace(-0.36, 0.36, 13)
STRIKE = 1.5  # the least length of a strike, in heights of the writing


def _patches(grey: Array, height: int) -> Array:
    """255 on dark areas too broad to be strokes, which would otherwise pass for shaded paper."""
    broad = grow(grey[::STEP, ::STEP], *[max(height // (5 * STEP), 1)] * 2)
    return cv2.compare(broad, grow(broad, *[height // STEP] * 2) // 3, cv2.CMP_LT)


def blacked_out(page: RegisteredPage) -> Array:
    """(fields,) whether each holds a dark patch that the blank has not."""
    template = page.template
    patches = _patches(page.grey, template.height)
    if cv2.countNonZero(patches):
        patches = cv2.subtract(patches, grow(_patches(template.grey, template.height), 2, 2))
    return np.bincount(template.owner[::STEP, ::STEP][patches > 0], minlength=len(template.fields) + 1)[1:] > 1


def page_flaws(page: RegisteredPage, blobs: Blobs, hidden: Array) -> list[str | None]:
    """For each field, the first thing wrong with where its box or its writing lies."""
    template = page.template
    left, top, right, bottom = template.corners.T
    x0, y0, x1, y1 = blobs.field_extents()
    reach, margin = OVERFLOW * template.height, template.margin
    beyond = (x0 < left - reach) | (x1 > right + reach) | (y0 < top - margin) | (y1 > bottom + 1.3 * margin)
    inset = np.where(blobs.any(blobs.large), (bottom - top) / 4, -reach / 2)  # an empty box may have been missed
    beside = blobs.loose_within(np.column_stack([left - reach, top + inset, right + reach, bottom - inset]))
    tests = {
        "the box runs off the edge of the scan": page.clipped,
        "the printed box is not where the blank has it": page.astray,
        "part of the box is blacked out or covered": hidden & template.written,
        "the writing overflows the box": (beyond | beside) & template.written,
        "the writing runs into another field": blobs.any(blobs.large & blobs.shared),
    }
    flaws: list[str | None] = [None] * len(left)
    for flaw, failed in tests.items():
        for index in np.flatnonzero(failed):
            flaws[index] = flaws[index] or flaw
    return flaws


def struck_through(blobs: Blobs, box_height: int) -> Array:
    """(blobs,) whether each is crossed by a straight line that is far longer than any character's."""
    left, top, right, bottom = blobs.extent
    lengths = np.maximum(STRIKE * (bottom - top), box_height).astype(int)
    struck = blobs.large & (right - left > lengths)
    for blob in np.flatnonzero(struck).tolist():
        struck[blob] = _has_strike(blobs.mask(blob)[:, ::2], int(lengths[blob]) // 2)
    return struck


def _has_strike(mask: Array, length: int) -> bool:
    """Levels every second column of a blob for each slope, and looks for a long run with writing on both sides."""
    rows, columns = mask.shape
    rises = np.rint(2 * SLOPES[:, None, None] * np.arange(-columns / 2, columns / 2)).astype(np.int32)
    heights = (np.arange(rows + 2, dtype=np.int32)[:, None] + rises).clip(0, rows + 1)
    padded = cv2.copyMakeBorder(mask, 1, 1, 0, 0, cv2.BORDER_CONSTANT)
    levelled = padded.ravel().take(heights * columns + np.arange(columns, dtype=np.int32))
    centres = cv2.erode(levelled.reshape(-1, columns), np.ones((1, length), np.uint8), borderValue=0)
    for line in np.flatnonzero(centres.any(axis=1))[::2].tolist():
        slope, row = divmod(line, rows + 2)
        ink, gap = levelled[slope].sum(axis=1, dtype=int), max(rows // 7, 2)
        if min(ink[: max(row - gap, 0)].sum(), ink[row + gap + 1 :].sum()) > 0.08 * ink.sum():
            return True
    return False


def has_traces(ink: Array, printed: Array, grain: float) -> bool:
    """Whether a box that seems empty shows strokes once the paper's grain is averaged out."""
    smooth = cv2.GaussianBlur(cv2.min(ink, grain), (0, 0), 1.2)
    lifted = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8))
    strokes = cv2.subtract(above(lifted, max(0.35 * grain, 5)), grow(printed, 2, 2))
    stats = cv2.connectedComponentsWithStats(strokes)[2][1:]
    return bool((stats[:, 3] > 0.25 * min(len(ink), 60)).any())


def comb_cells(ink: Array, inside: Box, count: int) -> str:
    """For each cell, `#` if its middle holds a character, `.` if it holds any ink, else a space."""
    x, _, width, height = inside
    strokes = solid(ink)
    bounds = (x + (np.arange(count)[:, None] + [0.2, 0.8]) * width / count).round().astype(int).ravel()
    tall = np.count_nonzero(np.maximum.reduceat(strokes, bounds, axis=1)[:, ::2], axis=0)
    edges = (x + np.arange(count + 1) * width / count).round().astype(int)
    touched = np.add.reduceat(strokes.sum(axis=0, dtype=int), edges)[:-1] > 2
    usual = min(0.6 * tall.max(), 0.3 * height)
    return "".join(
        "#" if rows > max(usual, 0.15 * height) else "." if any_ink else " "
        for rows, any_ink in zip(tall, touched, strict=True)
    )
