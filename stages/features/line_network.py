"""The convolutional network that describes a line: where its characters' centres are, and an embedding of each.

The network judges each place by recognising what is there, so touching, slanted and broken
characters need no rules. Doubtful places stay in the lattice with their odds.
"""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.onnx import OnnxNetwork
from samehand.stages.records import Candidates, Lattice
from samehand.stages.segmentation.glyphs import TRACE, cut_out

FAINTEST = 0.002  # less probable centres are dropped
BORDER = 16  # blank columns at each end: the network was never taught what to say next to its input's edge
ANCHOR = 0.3  # more probable ones get a share of the ink
REACH = 0.7  # strip heights to either side of its centre within which a character's ink lies


class LineNetwork:
    """Runs the network on strips laid end to end."""

    height = 32

    def __init__(self, onnx: bytes) -> None:
        self.network = OnnxNetwork(onnx)

    def propose(self, strips: list[Array], numeric: list[bool]) -> Candidates:
        """The lattice of the strips, which are fields 0, 1, ... `numeric` marks those that hold no letters."""
        bounds = BORDER + np.cumsum([0, *(strip.shape[1] for strip in strips)])
        ends, border = bounds[1:], np.zeros((self.height, BORDER + 3), np.uint8)
        ink = np.hstack([border[:, :BORDER], *strips, border[:, : BORDER + -ends[-1] % 4]])
        logits, frames = (out[0] for out in self.network(ink[None, None] * np.float32(1 / 255)))
        columns = 2 * np.arange(len(logits))
        logits = np.where(
            np.array(numeric)[np.searchsorted(ends[:-1], columns, side="right")], logits[:, 1], logits[:, 0]
        )
        centres, chance = _centres(np.where((columns >= BORDER) & (columns < ends[-1]), logits, -30))
        field = np.searchsorted(ends[:-1], centres, side="right")
        start = np.arange(len(field)) - np.searchsorted(field, field)
        lattice = Lattice(field, start, start + 1, np.log(chance / (1 - chance)), np.zeros(len(field)))

        at = ((centres - 0.5) / 4).clip(0, len(frames) - 1.001)
        share = (at % 1).astype(np.float32)[:, None]
        embedding = frames[at.astype(int)] * (1 - share) + frames[at.astype(int) + 1] * share
        anchors = centres[chance > ANCHOR] if (chance > ANCHOR).any() else np.zeros(1)
        piece = _nearest(anchors, centres)
        glyphs, _, geometry = cut_out(ink, _share_ink(ink, anchors, ends), piece, piece + 1)
        return Candidates(lattice, glyphs, centres - bounds[field], geometry, embedding)


def _centres(logits: Array) -> tuple[Array, Array]:
    """The column and the probability of each character, from logits for every second column.

    A character lights one unbroken run of slots, so its probability is that of a run starting
    anywhere on the hill between two dips.
    """
    lit = 1 / (1 + np.exp(-logits.astype(np.float64).clip(-30, 30)))
    before = np.concatenate([[0], lit[:-1]])
    rising = lit > before
    hill = np.cumsum(rising & ~np.concatenate([[False], rising[:-1]])) - 1
    starts = np.bincount(hill, lit * (1 - before))
    chance = np.minimum(starts, np.maximum(1 - np.exp(np.bincount(hill, np.log1p(-lit))), 0))
    centres = np.bincount(hill, lit * (2 * np.arange(len(lit)) + 0.5)) / np.bincount(hill, lit)
    kept = chance > FAINTEST
    return centres[kept], chance[kept].clip(max=1 - 1e-6)


def _nearest(anchors: Array, columns: Array) -> Array:
    return np.searchsorted((anchors[1:] + anchors[:-1]) / 2, columns)


def _share_ink(ink: Array, anchors: Array, ends: Array) -> Array:
    """Each pixel's anchor, or -1. A blob stays whole unless it is the main ink of several anchors."""
    strokes = ink > TRACE
    count, blobs = cv2.connectedComponents(strokes.view(np.uint8))
    pixels, columns = np.flatnonzero(strokes), np.arange(ink.shape[1])
    x = (pixels.astype(np.uint32) % np.uint32(len(columns))).astype(np.intp)
    blob, near = blobs.take(pixels).astype(np.intp), _nearest(anchors, columns).take(x)
    mass = np.bincount(blob * len(anchors) + near, minlength=count * len(anchors)).reshape(count, -1)
    main, home = mass.argmax(axis=0), mass.argmax(axis=1)
    home[main] = np.arange(len(anchors))
    owner = np.where((np.bincount(main, minlength=count) > 1).take(blob), near, home.take(blob))

    # An anchor's reach ends at its own field's edges.
    field = np.searchsorted(ends[:-1], anchors, side="right")
    left = np.maximum(np.append(0, ends)[field], anchors - REACH * len(ink))
    right = np.minimum(ends[field], anchors + REACH * len(ink))
    pieces = np.full(ink.shape, -1, np.int16)
    pieces.ravel()[pixels] = np.where((x >= left.take(owner)) & (x < right.take(owner)), owner, -1)
    return pieces
