"""Reads a ZIP of scans as one file of many pages. Nothing is unpacked to disk."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

from samehand.pipeline.errors import ScanError
from samehand.pipeline.intake import Limits, Pages, cause, open_pages
from samehand.pipeline.intake.names import is_scan, may_hold_scans, natural_order
from samehand.pipeline.intake.signatures import HEAD, MULTI_PAGE, format_of, refusal
from samehand.stages.arrays import Array

OFFICE = {"[Content_Types].xml", "META-INF/manifest.xml"}  # members of documents that are ZIPs inside
ENCRYPTED = 1  # a member's flag


class ZipPages:
    """The members' pages, in the order that a folder would give them. The limits hold for all of them together."""

    def __init__(self, file: BinaryIO, limits: Limits) -> None:
        self.limits = limits
        self.opened: tuple[zipfile.ZipInfo, Pages] | None = None
        try:
            self.archive = zipfile.ZipFile(file)
        except zipfile.BadZipFile as error:
            raise ScanError(refusal("ZIP")) from error
        if OFFICE.intersection(self.archive.namelist()):
            raise ScanError(refusal("an Office or XPS document"))
        members = sorted(
            filter(_is_wanted, self.archive.infolist()), key=lambda one: [*map(natural_order, _parts(one))]
        )
        if not members:
            raise ScanError("the ZIP holds no scans")
        limits.check_pages(len(members))
        limits.check_bytes(sum(member.file_size for member in members))
        self.places = list(self._places(members))
        self.count = len(self.places)

    def page(self, index: int) -> Array:
        """The page as uint8 grey. An error names its member."""
        member, own_index = self.places[index]
        try:
            if not self.opened or self.opened[0] is not member:
                self.close()
                self.opened = member, self._open(member)
            return self.opened[1].page(own_index)
        except Exception as error:
            raise ScanError(f"{member.filename}: {cause(error)}") from error

    def close(self) -> None:
        """Frees the member that is open."""
        if self.opened:
            self.opened[1].close()
        self.opened = None

    def _places(self, members: list[zipfile.ZipInfo]) -> Iterator[tuple[zipfile.ZipInfo, int]]:
        total = 0
        for member in members:
            count = self._count(member)
            self.limits.check_pages(total := total + count)
            yield from ((member, index) for index in range(count))

    def _count(self, member: zipfile.ZipInfo) -> int:
        """A member that cannot be opened counts as one page, which gets the error."""
        try:
            if format_of(self._unpack(member, HEAD)) not in MULTI_PAGE:
                return 1
            with closing(self._open(member)) as pages:
                return pages.count
        except Exception:
            return 1

    def _open(self, member: zipfile.ZipInfo) -> Pages:
        data = self._unpack(member, member.file_size)
        if format_of(data[:HEAD]) == "ZIP":
            raise ScanError("a ZIP or Office document inside a ZIP is not read: unpack it")
        return open_pages(io.BytesIO(data), self.limits)

    def _unpack(self, member: zipfile.ZipInfo, size: int) -> bytes:
        if member.flag_bits & ENCRYPTED:
            raise ScanError("the ZIP is encrypted: unpack it with its password")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a bound
            raise ScanError("the ZIP uses a compression other than Deflate: unpack it")
        with self.archive.open(member) as file:
            return file.read(size)


def _parts(member: zipfile.ZipInfo) -> list[str]:
    return [part for part in member.filename.replace("\\", "/").split("/") if part not in (".", "..")] or [""]


def _is_wanted(member: zipfile.ZipInfo) -> bool:
    *folders, name = _parts(member)
    return bool(name) and is_scan(name) and all(map(may_hold_scans, folders))
