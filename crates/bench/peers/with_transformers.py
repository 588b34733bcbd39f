"""SmolLM2 writes greedily, in a bare loop, which spares it the overhead of `generate`."""

import importlib
from pathlib import Path

import torch
from common import Entry

PROMPT, TOKENS = [6403, 1980, 253, 655], 32


def enter(name: str, folder: Path) -> Entry:
    transformers = importlib.import_module("transformers")
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=name.split()[-1])

    @torch.inference_mode()
    def write(count: int) -> int:
        new, cache = torch.tensor([PROMPT]), None
        for _ in range(count):
            output = model(new, past_key_values=cache, logits_to_keep=1)
            new, cache = output.logits.argmax(2), output.past_key_values
        return int(new)

    return Entry(write(1), lambda calls: [write(TOKENS) for _ in range(calls)], TOKENS)
