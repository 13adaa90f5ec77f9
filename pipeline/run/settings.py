"""The settings of a reading run. Flags override a settings file, which overrides the defaults."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from samehand.pipeline.forms.form_file import form_files
from samehand.pipeline.intake.limits import Limits
from samehand.pipeline.intake.toml_file import Table, one_of, read_toml, validate
from samehand.pipeline.results import writer_id
from samehand.pipeline.run.stages import STAGES
from samehand.stages.adaptation.methods import METHODS, STARTS
from samehand.stages.field.classifiers import CLASSIFIERS
from samehand.stages.field.reader import Strategy
from samehand.stages.field.types import TYPES
from samehand.stages.recogniser import HALF_LIFE

PATH_KEYS = ("form", "state", "output", "inbox", "outbox")  # in a settings file these are relative to the file
MOST_DEFAULT_JOBS = 4


def _writer_source(value: str) -> str:
    if not re.fullmatch(r"folder|file|field:.+", value):
        raise ValueError("must be folder, file or field:NAME")
    return value


WriterId = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True), AfterValidator(writer_id)]
WriterSource = Annotated[str, AfterValidator(_writer_source)]


@dataclass(frozen=True)
class Flag:
    """Gives a setting a flag of its own name, in the commands that take this `group` of them."""

    help: str
    metavar: str | None = None
    group: str = "reading"
    opposite: str | None = None  # of a switch


class Pool(Table):
    """Worker processes that share some stages."""

    stages: list[Annotated[str, one_of(STAGES)]] = Field(min_length=1)
    workers: int = Field(1, ge=1, le=256)


class Settings(Limits):
    """docs/settings.md describes each."""

    form: Annotated[
        list[Path],
        BeforeValidator(lambda one: one if isinstance(one, list | tuple) else [one]),
        Flag("A form file; repeat for several. Without one, each image is one field.", "FILE"),
    ] = []
    type: Annotated[
        Annotated[str, one_of(TYPES)] | None,
        Flag("That lone field's type.  [default: digits; any under your own model]", "TYPE"),
    ] = None
    writer: Annotated[WriterId | None, Flag("Who wrote the pages.", "ID")] = None
    writer_from: Annotated[
        WriterSource | None, Flag("Where each page's writer is named.", "folder|file|field:NAME")
    ] = None
    state: Annotated[Path | None, Flag("Keep results and writers' profiles here.", "DIR")] = None
    adapt: Annotated[bool, Flag("Without adaptation, each character is read alone.", opposite="no-adapt")] = True
    two_pass: Annotated[bool, Flag("Let each writer's later pages inform the earlier ones.", opposite="one-pass")] = (
        False
    )
    model: Annotated[str, BeforeValidator(str), Flag("default, chaincode, or a model you trained.", "NAME|PATH")] = (
        "default"
    )
    max_error: Annotated[
        float, Field(gt=0, lt=1), Flag("Largest share of wrong fields among those accepted.", "RATE")
    ] = 0.005
    format: Annotated[
        str | None,
        Flag("jsonl, csv, xlsx, text or table.  [default: table on a terminal, else jsonl]", "FORMAT", "output"),
    ] = None
    output: Annotated[Path | None, Flag("Write the results here.", "FILE", "output")] = None
    adaptation: Annotated[str, one_of([*METHODS, "none"]), Flag("The adaptation method.", "METHOD")] = "map"
    field_classifier: Annotated[str, one_of([*CLASSIFIERS, "none"]), Flag("The field classifier.", "METHOD")] = (
        "quadratic"
    )
    starts: int | None = Field(None, ge=1, le=len(STARTS) + 1)
    half_life: float = Field(HALF_LIFE, ge=10)
    audit: float = Field(0.02, ge=0, le=1)
    jobs: Annotated[int | None, Field(ge=1, le=256), Flag("Read in this many worker processes.", "N")] = None
    pool: list[Pool] = []
    cluster: Annotated[str | None, Flag("A Dask scheduler, whose workers take the stateless stages.", "ADDRESS")] = None
    deadline: float = Field(60, gt=0)
    inbox: Annotated[Path | None, Flag("The folder that scans arrive in.", "DIR", "daemon")] = None
    outbox: Annotated[Path | None, Flag("Write each result here, and again with each revision.", "DIR", "daemon")] = (
        None
    )
    settle: float = Field(1, ge=0)
    patience: float = Field(15, ge=0)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.writer and self.writer_from:
            raise ValueError("give --writer or --writer-from, not both")
        if self.form and self.type:
            raise ValueError("--type is for images without a form; a form file gives each field's type")
        if self.two_pass and not self.adapt:
            raise ValueError("--two-pass rereads with what was adapted, so it cannot go with --no-adapt")
        return self

    @property
    def writer_field(self) -> str | None:
        """The field that names the writer, if one does."""
        kind, _, name = (self.writer_from or "").partition(":")
        return name if kind == "field" else None

    def writer_of(self, source: str) -> str | None:
        """The writer of the file at this path, if the settings or the path give one."""
        if self.writer_from not in ("folder", "file"):
            return self.writer
        path = Path(os.path.abspath(source))
        return writer_id(path.parent.name if self.writer_from == "folder" else path.stem)

    @property
    def pools(self) -> list[Pool]:
        """The pools that were asked for, and one of `jobs` workers for any other stages."""
        rest = [stage for stage in STAGES if not any(stage in pool.stages for pool in self.pool)]
        workers = self.jobs or min(os.cpu_count() or 1, MOST_DEFAULT_JOBS)
        return [*self.pool, *([Pool(stages=rest, workers=workers)] if rest else [])]

    def files(self) -> list[Path]:
        """The model's file, and the forms with their blanks and lexicons."""
        return [Path(self.model), *(file for form in self.form for file in form_files(form))]

    def portable(self) -> dict[str, Any]:
        """The settings that are not paths, as plain values."""
        return self.model_dump(exclude=set(PATH_KEYS))

    @property
    def strategy(self) -> Strategy:
        """What the field stage needs of these."""
        adaptation, classifier = (
            name if self.adapt and name != "none" else None for name in (self.adaptation, self.field_classifier)
        )
        return Strategy(adaptation, classifier, self.starts or (len(STARTS) + 1 if self.two_pass else 1), self.two_pass)


