"""One Python entrant: `serve.py NAME INPUT`. `src/speed/race.rs` describes the protocol."""

import importlib
import sys
import time
from pathlib import Path

from common import Entry

ROUND_SECONDS = 0.5


def main(name: str, path: str) -> None:
    # Only the entrant's own library is imported, so that the peak memory is its own.
    module = {"PyTorch": "with_torch", "JAX": "with_jax"}.get(name.split()[0], "with_sklearn")
    entry: Entry = importlib.import_module(module).enter(name, Path(path))
    entry.run(1)
    print(entry.check, flush=True)
    for _ in sys.stdin:
        start, calls = time.perf_counter(), 0
        while time.perf_counter() - start < ROUND_SECONDS:
            more = max(calls // 2, 1)
            entry.run(more)
            calls += more
        seconds = (time.perf_counter() - start) / calls / entry.steps
        # Thread pools spin for a moment after their work, which the next entrant must not pay for.
        time.sleep(0.25)
        print(seconds, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
