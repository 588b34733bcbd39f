"""Records PyTorch's numbers for a seeded sweep of image layers: `record.py [FILE]`.

A case's key is its layer, its input's shape and its settings. Inputs and weights follow a formula,
and each result is folded into a few sums, so the file stays small. `layers.rs` does the same.
"""

import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

FOLDS = 13
Case = tuple[list[int], list[int]]
pick = random.Random(0).choice


def numbers(shape: torch.Size, seed: int) -> Tensor:
    """From -1 to 1, and exact in f32."""
    k = torch.arange(shape.numel()) + 1000 * seed
    return ((k * k % 65521 * 40503 + k * 12345) % 65521 / 32768 - 1).double().reshape(shape)


def folded(x: Tensor) -> Tensor:
    terms = (x * numbers(x.shape, 99)).flatten()
    return torch.zeros(FOLDS).double().index_add(0, torch.arange(len(terms)) % FOLDS, terms)


def results(layer: nn.Module, shape: list[int]) -> Tensor:
    """The output, its shape, the state, and the gradients of a loss and of a gradient penalty."""
    layer.double()
    for seed, (name, value) in enumerate(sorted(layer.state_dict().items()), 1):
        if value.is_floating_point():
            value.copy_(numbers(value.shape, seed) + 1.5 * name.endswith("running_var"))
    x = numbers(torch.Size(shape), 0).requires_grad_()
    y, leaves = layer(x), [x, *(p for _, p in sorted(layer.named_parameters()))]
    slopes = torch.autograd.grad((y * y * numbers(y.shape, 50)).sum(), leaves, create_graph=True)
    penalties = torch.autograd.grad(slopes[0].square().sum(), leaves, materialize_grads=True)
    state = [value for _, value in sorted(layer.state_dict().items())]
    everything = [y, torch.tensor(y.shape), *state, *slopes, *penalties]
    return torch.stack([folded(result.detach()) for result in everything])


def convolution(kind: Callable[..., nn.Module], axes: int) -> Callable[..., nn.Module]:
    def build(inputs: int, outputs: int, groups: int, bias: int, *each: int) -> nn.Module:
        names = ["kernel_size", "stride", "padding", "dilation", "output_padding"]
        settings = dict(zip(names, zip(*[iter(each)] * axes, strict=True), strict=False))
        return kind(inputs, outputs, groups=groups, bias=bool(bias), **settings)

    return build


def critic() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(3, 16, 3, padding=1), nn.LeakyReLU(0.2), nn.MaxPool2d(3, 2, 1)),
        *(nn.Conv2d(16, 5, 2), nn.GroupNorm(1, 5), nn.Tanh(), nn.AvgPool2d(2), nn.Flatten()),
    )


LAYERS: dict[str, Callable[..., nn.Module]] = {
    "Conv1d": convolution(nn.Conv1d, 1),
    "Conv2d": convolution(nn.Conv2d, 2),
    "ConvTranspose1d": convolution(nn.ConvTranspose1d, 1),
    "ConvTranspose2d": convolution(nn.ConvTranspose2d, 2),
    "MaxPool1d": nn.MaxPool1d,
    "AvgPool1d": nn.AvgPool1d,
    "MaxPool2d": lambda *s: nn.MaxPool2d(s[:2], s[2:4], s[4:]),
    "AvgPool2d": lambda *s: nn.AvgPool2d(s[:2], s[2:4], s[4:]),
    "AdaptiveAvgPool1d": nn.AdaptiveAvgPool1d,
    "AdaptiveAvgPool2d": lambda *size: nn.AdaptiveAvgPool2d(size),
    "Upsample": lambda tenths, mode: nn.Upsample(None, tenths / 10, *MODES[mode]),
    "UpsampleTo": lambda height, width, mode: nn.Upsample((height, width), None, *MODES[mode]),
    "BatchNorm1d": lambda channels, training: nn.BatchNorm1d(channels).train(bool(training)),
    "BatchNorm2d": lambda channels, training: nn.BatchNorm2d(channels).train(bool(training)),
    "GroupNorm": nn.GroupNorm,
    "critic": critic,
}
MODES: list[tuple[str, bool | None]] = [("nearest", None), ("bilinear", False), ("bilinear", True)]


def any_case(kind: str) -> Case:
    axes = 1 if kind.endswith("1d") else 2
    channels, sides = pick([1, 3, 6, 17]), [pick([5, 8, 11]) for _ in range(axes)]

    def each(*choices: int) -> list[int]:
        return [pick(choices) for _ in range(axes)]

    if kind.startswith("Conv"):
        groups = pick([1, 1, 2, channels])
        inputs, outputs = (1, pick([1, 1, 2])) if groups > 2 else (channels, pick([1, 5, 16]))
        channels, strides = groups * inputs, each(1, 1, 2, 3)
        settings = [channels, groups * outputs, groups, pick([0, 1, 1]), *each(1, 2, 3), *strides]
        settings += each(0, 1, 2) + each(1, 1, 2)
        settings += [pick(range(stride)) for stride in strides if "Transpose" in kind]
    elif kind.startswith("Adaptive"):
        settings = each(1, 2, 3, 7)
    elif "Pool" in kind:
        kernel = each(2, 3, 4)
        settings = kernel + each(1, 2, 3) + [pick(range(size // 2 + 1)) for size in kernel]
    elif kind.startswith("Upsample"):
        settings = [*(each(1, 4, 13) if "To" in kind else [pick([7, 17, 20, 25])]), pick([0, 1, 2])]
    elif kind == "GroupNorm":
        groups = pick([1, 2, 3])
        channels *= groups
        settings = [groups, channels]
    else:
        settings = [channels, pick([0, 1, 1])]
    return [pick([1, 3]), channels, *sides], settings


def cases() -> Iterator[tuple[str, Case]]:
    for kind in list(LAYERS)[:-1]:
        count = {"Conv2d": 24, "ConvTranspose2d": 12, "Upsample": 8}.get(kind, 5)
        yield from ((kind, any_case(kind)) for _ in range(count))
    # Large enough for Winograd's way and for threads.
    yield "Conv2d", ([3, 16, 13, 11], [16, 18, 1, 1, 3, 3, 1, 1, 1, 1, 1, 1])
    yield "ConvTranspose2d", ([3, 17, 12, 11], [17, 16, 1, 1, 3, 3, 1, 1, 0, 1, 1, 1, 0, 0])
    yield "BatchNorm1d", ([7, 5], [5, 1])
    yield "GroupNorm", ([3, 12], [2, 12])
    yield "Upsample", ([2, 3, 7], [15, 0])
    yield "critic", ([3, 3, 11, 9], [])


recorded = {
    f"{kind}{shape}{settings}": results(LAYERS[kind](*settings), shape)
    for kind, (shape, settings) in cases()
}
path = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("recorded.safetensors")
save_file(recorded, path, {"torch": torch.__version__})
