"""Renders PDF files into grey pages."""

import math
import threading
from contextlib import closing
from typing import BinaryIO

import numpy as np
import pypdfium2

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake.limits import Limits
from samehand.stages.arrays import Array

SCALE = 300 / 72  # a PDF counts as 300 dpi
POSTER = 1.2e6  # square points: a little more than A3
SCAN = 1e6  # pixels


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
            self.count = len(self.document)
        try:
            limits.check_pages(self.count)
        except ScanError:
            self.close()
            raise

    def page(self, index: int) -> Array:
        """The page as uint8 grey."""
        with _pdfium, closing(self.document[index]) as page:
            scale = self._scale(page)
            self.limits.check_pixels(*(side * scale for side in page.get_size()))
            with closing(page.render(scale=scale, grayscale=True)) as bitmap:
                return np.array(bitmap.to_numpy()).squeeze()

    def close(self) -> None:
        """Frees the document."""
        with _pdfium:
            self.document.close()

    def _scale(self, page: pypdfium2.PdfPage) -> float:
        """Pixels to a point. A scan whose false dpi made a poster of it is not enlarged."""
        sizes = [image.get_px_size() for image in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])]
        for size in sizes:
            self.limits.check_pixels(*size)
        area = math.prod(page.get_size())
        scanned = max(map(math.prod, sizes), default=0)
        return min(math.sqrt(scanned / area), SCALE) if area > POSTER and scanned > SCAN else SCALE
