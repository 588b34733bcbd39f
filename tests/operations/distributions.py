"""The cases of `distributions.rs`, which `record.py` records."""

import torch
from torch.distributions import Bernoulli, MultivariateNormal, Uniform


def coins_and_spreads(case):
    def tosses(coins, value):
        return coins.log_prob((value > 0).double()) + coins.entropy() * 2

    def spread(row, positive, share):
        uniform = Uniform(row, row + positive)
        return uniform.log_prob(row + positive * share) + uniform.mean * uniform.stddev

    case("bernoulli_logits", lambda a, cube: tosses(Bernoulli(logits=a), cube))
    case("bernoulli_probs", lambda share, row: tosses(Bernoulli(share * 0.8 + 0.1), row))
    case("uniform", spread)


def vectors(case):
    def density(normal, value):
        return normal.log_prob(value) + normal.entropy() * 2

    def covariances(cube, column):
        normal = MultivariateNormal(column[:, 0], cube @ cube.mT + torch.eye(3))
        return density(normal, cube.mT[0, :, None])

    def factor(a, stack):
        lower = a[:, :3].tril(-1) + torch.eye(3) * a[:, :3].exp()
        return density(MultivariateNormal(stack[0], scale_tril=lower), stack)

    case("multivariate_normal", covariances)
    case("multivariate_normal_factor", factor)


def forward_derivatives(case):
    def jvp(a, b, matrix):
        return torch.cat(torch.func.jvp(lambda x: (x @ matrix).tanh(), (a,), (b,)))

    case("jvp", jvp)


GROUPS = [coins_and_spreads, vectors, forward_derivatives]
