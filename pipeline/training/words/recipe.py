"""The part of a recipe that says what the word recogniser learns from, and for how long."""

from pathlib import Path

from pydantic import Field

from samehand.pipeline.errors import UsageError
from samehand.pipeline.intake.toml_file import Table


class LinesRecipe(Table):
    """A zip of transcribed lines."""

    file: Path
    weight: float = Field(1, ge=0)  # among the real lines
    spliced: float = Field(0, ge=0)  # among the lines that are spliced from pieces of real ones
    validation: float = Field(0.1, ge=0, le=1)  # the share of writers kept for calibration; 1 leaves the source out
    spelling: dict[str, str] = {}  # what its transcribers' signs stand for


class WordsRecipe(Table):
    """The word recogniser's data and schedule."""

    steps: int = Field(gt=0)
    finder_steps: int = Field(gt=0)
    rate: float = 0.003
    texts: int = Field(200_000, gt=0)  # strings made up for synthetic lines, and as many for the language model
    calibration_fields: int = Field(6000, gt=0)
    lines: list[LinesRecipe] = []
    print_fonts: list[str] = []  # handwriting fonts with separate letters
    script_fonts: list[str] = []  # joined-up ones
    type_fonts: list[str] = []  # machine print

    def check(self, folder: Path) -> None:
        """Raises UsageError if the data folder lacks a file."""
        fonts = [Path(f"fonts/{name}.woff") for name in self.print_fonts + self.script_fonts + self.type_fonts]
        if missing := [path for path in [*(one.file for one in self.lines), *fonts] if not (folder / path).is_file()]:
            raise UsageError(f"{folder} lacks {len(missing)} of the recipe's files, such as {missing[0]}")
