"""PyTorch's model, exported to ONNX Runtime with all of its graph optimisations."""

import io
import os
import warnings
from itertools import cycle, islice
from pathlib import Path

import onnxruntime
import torch
from common import Entry, fingerprint
from torch_models import load


def enter(_: str, path: Path) -> Entry:
    (net, xs, _ys), file = load(path), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(net.eval(), (xs[0],), file, input_names=["x"], dynamo=False)  # type: ignore[arg-type]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(file.getvalue(), options, ["CPUExecutionProvider"])
    inputs = cycle([{"x": x.numpy()} for x in xs])

    def infer(steps: int) -> None:
        for x in islice(inputs, steps):
            session.run(None, x)

    return Entry(fingerprint(session.run(None, next(inputs))[0]), infer)
