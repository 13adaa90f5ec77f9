"""Reads the nist-hsf pages as other scanners, faxes and phones would deliver them, and counts the fields lost.

    SAMEHAND_DATA=... python benchmarks/scan_variations.py [PAGES [VARIATION...]]

A digit field is lost if the clean scan reads it right and the variation does not.
"""

import io
import os
import sys
import time
import tomllib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import samehand
from samehand.pipeline.intake.truth import load_truth
from samehand.pipeline.terminal import print_table

ORIENTATION = 274  # the EXIF tag
TITLES = ("variation", "pages read", "digit fields right", "most lost on a page", "accepted wrong", "CPU ms a page")


def saved(pixels, kind="PNG", mode=None, **options):
    image, file = Image.fromarray(pixels), io.BytesIO()
    image = image.convert(mode, dither=Image.Dither.NONE) if mode else image
    image.save(file, kind, **({"compress_level": 1} if kind == "PNG" else {}), **options)
    return file.getvalue()


def resized(grey, across, down=None):
    how = cv2.INTER_AREA if across < 1 else cv2.INTER_LINEAR
    return cv2.resize(grey, None, fx=across, fy=down or across, interpolation=how)


def skewed(grey, degrees):
    return np.asarray(Image.fromarray(grey).rotate(degrees, Image.Resampling.BILINEAR, fillcolor=255))


def turned_by_exif(grey):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    return saved(np.rot90(grey), "JPEG", exif=exif)


def noisy(grey, spread):
    noise = np.random.default_rng(0).standard_normal(grey.shape, np.float32) * spread
    return (grey + noise).clip(0, 255).astype(np.uint8)


def photo(grey, curl=0):
    """At a slant on a dark table, blurred, with the shadow of a hand across it."""
    grey = resized(grey, 0.75)
    rows, columns = grey.shape
    y, x = np.mgrid[:rows, :columns].astype(np.float32)
    grey = cv2.remap(grey, x, y + curl * np.sin(x / columns * 4 + y / rows * 2), cv2.INTER_LINEAR, borderValue=255)
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * (columns, rows)
    seen = np.float32([[0.14, 0.07], [0.9, 0.11], [0.98, 0.93], [0.03, 0.96]]) * (columns, rows)
    slant = cv2.getPerspectiveTransform(np.float32(corners), np.float32(seen))
    page = cv2.warpPerspective(cv2.convertScaleAbs(grey, alpha=0.72, beta=45), slant, (columns, rows), borderValue=70)
    light = (1 - 0.25 * y / rows) * (0.78 + 0.22 * np.tanh((x + 0.5 * y - 0.7 * columns) / 40))
    return saved(noisy(cv2.GaussianBlur(page, (0, 0), 1.0) * light, 3), "JPEG", quality=80)


def inside(grey, boxes):
    """Where the boxes are, less a rim for their lines."""
    mask = np.zeros(grey.shape, bool)
    for x, y, width, height in boxes:
        mask[y + 5 : y + height - 5, x + 5 : x + width - 5] = True
    return mask


def pencil(grey, boxes):
    lead = noisy(np.full(grey.shape, 175, np.uint8), 25)
    return saved(
        noisy(cv2.GaussianBlur(np.where(inside(grey, boxes), np.maximum(grey, lead), grey), (0, 0), 0.8) * 0.96, 2)
    )


def blue(grey, boxes):
    colour = np.dstack([grey] * 3)
    colour[inside(grey, boxes) & (grey < 128)] = (60, 90, 200)
    return saved(colour, "JPEG")


def shaded(grey, boxes):
    return np.where(inside(grey, boxes), np.minimum(grey, 195), grey)


def screened(grey, boxes):
    """Shading as a 1-bit scanner sees it: a screen of dots."""
    y, x = np.ogrid[: grey.shape[0], : grey.shape[1]]
    return saved(np.where(inside(grey, boxes) & (y % 5 < 2) & (x % 5 < 2), 0, grey).astype(np.uint8), mode="1")


