//! Files that released versions saved, with the outputs that they must always give.
//!
//! Never rewrite a file here. A new format version gets a folder of its own.

use std::path::PathBuf;
use tealight::table::Model;
use tealight::{checkpoint::Resume, data::Loader, optim::Scheduler, prelude::*};

fn saved(name: &str) -> PathBuf {
    PathBuf::from(format!("{}/tests/formats/{name}.safetensors", env!("CARGO_MANIFEST_DIR")))
}

fn network(dropout: f64) -> Result<nn::Sequential> {
    Ok(nn::Sequential::new()
        .add(nn::Linear::without_bias(2, 4)?)
        .add(nn::BatchNorm1d::new(4)?)
        .add(nn::Activation::Tanh)
        .add(nn::Dropout::new(dropout)?)
        .add(nn::Linear::new(4, 1)?))
}

/// Inputs (t, t²) and targets 1 - t, for t in even steps from 0.
fn points(rows: usize) -> Result<(Tensor, Tensor)> {
    let t = (Tensor::arange(0f32, rows as f32, &Device::Cpu)? / rows as f64)?.unsqueeze(1)?;
    Ok((Tensor::cat(&[&t, &t.sqr()?], 1)?, (1. - t)?))
}

fn step(net: &nn::Sequential, (x, y): (Tensor, Tensor), opt: &mut optim::Adam) -> Result<()> {
    opt.step(&F::mse_loss(&net.forward(&x)?, &y)?.backward()?)
}

fn outputs(net: &nn::Sequential) -> Result<Vec<f32>> {
    net.eval();
    net.forward(&points(4)?.0)?.flatten_all()?.to_vec1()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    let close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-5 * b.abs().max(1.);
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(close), "{found:?}");
}

/// The expected outputs are PyTorch's, from the same tensors.
#[test]
fn weights() -> Result<()> {
    for version in ["v1", "v2", "v3"] {
        let net = network(0.)?;
        net.load(saved(&format!("{version}/weights")))?;
        assert_close(&outputs(&net)?, &[0.451789, 0.396948, 0.32983, 0.252465]);
    }
    Ok(())
}

/// The expected outputs are PyTorch's, after one more step from the same state.
#[test]
fn optimizer() -> Result<()> {
    for version in ["v1", "v2", "v3"] {
        let net = network(0.)?;
        net.load(saved(&format!("{version}/weights")))?;
        // The file restores every setting, even one that its version did not have.
        let mut opt = optim::Adam::new(net.parameters(), 1.)?.amsgrad(true);
        opt.load(saved(&format!("{version}/optimizer")))?;
        step(&net, points(4)?, &mut opt)?;
        assert_close(&outputs(&net)?, &[0.533734, 0.477446, 0.406637, 0.323409]);
    }
    Ok(())
}

/// The outputs at step 20 of a run that was saved at step 7. `share` is the schedule's formula.
fn resumed(
    name: &str,
    schedule: impl Fn(&mut optim::Adam) -> Result<Scheduler>,
    share: impl Fn(f64) -> f64,
) -> Result<Vec<f32>> {
    let (net, (x, y)) = (network(0.25)?, points(20)?);
    let mut opt = optim::Adam::new(net.parameters(), 0.05)?;
    let mut schedule = schedule(&mut opt)?;
    let mut loader = Loader::new(&x, &y, 4)?.shuffle();
    Resume::new(&net, &mut opt).scheduler(&mut schedule).loader(&mut loader).load(saved(name))?;
    for t in 7..20 {
        assert!((opt.lr() - 0.05 * share(t.into())).abs() < 1e-15, "{} at step {t}", opt.lr());
        step(&net, loader.next_batch()?, &mut opt)?;
        schedule.step(&mut opt)?;
    }
    outputs(&net)
}

fn half_cosine(progress: f64) -> f64 {
    (1. + (std::f64::consts::PI * progress).cos()) / 2.
}

