"""The cases of `functional.rs`, which `record.py` records."""

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

TARGETS = torch.tensor([[1, 1], [3, 2], [2, 0], [0, 0]])


def activations(case):
    for name in ["relu6", "hardswish", "logsigmoid"]:
        case(name, lambda edges, *, name=name: getattr(F, name)(edges * 3))
    # PyTorch's own has no second derivative.
    case("hardsigmoid", lambda edges: F.relu6(edges * 3 + 3) / 6)
    case("mish", lambda edges: F.mish(edges))
    case("relu6_bounds", lambda ties: F.relu6(ties * 2))
    case("glu", lambda signal: F.glu(signal, 1))
    case("prelu", lambda a, row: F.prelu(a, row))
    case("prelu_images", lambda small, bias: F.prelu(small, bias))
    case("prelu_shared", lambda a, row: F.prelu(a, row[:1]))


def images(case):
    case("pad", lambda cube: F.pad(cube, (1, -2, 0, 2)))
    case("pad_constant", lambda a: F.pad(a, (-1, 2), value=1.5))
    for mode in ["reflect", "replicate", "circular"]:
        case(f"pad_{mode}", lambda image, *, mode=mode: F.pad(image, (3, -1, 1, 2), mode))
    case("pixel_shuffle", lambda image: F.pixel_shuffle(image.reshape(1, 8, 3, 5), 2))
    case("instance_norm", lambda image, bias: F.instance_norm(image, None, None, bias, -bias))


def similarities(case):
    case("normalize", lambda cube: F.normalize(cube, dim=2))
    case("normalize_with", lambda a: F.normalize(a, 3, 0, 1.2))
    case("cosine_similarity", lambda cube, a: F.cosine_similarity(cube, a, 2))
    case("cosine_similarity_with", lambda a, column: F.cosine_similarity(a, column, 1, 0.1))
    case("triplet", lambda a, b, share: F.triplet_margin_loss(a, b, share))
    case(
        "triplet_with",
        lambda a, b, share: F.triplet_margin_loss(a, b, share, 0.5, 3, swap=True, reduction="none"),
    )


def ctc(scores, targets, input_lengths, target_lengths, blank=0, zero_infinity=False):
    """PyTorch's own has no second derivative, so this adds up every path, and is checked by it."""
    log_probs, losses = scores.log_softmax(2), []
    for sample, (steps, length) in enumerate(zip(input_lengths, target_lengths, strict=True)):
        paths = torch.cartesian_prod(*[torch.arange(scores.shape[2])] * steps).reshape(-1, steps)
        spelt = [[c for c in path.unique_consecutive().tolist() if c != blank] for path in paths]
        paths = paths[torch.tensor([it == targets[sample, :length].tolist() for it in spelt])]
        each = log_probs[torch.arange(steps), sample, paths].sum(1)
        losses.append(-each.logsumexp(0) if len(paths) else each.sum())
    lengths = (input_lengths, target_lengths)
    theirs = F.ctc_loss(log_probs, targets, *lengths, blank, "none", zero_infinity)
    torch.testing.assert_close(torch.stack(losses), theirs)
    return torch.stack(losses)


def sequences(case):
    def scores(image):
        return image.flatten()[:80].reshape(5, 4, 4)

    lengths = torch.tensor([2, 2, 1, 1])
    case(
        "ctc",
        lambda image: (ctc(scores(image), TARGETS, [5, 3, 1, 2], [2, 2, 1, 0]) / lengths).mean(),
    )
    case(
        "ctc_with",
        lambda image: ctc(scores(image), TARGETS % 3, [2, 4, 5, 1], [2, 2, 2, 1], 3, True),
    )


def attention(case):
    def attend(*inputs, **options):
        # The other backends have no second derivative.
        with sdpa_kernel(SDPBackend.MATH):
            return F.scaled_dot_product_attention(*inputs, **options)

    def grouped(image, small):
        q = image.reshape(2, 6, 5, 2)
        return attend(q, small, small.flip(0), is_causal=True, enable_gqa=True)

    case("attention_grouped", grouped)
    case("attention_broadcast", lambda block, small, stack: attend(block, small, stack[:, :3]))


GROUPS = [activations, images, similarities, sequences, attention]
