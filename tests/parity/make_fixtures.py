"""Records PyTorch's numbers for the parity tests: `make_fixtures.py [FILE]`.

A case's tensors are named `case/part`. `helper.rs` reads them.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from sklearn.linear_model import Perceptron, SGDClassifier
from torch import nn, optim, randn, tensor
from torch.optim import lr_scheduler as schedules

STEPS = 100
tensors = {}


def record(case, **parts):
    tensors.update({f"{case}/{k}": v.detach().clone().contiguous() for k, v in parts.items()})


def prefixed(prefix, named):
    return {f"{prefix}.{name}": value for name, value in named.items()}


def function(case, call, *inputs):
    """The output, and the gradient of each floating-point input under a random upstream one."""
    inputs = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
    output = call(*inputs)
    upstream = randn(output.shape)
    output.backward(upstream)
    record(case, output=output, upstream=upstream, **prefixed("input", dict(enumerate(inputs))))
    record(case, **{f"grad.{i}": x.grad for i, x in enumerate(inputs) if x.grad is not None})


def layer(case, module, x):
    for value in module.state_dict().values():
        if value.is_floating_point():
            value.uniform_(0.5, 1.5) if value.dim() == 1 else value.normal_(0, 0.3)
    record(case, **prefixed("before", module.state_dict()))
    function(case, module, x)
    record(case, **prefixed("after", module.state_dict()))
    record(case, **{f"grad.{name}": p.grad for name, p in module.named_parameters()})


def activations():
    edges = tensor([0, -0.0, 1e-6, -1e-6, 1, -1, 5, -5, 20, -20, 21, 88, -88, 100, -100, 1e4, -1e4])
    x = torch.cat([edges, randn(20) * 2])
    for call in [F.relu, F.tanh, F.sigmoid, F.silu, F.gelu, F.softplus]:
        function(call.__name__, call, x)
    function("leaky_relu", partial(F.leaky_relu, negative_slope=0.1), x)
    function("elu", partial(F.elu, alpha=1.5), x)
    function("relu_not_finite", F.relu, tensor([torch.nan, torch.inf, -torch.inf, 1]))


def on_classes():
    edges = tensor([[1e4, -1e4, 0, 0], [-1e4, 1e4, 0, 1], [2, 2, 2, 2], [3, 3, -1, 0]])
    logits, labels = torch.cat([edges, randn(5, 4) * 2]), tensor([0, 0, 1, 1, 2, 3, 0, 2, 3])
    for dim in [0, 1]:
        function(f"softmax_{dim}", partial(F.softmax, dim=dim), logits)
        function(f"log_softmax_{dim}", partial(F.log_softmax, dim=dim), logits)
    weight = tensor([0.5, 2, 1, 3])
    for how in ["mean", "sum", "none"]:
        for case, call in {
            "cross_entropy": F.cross_entropy,
            "cross_entropy_weighted": partial(F.cross_entropy, weight=weight),
            "cross_entropy_smoothed": partial(F.cross_entropy, label_smoothing=0.1),
            "cross_entropy_both": partial(F.cross_entropy, weight=weight, label_smoothing=0.1),
            "nll": F.nll_loss,
            "nll_weighted": partial(F.nll_loss, weight=weight),
        }.items():
            function(f"{case}_{how}", partial(call, reduction=how), logits, labels)


def on_targets():
    # The first errors are at the corners of L1 and Huber.
    z = torch.cat([tensor([[0.5, 2], [-1, 0], [20, -20], [1e4, -1e4], [1e4, -1e4]]), randn(6, 2)])
    y = torch.cat([tensor([[0.5, 1], [0, 0], [1, 0], [1, 0], [0, 1]]), torch.rand(6, 2)])
    bce = F.binary_cross_entropy_with_logits
    for how in ["mean", "sum", "none"]:
        for case, call in {
            "mse": F.mse_loss,
            "l1": F.l1_loss,
            "huber": F.huber_loss,
            "huber_delta": partial(F.huber_loss, delta=0.5),
            "smooth_l1": F.smooth_l1_loss,
            "smooth_l1_beta": partial(F.smooth_l1_loss, beta=0.5),
            "smooth_l1_sharp": partial(F.smooth_l1_loss, beta=0),
            "bce": bce,
            "bce_pos_weight": partial(bce, pos_weight=tensor([3, 0.5])),
        }.items():
            function(f"{case}_{how}", partial(call, reduction=how), z, y)


def on_probabilities():
    p, y, log_q = torch.rand(3, 4), randn(3, 4).softmax(1), randn(3, 4).log_softmax(1)
    for how in ["mean", "sum", "none", "batchmean"]:
        function(f"kl_div_{how}", partial(F.kl_div, reduction=how), log_q, y)
        function(f"kl_log_{how}", partial(F.kl_div, reduction=how, log_target=True), log_q, y.log())
        if how != "batchmean":
            function(f"bce_probs_{how}", partial(F.binary_cross_entropy, reduction=how), p, y)
    # PyTorch's gradient for a target is not finite at these, so the target is a constant.
    sure, target = tensor([0, 1, 0, 1, 1e-20, 0.5]), tensor([0, 1, 1, 0, 1, 0.0])
    function("bce_sure", lambda p: F.binary_cross_entropy(p, target, reduction="none"), sure)
    function("kl_zeros", lambda q: F.kl_div(q, target, reduction="none"), -torch.rand(6))


def distributions():
    normal = torch.distributions.Normal
    loc, scale, value = randn(3, 1), torch.rand(4) + 0.1, randn(2, 3, 4)
    function("normal_log_prob", lambda m, s, x: normal(m, s).log_prob(x), loc, scale, value)
    function("normal_entropy", lambda s: normal(torch.zeros(3, 1), s).entropy(), scale)
    kl, other = torch.distributions.kl_divergence, [randn(4), torch.rand(1) + 0.5]
    function("normal_kl", lambda *x: kl(normal(*x[:2]), normal(*x[2:])), loc, scale, *other)
    logits, classes = randn(3, 4) * 3, tensor([[0, 3, 1], [2, 2, 3]])
    logits[0, 1], logits[1, 0] = -torch.inf, -1e4
    for how, scores in {"logits": logits, "probs": torch.rand(3, 4) + 0.1}.items():

        def choice(x, how=how):
            return torch.distributions.Categorical(**{how: x})

        function(f"{how}_log_prob", lambda x, k, c=choice: c(x).log_prob(k), scores, classes)
        # PyTorch's gradient of the entropy is NaN beside minus infinity.
        function(f"{how}_entropy", lambda x, c=choice: c(x).entropy(), scores.clamp(-1e4))


def layers():
    layer("linear", nn.Linear(19, 7), randn(5, 19))
    layer("linear_3d", nn.Linear(5, 3), randn(2, 3, 5))
    layer("linear_without_bias", nn.Linear(5, 3, bias=False), randn(4, 5))
    layer("layer_norm", nn.LayerNorm(6), randn(2, 3, 6))
    layer("batch_norm", nn.BatchNorm1d(4), randn(7, 4) + 1)
    layer("batch_norm_3d", nn.BatchNorm1d(4), randn(3, 4, 5))
    layer("batch_norm_eval", nn.BatchNorm1d(4).eval(), randn(1, 4))
    layer("embedding", nn.Embedding(5, 3), tensor([[0, 4, 4], [2, 0, 4]]))
    layer("flatten", nn.Flatten(), randn(2, 3, 4))
    layer("dropout_eval", nn.Dropout(0.5).eval(), randn(3, 4))
    layer("dropout_all", nn.Dropout(1), randn(3, 4))
    layer("mlp", nn.Sequential(nn.Linear(5, 9), nn.ReLU(), nn.Linear(9, 3)), randn(4, 5))


def initialisers():
    """Each distribution's deciles and quartiles."""
    empty = partial(torch.empty, 300, 200)
    for case, values in {
        "linear_weight": nn.Linear(200, 300).weight,
        "linear_bias": nn.Linear(4, 60000).bias,
        "embedding": nn.Embedding(300, 200).weight,
        "rand": torch.rand(300, 200),
        "uniform": nn.init.uniform_(empty(), -1, 3),
        "normal": nn.init.normal_(empty(), 1, 2),
        "xavier_uniform": nn.init.xavier_uniform_(empty(), 2),
        "xavier_normal": nn.init.xavier_normal_(empty(), 2),
        "kaiming_uniform": nn.init.kaiming_uniform_(empty(), 0.5),
        "orthogonal": nn.init.orthogonal_(empty(), 2),
        "kaiming_normal": nn.init.kaiming_normal_(empty(), 0),
    }.items():
        record(f"init_{case}", quantiles=values.quantile(tensor([0.01, 0.25, 0.5, 0.75, 0.99])))


