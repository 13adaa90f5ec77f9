"""`form new` and `form check`."""

import tomllib

import cv2
import numpy as np
import paper
from forms_real import overlap
from paper import FIELDS, blank, filled, scanned
from PIL import Image
from support import lines, run, save

from samehand.pipeline.forms.drafting import find_fields
from samehand.pipeline.forms.drafting.blanks import draft_pages

BOXES = [box for field in FIELDS for _, box in field.options or [("", field.box)]]


def at(fields, box):
    (found,) = (field for field in fields if overlap(field.box, box) > 0.55)
    return found


def test_boxes_combs_cells_and_check_boxes():
    fields = find_fields(blank())
    assert len(fields) == len(BOXES)
    found = [(at(fields, box).type, at(fields, box).cells) for box in BOXES]
    assert found == [
        ("alnum", None),
        ("alnum", 5),
        ("alnum", 10),
        *[("alnum", None)] * 5,
        *[("checkbox", None)] * 4,
        *[("image", None)] * 2,
    ]


def test_other_ways_to_print_a_field():
    page = blank(fields=[])
    cv2.line(page, (300, 300), (700, 300), 0, 1)
    for x in range(300, 700, 7):
        cv2.circle(page, (x, 400), 1, 0, -1)
    page[460:510, 300:700] = 225
    cv2.line(page, (300, 640), (660, 640), 0, 2)
    for cell in range(10):
        cv2.line(page, (300 + 40 * cell, 628), (300 + 40 * cell, 640), 0, 1)
    for cell in range(4):
        paper.frame(page, (300 + 46 * cell, 720, 36, 48))
        cv2.circle(page, (320 + 60 * cell, 860), 13, 0, 1, cv2.LINE_AA)
    outer = np.zeros_like(page)
    outer[960:1000, 310:690] = 255
    outer = cv2.dilate(outer, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (25, 25)))
    page[cv2.morphologyEx(outer, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0] = 0
    paper.frame(page, (300, 1100, 400, 80))
    paper.text(page, "Surname", 308, 1122)
    fields = find_fields(page)
    for box in [
        (300, 255, 400, 45),
        (300, 355, 400, 45),
        (300, 460, 400, 50),
        (300, 950, 400, 60),
        (300, 1126, 400, 54),
    ]:
        assert (at(fields, box).type, at(fields, box).cells) == ("alnum", None)
    assert (at(fields, (300, 592, 360, 46)).cells, at(fields, (300, 720, 174, 48)).cells) == (9, 4)
    assert [field.type for field in fields].count("checkbox") == 4 and len(fields) == 11


def test_filled_copies_make_one_clean_blank():
    copies = [filled(id="472", agree="cross", zip="333"), filled(id="90", size="M"), filled(town="AXE", agree="tick")]
    (draft,) = draft_pages([scanned(copies[0], 0), scanned(copies[1], 2), np.rot90(copies[2], 2).copy()])
    assert (draft.copies, len(draft.fields)) == (3, len(BOXES))
    x, y, width, height = draft.fields[0].box
    assert draft.blank[y : y + height, x : x + width].min() > 200


def test_from_a_skewed_filled_page_to_a_reading(tmp_path):
    scan = save(tmp_path / "Fiche é.PNG", scanned(filled(id="472", price="20", born="33", zip="47", agree="cross"), 3))
    run("form", "new", scan, "--filled", "--output", "out/fiche.toml", cwd=tmp_path)
    form = tmp_path / "out" / "fiche.toml"
    assert len(tomllib.loads(form.read_text())["field"]) == len(BOXES)
    (page,) = lines(run("read", scan, "--form", form))
    assert len(page["fields"]["f1"]["value"]) == 3 and page["fields"]["f9"]["value"] is True
    assert b"--force" in run("form", "new", scan, "--filled", "--output", form, status=2).stderr
    assert b"f1" in run("form", "check", form, scan, cwd=tmp_path).stdout
    for picture in ("out/fiche-fields.png", "fiche-check.png"):
        assert np.ptp(np.asarray(Image.open(tmp_path / picture)), axis=2).max() > 100  # something is drawn in colour
    run("form", "check", form, scan, "--output", scan, status=2)
