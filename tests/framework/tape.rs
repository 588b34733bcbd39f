//! What the tape records, keeps and refuses.

use crate::{fails, nudge, numbers};
use tealight::autograd::{Function, Operation, Outputs, grad, gradcheck, gradient};
use tealight::{Buffer, manual_seed, mlp::Mlp, no_grad, prelude::*, randn};

fn leaf(values: &[f32]) -> Tensor {
    Tensor::new(values, &Device::Cpu).unwrap().with_grad().unwrap()
}

#[test]
fn no_grad_makes_constants_even_of_tracked_tensors() -> Result<()> {
    let h = leaf(&[2.]).sqr()?;
    for constant in
        no_grad(|| [&h * 0.5, h.reshape(1), h.contiguous(), h.to_dtype(DType::F32), h.relu()])
    {
        assert!(!constant?.requires_grad());
    }
    let slope = no_grad(|| grad(|x| x.sqr(), &h))?;
    assert_eq!((numbers(&slope), slope.requires_grad()), (vec![8.], false));
    assert!(
        grad(|x| x.sqr(), &h)?.requires_grad() && !grad(|x| x.sqr(), &h.detach())?.requires_grad()
    );
    assert!(grad(|x| x * &h, &h.detach())?.requires_grad());
    fails(h.detach().backward(), &["backward", "not tracked"]);
    fails(gradient(&h, &leaf(&[1.])), &["no gradient reaches"]);
    Ok(())
}

#[test]
fn backward_can_be_repeated_and_keeps_what_is_retained() -> Result<()> {
    let x = leaf(&[3.]);
    let (h, other) = (x.sqr()?, x.exp()?);
    h.retain_grad();
    let loss = ((&h * 2.)? + (&h + &h)? + (&other * 0.)?)?;
    for _ in 0..2 {
        let grads = loss.backward_retaining()?;
        assert_eq!([&x, &h].map(|it| numbers(grads.get(it).unwrap())), [[24.], [4.]]);
        assert!(grads.get(&other).is_none() && !grads.get(&x).unwrap().requires_grad());
    }
    Ok(())
}

#[test]
fn every_way_of_writing_a_needed_value_fails_backward_by_name_and_line() -> Result<()> {
    let (net, x) = (Mlp::new(&[2, 3, 1], nn::Activation::Tanh)?, randn((4, 2))?);
    let (last, y) = (&net.layers()[1], randn((4, 1))?);
    let sgd = || optim::Sgd::new(net.parameters(), 0.1);
    let writes: [&dyn Fn() -> Result<()>; 8] = [
        &|| nudge(&net, &x, &mut sgd()?),
        &|| net.compile(nn::Loss::Mse)?.run(&x, &y, &mut sgd()?).map(drop),
        &|| last.weight.set(&randn((1, 3))?),
        &|| nn::init::normal(&last.weight, 0., 1.),
        &|| net.load_state_dict(&net.state_dict()?),
        &|| net.load_bytes(&net.to_bytes()?),
        &|| net.lerp_from(&net, 0.5),
        &|| {
            last.freeze();
            let loss = net.forward(&x)?;
            last.weight.set(&randn((1, 3))?)?;
            fails(loss.backward(), &["2.weight"]);
            Ok(())
        },
    ];
    net.parameters();
    for write in writes {
        let (loss, line) = (net.forward(&x)?, line!());
        let through_a_view = last.weight.t()?.get(1)?.sqr()?;
        write()?;
        fails(loss.backward(), &["\"2.weight\"", &format!("tape.rs:{line}:")]);
        fails(through_a_view.backward(), &["\"2.weight\"", "sqr"]);
    }
    let scale = Buffer::new(randn(1)?)?;
    let loss = (&leaf(&[1.]) * &scale)?;
    scale.set(&randn(1)?)?;
    fails(loss.backward(), &["has been changed"]);
    Ok(())
}

