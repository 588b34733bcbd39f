"""What the Python entrants share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy.typing as npt
from safetensors.numpy import load_file

LR = 1e-4

Array = npt.NDArray[Any]


@dataclass
class Entry:
    check: float
    """The first loss, or a test accuracy."""
    run: Callable[[int], object]
    """Makes this many calls, and waits for them."""
    steps: int = 1
    """The steps in one call."""


def fingerprint(output: Array) -> float:
    """What stands for the loss in inference: the mean of the sizes of the outputs."""
    return float(abs(output).mean())


def workload(path: Path) -> tuple[list[tuple[Array, Array]], Array, Array]:
    """Each layer's weight and bias, the stacked batches, and their labels."""
    tensors = load_file(path)
    layers = [(tensors[f"{i}.weight"], tensors[f"{i}.bias"]) for i in range(0, len(tensors) - 2, 2)]
    return layers, tensors["x"], tensors["y"]
