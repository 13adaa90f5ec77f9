"""Renders PDF files into grey pages."""

import io
import math
import threading
from contextlib import closing
from typing import BinaryIO

import numpy as np
import pypdfium2

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake.jpeg import mended
from samehand.pipeline.intake.limits import Limits
from samehand.stages.arrays import Array

SCALE = 300 / 72  # a PDF counts as 300 dpi
POSTER = 1.2e6  # square points: a little more than A3
SCAN = 1e6  # pixels
FINEST = 700 / 72  # pixels to a point, beyond which a small page's stated size is taken to be false
CARD = 1.2e5  # square points: A6
UNDECODABLE = "an image on this page of the PDF is damaged, and cannot be decoded"

_pdfium = threading.RLock()  # PDFium is not thread-safe, even across documents


class PdfFile:
    """A PDF of any number of pages. It must be closed, or the garbage collector would do so without the lock."""

    def __init__(self, file: BinaryIO, limits: Limits) -> None:
        self.limits = limits
        with _pdfium:
            try:
                self.document = pypdfium2.PdfDocument(file)
            except pypdfium2.PdfiumError as error:
                if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
                    raise ScanError("the PDF is encrypted: save a copy without the password") from error
                raise ScanError(f"the PDF is damaged or cut short: {error}") from error
            self._show_typed_values()
            self.count = len(self.document)
        try:
            limits.check_pages(self.count)
        except ScanError:
            self.close()
            raise

    def page(self, index: int) -> Array:
        """The page as uint8 grey."""
        with _pdfium, closing(self.document[index]) as page:
            images = list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
            scale = self._scale(page, [image.get_px_size() for image in images])
            self.limits.check_pixels(*(side * scale for side in page.get_size()))
            for image in images:
                self._make_drawable(image)
            with closing(page.render(scale=scale, grayscale=True)) as bitmap:
                grey = np.array(bitmap.to_numpy()).squeeze()
            if np.ptp(grey[::16, ::16]) == 0 and any(map(_is_cut_short, images)):
                raise ScanError(UNDECODABLE)
            return grey

    def close(self) -> None:
        """Frees the document."""
        with _pdfium:
            self.document.close()

    def _show_typed_values(self) -> None:
        """PDFium leaves a fillable form's fields out unless it is asked, and then tints them."""
        self.document.init_forms()
        if self.document.formenv:
            pypdfium2.raw.FPDF_SetFormFieldHighlightAlpha(self.document.formenv, 0)

    def _scale(self, page: pypdfium2.PdfPage, sizes: list[tuple[int, int]]) -> float:
        """Pixels to a point. A scan keeps its own if a false dpi, or a UserUnit, made a poster or a stamp of it."""
        for size in sizes:
            self.limits.check_pixels(*size)
        area = math.prod(page.get_size())
        scanned = max(map(math.prod, sizes), default=0)
        own = math.sqrt(scanned / area)
        if scanned > SCAN and area > POSTER:
            return min(own, SCALE)
        return own if scanned > SCAN and area < CARD and own > FINEST else SCALE

    def _make_drawable(self, image: pypdfium2.PdfImage) -> None:
        """PDFium draws what it cannot decode as white, so such an image is mended or refused."""
        if image.get_filters(skip_simple=True) == ["DCTDecode"]:
            data = bytes(image.get_data(decode_simple=True))
            if (whole := mended(data, self.limits)) is not data:
                image.load_jpeg(io.BytesIO(whole), pages=[image.page], inline=True)
                self.limits.check_pixels(*image.get_px_size())
        if not image.get_metadata().bits_per_pixel:
            raise ScanError(UNDECODABLE)


def _is_cut_short(image: pypdfium2.PdfImage) -> bool:
    """Whether an image that is only compressed has fewer bytes than its pixels need at one bit each."""
    plain = not image.get_filters(skip_simple=True)
    return plain and 8 * len(image.get_data(decode_simple=True)) < math.prod(image.get_px_size())
