"""Decoding, and the splitting of standard input."""

import io
import resource
import struct
import subprocess
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import COMMAND, crop, lines, save

from samehand.pipeline.intake import Limits, memory_scans, scans, stream_scans
from samehand.pipeline.intake.splitter import Splitter

# Format, mode and options; all but JPEG keep black and white exactly.
KINDS = [
    *(("PNG", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA", "LA", "I;16")),
    *(("TIFF", mode, {}) for mode in ("1", "L", "P", "CMYK", "I;16")),
    ("TIFF", "1", {"compression": "group4"}),
    ("TIFF", "RGB", {"compression": "tiff_lzw"}),
    ("TIFF", "L", {"big_tiff": True}),
    *(("PPM", mode, {}) for mode in ("1", "L", "RGB", "I;16")),
    *(("JPEG", mode, {"quality": 95}) for mode in ("L", "RGB", "CMYK")),
    ("JPEG", "L", {"quality": 95, "progressive": True, "comment": b"\xff\xd9\x89PNG\r\n\x1a\n"}),
]


@st.composite
def files(draw):
    """A file's bytes, and its pages."""
    kind, mode, options = draw(st.sampled_from(KINDS))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    pages = [
        rng.choice(np.uint8([0, 255]), rng.integers(2, 40, 2))
        for _ in range(draw(st.integers(1, 3)) if kind == "TIFF" else 1)
    ]
    for page in pages:
        page[0, 0] = 255
    first, *rest = (
        Image.fromarray(p * np.uint16(257)) if mode == "I;16" else Image.fromarray(p).convert(mode) for p in pages
    )
    file = io.BytesIO()
    first.save(file, kind, **options, **({"save_all": True, "append_images": rest} if rest else {}))
    return file.getvalue(), pages


class Pipe(io.BytesIO):
    """Gives a few bytes at a time."""

    def __init__(self, data, size):
        super().__init__(data)
        self.size = size

    def read1(self, _=-1):
        return super().read1(self.size)


def same(scan, page):
    return scan.grey is not None and np.array_equal(scan.grey > 127, page > 127)


@given(files())
def test_every_mode_decodes_to_the_same_page(file):
    assert all(same(*pair) for pair in zip(memory_scans(file[0], Limits()), file[1], strict=True))


@given(st.lists(files(), min_size=1, max_size=5), st.sampled_from([1, 7, 100, 65536]))
def test_a_stream_gives_every_page_of_its_files(several, size):
    found = list(stream_scans(Pipe(b"".join(data for data, _ in several), size), Limits()))
    assert all(same(*pair) for pair in zip(found, [page for _, pages in several for page in pages], strict=True))
    assert [scan.page for scan in found] == list(range(1, len(found) + 1))


@given(files(), st.floats(0, 0.95))
def test_a_cut_file_never_loses_a_page_silently(file, share):
    data, pages = file
    cut = data[: int(share * len(data))]
    for found in (list(memory_scans(cut, Limits())), list(stream_scans(io.BytesIO(cut), Limits()))):
        assert any(scan.error for scan in found) or all(same(*pair) for pair in zip(found, pages, strict=True))


@given(files(), st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=6))
def test_damage_gives_pages_or_errors_and_nothing_else(file, changes):
    data, limits = bytearray(file[0]), Limits(max_megapixels=1, max_file_mib=1)
    for place, byte in changes:
        data[int(place * len(data))] = byte
    for found in (list(memory_scans(bytes(data), limits)), list(stream_scans(io.BytesIO(data), limits))):
        assert found and all((scan.grey is None) == bool(scan.error) for scan in found)


@given(files(), files(), st.text("abcxyz ", min_size=1).filter(str.strip))
def test_junk_between_files_is_reported_and_passed(first, second, junk):
    junk += "x" * 256 * first[0].startswith(b"\xff\xd8")  # less would be a camera's note
    found = list(stream_scans(io.BytesIO(first[0] + junk.encode() + second[0]), Limits()))
    assert found.pop(len(first[1])).error
    assert all(same(*pair) for pair in zip(found, first[1] + second[1], strict=True))


@given(files())
def test_a_file_is_handed_on_before_the_next_is_read(file):
    pipe = Pipe(file[0] * 2, 1)
    next(iter(Splitter(pipe, Limits())))
    assert pipe.tell() <= len(file[0])


def pdf(*pages, **options):
    file = io.BytesIO()
    Image.fromarray(pages[0]).save(
        file, "PDF", save_all=True, append_images=list(map(Image.fromarray, pages[1:])), **options
    )
    return file.getvalue()


def test_a_pdf_counts_as_300_dpi_unless_that_makes_a_poster_of_a_scan():
    page = np.full((1500, 1000), 255, np.uint8)
    shapes = [next(memory_scans(pdf(page, resolution=dpi), Limits())).grey.shape for dpi in (150, 72)]
    assert np.allclose(shapes, [(3000, 2000), (1500, 1000)], atol=1)


def test_names_and_extensions(tmp_path):
    for name in ("b/Zoë 1.TIF", "a scan.JPG", "c.PNG"):
        save(tmp_path / name, crop("4"))
    (tmp_path / "Thumbs.db").write_bytes(b"x")
    assert [(s.source[len(str(tmp_path)) + 1 :], s.error) for s in scans([tmp_path], Limits())] == [
        ("a scan.JPG", None),
        ("b/Zoë 1.TIF", None),
        ("c.PNG", None),
    ]


def test_numbers_in_names_sort_as_numbers(tmp_path):
    names = ["day2/scan1.png", "day2/scan2.png", "day2/scan10.png", "day10/scan1.png"]
    for name in [*names, "day2/@eaDir/scan1.png"]:
        save(tmp_path / name, crop("4"))
    assert [scan.source for scan in scans([tmp_path], Limits())] == [str(tmp_path / name) for name in names]


@pytest.mark.parametrize(("limit", "value"), [("max_pages", 1), ("max_file_mib", 1e-4), ("max_megapixels", 1e-4)])
def test_a_limit_is_named(limit, value):
    assert limit in next(memory_scans(pdf(crop("4"), crop("7")), Limits(**{limit: value}))).error


def test_bad_files_get_errors_under_a_memory_cap(tmp_path):
    good = save(tmp_path / "5 good.png", crop("47")).read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + good[24:29]
    encrypt = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>/Root" % (b"11" * 32, b"22" * 32)
    bad = {
        "1 empty.png": (b"", "empty"),
        "2 cut.png": (good[: len(good) // 2], "cut short"),
        "3 huge.png": (good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:], "200 megapixels"),
        "4 locked.pdf": (pdf(crop("4")).replace(b"/Root", encrypt), "encrypted"),
    }
    for name, (data, _) in bad.items():
        (tmp_path / name).write_bytes(data)
    done = subprocess.run(
        [*COMMAND, "read", tmp_path],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 << 29, 3 << 29)),
    )
    *errors, last = lines(done)
    assert (done.returncode, last["status"]) == (1, "ok")
    assert all(cause in page["message"] for page, (_, cause) in zip(errors, bad.values(), strict=True))
