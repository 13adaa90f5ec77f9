"""The field types, by the names that form files use. Each module here adds those in its own `TYPES`."""

import importlib
import pkgutil

from samehand.stages.field.types.base import FieldType

_modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
_found: dict[str, FieldType] = {name: kind for one in _modules for name, kind in getattr(one, "TYPES", {}).items()}
# Menus and messages list the plainest first.
TYPES = dict(sorted(_found.items(), key=lambda pair: (not pair[1].verbatim, not pair[1].written)))
