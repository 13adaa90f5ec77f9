"""Files as scanners, phones and mail programs write them."""

import io
import struct
import zipfile

import numpy as np
import pillow_heif
import pytest
import zxingcpp
from PIL import Image, TiffImagePlugin
from support import crop

import samehand
from samehand.pipeline.intake import Limits, memory_scans, stream_scans

PAGE = crop("4072")


def encoded(kind, page=PAGE, **options):
    file = io.BytesIO()
    Image.fromarray(page).save(file, kind, **options)
    return file.getvalue()


def read(data, **limits):
    return list(memory_scans(data, Limits(**limits)))


def piped(data):
    return list(stream_scans(io.BytesIO(data), Limits()))


def is_the_page(scan):
    return scan.grey is not None and scan.grey.shape == PAGE.shape and np.abs(scan.grey - PAGE.astype(int)).mean() < 4


def with_line_count(jpeg, stated):
    at = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">H", stated) + jpeg[at + 2 : -2] + b"\xff\xdc\0\4" + jpeg[at : at + 2] + jpeg[-2:]


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def heic():
    file = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(PAGE)).save(file, quality=90)
    return file.getvalue()


def with_thumbnail():
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as tiff:
        for page, reduced in ((PAGE[::4, ::4], 1), (PAGE, 0)):
            Image.fromarray(page).save(tiff, "TIFF", tiffinfo={254: reduced})
            tiff.newFrame()
    return file.getvalue()


JPEG = encoded("JPEG", quality=95)
FILES = {
    "AVIF": lambda: encoded("AVIF", quality=95, speed=10),
    "HEIC": heic,
    "JPEG 2000": lambda: encoded("JPEG2000"),
    "ZIP": lambda: zipped({"a.jpg": JPEG}),
    **{f"stated height {rows}": lambda rows=rows: with_line_count(JPEG, rows) for rows in (0, 4200, 65535)},
    "no end marker": lambda: JPEG[:-2],
    "a phone's trailer": lambda: JPEG + b"Image_UTC_Data" + b"7" * 3000 + b"SEFT",
    "a preview": lambda: encoded("MPO", quality=95, save_all=True, append_images=[Image.fromarray(PAGE[::2, ::2])]),
    "a thumbnail": with_thumbnail,
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_gives_its_one_page(kind):
    data = FILES[kind]()
    assert list(map(is_the_page, read(data))) == [True]
    assert list(map(is_the_page, piped(data + data + encoded("PNG")))) == [True] * 3


@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}, {"progressive": True}])
def test_a_jpeg_that_lacks_pixels_is_refused(options):
    jpeg = encoded("JPEG", **options)
    ends = [len(jpeg) // 2, len(jpeg) - 30, jpeg.rfind(b"\xff\xd1"), jpeg.rfind(b"\xff\xda")]
    for cut in (jpeg[:end] + padding for end in ends if end > 0 for padding in (b"", bytes(9000))):
        assert "cut short" in read(cut)[0].error


def test_a_zip_is_read_as_its_folder_would_be():
    pages = [np.full((9, 9), shade, np.uint8) for shade in (10, 20, 30)]
    tiff = encoded("TIFF", pages[0], save_all=True, append_images=[Image.fromarray(pages[1])])
    others = {"a/notes.txt": b"x", "__MACOSX/a/._s2.tif": b"x", "a/s11.png": b"junk", "b.zip": zipped({"a.jpg": JPEG})}
    data = zipped({"a/s10.png": encoded("PNG", pages[2]), "a/s2.tif": tiff} | others)
    *good, bad, nested = read(data)
    assert [(scan.page, scan.grey[0, 0]) for scan in good] == [(1, 10), (2, 20), (3, 30)]
    assert bad.error.startswith("a/s11.png: ") and "inside a ZIP" in nested.error
    assert "max_pages" in read(data, max_pages=4)[0].error
    assert "max_file_mib" in read(zipped({"a.bmp": bytes(2**21)}), max_file_mib=1)[0].error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"[Content_Types].xml": "", "word/media/a.jpg": JPEG}), "an Office"),
        (zipped({"a.txt": ""}), "no scans"),
        (zipped({"a.jpg": JPEG})[:-30], "ZIP file is damaged"),
        (b"Rar!\x1a\x07\0", "a RAR archive"),
        (b"<!DOCTYPE html><p>Not found", "HTML"),
        (b"\x89PNG\r\n", "PNG file is damaged"),
        (b"Dear Sir", "not in a format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused_is_named(content, cause):
    assert [cause in scan.error for scan in read(content)] == [True]


def pdf(page, *objects, catalog=b""):
    """One page, whose further objects are numbered from 4."""
    pages = b"<</Type/Pages/Kids[3 0 R]/Count 1>>"
    bodies = [b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog, pages, b"<</Type/Page/Parent 2 0 R%s>>" % page, *objects]
    numbered = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(bodies, 1))
    return b"%PDF-1.6\n" + numbered + b"trailer<</Root 1 0 R>>\n%%EOF\n"


def stream(data, keys=b""):
    return b"<<%s/Length %d>>\nstream\n%s\nendstream" % (keys, len(data), data)


def scan_pdf(data, shape=PAGE.shape, unit=1, codec=b"DCTDecode"):
    width, height = (side * 72 / 300 / unit - 0.001 for side in shape[::-1])
    page = b"/MediaBox[0 0 %f %f]/UserUnit %d/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>>" % (width, height, unit)
    image = b"/Subtype/Image/Height %d/Width %d/BitsPerComponent 8/ColorSpace/DeviceGray/Filter/%s" % (*shape, codec)
    return pdf(page, stream(b"%f 0 0 %f 0 0 cm /I Do" % (width, height)), stream(data, image))


def test_a_scanners_pdf_is_read():
    for data in (b"mail header" + bytes(90) + scan_pdf(JPEG), scan_pdf(with_line_count(JPEG, 0)), scan_pdf(JPEG[:-2])):
        assert list(map(is_the_page, read(data))) == [True]
    large = np.full((1200, 1000), 200, np.uint8)
    assert np.allclose(read(scan_pdf(encoded("JPEG", large), large.shape, 10))[0].grey.shape, large.shape, atol=1)


def test_a_pdf_whose_image_cannot_be_decoded_is_an_error():
    for data in (scan_pdf(b"x" * 500), scan_pdf(JPEG[: len(JPEG) // 2]), scan_pdf(b"x" * 500, codec=b"FlateDecode")):
        assert read(data)[0].error


def test_values_typed_into_a_pdf_are_on_its_page():
    def typed(value):
        field = b"<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(%s)/Rect[5 5 95 35]/F 4/DA(/H 20 Tf 0 g)>>" % value
        form = b"/AcroForm<</Fields[4 0 R]/DR<</Font<</H<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>"
        return pdf(b"/MediaBox[0 0 100 40]/Annots[4 0 R]", field, catalog=form)

    pages = samehand.read(typed(b"4072"), typed(b"9315"), typed(b""))
    assert [page.fields["text"].value for page in pages] == ["4072", "9315", ""]


@pytest.mark.parametrize(
    ("kind", "text"),
    [("UPCA", "036000291452"), ("UPCE", "01234565"), ("EAN13", "4006381333931"), ("EAN8", "01234565")]
    + [("Code39", text) for text in ("2024/A17", "3PRM8N", "5%AB", "A+B1")],
)
def test_a_barcode_gives_its_printed_text(kind, text):
    code = np.array(zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, kind)).to_image(scale=2))
    field = samehand.read(code, type="barcode", model="chaincode")[0].fields["text"]
    assert (field.value, field.status) == (text, "review" if "+" in text else "accepted")
