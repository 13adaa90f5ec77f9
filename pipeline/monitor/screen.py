"""The monitor on a terminal."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from samehand.pipeline.monitor import Monitor
from samehand.pipeline.monitor.figures import Figures
from samehand.pipeline.store.health import daemon_status
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.statistics import page_counts
from samehand.pipeline.terminal import console, printable

REFRESH = 1  # seconds
OTHER_ROWS = 19  # of the screen, that are not writers
WRITER_TITLES = (
    "writer",
    "pages",
    "fields",
    "review",
    "wrong/\nverified",
    "error %\n(95%)",
    "est.\nerror",
    "confused",
    "drift",
)


def show(state: Path, stuck_after: float) -> None:
    """Live until Ctrl-C on a terminal, with the latest writers first. In a pipe, every writer once."""
    monitor = Monitor()
    with Ledger(state) as ledger:

        def picture(most: int | None) -> Group:
            monitor.catch_up(ledger)
            writers = sorted(monitor.writers.values(), key=lambda figures: -figures.last_seen)
            rest = Text(f"  and {len(writers) - most} more: see --json" if most and len(writers) > most else "")
            return Group(_writers(writers[:most]), rest, *_daemon(daemon_status(state, stuck_after), ledger))

        if not sys.stdout.isatty():
            console().print(picture(None))
            return
        with suppress(KeyboardInterrupt), Live(console=console(), auto_refresh=False) as live:
            while True:
                live.update(picture(max(console().height - OTHER_ROWS, 3)), refresh=True)
                time.sleep(REFRESH)


def _table(*titles: str) -> Table:
    columns = (Column(title, justify="right" if at else "left", overflow="fold") for at, title in enumerate(titles))
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=0)


def _writers(writers: list[Figures]) -> Table:
    table = _table(*WRITER_TITLES)
    for line in (figures.to_dict() for figures in writers):
        rate, interval = line["error_rate"], line["error_rate_interval"]
        cells = (
            line["writer"] or "(unnamed)",
            line["pages"],
            line["fields"],
            f"{line['review_share']:.1%}",
            f"{line['errors']}/{line['verified']}",
            "-" if rate is None else f"{100 * rate:.1f} ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})",
            f"{line['estimated_error_rate']:.1%}",
            " ".join(f"{pair['true'] or '_'}>{pair['read'] or '_'}" for pair in line["confusions"][:3]),
            line["drift_alerts"] or "",
        )
        table.add_row(*(Text(printable(str(cell))) for cell in cells), style="red" if line["drift_alerts"] else None)
    return table


def _daemon(status: dict[str, Any], ledger: Ledger) -> list[Table | Text]:
    problems = printable("; ".join(status["problems"]))
    parts: list[Table | Text] = [
        Text("pages: " + ", ".join(f"{count} {name}" for name, count in page_counts(ledger).items())),
        Text(problems, style="yellow") if problems else Text(f"healthy, with {len(status['workers'])} workers"),
    ]
    if "stages" not in status:
        return parts
    table = _table("stage", "queued", "runs", "median ms", "95% ms")
    for name, stage in status["stages"].items():
        times = (f"{1000 * stage[key]:.1f}" for key in ("median", "p95"))
        table.add_row(name, str(stage["queued"]), str(stage["count"]), *times)
    return [*parts, Text("waiting: " + ", ".join(f"{n} in the {name}" for name, n in status["queues"].items())), table]
