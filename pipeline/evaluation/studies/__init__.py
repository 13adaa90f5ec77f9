"""Experiments that `samehand evaluate --study NAME` runs. Each module has `run(options: StudyOptions)`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from samehand.pipeline.errors import UsageError

if TYPE_CHECKING:
    from samehand.pipeline.synthesis.hands import Hand

QUICK_WRITERS = 4


@dataclass(frozen=True)
class StudyOptions:
    """What the command passes on."""

    inputs: list[Path]  # character sets, or whatever else the study reads
    plots: Path | None  # an existing folder for pictures
    quick: bool  # a small run, for trying the study out
    model: str | None = None  # as given with --model

    def test_hands(self) -> list["Hand"]:
        """The test writers of the one character set given."""
        from samehand.pipeline.training.characters import load_characters

        hands = load_characters(self.inputs[0]).hands(test=True) if len(self.inputs) == 1 else []
        if not hands:
            raise UsageError("this study needs one .npz of characters that has `test` writers")
        return hands[: QUICK_WRITERS if self.quick else None]
