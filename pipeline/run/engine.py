"""What the stages work with: the settings, the model and the forms."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from copy import copy
from typing import Self

from threadpoolctl import ThreadpoolController

from samehand.pipeline.errors import UsageError
from samehand.pipeline.forms.form_file import load_forms
from samehand.pipeline.intake.by_page import PageDecoder
from samehand.pipeline.run.settings import Settings
from samehand.pipeline.store.model_file import BUNDLED, load_model
from samehand.stages.alphabet import BLOT, MARKS
from samehand.stages.field.acceptance import Policy
from samehand.stages.field.types import TYPES
from samehand.stages.form import Form, lone_field
from samehand.stages.model import Model
from samehand.stages.recogniser import Recogniser


class Engine:
    """Learns nothing from a page, so any number of processes can each have one."""

    def __init__(self, settings: Settings, model: Model | None = None, forms: list[Form] | None = None) -> None:
        """The model and the forms are those that the settings name, unless they are given."""
        self.settings = settings
        self.model = model or load_model(settings.model)
        forms = _named_forms(settings, self.model) if forms is None else forms
        self._blas = ThreadpoolController().select(user_api="blas")
        with self.one_thread():
            self.recogniser = Recogniser(self.model, forms, settings.strategy, settings.half_life)
        self.decoder = PageDecoder(settings)
        self._check()

    @property
    def forms(self) -> list[Form]:
        """One for each page of each form."""
        return self.recogniser.forms

    def for_forms(self, forms: list[Form]) -> Self:
        """The same engine for other forms, without preparing the model again."""
        other = copy(self)
        other.recogniser = self.recogniser.for_forms(forms)
        return other

    def policy(self, floors: Iterable[tuple[float, float]] = ()) -> Policy:
        """What acceptance asks for. Only fields that are stored can be audited."""
        audit = self.settings.audit if self.settings.state else 0
        return Policy(self.model.calibration, self.settings.max_error, audit, dict(floors))

    def one_thread(self) -> AbstractContextManager[object]:
        """Holds BLAS to one thread. A second only spins, and changes the order of sums and so the results."""
        return self._blas.limit(limits=1)

    def _check(self) -> None:
        names = [form.name for form in self.forms if form.page == 1]
        for name in names:
            if names.count(name) > 1:
                raise UsageError(f"two forms are named {name}; give each its own name")
            fields = [field for form in self.forms if form.name == name for field in form.fields]
            if self.settings.writer_field not in [None, *(field.name for field in fields)]:
                raise UsageError(f"--writer-from: {name or 'a lone image'} has no field {self.settings.writer_field}")
            for field in fields:
                if TYPES[field.type].written and not any(
                    TYPES[field.type].weight(label) for label in self.model.classes if label not in [*MARKS, BLOT]
                ):
                    raise UsageError(f"field {field.name}: the model has no classes for the type {field.type}; use any")


def _named_forms(settings: Settings, model: Model) -> list[Form]:
    if settings.form:
        return [form for path in settings.form for form in load_forms(path, settings)]
    kind = settings.type or ("digits" if settings.model in BUNDLED or model.words else "any")
    if TYPES[kind].has_options:
        raise UsageError(f"--type {kind} needs a form file, which says where the options are")
    return [lone_field(kind)]
