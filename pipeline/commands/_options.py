"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)

state_option = click.option("--state", required=True, type=PATH, metavar="DIR", help="The state folder.")
_READING = [
    click.option(
        "--form",
        multiple=True,
        type=PATH,
        metavar="FILE",
        help="A form file; repeat for several. Without one, each image is one field.",
    ),
    click.option("--type", metavar="TYPE", help="That lone field's type.  [default: digits; any under your own model]"),
    click.option("--writer", metavar="ID", help="Who wrote the pages."),
    click.option("--writer-from", metavar="folder|file|field:NAME", help="Where each page's writer is named."),
    click.option("--state", type=PATH, metavar="DIR", help="Keep results and writers' profiles here."),
    click.option("--adapt/--no-adapt", default=None, help="Without adaptation, each character is read alone."),
    click.option("--two-pass/--one-pass", default=None, help="Let each writer's later pages inform the earlier ones."),
    click.option("--model", metavar="NAME|PATH", help="default, chaincode, or a model you trained."),
    click.option(
        "--max-error",
        type=float,
        metavar="RATE",
        help="Largest share of wrong fields among those accepted.  [default: 0.005]",
    ),
    click.option("--adaptation", metavar="METHOD", help="The adaptation method.  [default: map]"),
    click.option("--field-classifier", metavar="METHOD", help="The field classifier.  [default: quadratic]"),
    click.option("--jobs", type=int, metavar="N", help="Read in this many worker processes."),
    click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler, whose workers take the stateless stages."),
    click.option("--config", type=PATH, metavar="FILE", help="A TOML file of settings, which flags override."),
]
_OUTPUT = [
    click.option(
        "--format",
        metavar="FORMAT",
        help="jsonl, csv, xlsx, text or table.  [default: table on a terminal, else jsonl]",
    ),
    click.option("--output", type=PATH, metavar="FILE", help="Write the results here."),
]


def _all_of(options: list[Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


reading_options = _all_of(_READING)
output_options = _all_of(_OUTPUT)
