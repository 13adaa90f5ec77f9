"""Knows a file's format by its first bytes."""

import re

HEAD = 1024  # bytes that are looked at
READ = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PNM": rb"P[1-6]\s",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "GIF": rb"GIF8[79]a",
    "WebP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftyp(avi[fs]|m[is]f1.{4,24}avi[fs])",
    "HEIC": rb".{4}ftyp(he[iv][cmsx]|m[is]f1)",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "ZIP": rb"PK(\x03\x04|\x05\x06)",
}
MULTI_PAGE = ("TIFF", "PDF", "HEIC")
NOT_READ = {
    "a Word, Excel or Outlook file": rb"\xd0\xcf\x11\xe0",
    "a RAR archive": rb"Rar!",
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "a gzip archive": rb"\x1f\x8b",
    "a tar archive": rb".{257}ustar",
    "a JPEG XL image": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "a Photoshop image": rb"8BPS",
    "a DjVu document": rb"AT&TFORM",
    "a PostScript document": rb"%!PS",
    "an RTF document": rb"\{\\rtf",
    "a video or a camera's raw image": rb".{4}ftyp",
    "an SVG, HTML or XML document": rb"(?i:(\xef\xbb\xbf)?\s*<(\?xml|svg|html|!doctype))",
}


def format_of(head: bytes) -> str | None:
    """A key of READ or NOT_READ, or "PDF", which may have other bytes before its header."""
    known = (name for name, start in (READ | NOT_READ).items() if re.match(start, head, re.DOTALL))
    return next(known, "PDF" if b"%PDF-" in head else None)


def refusal(name: str | None) -> str:
    """Why a file in this format, or in none that is known, could not be opened."""
    if name in READ:
        return f"the {name} file is damaged or cut short"
    if name:
        return f"the file is {name}, which samehand does not read: save its pages as PDF, PNG or JPEG"
    return f"the file is not in a format that samehand reads: {', '.join(READ)} or PDF"
