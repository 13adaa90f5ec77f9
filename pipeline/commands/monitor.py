"""`samehand monitor`."""

import json
import sys
from pathlib import Path

import click

from samehand.pipeline.commands._options import state_option
from samehand.pipeline.errors import UsageError
from samehand.pipeline.store.health import STUCK_AFTER, daemon_status
from samehand.pipeline.terminal import printable


@click.command()
@state_option
@click.option("--json", "as_json", is_flag=True, help="Print one line a writer, and exit.")
@click.option("--status", is_flag=True, help="Print the daemon's health, latencies and queues as JSON, and exit.")
@click.option("--check", is_flag=True, help="Exit with status 1 if the daemon is stopped, stuck or in trouble.")
@click.option("--metrics", metavar="[HOST:]PORT", help="Serve /metrics and /health; on 127.0.0.1 unless told.")
@click.option(
    "--stuck-after",
    type=click.FloatRange(0, min_open=True),
    default=STUCK_AFTER,
    show_default=True,
    metavar="SECONDS",
    help="How long work may wait without a result.",
)
def command(state: Path, as_json: bool, status: bool, check: bool, metrics: str | None, stuck_after: float) -> None:
    """Show how each writer, and the daemon, is doing.

    The table is live on a terminal, and is printed once in a pipe. The daemon need not be running.
    """
    if as_json + status + check + (metrics is not None) > 1:
        raise UsageError("give only one of --json, --status, --check and --metrics")
    if status or check:
        found = daemon_status(state, stuck_after)
        click.echo(json.dumps(found) if status else printable("; ".join(found["problems"]) or "ok"))
        sys.exit(int(check and bool(found["problems"])))
    if metrics is not None:
        from samehand.pipeline.monitor.metrics import serve_metrics

        serve_metrics(state, metrics, stuck_after)
    elif as_json:
        _print_lines(state)
    else:
        from samehand.pipeline.monitor.screen import show

        show(state, stuck_after)


def _print_lines(state: Path) -> None:
    from samehand.pipeline.monitor import Monitor
    from samehand.pipeline.store.ledger import Ledger

    monitor = Monitor()
    with Ledger(state) as ledger:
        monitor.catch_up(ledger)
    for line in monitor.lines():
        click.echo(json.dumps(line, ensure_ascii=False).encode())
