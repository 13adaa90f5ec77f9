"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)

state_option = click.option("--state", required=True, type=PATH, metavar="DIR", help="The state folder.")
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="A TOML file of settings, which flags override."
)


def setting_options(*groups: str) -> Callable[[Command], Command]:
    """The flags of the settings in these groups. One that is not given is None, and the settings check the others."""
    from samehand.pipeline.run.settings import PATH_KEYS, Flag, Settings  # commands without such flags start faster

    def decorate(command: Command) -> Command:
        for name, setting in reversed(Settings.model_fields.items()):
            for flag in (one for one in setting.metadata if isinstance(one, Flag) and one.group in groups):
                shown = f"  [default: {setting.default}]" if setting.default and not flag.opposite else ""
                option = click.option(
                    f"--{name.replace('_', '-')}" + (f"/--{flag.opposite}" if flag.opposite else ""),
                    type=PATH if name in PATH_KEYS else None,
                    multiple=isinstance(setting.default, list),
                    default=None,
                    metavar=flag.metavar,
                    help=flag.help + shown,
                )
                command = option(command)
        return command

    return decorate
