"""The other untuned families in PyTorch. `src/speed/models/others.rs` has the same."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

TOKENS, TIME, WIDTH, HEAD = 512, 64, 128, 32
NODES, EDGES, ROWS, STATE = 2000, 16_000, 100_000, 32


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.RMSNorm(WIDTH), nn.RMSNorm(WIDTH)
        self.q, self.k, self.v, self.mix, self.gate, self.up = (
            nn.Linear(WIDTH, outputs, bias=False)
            for outputs in [WIDTH, WIDTH // 2, WIDTH // 2, WIDTH, 352, 352]
        )
        self.down = nn.Linear(352, WIDTH, bias=False)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        def rotated(x: Tensor) -> Tensor:
            first, second = x.chunk(2, 3)
            return x * cos + torch.cat([-second, first], 3) * sin

        y = self.norm1(x)
        q, k, v = (
            it(y).view(len(x), TIME, -1, HEAD).transpose(1, 2) for it in [self.q, self.k, self.v]
        )
        y = F.scaled_dot_product_attention(
            rotated(q), rotated(k), v, is_causal=True, enable_gqa=True
        )
        x = x + self.mix(y.transpose(1, 2).reshape(x.shape))
        y = self.norm2(x)
        return torch.add(x, self.down(F.silu(self.gate(y)) * self.up(y)))


class Llama(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.norm = nn.Embedding(TOKENS, WIDTH), nn.RMSNorm(WIDTH)
        self.blocks = nn.ModuleList([Block(), Block()])

    def forward(self, x: Tensor) -> Tensor:
        angles = torch.arange(TIME)[:, None] * (torch.arange(HEAD / 2) * -0.5).exp()
        angles = torch.cat([angles, angles], 1)
        x, cos, sin = self.tokens(x), angles.cos(), angles.sin()
        for block in self.blocks:
            x = block(x, cos, sin)
        return F.linear(self.norm(x), self.tokens.weight)


class GraphAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.edges = nn.Buffer(torch.zeros(2, EDGES, dtype=torch.int64))
        self.project = nn.Linear(64, 64, bias=False)
        self.sender, self.receiver = (nn.Parameter(torch.zeros(4, 16)) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        source, target = self.edges
        h = self.project(x).view(NODES, 4, 16)
        sent = (h * self.sender).sum(2).index_select(0, source)
        scores = F.leaky_relu(sent + (h * self.receiver).sum(2).index_select(0, target), 0.2)
        powers = (scores - scores.detach().max()).exp()
        totals = torch.zeros(NODES, 4).index_add_(0, target, powers)
        messages = h.index_select(0, source) * (powers / totals.index_select(0, target))[..., None]
        return F.elu(torch.zeros_like(h).index_add_(0, target, messages).flatten(1))


class Pairs(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.users, self.items = nn.Embedding(ROWS, 32), nn.Embedding(ROWS, 32)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.users(x[:, 0]), self.items(x[:, 1])], 1)


def recsys() -> nn.Module:
    return nn.Sequential(
        Pairs(), nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 2)
    )


class Laplacian(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        hidden = (layer for inputs in [2, 64, 64] for layer in [nn.Linear(inputs, 64), nn.Tanh()])
        self.field = nn.Sequential(*hidden, nn.Linear(64, 1))

    def forward(self, x: Tensor) -> Tensor:
        def slopes(y: Tensor) -> Tensor:
            return torch.autograd.grad(y.sum(), x, create_graph=True)[0]

        x = x.detach().requires_grad_()
        first = slopes(self.field(x))
        return slopes(first[:, :1])[:, :1] + slopes(first[:, 1:])[:, 1:]


class Cell(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.of_input = nn.ModuleList(nn.Linear(STATE, STATE) for _ in range(3))
        self.of_state = nn.ModuleList(nn.Linear(STATE, STATE) for _ in range(3))

    def forward(self, steps: Tensor) -> Tensor:
        h, a, b = torch.zeros(len(steps), STATE), list(self.of_input), list(self.of_state)
        for x in steps.unbind(1):
            reset, keep = (a[0](x) + b[0](h)).sigmoid(), (a[1](x) + b[1](h)).sigmoid()
            mixed = keep * h + (1 - keep) * (a[2](x) + b[2](reset * h)).tanh()
            h = mixed / (mixed.square().mean(1, keepdim=True) + 1).sqrt()
        return h


MODELS: dict[str, Callable[[], nn.Module]] = {
    "llama": lambda: nn.Sequential(Llama()),
    "gnn": lambda: nn.Sequential(GraphAttention(), GraphAttention(), nn.Linear(64, 7)),
    "recsys": recsys,
    "pinn": lambda: nn.Sequential(Laplacian()),
    "cell": lambda: nn.Sequential(Cell(), nn.Linear(STATE, 10)),
}
