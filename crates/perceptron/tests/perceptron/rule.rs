use crate::{fails, numbers, tensor};
use tealight_core::{Forward, Module, Result, Tensor, data::toy, manual_seed, randn};
use tealight_perceptron::{Averaged, Multiclass, Perceptron, Pocket, Training, mistake_bound};

fn epochs(epochs: usize) -> Training {
    Training { epochs, ..Default::default() }
}

fn state(model: &impl Module) -> Vec<f64> {
    model.state_dict().unwrap().values().flat_map(numbers).collect()
}

fn wrong(model: &impl Forward, x: &Tensor, y: &Tensor) -> usize {
    numbers(&model.forward(x).unwrap()).iter().zip(numbers(y)).filter(|(a, b)| *a != b).count()
}

#[test]
fn zero_fires_and_a_signed_perceptron_gives_minus_one() -> Result<()> {
    let (perceptron, x) = (Perceptron::zeros(1)?, tensor(&[[-1f32], [0.], [1.]]));
    perceptron.weights.set(&tensor(&[[1f32]]))?;
    assert_eq!(perceptron.forward(&x)?.to_vec2::<f32>()?, [[0.], [1.], [1.]]);
    assert_eq!(numbers(&perceptron.signed().forward(&x)?), [-1., 1., 1.]);
    Ok(())
}

#[test]
fn the_trace_is_the_rule_worked_on_paper() -> Result<()> {
    let (x, mut seen) = (tensor(&[[1f32, 2.], [3., -1.], [-1., 3.]]), Vec::new());
    let training = Training { lr: 0.5, ..Default::default() };
    let report = Perceptron::zeros(2)?.trace(&x, &tensor(&[0u8, 1, 0]), &training, |update| {
        seen.push((update.epoch, update.row, update.weights, update.bias))
    })?;
    assert_eq!(seen, [(1, 0, vec![-0.5, -1.], -0.5), (1, 1, vec![1., -1.5], 0.)]);
    assert_eq!((report.converged, report.epochs, report.mistakes), (true, 2, 2));

    // y - ŷ is 2 or -2 with these labels.
    let signed = Perceptron::zeros(2)?.signed();
    signed.fit(&x, &tensor(&[-1i64, 1, -1]), &training)?;
    assert_eq!(numbers(&signed.weights), [2., -3.]);
    Ok(())
}

#[test]
fn a_run_converges_only_on_an_epoch_without_a_mistake() -> Result<()> {
    let ((x, and), (_, xor)) = (toy::gate(|a, b| a && b)?, toy::gate(|a, b| a ^ b)?);
    for limit in 0..12 {
        let perceptron = Perceptron::zeros(2)?;
        let report = perceptron.fit(&x, &and, &epochs(limit))?;
        assert_eq!(report.converged, report.mistakes_by_epoch.last() == Some(&0));
        assert!(if report.converged { wrong(&perceptron, &x, &and) == 0 } else { limit < 11 });
        assert!(!perceptron.fit(&x, &xor, &epochs(limit))?.converged);
    }
    Ok(())
}

#[test]
fn the_mistake_bound_holds_on_random_separable_sets() -> Result<()> {
    for seed in 0..40 {
        manual_seed(seed);
        let (rows, inputs) = (5 + seed as usize * 2, 1 + seed as usize % 7);
        let x = randn((rows, inputs))?;
        let y = x.matmul(&randn((inputs, 1))?)?.gt(0.3)?;
        let training = Training { shuffle: seed % 2 == 0, ..epochs(1_000_000) };
        let report = Perceptron::zeros(inputs)?.fit(&x, &y, &training)?;
        let bound = mistake_bound(&x, &y)?.unwrap();
        assert!(report.converged && report.mistakes as f64 <= bound.mistakes, "seed {seed}");
    }
    // With the bias as an input the rows are (±2, 1), and the best weights (1, 0).
    let bound = mistake_bound(&tensor(&[[-2f32], [2.]]), &tensor(&[0u8, 1]))?.unwrap();
    assert!((bound.mistakes - 5. / 4.).abs() < 1e-6, "{bound:?}");
    let (x, xor) = toy::gate(|a, b| a ^ b)?;
    assert_eq!(mistake_bound(&x, &xor)?, None);
    Ok(())
}

