//! Long tapes and long runs: the stack stays shallow, and the work and memory follow the length.

use allocation_counter::measure;
use tealight::autograd::gradient;
use tealight::{mlp::Mlp, prelude::*, randn};

#[test]
fn a_million_operations_go_back_and_drop_on_a_small_stack() {
    let chain = || {
        let x = Tensor::new(0f32, &Device::Cpu)?.with_grad()?;
        let y = (0..1_000_000).try_fold(x.clone(), |y, _| y + &x)?;
        y.backward()?.get(&x).unwrap().to_scalar::<f32>()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(chain).unwrap();
    assert_eq!(thread.join().unwrap().unwrap(), 1_000_001.);
}

#[test]
fn ten_times_the_slices_cost_ten_times_as_much() -> Result<()> {
    let cell = nn::Linear::new(32, 32)?;
    let cost = |steps: usize| {
        let x = randn((8, steps, 32)).unwrap().with_grad().unwrap();
        let run = || {
            let step = |h: Tensor, t| (cell.forward(&h)? + x.narrow(1, t, 1))?.tanh();
            (0..steps).try_fold(randn((8, 1, 32))?, step)?.backward()
        };
        measure(|| assert_eq!(run().unwrap().get(&x).unwrap().dims(), x.dims()))
    };
    let (_warm, short, long) = (cost(1), cost(80), cost(800));
    assert!(long.bytes_total < 11 * short.bytes_total, "{short:?} {long:?}");
    assert!(long.bytes_max < 11 * short.bytes_max, "{short:?} {long:?}");
    Ok(())
}

#[test]
fn steps_on_second_derivatives_leave_nothing_behind() -> Result<()> {
    let net = Mlp::new(&[1, 8, 1], nn::Activation::Gelu)?;
    let (t, mut opt) = (randn((4, 1))?.with_grad()?, optim::Adam::new(net.parameters(), 1e-3)?);
    let mut step = || {
        let curvature = gradient(&gradient(&net.forward(&t)?, &t)?, &t)?;
        opt.step(&F::mse_loss(&curvature, &t.detach())?.backward()?)
    };
    (0..3).try_for_each(|_| step())?;
    assert_eq!(measure(|| (0..100).try_for_each(|_| step()).unwrap()).bytes_current, 0);
    Ok(())
}
