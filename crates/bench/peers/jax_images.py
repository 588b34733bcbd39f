"""The image workloads in JAX, on channels-last images. Batch norm keeps no running averages."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu

Weights = dict[str, Array]


def conv(w: Weights, key: str, x: Array, stride: int = 1, padding: int = 0) -> Array:
    layout = ("NHWC", "HWIO", "NHWC")
    y = lax.conv_general_dilated(
        x, w[f"{key}.weight"], [stride] * 2, [(padding, padding)] * 2, dimension_numbers=layout
    )
    return y + w[f"{key}.bias"] if f"{key}.bias" in w else y


def dense(w: Weights, key: str, x: Array) -> Array:
    return x @ w[f"{key}.weight"].T + w[f"{key}.bias"]


def pool(x: Array) -> Array:
    """By a reshape, whose gradient is faster on a CPU than that of `reduce_window`."""
    count, height, width, channels = x.shape
    return x.reshape(count, height // 2, 2, width // 2, 2, channels).max((2, 4))


def flatten(x: Array) -> Array:
    return x.transpose(0, 3, 1, 2).reshape(len(x), -1)


def lenet(w: Weights, x: Array) -> Array:
    x = pool(relu(conv(w, "3", pool(relu(conv(w, "0", x, padding=2))))))
    return dense(w, "11", relu(dense(w, "9", relu(dense(w, "7", flatten(x))))))


def convnet(w: Weights, x: Array) -> Array:
    x = pool(relu(conv(w, "2", relu(conv(w, "0", x)))))
    return dense(w, "8", relu(dense(w, "6", flatten(x))))


def normed(w: Weights, key: str, x: Array, stride: int) -> Array:
    x = conv(w, f"{key}.0", x, stride, len(w[f"{key}.0.weight"]) // 2)
    return jax.nn.standardize(x, (0, 1, 2)) * w[f"{key}.1.weight"] + w[f"{key}.1.bias"]


def resnet(w: Weights, x: Array) -> Array:
    x = relu(normed(w, "0", x, 1))
    for key, stride in [("2", 1), ("3", 2), ("4", 2)]:
        y = normed(w, f"{key}.second", relu(normed(w, f"{key}.first", x, stride)), 1)
        x = relu(y + (normed(w, f"{key}.shortcut", x, stride) if stride > 1 else x))
    return dense(w, "7", jnp.mean(x, (1, 2)))


MODELS: dict[str, Callable[[Weights, Array], Array]] = {
    "lenet": lenet,
    "convnet": convnet,
    "resnet": resnet,
}
