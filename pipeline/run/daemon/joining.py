"""Lets `read` join a running daemon: it reads into the same ledger, with the daemon's model, forms and settings."""

from pathlib import Path

from samehand.pipeline.errors import UsageError
from samehand.pipeline.run.engine import Engine
from samehand.pipeline.run.recorders import LedgerRecorder
from samehand.pipeline.run.settings import Settings, make_settings
from samehand.pipeline.store.folders import SETTINGS
from samehand.pipeline.store.ledger import Ledger, form_key
from samehand.pipeline.store.owner import is_owned, publish, published

# These decide what a page is read as, and what a profile means. Who wrote the pages is each run's own affair.
BINDING = ("adapt", "two_pass", "max_error", "adaptation", "field_classifier", "starts", "half_life", "audit")


def announce(engine: Engine, recorder: LedgerRecorder) -> None:
    """Says how the daemon reads. The model and forms are in the ledger by now."""
    facts = {"settings": engine.settings.portable(), "model": engine.model.version, "forms": recorder.form_keys}
    publish(recorder.ledger.folder, SETTINGS, facts)


def engine_for(settings: Settings, state: Path) -> Engine:
    """The engine that the settings describe, or the daemon's if one owns the folder and they agree with it."""
    daemon = published(state, SETTINGS) if is_owned(state) else None
    if daemon is None:
        return Engine(settings)
    given, theirs = settings.model_dump(exclude_unset=True), daemon["settings"]
    conflicts = [key for key in BINDING if key in given and given[key] != theirs[key]]
    if given.keys() & {"model", "form", "type"}:
        asked = Engine(make_settings(model=given.get("model"), form=given.get("form"), type=given.get("type")))
        if "model" in given and asked.model.version != daemon["model"]:
            conflicts.append("model")
        if given.keys() & {"form", "type"} and not set(map(form_key, asked.forms)) <= set(daemon["forms"]):
            conflicts.append("form" if "form" in given else "type")
    if conflicts:
        names = ", ".join(key.replace("_", "-") for key in conflicts)
        raise UsageError(f"a daemon is running on {state}, and reads with another {names}: leave that out, or stop it")
    inherited = [*BINDING, "model", *(() if given.keys() & {"writer", "writer_from"} else ("writer", "writer_from"))]
    with Ledger(state) as ledger:
        model, forms = ledger.model(daemon["model"]), [ledger.form(key) for key in daemon["forms"]]
    return Engine(settings.model_copy(update={key: theirs[key] for key in inherited}), model, forms)
