"""Opens a set of labelled characters, and splits it by writer."""

import re
import unicodedata
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake import Limits, scans
from samehand.pipeline.synthesis.hands import Hand, make_hand
from samehand.stages.arrays import Array
from samehand.stages.ink import darkness, stretch
from samehand.stages.segmentation.lone_field import dark_on_light

SIDE, USUAL = 64, 38  # pixels: scanned characters get a frame of this size, and a typical one is reduced to that
SMALLEST = 8


@dataclass(frozen=True)
class Characters:
    """Single characters with their labels and writers."""

    images: Array  # (n, rows, columns) uint8, ink high
    labels: Array
    writers: Array
    test: Array  # bool: rows that nothing may be fitted on

    def hands(self, test: bool = False) -> list[Hand]:
        """The test writers' hands, or everyone else's, each in the set's own order."""
        rows = np.flatnonzero(self.test == test)
        rows = rows[np.argsort(self.writers[rows], kind="stable")]
        writers, starts = np.unique(self.writers[rows], return_index=True)
        groups = np.split(rows, starts)[1:]
        return [make_hand(str(w), self.images[g], self.labels[g]) for w, g in zip(writers, groups, strict=True)]


def load_characters(path: Path) -> Characters:
    """Reads folders laid out as `writer/label/image` or `label/image`, or an `.npz`."""
    if not path.exists():
        raise UsageError(f"there is no file or folder {path}")
    return _from_folders(path) if path.is_dir() else _from_npz(path)


def _from_npz(path: Path) -> Characters:
    try:
        with np.load(path) as data:
            images, labels, writers = data["images"], data["labels"].astype(str), data["writers"]
            test = data["test"].astype(bool) if "test" in data else np.zeros(len(labels), bool)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path} is not an .npz of images, labels and writers: {error}") from error
    if images.ndim != 3 or images.dtype != np.uint8 or not len(images) or min(images.shape[1:]) < SMALLEST:
        raise UsageError(
            f"{path}: images must be uint8 of shape (n, rows, columns), at least {SMALLEST} pixels each way, "
            f"not {images.dtype} {images.shape}"
        )
    if any(column.shape != (len(images),) for column in (labels, writers, test)):
        raise UsageError(f"{path}: labels, writers and test need one entry for each of the {len(images)} images")
    if images.max() == 1:
        images = images * np.uint8(255)
    if np.median(images[:: len(images) // 100 + 1]) > 127:  # dark writing on light paper
        images = np.array([scanned_ink(image) for image in images])
    names, index = np.unique(labels, return_inverse=True)
    labels = np.array([_label(name, str(path)) for name in names.tolist()])[index]
    if max(images.shape[1:]) > 2 * SIDE:
        images = framed([Cutting.of(image) for image in images], writers)
    return Characters(images, labels, writers, test)


def _from_folders(folder: Path) -> Characters:
    cuttings = []
    places: list[tuple[str, ...]] = []
    for scan in scans([folder], Limits()):
        parts = Path(scan.source).relative_to(folder).parts[:-1]
        if scan.grey is None:
            raise UsageError(f"{scan.source}: {scan.error}")
        if len(parts) not in (1, 2) or (places and len(parts) != len(places[0])):
            raise UsageError(f"{scan.source}: characters belong in writer/label/image, or all in label/image")
        cuttings.append(Cutting.of(scanned_ink(scan.grey)))
        places.append((*parts[:-1], _label(parts[-1], scan.source)))
    if not places:
        raise UsageError(f"{folder} holds no images laid out as writer/label/image")
    writers = np.array([place[0] if len(place) == 2 else "" for place in places])
    labels = np.array([place[-1] for place in places])
    return Characters(framed(cuttings, writers), labels, writers, np.zeros(len(labels), bool))


def scanned_ink(grey: Array) -> Array:
    """The ink of a scan of one character, from 0 to 255."""
    return stretch(darkness(dark_on_light(grey), max(grey.shape) // 2))


def _label(name: str, where: str) -> str:
    """The label that a name stands for. U+002F spells what a folder cannot be named."""
    label = re.sub(r"U\+((?:10|0?[0-9A-F])?[0-9A-F]{4})", lambda code: chr(int(code[1], 16)), name.strip())
    if not label or any(unicodedata.category(character) in ("Cc", "Cs") for character in label):
        raise UsageError(f"{where}: the label {name!r} is empty, or is not text")
    return unicodedata.normalize("NFC", label)


@dataclass(frozen=True)
class Cutting:
    """A character trimmed to its ink, and reduced if it is larger than SIDE."""

    ink: Array
    size: int  # its longer side before that; 0 if there is no ink

    @classmethod
    def of(cls, ink: Array) -> "Cutting":
        """From an image with ink high."""
        x, y, width, height = cv2.boundingRect((ink > ink.max() // 4).view(np.uint8))
        trimmed = ink[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]
        return cls(_reduced(trimmed, SIDE), max(trimmed.shape) if width else 0)


def framed(cuttings: list[Cutting], writers: Array) -> Array:
    """(n, SIDE, SIDE). Each writer's characters are reduced by one factor, so that small ones stay small."""
    sizes = np.array([cutting.size for cutting in cuttings])
    images = np.zeros((len(cuttings), SIDE, SIDE), np.uint8)
    for writer in np.unique(writers):
        rows = np.flatnonzero(writers == writer)
        scale = USUAL / max(float(np.median(sizes[rows])), 1)
        for row in rows:
            small = _reduced(cuttings[row].ink, scale * sizes[row])
            top, left = (SIDE - np.array(small.shape)) // 2
            images[row, top : top + small.shape[0], left : left + small.shape[1]] = small
    return images


def _reduced(ink: Array, longest: float) -> Array:
    scale = min(longest / max(ink.shape), 1)
    return cv2.resize(ink, [max(round(side * scale), 1) for side in ink.shape[::-1]], interpolation=cv2.INTER_AREA)


def join(sets: list[Characters]) -> Characters:
    """Several sets by the same writers, at the same image size, as one."""
    return Characters(*(np.concatenate([getattr(s, n) for s in sets]) for n in ("images", "labels", "writers", "test")))


def validation_writers(writers: set[str], share: float) -> set[str]:
    """A fixed choice of about `share` of the writers, and at least one."""
    ranked = sorted(writers, key=lambda writer: zlib.crc32(writer.encode()))
    return set(ranked[: max(round(share * len(ranked)), 1)])
