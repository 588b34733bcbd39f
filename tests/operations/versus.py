"""Prints PyTorch's answers to random subscripts and to every pair of dtypes, for `versus.rs`."""

import itertools
import json
import math
import random

import torch

DTYPES = {
    **{"U8": torch.uint8, "I16": torch.int16, "I32": torch.int32},
    **{"U32": torch.int64, "I64": torch.int64},
    **{"BF16": torch.bfloat16, "F16": torch.float16, "F32": torch.float32, "F64": torch.float64},
}
PAIRED = {
    **{name: getattr(torch, name) for name in ["add", "sub", "mul", "div", "pow", "remainder"]},
    **{name: getattr(torch, name) for name in ["floor_divide", "maximum", "lt", "eq"]},
    "where": lambda a, b: torch.where(torch.tensor([True, False, True]), a, b),
    "cat": lambda a, b: torch.cat([a, b]),
}


def described(x):
    return {"dims": list(x.shape), "values": x.double().flatten().tolist()}


def subscript(dims):
    """One part for the first of `dims`: itself, its description, and how many it stands for."""
    size = dims[0] if dims else 0
    kind = random.choice(
        ["at", "slice", "slice", "list", "list", "mask", "new"] if dims else ["new"]
    )
    if kind == "at":
        at = random.randint(-size - (random.random() < 0.1), max(size - 1, 0))
        return at, {"at": at}, 1
    if kind == "slice":
        start, end = (random.choice([None, random.randint(-6, 6)]) for _ in range(2))
        step = random.choice([1, 1, 2, 3])
        return slice(start, end, step), {"slice": [start, end, step]}, 1
    if kind == "list" and size > 0:
        places = torch.randint(-size, size, random.choice([[], [2], [2], [1], [3, 1], [0]]))
        return places, {"list": described(places)}, 1
    if kind == "mask":
        mask = torch.rand(dims[: random.randint(0, 2)]) < 0.6
        return mask, {"mask": described(mask)}, mask.dim()
    return None, {"new": True}, 0


def indexing():
    dims = [random.choice([0, 1, 2, 2, 3, 3, 4, 5]) for _ in range(random.randint(0, 4))]
    index, parts, left = [], [], dims
    for _ in range(random.randint(1, 3)):
        part, description, reach = subscript(left)
        index, parts, left = [*index, part], [*parts, description], left[reach:]
    if random.random() < 0.4:
        index, parts, left = [*index, ...], [*parts, {"dots": True}], left[-1:]
        if random.random() < 0.7:
            part, description, _ = subscript(left)
            index, parts = [*index, part], [*parts, description]
    x = torch.arange(math.prod(dims)).double().reshape(dims).requires_grad_()
    try:
        y = x[tuple(index)]
    except IndexError:
        return {"dims": dims, "parts": parts}
    y.square().sum().backward()
    put = x.detach().clone()
    put[tuple(index)] = -1 - y.detach()
    results = {"picked": described(y), "grad": described(x.grad), "put": described(put)}
    return {"dims": dims, "parts": parts, **results}


def pair(first, second, name):
    a, b = torch.tensor([7, 6, 3]).to(DTYPES[first]), torch.tensor([2, 3, 3]).to(DTYPES[second])
    y = PAIRED[name](a, b)
    dtype = {**{theirs: own for own, theirs in DTYPES.items()}, torch.bool: "U8"}[y.dtype]
    return {"first": first, "second": second, "name": name, "dtype": dtype, **described(y)}


random.seed(0)
torch.manual_seed(0)
pairs = [pair(*case) for case in itertools.product(DTYPES, DTYPES, PAIRED)]
print(json.dumps({"subscripts": [indexing() for _ in range(3000)], "pairs": pairs}))
