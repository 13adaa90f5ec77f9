"""`samehand purge`."""

import re
import time
from pathlib import Path

import click

from samehand.pipeline.commands._options import state_option

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400, "year": 365.25 * 86400}


def _age(context: click.Context, parameter: click.Parameter, text: str) -> float:
    """A bare `m` is refused: whoever meant months would lose everything."""
    found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([a-z]+)", text.strip().lower())
    for unit, seconds in SECONDS.items():
        if found and found[2] != "m" and found[2] in (unit[0], unit[:3], unit, f"{unit}s"):
            return float(found[1]) * seconds
    raise click.BadParameter(f"{text!r} is not an age: give a number and s, min, h, d, w or y, as in 90d")


@click.command()
@state_option
@click.option("--older-than", required=True, callback=_age, metavar="AGE", help="Such as 30min, 12h, 90d, 6w or 1y.")
def command(state: Path, older_than: float) -> None:
    """Erase old results, crops, scans and outbox files, for good. Writers' profiles stay."""
    from samehand.pipeline.store.erasure import purge
    from samehand.pipeline.store.ledger import Ledger

    with Ledger(state) as ledger:
        pages, scans = purge(ledger, time.time() - older_than)
    click.echo(f"erased {pages} results and {scans} archived files")
