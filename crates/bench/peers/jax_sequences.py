"""The models of text in JAX. The LSTM is a scan, with one product for all of its inputs."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import sigmoid
from jax_images import Weights, dense

HEADS = 4


def lstm(w: Weights, x: Array) -> Array:
    def step(state: tuple[Array, Array], gates: Array) -> tuple[tuple[Array, Array], Array]:
        i, f, g, o = jnp.split(gates + state[0] @ recurrent, 4, axis=1)
        c = sigmoid(f) * state[1] + sigmoid(i) * jnp.tanh(g)
        h = sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    recurrent, bias = w["1.weight_hh_l0"].T, w["1.bias_ih_l0"] + w["1.bias_hh_l0"]
    zeros = jnp.zeros((len(x), len(recurrent)))
    _, outputs = lax.scan(step, (zeros, zeros), w["0.weight"][x.T] @ w["1.weight_ih_l0"].T + bias)
    return dense(w, "2", outputs).transpose(1, 0, 2)


def norm(w: Weights, key: str, x: Array) -> Array:
    return jax.nn.standardize(x) * w[f"{key}.weight"] + w[f"{key}.bias"]


def gpt(w: Weights, tokens: Array) -> Array:
    x = w["0.tokens.weight"][tokens] + w["0.positions.weight"]
    x = x.reshape(tokens.size, -1)
    for key in "1234":
        parts = jnp.split(dense(w, f"{key}.qkv", norm(w, f"{key}.norm1", x)), 3, axis=1)
        q, k, v = (part.reshape(*tokens.shape, HEADS, -1) for part in parts)
        y = jax.nn.dot_product_attention(q, k, v, is_causal=True)
        x += dense(w, f"{key}.mix", y.reshape(x.shape))
        hidden = jax.nn.gelu(dense(w, f"{key}.up", norm(w, f"{key}.norm2", x)), approximate=False)
        x += dense(w, f"{key}.down", hidden)
    return dense(w, "6", norm(w, "5", x)).reshape(*tokens.shape, -1)


def encoder_layer(w: Weights, key: str, tokens: Array, heads: int, norm_first: bool) -> Array:
    def attend(x: Array) -> Array:
        qkv = x @ w[f"{key}.self_attn.in_proj_weight"].T + w[f"{key}.self_attn.in_proj_bias"]
        q, k, v = (it.reshape(*tokens.shape[:2], heads, -1) for it in jnp.split(qkv, 3, axis=1))
        y = jax.nn.dot_product_attention(q, k, v)
        return dense(w, f"{key}.self_attn.out_proj", y.reshape(x.shape))

    def feed_forward(x: Array) -> Array:
        hidden = jax.nn.gelu(dense(w, f"{key}.linear1", x), approximate=False)
        return dense(w, f"{key}.linear2", hidden)

    x = tokens.reshape(-1, tokens.shape[2])
    for name, branch in [(f"{key}.norm1", attend), (f"{key}.norm2", feed_forward)]:
        x = x + branch(norm(w, name, x)) if norm_first else norm(w, name, x + branch(x))
    return x.reshape(tokens.shape)


def encoder(w: Weights, x: Array) -> Array:
    for key in "012345":
        x = encoder_layer(w, key, x, heads=12, norm_first=False)
    return x


MODELS: dict[str, Callable[[Weights, Array], Array]] = {
    model.__name__: model for model in [lstm, gpt, encoder]
}
