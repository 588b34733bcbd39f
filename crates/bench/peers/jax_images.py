"""The image workloads in JAX, on channels-last images. Training keeps no running averages."""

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
    y = x @ w[f"{key}.weight"].T
    return y + w[f"{key}.bias"] if f"{key}.bias" in w else y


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
    mean, variance = w.get(f"{key}.1.running_mean"), w.get(f"{key}.1.running_var")
    x = jax.nn.standardize(x, (0, 1, 2), mean, variance)
    return x * w[f"{key}.1.weight"] + w[f"{key}.1.bias"]


def block(w: Weights, key: str, x: Array) -> Array:
    stride = 2 if f"{key}.shortcut.0.weight" in w else 1
    y = normed(w, f"{key}.second", relu(normed(w, f"{key}.first", x, stride)), 1)
    return relu(y + (normed(w, f"{key}.shortcut", x, stride) if stride > 1 else x))


def resnet(w: Weights, x: Array) -> Array:
    x = relu(normed(w, "0", x, 1))
    for key in "234":
        x = block(w, key, x)
    return dense(w, "7", jnp.mean(x, (1, 2)))


def resnet18(w: Weights, x: Array) -> Array:
    x, padding = relu(normed(w, "0", x, 2)), [(0, 0), (1, 1), (1, 1), (0, 0)]
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)
    for key in range(3, 11):
        x = block(w, str(key), x)
    return dense(w, "13", jnp.mean(x, (1, 2)))


MODELS: dict[str, Callable[[Weights, Array], Array]] = {
    model.__name__: model for model in [lenet, convnet, resnet, resnet18]
}
