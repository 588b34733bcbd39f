use crate::helper::{DEVICE, assert_close, assert_within, fails, function, numbers};
use tealight::distributions::{Bernoulli, Categorical, Normal, Uniform};
use tealight::{manual_seed, prelude::*};

fn row(values: &[f32]) -> Tensor {
    Tensor::new(values, &DEVICE).unwrap()
}

#[test]
fn densities_entropies_and_divergences() {
    function("normal_log_prob", |x| Normal::new(&x[0], &x[1])?.log_prob(&x[2]));
    function("normal_entropy", |x| {
        Normal::new(&Tensor::zeros((3, 1), x[0].dtype(), &DEVICE)?, &x[0])?.entropy()
    });
    function("normal_kl", |x| {
        Normal::new(&x[0], &x[1])?.kl_divergence(&Normal::new(&x[2], &x[3])?)
    });
    function("logits_log_prob", |x| Categorical::from_logits(&x[0])?.log_prob(&x[1]));
    function("logits_entropy", |x| Categorical::from_logits(&x[0])?.entropy());
    function("probs_log_prob", |x| Categorical::from_probs(&x[0])?.log_prob(&x[1]));
    function("probs_entropy", |x| Categorical::from_probs(&x[0])?.entropy());
}

#[test]
fn normal_draws_have_its_moments_and_only_rsample_has_gradients() -> Result<()> {
    manual_seed(0);
    let (mean, deviation) = (row(&[1., -5.]).with_grad()?, row(&[2., 0.5]).with_grad()?);
    let normal = Normal::new(&mean, &deviation)?;
    let draws = normal.sample_n(20_000)?;
    assert_within("the means", &draws.mean(0)?, &mean, 0., 0.05);
    assert_within("the deviations", &draws.std(0)?, &deviation, 0.02, 0.);
    assert!(!draws.requires_grad() && !normal.sample()?.requires_grad());

    let draw = normal.rsample()?;
    let grads = draw.sum_all()?.backward()?;
    assert_eq!(numbers(grads.get(&mean).unwrap()), [1., 1.]);
    assert_close("the noise", grads.get(&deviation).unwrap(), &((draw - &mean)? / &deviation)?);
    Ok(())
}

#[test]
fn classes_are_drawn_as_often_as_their_weights_say() -> Result<()> {
    manual_seed(0);
    let weights = Tensor::stack(&[row(&[1., 0., 3.]), row(&[2., 2., 0.])], 0)?;
    for choice in [Categorical::from_probs(&weights)?, Categorical::from_logits(&weights.log()?)?] {
        let draws = choice.sample_n(10_000)?;
        let share = |class: u32| draws.eq(class)?.to_dtype(DType::F32)?.mean(0);
        let shares = Tensor::stack(&[share(0)?, share(1)?, share(2)?], 1)?;
        assert_within("the shares", &shares, &(&weights / 4.)?, 0.05, 0.);
        assert_eq!(choice.log_prob(&choice.sample()?)?.dims(), [2]);
    }
    let single = Categorical::from_logits(&row(&[1., f32::NEG_INFINITY, 1.]))?;
    assert_close("ln 2", &single.entropy()?, &Tensor::new(2f32.ln(), &DEVICE)?);
    assert_close("ln ½", &single.log_prob(&single.sample()?)?, &Tensor::new(-2f32.ln(), &DEVICE)?);
    Ok(())
}

#[test]
fn a_class_that_is_ruled_out_adds_nothing_to_a_loss_or_a_gradient() -> Result<()> {
    let slopes = |logits: &[f32], target: &[f32]| -> Result<Tensor> {
        let logits = row(logits).with_grad()?;
        let choice = Categorical::from_logits(&logits)?;
        let divergence = nn::Loss::KlDiv.with().reduction(nn::Reduction::Sum);
        let loss = (choice.entropy()? + divergence.forward(choice.logits(), &row(target))?)?;
        Tensor::cat(&[&loss.unsqueeze(0)?, loss.backward()?.get(&logits).unwrap()], 0)
    };
    let without = slopes(&[1., 2.], &[0.5, 0.5])?.pad_with_zeros(0, 0, 1)?;
    assert_close("with it", &slopes(&[1., 2., f32::NEG_INFINITY], &[0.5, 0.5, 0.])?, &without);
    Ok(())
}

#[test]
fn impossible_numbers_are_named() -> Result<()> {
    let (good, bad) = (row(&[0.5, 0.5]), row(&[0.5, -0.25]));
    fails(Normal::new(&good, &bad), &["standard deviation is -0.25 at position 1"]);
    fails(Normal::new(&row(&[f32::NAN]), &good), &["mean is NaN"]);
    fails(Normal::new(&row(&[0.; 3]), &good), &["[3]", "[2]"]);
    fails(Normal::new(&good, &good)?.log_prob(&row(&[0.; 3])), &["[3]", "[2]"]);
    fails(Categorical::from_probs(&bad), &["-0.25", "from_logits"]);
    fails(Categorical::from_probs(&row(&[0., 0.])), &["total probability is 0"]);
    fails(Categorical::from_logits(&row(&[0., f32::NAN])), &["logit is NaN at position 1"]);
    fails(Categorical::from_logits(&row(&[f32::NEG_INFINITY])), &["leave a class"]);
    fails(Categorical::from_logits(&good.sum_all()?), &["shape []"]);
    let choice = Categorical::from_probs(&good)?;
    fails(choice.log_prob(&Tensor::new(2u32, &DEVICE)?), &["class 2", "0 to 1"]);
    fails(choice.log_prob(&good), &["integer"]);

    fails(F::binary_cross_entropy(&bad, &good), &["input has -0.25 in row 1", "sigmoid"]);
    fails(F::binary_cross_entropy(&good, &bad), &["target has -0.25"]);
    fails(F::kl_div(&good, &bad), &["target has -0.25", "log_target"]);
    fails(nn::Loss::SmoothL1.with().beta(-1.).forward(&good, &good), &["beta is -1"]);
    fails(nn::Loss::Huber.with().beta(1.).forward(&good, &good), &["no option beta"]);
    Ok(())
}

#[test]
fn coins_and_even_spreads_have_their_moments_and_bounds() -> Result<()> {
    manual_seed(0);
    let chances = row(&[0., 0.3, 1.]);
    let coins = Bernoulli::from_probs(&chances)?;
    assert_within("the shares", &coins.sample_n(20_000)?.mean(0)?, &chances, 0.04, 0.);
    assert!(numbers(&coins.entropy()?).iter().all(|entropy| entropy.is_finite()));
    fails(coins.log_prob(&row(&[0.5])), &["0.5", "only 0 and 1"]);
    fails(Bernoulli::from_probs(&row(&[0., 2.])), &["2 at position 1", "from_logits"]);

    let (low, high) = (row(&[-1., 1e7]), row(&[3., 1e7 + 2.]).with_grad()?);
    let spread = Uniform::new(&low, &high)?;
    let draws = spread.sample_n(20_000)?;
    assert_within("the deviation", &draws.std(0)?.get(0)?, &spread.stddev()?.get(0)?, 0.02, 0.);
    assert!(numbers(&spread.log_prob(&draws)?).iter().all(|density| density.is_finite()));
    assert_eq!(numbers(&spread.log_prob(&row(&[3., 0.]))?), [f64::NEG_INFINITY; 2]);
    assert!(!draws.requires_grad() && spread.rsample()?.requires_grad());
    fails(Uniform::new(&high, &low), &["-4 at position 0", "low below high"]);
    Ok(())
}
