"""Finds the lines of writing in a field, among its borders and the ends of neighbouring rows.

A small fully convolutional network lets each place vote for the middle and the size of the line that runs through it.
The votes are gathered as in a Hough transform, and each line is cut out level and at a standard size.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from samehand.stages.arrays import Array, take
from samehand.stages.ink import darkness, solid
from samehand.stages.onnx import OnnxNetwork
from samehand.stages.records import FieldLines, Region
from samehand.stages.segmentation.line_image import EDGE, HEIGHT, SPREAD, STRIDE, widening, with_full_contrast
from samehand.stages.segmentation.strip import holds_writing
from samehand.stages.segmentation.surroundings import REACH, Band, extended, leaves_out_writing, without_surroundings

SIZES = (2.3, 3.6, 6.0)  # the spreads, in pixels, between which the network sees best, and the one aimed for
LARGEST = 4e6  # pixels that the network is shown
MOST_COLUMNS = 32_000  # in all the lines of one field. A longer line is cut only just past this, to be refused
CORE = 30  # pixels that set the contrast
MARGIN = 2.6  # spreads of paper kept at each end
CLEAR = 1.7  # spreads from its middle within which the edge of the crop cuts a line
BELL = np.exp(-0.5 * (np.arange(-30, 31) / 4) ** 2)  # smooths the middle, at knots two spreads apart
SLOPES = np.array(sorted(np.linspace(-0.14, 0.14, 29), key=abs))


@dataclass(frozen=True)
class Votes:
    """One row for each cell that may lie on a line, in the crop's pixels."""

    x: Array
    y: Array  # the line's middle there
    spread: Array  # the log of its spread
    pitch: Array  # the log of its width for each character, in spreads
    chance: Array


def framed(dark: Array) -> Array:
    """The finder's input: whole cells, within an edge of -1."""
    spare = -np.array(dark.shape) % STRIDE
    scaled = with_full_contrast(dark, CORE) * np.float32(1 / 255)
    return np.pad(scaled, [(EDGE, EDGE + more) for more in spare], constant_values=-1)


