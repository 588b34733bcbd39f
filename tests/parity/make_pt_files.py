"""Writes the files that `pt_files.rs` reads, as people save them with `torch.save`."""

from argparse import Namespace
from collections import Counter, defaultdict, deque
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

folder = Path(__file__).with_name("pt")
folder.mkdir(exist_ok=True)


def save(name, value, **settings):
    torch.save(value, folder / f"{name}.pt", **settings)


def expect(name, tensors):
    packed = {key: value.detach().contiguous().clone() for key, value in tensors.items()}
    save_file(packed, folder / f"{name}.safetensors")


torch.manual_seed(0)
net = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3))
opt = torch.optim.SGD(net.parameters(), 0.1, momentum=0.9)
net(torch.randn(4, 2)).pow(3).sum().backward()
opt.step()
state = net.state_dict()
expect("state_dict", state)
save("state_dict", state)
notes = {"epoch": 3, "loss": torch.tensor(0.5), "best": np.float64(0.5), "args": Namespace(lr=0.1)}
notes["random"] = np.random.default_rng(0).bit_generator.state
save("checkpoint", {"model": state, "optimizer": opt.state_dict(), **notes})
small = nn.Linear(1, 1)
twice = small.state_dict()
save("two_models", {"generator": twice, "average": twice})

cube = torch.arange(-4, 20).reshape(2, 3, 4).float()
dtypes = ["float64", "float16", "bfloat16", "float8_e4m3fn", "bool", "uint8", "uint16", "uint32"]
dtypes += ["int8", "int16", "int32", "int64"]
annotated = cube[0]
annotated.unit = "volt"
kinds = {
    **{name: torch.tensor([0, 1, -96]).to(getattr(torch, name)) for name in dtypes},
    "permuted": cube.permute(2, 0, 1),
    "sliced": cube[1:, ::2, 1:3],
    "stepped": cube[1, :, ::2],
    "expanded": cube[0, 1].expand(2, 4),
    "scalar": cube[1, 1, 1],
    "empty": cube[:, :0],
    "parameter": nn.Parameter(cube[1].T),
    "annotated": annotated,
}
expect("kinds", kinds)
save("kinds", kinds)
save("lone_tensor", cube[0, 0])

save("whole_model", small)
save("model_in_dict", {"epoch": 3, "net": small})
save("model_in_model", {**twice, "average": twice})
save("meta", {"weight": torch.empty(1, device="meta")})
save("sparse", {"weight": torch.eye(2).to_sparse()})
save("complex", {"weight": torch.ones(1, dtype=torch.complex64)})
save("legacy", twice, _use_new_zipfile_serialization=False)


class Notes(dict):
    """Its keys are its attributes too, so it holds itself."""

    def __init__(self, **entries):
        super().__init__(**entries)
        self.__dict__ = self


clutter = Notes(
    recent=deque([0.5, torch.tensor(0.25)], maxlen=9),
    best=np.float32(0.5),
    curve=np.arange(3.0),
    optimizer=opt,
    schedule=torch.optim.lr_scheduler.StepLR(opt, 3),
    criterion=nn.CrossEntropyLoss(weight=torch.ones(3)),
    metrics={"loss": torch.tensor(0.5), "accuracy": torch.tensor(0.9)},
    others=[
        {1, 2},
        frozenset([3]),
        b"bytes",
        bytearray(2),
        Counter("aab"),
        defaultdict(list),
        2**70,
    ],
    critic=twice,
    run=Notes(model=Notes(**state)),
)
for protocol in range(2, 6):
    save(f"cluttered_{protocol}", clutter, pickle_protocol=protocol)
save("beside_sparse", ({"model": state}, torch.eye(2).to_sparse()))
save("with_metrics", {**state, "metrics": clutter["metrics"]})
save("wrapped", {"module": torch.compile(nn.DataParallel(net)).state_dict()})
