"""`samehand evaluate`."""

import importlib
import json
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from samehand.pipeline.commands._options import PATH, config_option, setting_options
from samehand.pipeline.errors import UsageError, need_extra
from samehand.pipeline.evaluation import studies

STUDIES = [module.name.replace("_", "-") for module in pkgutil.iter_modules(studies.__path__)]


@click.command()
@click.argument("inputs", nargs=-1, type=PATH, metavar="[INPUT]...")
@click.option("--truth", type=PATH, metavar="TRUTH.csv", help="Score the inputs against these values.")
@click.option("--study", type=click.Choice(STUDIES), help="Run one of the built-in experiments.")
@click.option(
    "--length", type=click.IntRange(1, 100), default=5, show_default=True, help="Characters in a pasted field."
)
@click.option("--touching", type=click.FloatRange(0, 1), default=0.0, help="The share of pasted neighbours that touch.")
@click.option("--quick", is_flag=True, help="Compare only the default method with none; run a study small.")
@click.option("--plots", type=PATH, metavar="DIR", help="Save pictures here.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
@setting_options("reading")
@config_option
def command(
    inputs: tuple[Path, ...],
    truth: Path | None,
    study: str | None,
    length: int,
    touching: float,
    quick: bool,
    plots: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score results against truth, or compare methods.

    With a truth file, INPUT is what `samehand read` printed (.jsonl, or standard input), or scans to read
    now. Without one, INPUT is an .npz of characters, on whose test writers all methods are compared.
    """
    if plots:
        need_extra("--plots", "matplotlib", "plots")
        plots.mkdir(parents=True, exist_ok=True)
    tables = [path for path in inputs if path.suffix.lower() in (".csv", ".xlsx")]
    if study:
        options = studies.StudyOptions(list(inputs), plots, quick, flags["model"])
        importlib.import_module(f"{studies.__name__}.{study.replace('-', '_')}").run(options)
    elif truth or tables:
        _score([path for path in inputs if truth or path != tables[0]], truth or tables[0], as_json, flags)
    elif len(inputs) == 1 and inputs[0].suffix.lower() == ".npz":
        from samehand.pipeline.evaluation.compare import Comparison, compare, draw, print_tables

        found, runs = compare(
            inputs[0], Comparison(flags["model"] or "default", flags["max_error"], length, touching, quick)
        )
        click.echo(json.dumps(found)) if as_json else print_tables(found)
        if plots:
            draw(found, runs, plots)
    else:
        raise UsageError("give results or scans with --truth TRUTH.csv, one .npz of characters, or --study NAME")


def _score(inputs: list[Path], truth: Path, as_json: bool, flags: dict[str, Any]) -> None:
    from samehand.pipeline.evaluation.against_truth import parse_results, print_report, score
    from samehand.pipeline.forms.form_file import load_forms
    from samehand.pipeline.intake.toml_file import read_text
    from samehand.pipeline.intake.truth import load_truth
    from samehand.pipeline.run.reader import read
    from samehand.pipeline.run.settings import make_settings
    from samehand.stages.form import lone_field

    rows, pages, scans = load_truth(truth), [], []
    if not inputs and sys.stdin.isatty():
        raise UsageError("give the results or scans to score, or pipe results in")
    for path in inputs or [Path("-")]:
        if str(path) == "-":
            pages += parse_results(sys.stdin.buffer.read().decode("utf-8-sig", "replace"), "standard input")
        elif path.suffix.lower() in (".jsonl", ".json"):
            pages += parse_results(read_text(path), str(path))
        else:
            scans.append(path)
    settings = make_settings(**flags)
    forms = (
        [lone_field(settings.type)]
        if settings.type
        else [form for path in settings.form for form in load_forms(path, settings)]
    )
    report = score(pages + [page.to_dict() for page in (read(*scans, **flags) if scans else [])], rows, forms)
    click.echo(json.dumps(report.to_dict(), ensure_ascii=False)) if as_json else print_report(report)
