//! One figure: a perceptron and an MLP on three problems that no line can solve.
//!
//!     cargo run --release --example limits [FILE.svg]

use tealight::perceptron::{self, Perceptron, Separability, separability};
use tealight::plot::{Figure, Scatter};
use tealight::{data::toy, mlp, prelude::*};

fn main() -> anyhow::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("limits.svg".into());
    tealight::manual_seed(0);
    let xor = toy::gate(|a, b| a ^ b)?;
    // The points to train on, and fresh ones to score on. XOR has only its four.
    let problems = [
        ("XOR", xor.clone(), xor),
        ("Circles", toy::circles(400, 0.07)?, toy::circles(2000, 0.07)?),
        ("Checkerboard", toy::checkerboard(3000, 4)?, toy::checkerboard(2000, 4)?),
    ];

    let (mut top, mut bottom) = (Vec::new(), Vec::new());
    for (name, (x, y), (test_x, test_y)) in problems {
        let perceptron = Perceptron::new(2)?;
        let report =
            perceptron.fit(&x, &y, &perceptron::Training { epochs: 100, ..Default::default() })?;
        let verdict = separability(&x, &y)?;
        let net = trained_mlp(&x, &y)?;

        let score = |fires: Tensor| -> Result<f32> {
            let right = fires.to_dtype(DType::F32)?.eq(&test_y)?.to_dtype(DType::F32)?;
            Ok(100. * right.mean_all()?.to_scalar::<f32>()?)
        };
        let (by_line, by_net) =
            (score(perceptron.forward(&test_x)?)?, score(net.forward(&test_x)?.ge(0.)?)?);
        let separable = if verdict.is_separable() { "separable" } else { "not separable" };
        let converged = if report.converged { "converged" } else { "did not converge" };
        println!("{name}: {separable}; perceptron {by_line:.1}% ({converged}); MLP {by_net:.1}%");

        let shown = x.dim(0)?.min(300);
        let (x, y) = (x.narrow(0, 0, shown)?, y.narrow(0, 0, shown)?);
        let mut picture =
            Scatter::new(&format!("{name}, {separable}: perceptron {by_line:.0}%"), &x, &y)?;
        if let Separability::Inseparable { witness, .. } = separability(&x, &y)? {
            picture = picture.witness(&witness)?;
        }
        top.push(picture.regions(&perceptron)?);
        bottom.push(Scatter::new(&format!("{name}: MLP {by_net:.1}%"), &x, &y)?.regions(&net)?);
    }
    top.into_iter().chain(bottom).fold(Figure::new(3), Figure::panel).save(&path)?;
    println!("wrote {path}");
    Ok(())
}

fn trained_mlp(x: &Tensor, y: &Tensor) -> Result<mlp::Mlp> {
    let net = mlp::Mlp::new(&[2, 64, 64, 1], nn::Activation::Relu)?;
    let training =
        mlp::Training { loss: nn::Loss::BceWithLogits, epochs: 200, ..Default::default() };
    let mut opt = optim::Adam::new(net.parameters(), 0.01)?;
    let mut schedule = optim::Scheduler::cosine(&mut opt, training.epochs, 0.)?;
    net.fit(x, y, &mut opt, &training, |epoch| schedule.step(epoch.optimizer))?;
    Ok(net)
}
