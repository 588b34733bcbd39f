"""Records PyTorch's value, first and second derivatives of each operation: `record.py [FILE]`.

`helper.rs` repeats `derivatives` with tealight, and `cases.rs` has each case under the same name.
"""

import sys
from pathlib import Path

import distributions
import everyday
import functional
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import inf, nan, nn, randn, tensor

torch.manual_seed(0)
INPUTS = {
    "a": randn(3, 5),
    "b": randn(3, 5),
    "row": randn(5),
    "row2": randn(5),
    "column": randn(3, 1),
    "positive": torch.rand(3, 5) + 0.2,
    "share": torch.rand(3, 5),
    "edges": tensor([[0, -0.0, 1e-6, -1e-6, 1], [-1, 0.5, -0.5, 1.5, 2.5], [20, -20, 21, 85, -85]]),
    "odd": tensor([[nan, 1, -inf], [2, inf, 0], [3, 3, -1]]),
    "ties": tensor([[1.0, 3, 3, 0, 0], [2, 2, 2, 2, 2], [-1, 3, 0, -1, 1]]),
    "ties2": tensor([[1.0, 2, 3, 0, 1], [2, 0, 2, 3, 2], [-1, 3, 1, -2, 1]]),
    "zeros": torch.zeros(2, 3),
    "bases": tensor([[-2.0, 0, 0], [3, -1.5, 1]]),
    "powers": tensor([[2.0, 0, 2], [-1, 3, 0]]),
    "cube": randn(2, 3, 5),
    "stack": randn(2, 5, 3),
    "lone": randn(1, 1, 5, 2),
    "matrix": randn(5, 2),
    "weight": randn(2, 5),
    "bias": randn(2),
    "block": randn(3, 2),
    "signal": randn(2, 4, 7),
    "taps": randn(3, 4, 2),
    "taps_grouped": randn(4, 2, 3),
    "image": randn(2, 2, 6, 5),
    "small": randn(2, 2, 3, 2),
    "steps": torch.randint(0, 3, (2, 2, 5, 5)).float(),
    "filters": randn(3, 2, 3, 2),
    "depthwise": randn(4, 1, 2, 2),
    "spreading": randn(2, 3, 2, 3),
    "labels": tensor([4, 0, 4]),
    "list": tensor([2, 0, 2, 1]),
    "places": tensor([[4, 0], [1, 1], [3, 2]]),
    "distinct": tensor([[4, 0], [1, 2], [3, 2]]),
}
POOL = randn(1024)
tensors = {"pool": POOL} | {f"input/{name}": x for name, x in INPUTS.items()}


def weights(like, start):
    return POOL[start : start + like.numel()].double().reshape(like.shape)


def gradients(loss, leaves, create_graph):
    if not loss.requires_grad:
        return [torch.zeros_like(x) for x in leaves]
    return torch.autograd.grad(loss, leaves, create_graph=create_graph, materialize_grads=True)


def derivatives(call, inputs):
    inputs = [x.double().requires_grad_() if x.is_floating_point() else x for x in inputs]
    output = call(*inputs).double()
    leaves = [x for x in inputs if x.requires_grad]
    upstream = weights(output, 0).requires_grad_()
    first = gradients((output * upstream).sum(), leaves, True)
    slope = sum((grad * weights(grad, 100 + 50 * i)).sum() for i, grad in enumerate(first))
    second = gradients(slope, [*leaves, upstream], False)
    return output, torch.cat([x.flatten() for x in [output, *first, *second]]).detach()


def case(name, call):
    """The closure's parameters name its inputs. The second row repeats each one's first slice."""
    names = call.__code__.co_varnames[: call.__code__.co_argcount]
    inputs = [INPUTS[name] for name in names]
    repeated = [x[:1].expand_as(x).clone() if x.is_floating_point() else x for x in inputs]
    (output, plain), (_, broadcast) = derivatives(call, inputs), derivatives(call, repeated)
    tensors[f"{name}/{' '.join(names)}/{list(output.shape)}"] = torch.stack([plain, broadcast])


