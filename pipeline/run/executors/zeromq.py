"""The worker processes on this machine, behind one ROUTER socket."""

import itertools
import logging
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import zmq

from samehand.pipeline.errors import SamehandError, UsageError
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.executors.protocol import Request, Setup, decode, encode, make_socket
from samehand.pipeline.run.tasks import Loss, Outcome, Task

PAGES_A_WORKER = 4  # in flight, which bounds every queue
# ZeroMQ's Windows wheel has no ipc. Elsewhere ipc lets the daemon run with no network at all.
ADDRESS = "tcp://127.0.0.1:*" if sys.platform == "win32" else "ipc://{folder}/socket"
KILLED = -9  # the return code after SIGKILL, which says nothing against the worker
START_DEADLINE = 120  # seconds
FAILED_STARTS = 3  # in a row, after which starting more is pointless
log = logging.getLogger("samehand")


@dataclass
class Worker:
    """One process, from its start to its death. Its successor has another name, so a late reply finds nobody."""

    name: bytes
    stages: list[str]
    process: "subprocess.Popen[bytes]"
    since: float = field(default_factory=time.monotonic)
    ready: bool = False
    task: Task | None = None

    def stop(self) -> None:
        """Workers keep nothing, so they need no warning."""
        self.process.kill()
        self.process.communicate()


class ZeroMQExecutor:
    """Keeps every pool at strength. A worker gets a job only when it is idle, so none is queued out of sight."""

    def __init__(self, engine: Engine) -> None:
        self.setup, self.deadline = encode(Setup.of(engine)), engine.settings.deadline
        self.folder = tempfile.mkdtemp(prefix="samehand-")
        self.socket = make_socket(zmq.ROUTER)
        self.socket.router_mandatory = self.socket.curve_server = True
        self.key, self.socket.curve_secretkey = zmq.curve_keypair()  # only who has this key can connect
        self.workers: dict[bytes, Worker] = {}
        self.names = itertools.count(1)
        self.restarts = self.failed_starts = 0
        self._bell = socket.socketpair()  # ZeroMQ cannot poll a pipe on Windows
        self._bell[1].setblocking(False)
        try:
            self.socket.bind(ADDRESS.format(folder=self.folder))
        except zmq.ZMQError as error:
            self.close()
            raise UsageError(f"cannot make a socket: {error}. Set TMPDIR to a short, writable path") from error
        self.poller = zmq.Poller()
        for source in (self.socket, self._bell[0].fileno()):
            self.poller.register(source, zmq.POLLIN)
        for pool in engine.settings.pools:
            for _ in range(pool.workers):
                self._start(pool.stages)

    @property
    def size(self) -> int:
        return PAGES_A_WORKER * len(self.workers)

    def offer(self, task: Task, alone: bool = False) -> bool:
        """Gives the task to an idle worker of its stage, if there is one. `alone` stops it after that stage."""
        stage = task.job.stage
        for worker in self.workers.values():
            if stage and worker.ready and not worker.task and stage in worker.stages:
                request = Request(task.job, [stage] if alone else worker.stages)
                if self._send(worker, encode(request)):
                    worker.task, worker.since = task, time.monotonic()
                    return True
        return False

    def collect(self, timeout: float) -> list[Outcome]:
        """Waits up to `timeout` seconds for news, and replaces any worker that has died or overrun."""
        outcomes: list[Outcome] = []
        if self._bell[0].fileno() in dict(self.poller.poll(round(timeout * 1000))):
            self._bell[0].recv(4096)
        while self.socket.poll(0):
            name, *frames = self.socket.recv_multipart()
            if worker := self.workers.get(name):
                outcomes += self._hear(worker, frames)
        for worker in list(self.workers.values()):
            if loss := self._loss(worker):
                self._replace(worker, loss)
                outcomes += [(worker.task, loss)] if worker.task else []
        return outcomes

    def wake(self) -> None:
        """Ends the wait in `collect`, from any thread."""
        with suppress(OSError):  # it has been rung already, or is closed
            self._bell[1].send(b"!")

    def close(self) -> None:
        """Ends the processes."""
        while self.workers:
            self.workers.popitem()[1].stop()
        self.socket.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        for end in self._bell:
            end.close()

    def _start(self, stages: list[str]) -> None:
        name = str(next(self.names))
        command = [sys.executable, "-P", "-m", "samehand.pipeline.run.executors.worker", self.folder, name]
        # Its own session keeps Ctrl-C from it, and nothing that a library prints may land among the results.
        process = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=2, start_new_session=True)
        assert process.stdin is not None
        address = self.socket.get_string(zmq.LAST_ENDPOINT)
        with suppress(OSError):  # it has died already, which `collect` will notice
            process.stdin.write(f"{self.key.decode()} {address}\n".encode())  # a command line is no secret
        self.workers[name.encode()] = Worker(name.encode(), stages, process)

    def _send(self, worker: Worker, frames: list[Any]) -> bool:
        try:
            self.socket.send_multipart([worker.name, *frames], zmq.DONTWAIT, copy=False)
        except zmq.ZMQError:
            worker.process.kill()
            return False
        return True

    def _hear(self, worker: Worker, frames: list[bytes]) -> list[Outcome]:
        message = decode(frames)
        if message == "hello":
            self._send(worker, self.setup)
        elif message == "ready":
            worker.ready, self.failed_starts = True, 0
        task, worker.task = worker.task, None
        return [(task, message)] if task else []

    def _loss(self, worker: Worker) -> Loss | None:
        if (status := worker.process.poll()) is not None:
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Loss("death", f"a worker died ({how})")
        limit = self.deadline if worker.ready else START_DEADLINE
        if (worker.task or not worker.ready) and time.monotonic() - worker.since > limit:
            return Loss("hang", f"a worker took over {limit:g} s (setting deadline)")
        return None

    def _replace(self, worker: Worker, loss: Loss) -> None:
        self.failed_starts += not worker.ready and worker.process.returncode not in (None, KILLED)
        if self.failed_starts >= FAILED_STARTS:
            raise SamehandError(f"workers cannot start: {loss.cause}")
        log.warning("%s; starting another", loss.cause)
        worker.stop()
        self._start(worker.stages)
        del self.workers[worker.name]
        self.restarts += 1
