"""`samehand form`."""

import itertools
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from samehand.pipeline.commands._options import PATH
from samehand.pipeline.errors import UsageError
from samehand.pipeline.terminal import printable

if TYPE_CHECKING:
    from samehand.pipeline.results import PageResult


@click.group()
def command() -> None:
    """Draft a form file, and check it against a scan."""


def _numbered(path: Path, suffix: str, count: int) -> list[Path]:
    """Names beside `path` for so many pictures."""
    return [path.with_name(f"{path.stem}{suffix}{f'-{n + 1}' if count > 1 else ''}.png") for n in range(count)]


def _seen_from(folder: Path, path: Path) -> str:
    """The path as a form file in the folder gives it. No relative path leads to another Windows drive."""
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


@command.command()
@click.argument("blanks", nargs=-1, required=True, type=PATH, metavar="BLANK...")
@click.option("--output", "-o", type=PATH, metavar="FILE", help="The form file.  [default: NAME.toml]")
@click.option("--name", help="The form's name.  [default: that of the form file, or of the first BLANK]")
@click.option("--filled/--blank", default=None, help="Whether the pages are filled in.  [default: guessed]")
@click.option("--force", is_flag=True, help="Replace files that are already there.")
def new(blanks: tuple[Path, ...], output: Path | None, name: str | None, filled: bool | None, force: bool) -> None:
    """Draft a form file, and a picture of its fields, from a form's pages.

    Without a blank, give filled pages: three copies of each make a clean one.
    """
    from PIL import Image

    from samehand.pipeline.forms.drafting.blanks import draft_pages
    from samehand.pipeline.forms.form_file import load_blanks
    from samehand.pipeline.forms.text import form_text
    from samehand.pipeline.intake import Limits, walk
    from samehand.pipeline.output.overlay import draw_fields

    name = name or (output or blanks[0].resolve()).stem
    output = output or Path(f"{name}.toml")
    sources = [Path(path) for path in walk(blanks)]
    scans = load_blanks(sources, Limits())
    drafts = draft_pages(scans, filled)
    fields = [field for draft in drafts for field in draft.fields]
    if not fields:
        raise UsageError("no boxes or lines to write on were found; if the page is filled in, add --filled")
    as_given = len(drafts) == len(scans) and not any(draft.changed for draft in drafts)
    made = [] if as_given else _numbered(output, "-blank", len(drafts))
    pictures = _numbered(output, "-fields", len(drafts))
    for path in (output, *made, *pictures):
        if path.exists() and (not force or any(map(path.samefile, sources))):
            raise UsageError(
                f"{path} is already there; choose another --output" + ("" if force else ", or add --force")
            )
    output.parent.mkdir(parents=True, exist_ok=True)
    for path, draft in zip(made, drafts, strict=False):
        Image.fromarray(draft.blank).save(path)
    for path, draft in zip(pictures, drafts, strict=True):
        draw_fields(draft.blank, draft.fields).save(path)
    names = [_seen_from(output.parent.resolve(), path.resolve()) for path in made or sources]
    output.write_text(form_text(name, names, fields), "utf-8")
    kinds = Counter("comb" if field.cells else "box" if field.type == "alnum" else field.type for field in fields)
    counts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
    click.echo(printable(f"Wrote {output}, with {len(fields)} fields ({counts}). See {', '.join(map(str, pictures))}."))
    click.echo(printable(f"Name the fields and set their types, then run: samehand form check {output} SCAN"))


@command.command()
@click.argument("form", type=PATH)
@click.argument("scans", nargs=-1, type=PATH, metavar="[SCAN]...")
@click.option("--output", "-o", type=PATH, metavar="FILE", help="The picture.  [default: FORM's name, then -check.png]")
@click.option("--model", default="default", metavar="NAME|PATH", help="default, chaincode, or a model you trained.")
def check(form: Path, scans: tuple[Path, ...], output: Path | None, model: str) -> None:
    """Draw what is read where on each page of a scan. Without a scan, draw the fields on the blank."""
    from samehand.pipeline import intake
    from samehand.pipeline.output import write_results
    from samehand.pipeline.output.overlay import draw_fields, draw_result
    from samehand.pipeline.run.feed import scan_jobs
    from samehand.pipeline.run.reader import Reader

    first = output or Path(f"{form.stem}-check.png")
    inputs = {os.path.realpath(path) for path in intake.walk(scans)}
    drawn: list[Path] = []
    failed = False

    def next_path() -> Path:
        drawn.append(first.with_stem(f"{first.stem}-{len(drawn) + 1}") if drawn else first)
        if os.path.realpath(drawn[-1]) in inputs:
            raise UsageError(f"{drawn[-1]} is one of the files to be read; choose another --output")
        return drawn[-1]

    def results(reader: Reader) -> Iterator["PageResult"]:
        nonlocal failed
        pages, again = itertools.tee(intake.scans(scans, reader.settings))
        for result, scan in zip(reader.run(scan_jobs(pages, reader.settings)), again, strict=True):
            if scan.grey is not None:
                draw_result(scan.grey, result).save(next_path())
            failed |= result.failed
            yield result

    with Reader(form=form, model=model) as reader:
        if scans:
            write_results(results(reader), "table", None)
        for page in [] if scans else reader.engine.forms:
            assert page.blank is not None
            draw_fields(page.blank, page.fields).save(next_path())
    if drawn:
        click.echo(printable(f"See {', '.join(map(str, drawn))}."))
    sys.exit(int(failed))
