"""Finds the files in a stream that holds several back to back. Each is handed on as soon as its last byte is in."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake.jpeg import END, mended
from samehand.pipeline.intake.limits import Limits
from samehand.pipeline.intake.signatures import HEAD, NOT_READ, format_of, refusal

START = re.compile(
    rb"(?P<PNG>\x89PNG\r\n\x1a\n)|(?P<JPEG>\xff\xd8\xff[\xc0-\xfe])|(?P<TIFF>II[*+]\0|MM\0[*+])|(?P<PDF>%PDF-)"
    rb"|(?P<PNM>P[1-6][ \t\r\n]+[#1-9])|(?P<ZIP>PK\x03\x04)"
    rb"|(?P<HEIC>\0\0\0[\x10-\x40]ftyp(?:hei[cx]|mif1))|(?P<AVIF>\0\0\0[\x10-\x40]ftypavif)|(?P<JP2>\0\0\0\x0cjP  )"
)
LONGEST_START = 12
SMALLEST_SCAN = 256  # bytes; fewer after a JPEG are a camera's note, and no lost page
MULTI_PICTURE = 0xB002  # the tag of a JPEG's list of the previews and depth maps that follow it
PADDING = b"\0 \t\r\n"
JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
PNM_NUMBER = re.compile(rb"(?:\s|#[^\r\n]*[\r\n])*+(\d++)\s")
TIFF_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8), 1))  # bytes, by type
TIFF_DATA = {273: 279, 324: 325, 513: 514}  # tags of offsets, and of their byte counts
TIFF_DIRECTORIES = (330, 34665, 34853, 40965)  # tags that point to further directories


class BrokenFileError(Exception):
    """The file stops making sense. The next one may start anywhere from `sound_until` on."""

    def __init__(self, sound_until: int) -> None:
        super().__init__()
        self.sound_until = sound_until


class Splitter:
    """Iterates over a stream's files, giving an error in place of anything that is not one."""

    def __init__(self, stream: io.BufferedIOBase, limits: Limits) -> None:
        self.stream, self.limits = stream, limits
        self.data = bytearray()  # begins with the current file

    def __iter__(self) -> Iterator[bytes | ScanError]:
        reported = False  # the bytes before the next file belong to a fault already reported
        previous, previews = None, list[int]()
        ends = {"PNG": self._png, "JPEG": self._jpeg, "TIFF": self._tiff, "PNM": self._pnm, "PDF": self._pdf}
        ends |= {"ZIP": self._zip} | dict.fromkeys(("HEIC", "AVIF", "JP2"), self._boxes)
        while True:
            kind, junk = self._next_start()
            if junk and not reported and not (previous == "JPEG" and _is_trailer(junk)):
                yield ScanError(_refusal(junk))
            if kind is None:
                return
            item: bytes | ScanError
            try:
                end = ends[kind]()
                item = bytes(self.data[:end])
            except BrokenFileError as broken:
                end, item = broken.sound_until, ScanError(f"a {kind} file on standard input is damaged or cut short")
            except ScanError as error:
                end, item = 2, error
            del self.data[:end]
            previous, reported = kind, isinstance(item, ScanError)
            if kind == "JPEG" and end in previews:
                previews.remove(end)
                continue
            previews = _preview_sizes(item) if kind == "JPEG" and isinstance(item, bytes) else []
            yield item

    def _more(self) -> bool:
        chunk = self.stream.read1(1 << 20)
        self.data += chunk
        return bool(chunk)

    def _next_start(self) -> tuple[str | None, bytes]:
        """Drops everything before the next file. Returns its kind, and both ends of anything dropped but padding."""
        junk = b""
        while True:
            found = START.search(self.data)
            kind, at = (found.lastgroup, found.start()) if found else (None, max(len(self.data) - LONGEST_START, 0))
            ended = not found and not self._more()
            at = len(self.data) if ended else at
            if junk or self.data[:at].strip(PADDING):
                junk += self.data[:at]
                junk = junk[:HEAD] + junk[HEAD:][-HEAD:]
            del self.data[:at]
            if found or ended:
                return kind, junk

    def _reach(self, end: int, sound_until: int) -> None:
        self.limits.check_bytes(end)
        while len(self.data) < end:
            if not self._more():
                raise BrokenFileError(sound_until)

    def _numbers(self, layout: str, at: int, sound_until: int) -> tuple[int, ...]:
        self._reach(at + struct.calcsize(layout), sound_until)
        return struct.unpack_from(layout, self.data, at)

    def _png(self) -> int:
        at = sound = 8
        while True:
            (length,) = self._numbers(">I", at, sound)
            self._reach(at + 8, sound)
            name = self.data[at + 4 : at + 8]
            if not name.isalpha() or self._numbers(">I", at + 8 + length, sound)[0] != zlib.crc32(
                self.data[at + 4 : at + 8 + length]
            ):
                raise BrokenFileError(sound)
            sound, at = at + 8 + length, at + 12 + length
            if name == b"IEND":
                return at

    def _jpeg(self) -> int:
        """One without its end marker runs up to the next file, if all its pixels are there."""
        try:
            return self._jpeg_segments()
        except BrokenFileError as broken:
            following = START.search(self.data, broken.sound_until)
            data = bytes(self.data[: following.start() if following else None])
            with suppress(ScanError, OSError):
                if not data.endswith(END) and mended(data, self.limits).endswith(END):
                    return len(data)
            raise

    def _jpeg_segments(self) -> int:
        at = sound = 2
        in_scan = False
        while True:
            while not (found := JPEG_MARKER.search(self.data, at)):
                at = max(at, len(self.data) - 1)
                self._reach(len(self.data) + 1, sound)
            at, marker = found.start(), self.data[found.start() + 1]
            if marker == 0xD9 and in_scan:
                return at + 2
            if marker < 0xC0 or marker in (0xD8, 0xD9):
                raise BrokenFileError(sound)
            in_scan |= marker == 0xDA
            sound, at = at, at + 2 + self._numbers(">H", at + 2, sound)[0]

    def _pnm(self) -> int:
        kind = self.data[1] - ord("0")
        at, header = 2, []
        for _ in range(2 if kind in (1, 4) else 3):
            number, at = self._pnm_number(at)
            header.append(number)
        width, height, top = (*header, 1)[:3]
        self.limits.check_pixels(width, height)
        samples = width * height * (3 if kind in (3, 6) else 1)
        if kind < 4:
            return self._pnm_text(at, samples, re.compile(rb"[01]" if kind == 1 else rb"\d+\s"))
        end = at + ((width + 7) // 8 * height if kind == 4 else samples * (2 if top > 255 else 1))
        self._reach(end, at)
        return end

    def _pnm_number(self, at: int) -> tuple[int, int]:
        while not (found := PNM_NUMBER.match(self.data, at)) and len(self.data) < at + 65536:
            self._reach(len(self.data) + 1, 2)
        if not found or len(found[1]) > 9:
            raise BrokenFileError(2)
        return int(found[1]), found.end()

    def _pnm_text(self, at: int, samples: int, sample: re.Pattern[bytes]) -> int:
        while True:
            chunk, base = bytes(self.data[at : at + (1 << 20)]), at
            text = re.match(rb"[\d\s]*", chunk)[0]  # type: ignore[index]
            for found in sample.finditer(text):
                at, samples = base + found.end(), samples - 1
                if not samples:
                    return at
            if len(text) < len(chunk) or (at == base and len(chunk) == 1 << 20):
                raise BrokenFileError(at)
            if len(chunk) < 1 << 20:
                self.limits.check_bytes(len(self.data))
                if not self._more():
                    return len(self.data)  # the last number needs no space after it

    def _tiff(self) -> int:
        order = "<" if self.data[0] == ord("I") else ">"
        big = ord("+") in self.data[2:4]
        word, count_layout = ("Q", "Q") if big else ("I", "H")
        size = struct.calcsize(order + word)
        pending, seen, end = list(self._numbers(order + word, size, 4)), set(), 2 * size
        while pending:
            at = pending.pop()
            if at and at not in seen:
                seen.add(at)
                self.limits.check_pages(len(seen) // 4)
                entries = self._tiff_numbers(order + count_layout, at)[0]
                at += struct.calcsize(order + count_layout)
                tags, furthest = self._tiff_entries(order, word, at, entries)
                at += entries * (4 + 2 * size)
                pending += [
                    *self._tiff_numbers(order + word, at),
                    *(to for tag in TIFF_DIRECTORIES for to in tags.get(tag, ())),
                ]
                blocks = (zip(tags.get(a, ()), tags.get(b, ()), strict=False) for a, b in TIFF_DATA.items())
                end = max(end, furthest, at + size, *(start + length for pairs in blocks for start, length in pairs))
        self._reach(end, 4)
        return end

    def _tiff_entries(self, order: str, word: str, first: int, entries: int) -> tuple[dict[int, tuple[int, ...]], int]:
        """The values of the tags that point elsewhere in the file, and where the directory's values end."""
        size = struct.calcsize(order + word)
        tags, end = {}, 0
        if not 0 < entries < 4096:
            raise BrokenFileError(4)
        for at in range(first, first + entries * (4 + 2 * size), 4 + 2 * size):
            tag, kind, count, offset = self._tiff_numbers(f"{order}HH{word}{word}", at)
            width = TIFF_SIZES.get(kind)
            if not width:
                raise BrokenFileError(4)
            place = offset if count * width > size else at + 4 + size
            end = max(end, place + count * width)
            self.limits.check_bytes(end)
            if tag in (*TIFF_DATA, *TIFF_DATA.values(), *TIFF_DIRECTORIES):
                tags[tag] = self._tiff_numbers(f"{order}{count}{' BH I   Q'[width]}", place)
        return tags, end

    def _tiff_numbers(self, layout: str, at: int) -> tuple[int, ...]:
        return self._numbers(layout, at, 4)

    def _boxes(self) -> int:
        """An ISO base media file does not say where it ends, so its last box is known by what follows."""
        at = 0
        while True:
            (size,) = self._numbers(">I", at, 8)
            size = self._numbers(">Q", at + 8, 8)[0] if size == 1 else size
            while not size and self._more():  # the box runs to the end of the stream
                self.limits.check_bytes(len(self.data))
            at = at + max(size, 8) if size else len(self.data)
            self._reach(at, 8)
            while len(self.data) < at + LONGEST_START and self._more():
                pass
            if START.match(self.data, at) or not re.fullmatch(rb"[a-z][a-z0-9 ]{3}", self.data[at + 4 : at + 8]):
                return at

    def _zip(self) -> int:
        """It ends with the record that points back to its own directory."""
        at = 4
        while True:
            while (found := self.data.find(b"PK\x05\x06", at)) < 0:
                at = max(at, len(self.data) - 3)
                self._reach(len(self.data) + 1, len(self.data))
            size, start, comment = self._numbers("<IIH", found + 12, found)
            if start + size == found or self.data[found - 20 : found - 16] == b"PK\x06\x07":  # or it is a ZIP64
                self._reach(found + 22 + comment, found)
                return found + 22 + comment
            at = found + 4

    def _pdf(self) -> int:
        """A PDF does not say where it ends, so it runs to the end of the stream."""
        try:
            while self._more():
                self.limits.check_bytes(len(self.data))
        except ScanError:
            while self._more():
                self.data.clear()
            raise
        after = re.search(rb"%%EOF\s*(?:%PDF-|\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|P[1-6]\s)", self.data)
        return after.start() + 5 if after else len(self.data)


def _is_trailer(junk: bytes) -> bool:
    """Whether bytes after a JPEG are part of it: a short note, or the tagged data that Samsung's phones add."""
    junk = junk.strip(PADDING)
    return junk.endswith(b"SEFT") or (len(junk) < SMALLEST_SCAN and format_of(junk) is None)


def _refusal(junk: bytes) -> str:
    name = format_of(junk[:HEAD])
    if name in NOT_READ:
        return refusal(name)
    if name in ("BMP", "GIF", "WebP"):
        return f"a {name} file is not read from standard input: give its path"
    return "standard input holds something that is not a PNG, JPEG, TIFF, PNM, HEIC, AVIF, JP2, ZIP or PDF file"


def _preview_sizes(jpeg: bytes) -> list[int]:
    """The lengths of the further pictures that a Multi-Picture Format file says will follow its first."""
    with (
        suppress(OSError, ValueError, SyntaxError, TypeError, IndexError),
        Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image,
    ):
        listed = cast(JpegImageFile, image)._getmp() or {}  # `mpinfo` is not set for photos with a gain map
        return [picture["Size"] for picture in listed.get(MULTI_PICTURE, [])[1:]]
    return []
