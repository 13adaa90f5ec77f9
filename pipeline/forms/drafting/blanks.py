"""Makes a form's blank pages out of scans of it, which may be askew, repeated and filled in."""

from dataclasses import dataclass

import cv2
import numpy as np

from samehand.pipeline.forms.drafting import find_fields, looks_filled
from samehand.stages.arrays import Array
from samehand.stages.form import Field, Form
from samehand.stages.registration.homography import Sheet, pull
from samehand.stages.registration.matching import Matcher, is_blank
from samehand.stages.registration.printed import grow

STRAIGHT = 0.15  # degrees of skew that are left alone
MOST_SKEW = 10


@dataclass(frozen=True)
class DraftedPage:
    """One page of a form."""

    blank: Array
    fields: list[Field]
    copies: int  # the scans that it was made from
    changed: bool  # whether the blank differs from the first of them


def draft_pages(scans: list[Array], filled: bool | None = None) -> list[DraftedPage]:
    """A draft of each different page, in order of first appearance. `filled` is guessed if it is None."""
    groups: list[list[Array]] = []
    firsts, matchers = [], list[Matcher]()
    for grey in scans:
        sheet = Sheet(grey)
        if is_blank(sheet):
            continue
        for group, matcher in zip(groups, matchers, strict=True):
            if found := matcher.match(sheet):
                group.append(pull(grey, found[1].matrix, group[0].shape, 0))
                break
        else:
            firsts.append(grey)
            groups.append([straightened(grey)])
            matchers.append(Matcher([Form(None, [], groups[-1][0])]))
    return [
        _draft(group, first, page, filled) for page, (group, first) in enumerate(zip(groups, firsts, strict=True), 1)
    ]


def _draft(copies: list[Array], first: Array, page: int, filled: bool | None) -> DraftedPage:
    blank = _common(copies) if copies[1:] else copies[0]
    if filled is None:
        filled = bool(copies[1:]) or looks_filled(blank)
    # What three copies share is print, so labels can be told from writing again.
    fields = find_fields(blank, page, filled and not copies[2:])
    if filled:
        blank = _cleared(blank, fields)
    return DraftedPage(blank, fields, len(copies), blank is not first)


def _common(copies: list[Array]) -> Array:
    """The first copy, lightened wherever another has nothing as dark nearby."""
    play = max(max(copies[0].shape) // 1200, 1)
    blank = copies[0]
    for other in copies[1:]:
        blank = cv2.max(blank, cv2.bitwise_not(grow(cv2.bitwise_not(other), play, play)))
    return blank


def _cleared(blank: Array, fields: list[Field]) -> Array:
    """The page with the inside of each box, or of each cell of a comb, made the colour of its paper."""
    blank = blank.copy()
    for field in (field for field in fields if field.type != "barcode"):
        x, y, width, height = field.box
        window = blank[y : y + height, x : x + width]
        walls = (window < 0.8 * np.percentile(window, 80)).mean(axis=0) > 0.9
        clear = np.broadcast_to(~walls if field.cells else True, window.shape)
        if field.type == "checkbox" and _is_round(blank, field):
            down, across = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
            clear = down**2 + across**2 < 0.95
        window[clear] = np.percentile(window, 80)
    return blank


def _is_round(blank: Array, field: Field) -> bool:
    """Whether the corners just outside a check box are paper."""
    x, y, width, height = field.box
    corners = blank[max(y - 2, 0) : y + height + 2, max(x - 2, 0) : x + width + 2]
    return bool(np.median(corners[[0, 0, -1, -1], [0, -1, 0, -1]]) > 0.8 * np.percentile(corners, 80))


def straightened(grey: Array) -> Array:
    """The page turned so that its lines are level; the same array if they already are."""
    sheet = Sheet(grey)
    y, x = np.nonzero(sheet.thumbnail > 20)
    weights = sheet.thumbnail[y, x]

    def sharpness(degrees: float) -> float:
        rows = 4 * (y - x * np.tan(np.radians(degrees)))
        profile = np.convolve(np.bincount((rows - rows.min()).astype(int), weights), np.hanning(9))
        return float(profile @ profile)

    rough = max(np.arange(-MOST_SKEW, MOST_SKEW, 0.25), key=sharpness)
    angle = float(max(rough + np.arange(-0.25, 0.26, 0.025), key=sharpness))
    if abs(angle) < STRAIGHT:
        return grey
    turn = cv2.getRotationMatrix2D((grey.shape[1] / 2, grey.shape[0] / 2), angle, 1)
    return cv2.warpAffine(
        grey, turn, grey.shape[::-1], flags=cv2.INTER_CUBIC, borderValue=float(np.median(grey[::8, ::8]))
    )
