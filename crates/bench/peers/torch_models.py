"""A whole model in PyTorch, with fused Adam and denormals flushed. The input's name tells which."""

from itertools import cycle, islice
from pathlib import Path

import torch
import torch_images
import torch_others
import torch_sequences
import torch_vision
from common import LR, Entry, fingerprint
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

MODELS = torch_images.MODELS | torch_sequences.MODELS | torch_vision.MODELS | torch_others.MODELS


def load(path: Path) -> tuple[nn.Module, list[Tensor], Tensor]:
    """The network, the batches and their targets."""
    tensors, net = load_file(path), MODELS[path.stem.removesuffix("-1")]()
    xs, ys = [x.clone() for x in tensors.pop("x")], tensors.pop("y").clone()
    net.load_state_dict(tensors)
    return net, xs, ys


def loss_of(output: Tensor, y: Tensor) -> Tensor:
    if y.is_floating_point():
        return mse_loss(output, y)
    return cross_entropy(output.flatten(0, -2), y.flatten())


def inference(net: nn.Module, xs: list[Tensor]) -> Entry:
    inputs = cycle(xs)

    @torch.inference_mode()
    def infer(steps: int) -> Tensor:
        for x in islice(inputs, steps):
            output: Tensor = net(x)
        return output

    return Entry(fingerprint(infer(1).numpy()), infer)


def enter(name: str, path: Path) -> Entry:
    torch.set_flush_denormal(True)
    net, xs, ys = load(path)
    if "channels last" in name:
        net.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        xs = [x.to(memory_format=torch.channels_last) for x in xs]
    if path.stem.endswith("-1"):
        return inference(net.eval(), xs)
    opt = torch.optim.Adam(net.parameters(), lr=LR, fused=True)
    batches = cycle(list(zip(xs, ys, strict=True)))

    def train(steps: int) -> float:
        for x, y in islice(batches, steps):
            opt.zero_grad()
            loss = loss_of(net(x), y)
            torch.autograd.backward(loss)
            opt.step()
        return loss.item()

    return Entry(train(1), train)
