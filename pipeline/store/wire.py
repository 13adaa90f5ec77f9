"""Records as msgpack: the one encoding of models, stored state and messages. It runs no code when read."""

from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from typing import Any

import msgpack
import numpy as np

from samehand.stages.adaptation.output_layer import OutputCorrection
from samehand.stages.adaptation.profiles import Profile
from samehand.stages.adaptation.style import Style, SufficientStats
from samehand.stages.field.ngram import NGrams
from samehand.stages.form import Field, Form
from samehand.stages.model import Calibration, Model, Perceptron, TieBreaker, WordModel
from samehand.stages.records import Evidence, Lattice, OutputStep, SoftLabels, WordFrames

# The names that records have in model files and ledgers. They never change, whatever the classes are called.
STORED: dict[str, type] = {
    "Calibration": Calibration,
    "Evidence": Evidence,
    "Field": Field,
    "Form": Form,
    "Lattice": Lattice,
    "Lesson": SoftLabels,
    "Model": Model,
    "NGrams": NGrams,
    "OutputCorrection": OutputCorrection,
    "OutputStep": OutputStep,
    "Perceptron": Perceptron,
    "Profile": Profile,
    "Style": Style,
    "Tally": SufficientStats,
    "TieBreaker": TieBreaker,
    "WordFrames": WordFrames,
    "WordModel": WordModel,
}
# The stored name of each attribute that has another in the code.
STORED_KEYS: dict[type, dict[str, str]] = {
    Model: {"segment_scorer": "judge", "deslant": "steady"},
    Profile: {"stats": "tally"},
}
TAG = "$"

_classes = dict(STORED)
_names = {kind: name for name, kind in STORED.items()}


class DamagedRecordError(ValueError):
    """Stored bytes are not what `dumps` wrote."""


def register(*kinds: type) -> None:
    """Lets further dataclasses travel in messages, under their own names. These must never be stored."""
    _classes.update({kind.__name__: kind for kind in kinds})
    _names.update({kind: kind.__name__ for kind in kinds})


@cache
def stored_keys(kind: type) -> dict[str, str]:
    """The key under which each attribute of a record is written."""
    return {field.name: field.name for field in fields(kind)} | STORED_KEYS.get(kind, {})


def to_frames(value: object) -> list[Any]:
    """A msgpack head, then each array's bytes as a frame of its own, which spares copying them."""
    arrays: list[Any] = []

    def encode(item: Any) -> object:
        if isinstance(item, np.ndarray):
            arrays.append(np.ascontiguousarray(item).reshape(-1).view(np.uint8).data)
            return {TAG: "array", "type": item.dtype.str, "shape": list(item.shape), "frame": len(arrays)}
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, tuple):
            return {TAG: "tuple", "items": list(item)}
        if isinstance(item, frozenset):
            return {TAG: "set", "items": sorted(item)}
        kind: type = type(item)
        if kind not in _names:
            raise TypeError(f"{kind.__name__} is not a registered record")
        return {TAG: _names[kind]} | {key: getattr(item, name) for name, key in stored_keys(kind).items()}

    return [msgpack.packb(value, default=encode, strict_types=True, unicode_errors="surrogateescape"), *arrays]


def from_frames(frames: Sequence[Any]) -> Any:
    """The value again. Its arrays are read-only views of the frames."""

    def decode(item: dict[str, Any]) -> object:
        match item.pop(TAG, None):
            case None:
                return item
            case "array":
                return np.frombuffer(frames[item["frame"]], item["type"]).reshape(item["shape"])
            case "tuple":
                return tuple(item["items"])
            case "set":
                return frozenset(item["items"])
            case name:
                attributes = {key: attribute for attribute, key in stored_keys(_classes[name]).items()}
                return _classes[name](**{attributes[key]: value for key, value in item.items()})

    return msgpack.unpackb(frames[0], object_hook=decode, unicode_errors="surrogateescape")


def dumps(value: object) -> bytes:
    """The frames as one string of bytes."""
    return bytes(msgpack.packb(to_frames(value)))


def loads(data: bytes) -> Any:
    """The inverse of `dumps`."""
    try:
        return from_frames(msgpack.unpackb(data))
    except (ValueError, TypeError, LookupError) as error:
        raise DamagedRecordError("a record cannot be decoded") from error
