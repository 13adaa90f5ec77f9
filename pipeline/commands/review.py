"""`samehand review`."""

from pathlib import Path

import click

from samehand.pipeline.commands._options import state_option


@click.command()
@state_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="A port of 127.0.0.1.  [default: any free one]")
def command(state: Path, port: int) -> None:
    """Serve the page for review, monitoring and form set-up.

    It prints an address to open in a browser on this computer. Whoever has that address can see and change results.
    """
    from samehand.pipeline.web.server import serve

    serve(state, port)
