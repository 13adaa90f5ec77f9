"""Mends the JPEG files that scanners write while the sheet is still moving, and that libjpeg does not take."""

import io
import re

from PIL import Image

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake.limits import Limits

END = b"\xff\xd9"
LINE_COUNT = b"\xff\xdc\x00\x04"  # the DNL segment, which gives the height after the pixels
SEGMENT = re.compile(rb"\xff([^\x00\xff])(..)", re.DOTALL)
SEQUENTIAL, PROGRESSIVE, SCAN = (b"\xc0", b"\xc1"), b"\xc2", b"\xda"


def mended(data: bytes, limits: Limits) -> bytes:
    """The file with its true height and its end marker; the same object if it has both.

    Raises ScanError if pixels are missing too.
    """
    at, frame = 2, None
    while (segment := SEGMENT.search(data, at)) and segment[1] != SCAN:
        frame = segment if segment[1] in (*SEQUENTIAL, PROGRESSIVE) else frame
        at = segment.start() + 2 + int.from_bytes(segment[2])
    if not (segment and frame):
        return data
    end = data.find(END, at)
    if (count := data.find(LINE_COUNT, at, end)) > 0:
        data = data[: frame.end() + 1] + data[count + 4 : count + 6] + data[frame.end() + 3 :]
    if end > 0:
        return data
    data = data.rstrip(b"\0")  # space that was set aside and never filled would decode as pixels
    if frame[1] == PROGRESSIVE or _pixels(data, b"\x00", limits) != _pixels(data, b"\xaa", limits):
        raise ScanError("the JPEG is cut short")
    return data + END


def _pixels(data: bytes, filler: bytes, limits: Limits) -> bytes:
    """The picture when made-up data follows, in every restart interval. Only one that is cut short depends on it."""
    padding = b"".join(filler * 256 + bytes([0xFF, 0xD0 + number]) for number in range(8))
    with Image.open(io.BytesIO(data + padding + END), formats=["JPEG"]) as image:
        limits.check_pixels(*image.size)
        image.draft("L", image.size)
        return image.tobytes()
