import os
from pathlib import Path

import pytest
from hypothesis import settings

from samehand.pipeline.process import tune_process

tune_process()
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side, and PyTorch's threads would spin waiting for each other
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real handwriting, which is not part of the repository."""
    folder = os.environ.get("SAMEHAND_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SAMEHAND_DATA does not name a folder of real handwriting")
    return Path(folder)


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """A form file, and three scans by each of two neat synthetic writers. Do not change the files."""
    from support import make_survey

    return make_survey(tmp_path_factory.mktemp("survey"))
