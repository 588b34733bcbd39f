"""Runs PyTorch on its own samples: `record.py FOLDER ENTRY...`.

`samples.json` gets each entry's calls with their outputs and gradients. A tensor there is a
stretch of the one vector in `numbers.safetensors`.
"""

import json
import math
import random
import sys
import warnings
from pathlib import Path

import numpy
import torch
from safetensors.torch import save_file
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

# A vector's sign is arbitrary, so these are compared through what does not depend on it.
UNIQUE = {
    "linalg.eigh": lambda values, vectors: (
        values,
        vectors**2,
        (vectors * values.cos()[..., None, :]) @ vectors.mT,
    ),
    "linalg.svd": lambda u, s, vh: (
        u**2,
        s,
        vh**2,
        u[..., : s.size(-1)] @ vh[..., : s.size(-1), :],
    ),
}
numbers, filled = [], 0


def encoded(x):
    global filled
    match x:
        case torch.Tensor():
            numbers.append(x.detach().to_dense().double().flatten())
            filled += x.numel()
            about = {"shape": x.shape, "dtype": str(x.dtype), "tracked": x.requires_grad}
            return about | {"order": len(numbers), "start": filled - x.numel()}
        case list() | tuple():
            return [encoded(item) for item in x]
        case float() if not math.isfinite(x):
            return str(x)
        case slice():
            return {"slice": [x.start, x.stop, x.step]}
        case None | bool() | int() | float() | str():
            return x
    return str(x)


def results(op, call, widen=False):
    """The outputs, and then the gradients of a sum in which each number has a weight of its own."""

    def leaf(x):
        wide = x.double() if widen and x.is_floating_point() else x
        return wide.detach().clone().requires_grad_(x.requires_grad)

    args, kwargs = tree_map_only(torch.Tensor, leaf, call)
    leaves = [x for x in tree_leaves((args, kwargs)) if getattr(x, "requires_grad", False)]
    if op.name == "nn.functional.ctc_loss":
        # PyTorch's gradient takes this step for granted.
        args = (args[0].log_softmax(2), *args[1:])
    outputs = op(*args, **kwargs)
    outputs = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
    if op.name == "linalg.lstsq" and kwargs["driver"] != "gelsd":
        outputs = outputs[:1]
    if op.name == "fft.rfft":
        outputs = [outputs[0].real, outputs[0].imag]
    outputs = UNIQUE.get(op.name, lambda *same: same)(*outputs)
    outputs = [y if torch.is_tensor(y) else torch.tensor(y) for y in outputs]
    weights = (torch.arange(y.numel()).double().cos().reshape(y.shape) for y in outputs)
    terms = [(y * w).sum() for y, w in zip(outputs, weights, strict=True) if y.requires_grad]
    try:
        grads = torch.autograd.grad(sum(terms), leaves, materialize_grads=True) if terms else []
    except RuntimeError as fault:
        if "not implemented" not in str(fault):
            raise
        grads = []
    return outputs, list(grads)


def result(own, wide):
    """With how far PyTorch's own result is from the one that it gets in f64."""
    rounding = 0
    if own.shape == wide.shape and own.numel() and own.dtype == torch.float32:
        rounding = (own - wide).to_dense().abs().nan_to_num(0, 0).max().item()
    return encoded(own) | {"rounding": rounding}


def recorded(op, dtype, sample):
    # These say only what the sample's own dtype and device do.
    usual = {"device": "cpu", "requires_grad": False}
    usual |= {"dtype": dtype} if torch.is_tensor(sample.input) else {}
    given = {k: v for k, v in sample.kwargs.items() if k not in usual or v != usual[k]}
    args = (sample.input, *sample.args)
    if op.name == "__getitem__" and isinstance(args[1], list):
        # JSON cannot tell x[[1, 2]] from x[1, 2].
        args = (args[0], (args[1],))
    outputs, grads = results(op, (args, sample.kwargs))
    twins = [outputs, grads]
    if dtype == torch.float32:
        wider = {k: torch.float64 if v is dtype else v for k, v in sample.kwargs.items()}
        twins = results(op, (args, wider), widen=True)
    return {
        "dtype": str(dtype),
        "args": encoded(args),
        "kwargs": {key: encoded(value) for key, value in given.items()},
        "outputs": [result(*pair) for pair in zip(outputs, twins[0], strict=True)],
        "grads": [result(*pair) for pair in zip(grads, twins[1], strict=True)],
    }


def samples(op):
    floats = [it for it in (torch.float32, torch.float64) if op.supports_dtype(it, "cpu")]
    for dtype in floats or [torch.int64]:
        random.seed(0)
        numpy.random.seed(0)
        torch.manual_seed(0)
        tracked = op.supports_autograd and dtype.is_floating_point
        for sample in op.sample_inputs("cpu", dtype, requires_grad=tracked):
            yield recorded(op, dtype, sample)


warnings.simplefilter("ignore")
torch.set_num_threads(1)
folder, ops = Path(sys.argv[1]), {op.full_name: op for op in op_db}
entries = {name: list(samples(ops[name])) for name in sys.argv[2:]}
version = ".".join(torch.__version__.split(".")[:2])
(folder / "samples.json").write_text(json.dumps({"version": version, "entries": entries}))
save_file({"all": torch.cat(numbers)}, folder / "numbers.safetensors")