#[test]
fn the_pocket_holds_the_best_weights_that_the_rule_went_through() -> Result<()> {
    manual_seed(0);
    let ((x, y), replay, mut counts) = (toy::moons(100, 0.2)?, Perceptron::zeros(2)?, Vec::new());
    Perceptron::zeros(2)?.trace(&x, &y, &epochs(10), |update| {
        replay.weights.set(&tensor(update.weights).unsqueeze(1).unwrap()).unwrap();
        replay.bias.set(&tensor(&[update.bias])).unwrap();
        counts.push(wrong(&replay, &x, &y));
    })?;
    let pocket = Pocket::new(Perceptron::zeros(2)?)?;
    pocket.fit(&x, &y, &epochs(10))?;
    assert_eq!(Some(&wrong(&pocket, &x, &y)), counts.iter().min());
    assert!(counts.last() > counts.iter().min());
    Ok(())
}

#[test]
fn a_stream_that_is_saved_and_loaded_on_the_way_learns_what_one_pass_does() -> Result<()> {
    manual_seed(0);
    let (x, y) = toy::blobs(90, &[[0., 3.], [-3., -2.], [3., -2.]], 1.)?;
    let y = y.affine(10., -10.)?;
    let new = || Averaged::new(Multiclass::new(2, &[-10, 0, 10])?);
    let (whole, file) = (new()?, tempfile::NamedTempFile::new()?);
    whole.fit(&x, &y, &epochs(1))?;
    assert!(wrong(&whole, &x, &y) < 5);
    new()?.save(&file)?;
    let mut streamed = Vec::new();
    for start in [0, 30, 60] {
        let model = new()?;
        model.load(&file)?;
        model.partial_fit(&x.narrow(0, start, 30)?, &y.narrow(0, start, 30)?)?;
        model.save(&file)?;
        streamed = state(&model);
    }
    assert!(streamed.iter().zip(state(&whole)).all(|(a, b)| (a - b).abs() < 1e-5));
    Ok(())
}

#[test]
fn shuffling_follows_the_seed() -> Result<()> {
    manual_seed(0);
    let (x, y) = toy::moons(100, 0.2)?;
    let [first, again, other] = [1, 1, 2].map(|seed| {
        manual_seed(seed);
        let model = Perceptron::zeros(2).unwrap();
        model.fit(&x, &y, &Training { shuffle: true, ..epochs(3) }).unwrap();
        state(&model)
    });
    assert!(first == again && first != other);
    Ok(())
}

#[test]
fn training_makes_no_copy_of_the_data() -> Result<()> {
    let x = randn((1000, 500))?;
    let (y, model) = (x.narrow(1, 0, 1)?.gt(0.)?, Averaged::new(Perceptron::zeros(500)?)?);
    let used = allocation_counter::measure(|| drop(model.fit(&x, &y, &epochs(2)).unwrap()));
    assert!(used.bytes_max < 1000 * 500 * 4 / 10, "{used:?}");
    Ok(())
}

#[test]
fn bad_rows_are_named_and_change_nothing() -> Result<()> {
    let (model, x, y) = (Perceptron::new(1)?, tensor(&[[1f32], [-1.]]), tensor(&[0u8, 1]));
    let (before, once) = (state(&model), epochs(1));
    for bad in [f32::NAN, f32::INFINITY] {
        fails(model.fit(&tensor(&[[1.], [bad]]), &y, &once), &[&bad.to_string(), "row 1"]);
    }
    fails(model.fit(&x, &tensor(&[1i64, -1]), &once), &["row 1 is -1", "0, 1"]);
    fails(model.fit(&randn((0, 1))?, &randn(0)?, &once), &["empty"]);
    fails(model.fit(&randn((2, 3))?, &y, &once), &["1 features", "[2, 3]"]);
    fails(model.fit(&x, &y, &Training { lr: -1., ..once }), &["learning rate"]);
    fails(Multiclass::new(1, &[0, 5])?.partial_fit(&x, &y), &["row 1 is 1", "0, 5"]);
    assert_eq!(state(&model), before);
    Ok(())
}
