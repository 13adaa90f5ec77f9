"""Decodes image files into grey pages."""

import io
import itertools
import math
import warnings
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake.jpeg import mended
from samehand.pipeline.intake.limits import Limits
from samehand.pipeline.intake.signatures import MULTI_PAGE, refusal
from samehand.stages.arrays import Array

PILLOW_NAMES = {"PNM": "PPM", "HEIC": "HEIF", "JPEG 2000": "JPEG2000"}
SUBFILE_TYPE, REDUCED = 254, 1  # the TIFF tag, and its flag for a smaller copy of a page
Image.MAX_IMAGE_PIXELS = None  # Limits does this job, with a message that names the setting


class ImageFile:
    """An image of one page, or a TIFF or HEIC of many."""

    def __init__(self, file: BinaryIO, name: str, limits: Limits) -> None:
        """`name` is the file's format."""
        self.limits = limits
        if name == "HEIC":
            import pi_heif  # only these pay for this import

            pi_heif.register_heif_opener()
        try:
            with warnings.catch_warnings(action="ignore"):
                file = io.BytesIO(mended(file.read(), limits)) if name == "JPEG" else file
                self.image = Image.open(file, formats=[PILLOW_NAMES.get(name, name)])
                self.frames = self._frames() if name in MULTI_PAGE else [0]
        except UnidentifiedImageError as error:
            raise ScanError(refusal(name)) from error
        self.count = len(self.frames)

    def _frames(self) -> list[int]:
        """Those that are no thumbnails. A last one whose directory is damaged is among them, to get its own error."""
        frames, reduced, largest = [], {}, 0
        for index in itertools.count():
            try:
                self.image.seek(index)
            except EOFError:
                break
            except (OSError, SyntaxError, TypeError, ValueError, KeyError):
                frames.append(index)
                break
            frames.append(index)
            largest = max(largest, area := math.prod(self.image.size))
            if getattr(self.image, "tag_v2", {}).get(SUBFILE_TYPE, 0) & REDUCED:
                reduced[index] = area
            self.limits.check_pages(max(len(frames) - len(reduced), len(reduced)))
        return [index for index in frames if index not in reduced or 2 * reduced[index] > largest]

    def page(self, index: int) -> Array:
        """The page as uint8 grey, upright, with square pixels."""
        with warnings.catch_warnings(action="ignore"):
            image = self.image
            image.seek(self.frames[index])
            self.limits.check_pixels(*image.size)
            across, down = (float(dots) for dots in image.info.get("dpi", (1, 1)))
            if image.format in ("JPEG", "MPO"):
                image.draft("L", image.size)  # decodes the brightness alone
            image.load()
            size = image.size
            ImageOps.exif_transpose(image, in_place=True)
            grey = to_grey(image)
        squash = across / down if across > 0 and down > 0 else 1
        if 1.2 < max(squash, 1 / squash) < 2.5:  # a fax
            fx, fy = (max(1 / squash, 1), max(squash, 1))[:: 1 if image.size == size else -1]
            grey = cv2.resize(grey, None, fx=fx, fy=fy)
        return grey

    def close(self) -> None:
        """Frees the image."""
        self.image.close()


def to_grey(image: Image.Image) -> Array:
    """Any mode of image as uint8 grey. What is transparent becomes paper."""
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these to white
        deep = np.asarray(image, np.float32)
        grey = cv2.convertScaleAbs(deep, alpha=255 / (float(deep.max()) or 1))
        return cv2.bitwise_not(grey) if getattr(image, "tag_v2", {}).get(262) == 0 else grey
    if image.has_transparency_data:
        image = image if image.mode in ("RGBA", "LA") else image.convert("RGBA")
        ink = cv2.bitwise_not(_pixels(image.convert("L")))
        return cv2.bitwise_not(cv2.multiply(ink, _pixels(image.getchannel("A")), scale=1 / 255))
    if image.mode not in ("1", "L"):
        image = image.getchannel("L") if image.mode == "LAB" else image.convert("L")
    return _pixels(image)


def _pixels(image: Image.Image) -> Array:
    """A 1-bit or grey image, copied straight into an array. Pillow's own export copies it twice."""
    grey = np.empty(image.size[::-1], np.uint8)
    image.load()
    Image.frombuffer("L", image.size, grey, "raw", "L", 0, 1).im.paste(image.im, (0, 0, *image.size))
    return grey
