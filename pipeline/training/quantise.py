"""Static 8-bit quantisation of a network's convolutions, which then run nearly three times as fast."""

import logging
import tempfile
from pathlib import Path

import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

from samehand.stages.arrays import Array


class _Samples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: list[Array]) -> None:
        self.left = inputs.copy()

    def get_next(self) -> dict[str, Array] | None:
        return {"ink": self.left.pop()} if self.left else None


def quantise(network: bytes, inputs: list[Array]) -> bytes:
    """The range of each layer's output is measured on the `inputs`.

    The first convolution stays as it is: with its one channel, it is faster in floating point.
    """
    logging.getLogger().addFilter(lambda record: "pre-processing" not in record.getMessage())  # the export has done it
    first = next(node.name for node in onnx.load_from_string(network).graph.node if node.op_type == "Conv")
    with tempfile.TemporaryDirectory() as scratch:
        exact, rounded = Path(scratch, "exact.onnx"), Path(scratch, "rounded.onnx")
        exact.write_bytes(network)
        quantize_static(
            exact,
            rounded,
            _Samples(inputs),
            quant_format=QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add"],
            nodes_to_exclude=[first],
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
        )
        return rounded.read_bytes()
