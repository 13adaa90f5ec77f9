"""Adaptation as users meet it: streams, two passes, state folders and the `writers` command."""

import numpy as np
import pytest
from PIL import Image
from support import crop, hand, lines, run, save

import samehand
from samehand.stages.adaptation.methods import METHODS
from samehand.stages.field.classifiers import CLASSIFIERS


@pytest.fixture(scope="module")
def odd_writers():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("0123456789"), 5)) for _ in range(40)]
    return texts, [[crop(text, n, hand(seed, 0.9)) for n, text in enumerate(texts)] for seed in range(10, 14)]


def wrong(odd_writers, **options):
    texts, writers = odd_writers
    runs = (samehand.read(*images, model="chaincode", writer="w", **options) for images in writers)
    return sum(page.fields["text"].value != text for pages in runs for page, text in zip(pages, texts, strict=True))


def test_streaming_beats_no_adaptation_and_two_passes_beat_both(odd_writers):
    assert wrong(odd_writers, two_pass=True) <= wrong(odd_writers) < 0.8 * wrong(odd_writers, adapt=False)


def test_a_page_depends_on_earlier_pages_only_and_on_none_without_a_writer(odd_writers):
    images = odd_writers[1][0][:8]
    assert samehand.read(*images, writer="w")[:4] == samehand.read(*images[:4], writer="w")
    for options in ({}, {"writer": "w", "adapt": False}):
        assert samehand.read(*images, **options)[-1] == samehand.read(images[-1], **options)[0]


@pytest.mark.parametrize(
    "options",
    [{"adaptation": name} for name in METHODS]
    + [{"adaptation": "none", "field_classifier": name} for name in CLASSIFIERS],
    ids=str,
)
@pytest.mark.parametrize("two_pass", [False, True])
def test_every_method_reads_through_the_product(options, two_pass):
    texts = ["20564", "", "83927", "7"]
    images = [crop(text, n) if text else np.full((60, 200), 255, np.uint8) for n, text in enumerate(texts)]
    assert [
        page.fields["text"].value for page in samehand.read(*images, writer="w", two_pass=two_pass, **options)
    ] == texts


def test_a_state_folder_carries_the_profile_from_run_to_run(odd_writers, tmp_path):
    images = odd_writers[1][0][:6]
    apart = [samehand.read(image, writer="w", state=tmp_path / "apart")[0] for image in images]
    assert apart == samehand.read(*images, writer="w", state=tmp_path / "together")
    again = samehand.read(images[0], images[0][1:], writer="w", state=tmp_path / "apart")
    assert (again[0].status, again[0].fields) == ("duplicate", apart[0].fields)
    assert again[1].profile == 6


def test_writers_are_listed_drawn_reset_and_forgotten(tmp_path):
    state = ("--state", tmp_path / "state")
    for writer, text in (("Zoë", "90817263"), ("other", "55")):
        save(tmp_path / "scans" / writer / "a.png", crop(text))
    run("read", *state, "--writer-from", "folder", tmp_path / "scans")

    def listed():
        return {row["writer"]: (row["pages"], row["characters"] > 0) for row in lines(run("writers", "list", *state))}

    assert listed() == {"Zoë": (1, True), "other": (1, True)}
    assert sum("⠁" <= c <= "⣿" for c in run("writers", "show", *state, "Zoë").stdout.decode()) > 80
    run("writers", "show", *state, "Zoë", "--output", tmp_path / "hand.png")
    assert Image.open(tmp_path / "hand.png").height == 8 * 38
    run("writers", "reset", *state, "other")
    run("writers", "forget", *state, "Zoë")
    assert listed() == {"other": (1, False)}
    assert not any(b"90817263" in file.read_bytes() for file in (tmp_path / "state").rglob("*") if file.is_file())
    assert b"no writer" in run("writers", "show", *state, "Zoë", status=2).stderr


def test_any_name_is_printed_whatever_the_code_page(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    scan, state = save(tmp_path / "Łukasz" / "1.png", crop("42")), ("--state", tmp_path / "state")
    (tmp_path / "truth.csv").write_text("source,page,field,value\n1.png,1,text,42\n")
    commands = [
        ("read", *state, "--writer-from", "folder", "--format", "table", scan),
        ("writers", "list", *state),
        ("writers", "show", *state, "Łukasz"),
        ("monitor", *state),
        ("evaluate", "--writer-from", "folder", "--json", "--truth", tmp_path / "truth.csv", scan),
    ]
    for command in commands:
        assert "Łukasz" in run(*command).stdout.decode("utf-8"), command
    assert "Łucja" in run("writers", "show", *state, "Łucja", status=2).stderr.decode("utf-8")
