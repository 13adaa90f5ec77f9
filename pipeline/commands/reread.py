"""`samehand reread`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from samehand.pipeline.commands._options import PATH, state_option
from samehand.pipeline.errors import UsageError
from samehand.pipeline.terminal import printable


@click.command()
@state_option
@click.option("--form", type=PATH, multiple=True, metavar="FILE", help="A form file; repeat for several.")
@click.option("--type", metavar="TYPE", help="In place of a form, the type of lone fields.")
@click.option("--model", metavar="NAME|PATH", help="Another model.  [default: each page's own]")
@click.option("--max-error", metavar="RATE", help="Another limit on errors.  [default: each page's own]")
def command(state: Path, **flags: Any) -> None:
    """Read the stored pages again, under a changed form or model. Verified values stay.

    Scans come from the daemon's archive, or from where `samehand read` found them.
    """
    from samehand.pipeline.run.again import read_again
    from samehand.pipeline.run.settings import make_settings
    from samehand.pipeline.store.ledger import Ledger

    settings, counts = make_settings(state=state, **flags), Counter[str]()
    if not (settings.form or settings.type):
        raise UsageError("reread needs --form FILE, or --type TYPE for lone fields")
    with Ledger(state) as ledger:
        for result in read_again(ledger, settings):
            counts["failed" if result.failed else result.status] += 1
            if result.failed:
                click.echo(printable(f"{result.source}, page {result.page}: {result.message}"), err=True)
    read = counts["ok"] + counts["blank"]
    click.echo(f"{read} read again, {counts['duplicate']} unchanged, {counts['failed']} failed and keep their results")
    sys.exit(int(counts["failed"] > 0))
