"""Handwriting fonts as writers: sharp letters, and more ways to shape a character than any one set shows."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from samehand.pipeline.synthesis.hands import Hand, make_hand
from samehand.pipeline.synthesis.pen import CANVAS, CAPITAL
from samehand.stages.arrays import Array

FINE = 4  # characters are drawn this many times too large, then reduced


def font_hand(path: Path, characters: str, pen: float) -> Hand:
    """The font's characters, as a round pen `pen` pixels wide would trace them."""
    digits, letters = sized(path, "8"), sized(path, "E")
    images = [traced(_printed(digits if c.isdigit() else letters, c), round(FINE * pen)) for c in characters]
    return make_hand(path.stem, np.array(images), np.array(list(characters)))


def sized(path: Path, measure: str, height: float = CAPITAL) -> ImageFont.FreeTypeFont:
    """The font at the size that makes this character `height` pixels tall, once reduced."""
    _, top, _, bottom = ImageFont.truetype(path, 100).getbbox(measure)
    return ImageFont.truetype(path, 100 * FINE * height / (bottom - top))


def _printed(font: ImageFont.FreeTypeFont, character: str) -> Array:
    page = Image.new("L", (FINE * CANVAS, FINE * CANVAS))
    left, top, right, bottom = font.getbbox(character)
    ImageDraw.Draw(page).text(((page.width - left - right) / 2, (page.height - top - bottom) / 2), character, 255, font)
    return np.asarray(page)


def traced(printed: Array, pen: int) -> Array:
    """The middle of each stroke, inked again at an even width, and reduced by FINE."""
    depth = cv2.distanceTransform((printed > 100).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    middle = (depth > 0) & (depth > cv2.dilate(depth, np.ones((5, 5), np.uint8)) - 1.3)
    inked = cv2.dilate(middle.view(np.uint8) * np.uint8(255), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pen, pen)))
    return cv2.resize(inked, None, fx=1 / FINE, fy=1 / FINE, interpolation=cv2.INTER_AREA)
