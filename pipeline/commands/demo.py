"""`samehand demo`."""

import tempfile
from pathlib import Path

import click

from samehand.pipeline.commands._options import PATH
from samehand.pipeline.errors import UsageError


@click.command()
@click.option("--out", type=PATH, metavar="DIR", help="Keep the form, scans and truth file in this new folder.")
def command(out: Path | None) -> None:
    """Read forms filled in by synthetic writers, and show adaptation at work."""
    from samehand.pipeline.evaluation.demo import run_demo

    if out and out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"--out {out} is in use; name a new or empty folder")
    with tempfile.TemporaryDirectory(prefix="samehand-") as scratch:
        run_demo(out or Path(scratch))