def arithmetic():
    case("add", lambda a, b: a + b)
    case("sub", lambda a, b: a - b)
    case("mul", lambda a, b: a * b)
    case("div", lambda a, positive: a / positive)
    case("itself", lambda a: a * a + a)
    case("add_row", lambda a, row: a + row)
    case("column_over", lambda column, positive: column / positive)
    case("broadcast_add", lambda column, row: column + row)
    case("broadcast_sub", lambda column, row: column - row)
    case("broadcast_mul", lambda cube, column: cube * column)
    case("broadcast_div", lambda cube, positive: cube / positive)
    case("constants", lambda positive: (2 - positive) * 3 + 4 / positive - (positive + 1) / 7)
    case("times_zero", lambda a: a * 0)
    case("affine", lambda a: a * -1.5 + 2)
    case("neg", lambda edges: -edges)
    case("pow", lambda positive, b: positive**b)
    case("pow_edges", lambda bases: bases ** INPUTS["powers"].double())
    case("broadcast_pow", lambda positive, row: positive**row)
    case("powf", lambda positive: positive**-1.5)
    case("powf_whole", lambda ties: ties**3 + ties**2 + ties**1 + ties**0)
    case("maximum", lambda ties, ties2: ties.maximum(ties2))
    case("minimum", lambda ties, ties2: ties.minimum(ties2))
    case("maximum_number", lambda ties: ties.maximum(tensor(2.0)))
    case("maximum_odd", lambda odd: odd.maximum(tensor(2.0)))
    case("broadcast_maximum", lambda column, row: column.maximum(row))
    case("broadcast_minimum", lambda column, row: column.minimum(row))
    case("clamp", lambda ties: ties.clamp(0, 2))
    case("clamp_odd", lambda odd: odd.clamp(0, 2))


def functions():
    case("recip", lambda positive: positive.reciprocal())
    case("sqr", lambda edges: edges.square())
    case("sqrt", lambda positive: positive.sqrt())
    case("exp", lambda edges: edges.exp())
    case("log", lambda positive: positive.log())
    case("log1p", lambda share: (share * 1e-6).log1p() * 1e6 + share.log1p())
    case("sin", lambda edges: edges.sin())
    case("cos", lambda edges: edges.cos())
    case("erf", lambda edges: edges.erf())
    case("abs", lambda edges: edges.abs())
    case("sign", lambda edges: edges.sign())
    case("floor", lambda edges: edges.floor())
    case("ceil", lambda edges: edges.ceil())
    case("round", lambda edges: edges.round())
    case("round_to", lambda a: a.round(decimals=1))
    case("relu", lambda edges: edges.relu())
    case("relu_odd", lambda odd: odd.relu())
    case("leaky_relu", lambda edges: F.leaky_relu(edges, 0.1))
    case("elu", lambda edges: F.elu(edges, 1.5))
    case("tanh", lambda edges: edges.tanh())
    case("sigmoid", lambda edges: edges.sigmoid())
    case("silu", lambda edges: F.silu(edges))
    case("gelu", lambda edges: F.gelu(edges, approximate="tanh"))
    case("gelu_erf", lambda edges: F.gelu(edges))
    # At exactly 20, where it turns into a line, PyTorch's two derivatives take different sides.
    case("softplus", lambda edges: F.softplus(edges * 0.99))
    case("softmax", lambda cube: cube.softmax(1))
    case("softmax_edges", lambda edges: edges.softmax(1))
    case("log_softmax", lambda cube: cube.log_softmax(-1))
    case("log_softmax_long", lambda cube: cube.flatten().log_softmax(0))


def comparisons():
    for name in ["eq", "ne", "lt", "le", "gt", "ge"]:
        how = getattr(torch, name)
        case(name, lambda ties, ties2, *, how=how: how(ties, ties2))
        case(f"{name}_odd", lambda odd, *, how=how: how(odd, 2))
        case(f"broadcast_{name}", lambda ties, *, how=how: how(ties[:, :1], ties[0]))
    case("where_cond", lambda a, b, row: torch.where(a > 0, b, row))
    case("masked_fill", lambda cube, a: cube.masked_fill(a > 0, -inf).softmax(0).isnan())
    case("masked_softmax", lambda a: a.masked_fill(torch.ones(3, 5).triu(2) > 0, -inf).softmax(1))


