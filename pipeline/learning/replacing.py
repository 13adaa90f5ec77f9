"""Lets a page's reading under another form, model or settings replace the stored one. Verified values stay."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from samehand.pipeline.errors import UsageError
from samehand.pipeline.learning.corrections import Corrector
from samehand.pipeline.learning.rereading import AUTHOR
from samehand.pipeline.store import fields, pages
from samehand.pipeline.store.ledger import Ledger


class Replacer:
    """A verified value goes to the new field of its name. Without one that can hold it, it is kept aside."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.corrector = ledger, Corrector(ledger)

    def unlearn(self, page: int) -> None:
        """Takes the page out of its writer's profile."""
        with self.ledger.transaction():
            for stored in fields.on_page(self.ledger, page):
                if stored["taught_at"] is not None:
                    with self.corrector.profiles.updater(stored) as updater:
                        updater.remove(stored)

    def discard(self, page: int) -> bool:
        """Erases the page, unless something on it has been verified. Says whether it did."""
        if any(result.status == "verified" for result in self.ledger.result(page).fields.values()):
            return False
        self.unlearn(page)
        pages.erase(self.ledger, page)
        return True

    @contextmanager
    def replacing(self, page: int) -> Iterator[None]:
        """Inside, the page has no fields, and is to be given its new ones. Use it in a transaction."""
        erased = fields.set_aside(self.ledger, page)
        yield
        verified = self.ledger.set_aside(page)
        for stored in fields.on_page(self.ledger, page):
            if stored["name"] in erased:
                fields.succeed(stored, *erased[stored["name"]], AUTHOR)
            if result := verified.get(stored["name"]):
                with suppress(UsageError):
                    self.corrector.verify(stored.number, str(result.value), AUTHOR)
                    fields.take_back(stored)
