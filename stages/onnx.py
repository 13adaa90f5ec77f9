"""Runs a trained network with ONNX Runtime."""

from samehand.stages.arrays import Array


class OnnxNetwork:
    """A network whose one input is called `ink`."""

    def __init__(self, onnx: bytes) -> None:
        import onnxruntime  # a model without a network does not pay for this import

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # pages run in parallel instead, with the same results
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])

    def __call__(self, ink: Array) -> list[Array]:
        """Its outputs."""
        return self.session.run(None, {"ink": ink})
