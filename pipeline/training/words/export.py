"""Turns trained networks into what reading needs, and a model's network back into one that can be trained."""

import io
from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from torch import nn

from samehand.pipeline.training.quantise import quantise
from samehand.pipeline.training.words.calibration import UNCALIBRATED
from samehand.pipeline.training.words.ctc import Batches, Draw
from samehand.pipeline.training.words.networks import FinderNetwork, WordNetwork
from samehand.stages.arrays import Array
from samehand.stages.field.ngram import NGrams
from samehand.stages.model import WordModel
from samehand.stages.onnx import OnnxNetwork
from samehand.stages.segmentation.line_image import HEIGHT

DIMENSIONS, POWER = 128, 0.35  # of the frames in which writers are learned; a power of 0.5 would whiten them fully


def word_model(network: WordNetwork, alphabet: str, finder: FinderNetwork, language: NGrams, draw: Draw) -> WordModel:
    """Not yet calibrated. The ranges of the network's outputs are measured on lines from `draw`."""
    nothing = np.zeros(0, np.float32)
    found = _onnx(finder, {"ink": {2: "rows", 3: "columns"}, "out": {2: "down", 3: "across"}})
    empty = WordModel(alphabet, found, b"", 1, nothing, nothing, nothing, language, UNCALIBRATED, {})
    return with_network(empty, network, draw)


def with_network(model: WordModel, network: WordNetwork, draw: Draw) -> WordModel:
    """The model with this word network in place of its own."""
    inputs = [part.numpy() for ink, _, _ in islice(Batches(draw, [0]), 4) for part in ink.split(2048, dim=3)]
    rounded = quantise(_onnx(network, {"ink": {3: "columns"}, "out": {1: "frames"}}), inputs)
    run, head = OnnxNetwork(rounded), network.head().detach().numpy()
    frames = np.vstack([run(ink)[0][0] for ink in inputs])
    telling = ((frames @ head[:-1] + head[-1]).argmax(axis=1) > 0) | (np.arange(len(frames)) % 4 == 0)
    centre, whitening = _whitening(frames[telling])
    weights = {name: array.numpy() for name, array in network.state_dict().items()}
    return replace(
        model,
        network=rounded,
        step=float(frames.max()) / 255,
        head=head,
        centre=centre,
        whitening=whitening,
        weights={name: array.astype(np.float16) if array.ndim > 1 else array for name, array in weights.items()},
    )


def trainable(model: WordModel) -> WordNetwork:
    """The model's word network, in PyTorch."""
    network = WordNetwork(model.alphabet)
    network.load_state_dict({name: torch.from_numpy(array.copy()) for name, array in model.weights.items()})
    return network


def _whitening(frames: Array) -> tuple[Array, Array]:
    """The mean frame, and principal axes scaled so that a frame's mean squared length is 1."""
    variances, axes = (part[..., -DIMENSIONS:] for part in np.linalg.eigh(np.cov(frames, rowvar=False)))
    scales = (variances + 0.02 * variances.mean()) ** -POWER
    return frames.mean(axis=0), (axes * scales / np.sqrt(variances @ scales**2)).astype(np.float32)


def _onnx(network: nn.Module, axes: dict[str, dict[int, str]]) -> bytes:
    file, example = io.BytesIO(), (torch.zeros(1, 1, HEIGHT, 64),)
    torch.onnx.export(
        network.eval(), example, file, input_names=["ink"], output_names=["out"], dynamic_axes=axes, dynamo=False
    )
    return file.getvalue()