def streaked(grey, boxes, across):
    """A black line through the middle of one of the boxes, as dirt on the scanner's glass draws it."""
    x, y, width, height = boxes[int(grey.sum()) % len(boxes)]
    grey = grey.copy()
    (grey[y + height // 2 :] if across else grey.T[x + width // 2 :])[:3] = 0
    return saved(grey)


def fax(grey, **options):
    return saved(resized(grey, 204 / 300, 98 / 300), "TIFF", "1", compression="group3", **options)


def several(grey, kind, **options):
    """The page, second in a file that starts with an empty one."""
    empty = np.full_like(grey, 255)
    return saved(empty, kind, "1", save_all=True, append_images=[Image.fromarray(grey).convert("1")], **options)


VARIATIONS = {
    "clean": lambda grey, _: saved(grey),
    "turned 90": lambda grey, _: saved(np.rot90(grey)),
    "turned 180": lambda grey, _: saved(np.rot90(grey, 2)),
    "turned 270": lambda grey, _: saved(np.rot90(grey, 3)),
    "skew 2": lambda grey, _: saved(skewed(grey, 2)),
    "skew -7": lambda grey, _: saved(skewed(grey, -7)),
    "150 dpi": lambda grey, _: saved(resized(grey, 0.5), dpi=(150, 150)),
    "150 dpi, 1-bit": lambda grey, _: saved(resized(grey, 0.5), mode="1"),
    "200 dpi, no dpi": lambda grey, _: saved(resized(grey, 2 / 3)),
    "600 dpi, colour JPEG": lambda grey, _: saved(resized(grey, 2), "JPEG", "RGB", dpi=(600, 600)),
    "false dpi": lambda grey, _: saved(grey, dpi=(72, 72)),
    "false dpi, uneven": lambda grey, _: saved(grey, dpi=(204, 98)),
    "fax": lambda grey, _: fax(grey, dpi=(204, 98)),
    "fax, no dpi": lambda grey, _: fax(grey),
    "photo": lambda grey, _: photo(grey),
    "photo, curled": lambda grey, _: photo(grey, 8),
    "EXIF rotation": lambda grey, _: turned_by_exif(grey),
    "clipped margins": lambda grey, _: saved(grey[420:-500, 130:-220]),
    "pencil": pencil,
    "streak down": lambda grey, boxes: streaked(grey, boxes, across=False),
    "streak across": lambda grey, boxes: streaked(grey, boxes, across=True),
    "blue ink": blue,
    "shaded boxes": lambda grey, boxes: saved(shaded(grey, boxes)),
    "dithered boxes": lambda grey, boxes: saved(np.asarray(Image.fromarray(shaded(grey, boxes)).convert("1"))),
    "screened boxes": screened,
    "1-bit": lambda grey, _: saved(grey, mode="1"),
    "palette": lambda grey, _: saved(grey, mode="P"),
    "16-bit": lambda grey, _: saved(grey.astype(np.uint16) * 240 + 2000),
    "CMYK": lambda grey, _: saved(grey, "JPEG", "CMYK"),
    "alpha": lambda grey, _: saved(np.dstack([0 * grey] * 3 + [255 - grey])),
    "multi-page TIFF": lambda grey, _: several(grey, "TIFF", compression="group4"),
    "multi-page PDF": lambda grey, _: several(grey, "PDF", resolution=300),
    "PDF, false dpi": lambda grey, _: saved(grey, "PDF", "1", resolution=72),
}


class Trial:
    """The pages, their truth, and how the clean scans read."""

    def __init__(self, data, count):
        folder = data / "forms" / "nist-hsf"
        self.reader = samehand.Reader(form=folder / "form.toml")
        self.truth = {(Path(row.source).name, row.field): row.value for row in load_truth(folder / "truth.csv")}
        tables = tomllib.loads((folder / "form.toml").read_text())["field"]
        self.digits = [table["name"] for table in tables if table["type"] == "digits"]
        self.paths = sorted((folder / "pages").iterdir())[:count]
        self.clean = list(self.reader.read(*self.paths))

    def right(self, path, page):
        return {name for name in self.digits if page.fields and page.fields[name].value == self.truth[path.name, name]}

    def run(self, variation):
        """A row of the table."""
        read = right = lost = wrong = seconds = 0
        for path, clean in zip(self.paths, self.clean, strict=True):
            grey = np.asarray(Image.open(path).convert("L"))
            data = VARIATIONS[variation](grey, [field.box for field in clean.fields.values()])
            start = time.process_time()
            *_, page = self.reader.read(data)
            seconds += time.process_time() - start
            good = self.right(path, page)
            read, right = read + (page.status == "ok"), right + len(good)
            lost = max(lost, len(self.right(path, clean) - good))
            wrong += sum(page.fields[name].status != "review" for name in set(self.digits) - good if page.fields)
        return variation, read, right, lost, wrong, round(1000 * seconds / len(self.paths))

    def other_layout(self):
        page = next(self.reader.read(self.paths[0].parents[2] / "nist-other-layout" / "filled.png"))
        truth = load_truth(Path(__file__).parent / "forms" / "nist-other-layout-truth.csv")
        wrong = [page.fields[row.field] for row in truth if page.fields and page.fields[row.field].value != row.value]
        return page.status, len(truth) - len(wrong), sum(field.status != "review" for field in wrong)


def main():
    trial = Trial(Path(os.environ["SAMEHAND_DATA"]), int(sys.argv[1]) if sys.argv[1:] else 5)
    print_table(TITLES, [trial.run(name) for name in sys.argv[2:] or VARIATIONS])
    print("nist-other-layout: {}, {} of 28 digit fields right, {} accepted wrong".format(*trial.other_layout()))


if __name__ == "__main__":
    main()
