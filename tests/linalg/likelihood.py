"""Prints the numbers that `likelihood.rs` expects, and how long PyTorch takes on one thread."""

import time
import timeit

import torch

torch.set_num_threads(1)
x = torch.linspace(-5, 5, 500, dtype=torch.float64)
y = x.sin() + 0.1 * (x * 1000).cos()


def likelihood():
    logs = torch.tensor([-0.5, 0.2, -2.0], dtype=torch.float64, requires_grad=True)
    length, height, noise = logs.exp()
    kernel = (((x[:, None] - x) / length).square() * -0.5).exp() * height
    factor = torch.linalg.cholesky(kernel + torch.eye(500, dtype=torch.float64) * noise)
    white = torch.linalg.solve_triangular(factor, y[:, None], upper=False)
    value = white.square().sum() * -0.5 - factor.diagonal().log().sum()
    value.backward()
    return [value.item(), *logs.grad.tolist()]


print(likelihood())
print(f"{timeit.timeit(likelihood, number=30, timer=time.process_time) / 30 * 1000:.1f} ms")
