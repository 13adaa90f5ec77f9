"""`samehand train`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from samehand.pipeline.commands._options import PATH
from samehand.pipeline.errors import UsageError, need_extra
from samehand.pipeline.terminal import console, print_table, printable, progress_bar

if TYPE_CHECKING:
    from samehand.pipeline.training.pairs import Pair

VOUCHING = 200  # held-out samples, below which no field can be accepted at the default --max-error


@click.command()
@click.argument("data", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="MODEL", help="The model file to write.")
@click.option(
    "--from",
    "base",
    metavar="MODEL",
    help="With a state folder, go on training this model's word network. With a recipe, keep its character reader.",
)
@click.option("--strokes", type=PATH, metavar="FILE", help="Ideal strokes (JSON), from which to build tie-breakers.")
@click.option("--plots", type=PATH, metavar="DIR", help="Save a picture of the tie-breakers' informative regions here.")
@click.option(
    "--calibrator",
    type=click.Choice(["logistic", "knowledge", "monotone"]),
    help="How confidence is fitted.  [default: logistic]",
)
@click.option(
    "--data-folder", type=PATH, envvar="SAMEHAND_DATA", default=".", metavar="DIR", help="Where a recipe's files are."
)
def command(
    data: Path,
    out: Path,
    base: str | None,
    strokes: Path | None,
    plots: Path | None,
    calibrator: str | None,
    data_folder: Path,
) -> None:
    """Train a model.

    DATA is a folder laid out as writer/label/*.png, an .npz of characters, a state folder with verified
    fields, or a recipe (.toml).
    """
    _check_out(out)
    if plots and not strokes:
        raise UsageError("--plots draws the tie-breakers, so it needs --strokes")
    if plots:
        need_extra("--plots", "matplotlib", "plots")
    recipe = data.suffix.lower() == ".toml"
    if not (recipe or base):
        _from_characters(data, out, strokes, plots, calibrator or "logistic")
    elif strokes or calibrator:
        raise UsageError("--strokes and --calibrator are for characters of your own, not for a recipe or --from")
    elif recipe:
        _from_recipe(data, out, data_folder, base)
    elif base:
        _from_verified(data, out, base)


def _check_out(out: Path) -> None:
    from samehand.pipeline.store.model_file import BUNDLED, MAGIC

    if out.is_dir() or not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise UsageError(f"--out {out} must name a file in a folder that exists and can be written to")
    if str(out) in BUNDLED:
        raise UsageError(f"--model {out} would open the bundled model: choose another name, such as {out}.model")
    if out.exists():
        with out.open("rb") as file:
            if file.read(len(MAGIC)) not in (MAGIC, b""):
                raise UsageError(f"--out {out} exists and is not a model, so it will not be replaced")


def _from_characters(data: Path, out: Path, strokes: Path | None, plots: Path | None, calibrator: str) -> None:
    from dataclasses import replace

    from samehand.pipeline.evaluation.scoring import interval
    from samehand.pipeline.knowledge.strokes import load_strokes
    from samehand.pipeline.store.model_file import save_model
    from samehand.pipeline.training.calibrators import calibrated
    from samehand.pipeline.training.few_sheets import train
    from samehand.pipeline.training.plan import plan

    prototypes, planned = load_strokes(strokes) if strokes else {}, plan(data)
    if strokes and len(prototypes.keys() & set(planned.classes)) < 2:
        raise UsageError(f"{strokes} must have strokes for two or more of the labels: {' '.join(planned.classes[:20])}")
    if plots:
        plots.mkdir(parents=True, exist_ok=True)
    with progress_bar() as progress:
        trained = train(out.stem, planned, prototypes, progress)
    save_model(replace(trained.model, calibration=calibrated(calibrator, trained.trials, trained.samples)), out)

    console().print(printable(f"{out}: {len(planned.classes)} classes"))
    if trained.errors:
        rows = [
            (kind, fields, f"{wrong / fields:.2%}", "{:.1%} to {:.1%}".format(*interval(wrong, fields)))
            for kind, (fields, wrong) in trained.errors.items()
        ]
        print_table((f"held-out {'writers' if planned.by_writer else 'samples'}", "fields", "wrong", "95%"), rows)
    if strokes:
        _report_pairs(trained.pairs, plots)
    for note in planned.notes:
        console().print(note)
    if trained.samples < VOUCHING:
        console().print(
            f"Only {trained.samples} samples could be held out, which is too few to vouch for a reading. "
            "Every field will go to review, unless --max-error is raised."
        )


def _report_pairs(pairs: "list[Pair]", plots: Path | None) -> None:
    from samehand.pipeline.knowledge.pictures import draw_regions

    if not pairs:
        console().print("There are too few samples of the labels with strokes to fit a tie-breaker.")
        return
    rows = [
        (
            " ".join(pair.explainer.classes_),
            len(pair.explainer.strokes_),
            len(pair.breaker.vectors),
            pair.weight,
            pair.contested,
            pair.wrong_before,
            pair.wrong_after,
        )
        for pair in pairs
    ]
    print_table(
        ("tie-breaker", "strokes", "support vectors", "weight", "held out", "wrong without", "wrong with"), rows
    )
    if plots:
        draw_regions([(pair.explainer, pair.means) for pair in pairs], plots / "informative-regions.png")


def _need_networks(what: str) -> None:
    for module in ("torch", "onnx", "faker", "wordfreq"):
        need_extra(what, module, "train")


def _from_verified(state: Path, out: Path, base: str) -> None:
    _need_networks("--from")
    from samehand.pipeline.store.model_file import load_model, save_model
    from samehand.pipeline.training.words.fine_tune import fine_tune

    with progress_bar() as progress:
        tuned = fine_tune(load_model(base), out.stem, state, progress)
    save_model(tuned.model, out)
    rows = [
        (name, score.fields, f"{1 - score.field_error:.1%}", f"{score.character_error:.2%}")
        for name, score in ((base, tuned.before), (out, tuned.after))
    ]
    held_out = "fields of held-out writers" if tuned.by_writer else "fields of held-out pages"
    print_table(("model", held_out, "exact", "character error"), rows, f"Trained on {tuned.trained_on} verified fields")
    advice = f"Read with --model {out}." if tuned.verdict == "better" else f"Keep to {base}, and verify more fields."
    console().print(printable(f"On those fields the new model is {tuned.verdict}. {advice}"))


def _from_recipe(path: Path, out: Path, folder: Path, base: str | None) -> None:
    from samehand.pipeline.intake.toml_file import read_toml, validate
    from samehand.pipeline.store.model_file import load_model, save_model
    from samehand.pipeline.training.corpus import load_sources
    from samehand.pipeline.training.recipe import Recipe
    from samehand.pipeline.training.train import Trainer

    recipe, trials = validate(Recipe, read_toml(path), str(path)), {}
    checkpoints = [out.with_name(f"{out.name}{part}.checkpoint") for part in ("", ".finder", ".words")]
    if base and not recipe.words:
        raise UsageError(f"--from keeps a model's character reader, and {path} has no [words] table to train")
    if recipe.words:
        _need_networks("a recipe's [words] table")
        recipe.words.check(folder)
    with progress_bar() as progress:
        trainer = Trainer(recipe, load_sources(recipe, folder), progress)
        if base:
            model = load_model(base)
        else:
            model, trials["characters"] = trainer.model(trainer.network(checkpoints[0]))
        if recipe.words:
            from samehand.pipeline.training.words.train import WordTrainer

            words = WordTrainer(recipe.words, recipe.seed, folder, trainer.sources, progress)
            model, trials["words"] = words.add_to(model, *checkpoints[1:])
    save_model(model, out)
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)
    rows = [
        (f"{reader}, {name}", fields.sum(), f"{1 - own.right[fields].mean():.2%}")
        for reader, own in trials.items()
        for name, fields in (("neat", ~own.worn), ("crowded or worn", own.worn))
        if fields.any()
    ]
    print_table(("held-out writers' fields", "fields", "wrong"), rows, f"{out}: {len(model.classes)} classes")
