"""PyTorch's half of `distilgpt2.rs`: `distilgpt2.py FILE` records the model's logits.

The file also holds the tokens, and the path of the downloaded weights.
"""

import sys

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "distilbert/distilgpt2"
TEXT = "A network that reads a sentence one word at a time must remember what came before it. "

tokens = AutoTokenizer.from_pretrained(NAME)(TEXT * 5, return_tensors="pt").input_ids
tokens = tokens[:, :74].view(2, 37)
with torch.no_grad():
    logits = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32).eval()(tokens).logits
weights = torch.tensor(list(hf_hub_download(NAME, "model.safetensors").encode())).byte()
save_file({"tokens": tokens.contiguous(), "logits": logits, "weights": weights}, sys.argv[1])
