"""One Python entrant: `serve.py NAME INPUT`. `src/speed/race.rs` describes the protocol."""

import importlib
import math
import sys
import time
from pathlib import Path

from common import Entry

TURN_SECONDS = 0.15


def take_turn(entry: Entry, calls: int) -> tuple[float, int]:
    """The seconds that a call takes, and how many calls fill a turn."""
    entry.run(calls // 2 + 1)
    while True:
        start = time.perf_counter()
        entry.run(calls)
        elapsed = time.perf_counter() - start
        seconds = elapsed / calls
        calls = math.ceil(TURN_SECONDS / seconds)
        if elapsed > TURN_SECONDS / 2:
            return seconds, calls


def main(name: str, path: str) -> None:
    if name == "PyTorch sweep":
        importlib.import_module("sweep").serve(Path(path))
        return
    # Only the entrant's own library is imported, so that the peak memory is its own.
    modules = {"PyTorch": "with_torch", "JAX": "with_jax", "transformers": "with_transformers"}
    module = modules.get(name.split()[0], "with_sklearn")
    if " model" in name:
        modules = {"PyTorch": "torch_models", "JAX": "jax_models", "ONNX": "with_onnx"}
        module = modules[name.split()[0]]
    entry: Entry = importlib.import_module(module).enter(name, Path(path))
    print(entry.check, flush=True)
    calls = 1
    for _ in sys.stdin:
        seconds, calls = take_turn(entry, calls)
        print(seconds / entry.steps, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
