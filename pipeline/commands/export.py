"""`samehand export`."""

from pathlib import Path

import click

from samehand.pipeline.commands._options import setting_options, state_option
from samehand.pipeline.errors import UsageError


@click.command()
@state_option
@setting_options("output")
def command(state: Path, format: str | None, output: Path | None) -> None:
    """Write every stored result, with its corrections, in order of arrival."""
    from samehand.pipeline.output import choose_format, write_results
    from samehand.pipeline.store.ledger import FILE, Ledger

    name = choose_format(format, output)
    if output and output.resolve().parent == state.resolve() and output.name.startswith(FILE):
        raise UsageError(f"--output {output} is the ledger itself")
    with Ledger(state) as ledger, ledger.snapshot():
        write_results(ledger.results(), name, output)
