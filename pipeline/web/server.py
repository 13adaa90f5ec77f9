"""Serves the page on loopback, behind its guard."""

import mimetypes
import secrets
import signal
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from samehand.pipeline.errors import SamehandError, UsageError
from samehand.pipeline.store.folders import LEDGER
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.terminal import printable
from samehand.pipeline.web import dashboard, editor, grid, guard, page_picture, queue
from samehand.pipeline.web.ledger_thread import LedgerThread

HOST = "127.0.0.1"
HERE = Path(__file__).parent
# Python takes these from the Windows registry, where other programs often set them wrongly.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def make_app(working: LedgerThread, browsing: LedgerThread, scratch: Path, token: str) -> FastAPI:
    """The queue uses its own database connection, so that a slow chart never keeps a reviewer waiting."""
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guarded(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        response = guard.refusal(request, token) or await proceed(request)
        response.headers.update(guard.HEADERS)
        return response

    @app.exception_handler(SamehandError)
    def refused(request: Request, error: SamehandError) -> Response:
        return JSONResponse({"detail": str(error)}, 409 if isinstance(error, queue.OvertakenError) else 400)

    @app.get("/")
    def index() -> Response:
        return FileResponse(HERE / "static/index.html")

    views = (page_picture, grid, dashboard)
    for router in (queue.routes(working), editor.routes(scratch), *(view.routes(browsing) for view in views)):
        app.include_router(router, prefix="/api")
    app.mount(guard.PUBLIC.rstrip("/"), StaticFiles(directory=HERE / "static"))
    return app


def serve(state: Path, port: int) -> None:
    """Prints the page's address, and serves it until interrupted."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}: it is in use or barred; give another --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an acknowledgement
    if not (state / LEDGER).exists():
        Ledger(state, create=True).close()
        click.echo(printable(f"{state} is a new state folder: nothing has been read into it yet."), err=True)
    token = secrets.token_urlsafe(24)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the editor's files are erased then too
    with (
        suppress(KeyboardInterrupt),
        listener,
        closing(LedgerThread(state)) as working,
        closing(LedgerThread(state)) as browsing,
        TemporaryDirectory(prefix="samehand-") as scratch,
    ):
        app = make_app(working, browsing, Path(scratch), token)
        config = uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False, ws="none")
        click.echo("Open this address in a browser on this computer. Ctrl+C stops the server.", err=True)
        click.echo(f"http://{HOST}:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(config).run([listener])
