//! Fifty steps on losses that hold derivatives.

use crate::device::{DEVICE, assert_within};
use crate::helper::{RECORDED, input};
use tealight::autograd::{grad, gradient};
use tealight::{StateDict, mlp::Mlp, prelude::*};

fn trains_as_in_pytorch(name: &str, net: &Mlp, loss: impl Fn() -> Result<Tensor>) -> Result<()> {
    let weights = |when: &str| {
        let prefix = format!("{name}/{when}/");
        StateDict::from_iter(
            RECORDED
                .iter()
                .filter_map(|(key, x)| Some((key.strip_prefix(&prefix)?.into(), x.clone()))),
        )
    };
    net.to_device(&DEVICE)?;
    net.load_state_dict(&weights("before"))?;
    let mut opt = optim::Adam::new(net.parameters(), 1e-2)?;
    for _ in 0..50 {
        opt.step(&loss()?.backward()?)?;
    }
    let after = weights("after");
    net.state_dict()?.iter().for_each(|(key, own)| assert_within(key, own, &after[key], 0., 1e-4));
    Ok(())
}

#[test]
fn a_critic_with_a_gradient_penalty() -> Result<()> {
    let net = Mlp::new(&[5, 9, 7, 1], nn::Activation::Tanh)?;
    let (real, fake, share) = (input("a"), input("b"), input("share"));
    trains_as_in_pytorch("critic", &net, || {
        let mixed = ((&real * &share)? + &fake * (1. - &share))?;
        let slope = grad(|x| net.forward(x)?.sum_all(), &mixed)?;
        let penalty = (slope.sqr()?.sum(1)?.sqrt()? - 1.)?.sqr()?.mean_all()?;
        ((net.forward(&fake)? - 1.)?.sqr()?.mean_all()? + net.forward(&real)?.sqr()?.mean_all())?
            + penalty * 10.
    })
}

#[test]
fn a_network_on_its_own_second_derivative() -> Result<()> {
    let net = Mlp::new(&[1, 9, 7, 1], nn::Activation::Silu)?;
    trains_as_in_pytorch("oscillator", &net, || {
        let t = input("share").reshape(((), 1))?.with_grad()?;
        let u = net.forward(&t)?;
        let residual = (gradient(&gradient(&u, &t)?, &t)? + &u * 4.)?;
        residual.sqr()?.mean_all()? + (u.get(0)? - 1.)?.sqr()?.sum_all()
    })
}
