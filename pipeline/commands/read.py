"""`samehand read`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from samehand.pipeline.commands._options import config_option, setting_options
from samehand.pipeline.errors import UsageError
from samehand.pipeline.terminal import progress_bar

if TYPE_CHECKING:
    from samehand.pipeline.results import PageResult


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH|-]...")
@setting_options("reading", "output")
@config_option
def command(paths: tuple[str, ...], **flags: Any) -> None:
    """Read scans from files, folders or standard input."""
    from samehand.pipeline.intake import STDIN, walk
    from samehand.pipeline.output import check_output, choose_format, write_results
    from samehand.pipeline.run.reader import Reader
    from samehand.pipeline.run.settings import make_settings

    settings = make_settings(**flags)
    if not paths and sys.stdin.isatty():
        raise UsageError("give the files or folders to read, or pipe images in")
    output = settings.output
    files = list(walk(paths or [STDIN]))
    if not files:
        raise UsageError(f"there are no scans in {', '.join(paths)}")
    check_output(output, [*files, *settings.files(), *filter(None, [flags["config"]])])
    name = choose_format(settings.format, output)
    failed = False

    def watched(results: Iterator["PageResult"]) -> Iterator["PageResult"]:
        nonlocal failed
        for result in results:
            failed |= result.failed
            yield result

    with Reader(settings) as reader:
        results = watched(reader.read(*files))
        shares_screen = name != "table" and not output and sys.stdout.isatty()
        write_results(
            _with_progress(results, files) if sys.stderr.isatty() and not shares_screen else results, name, output
        )
    sys.exit(int(failed))


def _with_progress(results: Iterator["PageResult"], files: list[str]) -> Iterator["PageResult"]:
    """Counts files, or pages when there is only one file."""
    with progress_bar() as bar:
        task = bar.add_task("Reading", total=len(files) if len(files) > 1 else None)
        for result in results:
            bar.advance(task, result.page == 1 or len(files) == 1)
            yield result
