"""Draws where two classes differ."""

from pathlib import Path

from samehand.pipeline.knowledge.explanations import StrokeExplainer
from samehand.stages.arrays import Array


def draw_regions(pairs: list[tuple[StrokeExplainer, Array]], path: Path) -> None:
    """A column for each pair, given with its (2, pixels) average images.

    Each class shows its own confirmed strokes in red, and all the pair's informative disks in blue.
    Labels are given as code points, since the font may lack their script.
    """
    from matplotlib.figure import Figure  # an extra
    from matplotlib.patches import Circle

    figure = Figure(figsize=(2.2 * len(pairs), 4.6), layout="constrained")
    for column, (explainer, means) in zip(figure.subplots(2, len(pairs), squeeze=False).T, pairs, strict=True):
        for axes, label, mean in zip(column, explainer.classes_, means, strict=True):
            axes.imshow(mean.reshape(explainer.side_, -1), cmap="Greys", interpolation="bicubic")
            axes.set_title(" ".join(c if c.isascii() else f"U+{ord(c):04X}" for c in label), parse_math=False)
            axes.set(xticks=[], yticks=[])
            for stroke in explainer.strokes_:
                axes.add_patch(Circle(tuple(stroke.centre), stroke.radius, color="tab:blue", alpha=0.15))
                if stroke.label == label:
                    axes.plot(*stroke.line.T, color="tab:red", linewidth=2, scalex=False, scaley=False)
    figure.savefig(path, dpi=110)
