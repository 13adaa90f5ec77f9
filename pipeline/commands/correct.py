"""`samehand correct`."""

from pathlib import Path

import click

from samehand.pipeline.commands._options import PATH, state_option


@click.command()
@state_option
@click.argument("truth", type=PATH, metavar="TRUTH.csv")
def command(state: Path, truth: Path) -> None:
    """Record verified values, and learn from them.

    TRUTH.csv has the columns source, page, field and value. It may also be an exported CSV or XLSX,
    whose edited cells are taken. If any row is wrong, none is recorded.
    The same writers' fields that still await review are then read again.
    """
    from samehand.pipeline.intake.truth import load_truth
    from samehand.pipeline.learning.corrections import Corrector
    from samehand.pipeline.store.ledger import Ledger

    rows = load_truth(truth)
    with Ledger(state) as ledger:
        counts = Corrector(ledger).apply(rows)
    click.echo(
        f"{counts['confirmed']} confirmed, {counts['corrected']} corrected, {counts['unchanged']} already verified"
    )
    if counts["settled"]:
        click.echo(f"{counts['settled']} more left review when reread with what was learned")
