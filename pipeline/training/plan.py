"""Checks a user's characters, and deals them into the folds that are held out in turn."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from samehand.pipeline.errors import UsageError
from samehand.pipeline.store.folders import LEDGER
from samehand.pipeline.synthesis.hands import Hand
from samehand.pipeline.training.characters import Characters, load_characters
from samehand.pipeline.training.verified import verified_characters
from samehand.stages.arrays import Array, take
from samehand.stages.ink import FAINTEST

FOLDS = 3
MOST_LABELS = 1000
MOST_SAMPLES = 60_000  # beyond this, the commonest labels are thinned out
TESTABLE = 0.8  # writers are held out whole if this share of the samples then have their label in another fold


@dataclass(frozen=True)
class Fold:
    """Some of the samples."""

    hands: list[Hand]
    testable: list[Hand]  # the same, without the labels that no other fold has


@dataclass(frozen=True)
class Plan:
    """What training will use."""

    classes: list[str]
    folds: list[Fold]
    by_writer: bool  # or else each fold has samples by the same writers
    notes: list[str]  # what the user should know about their data


def plan(data: Path) -> Plan:
    """From an `.npz`, labelled folders or a state folder. Rows marked `test` are left out."""
    characters, notes = verified_characters(data) if (data / LEDGER).is_file() else (load_characters(data), [])
    return deal(characters, str(data), notes)


def deal(characters: Characters, data: str, notes: list[str]) -> Plan:
    """The plan for these characters, with `notes` and its own. `data` names them in messages."""
    characters, notes = take(characters, ~characters.test), notes.copy()
    classes = np.unique(characters.labels).tolist()
    if not 2 <= len(classes) <= MOST_LABELS:
        raise UsageError(f"{data}: training needs from 2 to {MOST_LABELS} different labels, and has {len(classes)}")
    inked = np.ptp(characters.images, axis=(1, 2)) >= FAINTEST
    if lost := sorted(set(classes) - set(characters.labels[inked].tolist())):
        raise UsageError(f"{data}: every image is blank for: {' '.join(lost)}")
    if not inked.all():
        notes.append(f"Blank images left out: {np.count_nonzero(~inked)}.")
    characters = _thinned(take(characters, inked))
    fold = np.unique(characters.writers, return_inverse=True)[1] % FOLDS
    by_writer = bool(_testable(characters.labels, fold).mean() >= TESTABLE)
    if not by_writer:
        fold = _ranks(characters.labels) % FOLDS
        notes.append("Too few writers share these labels to hold any out. Other people's writing will read worse.")
    testable = _testable(characters.labels, fold)
    folds = [Fold(*(_hands(characters, (fold == k) & rows) for rows in (True, testable))) for k in np.unique(fold)]
    return Plan(classes, folds, by_writer, notes)


def _hands(characters: Characters, rows: Array) -> list[Hand]:
    return replace(characters, test=~rows).hands()


def _ranks(labels: Array) -> Array:
    """Numbers each label's samples from 0, in a fixed random order."""
    order = np.lexsort([np.random.default_rng(0).random(len(labels)), labels])
    ranks = np.empty(len(labels), int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def _thinned(characters: Characters) -> Characters:
    return take(characters, np.sort(np.argsort(_ranks(characters.labels), kind="stable")[:MOST_SAMPLES]))


def _testable(labels: Array, fold: Array) -> Array:
    """Whether each sample's label also occurs in another fold."""
    classes = np.unique(labels, return_inverse=True)[1]
    present = np.zeros((classes.max() + 1, FOLDS), bool)
    present[classes, fold] = True
    return present.sum(axis=1)[classes] > 1
