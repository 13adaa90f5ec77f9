"""samehand beside PP-OCR and Tesseract, on the same fields in one run, each on one thread.

    SAMEHAND_DATA=... python benchmarks/peers.py [--fields N] [--no-peers]

Needs the `bench` extra and the `tesseract` program. The peers are handed fields that samehand has
registered and cleared of print, their times leave that work out, and letters that look like digits
are mapped to digits for them. samehand's time is for the whole job, decoding included.
"""

import argparse
import csv
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from samehand.pipeline.process import tune_process

tune_process()
os.environ |= {"OMP_THREAD_LIMIT": "1", "ORT_DISABLE_TELEMETRY": "1"}

import cv2
from PIL import Image

import samehand
from samehand.pipeline.evaluation.fields import Bench, paste_fields
from samehand.pipeline.evaluation.scoring import Score
from samehand.pipeline.intake import scans
from samehand.pipeline.run.jobs import scan_job
from samehand.pipeline.run.stages import advance
from samehand.pipeline.terminal import print_table
from samehand.pipeline.training.characters import load_characters
from samehand.stages.alphabet import DIGITS, LOWER, UPPER

DATA = Path(os.environ.get("SAMEHAND_DATA", "."))
HSF = DATA / "forms/nist-hsf"
HSFSYS2_DECODES = 11.2  # the CPU time of NIST's own reader for one of these pages, in Pillow decodes of it
AS_DIGITS = str.maketrans("OoDQIl|i/ZzSsbGTBgq", "0000111112255667899")
AS_LETTERS = str.maketrans("0125689", "OIZSGBQ")
RAPID = {"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": 1}


@dataclass
class Work:
    """Fields of one type, and what samehand made of them."""

    name: str
    type: str
    crops: list
    truth: list
    ours: list  # FieldResults


def cpu():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(job, clock=cpu):
    start = clock()
    job()
    return clock() - start


def tidy(text, kind):
    if kind == "digits":
        return re.sub(r"\D", "", text.translate(AS_DIGITS))
    return re.sub("[^A-Z]", "", text.upper().translate(AS_LETTERS))


def pp_ocr_texts():
    from rapidocr import RapidOCR

    engine = RapidOCR(params=RAPID)

    def read(crops):
        found = (engine(cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR), use_det=False, use_cls=False).txts for crop in crops)
        return ["".join(texts or ()) for texts in found]

    return read


def pp_ocr():
    read = pp_ocr_texts()
    return lambda crops, kind: [tidy(text, kind) for text in read(crops)]


def tesseract(crops, kind):
    """One process for all the crops, so that its start-up is shared among them."""
    allowed = DIGITS if kind == "digits" else UPPER + LOWER
    with tempfile.TemporaryDirectory() as folder:
        pages = [Image.fromarray(crop) for crop in crops]
        pages[0].save(f"{folder}/all.tif", save_all=True, append_images=pages[1:])
        command = ["tesseract", f"{folder}/all.tif", "-", "--psm", "7", "-c", f"tessedit_char_whitelist={allowed}"]
        texts = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\f")
    return [tidy(text, kind) for text in texts[: len(crops)]]


def truth_of(folder):
    with (folder / "truth.csv").open(newline="") as file:
        return {(row["source"], row["field"]): row["value"].upper() for row in csv.DictReader(file)}


def borderless(region):
    """The field's box with the writing alone in it, black on white."""
    x, y, width, height = region.inside
    return 255 - region.ink[y - 4 : y + height + 4, x : x + width]


