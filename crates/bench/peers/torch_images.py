"""The image workloads in PyTorch. `src/speed/models/images.rs` has the same networks and keys."""

from collections.abc import Callable

import torch
from torch import nn


def relu() -> nn.Module:
    return nn.ReLU(inplace=True)


def lenet() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), relu(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), relu(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(400, 120), relu(), nn.Linear(120, 84), relu(), nn.Linear(84, 10)),
    )


def convnet() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 32, 3), relu(), nn.Conv2d(32, 64, 3), relu(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(9216, 128), relu(), nn.Linear(128, 10)),
    )


def normed(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.first = normed(inputs, outputs, 3, stride)
        self.second = normed(outputs, outputs, 3, 1)
        self.shortcut = normed(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y: torch.Tensor = self.second(self.first(x).relu_())
        return y.add_(self.shortcut(x)).relu_()


def resnet() -> nn.Module:
    return nn.Sequential(
        *(normed(3, 16, 3, 1), relu(), Block(16, 16, 1), Block(16, 32, 2), Block(32, 64, 2)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 10)),
    )


def resnet18() -> nn.Module:
    net = nn.Sequential(normed(3, 64, 7, 2), relu(), nn.MaxPool2d(3, 2, 1))
    for inputs, outputs in [(64, 64), (64, 128), (128, 256), (256, 512)]:
        net.extend([Block(inputs, outputs, outputs // inputs), Block(outputs, outputs, 1)])
    return net.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)])


MODELS: dict[str, Callable[[], nn.Module]] = {
    model.__name__: model for model in [lenet, convnet, resnet, resnet18]
}
