"""`samehand retry`."""

from pathlib import Path

import click

from samehand.pipeline.commands._options import state_option


@click.command()
@state_option
def command(state: Path) -> None:
    """Have the daemon read the quarantined files again, now or when it next starts."""
    from samehand.pipeline.store.arrivals import retry
    from samehand.pipeline.store.ledger import Ledger

    with Ledger(state) as ledger:
        click.echo(f"queued {retry(ledger)} files")
