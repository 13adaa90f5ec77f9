"""Runs a trained network with ONNX Runtime."""

import os

from samehand.stages.arrays import Array


class OnnxNetwork:
    """A network whose one input is called `ink`."""

    def __init__(self, onnx: bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library is imported
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # pages run in parallel instead, with the same results
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])

    def __call__(self, ink: Array) -> list[Array]:
        """Its outputs."""
        return self.session.run(None, {"ink": ink})
