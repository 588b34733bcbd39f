"""Compares a ResNet-18 file with PyTorch's export of one, in ONNX Runtime: `race.py FILE`."""

import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import onnx
import onnxruntime
import torch
from transformers import ResNetConfig, ResNetForImageClassification

ours = Path(sys.argv[1])
theirs, x = ours.with_name("theirs.onnx"), torch.randn(1, 3, 224, 224)
design = ResNetConfig(
    layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000
)
net = ResNetForImageClassification(design).eval()
free = {"input": {0: "batch"}}
torch.onnx.export(net, (x,), theirs, input_names=["input"], dynamic_axes=free, dynamo=False)


def optimised(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.optimized_model_filepath = str(path.with_suffix(".optimised"))
    session = onnxruntime.InferenceSession(path, options)
    graph = onnx.load(options.optimized_model_filepath, format="protobuf").graph
    kinds = Counter(node.op_type for node in graph.node)
    # Only views are left of how each flattens the last image.
    return session, {k: n for k, n in kinds.items() if k not in ["Flatten", "Reshape"]}


def seconds(session):
    start = time.thread_time()
    session.run(None, {"input": x.numpy()})
    return time.thread_time() - start


(first, own), (second, other) = optimised(ours), optimised(theirs)
assert own == other, f"{own} against {other}"
ratio = statistics.median(seconds(first) / seconds(second) for _ in range(40))
print(f"the same operators, {own}, in {ratio:.3f} of the time")
