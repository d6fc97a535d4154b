from pathlib import Path

import numpy as np
import onnxruntime

from .base import Array

THREADS = 1  # for one text. To serve many, call predict from several threads.


class Network:
    def __init__(self, folder: Path, file: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        self._session = onnxruntime.InferenceSession(folder / file, options, ["CPUExecutionProvider"])
        self._names = [each.name for each in self._session.get_inputs()]

    def __call__(self, inputs: list[Array]) -> Array:
        return np.asarray(self._session.run(None, dict(zip(self._names, inputs, strict=False)))[0])
