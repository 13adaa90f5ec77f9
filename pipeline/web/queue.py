"""The review queue. Each request is one transaction, whose reply holds the next field to show."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from samehand.pipeline.errors import UsageError
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.learning.undo import undo
from samehand.pipeline.store import changes, waiting
from samehand.pipeline.store.fields import StoredField
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.web.card import card
from samehand.pipeline.web.ledger_thread import LedgerThread

HOLD = 120  # seconds for which a field on one reviewer's screen is offered to nobody else

RowNumber = Annotated[int, Field(ge=0, lt=2**63)]


class OvertakenError(UsageError):
    """Someone else verified the field first."""


class Visit(BaseModel):
    """Who is asking, and for which part of the queue."""

    tab: str = Field(max_length=100)  # tells reviewers apart
    writer: str | None = None
    after: RowNumber = 0


class Answer(Visit):
    """What a reviewer says that a field holds."""

    field: RowNumber
    seen: RowNumber
    text: str = Field(max_length=10_000)
    reviewer: str = Field("", max_length=100)
    advance: bool = True


class UndoRequest(Visit):
    """A change to take back."""

    change: RowNumber


def advance(corrector: Corrector, visit: Visit) -> dict[str, Any]:
    """Takes the first free field past `after`, or else the first of all."""
    ledger = corrector.ledger
    with ledger.transaction():
        release(corrector, visit)
        number = waiting.first_free(ledger, visit.writer, visit.after)
        return _show(ledger, visit, number or waiting.first_free(ledger, visit.writer, 0))


def answer(corrector: Corrector, given: Answer) -> dict[str, Any]:
    """Verifies a field, rereads its writer's waiting ones, and moves on."""
    ledger = corrector.ledger
    with ledger.transaction():
        stored = StoredField(ledger, given.field)
        if stored["status"] == "verified" and changes.latest_of(ledger, given.field) != given.seen:
            raise OvertakenError(f"Someone else has just verified {stored['name']} as “{stored.value}”. That stands.")
        name = given.reviewer.strip()
        done = corrector.verify(given.field, given.text, f"review:{name}" if name else "review")
        reply = {"outcome": done.outcome, "change": done.change, "settled": corrector.reread_after([done])}
        return reply | (advance(corrector, given) if given.advance else {})


def take_back(corrector: Corrector, request: UndoRequest) -> dict[str, Any]:
    """Undoes a change, and shows its field again."""
    with corrector.ledger.transaction():
        number = undo(corrector.profiles, request.change)
        release(corrector, request)
        return _show(corrector.ledger, request, number)


def release(corrector: Corrector, visit: Visit) -> None:
    """Frees the field that the reviewer had on screen."""
    waiting.release(corrector.ledger, visit.tab)


def _show(ledger: Ledger, visit: Visit, number: int | None) -> dict[str, Any]:
    waiting.hold(ledger, number, visit.tab, HOLD)
    return {"item": number and card(ledger, number), "waiting": waiting.count(ledger, visit.writer)}


def routes(in_thread: LedgerThread) -> APIRouter:
    """The queue's requests."""
    router = APIRouter()

    @router.post("/next")
    def next_field(visit: Visit) -> Any:
        return in_thread(advance, visit)

    @router.post("/verify")
    def verify(given: Answer) -> Any:
        return in_thread(answer, given)

    @router.post("/undo")
    def undo_change(request: UndoRequest) -> Any:
        return in_thread(take_back, request)

    @router.post("/release")
    def leave(visit: Visit) -> None:
        in_thread(release, visit)

    @router.get("/fields/{number}")
    def one_field(number: RowNumber) -> Any:
        return in_thread(lambda corrector: card(corrector.ledger, number))

    return router
