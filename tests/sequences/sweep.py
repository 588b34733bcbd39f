"""PyTorch's half of `sweep.rs`, over seeded random cases.

`sweep.py record FILE small|large` records each case's settings, values and gradients.
`sweep.py check FILE large` loads the weights that tealight wrote, and compares its outputs.
"""

import json
import random
import sys
from functools import partial

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import nn, randn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

action, path, scale = sys.argv[1:]
LARGE = scale == "large"
MASKS = ["none", "causal", "allow", "hide", "add", "padding", "lengths", "all"]
pick = random.choice


def size():
    """Odd sizes, and in a large sweep those around a vector, a tile and a block at each level."""
    return pick([1, 2, 3, 5, 7, 9, 16, 17, 33, 65, 70] if LARGE else [1, 2, 3, 3, 5])


def flags(*names):
    return {name: pick([False, True]) for name in names}


def sequence(s, steps, width):
    sizes = (s["batch"], steps) if s["batch_first"] else (steps, s["batch"])
    return randn(steps, width) if s["single"] else randn(*sizes, width)


def recurrent(kind, turn):
    s = {"inputs": size(), "hidden": size(), "layers": pick([1, 1, 2, 3]), "batch": size()}
    s |= flags("batch_first", "bias", "state") | {"bidirectional": turn % 2 == 1}
    s |= {"single": turn % 7 == 2, "relu": kind == "rnn" and turn % 3 == 0}
    steps, options = size(), {"nonlinearity": "relu"} if s["relu"] else {}
    options |= {name: s[name] for name in ["bias", "batch_first", "bidirectional"]}
    layer = getattr(nn, kind.upper())(s["inputs"], s["hidden"], s["layers"], **options)
    inputs = {"x": sequence(s, steps, s["inputs"])}
    batch = () if s["single"] else (s["batch"],)
    for name in ("hc" if kind == "lstm" else "h") * s["state"]:
        inputs[name] = randn(s["layers"] * (1 + s["bidirectional"]), *batch, s["hidden"])
    if turn % 4 in (1, 2) and not s["single"]:
        s["lengths"] = [random.randint(1, steps) for _ in range(s["batch"])]

    def call(x, h=None, c=None):
        if "lengths" in s:
            x = pack_padded_sequence(x, s["lengths"], s["batch_first"], enforce_sorted=False)
        y, last = layer(x, h if c is None else (h, c))
        if "lengths" in s:
            y = pad_packed_sequence(y, s["batch_first"], total_length=steps)[0]
        return [y, *last] if kind == "lstm" else [y, last]

    return s, layer, inputs, call


def masks(s, inputs, kind, dims, blind):
    """Draws a mask. Returns a function from the inputs to the terms that it adds to the scores."""
    batch, heads, queries, keys = dims
    s["mask"], s["lengths"] = kind, [random.randint(1, keys) for _ in range(batch)]
    shape = pick([(queries, keys), (batch * heads, queries, keys), (batch, 1, queries, keys)])
    pairs = torch.rand(shape) < 0.4
    padding = torch.rand(batch, keys) < 0.4
    if blind:
        pairs[..., 0, :] = True
    else:
        pairs[..., 0] = padding[:, 0] = False
    inputs |= {
        "allow": {"mask": (~pairs).byte()},
        "hide": {"mask": pairs.long()},
        "add": {"mask": randn(shape).masked_fill(pairs, -torch.inf)},
        "padding": {"mask": padding.byte()},
        "all": {"mask": pairs.byte()},
    }.get(kind, {})
    causal = torch.ones(queries, keys).triu(1).bool()
    past_end = (torch.arange(keys) >= torch.tensor(s["lengths"])[:, None])[:, None, None]

    def in_four(mask):
        return mask.view(dims) if mask.dim() == 3 else mask

    def terms(mask):
        if kind == "add":
            return in_four(mask).expand(dims)
        hidden = {
            "none": torch.tensor(False),
            "causal": causal,
            "padding": padding[:, None, None],
            "lengths": past_end,
            "all": causal | past_end | in_four(pairs),
        }.get(kind, in_four(pairs))
        return torch.zeros(dims, dtype=torch.double).masked_fill(hidden, -torch.inf)

    return terms


