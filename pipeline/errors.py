"""The failures a user can mend. Their messages name the cause."""

from importlib.util import find_spec


class SamehandError(Exception):
    """Anything that samehand refuses on purpose."""


class UsageError(SamehandError):
    """An option, or a form, model, settings or truth file, is wrong. Commands exit with status 2."""


class ScanError(SamehandError):
    """One scan cannot be read. It becomes an `error` result, and the others are still read."""


def need_extra(what: str, module: str, extra: str) -> None:
    """Raises UsageError unless the module, which one of samehand's extras installs, is there."""
    if find_spec(module) is None:
        raise UsageError(f"{what} needs {module}: pip install 'samehand[{extra}]'")
