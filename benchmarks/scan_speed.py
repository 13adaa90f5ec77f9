"""CPU time a page for the inputs that could be slow: many forms, large colour scans, long PDFs and dense combs.

SAMEHAND_DATA=... python benchmarks/scan_speed.py [PDF_PAGES]
"""

import io
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pypdfium2
from forms_real import prepare
from PIL import Image
from scan_variations import VARIATIONS, saved

import samehand
from samehand.pipeline.forms.form_file import load_forms
from samehand.pipeline.forms.text import form_text
from samehand.pipeline.intake import Limits
from samehand.pipeline.terminal import print_table

FORMS = 50


def timed(name, form, *inputs, repeats=3):
    """A row of the table: the start, the first pass, and the best later pass."""
    start = time.process_time()
    reader = samehand.Reader(form=form)
    times = [time.process_time() - start]
    for _ in range(repeats):
        start = time.process_time()
        statuses = [page.status for page in reader.read(*inputs)]
        times.append((time.process_time() - start) / len(statuses))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return name, ", ".join(sorted(set(statuses))), *(round(1000 * t) for t in (*times[:2], min(times[1:]))), peak


def other_forms(form, folder):
    """Forms of the same size and density, made by shuffling the blank's bands."""
    (page,) = load_forms(form, Limits())
    rng = np.random.default_rng(0)
    for number in range(FORMS - 1):
        bands = [np.roll(band, rng.integers(-150, 150), 1) for band in np.array_split(page.blank, 12)]
        (folder / f"{number}.png").write_bytes(saved(np.vstack([bands[i] for i in rng.permutation(12)]), mode="1"))
        (folder / f"{number}.toml").write_text(form_text(str(number), [f"{number}.png"], page.fields))
        yield folder / f"{number}.toml"


def long_pdf(grey, count, path):
    one, many = saved(grey, "PDF", "1", resolution=300), pypdfium2.PdfDocument.new()
    for _ in range(count):
        many.import_pages(pypdfium2.PdfDocument(io.BytesIO(one)))  # opened afresh, so that pages share no image
    many.save(path)
    return path


def main():
    data, count = Path(os.environ["SAMEHAND_DATA"]), int(sys.argv[1]) if sys.argv[1:] else 1000
    nist = data / "forms" / "nist-hsf"
    form, pages = nist / "form.toml", sorted((nist / "pages").iterdir())
    grey = np.asarray(Image.open(pages[0]).convert("L"))
    dense = sorted((data / "forms" / "insurance-combs").glob("filled*"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [
            timed("nist-hsf", form, *pages),
            timed(f"a PDF of {count} pages", form, long_pdf(grey, count, folder / "long.pdf"), repeats=1),
            timed("insurance-combs", prepare("insurance-combs", data, folder)[1], *dense),
            timed("600 dpi, colour JPEG", form, VARIATIONS["600 dpi, colour JPEG"](grey, [])),
            timed("photo", form, VARIATIONS["photo"](grey, [])),
            timed("a foreign page", form, dense[0]),
        ]
        many = [*other_forms(form, folder), form]
        rows += [
            timed(f"nist-hsf among {FORMS} forms", many, *pages),
            timed(f"foreign to {FORMS} forms", many, dense[0]),
        ]
    print_table(("input", "status", "start ms", "first pass ms", "CPU ms a page", "peak MiB so far"), rows)


if __name__ == "__main__":
    main()
