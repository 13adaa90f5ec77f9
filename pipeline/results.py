"""What users get for each page."""

import os
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from samehand.stages.records import FieldResult

OPTIONAL = ("message", "revision", "form_page", "form_pages", "copy")  # left out of a JSON line when they are None


@dataclass(frozen=True)
class PageResult:
    """One page's result."""

    id: str
    source: str
    page: int
    status: str  # ok, blank, unmatched, duplicate or error
    form: str | None = None
    writer: str | None = None
    fields: dict[str, FieldResult] = field(default_factory=dict)
    message: str | None = None
    model: str | None = None
    profile: int | None = None  # the version of the writer's profile that the page was read with
    revision: int | None = None  # only a stored page has one
    form_page: int | None = None  # these three are for multi-page forms: which page of the form this is,
    form_pages: int | None = None  # how many it has,
    copy: str | None = None  # and the id of the first page to arrive of the same filled-in form

    @property
    def failed(self) -> bool:
        """Whether the page makes the command exit with status 1."""
        return self.status in ("error", "unmatched")

    def to_dict(self) -> dict[str, Any]:
        """As in a JSON line."""
        line = vars(self) | {"fields": {name: result.to_dict() for name, result in self.fields.items()}}
        return {key: value for key, value in line.items() if value is not None or key not in OPTIONAL}


def writer_id(name: str) -> str:
    """One spelling for a name, however the keyboard or file system composed its accents."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))
