"""Drafts and reads three real forms, and scores both against the form files and truth in benchmarks/forms/.

    SAMEHAND_DATA=... python benchmarks/forms_real.py [--show]

The truth is model-labelled. It leaves out what is only kept for a person to read, such as signatures.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import Levenshtein

import samehand
from samehand.pipeline.forms.form_file import load_forms
from samehand.pipeline.forms.typed import typed_value
from samehand.pipeline.intake import Limits
from samehand.pipeline.intake.truth import load_truth
from samehand.pipeline.terminal import print_table

HERE = Path(__file__).parent / "forms"
NAMES = ("insurance-combs", "expedition-log", "questionnaire")
TITLES = ("form", "boxes found", "extra boxes", "characters right", "marks right", "accepted", "accepted wrong")


def prepare(name, data, folder):
    """Drafts the form in `folder`, and puts the finished form file there beside its blanks. Returns both paths."""
    source = data / "forms" / name
    blanks = [shutil.copy(path, folder) for path in sorted(source.glob("blank*"))]
    command = [sys.executable, "-m", "samehand", "form", "new", "--output", folder / "draft.toml"]
    subprocess.run([*command, *(blanks or source.glob("filled*"))], check=True, capture_output=True)
    return folder / "draft.toml", Path(shutil.copy(HERE / f"{name}.toml", folder))


def boxes(path):
    fields = (field for form in load_forms(path, Limits()) for field in form.fields)
    return [(field.page, box) for field in fields for _, box in field.options or [("", field.box)]]


def overlap(a, b):
    """Intersection over union."""
    across, down = (max(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]), 0) for i in (0, 1))
    return across * down / (a[2] * a[3] + b[2] * b[3] - across * down)


def score(name, data, folder, show=False):
    """The counts for one form."""
    draft, form = prepare(name, data, folder)
    drafted, wanted = boxes(draft), boxes(form)
    found = sum(any(p == page and overlap(box, other) > 0.5 for p, other in drafted) for page, box in wanted)
    counts = Counter(boxes=len(wanted), found=found, extra=len(drafted) - found)
    fields = {field.name: field for page in load_forms(form, Limits()) for field in page.fields}
    results = samehand.read(*sorted((data / "forms" / name).glob("filled*")), form=form)
    pages = {(Path(page.source).name, page.page): page for page in results}
    for row in load_truth(HERE / f"{name}-truth.csv"):
        field, read = fields[row.field], pages[row.source, row.page].fields[row.field]
        true = typed_value(row.value, field)
        if field.type in ("checkbox", "choice"):
            marks = len(field.options) or 1
            counts.update(marks=marks, marks_wrong=(read.value != true) * min(marks, 2))
        elif field.type not in ("barcode", "image"):
            # Spaces and a date's dashes are not written, so they are not counted.
            got, want = (text.replace(" ", "").replace("-", "") for text in (read.value, true))
            if field.type == "date" and "-" not in read.value:  # no date was made of it, so it stands as written
                want = "".join(true.split("-")[::-1])
            counts.update(characters=len(want), characters_wrong=Levenshtein.distance(got, want))
        passed = read.status != "review"
        counts.update(fields=1, accepted=passed, accepted_wrong=passed and read.value != true)
        if show and (read.value != true or read.reason):
            print(name, row.page, row.field, repr(true), repr(read.value), read.status, read.confidence, read.reason)
    return counts


def cells(name, n):
    def right(key):
        return f"{n[key] - n[f'{key}_wrong']}/{n[key]} ({1 - n[f'{key}_wrong'] / n[key]:.1%})"

    accepted = f"{n['accepted']}/{n['fields']}"
    return (
        name,
        f"{n['found']}/{n['boxes']}",
        n["extra"],
        right("characters"),
        right("marks"),
        accepted,
        n["accepted_wrong"],
    )


def main():
    totals = {}
    for name in NAMES:
        with tempfile.TemporaryDirectory() as folder:
            totals[name] = score(name, Path(os.environ["SAMEHAND_DATA"]), Path(folder), "--show" in sys.argv)
    totals["all"] = sum(totals.values(), Counter())
    print_table(TITLES, [cells(name, counts) for name, counts in totals.items()])


if __name__ == "__main__":
    main()
