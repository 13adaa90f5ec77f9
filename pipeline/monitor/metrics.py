"""The monitor for Prometheus, and a health check over HTTP."""

import ipaddress
import socket
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily

from samehand.pipeline.errors import UsageError
from samehand.pipeline.monitor import Monitor
from samehand.pipeline.store import waiting
from samehand.pipeline.store.health import daemon_status
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.statistics import page_counts

LOOPBACK = "127.0.0.1"
MOST_WRITERS = 1000  # the latest ones get series of their own, so that Prometheus is not swamped
WRITER_GAUGES = {
    "pages": "Pages read",
    "fields": "Fields read",
    "review_share": "Share of fields sent to review on arrival",
    "verified": "Fields that a person has checked",
    "errors": "Checked fields whose first reading was wrong",
    "error_rate": "Share of first readings that are wrong, from audits and reviews",
    "error_rate_low": "Lower end of the error rate's 95% interval",
    "error_rate_high": "Upper end of the error rate's 95% interval",
    "estimated_error_rate": "Error rate that the confidences predict",
    "drift_alerts": "Times that the writing stopped looking like the writer's",
}


class Metrics:
    """Catches up with the ledger at each scrape."""

    def __init__(self, state: Path, stuck_after: float) -> None:
        self.state, self.stuck_after = state, stuck_after
        self.monitor, self.lock = Monitor(), threading.Lock()

    def collect(self) -> Iterator[Metric]:
        """Every metric, as it stands now."""
        with self.lock, Ledger(self.state) as ledger:
            self.monitor.catch_up(ledger)
            latest = sorted(self.monitor.writers.values(), key=lambda figures: -figures.last_seen)[:MOST_WRITERS]
            lines, pages = [figures.to_dict() for figures in latest], page_counts(ledger)
            queued = waiting.count(ledger)
        yield _gauge("pages", "Stored pages", "status", pages)
        yield GaugeMetricFamily("samehand_review_queue", "Fields waiting for a person", queued)
        for line in lines:
            line["error_rate_low"], line["error_rate_high"] = line["error_rate_interval"] or (None, None)
        for name, meaning in WRITER_GAUGES.items():
            yield _gauge(f"writer_{name}", meaning, "writer", {line["writer"] or "": line[name] for line in lines})
        yield from _daemon(daemon_status(self.state, self.stuck_after))


def _gauge(name: str, meaning: str, label: str, values: dict[str, Any]) -> Metric:
    gauge = GaugeMetricFamily(f"samehand_{name}", meaning, labels=[label])
    for key, value in values.items():
        if value is not None:
            gauge.add_metric([key], value)
    return gauge


def _daemon(status: dict[str, Any]) -> Iterator[Metric]:
    yield GaugeMetricFamily("samehand_running", "Whether a daemon owns the state folder", status["running"])
    yield GaugeMetricFamily("samehand_healthy", "Whether the health check passes", not status["problems"])
    if not status["running"] or "stages" not in status:
        return
    stages = status["stages"]
    yield GaugeMetricFamily("samehand_workers", "Local workers that are ready", len(status["workers"]))
    yield CounterMetricFamily("samehand_worker_restarts", "Workers that died or overran", status["restarts"])
    queues = status["queues"] | {name: stage["queued"] for name, stage in stages.items()}
    yield _gauge("queue_depth", "Files or pages that are waiting", "queue", queues)
    latency = SummaryMetricFamily("samehand_stage_seconds", "Time that a stage takes", labels=["stage"])
    for name, stage in stages.items():
        latency.add_metric([name], stage["count"], stage["seconds"])
        for quantile, key in (("0.5", "median"), ("0.95", "p95")):
            latency.add_sample(latency.name, {"stage": name, "quantile": quantile}, stage[key])
    yield latency


def serve_metrics(state: Path, address: str, stuck_after: float) -> None:
    """Serves until it is stopped."""
    Ledger(state).close()
    listener, metrics = _listen(address), Metrics(state, stuck_after)
    host, port = listener.getsockname()[:2]
    shown = f"[{host}]" if ":" in host else host
    app = FastAPI(openapi_url=None)
    if ipaddress.ip_address(host).is_loopback:  # a web page must not reach writers' names by rebinding its own
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[shown, "localhost"])

    @app.get("/metrics")
    def scrape() -> Response:
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_LATEST)

    @app.get("/health")
    def health() -> Response:
        problems = daemon_status(state, stuck_after)["problems"]
        text = "\n".join(problems or ["ok"]).encode(errors="backslashreplace") + b"\n"
        return Response(text, 503 if problems else 200, media_type="text/plain")

    print(f"serving http://{shown}:{port}/metrics and /health", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _listen(address: str) -> socket.socket:
    try:
        parts = urlsplit(f"//{address}" if ":" in address else f"//:{address}")
        host = parts.hostname or LOOPBACK
        if parts.port is None:
            raise ValueError("it needs a port")
        return socket.create_server((host, parts.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (ValueError, OSError) as error:
        raise UsageError(f"--metrics: cannot listen on {address}: {error}") from error
