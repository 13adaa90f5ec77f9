"""Reads handprinted fields from scanned forms, offline, and gets better at each writer.

>>> for page in samehand.read("scans/", form="survey.toml", writer_from="folder"):
...     print(page.source, page.fields["zip"].value, page.fields["zip"].status)
"""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from samehand.pipeline.errors import UsageError
    from samehand.pipeline.results import PageResult
    from samehand.pipeline.run.reader import Reader, read
    from samehand.stages.records import FieldResult

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads this once, whichever module imports it first

__all__ = ["FieldResult", "PageResult", "Reader", "UsageError", "read"]
_HOMES = {
    "FieldResult": "stages.records",
    "PageResult": "pipeline.results",
    "Reader": "pipeline.run.reader",
    "UsageError": "pipeline.errors",
    "read": "pipeline.run.reader",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that the command line can set the process up before numpy loads."""
    if name not in _HOMES:
        raise AttributeError(f"module 'samehand' has no attribute {name!r}")
    return getattr(importlib.import_module(f"samehand.{_HOMES[name]}"), name)