def make_settings(config: str | os.PathLike[str] | None = None, **flags: Any) -> Settings:
    """Settings from an optional TOML file and from flags, of which those that are None or () were not given."""
    given = {key: value for key, value in flags.items() if value is not None and value != ()}
    saved = _from_file(Path(config)) if config else {}
    for rivals in ({"writer", "writer_from"}, {"form", "type"}):
        if rivals & given.keys():
            saved = {key: value for key, value in saved.items() if key not in rivals}
    return validate(Settings, saved | given, "settings")


def stored_settings(options: dict[str, Any]) -> dict[str, Any]:
    """The settings that a stored page's `options` stand for."""
    return {
        "adaptation": options["adaptation"] or "none",
        "field_classifier": options["classifier"] or "none",
        "max_error": options["max_error"],
        "audit": options["audit"],
        "writer_from": options["writer_field"] and f"field:{options['writer_field']}",
    }


def _from_file(path: Path) -> dict[str, Any]:
    checked = validate(Settings, {key.replace("-", "_"): value for key, value in read_toml(path).items()}, str(path))
    saved = checked.model_dump(exclude_unset=True)
    for key in saved.keys() & PATH_KEYS:
        saved[key] = [path.parent / one for one in saved[key]] if key == "form" else path.parent / saved[key]
    if (path.parent / checked.model).is_file() and "model" in saved:
        saved["model"] = str(path.parent / checked.model)
    return saved
