"""Files saved by a release must keep opening. The samples in released/ are never regenerated."""

import shutil
from pathlib import Path

import pytest
from support import lines, run, values

from samehand.pipeline.store.ledger import Ledger

SAMPLES = Path(__file__).parent / "released"


@pytest.fixture(params=sorted(folder.name for folder in SAMPLES.iterdir()))
def saved(request, tmp_path):
    """A form, a model for O and X, and a state folder in which `first.png` has been read."""
    shutil.unpack_archive(SAMPLES / request.param, tmp_path)
    return tmp_path


def test_old_files_open_whole(saved):
    reading = ("read", "--form", "form.toml", "--model", "marks.model", "--writer", "w", "--state", "state")
    (stored,) = lines(run("export", "--state", "state", cwd=saved))
    assert (stored["writer"], values(stored)["grid"]) == ("w", "XOXX")

    again, new = lines(run(*reading, "first.png", "second.png", cwd=saved))
    assert (again["status"], again["fields"]) == ("duplicate", stored["fields"])
    assert (new["profile"], values(new)["grid"]) == (1, "OOX")

    (saved / "truth.csv").write_text("source,page,field,value\nfirst.png,1,grid,XOXO\n")
    run("correct", "--state", "state", "truth.csv", cwd=saved)
    assert lines(run("export", "--state", "state", cwd=saved))[0]["fields"]["grid"]["value"] == "XOXO"


def test_a_new_state_folder_knows_an_old_model_by_the_version_of_its_file(saved):
    (page,) = lines(
        run("read", "--form", "form.toml", "--model", "marks.model", "--state", "new", "first.png", cwd=saved)
    )
    with Ledger(saved / "new") as ledger:
        assert ledger.model(page["model"]).version == page["model"]
