"""What is read, and what is not, on fields and pages that need splitting, joining and cleaning."""

import cv2
import numpy as np
import pytest
from support import crop, hand

import samehand
from samehand.pipeline.evaluation.fields import scribble
from samehand.pipeline.synthesis.forms import Filling, fill, random_values, survey_form


@pytest.fixture(scope="module", params=["default", "chaincode"])
def read(request):
    reader = samehand.Reader(model=request.param)
    return lambda grey: next(reader.read(grey)).fields["text"]


@pytest.fixture(scope="module")
def read_page(survey):
    reader = samehand.Reader(form=survey.form)
    return lambda grey: next(reader.read(grey))


def paper(rows=80, columns=260):
    return np.full((rows, columns), 255, np.uint8)


def boxed(grey, inset):
    return cv2.rectangle(grey.copy(), (inset, inset), (grey.shape[1] - 1 - inset, len(grey) - 1 - inset), 0, 2)


def one(grey, x):
    return cv2.line(grey, (x + 1, 20), (x - 1, 62), 0, 3)


def test_a_lone_one_is_read(read):
    assert [read(one(paper(), x)).value for x in (20, 130, 240)] == ["1"] * 3


@pytest.mark.parametrize("inset", [0, 3, 9])
@pytest.mark.parametrize("columns", [90, 260])
def test_a_box_edge_is_not(read, inset, columns):
    assert read(boxed(paper(columns=columns), inset)).status == "empty"
    assert read(one(boxed(paper(columns=columns), inset), 40)).value == "1"


def test_one_side_of_a_box_is_not(read):
    grey = crop("52")
    grey[:, 2:4] = 0
    assert read(grey).value == "52"


def test_a_one_that_stands_on_a_rule_is_no_box_side(read):
    grey = crop("147", margin=0.1)[18:66]
    grey[-5:-3] = 0
    assert read(grey).value == "147"


def test_paper_grain_and_dust_are_empty(read):
    rng = np.random.default_rng(0)
    dusty = paper()
    dusty[30:32, 100:102] = dusty[60, 10] = 0
    for grey in (paper(), paper() * 0, paper(1, 1), dusty, rng.normal(200, 6, (80, 260)).astype(np.uint8)):
        assert (read(grey).value, read(grey).status) == ("", "empty")


@pytest.mark.parametrize(
    "layout",
    [
        {"slant": 0.45},
        {"slant": -0.3},
        {"gap": 2.5},
        {"height": 20},
        {"height": 150},
    ],
    ids=str,
)
def test_slanted_spaced_small_and_large_writing(read, layout):
    texts = ["20564", "83927", "60835", "45290", "73682", "95046"]
    assert sum(read(crop(text, seed, **layout)).value == text for seed, text in enumerate(texts)) >= 5


def test_touching_characters_are_split():
    texts = ["20564", "83927", "60835", "45290", "73682", "95046"]
    pages = samehand.read(*(crop(text, seed, gap=-0.03, gap_spread=0.01) for seed, text in enumerate(texts)))
    assert [page.fields["text"].value for page in pages] == texts


def test_characters_joined_by_a_stroke_are_split(read):
    grey = crop("900", gap=0.15, gap_spread=0)
    row = np.flatnonzero((grey < 128).any(axis=1))[8]
    left, *_, right = np.flatnonzero(grey[row] < 128)
    grey[row : row + 2, left + 12 : right - 12] = 40
    assert cv2.connectedComponents((grey < 128).view(np.uint8))[0] == 2
    assert read(grey).value == "900"


def test_broken_characters_are_joined(read):
    grey = crop("20583")
    grey[40:42] = 255
    assert read(grey).value == "20583"


def test_light_on_dark_and_faint_writing(read):
    grey = crop("4096")
    assert [read(variant).value for variant in (255 - grey, 170 + grey // 4)] == ["4096"] * 2


def test_a_separator_between_digits_goes_to_review_and_one_at_the_end_does_not(read):
    between, after = read(crop("25-38")), read(crop("2538."))
    assert (between.value, between.status) == ("2538", "review")
    assert "between" in between.reason
    assert (after.value, after.reason) == ("2538", None)


@pytest.mark.parametrize("text", ["25.38", "25,38", "25-38"])
def test_no_separator_is_lost_unseen(read, text):
    assert [read(crop(text, seed)).status for seed in range(6)] == ["review"] * 6


def test_scribbles_are_not_accepted(read):
    rng = np.random.default_rng(1)
    assert sum(read(scribble(rng)).status != "review" for _ in range(60)) <= 1


@pytest.mark.parametrize(
    "how",
    [Filling(skew=3, shift=0.03), Filling(sink=0.3, size=0.6), Filling(sink=-0.3, size=0.6)],
    ids=["askew", "low", "high"],
)
def test_writing_survives_registration_and_crossing_the_box(read_page, how):
    form, rng, wrong = survey_form(), np.random.default_rng(2), []
    for _ in range(3):
        written = random_values(form, rng)
        fields = read_page(fill(form, written, hand(), rng, how)).fields
        wrong += [fields[name] for name, value in written.items() if fields[name].value != value]
    assert all(field.status == "review" for field in wrong)
    assert sum("top line may hide" not in (field.reason or "") for field in wrong) <= 2
    assert len(wrong) <= 4  # of 36: a bar that lies wholly on the line cannot be recovered


def test_on_a_form_only_the_written_field_has_a_value(read_page):
    page = read_page(fill(survey_form(), {"gulls": "1"}, hand(), np.random.default_rng(3)))
    assert {name: f.value for name, f in page.fields.items() if f.status != "empty"} == {"gulls": "1"}


@pytest.mark.parametrize(("seed", "across"), [(seed, across) for seed in range(4) for across in (False, True)])
def test_a_streak_from_the_scanners_glass_adds_nothing_and_hides_nothing(read_page, seed, across):
    rng, form = np.random.default_rng(seed), survey_form()
    written = dict(list(random_values(form, rng).items())[2:8])
    page, shade = fill(form, written, hand(), rng), rng.choice([0, 120])
    at = rng.integers(500, 540) if across else rng.integers(150, 260)
    line = page[at : at + 3] if across else page[:, at : at + 3]
    np.minimum(line, np.uint8(shade), out=line)
    fields = read_page(page).fields
    unchecked = {name: field.value for name, field in fields.items() if field.status != "review"}
    assert unchecked.items() <= (dict.fromkeys(fields, "") | written).items()
    assert len(unchecked) >= 9 and unchecked.keys() >= fields.keys() - written.keys()
