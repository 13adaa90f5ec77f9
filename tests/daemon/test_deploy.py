"""What deploy/ and the manual name must exist."""

import re
import shlex
from pathlib import Path

import click
import pytest
import yaml

from samehand.pipeline.commands import cli
from samehand.pipeline.run.settings import Settings

ROOT = Path(__file__).parents[2]


def commands():
    for unit in ROOT.glob("deploy/*.service"):
        yield shlex.split(re.search(r"ExecStart=\S+ (.*)", unit.read_text().replace("\\\n", ""))[1])
    for file in ROOT.glob("deploy/compose*.yaml"):
        services = yaml.safe_load(file.read_text().replace("!reset", ""))["services"].values()
        yield from (shlex.split(service["command"]) for service in services if "entrypoint" not in service)
    yield from map(
        yaml.safe_load, re.findall(r"CMD (\[.*)", (ROOT / "deploy/Dockerfile").read_text().replace('"samehand", ', ""))
    )


@pytest.mark.parametrize("words", sorted(commands()), ids=" ".join)
def test_each_deployed_command_parses(words):
    name, *arguments = words
    assert cli.get_command(click.Context(cli), name).make_context(name, arguments).params["state"]


def test_the_manual_describes_every_setting():
    described = re.findall(r"^\| `(\w+)`", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert sorted(described) == sorted(Settings.model_fields)
