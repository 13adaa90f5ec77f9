"""What the coordinator and its workers say to each other. docs/daemon.md describes the protocol."""

from dataclasses import dataclass
from typing import Any

import zmq

from samehand.pipeline import wire
from samehand.pipeline.engine import Read, Seen
from samehand.pipeline.errors import SamehandError
from samehand.pipeline.results import FieldResult, PageResult
from samehand.pipeline.state.inks import Ink
from samehand.stages.adaptation import Profile
from samehand.stages.arrays import Array
from samehand.stages.form import Form
from samehand.stages.model import Model
from samehand.stages.records import Candidates, Decision, Observation, Reading, Region, Segmented

PROTOCOL = b"samehand/1"
LARGEST_FRAME = 2**32
HIGH_WATER = 4  # messages; a worker never has more than one in flight


@dataclass(frozen=True)
class Setup:
    """All that a worker needs, so that a file edited later cannot set two workers apart."""

    settings: dict[str, Any]
    model: Model
    forms: list[Form]


@dataclass(frozen=True)
class FilePage:
    """A page that is still in its file."""

    source: str
    path: str
    index: int = 0
    data: bytes | None = None  # the file's contents, for a worker on another machine
    error: str | None = None  # the page has been given up, and only the file's length is wanted


@dataclass(frozen=True)
class Draft:
    """A page on its way through the stateless stages."""

    result: PageResult
    grey: Array | None = None
    segmented: Segmented | None = None
    features: Array | None = None


@dataclass(frozen=True)
class Observed:
    """A page after the stateless stages. What a ledger keeps of its pictures is in `inks`."""

    seen: Seen
    inks: list[Ink] | None = None


@dataclass(frozen=True)
class Turn:
    """Pages for the ordered stages, with the profiles of their writers."""

    pages: list[Seen]
    profiles: list[tuple[str, Profile | None]]


Item = FilePage | Draft | Observed | Turn


@dataclass(frozen=True)
class Job:
    """Take the item through as many of these stages as follow on."""

    item: Item
    stages: list[str]


@dataclass(frozen=True)
class Reply:
    """A job's outcome: the page as it now stands, or a Turn's pages without their observations."""

    item: Item | list[Read]
    count: int | None  # the pages in the file, if the job opened one
    seconds: dict[str, float]


wire.register(Setup, FilePage, Draft, Observed, Turn, Job, Reply, Ink, Seen, Read, PageResult, FieldResult)
wire.register(Candidates, Decision, Observation, Reading, Region, Segmented)


def next_stage(item: object) -> str | None:
    """The stage that takes this item."""
    if isinstance(item, Draft):
        return "segmentation" if item.segmented is None else "features" if item.features is None else "singlet"
    return "intake" if isinstance(item, FilePage) else "field" if isinstance(item, Turn) else None


def make_socket(kind: int) -> "zmq.Socket[bytes]":
    """A socket with bounded queues, which never holds up an exit."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.linger, socket.maxmsgsize = 0, LARGEST_FRAME
    socket.sndhwm = socket.rcvhwm = HIGH_WATER
    return socket


def encode(message: object) -> list[Any]:
    """The frames of a message."""
    return [PROTOCOL, *wire.to_frames(message)]


def decode(frames: list[bytes]) -> Any:
    """The message in these frames."""
    if frames[0] != PROTOCOL:
        raise SamehandError("a worker runs another version of samehand: install the same one, and start again")
    return wire.from_frames(frames[1:])
