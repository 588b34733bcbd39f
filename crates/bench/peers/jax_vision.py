"""The untuned image families in JAX, on channels-last images."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu, sigmoid, silu
from jax_images import Weights, conv, dense, normed
from jax_sequences import encoder_layer, norm


def depthwise(w: Weights, key: str, x: Array, stride: int) -> Array:
    """As a sum of shifted images, since a grouped convolution's gradient is slow on a CPU."""
    filters, side = w[f"{key}.0.weight"], x.shape[1]
    size = len(filters)
    x = jnp.pad(x, [(0, 0), (size // 2,) * 2, (size // 2,) * 2, (0, 0)])
    terms = [
        x[:, row : row + side : stride, col : col + side : stride] * filters[row, col, 0]
        for row in range(size)
        for col in range(size)
    ]
    y = jax.nn.standardize(sum(terms[1:], terms[0]), (0, 1, 2))
    return y * w[f"{key}.1.weight"] + w[f"{key}.1.bias"]


def mobile(w: Weights, x: Array) -> Array:
    x = relu(normed(w, "0", x, 1))
    for key, stride in zip("2345", [2, 1, 2, 1], strict=True):
        y = depthwise(w, f"{key}.depthwise", normed(w, f"{key}.expand", x, 1).clip(0, 6), stride)
        y = y * (y + 3).clip(0, 6) / 6
        squeezed = relu(conv(w, f"{key}.excite.0", y.mean((1, 2), keepdims=True)))
        y = normed(w, f"{key}.project", y * sigmoid(conv(w, f"{key}.excite.2", squeezed)), 1)
        x = x + y if y.shape == x.shape else y
    return dense(w, "8", x.mean((1, 2)))


def activated(w: Weights, key: str, x: Array) -> Array:
    x = jax.nn.standardize(x.reshape(*x.shape[:3], 4, -1), (1, 2, 4)).reshape(x.shape)
    return conv(w, f"{key}.2", silu(x * w[f"{key}.0.weight"] + w[f"{key}.0.bias"]), 1, 1)


def unet(w: Weights, x: Array) -> Array:
    def residual(key: str, x: Array) -> Array:
        y = activated(w, f"{key}.first", x) + dense(w, f"{key}.time", time)[:, None, None]
        shortcut = conv(w, f"{key}.shortcut", x) if f"{key}.shortcut.bias" in w else x
        return activated(w, f"{key}.second", y) + shortcut

    angles = x[:, 0, :1, 3] * jnp.exp(jnp.arange(32) * -0.2)
    time = silu(dense(w, "0.time.0", jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], 1)))
    skip = residual("0.above", conv(w, "0.stem", x[..., :3], 1, 1))
    y = residual("0.below", conv(w, "0.down", skip, 2, 1))
    y = lax.conv_transpose(y, w["0.up.weight"], (2, 2), "SAME", transpose_kernel=True)
    y = residual("0.joined", jnp.concatenate([y + w["0.up.bias"], skip], 3))
    return activated(w, "0.head", y).transpose(0, 3, 1, 2)


def vit(w: Weights, x: Array) -> Array:
    patches = conv(w, "0.patches", x, 4).reshape(len(x), 64, -1)
    x = jnp.concatenate([w["0.token"].repeat(len(x), 0), patches], 1) + w["0.positions"]
    for layer in range(3):
        x = encoder_layer(w, f"0.layers.{layer}", x, heads=4, norm_first=True)
    return dense(w, "0.head.1", norm(w, "0.head.0", x[:, 0]))


MODELS: dict[str, Callable[[Weights, Array], Array]] = {"mobile": mobile, "unet": unet, "vit": vit}
