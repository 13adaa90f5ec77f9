"""The code that builds the bundled word recogniser, on a tiny recipe."""

import io
import zipfile

import pytest
from PIL import Image
from support import run
from words.writing import scribe, written

import samehand
from samehand.pipeline.store.model_file import load_model

RECIPE = """
name = "tiny"
source = []

[words]
steps = 4
finder_steps = 150
texts = 300
calibration_fields = 80
lines = [{ file = "lines.zip", spliced = 1, validation = 0.3 }]
"""


def test_a_recipe_trains_and_calibrates_a_word_recogniser(tmp_path):
    pytest.importorskip("torch")
    with zipfile.ZipFile(tmp_path / "lines.zip", "w") as archive:
        rows = [(f"train/{n % 3}/{n}.png", text) for n, text in enumerate(["some words", "other text", "more"] * 2)]
        for number, (name, text) in enumerate(rows):
            picture = io.BytesIO()
            Image.fromarray(written(text, scribe(number))).save(picture, "PNG")
            archive.writestr(name, picture.getvalue())
        archive.writestr("truth.csv", "source,value\n" + "".join(f"{name},{text}\n" for name, text in rows))
    (tmp_path / "tiny.toml").write_text(RECIPE)

    run("train", "tiny.toml", "--from", "default", "--data-folder", ".", "--out", "tiny.model", cwd=tmp_path)

    model, default = load_model(str(tmp_path / "tiny.model")), load_model("default")
    assert model.network == default.network and model.words.network != default.words.network
    assert not list(tmp_path.glob("*.checkpoint"))
    with samehand.Reader(model=tmp_path / "tiny.model", type="text") as reader:
        picture = written("two lines of words, which four steps cannot teach a network to read")
        assert next(reader.read(picture)).fields["text"].status == "review"
        segmenter = reader.engine.recogniser.segmenter
        assert len(segmenter.finder(segmenter.find_fields(picture)[1][0], True)[1].images) == 2
