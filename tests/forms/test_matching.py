"""Which form a page is taken for, and which pages make one filled-in form."""

import csv
import io
from dataclasses import replace

import cv2
import numpy as np
import paper
import pytest
from paper import FIELDS, blank, filled, scanned
from support import run, save

import samehand
from samehand.pipeline.forms.copies import Collator
from samehand.pipeline.intake.truth import Truth
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.output.rows import table
from samehand.pipeline.results import PageResult
from samehand.pipeline.store import waiting
from samehand.pipeline.store.ledger import Ledger
from samehand.stages.form import Field


def moved(names, by):
    return [replace(f, box=(f.box[0] + by, *f.box[1:])) if f.name in names else f for f in FIELDS]


def other_boxes():
    page = blank(shade=255)
    for row in range(8):
        paper.frame(page, (250, 235 + 125 * row, 800, 40))
    return page


def squared_paper():
    page = blank()
    page[::25], page[:, ::25] = 0, 0
    return page


FOREIGN = {
    "boxes moved": lambda: blank(fields=moved(("id", "zip", "price"), -70)),
    "boxes missing": lambda: blank(fields=FIELDS[3:]),
    "mirrored": lambda: blank()[:, ::-1].copy(),
    "half a page": lambda: blank()[:520],
    "other boxes, same words": other_boxes,
    "squared paper": squared_paper,
    "noise": lambda: np.random.default_rng(0).integers(0, 256, (900, 600), np.uint8),
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_page_is_unmatched(read_members, kind):
    page = read_members(FOREIGN[kind]())
    assert (page.status, page.fields) == ("unmatched", {})


def labelled(title="MEMBERSHIP", **names):
    return blank(title, [replace(one, name=names.get(one.name, one.name)) for one in FIELDS])


@pytest.mark.parametrize("names", [{"adults": "children", "children": "adults"}, {"price": "weight"}, {}])
def test_a_field_under_other_words_goes_to_review(read_members, names):
    page = read_members(scanned(filled(labelled(**names), id="472")))
    assert {name for name, field in page.fields.items() if "words printed" in (field.reason or "")} == set(names)


def test_the_same_boxes_with_other_words_are_unmatched(read_members):
    words = [
        "port",
        "skipper",
        "licence",
        "haddock",
        "plaice",
        "lobster",
        "weight",
        "hours",
        "engine",
        "mesh",
        "vessel",
        "remarks",
    ]
    page = labelled("CATCH RETURN", **dict(zip((one.name for one in FIELDS), words, strict=True)))
    page[1500:] = 255
    assert read_members(page).status == "unmatched"


@pytest.mark.parametrize("join", [np.hstack, np.vstack])
def test_two_forms_on_one_scan_lose_nobody_unseen(read_members, join):
    page = read_members(join([scanned(filled(id="472")), scanned(filled(id="20"), -1)]))
    assert page.status == "error" and "more than one form" in page.message
    assert read_members(join([filled(id="472"), np.full(paper.SHAPE, 255, np.uint8)])).status == "ok"


def test_a_black_page_is_an_error(read_members):
    assert read_members(np.full(paper.SHAPE, 4, np.uint8)).status == "error"


def test_one_moved_box_is_not_trusted(read_members):
    page = read_members(blank(fields=moved(("id",), 60)))
    assert page.status == "unmatched" or page.fields["id"].status == "review"


def test_a_blank_page_may_have_dust_holes_and_a_shadow(read_members):
    page = np.random.default_rng(0).normal(235, 3, paper.SHAPE).astype(np.uint8)
    page[:, :14] = page[700:702, 500:502] = 30
    cv2.circle(page, (50, 600), 17, 0, -1)
    assert read_members(page).status == "blank"
    assert read_members(page[:1, :1]).status == "blank"


@pytest.mark.parametrize("turns", range(4))
def test_any_turn_and_skew(read_members, turns):
    page = read_members(np.rot90(scanned(np.pad(filled(id="472", size="L"), 150, constant_values=255), 9), turns))
    assert (page.fields["id"].value, page.fields["size"].value) == ("472", "L")


def test_boxes_that_the_scanner_drops(tmp_path):
    form = paper.form_file(tmp_path, blanks=[blank(shade=170)])
    (page,) = samehand.read(scanned(filled(blank(shade=255), zip="02749")), form=form)
    assert (page.fields["zip"].value, page.fields["zip"].reason) == ("02749", None)


def test_forms_that_differ_by_one_letter(tmp_path):
    forms = [paper.form_file(tmp_path, blanks=[blank(f"PART {letter}")], name=letter) for letter in "ABCD"]
    pages = [scanned(filled(blank(f"PART {letter}"), id="472")) for letter in "CADB"]
    assert [page.form for page in samehand.read(*pages, form=forms)] == list("CADB")


def test_pages_make_one_row_and_share_their_writer(tmp_path):
    second = [
        Field("age", "digits", (500, 700, 300, 56), page=2),
        Field("who", "barcode", (200, 200, 500, 150), page=2),
    ]
    back, terms = blank("OVERLEAF", second), blank("TERMS", [Field("x", "image", (150, 200, 900, 1200))])
    form = paper.form_file(tmp_path, FIELDS + second, [blank(), back, terms])
    paper.write(back, second[0].box, "47")
    paper.stick(back, second[1].box, "w1")
    for number, page in enumerate([filled(id="20"), back, terms, back, filled(id="74"), terms, filled(id="33")]):
        save(tmp_path / "scans" / f"{number}.png", scanned(page, number / 10))
    done = run("read", tmp_path / "scans", "--form", form, "--writer-from", "field:who", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(done.stdout.decode())))
    assert [(row["status"], row["writer"], row["age"].strip("?")) for row in rows] == [
        ("ok", "w1", "47"),
        ("ok", "w1", "47"),
        ("incomplete", "", ""),
    ]
    assert rows[0]["message"] == "" and "out of order (2, 1, 3)" in rows[1]["message"]
    assert rows[1]["id (field) status"] == "review"
    assert "page 2 of this form is missing" in rows[2]["message"]


