"""`samehand train`, on a made-up alphabet whose characters are synthetic digits under other names."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from support import crop, hand, lines, run, save

from samehand import read
from samehand.pipeline.errors import UsageError
from samehand.pipeline.store.model_file import load_model, save_model
from samehand.pipeline.synthesis.pen import prototypes
from samehand.pipeline.training.characters import load_characters
from samehand.pipeline.training.plan import plan
from samehand.pipeline.training.verified import letters, split_at_gaps

NAMES = {"0": "零", "3": "ß", "4": "kg", "7": "q\u0307", "8": "/"}


def samples(writer, each):
    own = hand(writer)
    return [(own.images[row], NAMES[d]) for d in NAMES for row in np.flatnonzero(own.labels == d)[:each]]


def write_npz(path, writers=(1, 2), each=2, **changes):
    rows = [(image, label, writer) for writer in writers for image, label in samples(writer, each)]
    np.savez(path, **dict(zip(("images", "labels", "writers"), zip(*rows, strict=True), strict=True)) | changes)
    return path


def write_folders(root, writers, each):
    for writer in writers:
        for number, (image, label) in enumerate(samples(writer, each)):
            save(root / f"w{writer}" / label.replace("/", "U+002F") / f"{number}.png", 255 - image)
    return root


def spelt(digits):
    return "".join(NAMES[digit] for digit in digits)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alphabet")
    strokes = {NAMES[d]: [line.tolist() for line in prototypes()[d][0]] for d in "038"}
    (folder / "strokes.json").write_text(json.dumps(strokes), "utf-8-sig")
    data = write_npz(folder / "set.npz", (1, 2, 3), 3)
    done = run("train", data, "--out", folder / "mine", "--strokes", folder / "strokes.json", "--plots", folder / "p")
    return folder / "mine", done.stdout.decode()


def test_a_model_reads_any_labels_alone_and_in_lines(trained, tmp_path):
    texts = ["0", "4", "8", "3470", "8803"]
    paths = [save(tmp_path / f"{n}.png", crop(text, n, hand(1), gap=0.4)) for n, text in enumerate(texts)]
    pages = lines(run("read", "--model", trained[0], "--writer", "w", "--two-pass", *paths))
    assert [page["fields"]["text"]["value"] for page in pages] == [spelt(text) for text in texts]


def test_training_reports_held_out_writers_and_builds_tie_breakers(trained):
    path, report = trained
    model = load_model(str(path))
    assert "held-out writers" in report and "single characters" in report
    assert {model.classes[c] for breaker in model.tie_breakers for c in breaker.pair} == {"零", "ß", "/"}
    assert (path.parent / "p" / "informative-regions.png").read_bytes().startswith(b"\x89PNG")


def test_a_tie_breaker_decides_between_its_own_pair_only(trained, tmp_path):
    model = load_model(str(trained[0]))
    images = [crop(digit, 0, hand(1)) for digit in NAMES]
    before = [page.fields["text"].value for page in read(*images, model=str(trained[0]))]
    zero = model.classes.index("零")
    against = tuple(
        replace(model.tie_breakers[0], pair=(zero, other), bias=1e3) for other in range(len(NAMES)) if other != zero
    )
    save_model(replace(model, tie_breakers=against), tmp_path / "m")
    after = [page.fields["text"].value for page in read(*images, model=str(tmp_path / "m"))]
    assert before[0] == "零" != after[0] and before[1:] == after[1:]


def test_few_samples_cannot_vouch_for_a_reading(trained):
    field = read(crop("0", 0, hand(1)), model=str(trained[0]))[0].fields["text"]
    assert "too few to vouch" in trained[1]
    assert field.status == "review" and field.confidence <= 1 - 1 / 47


def test_one_sample_of_each_label_by_one_writer_is_enough(tmp_path):
    done = run("train", write_folders(tmp_path / "set", [1], 1), "--out", tmp_path / "m", "--calibrator", "monotone")
    pages = read(*(255 - image for image, _ in samples(1, 2)[1::2]), model=str(tmp_path / "m"))
    assert [page.fields["text"].value for page in pages] == list(NAMES.values())
    assert "Only 0 samples" in done.stdout.decode()


def test_verified_fields_teach_an_alphabet_that_the_first_model_lacked(tmp_path):
    texts = ["0378", "8730", "3087", "7803", "380"]
    with (tmp_path / "truth.csv").open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["source", "page", "field", "value"])
        for number, text in enumerate(texts):
            path = save(tmp_path / "scans" / f"{number}.png", crop(text, number, hand(1), gap=0.5))
            rows.writerow([path.name, 1, "text", spelt(text)])
    state = tmp_path / "state"
    run("read", tmp_path / "scans", "--state", state, "--type", "any", "--writer", "w")
    with pytest.raises(UsageError, match="no verified field"):
        plan(state)
    run("correct", "--state", state, tmp_path / "truth.csv")
    assert "5 of 5" in run("train", state, "--out", tmp_path / "m", "--calibrator", "knowledge").stdout.decode()
    assert read(crop("7083", 9, hand(1), gap=0.5), model=str(tmp_path / "m"))[0].fields["text"].value == spelt("7083")


def test_folds_hold_writers_out_whole_and_leave_test_rows_alone(tmp_path):
    planned = plan(write_npz(tmp_path / "set.npz", (1, 2, 3, 4, 5), test=np.arange(50) >= 40))
    assert planned.by_writer
    assert sorted(own.writer for fold in planned.folds for own in fold.hands) == ["1", "2", "3", "4"]


def test_one_writer_is_held_out_by_sample(tmp_path):
    planned = plan(write_npz(tmp_path / "set.npz", (1,), 3))
    assert not planned.by_writer and "Too few writers" in planned.notes[0]
    assert [sorted(fold.testable[0].labels) for fold in planned.folds] == [sorted(NAMES.values())] * 3


def test_dark_on_light_and_large_images_are_taken_as_they_come(tmp_path):
    images = np.array([image for image, _ in samples(1, 2)])
    found = load_characters(write_npz(tmp_path / "set.npz", (1,), images=np.kron(255 - images, np.ones((4, 4), "u1"))))
    assert found.images.shape == (10, 64, 64)
    assert 0.02 < (found.images > 128).mean() < 0.2


def test_label_folders_need_no_writer_and_are_normalised(tmp_path):
    for name in ("e\u0301", "\u00e9", "U+002E"):
        save(tmp_path / name / f"{len(name)}.png", 255 - hand(1).images[0])
    assert sorted(load_characters(tmp_path).labels) == [".", "é", "é"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": ["a"] * 20}, "from 2 to 1000 different labels"),
        ({"labels": ["a", ""] * 10}, "is empty"),
        ({"labels": ["a", "b"]}, "one entry for each"),
        ({"images": np.zeros((20, 30, 30), np.uint8)}, "every image is blank"),
        ({"images": np.zeros((20, 30, 30))}, "must be uint8"),
        ({"test": [True] * 20}, "and has 0"),
    ],
)
def test_a_faulty_set_is_refused_by_its_cause(tmp_path, changes, message):
    with pytest.raises(UsageError, match=message):
        plan(write_npz(tmp_path / "set.npz", **changes))


def test_a_stray_or_broken_file_in_the_folders_is_named(tmp_path):
    stray = save(write_folders(tmp_path, [1], 1) / "stray.png", hand(1).images[0])
    with pytest.raises(UsageError, match=r"stray\.png: characters belong in"):
        plan(tmp_path)
    stray.unlink()
    (tmp_path / "w1" / "kg" / "cut.png").write_bytes(b"\x89PNG")
    with pytest.raises(UsageError, match=r"cut\.png"):
        plan(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "set.npz"], "is not a model"),
        (["--out", "missing/m"], "a folder that exists"),
        (["--out", "default"], "would open the bundled model"),
        (["--out", "m", "--plots", "p"], "needs --strokes"),
        (["--out", "m", "--strokes", "other.json"], "two or more of the labels"),
    ],
)
def test_the_command_refuses_before_it_trains(tmp_path, arguments, message):
    write_npz(tmp_path / "set.npz")
    (tmp_path / "other.json").write_text('{"x": [[[0, 0], [1, 1]]]}')
    assert message in run("train", "set.npz", *arguments, cwd=tmp_path, status=2).stderr.decode()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other.json", "set.npz"]


def test_ink_is_split_only_where_its_gaps_leave_no_doubt():
    ink = np.zeros((40, 130), np.uint8)
    for left in (5, 18, 50, 63, 100):
        ink[5:35, left : left + 10] = 255
    ink[20, 40] = 255  # dust
    assert [np.count_nonzero(part) for part in split_at_gaps(ink, 3)] == [600, 600, 300]
    assert split_at_gaps(ink, 4) == split_at_gaps(ink, 6) == []
    assert letters("q\u0307 e\u0301") == ["q\u0307", "é"]
