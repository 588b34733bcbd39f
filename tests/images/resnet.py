"""PyTorch's ResNet-18 on one batch, its gradients and its next weights: `resnet.py WEIGHTS OUT`."""

import sys

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

# In f64, so that the error that the test finds is tealight's alone.
state = {k: t.double() if t.is_floating_point() else t for k, t in load_file(sys.argv[1]).items()}


def normed(x: Tensor, conv: str, norm: str, stride: int, training: bool) -> Tensor:
    filters = state[f"{conv}.weight"]
    state[f"{norm}.num_batches_tracked"] += training
    numbers = [state[f"{norm}.{key}"] for key in ["running_mean", "running_var", "weight", "bias"]]
    return F.batch_norm(
        F.conv2d(x, filters, None, stride, filters.shape[2] // 2), *numbers, training
    )


def relu_clear_of_zero(x: Tensor, norm: str) -> Tensor:
    """Moves each bias a little, until no number is so near zero that rounding picks its side."""
    shifts = torch.linspace(-2e-3, 2e-3, 21).double()
    margins = torch.stack([(x + shift).abs().amin((0, 2, 3)) for shift in shifts])
    old = state[f"{norm}.bias"]
    state[f"{norm}.bias"] = new = (old + shifts[margins.argmax(0)]).float().double()
    return (x + (new - old)[:, None, None]).relu()


def forward(x: Tensor, training: bool, relu=lambda x, _: x.relu()) -> Tensor:
    x = F.max_pool2d(relu(normed(x, "conv1", "bn1", 2, training), "bn1"), 3, 2, 1)
    for block in [f"layer{layer}.{index}" for layer in "1234" for index in "01"]:
        stride = 2 if f"{block}.downsample.0.weight" in state else 1
        y = relu(normed(x, f"{block}.conv1", f"{block}.bn1", stride, training), f"{block}.bn1")
        if stride == 2:
            x = normed(x, f"{block}.downsample.0", f"{block}.downsample.1", 2, training)
        x = relu(normed(y, f"{block}.conv2", f"{block}.bn2", 1, training) + x, f"{block}.bn2")
    return F.linear(x.mean((2, 3)), state["fc.weight"], state["fc.bias"])


torch.manual_seed(0)
x, y = F.interpolate(torch.randn(2, 3, 20, 20), 224, mode="bilinear"), torch.tensor([3, 700])
# Neighbours in a smooth image nearly tie, and then rounding picks the winner of a max pool.
x += 0.3 * torch.randn_like(x)
logits = forward(x.double(), training=False)
forward(x.double(), True, relu_clear_of_zero)
before = {
    f"before/{key}": t.float() if t.is_floating_point() else t.clone() for key, t in state.items()
}
weights = [t.requires_grad_() for key, t in state.items() if key.endswith(("weight", "bias"))]
F.cross_entropy(forward(x.double(), training=True), y).backward()
grads = {f"{key}.grad": t.grad for key, t in state.items() if t.grad is not None}
torch.optim.SGD(weights, lr=1e-3).step()
after = {key: t.detach() for key, t in state.items()}
save_file({"x": x, "y": y, "logits": logits} | before | grads | after, sys.argv[2])
