"""JAX with Optax and donated buffers: one step under `jit`, or many under `lax.scan`."""

from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import optax
from common import LR, Entry, workload

Params = list[tuple[jax.Array, jax.Array]]
State = tuple[Params, Any]
Batch = tuple[jax.Array, jax.Array]

ADAM = optax.adam(LR)


def loss_of(params: Params, x: jax.Array, y: jax.Array) -> jax.Array:
    for weight, bias in params[:-1]:
        x = jax.nn.relu(x @ weight + bias)
    logits = x @ params[-1][0] + params[-1][1]
    return jnp.mean(optax.softmax_cross_entropy_with_integer_labels(logits, y))


def step(state: State, batch: Batch) -> tuple[State, jax.Array]:
    params, moments = state
    loss, grads = jax.value_and_grad(loss_of)(params, *batch)
    updates, moments = ADAM.update(grads, moments)
    return (optax.apply_updates(params, updates), moments), loss


def enter(name: str, path: Path) -> Entry:
    layers, xs, ys = workload(path)
    params = [(jnp.array(weight.T), jnp.array(bias)) for weight, bias in layers]
    state = (params, ADAM.init(params))
    scan = name.endswith("scan")
    stacked = (jnp.array(xs), jnp.array(ys))
    batches = cycle([stacked] if scan else list(zip(*stacked, strict=True)))
    call = jax.jit(partial(jax.lax.scan, step) if scan else step, donate_argnums=0)

    def run(calls: int) -> jax.Array:
        nonlocal state
        for batch in islice(batches, calls):
            state, loss = call(state, batch)
        jax.block_until_ready(state)
        return jnp.asarray(loss)

    return Entry(float(run(1).ravel()[0]), run, steps=len(xs) if scan else 1)