/// The expected outputs, here and in version 2, are those of the same run, unbroken.
#[test]
fn resume_v1() -> Result<()> {
    let found = resumed("v1/resume", |o| Scheduler::cosine(o, 20, 0.), |t| half_cosine(t / 20.))?;
    assert_close(&found, &[0.49847, 0.582058, 0.522646, 0.274233]);
    Ok(())
}

#[test]
fn resume_v2_and_v3() -> Result<()> {
    let schedule = |opt: &mut optim::Adam| {
        Scheduler::linear_warmup(opt, 0.1, 10)?.then(10, Scheduler::cosine(opt, 10, 0.)?, opt)
    };
    let share = |t| if t < 10. { 0.1 + 0.09 * t } else { half_cosine(t / 10. - 1.) };
    for name in ["v2/resume", "v3/resume"] {
        assert_close(&resumed(name, schedule, share)?, &[0.777274, 0.749013, 0.620996, 0.337201]);
    }
    Ok(())
}

/// An ordinary row, and one with a missing number and an unseen category.
const ROWS: [[(&str, &str); 3]; 2] = [
    [("size", "61.5"), ("day", "2024-03-09"), ("colour", "Red")],
    [("size", ""), ("day", "2024-03-27"), ("colour", "mauve")],
];

/// The expected outputs, here and below, are NumPy's, following `docs/table-models.md`.
#[test]
fn table_classifier_v1() -> Result<()> {
    let model = Model::load(saved("v1/table_classifier"))?;
    assert_eq!(model.classes(), ["large", "small"]);
    for (row, expected) in ROWS.into_iter().zip([[0.931744, 0.068256], [0.801904, 0.198096]]) {
        assert_close(model.predict_row(row)?.probabilities(), &expected);
    }
    Ok(())
}

#[test]
fn table_regressor_v1() -> Result<()> {
    let model = Model::load(saved("v1/table_regressor"))?;
    let prices = ROWS.map(|row| model.predict_row(row).unwrap().number().unwrap() as f32);
    assert_close(&prices, &[21.80191, 21.41561]);
    Ok(())
}

/// The same with a unit, a time, free text, and the mark for a missing cell that training was given.
const ROWS_V2: [[(&str, &str); 4]; 2] = [
    [("size", "61.5 kg"), ("day", "2024-03-09 18:30"), ("colour", "Red"), ("note", "A new lamp")],
    [("size", "-1"), ("day", "2024-03-27"), ("colour", "mauve"), ("note", "")],
];

/// Its members are networks with thresholds, and linear models.
#[test]
fn table_classifier_v2() -> Result<()> {
    let model = Model::load(saved("v2/table_classifier"))?;
    assert_eq!(model.validation().map(|validation| validation.rows), Some(200));
    for (row, expected) in ROWS_V2.into_iter().zip([[0.538267, 0.461733], [0.167161, 0.832839]]) {
        assert_close(model.predict_row(row)?.probabilities(), &expected);
    }
    Ok(())
}

/// Its members learned the target's logarithm.
#[test]
fn table_regressor_v2() -> Result<()> {
    let model = Model::load(saved("v2/table_regressor"))?;
    let prices = ROWS_V2.map(|row| model.predict_row(row).unwrap().number().unwrap() as f32);
    assert_close(&prices, &[27.42313, 8.226123]);
    assert!(model.range(0.9).unwrap_err().to_string().contains("train it again"));
    Ok(())
}

/// It has ranges, a floor, aliases, multiplied amounts and a duration for its target, which is
/// given to the second.
#[test]
fn table_ranges_v3() -> Result<()> {
    let model = Model::load(saved("v3/table_ranges"))?.range(0.9)?;
    for (cells, expected) in [
        (["$1.2M", "80%", "coast"], [3369., 3073., 3644.]),
        (["$255K", "10", "inland"], [1067., 976., 1153.]),
        (["-$2M", "0", "inland"], [0., 0., 86.]),
    ] {
        let answer = model.predict_row(["sales", "damp (air)", "place"].into_iter().zip(cells))?;
        let (low, high) = answer.range().unwrap();
        assert_eq!([answer.number().unwrap(), low, high], expected);
    }
    Ok(())
}