def training():
    def new_net():
        return nn.Sequential(nn.Linear(5, 9), nn.Tanh(), nn.Linear(9, 3))

    start, xs, ys = new_net().state_dict(), randn(4, 8, 5), torch.randint(3, (4, 8))
    record("training", x=xs, y=ys, **prefixed("before", start))

    def run(case, optimizer, schedule=None, clip=None, batches=1):
        net = new_net()
        net.load_state_dict(start)
        opt = optimizer(list(net.parameters()))
        schedule = schedule and schedule(opt)
        for step in range(STEPS):
            opt.zero_grad()
            for batch in range(step * batches, (step + 1) * batches):
                F.cross_entropy(net(xs[batch % 4]), ys[batch % 4]).backward()
            if clip:
                clip(net.parameters())
            opt.step()
            if isinstance(schedule, schedules.ReduceLROnPlateau):
                schedule.step(abs(step % 40 - 10))
            elif schedule:
                schedule.step()
        record(case, **prefixed("after", net.state_dict()))

    sgd, adam = partial(optim.SGD, lr=0.1), partial(optim.Adam, lr=0.01)
    rms_prop = partial(optim.RMSprop, lr=0.003)
    run("sgd", sgd)
    run("sgd_momentum", partial(sgd, momentum=0.9))
    run("sgd_nesterov", partial(sgd, momentum=0.8, nesterov=True, weight_decay=0.01))
    run("adam", adam)
    run("adam_settings", partial(adam, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.05))
    run("adamw", partial(optim.AdamW, lr=0.01))
    run("adamw_decay", partial(optim.AdamW, lr=0.01, weight_decay=0.5))
    run("rms_prop", rms_prop)
    run("rms_prop_settings", partial(rms_prop, alpha=0.9, eps=1e-3, momentum=0.5, weight_decay=0.1))
    run("amsgrad", partial(adam, betas=(0.9, 0.9), amsgrad=True))
    run("amsgrad_w", partial(optim.AdamW, lr=0.01, betas=(0.9, 0.9), amsgrad=True))
    run("adadelta", optim.Adadelta)
    run("adadelta_settings", partial(optim.Adadelta, lr=0.5, rho=0.8, eps=1e-3, weight_decay=0.1))
    run("adagrad", partial(optim.Adagrad, lr=0.05))
    run(
        "groups",
        lambda p: sgd([{"params": p[:2]}, {"params": p[2:], "lr": 0.02, "momentum": 0.9}]),
        partial(schedules.CosineAnnealingLR, T_max=STEPS),
    )
    run("clip_norm", sgd, clip=partial(nn.utils.clip_grad_norm_, max_norm=0.4))
    run("clip_value", sgd, clip=partial(nn.utils.clip_grad_value_, clip_value=0.05))
    run("accumulate", sgd, batches=3)
    run("step_decay", sgd, partial(schedules.StepLR, step_size=30, gamma=0.5))
    run("cosine", sgd, partial(schedules.CosineAnnealingLR, T_max=80, eta_min=0.01))
    run("linear_warmup", sgd, partial(schedules.LinearLR, start_factor=0.1, total_iters=40))
    run("one_cycle_sgd", sgd, partial(schedules.OneCycleLR, max_lr=0.1, total_steps=STEPS))
    run("one_cycle_adam", adam, partial(schedules.OneCycleLR, max_lr=0.02, total_steps=STEPS))
    run("on_plateau", sgd, partial(schedules.ReduceLROnPlateau, factor=0.7, patience=12))


