"""`samehand writers`."""

import json
import sys
from dataclasses import asdict, astuple
from pathlib import Path

import click

from samehand.pipeline.commands._options import PATH, state_option
from samehand.pipeline.terminal import print_table

TITLES = ("writer", "pages", "fields", "verified", "characters in profile")


def _writer_id(context: click.Context, parameter: click.Parameter, name: str) -> str:
    from samehand.pipeline.results import writer_id

    return writer_id(name)


writer_argument = click.argument("writer", callback=_writer_id)


@click.group()
def command() -> None:
    """Look after writers' profiles."""


@command.command("list")
@state_option
@click.option("--json", "as_json", is_flag=True, help="One JSON line a writer, as in a pipe.")
def list_writers(state: Path, as_json: bool) -> None:
    """List the writers."""
    from samehand.pipeline.store import writers
    from samehand.pipeline.store.ledger import Ledger

    with Ledger(state) as ledger:
        found = writers.summaries(ledger)
    if as_json or not sys.stdout.isatty():
        for summary in found:
            click.echo(json.dumps(asdict(summary), ensure_ascii=False))
    else:
        print_table(TITLES, map(astuple, found))


@command.command()
@state_option
@writer_argument
@click.option("--output", type=PATH, metavar="FILE.png", help="Draw into a picture, in place of the terminal.")
def show(state: Path, writer: str, output: Path | None) -> None:
    """Draw the characters that a writer's profile has learned from."""
    from samehand.pipeline.output import check_output
    from samehand.pipeline.output.specimen import SAMPLES, as_picture, as_text
    from samehand.pipeline.store import writers
    from samehand.pipeline.store.ledger import Ledger
    from samehand.pipeline.terminal import console

    check_output(output)
    with Ledger(state) as ledger:
        print_table(TITLES, map(astuple, writers.summaries(ledger, writer)))
        samples = writers.samples(ledger, writer, SAMPLES)
    if output:
        output.write_bytes(as_picture(samples))
    else:
        click.echo(as_text(samples, console().width))


@command.command()
@state_option
@writer_argument
def reset(state: Path, writer: str) -> None:
    """Start a writer's profile afresh. Their results stay."""
    from samehand.pipeline.store import writers
    from samehand.pipeline.store.ledger import Ledger

    with Ledger(state) as ledger:
        writers.reset(ledger, writer)


@command.command()
@state_option
@writer_argument
def forget(state: Path, writer: str) -> None:
    """Erase a writer's profile, results, crops and scans, for good."""
    from samehand.pipeline.store import writers
    from samehand.pipeline.store.ledger import Ledger

    with Ledger(state) as ledger:
        writers.forget(ledger, writer)
