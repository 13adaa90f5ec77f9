"""The `samehand` command. Each subcommand is the `command` of the module of its name here.

A module imports what is heavy only when its command runs, so that --help is quick.
"""

import importlib
import pkgutil
import sys

import click

from samehand.pipeline.errors import SamehandError
from samehand.pipeline.process import tune_process, write_utf8
from samehand.pipeline.terminal import printable


class Commands(click.Group):
    """Imports only the subcommand that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="samehand")
def cli() -> None:
    """Reads handprinted fields from scanned forms, and gets better at each writer."""


def main() -> None:
    """Runs the command line, and turns a refusal into a message and exit status 2."""
    tune_process()
    write_utf8()
    try:
        cli(prog_name="samehand")
    except (SamehandError, OSError) as error:
        _refuse(error)
    except Exception as error:
        from samehand.pipeline.store.ledger import damage  # any query may be the first to meet it

        if message := damage(error):
            _refuse(message)
        raise


def _refuse(message: object) -> None:
    print(printable(f"samehand: {message}"), file=sys.stderr)
    sys.exit(2)
