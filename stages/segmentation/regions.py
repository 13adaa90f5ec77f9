"""Makes each field's region from a registered scan: its picture, its writing, and what a person must look at."""

from dataclasses import replace

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES
from samehand.stages.ink import SOLID, levels
from samehand.stages.records import Box, Region
from samehand.stages.registration.homography import transform
from samehand.stages.registration.printed import above, grain, grow
from samehand.stages.registration.template import RegisteredPage
from samehand.stages.segmentation.blobs import Blobs
from samehand.stages.segmentation.cover import clear_of, cover, darkening, shade, snapped
from samehand.stages.segmentation.flaws import blacked_out, comb_cells, has_traces, page_flaws, struck_through
from samehand.stages.singlet.marks import MARK

PALE = 26  # of 255: parts of writing that is no darker may have been lost
PALER = 0.5  # of the pen: fainter print in a box is left for the word network to ignore
BLACK = 240  # writing this dark needs no stretching


def field_regions(page: RegisteredPage, ink: Array) -> list[Region]:
    """One for each of the template's fields. `ink` is the page's darkness after dropout."""
    template, blobs = page.template, Blobs(page, ink)
    hidden, written = blacked_out(page), blobs.any(blobs.large)
    flaws = page_flaws(page, blobs, hidden)
    struck = blobs.any(struck_through(blobs, template.height))
    margin, regions = template.margin, []
    for index, (field, box) in enumerate(zip(template.fields, _on_scan(page), strict=True)):
        left, top, right, bottom = template.corners[index].tolist()
        window = np.s_[top - margin : bottom + margin, left - margin : right + margin]
        inside = (margin, margin, right - left, bottom - top)
        inked = bool(written[index] or hidden[index])
        region = Region(box, page.grey[window], blobs.writing(index, window), inside, inked=inked, flaw=flaws[index])
        content = TYPES[field.type].content
        if content == "writing":
            region = _with_writing(region, page, blobs, index, bool(struck[index]))
        elif content == "marks":
            region = _with_marks(region, page, blobs, index)
        elif content == "code":
            region = _with_barcode(region, page, index)
        regions.append(region)
    return regions


def _with_writing(region: Region, page: RegisteredPage, blobs: Blobs, index: int, struck: bool) -> Region:
    ink, flaw = region.ink, region.flaw or ("a line runs through the writing" if struck else None)
    pen = _pen(ink, page.grain)
    if pen < 2 * PALE and region.inked:
        ink = _with_traces(region, page, blobs, index)
        flaw = flaw or ("the writing is very faint" if pen < PALE else None)
    left, top, right, bottom = page.template.corners[index].tolist()
    box = np.s_[top:bottom, left:right]
    if not region.inked and has_traces(blobs.ink[box], page.template.print.near[box], page.grain):
        flaw = flaw or "there may be writing too faint to read"
    if 0 < pen < BLACK:
        ink = cv2.convertScaleAbs(ink, alpha=255 / max(pen, PALE))
    x, y, width, _ = region.inside
    if page.template.print.level[top - 2, (left + right) // 2] and ink[y - 2, x : x + width].max() > SOLID:
        flaw = flaw or "the box's top line may hide a stroke, such as the bar of a 7"
    count = page.template.fields[index].cells
    within = np.s_[top + 3 : bottom - 3, left + 3 : right - 3]
    printed = page.template.print.solid[within].any() or page.template.dark[within].max(initial=0) > PALER * pen
    grey = 0 < pen < BLACK and not printed
    return replace(region, ink=ink, flaw=flaw, cells=comb_cells(ink, region.inside, count) if count else "", grey=grey)


def _pen(ink: Array, floor: float) -> int:
    """The darkness of the strokes' cores, which a few darker specks do not change; 0 if there are none."""
    if cv2.countNonZero(above(ink, BLACK)) > 0.15 * cv2.countNonZero(ink):  # much quicker than the histogram
        return 255
    counts = levels(ink)
    faint = counts[min(int(floor), 255)]
    return int(np.searchsorted(counts, faint + 0.85 * (counts[-1] - faint))) if counts[-1] > faint else 0


def _with_traces(region: Region, page: RegisteredPage, blobs: Blobs, index: int) -> Array:
    """The writing with every trace in its box, since pale strokes fall apart."""
    left, top, right, bottom = page.template.corners[index].tolist()
    box, printed = np.s_[top:bottom, left:right], page.template.print
    traces = cv2.subtract(blobs.ink[box], printed.lines[box] | grow(printed.solid[box], 1, 1))
    traces &= grow(cv2.medianBlur(above(traces, grain(traces) / 2), 3), 1, 1)
    return cv2.max(region.ink, np.pad(traces, page.template.margin))


def _with_marks(region: Region, page: RegisteredPage, blobs: Blobs, index: int) -> Region:
    template = page.template
    places = template.parts(index)
    covers = [_cover(page, blobs, index, place, place) for place in places]
    for number in np.flatnonzero(covers):  # it may be the box's own edge, a little off its place
        covers[number] = _cover(page, blobs, index, places[number], snapped(page.grey, template.grey, places[number]))
    around = np.array(places) + np.array([-1, -1, 1, 1]) * 0.3 * min(places[0][2] - places[0][0], template.height)
    beside = (blobs.loose_within(around) & (np.array(covers) < MARK)).any()
    return replace(
        region, cover=tuple(covers), flaw=region.flaw or ("there is a mark beside the box" if beside else None)
    )


def _cover(page: RegisteredPage, blobs: Blobs, index: int, on_blank: list[int], on_scan: list[int]) -> float:
    ours, theirs = (np.s_[top:bottom, left:right] for left, top, right, bottom in (on_blank, on_scan))
    shades = shade(page.grey, on_scan), shade(page.template.grey, on_blank)
    free = clear_of(page.template.print.near[ours])
    strokes = cover(blobs.writing(index, theirs), page.dark[theirs], shades[0] - shades[1], free)
    rows, columns = free.shape
    lettered = not free[rows // 3 : -(rows // 3), columns // 3 : -(columns // 3)].all()
    return max(strokes, darkening(*shades)) if lettered else strokes


def _with_barcode(region: Region, page: RegisteredPage, index: int) -> Region:
    """A barcode needs every pixel that the scan has, so it is cut from there, unturned."""
    x, y, width, height = region.box
    pad = min(width, height) // 4
    crop = page.scan.reduced(1)[max(y - pad, 0) : max(y + height + pad, 0), max(x - pad, 0) : max(x + width + pad, 0)]
    if not crop.size:
        return region
    left, top, right, bottom = page.template.corners[index].tolist()
    on_blank = bool(np.mean(page.template.print.mask[top:bottom, left:right] > 0) > 0.15)
    inside = (min(x, pad), min(y, pad), width, height)
    return replace(region, crop=crop.copy(), ink=np.zeros_like(crop), inside=inside, inked=region.inked or on_blank)


def _on_scan(page: RegisteredPage) -> list[Box]:
    """For each field, the upright box on the scan that holds it."""
    x, y, width, height = page.template.boxes.T
    corners = np.stack([x, y, x + width, y, x, y + height, x + width, y + height], axis=1)
    moved = transform(corners.reshape(-1, 2), page.matrix).reshape(-1, 4, 2)
    least = moved.min(axis=1)
    return list(map(tuple, np.hstack([least, moved.max(axis=1) - least]).round().astype(int).tolist()))
