"""Checks each file of a folder, and runs it in ONNX Runtime on the trials beside it."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from safetensors.numpy import load_file

onnxruntime.set_default_logger_severity(3)
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.intra_op_num_threads = 1


def as_passed(x):
    return x.astype(np.int64) if x.dtype == np.uint32 else x


def check(path):
    """The number of trials, and the largest difference in them."""
    onnx.checker.check_model(path, full_check=True)
    graph = onnx.load(path).graph
    used = {name for node in graph.node for name in node.input} | {y.name for y in graph.output}
    assert all(weight.name in used for weight in graph.initializer), "an unused weight"
    assert all(used & set(node.output) for node in graph.node), "an unused node"

    session = onnxruntime.InferenceSession(path, OPTIONS)
    tensors, furthest = load_file(path.with_suffix(".safetensors")), 0
    turns = {key.split(".")[0] for key in tensors}
    for turn in turns:
        inputs = {x.name: tensors[f"{turn}.input.{i}"] for i, x in enumerate(session.get_inputs())}
        outputs = session.run(None, {name: as_passed(x) for name, x in inputs.items()})
        for place, y in enumerate(outputs):
            ours = as_passed(tensors[f"{turn}.output.{place}"])
            assert (y.shape, y.dtype) == (ours.shape, ours.dtype), f"{y.shape} {y.dtype}"
            is_finite = np.isfinite(ours)
            gaps = np.abs(y[is_finite].astype(float) - ours[is_finite])
            gap = np.max(gaps / np.maximum(1, np.abs(ours[is_finite]) / 100), initial=0)
            assert gap <= 1e-4, f"off by {gap}"
            np.testing.assert_array_equal(y[~is_finite], ours[~is_finite])
            furthest = max(furthest, gap)
    return len(turns), furthest


results, faults = [], []
for path in sorted(Path(sys.argv[1]).glob("*.onnx")):
    try:
        results.append(check(path))
    except Exception as fault:
        faults.append(f"{path.stem}: {str(fault)[:300]}")
trials, furthest = sum(count for count, _ in results), max((gap for _, gap in results), default=0)
print(f"{len(results)} files, {trials} trials, off by at most {furthest:.1e}")
sys.exit("\n".join(faults) or None)
