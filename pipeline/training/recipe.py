"""A recipe says which characters a model learns from, in what mix, and for how long."""

from pathlib import Path

from pydantic import Field

from samehand.pipeline.intake.toml_file import Table
from samehand.pipeline.training.words.recipe import WordsRecipe


class SourceRecipe(Table):
    """One collection of characters."""

    files: list[Path] = []
    fonts: list[str] = []  # handwriting fonts, each a writer; with neither files nor fonts, the synthesiser writes
    population: str  # sources of one population share their writer numbers
    validation: float = Field(0.1, gt=0, lt=1)  # the share of writers kept for calibration
    style: float = Field(1, ge=0)  # this source's weight in the style model and in calibration
    digits: float = Field(0, ge=0)  # its weight among the network's digit fields
    letters: float = Field(0, ge=0)  # and among the fields with letters


class NetworkRecipe(Table):
    """The line network's schedule."""

    lines: int = Field(gt=0)  # composed once, then reused
    steps: int = Field(gt=0)
    rate: float = 0.004


class Recipe(Table):
    """Everything that decides a model."""

    name: str
    seed: int = 0
    source: list[SourceRecipe]
    chain_code_dims: int = Field(26, ge=1, le=100)  # principal components kept
    embedding_dims: int = Field(46, ge=0)
    factors: int = Field(14, ge=0)  # that tie a writer's classes together
    styles: int = Field(6, ge=1)  # for the discrete-style classifiers
    characters: int = Field(420_000, gt=0)  # about how many the style model is fitted on
    worn: float = Field(0.3, ge=0, le=1)  # the share of those that are crowded or badly scanned
    calibration_fields: int = Field(16_000, gt=0)
    network: NetworkRecipe | None = None
    words: WordsRecipe | None = None
