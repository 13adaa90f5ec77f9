"""Linear and two-dimensional barcodes, printed or stuck on."""

import cv2

from samehand.stages.field.types.base import TEXT_KEYS, direct_reading, unwritten
from samehand.stages.form import Field
from samehand.stages.records import Reading, Region

LARGE = 1_000_000  # pixels: a smaller picture is also tried enlarged, which parts bars that are a pixel wide


def _look(region: Region, field: Field) -> Reading:
    import zxingcpp  # only forms with barcodes pay for this import

    for scale in (1, 2, 3) if region.crop.size < LARGE else (1,):
        picture = cv2.resize(region.crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        if texts := sorted({code.text for code in zxingcpp.read_barcodes(picture)}):
            return direct_reading(texts[0], 0.9999 / len(texts), "there are several barcodes" if texts[1:] else None)
    return direct_reading("", 0, "no barcode can be decoded") if region.inked else direct_reading("", 0.999)


TYPES = {"barcode": unwritten("code", _look, lambda text, field: text, TEXT_KEYS)}
