//! A hundred steps from PyTorch's weights, on its batches.

use crate::helper::{DEVICE, assert_close, assert_within, dtypes, group, recorded};
use tealight::Gradients;
use tealight::optim::{Adadelta, Adam, AdamW, Optim, RmsProp, Rule, Scheduler, Sgd, Step};
use tealight::perceptron::{Averaged, Perceptron, Training};
use tealight::{mlp::Mlp, prelude::*};

const STEPS: usize = 100;

struct Run {
    net: Mlp,
    dtype: DType,
}

impl Run {
    fn new(dtype: DType) -> Result<Self> {
        let net = Mlp::new(&[5, 9, 3], nn::Activation::Tanh)?;
        net.to_device(&DEVICE)?;
        net.to_dtype(dtype)?;
        net.load_state_dict(&group("training/before.", dtype))?;
        Ok(Self { net, dtype })
    }

    fn batch(&self, number: usize) -> Result<(Tensor, Tensor)> {
        let part = |name| recorded(name, self.dtype).get(number % 4);
        Ok((part("training/x")?, part("training/y")?))
    }

    fn grads(&self, batch: usize) -> Result<Gradients> {
        let (x, y) = self.batch(batch)?;
        F::cross_entropy(&self.net.forward(&x)?, &y)?.backward()
    }

    fn ends_as(&self, case: &str) -> Result<()> {
        for (name, value) in self.net.state_dict()? {
            let name = format!("{case}/after.{name}");
            assert_within(&name, &value, &recorded(&name, self.dtype), 0., 1e-4);
        }
        Ok(())
    }
}

/// Both eagerly and through the compiled step.
fn scheduled<O: Optimizer>(
    case: &str,
    optimizer: impl Fn(Vec<Parameter>) -> Result<O>,
    schedule: impl Fn(&mut O) -> Result<Scheduler>,
) -> Result<()> {
    for (&dtype, compiled) in dtypes().iter().flat_map(|dtype| [(dtype, false), (dtype, true)]) {
        let run = Run::new(dtype)?;
        let mut opt = optimizer(run.net.parameters())?;
        let mut schedule = schedule(&mut opt)?;
        let mut step = run.net.compile(nn::Loss::CrossEntropy)?;
        for number in 0..STEPS {
            let (x, y) = run.batch(number)?;
            match compiled {
                true => step.run(&x, &y, &mut opt).map(drop)?,
                false => opt.step(&run.grads(number)?)?,
            }
            schedule.step_on(&mut opt, (number % 40).abs_diff(10) as f64)?;
        }
        run.ends_as(case)?;
    }
    Ok(())
}

fn steady<O: Optimizer>(case: &str, optimizer: impl Fn(Vec<Parameter>) -> Result<O>) -> Result<()> {
    scheduled(case, optimizer, |opt| Scheduler::step_decay(opt, 1, 1.))
}

fn sgd(parameters: Vec<Parameter>) -> Result<Sgd> {
    Sgd::new(parameters, 0.1)
}

#[test]
fn sgd_and_its_settings() -> Result<()> {
    steady("sgd", sgd)?;
    steady("sgd_momentum", |p| Ok(sgd(p)?.momentum(0.9)))?;
    steady("sgd_nesterov", |p| Ok(sgd(p)?.momentum(0.8).nesterov(true).weight_decay(0.01)))
}

#[test]
fn adaptive_optimizers() -> Result<()> {
    steady("adam", |p| Adam::new(p, 0.01))?;
    steady("adam_settings", |p| {
        Ok(Adam::new(p, 0.01)?.betas(0.8, 0.9).eps(1e-3).weight_decay(0.05))
    })?;
    steady("adamw", |p| AdamW::new(p, 0.01))?;
    steady("adamw_decay", |p| Ok(AdamW::new(p, 0.01)?.weight_decay(0.5)))?;
    steady("rms_prop", |p| RmsProp::new(p, 0.003))?;
    steady("rms_prop_settings", |p| {
        Ok(RmsProp::new(p, 0.003)?.alpha(0.9).eps(1e-3).momentum(0.5).weight_decay(0.1))
    })
}

#[test]
fn amsgrad_and_adadelta() -> Result<()> {
    steady("amsgrad", |p| Ok(Adam::new(p, 0.01)?.betas(0.9, 0.9).amsgrad(true)))?;
    steady("amsgrad_w", |p| Ok(AdamW::new(p, 0.01)?.betas(0.9, 0.9).amsgrad(true)))?;
    steady("adadelta", |p| Adadelta::new(p, 1.))?;
    steady("adadelta_settings", |p| Ok(Adadelta::new(p, 0.5)?.rho(0.8).eps(1e-3).weight_decay(0.1)))
}

#[test]
fn a_users_own_rule() -> Result<()> {
    struct Adagrad;

    impl Rule for Adagrad {
        fn name(&self) -> &'static str {
            "Adagrad"
        }

        fn state(&self) -> &'static [&'static str] {
            &["sum"]
        }

        fn update(&self, step: Step, w: &Tensor, g: &Tensor, sum: &mut [Tensor]) -> Result<Tensor> {
            sum[0] = (&sum[0] + g.sqr()?)?;
            w - ((g * step.lr)? / (sum[0].sqrt()? + 1e-10)?)?
        }
    }
    steady("adagrad", |p| Optim::with_rule(p, 0.05, Adagrad))
}

