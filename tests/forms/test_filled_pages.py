"""Every type and rule, and what sends a field to review, on whole pages."""

import cv2
import numpy as np
import paper
import pytest
from paper import field, filled, scanned

import samehand
from samehand.pipeline.intake import Scan
from samehand.pipeline.run.jobs import scan_job
from samehand.pipeline.run.stages import advance
from samehand.stages.adaptation.alignment import verified_labels
from samehand.stages.form import Field
from samehand.stages.recogniser import field_evidence


def test_every_type_gives_its_value(read_members):
    page = filled(
        id="0472",
        zip="02749",
        town="EAST AXE",
        price="-40.50",
        born="23/04/2007",
        agree="tick",
        size="M",
        code="W-17",
        notes="77",
    )
    read = read_members(scanned(page)).fields
    assert {name: result.value for name, result in read.items()} == {
        **{"id": "0472", "zip": "02749", "town": "EAST AXE", "price": "-40.50", "born": "2007-04-23"},
        **{"agree": True, "size": "M", "code": "W-17", "notes": "", "adults": "", "children": "", "total": ""},
    }
    assert [read[name].status for name in ("agree", "size", "code", "notes")] == ["accepted"] * 3 + ["review"]


def test_an_unfilled_form_is_empty_and_its_check_box_false(read_members):
    read = read_members(scanned(paper.blank())).fields
    assert (read["agree"].value, read.pop("agree").status) == (False, "accepted")
    assert {(result.value, result.status) for result in read.values()} == {("", "empty")}


@pytest.mark.parametrize("kind", ["tick", "cross", "dash", "fill", "pencil fill", "dust"])
def test_any_mark_counts_but_dust(read_members, kind):
    agree = read_members(scanned(filled(agree=kind))).fields["agree"]
    assert (agree.value, agree.status) == (kind != "dust", "accepted")


def test_unclear_marks_go_to_review(read_members):
    read = read_members(scanned(filled(agree="ring", size="SL"))).fields
    assert read["agree"].status == read["size"].status == "review"
    assert "S, L" in read["size"].reason


def test_a_damaged_barcode_is_not_empty(read_members):
    page = filled(code="W-17")
    page[930:1050, 400:440] = 255
    assert read_members(scanned(page)).fields["code"].status == "review"


def strike(page):
    cv2.line(page, (304, 232), (420, 224), 0, 2)


def black_out(page):
    page[205:250, 305:480] = 15


def overflow(page):
    paper.write(page, (640, 200, 200, 56), "4724")


def write_underneath(page):
    page[:] = paper.blank()
    paper.write(page, (450, 249, 200, 56), "472")


@pytest.mark.parametrize("spoil", [strike, black_out, overflow, write_underneath])
def test_spoilt_entries_go_to_review(read_members, spoil):
    page = filled(id="4724")
    spoil(page)
    result = read_members(scanned(page)).fields["id"]
    assert result.status == "review" and result.reason


def test_a_box_cut_off_by_the_scanner_goes_to_review(read_members):
    read = read_members(filled(born="23/04/2007", id="47")[:, :1085]).fields
    assert "edge of the scan" in read["born"].reason
    assert (read["id"].value, read["id"].reason) == ("47", None)


def test_a_writers_mistake_is_kept_and_reviewed(tmp_path):
    rules = paper.with_rules(
        id={"check": "luhn"}, zip={"length": (5, 5)}, price={"max": "40"}, total={"sum_of": ("adults", "children")},
        town={"lexicon": frozenset({"AXE"})}, agree={"required": True}, code={"pattern": r"\d+"},
    )  # fmt: skip
    written = {"id": "4727", "zip": "0274", "price": "47", "adults": "4", "children": "3", "total": "2", "code": "W"}
    (page,) = samehand.read(
        scanned(filled(**written, town="EXE", born="30/02/2007")), form=paper.form_file(tmp_path, rules)
    )
    assert {name: page.fields[name].value for name in written} == written
    broken = {name: result.reason.split(":")[0] for name, result in page.fields.items() if result.status == "review"}
    assert broken.pop("town") and broken.pop("born")
    assert broken == {
        "id": "check",
        "zip": "length",
        "price": "max",
        "agree": "required",
        "code": "pattern",
    } | dict.fromkeys(("adults", "children", "total"), "sum")


def test_a_barcode_names_the_writer(members):
    (page,) = samehand.read(scanned(filled(code="clerk 7", id="47")), form=members, writer_from="field:code")
    assert (page.writer, page.profile) == ("clerk 7", 0)


@pytest.mark.parametrize(("name", "written", "value"), [("born", "3/4/07", "2007-04-03"), ("price", "4,70", "4.70")])
def test_a_verified_value_teaches_the_characters_as_written(members, name, written, value):
    engine = samehand.Reader(form=members).engine
    page = advance(engine, scan_job(Scan("", 1, filled(**{name: written})))).observation
    evidence = field_evidence(page.evidence, paper.FIELDS.index(field(name)))
    labels = verified_labels(engine.recogniser.singlet, evidence, field(name), value)
    taught = [engine.model.classes[c] for c in labels.classes]
    assert list(filter(str.isdigit, taught)) == list(filter(str.isdigit, written))


def test_lone_images_of_marks_and_barcodes():
    page = filled(agree="cross", code="0042")
    assert [
        samehand.read(image[675:735, 285:345], type="checkbox")[0].fields["text"].value
        for image in (page, paper.blank())
    ] == [True, False]
    assert samehand.read(page[925:1065, 305:795], type="barcode")[0].fields["text"].value == "0042"


def test_bubbles_with_letters_in_them(tmp_path):
    page, questions = paper.blank(fields=[]), []
    for row in range(6):
        options = tuple((label, (300 + 50 * i, 250 + 50 * row, 26, 26)) for i, label in enumerate("ABCD"))
        questions.append(Field(f"q{row}", "choice", (300, 250 + 50 * row, 176, 26), options=options))
        for label, (x, y, _, _) in options:
            cv2.circle(page, (x + 13, y + 13), 14, 0, 1, cv2.LINE_AA)
            paper.text(page, label, x + 8, y + 19, 0.5)
    form = paper.form_file(tmp_path, questions, [page])
    for row, lead in enumerate((30, 130, 170)):
        paper.paste(
            page, cv2.circle(np.full((26, 26), 255, np.uint8), (13, 13), 12, lead, -1), 300 + 50 * row, 250 + 50 * row
        )
    paper.mark(page, questions[3].options[3][1], "cross")
    paper.mark(page, questions[4].options[1][1], "tick")
    for result in samehand.read(scanned(page), cv2.GaussianBlur(scanned(page, 2), (0, 0), 1.2), form=form):
        assert [answer.value for answer in result.fields.values()] == [*"ABCDB", ""]
        assert result.fields["q5"].status == "empty"
