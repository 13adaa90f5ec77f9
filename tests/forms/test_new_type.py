"""A field type is one file."""

import shutil
import subprocess
import sys
from pathlib import Path

from support import lines, values

ROOT = Path(__file__).parent.parent.parent
SHOUT = """
from dataclasses import replace
from samehand.stages.field.types.text import TYPES as TEXT

TYPES = {"shout": replace(TEXT["upper"], value=lambda symbols, field: (symbols + "!", None))}
"""


def test_a_type_added_as_one_file_can_be_used_in_a_form(survey, tmp_path):
    shutil.copytree(ROOT / "stages/field/types", tmp_path / "types")
    (tmp_path / "types/shout.py").write_text(SHOUT)
    form = shutil.copytree(survey.form.parent, tmp_path / "form") / survey.form.name
    form.write_text(form.read_text().replace('type = "upper"', 'type = "shout"\nlength = [1, 30]', 1))
    script = (  # the copy takes the place of the package's own folder
        "import sys, samehand.stages.field as field; field.__path__.insert(0, sys.argv.pop(1));"
        "from samehand.pipeline.commands import main; main()"
    )
    scan, truth = next(iter(survey.truth.items()))
    done = subprocess.run([sys.executable, "-c", script, tmp_path, "read", "--form", form, scan], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert values(lines(done)[0])["site"] == truth["site"] + "!"