def attention(_, turn):
    s, width = {}, size()
    batch, heads, queries, keys = dims = pick([1, 2, 3]), pick([1, 2, 3]), size(), size()
    shared = pick([heads, heads, 1])
    inputs = {"q": randn(batch, heads, queries, width), "k": randn(batch, shared, keys, width)}
    inputs["v"] = randn(batch, shared, keys, size())
    terms = masks(s, inputs, MASKS[turn % len(MASKS)], dims, blind=True)

    def call(q, k, v, mask=None):
        if s["mask"] == "causal":
            return [F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)]
        return [F.scaled_dot_product_attention(q, k, v, terms(mask), enable_gqa=True)]

    return s, nn.Module(), inputs, call


def transformer(kind, turn):
    s = {"heads": pick([1, 2, 3] if LARGE else [2]), "feedforward": size(), "single": turn % 7 == 2}
    s |= flags("batch_first", "norm_first", "gelu", "bias") | {"batch": pick([1, 2, 3])}
    s["width"] = s["heads"] * pick([3, 5, 8, 17] if LARGE else [3])
    s["batch"] = 1 if s["single"] else s["batch"]
    queries = size()
    keys = queries if kind == "encoder" else size()
    inputs = {"x": sequence(s, queries, s["width"])}
    if kind == "multihead":
        layer = nn.MultiheadAttention(s["width"], s["heads"], 0.1, s["bias"])
        layer.batch_first = s["batch_first"]
        inputs |= {name: sequence(s, keys, s["width"]) for name in pick(["k", "kv"])}
    else:
        options = {name: s[name] for name in ["batch_first", "norm_first"]}
        options["activation"] = "gelu" if s["gelu"] else "relu"
        make = nn.TransformerEncoderLayer if kind == "encoder" else nn.TransformerDecoderLayer
        layer = make(s["width"], s["heads"], s["feedforward"], **options)
        inputs |= {"k": sequence(s, keys, s["width"])} if kind == "decoder" else {}
    dims = s["batch"], s["heads"], queries, keys
    terms = masks(s, inputs, MASKS[(3 * turn + len(kind)) % len(MASKS)], dims, blind=False)

    def call(x, k=None, v=None, mask=None):
        mask = terms(mask).flatten(0, 1)
        if kind == "multihead":
            attend = partial(layer, x, k, k if v is None else v, attn_mask=mask)
            return [attend(need_weights=False)[0], *attend(average_attn_weights=False)]
        causal = nn.Transformer.generate_square_subsequent_mask(queries, dtype=x.dtype)
        return [layer(x, mask) if k is None else layer(x, k, causal, mask)]

    return s, layer, inputs, call


def norm(kind, turn):
    s = {"shape": [size() + 2 for _ in range(1 + turn % 2)], "bias": turn % 3 > 0}
    if kind == "rms_norm":
        layer = nn.RMSNorm(s["shape"], torch.finfo().eps)
    else:
        layer = nn.LayerNorm(s["shape"], bias=s["bias"])
    x = randn(*[size(), 3][: (turn + 2) % 3], *s["shape"]) + pick([0, 10])
    return s, layer, {"x": x}, lambda x: [layer(x)]


def embedding(_, turn):
    s = {"count": size(), "width": size()}
    s["padding"] = random.randrange(s["count"]) if turn % 2 == 0 else None
    layer = nn.Embedding(s["count"], s["width"], s["padding"])
    return s, layer, {"x": torch.randint(s["count"], (size(), 4))}, lambda x: [layer(x)]


def softmax(_, turn):
    s, x = {"dim": turn % 3}, 4 * randn(3, size(), size())
    return s, nn.Module(), {"x": x}, lambda x: [x.softmax(s["dim"]), x.log_softmax(s["dim"])]


