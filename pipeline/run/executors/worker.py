"""A worker process. The coordinator starts it with a name, and writes the socket's key and address to its input."""

import os
import shutil
import signal
import sys
import threading
from typing import BinaryIO

from samehand.pipeline.process import tune_process

IDLE = 1000  # milliseconds, after which a worker lets go of its file: Windows cannot erase an open one


def main(folder: str, name: str) -> None:
    """Asks for the setup, says that it is ready, and then answers one job at a time."""
    tune_process()
    for stop in (signal.SIGTERM, signal.SIGINT):  # a stop sent to every process still lets the coordinator drain
        signal.signal(stop, signal.SIG_IGN)
    pipe = _take_standard_input()
    key, _, address = pipe.readline().rstrip(b"\n").partition(b" ")
    threading.Thread(target=_die_with_coordinator, args=[pipe, folder], daemon=True).start()

    from samehand.pipeline.run.executors import run_job
    from samehand.pipeline.run.executors.protocol import connect, decode, encode

    socket = connect(address.decode(), key, name)
    socket.send_multipart(encode("hello"))
    engine = decode(socket.recv_multipart()).engine()
    socket.send_multipart(encode("ready"))
    while True:
        if not socket.poll(IDLE):
            engine.decoder.close()
        request = decode(socket.recv_multipart())
        socket.send_multipart(encode(run_job(engine, request.job, request.stages)))


def _take_standard_input() -> BinaryIO:
    """Moves it to another descriptor. On Windows, loading a library hangs while a thread waits on standard input."""
    pipe = open(os.dup(0), "rb", buffering=0)  # noqa: SIM115
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def _die_with_coordinator(pipe: BinaryIO, folder: str) -> None:
    """The coordinator holds the pipe open, and writes no more to it."""
    pipe.read(1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
