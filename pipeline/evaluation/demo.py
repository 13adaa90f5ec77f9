"""Makes filled forms by made-up writers, reads them with and without adaptation, and shows the difference."""

import csv
from pathlib import Path

import numpy as np

from samehand.pipeline.intake.truth import COLUMNS
from samehand.pipeline.output import write_results
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.reader import read
from samehand.pipeline.store.pictures import to_png
from samehand.pipeline.synthesis.contact_form import SAMPLES, contact_form, fill_in_words
from samehand.pipeline.synthesis.forms import fill, random_values, save_form, survey_form
from samehand.pipeline.synthesis.hands import synthetic_hand
from samehand.pipeline.synthesis.scribe import Scribe
from samehand.pipeline.synthesis.words import Manner
from samehand.pipeline.terminal import console, print_table
from samehand.stages.alphabet import DIGITS, UPPER

QUIRKS = {
    "synthetic-neat": 0.4,
    "synthetic-loose": 0.9,
    "synthetic-odd": 1.25,
}  # how far each strays from the usual shapes
MANNERS = {"synthetic-print": Manner(gap=2, wobble=0.03), "synthetic-joined": Manner(wobble=0.03, slant=0.2, joins=1)}
PAGES, CARDS = 12, 4


def make_scans(folder: Path) -> dict[str, dict[str, str]]:
    """Writes `survey.toml`, `scans/WRITER/*.png` and `truth.csv`. Returns each scan's true values by its path."""
    form, rng, truth = survey_form(), np.random.default_rng(0), {}
    folder.mkdir(parents=True, exist_ok=True)
    save_form(form, folder)
    for writer, quirk in QUIRKS.items():
        hand = synthetic_hand(writer, DIGITS * 40 + UPPER * 6, rng, quirk)
        (folder / "scans" / writer).mkdir(parents=True)
        for page in range(1, PAGES + 1):
            path = folder / "scans" / writer / f"{page:02}.png"
            truth[str(path)] = random_values(form, rng)
            path.write_bytes(to_png(fill(form, truth[str(path)], hand, rng)))
    _save_truth(truth, folder / "truth.csv")
    return truth


def make_contact_scans(folder: Path) -> dict[str, dict[str, str]]:
    """The same for a form of words: `contact.toml`, `contact-scans/WRITER/*.png` and `contact-truth.csv`."""
    form, rng, truth = contact_form(), np.random.default_rng(0), {}
    save_form(form, folder)
    for writer, manner in MANNERS.items():
        scribe = Scribe(rng, {})
        (folder / "contact-scans" / writer).mkdir(parents=True)
        for page in range(1, CARDS + 1):
            path = folder / "contact-scans" / writer / f"{page:02}.png"
            truth[str(path)] = {name: str(rng.choice(values)) for name, values in SAMPLES.items()}
            path.write_bytes(to_png(fill_in_words(form, truth[str(path)], scribe, manner)))
    _save_truth(truth, folder / "contact-truth.csv")
    return truth


def _save_truth(truth: dict[str, dict[str, str]], table: Path) -> None:
    with table.open("w", newline="", encoding="utf-8") as file:
        rows = (
            (Path(path).relative_to(table.parent).as_posix(), 1, *pair)
            for path, values in truth.items()
            for pair in values.items()
        )
        csv.writer(file).writerows([COLUMNS, *rows])


def run_demo(folder: Path) -> None:
    """Fills the folder, and prints how its forms are read."""
    truth = make_scans(folder)
    plain, adapted = (
        read(folder / "scans", form=folder / "survey.toml", writer_from="folder", adapt=on) for on in (False, True)
    )
    console().print(f"{len(truth)} forms, filled in by {len(QUIRKS)} synthetic writers. One of them, as read:\n")
    write_results(adapted[PAGES - 1 : PAGES], "table", None)

    def score(pages: list[PageResult]) -> tuple[int, str]:
        fields = [(field, truth[page.source][name]) for page in pages for name, field in page.fields.items()]
        return sum(f.value != true for f, true in fields), f"{np.mean([f.status == 'accepted' for f, _ in fields]):.0%}"

    rows = []
    for writer in QUIRKS:
        alone, learning = ([page for page in run if page.writer == writer] for run in (plain, adapted))
        rows.append((writer, sum(len(page.fields) for page in alone), *score(alone), *score(learning)))
    titles = (
        "writer",
        "fields",
        "wrong,\nunadapted",
        "accepted,\nunadapted",
        "wrong,\nadapting",
        "accepted,\nadapting",
    )
    console().print()
    print_table(titles, rows, "Adaptation at work")
    truth = make_contact_scans(folder)
    cards = read(folder / "contact-scans", form=folder / "contact.toml", writer_from="folder")
    right = [field.value == truth[card.source][name] for card in cards for name, field in card.fields.items()]
    console().print(f"\n{len(cards)} forms of words, with {sum(right)} of {len(right)} fields right. One of them:\n")
    write_results(cards[-1:], "table", None)
    console().print("This writing is synthetic: it shows the mechanism, and says nothing of accuracy on real forms.")
