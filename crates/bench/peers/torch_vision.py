"""The untuned image families in PyTorch. `src/speed/models/vision.rs` has the same."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

TIME, WIDTH = 64, 96


def normed(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int) -> None:
        super().__init__()
        wide = 4 * inputs
        self.expand = normed(inputs, wide, 1)
        self.depthwise = normed(wide, wide, size, stride, wide)
        self.excite = nn.Sequential(
            nn.Conv2d(wide, inputs, 1), nn.ReLU(), nn.Conv2d(inputs, wide, 1), nn.Sigmoid()
        )
        self.project = normed(wide, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        y = self.depthwise(self.expand(x).clamp(0, 6))
        y = y * (y + 3).clamp(0, 6) / 6
        z: Tensor = self.project(y * self.excite(y.mean((2, 3), keepdim=True)))
        return x + z if z.shape == x.shape else z


def mobile() -> nn.Module:
    blocks = [(16, 24, 3, 2), (24, 24, 3, 1), (24, 40, 5, 2), (40, 40, 5, 1)]
    return nn.Sequential(
        *(normed(3, 16, 3), nn.ReLU(inplace=True), *(InvertedResidual(*it) for it in blocks)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(40, 10)),
    )


def activated(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.GroupNorm(4, inputs), nn.SiLU(), nn.Conv2d(inputs, outputs, 3, 1, 1))


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = activated(inputs, outputs), activated(outputs, outputs)
        self.time = nn.Linear(TIME, outputs)
        self.shortcut = nn.Conv2d(inputs, outputs, 1) if inputs != outputs else nn.Identity()

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        y = self.first(x) + self.time(time)[:, :, None, None]
        return torch.add(self.second(y), self.shortcut(x))


class Unet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.time = nn.Sequential(nn.Linear(TIME, TIME), nn.SiLU())
        self.stem, self.above = nn.Conv2d(3, 16, 3, 1, 1), Residual(16, 16)
        self.down, self.below = nn.Conv2d(16, 32, 3, 2, 1), Residual(32, 32)
        self.up, self.joined = nn.ConvTranspose2d(32, 16, 4, 2, 1), Residual(32, 16)
        self.head = activated(16, 3)

    def forward(self, x: Tensor) -> Tensor:
        angles = x[:, 3, 0, :1] * (torch.arange(TIME / 2) * -0.2).exp()
        time = self.time(torch.cat([angles.sin(), angles.cos()], 1))
        skip = self.above(self.stem(x[:, :3]), time)
        y = self.up(self.below(self.down(skip), time))
        noise: Tensor = self.head(self.joined(torch.cat([y, skip], 1), time))
        return noise


class Vit(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, 4, 4)
        self.token = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.positions = nn.Parameter(torch.zeros(65, WIDTH))
        self.layers = nn.Sequential()
        for _ in range(3):
            self.layers.append(
                nn.TransformerEncoderLayer(
                    WIDTH, 4, 2 * WIDTH, 0.0, "gelu", batch_first=True, norm_first=True
                )
            )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 10))

    def forward(self, x: Tensor) -> Tensor:
        patches = self.patches(x).flatten(2).transpose(1, 2)
        y = torch.cat([self.token.expand(len(x), 1, WIDTH), patches], 1) + self.positions
        logits: Tensor = self.head(self.layers(y)[:, 0])
        return logits


MODELS: dict[str, Callable[[], nn.Module]] = {
    "mobile": mobile,
    "unet": lambda: nn.Sequential(Unet()),
    "vit": lambda: nn.Sequential(Vit()),
}