#[test]
fn schedules_and_groups() -> Result<()> {
    scheduled("step_decay", sgd, |opt| Scheduler::step_decay(opt, 30, 0.5))?;
    scheduled("cosine", sgd, |opt| Scheduler::cosine(opt, 80, 0.01))?;
    scheduled("linear_warmup", sgd, |opt| Scheduler::linear_warmup(opt, 0.1, 40))?;
    scheduled("on_plateau", sgd, |opt| Scheduler::on_plateau(opt, 0.7, 12))?;
    scheduled("one_cycle_sgd", sgd, |opt| Scheduler::one_cycle(opt, 0.1, STEPS))?;
    let adam = |p| Adam::new(p, 0.01);
    scheduled("one_cycle_adam", adam, |opt| Scheduler::one_cycle(opt, 0.02, STEPS))?;
    let groups = |p: Vec<Parameter>| {
        sgd(p[..2].to_vec())?.group(Sgd::new(p[2..].to_vec(), 0.02)?.momentum(0.9))
    };
    scheduled("groups", groups, |opt| Scheduler::cosine(opt, STEPS, 0.))
}

/// Two groups' rates at each of 40 steps.
fn rates(case: &str, make: impl Fn(&mut Sgd) -> Result<Vec<Scheduler>>) -> Result<()> {
    let group = |lr| Sgd::new(nn::Linear::new(1, 1)?.parameters(), lr);
    let mut opt = group(0.1)?.group(group(0.02)?)?;
    let (mut made, mut seen) = (make(&mut opt)?, Vec::new());
    for step in 0..40 {
        seen.extend([opt.group_lr(0)?, opt.group_lr(1)?]);
        match (case, step) {
            ("by_hand", 3) => opt.scale_lr(0.5)?,
            ("by_hand", 7) => opt.set_group_lr(1, 0.3)?,
            ("by_hand", 12) => opt.set_lr(0.04)?,
            _ => {}
        }
        let metric = -f64::from(1 + step.min(10));
        made.iter_mut().try_for_each(|schedule| schedule.step_on(&mut opt, metric))?;
    }
    let seen = Tensor::from_vec(seen, (40, 2), &Device::Cpu)?;
    assert_within(case, &seen, &recorded(&format!("rates/{case}"), DType::F64), 1e-9, 0.);
    Ok(())
}

#[test]
fn schedules_compose_with_each_other_and_with_changes_by_hand() -> Result<()> {
    let warmup = |opt: &mut Sgd| Scheduler::linear_warmup(opt, 0.01, 10);
    let cosine = |opt: &mut Sgd| Scheduler::cosine(opt, 25, 1e-4);
    let decay = |opt: &mut Sgd| Scheduler::step_decay(opt, 4, 0.5);
    let cycle = |opt: &mut Sgd| Scheduler::one_cycle(opt, 0.5, 40);
    rates("side_by_side", |o| Ok(vec![warmup(o)?, cosine(o)?]))?;
    rates("by_hand", |o| Ok(vec![warmup(o)?, cosine(o)?]))?;
    rates("chain", |o| Ok(vec![decay(o)?.chain(cosine(o)?).chain(warmup(o)?)]))?;
    rates("then", |o| Ok(vec![warmup(o)?.then(10, cosine(o)?, o)?]))?;
    rates("then_twice", |o| {
        Ok(vec![cosine(o)?.then(6, warmup(o)?, o)?.then(20, decay(o)?, o)?])
    })?;
    rates("then_twice", |o| {
        Ok(vec![cosine(o)?.then(6, warmup(o)?.then(14, decay(o)?, o)?, o)?])
    })?;
    rates("then_cycle", |o| Ok(vec![warmup(o)?.then(10, cycle(o)?, o)?]))?;
    rates("then_in_chain", |o| Ok(vec![warmup(o)?.then(15, cosine(o)?, o)?.chain(decay(o)?)]))
}

#[test]
fn a_plateau_below_zero_cuts_the_rate() -> Result<()> {
    rates("negative_plateau", |opt| Ok(vec![Scheduler::on_plateau(opt, 0.5, 3)?]))
}

#[test]
fn clipping_and_accumulating() -> Result<()> {
    for case in ["clip_norm", "clip_value", "accumulate"] {
        let run = Run::new(DType::F32)?;
        let (p, mut opt) = (run.net.parameters(), sgd(run.net.parameters())?);
        let batches = if case == "accumulate" { 3 } else { 1 };
        for step in 0..STEPS {
            let mut total = Gradients::default();
            for batch in step * batches..(step + 1) * batches {
                optim::accumulate(&p, &mut total, &run.grads(batch)?)?;
            }
            match case {
                "clip_norm" => optim::clip_grad_norm(&p, &mut total, 0.4).map(drop)?,
                "clip_value" => optim::clip_grad_value(&p, &mut total, 0.05)?,
                _ => {}
            }
            opt.step(&total)?;
        }
        run.ends_as(case)?;
    }
    Ok(())
}

#[test]
fn the_learning_rule_gives_scikit_learns_weights() -> Result<()> {
    let part = |name: &str| recorded(&format!("perceptron/{name}"), DType::F32);
    let start = || {
        let perceptron = Perceptron::zeros(7)?;
        perceptron.to_device(&DEVICE)?;
        perceptron.weights.set(&part("start").unsqueeze(1)?).map(|()| perceptron)
    };
    let training = Training { epochs: 5, lr: 0.5, ..Default::default() };
    let (plain, averaged) = (start()?, Averaged::new(start()?)?);
    assert!(plain.fit(&part("x"), &part("y"), &training)?.mistakes > 20);
    averaged.fit(&part("x"), &part("y"), &training)?;
    for (name, model) in [("plain", plain), ("averaged", averaged.mean)] {
        let numbers = Tensor::cat(&[&model.weights.flatten_all()?, &model.bias], 0)?;
        assert_close(name, &numbers, &part(name));
    }
    Ok(())
}
