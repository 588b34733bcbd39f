"""A whole model in PyTorch, with fused Adam and denormals flushed. The input's name tells which."""

from itertools import cycle, islice
from pathlib import Path

import torch
import torch_images
import torch_sequences
from common import LR, Entry
from safetensors.torch import load_file
from torch.nn.functional import cross_entropy

MODELS = {**torch_images.MODELS, **torch_sequences.MODELS}


def enter(name: str, path: Path) -> Entry:
    torch.set_flush_denormal(True)
    tensors, net = load_file(path), MODELS[path.stem]()
    xs, ys = [x.clone() for x in tensors.pop("x")], tensors.pop("y").flatten(1).clone()
    net.load_state_dict(tensors)
    del tensors
    if "channels last" in name:
        net.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        xs = [x.to(memory_format=torch.channels_last) for x in xs]
    opt = torch.optim.Adam(net.parameters(), lr=LR, fused=True)
    batches = cycle(list(zip(xs, ys, strict=True)))

    def train(steps: int) -> float:
        for x, y in islice(batches, steps):
            opt.zero_grad()
            loss = cross_entropy(net(x).flatten(0, -2), y)
            torch.autograd.backward(loss)
            opt.step()
        return loss.item()

    return Entry(train(1), train)
