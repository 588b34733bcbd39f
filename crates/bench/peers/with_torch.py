"""PyTorch, with fused Adam and denormals flushed."""

from itertools import cycle, islice
from pathlib import Path

import torch
from common import LR, Entry, workload
from torch import nn
from torch.nn.functional import cross_entropy


def enter(name: str, path: Path) -> Entry:
    torch.set_flush_denormal(True)
    layers, xs, ys = workload(path)
    modules: list[nn.Module] = []
    for weight, bias in layers:
        linear = nn.Linear(weight.shape[1], weight.shape[0])
        linear.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        modules += [linear, nn.ReLU(inplace=True)]
    net = nn.Sequential(*modules[:-1])
    opt = torch.optim.Adam(net.parameters(), lr=LR, fused=True)
    batches = cycle([(torch.tensor(x), torch.tensor(y)) for x, y in zip(xs, ys, strict=True)])

    def train(steps: int) -> None:
        for x, y in islice(batches, steps):
            opt.zero_grad()
            torch.autograd.backward(cross_entropy(net(x), y))
            opt.step()

    def infer(steps: int) -> None:
        with torch.inference_mode():
            for x, _ in islice(batches, steps):
                net(x)

    first_x, first_y = next(batches)
    loss = cross_entropy(net(first_x), first_y).item()
    return Entry(loss, infer if name.endswith("inference") else train)
