"""Words, as lone crops and on forms."""

import cv2
import numpy as np
import pytest
from support import lines, run, save
from words.writing import one_field_form, printed, scribe, written

import samehand
from samehand.pipeline.evaluation.scoring import Score
from samehand.pipeline.synthesis.contact_form import SAMPLES
from samehand.pipeline.synthesis.words import Manner
from samehand.pipeline.training.words.real_lines import read_zip


def read(grey, kind="text", **settings):
    return samehand.read(grey, type=kind, **settings)[0].fields["text"]


def on_form(folder, rules, picture, kind="text"):
    form, scan = one_field_form(folder, rules, kind)
    return samehand.read(scan(picture), form=form)[0].fields["place"]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("text", "Anna Maé", "Anna Maé"),
        ("text", "12 Müller Straße", "12 Müller Straße"),
        ("text", "anna.berg@mail.com", "anna.berg@mail.com"),
        ("upper", "Anna Maé", "ANNA MAÉ"),
        ("upper", "O'NEILL-SMITH", "O'NEILL-SMITH"),
        ("lower", "VAN DAM", "van dam"),
        ("alnum", "Flat 4/12, Road #7", "FLAT 4/12, ROAD #7"),
        ("number", "2½", "2.5"),
    ],
)
def test_each_type_keeps_what_it_should(kind, text, value):
    assert read(printed(text), kind).value == value


@pytest.mark.parametrize("manner", [Manner(gap=3, wobble=0.02), Manner(wobble=0.02, slant=0.2, joins=1)])
def test_handprint_and_joined_writing_are_read(manner):
    score = Score()
    for seed, text in enumerate(SAMPLES["remarks"] + SAMPLES["street"]):
        score.add(read(written(text, scribe(seed), manner)).value, text)
    assert score.character_error < 0.08


@pytest.mark.parametrize("size", [12, 32, 150])
def test_several_lines_of_any_size_are_joined_by_spaces(size, tmp_path):
    text = "The first line is here\nand the second\nis above the third"
    (page,) = lines(run("read", "--type", "text", save(tmp_path / "note.png", printed(text, size))))
    assert page["fields"]["text"]["value"] == text.replace("\n", " ")


def test_borders_and_the_ends_of_other_rows_are_not_read():
    rows = printed("SURNAME ABOVE\nMARTINA\nDATE OF BIRTH")[38:130].copy()
    cv2.rectangle(rows, (1, -5), (rows.shape[1] - 2, len(rows) + 5), 0, 2)
    assert read(rows, "upper").value == "MARTINA"


def test_a_cells_border_is_no_digit():
    cell = np.pad(printed("7"), 10, constant_values=255)
    cv2.rectangle(cell, (3, 2), (cell.shape[1] + 4, len(cell) - 3), 40, 2)
    assert read(cell, "number").value == "7"


def test_a_crossed_out_word_goes_to_review():
    grey = written("Station Road").copy()
    zigzag = np.column_stack([np.linspace(15, 0.55 * grey.shape[1], 24), np.tile([25, 58], 12)])
    cv2.polylines(grey, [zigzag.astype(np.int32)], False, 0, 3, cv2.LINE_AA)
    field = read(grey)
    assert field.status == "review" and "crossed out" in field.reason


@pytest.mark.parametrize("kind", ["text", "upper", "number"])
def test_paper_is_empty_and_noise_is_never_accepted(kind):
    assert read(np.full((60, 300), 240, np.uint8), kind).status == "empty"
    for shape in [(1, 1), (3, 900), (60, 300), (500, 40)]:
        noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        assert read(noise, kind).status in ("review", "empty")


def test_a_field_past_the_limit_is_refused():
    many, long = printed("\n".join(["one of far too many lines " * 4] * 40), 14), np.tile(printed("abc def"), (1, 500))
    for page in samehand.read(many, long, type="text"):
        assert page.status == "error" and "limit" in page.message


@pytest.mark.parametrize("text", ["Anna Maé", "ANNA MAE", "Annamae"])
def test_a_lexicon_keeps_its_spaces_and_accents(tmp_path, text):
    field = on_form(tmp_path, 'lexicon = ["Anna Maé", "Jean-Luc"]', printed(text), "upper")
    assert (field.value, field.reason) == ("ANNA MAÉ", None)


def test_a_lexicon_steers_the_search_through_a_blur(tmp_path):
    grey = cv2.GaussianBlur(printed("Wolverhampton"), (0, 0), 3.5)
    assert on_form(tmp_path, "", grey).value != "Wolverhampton"
    field = on_form(tmp_path, 'lexicon = ["Wolverhampton", "Southend", "Newbury"]', grey)
    assert field.value == "Wolverhampton"


def test_a_clear_word_outside_the_lexicon_goes_to_review_as_written(tmp_path):
    field = on_form(tmp_path, 'lexicon = ["Marion", "Peter"]', printed("Marian"))
    assert (field.value, field.status) == ("Marian", "review")


def test_a_pattern_without_spaces_still_fits_a_value_written_with_one(tmp_path):
    field = on_form(tmp_path, r"pattern = '[A-Z]{2}\d+'", printed("AB 1234"), "alnum")
    assert (field.value, field.reason) == ("AB1234", None)


def test_workers_give_the_same_words(tmp_path):
    for number, text in enumerate(SAMPLES["street"]):
        save(tmp_path / f"scans/w/{number}.png", written(text, scribe(3, 0.6)))
    command = ("read", "--type", "text", "--writer-from", "folder", tmp_path / "scans")
    assert lines(run(*command)) == lines(run(*command, "--jobs", 2))


@pytest.mark.parametrize(("name", "most"), [("german-places", 0.09), ("quebec-lines", 0.2)])
def test_real_words(data, name, most):
    real, score = list(read_zip(data / f"words/{name}.zip", "test"))[::16], Score()
    for line, page in zip(real, samehand.read(*(line.grey for line in real), type="text"), strict=True):
        score.add(page.fields["text"].value, line.text)
    assert score.character_error < most


def test_a_line_that_sinks_to_the_crops_edge_is_read_to_its_end():
    grey = printed("MARGARETHA")
    sinking = cv2.warpAffine(grey, np.array([[1, 0, 0], [0.035, 1, 0]]), grey.shape[::-1], borderValue=255)
    assert read(sinking[8:52], "upper").value == "MARGARETHA"


@pytest.mark.parametrize("text", ["-12", ">10", "7:30", "12%", "2½"])
def test_what_digits_cannot_hold_goes_to_review(text):
    assert read(printed(text), "digits").status == "review"