class LineFinder:
    """The network gives each cell four numbers: log odds, the cells down to the middle, log spread and log pitch."""

    def __init__(self, onnx: bytes) -> None:
        self.network = OnnxNetwork(onnx)

    def __call__(self, region: Region, spaces: bool) -> tuple[Region, FieldLines]:
        """The field's lines, and its region with what they show: borders to leave out, or writing that they miss.

        A doubtful line is kept only if there is ink, and no other line.
        `spaces` says whether a comb's empty cells matter.
        """
        dark = _picture(region)
        low, aim, high = SIZES
        scale = aim / rough_spread(dark)
        votes = self._votes(dark, scale)
        if len(votes.x) and not low < scale * (spread := _usual_spread(votes)) < high:
            again = self._votes(dark, aim / spread)
            votes = again if len(again.x) else votes
        groups = _whole(_grouped(votes), len(dark))
        sureness = [float(np.sort(group.chance)[-3:].mean()) for group in groups]
        least = min(max(sureness, default=0), 0.5) if holds_writing(region) else 0.5
        lines = [group for group, sure in zip(groups, sureness, strict=True) if sure >= least]
        blobs = cv2.connectedComponentsWithStats(solid(region.ink))[2][1:]
        bands = [extended(_band(line), blobs) for line in lines]
        if region.lone:
            region = replace(region, ink=without_surroundings(region.ink, bands))
        if leaves_out_writing(region.ink, bands):
            region = replace(region, flaw=region.flaw or "some writing lies outside the lines that were read")
        images = [_cut(dark, band, _mean(line, line.pitch)) for band, line in zip(bands, lines, strict=True)]
        surest = min((sure for sure in sureness if sure >= least), default=0)
        return region, FieldLines(images, surest, holds_writing(region), region.cells if spaces else "")

    def _votes(self, dark: Array, scale: float) -> Votes:
        scale = min(scale, 2, (LARGEST / dark.size) ** 0.5)
        size = np.maximum(np.round(np.array(dark.shape[::-1]) * scale), 1).astype(int)
        small = cv2.resize(dark, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        across, down = size / dark.shape[::-1]
        cells = self.network(framed(small)[None, None])[0][0]
        row, column = np.nonzero(cells[0] > -3)
        odds, lower, spread, pitch = cells[:, row, column]
        x, y = (column + 0.5) * STRIDE - EDGE, (row + 0.5 + lower) * STRIDE - EDGE
        return Votes(x / across - 0.5, y / down - 0.5, spread - np.log(down), pitch, 1 / (1 + np.exp(-odds)))


def _picture(region: Region) -> Array:
    """The field's darkness. On a form, that is what lies in its box, and its own writing wherever that strays."""
    if not (region.lone or region.grey):
        return region.ink
    dark = darkness(region.crop, int(np.clip(min(region.crop.shape) // 2, 9, 41)))
    if region.lone:
        return dark
    (x, y, width, height), own = region.inside, cv2.dilate(solid(region.ink), np.ones((3, 3), np.uint8))
    own[y + 2 : y + height - 2, x : x + width] = 1
    return dark * own


def rough_spread(dark: Array) -> float:
    """A first guess, from the heights of the connected components that are neither specks nor rules."""
    strokes = cv2.threshold(dark, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
    _, _, width, height, area = cv2.connectedComponentsWithStats(strokes)[2][1:].T
    fit = (height > 4) & (height < 0.93 * len(dark)) & (width < 8 * height) & (area > 1.2 * np.maximum(width, height))
    if not fit.any():
        return max(len(dark) / 9, 2)
    return max(float(np.quantile(height[fit], 0.5, weights=np.sqrt(area[fit]), method="inverted_cdf")) / 4, 2)


def _mean(votes: Votes, logs: Array) -> float:
    """The geometric mean, in which surer votes count for more."""
    return float(np.exp(np.average(logs, weights=votes.chance**2)))


def _usual_spread(votes: Votes) -> float:
    return _mean(votes, votes.spread)


def _grouped(votes: Votes) -> list[Votes]:
    """The votes of each line, from the top: the peaks of their projection at the slope that makes it sharpest."""
    if not len(votes.x):
        return []
    spread, weight = _usual_spread(votes), votes.chance**2

    def projection(slope: float) -> tuple[Array, Array]:
        bins = (votes.y - slope * votes.x) / spread * 2
        bins = (bins - bins.min()).astype(int)
        return bins, np.convolve(np.bincount(bins, weight), [1, 2, 3, 2, 1])[2:-2]

    bins, profile = max(map(projection, SLOPES), key=lambda pair: (pair[1] ** 2).sum())
    peaks: list[int] = []
    for peak in np.argsort(-profile).tolist():
        is_peak = profile[peak] > 0 and profile[peak] == profile[max(peak - 2, 0) : peak + 3].max()
        if is_peak and all(abs(peak - other) > 2.6 * REACH for other in peaks):
            peaks.append(peak)
    distance = np.abs(bins[:, None] - np.sort(peaks))
    nearest = np.where(distance.min(axis=1) <= 2 * REACH, distance.argmin(axis=1), -1)
    return [take(votes, nearest == line) for line in np.unique(nearest[nearest >= 0])]


def _whole(groups: list[Votes], rows: int) -> list[Votes]:
    """The lines without those that the crop's top or bottom runs through, unless it runs through them all."""
    middles = np.array([np.average(group.y, weights=group.chance**2) for group in groups])
    room, surest = np.minimum(middles, rows - 1 - middles), [group.chance.max() > 0.5 for group in groups]
    if not any(surest):
        return groups
    best = int(np.argmax(np.where(surest, room, -np.inf)))
    least = min(CLEAR * _usual_spread(groups[best]), room[best])
    return [group for group, own in zip(groups, room, strict=True) if own >= least]


def _band(votes: Votes) -> Band:
    """The line's middle is a kernel regression of the votes."""
    weight, spread = votes.chance**2, _usual_spread(votes)
    ends = votes.x[votes.chance >= min(0.3, votes.chance.max())]
    knots = ((votes.x - votes.x.min()) / (2 * spread)).astype(int)
    total, mass = (np.convolve(np.bincount(knots, w), BELL)[30:-30] for w in (weight * votes.y, weight))
    known = np.flatnonzero(mass > 1e-6)
    x = np.linspace(ends.min(), ends.max(), len(mass) + 1)
    return Band(x, np.interp(x, votes.x.min() + (known + 0.5) * 2 * spread, total[known] / mass[known]), spread)


def _cut(dark: Array, band: Band, pitch: float) -> Array:
    """The line, level and at the word network's size."""
    down = SPREAD / band.spread
    across, left = down * widening(pitch), band.x[0] - MARGIN * band.spread
    width = min((band.x[-1] + MARGIN * band.spread - left) * across, MOST_COLUMNS + 1)
    x = left + np.arange(STRIDE * int(np.ceil(width / STRIDE))) / across
    y = np.interp(x, band.x, band.middle) + (np.arange(HEIGHT)[:, None] - HEIGHT / 2) / down

    # Sampling alone would skip thin strokes, so a larger picture is averaged down first.
    start, top = (int(np.clip(at.min() - 2, 0, side - 1)) for at, side in ((x, dark.shape[1]), (y, len(dark))))
    part = dark[top : max(int(y.max()) + 3, top + 1), start : max(int(x.max()) + 3, start + 1)]
    size = np.maximum(np.round(np.minimum([across, down], 1) * part.shape[::-1]), 1).astype(int)
    fx, fy = size / part.shape[::-1]
    part = cv2.resize(part, size.tolist(), interpolation=cv2.INTER_AREA)
    map_x, map_y = ((x - start + 0.5) * fx - 0.5).astype(np.float32), ((y - top + 0.5) * fy - 0.5).astype(np.float32)
    paper = float(np.median(part[::2, ::2]))
    image = cv2.remap(part, np.tile(map_x, (HEIGHT, 1)), map_y, cv2.INTER_CUBIC, borderValue=paper)
    return with_full_contrast(image)
