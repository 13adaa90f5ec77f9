"""What the coordinator and its workers say to each other. docs/daemon.md describes the protocol."""

from dataclasses import dataclass
from typing import Any

import zmq

from samehand.pipeline.errors import SamehandError
from samehand.pipeline.intake.by_page import FilePage
from samehand.pipeline.results import PageResult
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import BatchJob, PageJob
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.run.tasks import Reply
from samehand.pipeline.store import wire
from samehand.pipeline.store.inks import Ink
from samehand.stages.form import Form
from samehand.stages.model import Model
from samehand.stages.records import (
    Candidates,
    Described,
    FieldLines,
    FieldResult,
    PageFeatures,
    Reading,
    Region,
    Segmented,
)

PROTOCOL = b"samehand/2"
LARGEST_FRAME = 2**32
HIGH_WATER = 4  # messages; a worker never has more than one in flight


@dataclass(frozen=True)
class Setup:
    """All that a worker needs, so that a file edited later cannot set two workers apart."""

    settings: dict[str, Any]
    model: Model
    forms: list[Form]

    @classmethod
    def of(cls, engine: Engine) -> "Setup":
        """Workers open no path from the settings. Of `state` they need only know whether there is one."""
        state = {"state": "state" if engine.settings.state else None}
        return cls(engine.settings.portable() | state, engine.model, engine.forms)

    def engine(self) -> Engine:
        """The worker's engine."""
        return Engine(Settings.model_validate(self.settings), self.model, self.forms)


@dataclass(frozen=True)
class Request:
    """Take the job through as many of these stages as follow on."""

    job: PageJob | BatchJob
    stages: list[str]


wire.register(Setup, Request, Reply, PageJob, BatchJob, FilePage, Ink, PageResult, FieldResult)
wire.register(Candidates, Described, FieldLines, PageFeatures, Reading, Region, Segmented)


def make_socket(kind: int) -> "zmq.Socket[bytes]":
    """A socket with bounded queues, which never holds up an exit."""
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.linger, socket.maxmsgsize = 0, LARGEST_FRAME
    socket.sndhwm = socket.rcvhwm = HIGH_WATER
    return socket


def connect(address: str, key: bytes, name: str) -> "zmq.Socket[bytes]":
    """A worker's socket. The CURVE handshake needs the coordinator's public key, which is kept as a secret."""
    socket = make_socket(zmq.DEALER)
    socket.routing_id, socket.curve_serverkey = name.encode(), key
    socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
    socket.connect(address)
    return socket


def encode(message: object) -> list[Any]:
    """The frames of a message."""
    return [PROTOCOL, *wire.to_frames(message)]


def decode(frames: list[bytes]) -> Any:
    """The message in these frames."""
    if frames[0] != PROTOCOL:
        raise SamehandError("a worker runs another version of samehand: install the same one, and start again")
    return wire.from_frames(frames[1:])
