"""Reads the TOML files that users write, and says where a mistake is."""

import re
import tomllib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, WrapValidator

from samehand.pipeline.errors import UsageError


class Table(BaseModel):
    """A TOML table in which a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


T = TypeVar("T", bound=Table)


def one_of(names: Collection[str]) -> AfterValidator:
    """A check that a string is one of the names."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"{name} is not one of {', '.join(names)}")
        return name

    return AfterValidator(check)


def expecting(shape: str) -> WrapValidator:
    """Replaces the messages about a compound value with one that shows its right shape."""

    def check(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError as error:
            raise ValueError(f"must be {shape}") from error

    return WrapValidator(check)


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with or without a byte-order mark."""
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot open {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text: save it again with the encoding UTF-8") from error


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables."""
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        hint = "; put text that holds a backslash in 'single quotes'" if re.search(r"\\|hex", str(error)) else ""
        raise UsageError(f"{path} is not valid TOML: {error}{hint}") from error


def validate(kind: type[T], data: dict[str, Any], where: str) -> T:
    """The data as a checked table. `where` starts the message about any mistake."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                message = f"no such key; the keys are {', '.join(kind.model_fields)}"
            if problem["type"] == "missing":
                message = "this key is missing; add it"
            problems.append(": ".join([*(str(part) for part in problem["loc"]), message]))
        raise UsageError(f"{where}: {'; '.join(problems)}") from error
