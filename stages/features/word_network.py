"""The convolutional network that describes every fourth column of a line of words."""

import numpy as np

from samehand.stages.model import WordModel
from samehand.stages.onnx import OnnxNetwork
from samehand.stages.records import FieldLines, WordFrames
from samehand.stages.segmentation.line_image import network_input


class WordNetwork:
    """Each line goes through alone, so that its frames owe nothing to any other."""

    def __init__(self, model: WordModel) -> None:
        self.model, self.network = model, OnnxNetwork(model.network)

    def __call__(self, field: FieldLines) -> WordFrames:
        """The frames of the field's lines, end to end."""
        lines = [self.network(network_input([image]))[0][0] for image in field.images]
        frames = np.vstack([np.zeros((0, len(self.model.centre)), np.float32), *lines])
        rounded = (frames / self.model.step).round().clip(0, 255).astype(np.uint8)
        breaks = np.cumsum([len(line) for line in lines[:-1]], dtype=int)
        return WordFrames(rounded, breaks, field.sureness, field.inked, field.cells)
