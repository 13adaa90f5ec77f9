"""Printed digits in five fonts, each field in one font: the cleanest case of style."""

import itertools

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from samehand.pipeline.errors import UsageError
from samehand.pipeline.evaluation.studies import StudyOptions
from samehand.pipeline.terminal import print_table
from samehand.pipeline.training.style_fit import fit_style
from samehand.stages.adaptation.em import WriterGlyphs, run_em
from samehand.stages.adaptation.methods import METHODS
from samehand.stages.adaptation.style import Style, reliance
from samehand.stages.arrays import Array, normalise
from samehand.stages.features.chain_code import chain_code
from samehand.stages.field.classifier import FieldGlyphs
from samehand.stages.field.classifiers import CLASSIFIERS
from samehand.stages.segmentation.glyphs import cut_out
from samehand.stages.singlet.quadratic import Quadratic

# From Debian's fonts-urw-base35 and fonts-dejavu-core, each under the name of the font that it resembles.
FONTS = {
    "Times": "NimbusRoman-Regular.otf",
    "Helvetica": "NimbusSans-Regular.otf",
    "Avant Garde": "URWGothic-Book.otf",
    "Bookman": "URWBookman-Light.otf",
    "Verdana": "DejaVuSans.ttf",
}
GRID, DIMS = 4, 8  # 4 directions on a 4 x 4 grid are 64 features
SAMPLES = 500  # of each digit in each font, for training and again for testing
FINE, COARSE = 100, 24  # pixels on a side of the cell as drawn, and as scanned: about 6 points at 200 dpi
LENGTHS = (2, 4)


def run(options: StudyOptions) -> None:
    """Needs no input."""
    rng, count = np.random.default_rng(0), SAMPLES // (10 if options.quick else 1)
    (training, labels), (test, truth) = (_samples(count, rng) for _ in range(2))
    axes = np.linalg.eigh(np.cov(training.reshape(-1, 4 * GRID**2), rowvar=False))[1][:, -DIMS:].astype(np.float32)
    training, test = training @ axes, test @ axes
    fonts = np.arange(len(FONTS)).repeat(labels.shape[1])
    known = fit_style(training.reshape(-1, DIMS), labels.ravel(), fonts, len(FONTS) - 1, len(FONTS))
    errors: dict[str, list[int]] = {}
    for font, (features, digits) in enumerate(zip(test, truth, strict=True)):
        others = fonts != font
        unseen = fit_style(training.reshape(-1, DIMS)[others], labels.ravel()[others], fonts[others], len(FONTS) - 2, 1)
        read = _in_fields(_writing(known, features)) | _adapted(_writing(unseen, features))
        for method, classes in read.items():
            errors.setdefault(method, []).append(int((classes != digits).sum()))
    rows = [(method, *counts, sum(counts)) for method, counts in errors.items()]
    print_table(("method", *FONTS, "all"), rows, f"Errors in {truth.shape[1]} digits of each font")


def _samples(count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """(fonts, 10 * count, 64) features of scanned digits in random order, and their labels."""
    labels = np.array([rng.permutation(np.arange(10).repeat(count)) for _ in FONTS])
    features = []
    for file, digits in zip(FONTS.values(), labels, strict=True):
        drawn = [_draw(file, str(digit)) for digit in range(10)]
        ink = np.hstack([_scan(drawn[digit], rng) for digit in digits])
        glyphs = []
        for part in np.split(ink, range(500 * COARSE, ink.shape[1], 500 * COARSE), axis=1):
            pieces, first = np.where(part, np.arange(part.shape[1]) // COARSE, -1), np.arange(part.shape[1] // COARSE)
            glyphs.append(cut_out(part, pieces, first, first + 1)[0])
        features.append(chain_code(np.concatenate(glyphs), GRID))
    return np.array(features), labels


def _draw(file: str, digit: str) -> Array:
    try:
        font = ImageFont.truetype(file, round(0.7 * FINE))
    except OSError as error:
        raise UsageError(f"the font {file} is missing: install fonts-urw-base35 and fonts-dejavu-core") from error
    image = Image.new("L", (FINE, FINE))
    ImageDraw.Draw(image).text((FINE / 2, FINE / 2), digit, 255, font, "mm")
    return cv2.GaussianBlur(np.asarray(image), (0, 0), 0.55 * FINE / COARSE)


def _scan(drawn: Array, rng: np.random.Generator) -> Array:
    """Sampled at a random phase and a slight angle, with sensor noise, and cut to black and white."""
    matrix = cv2.getRotationMatrix2D((FINE / 2, FINE / 2), rng.normal(0, 1.5), COARSE / FINE)
    matrix[:, 2] += (COARSE - FINE) / 2 + rng.uniform(-0.5, 0.5, 2)
    grey = cv2.warpAffine(drawn, matrix, (COARSE, COARSE)) + rng.normal(0, 22, (COARSE, COARSE))
    return np.where(grey > rng.uniform(85, 115), 255, 0).astype(np.uint8)


def _writing(style: Style, features: Array) -> WriterGlyphs:
    classes = np.tile(np.arange(10), (len(features), 1))
    return WriterGlyphs(
        style, features, classes, normalise(Quadratic(style)(features)), np.ones(len(features)), classes >= 0
    )


def _in_fields(writing: WriterGlyphs) -> dict[str, Array]:
    """The font is one of the five trained on, but which is not told."""
    read = {"singlet": writing.scores.argmax(axis=1)}
    scores, u = np.where(writing.scores > -8, writing.scores, -np.inf), writing.u.reshape(-1, 10, DIMS)
    weights = reliance(writing.unadapted[1], DIMS)
    for length, (name, classifier) in itertools.product(LENGTHS, CLASSIFIERS.items()):
        fields = (slice(at, at + length) for at in range(0, len(u), length))
        glyphs = (
            FieldGlyphs(writing.style, writing.style.prior, u[f], writing.classes[f], scores[f], weights[f])
            for f in fields
        )
        read[f"{name}, fields of {length}"] = np.concatenate([classifier(field).choices[0] for field in glyphs])
    return read


def _adapted(writing: WriterGlyphs) -> dict[str, Array]:
    """The font was left out of training."""
    read = {"new font: singlet": writing.scores.argmax(axis=1)}
    for name in ("decision-directed", "ml-means", "ml-covariances", "map", "clustering"):
        nothing = writing.stats(np.zeros_like(writing.scores), METHODS[name].scatter)
        read[f"new font: {name}"] = run_em(writing, nothing, METHODS[name], 20).scores.argmax(axis=1)
    return read