def trimmed(grey):
    """The image cut down to its writing and a margin."""
    _, y, _, height = cv2.boundingRect(cv2.threshold(grey, (int(grey.min()) + 255) / 2, 255, cv2.THRESH_BINARY_INV)[1])
    return grey[max(y - height // 4, 0) : y + height + height // 4]


def form_work():
    reader, truth, found = samehand.Reader(form=HSF / "form.toml"), truth_of(HSF), {}
    for scan in scans([HSF / "pages"], reader.settings):
        results = next(reader.read(scan.grey)).fields
        for field, region in zip(
            reader.engine.forms[0].fields, advance(reader.engine, scan_job(scan)).observation.regions, strict=True
        ):
            entry = borderless(region), truth[Path(scan.source).name, field.name], results[field.name]
            found.setdefault(field.type, []).append(entry)
    return [Work(f"nist-hsf {kind}", kind, *map(list, zip(*rows, strict=True))) for kind, rows in found.items()]


def pasted_work(name, file, kind, most, touching=0.0):
    """Whole test writers, evenly spread over the set, each read as a stream."""
    hands = load_characters(DATA / file).hands(test=True)
    fields = paste_fields(hands[:: -(-sum(len(hand.labels) for hand in hands) // (5 * most))], 5, touching)
    crops = [trimmed(field.grey) for field in fields]
    return Work(name, kind, crops, [field.truth for field in fields], Bench(fields, type=kind).run().results)


def cheque_work():
    truth = truth_of(DATA / "cheque-amounts")
    paths = [DATA / "cheque-amounts" / source for source, _ in truth]
    ours = [page.fields["text"] for page in samehand.read(*paths)]
    return Work(
        "cheque-amounts",
        "digits",
        [cv2.imread(str(p), cv2.IMREAD_GRAYSCALE) for p in paths],
        list(truth.values()),
        ours,
    )


def score(texts, truth, accepted=None):
    total = Score()
    for row, (text, true) in enumerate(zip(texts, truth, strict=True)):
        total.add(text.upper(), true, bool(accepted and accepted[row]))
    return total


def accuracy(works, peers):
    rows = []
    for work in works:
        ours = score([f.value for f in work.ours], work.truth, [f.status != "review" for f in work.ours])
        scores = [ours, *(score(read(work.crops, work.type), work.truth) for read in peers.values())]
        cells = [f"{s.exact} ({1 - s.field_error:.1%}), {s.character_error:.2%}" for s in scores]
        rows.append((work.name, ours.fields, *cells, f"{ours.accepted / ours.fields:.1%}", ours.accepted_wrong))
    print_table(
        ("work", "fields", "samehand", *peers, "accepted", "wrong there"), rows, "Exact fields, and character error"
    )


def warm_speed(works, peers):
    pages, reader = sorted((HSF / "pages").iterdir()), samehand.Reader(form=HSF / "form.toml")
    jobs = {
        "Pillow decode": lambda: [Image.open(page).load() for page in pages],
        "samehand": lambda: list(reader.read(*pages)),
    }
    rounds = [{name: timed(job) for name, job in jobs.items()} for _ in range(16)][
        1:
    ]  # in turn, so that drift hits both
    seconds = {name: statistics.median(one[name] for one in rounds) for name in jobs}
    seconds["hsfsys2, by the yardstick"] = HSFSYS2_DECODES * seconds["Pillow decode"]
    for name, read in peers.items():
        seconds[name] = sum(timed(lambda work=work, read=read: read(work.crops, work.type)) for work in works)
    rows = [
        (name, f"{1000 * t / len(pages):.1f}", f"{t / seconds['Pillow decode']:.1f}", f"{t / seconds['samehand']:.1f}")
        for name, t in seconds.items()
    ]
    print_table(("reader", "ms", "decodes", "times samehand"), rows, "Warm CPU time for a nist-hsf page")


def cold_start(crop, with_peer):
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/field.png"
        cv2.imwrite(path, crop)
        commands = {"samehand": [sys.executable, "-m", "samehand", "read", path]}
        if with_peer:
            call = f"RapidOCR(params={RAPID})({path!r}, use_det=False, use_cls=False)"
            script = f"from rapidocr import RapidOCR; print({call}.txts)"
            commands["PP-OCR"] = [sys.executable, "-c", script]
        seconds = {
            name: min(
                timed(lambda c=command: subprocess.run(c, capture_output=True, check=True), time.perf_counter)
                for _ in range(7)
            )
            for name, command in commands.items()
        }
    rows = [(name, f"{1000 * t:.0f}", f"{t / seconds['samehand']:.2f}") for name, t in seconds.items()]
    print_table(("reader", "ms", "times samehand"), rows, "From a cold process to one field's result")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fields", type=int, default=2500, help="at most about this many for each character set; 0 for none"
    )
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    peers = {} if options.no_peers else {"PP-OCR": pp_ocr(), "Tesseract": tesseract}
    forms = form_work()
    sets = [
        ("NIST digits", "nist-digits.npz", "digits", options.fields),
        ("Swiss digits", "swiss-digits.npz", "digits", options.fields),
        ("NIST capitals", "nist-sd19/upper.npz", "upper", options.fields),
        ("NIST digits, half touching", "nist-digits.npz", "digits", options.fields, 0.5),
    ]
    accuracy([*forms, *([*(pasted_work(*one) for one in sets), cheque_work()] if options.fields else [])], peers)
    warm_speed(forms, peers)
    cold_start(forms[0].crops[0], bool(peers))


if __name__ == "__main__":
    main()
