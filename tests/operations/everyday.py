"""The cases of `everyday.rs`, which `record.py` records."""

import torch
from torch import inf


def functions(case):
    for name in ["expm1", "tan", "atan", "sinh", "cosh", "asinh", "lgamma", "digamma"]:
        case(name, lambda a, *, name=name: getattr(a, name)())
    for name in ["rsqrt", "log2", "log10"]:
        case(name, lambda positive, *, name=name: getattr(positive, name)())
    for name in ["asin", "acos", "atanh"]:
        case(name, lambda share, *, name=name: getattr(share * 1.5 - 0.75, name)())
    case("acosh", lambda positive: (positive + 1).acosh())
    case("atan2", lambda a, b: a.atan2(b))
    case("logaddexp", lambda ties, ties2: ties.logaddexp(ties2))
    case("lerp", lambda a, row, share: a.lerp(row, share))
    case("lerp_number", lambda a, b: a.lerp(b, 0.75))
    case("pow_number", lambda a: a.pow(3))
    case("remainder", lambda a, row: a.remainder(row))
    case("floor_divide", lambda a, row: a.div(row, rounding_mode="floor"))
    case("clamp_min", lambda ties: ties.clamp_min(1))
    case("clamp_tensors", lambda a, b, positive: a.clamp(b, b + positive))
    case("nan_to_num", lambda odd: odd.nan_to_num(0.5, 7, -7))


def masks(case):
    for name in ["isnan", "isinf", "isfinite", "logical_not"]:
        case(name, lambda odd, *, name=name: getattr(odd, name)())
    for name in ["logical_and", "logical_or", "logical_xor"]:
        case(name, lambda ties, ties2, *, name=name: getattr(ties, name)(ties2))
    case("all", lambda ties: ties.all(0))
    case("any", lambda ties: (ties > 2).any(-1, keepdim=True))
    case("isclose", lambda ties, ties2: ties.isclose(ties2, 0.4, 0.1))


def reductions(case):
    case("prod", lambda ties: ties.prod(1))
    case("prod_all", lambda a: a.prod())
    case("cumprod", lambda ties: ties.cumprod(-1))
    case("median", lambda image: image.median(2).values)
    case("median_positions", lambda a: a.median(1, keepdim=True).indices)
    case("median_all", lambda ties: ties.median())
    case("quantile", lambda cube: cube.quantile(0.3, -1))
    case("var_over", lambda cube: cube.var((0, -1)))
    for p in [0, 1, 2, 3, 0.5, -1, inf, -inf]:
        case(f"vector_norm_{p}", lambda cube, *, p=p: torch.linalg.vector_norm(cube, p, (0, 2)))
    # PyTorch's own has no second derivative.
    case("cdist", lambda a, weight: (a[:, None] - weight).norm(2, -1))
    case("cdist_3", lambda cube, weight: (cube[:, :, None] - weight).norm(3, -1))


def shapes(case):
    case("einsum", lambda cube, stack: torch.einsum("bij,bjk->bik", cube, stack))
    case("einsum_three", lambda a, matrix, bias: torch.einsum("ij,jk,k", a, matrix, bias))
    case("einsum_dots", lambda cube, lone: torch.einsum("...ij,...jk->...ki", cube, lone))
    case("einsum_trace", lambda steps: torch.einsum("iijk->kj", steps))
    case("matmul_vector", lambda row, stack: row @ stack)
    case("outer", lambda row, bias: row.outer(bias))
    case("unbind", lambda cube: torch.cat(cube.unbind(1)))
    case("chunk_short", lambda signal: signal.chunk(3, -1)[2])
    case("repeat_interleave", lambda a: a.repeat_interleave(2, 0))
    case("repeat_each", lambda a, labels: a.repeat_interleave(labels, 0))
    case("tril", lambda cube: cube.tril())
    case("triu", lambda cube: cube.triu(1))
    case("diag", lambda row: row.diag())
    case("diagonal", lambda cube: cube.diagonal(-1, 2, 1))
    case("trace", lambda a: a.trace())
    case("expand", lambda column: column.expand(2, -1, 4))


def picking(case):
    case("i_mask", lambda a, labels: a[labels > 0])
    case("i_pairs", lambda cube, labels: cube[:, labels % 3, labels])
    case("i_steps", lambda cube: cube[..., None, 1:-1:2])
    case("index_put", lambda a, bias: a.index_put((torch.tensor([2, 0]), torch.tensor(-1)), bias))
    case("masked_select", lambda a, labels: a.masked_select(labels[:, None] > 0))
    case("nonzero", lambda ties, places: (ties[:, :2] * 0 + places).nonzero())
    case("sort_falling", lambda signal: signal.sort(dim=2, descending=True).values)
    case("argsort", lambda ties: ties.argsort(dim=0, stable=True))
    case("unique", lambda ties, list: list.unique())
    case("bincount", lambda ties, list: list.bincount())
    case("searchsorted", lambda row, a: torch.searchsorted(row.sort().values, a))
    for how in ["sum", "prod", "mean", "amax", "amin"]:
        for own in [True, False]:
            case(
                f"scatter_{how}_{own}".lower(),
                lambda a, places, block, *, how=how, own=own: a.scatter_reduce(
                    1, places, block, how, include_self=own
                ),
            )


GROUPS = [functions, masks, reductions, shapes, picking]
