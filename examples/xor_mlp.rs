//! XOR: why a perceptron can never learn it, and one hidden layer can.

use tealight::perceptron::{Perceptron, Separability, Training, separability};
use tealight::{data::toy, mlp::Mlp, prelude::*};

fn main() -> anyhow::Result<()> {
    tealight::manual_seed(0);
    let (x, y) = toy::gate(|a, b| a ^ b)?;

    let perceptron = Perceptron::new(2)?;
    let report = perceptron.fit(&x, &y, &Training { epochs: 1000, ..Default::default() })?;
    println!("The perceptron, after {} epochs: converged = {}", report.epochs, report.converged);
    if let Separability::Inseparable { witness, .. } = separability(&x, &y)? {
        println!("No line can do it, because one point is a mean of each class:\n  {witness}");
    }

    let new_mlp = || Mlp::new(&[2, 8, 1], nn::Activation::Tanh);
    let mlp = new_mlp()?;
    let mut opt = optim::Adam::new(mlp.parameters(), 0.05)?;
    for _ in 0..500 {
        let loss = F::binary_cross_entropy_with_logits(&mlp.forward(&x)?, &y)?;
        opt.step(&loss.backward()?)?;
    }

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("xor.safetensors");
    mlp.save(&path)?;
    let loaded = new_mlp()?;
    loaded.load(&path)?;

    let answers = |net: &Mlp| net.forward(&x)?.ge(0.)?.to_dtype(DType::F32);
    let columns = [x.clone(), y, perceptron.forward(&x)?, answers(&mlp)?, answers(&loaded)?];
    println!("\nrow  a  b  XOR  perceptron  MLP  saved and loaded");
    for (row, cells) in Tensor::cat(&columns, 1)?.to_vec2::<f32>()?.iter().enumerate() {
        let [a, b, xor, perceptron, mlp, loaded] = cells[..].try_into()?;
        println!("{row:3}  {a}  {b}  {xor:3}  {perceptron:10}  {mlp:3}  {loaded:16}");
        anyhow::ensure!(mlp == xor && loaded == xor, "the MLP did not solve XOR");
    }
    Ok(())
}
