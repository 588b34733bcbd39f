"""The models of text in PyTorch. `src/speed/models/sequences.rs` has the same networks and keys."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

TOKENS, TIME, WIDTH, HEADS = 65, 64, 128, 4


class Outputs(nn.Module):
    def forward(self, outputs_and_state: tuple[Tensor, object]) -> Tensor:
        return outputs_and_state[0]


class Input(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(TOKENS, WIDTH), nn.Embedding(TIME, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(self.tokens(x), self.positions.weight)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        parts = self.qkv(self.norm1(x)).chunk(3, 2)
        q, k, v = (part.view(len(x), TIME, HEADS, -1).transpose(1, 2) for part in parts)
        y = scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(y.transpose(1, 2).reshape(x.shape))
        return torch.add(x, self.down(gelu(self.up(self.norm2(x)))))


def lstm() -> nn.Module:
    net = nn.Sequential(nn.Embedding(TOKENS, 64), nn.LSTM(64, WIDTH, batch_first=True))
    # Named, so that the last layer has the key that it has in tealight.
    net.add_module("outputs", Outputs())
    net.add_module("2", nn.Linear(WIDTH, TOKENS))
    return net


def gpt() -> nn.Module:
    blocks = (Block() for _ in range(4))
    return nn.Sequential(Input(), *blocks, nn.LayerNorm(WIDTH), nn.Linear(WIDTH, TOKENS))


def encoder() -> nn.Module:
    layers = (
        nn.TransformerEncoderLayer(384, 12, 1536, 0.0, "gelu", batch_first=True) for _ in range(6)
    )
    return nn.Sequential(*layers)


MODELS: dict[str, Callable[[], nn.Module]] = {"lstm": lstm, "gpt": gpt, "encoder": encoder}
