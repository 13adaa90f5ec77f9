"""Saves and opens models."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import xxhash

from samehand.pipeline.errors import UsageError
from samehand.pipeline.store import wire
from samehand.pipeline.store.folders import write_whole
from samehand.stages.model import Model

BUNDLED = ("default", "chaincode")
MAGIC = b"samehand model "
FORMAT = 3


def model_bytes(model: Model) -> bytes:
    """A line naming the format, a line with the digest of the rest, and the model."""
    body = wire.dumps(replace(model, version=""))
    return b"%s%d\n%s\n%s" % (MAGIC, FORMAT, _digest(body).encode(), body)


def parse_model(data: bytes, name: str) -> Model:
    """The model in these bytes. `name` is for messages."""
    header, digest, body = (*data.split(b"\n", 2), b"", b"")[:3]
    if not header.startswith(MAGIC):
        raise UsageError(f"{name} is not a samehand model")
    if header not in [b"%s%d" % (MAGIC, number) for number in range(1, FORMAT + 1)]:
        raise UsageError(f"{name} was made by a newer samehand: upgrade to open it")
    if digest != _digest(body).encode():
        raise UsageError(f"{name} is damaged or cut short: copy or train it again")
    model: Model = wire.loads(body)
    return replace(model, version=f"{model.name}@{digest.decode()}")


def save_model(model: Model, path: Path) -> None:
    """Writes the model so that `path` never holds half of one."""
    write_whole(path, model_bytes(model), mode=0o666)


def load_model(name: str) -> Model:
    """A bundled model by its name, or any other by its path."""
    place = files("samehand.configs") / f"models/{name}.model" if name in BUNDLED else Path(name)
    try:
        return parse_model(place.read_bytes(), name)
    except OSError as error:
        raise UsageError(f"cannot open the model {name}: {error.strerror}. Bundled: {', '.join(BUNDLED)}") from error


def _digest(body: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(body)[:12]
