"""`samehand export`."""

from pathlib import Path

import click

from samehand.pipeline.commands._options import setting_options, state_option


@click.command()
@state_option
@setting_options("output")
def command(state: Path, format: str | None, output: Path | None) -> None:
    """Write every stored result, with its corrections, in order of arrival."""
    from samehand.pipeline.output import check_output, choose_format, write_results
    from samehand.pipeline.store.ledger import Ledger

    check_output(output)
    name = choose_format(format, output)
    with Ledger(state) as ledger, ledger.snapshot():
        write_results(ledger.results(), name, output)
