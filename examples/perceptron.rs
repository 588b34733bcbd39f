//! A perceptron's forward pass, and then its learning rule on AND and OR.

use tealight::perceptron::{Perceptron, Training};
use tealight::{data::toy, prelude::*};

fn main() -> anyhow::Result<()> {
    tealight::manual_seed(0);
    let perceptron = Perceptron::new(3)?;
    let x = Tensor::new(&[[1f32, 2., -1.], [-2., 0.5, 1.5]], &Device::Cpu)?;
    println!("weights {:?}", perceptron.weights.flatten_all()?.to_vec1::<f32>()?);
    println!("inputs  {:?}", x.to_vec2::<f32>()?);
    println!("outputs {:?}", perceptron.forward(&x)?.to_vec2::<f32>()?);

    for (name, (x, y)) in [("AND", toy::gate(|a, b| a && b)?), ("OR", toy::gate(|a, b| a || b)?)] {
        let perceptron = Perceptron::new(2)?;
        let report = perceptron.fit(&x, &y, &Training { epochs: 100, ..Default::default() })?;
        anyhow::ensure!(report.converged, "{name} was not learned");
        println!(
            "\n{name}: learned in {} epochs, with {} mistakes",
            report.epochs, report.mistakes
        );
        println!("boundary {}", perceptron.hyperplane()?);
        for (row, output) in
            x.to_vec2::<f32>()?.iter().zip(perceptron.forward(&x)?.to_vec2::<f32>()?)
        {
            println!("  {} {} -> {}", row[0], row[1], output[0]);
        }
    }
    Ok(())
}
