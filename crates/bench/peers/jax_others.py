"""The other untuned families in JAX. The cell is a scan."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu, sigmoid
from jax_images import Weights, dense

HEAD = 32


def llama(w: Weights, tokens: Array) -> Array:
    def norm(key: str, x: Array) -> Array:
        scale = lax.rsqrt(jnp.mean(x * x, 1, keepdims=True) + jnp.finfo(x.dtype).eps)
        return x * scale * w[f"{key}.weight"]

    def rotated(x: Array) -> Array:
        first, second = jnp.split(x, 2, 3)
        return x * jnp.cos(angles) + jnp.concatenate([-second, first], 3) * jnp.sin(angles)

    angles = jnp.arange(tokens.shape[1])[:, None, None] * jnp.exp(jnp.arange(HEAD // 2) * -0.5)
    angles, x = jnp.tile(angles, 2), w["0.tokens.weight"][tokens.ravel()]
    for key in ["0.blocks.0", "0.blocks.1"]:
        y = norm(f"{key}.norm1", x)
        q, k, v = (dense(w, f"{key}.{it}", y).reshape(*tokens.shape, -1, HEAD) for it in "qkv")
        y = jax.nn.dot_product_attention(rotated(q), rotated(k), v, is_causal=True)
        x += dense(w, f"{key}.mix", y.reshape(x.shape))
        y = norm(f"{key}.norm2", x)
        y = jax.nn.silu(dense(w, f"{key}.gate", y)) * dense(w, f"{key}.up", y)
        x += dense(w, f"{key}.down", y)
    return dense(w, "0.tokens", norm("0.norm", x)).reshape(*tokens.shape, -1)


def gnn(w: Weights, x: Array) -> Array:
    for key in "01":
        (source, target), h = w[f"{key}.edges"], dense(w, f"{key}.project", x).reshape(-1, 4, 16)
        sent, received = ((h * w[f"{key}.{it}"]).sum(2) for it in ["sender", "receiver"])
        scores = jax.nn.leaky_relu(sent[source] + received[target], 0.2)
        powers = jnp.exp(scores - lax.stop_gradient(scores).max())
        shares = powers / jax.ops.segment_sum(powers, target, len(x))[target]
        sums = jax.ops.segment_sum(h[source] * shares[..., None], target, len(x))
        x = jax.nn.elu(sums.reshape(x.shape))
    return dense(w, "2", x)


def recsys(w: Weights, x: Array) -> Array:
    x = jnp.concatenate([w["0.users.weight"][x[:, 0]], w["0.items.weight"][x[:, 1]]], 1)
    return dense(w, "5", relu(dense(w, "3", relu(dense(w, "1", x)))))


def pinn(w: Weights, x: Array) -> Array:
    """Forward over forward, which suits so few inputs."""

    def field(x: Array) -> Array:
        for layer in "024":
            x = jnp.tanh(dense(w, f"0.field.{layer}", x))
        return dense(w, "0.field.6", x)

    def bend(axis: int) -> Array:
        along = jnp.zeros_like(x).at[:, axis].set(1)
        return jnp.asarray(jax.jvp(lambda x: jax.jvp(field, [x], [along])[1], [x], [along])[1])

    return bend(0) + bend(1)


def cell(w: Weights, steps: Array) -> Array:
    def step(h: Array, x: Array) -> tuple[Array, None]:
        def total(gate: int, h: Array) -> Array:
            return dense(w, f"0.of_input.{gate}", x) + dense(w, f"0.of_state.{gate}", h)

        reset, keep = sigmoid(total(0, h)), sigmoid(total(1, h))
        mixed = keep * h + (1 - keep) * jnp.tanh(total(2, reset * h))
        return mixed / jnp.sqrt(jnp.mean(mixed * mixed, 1, keepdims=True) + 1), None

    return dense(w, "1", lax.scan(step, jnp.zeros_like(steps[:, 0]), steps.swapaxes(0, 1))[0])


MODELS: dict[str, Callable[[Weights, Array], Array]] = {
    model.__name__: model for model in [llama, gnn, recsys, pinn, cell]
}
