"""Draws a stored page. The ledger has no scan, so the page's crops are laid on its form's blank."""

import json

import cv2
import numpy as np
from fastapi import APIRouter, Response

from samehand.pipeline.errors import UsageError
from samehand.pipeline.store import fields
from samehand.pipeline.store.ledger import Ledger
from samehand.pipeline.store.pictures import from_png, to_png
from samehand.pipeline.web.ledger_thread import LedgerThread
from samehand.pipeline.web.queue import RowNumber
from samehand.stages.arrays import Array
from samehand.stages.records import Box

LONGER_SIDE = 1100  # pixels


def drawn(blank: Array, crops: list[tuple[Array, Box, Box]], longer_side: int) -> bytes:
    """A PNG of the blank under some crops. Each comes with its field's box in the crop, and on the blank."""
    scale = min(longer_side / max(blank.shape), 1)
    page = cv2.resize(blank, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    # A page's crops share one size of pixel, which a small box by itself would give only roughly.
    zoom = sum(box[2] for *_, box in crops) / max(sum(inside[2] for _, inside, _ in crops), 1)
    for crop, inside, box in crops:
        _lay(page, crop, zoom * scale, scale * (np.array(box[:2]) - zoom * np.array(inside[:2])))
    return to_png(page)


def stored_page(ledger: Ledger, number: int) -> bytes:
    """A PNG of a page in the ledger."""
    stored = fields.on_page(ledger, number)
    if not stored or (blank := stored[0].form.blank) is None:
        raise UsageError("there is no such page of a form")
    inks = [(fields.ink_of(ledger, one.number), one.field.box) for one in stored]
    return drawn(blank, [(from_png(ink.crop), json.loads(ink.inside), box) for ink, box in inks], LONGER_SIDE)


def _lay(page: Array, crop: Array, zoom: float, corner: Array) -> None:
    """Pastes as much of the crop as falls on the page."""
    left, top = np.rint(corner).astype(int)
    size = np.ceil(zoom * np.array(crop.shape[::-1])).astype(int).tolist()
    patch = cv2.resize(crop, size, interpolation=cv2.INTER_AREA)[max(-top, 0) :, max(-left, 0) :]
    window = page[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
    window[:] = patch[: window.shape[0], : window.shape[1]]


def routes(in_thread: LedgerThread) -> APIRouter:
    """The request for a page's picture."""
    router = APIRouter()

    @router.get("/pages/{number}")
    def page(number: RowNumber) -> Response:
        return Response(in_thread(lambda corrector: stored_page(corrector.ledger, number)), media_type="image/png")

    return router