def copies(*pages):
    """Each page is (source, page in the file, page of the form or None, writer)."""
    collator, done = Collator(), []
    for index, (source, page, number, writer) in enumerate(pages):
        more = {"form": "f", "form_page": number, "form_pages": 2} if number else {}
        done += collator.add(PageResult(str(index), source, page, "ok" if number else "blank", writer=writer, **more))
    done += collator.flush()
    assert [page.id for page in done] == [str(index) for index in range(len(pages))]
    return [page.copy for page in done]


def test_what_ends_a_copy():
    assert copies(("a", 1, 1, None), ("a", 2, None, None), ("a", 3, 2, None)) == ["0", None, "0"]
    assert copies(("a", 1, 1, None), ("b", 1, 1, None), ("c", 1, 2, None)) == ["0", "1", "1"]
    assert copies(("a", 1, 1, "ann"), ("b", 1, 2, "bob")) == ["0", "1"]
    assert copies(("x/a", 1, 1, None), ("y/a", 1, 2, None)) == ["0", "1"]
    assert copies(("a", 1, None, None), ("a", 2, 2, None), ("b", 1, 1, None), ("b", 2, 2, None)) == [
        None,
        "1",
        "2",
        "2",
    ]


def test_failed_pages_or_many_blank_ones_part_two_people():
    for between in (["unmatched"], ["error"], ["unmatched"] * 2, ["blank"] * 2):
        first, last = (
            PageResult(name, name, 1, "ok", "f", form_page=n, form_pages=2) for n, name in enumerate("ab", 1)
        )
        collator, strays = Collator(), [PageResult("x", "x", 1, status) for status in between]
        done = [page for one in (first, *strays, last) for page in collator.add(one)] + collator.flush()
        assert [page.copy for page in done] == ["a", *[None] * len(between), "b"]


@pytest.mark.parametrize("two_pass", [False, True])
def test_ids_that_differ_go_to_review_until_a_person_parts_the_pages(tmp_path, two_pass):
    second = [Field("id", "barcode", (200, 200, 500, 150), page=2)]
    fields, back = [replace(paper.field("code"), name="id"), *second], blank("OVERLEAF", second)
    form, state = paper.form_file(tmp_path, fields, [blank(), back]), tmp_path / "state"
    paper.stick(back, second[0].box, "B7")
    pages = samehand.read(filled(code="A1"), back, form=form, state=state, model="chaincode", two_pass=two_pass)
    assert [page.fields["id"].status for page in pages] == ["review", "review"]
    with Ledger(state) as ledger:
        assert waiting.count(ledger) == 2
        Corrector(ledger).apply([Truth(page.id, None, "id", page.fields["id"].value, "") for page in pages])
        assert [(row[3].text, row[7].text) for row in table(ledger.results())][1:] == [
            ("incomplete", "A1"),
            ("incomplete", "B7"),
        ]


def test_a_plain_table_is_never_read_a_row_off_or_upside_down(tmp_path):
    cells = [Field(f"{r} {c}", "checkbox", (120 + 125 * c, 200 + 56 * r, 123, 54)) for r in range(24) for c in range(8)]
    page = np.full(paper.SHAPE, 255, np.uint8)
    paper.text(page, "Daily counts", 120, 150, 1.4)
    for cell in cells:
        paper.frame(page, cell.box)
    reader = samehand.Reader(form=paper.form_file(tmp_path, cells, [page]))
    paper.mark(page, cells[18].box, "cross")
    for degrees, shift in [(0, 56), (1.5, -30), (3, 20), (-4, 0), (180, 0), (182, 40), (177, -56)]:
        (result,) = reader.read(scanned(np.roll(page, shift, 0), degrees))
        assert [name for name, cell in result.fields.items() if cell.value] == ["2 2"], degrees