def loss(kind, turn):
    rows, classes, extra = size() + 1, size() + 1, [size(), 2][: turn % 3]
    s = {"reduction": ["mean", "mean", "sum", "none"][turn % 4], "ignore_index": pick([-100, 1])}
    s["label_smoothing"] = pick([0, 0, 0.1]) if kind != "nll" else 0
    inputs = {"x": randn(rows, classes, *extra), "y": torch.randint(classes, (rows, *extra))}
    inputs["y"][torch.rand(rows, *extra) < 0.3] = s["ignore_index"]
    inputs["y"].view(-1)[0] = 0
    if kind == "probabilities":
        inputs["y"], s["ignore_index"] = randn(rows, classes, *extra).softmax(1), -100
    s["weight"] = [pick([0.5, 1, 3]) for _ in range(classes)] if turn % 5 in (1, 2) else None
    options = {name: s[name] for name in ["reduction", "ignore_index"]}
    options["weight"] = s["weight"] and torch.tensor(s["weight"]).double()
    smoothed = partial(F.cross_entropy, label_smoothing=s["label_smoothing"])
    criterion = F.nll_loss if kind == "nll" else smoothed
    return s, nn.Module(), inputs, lambda x, y: [criterion(x, y, **options)]


def cases():
    for make, kinds, few, many in [
        (recurrent, ["rnn", "gru", "lstm"], 3, 14),
        (attention, ["attention"], 8, 32),
        (transformer, ["multihead"], 3, 16),
        (transformer, ["encoder", "decoder"], 2, 8),
        (norm, ["layer_norm", "rms_norm"], 2, 6),
        (embedding, ["embedding"], 2, 4),
        (softmax, ["softmax"], 3, 9),
        (loss, ["cross_entropy", "nll", "probabilities"], 4, 12),
    ]:
        for kind in kinds:
            for turn in range(many if LARGE else few):
                random.seed(f"{kind}{turn}")
                torch.manual_seed(random.randrange(1 << 30))
                settings, layer, inputs, call = make(kind, turn)
                # Biases and scales start at 0 and 1, which would hide mistakes.
                for p in layer.parameters():
                    p.data += 0.1 * randn(p.shape) if p.dim() == 1 else 0
                settings |= {"kind": kind, "keys": list(layer.state_dict())}
                inputs = {k: x.double() if x.is_floating_point() else x for k, x in inputs.items()}
                yield f"{kind}{turn}", settings, layer.double().eval(), inputs, call


def record():
    tensors = {}
    for case, settings, layer, inputs, call in cases():
        leaves = {k: x.requires_grad_() for k, x in inputs.items() if x.is_floating_point()}
        outputs = call(**inputs)
        # The gradients are those of a sum with these weights, which `sweep.rs` makes too.
        sum(
            (y.flatten() * torch.arange(y.numel()).double().cos()).sum() for y in outputs
        ).backward()
        leaves |= dict(layer.named_parameters())
        parts = {"settings": torch.tensor(list(json.dumps(settings).encode())).byte()}
        parts |= {f"input.{name}": x for name, x in inputs.items()}
        parts |= {f"state.{name}": x for name, x in layer.state_dict().items()}
        parts |= {f"output.{index}": y for index, y in enumerate(outputs)}
        parts |= {f"grad.{name}": x.grad for name, x in leaves.items()}
        for name, x in parts.items():
            # The inputs and the weights were drawn in f32, so that holds them exactly.
            is_exact = x.is_floating_point() and name.startswith(("input", "state"))
            tensors[f"{case}/{name}"] = (x.float() if is_exact else x).detach().contiguous().clone()
    save_file(tensors, path)


def check():
    tensors = load_file(path)
    for case, _, layer, inputs, call in cases():
        prefix = f"{case}/state."
        state = {k.removeprefix(prefix): x for k, x in tensors.items() if k.startswith(prefix)}
        layer.load_state_dict(state, strict=True)
        for index, y in enumerate(call(**inputs)):
            own = tensors[f"{case}/output.{index}"]
            torch.testing.assert_close(own, y.float(), rtol=1e-4, atol=2e-5, msg=case)


{"record": record, "check": check}[action]()
