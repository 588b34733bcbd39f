"""Trains a network on two moons and saves it beside this script, for main.rs to run."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from sklearn.datasets import make_moons
from torch import nn

torch.manual_seed(0)
points, labels = make_moons(500, noise=0.1, random_state=0)
x, y = torch.tensor(points, dtype=torch.float32), torch.tensor(labels)

net = nn.Sequential(nn.Linear(2, 16), nn.BatchNorm1d(16), nn.GELU(), nn.Linear(16, 2))
opt = torch.optim.Adam(net.parameters(), 0.02)
for _ in range(300):
    opt.zero_grad()
    nn.functional.cross_entropy(net(x), y).backward()
    opt.step()

save_file(net.state_dict(), Path(__file__).with_name("moons.safetensors"))