def reductions():
    case("sum", lambda cube: cube.sum((0, 2)))
    case("sum_keepdim", lambda cube: cube.sum(1, keepdim=True))
    case("sum_all", lambda cube: cube.sum())
    case("mean", lambda cube: cube.mean((1, 2)))
    case("mean_keepdim", lambda cube: cube.mean(0, keepdim=True))
    case("mean_all", lambda cube: cube.mean())
    case("max", lambda ties: ties.amax(1))
    case("max_odd", lambda odd: odd.amax(1).isnan())
    case("max_keepdim", lambda cube: cube.amax(1, keepdim=True))
    case("max_all", lambda ties: ties.max())
    case("min", lambda ties: ties.amin(0))
    case("min_keepdim", lambda ties: ties.amin(1, keepdim=True))
    case("min_all", lambda ties: ties.min())
    case("argmax", lambda ties: ties.argmax(1))
    case("argmax_odd", lambda odd: odd.argmax(0))
    case("argmax_keepdim", lambda cube: cube.argmax(1, keepdim=True))
    case("argmin", lambda ties: ties.argmin(0))
    case("argmin_keepdim", lambda odd: odd.argmin(1, keepdim=True))
    case("var", lambda cube: cube.var(1))
    case("var_keepdim", lambda a: a.var(1, keepdim=True))
    case("std", lambda cube: cube.std(2))
    case("norm", lambda a: a.norm())
    case("log_sum_exp", lambda edges: edges.logsumexp(1))
    case("cumsum", lambda cube: cube.cumsum(2))
    case("sort", lambda ties: ties.sort(stable=True).values)
    case("sort_down", lambda ties: ties.sort(stable=True, descending=True).values)
    case("arg_sort", lambda odd: odd.argsort(stable=True))
    case("topk", lambda cube: cube.topk(2, 1).values)
    case("topk_positions", lambda a: a.topk(3, 1).indices)


def shapes():
    case("reshape", lambda cube: cube.reshape(5, -1))
    case("reshape_split", lambda image: image.reshape(2, 2, 2, 3, 5))
    case("flatten", lambda image: image.flatten(1, 2))
    case("flatten_to", lambda cube: cube.flatten(0, 1))
    case("flatten_from", lambda cube: cube.flatten(1))
    case("flatten_all", lambda cube: cube.flatten())
    case("squeeze", lambda column: column.squeeze(1).squeeze(0))
    case("unsqueeze", lambda a: a.unsqueeze(1))
    case("t", lambda cube: cube.mT)
    case("transpose", lambda cube: cube.transpose(0, 2))
    case("permute", lambda cube: cube.permute(1, 2, 0))
    case("broadcast_as", lambda column: column.expand(2, 3, 4))
    case("broadcast_left", lambda row: row.expand(2, 3, 5))
    case("copy", lambda a: a.clone())
    case("repeat", lambda block: block.repeat(2, 1, 3))
    case("to_dtype", lambda a: a.float().double())
    case("narrow", lambda cube: cube.narrow(2, 1, 3))
    case("overlapping", lambda a: a[:, :4] * a[:, 1:] + a.sum())
    case("get", lambda cube: cube[1])
    case("get_on_dim", lambda cube: cube[:, 2])
    case("i", lambda cube: cube[1, :2, 1:4])
    case("i_list", lambda cube, list: cube[:, list, 3])
    case("chunk", lambda a: a.tensor_split(3, 1)[0] * a.tensor_split(3, 1)[2])
    case("split", lambda a: a.split(2, 1)[1] * a.split(2, 1)[2])
    case("unfold", lambda signal: signal.unfold(2, 3, 2))
    case("unfold_middle", lambda cube: cube.unfold(1, 2, 1))
    case("cat", lambda a, block: torch.cat([a, block, a], 1))
    case("stack", lambda a, b: torch.stack([a, b], 1))
    case("pad_with_zeros", lambda cube: F.pad(cube, (0, 0, 1, 2)))
    case("pad_with_same", lambda cube: F.pad(cube, (2, 1), mode="replicate"))
    case("flip", lambda cube: cube.flip(0, 2))
    case("roll", lambda a: a.roll(-2, 1))
    case("meshgrid", lambda row, bias: torch.stack(torch.meshgrid(row, bias, indexing="xy")))
    case("slice_scatter", lambda a, block: a.slice_scatter(block, 1, 2, 4))
    case("slice_scatter0", lambda a, weight: a.slice_scatter(weight, 0, 1, 3))
    case("slice_assign", lambda a, block: a.slice_scatter(block, 1, 1, 3))


def indexing():
    case("index_select", lambda cube, list: cube.index_select(1, list))
    case("embedding", lambda a, list: F.embedding(list, a))
    case("index_add", lambda matrix, labels, block: matrix.index_add(0, labels, block))
    case("gather", lambda a, places: a.gather(1, places))
    case("scatter", lambda a, distinct, block: a.scatter(1, distinct, block))
    case("scatter_add", lambda a, places, block: a.scatter_add(1, places, block))


def products():
    case("matmul", lambda a, matrix: a @ matrix)
    case("matmul_itself", lambda a: a @ a.T)
    case("matmul_stacks", lambda cube, stack: cube @ stack)
    case("matmul_turned", lambda stack, matrix: stack.mT @ matrix)
    case("broadcast_matmul", lambda cube, lone: cube @ lone)
    case("mv", lambda a, row: a @ row)
    case("dot", lambda row, row2: row @ row2)
    case("linear", lambda cube, weight, bias: F.linear(cube, weight, bias))
    case("linear_itself", lambda a: F.linear(a, a))
    case("linear_vector", lambda row, weight: F.linear(row, weight))


