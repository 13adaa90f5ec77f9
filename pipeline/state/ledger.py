"""The SQLite database in a state folder."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from samehand.pipeline import wire
from samehand.pipeline.errors import UsageError
from samehand.pipeline.model_file import parse_model
from samehand.pipeline.results import FieldResult, PageResult
from samehand.stages.adaptation import Profile
from samehand.stages.form import Form
from samehand.stages.model import Model

FORMAT = 1
FILE = "ledger.sqlite"
PATIENCE = 120  # seconds to wait for another process's transaction
PAGE_COLUMNS = tuple(field.name for field in fields(PageResult) if field.name != "fields")


class Ledger:
    """One connection. Several processes may each hold one."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        path = folder / FILE
        try:
            if create:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not any(folder.iterdir()):
                    with suppress(PermissionError):  # someone else's folder; the files in it are private anyway
                        folder.chmod(0o700)
                if not path.exists():
                    path.touch(mode=0o600)
            elif not path.is_file():
                raise UsageError(f"{folder} is not a state folder: nothing has been read with --state {folder}")
            self.db = sqlite3.connect(path, timeout=PATIENCE, isolation_level=None)
            self.db.row_factory = sqlite3.Row
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            hint = "; is its disk full?" if "disk I/O" in str(error) else ""
            raise UsageError(f"cannot open the state folder {folder}: {error}{hint}") from error
        self.model = lru_cache(4)(self._model)
        self.form = lru_cache(64)(self._form)

    def _prepare(self) -> None:
        if self.one("PRAGMA page_count") == 0:
            self.db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
            self.db.execute(f"PRAGMA {pragma}")
        if self.one("PRAGMA user_version") == 0:
            with self.transaction():
                if self.one("PRAGMA user_version") == 0:
                    schema = (files("samehand") / "pipeline/state/schema.sql").read_text("utf-8")
                    for statement in re.split(r";\n(?! )", schema):  # a trigger's own statements are indented
                        self.db.execute(statement)
                    self.db.execute(f"PRAGMA user_version = {FORMAT}")
        if self.one("PRAGMA user_version") > FORMAT:
            raise UsageError(f"{self.folder} was written by a newer samehand: upgrade to open it")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock. Inside another transaction, it is part of that one."""
        if self.db.in_transaction:
            yield
            return
        try:
            self.db.execute("BEGIN IMMEDIATE")
            with self.db:
                yield
        except sqlite3.OperationalError as error:  # a full disk, most often
            raise OSError(f"the ledger in {self.folder} cannot be written: {error}") from error

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Every query inside sees the same moment. It holds nobody up."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN")
        with self.db:
            yield

    def one(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(query, values).fetchone()
        return row and row[0]

    def insert(self, table: str, /, **columns: object) -> int:
        """Adds a row, and returns its number. Table and column names come from the code, never from users."""
        query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self.db.execute(query, list(columns.values())).lastrowid or 0

    def profile(self, writer: str, model: str) -> Profile | None:
        """A profile belongs to the one model in whose features it was learned."""
        data = self.one("SELECT data FROM profiles WHERE writer = ? AND model = ?", writer, model)
        return wire.loads(data) if data else None

    def save_profile(self, writer: str, model: str, profile: Profile) -> None:
        """Replaces the writer's profile under this model."""
        self.db.execute("REPLACE INTO profiles VALUES (?, ?, ?)", (writer, model, wire.dumps(profile)))

    def result(self, number: int) -> PageResult:
        """A stored page as it stands now, corrections included."""
        page = self.db.execute("SELECT * FROM pages WHERE number = ?", (number,)).fetchone()
        rows = self.db.execute("SELECT * FROM fields WHERE page = ? ORDER BY number", (page["original"] or number,))
        return PageResult(
            **{name: page[name] for name in PAGE_COLUMNS}, fields={row["name"]: _field(row) for row in rows}
        )

    def results(self) -> Iterator[PageResult]:
        """Every stored page, in order of arrival."""
        return (self.result(row[0]) for row in self.db.execute("SELECT number FROM pages ORDER BY number"))

    def _model(self, version: str) -> Model:
        stored = parse_model(self.one("SELECT data FROM assets WHERE key = ?", version), version)
        return replace(stored, version=version)  # a model from an older file is stored under that file's digest

    def _form(self, key: str) -> Form:
        form: Form = wire.loads(self.one("SELECT data FROM assets WHERE key = ?", key))
        return form

    def close(self) -> None:
        """Closes the connection."""
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _field(row: sqlite3.Row) -> FieldResult:
    value, box, alternatives = (json.loads(row[name]) for name in ("value", "box", "alternatives"))
    pairs = [(other, chance) for other, chance in alternatives]
    return FieldResult(value, row["confidence"], row["status"], tuple(box), pairs, row["reason"], bool(row["audit"]))