def lbfgs():
    """Each step's loss and number of evaluations, and the last weights, in f64."""
    net = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1)).double()
    x, y = randn(24, 3).double(), randn(24, 1).double()
    start = {name: value.clone() for name, value in net.state_dict().items()}
    record("lbfgs", x=x, y=y, **prefixed("before", start))

    def run(case, **settings):
        def loss():
            opt.zero_grad()
            value = F.mse_loss(net(x), y) + 0.01 * sum(p.square().sum() for p in net.parameters())
            value.backward()
            return value.detach()

        net.load_state_dict(start)
        opt = optim.LBFGS(net.parameters(), **settings)
        seen = [[opt.step(loss).item(), opt.state[net[0].weight]["func_evals"]] for _ in range(20)]
        record(case, steps=tensor(seen, dtype=torch.float64), **prefixed("after", net.state_dict()))

    wolfe = partial(run, line_search_fn="strong_wolfe")
    run("lbfgs_plain", lr=0.3, max_iter=3)
    wolfe("lbfgs_wolfe")
    wolfe("lbfgs_long", lr=30, max_iter=3, max_eval=9, history_size=3)
    wolfe("lbfgs_short", lr=0.001, max_iter=4, tolerance_grad=0.02, tolerance_change=1e-5)


def rates():
    """Two groups' learning rates at each step, under schedules that meet other changes."""

    def run(case, make, by_hand=False):
        opt = optim.SGD([{"params": [randn(1)]}, {"params": [randn(1)], "lr": 0.02}], 0.1)
        made, seen = make(opt), []
        for step in range(40):
            seen.append([group["lr"] for group in opt.param_groups])
            opt.step()
            if by_hand and step == 3:
                for group in opt.param_groups:
                    group["lr"] *= 0.5
            if by_hand and step == 7:
                opt.param_groups[1]["lr"] = 0.3
            if by_hand and step == 12:
                for group in opt.param_groups:
                    group["lr"] = 0.04
            for schedule in made:
                if isinstance(schedule, schedules.ReduceLROnPlateau):
                    schedule.step(1 + min(step, 10))
                else:
                    schedule.step()
        record("rates", **{case: tensor(seen, dtype=torch.float64)})

    warmup = partial(schedules.LinearLR, start_factor=0.01, total_iters=10)
    cosine = partial(schedules.CosineAnnealingLR, T_max=25, eta_min=1e-4)
    decay = partial(schedules.StepLR, step_size=4, gamma=0.5)
    cycle = partial(schedules.OneCycleLR, max_lr=0.5, total_steps=40)

    def chain(*parts):
        return lambda opt: [schedules.ChainedScheduler([part(opt) for part in parts])]

    def then(milestones, *parts):
        return lambda opt: [schedules.SequentialLR(opt, [part(opt) for part in parts], milestones)]

    run("side_by_side", lambda opt: [warmup(opt), cosine(opt)])
    run("by_hand", lambda opt: [warmup(opt), cosine(opt)], by_hand=True)
    run("chain", chain(decay, cosine, warmup))
    run("then", then([10], warmup, cosine))
    run("then_twice", then([6, 20], cosine, warmup, decay))
    run("then_cycle", then([10], warmup, cycle))
    run("then_in_chain", lambda opt: [*then([15], warmup, cosine)(opt), decay(opt)])
    # PyTorch's margin has the wrong sign below zero, so this maximises the metric's negative.
    run("negative_plateau", lambda opt: [schedules.ReduceLROnPlateau(opt, "max", 0.5, 3)])


def perceptrons():
    """scikit-learn's weights, from a start at which no z is zero."""
    x, start = randn(60, 7).double(), randn(7).double()
    y = (x @ randn(7).double() + randn(60) > 0).long()
    record("perceptron", x=x.float(), y=y, start=start.float())
    settings = {"max_iter": 5, "tol": None, "shuffle": False, "eta0": 0.5}
    averaged = {"loss": "perceptron", "penalty": None, "learning_rate": "constant", "average": True}
    models = {"plain": Perceptron(**settings), "averaged": SGDClassifier(**averaged, **settings)}
    for name, model in models.items():
        model.fit(x.numpy(), y.numpy(), coef_init=start.numpy().copy(), intercept_init=np.zeros(1))
        record("perceptron", **{name: tensor(np.append(model.coef_, model.intercept_)).float()})


groups = [activations, on_classes, on_targets, layers, initialisers, training, rates, perceptrons]
for group in [*groups, on_probabilities, distributions, lbfgs]:
    torch.manual_seed(0)
    group()
path = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("fixtures.safetensors")
save_file(tensors, path, {"torch": torch.__version__})
