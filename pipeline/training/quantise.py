"""Static 8-bit quantisation of the line network's convolutions, which then run nearly three times as fast."""

import logging
import tempfile
from pathlib import Path

import numpy as np
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

from samehand.pipeline.training.line_dataset import LineDataset
from samehand.stages.arrays import Array

STRETCHES, WIDTH = 16, 1000  # of the dataset, from which the range of each layer's output is measured


class _Stretches(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, dataset: LineDataset) -> None:
        self.left = [
            dataset.ink[at : at + WIDTH] for at in range(0, min(STRETCHES * WIDTH, len(dataset.ink) - WIDTH), WIDTH)
        ]

    def get_next(self) -> dict[str, Array] | None:
        return {"ink": self.left.pop().T[None, None] / np.float32(255)} if self.left else None


def quantise(onnx: bytes, dataset: LineDataset) -> bytes:
    """The first convolution stays as it is: with its one channel, it is faster in floating point."""
    logging.getLogger().addFilter(lambda record: "pre-processing" not in record.getMessage())  # the export has done it
    with tempfile.TemporaryDirectory() as scratch:
        exact, rounded = Path(scratch, "exact.onnx"), Path(scratch, "rounded.onnx")
        exact.write_bytes(onnx)
        quantize_static(
            exact,
            rounded,
            _Stretches(dataset),
            quant_format=QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add"],
            nodes_to_exclude=["/trunk/trunk.0/trunk.0.0/Conv"],
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
        )
        return rounded.read_bytes()
