"""Images as the ledger holds them."""

import cv2
import numpy as np

from samehand.stages.arrays import Array
from samehand.stages.segmentation.glyphs import GLYPH


def to_png(grey: Array) -> bytes:
    """A uint8 image, losslessly."""
    return cv2.imencode(".png", grey)[1].tobytes()


def from_png(data: bytes) -> Array:
    """The inverse of `to_png`."""
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE))


def glyphs_to_png(glyphs: Array) -> bytes | None:
    """(n, GLYPH, GLYPH) glyphs, one above another."""
    return to_png(glyphs.reshape(-1, GLYPH)) if len(glyphs) else None


def glyphs_from_png(data: bytes | None) -> Array:
    """The inverse of `glyphs_to_png`."""
    return from_png(data).reshape(-1, GLYPH, GLYPH) if data else np.zeros((0, GLYPH, GLYPH), np.uint8)
