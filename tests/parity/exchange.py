"""PyTorch's half of `exchange.rs`: `exchange.py write|check FOLDER`."""

import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file, save_model
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(11, 4)
        self.body = nn.Sequential(
            nn.Flatten(),
            nn.Linear(12, 8),
            nn.BatchNorm1d(8),
            nn.GELU(),
            nn.Dropout(0.2),
            nn.Linear(8, 4),
            nn.LayerNorm(4),
        )
        self.head = nn.Linear(4, 11, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, x):
        return self.head(self.body(self.embed(x)))


action, folder = sys.argv[1], Path(sys.argv[2])
torch.manual_seed(0)
net, x = Net(), torch.randint(11, (16, 3))
if action == "write":
    opt = torch.optim.SGD(net.parameters(), 0.1)
    for _ in range(5):
        opt.zero_grad()
        nn.functional.cross_entropy(net(x), x[:, 0]).backward()
        opt.step()
    save_model(net, str(folder / "from_pytorch.safetensors"))
    torch.save(net.state_dict(), folder / "from_pytorch.pt")
    save_file({"x": x, "y": net.eval()(x).detach()}, folder / "pytorch_outputs.safetensors")
else:
    net.load_state_dict(load_file(folder / "from_tealight.safetensors"), strict=True)
    assert net.body[2].num_batches_tracked == 10
    theirs = load_file(folder / "tealight_outputs.safetensors")["y"]
    torch.testing.assert_close(theirs, net.eval()(x), rtol=1e-4, atol=1e-6)
