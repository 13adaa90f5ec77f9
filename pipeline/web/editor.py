"""The form editor. Files come from the browser and go back to it, so the server touches none of the user's own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any
from uuid import UUID

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.drafting import find_fields
from samehand.pipeline.forms.form_file import ONLY_FOR, FieldTable, FormTable, load_blanks, load_forms
from samehand.pipeline.forms.text import form_text
from samehand.pipeline.intake import Limits, memory_scans
from samehand.pipeline.intake.toml_file import read_toml, validate
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.jobs import BatchJob, scan_job
from samehand.pipeline.run.settings import make_settings
from samehand.pipeline.run.stages import advance
from samehand.pipeline.web.card import data_url
from samehand.pipeline.web.page_picture import drawn
from samehand.stages.arrays import Array
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field, equal_parts

LONGER_SIDE = 2400  # pixels of a page's picture
CHECKED = "checked-form"  # the form file that a scan is tried with


class EditedForm(BaseModel):
    """A form being edited. Its fields are the tables of a form file, but that options are pairs of label and box."""

    name: str
    blanks: list[str]
    fields: list[dict[str, Any]]


def start(folder: Path, names: list[str]) -> dict[str, Any]:
    """Opens the form file among these uploads. If there is none they are blanks, and their fields are found."""
    if not names:
        raise UsageError("choose a blank, or a form file with its blank")
    if form_file := next((name for name in names if name.lower().endswith(".toml")), None):
        table = validate(FormTable, read_toml(_uploaded(folder, form_file)), form_file)
        blanks = _blanks(folder, table.blank)
        draft = EditedForm(name=table.name, blanks=table.blank, fields=[_editable(entry) for entry in table.field])
    else:
        blanks = _blanks(folder, names)
        found = [field for page, blank in enumerate(blanks, 1) for field in find_fields(blank, page)]
        tables = [{key: value for key, value in asdict(field).items() if value} for field in found]
        draft = EditedForm(name=Path(names[0]).stem.removesuffix("-blank"), blanks=names, fields=tables)
    pages = [{"size": blank.shape[::-1], "picture": data_url(drawn(blank, [], LONGER_SIDE))} for blank in blanks]
    return {"draft": draft, "file": form_file, "pages": pages, "types": list(TYPES), "only_for": ONLY_FOR}


def check(folder: Path, draft: EditedForm) -> str:
    """The form file's text, once a copy that names the uploaded files has opened without a mistake."""
    local = [
        table | {"lexicon": _uploaded(folder, table["lexicon"]).name}
        if isinstance(table.get("lexicon"), str)
        else table
        for table in draft.fields
    ]
    blanks = [_uploaded(folder, name).name for name in draft.blanks]
    (folder / CHECKED).write_text(form_text(draft.name, blanks, list(map(_field, local))), "utf-8")
    load_forms(folder / CHECKED, Limits())
    return form_text(draft.name, draft.blanks, list(map(_field, draft.fields)))


def trial(folder: Path, scan: bytes) -> list[dict[str, Any]]:
    """Reads a scan with the form last checked, up to as many pages as that has. Nothing is kept."""
    engine, pages = Engine(make_settings(form=folder / CHECKED)), []
    for page in islice(memory_scans(scan, engine.settings), len(engine.forms)):
        seen = advance(engine, scan_job(page))
        if not seen.observation:
            raise UsageError(f"page {seen.result.page} of the scan: {seen.result.message or 'it is blank'}")
        form = engine.forms[seen.observation.form]
        assert form.blank is not None
        crops = [(r.crop, r.inside, field.box) for r, field in zip(seen.observation.regions, form.fields, strict=True)]
        fields = advance(engine, BatchJob([seen])).pages[0].result.to_dict()["fields"]
        pages.append({"page": form.page, "picture": data_url(drawn(form.blank, crops, LONGER_SIDE)), "fields": fields})
    return pages


def _place(folder: Path, name: str) -> Path:
    """A browser gives no paths, so files are known by their last name alone."""
    return folder / PureWindowsPath(name).name


def _uploaded(folder: Path, name: str) -> Path:
    if not _place(folder, name).is_file():
        raise UsageError(f"the form needs {name}: open the form file together with its blank and lexicons")
    return _place(folder, name)


def _blanks(folder: Path, names: list[str]) -> list[Array]:
    return load_blanks([_uploaded(folder, name) for name in names], Limits())


def _editable(entry: dict[str, Any]) -> dict[str, Any]:
    """A form file's table, in which every option has a box of its own."""
    table = validate(FieldTable, entry, f"field {entry.get('name')}")
    if isinstance(table.options, dict):
        return entry | {"options": list(table.options.items())}
    if table.box is None:
        raise UsageError(f"field {table.name}: box is missing; add box = [x, y, width, height]")
    if not table.options:
        return entry
    return entry | {"options": list(zip(table.options, equal_parts(table.box, len(table.options)), strict=True))}


def _field(table: dict[str, Any]) -> Field:
    validate(FieldTable, table | {"options": None}, f"field {table.get('name') or 'without a name'}")
    return Field(**table)


@contextmanager
def _workspace(scratch: Path, workspace: UUID) -> Iterator[Path]:
    """The folder of one opened form. Messages keep its path to themselves."""
    folder = scratch / workspace.hex
    try:
        folder.mkdir(exist_ok=True)
        yield folder
    except (UsageError, OSError) as error:
        raise UsageError(str(error).replace(f"{folder / CHECKED}: ", "").replace(f"{folder}{os.sep}", "")) from error


async def _body(request: Request) -> bytes:
    limits, body = Limits(), bytearray()
    limits.check_bytes(int(request.headers.get("content-length", 0)))
    async for part in request.stream():
        body += part
        limits.check_bytes(len(body))
    return bytes(body)


def routes(scratch: Path) -> APIRouter:
    """The editor's requests. Uploads are kept under `scratch`."""
    router = APIRouter(prefix="/editor/{workspace}")

    @router.post("/file")
    async def upload(workspace: UUID, name: str, request: Request) -> None:
        with _workspace(scratch, workspace) as folder:
            await run_in_threadpool(_place(folder, name).write_bytes, await _body(request))

    @router.post("/start")
    def open_files(workspace: UUID, names: list[str]) -> Any:
        with _workspace(scratch, workspace) as folder:
            return start(folder, names)

    @router.post("/check")
    def check_draft(workspace: UUID, draft: EditedForm) -> Any:
        with _workspace(scratch, workspace) as folder:
            return check(folder, draft)

    @router.post("/try")
    async def try_scan(workspace: UUID, request: Request) -> Any:
        with _workspace(scratch, workspace) as folder:
            return await run_in_threadpool(trial, folder, await _body(request))

    return router
