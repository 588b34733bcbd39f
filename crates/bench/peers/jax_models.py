"""A whole model in JAX: one step under `jit`, with Optax and donated buffers."""

from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import jax_images
import jax_others
import jax_sequences
import jax_vision
import numpy as np
import optax
from common import LR, Entry, fingerprint
from safetensors.numpy import load_file

MODELS = jax_images.MODELS | jax_sequences.MODELS | jax_vision.MODELS | jax_others.MODELS

Weights = dict[str, jax.Array]
State = tuple[Weights, Any]


def inference(
    model: Callable[[Weights, jax.Array], jax.Array], w: Weights, xs: list[jax.Array]
) -> Entry:
    inputs, call = cycle(xs), jax.jit(model)

    def infer(steps: int) -> jax.Array:
        for x in islice(inputs, steps):
            output: jax.Array = call(w, x).block_until_ready()
        return output

    return Entry(fingerprint(np.asarray(infer(1))), infer)


def enter(_: str, path: Path) -> Entry:
    tensors, model, adam = load_file(path), MODELS[path.stem.removesuffix("-1")], optax.adam(LR)
    # Images and filters go channels last.
    xs = [jnp.array(x.transpose(0, 2, 3, 1) if x.ndim == 4 else x) for x in tensors.pop("x")]
    batches = cycle(list(zip(xs, jnp.array(tensors.pop("y")), strict=True)))
    weights = {
        key: jnp.array(tensor.transpose(2, 3, 1, 0) if tensor.ndim == 4 else tensor)
        for key, tensor in tensors.items()
    }
    if path.stem.endswith("-1"):
        return inference(model, weights, xs)
    fixed = {key: it for key, it in weights.items() if it.dtype != jnp.float32}
    weights = {key: it for key, it in weights.items() if key not in fixed and "running_" not in key}
    state = (weights, adam.init(weights))

    def loss_of(weights: Weights, x: jax.Array, y: jax.Array) -> jax.Array:
        output = model(weights | fixed, x)
        if y.dtype == jnp.float32:
            return jnp.mean((output - y) ** 2)
        return jnp.mean(optax.softmax_cross_entropy_with_integer_labels(output, y))

    @partial(jax.jit, donate_argnums=0)
    def step(state: State, x: jax.Array, y: jax.Array) -> tuple[State, jax.Array]:
        weights, moments = state
        loss, grads = jax.value_and_grad(loss_of)(weights, x, y)
        updates, moments = adam.update(grads, moments)
        return (optax.apply_updates(weights, updates), moments), loss

    def train(steps: int) -> float:
        nonlocal state
        for x, y in islice(batches, steps):
            state, loss = step(state, x, y)
        jax.block_until_ready(state)
        return float(loss)

    return Entry(train(1), train)
