"""The code that builds the bundled models, on a tiny recipe."""

import subprocess
import sys

import numpy as np
import pytest
from support import crop, hand, run

import samehand
from samehand.pipeline.store.model_file import load_model
from samehand.pipeline.synthesis.hands import synthetic_hand

RECIPE = """
name = "tiny"
chain_code_dims = 20
embedding_dims = 10
factors = 2
styles = 2
characters = 3000
calibration_fields = 300

[[source]]
files = ["digits.npz"]
population = "synthetic"
digits = 1
"""
NETWORK = "[network]\nlines = 1000\nsteps = 120\n"


@pytest.mark.parametrize("network", ["", NETWORK], ids=["chain codes", "a network"])
def test_a_recipe_makes_a_model_that_reads_a_new_writer(tmp_path, network):
    if network:
        pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    hands = [synthetic_hand(str(number), "047" * 10, rng, 0.5) for number in range(20)]
    images, labels = (np.concatenate([getattr(one, name) for one in hands]) for name in ("images", "labels"))
    np.savez(tmp_path / "digits.npz", images=images, labels=labels, writers=np.arange(20).repeat(30))
    (tmp_path / "tiny.toml").write_text(RECIPE + network)

    run("train", "tiny.toml", "--data-folder", ".", "--out", "tiny.model", cwd=tmp_path)

    model, texts = load_model(str(tmp_path / "tiny.model")), ["".join(rng.choice(list("047"), 5)) for _ in range(20)]
    assert (model.network is not None, model.segment_scorer is None) == (bool(network),) * 2
    assert not (tmp_path / "tiny.model.checkpoint").exists()
    scans = [crop(text, seed, hand(7), gap=0.4) for seed, text in enumerate(texts)]
    fields = [page.fields["text"] for page in samehand.read(*scans, model=tmp_path / "tiny.model", type="digits")]
    assert sum(field.value == text for field, text in zip(fields, texts, strict=True)) >= 18
    assert np.median([field.confidence for field in fields]) > 0.9


def test_telemetry_is_off_before_training_imports_onnxruntime(monkeypatch):
    pytest.importorskip("onnx")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = """
import os, sys
def note(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(note)
import samehand.pipeline.training.quantise
"""
    assert set(subprocess.check_output([sys.executable, "-c", script], text=True).split()) == {"1"}
