"""Linear and two-dimensional barcodes, printed or stuck on."""

from dataclasses import replace
from typing import Any

import cv2

from samehand.stages.arrays import Array
from samehand.stages.field.types.base import TEXT_KEYS, direct_reading, unwritten
from samehand.stages.form import Field
from samehand.stages.records import Reading, Region

LARGE = 1_000_000  # pixels: a smaller picture is also tried enlarged, which parts bars that are a pixel wide


def _look(region: Region, field: Field) -> Reading:
    for scale in (1, 2, 3) if region.crop.size < LARGE else (1,):
        picture = cv2.resize(region.crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        if codes := sorted(_codes(picture).items()):
            (text, other), several = codes[0], "there are several barcodes" if codes[1:] else None
            if other and not several:
                return replace(
                    direct_reading(text, 0.5, f"the bars may also mean {other}"), alternatives=[(other, 0.5)]
                )
            return direct_reading(text, 0.9999 / len(codes), several)
    return direct_reading("", 0, "no barcode can be decoded") if region.inked else direct_reading("", 0.999)


def _codes(picture: Array) -> dict[str, str | None]:
    """The text printed under each code, with any other that is as likely.

    Nothing in Code 39's bars says whether `+B` stands for a small b, as it does in its full-ASCII mode.
    """
    import zxingcpp  # only forms with barcodes pay for this import

    kinds, found = zxingcpp.BarcodeFormat, zxingcpp.read_barcodes(picture)
    recoded = [code for code in found if code.format in (kinds.Code39Ext, kinds.Code32)]
    texts: dict[str, str | None] = {_printed(code): None for code in found if code not in recoded}
    for code in zxingcpp.read_barcodes(picture, formats=zxingcpp.BarcodeFormats(kinds.Code39Std)) if recoded else ():
        texts[code.text] = next((one.text for one in recoded if one.text != one.text.upper()), None)
    return texts


def _printed(code: Any) -> str:
    """The decoder gives UPC-A and UPC-E as the thirteen digits of an EAN."""
    if code.format.name == "UPCE":
        return code.extra["UPCE"]
    return code.text.removeprefix("0") if code.format.name == "EAN13" else code.text


TYPES = {"barcode": unwritten("code", _look, lambda text, field: text, TEXT_KEYS)}
