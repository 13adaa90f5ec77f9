"""From a grey page to each field's region, and from those to its character candidates and its lines."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from samehand.stages.arrays import Array, concatenate, take
from samehand.stages.features.line_network import LineNetwork
from samehand.stages.field.types import TYPES
from samehand.stages.form import Field, Form
from samehand.stages.records import Candidates, FieldLines, Region, Segmented
from samehand.stages.registration.homography import Sheet
from samehand.stages.registration.matching import Matcher, is_black, is_blank
from samehand.stages.registration.streaks import Streaks
from samehand.stages.registration.template import RegisteredPage
from samehand.stages.segmentation.cover import lone_cover
from samehand.stages.segmentation.cuts import Cutter
from samehand.stages.segmentation.dropout import Dropout
from samehand.stages.segmentation.lines import MOST_COLUMNS, LineFinder
from samehand.stages.segmentation.lone_field import lone_region
from samehand.stages.segmentation.regions import field_regions
from samehand.stages.segmentation.strip import Strip, has_word_gap, holds_writing, region_strip

BATCH_COLUMNS = 1200  # strips go through the proposer together until they are this wide
LONGEST = 600  # strip heights: about a thousand characters
STREAKED = "a streak from the scanner runs through it"
REWORDED = "the words printed by the box are not those of the blank"
NAMED = 5  # forms listed in a message


class UnreadablePageError(Exception):
    """The page has no fields to read. `status` is `blank`, `unmatched` or `error`."""

    def __init__(self, status: str, message: str | None = None) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message


class Segmenter:
    """Matches a page to one of the forms, and proposes the characters in its fields."""

    def __init__(self, forms: list[Form], proposer: LineNetwork | Cutter, finder: LineFinder | None = None) -> None:
        """Without a line `finder`, words are left to the character reader."""
        self.forms, self.proposer, self.finder = forms, proposer, finder
        self._matcher = cache(self._make_matcher)
        self._dropout = cache(Dropout)

    def find_fields(self, grey: Array, name: str | None = None) -> tuple[int, list[Region]]:
        """The index of the page's form, which may be limited by `name`, and the regions of its fields.

        Raises UnreadablePageError for a blank or foreign page.
        """
        if self.forms[0].blank is None and name is None:
            return 0, [_lone(grey, self.forms[0].fields[0])]
        streaks = Streaks(grey)
        streaked = streaks and not self._ruled_to_the_edge
        index, page, reworded = self._match(streaks.cleared() if streaked else grey, name)
        regions = field_regions(page, self._dropout(page.template)(page.dark)) if self.forms[index].fields else []
        if streaked:
            regions = [replace(r, flaw=STREAKED) if r.inked and streaks.touch_ink(r.box) else r for r in regions]
        return index, [
            replace(one, flaw=REWORDED) if differs else one for one, differs in zip(regions, reworded, strict=True)
        ]

    def find_characters(self, form: int, regions: list[Region]) -> Segmented:
        """The lattice of the written fields of the form with this index."""
        fields = self.forms[form].fields
        kinds = [TYPES[field.type] for field in fields]
        wanted = [kind.written and not (kind.joined and self.finder) for kind in kinds]
        strips = [region_strip(r, self.proposer.height) if w else None for r, w in zip(regions, wanted, strict=True)]
        if not self.finder:
            regions = list(map(_with_gap_noted, regions, fields, strips))
        return Segmented(form, regions, self.propose(strips, [kind.numeric for kind in kinds]))

    def find_lines(
        self, form: int, regions: list[Region], plain: Array
    ) -> tuple[list[Region], list[FieldLines | None]]:
        """The regions again, and the lines of those that the word recogniser is to read.

        That spares the fields of digits that are `plain` to the character reader.
        """
        regions, lines = regions.copy(), list[FieldLines | None]([None] * len(regions))
        for index, (region, field) in enumerate(zip(regions, self.forms[form].fields, strict=True)):
            kind = TYPES[field.type]
            spared = kind.numeric and kind.verbatim and plain[index]
            if self.finder and kind.in_line and not spared and (region.lone or holds_writing(region)):
                regions[index], found = self.finder(region, kind.words)
                lines[index] = found
                if sum(image.shape[1] for image in found.images) > MOST_COLUMNS:
                    raise UnreadablePageError("error", "a field is over the limit of about 2,500 characters")
        return regions, lines

    def propose(self, strips: list[Strip | None], numeric: list[bool]) -> Candidates:
        """One lattice for all the strips. None stands for a field with nothing in it."""
        height = self.proposer.height
        written = {number: strip.ink for number, strip in enumerate(strips) if strip is not None}
        if not written:
            return take(self.proposer.propose([np.zeros((height, height), np.uint8)], [True]), slice(0))
        numbers, widths = np.array([(number, strip.shape[1]) for number, strip in written.items()]).T
        if widths.max() > LONGEST * height:
            raise UnreadablePageError("error", f"a field is over the limit of {LONGEST} times as wide as it is tall")
        parts = []
        for batch in np.split(numbers, np.flatnonzero(np.diff(widths.cumsum() // BATCH_COLUMNS)) + 1):
            part = self.proposer.propose([written[n] for n in batch], [numeric[n] for n in batch])
            parts.append(replace(part, lattice=replace(part.lattice, field=batch[part.lattice.field])))
        return concatenate(parts)

    @cached_property
    def _ruled_to_the_edge(self) -> bool:
        """Whether any blank has lines of its own that would pass for streaks."""
        return any(form.blank is not None and Streaks(form.blank) for form in self.forms)

    def _make_matcher(self, name: str | None) -> tuple[list[int], Matcher]:
        indices = [index for index, form in enumerate(self.forms) if name in (None, form.name)]
        if not indices:
            raise UnreadablePageError("unmatched", f"there is no form named {name}")
        return indices, Matcher([self.forms[index] for index in indices])

    def _match(self, grey: Array, name: str | None) -> tuple[int, RegisteredPage, list[bool]]:
        """The form's index, the page on its blank, and for each field whether its label is another."""
        scan, (indices, matcher) = Sheet(grey), self._matcher(name)
        if is_blank(scan):
            if is_black(scan):
                raise UnreadablePageError("error", "the page is all black")
            raise UnreadablePageError("blank")
        if found := matcher.match(scan):
            index, page = found
            if matcher.has_another(page):
                raise UnreadablePageError(
                    "error", "the scan holds more than one form: cut it apart, or scan each alone"
                )
            if (reworded := matcher.wording(index).reworded(scan, page.matrix)) is None:
                raise UnreadablePageError(
                    "unmatched", f"the page has the boxes of {matcher.forms[index].name}, but other words"
                )
            return indices[index], page, reworded
        names = list(dict.fromkeys(str(form.name) for form in matcher.forms))
        listed = ", ".join(names[:NAMED]) + (", ..." if names[NAMED:] else "")
        raise UnreadablePageError("unmatched", f"the page's print fits none of the forms: {listed}")


def proposer_for(network: bytes | None) -> LineNetwork | Cutter:
    """What proposes the characters under a model that has this ONNX network, or none."""
    return LineNetwork(network) if network else Cutter()


def _with_gap_noted(region: Region, field: Field, strip: Strip | None) -> Region:
    free = not (field.cells or field.pattern or field.lexicon)
    if strip and TYPES[field.type].words and free and has_word_gap(strip):
        return replace(region, flaw=region.flaw or "a wide gap may be a space, which is not in the value")
    return region


def _lone(grey: Array, field: Field) -> Region:
    """The whole image as a field of any type."""
    region = lone_region(grey, TYPES[field.type].words)
    if TYPES[field.type].written:
        return region
    return replace(region, crop=grey, inside=region.box, cover=(lone_cover(region.crop),), inked=bool(region.ink.any()))