def losses():
    case("cross_entropy", lambda a, labels: F.cross_entropy(a, labels))
    case("nll_loss", lambda a, labels: F.nll_loss(a, labels))
    case("mse_loss", lambda a, b: F.mse_loss(a, b.detach()))
    case("mse_loss_both", lambda a, b: F.mse_loss(a, b))
    case("l1_loss", lambda ties, ties2: F.l1_loss(ties, ties2.detach()))
    case("huber_loss", lambda a, b: F.huber_loss(a, b.detach()))
    case("bce", lambda edges, share: F.binary_cross_entropy_with_logits(edges, share.detach()))


def images():
    resize = F.interpolate
    case("conv1d", lambda signal, taps: F.conv1d(signal, taps, None, 2, 1, 2))
    case("conv1d_groups", lambda signal, taps_grouped: F.conv1d(signal, taps_grouped, groups=2))
    case("conv2d", lambda image, filters: F.conv2d(image, filters, None, 2, 1))
    case("conv2d_groups", lambda image, depthwise: F.conv2d(image, depthwise, None, 1, 0, 2, 2))
    case(
        "conv_transpose1d",
        lambda signal, taps_grouped: F.conv_transpose1d(signal, taps_grouped, None, 2, 1, 1, 2),
    )
    case(
        "conv_transpose2d",
        lambda small, spreading: F.conv_transpose2d(small, spreading, None, 2, 1, 1, 1, 2),
    )
    case("max_pool2d", lambda steps: F.max_pool2d(steps, 2))
    case("max_pool2d_with_stride", lambda steps: F.max_pool2d(steps, (3, 2), (1, 2)))
    case("avg_pool2d", lambda image: F.avg_pool2d(image, 2))
    case("avg_pool2d_with_stride", lambda image: F.avg_pool2d(image, (3, 2), (2, 1)))
    case("upsample_nearest1d", lambda cube: resize(cube, 7))
    case("upsample_nearest2d", lambda small: resize(small, (5, 4)))
    case("upsample_skip", lambda small: resize(small, (6, 4)).sum() + small.sum())
    case("bilinear", lambda small: resize(small, (5, 3), mode="bilinear"))
    case("bilinear_corners", lambda image: resize(image, (4, 7), None, "bilinear", True))
    case("bilinear_scale", lambda small: resize(small, None, (1.5, 2.5), "bilinear"))


def trained(name, net, loss):
    """The weights before and after 50 steps of Adam."""
    tensors.update({f"{name}/before/{key}": x.clone() for key, x in net.state_dict().items()})
    opt = torch.optim.Adam(net.parameters(), 1e-2)
    for _ in range(50):
        opt.zero_grad()
        loss().backward()
        opt.step()
    tensors.update({f"{name}/after/{key}": x for key, x in net.state_dict().items()})


def slope(y, x):
    return torch.autograd.grad(y.sum(), x, create_graph=True)[0]


def critic():
    net = nn.Sequential(nn.Linear(5, 9), nn.Tanh(), nn.Linear(9, 7), nn.Tanh(), nn.Linear(7, 1))
    real, fake, share = INPUTS["a"], INPUTS["b"], INPUTS["share"]

    def loss():
        mixed = (real * share + fake * (1 - share)).requires_grad_()
        penalty = (slope(net(mixed), mixed).square().sum(1).sqrt() - 1).square().mean()
        return (net(fake) - 1).square().mean() + net(real).square().mean() + 10 * penalty

    trained("critic", net, loss)


def oscillator():
    net = nn.Sequential(nn.Linear(1, 9), nn.SiLU(), nn.Linear(9, 7), nn.SiLU(), nn.Linear(7, 1))

    def loss():
        t = INPUTS["share"].reshape(-1, 1).clone().requires_grad_()
        u = net(t)
        return (slope(slope(u, t), t) + 4 * u).square().mean() + (u[0] - 1).square().sum()

    trained("oscillator", net, loss)


for group in [arithmetic, functions, comparisons, reductions, shapes, indexing, products, losses]:
    group()
images()
for group in everyday.GROUPS + functional.GROUPS + distributions.GROUPS:
    group(case)
critic()
oscillator()
path = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("recorded.safetensors")
save_file(tensors, path, {"torch": torch.__version__})