#[test]
fn the_compiled_steps_parts_notice_a_write_too() -> Result<()> {
    let net = Mlp::new(&[2, 3, 1], nn::Activation::Tanh)?;
    let mut step = net.compile(nn::Loss::Mse)?;
    let outputs = step.forward(&randn((4, 2))?)?;
    nn::init::constant(&net.layers()[1].weight, 1.)?;
    fails(step.backward(&outputs), &["layer 1", "has been changed"]);
    Ok(())
}

#[test]
fn loops_that_pytorch_accepts_still_run() -> Result<()> {
    let critic = nn::Sequential::new().add(nn::Linear::new(2, 3)?).add(nn::BatchNorm1d::new(3)?);
    let maker = nn::Linear::new(2, 2)?;
    let mut opts =
        (optim::Adam::new(critic.parameters(), 0.1)?, optim::Adam::new(maker.parameters(), 0.1)?);
    for _ in 0..2 {
        // The fake is made before the critic's step, and judged again after it.
        let fake = maker.forward(&randn((4, 2))?)?;
        let loss = (critic.forward(&fake.detach())?.sqr()? - critic.forward(&randn((4, 2))?))?;
        opts.0.step(&loss.backward()?)?;
        opts.1.step(&critic.forward(&fake)?.sqr()?.backward()?)?;
    }
    // A first layer's weight is not needed for its own gradient.
    let (y, before) = (maker.forward(&randn((4, 2))?)?, numbers(&maker.weight));
    for _ in 0..2 {
        opts.1.step(&y.backward_retaining()?)?;
    }
    assert_ne!(numbers(&maker.weight), before);
    Ok(())
}

#[test]
fn a_higher_derivative_reuses_the_mask_and_leaves_statistics_alone() -> Result<()> {
    manual_seed(0);
    let x = leaf(&[1.; 64]);
    let y = nn::Dropout::new(0.5)?.forward(&x.powf(3.)?)?;
    let curvature = gradient(&gradient(&y, &x)?, &x)?;
    assert_eq!(numbers(&curvature), numbers(&(&y * 6.)?));

    let (norm, x) = (nn::BatchNorm1d::new(2)?, randn((5, 2))?.with_grad()?);
    let y = norm.forward(&x)?.powf(3.)?;
    let before = crate::weights(&norm);
    gradient(&y, &x)?.sqr()?.backward()?;
    assert_eq!(crate::weights(&norm), before);
    Ok(())
}

#[test]
fn new_operations_have_second_derivatives_and_several_outputs() -> Result<()> {
    struct Polar;

    impl Operation for Polar {
        fn name(&self) -> &'static str {
            "polar"
        }

        fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
            [x[0] * x[1].cos(), x[0] * x[1].sin()].into_iter().collect()
        }
    }

    manual_seed(0);
    let inputs = [randn(3)?, randn(3)?];
    let cube = Function::new(|x| x[0].powf(3.), |x, g| Ok(vec![(x[0].sqr()? * 3. * g)?]));
    gradcheck(|x| gradient(&cube.apply(x)?, &x[0]), &inputs[..1])?;
    let polar = |x: &[Tensor]| Polar.call_all(&[&x[0], &(&x[0] * &x[1])?]);
    gradcheck(|x| polar(x).and_then(|y| &y[0] * y[1].exp()), &inputs)?;
    gradcheck(|x| gradient(&polar(x)?[1], &x[0]), &inputs)
}

#[test]
fn readers_and_a_writer_never_block_each_other_for_good() -> Result<()> {
    let w = Parameter::new(randn((8, 8))?)?;
    let zeros = w.zeros_like()?;
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (0..3000).try_for_each(|_| w.set(&zeros)));
        while !writer.is_finished() {
            F::linear(&w, &w, None)?;
            (&w * &w)?;
        }
        writer.join().unwrap()
    })?;
    assert_eq!(numbers(&F::linear(&w, &w, None)?), [0.; 64]);
    Ok(())
}
