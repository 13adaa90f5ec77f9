"""Prose, signatures and drawings, which are kept for a person to read."""

from samehand.stages.field.types.base import direct_reading, unwritten
from samehand.stages.form import Field
from samehand.stages.records import Reading, Region


def _look(region: Region, field: Field) -> Reading:
    return direct_reading("", 0, "kept for a person to read") if region.inked else direct_reading("", 0.999)


TYPES = {"image": unwritten("picture", _look, lambda text, field: text)}
