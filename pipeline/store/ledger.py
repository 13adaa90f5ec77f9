"""The SQLite database in a state folder."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import xxhash

from samehand.pipeline.errors import UsageError
from samehand.pipeline.results import PageResult
from samehand.pipeline.store import wire
from samehand.pipeline.store.folders import LEDGER
from samehand.pipeline.store.model_file import model_bytes, parse_model
from samehand.stages.adaptation.profiles import Profile
from samehand.stages.form import Form
from samehand.stages.model import Model
from samehand.stages.records import FieldResult

# A ledger's `user_version` is the number of these that it has had. A released one is never edited.
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
PATIENCE = 120  # seconds to wait for another process's transaction
PAGE_COLUMNS = tuple(field.name for field in fields(PageResult) if field.name != "fields")

Row = sqlite3.Row
LedgerError = sqlite3.OperationalError  # the disk is full, or the ledger stayed locked


def damage(error: Exception) -> str | None:
    """What to tell the user, if the exception comes of a damaged ledger."""
    malformed = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
    if malformed or isinstance(error, wire.DamagedRecordError):
        return f"the state folder's {LEDGER} is damaged ({error}): restore a backup, or read into a new folder"
    return None


class Ledger:
    """One connection. Several processes may each hold one."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        path = folder / LEDGER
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
            raise UsageError(f"cannot open the state folder {folder}: {damage(error) or error}{hint}") from error
        self.model = lru_cache(4)(self._model)
        self.form = lru_cache(64)(self._form)

    def _prepare(self) -> None:
        if self.one("PRAGMA page_count") == 0:
            self.db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
            self.db.execute(f"PRAGMA {pragma}")
        if self.one("PRAGMA user_version") < len(MIGRATIONS):
            self._migrate()
        if self.one("PRAGMA user_version") > len(MIGRATIONS):
            raise UsageError(f"{self.folder} was written by a newer samehand: upgrade to open it")

    def _migrate(self) -> None:
        """All or nothing. The version is read again under the lock, since another process may have got in first."""
        with self.transaction():
            done = self.one("PRAGMA user_version")
            for number, migration in enumerate(MIGRATIONS[done:], done + 1):
                # `executescript` would commit. A trigger's own statements are indented.
                for statement in re.split(r";\n(?! )", migration.read_text("utf-8")):
                    self.db.execute(statement)
                self.db.execute(f"PRAGMA user_version = {number}")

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

    def column(self, query: str, *values: object) -> list[Any]:
        """The first column of every row."""
        return [row[0] for row in self.db.execute(query, values)]

    def insert(self, table: str, /, **columns: object) -> int:
        """Adds a row, and returns its number. Table and column names come from the code, never from users."""
        query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self.db.execute(query, list(columns.values())).lastrowid or 0

    def keep_assets(self, model: Model, forms: list[Form]) -> None:
        """Keeps what pages are read with, so that corrections need no other file."""
        assets = [(model.version, model_bytes(model)), *((form_key(form), wire.dumps(form)) for form in forms)]
        with self.transaction():
            self.db.executemany("INSERT OR IGNORE INTO assets VALUES (?, ?)", assets)

    def epoch(self) -> int:
        """Rises when pages are erased or change their writer."""
        return self.one("SELECT number FROM epoch")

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
        results = {row["name"]: field_result(row) for row in rows}
        for name, result in self.set_aside(page["original"] or number).items():
            results.setdefault(name, result)
        return PageResult(**{name: page[name] for name in PAGE_COLUMNS}, fields=results)

    def set_aside(self, page: int) -> dict[str, FieldResult]:
        """The page's verified values for which its present form has no field."""
        rows = self.db.execute("SELECT * FROM set_aside WHERE page = ? ORDER BY rowid", (page,))
        return {row["name"]: field_result(row) for row in rows}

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


def field_result(row: Row) -> FieldResult:
    """A row of the table `fields`."""
    value, box, alternatives = (json.loads(row[name]) for name in ("value", "box", "alternatives"))
    pairs = [(other, chance) for other, chance in alternatives]
    return FieldResult(value, row["confidence"], row["status"], tuple(box), pairs, row["reason"], bool(row["audit"]))


def form_key(form: Form) -> str:
    """The name under which a ledger keeps the form."""
    return f"form@{xxhash.xxh3_64_hexdigest(wire.dumps(form))}"
