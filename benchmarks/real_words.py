"""samehand beside PP-OCR on real words and lines, and what it gains from verified fields.

    SAMEHAND_DATA=... python benchmarks/real_words.py [--no-peers] [--fields N] [--only SET] [--show FOLDER]

Each crop is read as a lone field with default settings. Where the writers are known, each is read as a stream.
PP-OCR needs the `bench` extra. Its letters that look like digits are mapped to digits in numeric fields.
"""

import argparse
import re
import tempfile
import time
import unicodedata
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import peers  # it sets the process up

import samehand
from samehand.pipeline.evaluation.scoring import Score
from samehand.pipeline.intake.truth import Truth
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.terminal import print_table
from samehand.pipeline.training.words.real_lines import Transcribed, read_zip

VERIFIED = 30  # fields of each writer


@dataclass
class Work:
    """A set's test part, in order of writer."""

    name: str
    type: str
    lines: list

    def compared(self, text):
        """The names' labels have no accents."""
        plain = unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
        return plain.upper() if self.name == "first-names" else text

    def score(self, values, accepted=None):
        total = Score()
        for row, (value, line) in enumerate(zip(values, self.lines, strict=True)):
            total.add(self.compared(value), self.compared(line.text), bool(accepted and accepted[row]))
        return total


def load(most):
    def part(name):
        return list(read_zip(peers.DATA / f"words/{name}.zip", "test"))

    marks, cheques = part("exam-marks"), peers.DATA / "cheque-amounts"
    amounts = [
        Transcribed("many", cv2.imread(str(cheques / source), cv2.IMREAD_GRAYSCALE), value)
        for (source, _), value in peers.truth_of(cheques).items()
    ]
    works = [
        *(Work(name, "text", part(name)) for name in ("german-places", "quebec-lines", "quebec-paragraphs")),
        Work("first-names", "upper", part("first-names")),
        Work("exam-marks, digits", "number", [line for line in marks if "." not in line.text]),
        Work("exam-marks, halves", "number", [line for line in marks if "." in line.text]),
        Work("cheque-amounts", "digits", amounts),
    ]
    return [Work(w.name, w.type, sorted(w.lines[:: len(w.lines) // most + 1], key=lambda x: x.writer)) for w in works]


def read(work, **settings):
    """The work's FieldResults."""
    results = []
    for writer, lines in groupby(work.lines, key=lambda line: line.writer):
        with samehand.Reader(type=work.type, writer=None if writer == "many" else writer, **settings) as reader:
            results += [page.fields["text"] for page in reader.read(*(line.grey for line in lines))]
    return results


def peer_values(work, texts):
    if work.type == "number":
        halved = (re.sub(r"(1?/2|½)$", ".5", text.replace(" ", "")) for text in texts)
        return [
            re.sub(r"^\.", "0.", re.sub(r"[^\d.]", "", text.translate(peers.AS_DIGITS))).rstrip(".") for text in halved
        ]
    return [peers.tidy(text, "digits") if work.type == "digits" else " ".join(text.split()) for text in texts]


def cell(score):
    return f"{1 - score.field_error:.1%}, {score.character_error:.2%}"


def scored(work, results):
    return work.score([f.value for f in results], [f.status != "review" for f in results])


def accuracy(works, options):
    rows, peer = [], None if options.no_peers else peers.pp_ocr_texts()
    for work in works:
        start = time.process_time()
        results = read(work)
        seconds = [time.process_time() - start]
        ours, cells = scored(work, results), []
        if not options.quick:
            cells += [cell(scored(work, read(work, adapt=False)))]
        if peer:
            start = time.process_time()
            cells += [cell(work.score(peer_values(work, peer([line.grey for line in work.lines]))))]
            seconds += [time.process_time() - start]
        times = ", ".join(f"{1000 * t / ours.fields:.1f}" for t in seconds)
        rows.append(
            (
                work.name,
                ours.fields,
                cell(ours),
                *cells,
                f"{ours.accepted / ours.fields:.1%}",
                ours.accepted_wrong,
                times,
            )
        )
        if options.show:
            show(work, results, options.show)
    titles = ["samehand", *["--no-adapt"] * (not options.quick), *["PP-OCR"] * bool(peer)]
    print_table(("work", "fields", *titles, "accepted", "wrong there", "ms"), rows, "Exact fields, and character error")


def show(work, results, folder):
    """Saves the crops of the fields that differ from their labels, named for their status, label and reading."""
    (folder / work.name).mkdir(parents=True, exist_ok=True)
    for number, (line, result) in enumerate(zip(work.lines, results, strict=True)):
        if work.compared(result.value) != work.compared(line.text):
            name = f"{result.status} {number} {line.text[:40]} = {result.value[:40]}.png".replace("/", "∕")
            cv2.imwrite(str(folder / work.name / name), line.grey)


def learning(work, first, folder):
    """Each writer's `first` fields are verified, and the rest are then read. Those are also read without learning."""
    taught, rest = [], []
    for _, lines in groupby(work.lines, key=lambda line: line.writer):
        lines = list(lines)
        order = np.random.default_rng(0).permutation(len(lines))
        taught += [lines[i] for i in order[:first]]
        rest += [lines[i] for i in order[first:]]
    taught, rest = Work(work.name, work.type, taught), Work(work.name, work.type, rest)
    with tempfile.TemporaryDirectory() as state:
        read(taught, state=state)
        with Ledger(Path(state)) as ledger:
            pages = zip(list(ledger.results()), taught.lines, strict=True)
            Corrector(ledger).apply([Truth(page.id, None, "text", "'" + line.text, "") for page, line in pages])
        results = read(rest, state=state)
    before, after = scored(rest, read(rest, adapt=False)), scored(rest, results)
    if folder:
        show(rest, results, folder / "learning")
    spared = f"{1 - after.character_errors / max(before.character_errors, 1):.0%}"
    accepted = (f"{s.accepted / s.fields:.1%} ({s.accepted_wrong})" for s in (before, after))
    return work.name, len(taught.lines), after.fields, cell(before), cell(after), spared, *accepted


def on_form(name):
    """The form's written values, with its own form file. Case is ignored, and an unmatched page's are all wrong."""
    folder, score = peers.DATA / "forms" / name, Score()
    truth = {place: value for place, value in peers.truth_of(folder).items() if value not in ("", "TRUE", "FALSE")}
    scans = [next(folder.rglob(Path(source).name)) for source in sorted({source for source, _ in truth})]
    pages = {Path(page.source).name: page for page in samehand.read(*scans, form=folder / "form.toml")}
    for (source, field), value in truth.items():
        result = pages[Path(source).name].fields.get(field)
        score.add(result.value.upper() if result else "", value, bool(result and result.status != "review"))
    return name, score.fields, score.exact, score.accepted, score.accepted_wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=10_000, help="at most about this many from each set")
    parser.add_argument("--only", default="", help="the sets whose names match this pattern")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--quick", action="store_true", help="leave out --no-adapt and learning")
    parser.add_argument("--show", type=Path, help="save the crops that differ from their labels here")
    options = parser.parse_args()
    works = [work for work in load(options.fields) if re.search(options.only, work.name)]
    accuracy(works, options)
    firsts = {"german-places": VERIFIED, "quebec-lines": 12, "first-names": 500}
    if not options.quick:
        titles = (
            "work",
            "verified",
            "then read",
            "--no-adapt",
            "learning",
            "errors spared",
            "accepted (wrong)",
            "after",
        )
        print_table(
            titles,
            [learning(w, firsts[w.name], options.show) for w in works if w.name in firsts],
            "After verified fields",
        )
        rows = [on_form(name) for name in ("kyc-combs", "exam-covers")]
        print_table(("form", "written values", "right", "accepted", "wrong there"), rows, "On forms")


if __name__ == "__main__":
    main()
