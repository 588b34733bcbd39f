"""PyTorch's side of the sweep. It answers each line from `src/speed/sweep.rs` with a number.

The cases are those of `tests/operations/record.py`, with every size multiplied by one factor.
"""

import importlib
import inspect
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor

sys.path.append(str(Path(__file__).parents[3] / "tests/operations"))
# It records as it is imported, to the file that the arguments name.
sys.argv[1:] = [sys.argv[-1]]
record = importlib.import_module("record")

TURN_SECONDS = 5e-4
FACTORS = sorted(base << shift for base in [2, 3] for shift in range(16))
# Only their channels grow.
FILTERS = {"taps", "taps_grouped", "filters", "depthwise", "spreading"}


def recorded_cases() -> dict[str, Callable[..., Tensor]]:
    """Runs each group of cases again, with a `case` that only takes note."""
    cases: dict[str, Callable[..., Tensor]] = {}
    vars(record)["case"] = cases.__setitem__
    for member in vars(record).values():
        if inspect.isfunction(member) and "case" in member.__code__.co_names:
            member()
        for group in getattr(member, "GROUPS", []):
            group(cases.__setitem__)
    return cases


def ctc(image: Tensor, targets: Tensor, *lengths: list[int], **options: Any) -> Tensor:
    log_probs = image.flatten()[:80].reshape(5, 4, 4).log_softmax(2)
    return F.ctc_loss(log_probs, targets, *lengths, **options)  # type: ignore[arg-type]


TARGETS = record.functional.TARGETS
ATTEND = F.scaled_dot_product_attention
# For second derivatives, the tests write these in slower ways than PyTorch's own.
OWN_FORMS: dict[str, Callable[..., Tensor]] = {
    "cdist": lambda a, weight: torch.cdist(a, weight),
    "cdist_3": lambda cube, weight: torch.cdist(cube, weight, 3),
    "hardsigmoid": lambda edges: F.hardsigmoid(edges * 3),
    "ctc": lambda image: ctc(image, TARGETS, [5, 3, 1, 2], [2, 2, 1, 0]),
    "ctc_with": lambda image: ctc(
        image,
        TARGETS % 3,
        [2, 4, 5, 1],
        [2, 2, 2, 1],
        blank=3,
        reduction="none",
        zero_infinity=True,
    ),
    "attention_broadcast": lambda block, small, stack: ATTEND(block, small, stack[:, :3]),
    "attention_grouped": lambda image, small: ATTEND(
        image.reshape(2, 6, 5, 2), small, small.flip(0), is_causal=True, enable_gqa=True
    ),
}
CASES = recorded_cases() | OWN_FORMS


def scaled(name: str, factor: int) -> Tensor:
    """Numbers like the input's own. Positions spread over the larger size."""
    x: Tensor = record.INPUTS[name]
    if factor == 1:
        return x.clone()
    grows = [dim < 2 if name in FILTERS else size > 1 for dim, size in enumerate(x.shape)]
    shape = [size * factor if grow else size for size, grow in zip(x.shape, grows, strict=True)]
    drawn = x.flatten()[torch.randint(x.numel(), shape)]
    if x.is_floating_point():
        return drawn * (1 - torch.rand(shape) / 8)
    return drawn * factor + torch.randint(factor, shape) if x.dtype == torch.int64 else drawn


def prepare(call: Callable[..., Tensor], numbers: int, path: Path) -> list[Tensor]:
    """The operands, or none if the case cannot grow."""
    names = call.__code__.co_varnames[: call.__code__.co_argcount]
    for factor in [1, *FACTORS]:
        operands = [scaled(name, factor) for name in names]
        try:
            output = call(*operands)
        except (RuntimeError, IndexError, ValueError):
            return []
        if max(x.numel() for x in [output, *operands]) >= numbers * 0.6:
            break
    saved = {f"{index:02}": x for index, x in enumerate(operands)}
    save_file(saved | {"output": output.double().contiguous().clone()}, path)
    return operands


def laid_out(operands: list[Tensor], layout: str) -> list[Tensor]:
    floats = [index for index, x in enumerate(operands) if x.is_floating_point()]
    operands = operands.copy()
    for index in floats:
        x = operands[index]
        if layout == "channels-last" and x.ndim > 2:
            operands[index] = x.movedim(1, -1).contiguous().movedim(-1, 1)
        if layout == "reversed":
            order = list(reversed(range(x.ndim)))
            operands[index] = x.permute(order).contiguous().permute(order)
        if layout == "broadcast" and x.ndim > 1 and index == floats[-1]:
            operands[index] = x[..., :1].contiguous().expand_as(x)
    return operands


def seconds(call: Callable[..., Tensor], operands: list[Tensor], backward: bool) -> float:
    """Zero if PyTorch has no such gradient."""
    operands = [x.detach().requires_grad_(backward and x.is_floating_point()) for x in operands]
    leaves = [x for x in operands if x.requires_grad]

    def step() -> None:
        output = call(*operands)
        if backward:
            torch.autograd.grad(output, leaves, output, allow_unused=True)

    if backward and not call(*operands).requires_grad:
        return 0
    step()
    start, steps = time.perf_counter(), 0
    while time.perf_counter() - start < TURN_SECONDS or not steps:
        for _ in range(steps + 1):
            step()
        steps += steps + 1
    return (time.perf_counter() - start) / steps


def serve(path: Path) -> None:
    torch.set_flush_denormal(True)
    for line in sys.stdin:
        verb, first, second = line.split()
        if verb == "prepare":
            call = CASES[first]
            operands = prepare(call, int(second), path)
            print(len(operands), flush=True)
        else:
            print(seconds(call, laid_out(operands, first), second == "backward"), flush=True)
