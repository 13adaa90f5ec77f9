"""What a ledger keeps of each field's appearance. Encoding it is slow, so workers do that where there are any."""

import json
import zlib
from dataclasses import dataclass, replace

from samehand.pipeline.store import wire
from samehand.pipeline.store.pictures import from_png, glyphs_to_png, to_png
from samehand.stages.recogniser import field_evidence, field_rows
from samehand.stages.records import PageFeatures, Region


@dataclass(frozen=True)
class Ink:
    """Columns of the table `inks`."""

    inside: str
    evidence: bytes
    crop: bytes
    ink: bytes
    glyphs: bytes | None
    words: bytes | None

    def region(self) -> Region:
        """The field's pictures again, though not its place on the scan."""
        inside = tuple(json.loads(self.inside))
        return Region(inside, from_png(self.crop), from_png(self.ink), inside)


def inks_of(page: PageFeatures) -> list[Ink]:
    """One for each field."""
    return [
        Ink(
            json.dumps(region.inside),
            wire.dumps(field_evidence(page.evidence, index)),
            to_png(region.crop),
            to_png(region.ink),
            glyphs_to_png(page.glyphs[slice(*field_rows(page.evidence, index))]),
            zlib.compress(wire.dumps(words), 1) if words else None,
        )
        for index, (region, words) in enumerate(zip(page.regions, page.words, strict=True))
    ]


def without_images(page: PageFeatures) -> PageFeatures:
    """The page without the pictures, which the ordered stages do not need."""
    nothing = page.glyphs[:0].copy()
    return replace(page, regions=[replace(one, crop=nothing, ink=nothing) for one in page.regions], glyphs=nothing)
