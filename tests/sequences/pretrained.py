"""PyTorch's half of `pretrained.rs`: `pretrained.py MODEL FOLDER FILE` records its answers."""

import sys

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

TEXT = (
    "A network that reads a sentence one word at a time must remember what came before it. "
    "Café owners in 1905 wrote their accounts by hand, and checked each sum twice before closing."
)


class Adapted(nn.Module):
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.lora_A = nn.Linear(base.in_features, 4, bias=False)
        self.lora_B = nn.Linear(4, base.out_features, bias=False)
        nn.init.zeros_(self.lora_B.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.base(x) + self.lora_B(self.lora_A(x))


def smollm2(folder: str) -> dict[str, Tensor]:
    tokens = AutoTokenizer.from_pretrained(folder)(TEXT, return_tensors="pt").input_ids
    windows = tokens[:, :34].reshape(2, 17).clone()
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
    record = {"text": torch.tensor(list(TEXT.encode())).byte(), "tokens": tokens[0]}
    record |= {"windows": windows, "logits": model(windows).logits}
    greedy = model.generate(tokens[:, :6], max_new_tokens=20, do_sample=False, eos_token_id=None)
    record["greedy"] = greedy[0]

    torch.manual_seed(0)
    for name, layer in list(model.model.named_modules()):
        if isinstance(layer, nn.Linear):
            model.model.set_submodule(name, Adapted(layer))
    adapters = {name: it for name, it in model.model.named_parameters() if it.requires_grad}
    record |= {name: it.detach().clone() for name, it in adapters.items()}
    opt, losses = torch.optim.AdamW(adapters.values(), 1e-3), []
    for _ in range(4):
        opt.zero_grad()
        loss = model(windows, labels=windows).loss
        loss.backward()
        opt.step()
        losses.append(loss.detach())
    return record | {"losses": torch.stack(losses)}


def minilm(folder: str) -> dict[str, Tensor]:
    batch = AutoTokenizer.from_pretrained(folder)(
        TEXT.split(". "), padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(**batch).last_hidden_state
    return {"tokens": batch.input_ids, "mask": batch.attention_mask, "states": states}


save_file({"smollm2": smollm2, "minilm": minilm}[sys.argv[1]](sys.argv[2]), sys.argv[3])
