"""Words for the tests to read: by a made-up scribe, or in machine print."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from samehand.pipeline.synthesis.contact_form import handwritten
from samehand.pipeline.synthesis.forms import save_form
from samehand.pipeline.synthesis.scribe import Scribe
from samehand.pipeline.synthesis.words import Manner
from samehand.stages.form import Field, Form

NEAT = Manner(gap=3, wobble=0.02)
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"


def scribe(seed=0, quirk=0.2):
    """A neat writer of print."""
    one = Scribe(np.random.default_rng(seed), {})
    one.small_capitals, one.pen.quirk, one.pen.haste = set(), quirk, 0
    return one


def written(text, writer=None, manner=NEAT):
    return handwritten(text, writer or scribe(), manner)


def printed(text, size=32):
    """A crop of machine print, which the recogniser reads more surely than any hand."""
    font = ImageFont.truetype(FONT, size) if Path(FONT).exists() else pytest.skip("needs the font DejaVu Sans")
    lines = text.split("\n")
    page = Image.new("L", (round(max(map(font.getlength, lines))) + size, round(size * (0.5 + 1.5 * len(lines)))), 255)
    ImageDraw.Draw(page).multiline_text((size / 2, size / 2), text, 0, font, spacing=size / 2)
    return np.asarray(page)


def one_field_form(folder, rules, kind="text"):
    """A form file with one box, and a function that gives its scan with a picture in that box."""
    blank, box = np.full((500, 1000), 255, np.uint8), (100, 200, 800, 100)
    cv2.rectangle(blank, (98, 198), (901, 301), 0, 2)
    cv2.rectangle(blank, (30, 30), (970, 470), 0, 3)
    cv2.putText(blank, "Place of birth, in full", (100, 150), cv2.FONT_HERSHEY_SIMPLEX, 1.4, 0, 2, cv2.LINE_AA)
    path = save_form(Form("one", [Field("place", kind, box)], blank), folder)
    path.write_text(path.read_text("utf-8") + rules + "\n", "utf-8")

    def scan(picture):
        page = blank.copy()
        window = page[210 : 210 + len(picture), 120 : 120 + picture.shape[1]]
        np.minimum(window, picture, out=window)
        return page

    return path, scan
