"""A worker process. The coordinator starts it with the socket's path and a name."""

import os
import shutil
import signal
import sys
import threading

from samehand.pipeline.process import tune_process


def main(path: str, name: str) -> None:
    """Asks for the setup, says that it is ready, and then answers one job at a time."""
    tune_process()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a stop sent to every process still lets the coordinator drain
    threading.Thread(target=_die_with_coordinator, args=[path], daemon=True).start()
    import zmq

    from samehand.pipeline.run.executors import run_job
    from samehand.pipeline.run.executors.protocol import decode, encode, make_socket

    socket = make_socket(zmq.DEALER)
    socket.routing_id = name.encode()
    socket.connect(f"ipc://{path}")
    socket.send_multipart(encode("hello"))
    engine = decode(socket.recv_multipart()).engine()
    socket.send_multipart(encode("ready"))
    while True:
        request = decode(socket.recv_multipart())
        socket.send_multipart(encode(run_job(engine, request.job, request.stages)))


def _die_with_coordinator(path: str) -> None:
    """Standard input is a pipe that the coordinator holds open and never writes to."""
    os.read(0, 1)
    shutil.rmtree(os.path.dirname(path), ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
