"""Whether the daemon is doing its job. It is judged from outside, so a frozen daemon cannot vouch for itself."""

import time
from pathlib import Path
from typing import Any

from samehand.pipeline.store.folders import STATUS
from samehand.pipeline.store.owner import is_owned, published

STUCK_AFTER = 180  # seconds; longer than a page can hold the others up under the default deadline


def daemon_status(state: Path, stuck_after: float = STUCK_AFTER) -> dict[str, Any]:
    """What the daemon last reported, with `running`, and `problems`, which is empty if all is well."""
    running, status = is_owned(state), published(state, STATUS) or {}
    problems = _problems(status, stuck_after) if running else [f"no daemon is running on {state}"]
    return {"running": running, "problems": problems} | status


def _problems(status: dict[str, Any], stuck_after: float) -> list[str]:
    if not status:
        return ["the daemon has not reported: it is starting, or its disk is full"]
    silent, stalled = time.time() - status["at"], status["at"] - status["progress_at"]
    if silent > stuck_after:
        return [f"the daemon has been silent for {silent:.0f} s"]
    return [*status["troubles"], *([f"work is stuck: no result for {stalled:.0f} s"] if stalled > stuck_after else [])]
