//! Twenty steps in `f64`, with the same losses and as many evaluations as PyTorch's.

use crate::helper::{DEVICE, assert_within, group, recorded};
use tealight::{mlp::Mlp, optim::Lbfgs, prelude::*};

fn run(case: &str, lr: f64, set_up: impl Fn(Lbfgs) -> Lbfgs) -> Result<()> {
    let part = |name: &str| recorded(name, DType::F64);
    let (net, x, y) =
        (Mlp::new(&[3, 4, 1], nn::Activation::Tanh)?, part("lbfgs/x"), part("lbfgs/y"));
    net.to_device(&DEVICE)?;
    net.to_dtype(DType::F64)?;
    net.load_state_dict(&group("lbfgs/before.", DType::F64))?;

    let (mut opt, mut seen, mut evaluations) =
        (set_up(Lbfgs::new(net.parameters(), lr)?), vec![], 0.);
    for _ in 0..20 {
        let loss = opt.step(|| {
            evaluations += 1.;
            let error = F::mse_loss(&net.forward(&x)?, &y)?;
            net.parameters().iter().try_fold(error, |sum, p| sum + p.sqr()?.sum_all()? * 0.01)
        })?;
        seen.extend([loss, evaluations]);
    }
    let seen = Tensor::from_vec(seen, (20, 2), &Device::Cpu)?;
    // Rounding errors grow: with its sums in another order, PyTorch's own losses move by 3e-8.
    assert_within(case, &seen, &part(&format!("{case}/steps")), 1e-6, 0.);
    for (name, value) in net.state_dict()? {
        let name = format!("{case}/after.{name}");
        assert_within(&name, &value, &part(&name), 0., 1e-4);
    }
    Ok(())
}

#[test]
fn with_and_without_the_search() -> Result<()> {
    run("lbfgs_plain", 0.3, |opt| opt.max_iter(3))?;
    run("lbfgs_wolfe", 1., |opt| opt.strong_wolfe(true))?;
    run("lbfgs_long", 30., |opt| opt.strong_wolfe(true).max_iter(3).max_eval(9).history_size(3))?;
    run("lbfgs_short", 0.001, |opt| {
        opt.strong_wolfe(true).max_iter(4).tolerance_grad(0.02).tolerance_change(1e-5)
    })
}
