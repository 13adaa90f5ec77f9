"""`samehand serve`."""

import logging
from typing import Any

import click

from samehand.pipeline.commands._options import config_option, setting_options
from samehand.pipeline.terminal import printable


class OneLine(logging.Formatter):
    """A file's name can neither steer the terminal nor forge a line of the log."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


@click.command()
@setting_options("reading", "daemon")
@config_option
def command(**flags: Any) -> None:
    """Read every scan that arrives in a folder, until stopped.

    It needs --inbox and --state. Originals move from the inbox to the state folder's archive.
    """
    from samehand.pipeline.run.daemon.service import serve
    from samehand.pipeline.run.settings import make_settings

    handler, log = logging.StreamHandler(), logging.getLogger("samehand")
    handler.setFormatter(OneLine("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = logging.raiseExceptions = False  # the log may be on the disk that is full
    serve(make_settings(**flags))
